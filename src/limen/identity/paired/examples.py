"""The items on which two sides differ most, for a person to read."""

from collections.abc import Sequence

import numpy as np

from limen.document.signals import Example
from limen.identity.paired.tracks import PairTrack
from limen.stats.arrays import Flags
from limen.stats.relabelling import Energy

COUNT = 3
"""As many as fit a screen."""
EXCERPT, LEAD_IN = 160, 30
"""Characters: two lines of a terminal, from a few words before the first difference."""


def clearest_examples(
    track: PairTrack, columns: Sequence[int], later: Flags, items: Sequence[str]
) -> tuple[Example, ...]:
    """Where each side agrees with itself and not with the other; one item to a cluster."""
    if not track.varied.any():
        return ()
    apart = track.distances(columns)[1]
    energy = np.nan_to_num(Energy(apart).table(later[None])[:, 0]).round(9)
    ranked = np.argsort(-energy, kind="stable")
    ranked = ranked[np.sort(np.unique(track.cluster[ranked], return_index=True)[1])]
    found = []
    for row in ranked[energy[ranked] > 0][:COUNT].tolist():
        sides = (track.codes[row, np.array(columns)[side]] for side in (~later, later))
        a, b = (codes[codes >= 0].tolist() for codes in sides)
        texts = track.shown(_most_typical(a, b)), track.shown(_most_typical(b, a))
        unequal = (i for i, (x, y) in enumerate(zip(*texts, strict=False)) if x != y)
        start = max(0, next(unequal, min(map(len, texts))) - LEAD_IN)
        found.append(Example(items[row], *(_excerpt(text, start) for text in texts)))
    return tuple(found)


def _most_typical(own: list[int], other: list[int]) -> int:
    return max(own, key=lambda code: own.count(code) * len(other) - other.count(code) * len(own))


def _excerpt(text: str, start: int) -> str:
    stop = start + EXCERPT
    return ("..." if start else "") + text[start:stop] + ("..." if stop < len(text) else "")
