import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import array_table, claim, random_verdicts, report, rulings, run, table

import limen

WIDE = {"a": "1111 " * 40 + "0000 " * 20, "b": "0000 " * 60}
NARROW = {"a": "1111 " * 14 + "0000 " * 40, "b": "0000 " * 14 + "1111 " * 10 + "0000 " * 30}


@pytest.mark.rule("LMN-CLM-013", "LMN-CLM-002")
def test_the_three_verdicts_of_whole_data():
    assert claim(table(**WIDE)).verdict == "RESOLVED"
    assert claim(table(**NARROW)).verdict == "THESE-ITEMS-ONLY"
    assert claim(table(a="1100 " * 20, b="1010 " * 19 + "1000")).verdict == "UNRESOLVED"
    once = claim(table(**NARROW).filter(draw_id="0"))
    assert (once.verdict, once.p_these_items) == ("UNRESOLVED", None)


def test_one_lucky_run_is_not_a_gap():
    found = claim(table(a="1000 " * 100 + "1111 " * 100, b="0000 " * 100 + "1111 " * 100))
    assert found.p_items < 1e-6
    assert (found.verdict, found.noise.runs_vary) == ("UNRESOLVED", True)


@pytest.mark.rule("LMN-CLM-014")
def test_missing_items_that_could_decide():
    rows = table(a=WIDE["a"], b=WIDE["b"] + "1111 " * 45)
    found = claim(rows)
    assert (found.verdict, found.missing.items_a.count) == ("INCOMPLETE", 45)
    assert found.missing.worst_case.lo == pytest.approx(-5 / 105, abs=1e-6)
    declared = report(rows, shared_items=True)
    assert declared["options"]["shared_items"] is True
    assert declared.document.rulings.pair[0].claim.verdict == "RESOLVED"


@pytest.mark.rule("LMN-CLM-014")
def test_errored_draws():
    rows = table(a="1eee " * 40, b="1000 0100 0010 0001 " * 10)
    assert claim(rows).verdict == "INCOMPLETE"
    failed = rulings(rows, errors="fail")
    assert (failed.pair[0].claim.verdict, failed.pair[0].claim.delta) == ("UNRESOLVED", 0)
    assert failed.task[0].leaderboard[0].n_errored == 120
    assert claim(table(a="111e " + WIDE["a"], b="0000 " + WIDE["b"])).verdict == "RESOLVED"
    assert claim(table(a="ee ee", b="10 11")).verdict == "INCOMPLETE"


def test_a_third_model_does_not_take_a_pairs_items():
    alone, beside = claim(table(**NARROW)), claim(table(**NARROW, c="1111 0000"))
    assert (beside.delta, beside.ci95, beside.p_value) == (alone.delta, alone.ci95, alone.p_value)
    assert (beside.missing, beside.n_pairs) == (None, 3)


