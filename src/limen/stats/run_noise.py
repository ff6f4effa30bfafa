"""How much whole runs vary, as the earlier runs of a series show it."""

import numpy as np

from limen.stats.arrays import TIE, Flags, Floats
from limen.stats.relabelling import SplitTest, Statistic

_MOST_PERSISTENT, _PERSISTENCE = 0.4, 2
"""Variance that neighbouring runs share counts up to this part of the rest, since more is a drift.
It is measured against the nearest runs, which miss some of it, and so is multiplied."""
_UNSEEN = 0.0225
"""This part of a run's variance is taken to persist, however little of it does so far."""


def run_variance(test: SplitTest) -> float:
    """What whole runs add to the statistic's variance, beyond the noise of their draws.

    With w later runs and r earlier ones, it = (V - D) (1 / w + 1 / r) + G (1 - 1 / w). V is a run's
    variance, D the part that its draws explain, and G the part that neighbouring runs share. V
    comes from successive differences (von Neumann 1941), so that a drift does not hide itself.
    """
    n_later, n_earlier = int(test.later.sum()), int((~test.later).sum())
    of_draws, of_runs, persistent = _run_noise(test.statistic, ~test.later)
    (imagined, times), own = test.prior, test.statistic.moments(n_later)[1]
    # For a difference of means this is 1 / n_later + 1 / n_earlier. An energy falls faster.
    scale = own / max(test.statistic.moments(1)[1], TIE) * (1 + 1 / (len(test.later) - 1))
    seen = (n_earlier - 1) * max(of_runs - of_draws, 0) * scale
    mixed = (imagined * (times - 1) * own + seen) / (imagined + n_earlier - 1)
    shared = _PERSISTENCE * persistent + _UNSEEN * max(of_runs, of_draws)
    return mixed + shared * (1 - 1 / n_later) * min(1, n_later * scale)


def _run_noise(statistic: Statistic, earlier: Flags) -> tuple[float, float, float]:
    """A run's variance: from its draws, in all, and the part that its neighbours share."""
    if (count := int(earlier.sum())) < 3:
        return 0.0, 0.0, 0.0
    table = statistic.only(earlier).table(np.eye(count, dtype=bool)) * (1 - 1 / count)
    totals: Floats = table.sum(axis=0)
    steps = np.concatenate([totals[1:] - totals[:-1], totals[2:] - totals[:-2]])
    near, of_draws = float(steps @ steps) / (2 * len(steps)), float(table.var(axis=1, ddof=1).sum())
    whole = float(totals.var(ddof=1))
    persistent = max(0.0, min(whole - near, whole - 0.8 * of_draws, _MOST_PERSISTENT * near))
    return of_draws, min(whole, near + persistent), persistent
