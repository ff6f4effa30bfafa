"""Array types, and the two helpers that keep big products exact and small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[Any]
Flags = NDArray[np.bool_]

_BATCH_CELLS = 2**19


def exact_float(largest_sum: int) -> type[np.floating[Any]]:
    """The narrowest float in which integer sums this large are exact, in any order."""
    return np.float32 if largest_sum < 2**24 else np.float64


def batches(total: int, cells_each: int) -> list[slice]:
    """Cut `total` repeats into pieces that fit the processor's cache."""
    step = max(1, _BATCH_CELLS // max(1, cells_each))
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def sign(value: float) -> int:
    return int(value > 0) - int(value < 0)
