"""Reasoning, tool calls and log-probabilities, each in one form whoever logged them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from limen.readers.decoding import as_text, mapping
from limen.table.runs import Draw

Message = Mapping[str, Any]
"""An assistant's turn, as OpenAI, Anthropic or Inspect writes it."""
_IMPOSSIBLE = -9999.0
"""JSON has no minus infinity. OpenAI writes this for it."""
_HOLDS_LOGPROBS = ("logprob", "token_logprobs", "content", "logprobs")
_ARGUMENTS = ("arguments", "input", "args", "input_parameters", "inputParameters", "action")


def add_turns(draw: Draw, turns: Sequence[Message]) -> None:
    """A conversation's text is all that the assistant said in it."""
    draw.reasoning, draw.tool_calls = reasoning_in(turns), calls_in(turns)
    said = (one["content"] for one in turns if isinstance(one.get("content"), str))
    draw.text = "\n\n".join(filter(None, said)) or ("" if turns and not draw.tool_calls else None)


def reasoning_in(messages: Iterable[Message]) -> str | None:
    """What is readable of it. Encrypted reasoning differs at every call."""
    found = []
    for message in messages:
        parts = [_thought(part) for part in _parts(message)]
        found += [*filter(None, parts)] or [
            message.get("reasoning_content") or message.get("reasoning")
        ]
    return "\n\n".join(one for one in found if one and isinstance(one, str)) or None


def calls_in(messages: Iterable[Message]) -> str | None:
    calls = []
    for message in messages:
        own = message.get("tool_calls") or message.get("function_call") or []
        calls += own if isinstance(own, list) else [own]
        calls += filter(is_call, _parts(message))
    return calls_text(calls)


def is_call(part: Message) -> bool:
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith(("tool_use", "_call"))


def calls_text(calls: Iterable[Any]) -> str | None:
    """A JSON list of `{"arguments": ..., "function": NAME}`. An unknown shape is left as it is."""
    found = list(map(_call, calls))
    return as_text(found) if found else None


def logprobs_text(value: object) -> str | None:
    """A flat JSON list of all the log-probabilities of chosen tokens, or of options, in a value."""
    found = list(logprobs_in(value))
    return msgspec.json.encode(found).decode() if found else None


def _parts(message: Message) -> list[Message]:
    content = message.get("content")
    return list(map(mapping, content)) if isinstance(content, list) else []


def _thought(part: Message) -> Any:
    if part.get("type") not in ("reasoning", "thinking"):
        return None
    whole = None if part.get("redacted") else part.get("reasoning") or part.get("thinking")
    return whole or part.get("summary")


def _call(call: Any) -> Any:
    own = mapping(mapping(call).get("function")) or mapping(call)
    name = own.get("name") or own.get("function") or (is_call(own) and own["type"])
    if not isinstance(name, str):
        return call
    arguments = next((own[key] for key in _ARGUMENTS if own.get(key) is not None), None)
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError):  # a model may write arguments that are no JSON
            arguments = msgspec.json.decode(arguments)
    return {"function": name, "arguments": arguments}


def logprobs_in(value: object) -> Iterator[float]:
    if isinstance(value, dict):
        key = next((key for key in _HOLDS_LOGPROBS if key in value), None)
        yield from logprobs_in(value[key] if key else [value[option] for option in sorted(value)])
    elif isinstance(value, list | tuple):
        for one in value:
            yield from logprobs_in(one)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):  # lm-eval writes its numbers, and "True", as text
            if (found := float(value)) < math.inf:
                yield _IMPOSSIBLE if found == -math.inf else found
