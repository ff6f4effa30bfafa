"""A file that no reader takes: a table by guess, results that cannot be read, or no results?"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any, NamedTuple

from limen.core.errors import LimenError
from limen.core.outputs import CHANGES_HEADER
from limen.document.options import ReadOptions
from limen.readers import long_table
from limen.readers.base import Reading
from limen.readers.decoding import decode
from limen.readers.parquet import is_parquet, parquet_schema
from limen.readers.registry import TABLE, readers
from limen.readers.source import HEAD_BYTES, RESTORE, Source, keys_at
from limen.readers.tables.delimited import find_header
from limen.readers.tables.headers import (
    has_item,
    holds_outcomes,
    is_summary_axis,
    may_hold_grades,
)
from limen.readers.tables.json_rows import is_one_object

_DELIMITED, _JSON = (".csv", ".tsv"), (".json", ".jsonl", ".ndjson")
_DATA = (*_DELIMITED, *_JSON, ".parquet", ".eval")
_PACKED = re.compile(
    r"\.(csv|tsv|jsonl?|ndjson|parquet|eval)\.(bz2|xz|zst|zip|7z|part|partial|tmp|crdownload)$"
)
_RENAMED = re.compile(r"\.(jsonl?|ndjson)\.(?!(bak|old|orig)$)\w+$")
CONTAINERS = (".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z", ".feather", ".arrow", ".pkl")
_OUR_DOCUMENTS = (b'"limen_schema"', b'"punchmark_schema"')
_RESULT_WORDS = ("results", "scores", "verdicts")
_LISTS_TRIED = 20
"""It bounds the time spent on a file that is no log."""
_KEY = re.compile(rb'"([^"\\\n]{1,80})":')
_KEYED = re.compile(rb'\{\s*"[^"]{1,200}"\s*:\s*(\{|true|false|[\d.]+\s*,\s*"[^"]*\d)')
"""The start of an object that may be keyed by item."""
_NEAR_THE_TOP = 2000
"""Bytes. Rows that begin later are in a list, or are no rows."""
_NOT_KNOWN = "it is not a known log or table"


def passed_over(source: Source, options: ReadOptions) -> Reading:
    kind = source.suffix
    tabular = kind in _DELIMITED or is_parquet(source)
    other_format = _harmless(f"it is not a file of format {options.format}")
    if tabular and options.format not in (None, TABLE):
        return other_format
    if source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _in_utf16(source, options)
    if damage := _damage(source):
        return Reading(empty_because=damage)
    if options.format and (options.format != TABLE or _is_a_log(source, options)):
        return other_format
    if kind in _JSON:
        return _json(source, options)
    if tabular:
        names = _field_names(parquet_schema(source).items()) if is_parquet(source) else None
        header = list(names or find_header(source.head, options).names)
        return _table(source, header, options)
    if _PACKED.search(source.name.lower()):
        return Reading(empty_because=f"{kind} files are not read; give the file itself, or gzip")
    if kind in long_table.WORKBOOKS:
        return _by_guess(source, options, scored=False)
    if kind in CONTAINERS:
        why = f"{kind} files are not read; unpack it, or save it as CSV"
        return Reading(empty_because=why, unread=(), opaque=True)
    if _RENAMED.search(source.name.lower()) and holds_outcomes(source.first_keys, options):
        return Reading(empty_because=f"{kind} files are read only when they are named as inputs")
    return _harmless(_NOT_KNOWN)


def _is_a_log(source: Source, options: ReadOptions) -> bool:
    return any(reader.recognises(source, options) for _, reader in readers())


def dangling(source: Source) -> Reading:
    why = "it is a link to a file that is not there"
    return Reading(empty_because=why, unread=None if source.suffix in _DATA else (), opaque=True)


class Read(NamedTuple):
    """What the files that were read hold."""

    headers: Collection[str]
    models: Collection[str]
    tasks: Collection[str]


def resembles(path: str, reading: Reading, read: Read) -> bool:
    """Whether a file that is harmless by itself looks like results beside those that were read."""
    # Its header is lost or damaged, or it has a column for each model.
    if not set(reading.columns).isdisjoint(read.models):
        return True
    if reading.columns and get_close_matches(",".join(reading.columns), read.headers, 1, 0.85):
        return True
    if not reading.opaque:
        return False
    *folders, name = map(_words, re.split(r"[\\/]", path)[-2:])

    def mentions(text: str, names: Iterable[str]) -> bool:
        return any(_words(one.rpartition("/")[2]) in text for one in names)

    in_a_model_s_folder = mentions("".join(folders), read.models)
    return mentions(
        name, (*read.models, *_RESULT_WORDS, *(read.tasks if in_a_model_s_folder else ()))
    )


def likeness_to_results(path: str, reading: Reading) -> int:
    if reading.unread != ():
        return 4
    data = Source(path).suffix in (*_DATA, *CONTAINERS)
    named = any(word in _words(path) for word in _RESULT_WORDS)
    return (1 + named + (reading.empty_because != _NOT_KNOWN)) if data else 0


def _harmless(why: str) -> Reading:
    return Reading(empty_because=why, unread=())


def _damage(source: Source) -> str | None:
    """Of a file whose name promises data. One cut short near its start shows no format."""
    kind, head = source.suffix, source.head
    if kind not in _DATA or kind == ".eval" or is_parquet(source):
        return None
    if not head.strip():
        return "it is empty"
    if kind == ".parquet" or re.search(rb"[\0-\x08]", head[:4096]):
        return "it is damaged, or is not UTF-8 text"
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull`"
    return "it is not valid JSON" if kind in _JSON and not _starts_as_json(source) else None


def _starts_as_json(source: Source) -> bool:
    head = source.head.lstrip()
    if len(source.head) == HEAD_BYTES:
        return head.startswith((b"{", b"["))
    for text, shape in ((head, object), (head.partition(b"\n")[0], dict)):  # or JSON Lines
        with suppress(LimenError):
            decode(text, shape, source)
            return True
    return False


def _in_utf16(source: Source, options: ReadOptions) -> Reading:
    why = "it is UTF-16; save it as UTF-8"
    if source.suffix in _JSON:
        return Reading(empty_because=why)
    head = source.head.decode("utf-16", "replace").encode()
    header = find_header(head, options).names
    if holds_outcomes(header, options):
        return Reading(empty_because=why)
    return Reading(empty_because=why, unread=(), columns=tuple(header), opaque=len(header) < 2)


def _json(source: Source, options: ReadOptions) -> Reading:
    head = source.head
    if any(mark in head for mark in _OUR_DOCUMENTS):
        return _harmless("limen wrote it")
    if re.search(rb'"results":\s*\[\s*\]', head):
        return Reading(empty_because="its list of results is empty")
    lists = islice(re.finditer(rb"\[\s*\{", head), _LISTS_TRIED)
    records = [keys_at(head, found.end()) for found in lists]
    if not is_one_object(source):
        records.append(source.first_keys)
    scored = next((keys for keys in records if holds_outcomes(keys, options)), None)
    keys = list({key.decode(errors="replace"): None for key in _KEY.findall(head)})
    keyed = is_one_object(source) and _KEYED.search(head, 0, _NEAR_THE_TOP)
    bare = keyed and head.count(b"{") == 1
    if scored or bare or ((keyed or has_item(keys, options)) and may_hold_grades(keys, options)):
        return _by_guess(source, options, scored is not None)
    if "score" in keys or "verdict" in keys:
        remedy = "--column item_id=NAME, or item_id=A+B, gives one"
        return _harmless(f"it has scores, but no field that plainly names an item; {remedy}")
    return Reading(empty_because=_NOT_KNOWN, unread=(), opaque=not source.first_keys)


def _field_names(schema: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for name, dtype in schema:
        yield name
        inner = _field_names((f.name, f.dtype) for f in getattr(dtype, "fields", ()))
        yield from (f"{name}.{field}" for field in inner)


def _table(source: Source, header: list[str], options: ReadOptions) -> Reading:
    if source.head.startswith(CHANGES_HEADER):
        return _harmless("limen wrote it")
    scored = holds_outcomes(header, options)
    if scored or (has_item(header, options) and may_hold_grades(header, options)):
        reading = _by_guess(source, options, scored)
    else:
        from limen.readers.tables.layout import lacking

        role = "verdict" if has_item(header, options) else "item_id"
        reading = _harmless(lacking(role, header, None).told.rstrip("."))
    if reading.draws or reading.unread is None or (header and is_summary_axis(header[0])):
        return reading
    return replace(reading, columns=tuple(header), opaque=len(header) < 2)


def _by_guess(source: Source, options: ReadOptions, scored: bool) -> Reading:
    """`scored` says that its header has an item and an outcome. No failure stops the report."""
    from limen.readers.tables.layout import NoResults, Summary

    try:
        reading = long_table.read(source, options)
    except LimenError as error:
        why = error.told.removeprefix(f"{error.path}").lstrip(",: ").rstrip(".")
        if isinstance(error, NoResults) and (not scored or isinstance(error, Summary)):
            return _harmless(why)
        unclear = not scored and source.suffix in long_table.WORKBOOKS and error.remedy == RESTORE
        return Reading(empty_because=why, unread=() if unclear else None, opaque=unclear)
    return reading if reading.draws or scored else _harmless(reading.empty_because)


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "
