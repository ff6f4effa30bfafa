"""Each model's item means, and what reruns add to their uncertainty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from limen.stats.arrays import TIE, Flags, Floats, Ints, ratio, unit_totals

_PLAINLY_VARY = 0.05
"""The usual level. It only decides whether a side that ran once borrows the other's noise."""


class Variance(NamedTuple):
    """An estimate for each model or pair, with its degrees of freedom."""

    value: Floats
    df: Floats


class RunNoise(NamedTuple):
    """Whole runs rising and falling together, as a variance of each model's score."""

    excess: Floats
    """The unbiased estimate, which may be negative."""
    observed: Floats
    """The runs' own spread, before the part that item-level noise explains is taken away."""
    df: Floats


class ItemScores(NamedTuple):
    """The first axis of each array is the model, and a second is the item."""

    means: Floats
    """NaN for an item with no scored draw."""
    counts: Ints
    squares: Floats
    """The sum of each item's squared residuals."""
    draw_variance: Floats
    """What draw noise adds to each item's mean; NaN for a model without repeats."""
    run_excess: Floats
    run_observed: Floats
    run_df: Floats
    run_weight: Floats
    """The share of one run's variance that reaches the score: 1/k for k runs, and 0 if unknown."""

    def take(self, models: Ints) -> "ItemScores":
        return ItemScores(*(field[models] for field in self))

    def scaled(self, factors: Floats) -> "ItemScores":
        """As if each model's scores were multiplied by its factor."""
        by_item, squared = factors[:, None], factors**2
        return self._replace(
            means=self.means * by_item,
            squares=self.squares * by_item**2,
            draw_variance=self.draw_variance * by_item**2,
            run_excess=self.run_excess * squared,
            run_observed=self.run_observed * squared,
        )

    @property
    def runs(self) -> RunNoise:
        return RunNoise(self.run_excess, self.run_observed, self.run_df)

    @property
    def runs_vary(self) -> Flags:
        return self.runs_vary_at(_PLAINLY_VARY)

    def runs_vary_at(self, level: float) -> Flags:
        """Whether the runs' spread is past what draws explain, by a chi-squared test."""
        excess, observed, df = self.runs
        statistic = df * ratio(observed, np.maximum(observed - excess, 0), np.inf)
        return np.asarray((excess > 0) & (special.chdtrc(df, statistic) < level))


def item_scores(values: Floats, clusters: Ints | None = None) -> ItemScores:
    """Moment estimates of the draw and run components (Searle, Casella and McCulloch 1992).

    From values[model, item, run], with NaN where there is none. An item's draw variance = s^2 / k.
    On a full table the run component = (MS_run - MS_residual) / (n k).
    """
    return ItemScores(*map(np.array, zip(*(_of_model(y, clusters) for y in values), strict=True)))


def residuals_of(values: Floats, scored: Flags, means: Floats) -> Floats:
    """The within transformation (Wooldridge 2010, chapter 10): r = y - its item's mean, or 0."""
    residuals = np.where(scored, values - means[:, None], 0)
    residuals[np.abs(residuals) < 1e-13 * np.abs(means[:, None])] = 0  # rounding, not noise
    return residuals


def with_runs(items: Variance, runs: Sequence[RunNoise]) -> Variance:
    """Add the positive run components, with Satterthwaite's (1946) degrees of freedom.

    df = total^2 / (items^2 / df_items + sum of min(2 excess^2, (1 + 1/df^2) observed^2) / df).

    A small excess is mostly chance, and costs few of them. A large one costs those of the runs'
    own spread, and more where there are only two or three runs.
    """
    total, satterthwaite_denominator = items.value, items.value**2 / items.df
    for excess, observed, df in runs:
        positive = np.maximum(excess, 0)
        total = total + positive
        cost = np.minimum(2 * positive**2, (1 + df**-2.0) * observed**2) / df
        satterthwaite_denominator = satterthwaite_denominator + cost
    df = np.maximum(1, ratio(total**2, satterthwaite_denominator))
    return Variance(total, np.where(total > items.value, df, items.df))


