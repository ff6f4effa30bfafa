"""Each verdict of a diff, and the gate's agreement with it."""

import numpy as np
import polars as pl
import pytest
from diff.sides import STEADY, fallen, first, side, suite
from hypothesis import given
from hypothesis import strategies as st
from tables import array_table, dated, report

import limen
from benchmarks import suite_worlds, suites
from limen import GateOptions, LimenError

RISEN = "111 " * 100
ALL_FALLEN = {f"t{at}": fallen(5) for at in range(4)}


@pytest.mark.rule("LMN-DIF-001")
@pytest.mark.parametrize(
    ("after", "verdict", "exit_code"),
    [
        (suite(), "HOLDS", 0),
        (suite(t0=fallen(2)), "HOLDS", 0),  # shown, but well within the margin
        (suite(t0=RISEN), "IMPROVED", 0),
        (suite(t0=fallen(12)), "REGRESSED", 1),  # the suite alone would hold
        (suite(t0=fallen(12), t1=RISEN, t2=RISEN), "REGRESSED", 1),
        (suite(**ALL_FALLEN), "REGRESSED", 1),
        (suite(t0="111 " * 70 + "111 " * 10 + "000 " * 19), "HOLDS", 0),
        (suite(t0="111 " * 60), "INCOMPLETE", 2),
        (suite(t0=fallen(20, "eee")), "INCOMPLETE", 2),
        (suite(t0=fallen(3, "1e1")), "HOLDS", 0),
        (suite(3), "INCOMPLETE", 2),
        (suite(3, t0=fallen(30)), "REGRESSED", 1),
    ],
)
def test_the_verdict(after, verdict, exit_code):
    found = limen.diff(suite(), after)
    assert (found.verdict, found.exit_code, bool(found)) == (verdict, exit_code, not exit_code)
    assert found.summary().startswith(f"{verdict}: ")


@pytest.mark.rule("LMN-DIF-002")
def test_a_lost_task_never_passes_and_a_new_one_may_be_set_aside():
    small = suite(tiny="111 111")
    assert limen.diff(small, suite(), shared_items=True).verdict == "INCOMPLETE"
    assert limen.diff(small, suite(), tasks=["t0", "t1"]).verdict == "HOLDS"
    assert "--shared-items" in limen.diff(suite(), small).summary()
    assert limen.diff(suite(), small, shared_items=True).verdict == "HOLDS"
    assert limen.diff(side(a=STEADY), side(b=STEADY), shared_items=True).verdict == "INCOMPLETE"


def test_declaring_what_is_missing_settles_it():
    errored = suite(t0=fallen(20, "eee"))
    assert "--errors fail" in limen.diff(suite(), errored).summary()
    assert limen.diff(suite(), errored, errors="fail").verdict == "REGRESSED"
    assert limen.diff(suite(), suite(t0="111 " * 60), shared_items=True).verdict == "HOLDS"


def test_errors_that_could_undo_a_loss_leave_it_open():
    before = suite(t0="111 " * 80 + "eee " * 20)
    assert limen.diff(before, suite(t0=fallen(8)[:320] + "111 " * 20)).verdict == "INCOMPLETE"


def test_the_runs_that_it_asks_for_settle_it_and_one_fewer_do_not():
    def with_runs(k):
        return limen.diff(*[side(t=f"{'1' * k} " * 10)] * 2)

    needed = first(with_runs(1)).suites[0].runs_to_settle
    assert needed == 8  # 3.84 / (10 items x 0.05) = 7.7
    assert "About 7 more runs of each side" in with_runs(1).summary()
    assert [with_runs(k).verdict for k in (7, 8)] == ["UNDECIDED", "HOLDS"]


def test_a_side_with_runs_to_spare_is_not_asked_for_more():
    told = limen.diff(side(t=f"{'1' * 9} " * 10), side(t="1 " * 10)).summary(width=200)
    assert "more runs of candidate would" in told


def test_a_task_that_fails_in_whole_runs_does_not_pass():
    found = limen.diff(suite(40), suite(40, t0=fallen(60, "100")))
    assert (found.verdict, first(found).suites[0].verdict) == ("UNDECIDED", "HOLDS")


def test_an_average_does_not_pass_against_the_latest_runs():
    before, after = side(t=f"{'1' * 40} " * 100), side(t=f"{'1' * 39}0 " * 30 + f"{'1' * 40} " * 70)
    found = limen.diff(before, after)
    assert first(found).suites[0].worst_case > -0.05
    assert found.verdict == "REGRESSED"
    assert "in its latest run" in found.summary(width=300)


def test_a_side_that_was_served_in_two_versions_does_not_pass():
    mixed = dated(suite()).with_columns(model_version="draw_id")
    assert limen.diff(dated(suite()), dated(suite()).with_columns(model_version=pl.lit("2")))
    assert limen.diff(suite(), mixed).verdict == "UNDECIDED"


def test_several_candidates_pay_for_the_choice_among_them():
    near = side(t="1 " * 80)
    assert limen.diff(near, near).verdict == "HOLDS"
    found = limen.diff(near, {"a": near, "b": near, "c": side(t="0 " * 80)})
    assert found.verdicts == {"a": "UNDECIDED", "b": "UNDECIDED", "c": "REGRESSED"}
    assert (found.verdict, found.document.level) == ("REGRESSED", pytest.approx(1 - 0.05 / 3))


def test_tasks_share_the_chance_of_a_false_alarm():
    def verdict(count):
        before, after = ({"t0": marks * 9 + "1 " * 91} for marks in ("1 ", "0 "))
        rest = {f"t{at}": "1 " * 100 for at in range(1, count)}
        return first(limen.diff(side(**before, **rest), side(**after, **rest))).tasks[0].verdict

    assert (verdict(10), verdict(11)) == ("REGRESSED", None)  # p = 2^-8


