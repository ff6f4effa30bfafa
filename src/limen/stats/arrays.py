"""Array types, and helpers that are no statistic."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limen.core.streams import Stream

Floats = NDArray[np.float64]
Ints = NDArray[Any]
Flags = NDArray[np.bool_]

TIE = 1e-12
"""Scores this close differ only by the order in which floats were added."""
MOST_UNITS = 256
"""Past this many, several clusters are relabelled together, which costs next to no power."""
_BATCH_CELLS = 2**19
"""About what the processor's cache holds."""


def exact_float(largest_sum: int) -> type[np.floating[Any]]:
    """The narrowest float in which integer sums this large are exact, in any order."""
    return np.float32 if largest_sum < 2**24 else np.float64


def batches(total: int, cells_each: int) -> list[slice]:
    """Cut `total` repeats into pieces that fit the processor's cache."""
    step = max(1, _BATCH_CELLS // max(1, cells_each))
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def sign(value: float) -> int:
    """-1, 0 or 1, as a plain integer."""
    return int(value > 0) - int(value < 0)


def defined(value: float) -> float | None:
    """NaN, which arrays use for no value, as the None that documents use."""
    return None if math.isnan(value) else float(value)


def ratio(top: ArrayLike, bottom: ArrayLike, empty: float = math.nan) -> Floats:
    """top / bottom, and `empty` where the bottom is zero."""
    out = np.full(np.broadcast(top, bottom).shape, empty, np.float64)
    return np.asarray(np.divide(top, bottom, out=out, where=np.not_equal(bottom, 0)))


def is_constant(passes: Ints, k: int | Ints) -> Flags:
    """Whether all k draws got one verdict."""
    return np.asarray((passes == 0) | (passes == k))


def unit_totals(by_item: Floats | Ints, clusters: Ints | None) -> Floats | Ints:
    """Sums over each cluster's items, along the first axis. Without clusters, each is its own."""
    if clusters is None:
        return by_item
    width = by_item[0].size
    places = clusters[:, None].astype(np.intp) * width + np.arange(width)
    return np.bincount(places.ravel(), by_item.ravel()).reshape(-1, *by_item.shape[1:])


def shares_of(by_item: Floats, weights: Floats | None) -> Floats:
    """[row, item]: each item's part in its row's mean. A NaN has none."""
    weighed = ~np.isnan(by_item) * (1.0 if weights is None else weights)
    return ratio(weighed, weighed.sum(1, keepdims=True), 0)


@lru_cache(256)
def splits_of(width: int, n_later: int, most: int) -> Flags:
    """Every way to choose the later columns, or `most` at random if there are more."""
    if math.comb(width, n_later) < most:
        chosen = np.array(list(combinations(range(width), n_later)))
    else:
        chosen = Stream("splits", width).permutations((most, width))[:, :n_later]
    splits = np.zeros((len(chosen), width), bool)
    np.put_along_axis(splits, chosen, True, axis=1)
    return splits


@lru_cache(64)
def column_pairs(width: int) -> tuple[Ints, Ints]:
    left, right = np.triu_indices(width, 1)
    return left, right


def contrasts(splits: Flags) -> Floats:
    n_later = splits.sum(axis=-1, keepdims=True)
    return np.asarray(np.where(splits, 1 / n_later, -1 / (splits.shape[-1] - n_later)))


def mean_of_present(values: Floats, axis: int) -> Floats:
    """NaN only where every value is."""
    present = ~np.isnan(values)
    return ratio(values.sum(axis=axis, where=present), present.sum(axis=axis))


def residuals(values: Floats) -> Floats:
    """Less each row's mean. A missing value becomes 0, which favours no split."""
    return np.where(np.isnan(values), 0, values - mean_of_present(values, 1)[:, None])


def dealt(cluster: Ints, most: int = MOST_UNITS) -> Ints:
    """Each item's unit. It does not depend on the data, so later runs leave earlier tests alone."""
    return np.asarray(np.unique(cluster, return_inverse=True)[1] % most)


def ends_of(runs: Sequence[int], most: int) -> list[int]:
    """The earliest runs show a slow drift, and the latest how much neighbours differ."""
    return list(runs) if len(runs) <= most else [*runs[: most // 3], *runs[most // 3 - most :]]
