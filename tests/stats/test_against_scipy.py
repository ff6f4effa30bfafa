import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from limen.core.holm import holm
from limen.stats import distributions, multiplicity, order
from limen.stats.fisher import q_values
from limen.stats.intervals import mean_of
from limen.stats.paired_test import paired_test
from limen.stats.scores import item_scores

seeds = st.integers(0, 10**6)
dfs = st.floats(1, 1e6)
small_lists = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3, max_size=12)


@given(st.floats(1e-7, 0.5), dfs)
def test_both_t_functions_are_two_sided(alpha, df):
    t = stats.t.isf(alpha / 2, df)
    assert distributions.t_critical(alpha, df) == pytest.approx(t)
    assert distributions.t_two_sided(-t, df) == pytest.approx(alpha)


@pytest.mark.parametrize("k", [1, 7, 128])
def test_binomial_rows(k):
    passes = np.arange(k + 1)
    expected = stats.binom.pmf(passes, k, passes[:, None] / k)
    np.testing.assert_allclose(distributions.binomial_rows(k), expected, atol=1e-13)


@given(small_lists)
def test_rank_correlations(points):
    x, y = np.array(points).T
    tau = order.concordance(x[None], y[None]).tau_b[0]
    if np.ptp(x) and np.ptp(y):
        assert order.spearman(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)
        assert tau == pytest.approx(stats.kendalltau(x, y).statistic)
    else:
        assert order.spearman(x, y) is None
        assert np.isnan(tau)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_corrections(p):
    slow = [min(1, max(q * sum(r >= q for r in p) for q in p if q <= own)) for own in p]
    np.testing.assert_allclose(holm(p), slow)
    np.testing.assert_allclose(
        multiplicity.benjamini_hochberg(np.array(p)), stats.false_discovery_control(p)
    )


@given(st.integers(1, 200), st.sampled_from([0.025, 0.5, 0.95, 0.975]))
def test_quantile(length, share):
    rank = -(-length * round(share * 1000) // 1000)
    assert order.quantile(np.arange(1, length + 1), share) == rank


@given(st.integers(1, 30), st.integers(1, 30), st.data())
def test_fisher(k_a, k_b, data):
    a, b = data.draw(st.integers(0, k_a)), data.draw(st.integers(0, k_b))
    expected = stats.fisher_exact([[a, k_a - a], [b, k_b - b]]).pvalue
    assert q_values(*np.array([[a], [k_a], [b], [k_b]]), fdr=1) == pytest.approx([expected])


def p_against_zero(differences):
    values = np.reshape(differences, (1, -1, 1)).astype(float)
    return paired_test(item_scores(values), item_scores(0 * values)).p_value[0]


@given(seeds)
def test_item_noise_alone_is_the_paired_t(seed):
    differences = np.random.default_rng(seed).normal(0.1, 1, 60)
    expected = stats.ttest_1samp(differences, 0).pvalue
    assert p_against_zero(differences) == pytest.approx(expected, rel=1e-6)


@pytest.mark.rule("LMN-CLM-004")
@given(st.lists(st.integers(-3, 4), min_size=2, max_size=10).filter(np.ptp))
def test_few_items_must_also_pass_the_exact_test(values):
    exact = stats.permutation_test(
        (np.array(values),), np.sum, permutation_type="samples", n_resamples=np.inf
    )
    expected = max(exact.pvalue, stats.ttest_1samp(values, 0).pvalue)
    assert p_against_zero(values) == pytest.approx(expected)


@given(seeds)
def test_equal_clusters_are_the_t_test_on_their_means(seed):
    values = np.random.default_rng(seed).normal(size=(12, 5))
    variance = mean_of(values.reshape(1, -1), np.repeat(np.arange(12), 5)).variance
    assert np.ravel(variance) == pytest.approx((stats.sem(values.mean(1)) ** 2, 11))
