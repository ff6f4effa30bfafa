"""The long table as a file that reads back to the same draws."""

import gzip
import io
from pathlib import Path

import polars as pl

from limen.core.errors import LimenError
from limen.core.files import write_file
from limen.core.outputs import Kind
from limen.table.draws import DIRECTION, KEY, LABEL_PREFIX, LONG, OPTIONAL, Draws

QUOTED = "limen_quoted"
"""A column that is present only if some text got an apostrophe to keep it from being a formula."""
SETTLED = "limen_settled"
"""A column that is present only if an error message or a lack of text must not regrade its row."""
MARKS = (SETTLED, QUOTED)
_FORMULA = r"^('*\s*[=+\-@]|'*[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_KINDS = (*_SEPARATORS, ".jsonl", ".parquet")


def table_kind(path: Path) -> str:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind not in _KINDS:
        remedy = f"End it in {', '.join(_KINDS)}, with or without .gz."
        raise LimenError("this name does not say which format to write", remedy, path)
    return kind


def write_table(draws: Draws, path: Path, brief: bool = False) -> None:
    rows = exported_rows(draws, brief)
    write_file(path, EXPORT, table_bytes(rows, path), draws.account.used_paths)


def exported_rows(draws: Draws, brief: bool = False) -> pl.DataFrame:
    rows = draws.frame.drop("instant", *(LONG if brief else ()), strict=False)
    rows = rows.cast({pl.selectors.enum(): pl.String})
    if lower := draws.grading.lower_is_better:
        rows = rows.with_columns(pl.when(pl.col("task").is_in(lower)).then(False).alias(DIRECTION))
    if _invites_regrading(rows):
        rows = rows.with_columns(pl.lit(1).alias(SETTLED))
    return rows


def _invites_regrading(rows: pl.DataFrame) -> bool:
    """In anyone else's table, these rows would be read as errors or as empty responses."""
    value = pl.coalesce(name for name in ("verdict", "score") if name in rows)
    signs = [pl.col("error").is_not_null() & (value == 0)] if "error" in rows else []
    if "text" in rows:
        lacking = pl.col("text").is_null() & (pl.col("text").count().over("model", "task") > 0)
        signs.append(lacking & value.is_not_null())
    return any(rows.select(sign.any()).item() for sign in signs)


def table_bytes(rows: pl.DataFrame, path: Path) -> bytes:
    kind = table_kind(path)
    data = _spelled(_for_spreadsheets(rows) if kind in _SEPARATORS else rows, kind)
    return gzip.compress(data, 6, mtime=0) if path.suffix.lower() == ".gz" else data


def _is_export(path: Path) -> bool:
    """An export bears no mark, so that other tools read it. It is known by its exact form."""
    kind, data = table_kind(path), path.read_bytes()
    if path.suffix.lower() == ".gz":
        if any(data[3:8]):  # ours has no name and no time
            return False
        data = gzip.decompress(data)
    try:
        rows = _parsed(data, kind)
        labels = sorted(name for name in rows.columns if name.startswith(LABEL_PREFIX))
        optional = [name for name in (*OPTIONAL, *labels, DIRECTION, *MARKS) if name in rows]
        if rows.columns != [*KEY, "verdict", *optional] or rows.is_empty():
            return False
        keys = rows.select(unquoted(pl.col(KEY)) if QUOTED in rows else pl.col(KEY))
        typed = rows.cast({"verdict": pl.Int8}).cast(
            {n: OPTIONAL[n] for n in OPTIONAL if n in rows}
        )
        return (
            all(rows[name].null_count() < rows.height for name in optional)
            and keys.dtypes == [pl.String] * len(KEY)
            and keys.equals(keys.sort(KEY))
            and (
                typed.schema == rows.schema if kind == ".parquet" else _spelled(typed, kind) == data
            )
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return False


EXPORT = Kind("an export", _is_export)


def _parsed(data: bytes, kind: str) -> pl.DataFrame:
    if kind == ".parquet":
        return pl.read_parquet(data)
    if kind == ".jsonl":
        return pl.read_ndjson(data, infer_schema_length=None)
    return pl.read_csv(data, separator=_SEPARATORS[kind], infer_schema=False)


def _spelled(rows: pl.DataFrame, kind: str) -> bytes:
    buffer = io.BytesIO()
    if kind == ".parquet":
        rows.write_parquet(buffer)
    elif kind == ".jsonl":
        rows.write_ndjson(buffer)
    else:
        rows.write_csv(buffer, separator=_SEPARATORS[kind])
    return buffer.getvalue()


def _for_spreadsheets(rows: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    if not rows.select(pl.any_horizontal(risky.any())).item():
        return rows
    quoted = pl.when(risky).then("'" + text).otherwise(text).name.keep()
    return rows.with_columns(quoted, pl.lit(1).alias(QUOTED))


def unquoted(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA[1:]})", "${1}")
