"""The far tail of a sum of independent units, without drawing it."""

import math

import numpy as np
from scipy import special

from limen.stats.arrays import Floats

_PLACES = 9
"""Values that agree this far differ only by the order in which floats were added."""
_STEPS, _CLOSE = 60, 1e-7


def upper_tail(table: Floats, total: float) -> float:
    """P(sum >= total), if each row of `table` gives one of its values at random.

    Barndorff-Nielsen's (1986) form of the saddlepoint approximation. With K the cumulant
    generating function and K'(s) = total, it is 1 - Phi(w + log(u / w) / w), where
    w = sqrt(2 (s total - K(s))) and u = s sqrt(K''(s)). Values on a lattice get Daniels's (1987)
    correction, of half a step.

    >>> round(upper_tail(np.tile([0.0, 1.0], (20, 1)), 17), 4)  # 17 heads of 20: 0.0013
    0.0013
    """
    table = np.sort(table.round(_PLACES), axis=1)
    below = table - table[:, -1:]
    short = total - math.fsum(table[:, -1])
    steps = np.diff(below := below[below[:, 0] < 0], axis=1)
    if not len(below):
        return float(short <= 10.0**-_PLACES * len(table))
    least = math.exp(np.log((below == 0).mean(axis=1)).sum())
    step = float(steps[steps > 0].min())
    if short > -step / 2:
        return least
    scale = math.sqrt(below.var(axis=1).sum())
    return max(least, _approximated(below / scale, (short - step / 2) / scale, step / scale))


def _approximated(values: Floats, total: float, step: float) -> float:
    """Each row's largest value is 0, and their sum's variance is 1."""
    tilt = total - float(values.mean(axis=1).sum())
    if tilt < 0.1:  # the formula divides by w, and so near the mean the normal law will do
        return float(special.ndtr(-tilt))
    low, high = 0.0, math.inf
    for _ in range(_STEPS):
        weights = np.exp(tilt * values)
        sums = weights.sum(axis=1)
        weights *= values
        means = weights.sum(axis=1) / sums
        variance = float((np.einsum("ij,ij->i", weights, values) / sums - means * means).sum())
        if abs(off := total - float(means.sum())) < _CLOSE:
            break
        low, high = (tilt, high) if off > 0 else (low, tilt)
        newton = tilt + off / max(variance, _CLOSE)
        tilt = newton if low < newton < min(high, 4 * tilt) else min((low + high) / 2, 4 * tilt)
    exponent = tilt * total - float(np.log(sums / values.shape[1]).sum())
    w = math.sqrt(2 * max(exponent, _CLOSE))
    u = 2 / step * math.sinh(min(tilt * step / 2, 50)) * math.sqrt(max(variance, _CLOSE**2))
    return min(float(special.ndtr(-w - math.log(u / w) / w)), math.exp(-exponent))  # Chernoff's
