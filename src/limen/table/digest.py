"""The hash that pins a report to its rows."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import polars as pl

from limen.table.draws import KEY, LABEL_PREFIX

_ROWS_AT_A_TIME = 250_000
_PLAIN = r"^[ !#-\[\]-~]*$"


def dataset_digest(frame: pl.DataFrame) -> str:
    """SHA-256 of one compact ASCII JSON array for each row, in the table's order."""
    digest = hashlib.sha256()
    spelled = {name: _spelled(frame[name].unique().sort(), json.dumps) for name in KEY}
    places = {name: frame[name].to_physical() for name in KEY}
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        rows = frame.slice(start, _ROWS_AT_A_TIME)
        keys = [spelled[name].gather(places[name].slice(start, len(rows))) for name in KEY]
        fields = [*keys, rows["verdict"].cast(pl.String), _scores(rows)]
        fields += [_quoted(rows, name) for name in ("collected_at", "model_version", "raw_sha256")]
        body = pl.concat_str([pl.lit(one).fill_null("null") for one in fields], separator=",")
        lines = pl.concat_str(pl.lit("["), body, _labels(rows), pl.lit("]\n"))
        digest.update(pl.select(lines.str.join("").cast(pl.Binary)).item())
    return "sha256:" + digest.hexdigest()


def _spelled(distinct: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    return pl.Series(distinct.name, [spell(value) for value in distinct.to_list()], pl.String)


def _each(column: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    """Python's own spelling, asked once for each distinct value."""
    distinct = column.drop_nulls().unique()
    return column.replace_strict(
        distinct, _spelled(distinct, spell), default=None, return_dtype=pl.String
    )


def _scores(rows: pl.DataFrame) -> pl.Series | None:
    return _each(rows["score"], lambda s: f'"{s + 0.0!r}"') if "score" in rows.columns else None


def _quoted(rows: pl.DataFrame, name: str) -> pl.Series | None:
    if name not in rows.columns:
        return None
    column = rows[name]
    return '"' + column + '"' if column.str.contains(_PLAIN).all() else _each(column, json.dumps)


def _labels(rows: pl.DataFrame) -> pl.Expr:
    pairs = [
        f"[{json.dumps(name.removeprefix(LABEL_PREFIX))}," + pl.lit(_quoted(rows, name)) + "]"
        for name in rows.columns
        if name.startswith(LABEL_PREFIX)
    ]
    if not pairs:
        return pl.lit("")
    joined = pl.concat_str(pairs, separator=",", ignore_nulls=True)
    return pl.when(joined != "").then(",[" + joined + "]").otherwise(pl.lit(""))
