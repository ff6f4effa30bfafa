"""The rows inside one JSON object: a list under a key, or a record for each item id."""

import re
from collections.abc import Iterator
from typing import Any

from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.tables.headers import has_item, has_responses
from limen.readers.tables.json_rows import Record

_DEPTH = 3
"""Rows lie near the top. Further down are transcripts."""
_FEWEST_BARE = 5
"""Fewer numbers under numbered keys are more likely totals, such as pass@1 and pass@10."""
_OF_ALL_ROWS = "|".join((says.MODEL, says.TASK, says.OF_A_SYSTEM, "task|seed"))


def rows_in(
    value: Any, options: ReadOptions, keys: tuple[str, ...] = (), shared: Record | None = None
) -> Iterator[tuple[str, list[Record]]]:
    """Each set of rows, with the keys that lead to it. Rows inherit the settings above."""
    rows = value if _are_records(value) else _keyed(value, options)
    if rows:
        yield "/".join(keys), [(shared or {}) | row for row in rows]
    elif isinstance(value, dict) and len(keys) < _DEPTH:
        shared = (shared or {}) | _settings(value)
        for key, inner in value.items():
            yield from rows_in(inner, options, (*keys, key), shared)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) for one in value)


def _settings(document: Record) -> Record:
    parts = ("config", "metadata", "meta", "settings", "params", "parameters", "args", "info")
    levels = [*(own for key in parts if isinstance(own := document.get(key), dict)), document]
    return {
        key: value
        for level in levels
        for key, value in level.items()
        if isinstance(value, str | int | float) and says.named(_OF_ALL_ROWS, key)
    }


def _keyed(value: Any, options: ReadOptions) -> list[Record]:
    if not isinstance(value, dict) or len(value) < 2:
        return []
    own = list(value.values())
    if has_item(value, options) and (rows := _by_column(value)):
        return rows
    if any(map(says.is_model, list(value)[:20])):
        return []
    numbered = all(re.search(r"\d", key) and "@" not in key for key in value)
    if all(isinstance(one, dict) for one in own):
        first = own[0]
        alike = all(not first.keys().isdisjoint(one) for one in own)
        totals = any(says.named(says.TOTALS, key) for key in first)
        passes = any(isinstance(cell, bool) and says.is_metric(k) for k, cell in first.items())
        if alike and not totals and (numbered or passes or has_responses(first)):
            # pandas writes its row numbers so. They name no item where the rows do that themselves.
            counted = list(value) == list(map(str, range(len(value)))) and has_item(first, options)
            return [one if counted else one | {"item_id": key} for key, one in value.items()]
    bare = all(isinstance(one, int | float | None) for one in own) and len(own) >= _FEWEST_BARE
    if bare and numbered and not any(map(says.is_metric, list(value)[:20])):
        return [{"item_id": key, "score": one} for key, one in value.items()]
    return []


def _by_column(value: Record) -> list[Record]:
    """As pandas writes a frame by default, or as a dictionary of equal lists."""
    columns = [
        list(one.values()) if isinstance(one, dict) and all(map(str.isdigit, one)) else one
        for one in value.values()
    ]
    if all(isinstance(one, list) and len(one) == len(columns[0]) for one in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return []
