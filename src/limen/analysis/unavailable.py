"""Why a section is UNAVAILABLE."""

from limen.table.matrix import TaskMatrix

GRADED = "the scores are graded; declare --pass-if to make verdicts of them"
LOWER_IS_BETTER = "lower is better, so a score of 1 is no pass; declare --pass-if to make verdicts"
FEW_TO_SPLIT = "fewer than 4 draws cannot be split into two repeated halves"


def few_draws(min_k: int) -> str:
    return f"no item has {min_k} scored draws"


def no_repeats(matrix: TaskMatrix, min_k: int) -> str:
    return GRADED if matrix.measure.graded else few_draws(min_k)


def no_own_block(matrix: TaskMatrix, model: int, min_k: int) -> str:
    if matrix.counts[model].max() < min_k:
        return few_draws(min_k)
    return "its items have unequal numbers of draws"


def no_shared_block(matrix: TaskMatrix, min_k: int) -> str:
    return GRADED if matrix.measure.graded else f"no item has {min_k} scored draws from every model"
