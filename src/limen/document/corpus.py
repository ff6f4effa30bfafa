"""The manifest that identifies a calibration corpus by the hashes of its archives."""

from pathlib import Path
from typing import Any, Literal

from limen.document.addressed import check_address, check_schema, read_object, typed
from limen.document.base import Record

PREFIX = "pmk-cor"
NAME = "MANIFEST.json"


class Pin(Record, frozen=True):
    """One file of a corpus."""

    path: str
    """Where it lies under its folder, with forward slashes."""
    sha256: str
    """Hash of its bytes."""


class Manifest(Record, frozen=True, kw_only=True):
    """`MANIFEST.json`."""

    punchmark_schema: Literal["corpus/v1"] = "corpus/v1"
    """The format's version."""
    manifest_id: str = ""
    """Content address of every other field, and so the corpus's identity."""
    mode: Literal["manifest", "raw", "features"] = "manifest"
    """What the corpus's folder ships: nothing, the archives, or files derived from them."""
    checkout: dict[str, Any] = {}  # noqa: RUF012  (msgspec copies the default)
    """Where the sources came from, such as a commit."""
    sources: tuple[Pin, ...] = ()
    """The archives, under the source folder."""
    files: tuple[Pin, ...] = ()
    """The shipped files, under the corpus's folder."""
    note: str = ""
    """Free text."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    tree = read_object(path, "corpus manifest")
    check_schema(tree, ["corpus/v1"], "corpus manifest", path)
    check_address(tree, PREFIX, "manifest_id", path)
    return typed(tree, Manifest, path)
