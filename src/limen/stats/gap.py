"""Tests and intervals for a mean over items, allowing for clusters and for whole runs that vary."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limen.stats.arrays import Floats, Ints, sign
from limen.stats.distributions import t_critical, t_two_sided
from limen.stats.scores import RunNoise, Scores, Variance, unit_totals, with_runs

EXACT_UP_TO = 24
"""With this few units that differ, the sign-flip distribution is enumerated."""
_FULL_P_BELOW = 20
_Z_SQUARED = 1.959964**2


class Mean(NamedTuple):
    """A mean over items, with its variance from sampling them."""

    value: float
    n_items: int
    n_units: int
    differing: int
    """Units whose sum is not zero."""
    totals: Floats
    """Those sums, if they are few enough to enumerate."""
    variance: Variance | None
    """None below two units."""
    tilt: float = 0.0
    """How fast that variance grows with the mean. Skewed data need a longer arm on one side."""


class GapTest(NamedTuple):
    mean: Mean
    runs: tuple[RunNoise, ...]
    variance: Variance | None
    p_value: float
    p_items: float
    exact: bool


def mean_of(by_item: Floats, clusters: Ints | None) -> Mean:
    """NaN marks an item that takes no part."""
    present = ~np.isnan(by_item)
    totals = by_item[present]
    n = len(totals)
    # Rounding here keeps an exact tie a tie, in whatever order the floats were added.
    value = round(float(totals.sum()) / n, 12) + 0.0 if n else math.nan
    sizes: Floats | float = 1.0
    effective = float(n)
    if clusters is not None and n:
        sizes = np.bincount(clusters[present]).astype(float)
        totals, sizes = unit_totals(totals, clusters[present])[sizes > 0], sizes[sizes > 0]
        effective = n * n / float(sizes @ sizes)
    nonzero = totals[np.abs(totals) > 1e-12]
    counts = (n, len(totals), len(nonzero), nonzero[:EXACT_UP_TO].copy())
    if len(totals) < 2:
        return Mean(value, *counts, None)
    residuals = totals - sizes * value
    # Bell and McCaffrey's correction; for single items it is the usual n - 1.
    squares = residuals * residuals / (1 - sizes / n)
    spread = float(squares.sum())
    tilt = float(squares @ residuals) / (spread * n) if spread else 0.0
    return Mean(value, *counts, Variance(spread / n**2, max(1.0, effective - 1)), tilt)


def gap_test(differences: Floats, clusters: Ints | None, runs: Sequence[RunNoise]) -> GapTest:
    mean = mean_of(differences, clusters)
    if mean.variance is None:
        return GapTest(mean, tuple(runs), None, 1.0, 1.0, False)
    exact = mean.differing <= EXACT_UP_TO
    least = 2.0 ** (1 - mean.differing)
    if exact:
        least = max(least, _sign_flip_p(mean.totals, mid=mean.n_units >= _FULL_P_BELOW))
    variance = with_runs(mean.variance, runs)
    p_items = min(1.0, max(least, _t_p(mean.value, mean.variance)))
    p_value = max(p_items, _t_p(mean.value, variance))
    return GapTest(mean, tuple(runs), variance, p_value, p_items, exact)


def pair_runs(a: Scores, b: Scores) -> tuple[RunNoise, ...]:
    """A side that ran once is taken to vary like the other, if that one plainly varies."""
    runs = tuple(side.runs for side in (a, b) if side.runs)
    if len(runs) == 1 and runs[0].beyond_chance:
        both = 1 + 1 / runs[0].weight
        return (RunNoise(runs[0].excess * both, runs[0].observed * both, runs[0].df),)
    return runs


def draw_variance(a: Scores, b: Scores) -> Variance | None:
    """The gap's variance from draw noise inside the shared items."""
    if a.draw_variance is None or b.draw_variance is None:
        return None
    shared = (a.counts > 0) & (b.counts > 0)
    parts = np.concatenate((a.draw_variance[shared], b.draw_variance[shared]))
    dfs = np.maximum(np.concatenate((a.counts[shared], b.counts[shared])) - 1, 1)
    total, doubt = float(parts.sum()), float(parts @ (parts / dfs))
    return Variance(total / max(1, int(shared.sum())) ** 2, total**2 / doubt if doubt else 1e9)


def these_items_p(test: GapTest, a: Scores, b: Scores, draws: Variance) -> float:
    """Against rerun noise alone. However steady, a gap needs enough draws that differ."""
    differing = np.minimum(a.counts, b.counts)[np.abs(a.means - b.means) > 1e-12].sum()
    least = 2.0 ** (1 - int(differing))
    return min(1.0, max(least, _t_p(test.mean.value, with_runs(draws, test.runs))))


def gap_interval(test: GapTest, span: float) -> tuple[float, float] | None:
    """The 95% interval of a gap between scores whose range is `span`."""
    if test.variance is None:
        return None
    gap, units = test.mean.value, test.mean.n_units
    t = t_critical(0.05, test.variance.df)
    arm = t * math.sqrt(test.variance.value)
    # As in Wilson's interval: a gap made of few events may be much larger than it looks.
    lean = max(0.0, t * t / 2 * sign(gap) * test.mean.tilt)
    outward = lean + math.hypot(lean, arm)
    # Items unlike any seen may still be this common, so no interval has zero width.
    unseen = _Z_SQUARED / (units + _Z_SQUARED)
    if test.p_value <= 0.05:
        inward = max(arm, unseen * abs(gap))
    else:
        inward, outward = max(arm, unseen * span, abs(gap)), max(outward, unseen * span)
    below, above = (inward, outward) if gap >= 0 else (outward, inward)
    return max(gap - below, -span), min(gap + above, span)


def score_interval(mean: Mean, scores: Scores, graded: bool) -> tuple[float, float] | None:
    """Student's interval for graded scores; for verdicts, Agresti and Coull's."""
    if mean.variance is None:
        return None
    variance = with_runs(mean.variance, [scores.runs] if scores.runs else [])
    score, t = mean.value, t_critical(0.05, variance.df)
    if graded:
        return score - t * math.sqrt(variance.value), score + t * math.sqrt(variance.value)
    spread = score * (1 - score)
    worth = spread / variance.value if spread and variance.value > 1e-18 else mean.n_units
    worth = min(worth, int(scores.counts.sum()))
    centre = (score * worth + t * t / 2) / (worth + t * t)
    arm = t * math.sqrt(centre * (1 - centre) / (worth + t * t))
    return max(0.0, centre - arm), min(1.0, centre + arm)


def _t_p(value: float, variance: Variance) -> float:
    if not value or not variance.value:
        return float(not value)
    return t_two_sided(value / math.sqrt(variance.value), variance.df)


def _sign_flip_p(totals: Floats, mid: bool) -> float:
    """Over all 2^m choices of sign, met in the middle. `mid` counts a tie as half."""
    observed, slack = abs(float(totals.sum())), 1e-9 * float(np.abs(totals).sum())
    left, right = (_signed_sums(part) for part in np.array_split(totals, 2))
    reach, beyond = (
        len(left) * len(right) - int(np.searchsorted(right, observed + edge - left).sum())
        for edge in (-slack, slack)
    )
    return min(1.0, (reach + (beyond if mid else reach)) / (len(left) * len(right)))


def _signed_sums(totals: Floats) -> Floats:
    sums = np.zeros(1)
    for total in totals.tolist():
        sums = np.concatenate((sums - total, sums + total))
    return np.sort(sums)
