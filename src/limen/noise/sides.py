"""Each model's scores as the claims need them: as they stand, and with the gaps filled."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from limen.document.base import Counted
from limen.document.measure import Measure
from limen.document.options import ReportOptions
from limen.stats.arrays import Flags, Floats, Ints
from limen.stats.scores import Scores, summarise
from limen.table.draws import LABEL_PREFIX
from limen.table.matrix import TaskMatrix


@dataclass(frozen=True, eq=False)
class Side:
    values: Floats
    """[item, run]."""
    holes: Flags
    """Its errored draws."""
    clusters: Ints | None
    measure: Measure

    @cached_property
    def scores(self) -> Scores:
        return summarise(self.values, self.clusters)

    @cached_property
    def logged(self) -> Flags:
        return np.asarray((self.scores.counts > 0) | self.holes.any(1))

    @cached_property
    def lacking(self) -> Flags:
        """Items that it never ran, or errored on."""
        return np.asarray((self.scores.counts == 0) | self.holes.any(1))

    @cached_property
    def least(self) -> Scores:
        return self._filled(self.measure.bounds.lo)

    @cached_property
    def greatest(self) -> Scores:
        return self._filled(self.measure.bounds.hi)

    @property
    def failed(self) -> Scores:
        return self.least if self.measure.higher_is_better else self.greatest

    def items_lacking(self, scope: Flags) -> Counted:
        return Counted.of(np.count_nonzero(self.scores.counts[scope] == 0), scope.sum())

    def draws_lacking(self, scope: Flags) -> Counted:
        errored = np.count_nonzero(self.holes[scope])
        return Counted.of(errored, errored + self.scores.counts[scope].sum())

    def _filled(self, value: float) -> Scores:
        scores = summarise(np.where(self.holes, value, self.values), self.clusters)
        return scores._replace(means=np.nan_to_num(scores.means, nan=value))


class Sides(NamedTuple):
    each: list[Side]
    clusters: Ints | None
    measure: Measure
    shared_items: bool


def sides_of(matrix: TaskMatrix, options: ReportOptions) -> Sides:
    column = LABEL_PREFIX + options.cluster_by if options.cluster_by else "cluster"
    names, places = matrix.by_item(column)
    # An item without a cluster is one by itself.
    alone = len(names) + np.cumsum(places < 0) - 1
    clusters = np.where(places < 0, alone, places) if names else None
    holes = matrix.errored & ~matrix.scored
    each = [Side(*own, clusters, matrix.measure) for own in zip(matrix.values, holes, strict=True)]
    return Sides(each, clusters, matrix.measure, options.shared_items)
