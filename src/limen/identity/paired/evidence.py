"""Whether two sides differ in any signal, and whether they differ by more than the tolerance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limen.document.signals import SignalName
from limen.identity.paired.layout import Layout, lay_out
from limen.identity.paired.responses import Codes
from limen.identity.paired.share import Matches, count_matches, share_from_neighbours
from limen.identity.paired.signals import Length, Rate, Signal, Vectors, Words
from limen.identity.paired.text_track import WordsTrack
from limen.identity.paired.tracks import LengthTrack, RateTrack, Track, VectorTrack
from limen.stats.arrays import Flags, Ints
from limen.stats.relabelling import SplitResult, SplitTest, outcomes

LEAST_P = 1e-6
"""A p-value is stored to six places."""
NEAR_MISS = 5
"""A p-value within this many times the alarm's level is no pass."""
_WORTH_TELLING = 0.01


@dataclass(frozen=True, eq=False)
class Sides:
    """One signal's codes on each side, as items by draws."""

    signal: Signal
    reference: Codes
    suspect: Codes
    cluster: Ints

    @cached_property
    def shared(self) -> Flags:
        return np.asarray((self.reference >= 0).any(axis=1) & (self.suspect >= 0).any(axis=1))

    @property
    def has_moved(self) -> bool:
        """Of several finish reasons, some have not."""
        if not isinstance(self.signal, Rate):
            return True
        before, after = (codes[codes >= 0].mean() for codes in (self.reference, self.suspect))
        return bool(abs(after - before) >= _WORTH_TELLING)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.reference, self.suspect, self.cluster)

    @cached_property
    def matches(self) -> Matches:
        return count_matches(self.reference, self.suspect, self.cluster)


@dataclass(frozen=True)
class Evidence:
    tracks: dict[Sides, Track]
    """Of the signals that both sides have. The first is the one that a ruling is stated for."""
    level: float
    tolerance: float
    from_neighbours: float
    """Added to any tolerance but 0, since draws made back to back may be more alike."""
    tests: list[SplitTest]
    beyond: list[SplitResult]
    """Each test, of a change past the tolerance."""
    at_all: list[SplitResult]
    """The same tests with no tolerance."""

    @cached_property
    def p_values(self) -> dict[str, float]:
        """By signal, each over its part of the false-alarm rate."""
        found = _least_by_signal(self.beyond)
        for sides in self.tracks:
            if isinstance(sides.signal, Words) and (name := sides.signal.name) in found:
                part = sum(one.share for one in self.at_all if one.test.signal == name)
                by_share = sides.matches.p_beyond(self.tolerance + self.from_neighbours) / part
                found[name] = min(found[name], max(by_share, self.p_any_changes[name]))
        return found

    @cached_property
    def p_any_changes(self) -> dict[str, float]:
        return _least_by_signal(self.at_all)

    @property
    def p_value(self) -> float:
        return min(self.p_values.values(), default=1.0)

    @property
    def p_any_change(self) -> float:
        return min(self.p_any_changes.values(), default=1.0)

    @property
    def is_substituted(self) -> bool:
        return self.p_value <= self.level

    def changed(self) -> list[Sides]:
        """Once the sides are known to differ, any signal that surely moved helps to say how."""
        sure = {name for name, p in self.p_values.items() if p <= self.level}
        moved = {one.test.signal for one in self.at_all if one.p_value <= self.level}
        names = sure | moved if sure else set()
        return [one for one in self.tracks if one.signal.name in names and one.has_moved]


def both_sides(
    signals: list[Signal], reference: Ints, suspect: Ints, cluster: Ints
) -> tuple[list[Sides], tuple[SignalName, ...]]:
    """From each side's rows: the signals that both hold, and the names of those that one lacks."""
    found = [Sides(one, one.codes[reference], one.codes[suspect], cluster) for one in signals]
    held = [one for one in found if one.shared.any()]
    lengths = [one for one in held if one.signal.name == "length"]
    if lengths[1:] and 2 * lengths[1].shared.sum() > lengths[0].shared.sum():
        held.remove(lengths[0])  # tokens also count reasoning that the endpoint hides
    names = {one.signal.name for one in held}
    return held, tuple(dict.fromkeys(s.name for s in signals if s.name not in names))


def weigh(signals: list[Sides], level: float, tolerance: float) -> Evidence:
    alike = min(_from_neighbours(signals), (1 - tolerance) / 2) if tolerance else 0.0
    tracks, tests = {}, []
    for sides in signals:
        layout = sides.layout
        track = track_of(sides.signal, layout.codes, sides.cluster[layout.item], tolerance + alike)
        tests += track.tests(list(range(layout.codes.shape[1])), layout.is_suspect[None])[0]
        tracks[sides] = track
    beyond = at_all = outcomes(tests, NEAR_MISS * level, tolerant=False)
    if any(test.allowance for test in tests):
        beyond = outcomes(tests, NEAR_MISS * level)
    return Evidence(tracks, level, tolerance, alike, tests, beyond, at_all)


def _from_neighbours(signals: list[Sides]) -> float:
    words = (one for one in signals if isinstance(one.signal, Words))
    return max((share_from_neighbours(w.reference, w.suspect, w.cluster) for w in words), default=0)


def _least_by_signal(found: list[SplitResult]) -> dict[str, float]:
    names = dict.fromkeys(one.test.signal for one in found)
    return {name: min(one.p_value for one in found if one.test.signal == name) for name in names}


def track_of(signal: Signal, codes: Codes, cluster: Ints, tolerance: float) -> Track:
    if isinstance(signal, Words):
        return WordsTrack(signal, codes, cluster, tolerance)
    if isinstance(signal, Vectors):
        return VectorTrack(signal, codes, cluster, tolerance)
    kind = {Rate: RateTrack, Length: LengthTrack}[type(signal)]
    return kind(signal, codes, cluster, tolerance)
