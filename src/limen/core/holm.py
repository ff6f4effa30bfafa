"""Holm's correction. It is plain Python, since the gate needs it and starts without NumPy."""

from collections.abc import Sequence
from itertools import accumulate


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """Holm's (1979) step-down method, which bounds the chance of any false rejection.

    With the m p-values in ascending order, adjusted(i) = max over j <= i of (m - j + 1) p(j).
    With weights, the order is that of p / w, and m - j + 1 is the weight from j on, over w(j).
    """
    weights = weights or [1] * len(p_values)
    scaled = [p / weight for p, weight in zip(p_values, weights, strict=True)]
    order = sorted(range(len(scaled)), key=scaled.__getitem__)
    left = list(accumulate(weights[at] for at in reversed(order)))
    adjusted, highest = [0.0] * len(order), 0.0
    for at in order:
        adjusted[at] = highest = min(1.0, max(highest, scaled[at] * left.pop()))
    return adjusted
