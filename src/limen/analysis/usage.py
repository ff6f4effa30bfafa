"""Cost, tokens and latency: each model's, and each pair's ratio."""

from typing import NamedTuple

import numpy as np
import polars as pl

from limen.analysis.claims import interval
from limen.analysis.samples import Samples
from limen.document.claim import ALPHA
from limen.document.usage import DRAWS, RESOURCES, MeanUsage, Resource, UsageRatio
from limen.stats.arrays import Flags, Ints, batches, defined
from limen.stats.fixed_items import mean_ratio
from limen.stats.intervals import mean_of, score_interval
from limen.stats.scores import ItemScores, item_scores
from limen.table.matrix import TaskMatrix


class Logged(NamedTuple):
    by_resource: dict[Resource, ItemScores]
    answered: Flags
    """[model, item]: whether it has a draw that did not error."""


def logged_usage(matrix: TaskMatrix) -> Logged:
    """Of the draws that were scored: a request that failed at once must not look cheap."""
    found = {}
    for resource in filter(matrix.has, RESOURCES):
        column = matrix.frame[resource].cast(pl.Float64).to_numpy() * DRAWS[resource]
        values = np.append(column, np.nan)[matrix.rows]
        found[resource] = item_scores(np.where(~matrix.errored & (values >= 0), values, np.nan))
    return Logged(found, np.any((matrix.rows >= 0) & ~matrix.errored, axis=2))


def usage_by_model(
    logged: Logged, samples: Samples, items: Flags
) -> list[dict[Resource, MeanUsage]]:
    found: list[dict[Resource, MeanUsage]] = [{} for _ in samples.values]
    for resource, scores in logged.by_resource.items():
        mean = mean_of(np.where(items, scores.means, np.nan), weights=samples.weights)
        lo, hi = score_interval(mean, scores, graded=True)
        for model in np.flatnonzero(mean.n_items).tolist():
            ends = interval(np.maximum(lo, 0).item(model), hi.item(model))
            found[model][resource] = MeanUsage(mean.value.item(model), ends)
    return found


def usage_by_pair(
    logged: Logged, samples: Samples, pairs: Ints, level: float = 1 - ALPHA
) -> list[dict[Resource, UsageRatio]]:
    found: list[dict[Resource, UsageRatio]] = [{} for _ in pairs.T]
    for resource, scores in logged.by_resource.items():
        for batch in batches(len(found), samples.values.shape[1]):
            a, b = map(scores.take, own := pairs[:, batch])
            unlogged = (logged.answered[own].all(0) & np.isnan(a.means + b.means)).sum(1)
            columns = (
                one.tolist() for one in (*mean_ratio(a, b, level, samples.weights), unlogged)
            )
            for into, mean_a, mean_b, factor, n, lacks in zip(found[batch], *columns, strict=True):
                if n:
                    into[resource] = UsageRatio(mean_a, mean_b, defined(factor), lacks)
    return found
