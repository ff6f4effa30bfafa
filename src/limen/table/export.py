"""The long table as a file that reads back to the same draws."""

import gzip
import io
from pathlib import Path

import polars as pl

from limen.core.errors import LimenError
from limen.core.files import write_file
from limen.table.draws import DIRECTION, Draws

QUOTED = "limen_quoted"
"""A column that is present only if some text got an apostrophe to keep it from being a formula."""
_FORMULA = r"^('*\s*[=+\-@]|'*[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_KINDS = (".csv", ".tsv", ".jsonl", ".parquet")


def table_kind(path: Path) -> str:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind not in _KINDS:
        remedy = f"End it in {', '.join(_KINDS)}, with or without .gz."
        raise LimenError("this name does not say which format to write", remedy, path)
    return kind


def write_table(draws: Draws, path: Path) -> None:
    rows = draws.frame.drop("instant", strict=False).cast({pl.selectors.enum(): pl.String})
    if lower := [task for task, one in draws.grading.measures.items() if not one.higher_is_better]:
        rows = rows.with_columns(pl.when(pl.col("task").is_in(lower)).then(False).alias(DIRECTION))
    write_file(path, table_bytes(rows, path))


def table_bytes(rows: pl.DataFrame, path: Path) -> bytes:
    kind = table_kind(path)
    buffer = io.BytesIO()
    if kind == ".parquet":
        rows.write_parquet(buffer)
    elif kind == ".jsonl":
        rows.write_ndjson(buffer)
    else:
        _for_spreadsheets(rows).write_csv(buffer, separator="," if kind == ".csv" else "\t")
    data = buffer.getvalue()
    return gzip.compress(data, 6, mtime=0) if path.suffix.lower() == ".gz" else data


def _for_spreadsheets(rows: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    if not rows.select(pl.any_horizontal(risky.any())).item():
        return rows
    quoted = pl.when(risky).then("'" + text).otherwise(text).name.keep()
    return rows.with_columns(quoted, pl.lit(1).alias(QUOTED))


def unquoted(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA[1:]})", "${1}")
