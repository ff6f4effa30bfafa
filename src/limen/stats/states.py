"""The periods of a series, and which of them are one state."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from limen.stats.arrays import Flags, ends_of
from limen.stats.relabelling import SplitResult, SplitTest, outcomes
from limen.stats.run_noise import run_variance

_DIFFERS, _ALSO = 0.01, 0.001
"""Once a change is known: for whether a period is an earlier state, and what else moved with it."""
_LIKE, _KEPT_CONTRAST = 3, 0.75
"""A period and the state that it returns to differ from the period between by as much, within
this factor. Pooled, they keep this part of the difference."""
_NO_TRACE, _FADED = 0.05, 0.2
"""A change has passed if later runs do not differ at this level, and keep under this part of it."""
_STATES_TRIED = 8
"""A return is to the reference, or to one of the latest states."""


class SignalOverRuns(Protocol):
    """One signal over the runs."""

    @property
    def most_columns(self) -> int:
        """How many runs one test may hold."""

    def tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        """For each split of these runs."""


@dataclass
class Period:
    start: int
    stop: int
    state: int = 0
    """Equal for periods that cannot be told apart. The earliest is 0."""
    detected: int = 0
    """The run after which its start was first known."""
    signals: tuple[str, ...] = ()
    """What changed at its start."""
    declared: frozenset[str] = field(default_factory=frozenset)

    @property
    def runs(self) -> list[int]:
        return list(range(self.start, self.stop))


@dataclass(frozen=True)
class States:
    tracks: Sequence[SignalOverRuns]

    def name(self, periods: Sequence[Period]) -> None:
        """Give the last period the state that it returns to, or a new one."""
        *past, new = periods
        new.state = max(one.state for one in past) + 1
        states = list(dict.fromkeys([0, *(one.state for one in reversed(past))]))
        for state in [state for state in states if state != past[-1].state][:_STATES_TRIED]:
            own = [one for one in past if one.state == state]
            names = frozenset[str]().union(*(one.declared for one in own))
            if names and new.declared and not names & new.declared:
                continue
            if self._returns_to([run for one in own for run in one.runs], past[-1].runs, new):
                new.state = state
                return

    def _returns_to(self, state: list[int], before: list[int], new: Period) -> bool:
        if self._changed(state, new.runs, _DIFFERS):
            return False
        # That test may lack the power, so the two must also stand alike against the period between.
        if not (contrast := self._contrast(before, new)):
            return True
        is_blind = len(state) == len(new.runs) == 1  # one run against one has no energy
        far = contrast(state[-len(new.runs) :])
        alike = math.isnan(far) or 1 / _LIKE <= far <= _LIKE
        return alike and (not is_blind or contrast(state + new.runs) >= _KEPT_CONTRAST)

    def _contrast(self, before: list[int], new: Period) -> Callable[[list[int]], float] | None:
        """How far any runs lie from those before, where the period lies at 1; NaN if unseen."""
        own = [one for one in self._compared(before, new.runs, 0) if one.test.signal in new.signals]
        if not (clearest := max(own, key=lambda one: one.z, default=None)) or clearest.z <= 0:
            return None

        def contrast(runs: list[int]) -> float:
            key = clearest.test.signal, clearest.test.kind
            found = self._compared(before, runs, 0)
            kept = [one.effect for one in found if (one.test.signal, one.test.kind) == key]
            return max((one / (clearest.effect or 1) for one in kept), default=math.nan)

        return contrast

    def has_passed(self, old: Period, new: Period) -> bool:
        """Whether the runs since the alarm are like those before it, not those that raised it."""
        raised, since = replace(new, stop=new.detected + 1), list(range(new.detected + 1, new.stop))
        if len(since) < len(raised.runs):
            return False
        if self._changed(old.runs, since, _NO_TRACE, tolerant=False):
            return False
        contrast = self._contrast(old.runs, raised)
        return contrast is not None and not contrast(since) >= _FADED

    def _compared(
        self,
        earlier: Sequence[int],
        later: Sequence[int],
        level: float,
        tolerant: bool = True,
    ) -> list[SplitResult]:
        """Any two groups of runs, by every test."""
        tests = []
        for track in self.tracks:
            before = ends_of(earlier, max(track.most_columns - len(later), track.most_columns // 2))
            columns = before + ends_of(later, track.most_columns - len(before))
            split = np.arange(len(columns)) >= len(before)
            tests += track.tests(columns, split[None])[0]
        return outcomes(tests, level, run_variance, tolerant)

    def changed_with(self, old: Period, new: Period) -> tuple[str, ...]:
        """Every signal that moved, including those that raised no alarm."""
        return tuple(dict.fromkeys([*new.signals, *self._changed(old.runs, new.runs, _ALSO)]))

    def _changed(
        self, earlier: list[int], later: list[int], level: float, tolerant: bool = True
    ) -> list[str]:
        found = self._compared(earlier, later, level, tolerant)
        return [one.test.signal for one in found if one.p_value <= level]
