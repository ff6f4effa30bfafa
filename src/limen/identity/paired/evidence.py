"""Whether two sides differ at all, and whether they differ by more than the tolerance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limen.identity.paired.layout import Layout
from limen.identity.paired.permutation import Null
from limen.identity.paired.share import Matches, count_matches
from limen.identity.paired.sketch import Sketches
from limen.identity.paired.statistics import block_sums
from limen.stats.arrays import Floats

FINEST_CAUTION = 1e-5
"""Resolving a lower level would take seconds of relabelling."""


@dataclass(frozen=True)
class Evidence:
    """One split of the draws, tested at `level`. Each p-value is worked out when first needed."""

    matches: Matches
    observed: Floats
    null: Null
    level: float
    tolerance: float
    caution: float = 1
    """An alarm needs a p-value this many times below `level`. Between the two lies doubt."""

    @property
    def alarm_level(self) -> float:
        return max(self.level / self.caution, min(self.level, FINEST_CAUTION))

    @cached_property
    def p_any_change(self) -> float:
        """Exact if one producer wrote both sides."""
        return self.null.p_value(self.observed, self.alarm_level)

    @cached_property
    def allowance(self) -> Floats:
        """The most that the tolerated responses could add to each statistic."""
        rows = self.matches.tolerated(self.tolerance) * self.matches.n_rows
        return np.array([rows * rows, rows])

    @cached_property
    def p_value(self) -> float:
        """The sides must differ, and the changed share or a statistic must pass the tolerance."""
        if not self.allowance.any():
            return self.p_any_change
        by_statistics = self.null.p_value(self.observed - self.allowance, self.alarm_level)
        by_share = self.matches.p_beyond(self.tolerance)
        if by_statistics <= by_share:
            return by_statistics
        return max(by_share, self.p_any_change)

    @property
    def is_substituted(self) -> bool:
        return self.p_value <= self.alarm_level

    @property
    def is_borderline(self) -> bool:
        """Something changed, and the estimate is past the tolerance, though not surely."""
        past = self.matches.can_estimate and self.matches.share > self.tolerance
        return past and not self.is_substituted and self.p_any_change <= self.level


def weigh(
    layout: Layout, sketches: Sketches, level: float, tolerance: float, seed: tuple[object, ...]
) -> Evidence:
    sums = block_sums(layout, sketches)
    observed, null = sums.observed(layout.is_suspect), Null(sums, layout.n_suspect, seed)
    return Evidence(count_matches(layout), observed, null, level, tolerance)
