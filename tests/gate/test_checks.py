"""Each check at its boundary, on a report whose stored figures are set by hand."""

import polars as pl
import pytest
from msgspec.structs import replace
from report.test_gate import NOISE, WIDE, stored
from tables import dated, report, table

from limen import GateOptions, evaluate_gate
from limen.document.base import Counted, Interval
from limen.document.claim import Fixed, FixedGap, Missing
from limen.gate.evaluate import evaluate

NONE = Counted.of(0, 1)


@pytest.fixture(scope="module")
def document():
    return report(dated(WIDE).with_columns(raw_sha256="draw_id")).document


def check(document, name, lower=False, pair=(), claim=(), **options):
    """The outcome and words of one check, with these fields of the pair and its claim replaced."""
    ruling = document.rulings.pair[0]
    ruling = replace(ruling, claim=replace(ruling.claim, **dict(claim)), **dict(pair))
    measures = {"t": replace(document.grading.measures["t"], higher_is_better=not lower)}
    changed = replace(
        document,
        rulings=replace(document.rulings, pair=(ruling,)),
        grading=replace(document.grading, measures=measures),
    )
    checks = evaluate(changed, GateOptions(**options)).pair_verdicts[0].checks
    return next(((one.outcome, one.detail) for one in checks if one.name == name), (None, ""))


def gap(lo, hi, sign=1):
    delta, reach = sign * (lo + hi) / 2, (hi - lo) / 2
    return {"delta": delta, "fixed": Fixed(FixedGap(delta, reach, reach, 0.05 if hi < 0 else 0.5))}


WAYS = [("a>=b", False, 1), ("b>=a", False, -1), ("a>=b", True, -1), ("b>=a", True, 1)]


@pytest.mark.parametrize(("spelled", "lower", "sign"), WAYS)
@pytest.mark.parametrize(
    ("lo", "hi", "outcome", "words"),
    [
        (-0.019, 0.05, "PASS", "A loss beyond 2.0 points is ruled out"),
        (-0.019, -0.001, "PASS", "A loss beyond 2.0 points is ruled out"),
        (-0.021, 0.05, "FAIL", "is not ruled out"),
        (-0.09, 0.002, "FAIL", "is not ruled out"),
        (-0.09, -0.002, "FAIL", "is shown"),
    ],
)
def test_no_regression_from_either_side(document, spelled, lower, sign, lo, hi, outcome, words):
    asked = {"no_regression": [spelled], "margin": 0.02}
    found = check(document, "no-regression", lower, claim=gap(lo, hi, sign), **asked)
    turn = -100 if lower else 100
    reach = f"is {turn * (lo + hi) / 2:+.1f}, and may be as {'high' if lower else 'low'} as"
    assert found[0] == outcome
    assert words in found[1]
    assert f"{spelled[0]} less {spelled[-1]} {reach} {turn * lo:+.1f}" in found[1]


@pytest.mark.parametrize("wide", ["ci95_if_failed", "worst_case"])
def test_a_stored_claim_without_a_fixed_gap_is_judged_by_its_own_intervals(document, wide):
    lost = Missing(NONE, NONE, NONE, NONE, 0, Interval(0.1, 0.2), 1, Interval(0.1, 0.2))
    wider = replace(lost, **{wide: Interval(-0.1, 1)})
    for missing, outcome in ((lost, "PASS"), (wider, "UNEVALUABLE")):
        claim = {"missing": missing, "fixed": None}
        assert check(document, "no-regression", claim=claim, no_regression=["a>=b"])[0] == outcome


def test_without_an_interval_no_regression_cannot_be_evaluated(document):
    claim = {"ci95": None, "fixed": None}
    found = check(document, "no-regression", claim=claim, no_regression=["a>=b"])
    assert found == ("UNEVALUABLE", "too few items are shared. Run both on the same.")
    old = evaluate_gate(stored("v2"), GateOptions(no_regression=["model-a>=model-b"]))
    assert old.exit_code == 2
    assert "holds no claim" in old.failures[0]


@pytest.mark.parametrize(("spelled", "lower", "sign"), WAYS)
@pytest.mark.parametrize(
    ("now", "outcome"),
    [((-0.019, 0.05), "PASS"), ((-0.02, 0.02), "FAIL"), ((0.1, 0.3), None), ((-0.1, 0.6), None)],
)
def test_the_latest_runs_count_only_if_they_are_worse(document, spelled, lower, sign, now, outcome):
    latest = replace(document.rulings.pair[0].claim, **gap(*now, sign))
    claim = gap(0.1, 0.3, sign) | {"latest": latest}
    found = check(document, "latest-runs", lower, claim=claim, no_regression=[spelled], margin=0.02)
    assert (found[0], "Find out what changed" in found[1]) == (outcome, outcome == "FAIL")


