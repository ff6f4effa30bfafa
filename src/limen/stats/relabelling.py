"""Tests of some columns against the others, whose null is that each unit's are in random order.

A column is a draw or a run. A unit is an item, a cluster, or several of those. A statistic is a sum
over units, so a table of each unit's value under each split of the columns gives its whole law.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import special

from limen.stats.arrays import (
    TIE,
    Flags,
    Floats,
    Ints,
    batches,
    column_pairs,
    contrasts,
    ratio,
    splits_of,
    unit_totals,
)
from limen.stats.saddlepoint import upper_tail

SPLITS, FEW_SPLITS = 512, 32
"""At most so many stand for all: for a tail, and for a variance."""
_PLAINLY_ABOVE = 30
"""Where the normal law gives this many times the level, the true tail is not worked out."""


class Statistic(Protocol):
    def table(self, splits: Flags) -> Floats:
        """Units by splits. A split marks the columns of the later side."""

    def moments(self, n_later: int) -> tuple[float, float]:
        """The mean and variance of the sum over units."""

    def only(self, columns: Flags) -> Self: ...

    @property
    def varies(self) -> bool: ...


@dataclass(frozen=True)
class Difference:
    """The later columns' mean, less the others'."""

    values: Floats
    """Units by columns."""

    def table(self, splits: Flags) -> Floats:
        return self.values @ contrasts(splits).T

    def moments(self, n_later: int) -> tuple[float, float]:
        return 0.0, self._spread * (1 / n_later + 1 / (self.values.shape[1] - n_later))

    def only(self, columns: Flags) -> Self:
        return type(self)(self.values[:, columns])

    @property
    def varies(self) -> bool:
        return self._spread > TIE

    @cached_property
    def _spread(self) -> float:
        return float(self.values.var(axis=1, ddof=1).sum())


@dataclass(frozen=True)
class Energy:
    """Székely and Rizzo's (2004) distance: the mean across the sides, less the mean within them."""

    distances: Floats
    """Rows by pairs of columns, as `column_pairs` orders them."""
    unit: Ints | None = None
    """If given, each row's positive energy is squared, and then added to its unit's."""
    _moments: dict[int, tuple[float, float]] = field(default_factory=dict, init=False)

    def table(self, splits: Flags) -> Floats:
        one = len(splits) == 1  # a series asks for the same few, run after run
        return self._weighted(_weights_of(splits.tobytes()) if one else _pair_weights(splits))

    def _weighted(self, weights: Floats) -> Floats:
        if self.unit is None:
            return self.distances @ weights.T
        total = np.zeros((self.unit.max() + 1, len(weights)))
        for rows in batches(len(self.unit), len(weights)):
            squares = np.maximum(self.distances[rows] @ weights.T, 0) ** 2
            own = unit_totals(squares, self.unit[rows])
            total[: len(own)] += own
        return total

    def moments(self, n_later: int) -> tuple[float, float]:
        if n_later not in self._moments:
            table = self._weighted(_usual_weights(self._width, n_later))
            mean = 0.0 if self.unit is None else float(table.mean(axis=1).sum())
            self._moments[n_later] = mean, float(table.var(axis=1).sum())
        return self._moments[n_later]

    def only(self, columns: Flags) -> Self:
        left, right = column_pairs(len(columns))
        return type(self)(self.distances[:, columns[left] & columns[right]], self.unit)

    @cached_property
    def varies(self) -> bool:
        return bool((np.ptp(self.distances, axis=1) > TIE).any())

    @property
    def _width(self) -> int:
        return (1 + math.isqrt(1 + 8 * self.distances.shape[1])) // 2


@dataclass(frozen=True)
class Sum:
    """Statistics of the same units, each times its factor. Two weak signs then make one."""

    parts: Sequence[tuple[Statistic, float]]

    def table(self, splits: Flags) -> Floats:
        return np.asarray(sum(factor * part.table(splits) for part, factor in self.parts))

    def moments(self, n_later: int) -> tuple[float, float]:
        """As if the parts were independent, which they nearly are."""
        means, variances = np.array([part.moments(n_later) for part, _ in self.parts]).T
        factors = np.array([factor for _, factor in self.parts])
        return float(means @ factors), float(variances @ factors**2)

    def only(self, columns: Flags) -> Self:
        return type(self)([(part.only(columns), factor) for part, factor in self.parts])

    @property
    def varies(self) -> bool:
        return all(part.varies for part, _ in self.parts)


