"""A table's cells of tool calls, log-probabilities and decoding, in the forms of `Draws`."""

import ast
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl

from limen.readers.signals import calls_text, logprobs_text
from limen.readers.tables.spellings import ABSENT
from limen.table.sampling import is_greedy

NOTHING = [*ABSENT, "[]", "{}"]
_NUMBER = r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE](-[0-9]+|\+?[0-9]{1,2}))?"
_FLAT = rf"^({_NUMBER}|\[ *{_NUMBER}( *, *{_NUMBER})* *\])$"
_PRINTED = re.compile(r"(?i)[\[(]([-+\d.e\s,;]|inf|nan)*[\])]")
"""As NumPy or Python prints numbers."""
_LONGEST_LITERAL = 100_000
"""Python's parser needs hundreds of bytes for each character."""


def logprobs(cells: pl.Series) -> pl.Series:
    """Null where a cell holds none."""
    return _rewritten(cells, cells.str.contains(_FLAT), _as_logprobs)


def tool_calls(cells: pl.Series) -> pl.Series:
    """Any JSON stays as it was written."""
    start = cells.str.strip_chars().str.head(20).str.to_lowercase()
    cells = cells.set(start.is_in([*NOTHING, "0"]).fill_null(False), None)
    return _rewritten(cells, cells.str.json_path_match("$").is_not_null(), _as_calls)


def greedy(settings: pl.DataFrame) -> pl.Series:
    """From columns that are named as settings are."""
    ways = settings.unique()
    said = pl.Series("greedy", list(map(is_greedy, ways.to_dicts())), pl.Boolean).cast(pl.String)
    joined = settings.join(
        ways.with_columns(said), settings.columns, "left", nulls_equal=True, maintain_order="left"
    )
    return joined["greedy"]


def _rewritten(cells: pl.Series, fit: pl.Series, rewrite: Callable[[str], str | None]) -> pl.Series:
    others = cells.filter(~fit).drop_nulls().unique()
    if others.is_empty():
        return cells
    return cells.replace(others, pl.Series(list(map(rewrite, others)), dtype=pl.String))


def _as_logprobs(cell: str) -> str | None:
    cell = cell.strip()
    if not cell.startswith(("[", "(", "{")):
        one = logprobs_text(cell.replace(",", "."))
        return one and one.strip("[]")
    if _PRINTED.fullmatch(cell):
        return logprobs_text(re.split(r"[\s,;]+", cell[1:-1]))
    try:
        return logprobs_text(_parsed(cell))
    except (RecursionError, TypeError):
        return None


def _as_calls(cell: str) -> str | None:
    value = _parsed(cell)
    try:
        return calls_text(value if isinstance(value, list) else [value])
    except (RecursionError, TypeError, ValueError):
        return calls_text([cell])


def _parsed(cell: str) -> Any:
    """JSON, or a Python value as pandas writes one. Anything else stays text."""
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell)
    if len(cell) <= _LONGEST_LITERAL and cell.lstrip().startswith(("[", "{")):
        unreadable = suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with unreadable, warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell.strip())
    return cell
