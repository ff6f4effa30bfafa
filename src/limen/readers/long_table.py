"""Tables: delimited text, JSON, Parquet, a spreadsheet or a data frame.

One whose columns are all named by role is read here. `tables` works out any other.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from limen.core.text import encodable
from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.parquet import is_parquet, parquet_schema, read_parquet
from limen.readers.roles import assign_roles, is_plain, looks_like_draws, match_roles, plain
from limen.readers.source import Source
from limen.readers.tables import delimited, json_rows
from limen.readers.tables.reading import LINE, TableReading
from limen.readers.tables.rows import slices, table_reading

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def recognises(source: Source, options: ReadOptions) -> bool:
    """Only by exact names. A table that needs a guess is tried after every other format."""
    return looks_like_draws(column_names(source, options), options)


def column_names(source: Source, options: ReadOptions) -> list[str]:
    if is_parquet(source):
        return list(parquet_schema(source))
    if json_rows.is_json(source):
        return source.first_keys
    if _is_workbook(source):
        return []
    return delimited.find_header(source.head, options).names


def _is_workbook(source: Source) -> bool:
    return source.suffix in WORKBOOKS and source.head.startswith((b"PK", b"\xd0\xcf"))


def read(source: Source, options: ReadOptions) -> Reading:
    if not source.head.strip():
        return Reading(empty_because="it is empty")
    names = column_names(source, options)
    bodies = json_rows.holds_bodies(source)
    if is_plain(names, options) and not bodies and not _has_nested_grades(source):
        reading = _plain(_cells_by_role(source, names, options), names, options, source.shown)
    else:
        from limen.readers.tables.irregular import read_sheets
        from limen.readers.tables.sheets import sheets_in

        reading = read_sheets(
            sheets_in(source, names, _is_workbook(source), options), source, options
        )
    if isinstance(reading, TableReading):
        return replace(reading, named=source.named, of_bodies=bodies)
    return reading


def _has_nested_grades(source: Source) -> bool:
    first = source.head.partition(b"}")[0]
    return json_rows.is_json(source) and bool(re.search(rb'"(score|verdict|model)":\s*\{', first))


def _cells_by_role(
    source: Source, names: list[str], options: ReadOptions
) -> Iterable[pl.DataFrame]:
    roles = assign_roles(names, options, source.shown)
    if is_parquet(source):
        needed = pl.nth(sorted({names.index(name) for name in roles.values()}))
        blocks = slices(read_parquet(source, [needed]))
    elif json_rows.is_json(source):
        return json_rows.cells_by_role(json_rows.batches(source), options, source.shown)
    else:
        blocks = delimited.read_cells(source, delimited.find_header(source.head, options), options)
    return _by_role(blocks, roles)


def _by_role(blocks: Iterable[pl.DataFrame], roles: dict[str, str]) -> Iterable[pl.DataFrame]:
    own = {LINE: LINE} | roles
    return (pl.DataFrame({role: block[name] for role, name in own.items()}) for block in blocks)


def _plain(
    cells: Iterable[pl.DataFrame], names: list[str], options: ReadOptions, path: str | None
) -> Reading:
    header = match_roles(names, options).get("score", ["score"])[0]
    return table_reading(cells, names, header, options, path)


def read_frame(table: Any, options: ReadOptions) -> Reading:
    """A pandas, Polars or Arrow table."""
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if hasattr(table, "iloc"):
        table = _with_index(table)
        names = [encodable(str(name)) for name in table.columns]
        frame = pl.DataFrame({n: _from_pandas(table.iloc[:, names.index(n)]) for n in names})
    else:
        frame = pl.DataFrame(table)
        names = frame.columns
    if is_plain(names, options):
        roles = assign_roles(names, options, None)
        return _plain(_by_role(slices(frame), roles), names, options, None)
    from limen.readers.tables.irregular import read_sheets
    from limen.readers.tables.sheets import sheet_of_frame

    assign_roles(names, options, None)  # it refuses a role's name that comes twice
    return read_sheets([sheet_of_frame(frame, options)], None, options)


def _with_index(table: Any) -> Any:
    """A named index holds columns too, unless the frame has kept them as well."""
    table = table if hasattr(table, "columns") else table.to_frame()
    levels = {name: at for at, name in enumerate(table.index.names) if name is not None}
    taken = {plain(str(name)) for name in table.columns}
    own = [at for name, at in levels.items() if plain(str(name)) not in taken]
    return table.reset_index(level=own) if own else table


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow, and refuses columns of mixed types."""
    if column.dtype.kind in "iuf" and not hasattr(column.dtype, "na_value"):
        return pl.Series(column.to_numpy())
    values = column.astype(object).where(column.notna(), None).tolist()
    texts = [None if value is None else encodable(str(value)) for value in values]
    return pl.Series(texts, dtype=pl.String)
