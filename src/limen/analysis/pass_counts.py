"""A model's items by how often they passed, for a gate's least pass rate."""

import numpy as np

from limen.document.rerun.flakiness import PassCount
from limen.table.matrix import TaskMatrix

_LISTED, _LISTED_AMONG_MANY = 1000, 20
"""A leaderboard of many models is seldom gated item by item, and would be mostly such lists."""


def pass_counts(matrix: TaskMatrix, model: int) -> tuple[PassCount, ...] | None:
    if matrix.measure.graded:
        return None
    scored = matrix.counts[model]
    failed = (matrix.values[model] == matrix.measure.worst).sum(1)
    errored = (matrix.errored[model] & ~matrix.scored[model]).sum(1)
    counts = np.array([scored - failed, failed, errored])
    shape = (matrix.values.shape[2] + 1,) * 3
    keys = np.ravel_multi_index(tuple(counts), shape)
    kinds, sizes = np.unique(keys[keys > 0], return_counts=True)
    passed, failed, errored = np.unravel_index(kinds, shape)
    room, found = _LISTED if len(matrix.models) <= 2 else _LISTED_AMONG_MANY, []
    for at in np.argsort(passed / (passed + failed + errored), kind="stable").tolist():
        listed = (
            np.flatnonzero(keys == kinds[at])[:room] if room and failed[at] + errored[at] else ()
        )
        ids, room = tuple(matrix.items[item] for item in listed), room - len(listed)
        found.append(
            PassCount(passed.item(at), failed.item(at), errored.item(at), sizes.item(at), ids)
        )
    return tuple(found)
