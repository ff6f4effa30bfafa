"""How many items and runs a gap needs."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from limen.stats.distributions import normal_tail, t_critical
from limen.stats.scores import RunNoise, Variance, with_runs


class Forecast(NamedTuple):
    """A gap's variance is (item + draw / k) / n + run / k."""

    item: float
    draw: float
    run: float
    df_per_item: float
    alpha: float
    chance_seen: float = 0.0
    """The pilot's own chance excess, on the scale of _BY_CHANCE. Added data only dilute it."""

    def power(self, gap: float, n: float, k: float) -> float:
        sampled = Variance((self.item + self.draw / k) / n, max(1.0, n * self.df_per_item - 1))
        true = sampled.value + self.run / k
        tested = sampled
        if k > 1:
            # The test pays for its run component even where there is none: by chance, the
            # estimate is positive half of the time.
            draws, runs = self.draw / (n * k), self.run / k
            excess = max(runs, max(_BY_CHANCE, self.chance_seen) * draws / math.sqrt(k - 1))
            tested = with_runs(sampled, [RunNoise(excess, draws + runs, 2 * (k - 1))])
        critical = t_critical(self.alpha, _coarse(tested.df))
        hurdle = critical * math.sqrt(max(tested.value, true))
        # The hurdle is itself estimated, which blurs it.
        blur = math.sqrt(true + hurdle**2 / (2 * tested.df))
        return normal_tail((hurdle - gap) / blur) if blur else 1.0


_BY_CHANCE = 0.6


def least_enough(enough: Callable[[int], bool], start: int, most: int) -> int:
    """The first size from `start` that is enough, to within 1%. `most` is known to be."""
    if enough(start):
        return start
    short, ample = start, most
    while ample > short + max(1, short // 100):
        middle = max(short + 1, math.isqrt(short * ample))
        short, ample = (short, middle) if enough(middle) else (middle, ample)
    return ample


def _coarse(df: float) -> float:
    """Rounded down to a grid, so that few quantiles are ever computed."""
    return _grid(int(8 * math.log2(min(df, 1024))))


@lru_cache
def _grid(step: int) -> float:
    return float(2 ** (step / 8))
