"""How large a change the tests would have caught, worked out from the data's own relabellings.

With no candidate to splice in, two changes serve as yardsticks, each on a share of the items:
any rewriting at all, which shows only where responses repeat, and one added opening word. Where
there is no text, a clear fall in log-probability takes the word's place.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from limen.document.comparison import PowerPoint, Yardstick
from limen.identity.paired.share import Matches
from limen.identity.paired.sketch import BODY_BITS, OPENING_BITS, body, ones
from limen.identity.paired.style import most_blocks
from limen.identity.paired.text_track import WordsTrack
from limen.identity.paired.tracks import PairTrack
from limen.stats.arrays import MOST_UNITS, TIE, Floats, column_pairs, contrasts, splits_of
from limen.stats.distributions import t_critical
from limen.stats.relabelling import Energy, SplitTest

SHARES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1)
"""Closest near the usual tolerance, where power changes fastest."""
POWER = 0.8
"""The field's convention."""

_SPLITS = 128
"""Enough for the null's spread and skew."""
_WORD_GRAMS = 24
"""The grams that responses share when each opens with one seven-letter word."""
_WORD_APART = 110
"""The grams in which a response differs from itself without that word."""


def power_curve(
    track: PairTrack,
    tests: Sequence[SplitTest],
    level: float,
    matches: Matches,
    shares: Sequence[float] = SHARES,
) -> tuple[PowerPoint, ...]:
    """`tests` are those of every signal, under one split."""
    own = {test.kind: test for test in tests if test.signal == track.signal.name}
    total = sum(t.weight for t in tests if t.signal == track.signal.name or t.statistic.varies)
    alike = _caught_if_alike(track, own, level / total, matches.n_items)
    points = []
    rewritten = "matches" in own and matches.can_estimate and len(own["matches"].later) > 2
    by_matches = _caught_if_rewritten(track, own, level / total, matches) if rewritten else None
    for share in shares:
        by_any = by_matches and by_matches(share)
        points.append(PowerPoint(float(share), by_any, max(alike(share), by_any or 0.0)))
    return tuple(points)


def smallest_caught(
    curve: tuple[PowerPoint, ...], of_text: bool
) -> tuple[float, Yardstick] | tuple[None, None]:
    """The share from which power stays at `POWER`, for the broadest yardstick that has one."""
    yardsticks: dict[str, Yardstick] = {
        "any_rewrite": "any_rewrite",
        "added_word": "added_word" if of_text else "lower_logprobs",
    }
    for field, yardstick in yardsticks.items():
        missed = [i for i, point in enumerate(curve) if (getattr(point, field) or 0) < POWER]
        first = max(missed, default=-1) + 1
        if first < len(curve):
            return curve[first].share, yardstick
    return None, None


def _caught_if_alike(
    track: PairTrack, tests: dict[str, SplitTest], level: float, n_items: int
) -> Callable[[float], float]:
    """The power, by the share of items that all change in one way. `level` is for each weight."""
    if isinstance(track, WordsTrack):
        test, most, size = tests["shift"], most_blocks(track.codes.shape[1]), _word_size(track)
    else:
        test, most, size = tests["mean"], MOST_UNITS, 1.0
    planted = _Planted(test, level * test.weight * (test.falls or 1))
    pattern = contrasts(planted.splits) @ test.later
    n_items, units = min(n_items, len(track.codes)), min(_clusters(track), most)

    def caught(share: float) -> float:
        each = _by_unit(share, n_items, units) * size
        return planted.power(each * (each.cumsum() - each) if test.falls is None else each, pattern)

    return caught


def _caught_if_rewritten(
    track: PairTrack, tests: dict[str, SplitTest], level: float, matches: Matches
) -> Callable[[float], float]:
    """The sides must differ at all, and the changed share must pass the tolerance."""
    test = tests["matches"]._replace(allowance=0)
    planted, repeats = _Planted(test, level * test.weight), matches.repeated.rate or 0
    left, right = column_pairs(len(test.later))
    pattern = Energy(1.0 * (test.later[left] != test.later[right])[None]).table(planted.splits)[0]
    n_items, units = min(matches.n_items, len(track.codes)), min(_clusters(track), MOST_UNITS)
    whole = level * sum(one.weight for one in tests.values())

    def caught(share: float) -> float:
        each = repeats * _by_unit(share, n_items, units)
        beyond = _past_tolerance(matches, share, track.tolerance, whole) if track.tolerance else 1
        return min(planted.power(each, pattern, 1 / repeats - 1), beyond)

    return caught


class _Planted:
    def __init__(self, test: SplitTest, level: float) -> None:
        self.test, self.level = test, level
        self.splits = splits_of(len(test.later), int(test.later.sum()), _SPLITS)
        self.noise = test.statistic.table(self.splits)

    def power(self, gains: Floats, pattern: Floats, luck: float = 0) -> float:
        """If each unit's statistic gains so much, and `pattern` times that under other splits.

        A gain's variance is `luck` times its square.
        """
        # Even the clearest change needs enough units that chance would not line them all up.
        if np.count_nonzero(gains) * math.log(len(self.splits)) < math.log(8 / self.level):
            return 0.0
        table = np.zeros((max(len(gains), len(self.noise)), len(self.splits)))
        table[: len(self.noise)] = self.noise
        table[: len(gains)] += np.outer(gains, pattern)
        table -= table.mean(axis=1, keepdims=True)
        variance, third = (float((table**power).mean(axis=1).sum()) for power in (2, 3))
        z = -float(special.ndtri(self.level))
        critical = z * math.sqrt(variance) + max(third, 0) / variance * (z * z - 1) / 6  # Cornish
        spread = math.sqrt(max(float(self.noise.var(axis=1).sum() + luck * gains @ gains), TIE))
        return float(special.ndtr((gains.sum() - self.test.allowance - critical) / spread))


def _clusters(track: PairTrack) -> int:
    return len(np.unique(track.cluster))


def _by_unit(share: float, n_items: int, units: int) -> Floats:
    """That share of the items, chosen at random, by the units that they reach."""
    whole = math.floor(share * n_items + 1e-9)
    reached = min(math.floor(units * (1 - (1 - share) ** (n_items / units)) + 0.01), whole)
    return np.full(reached, whole / max(reached, 1))


def _word_size(track: WordsTrack) -> float:
    """How far the added word moves an average item, in units of its widest difference."""
    sample = slice(None, None, 1 + len(track.close) // 200)
    bits = track.style.sketches[track.close[sample].max(axis=(1, 2))]
    lengths, in_body = np.sqrt(track.style.widest[sample] + _WORD_APART), ones(body(bits))
    unset = 1 - in_body / BODY_BITS, 1 - (ones(bits) - in_body) / OPENING_BITS
    return math.sqrt(_WORD_GRAMS) * math.hypot(*(np.mean(own / lengths) for own in unset))


def _past_tolerance(matches: Matches, share: float, tolerance: float, level: float) -> float:
    repeating = matches.n_items * (matches.repeated.rate or 0)
    error = math.hypot(matches.error(matches.share), math.sqrt(share * (1 - share) / repeating))
    error = max(error, matches.counting_error(tolerance))
    needed = t_critical(min(level, 0.5), len(matches.items) - 1)
    return float(special.ndtr((share - tolerance) / error - needed)) if share > tolerance else 0.0
