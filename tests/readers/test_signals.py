"""What shows a response's producer is read by default, in one form from every format."""

import json
from pathlib import Path

import polars as pl
import pytest

import limen
from limen.table.draws import SIGNALS
from limen.table.sampling import is_greedy
from tests import logs
from tests.tables import run

DATA = Path(__file__).parents[1] / "gate" / "data"
ADD = '{"arguments":{"a":1,"b":2},"function":"add"}'
OPENAI_CALL = {"id": "c1", "function": {"name": "add", "arguments": '{"b": 2, "a": 1}'}}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def column(inputs, name, **reading):
    frame = limen.load(inputs, require_scores=False, **reading).frame
    return frame[name].to_list() if name in frame else [None] * frame.height


def turn(content="", call=None, **more):
    calls = call and [{"id": "x", "function": call, "arguments": {"b": 2, "a": 1}}]
    return {"role": "assistant", "content": content, "tool_calls": calls} | more


def test_inspect_gives_every_turn_but_not_the_examples():
    thought = [{"type": "reasoning", "reasoning": "first"}]
    last = turn(
        [
            {"type": "reasoning", "reasoning": "gAAAA", "redacted": True, "summary": "second"},
            {"type": "tool_use", "name": "search", "arguments": "{}", "result": "page"},
            {"type": "text", "text": "3"},
        ]
    )
    choice = {"message": last, "logprobs": {"content": [{"logprob": -0.5, "top_logprobs": []}]}}
    samples = [
        {
            "messages": [turn("", "shot", source="input"), turn(thought, "add"), last],
            "output": {"choices": [choice], "usage": {"output_tokens": 9}},
        },
        {"output": {"choices": [{"message": turn("", "add")}]}},
        {"output": {"choices": [{"message": turn("")}]}},
        {"messages": [turn("", "add")], "error": {"message": "503"}},
    ]
    logs.inspect("a.json", "m", "t", "CIII", each=samples.__getitem__)
    frame = limen.load("a.json").frame
    assert frame.select("text", *SIGNALS, "output_tokens").rows() == [
        ("3", "first\n\nsecond", f'[{ADD},{{"arguments":{{}},"function":"search"}}]', "[-0.5]", 9),
        (None, None, f"[{ADD}]", None, None),
        ("", None, None, None, None),
        (None, None, None, None, None),
    ]
    assert "prompt" not in frame


def test_runs_that_differ_only_in_their_calls_are_no_copies():
    for name in ("add", "sum"):
        sample = {"output": {"choices": [{"message": turn("Let me work that out for you.", name)}]}}
        hot = {"model_generate_config": {"temperature": 1}, "task_id": "one"}
        logs.inspect(f"logs/{name}.json", "m", "t", "CI", each=lambda _, own=sample: own, **hot)
    assert len(column("logs", "tool_calls")) == 4


def test_lm_eval_s_options_have_their_log_likelihoods():
    line = {"doc_id": 0, "doc": {}, "resps": [[["-1", "True"]], [["-2", "False"]]], "acc": 1}
    Path("samples_t.jsonl").write_text(json.dumps(line))
    draws = limen.load("samples_t.jsonl")
    assert draws.frame["logprobs"].to_list() == ["[-1.0,-2.0]"]
    assert not draws.has("text") and not draws.has("greedy")


@pytest.mark.parametrize(
    ("metric", "responses", "expected"),
    [
        ("acc", [[["-1e-05", "True"]], [["-inf", "False"]]], [-1e-05, -9999]),
        ("acc", [[[-1.5, True]], [[-2, False]]], [-1.5, -2]),
        ("acc", [["(-1.5, True)"], ["(-2.0, False)"]], [-1.5, -2]),
        ("bits_per_byte", [["-123.5"]], [-123.5]),
    ],
)
def test_log_likelihoods_of_every_release(metric, responses, expected):
    line = {"doc_id": 0, "doc": {}, "resps": responses, "metrics": [metric], metric: 1}
    Path("samples_t.jsonl").write_text(json.dumps(line))
    assert json.loads(column("samples_t.jsonl", "logprobs")[0]) == expected
    assert column("samples_t.jsonl", "text") == [None]


