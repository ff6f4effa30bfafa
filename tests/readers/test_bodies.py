"""Rows that keep a provider's whole response beside an item id."""

import json
from pathlib import Path

import pytest

import limen

CALL = '[{"arguments":{"a":1},"function":"add"}]'
CHAT = {
    "id": "gen-1",
    "created": 1772323200,
    "model": "m-1",
    "choices": [
        {
            "message": {
                "content": "4",
                "reasoning": "hm",
                "tool_calls": [{"id": "c", "function": {"name": "add", "arguments": '{"a":1}'}}],
            },
            "finish_reason": "stop",
        }
    ],
    "usage": {"completion_tokens": 7},
}
RESPONSES = {
    "object": "response",
    "model": "m-1",
    "status": "stop",
    "output": [
        {"type": "reasoning", "summary": [{"text": "hm"}], "encrypted_content": "gAAA"},
        {"type": "function_call", "call_id": "c", "name": "add", "arguments": '{"a":1}'},
        {"type": "message", "content": [{"type": "output_text", "text": "4"}]},
    ],
    "usage": {"output_tokens": 7},
}
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "model": "m-1",
    "content": [
        {"type": "thinking", "thinking": "hm", "signature": "Eq4="},
        {"type": "text", "text": "4"},
        {"type": "tool_use", "id": "c", "name": "add", "input": {"a": 1}},
    ],
    "stop_reason": "stop",
    "usage": {"output_tokens": 7},
}
WRAPPINGS = {
    "an index": lambda item, body: {"data_index": item, "response": body},
    "roles": lambda item, body: {"model": "m-1", "item_id": item, "text": body},
    "a prompt": lambda item, body: {"prompt": item, "raw": body},
    "a batch": lambda item, body: {"custom_id": item, "result": {"type": "ok", "message": body}},
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(records, name="a.jsonl", **reading):
    Path("in").mkdir(exist_ok=True)
    lines = "\n".join(map(json.dumps, records))
    Path("in", name).write_text(lines if name.endswith("l") else json.dumps(records))
    return limen.load("in", **{"require_scores": False} | reading).frame


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("body", [CHAT, RESPONSES, MESSAGE], ids=["chat", "responses", "message"])
def test_the_reply_and_its_signals_are_taken_out(body, wrapping, name):
    wrap = WRAPPINGS[wrapping]
    frame = loaded([wrap("7", {"error": {"message": "503"}}), wrap("9", body)], name)
    parts = ("reasoning", "tool_calls", "finish_reason", "output_tokens", "model_version")
    assert frame.select("model", "item_id", "text", *parts).rows() == [
        ("m-1", "7", None, None, None, None, None, None),
        ("m-1", "9", "4", "hm", CALL, "stop", 7, "m-1"),
    ]


@pytest.mark.parametrize("columns", [{}, {"text": "response"}])
def test_a_bare_body_needs_no_model_and_each_choice_is_a_draw(columns):
    body = {"choices": [{"message": {"content": text}} for text in ("4", None)]}
    frame = loaded([{"data_index": 0, "response": body}], columns=columns)
    assert frame.select("model", "text").rows() == [("a", "4"), ("a", "")]


def test_a_record_s_own_fields_come_first():
    judged = CHAT | {"choices": [{"message": {"content": "Correct."}}]}
    record = {"id": 1, "model": "mine", "correct": True, "judge": judged, "reply": CHAT}
    frame = loaded([record], require_scores=True)
    assert frame.select("model", "model_version", "verdict", "text").row(0) == (
        "mine",
        "m-1",
        1,
        "4",
    )


def test_a_question_s_choices_are_no_response():
    question = {"choices": [{"text": "Paris", "label": "A"}]}
    frame = loaded([{"id": 1, "model": "m", "doc": question, "response": "A"}])
    assert frame["text"].to_list() == ["A"]
