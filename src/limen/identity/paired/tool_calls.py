"""Tool calls, spelled so that equal calls are equal text, whichever harness logged them."""

import json
from typing import Any

_NAMES, _ARGUMENTS = ("name", "function", "tool"), ("arguments", "args", "input", "parameters")
_BOOKKEEPING = {"id", "call_id", "tool_call_id", "index", "type", "status"}
"""A provider draws a new id for every call."""


def spelled_calls(logged: str) -> str:
    """
    >>> spelled_calls('[{"id": "c1", "function": {"name": "add", "arguments": "{\\\\"a\\\\":1}"}}]')
    'add({"a": 1})'
    """
    calls = _parsed(logged)
    return "\n".join(map(_spelled, calls if isinstance(calls, list) else [calls or ""]))


def _spelled(call: Any) -> str:
    if not isinstance(call, dict):
        return _dumped(call)
    if isinstance(call.get("function"), dict):
        call = call["function"]
    name = next((call[key] for key in _NAMES if isinstance(call.get(key), str)), None)
    given = next((key for key in (*_ARGUMENTS, "input_parameters") if key in call), None)
    if name is None or given is None:
        return _dumped({key: value for key, value in call.items() if key not in _BOOKKEEPING})
    return f"{name}({_dumped(_parsed(call[given]))})"


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _dumped(value: Any) -> str:
    written = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return written.encode(errors="backslashreplace").decode()