@pytest.mark.rule("LMN-CLM-004")
def test_a_gap_inside_two_clusters_is_not_resolved():
    family = (pl.col("item_id").str.slice(1).cast(pl.Int64) // 20).cast(pl.String)
    by_column = claim(table(**WIDE).with_columns(cluster=family))
    assert (by_column.n_clusters, by_column.p_value) == (3, 0.5)
    assert claim(table(**WIDE).with_columns(label_family=family), cluster_by="family") == by_column


def test_graded_scores_get_a_claim_and_no_rerun_sections():
    rng = np.random.default_rng(0)
    scores = rng.normal(5, 2, (1, 80, 1)) + rng.normal(0, 1, (2, 80, 3)) + [[[1]], [[0]]]
    found = rulings(array_table(scores, column="score"))
    pair = found.pair[0]
    assert pair.claim.verdict == "RESOLVED"
    assert pair.claim.delta == pytest.approx(scores[0].mean() - scores[1].mean(), abs=1e-6)
    assert pair.claim.ci95.lo < 1 < pair.claim.ci95.hi
    assert "--pass-if" in pair.pooled.reason
    assert found.mt[0].drift.subchecks.run_effect.state == "PASS"


def test_no_difference_seen_is_not_an_interval_of_no_width():
    found = claim(table(a="11 " * 20, b="11 " * 20))
    assert found.ci95.hi == -found.ci95.lo > 3 / 20


@pytest.mark.rule("LMN-CLM-005")
def test_rank_ranges():
    board = rulings(table(**WIDE, c="1111 " * 39 + "0000 " * 21)).task[0].leaderboard
    assert [(row.model, row.rank.best, row.rank.worst) for row in board] == [
        ("a", 1, 2),
        ("c", 1, 2),
        ("b", 3, 3),
    ]
    assert board[2].ci95.lo == 0 < board[2].ci95.hi


@pytest.mark.rule("LMN-CLM-006")
def test_moved_items_are_the_planted_ones():
    verdicts = (np.random.default_rng(0).random((2, 200, 16)) < 0.5).astype(int)
    assert rulings(array_table(verdicts)).pair[0].moved.discovered.count == 0
    verdicts[0, 7:13], verdicts[1, 7:13] = 1, 0
    found = rulings(array_table(verdicts)).pair[0].moved
    assert found.discovered.count in (6, 7)
    assert [one.item_id for one in found.items[:6]] == [f"i{item:04}" for item in range(7, 13)]


@pytest.mark.rule("LMN-CLM-007")
def test_a_group_resolves_what_none_of_its_tasks_can():
    tasks = [table(name, a="1 1 1 1 0 0", b="0 0 0 0 0 0") for name in "tuv"]
    made = report(pl.concat(tasks).with_columns(task_group=pl.lit("suite")))
    found = made.document.rulings
    assert {pair.claim.verdict for pair in found.pair} == {"UNRESOLVED"}
    assert (found.group[0].tasks, found.group[0].pairs[0].claim.n_items) == (("t", "u", "v"), 18)
    assert limen.evaluate_gate(made, limen.GateOptions(tasks=["suite"])).exit_code == 0


@pytest.mark.rule("LMN-CLM-008")
def test_a_plan_says_when_reruns_cannot_help(tmp_path):
    made = report(table(**NARROW))
    plan = limen.plan(made, gap=0.05)[0].plan
    by_formula = (
        2.8016 * made["rulings"]["pair"][0]["claim"]["noise"]["se_items"] / 0.05
    ) ** 2 * 54
    assert by_formula < plan.more_items.items < 1.12 * by_formula
    assert (plan.more_runs, plan.cheapest) == (None, plan.more_items)
    made.write(tmp_path)
    assert "no number of reruns" in run("plan", tmp_path, "--gap", 0.05).output
    for flags in (["--gap", 2], ["--gap", "nan"], ["--power", 80], ["--task", "x"]):
        assert run("plan", tmp_path, *flags).exit_code == 2


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(1, 5))
def test_swapping_the_models_only_turns_the_claim_round(seed, n, k):
    verdicts = random_verdicts(seed, 2, n, k)
    one, other = claim(array_table(verdicts)), claim(array_table(verdicts[::-1]))
    assert (one.verdict, one.p_value, one.delta) == (other.verdict, other.p_value, -other.delta)
    assert (one.ci95.lo, one.ci95.hi) == pytest.approx((-other.ci95.hi, -other.ci95.lo))
    assert one.p_items <= one.p_value
    assert (one.ci95.lo * one.ci95.hi > 0) == (one.p_value <= 0.05)


cells = st.lists(st.text("0011e-", min_size=1, max_size=5), min_size=1, max_size=6).map(" ".join)


@given(
    st.dictionaries(st.sampled_from("abc"), cells, min_size=1).filter(
        lambda models: set("01") & set("".join(models.values()))
    ),
    st.sampled_from(["keep", "truncate"]),
    st.sampled_from(["missing", "fail"]),
)
def test_any_ragged_table_gives_a_whole_report(tmp_path_factory, models, ragged, errors):
    rows = table(**models)
    made = report(rows, ragged=ragged, errors=errors)
    made.write(tmp_path_factory.getbasetemp() / "ragged")
    assert made["n"]["errored"] == rows["verdict"].null_count()
    verdicts = {pair["claim"]["verdict"] for pair in made["rulings"]["pair"]}
    undecidable = not verdicts or "INCOMPLETE" in verdicts
    expected = 2 if undecidable else 0 if verdicts == {"RESOLVED"} else 1
    assert limen.evaluate_gate(made).exit_code == expected


@pytest.mark.parametrize("items", [1, 2, 3])
def test_a_tiny_table_with_text(items):
    rows = table(a="11111111 " * items).with_columns(text="answer number " + pl.col("draw_id"))
    assert rulings(rows).mt[0].identity.verdict == "UNDETERMINED"
