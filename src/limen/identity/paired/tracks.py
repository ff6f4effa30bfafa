"""The tests of each kind of signal. A comparison asks for one split, and a series for many."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from limen.document.signals import SignalName
from limen.identity.paired.responses import Codes
from limen.identity.paired.signals import Signal, Vectors
from limen.stats.arrays import (
    Flags,
    Floats,
    Ints,
    batches,
    column_pairs,
    contrasts,
    dealt,
    ratio,
    residuals,
    unit_totals,
)
from limen.stats.relabelling import Difference, Energy, SplitTest, unevenness

WEIGHTS: dict[SignalName, float] = {
    "answer": 16,
    "reasoning": 8,
    "tool_calls": 8,
    "logprobs": 8,
    "length": 1,
    "reasoning_length": 2,
}
"""Signals share the false-alarm rate in this proportion. Any other has 1."""
CLOSELY_READ = 4
"""Of a column's draws, so many are compared by their grams or values. All count for matches."""
_ADDED_LENGTH = 32
"""Added before logarithms, so that one token more on a one-token answer is no doubling."""


class Track(ABC):
    """One signal's codes, as items by columns by draws."""

    most_columns = 24

    def __init__(self, signal: Signal, codes: Codes, cluster: Ints, tolerance: float) -> None:
        self.signal, self.codes, self.cluster, self.tolerance = signal, codes, cluster, tolerance
        self.weight = WEIGHTS.get(signal.name, 1)
        self.counts = (codes >= 0).sum(axis=2)
        highest = codes.max(axis=(1, 2), keepdims=True)
        self.varied: Flags = ((codes != highest) & (codes >= 0)).any(axis=(1, 2))
        self.unit = dealt(cluster)
        self._noise = ratio(1, self.counts, 0).sum(axis=0)

    def tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        found, uneven = self._tests(columns, splits), unevenness(self._noise[columns], splits)
        return [
            [test._replace(unevenness=own) for test in tests]
            for tests, own in zip(found, uneven, strict=True)
        ]

    @abstractmethod
    def _tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]: ...

    def means(self, values: Floats) -> Floats:
        """Items by columns, from a value for each draw."""
        return ratio(values.sum(axis=2, where=self.codes >= 0), self.counts)

    def _tolerated(self, columns: Sequence[int], later: Flags, repeats: float) -> float:
        """In items. The tolerance covers responses that repeat, and no others."""
        return self.tolerance * repeats * self._shared(columns, later)

    def _shared(self, columns: Sequence[int], later: Flags) -> int:
        held = self.counts[:, columns] > 0
        return int((held[:, later].any(axis=1) & held[:, ~later].any(axis=1)).sum())

    def _difference(self, values: Floats) -> Difference:
        return Difference(unit_totals(values, self.unit))


class RateTrack(Track):
    def _tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        statistic, name = self._difference(residuals(self._rates[:, columns])), self.signal.name
        return [
            [
                SplitTest(
                    name, statistic, later, self.weight, self._tolerated(columns, later, 1), 0.5
                )
            ]
            for later in splits
        ]

    @cached_property
    def _rates(self) -> Floats:
        return self.means(self.codes.astype(float))


class LengthTrack(Track):
    def _tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        logs = residuals(self._logs[:, columns])
        statistic, name = self._difference(bounded(logs)), self.signal.name
        steady = float(np.mean(np.abs(logs) < 1e-9))
        found = []
        for later, change in zip(splits, logs.sum(axis=0) @ contrasts(splits).T, strict=True):
            least = self._tolerated(columns, later, 1)
            test = SplitTest(name, statistic, later, self.weight, 2 * steady * least, 0.5)
            found.append([test._replace(counts=bool(abs(change) >= least))])
        return found

    @cached_property
    def _logs(self) -> Floats:
        return self.means(np.log(self.codes + float(_ADDED_LENGTH)))


