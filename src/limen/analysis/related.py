"""Items that may be related, though no cluster was declared: they share a passage or a prefix."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from limen.stats.anova import agreement_p
from limen.stats.arrays import TIE, Floats, Ints, unit_totals
from limen.table.matrix import MEMBER, TaskMatrix

AGREEMENT = 0.02
"""The level at which a pair's differences count as agreeing within groups."""
_FEWEST_GROUPS = 6
"""Of equal size. No gap on fewer can be resolved, and they are kinds of item, not a sample."""
_FEWEST_SHARED_IDS = 20
"""Most tasks number their items, so a few ids that agree are no sign of shared questions."""
_LEAST_SHARE = 0.2
"""Of items that have company."""
_PARTS = [re.compile(rf"(?s)(?:.+?(?:\||::|__|[#/:])){{{count}}}") for count in (1, 2, 3)]
_ALL_BUT_THE_LAST = re.compile(r"(?s).+[\W_](?=.)")

Keys = Sequence[str | None]


class Grouping(NamedTuple):
    shared: str
    """What the items of a group have in common."""
    clusters: Ints
    tasks: Ints
    """Each item's."""
    fewest_differing: int = 0
    """Groups on which a pair must differ before their agreement counts."""


def groupings(matrix: TaskMatrix) -> list[Grouping]:
    """The ways in which the items fall into groups, from their ids and prompts alone."""
    pooled, tasks = matrix.has(MEMBER), np.maximum(matrix.by_item(MEMBER)[1], 0)
    ids = [item.partition("/")[2] for item in matrix.items] if pooled else matrix.items
    names, places = matrix.by_item("passage")
    ways = np.full((3, len(ids)), None, object)
    for own in np.split(np.arange(len(ids)), np.flatnonzero(np.diff(tasks)) + 1):
        own_ids = ids[own[0] : own[-1] + 1]
        passages = [np.array([*names, None])[places[own]].tolist()] if names else []
        tried = passages, _prefixes(own_ids, _PARTS), _prefixes(own_ids, [_ALL_BUT_THE_LAST])
        for way, keys in zip(ways, tried, strict=True):
            way[own] = next(filter(_is_usable, keys), None)
    labels = "a passage", "the start of their ids", "the start of their ids"
    found = [
        Grouping(label, _codes(way.tolist()), tasks)
        for label, way in zip(labels, ways, strict=True)
        if way.any()
    ]
    if pooled and _is_usable(ids):
        found.append(Grouping("an id across tasks", _codes(ids), tasks, _FEWEST_SHARED_IDS))
    return [
        one
        for at, one in enumerate(found)
        if not any(np.array_equal(one.clusters, other.clusters) for other in found[:at])
    ]


def chosen(differences: Floats, among: Sequence[Grouping]) -> Ints:
    """For each row, the first grouping within whose groups it agrees, or -1."""
    found = np.full(len(differences), -1)
    for at, (_, clusters, tasks, fewest) in reversed(list(enumerate(among))):
        differing = np.count_nonzero(unit_totals(np.abs(differences.T) > TIE, clusters), axis=0)
        found[(agreement_p(differences, clusters, tasks) <= AGREEMENT) & (differing >= fewest)] = at
    return found


def _prefixes(ids: Sequence[str], patterns: Sequence[re.Pattern[str]]) -> Iterator[Keys]:
    for pattern in patterns:
        if any(map(pattern.match, ids[:: 1 + len(ids) // 20])):
            yield [found and found[0] for found in map(pattern.match, ids)]


def _is_usable(keys: Keys) -> bool:
    sizes = np.bincount(_codes(keys))
    sizes = sizes[sizes > 1]
    total = int(sizes.sum())
    return total >= _LEAST_SHARE * len(keys) and total**2 >= _FEWEST_GROUPS * int(sizes @ sizes)


def _codes(keys: Keys) -> Ints:
    """Numbered as they are met. An item without a key is a group by itself."""
    codes: dict[object, int] = {}
    return np.array([codes.setdefault(key or at, len(codes)) for at, key in enumerate(keys)])