@pytest.mark.parametrize(
    ("now", "outcome"),
    [
        ({"delta": 0.1}, "PASS"),
        ({"delta": 0.1, "verdict": "UNRESOLVED"}, "FAIL"),
        ({"delta": -0.1}, "FAIL"),
        ({"delta": None, "verdict": "INCOMPLETE"}, "FAIL"),
        ({"delta": 0.99, "verdict": "UNRESOLVED"}, None),
    ],
)
@pytest.mark.parametrize("options", [{}, {"require_sign_stable": True}])
def test_a_lead_must_hold_on_the_latest_runs(document, now, outcome, options):
    latest = replace(document.rulings.pair[0].claim, **now)
    assert check(document, "latest-runs", claim={"latest": latest}, **options)[0] == outcome


def test_a_direction_needs_a_gap_and_older_reports_give_the_pooled_one(document):
    for delta, outcome in ((0.001, "PASS"), (0, "FAIL"), (None, "UNEVALUABLE")):
        found = check(document, "claimed-direction", claim={"delta": delta}, pairs=["a>b"])
        assert found[0] == outcome
    assert check(document, "claimed-direction", True, pairs=["b>a"])[1] == "b scores below a."
    assert check(document, "claimed-direction", pairs=["a>b"])[1] == "a scores above b."
    for spelled, code in (("model-a>model-b", 0), ("model-b>model-a", 1)):
        options = GateOptions(pairs=[spelled], require_sign_stable=True)
        assert evaluate_gate(stored("v1"), options).exit_code == code


def test_each_limit_is_itself_allowed(document):
    pair = document.rulings.pair[0]
    noise = replace(pair.noise, mdd=replace(pair.noise.mdd, value=0.125))
    share = replace(pair.gap_survival.share_unstable, share=-0.25)
    fields = {
        "noise": noise,
        "pooled": replace(pair.pooled, delta_pool=-0.25),
        "gap_survival": replace(pair.gap_survival, share_unstable=share),
    }
    for name, option, allowed, past in (
        ("effect-vs-noise", "min_effect_vs_noise", 2, 2.01),
        ("unstable-gap-share", "max_unstable_gap_share", 0.25, 0.24),
        ("unstable-gap-share", "max_unstable_gap_share", 0.25, 0),
    ):
        found = [check(document, name, pair=fields, **{option: x})[0] for x in (allowed, past)]
        assert found == ["PASS", "FAIL"]
    assert check(document, "effect-vs-noise", pair=fields, min_effect_vs_noise=0)[0] == "PASS"
    confounded = fields | {"confounded_by_version_change": True}
    assert check(document, "effect-vs-noise", pair=confounded, min_effect_vs_noise=1)[0] == "FAIL"


def test_the_graders_share_is_the_worse_models():
    # Of a's 4 flips, 1 is between identical responses. b has none.
    rows = table(a="1100", b="1100").with_columns(raw_sha256=pl.Series(list("xyyzpqrs")))
    made = report(rows).document
    outcomes = [check(made, "grader-defect-share", max_grader_defect_share=x) for x in (0.25, 0.2)]
    assert [outcome for outcome, _ in outcomes] == ["PASS", "FAIL"]
    assert "25.0% of a's flips" in outcomes[1][1]
    assert check(made, "grader-defect-share", max_grader_defect_share=0)[0] == "FAIL"


def test_what_a_rerun_check_lacks_is_named(document):
    once = report(WIDE.filter(draw_id="0")).document
    assert "no item has 2 scored draws" in check(once, "sign-stable", require_sign_stable=True)[1]
    both = [WIDE.with_columns(task=pl.lit(task), task_group=pl.lit("g")) for task in "tu"]
    group = evaluate_gate(report(both), GateOptions(tasks=["g"], require_sign_stable=True))
    assert "a group has no rerun sections" in group.failures[0]
    old = GateOptions(max_unstable_gap_share=1)
    assert "no gap survival" in evaluate_gate(stored("v1"), old).failures[0]
    tied = report(table(a=NOISE, b=NOISE)).document
    assert check(tied, "unstable-gap-share", max_unstable_gap_share=1)[0] == "UNEVALUABLE"
    assert check(tied, "effect-vs-noise", min_effect_vs_noise=0)[0] == "FAIL"


@pytest.mark.parametrize(
    ("options", "judged"),
    [
        ({"tasks": ["t"], "pairs": ["u:a>b"]}, {"t": 3, "u": 1}),
        ({"tasks": ["t"], "pairs": ["t:a>b"]}, {"t": 1}),
        ({"tasks": ["t"], "pairs": ["a>b"]}, {"t": 1}),
        ({"pairs": ["a>b"]}, {"t": 1, "u": 1}),
    ],
)
def test_claims_and_tasks_select_together(options, judged):
    rows = [table(task, a="11", b="10", c="00") for task in "tu"]
    tasks = [one.task for one in evaluate_gate(report(rows), GateOptions(**options)).pair_verdicts]
    assert {task: tasks.count(task) for task in tasks} == judged
