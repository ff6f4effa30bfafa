"""One Inspect sample as a draw, but for its grade."""

from typing import Any

from isal.isal_zlib import crc32
from msgspec import Raw, to_builtins
from msgspec.structs import asdict

from limen.readers.decoding import as_text, decode
from limen.readers.harness.inspect_log import Config, Event, Message, Sample, Score, Served
from limen.readers.harness.settings import first_line, labels_of
from limen.readers.signals import calls_in, logprobs_text, reasoning_in
from limen.readers.source import Source
from limen.table.passages import passage_in
from limen.table.runs import Draw, digest, utc_time
from limen.table.sampling import is_greedy

AT_HOST = " at "
_ACTIONS = frozenset(("tool", "sandbox"))
_NO_GRADE = b'"Grade not found in model output'
"""Older releases say it only so, and score the sample as incorrect."""


def draw_of(sample: Sample, model: str, cluster: str | None, details: bool) -> Draw:
    failed = sample.error is not None or sample.invalidation is not None
    output, metadata = sample.output, sample.metadata or {}
    choice = output.choices[0] if output.choices else None
    text = output.completion or (choice.message.text if choice else None)
    kinds = [event.event for event in sample.events]
    first_call = sample.events[kinds.index("model")] if "model" in kinds else None
    acted = not _ACTIONS.isdisjoint(kinds)
    text = None if failed or (acted and not text) else text
    # A grader's tokens are logged too, under its own name.
    usage = sample.model_usage.get(model) or output.usage
    draw = Draw(
        str(sample.id),
        sample.epoch,
        text=text,
        # With shuffled choices, the same letter is another answer.
        raw_sha256=None if acted or text is None else _graded(text, sample),
        prompt_sha256=_prompt(sample),
        content=_content(sample),
        collected_at=utc_time(sample.started_at),
        model_version=None if failed else _served(output.model, first_call),
        cluster=str(metadata[cluster]) if cluster in metadata else None,
        cached=first_call is not None and first_call.cache == "read",
        labels=labels_of(metadata) if metadata else None,
        failure_kind="infrastructure" if failed else None if sample.limit is None else "limit",
        response_id=sample.uuid,
        item_name=sample.description,
        passage=passage_in(_asked(sample)),
        finish_reason=choice.stop_reason if choice else None,
        latency=sample.working_time or sample.total_time,
    )
    if usage:
        cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
        draw.input_tokens, draw.output_tokens = usage.input_tokens + cached, usage.output_tokens
        draw.cost = usage.total_cost
    if not failed:
        _add_signals(draw, sample)
    return _with_details(draw, sample) if details else draw


def greedy_of(sample: Sample, model: str, of_run: Config) -> bool | None:
    """A solver may give a call its own settings, which that call's event shows."""
    for event in sample.events:
        if event.event == "model" and event.model == model and not event.role and event.config:
            own = {name: value for name, value in asdict(event.config).items() if value is not None}
            return is_greedy(of_run | own, obeys_do_sample=True)
    return None


def judge_failed(score: Score) -> bool:
    no_grade = memoryview(score.explanation)[: len(_NO_GRADE)] == _NO_GRADE
    return no_grade or score.reason in ("grader_failed", "scoring_failed")


def explanation_of(score: Score, source: Source) -> str | None:
    return as_text(found) if (found := _loaded(score.explanation, source)) else None


def _loaded(raw: Raw, source: Source) -> Any:
    return decode(bytes(raw), object, source) if len(raw) else None


def _add_signals(draw: Draw, sample: Sample) -> None:
    choice = sample.output.choices[0] if sample.output.choices else None
    turns = [one for one in sample.messages if one.role == "assistant" and one.source != "input"]
    # A solver may leave its last reply out of the messages, or an agent strip it of its call.
    if choice and _has_signals(last := choice.message) and last not in turns:
        turns = [*(one for one in turns if last.id is None or one.id != last.id), last]
    if rich := [to_builtins(one) for one in turns if _has_signals(one)]:
        draw.reasoning, draw.tool_calls = reasoning_in(rich), calls_in(rich)
    if draw.tool_calls:
        draw.text = draw.text or None
    if choice and choice.logprobs:
        draw.logprobs = logprobs_text([one.logprob for one in choice.logprobs.content or ()])


def _has_signals(message: Message) -> bool:
    return bool(message.tool_calls or message.reasoning) or not isinstance(message.content, str)


def _with_details(draw: Draw, sample: Sample) -> Draw:
    draw.prompt = "\n\n".join([_asked(sample), *(sample.choices or ())]) or None
    draw.target = as_text(sample.target) if sample.target else None
    draw.error = first_line(sample.error.message) if sample.error else None
    return draw


def _served(model: str, call: Event | None) -> str | None:
    """A router, such as OpenRouter, says which host answered."""
    response = call and call.call and call.call.response
    host = response.provider if isinstance(response, Served) else None
    return f"{model}{AT_HOST}{host}" if isinstance(host, str) and host else model or None


def _graded(text: str, sample: Sample) -> str | None:
    return digest("\0".join([text, *sample.choices]) if sample.choices else text)


def _prompt(sample: Sample) -> str | None:
    sent = []
    for message in sample.messages:
        if message.role == "assistant" and message.source == "generate":
            break
        sent.append(message.text)
    return digest("\0".join(sent)) if sent else None


def _asked(sample: Sample) -> str:
    if isinstance(sample.input, str):
        return sample.input
    return next((message.text for message in sample.input[::-1] if message.role == "user"), "")


def _content(sample: Sample) -> str:
    """The question and its answer, whatever the order of its choices or the examples before it."""
    whole = f"{_asked(sample)}\0{sorted(sample.choices) if sample.choices else sample.target}"
    return f"{len(whole)} {crc32(whole.encode())}"
