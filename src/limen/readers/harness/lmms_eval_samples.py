"""lmms-eval's samples file: one line for each document, under one filter after another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from limen.document.options import ReadOptions
from limen.readers.decoding import as_text, mapping
from limen.readers.harness import lmms_eval_scores as scores
from limen.readers.harness import settings
from limen.readers.harness.lm_eval_samples import loglikelihoods
from limen.readers.harness.values import count, detail, listed, mean, string, without
from limen.readers.source import RESTORE, Source
from limen.readers.words import declared_words
from limen.table.runs import Draw, digest

_NO_METRIC = (
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "input_media"),
    *("token_counts", "doc_hash", "prompt_hash", "target_hash", "submission"),
)
_LABELS = ("category", "l2_category", "subdomain", "subject", "question_type", "task_type")


def read_samples(
    source: Source, lines: Iterable[dict[str, Any]], rounds: list[bool], options: ReadOptions
) -> tuple[list[Draw], scores.Columns, bool]:
    """Draws without scores, all that could be their scores, and whether lines were left over."""
    draws: list[Draw] = []
    columns: scores.Columns = defaultdict(lambda: defaultdict(dict))
    words, seen = declared_words(options), Counter[str]()
    for line in lines:
        if not isinstance(line.get("doc_id"), int | str):
            raise source.error("a record has no doc_id", RESTORE)
        seen[item := str(line["doc_id"])] += 1
        if seen[item] > len(rounds) or not rounds[seen[item] - 1]:
            continue
        metrics = without(line, _NO_METRIC)
        for metric, value in metrics.items():
            for field, score in scores.fields_of(value, words).items():
                columns[metric][field][len(draws)] = score
        draws.append(_draw(item, line, next(iter(metrics.values()), None), options.details))
    if not draws:
        raise source.error("this lmms-eval samples file is empty", RESTORE)
    return (
        draws,
        {metric: dict(_filled(fields)) for metric, fields in columns.items()},
        max(seen.values()) > len(rounds),
    )


def _filled(
    fields: dict[str, dict[int, float | None]],
) -> Iterator[tuple[str, dict[int, float | None]]]:
    """The likely ones first. An item that has the metric without the field was not graded."""
    places = dict.fromkeys(place for own in fields.values() for place in own)
    for field in dict.fromkeys([*scores.LIKELY, *fields]):
        if field in fields and mean(fields[field].values()) is not None:
            yield field, places | fields[field]


def _has_words(response: Any) -> bool:
    """A log-likelihood comes with whether its option was the greedy one."""
    while isinstance(response, list) and response:
        response = response[-1]
    return str(response) not in ("True", "False")


def _draw(item: str, line: dict[str, Any], graded: Any, details: bool) -> Draw:
    response = responses = line.get("resps", line.get("filtered_resps"))
    while isinstance(response, list) and len(response) == 1:
        response = response[0]
    counts, about = (
        list(map(mapping, listed(line.get("token_counts")))),
        mapping(line.get("doc")) | mapping(graded),
    )
    prompt, target = detail(line.get("input")), detail(line.get("target"))
    return Draw(
        item,
        text=string(response),
        raw_sha256=digest(as_text(response)),
        prompt_sha256=digest(prompt),
        content=target,  # `doc_hash` is the hash of null, and the prompt depends on the model
        labels=settings.labels_of({name: about.get(name) for name in _LABELS}),
        item_name=string(about.get("question_id") or about.get("id")),
        input_tokens=count([one.get("input_tokens") for one in counts]),
        output_tokens=count([one.get("output_tokens") for one in counts]),
        logprobs=None if _has_words(response) else loglikelihoods(listed(responses)),
        prompt=prompt if details else None,
        target=target if details else None,
    )
