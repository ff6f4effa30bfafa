"""A task's scores as the claims need them: as they stand, and with what is missing filled in."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import astuple, replace

from limen.analysis.related import Grouping, groupings
from limen.document.measure import Measure, bounds_around
from limen.document.options import NO_CLUSTERS, ReportOptions, SuiteOptions
from limen.stats.arrays import Flags, Floats, Ints
from limen.stats.scores import ItemScores, item_scores
from limen.table.draws import LABEL_PREFIX
from limen.table.matrix import ITEM_WEIGHT, OWN_ID, RESPONSE, TaskMatrix

_ALIKE = 0.9
"""Short answers to different questions agree by chance, but not this often."""


class Extremes(NamedTuple):
    """Each side's scores, with what it lacks at the bottom of the pair's range, and at the top."""

    low_a: ItemScores
    low_b: ItemScores
    high_a: ItemScores
    high_b: ItemScores


class Samples(Struct, frozen=True, eq=False, dict=True):
    """Its methods take pairs[side, pair], as places among the models."""

    values: Floats
    """[model, item, run], with NaN for none."""
    errored: Flags
    """Those of the NaNs that are errored draws."""
    clusters: Ints | None
    measure: Measure
    shared_items: bool = False
    weights: Floats | None = None
    """Of each item, in a group whose tasks do not weigh by their size."""
    related: Sequence[Grouping] = ()
    """Clusters that a pair takes up if its differences agree within them."""
    same_ids: Ints | None = None
    """Where a suite's tasks share ids: a number for each item's own id."""
    n_grades: float = 1.0
    """How many of those tasks grade each response, where its text shows that several do."""

    @cached_property
    def scores(self) -> ItemScores:
        return item_scores(self.values, self.clusters)

    @cached_property
    def n_errored(self) -> Ints:
        return np.asarray(self.errored.sum(2))

    @cached_property
    def logged(self) -> Ints:
        """Draws by model and item, scored or not."""
        return np.asarray(self.scores.counts + self.n_errored)

    @cached_property
    def by_grouping(self) -> list["Samples"]:
        """Clustered in each of the ways in `related`."""
        return [replace(self, clusters=one.clusters, related=()) for one in self.related]

    @cached_property
    def on_fixed_items(self) -> "Samples":
        """Items are then no sample, and are clustered only where they may share a response."""
        return self if self.clusters is self.same_ids else replace(self, clusters=self.same_ids)

    @cached_property
    def _seen(self) -> Floats:
        """[end, model]: its least and greatest scores."""
        return np.array([end.reduce(self.values, (1, 2), initial=0) for end in (np.fmin, np.fmax)])

    def bounds(self, pairs: Ints) -> Floats:
        """[end, pair], from its own scores, so that no third model widens its range."""
        if not self.measure.graded:
            return np.tile(astuple(self.measure.bounds), (pairs.shape[1], 1)).T
        seen = zip(self._seen[0, pairs].min(0), self._seen[1, pairs].max(0), strict=True)
        return np.reshape([astuple(bounds_around(*ends)) for ends in seen], (-1, 2)).T

    def span(self, pairs: Ints) -> Floats:
        return np.asarray(np.ptp(self.bounds(pairs), axis=0))

    def scope(self, pairs: Ints) -> Flags:
        """[pair, item]: the items that it is judged on."""
        logged = self.logged[pairs]
        return np.asarray(logged.all(0) if self.shared_items else logged.any(0))

    def lacking(self, pairs: Ints) -> Flags:
        """Whether a pair has an errored draw, or an item that one side did not run."""
        lacks = (self.scores.counts[pairs] == 0) | (self.n_errored[pairs] > 0)
        return np.asarray((lacks.any(0) & self.scope(pairs)).any(1))

    def extremes(self, pairs: Ints) -> Extremes:
        return Extremes(*(self.filled(side, end) for end in self.bounds(pairs) for side in pairs))

    def filled(self, models: Ints, values: Floats) -> ItemScores:
        """Each of these models, with its value for all that it lacks."""
        (own, fill), places = np.unique([models, values], axis=1, return_inverse=True)
        own, fill = own.astype(np.intp), fill[:, None]
        filled = np.where(self.errored[own], fill[:, :, None], self.values[own])
        scores = item_scores(filled, self.clusters)
        means = np.where(scores.counts > 0, scores.means, fill)
        return scores._replace(means=means, counts=np.maximum(scores.counts, 1)).take(
            places.ravel()
        )


def samples_of(matrix: TaskMatrix, options: SuiteOptions) -> Samples:
    """With every item by itself."""
    errored = matrix.errored & ~matrix.scored
    samples = Samples(
        matrix.values, errored, None, matrix.measure, options.shared_items, _weights(matrix)
    )
    ids, places = matrix.by_item(OWN_ID)
    if not 0 < len(ids) < len(matrix.items):
        return samples
    return replace(samples, same_ids=places, n_grades=_grades_of_a_response(matrix.frame))


def _grades_of_a_response(rows: pl.DataFrame) -> float:
    if RESPONSE not in rows:
        return 1.0
    draw = "model", OWN_ID, "draw_id"
    counts = rows.drop_nulls(RESPONSE).select(
        same=pl.len().over(*draw, RESPONSE), all=pl.len().over(draw)
    )
    same, every = counts.mean().fill_null(1).row(0)
    return float(same) if same - 1 >= _ALIKE * (every - 1) else 1.0


def clustered_samples(matrix: TaskMatrix, options: ReportOptions) -> Samples:
    samples = samples_of(matrix, options)
    if options.cluster_by == NO_CLUSTERS:
        return samples
    column = LABEL_PREFIX + options.cluster_by if options.cluster_by else "cluster"
    names, places = matrix.by_item(column)
    if not names:
        return replace(samples, related=groupings(matrix) if matrix.models[1:] else ())
    # An item without a cluster is one by itself.
    alone = len(names) + np.cumsum(places < 0) - 1
    return replace(samples, clusters=np.where(places < 0, alone, places))


def _weights(matrix: TaskMatrix) -> Floats | None:
    if not matrix.has(ITEM_WEIGHT):
        return None
    weights, places = matrix.by_item(ITEM_WEIGHT)
    return np.asarray(np.array(weights, float)[places])
