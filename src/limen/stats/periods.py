"""A series of runs, cut into periods at each change.

After each run, the latest few are tested against the earlier ones of the same state. No test looks
ahead, so looking again after every run costs no false alarms.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from limen.stats.arrays import Floats, ends_of, ratio
from limen.stats.relabelling import SplitTest, outcomes
from limen.stats.run_noise import run_variance
from limen.stats.states import Period, SignalOverRuns, States

WINDOWS = {1: 240, 2: 240, 3: 240, 4: 240, 8: 5, 16: 1}
"""How many of the latest runs are tested, and their weights. Long ones find small changes late."""
YEAR = 365
_REACH = 8
"""How many runs a change's date may move once later runs are in."""


class Look(NamedTuple):
    """The strongest evidence after one run."""

    p_value: float
    earlier: list[int]
    later: list[int]
    signals: tuple[str, ...] = ()


class Series(NamedTuple):
    periods: list[Period]
    strongest: Look
    """Over all looks. Its p-value allows for their number."""

    @property
    def latest_state(self) -> list[int]:
        return _reference_for(self.periods)


def yearly(run: int) -> float:
    """A look's part of the rate: alpha spending, after Lan and DeMets (1983).

    part = min(1, (365 / run)^2) / 365: all of it over a year's runs, and as much again ever after.
    """
    return min(1.0, (YEAR / run) ** 2) / YEAR


def last_level(n_runs: int, level: float, spending: Callable[[int], float] | None = None) -> float:
    """At which `segmented` tests the last run by itself.

    By Bonferroni's (1936) rule, it = level x the look's part x that window's part.
    """
    part = spending(max(n_runs - 1, 1)) if spending else 1 / max(n_runs - 1, 1)
    tried = [weight for size, weight in WINDOWS.items() if size < n_runs]
    return level * part * WINDOWS[1] / sum(tried or [WINDOWS[1]])


def segmented(
    tracks: Sequence[SignalOverRuns],
    n_runs: int,
    level: float,
    spending: Callable[[int], float] | None = None,
    declared: Sequence[frozenset[str]] = (),
) -> Series:
    """A change-point scan, after Hawkins, Qiu and Kang (2003).

    A look alarms if p = min over windows and tests of (p-value / its part) is at most its own part
    of `level`. `spending` gives that; by default these runs share it equally.
    `declared` has what the log says that each run was, such as its served versions.
    """
    named = declared or [frozenset[str]()] * n_runs
    periods = [Period(0, 1, declared=named[0])]
    strongest = Look(1.0, list(range(n_runs - 1)), [n_runs - 1])
    seen, last = named[0], named[0]
    for run in range(1, n_runs):
        now, part = named[run], spending(run) if spending else 1 / (n_runs - 1)
        if last and now and (now - seen or not now & last):
            periods.append(Period(run, run + 1, detected=run, signals=("version",), declared=now))
            States(tracks).name(periods)
        else:
            periods[-1].stop, periods[-1].declared = run + 1, periods[-1].declared | now
            look = _looked(tracks, periods, level * part)
            look = look._replace(p_value=min(1.0, look.p_value / part))
            strongest = look if look.p_value < strongest.p_value else strongest
            if look.p_value <= level:
                _cut(tracks, periods, look, named)
        seen, last = seen | now, now or last
    return Series(_revised(tracks, periods), strongest)


def _reference_for(periods: Sequence[Period]) -> list[int]:
    """The runs of the latest state."""
    return [run for one in periods if one.state == periods[-1].state for run in one.runs]


def _looked(tracks: Sequence[SignalOverRuns], periods: list[Period], level: float) -> Look:
    look = _latest(tracks, _reference_for(periods), len(periods[-1].runs), level)
    if look.p_value <= level and len(periods) > 2:
        # The period's first runs may have been taken for an earlier state too soon.
        state = periods[-1].state
        States(tracks).name([*periods[:-1], head := replace(periods[-1], stop=look.later[0])])
        if head.state != state:
            periods[-1].state = head.state
            return _latest(tracks, _reference_for(periods), len(periods[-1].runs), level)
    return look


