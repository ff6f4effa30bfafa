"""Why a section is UNAVAILABLE."""

from limen.table.matrix import TaskMatrix

GRADED = "the scores are graded; declare --pass-if to make verdicts of them"
FEW_TO_SPLIT = "fewer than 4 draws cannot be split into two repeated halves"


def no_repeats(matrix: TaskMatrix, min_k: int) -> str:
    return GRADED if matrix.graded else f"no item has {min_k} scored draws"


def no_own_block(matrix: TaskMatrix, model: int, min_k: int) -> str:
    if matrix.graded or matrix.counts[model].max() < min_k:
        return no_repeats(matrix, min_k)
    return "its items have unequal numbers of draws"


def no_shared_block(matrix: TaskMatrix, min_k: int) -> str:
    return GRADED if matrix.graded else f"no item has {min_k} scored draws from every model"