def test_lighteval_s_options_in_both_layouts():
    new = {"doc": {"id": "1"}, "model_response": {"logprobs": [-1.5, -2.0]}, "metric": {"acc": 1}}
    old = {"example": "Q", "full_prompt": "Q", "predictions": [[-1.5, 1.0], [-2.0, 0.0]]}
    for name, row in {"new": new, "old": old | {"metrics": {"acc": 1}}}.items():
        pl.DataFrame([row]).write_parquet(path := f"details_{name}_2026-03-01T00-00-00.parquet")
        assert column(path, "logprobs") == ["[-1.5,-2.0]"]


def test_helm_s_separate_options(copy_of):
    def ask_twice(log):
        states = log["request_states"]
        log["request_states"] = [
            state | {"request_mode": mode, "result": {"completions": [{"logprob": logprob}]}}
            for state in states
            for mode, logprob in (("original", -1), ("calibration", -9), ("original", -2))
        ]

    path = next(copy_of("helm/reruns").rglob("scenario_state.json"))
    assert set(column(path.parent, "logprobs")) == {None}
    logs.edit(path, ask_twice)
    assert set(column(path.parent, "logprobs")) == {"[-1.0,-2.0]"}


def test_promptfoo_s_output_is_parted():
    used = '{"type":"tool_use","id":"toolu_1","name":"add","input":{"a":1,"b":2}}'
    responses = [
        {"output": [OPENAI_CALL]},
        {"output": {"content": "So:", "tool_calls": [OPENAI_CALL]}, "logProbs": [-1]},
        {"output": f"Thinking: a\n\nb\nSignature: Eq4=\n\nSo:\n\n{used}", "raw": {"model": "v2"}},
        {"output": {"answer": 3}},
        {"output": ""},
        {"error": "503"},
    ]
    logs.promptfoo("p.json", {"m": [0] * len(responses)})

    def answer(log):
        for row, response in zip(log["results"]["results"], responses, strict=True):
            row["response"] = response

    logs.edit("p.json", answer)
    frame = limen.load("p.json").frame.sort("item_name")
    assert frame.select("text", *SIGNALS, "model_version").rows() == [
        (None, None, f"[{ADD}]", None, None),
        ("So:", None, f"[{ADD}]", "[-1.0]", None),
        ("So:", "a\n\nb", f"[{ADD}]", None, "v2"),
        ('{"answer":3}', None, None, None, None),
        ("", None, None, None, None),
        (None, None, None, None, None),
    ]


@pytest.mark.parametrize(
    ("role", "cell", "expected"),
    [
        ("logprobs", "[-1, -2.5e-3]", "[-1, -2.5e-3]"),
        ("logprobs", "-1,5", "-1.5"),
        ("logprobs", "[-1.  -2.5\n -inf]", "[-1.0,-2.5,-9999.0]"),
        ("logprobs", "[[-1], [-2]]", "[-1.0,-2.0]"),
        ("logprobs", '{"content": [{"token": "7", "logprob": -1, "bytes": [55]}]}', "[-1.0]"),
        ("logprobs", "{'B': -2, 'A': -1}", "[-1.0,-2.0]"),
        ("logprobs", "[]", None),
        ("tool_calls", '[{"name": "add"}]', '[{"name": "add"}]'),
        ("tool_calls", str([OPENAI_CALL]), f"[{ADD}]"),
        ("tool_calls", "add(1, 2)", '["add(1, 2)"]'),
        ("tool_calls", "[]", None),
        ("reasoning", " Hm. ", " Hm. "),
    ],
)
def test_a_table_may_hold_nothing_but_one_signal(role, cell, expected):
    rows = pl.DataFrame({"model": "m", "item_id": ["1", "2"], role: [cell, "[-1]"]})
    Path("in").mkdir()
    for table in (rows, rows.rename({"item_id": "question_id"})):
        table.write_csv("in/t.csv")
        assert column("in", role) == [expected, "[-1]"]


def test_reasoning_that_names_a_setting_still_needs_a_word_from_the_user():
    rows = [(item, way, item % 2) for item in range(9) for way in ("low", "high")]
    pl.DataFrame(rows, ["id", "reasoning", "correct"], orient="row").write_csv("m.csv")
    with pytest.raises(limen.LimenError, match="a row for each value of reasoning"):
        limen.load("m.csv")


