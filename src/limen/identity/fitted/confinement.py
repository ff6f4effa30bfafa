"""Whether an alarm follows the prompts, as a substitution would not.

Under reworded prompts an honest route answers some kinds of item as another route would. A
substitute takes most of the rows, or whole clusters, or some rows of every kind.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limen.identity.fitted.answered import numbered
from limen.identity.fitted.detectors.base import Integers
from limen.readers.archive import Row

SHORT_ANSWER = 80
"""Characters. Prompts were not seen to change the style of answers that are mostly shorter."""
MAX_SHARE = 0.4
"""Of the clear rows. Prompts were not seen to move more to the substitute's side."""
LEAST_CLUSTERS = 5
"""Fewer may be the ragged edge of a substitution by clusters."""
MAX_PURITY = 0.8
"""Where whole clusters are substituted, such a row's neighbours are nearly all like it."""
MAX_PURITY_BY_CLUSTER = 0.5
"""Lower where clusters are the only groups, since such a substitution follows those too."""
SPARED = 0.4
"""The third of the rows whose kinds are least affected must have under this part of the share."""
LEVEL = 0.005
"""For each grouping, the chance that rows substituted at random seem to follow it."""

Groupings = dict[str, Integers]


def groupings(rows: Sequence[Row]) -> Groupings:
    """The kinds of prompt that the rows name, or else their clusters. They are never features."""
    if np.median([len(row.outputs[0]) for row in rows]) < SHORT_ANSWER:
        return {}
    named = {
        "profile": numbered(row.profile for row in rows),
        "language": numbered(row.language for row in rows),
    }
    varied = {name: group for name, group in named.items() if group.any()}
    return varied or {"sample": numbered(row.sample for row in rows)}


def confined_by(odds: Integers, clear: int, cluster: Integers, groups: Groupings) -> str | None:
    """The grouping that the rows like the substitute's follow, if they follow one.

    Only rows whose odds are past `clear`, to either side, are counted.
    """
    counted = np.abs(odds) > clear
    theirs, cluster = odds[counted] > 0, cluster[counted]
    groups = {name: group[counted] for name, group in groups.items()}
    if not groups or len(np.unique(cluster[theirs])) < LEAST_CLUSTERS:
        return None
    if (
        theirs.mean() >= MAX_SHARE
        or _purity(theirs, cluster) >= (MAX_PURITY_BY_CLUSTER if "sample" in groups else MAX_PURITY)
        or _least_affected(theirs, groups) >= SPARED * theirs.mean()
    ):
        return None
    return next((name for name, group in groups.items() if _follows(theirs, group)), None)


def _purity(theirs: NDArray[np.bool_], cluster: Integers) -> float:
    """The chance that another row of the same cluster is like the substitute's, if one is."""
    sizes, hits = np.bincount(cluster), np.bincount(cluster, theirs)
    pairs = hits @ (sizes - 1)
    return float(hits @ (hits - 1) / pairs) if pairs else 0.0


def _least_affected(theirs: NDArray[np.bool_], groups: Groupings) -> float:
    """The share in the third of the rows whose combination of kinds has the least."""
    kind = numbered(zip(*(group.tolist() for group in groups.values()), strict=True))
    shares = (np.bincount(kind, theirs) / np.bincount(kind))[kind]
    return float(np.sort(shares)[: len(shares) // 3].mean())


def _follows(theirs: NDArray[np.bool_], group: Integers) -> bool:
    """Pearson's test of one share for all groups."""
    # Imported only after an alarm, to keep scoring quick.
    from scipy import special

    group = np.unique(group, return_inverse=True)[1]
    sizes, share = np.bincount(group), theirs.mean()
    statistic = sizes @ (np.bincount(group, theirs) / sizes - share) ** 2 / (share * (1 - share))
    return len(sizes) > 1 and bool(special.chdtrc(len(sizes) - 1, statistic) < LEVEL)
