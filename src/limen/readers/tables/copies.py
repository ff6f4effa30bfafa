"""Tables that hold the same draws as another file, or may."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from limen.readers.source import Source
from limen.readers.tables.places import meanings
from limen.readers.tables.reading import WHOLE_ROW, OpenTable, Remarks

_DISTINCTIVE_BYTES = 20
"""Responses this long, on average, are not alike by chance."""
_PLACES = 9
"""A spreadsheet keeps fewer digits of a score than other formats do."""


def copies_among(
    tables: Sequence[OpenTable], hashes: Mapping[str, str], said: Remarks
) -> dict[str, str]:
    """The path of each, and what it is a copy of. `hashes` are the files', by path."""
    files: dict[str, list[OpenTable]] = defaultdict(list)
    for one in (one for one in tables if hashes[one.path]):
        files[one.path].append(one)
    several_formats = len({Source(path).suffix for path in files}) > 1
    copies, first = dict[str, str](), dict[object, str]()
    # Of one table in two formats, that which needs no guess and has the most columns is kept.
    for path, own in sorted(
        files.items(), key=lambda f: (f[1][0].reading.guessed, -f[1][0].rows.width)
    ):
        one = own[0]
        whose = one.model or "model" in one.rows or meanings(one)
        # `--column task=@file` gives the same bytes other keys.
        keys = tuple(one.rows[name][0] for name in ("model", "task", "draw_id") if name in one.rows)
        date = None if _is_sampled(one) else one.date
        original = first.setdefault((hashes[path], whose, keys, date), path)
        if original == path and several_formats:
            whose = one.model or "model" in one.rows or one.stem
            other = first.setdefault((_fingerprint(own), whose, _owner_folders(one), date), path)
            original = other if Source(other).suffix != Source(path).suffix else path
        if original != path:
            copies[path] = f"it is a copy of {original}"
            if "draw_id" not in one.rows and _place(one) != _place(files[original][0]):
                said.warnings.append(
                    f"{path} is identical to {original}, and counts once. "
                    "If both are real runs, give them a draw_id column."
                )
    return copies


def _place(table: OpenTable) -> tuple[object, ...]:
    return table.stem, table.folders, table.date


def _is_sampled(table: OpenTable) -> bool:
    """Then even another night cannot give the same responses."""
    return (
        "greedy" in table.rows and table.rows["greedy"].max() == 0 and _has_long_texts(table.rows)
    )


def _has_long_texts(rows: pl.DataFrame) -> bool:
    return "text" in rows and rows["text"].str.len_bytes().sum() >= _DISTINCTIVE_BYTES * rows.height


def _owner_folders(table: OpenTable) -> tuple[str, ...]:
    """Those that may name its model or task. `csv/` and `parquet/` name only a format."""
    formats = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "excel")
    own = () if table.model or "model" in table.rows else table.folders
    return tuple(name for name in own if name.lower() not in formats)


def _fingerprint(tables: Sequence[OpenTable]) -> int:
    """Equal for equal draws, in any order and any spelling."""
    total = 0
    for rows in (one.rows for one in tables):
        keys = [
            pl.col(n).cast(pl.String) for n in ("model", "task", "item_id", "draw_id") if n in rows
        ]
        grades = [
            pl.col(n).cast(pl.Float64).round(_PLACES) for n in ("verdict", "score") if n in rows
        ]
        text = (
            [pl.col("text").str.strip_chars().str.head(40).fill_null("")] if "text" in rows else []
        )
        total += int((rows.select(*keys, *grades, *text).hash_rows() // 2**32).sum())
    return total


def extracts(tables: Sequence[OpenTable]) -> Iterator[tuple[OpenTable, OpenTable]]:
    """As failures.csv is of results.csv: each part, with its whole."""
    own = [(one, one.rows[WHOLE_ROW].unique()) for one in tables if WHOLE_ROW in one.rows]
    if len(own) < 2 or len(set(map(meanings, tables))) < 2:
        return
    holders = pl.concat(pl.DataFrame({"row": rows, "at": at}) for at, (_, rows) in enumerate(own))
    for part, rows in own:
        for at in (
            holders.filter(pl.col("row") == rows[0])["at"]
            if len(rows) and _is_distinctive(part)
            else ()
        ):
            whole, others = own[at]
            apart = part.model == whole.model and meanings(part) != meanings(whole)
            if apart and len(rows) < len(others) and rows.is_in(others.implode()).all():
                yield part, whole


def _is_distinctive(table: OpenTable) -> bool:
    """Whether more than chance would be needed for another table to have all its rows."""
    rows = table.rows
    selected = re.search(r"(?i)fail|error|wrong|incorrect|miss", table.sheet or table.stem)
    named = "model" in rows and table.reading.guessed
    return bool(named or selected or _has_long_texts(rows))