def test_signals_reach_no_report_and_no_brief_export():
    rows = [
        (model, item, draw, (item + draw) % 2, "yes", "PRIVATE", '["PRIVATE"]', -0.123456)
        for model in "ab"
        for item in range(20)
        for draw in range(3)
    ]
    names = ["model", "item_id", "draw_id", "verdict", "text", *SIGNALS]
    pl.DataFrame(rows, names, orient="row").write_csv("t.csv")
    told = run("report", "t.csv", "--out", "out")
    assert told.exit_code == run("table", "t.csv", "--brief", "--out", "out/t.csv").exit_code == 0
    for text in (told.output, *(path.read_text() for path in Path("out").glob("*.*"))):
        assert "PRIVATE" not in text and "0.123456" not in text


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, None),
        ({"top_k": 40, "top_k_per_token": 1, "temperature": None}, None),
        ({"temperature": "0.0"}, True),
        ({"do_sample": False}, True),
        ({"do_sample": True, "temperature": 0}, True),
        ({"temperature": 0.7, "topK": 1}, True),
        ({"temperature": 0.7}, False),
        ({"do_sample": True}, False),
        ({"temperature": 0, "passthrough": {"temperature": 1}}, False),
        ({"temperature": 0.7, "do_sample": False}, None),
    ],
)
def test_declared_decoding(config, expected):
    assert is_greedy(config) is expected


@pytest.mark.parametrize(
    ("backend", "model", "given", "expected"),
    [
        ("hf", "m", None, 1),
        ("hf", "m", "do_sample=True,temperature=0.7", 0),
        ("hf", "m", {"temperature": 0.7}, 1),
        ("local-chat-completions", "m", {"temperature": 0.7}, 0),
        ("local-chat-completions", "m", {"do_sample": True}, 1),
        ("vllm", "m", {"temperature": 0.7}, None),
        ("openai-chat-completions", "o3-mini", None, None),
    ],
)
def test_lm_eval_s_back_ends_differ_in_what_they_obey(backend, model, given, expected):
    """The task says do_sample: false."""
    results = next(logs.lm_eval("logs", model, "t", [1]).parent.glob("results*"))
    logs.edit(results, lambda log: log["config"].update(model=backend, gen_kwargs=given))
    assert column("logs", "greedy") == [expected]


def test_real_logs_declare_their_decoding(cases):
    frame = limen.load(cases / "lm-eval/config_mix/logs").frame
    cold = frame["model"].cast(pl.String).str.contains(r"temperature=0[],]")
    assert cold.any() and frame["greedy"].to_list() == cold.to_list()
    for case in ("promptfoo/cached_reruns", "helm/reruns", "lighteval/avg_at_n"):
        assert set(column(cases / case / "logs", "greedy")) == {0}


def test_in_inspect_a_call_s_own_settings_come_first():
    def events(item):
        return {"events": [{"event": "model", "model": "m", "config": {"temperature": 1}}][:item]}

    cold = {"model_generate_config": {"temperature": 0}}
    logs.inspect("a.json", "m", "t", "CI", each=events, **cold)
    logs.inspect("b.json", "openai/gpt-5-mini", "t", "C", **cold)
    assert column("a.json", "greedy") == [1, 0]
    assert column("b.json", "greedy") == [None]


def test_a_table_s_temperature_declares_it_and_still_splits_systems():
    rows = [("m", item, t, "0", 1) for t in ("0.0", "0.7") for item in range(2)]
    names = ["model", "item_id", "temperature", "judge.temperature", "verdict"]
    pl.DataFrame(rows, names, orient="row").write_csv("t.csv")
    assert limen.load("t.csv").frame.select("model", "greedy").unique().sort("greedy").rows() == [
        ("m [temperature=0.7]", 0),
        ("m [temperature=0]", 1),
    ]
    assert column("t.csv", "greedy", columns={"greedy": "@none"}) == [None] * 4


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_stored_export_with_decoding_reads_back_and_can_be_replaced(suffix):
    stored = DATA / "export-greedy.csv"
    for _ in range(2):
        assert run("table", stored, "--out", f"out.{suffix}").exit_code == 0
    assert column(f"out.{suffix}", "greedy") == [1, 0, None]
    assert suffix != "csv" or Path("out.csv").read_bytes() == stored.read_bytes()
