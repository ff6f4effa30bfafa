"""A shift of wording that different items share, which shows even from one draw a side.

Each block of items is measured along the shift that the blocks before it showed. That direction is
known before the block's own labels are, so the block adds nothing on average unless they share it.
The sums are whole numbers, so the order in which a library adds them does not matter.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limen.core.streams import Stream
from limen.identity.paired.responses import Codes
from limen.identity.paired.sketch import BITS, Sketches, ones, unpacked
from limen.stats.arrays import Flags, Floats, Ints, batches, dealt, ratio

_UNIT, _DRAWS = 2**8, 12
"""An item's widest difference is their product long. Any count of closely read draws divides 12."""
_SAMPLE = 2000
"""So many responses show how frequent each gram is."""


def most_blocks(n_columns: int) -> int:
    return min(max(32, 512 // n_columns), 128)


class Style:
    def __init__(self, codes: Codes, sketches: Sketches, cluster: Ints, varied: Flags) -> None:
        self.sketches, self.sizes = sketches, ones(sketches)
        used = np.flatnonzero(unpacked(np.bitwise_or.reduce(sketches[np.unique(codes)], axis=0)))
        # Short answers use few of the grams, and leaving the rest out saves most of the work.
        self._used = used if 2 * len(used) < BITS else slice(None)
        self.widest = np.concatenate(
            [self._widest(codes[rows]) for rows in batches(len(codes), codes[0].size * 64)]
        )
        """By item: at most so many grams set two of its responses apart."""
        block = dealt(cluster, most_blocks(codes.shape[1]))
        # Items whose responses are all the same say nothing under any relabelling.
        kept = np.flatnonzero(varied) if varied.any() else np.arange(1)
        order = kept[np.argsort(block[kept], kind="stable")]
        self.items, self.block, self._codes = order, block[order], codes[order]
        self._counts = (self._codes >= 0).sum(axis=2)
        self._weights = np.rint(_UNIT / np.sqrt(np.maximum(self.widest[order], 1)))
        self._columns: dict[int, tuple[NDArray[np.float32], Floats]] = {}
        spread = self._codes.ravel()
        if len(spread) > _SAMPLE:
            spread = spread[Stream("frequency").integers(len(spread), _SAMPLE)]
        holding = unpacked(sketches[spread]).sum(axis=0, dtype=np.uint16)[self._used]
        self._frequency = holding * 255.0 // len(spread)

    def _widest(self, codes: Codes) -> Ints:
        codes = codes.reshape(len(codes), -1)
        codes = np.where(codes < 0, codes.max(axis=1, keepdims=True), codes)
        bits = self.sketches[codes]
        varying = np.bitwise_or.reduce(bits, axis=1) ^ np.bitwise_and.reduce(bits, axis=1)
        return np.asarray(np.minimum(ones(varying), 2 * self.sizes[codes].max(axis=1)))

    def shifts(self, columns: Sequence[int], splits: Flags) -> Floats:
        """Splits by blocks by columns. If n items all move by one unit alike, they give n^2 / 2."""
        by_column = [sums for sums, _ in self._read(columns)]
        n_later = splits.sum(axis=1, keepdims=True)
        contrast = np.where(splits, len(columns) - n_later, -n_later).astype(float)
        held = self._counts[:, columns] > 0
        lacking = np.flatnonzero(held.any(axis=1) & ~held.all(axis=1))
        so_far, found = np.zeros((len(splits), len(self._frequency))), []
        for block in range(self.block[-1] + 1):
            sums = np.array([own[block] for own in by_column], float)
            if len(rows := lacking[self.block[lacking] == block]):
                sums += ~held[rows].T @ self._usual(rows, columns)
            found.append(so_far @ sums.T)
            so_far += contrast @ sums
        along = np.stack(found, axis=1)
        along -= along[:, :, :1]
        pairs = n_later * (len(columns) - n_later)
        return np.asarray(along / (pairs[:, None] * (_UNIT * _DRAWS) ** 2))

    def commonness(self, columns: Sequence[int]) -> Floats:
        """Items by columns: how usual a response's grams are. Heat and garbage both lower it."""
        return np.column_stack([common for _, common in self._read(columns)])

    def _read(self, columns: Sequence[int]) -> list[tuple[NDArray[np.float32], Floats]]:
        known = self._columns
        self._columns = {one: known.get(one) or self._summed(one) for one in columns}
        return list(self._columns.values())

    def _summed(self, column: int) -> tuple[NDArray[np.float32], Floats]:
        codes, sums = (
            self._codes[:, column],
            np.zeros((self.block[-1] + 1, len(self._frequency)), np.float32),
        )
        weights = self._weights * (_DRAWS // np.maximum(self._counts[:, column], 1))
        common, frequency = np.empty(len(codes)), self._frequency.astype(np.float32)
        for rows in batches(len(codes), codes.shape[1] * BITS):
            blocks, own = np.unique(self.block[rows], return_inverse=True)
            into = ((own == np.arange(len(blocks))[:, None]) * weights[rows]).astype(np.float32)
            sums[blocks] += into @ (grams := self._grams(codes[rows]))
            common[rows] = grams @ frequency
        return sums, ratio(common, self.sizes[codes].sum(axis=1))

    def _usual(self, rows: Ints, columns: Sequence[int]) -> Floats:
        """What stands in for an item's missing draws, and so favours no split."""
        codes = self._codes[rows][:, columns].reshape(len(rows), -1)
        share = _DRAWS * self._weights[rows] / (codes >= 0).sum(axis=1)
        return np.asarray(np.rint(self._grams(codes) * share[:, None]))

    def _grams(self, codes: Codes) -> NDArray[np.float32]:
        """How many of each row's responses hold each gram. `ABSENT` has an empty sketch."""
        counts = unpacked(self.sketches[codes]).sum(axis=1, dtype=np.uint8)
        return np.asarray(counts[:, self._used], np.float32)
