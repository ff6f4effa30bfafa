"""The sidecar that declares who wrote an archive, and when."""

from typing import Any, Literal

from limen.document.base import Record


class Window(Record, frozen=True):
    """When the responses were collected."""

    start_utc: str
    """ISO 8601."""
    end_utc: str
    """ISO 8601, not before the start."""


class Sidecar(Record, frozen=True, kw_only=True):
    """`ARCHIVE.window.json`."""

    punchmark_schema: Literal["window/v1"] = "window/v1"
    """The format's version."""
    archive: str
    """The archive's file name."""
    archive_sha256: str
    """Hash of the archive's bytes."""
    route: str
    """The declared producer, which must agree with the file name."""
    task: str
    """The task, which must agree with the file name."""
    window: Window
    """The declared collection window."""
    collector: dict[str, Any] = {}  # noqa: RUF012  (msgspec copies the default)
    """The collector's own notes. Nothing reads or repeats them."""
    declared_by: str = "caller"
    """Who made the declaration."""