def with_runs_of(items: Variance, a: ItemScores, b: ItemScores) -> Variance:
    """`with_runs` (Satterthwaite 1946) for a pair's gap: total = items + A's runs + B's runs.

    A side that ran once is taken to vary like the other, if that one plainly varies.
    """

    def noise(own: ItemScores, other: ItemScores) -> RunNoise:
        times = 1 + ratio(own.runs_vary & (other.run_weight == 0), own.run_weight, 0)
        return RunNoise(own.run_excess * times, own.run_observed * times, own.run_df)

    return with_runs(items, (noise(a, b), noise(b, a)))


def pooled_variances(a: ItemScores, b: ItemScores) -> Floats:
    """Of each item's difference, if its draws were dealt at random (Mantel and Haenszel 1959).

    With s^2 the variance of both sides' draws taken together, variance = (1 / k_a + 1 / k_b) s^2.
    It is 0 for an item that one side lacks.
    """
    inverse = ratio(a.counts + b.counts, a.counts * b.counts, 0)
    squares = (a.squares + b.squares) * inverse + (a.means - b.means) ** 2
    return np.where(inverse > 0, ratio(squares, a.counts + b.counts - 1), 0)


def least_p_of_draws(a: ItemScores, b: ItemScores, where: Flags | bool) -> Floats:
    """However steady, a gap needs enough draws that differ.

    As in the sign test (Dixon and Mood 1946), with m pairs of draws on such items, p = 2^(1 - m).
    """
    differs = (np.abs(a.means - b.means) > TIE) & where
    return np.asarray(np.exp2(1 - np.minimum(a.counts, b.counts).sum(1, where=differs)))


_NO_RUNS = 0.0, 0.0, 1.0, 0.0
"""Excess, spread, degrees of freedom and weight that add nothing to any sum."""


def _of_model(values: Floats, clusters: Ints | None) -> tuple[Floats | Ints | float, ...]:
    scored = ~np.isnan(values)
    counts = scored.sum(1)
    means = ratio(values.sum(1, where=scored), counts)
    repeats = np.maximum(counts - 1, 0)
    if not repeats.any():
        return means, counts, np.zeros_like(means), np.full_like(means, np.nan), *_NO_RUNS
    residuals = residuals_of(values, scored, means)
    scaled = residuals * np.sqrt(ratio(1, counts * repeats, 0))[:, None]
    by_item = (unit_totals(scaled, clusters) ** 2).sum(1)
    if clusters is not None:
        by_item = ratio(by_item, unit_totals(repeats > 0, clusters), 0)[clusters]
    # An item drawn once is taken to be as noisy as the others' single draws.
    by_item[repeats == 0] = np.mean((by_item * counts)[repeats > 0])
    squares = np.einsum("ij,ij->i", residuals, residuals)
    return means, counts, squares, by_item, *_run_noise(residuals, scored, counts, clusters)


def _run_noise(
    residuals: Floats, scored: Flags, counts: Ints, clusters: Ints | None
) -> tuple[float, float, float, float]:
    """From products of different units' residuals in one run, which only a run effect inflates."""
    repeats = np.maximum(counts - 1, 0)
    concentration = float((unit_totals(repeats / repeats.sum(), clusters) ** 2).sum())
    if concentration > 1 - 1e-9:  # one unit holds every repeat
        return _NO_RUNS
    shares = ratio(scored, counts[:, None], 0)
    centring = np.diag(scored.sum(0)) - shares.T @ scored
    size = float((centring**2).sum())
    across = float((residuals.sum(0) ** 2).sum())
    within = float((unit_totals(residuals, clusters) ** 2).sum())
    weight = float(((shares.sum(0) / np.count_nonzero(counts)) ** 2).sum())
    beyond = across - within if abs(across - within) > 1e-9 * within else 0.0
    excess = weight * beyond / (size * (1 - concentration))
    return excess, weight * across / size, float(repeats.sum()) ** 2 / size, weight
