"""Whether an alarm follows the prompts, as a substitution would not.

Under reworded prompts an honest route answers some kinds of item as another route would. A
substitute takes most of the rows, or whole clusters, or rows whatever their kind.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limen.identity.fitted.answered import numbered
from limen.identity.fitted.detectors.base import Integers
from limen.readers.archive import Row

MAX_SHARE = 1 / 3
"""Of the clear rows. Prompts were not seen to move more to the substitute's side."""
MAX_PURITY = 0.5
"""Where whole clusters are substituted, such a row's neighbours are nearly all like it."""
LEVEL = 0.005
"""For each grouping, the chance that rows substituted at random seem to follow it."""
LEAST_CLUSTERS = 5
"""Fewer may be the ragged edge of a substitution by clusters."""

Groupings = dict[str, Integers]


def groupings(rows: Sequence[Row]) -> Groupings:
    """The kinds of prompt that the rows name. They group rows, and are never features."""
    named = {
        "profile": numbered(row.profile for row in rows),
        "language": numbered(row.language for row in rows),
    }
    return {name: group for name, group in named.items() if group.any()}


def confined_by(odds: Integers, clear: int, cluster: Integers, groups: Groupings) -> str | None:
    """The grouping that the rows like the substitute's follow, if they follow one.

    Only rows whose odds are past `clear`, to either side, are counted.
    """
    counted = np.abs(odds) > clear
    theirs, cluster = odds[counted] > 0, cluster[counted]
    if len(np.unique(cluster[theirs])) < LEAST_CLUSTERS or theirs.mean() >= MAX_SHARE:
        return None
    if _purity(theirs, cluster) >= MAX_PURITY:
        return None
    return next((name for name, group in groups.items() if _follows(theirs, group[counted])), None)


def _purity(theirs: NDArray[np.bool_], cluster: Integers) -> float:
    """The chance that another row of the same cluster is like the substitute's, if one is."""
    sizes, hits = np.bincount(cluster), np.bincount(cluster, theirs)
    pairs = hits @ (sizes - 1)
    return float(hits @ (hits - 1) / pairs) if pairs else 1.0


def _follows(theirs: NDArray[np.bool_], group: Integers) -> bool:
    """Pearson's test of one share for all groups."""
    from scipy import special

    group = np.unique(group, return_inverse=True)[1]
    sizes, share = np.bincount(group), theirs.mean()
    shares = np.bincount(group, theirs) / sizes
    statistic = sizes @ (shares - share) ** 2 / (share * (1 - share))
    return len(sizes) > 1 and bool(special.chdtrc(len(sizes) - 1, statistic) < LEVEL)
