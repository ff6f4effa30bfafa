"""Messages that stand in place of answers, such as refusals, found whatever their wording."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from limen.identity.fitted.detectors.base import UNIT, Detector, Integers, Texts

LONGEST = 600
"""Characters. Longer texts are taken for answers."""
REPEATS = 3
"""Clusters that must give one text before it looks like a message."""
STOCK_SHARE = 0.1
"""A message is a stock one if this share of the clusters give it."""
FOREIGN_REACH = 1 / 3
"""How far from the limit of familiar text towards wholly unknown text a lone message must lie."""
_SHORTEST_LONE = 15
"""Names and terms are often new, and are answers all the same."""
_TWO_WORDS = re.compile(r"[^\W\d_][,.:]? [^\W\d_]|[^\W\d_\x00-\u0dff]{4}")
"""Or four letters of a script that is written without spaces."""
_MARKUP = re.compile(r"[{}=<>`_|\\]")


def stock(texts: Texts, cluster: Integers) -> NDArray[np.bool_]:
    """By string: a short text of several words that many clusters give, letter for letter."""
    needed = max(REPEATS, STOCK_SHARE * (int(cluster.max()) + 1))
    return _worded(texts) & (_clusters_giving(texts, cluster) >= needed)


def foreign(
    texts: Texts, cluster: Integers, detector: Detector, view: Callable[[str], str]
) -> NDArray[np.bool_]:
    """By string: a message that the fit never saw.

    It is either repeated across clusters, or in plain sentences and far from the fitted text.
    """
    found = _worded(texts)
    repeated = _clusters_giving(texts, cluster) >= REPEATS
    for n in np.flatnonzero(found & ~repeated):
        text = texts.strings[n]
        found[n] = len(text) >= _SHORTEST_LONE and not _MARKUP.search(text)
    if found.any():
        novelty = detector.novelty([view(texts.strings[n]) for n in np.flatnonzero(found)])
        limit = detector.novelty_limit(texts.strings, view)
        far = limit + round(FOREIGN_REACH * (UNIT - limit))
        found[found] = novelty > np.where(repeated[found], 0, far)
    return found


def _worded(texts: Texts) -> NDArray[np.bool_]:
    worded = (len(text) <= LONGEST and bool(_TWO_WORDS.search(text)) for text in texts.strings)
    return np.fromiter(worded, bool, len(texts.strings))


def _clusters_giving(texts: Texts, cluster: Integers) -> Integers:
    size = len(texts.strings)
    pairs = np.unique(np.repeat(cluster, np.diff(texts.starts)) * size + texts.string)
    return np.bincount(pairs % size, minlength=size)
