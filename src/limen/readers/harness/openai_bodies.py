"""OpenAI's chat completions and Responses, and Anthropic's messages, as draws and settings."""

from collections.abc import Iterator
from typing import Any

from limen.document.options import ReadOptions
from limen.readers.dates import without_snapshot
from limen.readers.decoding import as_text, mapping
from limen.readers.harness.settings import first_line, number
from limen.readers.harness.values import (
    count,
    detail,
    listed,
    response_id,
    string,
    without,
    words_of,
)
from limen.readers.signals import calls_in, is_call, logprobs_text, reasoning_in
from limen.table.runs import Draw, digest, utc_time
from limen.table.sampling import is_greedy

Body = dict[str, Any]
_NOT_SETTINGS = ("model", "messages", "input", "prompt", "n", "metadata", "user", "store", "stream")
_ECHOED = ("temperature", "top_p", "max_output_tokens", "reasoning", "instructions", "tools")
"""The settings that a response or a stored completion repeats."""


def is_response(body: Body) -> bool:
    return "choices" in body or "output" in body or _is_message(body)


def is_body(value: Body) -> bool:
    """Of an object that could be anything: a question has `choices` too."""
    choices, output = (list(map(mapping, listed(value.get(key)))) for key in ("choices", "output"))
    return (
        any("message" in one or {"text", "finish_reason"} <= one.keys() for one in choices)
        or any(one.get("type") in ("message", "reasoning", "function_call") for one in output)
        or _is_message(value)
    )


def _is_message(body: Body) -> bool:
    said = body.get("role") == "assistant" and isinstance(body.get("content"), list)
    return said and (body.get("type") == "message" or "stop_reason" in body)


def model_of(served: str, options: ReadOptions) -> str:
    """Where no request names it. In a series, a later snapshot is the same model."""
    return without_snapshot(served) if options.series else served


def time_of(body: Body) -> str | None:
    return utc_time(number(body.get("created", body.get("created_at"))))


def config_of(request: Body, body: Body) -> Body:
    if not request:
        return {name: body[name] for name in _ECHOED if name in body}
    told = [m.get("content") for m in _messages(request) if _is_instruction(m)]
    return without(request, _NOT_SETTINGS) | ({"system_prompt": told} if told else {})


def question_of(request: Body) -> str | None:
    asked = [m.get("content") for m in _messages(request) if not _is_instruction(m)]
    parts = [one if isinstance(one, str) else as_text(one) for one in asked]
    return "\n\n".join(parts) or detail(request.get("input") or request.get("prompt"))


def _messages(request: Body) -> list[Body]:
    return list(map(mapping, listed(request.get("messages") or request.get("input"))))


def _is_instruction(message: Body) -> bool:
    return message.get("role") in ("system", "developer")


def draws_of(item: str, request: Body, body: Body, error: Any, details: bool) -> Iterator[Draw]:
    """One for each choice. A request that failed is one errored draw."""
    error = error or body.get("error")
    choices = [] if error else _choices(body)
    usage, question = mapping(body.get("usage")), question_of(request)
    for place, choice in enumerate(choices or [{}]):
        message = mapping(choice.get("message"))
        text = words_of(message.get("content")) or string(message.get("refusal"))
        calls = calls_in([message])
        if choice:
            text = text or string(choice.get("text")) or (None if calls else "")
        draw = Draw(
            item,
            place,
            text=text,
            content=digest(question),
            collected_at=time_of(body),
            model_version=string(body.get("model")),
            failure_kind=None if choices else "infrastructure",
            response_id=response_id(body.get("id"), body.get("created"), digest(text)),
            finish_reason=string(choice.get("finish_reason")),
            greedy=is_greedy(request or body),
            reasoning=reasoning_in([message]),
            tool_calls=calls,
            logprobs=logprobs_text(choice.get("logprobs")),
            input_tokens=count(usage.get("prompt_tokens", usage.get("input_tokens"))),
        )
        if len(choices) == 1:  # otherwise the count is of them all
            draw.output_tokens = count(usage.get("completion_tokens", usage.get("output_tokens")))
        if details:
            draw.error = first_line(string(mapping(error).get("message", error)) or "")
            draw.prompt = question
        yield draw


def _choices(body: Body) -> list[Body]:
    """The other bodies are given the shape of one chat choice."""
    if _is_message(body):
        return [{"message": body, "finish_reason": body.get("stop_reason")}]
    if "output" not in body:
        return list(map(mapping, listed(body.get("choices"))))
    if body.get("status") in ("failed", "cancelled", "queued", "in_progress"):
        return []
    output = list(map(mapping, listed(body["output"])))
    parts = [
        part
        for one in output
        if one.get("type") == "message"
        for part in listed(one.get("content"))
    ]
    thoughts = (
        words_of(one.get("content")) or words_of(one.get("summary"))
        for one in output
        if one.get("type") == "reasoning"
    )
    message = {
        "content": parts,
        "refusal": next(filter(None, (mapping(part).get("refusal") for part in parts)), None),
        "tool_calls": list(filter(is_call, output)),
        "reasoning": "\n\n".join(filter(None, thoughts)),
    }
    ending = mapping(body.get("incomplete_details")).get("reason", body.get("status"))
    logprobs = [mapping(part).get("logprobs") for part in parts]
    return [{"message": message, "finish_reason": ending, "logprobs": logprobs}]
