"""The records of JSON Lines, or of a JSON list."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import polars as pl

from limen.document.options import ReadOptions
from limen.readers.decoding import as_text, decode_block, decode_file
from limen.readers.roles import assign_roles
from limen.readers.source import Source
from limen.readers.tables.reading import LINE

Record = dict[str, Any]
Batch = list[tuple[int, Record]]
"""Each record with its line, or its place in a list."""
_BODY = re.compile(
    rb'"choices":\s*\[\s*\{|"type":\s*"(message|output_text)"|"object":\s*"response"|"stop_reason"'
    rb':[^{}]*"usage"'
)


def is_json(source: Source) -> bool:
    return source.suffix in (".json", ".jsonl", ".ndjson") or bool(source.first_keys)


def holds_bodies(source: Source) -> bool:
    """Whether it seems to keep a provider's whole responses."""
    return is_json(source) and _BODY.search(source.head) is not None


def is_one_object(source: Source) -> bool:
    first, _, rest = source.head.strip().partition(b"\n")
    lines = first.rstrip().endswith(b"}") and rest.lstrip().startswith(b"{")
    return source.suffix == ".json" and first.startswith(b"{") and not lines


def batches(source: Source) -> Iterator[Batch]:
    if source.head.lstrip().startswith(b"["):
        return filter(None, [list(enumerate(decode_file(source, list[Record]), 1))])
    return filter(None, (decode_block(at, block, Record, source) for at, block in source.blocks()))


def cells_by_role(
    found: Iterable[Batch], options: ReadOptions, path: str
) -> Iterator[pl.DataFrame]:
    names: Record = {}
    for batch in found:
        for _, record in batch:
            names |= record
        yield pl.DataFrame(
            {LINE: pl.Series([line for line, _ in batch], dtype=pl.UInt32)}
            | {
                role: json_column([record.get(name) for _, record in batch])
                for role, name in assign_roles(list(names), options, path).items()
            }
        )


def json_column(values: list[Any]) -> pl.Series:
    texts = [
        value
        if value is None or type(value) is str
        else as_text(value).removesuffix(".0")  # as in `cells`, 3.0 is the id 3
        for value in values
    ]
    return pl.Series(texts, dtype=pl.String)


def as_json(column: pl.Series) -> pl.Series:
    encode = msgspec.json.Encoder(enc_hook=str).encode
    texts = [None if value is None else encode(value).decode() for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)
