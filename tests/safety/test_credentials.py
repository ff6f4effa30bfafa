"""No credential reaches an output, and no name is taken for one. Every key here is invented."""

import gzip
import json
import random
import string
from pathlib import Path

import logs
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import made

import limen
from limen.core.paths import shortener, without_absolute_paths
from limen.core.secrets import safe_name, without_secrets

pytestmark = pytest.mark.usefixtures("apart")


def body(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


KEYS = [
    *(f"sk-{kind}{body(48)}" for kind in ("", "proj-", "svcacct-", "ant-api03-", "or-v1-")),
    *(start + body(36) for start in ("ghp_", "gho_", "ghs_", "ghu_", "npm_", "r8_", "gsk_")),
    *(start + body(44) for start in ("xai-", "pplx-", "nvapi-", "tgp_v1_", "ABSK", "ATATT")),
    f"sk-{body(32, '0123456789abcdef')}",
    f"hf_{body(34, string.ascii_letters)}",
    f"github_pat_{body(22)}_{body(59)}",
    f"glpat-{body(20)}",
    f"AIza{body(35)}",
    f"ASIA{body(16, string.ascii_uppercase)}",
    f"dapi{body(32, '0123456789abcdef')}",
    f"xoxb-1234567890-{body(24)}",
    f"{body(52)}JQQJ99{body(26)}",
    f"eyJ{body(20)}.eyJ{body(30)}.{body(43)}",
    f"BEGIN RSA PRIVATE KEY-----\n{body(64)}\n",
]


def everything(*results):
    """All that was printed, and all that was written under out/."""
    files = (path for path in Path("out").rglob("*") if path.is_file())
    texts = (
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    )
    return "".join([*(one.output for one in results), *(text.decode() for text in texts)])


def through_every_output(source):
    return everything(
        made.limen("report", source, "--out=out", "--with-text", "--step-summary=out/s.md"),
        made.limen("gate", "out", "--junit=out/j.xml"),
        made.limen("plan", "out"),
        made.limen("table", source, "--out=out/t.csv"),
        made.punchmark("archive", source, "--out=out/a", "--window=2026-01-01..2026-12-31"),
    )


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_key_is_struck_from_a_response(key):
    rows = pl.DataFrame(
        {"model": "m", "item_id": 1, "verdict": 1, "text": [f"Use '{key}', please."]}
    )
    assert limen.load(rows).frame["text"][0] == "Use '[hidden]', please."


def test_other_secrets_in_a_response():
    text = f"GET https://u:pw@h/x?q=1&api_key=abc, with Bearer {body(30)} as the bearer of news"
    struck = (
        "GET https://u:[hidden]@h/x?q=1&api_key=[hidden] with Bearer [hidden] as the bearer of news"
    )
    assert without_secrets(text) == struck


@pytest.mark.parametrize(
    "name",
    [
        "hf_checkpoints_step_10000_merged",
        "hf_Llama31InstructMerged10000",
        "hf_step10000merged20260301final",
        "sk-llama-3-8b-instruct-finetuned-v2",
        "xai-grok-4-fast-non-reasoning-latest",
        "task-specific-distilled-checkpoint-0001",
        "ft:gpt-4o-mini-2024-07-18:my-org:custom:9xYzAbCd",
        "accounts/fireworks/models/llama-v3p1-405b-instruct",
        "http://localhost:8000/v1/chat/completions?model=gpt-4o&api-version=2024-10-21",
        "mmlu:subject=law,method=joint",
        "m [key=#1234abcd, eos_token=default]",
    ],
)
def test_a_long_name_is_not_a_key(name):
    assert safe_name(name) == name


@pytest.mark.rule("LMN-INP-010")
@pytest.mark.parametrize(
    "form",
    [
        "https://h.invalid/chat?code={}",
        "https://h.invalid/chat?a=1&unforeseen={}&b=2",
        "https://h.invalid/chat?{}",
        "https://h.invalid/chat#{}",
        "https://user:{}@h.invalid/chat",
        "webhook:https://h.invalid/hooks/{}",
        "exec:./ask.sh --token {}",
        "db:host=h;pwd={}",
    ],
)
def test_a_secret_in_a_name_is_hashed_and_the_models_stay_apart(form):
    secrets = ["Qz7wK9xP2m", "Zr4tY8vB1n"]
    better, worse = (form.format(secret) for secret in secrets)
    logs.promptfoo("p.json", {better: [1] * 20, worse: [0] * 20})
    made.table({better: 0.9, worse: 0.1}).write_csv("t.csv")
    shown = through_every_output("p.json") + made.limen("report", "t.csv", "--json").output
    claimed = made.limen("gate", "out", "--pair", f"{better}>{worse}")
    mistyped = made.limen("gate", "out", "--pair", f"{better}>nobody")
    assert (claimed.exit_code, mistyped.exit_code) == (0, 2)
    assert [secret for secret in secrets if secret in shown + mistyped.output] == []
    assert limen.build_report("out/t.csv")["n"] == limen.build_report("p.json")["n"]


@pytest.mark.parametrize(
    ("setting", "values", "systems"),
    [
        ("pwd", ["hunter2", "hunter3"], 1),
        ("key", ["ab12", "cd34"], 2),
        ("unforeseen", ["swordfish", "marlin"], 2),
        ("api_tokens", ["swordfish", "marlin"], 2),
        ("pin", ["918273", "918274"], 2),
    ],
)
def test_a_setting_that_is_not_known_to_be_harmless_is_never_shown(setting, values, systems):
    for second, value in enumerate(values):
        logs.lm_eval("logs", "m", "t", [1, 0], second=second, args=f"{setting}={value}")
    assert len(limen.build_report("logs")["n"]["models"]) == systems
    shown = through_every_output("logs")
    assert [value for value in values if f"={value}" in shown] == []


def test_harmless_settings_still_name_a_system():
    for second, args in enumerate(("dtype=float16,depth=2,max_length=4096", "dtype=int8")):
        logs.lm_eval("logs", "m", "t", [1, 0], second=second, args=args)
    assert (
        "m [depth=2, dtype=float16, max_length=4096]" in limen.build_report("logs")["n"]["models"]
    )


@pytest.mark.parametrize("args", ["base_url=https://h/x?code={}", "key={}", "pwd={}"])
def test_a_configured_secret_is_struck_where_a_response_repeats_it(args):
    secret = "Qz7wK9xP2m"
    logs.lm_eval("logs", "m", "t", [1], texts=[f"{secret} was refused"], args=args.format(secret))
    assert limen.load("logs").frame["text"][0] == "[hidden] was refused"


def test_a_table_s_keys_reach_neither_compare_nor_an_error_nor_the_provenance(monkeypatch):
    key = KEYS[1]
    rows = made.with_text(made.table({"m": 0.5}, 40, 2))
    rows.write_csv("a.csv")
    rows.with_columns(text=pl.lit(f"No: {key} ") + pl.col("item_id")).write_csv("b.csv")
    Path("bad.csv").write_text(f"model,item_id,verdict\nm,1,{key}\n")
    monkeypatch.setattr("sys.argv", ["limen", f"--model-name=https://h/?x={key[8:]}"])
    shown = everything(
        made.punchmark("compare", "a.csv", "b.csv", "--with-text", "--page=out/p.html"),
        made.limen("report", "bad.csv"),
        made.limen("report", "a.csv", "--replicates", key),
        made.limen("report", "a.csv", "--out=out"),
    )
    assert ("No: [hidden]" in shown, key[8:20] in shown) == (True, False)


def test_items_that_differ_only_in_a_key_stay_apart():
    rows = pl.DataFrame({"model": "m", "item_id": KEYS[:3], "verdict": 1})
    assert limen.load(rows).frame["item_id"].cast(str).str.starts_with("[hidden]-").sum() == 3


@given(
    st.lists(st.sampled_from([*":/?&=#@> ", "https://", "key", "x", "--pwd", KEYS[5]]), max_size=9)
)
def test_a_safe_name_stays_as_it_is(parts):
    once = safe_name("".join(parts))
    assert safe_name(once) == once


def test_the_pages_hold_no_absolute_path(tmp_path):
    folder = tmp_path / "Jo Doe" / "logs"
    for second, model in enumerate(("/home/jo/one/final", "/home/jo/two/final")):
        logs.lm_eval(folder, model, "t", [second] * 9, second=second)
    (folder / "lost.csv").touch()
    made.limen("report", folder, "--out", tmp_path / "out")
    page, markdown = (Path("out", name).read_text("utf-8") for name in ("report.html", "report.md"))
    assert [part for part in ("Jo Doe", str(tmp_path), "/home/") if part in page] == []
    assert all(part in page for part in ("logs/lost.csv", ".../one/final", ".../two/final"))
    assert "Jo Doe" not in markdown + Path("out/report.json").read_text()
    assert "Jo Doe" in Path("out/provenance.json").read_text()


def test_paths_keep_the_parts_that_tell_them_apart():
    short = shortener(["/home/jo/a/logs", "/home/jo/b/logs", "C:\\Users\\jo\\t.csv", "here/x"])
    assert (
        short("/home/jo/a/logs/1.json, C:\\Users\\jo\\t.csv, here/x")
        == "a/logs/1.json, t.csv, here/x"
    )
    kept = "org/model and/or https://h/a/b ./a/b </td>"
    assert (
        without_absolute_paths(f"hf//data/m file:///x/p.py {kept}")
        == f"hf/.../m file://.../p.py {kept}"
    )


def test_a_model_named_by_a_folder_may_end_in_a_separator():
    made.table({"/home/jo/final/": 0.9, "C:\\jo\\last\\": 0.3}, 30, 2).write_csv("t.csv")
    assert made.limen("report", "t.csv", "--out", "out").exit_code == 0
    page = Path("out/report.html").read_text("utf-8")
    assert [part for part in (".../final/", ".../last\\") if part not in page] == []
    assert [part for part in ("/home/", "C:\\jo") if part in page] == []
    assert without_absolute_paths("/home/jo/m /home/jo/m/") == ".../m .../m/"
    assert shortener(["/home/jo/m", "/home/jo/m/", "/"])("/home/jo/m/a / b") == "m/a / b"


@given(st.text("/\\:Ca. ", max_size=12))
def test_any_text_can_be_shortened(text):
    assert without_absolute_paths(f"{text} /home/jo/model").endswith(" .../model")


def test_a_task_named_after_its_metric_keeps_its_direction_when_the_name_is_masked():
    logs.lm_eval("logs", "a", "t", [0, 1] * 10)
    logs.lm_eval("logs", "b", "t", [0, 1] * 9, "miss:key=x", second=1, higher=False)
    results = next(Path("logs/b").glob("results_*"))
    results.write_text(results.read_text().replace("0.5", "0.9"))  # not its samples' mean
    assert made.limen("report", "logs", "--out", "out").exit_code == 0
    measures = json.loads(Path("out/report.json").read_text())["grading"]["measures"]
    assert [one["higher_is_better"] for _, one in sorted(measures.items())] == [True, False]
