"""What is absent cannot pass: tasks that a side lacks, and files that could not be read."""

import json
import tempfile
from pathlib import Path

import logs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import array_table, report, run, table

import limen
from limen import GateOptions, LimenError

pytestmark = pytest.mark.usefixtures("apart")
GOOD, BAD = [1] * 30, [0] * 30
CLAIMS = [{}, {"pairs": ["cand>base"]}, {"no_regression": ["cand>=base"], "margin": 0.02}]
GUARDED = CLAIMS[2]


def gate(inputs, **options):
    return limen.evaluate_gate(report(inputs), GateOptions(**options))


def rows(task, **rates):
    return table(task, **{model: f"{mark} " * 30 for model, mark in rates.items()})


@pytest.fixture
def folder(apart):
    """Logs that pass."""
    logs.lm_eval("logs", "base", "math", BAD)
    logs.lm_eval("logs", "cand", "math", GOOD, second=1)
    assert gate("logs", **GUARDED)
    return Path("logs")


@pytest.mark.rule("LMN-GTE-008")
@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("who", ["base", "cand"])
def test_a_task_that_one_side_lacks(claim, who):
    both = [rows("math", base=0, cand=1), rows("code", **{who: 1})]
    result = gate(both, **claim)
    assert (result.exit_code, bool(result), len(result.absent)) == (2, False, 1)
    assert "task 'code'" in result.failures[0]
    assert gate(both, **claim, tasks=["math"])
    assert gate(both, **claim, tasks=["math", "code"]).exit_code == 2


def test_a_claim_that_names_its_task_asks_for_that_task_alone():
    both = [rows("math", base=0, cand=1), rows("code", base=1)]
    assert gate(both, pairs=["math:cand>base"])
    assert "cand has no results on code" in str(report(both))


def test_a_third_model_matters_only_to_a_gate_on_every_pair():
    three = [rows("math", base=0, cand=1), rows("code", other=1)]
    assert [gate(three, **claim).exit_code for claim in CLAIMS] == [2, 0, 0]


def test_a_group_needs_all_its_tasks_even_on_shared_items():
    suite = [rows("math", base=0, cand=1), rows("code", base=1)]
    made = report([one.with_columns(task_group=pl.lit("all")) for one in suite], shared_items=True)
    for options in (GateOptions(pairs=["all:cand>base"]), GateOptions(tasks=["all"])):
        assert "task 'code'" in limen.evaluate_gate(made, options).absent[0]


def test_a_group_asks_only_for_its_own_tasks_that_the_pair_ran():
    grouped = [rows("t", base=0, cand=1), rows("u", base=0, cand=1), rows("v", other=1)]
    grouped = [one.with_columns(task_group=pl.lit("all")) for one in grouped]
    made = report([*grouped, rows("outside", base=1)], shared_items=True)
    assert not limen.evaluate_gate(made, GateOptions(pairs=["all:cand>base"])).absent


def test_a_chosen_task_adds_nothing_to_what_a_claim_already_covers():
    suite = [rows("t", base=0, cand=1), rows("u", base=0, cand=1, other=1), rows("v", x=0, y=1)]
    assert gate(suite, tasks=["t", "u"], pairs=["u:cand>base"]).absent == ()
    judged = gate(suite, tasks=["t", "v"], pairs=["cand>base"]).pair_verdicts
    assert [one.task for one in judged] == ["t"]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"tasks": ["alone"]}, "task 'alone' has one model"),
        ({"tasks": ["meth"]}, "no task 'meth'. Did you mean 'math'?"),
        ({"tasks": ["zzz"]}, "no task 'zzz'. It has: alone, math, suite."),
        ({"pairs": ["math:cend>base"]}, "Did you mean 'math:cand>base'?"),
        ({"pairs": ["math:base>cend"]}, "Did you mean 'math:base>cand'?"),
    ],
)
def test_a_selection_that_names_nothing_says_why(options, told):
    result = gate([rows("math", base=0, cand=1), rows("alone", base=1)], **options)
    assert result.exit_code == 2
    assert told in " ".join(result.failures)


def test_a_claim_applies_to_a_chosen_group():
    worse = [rows(task, base=1, cand=0).with_columns(task_group=pl.lit("all")) for task in "uv"]
    assert gate([*worse, rows("t", base=0, cand=1)], **GUARDED, tasks=["all", "t"]).exit_code == 1


@pytest.mark.parametrize(
    ("base", "cand", "told"),
    [
        ([{}], [{"metric": "f1"}], "code [metric="),
        ([{}], [{"questions": "other"}], "code [data=2]"),
        ([{}], [{}, {"args": "max_length=5"}], "cand [max_length=5]"),
        ([{}, {"args": "top_p=1"}], [{}, {"args": "top_p=1"}], "base [top_p=1]"),
    ],
)
def test_a_task_that_our_naming_took_out_of_the_pair(folder, base, cand, told):
    runs = [("base", one) for one in base] + [("cand", one) for one in cand]
    for second, (model, own) in enumerate(runs, 10):
        logs.lm_eval(folder, model, "code", GOOD, second=second, **own)
    result = gate(folder, **GUARDED)
    assert (result.exit_code, told in "".join(result.absent)) == (2, True)
    run("table", folder, "--out", "export.csv")
    assert gate("export.csv", **GUARDED).exit_code == 2
    assert gate(folder, **GUARDED, tasks=["math"])


