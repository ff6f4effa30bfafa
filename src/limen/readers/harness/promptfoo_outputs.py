"""promptfoo puts a reply's words, reasoning and tool calls in one output. This parts them."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from limen.readers.decoding import mapping
from limen.readers.harness.promptfoo_log import ProviderResponse
from limen.readers.harness.values import listed, words_of
from limen.readers.signals import Message, calls_in, is_call, logprobs_text, reasoning_in
from limen.table.runs import Draw

_SIGNED_THOUGHT = re.compile(r"Thinking: (.*?)\nSignature: \S*(?:\n\n|$)", re.DOTALL)
"""Other providers' reasoning has no mark at its end, and stays in the text."""
_CALL_IN_TEXT = re.compile(
    r'^\{"(?:type":"(?:tool_use|function_call)"|id":"fc_).*\}$', re.MULTILINE
)


def add_signals(draw: Draw, response: ProviderResponse) -> None:
    """Ids and signatures differ at every call, so they must not be left in the text."""
    draw.logprobs = logprobs_text(response.log_probs)
    earlier = listed(response.metadata and response.metadata.tool_calls)
    message = _as_message(response.output)
    if message:
        draw.reasoning = reasoning_in([message])
        draw.text = words_of(message.get("content")) or (None if calls_in([message]) else "")
    if message or earlier:
        draw.tool_calls = calls_in([{"tool_calls": earlier} if earlier else message or {}])


def _as_message(output: Any) -> Message | None:
    """None for plain words, or for JSON that is the answer itself."""
    if isinstance(output, str):
        return _in_text(output)
    if isinstance(output, dict) and (output.get("tool_calls") or output.get("function_call")):
        return output
    calls = [mapping(one) for one in listed(output)]
    if calls and all("function" in one or "functionCall" in one for one in calls):
        return {"tool_calls": [one.get("functionCall", one) for one in calls]}
    return None


def _in_text(output: str) -> Message | None:
    thought, calls = _SIGNED_THOUGHT.match(output), []
    words = output[thought.end() :] if thought else output
    for line in _CALL_IN_TEXT.findall(words) if '{"' in words else ():
        with suppress(msgspec.DecodeError):
            if is_call(call := msgspec.json.decode(line)):
                calls.append(call)
                words = words.replace(line, "", 1).strip()
    if not (thought or calls):
        return None
    return {"content": words, "reasoning": thought and thought[1], "tool_calls": calls}