def test_tasks_weigh_alike_on_request():
    before, after = suite(1, small="111 " * 10), suite(1, small="000 " + "111 " * 9)
    found = [limen.diff(before, after, weight_by=by) for by in ("items", "tasks")]
    assert [first(one).suites[0].delta for one in found] == pytest.approx([-1 / 110, -0.05])


def graded(task, scores):
    return array_table(np.repeat(np.reshape(scores, (1, -1, 1)), 3, 2), task, "score")


def test_each_scale_is_a_suite_with_a_margin_of_its_own():
    ratings, shares = np.linspace(40, 80, 200), np.linspace(0.5, 0.9, 200)
    before = pl.concat([graded("rating", ratings), graded("share", shares)])
    after = pl.concat([graded("rating", ratings + 5), graded("share", shares - 0.1)])
    found = first(limen.diff(before, after))
    told = [(one.name, one.margin, one.verdict) for one in found.suites]
    assert told == [("rating", pytest.approx(3), "IMPROVED"), ("share", 0.05, "REGRESSED")]


def test_an_outlier_does_not_widen_the_default_margin():
    seconds = np.r_[np.full(999, 2.0), 100]
    slower = limen.diff(graded("t", seconds), graded("t", seconds + 0.5), lower_is_better=True)
    assert slower.verdict == "REGRESSED"


def test_a_task_on_which_lower_is_better_is_turned_round_in_the_suite():
    def with_rate(items):
        lower = side(errors=items).with_columns(higher_is_better=False)
        return [suite(1), lower]

    found = first(limen.diff(with_rate("111 " * 30 + "000 " * 70), with_rate("000 " * 100)))
    assert (found.verdict, found.suites[0].delta) == ("IMPROVED", 0.15)
    assert [(one.name, one.delta) for one in found.tasks] == [("errors", -0.3), ("t0", 0)]


@pytest.mark.parametrize("margin", [1, 5, -0.1, float("nan")])
def test_a_margin_that_means_nothing_is_refused(margin):
    with pytest.raises(LimenError, match="margin"):
        limen.diff(suite(), suite(), margin=margin)


@pytest.mark.rule("LMN-GTE-014")
@given(
    st.integers(0, 10**6), st.sampled_from([1, 3]), st.sampled_from([0, 0.03, 0.08]), st.booleans()
)
def test_no_regression_passes_exactly_what_diff_does(seed, tasks, margin, errors):
    rng = np.random.default_rng(seed)
    before, after = suite_worlds.twins(rng, 240, rng.integers(1, 4))
    after[: rng.choice([0, 10, 25])] = rng.integers(2)
    after = suite_worlds.with_errors(rng, after, 0.02 * errors)
    sides = [suite_worlds.rows_of(one, tasks, name) for one, name in ((before, "z"), (after, "a"))]
    gate = limen.evaluate_gate(
        report(sides, replicates=1), GateOptions(no_regression=["a>=z"], margin=margin)
    )
    verdict = limen.diff(*sides, margin=margin).verdict
    allowed = {
        "HOLDS": [0],
        "IMPROVED": [0],
        "REGRESSED": [1],
        "UNDECIDED": [1],
        "INCOMPLETE": [1, 2],
    }
    assert gate.exit_code in allowed[verdict]


def test_a_guard_on_a_group_guards_its_tasks_and_a_named_task_must_hold_by_itself():
    def code(after, claim, **options):
        rows = pl.concat([suite(tiny="111"), after.with_columns(model=pl.lit("new"))])
        asked = GateOptions(no_regression=[claim], margin=0.05, **options)
        return limen.evaluate_gate(report(rows, replicates=1), asked).exit_code

    same, fell = suite(tiny="111"), suite(tiny="111", t0=fallen(12))
    assert [code(one, "suite:new>=app") for one in (same, fell)] == [0, 1]
    assert (code(same, "new>=app"), code(same, "tiny:new>=app")) == (0, 1)
    assert (code(same, "new>=app", tasks=["tiny"]), code(fell, "new>=app", tasks=["t1"])) == (1, 0)


@pytest.mark.parametrize(
    ("cases", "name", "outcome", "least", "most"),
    [
        (suites.UNCHANGED, "10 x 40 x 3", "passes", 0.9, 1),
        (suites.UNCHANGED, "1 x 400 x 3", "REGRESSED", 0, 0.05),
        (suites.AT_THE_MARGIN, "1 x 100 x 1, from 100%", "passes", 0, 0.05),
        (suites.AT_THE_MARGIN, "rare catastrophes, 30 x 1", "passes", 0, 0.05),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_planted_truth(cases, name, outcome, least, most):
    assert least <= suites.tally(cases[name], 80, np.random.default_rng(7))[outcome] <= most


def as_metrics(rows, count=5):
    return pl.concat(rows.with_columns(task=pl.lit(f"metric{at}")) for at in range(count))


@pytest.mark.parametrize("k", [1, 3])
def test_five_grades_of_one_response_are_not_five_responses(k):
    sides = [
        suite_worlds.rows_of(one) for one in suite_worlds.twins(np.random.default_rng(1), 150, k)
    ]
    once, five = (first(limen.diff(*both)).suites[0] for both in (sides, map(as_metrics, sides)))
    assert five.worst_case == pytest.approx(once.worst_case)


def test_their_text_shows_it_even_where_no_grade_varies():
    rows = as_metrics(side(t="1 " * 30))
    texts = pl.format("On {}", "item_id"), pl.format("{} {}", "task", "item_id")
    verdicts = [limen.diff(*[rows.with_columns(text=text)] * 2).verdict for text in texts]
    assert verdicts == ["UNDECIDED", "HOLDS"]
