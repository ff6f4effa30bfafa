"""Every change is found, dated and named, and steady series raise no alarm."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from watch.series import RATES, codes, nights, probes, story

import limen
from benchmarks import watch_worlds as w
from benchmarks.watching import free_text
from limen.stats import periods
from limen.stats.relabelling import Difference, SplitTest
from limen.stats.run_noise import run_variance

NIGHT = (pl.col("collected_at").str.to_date() - w.FIRST_DAY).dt.total_days()
ITEM = pl.col("item_id")


@pytest.mark.rule("LMN-WCH-002")
@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(30, 0)], []),
        ([(10, 0), (5, -0.33), (10, 0)], [(10, False), (15, True)]),
        ([(10, 0), (1, -0.2), (10, 0)], [(10, False), (11, True)]),
        ([(3, 0), (20, -0.2)], [(3, False)]),
        ([(8, 0), (8, -0.3), (8, -0.15)], [(8, False), (16, False)]),
        ([(8, 0), (4, 0.2), (4, 0), (4, 0.2)], [(8, False), (12, True), (16, True)]),
    ],
)
def test_steps_in_a_score(spans, expected):
    assert story(nights(*spans)) == expected


def test_a_change_has_its_size_and_the_items_that_show_it():
    rows = w.table(verdict=np.ones((100, 15, 1), int))
    rows = rows.with_columns(verdict=pl.when(NIGHT >= 10, ITEM >= 70).then(0).otherwise("verdict"))
    (change,) = limen.watch(rows).changes
    assert (change.began, change.signals, change.n_runs) == ("2026-01-11T00:00:00Z", ("score",), 5)
    assert (change.details[0].before, change.details[0].after) == pytest.approx((1, 0.7))
    assert [one.item_id for one in change.examples] == ["70", "71", "72"]


def test_a_slow_slide_does_not_pass_for_noise():
    assert story(nights(*((1, -0.001 * night) for night in range(150))))


def test_a_change_below_half_a_point_is_none():
    rows = w.table(verdict=np.ones((4000, 14, 1), int))
    for lost, expected in (16, []), (24, [(8, False)]):
        failed = pl.when(NIGHT >= 8, lost > ITEM).then(0).otherwise("verdict")
        assert story(rows.with_columns(verdict=failed)) == expected


@pytest.mark.rule("LMN-WCH-002")
@pytest.mark.parametrize("draws", [1, 10])
@pytest.mark.parametrize("pattern", ["AAAAAA", "AABBBBBB", "AAAABBAAACCC", "AAABAAA", "AAABBCCBB"])
def test_changes_in_responses(pattern, draws):
    starts = [at for at in range(1, len(pattern)) if pattern[at] != pattern[at - 1]]
    expected = [(at, pattern[at] in pattern[:at]) for at in starts]
    assert story(probes(pattern, draws=draws)) == expected
    assert story(w.table(text=free_text(0, pattern, draws=min(draws, 2)))) == expected


def test_two_days_of_several_draws_are_enough_for_a_swap():
    assert [limen.watch(probes(days)).verdict for days in ("AB", "AA")] == ["CHANGED", "STEADY"]


def test_an_endpoint_that_only_became_more_decided_has_changed():
    rng = np.random.default_rng(0)
    usual = np.where(np.arange(20) >= 12, 1, 0.65)[None, :, None]
    assert story(w.table(text=np.where(rng.random((60, 20, 10)) < usual, "It", "The"))) == [
        (12, False)
    ]


def test_the_tolerance_absorbs_a_few_changed_prompts():
    rows = probes("A" * 8 + "B" * 8, items=200, draws=4, changed=0.03)
    assert [story(rows), story(rows, tolerance=0)] == [[], [(8, False)]]


@pytest.mark.rule("LMN-WCH-002")
@pytest.mark.parametrize(
    ("served", "expected"),
    [
        ("aaabbbaac", [(3, False), (6, True), (8, False)]),
        ("a a  aaa ", []),
        ("   aaabbb", [(6, False)]),
    ],
)
def test_a_served_version_is_a_change_by_itself(served, expected):
    rows = nights((9, 0), model_version=np.array(list(served))[None, :, None])
    assert story(rows.with_columns(pl.col("model_version").replace(" ", None))) == expected


def test_signals_that_change_together_are_one_change():
    (change,) = limen.watch(
        nights(
            (8, 0), (4, -0.2), text=w.probes(np.random.default_rng(0), "A" * 8 + "B" * 4, 300, 1)
        )
    ).changes
    assert change.signals[:2] == ("score", "answer")


def test_a_fall_too_small_for_any_task_shows_in_all_of_them():
    def suite(fall):
        return pl.concat(
            nights((20, 0), (8, fall), seed=n, rates=RATES[:60]).with_columns(task=pl.lit(f"t{n}"))
            for n in range(20)
        )

    assert [one.task for one in limen.watch(suite(-0.03)).changes] == ["all tasks"]
    assert "all tasks" not in [one.task for one in limen.watch(suite(-0.3)).changes]


@pytest.mark.rule("LMN-WCH-001")
def test_looking_every_night_finds_what_looking_once_does():
    rows = nights((25, 0), (10, -0.05))
    alarms = [limen.watch(rows.filter(last >= NIGHT)).changes for last in range(20, 35)]
    detected = {one.detected for found in alarms for one in found}
    assert len(detected) == 1
    assert [bool(found) for found in alarms] == [
        w.day(n) >= min(detected)[:10] for n in range(20, 35)
    ]


@pytest.mark.rule("LMN-WCH-001")
@pytest.mark.parametrize("effect", [(0, 0), (0.009, 0.7)])
def test_steady_nights_keep_the_rate(effect):
    rng = np.random.default_rng(1)
    moves = (w.wandering(rng, 60, *effect) for _ in range(50))
    found = [story(w.table(verdict=w.verdicts(rng, RATES, 0 * one, one)), far=0.3) for one in moves]
    assert sum(map(bool, found)) <= 5  # 2.5 are allowed on average


def test_the_rate_is_spent_over_a_year_and_never_more_than_twice():
    parts = [periods.yearly(run) for run in range(1, 100_000)]
    assert (sum(parts[:365]), sum(parts)) == pytest.approx((1, 2), abs=0.01)


def test_the_last_run_gets_its_looks_part_of_its_windows():
    assert periods.last_level(2, 0.05) == pytest.approx(0.05)
    assert periods.last_level(4, 0.09) == pytest.approx(0.09 / 3 / 3)
    assert periods.last_level(30, 0.05, periods.yearly) == pytest.approx(0.05 / 365 * 240 / 966)


def test_a_middle_run_that_no_two_runs_could_show_is_found():
    answers = np.random.default_rng(0).choice(list("ABCD"), (200, 2, 1))[:, [0, 1, 0, 0]]
    assert story(w.table(text=answers)) == [(1, False), (2, True)]


def test_one_run_like_neither_state_is_no_recovery():
    answers = np.random.default_rng(0).choice(list("ABCD"), (200, 3, 1))[:, [0, 1, 1, 2]]
    assert story(w.table(text=answers)) == [(1, False), (3, False)]


def test_runs_that_agree_by_luck_are_taken_to_vary_as_their_draws_do():
    values = np.resize([1.0, -1], (2, 12)) * [[1], [-1]]
    test = SplitTest("x", Difference(values), np.arange(12) >= 8, 1)
    assert run_variance(test) == pytest.approx(0.0225 * 2 * 8 / 7 * 3 / 4)


def variance_of_runs(totals, n_later=4, prior=(0, 1)):
    """For units that all follow these totals, so that draws explain a hundredth of them."""
    values = np.tile(np.append(totals, [0] * n_later), (100, 1)) / 100
    later = np.arange(values.shape[1]) >= len(totals)
    return run_variance(SplitTest("x", Difference(values), later, 1, prior=prior))


def test_each_term_of_the_runs_variance():
    jagged, smooth = np.resize([1.0, 1, -1, -1, 1, -1], 60), np.sin(np.arange(60) / 2) * 2**0.5
    whole = jagged.var(ddof=1)
    expected = 0.99 * whole * (1 / 4 + 1 / 60) + 0.0225 * whole * 3 / 4
    assert variance_of_runs(jagged) == pytest.approx(expected)
    # Neighbours differ by 0.29, and the part that they share is cut to 0.4 of that.
    near = np.mean(np.concatenate([np.diff(smooth), smooth[2:] - smooth[:-2]]) ** 2) / 2
    seen = (1.4 * near - smooth.var(ddof=1) / 100) * (1 / 4 + 1 / 60)
    assert variance_of_runs(smooth) == pytest.approx(seen + (0.8 + 0.0225 * 1.4) * near * 3 / 4)
    assert variance_of_runs([1, 0], 1, (1, 4)) == pytest.approx(3 * 0.01 / 3 * 1.5 / 2)


def test_runs_of_unequal_draws_and_gaps_raise_no_alarm():
    rng = np.random.default_rng(2)
    for seed in range(6):
        rows = probes("A" * 20, seed).with_columns(verdict=pl.col("text").str.len_chars() % 2)
        thinned = (NIGHT % 5 != 4) | (pl.col("draw_id") % 10 == 0)
        assert story(rows.filter(thinned & pl.Series(rng.random(len(rows)) < 0.8)), far=0.3) == []


@pytest.mark.rule("LMN-WCH-003")
@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda rows: rows.filter(NIGHT == 0), "one_run"),
        (lambda rows: rows.filter((NIGHT < 11) | (ITEM < 100)), "items_left_out"),
        (lambda rows: rows.filter(ITEM < 2), "low_power"),
        (
            lambda rows: rows.with_columns(pl.when((NIGHT < 11) | (ITEM > 90)).then("verdict")),
            "errored_draws",
        ),
        (lambda rows: rows.with_columns(prompt_sha256=(NIGHT < 11).cast(str)), "prompts_differ"),
    ],
)
def test_what_could_hide_a_change_is_not_steady(spoil, code):
    found = limen.watch(spoil(nights((12, 0))))
    assert (found.verdict, found.exit_code, codes(found)) == ("UNDETERMINED", 2, [code])


@pytest.mark.rule("LMN-WCH-003")
def test_an_outage_is_no_change_and_no_pass():
    def down(night):
        text = pl.when(night == NIGHT).then(pl.lit("Error: 429")).otherwise("text")
        return limen.watch(probes("A" * 12).with_columns(text=text)).verdict

    assert [down(5), down(11)] == ["STEADY", "UNDETERMINED"]


def test_a_new_prompt_starts_a_new_item():
    rows = nights((6, 0), (6, -0.3)).with_columns(prompt_sha256=(NIGHT < 6).cast(str))
    assert limen.watch(rows).verdict == "STEADY"


def test_a_run_is_a_run_id_or_else_a_day_or_else_a_draw_id():
    def runs(rows):
        return [run.run for run in limen.watch(rows).document.series[0].runs]

    rows = probes("AAA", draws=2)
    assert runs(rows) == [w.day(night) for night in range(3)]
    halves = rows.with_columns(run_id=pl.format("r{}", 11 - pl.col("draw_id")))
    assert runs(halves) == ["r10", "r11", "r8", "r9", "r6", "r7"]
    assert runs(rows.with_row_index("run_id")) == runs(rows)
    assert len(runs(rows.with_columns(run_id=1))) == 3
    assert runs(rows.drop("collected_at")) == list("012345")


def test_a_report_dates_a_dip_and_its_end():
    made = limen.build_report(nights((10, 0), (5, -0.33), (10, 0)))
    changes = made.document.rulings.mt[0].drift.changes
    assert [(one.began[:10], one.recovery) for one in changes] == [
        ("2026-01-11", False),
        ("2026-01-16", True),
    ]
    told = made.summary(width=999)
    assert "the score fell by 3" in told
    assert "in its first run" not in told


def test_a_report_takes_a_days_draws_as_one_run():
    made = limen.build_report(probes("AAABB", draws=4, wobble=1).with_columns(verdict=1))
    identity = made.document.rulings.mt[0].identity
    assert [one.began_run for one in identity.changes] == ["2026-01-04"]
    assert identity.changed_draws == tuple(map(str, range(12, 20)))


CELLS = st.tuples(
    st.integers(0, 5),
    st.integers(0, 6),
    st.sampled_from([None, 0, 1]),
    st.sampled_from([None, " ", "A", "B", "Error: 500"]),
    st.sampled_from([None, "v1", "v2"]),
    st.sampled_from([None, "-1", "[-2, -3]"]),
)


@given(st.lists(CELLS, max_size=30))
def test_any_small_series_gives_a_well_formed_answer(cells):
    names = ["item_id", "night", "verdict", "text", "model_version", "logprobs"]
    rows = pl.DataFrame([(0, 0, 1, "A", "v1", "-1"), *cells], names, orient="row")
    day = pl.format("2026-01-0{}", pl.col("night") + 1)
    found = limen.watch(rows.with_columns(collected_at=day).drop("night").with_row_index("draw_id"))
    assert bool(codes(found)) == (found.verdict == "UNDETERMINED")
    assert bool(found.changes) == (found.verdict == "CHANGED")
    assert "nan" not in found.summary()
    assert found.to_html()
