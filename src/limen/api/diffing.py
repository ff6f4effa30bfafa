"""Did a change make it worse? From two sides' logs to a verdict and its files."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

import polars as pl
from msgspec.structs import replace

from limen.analysis.diff import diff_of
from limen.api.loading import each_input, read, reading_options
from limen.api.result import CommandResult, Medium
from limen.core import limits
from limen.core.canonical import PLACES, dumps
from limen.core.errors import Exit, LimenError
from limen.core.files import write_folder
from limen.core.outputs import CHANGES_FILE, DIFF_FILES, Output
from limen.core.secrets import safe_name
from limen.core.text import encodable
from limen.document.account import Account
from limen.document.diff import DiffDocument, DiffOptions
from limen.document.options import ReadOptions, SuiteOptions
from limen.document.regression import DiffVerdict
from limen.readers import remote
from limen.readers.files import Progress
from limen.readers.finding import parse_input
from limen.render.diff.outline import COMMENT, PAGE, SCREEN, diff_outline, headline
from limen.render.marks import plain
from limen.render.outline import Outline
from limen.table.draws import Draws
from limen.table.export import exported_rows, table_bytes
from limen.table.sides import as_sides

_EXITS = {"IMPROVED": Exit.HOLDS, "HOLDS": Exit.HOLDS, "REGRESSED": Exit.FAILS}
_ROOMS = {"screen": SCREEN, "comment": COMMENT, "page": PAGE}


class Diff(CommandResult):
    """The answer of `limen diff`. It is true only if it passes. `document` is diff.json, typed."""

    def __init__(self, document: DiffDocument, changes: pl.DataFrame, account: Account) -> None:
        self.document, self.changes, self._account = document, changes, account

    @property
    def verdict(self) -> DiffVerdict:
        """With several candidates, the gravest."""
        return self.document.verdict

    @cached_property
    def verdicts(self) -> dict[str, DiffVerdict]:
        """By candidate."""
        return {one.candidate: one.verdict for one in self.document.outcomes}

    @property
    def exit_code(self) -> int:
        return int(_EXITS.get(self.verdict, Exit.UNEVALUABLE))

    def _outline(self, medium: Medium, folder: str | None = None) -> Outline:
        return diff_outline(self.document, self._account, _ROOMS[medium], folder)

    def to_json(self) -> bytes:
        return dumps(self.document)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the diff's four files, all together or not at all."""
        rounded = self.changes.with_columns(
            pl.col("baseline", "candidate").round_sig_figs(2 * PLACES)
        )
        files = {
            "diff.json": self.to_json(),
            "diff.md": self.to_markdown().encode(),
            "diff.html": self.to_html().encode(),
            CHANGES_FILE: table_bytes(rounded, Path(CHANGES_FILE)),
        }
        whole = {name: Output(kind, files[name]) for name, kind in DIFF_FILES.items()}
        write_folder(Path(folder), whole, self.used_paths)

    def __repr__(self) -> str:
        return f"<Diff: {plain(headline(self.document))}>"


def diff(
    baseline: Any,
    candidate: Any,
    *others: Any,
    margin: float | None = None,
    tasks: Sequence[str] = (),
    models: Sequence[str] = (),
    max_cost_rise: float | None = None,
    max_token_rise: float | None = None,
    max_latency_rise: float | None = None,
    errors: Literal["missing", "fail"] = "missing",
    shared_items: bool = False,
    weight_by: Literal["items", "tasks"] = "items",
    **reading: Any,
) -> Diff:
    """Test each candidate against the baseline, over all their tasks.

    A side is anything that `load` takes or returns. `{NAME: input}` names it, and several names
    are several candidates.

    Args:
        margin: the loss to tolerate, in the score's units. By default, five points.
        tasks: compare only these tasks or groups.
        models: where a side holds several models, keep only these.
        max_cost_rise, max_token_rise, max_latency_rise: caps; 0.1 allows a rise of 10%.
        errors, shared_items, weight_by: as in `ReportOptions`.
        reading: `load`'s options, such as `metric` or `pass_if`.

    Raises:
        LimenError: for input or options that cannot be used as they stand.

    >>> found = limen.diff("examples/change/main.csv", "examples/change/pr.csv")
    >>> found.verdict, found.changes["task"][0]
    ('REGRESSED', 'refunds')
    """
    options = DiffOptions(
        margin=margin,
        tasks=tasks,
        models=models,
        max_cost_rise=max_cost_rise,
        max_token_rise=max_token_rise,
        max_latency_rise=max_latency_rise,
    )
    scoring = SuiteOptions(errors=errors, shared_items=shared_items, weight_by=weight_by)
    return diff_sides(baseline, [candidate, *others], options, scoring, reading_options(**reading))


