"""lm-eval's samples file: one line for each document under each filter."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec

from limen.readers.decoding import Fields, as_text, decode_file, decode_lines, mapping
from limen.readers.harness.settings import labels_of, number
from limen.readers.signals import logprobs_text
from limen.readers.source import Source
from limen.table import passages
from limen.table.runs import Draw

T = TypeVar("T")
_LABELS = ("subject", "category", "subcategory", "domain", "topic", "level", "difficulty", "type")
_Doc = msgspec.defstruct(
    "_Doc", [(name, Any, None) for name in (*_LABELS, *passages.NAMES)], bases=(Fields,)
)


class _Line(Fields):
    doc_id: int | str
    resps: list[Any]
    filter: str | None = None
    doc_hash: str | None = None
    prompt_hash: str | None = None


def records(source: Source, shape: type[T]) -> Iterator[T]:
    """Releases before 0.4.3 write one JSON list, under the same ending."""
    if source.head.lstrip().startswith(b"["):
        return iter(decode_file(source, list[shape]))  # type: ignore[valid-type]
    return decode_lines(source, shape)


def filters_in(source: Source) -> list[str]:
    """Older releases write one filter after another, and name none."""
    seen = Counter((line.filter, line.doc_id) for line in records(source, _Line))
    if named := list(dict.fromkeys(name for name, _ in seen if name)):
        return named
    rounds = max(seen.values())
    return [f"filter-{place + 1}" for place in range(rounds)] if rounds > 1 else ["none"]


def draws(
    source: Source, metric: str, filters: list[str], details: bool, sizes: list[float]
) -> Iterator[Draw]:
    """Where a value is a pair of a log-likelihood and a length, the lengths go in `sizes`."""
    name, _, wanted = metric.partition(",")
    reserved = (*_Line.__struct_fields__, "doc", "arguments", "target")
    if not name or name in reserved or re.search(r'["\\\0-\x1f]', name):
        return
    seen, per_length = Counter[int | str](), is_per_length(name)
    for line in records(source, _line_with(name, details)):
        if line.filter is None:
            line.filter = filters[seen[line.doc_id] % len(filters)]
            seen[line.doc_id] += 1
        if line.filter != wanted:
            continue
        responses = line.resps[0] if len(line.resps) == 1 else None
        text = responses[0] if isinstance(responses, list) and responses else None
        text = text if isinstance(text, str) else None
        graded = text if text is not None and len(line.resps[0]) == 1 else as_text(line.resps)
        value = line.value
        if per_length and type(value) is list and len(value) == 2:
            sizes.append(number(value[1]) or 0)
            value = value[0]
        hashed = hashlib.sha256(graded.encode()).hexdigest()
        draw = Draw(str(line.doc_id), 0, number(value), text, hashed, line.prompt_hash)
        draw.content = line.doc_hash
        if text is None or per_length:  # a whole text's log-likelihood is written as text too
            draw.text, draw.logprobs = None, loglikelihoods(line.resps)
        if isinstance(line.doc, _Doc):
            own = msgspec.structs.astuple(line.doc)
            draw.labels = _labels(own[: len(_LABELS)])
            draw.passage = passages.passage_in(next(filter(None, own[len(_LABELS) :]), None))
        yield _with_details(draw, line) if details else draw


def is_per_length(metric: str) -> bool:
    return metric in ("word_perplexity", "byte_perplexity", "bits_per_byte")


def loglikelihoods(responses: list[Any]) -> str | None:
    """Each option has its own, and then whether it was the greedy continuation."""
    firsts = []
    for one in responses:
        while isinstance(one, list) and one:
            one = one[0]
        firsts.append(one.lstrip("([").partition(",")[0] if isinstance(one, str) else one)
    return logprobs_text(firsts)


def request_of(arguments: Any) -> list[Any]:
    """The first request's prompt and settings. Older releases have lists for these objects."""
    for _ in range(2):
        parts = list(arguments.values()) if isinstance(arguments, dict) else arguments
        if not isinstance(parts, list) or not parts:
            return [None, {}]
        arguments = parts[0]
    return [arguments, mapping(parts[1] if parts[1:] else None)]


def _with_details(draw: Draw, line: Any) -> Draw:
    prompt = request_of(line.arguments)[0]
    draw.prompt = as_text(prompt) if prompt else None
    draw.target = None if line.target is None else as_text(line.target)
    return draw


@cache
def _line_with(metric: str, details: bool) -> Any:
    fields = [("doc", _Doc | str | list[Any] | None, None), ("value", Any, None)]
    fields += [("arguments", Any, None), ("target", Any, None)] if details else []
    return msgspec.defstruct("_Scored", fields, bases=(_Line,), rename={"value": metric})


def _labels(values: tuple[Any, ...]) -> dict[str, str] | None:
    try:
        return _labels_from(values)
    except TypeError:  # the document holds a list under one of these names
        return None


@lru_cache(4096)
def _labels_from(values: tuple[Any, ...]) -> dict[str, str]:
    return labels_of(dict(zip(_LABELS, values, strict=True)))
