"""Has it changed, and when? From a series of runs to each change and its files."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, get_args

import polars as pl
from msgspec.structs import replace

from limen.api.loading import read, reading_options
from limen.api.result import CommandResult, Medium
from limen.api.series import watched
from limen.core.canonical import dumps
from limen.core.errors import Exit, LimenError, option
from limen.core.files import write_folder
from limen.core.outputs import WATCH_FILES, Output
from limen.core.paths import shortener
from limen.core.text import utc_time
from limen.document.account import Account
from limen.document.changes import RunChange
from limen.document.options import ReadOptions
from limen.document.watch import WatchDocument, WatchOptions, WatchVerdict
from limen.render.marks import plain
from limen.render.outline import Outline
from limen.render.watch import COMMENT, PAGE, SCREEN, headline, watch_outline
from limen.table.draws import Draws
from limen.table.instants import instants

_DEFAULT = WatchOptions()
_EXITS = {"STEADY": Exit.HOLDS, "CHANGED": Exit.FAILS}
_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_ROOMS = {"screen": SCREEN, "comment": COMMENT, "page": PAGE}


class Watch(CommandResult):
    """The answer of `limen watch`. It is true only if steady. `document` is watch.json, typed."""

    def __init__(self, full: WatchDocument, account: Account, with_text: bool) -> None:
        self._full, self._account = full, account
        bare = tuple(change.without_text() for change in full.changes)
        self.document = full if with_text else replace(full, changes=bare)

    @property
    def verdict(self) -> WatchVerdict:
        return self.document.verdict

    @property
    def changes(self) -> list[RunChange]:
        """Every change, those before `since` too, in order of time."""
        return list(self.document.changes)

    @property
    def exit_code(self) -> int:
        return int(_EXITS.get(self.verdict, Exit.UNEVALUABLE))

    def _outline(self, medium: Medium, folder: str | None = None) -> Outline:
        # Only the terminal shows responses unasked.
        shown = self._full if medium == "screen" else self.document
        return watch_outline(shown, self._account, _ROOMS[medium], folder)

    def to_json(self) -> bytes:
        return dumps(self.document)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the three files, all together or not at all."""
        files = {
            "watch.json": self.to_json(),
            "watch.md": self.to_markdown().encode(),
            "watch.html": self.to_html().encode(),
        }
        whole = {name: Output(kind, files[name]) for name, kind in WATCH_FILES.items()}
        write_folder(Path(folder), whole, self.used_paths)

    def __repr__(self) -> str:
        return f"<Watch: {plain(headline(self.document))}>"


def watch(
    inputs: Any,
    *,
    since: str | date | None = None,
    far: float = _DEFAULT.far,
    tolerance: float = _DEFAULT.tolerance,
    with_text: bool = False,
    **reading: Any,
) -> Watch:
    """Find every change in each model's scores, responses and served version, run after run.

    Args:
        inputs: anything that `load` takes or returns. It needs scores, responses or both.
        since: only a change found from this date or time on decides the verdict. Or "7d".
        far: the chance of any false alarm in 365 runs.
        tolerance: the share of responses that may differ.
        with_text: put excerpts of the responses in the examples.
        reading: `load`'s options, such as `metric` or `columns`.

    Raises:
        LimenError: for input or options that cannot be used as they stand.

    >>> found = limen.watch("examples/nightly.csv")
    >>> [(change.began[:10], change.recovery) for change in found.changes]
    [('2026-03-11', False), ('2026-03-16', True)]
    """
    written = since.isoformat() if isinstance(since, date) else since
    options = checked(WatchOptions(since=written, far=float(far), tolerance=float(tolerance)))
    how = as_series(reading_options(**reading))
    return watch_draws(
        inputs if isinstance(inputs, Draws) else read(inputs, how), options, with_text
    )


def as_series(reading: ReadOptions) -> ReadOptions:
    return replace(reading, require_scores=False, series=True)


def checked(options: WatchOptions) -> WatchOptions:
    """With `since` as a time in UTC."""
    options.check()
    if options.since is None:
        return options
    if span := re.fullmatch(r"(\d{1,4}) ?([hdw])", options.since.strip().lower()):
        moment = datetime.now(UTC) - int(span[1]) * _SPANS[span[2]]
        return replace(options, since=utc_time(int(moment.timestamp()) * 10**6))
    try:
        instant = instants(pl.Series([options.since]), pl.Series([1]), None)[0]
    except LimenError:
        instant = None
    if instant is None:
        cause = f"{option('since')} is '{options.since}', which is no date that can be read one way"
        raise LimenError(cause, "Write it as 2026-03-01, 2026-03-01T06:00Z or 7d.")
    return replace(options, since=utc_time(instant))


def watch_draws(draws: Draws, options: WatchOptions, with_text: bool) -> Watch:
    series, changes = watched(draws, options)
    verdicts: Sequence[WatchVerdict] = get_args(WatchVerdict)
    document = WatchDocument(
        verdict=min((one.verdict for one in series), key=verdicts.index),
        options=options,
        changes=tuple(sorted(changes, key=lambda one: one.began or "")),
        series=tuple(series),
        warnings=tuple(
            map(shortener(draws.account.inputs, relative_too=True), draws.account.warnings)
        ),
    )
    return Watch(document, draws.account, with_text)
