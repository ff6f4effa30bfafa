"""Gaps on a fixed set of items, where only the draws are random. It takes many pairs at once."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from limen.stats.arrays import Flags, Floats, Ints, ratio, shares_of, unit_totals
from limen.stats.distributions import t_critical, t_two_sided
from limen.stats.scores import (
    ItemScores,
    Variance,
    least_p_of_draws,
    pooled_variances,
    with_runs_of,
)

_RUNS_VARY = 0.005
"""For each side. Runs seldom vary, and allowing for it always would cost a fifth of the power."""


class MarginTest(NamedTuple):
    """An array with one entry for each pair, or one pair's numbers. NaN is no value."""

    difference: Any
    """The mean over shared items of A's score less B's."""
    reach: Any
    """How far either side of it the truth may lie, allowing for rare draws not yet seen."""
    half_width: Any
    """How far from zero it must lie for a gap to be shown."""
    p_value: Any
    """Two-sided."""
    p_without_runs: Any
    variance: Any
    draw_weight: Any
    """The most that one draw moves the difference."""
    runs_vary: Any

    def each(self) -> list["MarginTest"]:
        return [MarginTest(*row) for row in zip(*(field.tolist() for field in self), strict=True)]


def margin_test(
    a: ItemScores,
    b: ItemScores,
    *,
    level: float = 0.95,
    span: Floats | float = 1.0,
    where: Flags | bool = True,
    weights: Floats | None = None,
    design_effect: Floats | float = 1.0,
) -> MarginTest:
    """A score interval to set against a margin, and Mantel and Haenszel's (1959) test of no gap.

    As in Wilson's (1927) interval, the variance is that at the interval's end. The way there is
    taken to be made of worst-case draws, such as rare failures that this sample missed. So
    reach^2 = z^2 (variance + reach x draw_weight), where draw_weight = span / (n k).

    Args:
        a, b: row i of one is tested against row i of the other.
        level: of the interval.
        span: the range of a score.
        where: [pair, item], the items that take part.
        weights: of each item in the mean. By default they weigh alike.
        design_effect: by how much items that share their draws' noise raise its variance.

    >>> from limen.stats.scores import item_scores
    >>> steady = item_scores(np.ones((1, 100, 2)))
    >>> test = margin_test(steady, steady).each()[0]
    >>> test.difference, round(test.reach, 4), test.p_value
    (0.0, 0.0192, 1.0)
    """
    differences = np.where(where, a.means - b.means, np.nan)
    shares = shares_of(differences, weights)
    # Rounding here keeps an exact tie a tie, in whatever order the floats were added.
    difference = np.round(_mean(differences, shares), 12) + 0.0
    of_draws = design_effect * _draw_variance(a, b, differences - difference[:, None], shares).value
    runs_vary = a.runs_vary_at(_RUNS_VARY) | b.runs_vary_at(_RUNS_VARY)
    # The scores are bounded, so only the runs' part costs degrees of freedom.
    both = with_runs_of(Variance(of_draws, np.full_like(of_draws, np.inf)), a, b)
    variance, df = np.where(runs_vary, both.value, of_draws), np.where(runs_vary, both.df, np.inf)
    least = np.maximum(of_draws, design_effect * (pooled_variances(a, b) * shares**2).sum(1))
    se, t = np.sqrt(least + variance - of_draws), t_critical(1 - level, df)
    p_values = t_two_sided(ratio(difference, [se, np.sqrt(least)], 0), [df, df + np.inf])
    p_value, p_without_runs = np.fmin(np.maximum(p_values, least_p_of_draws(a, b, where)), 1)
    draw_weight = span * ratio(shares**2, np.minimum(a.counts, b.counts), 0).sum(1)
    reach = _reach(t * t * variance, t_critical(1 - level, np.inf) ** 2 * draw_weight)
    return MarginTest(
        difference, reach, t * se, p_value, p_without_runs, variance, draw_weight, runs_vary
    )


