"""The tests of a signal that is text: an answer, its reasoning or its tool calls."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from limen.identity.paired.responses import Codes
from limen.identity.paired.share import matching_draws
from limen.identity.paired.signals import Words
from limen.identity.paired.sketch import ones
from limen.identity.paired.style import Style
from limen.identity.paired.tracks import PairTrack, bounded
from limen.stats.arrays import TIE, Flags, Floats, Ints, column_pairs, residuals, unit_totals
from limen.stats.relabelling import Difference, Energy, SplitTest, Sum

_BETWEEN_RUNS = 0.2
"""The share by which one day of a steady endpoint may differ from the next."""


class WordsTrack(PairTrack):
    def __init__(self, signal: Words, codes: Codes, cluster: Ints, tolerance: float) -> None:
        super().__init__(signal, codes, cluster, tolerance)
        self.words = signal

    @cached_property
    def style(self) -> Style:
        return Style(self.close, self.words.sketches(self.close), self.cluster, self.varied)

    def shown(self, code: int) -> str:
        return self.words.texts[code]

    def apart(self, one: Ints, other: Ints) -> Floats:
        """Half for differing at all, and half for Jaccard's distance between their grams."""
        sketches, sizes = self.style.sketches, self.style.sizes
        unshared = ones(sketches[one] ^ sketches[other])
        return np.asarray(0.5 + unshared / (sizes[one] + sizes[other] + unshared))

    def _tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        unequal, apart = self.distances(columns)
        style, centred = self.style, residuals(apart[self.style.items])
        sparse = Energy(centred, self.unit[style.items])
        by_matches = Energy(unit_totals(residuals(unequal), self.unit))
        by_grams = Energy(unit_totals(centred, style.block))
        usual = bounded(residuals(style.commonness(columns)))
        commonness = Difference(unit_totals(usual, self.unit[style.items]))
        is_blind = len(columns) == 2 and self.codes.shape[2] > 1
        # Where most responses repeat, a change is likelier to be in a few items than in a style.
        found, mostly_repeats = [], 2 * np.nansum(unequal) < np.count_nonzero(~np.isnan(unequal))
        for later, along in zip(splits, style.shifts(columns, splits), strict=True):
            rows = self._tolerated(columns, later, self.repeats(unequal, later))
            shift, allowed = Difference(along), rows * rows / 2
            a, b = (max(one.moments(int(later.sum()))[1], TIE) ** -0.5 for one in (shift, by_grams))
            both = Sum([(shift, a), (by_grams, b)])
            test, part = partial(SplitTest, self.signal.name, later=later), self.weight / 16
            alone = 4 if both.varies else 12
            together, few = (2, 7) if mostly_repeats else (7, 2)
            matching = test(by_matches, weight=2 * part, allowance=rows, degree=2, kind="matches")
            found.append(
                [
                    test(shift, weight=alone * part, allowance=allowed, degree=2, kind="shift"),
                    test(
                        both,
                        weight=together * part,
                        allowance=a * allowed + b * rows,
                        degree=0,
                        kind="both",
                    ),
                    test(sparse, weight=few * part, allowance=rows, degree=4, kind="sparse"),
                    self._by_draws(columns, later, matching) if is_blind else matching,
                    test(commonness, weight=part, allowance=2 * rows, falls=0.5, kind="usual"),
                ]
            )
        return found

    def _by_draws(self, columns: Sequence[int], later: Flags, test: SplitTest) -> SplitTest:
        """Two runs cannot show how much runs differ, so their draws must show a great change."""
        draws = self.close[:, columns].reshape(len(self.close), -1)
        left, right = column_pairs(draws.shape[1])
        unequal = 1 - matching_draws(draws)[:, left, right]
        split = later.repeat(self.close.shape[2])
        repeats = self.repeats(unequal, split)
        return test._replace(
            statistic=Energy(unit_totals(residuals(unequal), self.unit)),
            later=split,
            allowance=self._shared(columns, later) * repeats * (self.tolerance + _BETWEEN_RUNS),
        )
