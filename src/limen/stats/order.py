"""Quantiles, rank correlations and corrections for many tests."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limen.stats.arrays import Floats, Ints


def quantile(ascending: NDArray[Any], share: float) -> float:
    """The ceil(share x length)-th smallest."""
    return float(ascending[max(0, math.ceil(share * len(ascending) - 1e-9) - 1)])


def midranks(values: ArrayLike) -> Floats:
    """Ranks from 1; equal values share the mean of theirs."""
    values = np.asarray(values)
    ascending = np.sort(values)
    below, through = (np.searchsorted(ascending, values, side) for side in ("left", "right"))
    return np.asarray((below + through + 1) / 2)


def spearman(x: ArrayLike, y: ArrayLike) -> float | None:
    """None if either is constant."""
    first, second = (ranks - (len(ranks) + 1) / 2 for ranks in (midranks(x), midranks(y)))
    scale = float(first @ first) * float(second @ second)
    return float(first @ second) / math.sqrt(scale) if scale else None


class Concordance(NamedTuple):
    """Kendall's counts over pairs, for each row of two score tables."""

    concordant: Ints
    discordant: Ints
    ties_x: Ints
    ties_y: Ints
    tau_b: Floats
    """NaN where one side is all ties."""


def concordance(x: Ints, y: Ints) -> Concordance:
    first, second = np.triu_indices(x.shape[-1], 1)
    by_x, by_y = (np.sign(v[..., first] - v[..., second]).astype(np.int8) for v in (x, y))
    agree, oppose = ((by_x * by_y == way).sum(-1) for way in (1, -1))
    ties_x, ties_y = (by_x == 0).sum(-1), (by_y == 0).sum(-1)
    scale = np.sqrt((len(first) - ties_x) * (len(first) - ties_y))
    return Concordance(agree, oppose, ties_x, ties_y, ratio(agree - oppose, scale))


def ratio(top: ArrayLike, bottom: ArrayLike, empty: float = math.nan) -> Floats:
    """top / bottom, and `empty` where the bottom is zero."""
    out = np.full(np.broadcast(top, bottom).shape, empty, np.float64)
    return np.asarray(np.divide(top, bottom, out=out, where=np.not_equal(bottom, 0)))


def holm(p_values: ArrayLike) -> Floats:
    """Adjusted so that the chance of any false rejection is controlled."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1.0)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted so that the expected share of false rejections is controlled."""
    order = np.argsort(p_values, kind="stable")
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted.clip(max=1.0)