def shared_noise(
    a: ItemScores, b: ItemScores, clusters: Ints, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Kish's (1965) design effect on the draws' noise, and a chi-squared test that it is over 1.

    effect = the variance with each cluster's residuals summed / that with every item by itself.
    `a` and `b` are from `item_scores` with these clusters.
    """
    shares = shares_of(a.means - b.means, weights)
    residuals = np.nan_to_num(a.means - b.means - _mean(a.means - b.means, shares)[:, None])
    alone = _draw_parts(a, b, residuals, shares)
    of_repeats = ((a.draw_variance + b.draw_variance) * shares**2).sum(1, where=shares > 0)
    of_singles = (unit_totals((residuals * shares).T, clusters) ** 2).sum(0)
    effect = ratio(np.where(np.isnan(of_repeats), of_singles, of_repeats), alone.sum(1), 1)
    df = ratio(alone.sum(1) ** 2, (unit_totals(alone.T, clusters) ** 2).sum(0), 1)
    return effect, special.chdtrc(df, df * effect)


def growth_to_settle(test: MarginTest, width: float, level: float) -> float:
    """By what factor the draws must grow for reach + half_width to fall to `width`.

    Variances and draw_weight fall as 1 / factor (Cochran 1977, chapter 4). With x = factor^-0.5,
    that is r^2 = z^2 x^2 (variance + r draw_weight) at r = width - x half_width, solved by
    bisection.
    """
    squared = t_critical(1 - level, np.inf) ** 2
    enough, short = 0.0, 1.0
    for _ in range(40):
        x = (enough + short) / 2
        reach = _reach(squared * x * x * test.variance, squared * x * x * test.draw_weight)
        enough, short = (x, short) if reach + x * test.half_width <= width else (enough, x)
    return float(ratio(1, enough**2, np.inf))


class MeanRatio(NamedTuple):
    """Each has one entry for each pair."""

    mean_a: Floats
    mean_b: Floats
    factor: Floats
    """The ratio's interval runs from mean_a / mean_b over this, to mean_a / mean_b times it."""
    n_items: Floats


def mean_ratio(
    a: ItemScores, b: ItemScores, level: float = 0.95, weights: Floats | None = None
) -> MeanRatio:
    """The ratio of two positive means, by the delta method on its logarithm (Katz 1978).

    The variance of log(mean_a / mean_b) is that of a / mean_a - b / mean_b, with the runs' part,
    since a whole run is often slow. factor = exp(t se).
    """
    shares = shares_of(a.means - b.means, weights)
    mean_a, mean_b = _mean(a.means, shares), _mean(b.means, shares)
    a, b = a.scaled(ratio(1, mean_a, 0)), b.scaled(ratio(1, mean_b, 0))
    variance = with_runs_of(_draw_variance(a, b, a.means - b.means, shares), a, b)
    half_width = t_critical(1 - level, variance.df) * np.sqrt(variance.value)
    n_items = np.count_nonzero(shares, axis=1)
    return MeanRatio(mean_a, mean_b, np.exp(np.where(n_items > 1, half_width, np.nan)), n_items)


def _mean(by_item: Floats, shares: Floats) -> Floats:
    return np.where(shares.any(1), (by_item * shares).sum(1, where=shares > 0), np.nan)


def _draw_parts(a: ItemScores, b: ItemScores, residuals: Floats, shares: Floats) -> Floats:
    """Where a side lacks repeats, all of an item's own difference is taken for draw noise."""
    within = sum(ratio(side.squares, side.counts * (side.counts - 1), 0) for side in (a, b))
    own = np.where(np.minimum(a.counts, b.counts) > 1, within, residuals**2)
    return np.asarray(np.where(shares > 0, own, 0) * shares**2)


def _draw_variance(a: ItemScores, b: ItemScores, residuals: Floats, shares: Floats) -> Variance:
    parts = _draw_parts(a, b, residuals, shares)
    total, repeats = parts.sum(1), np.maximum(np.minimum(a.counts, b.counts) - 1, 1)
    return Variance(total, ratio(total**2, (parts**2 / repeats).sum(1), np.inf))


def _reach(squared_half_width: Floats, allowance: Floats) -> Floats:
    return np.asarray(allowance / 2 + np.sqrt(allowance**2 / 4 + squared_half_width))
