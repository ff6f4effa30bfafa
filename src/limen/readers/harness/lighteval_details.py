"""lighteval's details files, in the layouts before and since its release 0.10, as draws."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from limen.readers.decoding import Fields, as_text
from limen.readers.harness.settings import number, short_hash
from limen.readers.parquet import read_parquet
from limen.readers.signals import logprobs_text
from limen.readers.source import RESTORE, Source
from limen.table.runs import Draw, digest

_MEAN_OF_SAMPLES = re.compile(r"avg@|pass@1\b|pass@k.*\bk=1\b")
# Each field of a row: where it is now, and its column in the older layout.
_PLACES = {
    "id": ("doc", None),
    "task_name": ("doc", None),
    "query": ("doc", "example"),
    "original_query": ("doc", None),
    "choices": ("doc", "choices"),
    "gold_index": ("doc", "gold_index"),
    "gold": (None, "gold"),
    "text": ("model_response", "predictions"),
    "input": ("model_response", "full_prompt"),
    "input_tokens": ("model_response", None),
    "output_tokens": ("model_response", None),
    "reasonings": ("model_response", None),
    "logprobs": ("model_response", "predictions"),
}


class DetailRow(Fields):
    id: str | int | None = None
    task_name: str | None = None
    query: str | None = None
    original_query: str | None = None
    choices: list[Any] | None = None
    gold_index: Any = None
    gold: Any = None
    text: list[str | None] | None = None
    input: Any = None
    input_tokens: int | None = None
    output_tokens: list[int | None] | None = None
    reasonings: list[str | None] | None = None
    logprobs: Any = None
    value: Any = None


def metrics_column(schema: pl.Schema) -> str | None:
    """None for a table of another kind."""
    if {"doc", "model_response", "metric"} <= schema.keys():
        return "metric"
    return (
        "metrics" if {"example", "full_prompt", "predictions", "metrics"} <= schema.keys() else None
    )


def fields_of(dtype: Any) -> dict[str, Any]:
    return dict(dtype.to_schema()) if isinstance(dtype, pl.Struct) else {}


def read_rows(source: Source, schema: pl.Schema, metric: str) -> list[DetailRow]:
    column = metrics_column(schema) or ""
    columns = list(_columns(schema, column == "metric"))
    if metric:
        place = list(fields_of(schema[column])).index(metric)
        columns.append(pl.col(column).struct[place].alias("value"))
    try:
        return msgspec.convert(read_parquet(source, columns).to_dicts(), list[DetailRow])
    except msgspec.ValidationError as error:
        raise source.error("a record is not as lighteval writes it", RESTORE) from error


def _columns(schema: pl.Schema, nested: bool) -> Iterator[pl.Expr]:
    for name, (record, flat) in _PLACES.items():
        if nested and record:
            found, dtype = pl.col(record).struct.field(name), fields_of(schema[record]).get(name)
        elif flat and not nested:
            found, dtype = pl.col(flat), schema.get(flat)
        else:
            continue
        inner = dtype.inner if isinstance(dtype, pl.List) else None
        if name == "input_tokens":
            if inner is not None and inner.is_integer():
                yield found.list.len()
        elif name == "output_tokens":
            if isinstance(inner, pl.List):
                yield found.list.eval(pl.element().list.len())
        elif flat == "predictions" and not nested:
            yield from _predictions(found.alias(name), inner, name == "text")
        elif dtype is not None:
            yield found.alias(name)


def _predictions(column: pl.Expr, inner: Any, as_words: bool) -> Iterator[pl.Expr]:
    """They are texts, or log-likelihoods that may each have a flag beside them."""
    deep = isinstance(inner, pl.List)
    leaf = inner.inner if deep else inner
    if as_words and leaf == pl.String:
        yield column.list.first() if deep else column
    elif not as_words and leaf in (pl.Float32, pl.Float64):
        yield column.list.eval(pl.element().list.first()) if deep else column


def samples_in_mean(metric: str, rows: list[DetailRow]) -> int:
    """n, if the metric is the share of n responses that passed. Otherwise 1."""
    stated = re.search(r"\bn=(\d{1,4})\b", metric)
    count = int(stated[1]) if stated else len(rows[0].text or ())
    whole = all(
        len(row.text or ()) >= count
        and (value := number(row.value)) is not None
        and 0 <= value <= 1
        and abs(value * count - round(value * count)) < 1e-6
        for row in rows
    )
    return count if count > 1 and whole and _MEAN_OF_SAMPLES.search(metric) else 1


def draws_of(rows: list[DetailRow], samples: int, details: bool) -> Iterator[Draw]:
    """A row without an id is known by its content. Each few-shot seed has a row of its own."""
    seen = Counter[str]()
    for row in rows:
        answers = _answers(row)
        content = as_text([row.original_query or row.query, answers])
        item = (
            f"doc-{short_hash([content, row.choices], 12)}" if row.id in (None, "") else str(row.id)
        )
        prompt = as_text(row.input) if row.input else None
        for place, draw in enumerate(_responses(item, row, answers, samples)):
            draw.repeat, draw.content = seen[item] * samples + place, content
            draw.prompt_sha256, draw.input_tokens = digest(prompt), row.input_tokens or None
            if draw.text is not None and place < len(row.output_tokens or ()):
                draw.output_tokens = (row.output_tokens or [])[place] or None
            draw.reasoning = next(iter((row.reasonings or [])[place:]), None) or None
            draw.logprobs = logprobs_text(row.logprobs)
            if details:
                draw.prompt, draw.target = prompt or row.query, "\n".join(answers) or None
            yield draw
        seen[item] += 1


def _answers(row: DetailRow) -> list[str]:
    golds = row.gold_index if isinstance(row.gold_index, list) else [row.gold_index]
    found = [choice for place, choice in enumerate(row.choices or ()) if place in golds]
    stated = row.gold if isinstance(row.gold, list) else []
    return [as_text(answer).strip() for answer in found or stated]


def _responses(item: str, row: DetailRow, answers: list[str], samples: int) -> list[Draw]:
    texts = row.text or [None]
    if samples == 1:
        score, graded = number(row.value), texts[0] if len(texts) == 1 else as_text(texts)
        draw = Draw(item, score=score, text=texts[0], raw_sha256=digest(graded))
        draw.failure_kind = "judge" if score is None and texts[0] is not None else None
        return [draw]

    def likelier_pass(place: int) -> tuple[bool, str, str]:
        # Exact answers first; then an order that favours no draw, and keeps equal texts together.
        text = (texts[place] or "").strip()
        return text not in answers, short_hash([row.id, text]), short_hash([row.id, texts, place])

    passed = sorted(range(samples), key=likelier_pass)[: round(row.value * samples)]
    return [Draw(item, score=float(at in passed), text=texts[at]) for at in range(samples)]