def _pair_weights(splits: Flags) -> Floats:
    left, right = column_pairs(splits.shape[1])
    later, across = splits[:, left], splits[:, left] != splits[:, right]
    kinds = across, later & ~across, ~later & ~across
    each = [ratio(kind, kind.sum(axis=1, keepdims=True), 0) for kind in kinds]
    within = each[1] + each[2]
    return each[0] - ratio(within, within.sum(axis=1, keepdims=True), 0)


@lru_cache(256)
def _weights_of(split: bytes) -> Floats:
    return _pair_weights(np.frombuffer(split, bool)[None])


@lru_cache(256)
def _usual_weights(width: int, n_later: int) -> Floats:
    return _pair_weights(splits_of(width, n_later, FEW_SPLITS))


class SplitTest(NamedTuple):
    signal: str
    statistic: Statistic
    later: Flags
    """The columns under test."""
    weight: float
    """Tests that can say anything share a false-alarm rate in this proportion."""
    allowance: float = 0
    """What a tolerated change could add to the statistic."""
    falls: float | None = None
    """Of a two-sided test, the part of its rate that goes to a fall."""
    counts: bool = True
    """False if the change is too small to matter, however sure."""
    unevenness: float = 1
    """How much more the statistic varies than relabelling says, if columns hold unequal draws."""
    prior: tuple[float, float] = (2, 1)
    """In a series: so many imagined runs, that vary so many times as much as draws explain."""
    degree: int = 1
    """The statistic grows as this power of a change's size; 0 if by no such law."""
    kind: str = "difference"
    """Tells a signal's tests apart."""


class SplitResult(NamedTuple):
    test: SplitTest
    effect: float
    """The statistic."""
    z: float
    """The same in standard deviations, from its mean."""
    share: float
    """The test's part of the false-alarm rate."""
    p_value: float
    """Of a change beyond the allowance, divided by that part."""


def outcomes(
    tests: Sequence[SplitTest],
    level: float,
    more_variance: Callable[[SplitTest], float] | None = None,
    tolerant: bool = True,
) -> list[SplitResult]:
    """Permutation tests (Pitman 1937), of those whose statistic varies.

    p = P(T >= mean + (observed - allowance - mean) / sqrt(widening)) / the test's part of the rate,
    where widening = unevenness + more variance / variance. A p far above `level` is only rough.
    """
    # Whether a statistic varies does not depend on the labels, so leaving it out is free (Tarone).
    telling = [test for test in tests if test.statistic.varies]
    total = sum(test.weight for test in telling)
    return [
        _outcome(test, level, test.weight / total, more_variance, test.allowance if tolerant else 0)
        for test in telling
    ]


def _outcome(
    test: SplitTest,
    level: float,
    share: float,
    more_variance: Callable[[SplitTest], float] | None,
    allowance: float,
) -> SplitResult:
    statistic, width, n_later = test.statistic, len(test.later), int(test.later.sum())
    own = statistic.table(test.later[None])
    effect, (mean, variance) = float(own.sum()), statistic.moments(n_later)
    # A split that chance seldom makes may be missing from the few that gave the variance.
    variance = max(variance, float((own * own).sum()) / SPLITS, TIE)
    way, part = 1, share
    if test.falls is not None:
        way, part = (-1, share * test.falls) if effect < 0 else (1, share * (1 - test.falls))

    def is_near(beyond: float) -> bool:
        rough = special.ndtr(-beyond / math.sqrt(variance))
        return beyond > 0 and bool(rough <= _PLAINLY_ABOVE * level * part)

    excess, widening = way * effect - allowance, test.unevenness
    if more_variance and is_near(excess - mean):
        widening += more_variance(test) / variance
    beyond = (excess - mean) / math.sqrt(widening) if test.counts else -math.inf
    p = float(special.ndtr(-beyond / math.sqrt(variance)))
    if is_near(beyond):
        table = statistic.table(splits_of(width, n_later, SPLITS))
        table = way * (np.hstack([own, table]) if table.shape[1] == SPLITS else table)
        centre = float(table.mean(axis=1).sum())
        p = upper_tail(table, centre + (excess - centre) / math.sqrt(widening))
    z = (way * effect - mean) / math.sqrt(variance)
    return SplitResult(test, effect, z, share, min(1.0, p / part))


def unevenness(noise: Floats, splits: Flags) -> list[float]:
    """For each split, Welch's (1947) variance over the pooled one, and at least 1.

    It = sum of c^2 x noise / (sum of c^2 x mean noise), with c the split's contrast. `noise` is
    each column's sum of 1 / draws over the items that it has.
    """
    squares = contrasts(splits) ** 2
    times = ratio(squares @ noise, squares.sum(axis=1) * noise.mean(), 1)
    return [max(1.0, one) for one in times.tolist()]
