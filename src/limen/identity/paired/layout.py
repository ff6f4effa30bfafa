"""Ragged draws, cut to one shape so that every relabelling of them is as likely as the true one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limen.identity.paired.responses import Codes
from limen.stats.arrays import Flags, Ints

MAX_COLUMNS = 32
"""Work grows with the square of their number."""
KEPT_SHARE = 0.9
"""Draws are given up before more than a tenth of the items are."""


@dataclass(frozen=True)
class Layout:
    codes: Codes
    """Items by columns by draws, with no gaps. The reference's columns come first."""
    n_reference: int
    item: NDArray[np.intp]
    """Which of the grid's items these are."""

    @property
    def is_suspect(self) -> Flags:
        return np.arange(self.codes.shape[1]) >= self.n_reference

    @property
    def n_draws(self) -> tuple[int, int]:
        _, width, depth = self.codes.shape
        return self.n_reference * depth, (width - self.n_reference) * depth


def lay_out(reference: Codes, suspect: Codes, cluster: Ints) -> Layout:
    """Only where both sides have many draws does a column hold several."""
    held_a, held_b = (reference >= 0).sum(axis=1), (suspect >= 0).sum(axis=1)
    a, b = _best_shape(held_a, held_b)
    item = np.flatnonzero((held_a >= a) & (held_b >= b))
    depth = -(-2 * min(a, b) // MAX_COLUMNS)
    a, b = a // depth, b // depth
    a, b = min(a, MAX_COLUMNS - min(b, a)), min(b, MAX_COLUMNS - min(a, b))
    sides = [
        _spread(codes[item], size * depth, cluster[item]).reshape(len(item), size, depth)
        for codes, size in ((reference, a), (suspect, b))
    ]
    return Layout(np.hstack(sides), a, item)


def _best_shape(held_a: NDArray[np.int64], held_b: NDArray[np.int64]) -> tuple[int, int]:
    """The draws a side that keep the most information about a difference of means."""
    paired = (held_a > 0) & (held_b > 0)
    if not paired.any():
        return 1, 1
    counts = np.zeros((held_a.max(), held_b.max()), np.int64)
    np.add.at(counts, (held_a[paired] - 1, held_b[paired] - 1), 1)
    kept = counts[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]
    a, b = np.indices(kept.shape) + 1
    best = np.argmax(np.where(kept >= KEPT_SHARE * kept[0, 0], kept * a * b / (a + b), 0))
    return int(a.flat[best]), int(b.flat[best])


def _spread(codes: Codes, count: int, cluster: Ints) -> Codes:
    """So many of each row's draws, at even steps. Clusters take turns, so no run is passed over."""
    held = (codes >= 0).sum(axis=1, keepdims=True)
    places = (np.arange(count) * held + cluster[:, None] % np.maximum(held, 1)) // count
    usable_first = np.take_along_axis(codes, np.argsort(codes < 0, axis=1, kind="stable"), axis=1)
    return (
        np.take_along_axis(usable_first, places, axis=1) if len(codes) else places.astype(np.int32)
    )
