"""EvalScope's reviews: a line for each response, or before 1.0 for each item with its choices."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import field

from limen.readers.decoding import Fields, as_text, decode_lines, mapping
from limen.readers.harness.settings import first_line, number, short_hash
from limen.readers.harness.values import count, detail, listed, string, words_of
from limen.readers.signals import calls_in, logprobs_text, reasoning_in
from limen.readers.source import RESTORE, Source
from limen.table.runs import Draw, digest, utc_time

Config = dict[str, Any]


class _Score(Fields):
    value: Config = field(default_factory=dict)
    main_score_name: str | None = None
    prediction: Any = None
    explanation: Any = None


class _Sample(Fields):
    score: _Score
    group_id: int | str | None = None


class _Review(Fields):
    index: int | str | None = None
    target: Any = None
    input: Any = None
    messages: Any = None
    sample_score: _Sample | None = None
    # The rest is of releases before 1.0.
    choices: list[Config] | None = None
    raw_input: Any = None
    reviewer_spec: Config = field(default_factory=dict)
    model: Any = None
    created: Any = None
    usage: Any = None


class _Choice(Fields):
    stop_reason: str | None = None
    message: Any = None
    logprobs: Any = None


class _Output(Fields):
    model: str | None = None
    choices: list[_Choice] = field(default_factory=list)
    usage: Config | None = None
    time: float | None = None
    error: Any = None


class _Prediction(Fields):
    index: int | str | None = None
    model_output: _Output | None = None


class Graded(NamedTuple):
    draw: Draw
    values: Config
    """Its main one first."""


def graded(source: Source, predictions: Source | None, subset: str, details: bool) -> list[Graded]:
    """A resumed run may review a sample again, and the last line counts."""
    lines = decode_lines(source, _Review)
    reviews = {at if one.index is None else one.index: one for at, one in enumerate(lines)}
    made = decode_lines(predictions, _Prediction) if predictions else ()
    outputs = {one.index: one.model_output for one in made}
    found, seen = [], Counter[str]()
    for index in sorted(reviews, key=lambda index: (len(str(index)), str(index))):
        review = reviews[index]
        if review.sample_score:
            own = [_sample(review, review.sample_score, outputs.get(index) or _Output(), details)]
        elif review.choices is not None:
            own = list(_choices(review, details))
        else:
            raise source.error("a record holds no review", RESTORE)
        for one in own:
            item = one.draw.item_id = f"{subset}/{one.draw.item_id}"
            one.draw.repeat, one.draw.labels = seen[item], {"subset": subset}
            seen[item] += 1
        found += own
    return found


def _sample(review: _Review, sample: _Sample, output: _Output, details: bool) -> Graded:
    score, usage = sample.score, output.usage or {}
    asked = [m for m in map(mapping, listed(review.messages)) if m.get("role") == "user"]
    prompt = words_of(asked[0].get("content")) if asked else detail(review.input)
    target = "\n".join(
        as_text(one).strip() for one in listed(review.target) or [review.target or ""]
    )
    draw = Draw(
        str(review.index if sample.group_id is None else sample.group_id),
        text=string(score.prediction),
        prompt_sha256=digest(prompt),
        # A letter names a choice, and many benchmarks shuffle those.
        content=None if re.fullmatch(r"[A-Z]?", target) else target,
        model_version=output.model,
        failure_kind="infrastructure" if output.error else None,
        finish_reason=output.choices[0].stop_reason if output.choices else None,
        input_tokens=count(usage.get("input_tokens")),
        output_tokens=count(usage.get("output_tokens")),
        latency=output.time,
    )
    for choice in output.choices[:1]:
        turns = [m for m in map(mapping, listed(review.messages)) if m.get("role") == "assistant"]
        # An agent's review holds its earlier turns too.
        turns = [*(m for m in turns[:-1] if m.get("source") == "generate"), mapping(choice.message)]
        draw.reasoning, draw.tool_calls = reasoning_in(turns), calls_in(turns)
        draw.logprobs = logprobs_text(choice.logprobs)
    if draw.finish_reason == "model_length":  # the prompt was too long, which is no accident
        draw.failure_kind = None
    if draw.failure_kind:  # the prediction is then the error's message
        draw.text = None
    elif draw.finish_reason == "tool_calls":
        draw.text = draw.text or None
    if details:
        draw.prompt, draw.target, draw.explanation = (
            prompt,
            target or None,
            detail(score.explanation),
        )
        draw.error = first_line(detail(output.error) or "")
    main = {score.main_score_name: None} if score.main_score_name in score.value else {}
    return Graded(draw, {**main, **score.value})


def _choices(review: _Review, details: bool) -> Iterator[Graded]:
    """A plain result has no name but that of the benchmark's first metric."""
    name = as_text(next(iter(listed(review.reviewer_spec.get("metric"))), "score"))
    choices, usage = review.choices or [], mapping(review.usage)
    for choice in choices or [{}]:
        verdict, message = mapping(choice.get("review")), mapping(choice.get("message"))
        draw = Draw(
            short_hash(review.raw_input, 12) if review.index is None else str(review.index),
            text=words_of(message.get("content")),
            content=digest(detail(review.raw_input)),
            collected_at=utc_time(number(review.created)),
            model_version=string(review.model),
            failure_kind=None if choices else "infrastructure",
            finish_reason=string(choice.get("finish_reason")),
            reasoning=reasoning_in([message]),
            tool_calls=calls_in([message]),
            logprobs=logprobs_text(choice.get("logprobs")),
            input_tokens=count(usage.get("prompt_tokens")),
            output_tokens=count(usage.get("completion_tokens")) if len(choices) == 1 else None,
        )
        if details:
            draw.prompt, draw.target = detail(review.raw_input), detail(verdict.get("gold"))
        result = verdict.get("result")
        yield Graded(draw, result if isinstance(result, dict) else {name: result})