def diff_sides(
    baseline: Any,
    candidates: Sequence[Any],
    options: DiffOptions,
    scoring: SuiteOptions,
    reading: ReadOptions,
    progress: Progress | None = None,
) -> Diff:
    options.check()
    scoring.check()
    sides = _named(baseline, candidates)
    _refuse_nested(sides)
    # Together, so that the sides agree on their tasks' names, and changed data is seen.
    draws = read(sides, replace(reading, keep_systems=True), progress=progress)
    draws = as_sides(draws, list(sides), options)
    return Diff(*diff_of(draws, list(sides), options, scoring), draws.account)


def _named(baseline: Any, candidates: Sequence[Any]) -> dict[str, list[Any]]:
    """Each side's inputs under its name, the baseline first. Those given one name are one side."""
    first = _spelled(baseline, "baseline")
    if len(first) != 1:
        raise LimenError(f"there are {len(first)} baselines", "Give one.")
    sides: dict[str, list[Any]] = {}
    for name, chosen, given in (
        *first,
        *(s for one in candidates for s in _spelled(one, "candidate")),
    ):
        spellings = chain([name], (f"{name} ({number})" for number in count(2)))
        name = name if chosen else next(own for own in spellings if own not in sides)
        sides.setdefault(name, []).extend(_readable(one) for _, one in each_input(given, name))
    if len(sides) < 2:
        raise LimenError("there is no candidate", "Give one, with a name unlike the baseline's.")
    limits.check_limit("sides", len(sides), limits.MODELS_PER_TASK, "Compare fewer at a time.")
    return sides


def _spelled(side: Any, role: str) -> list[tuple[str, bool, Any]]:
    """A name, whether the user chose it, and the input."""
    if isinstance(side, Mapping):
        return [(_fit(name), True, one) for name, one in side.items()]
    if not isinstance(side, str | os.PathLike):
        return [(role, False, side)]
    place, name = parse_input(side) if isinstance(side, str) else (os.fspath(side), None)
    # Comments get shared, so an absolute path gives only its last parts.
    path = Path(*Path(place).parts[1:][-2:]) if Path(place).is_absolute() else Path(place)
    shown = remote.shown(place) if remote.is_url(place) else path.as_posix()
    return [(_fit(name or shown), bool(name), place)]


def _fit(name: object) -> str:
    return safe_name(encodable(str(name))).strip() or "unnamed"


def _readable(side: Any) -> Any:
    return exported_rows(side) if isinstance(side, Draws) else side


def _refuse_nested(sides: Mapping[str, Sequence[Any]]) -> None:
    """Draws that count for both sides would hide a change."""
    given = ((side, one) for side, own in sides.items() for one in own)
    places = {
        Path(one).resolve(): (side, one)
        for side, one in given
        if isinstance(one, str | os.PathLike)
    }
    for inner, (side, typed) in places.items():
        for other, outer in (places[one] for one in inner.parents if one in places):
            if other != side:
                raise LimenError(
                    f"{typed} lies inside {outer}", "Keep each side in a folder of its own."
                )
