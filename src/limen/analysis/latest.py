"""Models whose latest runs are unlike their earlier ones, and their pairs on those runs alone."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from limen.analysis.claims import claims
from limen.analysis.runs import run_starts
from limen.analysis.samples import Samples
from limen.core.text import natural_order
from limen.document.claim import Claim, LatestRuns
from limen.stats.change_points import latest_shift
from limen.stats.scores import item_scores
from limen.table.matrix import UNDATED, TaskMatrix

FALSE_ALARMS = 0.01
"""For a whole report: its models, tasks and groups share it."""


def latest_runs(
    matrix: TaskMatrix, samples: Samples, model: int, level: float
) -> LatestRuns | None:
    ids, runs = matrix.run_ids[model], np.flatnonzero(matrix.scored[model].any(0)).tolist()
    starts, values = run_starts(matrix, model), samples.values[model]
    dated = UNDATED not in starts[runs]
    # Any order keeps the false-alarm rate, and runs are usually numbered as they are made.
    runs.sort(key=lambda run: (int(starts[run]) if dated else 0, natural_order(ids[run])))
    shift = latest_shift(values[:, runs], samples.clusters, samples.measure.span, level)
    if shift is None:
        return None
    earlier, last = runs[: -shift.n_latest], runs[-shift.n_latest :]
    before, after = (item_scores(values[None, :, own]).means for own in (earlier, last))
    shared = ~np.isnan(before + after)
    if not shared.any():
        return None
    score, earlier_score = (float(means[shared].mean()) for means in (after, before))
    return LatestRuns(tuple(ids[run] for run in last), score, earlier_score, dated)


def with_latest(
    found: list[Claim], matrix: TaskMatrix, samples: Samples, latest: Sequence[LatestRuns | None]
) -> list[Claim]:
    """Each claim of a model that shifted, with the same claim on that model's latest runs."""
    if not any(latest):
        return found
    again = claims(on_latest_runs(matrix, samples, latest))
    rows = zip(found, again, combinations(latest, 2), strict=True)
    return [replace(claim, latest=now) if any(two) else claim for claim, now, two in rows]


def on_latest_runs(
    matrix: TaskMatrix, samples: Samples, latest: Sequence[LatestRuns | None]
) -> Samples:
    """With each model that shifted cut down to its latest runs."""
    kept = np.ones_like(samples.errored[:, :1])
    for own, ids, runs in zip(kept, matrix.run_ids, latest, strict=True):
        own[0, : len(ids)] = [not runs or run in runs.draw_ids for run in ids]
    values, errored = np.where(kept, samples.values, np.nan), samples.errored & kept
    return replace(samples, values=values, errored=errored)