def _latest(
    tracks: Sequence[SignalOverRuns], runs: list[int], in_period: int, level: float
) -> Look:
    groups = {tuple(runs[-size:]): weight for size, weight in WINDOWS.items() if size < in_period}
    if in_period == len(runs) == 3:  # two runs alone may not have shown the second to be odd
        groups[runs[1],] = WINDOWS[1]
    asked: dict[tuple[int, ...], list[SplitTest]] = {group: [] for group in groups}
    for track in tracks:
        columns = ends_of(runs, track.most_columns)
        fitting = [group for group in groups if 3 * len(group) <= track.most_columns]
        splits = np.array([[run in group for run in columns] for group in fitting])
        for group, tests in zip(fitting, track.tests(columns, splits), strict=True):
            asked[group] += tests
    best, total = Look(1.0, runs[:-1], runs[-1:]), sum(groups.values())
    for group, tests in asked.items():
        part = groups[group] / total
        found = outcomes(tests, level * part, run_variance)
        if (p := min((one.p_value for one in found), default=1.0) / part) < best.p_value:
            alarms = (one for one in found if one.p_value / part <= max(level, p))
            signals = tuple(dict.fromkeys(one.test.signal for one in alarms))
            best = Look(p, [run for run in runs if run not in group], list(group), signals)
    return best


def _cut(
    tracks: Sequence[SignalOverRuns],
    periods: list[Period],
    look: Look,
    named: Sequence[frozenset[str]],
) -> None:
    old, stop = periods[-1], periods[-1].stop
    starts = [look.later[0], stop - 1]
    if look.later[-1] == stop - 1:
        earliest = max(old.start + 1, min(look.later[0], stop - _REACH))
        starts = [_dated(tracks, _reference_for(periods), range(earliest, stop), look.signals)]
    for start, end in zip(starts, [*starts[1:], stop], strict=True):
        periods[-1].stop = start
        declared = frozenset[str]().union(*named[start:end])
        periods.append(Period(start, end, 0, stop - 1, look.signals, declared))
        States(tracks).name(periods)


def _dated(
    tracks: Sequence[SignalOverRuns],
    runs: list[int],
    starts: Sequence[int],
    signals: Collection[str],
) -> int:
    """The start that best divides these runs, by the signals that changed."""
    if len(starts) == 1:
        return starts[0]
    strength, first, last = np.zeros(len(starts)), runs.index(starts[0]), runs.index(starts[-1])
    for track in tracks:
        beside = max((track.most_columns - len(starts)) // 2, 4)
        columns = runs[max(first - beside, 0) : last + beside]
        splits = np.array(columns) >= np.array(starts)[:, None]
        explained: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros((2, len(starts))))
        for at, tests in enumerate(track.tests(columns, splits)):
            n_later = int(splits[at].sum())
            for one in outcomes([t for t in tests if t.signal in signals and t.degree], 0):
                size = abs(one.effect) ** (2 / one.test.degree) if one.z > 0 else 0
                own = explained[one.test.signal, one.test.kind]
                own[:, at] = size * n_later * (len(columns) - n_later), max(one.z, 0)
        # Each test's sum of squares between the sides, weighed by how much that test shows.
        for squares, z in explained.values():
            strength += ratio(squares, squares.max(), 0) * z.max() ** 2
    return starts[int(np.argmax(strength.round(6)))]


def _revised(tracks: Sequence[SignalOverRuns], found: list[Period]) -> list[Period]:
    """With every run in: each change's date, state and signals. No change is taken back."""
    periods = found[:1]
    for new in found[1:]:
        old, parts = periods[-1], [new]
        if "version" not in new.signals:
            after = new.detected + 1
            if States(tracks).has_passed(old, new):
                # It ended too soon after its alarm for the return to raise another.
                parts = [replace(new, stop=after), replace(new, start=after, detected=after)]
            new, first = parts[0], max(old.start + 1, new.start - _REACH)
            starts = range(first, min(new.start + _REACH, new.detected, new.stop - 1) + 1)
            old.stop = new.start = _dated(tracks, old.runs + new.runs, starts, new.signals)
        periods += parts
    for at, new in enumerate(periods[1:], 1):
        States(tracks).name(periods[: at + 1])
        new.signals = States(tracks).changed_with(periods[at - 1], new)
    return periods
