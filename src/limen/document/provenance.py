"""provenance.json: who made a report, when and from what. It is outside the report's hash."""

from limen.document.account import Account
from limen.document.base import Record


class InputFile(Record, frozen=True):
    """A file that was read."""

    path: str
    """As it was given or found."""
    sha256: str
    """Hash of its bytes."""


class Provenance(Record, frozen=True):
    """The circumstances of one report."""

    limen_version: str
    """The release that made it."""
    rulings_version: str
    """The name given with `--rulings-version`."""
    generated_at: str
    """When, in UTC."""
    argv: tuple[str, ...]
    """The command's arguments, without any credentials in URLs."""
    report_hash: str
    """The `content_hash` of the report that this belongs to."""
    inputs: tuple[InputFile, ...]
    """The files that gave draws."""
    account: Account
    """What was read, and what was not."""
