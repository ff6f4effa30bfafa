"""The same response, given different grades."""

from typing import NamedTuple

import numpy as np

from limen.analysis import unavailable
from limen.document.base import Counted
from limen.document.rerun.flakiness import GraderDefect
from limen.stats.arrays import Flags, Ints
from limen.table.matrix import TaskMatrix

_LISTED = 25
"""Ids are examples, so a report need not grow with the items."""
_PLACES = 6
"""A similarity or a likelihood may differ in its last bits from one machine to the next."""


class Contradictions(NamedTuple):
    """By model and item."""

    checkable: Flags
    discordant: Ints
    """Pairs of draws whose grades differ."""
    pairs: Ints
    """Those of them whose responses are the same."""


def contradictions(matrix: TaskMatrix) -> Contradictions:
    none = np.zeros(matrix.counts.shape, np.int64)
    # Equal text is not enough: an agent is graded on its actions, and has no hash for that reason.
    if not matrix.has("raw_sha256"):
        return Contradictions(none > 0, none, none)
    response, values = matrix.frame["raw_sha256"], matrix.values.round(_PLACES)
    unknown = response.is_null().to_numpy()[matrix.rows] & matrix.scored
    mixed = np.fmin.reduce(values, axis=2) < np.fmax.reduce(values, axis=2)
    in_mixed = matrix.scored & mixed[:, :, None]
    cell = np.flatnonzero(in_mixed) // in_mixed.shape[2]
    grade = np.unique(values[in_mixed], return_inverse=True)[1]
    text = response.hash().to_numpy()[matrix.rows[in_mixed]] + cell.astype(np.uint64)

    def differing(key: Ints) -> Ints:
        """Pairs with one key and two grades."""
        _, alike, sizes = np.unique(key, return_inverse=True, return_counts=True)
        both = alike * (grade.max(initial=0) + 1) + grade
        _, agreeing, counts = np.unique(both, return_inverse=True, return_counts=True)
        twice = np.bincount(cell, sizes[alike] - counts[agreeing], none.size)
        return (twice // 2).astype(np.int64).reshape(none.shape)

    return Contradictions(~unknown.any(2), differing(cell), differing(text))


def grader_defect(
    matrix: TaskMatrix, model: int, min_k: int, found: Contradictions
) -> GraderDefect:
    items = np.flatnonzero(matrix.counts[model] >= min_k)
    n, checkable = len(items), int(found.checkable[model, items].sum())
    if not n:
        return GraderDefect.unavailable(unavailable.few_draws(min_k))
    if checkable < n:
        reason = "some draws have no raw_sha256"
        return GraderDefect(n, checkable, state="UNAVAILABLE", reason=reason)
    defects, discordant = found.pairs[model, items], found.discordant[model, items]
    pairs = matrix.counts[model, items] * (matrix.counts[model, items] - 1) // 2
    return GraderDefect(
        n_cells=n,
        n_cells_with_text=checkable,
        defect_pairs=Counted.of(defects.sum(), discordant.sum()),
        defect_items=Counted.of(np.count_nonzero(defects), np.count_nonzero(discordant)),
        ids=tuple(matrix.items[item] for item in items[defects > 0][:_LISTED]),
        mean_flakiness_raw=float((discordant / pairs).mean()),
        mean_flakiness_excluding_detected_defects=float(((discordant - defects) / pairs).mean()),
    )
