"""The kinds of file that the commands write, and the guard that lets each replace only its like.

A kind is known by its content, so the guard holds in a fresh clone and for earlier releases' files.
"""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from limen.core.errors import LimenError

Inputs = Iterable[str | PathLike[str] | None]
REPORT_FILE, STALE_FILE, PROVENANCE_FILE = "report.json", "report.json.stale", "provenance.json"
CHANGES_FILE, CHANGES_HEADER = (
    "changes.csv",
    b"task,item_id,baseline,candidate,kind,baseline_draws,",
)
_DOCUMENTS = ("report.md", "diff.md", "watch.md")
_END_BYTES = 2**20
"""Each kind's marks lie this near an end, so a large file is not read whole."""


class Kind(NamedTuple):
    name: str
    describes: Callable[[Path], bool]
    """Whether a file that is not empty is our own output of this kind."""


class Output(NamedTuple):
    kind: Kind
    data: bytes | None
    """None removes the file."""


def refuse_overwrite(path: Path, kind: Kind, inputs: Inputs = ()) -> None:
    """Refuse to write over an input, or over anything but our own earlier output of this kind."""
    if _is_among(path, inputs):
        raise LimenError("writing here would destroy an input", "Choose another name.", path)
    if path.exists() and not path.is_file():
        raise LimenError("this is not a regular file", "Choose another name.", path)
    if path.exists() and path.stat().st_size and not is_ours(path, kind):
        cause = f"this exists, and is not {kind.name} that limen wrote"
        raise LimenError(cause, "Choose another place for the output, or move this away.", path)


def is_ours(path: Path, kind: Kind) -> bool:
    try:
        return path.is_file() and kind.describes(path)
    except (OSError, EOFError, zlib.error):
        return False


def matching(name: str, *patterns: bytes) -> Kind:
    """The files whose start or end has all of these."""

    def describes(path: Path) -> bool:
        ends = ends_of(path)
        return all(re.search(one, ends) for one in patterns)

    return Kind(name, describes)


def ends_of(path: Path) -> bytes:
    with path.open("rb") as handle:
        start = handle.read(_END_BYTES)
        handle.seek(max(len(start), path.stat().st_size - _END_BYTES))
        return (start + handle.read()).replace(b"\r\n", b"\n")  # as Git checks text out on Windows


def _is_among(path: Path, inputs: Inputs) -> bool:
    """Under any name. A store is an input even before it exists."""
    places = list(filter(None, inputs))
    if not path.exists():
        named = (one for one in places if os.fspath(one).endswith(path.name))
        return any(Path(one).resolve() == path.resolve() for one in named)
    own = path.stat()
    for one in places:
        with suppress(OSError):  # a URL, or a file that is gone
            if os.path.samestat(own, os.stat(one)):  # noqa: PTH116  (a Path for each is slow)
                return True
    return False


def _document(name: str, schema: bytes) -> Kind:
    return matching(name, rb'\A\{\n  "', rb'\n  "punchmark_schema": "%b/v\d+"' % schema)


def _page(name: str, tool: bytes, *marks: bytes) -> Kind:
    start = rb'\A<!doctype html>\n<html lang="en"><head>.{0,600}<title>%b: ' % tool
    return matching(name, start, rb"<footer>Made by limen ", *marks)


def _is_own_summary(path: Path) -> bool:
    return (
        path.name not in _DOCUMENTS
        and re.match(rb"## limen( gate| diff| watch)?: ", ends_of(path)) is not None
    )


def _is_any_summary(path: Path) -> bool:
    data = re.match(rb"\s*(\{|<\?xml|<!doctype|\x1f\x8b|PAR1|PK\x03)", ends_of(path))
    return path.name not in (*_DOCUMENTS, CHANGES_FILE) and not data


def _is_synthetic(path: Path) -> bool:
    with gzip.open(path) as table:
        return re.match(rb"model,task,.*\nmodel-a,synthetic,item-0", table.read(4096)) is not None


REPORT = matching("a report", rb'\A\{\n  "content_hash": "', rb'\n  "limen_schema": "report/')
REPORT_MARKDOWN = matching(
    "a report",
    rb"\A(## limen: (?s:.*)\n(### Input and checks|The rest would not fit in a comment\.)\n"
    rb"|# limen ruling document\n\n- schema: )",  # the second is limen-eval's
)
REPORT_PAGE = _page("a report's page", b"limen")
PROVENANCE = matching("a provenance file", rb'\A\{\n  "', rb'\n  "limen_version": "')
STALE_MARK = Kind("an empty marker", lambda _: False)
REPORT_FILES = {
    REPORT_FILE: REPORT,
    "report.md": REPORT_MARKDOWN,
    "report.html": REPORT_PAGE,
    PROVENANCE_FILE: PROVENANCE,
    STALE_FILE: STALE_MARK,
}
DIFF_FILES = {
    "diff.json": matching("a diff", rb'\A\{\n  "baseline": ', rb'\n  "limen_schema": "diff/'),
    "diff.md": matching(
        "a diff", rb"\A## limen diff: (?s:.*)\n(### Input|The rest would not fit.*)\n"
    ),
    "diff.html": _page("a diff's page", b"limen diff"),
    CHANGES_FILE: matching("a list of changes", rb"\A" + CHANGES_HEADER),
}
WATCH_FILES = {
    "watch.json": matching("a watch", rb'\A\{\n  "changes": ', rb'\n  "limen_schema": "watch/'),
    "watch.md": matching(
        "a watch", rb"\A## limen watch: (?s:.*)\n(### Input|The rest would not fit.*)\n"
    ),
    "watch.html": _page("a watch's page", b"limen watch"),
}
JUNIT = matching("a JUnit file", rb'\A<\?xml [^>]*>\n<testsuites [^>]* name="limen gate">')
SUMMARY = Kind("a summary", _is_own_summary)
JOB_SUMMARY = Kind("a summary", _is_any_summary)
"""The file that GitHub provides for every command of a step to add to."""
SYNTHETIC_TABLE = Kind("a synthetic table", _is_synthetic)
TRUTH = matching("a planted truth", rb'\A\{\n  "config": \{', rb'\n  "true_ordering": ')
MODEL = _document("a model file", b"model")
MODEL_PAGE = _page("a model's page", b"punchmark", rb"<code>pmk-m-")
COMPARISON_PAGE = _page("a comparison's page", b"punchmark", rb"Ruling <code>pmk-r-")
CERTIFICATE = _document("a certificate", b"(comparison-)?certificate")
BASELINE = _document("a baseline", b"gate-baseline")
MANIFEST = _document("a manifest", b"corpus")
STORE = matching("a ruling store", rb'\A\s*\{"', rb'"punchmark_schema": ?"(ruling|comparison)/v')
STORE_HEAD = _document("a store's head", b"store-head")
STORE_LOCK = Kind("a lock", lambda path: re.fullmatch(rb"\d+\n(\S+\n)*", ends_of(path)) is not None)
TORN_LINES = matching("a store's unfinished line", rb"\A[{\0]")
