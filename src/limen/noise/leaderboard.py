"""Scores with their intervals, and the ranks that the RESOLVED pairs allow."""

from collections.abc import Sequence
from itertools import combinations

from limen.document.base import Interval
from limen.document.claim import Claim, LatestRuns, RankRange, Standing
from limen.noise.claims import claims
from limen.noise.latest import latest_runs, with_latest
from limen.noise.planning import with_plans
from limen.noise.sides import Sides
from limen.stats.gap import mean_of, score_interval
from limen.table.matrix import TaskMatrix


def claims_and_standings(
    matrix: TaskMatrix, sides: Sides, shift_level: float
) -> tuple[list[Claim], tuple[Standing, ...]]:
    """`shift_level` is each model's part of the false-alarm rate for its latest runs."""
    latest = latest_runs(matrix, sides, shift_level)
    verdicts = with_latest(with_plans(claims(sides), sides.measure), matrix, sides, latest)
    return verdicts, _leaderboard(matrix, sides, verdicts, latest)


def _leaderboard(
    matrix: TaskMatrix, sides: Sides, verdicts: Sequence[Claim], latest: Sequence[LatestRuns | None]
) -> tuple[Standing, ...]:
    count, sign = len(matrix.models), sides.measure.sign
    best, worst = [1] * count, [count] * count
    for (a, b), claim in zip(combinations(range(count), 2), verdicts, strict=True):
        if claim.verdict == "RESOLVED" and claim.delta:
            ahead, behind = (a, b) if claim.delta * sign > 0 else (b, a)
            best[behind] += 1
            worst[ahead] -= 1
    rows = []
    for model, side in enumerate(sides.each):
        mean = mean_of(side.scores.means, sides.clusters)
        ends = score_interval(mean, side.scores, sides.measure.graded)
        rows.append(
            Standing(
                model=matrix.models[model],
                score=mean.value if mean.n_items else None,
                ci95=Interval(*ends) if ends else None,
                rank=RankRange(best[model], worst[model]),
                n_items=mean.n_items,
                n_runs=int(side.scores.counts.max()),
                n_errored=int(matrix.errored[model].sum()),
                latest=latest[model],
            )
        )
    return tuple(sorted(rows, key=lambda row: (row.score is None, -sign * (row.score or 0))))
