"""The tests on fixed items and of agreement within groups, beside plain versions and SciPy."""

import math

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from stats.test_paired_test import models

from limen.core.holm import holm
from limen.stats.anova import agreement_p
from limen.stats.fixed_items import growth_to_settle, margin_test, mean_ratio, shared_noise
from limen.stats.scores import item_scores

seeds = st.integers(0, 10**6)


def sides(a, b):
    return item_scores(a[None] * 1.0), item_scores(b[None] * 1.0)


def plain(a, b, level, span):
    d, n, fewest = a.mean(1) - b.mean(1), len(a), min(a.shape[1], b.shape[1])
    within = [x.var(ddof=1) / len(x) for x in (*a, *b)] if fewest > 1 else (d - d.mean()) ** 2
    of_draws, vary = sum(within) / n**2, False
    for side in (one for one in (a, b) if one.shape[1] > 1):
        excess, spread, df, _ = oracle.run_component(side)
        vary |= (
            excess > 1e-15 and stats.chi2.sf(df * spread / max(spread - excess, 1e-300), df) < 0.005
        )
    variance, df = oracle.with_runs(of_draws, math.inf, oracle.components_of(a, b) if vary else [])
    t, z = stats.t.ppf((1 + level) / 2, df), stats.norm.ppf((1 + level) / 2)
    weight = span / (n * fewest)
    reach = optimize.brentq(lambda r: r * r - t * t * variance - z * z * r * weight, 1e-9, 1e3)
    se = math.sqrt(max(of_draws, oracle.dealt_variance(a, b)) + variance - of_draws)
    p = 2 * stats.t.sf(abs(d.mean()) / se, df) if se else 1
    return d.mean(), reach, t * se, min(1, max(p, 2.0 ** (1 - fewest * np.sum(abs(d) > 1e-12))))


@pytest.mark.parametrize("seed", range(40))
def test_a_margin_test_equals_the_plain_version(seed):
    (a, b), level, span = models(seed, 2)[1], (0.95, 0.99)[seed % 2], 1 + seed % 3
    test = margin_test(*sides(a, b), level=level, span=span).each()[0]
    assert test[:4] == pytest.approx(plain(a, b, level, span), abs=1e-6)


@pytest.mark.parametrize("n", [20, 100, 1000])
def test_with_no_failure_the_reach_is_about_the_exact_binomial_bound(n):
    reach = margin_test(*sides(np.ones((n, 1)), np.ones((n, 1)))).reach[0]
    exact = stats.binomtest(0, n).proportion_ci().high
    assert exact < reach < 1.15 * exact


def test_with_single_runs_it_is_mcnemars_test():
    a, b = np.repeat([[1, 0, 1], [0, 1, 1]], [30, 12, 58], axis=1)[:, :, None]
    assert margin_test(*sides(a, b)).p_value[0] == pytest.approx(stats.chi2.sf(18**2 / 42, 1))


def test_an_item_of_weight_two_moves_the_gap_as_two_items_would_with_twice_the_variance():
    a, b = np.array([[1, 0], [1, 1]]), np.zeros((2, 2))
    test = margin_test(*sides(a, b), weights=np.array([2.0, 1])).each()[0]
    expected = (2 * 0.5 + 1) / 3, (2 / 3) ** 2 * 0.25, (4 + 1) / 9 / 2
    assert (test.difference, test.variance, test.draw_weight) == pytest.approx(expected)


def test_runs_that_plainly_vary_widen_it_and_the_p_value_without_them_is_kept():
    after = np.ones((50, 3))
    after[:, 1:] = np.arange(50)[:, None] < 5
    test = margin_test(*sides(after, np.ones((50, 3)))).each()[0]
    assert test.runs_vary
    assert test.p_without_runs < 1e-9 < 0.05 < test.p_value


