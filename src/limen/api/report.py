"""A finished report, as Python sees it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from limen.api.frames import leaderboard_frame, pairs_frame, responses_to
from limen.core import outputs
from limen.core.canonical import Tree, dumps, pretty
from limen.core.errors import LimenError
from limen.core.files import write_folder
from limen.core.outputs import REPORT_FILE, STALE_FILE, Output
from limen.core.secrets import safe_name
from limen.core.text import inert
from limen.core.version import VERSION
from limen.document.account import Account
from limen.document.migration import with_measures
from limen.document.pairs import named
from limen.document.provenance import InputFile, Provenance
from limen.document.report import ReportDocument
from limen.render.html.frame import in_frame
from limen.render.html.report import report_page
from limen.render.markdown import report_markdown
from limen.render.marks import plain
from limen.render.overview import Overview
from limen.render.terminal import summary_text
from limen.table.draws import Draws

REPORT_FILES = {
    REPORT_FILE: outputs.REPORT,
    "report.md": outputs.REPORT_MARKDOWN,
    "report.html": outputs.REPORT_PAGE,
    "provenance.json": outputs.PROVENANCE,
    STALE_FILE: outputs.STALE_MARK,
}


class Report(dict[str, Any]):
    """report.json as a dictionary. `document` is the same with types."""

    def __init__(self, sealed: Tree, account: Account | None = None) -> None:
        super().__init__(sealed)
        self.account = account or Account()

    @cached_property
    def document(self) -> ReportDocument:
        return with_measures(msgspec.convert(dict(self), ReportDocument))

    @cached_property
    def _overview(self) -> Overview:
        return Overview(self.document, self.account)

    def summary(self, folder: str | None = None, *, width: int = 80, colour: bool = False) -> str:
        """What `limen report` prints. `folder` is where it says that the files are."""
        return inert(summary_text(self._overview, folder, width, colour))

    def leaderboard(self) -> pl.DataFrame:
        """One row for each model on each task and group."""
        return leaderboard_frame(self._overview.boards)

    def pairs(self) -> pl.DataFrame:
        """One row for each pair on each task and group. Every gap is A less B."""
        return pairs_frame(self._overview.boards)

    def citation(self, pair: str | None = None) -> str:
        """A sentence for a paper, with a signature that pins the data and the options.

        Args:
            pair: as `task:A>B`, in either order. By default, the first task's top two.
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
        """The bytes of report.json."""
        return pretty(self)

    def to_markdown(self) -> str:
        """report.md, which fits a pull-request comment."""
        return report_markdown(self._overview)

    def to_html(self, *, text_from: Draws | None = None) -> str:
        """report.html. It holds response text only if given the draws to take it from."""
        return report_page(self._overview, partial(responses_to, text_from) if text_from else None)

    def write(
        self,
        folder: str | PathLike[str],
        argv: Sequence[str] = (),
        *,
        text_from: Draws | None = None,
    ) -> None:
        """Write the report's four files, all together or not at all."""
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
            "provenance.json": dumps(provenance),
        }
        whole = {name: Output(kind, files.get(name)) for name, kind in REPORT_FILES.items()}
        write_folder(Path(folder), whole, self.account.used_paths)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Report: {plain(self._overview.answer)}>"

    def _repr_html_(self) -> str:
        return in_frame(self.to_html())