def test_the_cause_is_named_even_when_no_pair_is_left():
    logs.lm_eval("logs", "base", "math", BAD)
    logs.lm_eval("logs", "cand", "math", GOOD, second=1, questions="other")
    assert "its runs are under 'math [data=2]'" in gate("logs", **GUARDED).absent[0]
    logs.lm_eval("logs", "cand", "math", GOOD, second=1).unlink()
    assert "logs/cand/results_" in gate("logs", **GUARDED).absent[0]


def test_names_typed_another_way_do_not_hide_a_task():
    assert gate([rows("math", base=0, cand=1), rows("code", Base=1, Cand=0)], **GUARDED).absent


RESULTS = "model,task,item_id,verdict\ncand,math,1,0\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.csv", b""),
        ("x.csv", RESULTS.encode("utf-16")),
        ("x.txt", RESULTS.encode("utf-16")),
        ("x.csv", RESULTS.encode("utf-16-le")),
        ("x.csv", b"\0" * 500),
        ("x.csv", b"model,task,item_id,verdict\n"),
        ("x.csv", b"cand,math,1,0\ncand,math,2,0\n"),
        ("x.csv", b"system;example;correct\nq;1;0\n"),
        ("x.tsv", b"audio_path\tWER\na.wav\t0.2\n"),
        ("x.csv", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
        ("cand.csv", b"Traceback (most recent call last):\n"),
        ("x.json", b'{"eval'),
        ("x.json", b"<html>502 Bad Gateway</html>" * 5000),
        ("x.json", '{"evalId": 1}'.encode("utf-16")),
        ("x.json", b'{"results": {"results": []}}'),
        ("x.json", b'{"run": 1, "cases": [{"caseId": 1, "passed": false}]}'),
        ("x.jsonl", b'{"question_id": 1, "is_correct": false}\n'),
        ("cand.json", b"[]"),
        ("x.parquet", b"not parquet"),
        ("x.csv.bz2", b"BZh9"),
        ("cand_code.xlsx", b"PK\3\4"),
    ],
)
def test_a_file_that_looks_like_results(folder, name, content):
    (folder / name).write_bytes(content)
    result = gate(folder.absolute(), **GUARDED)
    assert result.exit_code == 2
    assert result.absent[0].startswith(f"logs/{name} looks like results")
    assert gate(folder, **GUARDED, tasks=["math"]).exit_code == 2  # it could hold any task


def test_a_chosen_format_skips_the_others_but_not_its_own_unread_files(folder):
    rows("math", base=0, cand=1).write_csv(folder / "t.csv")
    assert gate(limen.load(folder, format="long-csv"), **GUARDED)
    (folder / "x.csv").write_text("example,correct\n1,0\n")
    assert gate(limen.load(folder, format="lm-eval"), **GUARDED)
    assert gate(limen.load(folder, format="long-csv"), **GUARDED).exit_code == 2


def test_a_link_to_results_that_are_gone(folder):
    (folder / "latest").symlink_to("nowhere")
    assert gate(folder, **GUARDED)
    (folder / "x.csv").symlink_to("nowhere")
    assert "a link" in gate(folder, **GUARDED).absent[0]


def test_files_that_are_plainly_not_results_are_harmless(folder):
    report(folder).write(folder / "earlier")
    report(folder).pairs().write_csv(folder / "pairs.csv")
    harmless = {
        "README.md": b"# cand against base\n",
        "cand/run.log": b"",
        "cand/plot.png": b"\x89PNG\0\0",
        "cand/config.json": b'{"model": "cand", "score": "acc", "id": 3}',
        "cand/notes.xlsx": b"PK\3\4",
        "cand.zip": b"PK\3\4",
        "tasks.json": b'["math"]',
        "totals.csv": b"model,task,score,stderr\ncand,math,1,0\n",
        "by_run.csv": b"run_id,accuracy\n1,0.5\n",
        "questions.csv": b"id,question,correct_answer\n1,Why?,So\n",
        "questions.jsonl": b'{"id": 1, "question": "Why?", "answer": "So"}\n',
        "prices.csv": "id,cost_usd\n1,2\n".encode("utf-16"),
        "mean.json": b"0.5",
        "notes.csv": b"remember to rerun\n",
    }
    for name, content in harmless.items():
        (folder / name).write_bytes(content)
    assert gate(folder, **GUARDED).failures == ()


