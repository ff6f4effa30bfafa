"""A finished report, as Python sees it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from limen.api.frames import leaderboard_frame, pairs_frame, responses_to
from limen.api.stored import upgraded
from limen.core.canonical import Tree, dumps, pretty
from limen.core.errors import LimenError
from limen.core.files import write_folder
from limen.core.outputs import PROVENANCE_FILE, REPORT_FILE, REPORT_FILES, Output
from limen.core.secrets import safe_name
from limen.core.text import inert
from limen.core.version import VERSION
from limen.document.account import Account
from limen.document.pairs import named
from limen.document.provenance import InputFile, Provenance
from limen.document.report import ReportDocument
from limen.document.sealing import report_path, verified
from limen.render import markdown
from limen.render.marks import plain
from limen.render.report.boards import Board
from limen.render.report.outline import report_outline
from limen.render.report.overview import COMMENT, PAGE, SCREEN, Overview
from limen.table.draws import Draws


class Report(dict[str, Any]):
    """report.json as a dictionary. `document` is the same with types, in today's version.

    >>> report = limen.build_report("examples/logs")
    >>> report["rulings"]["pair"][0]["claim"]["verdict"], report.document.n.tasks
    ('RESOLVED', ('sums',))
    """

    def __init__(
        self, sealed: Tree, account: Account | None = None, path: Path | None = None
    ) -> None:
        super().__init__(sealed)
        self.account, self.path = account or Account(), path

    @cached_property
    def document(self) -> ReportDocument:
        return upgraded(msgspec.convert(dict(self), ReportDocument), self.account)

    @cached_property
    def _overview(self) -> Overview:
        return Overview(self.document, self.account)

    def summary(self, folder: str | None = None, *, width: int = 80, colour: bool = False) -> str:
        """What `limen report` prints. `folder` is where it says that the files are.

        >>> limen.build_report("examples/logs").summary().splitlines()[0]
        '1 of 3 gaps is real; 2 are within noise.'
        """
        from limen.render import terminal

        outline = report_outline(self._overview, SCREEN._replace(folder=folder))
        return inert(terminal.text_of(outline, width, colour))

    def _boards(self, suite: bool) -> list[Board]:
        boards = self._overview.boards
        return [one for one in boards if (one.is_suite if suite else not one.is_own_suite)]

    def leaderboard(self, *, suite: bool = False) -> pl.DataFrame:
        """One row for each model on each task and group or, with `suite`, on all tasks as one.

        >>> limen.build_report("examples/logs").leaderboard()["model"][0]
        'acme/alpha-8b'
        """
        return leaderboard_frame(self._boards(suite))

    def pairs(self, *, suite: bool = False) -> pl.DataFrame:
        """One row for each pair, as `leaderboard` has for each model. Every gap is A less B.

        >>> limen.build_report("examples/logs").pairs().select("delta", "blocked").row(0)
        (0.033333, False)
        """
        return pairs_frame(self._boards(suite))

    def citation(self, pair: str | None = None) -> str:
        """A sentence for a paper, with a signature that pins the data and the options.

        Args:
            pair: as `task:A>B`, in either order. By default, the first task's top two.

        >>> limen.build_report("examples/logs").citation("sums:acme/alpha-8b>acme/beta-3b")
        'On sums (30 items, 3 runs), acme/alpha-8b leads acme/beta-3b by 30.0 points ...].'
        """
        if pair is None:
            return self._overview.citation()
        found = [
            (board, gap)
            for board in self._overview.boards
            for gap in board.gaps
            if any(named([gap.pair], pair, ">"))
        ]
        if len(found) != 1:
            raise LimenError(f"'{pair}' names {len(found)} pairs", "Write it as 'task:A>B'.")
        return self._overview.citation(*found[0])

    def to_json(self) -> bytes:
        """The bytes of report.json.

        >>> b'"limen_schema": "report/v3"' in limen.build_report("examples/logs").to_json()
        True
        """
        return pretty(self)

    def to_markdown(self) -> str:
        """report.md, which fits a pull-request comment.

        >>> limen.build_report("examples/logs").to_markdown().splitlines()[0]
        '## limen: 1 of 3 gaps is real; 2 are within noise.'
        """
        return markdown.text_of(report_outline(self._overview, COMMENT))

    def to_html(self, *, text_from: Draws | None = None) -> str:
        """report.html. It holds response text only if given the draws to take it from.

        Draws loaded with `details=True` add prompts, targets and the grader's explanations.

        >>> draws = limen.load("examples/logs")
        >>> "<pre>" in limen.build_report(draws).to_html(text_from=draws)
        True
        """
        from limen.render import html

        responses = partial(responses_to, text_from) if text_from else None
        return html.page_of(report_outline(self._overview, PAGE._replace(responses=responses)))

    def write(
        self,
        folder: str | PathLike[str],
        argv: Sequence[str] = (),
        *,
        text_from: Draws | None = None,
    ) -> None:
        """Write the report's four files, all together or not at all.

        >>> limen.build_report("examples/logs").write("limen-report")
        """
        provenance = Provenance(
            limen_version=VERSION,
            rulings_version=self["rulings_version"],
            generated_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            argv=tuple(map(safe_name, argv)),
            report_hash=self["content_hash"],
            inputs=tuple(InputFile(used.path, used.sha256) for used in self.account.used),
            account=self.account,
        )
        files = {
            REPORT_FILE: self.to_json(),
            "report.md": self.to_markdown().encode(),
            "report.html": self.to_html(text_from=text_from).encode(),
            PROVENANCE_FILE: dumps(provenance),
        }
        whole = {name: Output(kind, files.get(name)) for name, kind in REPORT_FILES.items()}
        write_folder(Path(folder), whole, self.account.used_paths)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Report: {plain(self._overview.answer)}>"

    def _repr_html_(self) -> str:
        """In a frame, so that neither it nor the notebook may restyle or script the other."""
        from markupsafe import escape

        return (
            f'<iframe title="limen" sandbox="allow-scripts" srcdoc="{escape(self.to_html())}" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )


def read_report(path: str | PathLike[str]) -> Report:
    """A stored report of any version, from its report.json or its folder.

    As a dictionary it is exactly what was stored. Its account of the input comes from the
    provenance.json beside it, if that belongs to it.

    Raises:
        LimenError: if the report is damaged or has been edited.

    >>> limen.build_report("examples/logs").write("stored")
    >>> limen.read_report("stored")
    <Report: 1 of 3 gaps is real; 2 are within noise.>
    """
    tree, file, account = verified(path)[0], report_path(path), None
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        beside = msgspec.json.decode(file.with_name(PROVENANCE_FILE).read_bytes(), type=Provenance)
        account = beside.account if beside.report_hash == tree["content_hash"] else None
    return Report(tree, account, file.absolute())
