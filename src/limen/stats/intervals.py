"""A mean over items, and intervals for a score and for a gap. Each works on many rows at once."""

from typing import NamedTuple

import numpy as np
from scipy import special

from limen.stats.arrays import Floats, Ints, ratio, unit_totals
from limen.stats.distributions import t_critical
from limen.stats.scores import ItemScores, Variance, with_runs


class Mean(NamedTuple):
    """For each row, a mean over items. A unit is a cluster or, without clusters, an item."""

    value: Floats
    n_items: Ints
    n_units: Ints
    totals: Floats
    """[row, unit]: each unit's sum."""
    variance: Variance
    """From sampling the units; NaN below two of them."""
    skew: Floats
    """How fast that variance grows with the mean."""


def mean_of(by_item: Floats, clusters: Ints | None = None, weights: Floats | None = None) -> Mean:
    """A mean with Bell and McCaffrey's (2002) cluster-robust variance.

    From by_item[row, item], with NaN for an item that takes no part. With r a unit's summed
    residual and m its size, variance = sum of r^2 / (1 - m / n), over n^2. It has
    n^2 / sum of m^2 - 1 degrees of freedom. For single items these are s^2 / n and n - 1.
    With a weight for each item, m and n are sums of weights, and for the degrees of freedom sums of
    their squares (Satterthwaite 1946).
    """
    present = ~np.isnan(by_item)
    weighed = present if weights is None else present * weights
    values, n = np.where(present, by_item, 0), weighed.sum(1)
    values = values if weights is None else values * weights
    # Rounding here keeps an exact tie a tie, in whatever order the floats were added.
    value = np.round(ratio(values.sum(1), n), 12) + 0.0
    totals, sizes = unit_totals(values.T, clusters).T, unit_totals(weighed.T, clusters).T
    n_units, residuals = np.count_nonzero(sizes, axis=1), totals - sizes * value[:, None]
    squares = ratio(residuals**2, 1 - ratio(sizes, n[:, None]))
    spread = np.where(n_units > 1, squares.sum(1), np.nan)
    noise = sizes if weights is None else unit_totals((weighed**2).T, clusters).T
    n_effective = ratio(noise.sum(1) ** 2, (noise * noise).sum(1))
    variance = Variance(ratio(spread, n**2), np.maximum(1, n_effective - 1))
    skew = ratio((squares * residuals).sum(1), spread * n, 0)
    return Mean(value, present.sum(1), n_units, totals, variance, skew)


def gap_interval(
    mean: Mean,
    variance: Variance,
    p_value: Floats,
    span: Floats | float,
    level: float,
    least_se: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """Student's interval, with Wilson's (1927) allowance for skew and for items not yet seen.

    With half_width = t se and skew_shift = t^2 skew / 2, the end away from zero lies at
    skew_shift + sqrt(skew_shift^2 + half_width^2). A share z^2 / (n + z^2) of units may be unlike
    any seen, so no interval has zero width. It excludes zero exactly when p <= 1 - level. Scores
    lie in a range of `span`. The half-width is at least z least_se.
    """
    gap, t = mean.value, t_critical(1 - level, variance.df)
    z = round(float(special.ndtri((1 + level) / 2)), 6)  # as tables give it
    half_width = np.maximum(t * np.sqrt(variance.value), t_critical(1 - level, np.inf) * least_se)
    skew_shift = np.maximum(0, t * t / 2 * np.sign(gap) * mean.skew)
    unseen, shown = z * z / (mean.n_units + z * z), p_value <= 1 - level
    least_inward = np.where(shown, unseen * np.abs(gap), np.maximum(unseen * span, np.abs(gap)))
    inward = np.maximum(half_width, least_inward)
    outward = np.maximum(skew_shift + np.hypot(skew_shift, half_width), ~shown * unseen * span)
    below, above = np.where(gap >= 0, (inward, outward), (outward, inward))
    return np.maximum(gap - below, -span), np.minimum(gap + above, span)


def score_interval(
    mean: Mean, scores: ItemScores, graded: bool, level: float = 0.95
) -> tuple[Floats, Floats]:
    """Student's interval for graded scores, and Agresti and Coull's (1998) for verdicts.

    The second is c +- t sqrt(c (1 - c) / (m + t^2)), where c = (m p + t^2 / 2) / (m + t^2), at
    the effective size m = p (1 - p) / variance (Korn and Graubard 1998).
    """
    variance, df = with_runs(mean.variance, [scores.runs])
    score, t = mean.value, t_critical(1 - level, df)
    if graded:
        return score - t * np.sqrt(variance), score + t * np.sqrt(variance)
    # Items that all score alike show no variance, and then count once each.
    n_effective = np.where(variance <= 1e-18, mean.n_units, ratio(score * (1 - score), variance))
    n_effective = np.minimum(n_effective, scores.counts.sum(1))
    centre = (score * n_effective + t * t / 2) / (n_effective + t * t)
    half_width = t * np.sqrt(centre * (1 - centre) / (n_effective + t * t))
    return np.maximum(0, centre - half_width), np.minimum(1, centre + half_width)