def test_totals_without_their_samples_name_their_task_and_model(folder):
    logs.lm_eval(folder, "other", "code", BAD, second=5).unlink()
    assert [gate(folder, **claim).exit_code for claim in CLAIMS] == [2, 0, 0]
    logs.lm_eval(folder, "cand", "code", BAD, second=6).unlink()
    assert "results on 'code'" in gate(folder, **GUARDED).absent[0]
    assert gate(folder, **GUARDED, tasks=["math"])
    logs.lm_eval(folder, "cand", "math", BAD, second=7).unlink()
    assert gate(folder, **GUARDED, tasks=["math"]).exit_code == 2


def test_a_copy_of_the_totals_is_harmless(folder):
    totals = next(folder.glob("cand/results_*"))
    (folder / totals.name).write_bytes(totals.read_bytes())
    assert gate(folder, **GUARDED)


def test_a_run_that_never_began_is_absent_until_it_is_made():
    logs.inspect("logs/1.json", "base", "math", BAD)
    logs.inspect("logs/2.json", "cand", "math", GOOD)
    logs.inspect("logs/3.json", "cand", "math", [], status="error")
    assert gate("logs", **GUARDED)
    logs.inspect("logs/4.json", "cand", "code", [], status="error")
    assert "logs/4.json" in gate("logs", **GUARDED).absent[0]


def test_junit_and_the_summary_show_what_is_absent(folder):
    logs.lm_eval(folder, "base", "code", GOOD, second=5)
    run("report", folder)
    assert run("gate", "limen-report", "--junit=j.xml", "--step-summary=s.md").exit_code == 2
    assert all("task 'code'" in Path(name).read_text("utf-8") for name in ("j.xml", "s.md"))


DAMAGE = {
    "removed": None,
    "emptied": lambda data, at: b"",
    "cut": lambda data, at: data[: int(at * len(data))],
    "cut at a line": lambda data, at: data[: data.rfind(b"\n", 0, int(at * len(data))) + 1],
    "beheaded": lambda data, at: data[data.find(b"\n") + 1 :],
    "zeroed": lambda data, at: bytes(len(data)),
    "noise": lambda data, at: np.random.default_rng(int(at * 1e6)).bytes(len(data)),
    "UTF-16": lambda data, at: data.decode().encode("utf-16"),
    "renamed": lambda data, at: data.replace(b"cand", b"cnad"),
}


def write_run(folder, form, model, task, number, scores):
    """Returns the files that hold this run."""
    if form == "lm-eval":
        second = 60 * "xyz".index(task) + number
        samples = logs.lm_eval(folder, model, task, scores, second=second)
        return [samples, next(samples.parent.glob(f"results_{samples.stem[10:]}*"))]
    path = folder / f"{model}-{task}-{number}.{'json' if form == 'inspect' else form}"
    if form == "inspect":
        logs.inspect(path, model, task, scores)
    else:
        one = array_table(np.array(scores)[None, :, None], task)
        one = one.with_columns(model=pl.lit(model), draw_id=number)
        (one.write_csv if form == "csv" else one.write_ndjson)(path)
    return [path]


@settings(max_examples=120)
@given(
    st.integers(0, 2**32),
    st.sampled_from(["csv", "jsonl", "lm-eval", "inspect"]),
    st.integers(1, 2),
    st.sampled_from(CLAIMS[1:]),
    st.sampled_from(sorted(DAMAGE)),
    st.booleans(),
    st.floats(0, 0.99),
)
def test_damage_to_a_candidate_leaves_enough_or_stops_the_pass(
    seed, form, k, claim, how, whole, at
):
    """One file is damaged, or every file of one task."""
    rng, tasks, items = np.random.default_rng(seed), "xy", 40
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = Path(scratch), {}
        for model, rate in (("base", 0.15), ("cand", 0.9)):
            for task in tasks:
                runs = (rng.random((k, items)) < rate).astype(int).tolist()
                written = (write_run(folder, form, model, task, *one) for one in enumerate(runs))
                files[model, task] = [path for own in written for path in own]
        if not gate(folder, **claim):
            return
        own = files["cand", tasks[rng.integers(2)]]
        for path in own if whole else [own[rng.integers(len(own))]]:
            path.write_bytes(DAMAGE[how](path.read_bytes(), at)) if DAMAGE[how] else path.unlink()
        try:
            draws = limen.load(folder)
        except LimenError:
            return
        if not gate(draws, **claim):
            return
    # It passed. So on every task the candidate must lead even with all that it lacks failed,
    means = draws.frame.group_by("model", "task", "item_id").agg(pl.col("verdict").mean())
    for task in tasks:
        cand, base = (means.filter(model=m, task=task)["verdict"].sum() for m in ("cand", "base"))
        assert cand > base - 0.02 * items
    # and no file that is still there may have been lost whole.
    assert how not in ("emptied", "zeroed", "noise", "UTF-16")


def test_the_report_names_an_unread_file_and_no_other(folder):
    (folder / "lost.csv").touch()
    stored = json.loads(report(folder.absolute()).to_json())
    assert [one["file"] for one in stored["unread"]] == ["logs/lost.csv"]
    assert "samples_" not in json.dumps(stored)
