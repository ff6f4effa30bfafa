"""The two statistics, reduced to sums over blocks of whole clusters.

A relabelling picks, for each block, which columns count as the suspect's. The sums have a fixed
size, so relabelling costs the same for any number of items. They are whole numbers, small enough
for their products to be exact, so the order in which a library adds them does not matter.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from limen.identity.paired.layout import Layout
from limen.identity.paired.sketch import BITS, Sketches, ones, unpacked

Floats = NDArray[np.float64]

_UNIT = 2**12
"""The length of an item's widest difference between two responses."""
_STEPS = 32
"""The distance between two responses with nothing in common."""
_ROW_NORM = 4000
"""Under 2**12, so that products of rows are exact in single precision."""
_CELLS_AT_ONCE = 512


@dataclass(frozen=True)
class Splits:
    """Every way to give some columns to the suspect. The first is the true one."""

    contrast: Floats
    """Splits by columns: the suspect's mean minus the reference's, times a * b."""
    energy: Floats
    """Splits by pairs of columns: the energy distance's weights, times (a * b)**2 / 2."""


@dataclass(frozen=True)
class BlockSums:
    splits: Splits
    rows: NDArray[np.int64]
    """How many rows each block holds."""
    gram: Floats
    """Inner products of the (block, column) sums of sketches; zero within a block."""
    moments: Floats
    """For each block, the sum over its rows of the outer product of their pair distances."""
    shift_unit: float
    """The shift statistic of one row that differs as widely as it can."""
    sparse_unit: float
    """Likewise for the sparse statistic."""

    def shift(self, chosen: NDArray[np.int64]) -> Floats:
        """How far different blocks' responses moved the same way. One figure per relabelling."""
        weights = self.splits.contrast[chosen].reshape(len(chosen), -1)
        return np.asarray(np.einsum("ij,ij->i", weights @ self.gram, weights) / self.shift_unit)

    def sparse(self, chosen: NDArray[np.int64]) -> Floats:
        """The sum of the rows' squared energy distances. One figure per relabelling."""
        total = np.zeros(len(chosen))
        for moment, picks in zip(self.moments, chosen.T, strict=True):
            used, back = np.unique(picks, return_inverse=True)
            weights = self.splits.energy[used]
            total += np.einsum("ij,ij->i", weights @ moment, weights)[back]
        return total / self.sparse_unit


@cache
def splits_of(a: int, b: int) -> Splits:
    references = np.array(list(combinations(range(a + b), a)))
    contrast = np.full((len(references), a + b), float(a))
    np.put_along_axis(contrast, references, -b, axis=1)
    left, right = np.triu_indices(a + b, 1)
    return Splits(contrast, -contrast[:, left] * contrast[:, right])


def block_sums(layout: Layout, sketches: Sketches) -> BlockSums:
    """Rows whose responses are all the same say nothing under any relabelling, and are skipped."""
    layout = layout.only((layout.codes != layout.codes[:, :1]).any(axis=1))
    width, a, b = layout.width, layout.n_reference, layout.n_suspect
    block = np.unique(layout.cluster, return_inverse=True)[1] % max(64, 512 // width)
    rows = np.bincount(block)
    sums = np.zeros((len(rows), width * BITS))
    moments = np.zeros((len(rows), math.comb(width, 2), math.comb(width, 2)))
    for index in range(len(rows)):
        members = layout.codes[block == index]
        for codes in np.array_split(members, -(-members.size // _CELLS_AT_ONCE)):
            bits = sketches[codes]
            distance, weight = _within_rows(codes, bits)
            moments[index] += distance.T @ distance
            sums[index] += weight @ unpacked(bits).reshape(len(codes), -1).astype(np.float32)
    gram, scale = _gram(sums.reshape(len(rows), width, BITS))
    units = (_UNIT * scale * a * b) ** 2, float(_STEPS * (a * b) ** 2) ** 2
    return BlockSums(splits_of(a, b), rows, gram, moments, *units)


def jaccard_distance(left: Sketches, right: Sketches) -> Floats:
    return ones(left ^ right) / ones(left | right)


def _within_rows(codes: NDArray[np.int32], bits: Sketches) -> tuple[Floats, NDArray[np.float32]]:
    """Each row's pair distances, and the weight that makes its widest difference one unit long."""
    left, right = np.triu_indices(codes.shape[1], 1)
    apart, sizes = ones(bits[:, left] ^ bits[:, right]), ones(bits)
    jaccard = 2 * apart / (sizes[:, left] + sizes[:, right] + apart)
    distance = np.rint(_STEPS / 2 * ((codes[:, left] != codes[:, right]) + jaccard))
    weight = np.rint(_UNIT / np.sqrt(np.maximum(apart.max(axis=1), 1)))
    return distance, weight.astype(np.float32)


def _gram(sums: Floats) -> tuple[Floats, float]:
    blocks, width, _ = sums.shape
    sums -= np.rint(sums.mean(axis=1, keepdims=True))
    flat = sums.reshape(blocks * width, BITS)
    whole = flat.astype(np.int64)
    scale = _ROW_NORM / math.sqrt(np.einsum("ij,ij->i", whole, whole).max(initial=1))
    flat *= scale
    small = np.rint(flat, out=flat).astype(np.float32)
    gram = (small @ small.T).astype(np.float64)
    gram.reshape(blocks, width, blocks, width)[np.arange(blocks), :, np.arange(blocks)] = 0
    return gram, scale
