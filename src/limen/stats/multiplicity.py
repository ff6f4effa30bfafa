"""The false discovery rate among many tests."""

import numpy as np

from limen.stats.arrays import Floats


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) method, which bounds the expected share of false rejections.

    With the m p-values in ascending order, q(i) = min over j >= i of m p(j) / j.
    """
    order = np.argsort(p_values, kind="stable")
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
