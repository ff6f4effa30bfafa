"""Which of a few runs differ from the others."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from limen.identity.paired.evidence import Evidence
from limen.identity.paired.layout import Layout
from limen.identity.paired.permutation import Null
from limen.identity.paired.share import count_matches
from limen.identity.paired.sketch import Sketches
from limen.identity.paired.statistics import BlockSums, block_sums, column_pairs
from limen.stats.arrays import Flags


class Terms(NamedTuple):
    far: float
    tolerance: float
    caution: float
    """As in `Evidence`."""
    seed: tuple[object, ...]


@dataclass(frozen=True)
class Trial:
    is_suspect: Flags
    evidence: Evidence


@dataclass(frozen=True)
class Search:
    """Every split of the runs, each at its part of `far`."""

    trials: list[Trial]
    """The first is the last run against the rest."""
    strongest: Trial
    n_tests: int

    @property
    def p_value(self) -> float:
        return min(1.0, self.strongest.evidence.p_value * self.n_tests)

    @property
    def found_change(self) -> bool:
        return self.strongest.evidence.is_substituted


def search(layout: Layout, sketches: Sketches, terms: Terms) -> Search:
    """Test each run against the rest, each point in time, and one split that the data suggest."""
    sums, width = block_sums(layout, sketches), layout.width
    splits = _planned_splits(width)
    n_tests = len(splits) + (width > 3)
    level = terms.far / n_tests
    # Splits of one size share their relabellings.
    nulls = {b: Null(sums, b, terms.seed) for b in range(1, width // 2 + 1)}

    def trial(is_suspect: Flags, rows: Layout, null: Null) -> Trial:
        matches = count_matches(rows.split(is_suspect))
        observed = null.sums.observed(is_suspect)
        evidence = Evidence(matches, observed, null, level, terms.tolerance, terms.caution)
        return Trial(is_suspect, evidence)

    trials = [trial(split, layout, nulls[int(split.sum())]) for split in splits]
    if width > 3:
        # Even blocks choose it and odd blocks test it, so choosing costs no false alarms.
        is_odd = np.arange(sums.n_blocks) % 2 == 1
        split = _suggested_split(sums.only(~is_odd))
        if split.any() and not any((split == planned).all() for planned in splits):
            null = Null(sums.only(is_odd), int(split.sum()), (*terms.seed, "held out"))
            trials.append(trial(split, layout.only(is_odd[sums.block]), null))
    return Search(trials, _strongest(trials), n_tests)


def _planned_splits(width: int) -> list[Flags]:
    column = np.arange(width)
    alone = [column == run for run in reversed(range(width if width > 2 else 0))]
    since = [smaller_or_later(column >= run) for run in range(2, width - 1)]
    return alone + since or [column == 1]


def smaller_or_later(group: Flags) -> Flags:
    surplus = 2 * int(group.sum()) - len(group)
    return ~group if surplus > 0 or (surplus == 0 and group[0]) else group


def _suggested_split(sums: BlockSums) -> Flags:
    """Each run joins the nearer of the two that lie farthest apart."""
    left, right = column_pairs(sums.width)
    apart = np.zeros((sums.width, sums.width))
    apart[left, right] = apart[right, left] = totals = sums.distances.sum(axis=0)
    farthest = int(np.argmax(totals))
    return smaller_or_later(apart[left[farthest]] > apart[right[farthest]])


def _strongest(trials: list[Trial]) -> Trial:
    def strength(trial: Trial) -> float:
        return trial.evidence.null.strength(trial.evidence.observed)

    ranked = sorted(trials, key=strength, reverse=True)
    best, least = ranked[0], math.inf
    for trial in ranked:
        if trial.evidence.is_substituted:
            return trial
        if trial.evidence.p_value < least:
            best, least = trial, trial.evidence.p_value
    return best
