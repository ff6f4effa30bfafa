"""Records that keep a provider's whole response under some field, as rows with its parts."""

from collections import Counter
from typing import Any

from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.decoding import mapping
from limen.readers.harness import openai_bodies as bodies
from limen.readers.roles import plain
from limen.readers.tables.json_rows import Batch, Record
from limen.table.draws import SIGNALS

_DEPTH = 3
"""As deep as `result.response.body`."""
_TRIED = 200
"""Records. The first few may be of requests that failed."""
_PARTS = (
    *("text", *SIGNALS, "finish_reason", "input_tokens", "output_tokens", "model_version"),
    *("collected_at", "failure_kind", "error"),
)
_Path = tuple[str, ...]


def unwrapped(batch: Batch, options: ReadOptions) -> Batch:
    """A row for each choice. A record's own fields come before its response's."""
    paths = Counter(_path_in(record, _DEPTH) for _, record in batch[:_TRIED])
    path = next((path for path, _ in paths.most_common() if path), None)
    if path is None or any(name.startswith(f"{path[0]}.") for name in options.columns.values()):
        return batch
    names = {name for _, record in batch[:_TRIED] for name in record if name != path[0]}
    rows = [(line, row) for line, record in batch for row in _rows(record, path)]
    asked = any(says.named(says.MODEL, name) for name in names) or options.model_name
    if not asked and "model" not in options.columns:
        _name_models([row for _, row in rows], options)
    timed = any(says.named(pattern, name) for pattern in says.TIMES for name in names)
    # `--column text=response` asks for the reply, and not for the id and the time around it.
    renamed = {"text": path[0]} if plain(options.columns.get("text", "")) == plain(path[0]) else {}
    hidden = ["collected_at"] if timed and "collected_at" not in names else []
    return [
        (line, {renamed.get(key, key): row[key] for key in row if key not in hidden})
        for line, row in rows
    ]


def _path_in(record: Record, depth: int) -> _Path:
    for name, value in record.items():
        if isinstance(value, dict) and not says.is_of_a_judge(name):
            if bodies.is_body(value):
                return (name,)
            if depth > 1 and (inner := _path_in(value, depth - 1)):
                return (name, *inner)
    return ()


def _rows(record: Record, path: _Path) -> list[Record]:
    body: Any = record
    for name in path:
        body = mapping(body).get(name)
    own = {name: value for name, value in record.items() if name != path[0]}
    if isinstance(body, str):
        return [{"text": body} | own]
    request = mapping(record.get("request"))
    draws = bodies.draws_of("", mapping(request.get("body", request)), mapping(body), None, True)
    rows = []
    for place, draw in enumerate(draws):
        row = {name: getattr(draw, name) for name in (*_PARTS, "greedy")}
        row = {name: value for name, value in row.items() if value is not None or name == "text"}
        rows.append(row | own)
        if place:  # the record's grade and draw id are its first choice's
            rows[-1] |= dict.fromkeys(filter(says.is_metric, own))
            rows[-1] |= {"draw_id": f"{own['draw_id']}.{place}"} if "draw_id" in own else {}
    return rows


def _name_models(rows: list[Record], options: ReadOptions) -> None:
    """After what was served. A request that failed names none."""
    served = [row.get("model_version") for row in rows]
    names = {one: bodies.model_of(one, options) for one in served if isinstance(one, str)}
    only = next(iter(names.values())) if len(set(names.values())) == 1 else None
    for row, one in zip(rows, served, strict=True) if names else ():
        row["model"] = names.get(one, only) if isinstance(one, str) else only
