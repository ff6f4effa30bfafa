"""One permutation test of both statistics. The better-ranked of the two decides."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limen.core.streams import Stream
from limen.identity.paired.statistics import BlockSums, Floats

MIN_LEVEL = 1e-6
_FIRST_ROUND = 249
_ENOUGH_BEYOND = 25
"""With this many relabellings as extreme as the data, the p-value is known well enough."""
_AT_ONCE = 2000


@dataclass(frozen=True)
class Relabelled:
    """Shift and sparse statistics, in that order."""

    observed: Floats
    null: Floats
    """One row per relabelling."""

    def p_value(self, allowance: tuple[float, float] = (0, 0)) -> float:
        """`allowance` is first taken off the observed statistics."""
        table = np.vstack([self.observed - allowance, self.null])
        best_rank = np.minimum(_at_least(table[:, 0]), _at_least(table[:, 1]))
        return float(np.count_nonzero(best_rank <= best_rank[0]) / len(table))


def relabel(sums: BlockSums, level: float, stream: Stream) -> Relabelled:
    """Relabel until the p-value is clearly above `level`, or can be told from it."""
    blocks, choices = len(sums.rows), len(sums.splits.contrast)
    observed = _statistics(sums, np.zeros((1, blocks), np.int64))[0]
    most = max(1999, min(math.ceil(20 / level), 20_000) - 1, math.ceil(4 / level))
    null, wanted = np.empty((0, 2)), _FIRST_ROUND
    while True:
        sizes = np.diff([*range(len(null), wanted, _AT_ONCE), wanted]).tolist()
        more = [_statistics(sums, stream.integers(choices, (size, blocks))) for size in sizes]
        null = np.vstack([null, *more])
        result = Relabelled(observed, null)
        # Stopping early never rejects, so it cannot add a false alarm.
        if wanted == most or result.p_value() > max(_ENOUGH_BEYOND / (wanted + 1), 2 * level):
            return result
        wanted = min(8 * wanted + 7, most)


def _statistics(sums: BlockSums, chosen: NDArray[np.int64]) -> Floats:
    return np.column_stack([sums.shift(chosen), sums.sparse(chosen)])


def _at_least(values: Floats) -> NDArray[np.intp]:
    """For each value, how many are as large or larger."""
    return len(values) - np.searchsorted(np.sort(values), values, side="left")
