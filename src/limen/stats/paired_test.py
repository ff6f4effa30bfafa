"""The one test of a gap. It takes many pairs at once, and makes no correction for their number."""

from typing import Any, Literal, NamedTuple

import numpy as np

from limen.stats.arrays import TIE, Flags, Floats, Ints, batches, ratio, shares_of
from limen.stats.distributions import t_two_sided
from limen.stats.intervals import Mean, gap_interval, mean_of
from limen.stats.scores import (
    ItemScores,
    Variance,
    least_p_of_draws,
    pooled_variances,
    with_runs_of,
)

Method = Literal["sampled-items", "fixed-items"]

_EXACT_UP_TO = 24
"""Units that differ. Half of their signs can be listed in a tenth of a millisecond."""
_MID_P_FROM = 20
"""Units. With fewer, counting a tie as half gives more false claims than the level allows."""


class PairedTest(NamedTuple):
    """An array with one entry for each pair, or one pair's numbers. NaN is no value."""

    difference: Any
    """The mean over shared items of A's score less B's."""
    ci_low: Any
    ci_high: Any
    p_value: Any
    """Two-sided."""
    p_without_runs: Any
    se_items: Any
    """From the sample of items or, where they are fixed, from their draws."""
    se_runs: Any
    runs_vary: Any
    df: Any
    n_items: Any
    n_units: Any
    exact: Any
    """Whether the sign-flip test had a say."""

    def each(self) -> list["PairedTest"]:
        return [PairedTest(*row) for row in zip(*(field.tolist() for field in self), strict=True)]


def paired_test(
    a: ItemScores,
    b: ItemScores,
    clusters: Ints | None = None,
    *,
    method: Method = "sampled-items",
    level: float = 0.95,
    span: Floats | float = 1.0,
    where: Flags | bool = True,
    weights: Floats | None = None,
) -> PairedTest:
    """Student's (1908) paired test on item means, with a component for runs that vary.

    t = difference / sqrt(se_items^2 + se_runs^2), at Satterthwaite's (1946) degrees of freedom.
    Where few units differ, Fisher's (1935) sign-flip test must reject too. Where the sides have
    unequal draws, so must Mantel and Haenszel's (1959).

    Args:
        a, b: row i of one is tested against row i of the other.
        clusters: each item's cluster, as given to `item_scores`.
        method: `sampled-items` asks about items like these. `fixed-items` asks about these very
            items, so only draws are random, and both sides need repeats.
        level: of the interval.
        span: the range of a score.
        where: [pair, item], the items that take part.
        weights: of each item in the mean. By default they weigh alike.

    >>> from limen.stats.scores import item_scores
    >>> a = item_scores(np.array([[[1.0]] * 30 + [[0.0]] * 70]))
    >>> test = paired_test(a, item_scores(np.zeros((1, 100, 1)))).each()[0]
    >>> test.difference, round(test.ci_low, 3), round(test.ci_high, 3), test.p_value < 0.001
    (0.3, 0.209, 0.4, True)
    """
    differences = np.where(where, a.means - b.means, np.nan)
    mean = mean_of(differences, clusters, weights)
    shares = shares_of(differences, weights)
    if method == "fixed-items":
        items, least_p = _draw_noise(a, b, shares), least_p_of_draws(a, b, where)
        exact = np.zeros(len(least_p), bool)
    else:
        items, (least_p, exact) = mean.variance, _sign_flips(mean)
    least_se = np.sqrt(_floor(a, b, shares))
    least_p = np.maximum(least_p, t_two_sided(ratio(mean.value, least_se, np.inf), np.inf))
    variance = with_runs_of(items, a, b)
    p_without_runs = np.clip(_student(mean.value, items), least_p, 1)
    floor = least_p if method == "fixed-items" else p_without_runs
    p_value = np.clip(_student(mean.value, variance), floor, 1)
    return PairedTest(
        mean.value,
        *gap_interval(mean, variance, p_value, span, level, least_se),
        p_value=p_value,
        p_without_runs=p_without_runs,
        se_items=np.sqrt(items.value),
        se_runs=np.sqrt(variance.value - items.value),
        runs_vary=a.runs_vary | b.runs_vary,
        df=variance.df,
        n_items=mean.n_items,
        n_units=mean.n_units,
        exact=exact,
    )


def _draw_noise(a: ItemScores, b: ItemScores, shares: Floats) -> Variance:
    parts = np.where(shares > 0, (a.draw_variance, b.draw_variance), 0) * shares**2
    total, repeats = parts.sum((0, 2)), np.maximum(np.array((a.counts, b.counts)) - 1, 1)
    df = ratio(total**2, (parts**2 / repeats).sum((0, 2)), np.inf)
    return Variance(np.where(shares.any(1), total, np.nan), df)


def _floor(a: ItemScores, b: ItemScores, shares: Floats) -> Floats:
    """With unequal draws near 0 or 100%, the side with fewer may show none of its variance."""
    unequal = ((a.counts != b.counts) & (shares > 0)).any(1)
    if not unequal.any():
        return np.zeros(len(shares))
    return np.asarray(unequal * (pooled_variances(a, b) * shares**2).sum(1))


def _student(difference: Floats, variance: Variance) -> Floats:
    t = ratio(difference, np.sqrt(variance.value), np.inf)
    return np.where((difference == 0) | np.isnan(t), 1, t_two_sided(t, variance.df))


def _sign_flips(mean: Mean) -> tuple[Floats, Flags]:
    """The least p-value that the units' signs allow, and whether they were all listed."""
    differs = np.abs(mean.totals) > TIE
    differing = differs.sum(1)
    least_p, exact = np.exp2(1 - differing), (differing <= _EXACT_UP_TO) & (mean.n_units > 1)
    for m in set(differing[exact].tolist()) - {0}:
        alike = np.flatnonzero(exact & (differing == m))
        for rows in (alike[batch] for batch in batches(len(alike), 2 ** (m // 2 + 1))):
            as_large, larger = _tails(mean.totals[rows][differs[rows]].reshape(-1, m))
            p_value = as_large + np.where(mean.n_units[rows] >= _MID_P_FROM, larger, as_large)
            least_p[rows] = np.maximum(least_p[rows], p_value)
    return least_p, exact


def _tails(totals: Floats) -> list[Floats]:
    """For each row, the shares of all choices of sign whose sum reaches its own, and passes it."""
    totals = totals / np.abs(totals).sum(1, keepdims=True)
    left, right = (_signed_sums(half) for half in np.array_split(totals, 2, axis=1))
    # The halves meet in the middle. Sums lie within +-1, so rows set apart can share one search.
    rows = np.arange(len(totals))[:, None]
    wanted = np.abs(totals.sum(1, keepdims=True)) - left + 4 * rows
    found = (np.searchsorted((right + 4 * rows).ravel(), wanted + edge) for edge in (-1e-9, 1e-9))
    return [(rows + 1 - below / right.shape[1]).mean(1) for below in found]


def _signed_sums(totals: Floats) -> Floats:
    sums = np.zeros((len(totals), 1))
    for total in totals.T[:, :, None]:
        sums = np.hstack((sums - total, sums + total))
    return np.sort(sums)
