"""Models whose latest runs are unlike their earlier ones, and their pairs on those runs alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from msgspec import structs

from limen.core.text import natural_order
from limen.document.claim import Claim, LatestRuns
from limen.noise.claims import claims
from limen.noise.runs import run_starts
from limen.noise.sides import Side, Sides
from limen.stats.latest import latest_shift
from limen.stats.scores import summarise
from limen.table.matrix import UNDATED, TaskMatrix

FALSE_ALARMS = 0.01
"""For a whole report: its models, tasks and groups share it."""


def latest_runs(matrix: TaskMatrix, sides: Sides, level: float) -> list[LatestRuns | None]:
    return [_of_model(matrix, model, side, level) for model, side in enumerate(sides.each)]


def with_latest(
    verdicts: Sequence[Claim], matrix: TaskMatrix, sides: Sides, latest: Sequence[LatestRuns | None]
) -> list[Claim]:
    """Each claim of a model that shifted, with the same claim on that model's latest runs."""
    if not any(latest):
        return list(verdicts)
    each = [
        _only(side, [ids.index(run) for run in found.draw_ids]) if found else side
        for side, ids, found in zip(sides.each, matrix.run_ids, latest, strict=True)
    ]
    rows = zip(verdicts, claims(sides._replace(each=each)), combinations(latest, 2), strict=True)
    return [structs.replace(claim, latest=now) if any(two) else claim for claim, now, two in rows]


def _of_model(matrix: TaskMatrix, model: int, side: Side, level: float) -> LatestRuns | None:
    ids, runs = matrix.run_ids[model], np.flatnonzero(matrix.scored[model].any(0)).tolist()
    if len(runs) < 3:
        return None
    starts = run_starts(matrix, model)
    dated = UNDATED not in starts[runs]
    # Any order keeps the false-alarm rate, and runs are usually numbered as they are made.
    runs.sort(key=lambda run: (int(starts[run]) if dated else 0, natural_order(ids[run])))
    shift = latest_shift(side.values[:, runs], side.clusters, side.measure.span, level)
    if shift is None:
        return None
    earlier, last = runs[: -shift.n_latest], runs[-shift.n_latest :]
    before, after = (summarise(side.values[:, own], None).means for own in (earlier, last))
    shared = ~np.isnan(before + after)
    if not shared.any():
        return None
    score, earlier_score = (float(means[shared].mean()) for means in (after, before))
    return LatestRuns(tuple(ids[run] for run in last), score, earlier_score, dated)


def _only(side: Side, runs: list[int]) -> Side:
    return replace(side, values=side.values[:, runs], holes=side.holes[:, runs])
