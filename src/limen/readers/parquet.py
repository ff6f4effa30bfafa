"""Parquet files, of which only the columns needed are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from limen.core import limits
from limen.readers.source import RESTORE, Source


def is_parquet(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def parquet_schema(source: Source) -> pl.Schema:
    with _scanned(source) as scan:
        return scan.collect_schema()


def read_parquet(source: Source, columns: Sequence[pl.Expr]) -> pl.DataFrame:
    with _scanned(source) as scan:
        count = scan.select(pl.len()).collect().item()
        limits.check_limit("rows", count, limits.ROWS, "Split it by task.", source.shown)
        return scan.select(columns).collect()


@contextmanager
def _scanned(source: Source) -> Iterator[pl.LazyFrame]:
    try:
        with source.seekable() as handle:
            yield pl.scan_parquet(handle)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise source.error("the Parquet is cut short or damaged", RESTORE) from error
