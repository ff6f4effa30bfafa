"""Credentials, struck from the columns of a table."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_

import polars as pl

from limen.core.secrets import SIGNS_OF_SECRETS, safe_name, without_secrets
from limen.table.draws import LABEL_PREFIX, LONG, canonical_frame

_NAMES = ("model", "task", "task_group", "model_version")
_IN_A_NAME = ("://|=|--", *SIGNS_OF_SECRETS)
_OF_ITEMS = ("item_id", "draw_id", "cluster", "run_id", "finish_reason")
_PROSE = ("text", "item_name", *LONG)


def without_key_formats(frame: pl.DataFrame) -> pl.DataFrame:
    """Of a canonical frame. Nearly every frame holds none, and is then not copied."""
    changed = []
    for column in frame:
        if column.name in _NAMES:
            changed += _rewritten(column, _matching(column, _IN_A_NAME), safe_name)
        elif column.name in (*_OF_ITEMS, *_PROSE) or column.name.startswith(LABEL_PREFIX):
            changed += _rewritten(column, _matching(column, SIGNS_OF_SECRETS), _striking(column))
    return canonical_frame(frame.with_columns(changed)) if changed else frame


def without_known(column: pl.Series, secrets: Sequence[str]) -> pl.Series:
    """Without the credentials that a log's configuration gave away."""
    suspects = column.filter(column.str.contains_any(list(secrets))) if secrets else column.clear()
    return next(iter(_rewritten(column, suspects, _striking(column, secrets))), column)


def _matching(column: pl.Series, patterns: Sequence[str]) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        column = column.dtype.categories
    elif column.name not in _PROSE:
        column = column.unique()
    return column.filter(reduce(or_, map(column.str.contains, patterns)))


def _striking(column: pl.Series, known: Sequence[str] = ()) -> Callable[[str], str]:
    return partial(without_secrets, known=known, distinct=column.name not in _PROSE)


def _rewritten(
    column: pl.Series, suspects: pl.Series, safe: Callable[[str], str]
) -> list[pl.Series]:
    """The column, if any of these values changes."""
    changes = {old: new for old in suspects.unique() if (new := safe(old)) != old}
    return [column.cast(pl.String).replace(changes)] if changes else []
