"""Records and typed frames as columns of text, with nested fields under dotted names."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from limen.core.errors import LimenError
from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.roles import is_role, plain, wanted
from limen.readers.tables.bodies import unwrapped
from limen.readers.tables.cells import as_strings
from limen.readers.tables.json_rows import Batch, as_json, json_column
from limen.readers.tables.reading import LINE, OWN

_DEPTH = 4
"""Deeper fields are a transcript's, and no column."""
_MOST_FIELDS = 200
"""An object with more is keyed by its data."""


def flat_records(batch: Batch, options: ReadOptions) -> pl.DataFrame:
    batch = unwrapped(batch, options)
    lines = pl.Series([line for line, _ in batch], dtype=pl.UInt32)
    return pl.DataFrame({LINE: lines} | dict(_fields([one for _, one in batch], "", options)))


def _fields(
    records: list[Any], prefix: str, options: ReadOptions
) -> Iterator[tuple[str, pl.Series]]:
    keys: dict[str, Any] = {}
    for record in records:
        keys |= record
    for key in keys if len(keys) <= _MOST_FIELDS or not prefix else ():
        name, values = prefix + key, [record.get(key) for record in records]
        kinds = set(map(type, values))
        if kinds.isdisjoint((dict, list)) or _wanted_whole(name, dict in kinds, options):
            yield name, json_column(values)
        elif dict not in kinds and not prefix:
            yield name, pl.repeat(None, len(values), dtype=pl.String, eager=True)
        if dict in kinds and prefix.count(".") < _DEPTH:
            inner = [value if isinstance(value, dict) else {} for value in values]
            yield from _fields(inner, f"{name}.", options)


def _wanted_whole(name: str, has_fields: bool, options: ReadOptions) -> bool:
    if plain(name) in map(plain, options.columns.values()):
        return True
    if plain(name) in ("score", "verdict", "model"):
        return not has_fields
    if says.named(says.LOGPROBS, name):
        return True
    shows_item = says.named("|".join((*says.QUESTIONS, says.TARGET)), name)
    return (is_role(plain(name)) and wanted(plain(name), options)) or shows_item


def flat_frame(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    return pl.DataFrame(
        dict(one for column in frame for one in _leaves(column, column.name, options))
    )


def _leaves(column: pl.Series, name: str, options: ReadOptions) -> Iterator[tuple[str, pl.Series]]:
    has_fields = column.dtype == pl.Struct
    if name.startswith(OWN):
        yield name, column
    elif not column.dtype.is_nested():
        with suppress(LimenError):  # bytes, or Python objects
            yield name, as_strings(column, name, None)
    elif _wanted_whole(name, has_fields, options):
        yield name, as_json(column)
    if has_fields:
        for field in column.struct.unnest():
            yield from _leaves(field, f"{name}.{field.name}", options)
