"""What the terminal says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from pages.made import flat, limen, table, with_text

from limen import Report, evaluate_gate
from limen.document import account, phrases
from limen.document.measure import Measure


@pytest.mark.parametrize(
    ("name", "answer", "exit_code"),
    [
        ("pair", "The gap is real.", 0),
        ("trio", "2 of 3 gaps are real; 1 is within noise.", 1),
        ("one run", "The gap is real, as far as a single run can show.", 0),
        ("swap", "A model changed between runs, so the gap cannot be trusted.", 1),
        ("lost", "Missing data could decide the gap.", 2),
        ("suite", "Across all, the gap is real. Task by task, all 5 gaps are real.", 0),
    ],
)
def test_the_first_line_is_the_answer_and_the_gate_agrees(reports, name, answer, exit_code):
    assert reports[name].summary().splitlines()[0] == answer
    assert evaluate_gate(reports[name]).exit_code == exit_code


def test_every_summary_fits_a_screen_of_80_columns(reports):
    for name, report in reports.items():
        lines = report.summary("limen-report").splitlines()
        assert max(map(len, lines)) <= 80, name
        assert len(lines) <= 60 or name == "hostile", name
    assert reports["thirty"].summary().count("lab/model-0") >= 30


def test_wide_letters_count_twice(report_of):
    lines = report_of(table({"模型" * 30: 0.9, "b": 0.4})).summary().splitlines()
    assert max(len(line) + len(re.findall("[模型]", line)) for line in lines) <= 80


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_narrow_terminal_loses_no_figure_or_name(report_of, width):
    rows = table({"zz" * 20 + " y": 0.9, "b": 0.4}).with_columns(score=pl.col("verdict") * 123456)
    report = report_of(rows.drop("verdict"))
    narrow, wide = (report.summary(width=columns) for columns in (width, 400))
    assert max(map(len, narrow.splitlines())) <= width
    assert sorted("".join(narrow.split())) == sorted("".join(wide.split()))


def test_the_leaderboard_holds_the_reports_figures(reports):
    report = reports["pair"]
    top = report["rulings"]["task"][0]["leaderboard"][0]
    spread = report["rulings"]["mt"][0]["noise_floor"]["score_range"]
    score, lo, hi = (100 * x for x in (top["score"], top["ci95"]["lo"], top["ci95"]["hi"]))
    assert f"1 {score:.1f} {lo:.1f}-{hi:.1f} {100 * spread:.1f} big" in flat(report.summary())


def test_a_resolved_pair_is_not_called_resolved_when_a_model_changed(reports):
    assert reports["swap"]["rulings"]["pair"][0]["claim"]["verdict"] == "RESOLVED"
    told = flat(reports["swap"].summary())
    assert "BLOCKED: big leads small" in told
    assert "SUBSTITUTED big answered differently in run 3 of 4" in told
    assert "RESOLVED" not in told


def test_a_pair_in_doubt_gets_its_plan(reports):
    claim = reports["trio"].document.rulings.pair[-1].claim
    assert phrases.next_step("small", "tiny", claim, Measure()) in flat(reports["trio"].summary())


def test_one_run_cannot_say_what_reruns_would_do(report_of):
    verdicts = pl.Series([1, 1, 1, 0, 0] * 4 + [1, 0, 0, 1, 0] * 4)
    rows = table({"a": 0, "b": 0}, 20, runs=1).with_columns(verdict=verdicts)
    told = flat(report_of(rows).summary())
    assert "To resolve a true gap" in told
    assert "reruns" not in told.lower()


def test_one_model_gets_its_score_and_reliability(reports):
    told = flat(reports["solo"].summary())
    chances = reports["solo"]["rulings"]["mt"][0]["reliability"]["pass_all"]
    assert told.startswith(f"only scores {100 * chances[0]:.1f}% (95% interval")
    assert ", ".join(f"{100 * chance:.1f}" for chance in chances) in told


def test_graded_scores_keep_their_units(reports):
    delta = reports["graded"]["rulings"]["pair"][0]["claim"]["delta"]
    assert f"big leads small by {delta:.3f} (" in flat(reports["graded"].summary())
    assert "points" not in reports["graded"].summary()


def test_what_was_not_tested_is_not_called_clean(reports):
    told = flat(reports["pair"].summary())
    assert "Identity unknown (the logs hold no response text)" in told
    assert "Drift unknown" in told
    assert "Grader unknown" in told


def undecided(tree):
    """As the first release stored it, so that its findings are made on opening."""
    return {key: own for key, own in tree.items() if key not in ("findings", "diagnostics")}


def _slide():
    runs = (table({"a": 0.9 - 0.2 * at}, runs=1, seed=at) for at in range(4))
    dated = (
        run.with_columns(draw_id=at, collected_at=pl.lit(f"2026-01-0{at + 1}T00:00:00Z"))
        for at, run in enumerate(runs)
    )
    return pl.concat(dated)


_PAIR = table({"a": 0.9, "b": 0.4})
_FIRST = (pl.col("model") == "a") & (pl.col("draw_id") == 0)
_TWIN = with_text(table({"a": 0.5}))


@pytest.mark.parametrize(
    ("rows", "finding"),
    [
        (_slide(), "DRIFT a moved with time, from"),
        (
            _PAIR.with_columns(model_version=pl.when(_FIRST).then(1).otherwise(2)),
            "NEW VERSION a was served as 1 and 2.",
        ),
        (
            _PAIR.with_columns(raw_sha256=pl.format("{} answers {}", "model", "item_id")),
            "GRADER The same response got different grades on",
        ),
        (
            _PAIR.with_columns(
                verdict=pl.when(~_FIRST | (pl.col("item_id") != "q1")).then("verdict")
            ),
            "MISSING a has 1 errored draw.",
        ),
        (
            _PAIR.filter((pl.col("model") == "b") | (pl.col("item_id") != "q1")),
            "MISSING a lacks 1 item that another model has.",
        ),
        (
            pl.concat([_TWIN, _TWIN.with_columns(model=pl.lit("b"))]),
            "SAME OUTPUTS a and b give the same text",
        ),
    ],
    ids=["drift", "version", "grader", "errors", "items", "twins"],
)
def test_each_finding_is_in_every_output(report_of, rows, finding):
    report = report_of(rows)
    label = re.match("[A-Z ]+?(?= (a|The) )", finding).group()
    assert finding in flat(report.summary())
    assert f"**{label}**" in report.to_markdown()
    assert f"</i>{label}</span>" in report.to_html()


@pytest.mark.parametrize(("p_value", "label"), [(0.03, "MAYBE DRIFT"), (0.000001, "DRIFT")])
def test_one_weak_alarm_in_a_large_suite_is_not_the_headline(reports, p_value, label):
    tree = json.loads(reports["suite"].to_json())
    for one in tree["rulings"]["mt"]:
        one["drift"]["subchecks"]["run_effect"] |= {"state": "PASS", "alpha": 0.1}
    alarm = tree["rulings"]["mt"][0]["drift"]["subchecks"]["run_effect"]
    alarm |= {"state": "FAIL", "p_value": p_value}
    told = Report(undecided(tree)).summary()
    assert f"\n{label} " in told
    assert ("Scores drifted" in flat(told)) == (label == "DRIFT")


def test_the_account_of_the_input_is_told(reports):
    read = account.Account(
        used=(account.UsedFile("a.eval", "", "inspect", 9),),
        skipped=(account.SkippedFile("notes.txt", "it is not a log"),),
        dropped=(account.DroppedDraws("big", "quiz", 20, "replayed"),) * 2,
        headline_gaps=(account.HeadlineGap("big", "quiz", 0.9, 0.85, "errors differ"),),
        notes=("The metric of quiz is match.",),
        warnings=("A run was killed.",),
    )
    report = Report(undecided(reports["pair"]), read)
    for told in flat(report.summary()), report.to_markdown().replace("`", ""):
        assert "from 1 file (inspect)" in told
        assert "Skipped notes.txt: it is not a log." in told
        assert "Left out 40 draws (replayed)." in told
        assert "big scores 90.0 here and 85.0 in its harness: errors differ." in told
        assert "The metric of quiz is match." in told
        assert "A run was killed." in told


@pytest.mark.parametrize(
    ("value", "graded", "shown"),
    [
        (0.0002, False, "0.02"),
        (1e-6, False, "0.0001"),
        (2.3e-5, True, "0.000023"),
        (5e13, True, "5.000e+13"),
        (-0.0, True, "0.000"),
    ],
)
def test_an_amount_is_short_and_never_reads_as_zero_unless_it_is(value, graded, shown):
    assert phrases.amount(value, Measure(unit="score" if graded else "rate")) == shown


def test_a_pipe_gets_the_summary_without_colour_and_json_gets_only_json():
    table({"a": 0.9, "b": 0.4}).write_csv("t.csv")
    done = limen("report", "t.csv", "--out", "my out")
    assert done.stdout.startswith("The gap is real.\n")
    assert "limen gate 'my out'" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stderr == ""
    assert limen("report", "t.csv", "--json").stdout == Path("my out/report.json").read_text()


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_declines(no_colour, coloured):
    pty = pytest.importorskip("pty")
    table({"模型": 0.9, "b": 0.4}, 30).write_csv("t.csv")
    ours, theirs = pty.openpty()
    settings = {"NO_COLOR": no_colour, "TERM": "xterm", "PYTHONIOENCODING": "latin-1"}
    command = [Path(sys.executable).with_name("limen"), "report", "t.csv"]
    subprocess.run(command, stdout=theirs, env=os.environ | settings, check=True)
    shown = os.read(ours, 2**16)
    os.close(ours), os.close(theirs)
    assert b"\\u6a21" in shown
    assert (b"\x1b[" in shown) == coloured


def test_swebench_shows_the_published_single_run_ranges(shared):
    done = limen("report", shared / "data/verdicts/swebench.csv.gz")
    assert "single runs range over 2.2 to 6.0 points" in done.stdout
