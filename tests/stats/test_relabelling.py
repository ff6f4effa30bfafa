"""The relabelling tests and their tail, against SciPy and plain enumeration."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from limen.stats import relabelling as r
from limen.stats.arrays import column_pairs, splits_of
from limen.stats.saddlepoint import upper_tail

LAST_TWO = np.arange(5) >= 3


@pytest.mark.parametrize(("n", "k", "count"), [(20, 2, 17), (200, 2, 135), (60, 21, 14), (9, 8, 7)])
def test_the_tail_of_a_count_is_binomial(n, k, count):
    exact = stats.binom.sf(count - 1, n, 1 / k)
    assert upper_tail(np.tile(np.eye(k)[0], (n, 1)), count) == pytest.approx(exact, rel=0.06)


def test_the_tail_of_uneven_values_is_that_of_every_choice():
    table = np.random.default_rng(0).exponential(size=(8, 4))
    sums = np.array([sum(choice) for choice in product(*table)])
    for total in np.quantile(sums, [0.9, 0.99, 0.999]):
        assert upper_tail(table, total) == pytest.approx(np.mean(sums >= total), rel=0.12)


def test_the_greatest_sum_has_its_exact_chance_and_constants_have_none():
    table = np.array([[0.0, 1, 1, 0], [0, 0, 0, 2], [5, 5, 5, 5]])
    assert upper_tail(table, 8) == pytest.approx(1 / 8)
    assert [upper_tail(table[2:], total) for total in (5, 5.1)] == [1, 0]


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(2, 9))
def test_a_tail_is_a_chance_that_falls_as_the_total_grows(seed, units, width):
    table = np.random.default_rng(seed).integers(0, 4, (units, width)).astype(float)
    tails = [upper_tail(table, total) for total in np.arange(table.mean() * units, 3 * units + 2)]
    assert all(0 <= one <= 1 for one in tails)
    assert all(later <= earlier + 0.06 for earlier, later in pairwise(tails))


def p_value(statistic, later, **more):
    test = r.SplitTest("x", statistic, later, 1, **more)
    return r.outcomes([test], 1)[0].p_value


def test_a_difference_is_scipys_paired_permutation_test():
    values = np.random.default_rng(1).normal([0, 0.6], 1, (14, 2))
    exact = stats.permutation_test(
        values.T,
        lambda a, b, axis: (b - a).mean(axis),
        permutation_type="samples",
        n_resamples=2**14,
    )
    ours = p_value(r.Difference(values), np.array([False, True]), falls=0.5)
    assert exact.pvalue < 0.05
    assert ours == pytest.approx(exact.pvalue, rel=0.15)


def plain_energy(row, later):
    def mean(pairs):
        return np.mean([abs(a - b) for a, b in pairs])

    within = [mean(combinations(side, 2)) for side in (row[later], row[~later]) if len(side) > 1]
    return mean(product(row[later], row[~later])) - np.mean(within)


@pytest.mark.parametrize("later", [LAST_TWO, np.arange(5) == 4, np.arange(5) > 0])
def test_energy_is_the_mean_across_less_the_mean_within(later):
    values = np.random.default_rng(2).normal(size=(6, 5))
    left, right = column_pairs(5)
    apart, each = abs(values[:, left] - values[:, right]), [plain_energy(v, later) for v in values]
    assert r.Energy(apart).table(later[None])[:, 0] == pytest.approx(each)
    squares = r.Energy(apart, np.array([0, 0, 0, 1, 1, 1])).table(later[None])[:, 0]
    assert squares == pytest.approx((np.maximum(each, 0) ** 2).reshape(2, 3).sum(1))


def test_moments_are_those_of_every_split():
    values, splits = np.random.default_rng(3).normal(size=(7, 5)), splits_of(5, 2, 512)
    apart = abs(np.subtract(*(values[:, side] for side in column_pairs(5))))
    for statistic in r.Difference(values), r.Energy(apart), r.Energy(apart, np.arange(7)):
        table = statistic.table(splits)
        assert statistic.moments(2) == pytest.approx((table.mean(1).sum(), table.var(1).sum()))


def shifted():
    return r.Difference(np.random.default_rng(4).normal(0.5 * LAST_TWO, 1, (60, 5)))


def test_each_term_of_a_test_moves_its_p_value():
    plain = p_value(shifted(), LAST_TWO)
    assert p_value(shifted(), LAST_TWO, falls=0.75) == pytest.approx(4 * plain)
    assert p_value(shifted(), ~LAST_TWO, falls=0.25) == pytest.approx(4 * plain)
    assert p_value(shifted(), LAST_TWO, allowance=10) > 10 * plain
    assert p_value(shifted(), LAST_TWO, unevenness=2) == pytest.approx(
        stats.norm.sf(stats.norm.isf(plain) / 2**0.5), rel=0.05
    )
    assert p_value(shifted(), LAST_TWO, counts=False) == 1


def test_tests_share_the_rate_by_weight_and_one_that_cannot_vary_takes_none():
    still = r.Difference(np.ones((9, 5)))
    tests = [
        r.SplitTest("x", one, LAST_TWO, w)
        for one, w in ((shifted(), 1), (shifted(), 3), (still, 9))
    ]
    plain = p_value(shifted(), LAST_TWO)
    assert [one.p_value for one in r.outcomes(tests, 1)] == pytest.approx(
        [4 * plain, 4 / 3 * plain]
    )


def test_a_column_of_few_draws_widens_the_tests_that_lean_on_it():
    splits = np.eye(4, dtype=bool)[[3, 0]]
    assert r.unevenness(np.array([1.0, 1, 1, 9]), splits) == pytest.approx([7 / 3, 1])


def test_rare_events_in_one_column_of_many_keep_the_rate():
    rng, last = np.random.default_rng(5), np.arange(40) == 39
    found = [p_value(r.Difference(1.0 * (rng.random((60, 40)) < 0.004)), last) for _ in range(1500)]
    assert 0 < np.mean(np.array(found) <= 0.01) <= 0.013
