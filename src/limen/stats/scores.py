"""One model's item means, and what reruns add to their uncertainty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limen.stats.arrays import Floats, Ints
from limen.stats.distributions import gamma_tail
from limen.stats.order import ratio


class RunNoise(NamedTuple):
    """Whole runs rising and falling together, as a variance of the model's score."""

    excess: float
    """The unbiased estimate, which may be negative."""
    observed: float
    """The runs' own spread, before the part that item-level noise explains is taken away."""
    df: float
    weight: float = 1.0
    """The share of one run's variance that reaches the score: 1/k for k full runs."""

    @property
    def beyond_chance(self) -> bool:
        expected = self.observed - self.excess
        if self.excess <= 0 or expected <= 0:
            return self.excess > 0
        return gamma_tail(self.df / 2, self.df / 2 * self.observed / expected) < 0.05


class Scores(NamedTuple):
    means: Floats
    """NaN for an item with no scored draw."""
    counts: Ints
    draw_variance: Floats | None
    """What draw noise adds to each item's mean; None without repeats."""
    runs: RunNoise | None


class Variance(NamedTuple):
    value: float
    df: float


def summarise(values: Floats, clusters: Ints | None) -> Scores:
    """From values[item, run], with NaN where there is none."""
    scored = ~np.isnan(values)
    counts = scored.sum(1)
    means = ratio(values.sum(1, where=scored), counts)
    repeats = np.maximum(counts - 1, 0)
    if not repeats.any():
        return Scores(means, counts, None, None)
    residuals = residuals_of(values, scored, means)
    scaled = residuals * np.sqrt(ratio(1, counts * repeats, 0))[:, None]
    by_item = (unit_totals(scaled, clusters) ** 2).sum(1)
    if clusters is not None:
        by_item = ratio(by_item, unit_totals(repeats > 0, clusters), 0)[clusters]
    # An item drawn once is taken to be as noisy as the others' single draws.
    by_item[repeats == 0] = np.mean((by_item * counts)[repeats > 0])
    return Scores(means, counts, by_item, _run_noise(residuals, scored, counts, clusters))


def residuals_of(values: Floats, scored: Ints, means: Floats) -> Floats:
    """Each scored value less its item's mean, and 0 for the rest."""
    residuals = np.where(scored, values - means[:, None], 0)
    residuals[np.abs(residuals) < 1e-13 * np.abs(means[:, None])] = 0  # rounding, not noise
    return residuals


def unit_totals(by_item: Floats | Ints, clusters: Ints | None) -> Floats | Ints:
    """Sums over each cluster's items. Without clusters, each item is its own."""
    if clusters is None:
        return by_item
    if by_item.ndim == 1:
        return np.bincount(clusters, by_item)
    return np.column_stack([np.bincount(clusters, column) for column in by_item.T])


def with_runs(items: Variance, runs: Sequence[RunNoise]) -> Variance:
    """Add the run components that are positive, with Satterthwaite's degrees of freedom.

    A small excess is mostly chance, and costs few of them. A large one costs those of the runs'
    own spread, and more where there are only two or three runs.
    """
    runs = [run for run in runs if run.excess > 0]
    if not runs:
        return items
    excess = sum(run.excess for run in runs)
    doubt = sum(min(2 * r.excess**2, (1 + r.df**-2) * r.observed**2) / r.df for r in runs)
    total = items.value + excess
    return Variance(total, max(1.0, total**2 / (items.value**2 / items.df + doubt)))


def _run_noise(
    residuals: Floats, scored: Ints, counts: Ints, clusters: Ints | None
) -> RunNoise | None:
    """From products of different units' residuals in one run, which only a run effect inflates."""
    repeats = np.maximum(counts - 1, 0)
    concentration = float((unit_totals(repeats / repeats.sum(), clusters) ** 2).sum())
    if concentration > 1 - 1e-9:
        return None
    shares = ratio(scored, counts[:, None], 0)
    centring = np.diag(scored.sum(0)) - shares.T @ scored
    size = float((centring**2).sum())
    across = float((residuals.sum(0) ** 2).sum())
    within = float((unit_totals(residuals, clusters) ** 2).sum())
    weight = float(((shares.sum(0) / np.count_nonzero(counts)) ** 2).sum())
    beyond = across - within if abs(across - within) > 1e-9 * within else 0.0
    return RunNoise(
        excess=weight * beyond / (size * (1 - concentration)),
        observed=weight * across / size,
        df=float(repeats.sum()) ** 2 / size,
        weight=weight,
    )
