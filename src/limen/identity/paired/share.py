"""The share of responses that changed, from exact matches among all the draws.

If a side repeats its own response at rate `own`, and the other side matches it at rate `cross`,
then 1 - cross / own of the responses changed. The steadier side is the yardstick, so that a
producer that only became more repetitive counts as changed too.
"""

import math
from dataclasses import dataclass

import numpy as np

from limen.document.base import Counted, Interval
from limen.identity.paired.responses import Codes
from limen.stats.arrays import Floats, Ints, column_pairs, ratio, residuals
from limen.stats.distributions import t_critical, t_two_sided

MIN_OWN_RATE = 0.05
"""The share is a ratio to this rate, and is wild when that is near zero."""
MIN_REPEATS = 5
"""Below either floor, exact matches are too rare to measure a share with."""
_NEIGHBOURS, _SURE = 16, 1.5
"""How many draws show whether neighbours are more alike, and by how many standard errors."""


@dataclass(frozen=True)
class Matches:
    """Rates of equal responses, summed over each cluster's items."""

    items: Ints
    lower: Floats
    upper: Floats
    """The share is 1 - lower / upper."""
    identical: Counted
    repeated: Counted
    """Within the steadier side. With one draw a side there are no such pairs."""

    @property
    def n_items(self) -> int:
        return int(self.items.sum())

    @property
    def can_estimate(self) -> bool:
        rate = self.repeated.rate or 0
        return rate >= MIN_OWN_RATE and rate * self.n_items >= MIN_REPEATS and len(self.items) > 1

    @property
    def share(self) -> float:
        """Noise can make it negative."""
        return 1 - math.fsum(self.lower) / (math.fsum(self.upper) or 1)

    def error(self, share: float) -> float:
        """The estimate's standard error, clusters kept whole, if the truth were `share`."""
        excess: Floats = (1 - share) * self.upper - self.lower
        excess -= math.fsum(excess) * self.items / self.n_items
        clusters = len(self.items)
        spread = math.sqrt(math.fsum(excess * excess) * clusters / (clusters - 1))
        return spread / math.fsum(self.upper)

    def p_beyond(self, tolerance: float) -> float:
        """Chance of so large an estimate if the share were `tolerance`. Either side may give it."""
        if not self.can_estimate or self.share <= tolerance:
            return 1.0
        error = max(self.error(tolerance), self.counting_error(tolerance), 1e-9)
        return float(t_two_sided((self.share - tolerance) / error, len(self.items) - 1))

    def counting_error(self, share: float) -> float:
        """The error of counting changed items, which remains when every cluster looks alike."""
        return math.sqrt(share * (1 - share) / self.n_items)

    def estimate(self) -> tuple[float, Interval] | tuple[None, None]:
        if not self.can_estimate:
            return None, None
        share, t = max(self.share, 0), float(t_critical(0.05, len(self.items) - 1))
        reach = t * self.error(self.share)
        # Near 0 and 1 the error vanishes, and Wilson's interval is the wider.
        n = self.n_items * (self.repeated.rate or 0)
        middle = (share * n + t * t / 2) / (n + t * t)
        half = t * math.sqrt(share * (1 - share) * n + t * t / 4) / (n + t * t)
        lo, hi = min(share - reach, middle - half), max(share + reach, middle + half)
        return share, Interval(max(lo, 0.0), min(hi, 1.0))


def count_matches(reference: Codes, suspect: Codes, cluster: Ints) -> Matches:
    """From each side's items by draws."""
    (n_a, own_a), (n_b, own_b), (_, own_both) = map(
        _equal_pairs, (reference, suspect, np.hstack([reference, suspect]))
    )
    shared, across = n_a * n_b > 0, own_both - own_a - own_b
    identical, cross = Counted.of(across.sum(), n_a @ n_b), ratio(across, n_a * n_b, 0)
    sides = [
        (shared & (n > 1), equal, n * (n - 1) // 2)
        for n, equal in ((n_a, own_a), (n_b, own_b))
        if 2 * (shared & (n > 1)).sum() > shared.sum()
    ]
    kept, equal, pairs = max(
        sides,
        key=lambda side: float(np.mean(side[1][side[0]] / side[2][side[0]])),
        default=(shared, 0 * n_a, 0 * n_a),
    )
    unit = np.unique(cluster[kept], return_inverse=True)[1]
    lower, upper = (
        np.bincount(unit, rate[kept]).astype(float) for rate in (cross, ratio(equal, pairs, 0))
    )
    if len(sides) == 1 and lower.sum() > upper.sum():
        # The side with repeats is itself a mixture, as it is when one of its runs changed.
        lower, upper = upper, lower
    repeated = Counted.of(equal[kept].sum(), pairs[kept].sum())
    return Matches(np.bincount(unit), lower, upper, identical, repeated)


def share_from_neighbours(reference: Codes, suspect: Codes, cluster: Ints) -> float:
    """The changed share that one producer would show if draws made back to back are more alike.

    Each side's matches are regressed on how far apart its draws are. The line is carried on to
    the distance between the sides, as if one had followed the other.
    """
    sides = [codes[:, :_NEIGHBOURS] for codes in (reference, suspect)]
    matches = [matching_draws(codes) for codes in sides if codes.shape[1] > 2]
    if not matches or not _fade(matches, cluster):
        return 0.0
    slopes, rates, lags = np.array(list(map(_decay, matches))).T
    further = (sides[0].shape[1] + sides[1].shape[1]) / 2 - lags.min()
    return float(max(slopes.mean(), 0) * further / max(rates.max(), MIN_OWN_RATE))


def matching_draws(codes: Codes) -> Floats:
    """Items by draws by draws."""
    one, other = codes[:, :, None], codes[:, None]
    return np.where((one >= 0) & (other >= 0), one == other, np.nan)


def _fade(matches: list[Floats], cluster: Ints) -> bool:
    """Whether of three draws in a row, both neighbouring pairs match more than the outer one.

    A run that changed also makes far draws differ, but one neighbouring pair shows it just as much.
    """
    gains = np.zeros(len(cluster))
    for equal in matches:
        near, far = (np.diagonal(equal, lag, 1, 2) for lag in (1, 2))
        first, second = np.nan_to_num(near[:, :-1] - far), np.nan_to_num(near[:, 1:] - far)
        gains += np.where(first.sum(axis=0) < second.sum(axis=0), first, second).sum(axis=1)
    by_cluster = np.bincount(np.unique(cluster, return_inverse=True)[1], gains)
    return bool(by_cluster.sum() > _SURE * math.sqrt(by_cluster @ by_cluster))


def _decay(equal: Floats) -> tuple[float, float, float]:
    """The fall in matches with each step apart, their rate, and their mean distance."""
    left, right = column_pairs(equal.shape[1])
    pairs, lag = equal[:, left, right], right - left
    centred = lag - lag.mean()
    slope = -float(residuals(pairs).mean(axis=0) @ centred / (centred @ centred))
    return slope, float(ratio(np.nansum(pairs), (~np.isnan(pairs)).sum(), 0)), float(lag.mean())


def _equal_pairs(codes: Codes) -> tuple[Ints, Ints]:
    """By item: its draws, and the pairs of them that are equal."""
    ordered, place = np.sort(codes, axis=1), np.arange(codes.shape[1])
    is_first = np.diff(ordered, axis=1, prepend=-2) != 0
    before = place - np.maximum.accumulate(place * is_first, axis=1)
    return (codes >= 0).sum(axis=1), before.sum(axis=1, where=ordered >= 0)