class PairTrack(Track):
    """A signal whose values are compared two at a time. Each pair of columns is measured once."""

    def __init__(self, signal: Signal, codes: Codes, cluster: Ints, tolerance: float) -> None:
        super().__init__(signal, codes, cluster, tolerance)
        self.close = codes[:, :, :CLOSELY_READ]
        self._measured: dict[tuple[int, int], Floats] = {}

    @abstractmethod
    def apart(self, one: Ints, other: Ints) -> Floats:
        """The distance between values that are not equal."""

    @abstractmethod
    def shown(self, code: int) -> str: ...

    def distances(self, columns: Sequence[int]) -> tuple[Floats, Floats]:
        """Items by pairs of columns: the share of draws that differ, and their mean distance."""
        left, right = (np.array(columns)[side].tolist() for side in column_pairs(len(columns)))
        pairs = list(zip(left, right, strict=True))
        known = self._measured
        new = [pair for pair in pairs if pair not in known]
        for part in batches(len(new), self.codes[:, 0].size * self.codes.shape[2]):
            known |= zip(new[part], self._measure(*np.array(new[part]).T), strict=True)
        self._measured = {pair: known[pair] for pair in pairs}
        unequal, apart = np.stack(list(self._measured.values()), axis=2)
        return unequal, apart

    def _measure(self, left: Ints, right: Ints) -> Floats:
        one, other = self.codes[:, left], self.codes[:, right]
        equal = (one[:, :, :, None] == np.where(other < 0, -2, other)[:, :, None]).sum(axis=(2, 3))
        unequal = 1 - ratio(equal, self.counts[:, left] * self.counts[:, right])
        one, other = self.close[:, left], self.close[:, right]
        both, apart = (one >= 0) & (other >= 0), np.zeros(one.shape)
        differ = np.flatnonzero(both & (one != other))
        for part in batches(len(differ), 256):
            apart.flat[differ[part]] = self.apart(one.flat[differ[part]], other.flat[differ[part]])
        return np.stack([unequal, ratio(apart.sum(axis=2), both.sum(axis=2))]).transpose(2, 0, 1)

    def repeats(self, unequal: Floats, later: Flags) -> float:
        """How often the steadier side matches itself or, with one column a side, the other."""
        left, right = (later[side] for side in column_pairs(len(later)))
        held = ~np.isnan(unequal)
        totals, counts = unequal.sum(axis=0, where=held), held.sum(axis=0)
        own = [side for side in (left & right, ~left & ~right) if counts[side].any()]
        if not own:
            return min(1, (1 - float(ratio(totals.sum(), counts.sum(), 1))) / (1 - self.tolerance))
        return max(1 - float(totals[side].sum() / counts[side].sum()) for side in own)


class VectorTrack(PairTrack):
    def __init__(self, signal: Vectors, codes: Codes, cluster: Ints, tolerance: float) -> None:
        super().__init__(signal, codes, cluster, tolerance)
        self.values = signal.values

    def shown(self, code: int) -> str:
        *first, mean = self.values[code].tolist()
        return " ".join(f"{one:g}" for one in [one for one in first if one != mean] or [mean])

    def apart(self, one: Ints, other: Ints) -> Floats:
        return np.asarray(np.abs(self.values[one] - self.values[other]).mean(axis=1))

    def _tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        apart = self.distances(columns)[1]
        widest = apart.max(axis=1, keepdims=True, where=~np.isnan(apart), initial=0)
        energy = Energy(unit_totals(ratio(residuals(apart), widest, 0), self.unit))
        levels = {
            kind: self._difference(bounded(residuals(values[:, columns])))
            for kind, values in self._levels.items()
        }
        found, name = [], self.signal.name
        for later in splits:
            rows = self._tolerated(columns, later, 1)
            found.append(
                [
                    *(
                        SplitTest(name, one, later, self.weight / 8, 2 * rows, 0.5, kind=kind)
                        for kind, one in levels.items()
                    ),
                    SplitTest(
                        name, energy, later, self.weight * 3 / 4, rows, degree=2, kind="energy"
                    ),
                ]
            )
        return found

    @cached_property
    def _levels(self) -> dict[str, Floats]:
        """The mean and the highest, which show a change from one draw a side."""
        summaries = {"mean": self.values[:, -1], "highest": self.values.max(axis=1)}
        return {kind: self.means(one[self.codes]) for kind, one in summaries.items()}


def bounded(residual: Floats) -> Floats:
    """Within -1 and 1, so that a few wild values cannot drown the rest."""
    sizes = np.abs(residual)
    moved = sizes[sizes > 1e-9]
    return np.clip(residual / (2 * np.median(moved)), -1, 1) if len(moved) else 0 * residual
