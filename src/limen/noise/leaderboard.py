"""Scores with their intervals, and the ranks that the RESOLVED pairs allow."""

from collections.abc import Sequence
from itertools import combinations

from limen.document.base import Interval
from limen.document.claim import Claim, RankRange, Standing
from limen.noise.sides import Sides
from limen.stats.gap import mean_of, score_interval
from limen.table.matrix import TaskMatrix


def leaderboard(matrix: TaskMatrix, sides: Sides, claims: Sequence[Claim]) -> tuple[Standing, ...]:
    count = len(matrix.models)
    best, worst = [1] * count, [count] * count
    for (a, b), claim in zip(combinations(range(count), 2), claims, strict=True):
        if claim.verdict == "RESOLVED" and claim.delta:
            ahead, behind = (a, b) if claim.delta > 0 else (b, a)
            best[behind] += 1
            worst[ahead] -= 1
    rows = []
    for model, side in enumerate(sides.each):
        mean = mean_of(side.scores.means, sides.clusters)
        ends = score_interval(mean, side.scores, sides.graded)
        rows.append(
            Standing(
                model=matrix.models[model],
                score=mean.value if mean.n_items else None,
                ci95=Interval(*ends) if ends else None,
                rank=RankRange(best[model], worst[model]),
                n_items=mean.n_items,
                n_runs=int(side.scores.counts.max()),
                n_errored=int(matrix.errored[model].sum()),
            )
        )
    return tuple(sorted(rows, key=lambda row: (row.score is None, -(row.score or 0))))