@given(seeds, st.floats(0.01, 0.1))
def test_the_growth_brings_the_interval_to_the_width(seed, width):
    rng = np.random.default_rng(seed)
    test = margin_test(*sides(*(rng.random((2, 30, 1)) < 0.7))).each()[0]
    factor, z2 = growth_to_settle(test, width, 0.95), stats.chi2.ppf(0.95, 1)
    reach = width - test.half_width / math.sqrt(factor)
    assert reach**2 == pytest.approx(z2 * (test.variance + reach * test.draw_weight) / factor)


def test_a_ratio_of_single_draws_has_the_delta_methods_interval():
    a, b = np.random.default_rng(0).lognormal(size=(2, 400, 1))
    found = mean_ratio(*sides(3 * a, b))
    se = math.sqrt(((a / a.mean() - b / b.mean()) ** 2).sum()) / 400
    assert (found.mean_a[0], found.mean_b[0]) == pytest.approx((3 * a.mean(), b.mean()))
    assert 1.96 * se < math.log(found.factor[0]) < 2.1 * se


@pytest.mark.parametrize(("k", "run_sd"), [(1, 0), (3, 0), (4, 0.2)])
def test_a_ratios_interval_covers_a_planted_rise(k, run_sd):
    rng, covered = np.random.default_rng(k), 0
    for _ in range(400):
        size = rng.lognormal(size=(60, 1))
        a, b = (size * rng.lognormal(0, 0.4, (60, k)) * rng.lognormal(0, run_sd, k) for _ in "ab")
        mean_a, mean_b, factor, _ = mean_ratio(*sides(1.3 * a, b))
        covered += abs(math.log(mean_a[0] / mean_b[0] / 1.3)) <= math.log(factor[0])
    assert 0.93 <= covered / 400 <= 0.995


@given(seeds)
def test_agreement_is_the_one_way_f_test_of_the_items_that_have_company(seed):
    rng = np.random.default_rng(seed)
    groups = np.r_[np.arange(24) // 3, 8, 9]
    values = rng.normal(size=26) + rng.normal(size=10)[groups]
    values[[0, 3, 4]] = np.nan
    kept = [own[~np.isnan(own)] for own in np.split(values[:24], 8)]
    expected = stats.f_oneway(*(own for own in kept if len(own) > 1)).pvalue
    assert agreement_p(values[None], groups, np.zeros(26, int))[0] == pytest.approx(expected)


def test_tasks_that_differ_are_no_agreement_within_their_groups():
    tasks, groups = np.arange(200) // 100, np.arange(200) // 5
    values = np.random.default_rng(0).normal(size=(300, 200))
    assert agreement_p(values + 5 * tasks, groups, tasks) == pytest.approx(
        agreement_p(values, groups, tasks)
    )
    assert np.mean(agreement_p(values, groups, tasks) <= 0.05) <= 0.07
    assert agreement_p(np.zeros((1, 200)), groups, tasks) == [1]


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 9)), min_size=1, max_size=8))
def test_weighted_holm_is_the_closure_of_weighted_bonferroni(tests):
    def of_set(places):
        return min(tests[at][0] / tests[at][1] for at in places) * sum(
            tests[at][1] for at in places
        )

    sets = [
        [at for at in range(len(tests)) if mask >> at & 1] for mask in range(1, 2 ** len(tests))
    ]
    closed = [min(1, max(of_set(one) for one in sets if at in one)) for at in range(len(tests))]
    assert holm(*zip(*tests, strict=True)) == pytest.approx(closed)


@pytest.mark.parametrize("k", [1, 4])
def test_noise_is_seldom_taken_to_be_shared_when_it_is_not(k):
    rng, clusters = np.random.default_rng(k), np.arange(400) % 40
    chance = rng.choice([0, 1, 1, 1, 0.5, 0.8], (400, 1))
    a, b = (item_scores((rng.random((500, 400, k)) < chance) * 1.0, clusters) for _ in "ab")
    effect, p_value = shared_noise(a, b, clusters)
    assert effect.mean() == pytest.approx(1, abs=0.05)
    assert np.mean(p_value <= 0.01) <= 0.02
