"""A finished report, as Python sees it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from limen.core.canonical import Tree, dumps, pretty
from limen.core.files import write_folder
from limen.core.version import VERSION
from limen.document.account import Account
from limen.document.provenance import InputFile, Provenance
from limen.document.report import ReportDocument


class Report(dict[str, Any]):
    """report.json as a dictionary. `document` is the same with types."""

    def __init__(self, sealed: Tree, account: Account | None = None) -> None:
        super().__init__(sealed)
        self.account = account or Account()

    @cached_property
    def document(self) -> ReportDocument:
        return msgspec.convert(dict(self), ReportDocument)

    def to_json(self) -> bytes:
        """The bytes of report.json."""
        return pretty(self)

    def write(self, folder: str | PathLike[str], argv: Sequence[str] = ()) -> None:
        """Write the report's files, all together or not at all."""
        provenance = Provenance(
            limen_version=VERSION,
            rulings_version=self["rulings_version"],
            generated_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            argv=tuple(argv),
            report_hash=self["content_hash"],
            inputs=tuple(InputFile(used.path, used.sha256) for used in self.account.used),
            account=self.account,
        )
        files = {"report.json": self.to_json(), "provenance.json": dumps(provenance)}
        write_folder(Path(folder), files)
