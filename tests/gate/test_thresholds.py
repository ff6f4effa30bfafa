"""A gate on one model."""

from pathlib import Path

import polars as pl
import pytest
from report.test_gate import stored
from tables import dated, report, run, table

from limen import GateOptions, LimenError, evaluate_gate

pytestmark = pytest.mark.usefixtures("apart")
MOSTLY = "1111 " * 7 + "1110 1100 0000"


def gate(rows, **options):
    return evaluate_gate(report(rows), GateOptions(**options))


@pytest.mark.rule("LMN-GTE-013")
@pytest.mark.parametrize(
    ("items", "options", "exit_code"),
    [
        (MOSTLY, {"min_score": 0.825}, 0),
        (MOSTLY, {"min_score": 0.826}, 1),
        ("110", {"min_score": 2 / 3}, 0),
        ("1 " * 9 + "e", {"min_score": 0.9}, 0),
        ("1 " * 9 + "e", {"min_score": 0.95}, 2),
        ("1 " * 8 + "0 e", {"min_score": 0.95}, 1),
        ("e e", {"min_score": 0}, 2),
        (MOSTLY, {"max_score": 0.9}, 2),
        ("1110 1100", {"min_item_pass_rate": 0.5}, 0),
        ("1110 1100", {"min_item_pass_rate": 0.51}, 1),
        ("1110 11e0", {"min_item_pass_rate": 0.75}, 2),
        ("1110 1e00", {"min_item_pass_rate": 0.75}, 1),
        ("1111 eeee", {"min_item_pass_rate": 0.25}, 2),
        (MOSTLY, {}, 2),
        (MOSTLY, {"min_score": 0.5, "require_resolved": True}, 2),
        (MOSTLY, {"min_score": 0.5, "require_drift_pass": True}, 2),
        (MOSTLY, {"min_score": 0.5, "models": ["b"]}, 2),
        (MOSTLY, {"min_score": 0.5, "tasks": ["u"]}, 2),
        ("11111110 " * 60, {"min_score": 0.8}, 1),
    ],
)
def test_one_models_answer(items, options, exit_code):
    assert gate(table(a=items), **options).exit_code == exit_code


def test_the_items_that_fail_are_named_worst_first():
    rows = table(a=MOSTLY).with_columns(item_name=pl.format("case {}", "item_id"))
    (told,) = gate(rows, min_item_pass_rate=0.75).failures
    assert "2 items of 10" in told
    assert told.endswith("i0009 'case i0009' (0/4), i0008 'case i0008' (2/4).")
    assert gate(table(a="0 " * 1500), min_item_pass_rate=1).failures[0].endswith("1,450 more.")


def test_where_lower_is_better_the_limit_is_a_greatest_score_and_a_zero_passes():
    rows = table(a="00 00 01").with_columns(higher_is_better=False)
    assert [gate(rows, max_score=limit).exit_code for limit in (0.2, 0.1)] == [0, 1]
    assert "`max_score`" in gate(rows, min_score=0).failures[0]
    assert gate(rows, min_item_pass_rate=1).failures[0].endswith(": i0002 (1/2).")


def test_it_holds_each_task_or_the_suite_on_request():
    rows = [table("t", a="1 " * 9), table("u", a="0")]
    assert gate(rows, min_score=0.9).exit_code == 1
    assert gate(rows, min_score=0.9, tasks=["suite"]).exit_code == 0
    assert "u: i0000 (0/1)" in gate(rows, min_item_pass_rate=1, tasks=["suite"]).failures[0]


def test_it_holds_every_model_or_those_named_or_claimed():
    rows = table(a="1 " * 30, b="0 " * 30)
    chosen = ({}, {"models": ["a"]}, {"pairs": ["a>b"]}, {"no_regression": ["a>=b"]})
    assert [gate(rows, min_score=0.5, **one).exit_code for one in chosen] == [1, 0, 0, 0]


def test_what_is_absent_or_changed_cannot_pass():
    lacks_a_task = [table("t", a="1", b="1"), table("u", b="1")]
    assert [gate(lacks_a_task, min_score=1, models=[m]).exit_code for m in "ab"] == [2, 0]
    for option in ("min_score", "min_item_pass_rate"):
        assert gate(table(a="1 -", b="1 1"), models=["a"], **{option: 1}).exit_code == 2
    Path("empty.csv").touch()
    assert gate([table(a="1"), "empty.csv"], min_score=1).exit_code == 2
    versions = dated(table(a="11 11")).with_columns(model_version="draw_id")
    assert gate(versions, min_score=1).exit_code == 1


def test_graded_scores_and_older_reports_have_no_pass_rates():
    graded = table(a="1 1").drop("verdict").with_columns(score=3.5)
    assert (gate(graded, min_score=3).exit_code, gate(graded, min_score=4).exit_code) == (0, 1)
    assert "pass_if" in gate(graded, min_item_pass_rate=1).failures[0]
    assert evaluate_gate(stored("v3"), GateOptions(min_item_pass_rate=0.1)).exit_code == 2


@pytest.mark.parametrize(
    "options",
    [
        {"min_score": 80},
        {"min_score": float("nan")},
        {"min_item_pass_rate": 80},
        {"models": ["a"]},
        {"max_cost_rise": 0},
    ],
)
def test_an_option_that_means_nothing_is_refused(options):
    with pytest.raises(LimenError):
        gate(table(a="1"), **options)


def test_junit_has_a_case_for_the_model():
    report(table(a=MOSTLY)).write("r")
    assert run("gate", "r", "--min-item-pass-rate", 1, "--junit", "j.xml").exit_code == 1
    assert 'tests="1" failures="1"' in Path("j.xml").read_text()
