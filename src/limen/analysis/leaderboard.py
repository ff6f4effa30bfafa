"""A task's claims, and each model's score."""

import numpy as np
from msgspec.structs import replace

from limen.analysis.claims import all_pairs, claims, interval
from limen.analysis.failures import with_failures
from limen.analysis.latest import latest_runs, with_latest
from limen.analysis.related import chosen
from limen.analysis.samples import Samples
from limen.analysis.settings import Settings
from limen.analysis.usage import logged_usage, usage_by_model, usage_by_pair
from limen.document.base import Interval
from limen.document.claim import Claim, RankRange, Standing
from limen.stats.arrays import Flags, defined
from limen.stats.intervals import mean_of, score_interval
from limen.table.matrix import TaskMatrix


def claims_and_standings(
    matrix: TaskMatrix, samples: Samples, settings: Settings
) -> tuple[list[Claim], tuple[Standing, ...]]:
    """Every rank is still open: `decided` narrows them, once it knows which pairs count."""
    found, failures = with_failures(claims(samples), matrix, samples, settings.n_boards)
    models, measure, items = range(len(matrix.models)), samples.measure, _ranked_on(samples)
    latest = [latest_runs(matrix, samples, m, settings.shift_level) for m in models]
    found, logged = with_latest(found, matrix, samples, latest), logged_usage(matrix)
    ratios, usage = (
        usage_by_pair(logged, samples, all_pairs(samples)),
        usage_by_model(logged, samples, items),
    )
    own = _as_most_pairs(samples, found)
    mean = mean_of(np.where(items, own.scores.means, np.nan), own.clusters, own.weights)
    lo, hi = score_interval(mean, own.scores, measure.graded)
    rows = [
        Standing(
            model=name,
            score=defined(mean.value[model]),
            ci95=interval(lo.item(model), hi.item(model)),
            rank=RankRange(1, len(matrix.models)),
            n_items=mean.n_items.item(model),
            n_runs=int(samples.scores.counts[model].max()),
            n_errored=int(matrix.errored[model].sum()),
            latest=latest[model],
            failures=failures[model],
            worst_case=_worst_case(samples, model, items),
            usage=usage[model],
        )
        for model, name in enumerate(matrix.models)
    ]
    rows.sort(key=lambda row: (row.score is None, -measure.sign * (row.score or 0)))
    return [replace(c, usage=used) for c, used in zip(found, ratios, strict=True)], tuple(rows)


def _ranked_on(samples: Samples) -> Flags:
    """Where only shared items count, those that every model ran, if there are any."""
    shared = np.asarray(samples.logged.all(0))
    return shared if samples.shared_items and shared.any() else np.ones_like(shared)


def _as_most_pairs(samples: Samples, found: list[Claim]) -> Samples:
    """A score's interval takes up the clusters that were found, if most pairs did."""
    if 2 * sum(claim.related_by is not None for claim in found) <= len(found):
        return samples
    way = int(chosen(samples.scores.means, samples.related).max())
    return samples.by_grouping[max(way, 0)]


def _worst_case(samples: Samples, model: int, items: Flags) -> Interval | None:
    if not ((samples.scores.counts[model] == 0) | (samples.n_errored[model] > 0))[items].any():
        return None
    twice = np.full(2, model)
    filled = samples.filled(twice, samples.bounds(twice[:, None]).ravel())
    return Interval(
        *mean_of(np.where(items, filled.means, np.nan), weights=samples.weights).value.tolist()
    )
