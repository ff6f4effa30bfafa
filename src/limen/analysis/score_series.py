"""One model's scores on one task, run after run."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from limen.document import phrases
from limen.document.measure import Measure
from limen.document.signals import Example, SignalChange
from limen.stats.arrays import (
    Flags,
    Floats,
    Ints,
    dealt,
    defined,
    ends_of,
    mean_of_present,
    ratio,
    residuals,
    unit_totals,
)
from limen.stats.relabelling import Difference, SplitTest, outcomes, unevenness
from limen.stats.run_noise import run_variance
from limen.stats.states import Period
from limen.table.matrix import ranked

WEIGHT = 120
"""Beside the responses' signals, the score gets most of a false-alarm rate."""
TO_LOSSES = 0.95
"""The part of it that goes to finding a loss, and not a gain."""
LEAST_CHANGE = 0.005
"""Of the score's range. Steady endpoints move by less."""
PRIOR = (1, 4)
"""Few runs cannot show how much whole runs vary, so one is imagined that varies a lot."""
_EXAMPLES = 3


class ScoreSeries:
    """`rows` has each draw's place in the series as `run`, and its score as `value`."""

    most_columns = 144

    def __init__(self, rows: pl.DataFrame, n_runs: int, measure: Measure) -> None:
        self.measure = measure
        self.items, item = ranked(rows["item_id"])
        cell, size = item * n_runs + rows["run"].to_numpy(), len(self.items) * n_runs
        value = rows["value"].cast(pl.Float64).to_numpy()
        self.logged = np.bincount(cell % n_runs, minlength=n_runs)
        cell, value = cell[~np.isnan(value)], value[~np.isnan(value)]
        self.counts = np.bincount(cell, minlength=size).reshape(-1, n_runs)
        self.values = ratio(np.bincount(cell, value, size).reshape(-1, n_runs), self.counts)
        cluster = np.arange(len(self.items))
        if "cluster" in rows:
            named = ranked(rows["cluster"])[1]
            cluster[item[named >= 0]] = len(cluster) + named[named >= 0]
        self.unit = dealt(cluster)

    def tests(self, columns: Sequence[int], splits: Flags) -> list[list[SplitTest]]:
        return [[test] for test in self._tests(self.values[:, columns], columns, splits)]

    def _tests(self, values: Floats, columns: Sequence[int], splits: Flags) -> list[SplitTest]:
        measure, held = self.measure, ~np.isnan(values)
        statistic = Difference(unit_totals(residuals(values) / measure.span, self.unit))
        noise = ratio(held, np.maximum(self.counts[:, columns], 1)).sum(axis=0)
        falls = TO_LOSSES if measure.higher_is_better else 1 - TO_LOSSES
        sizes = np.abs(statistic.table(splits).sum(axis=0))
        least = LEAST_CHANGE * (splits @ held.sum(axis=0)) / splits.sum(axis=1)
        each = zip(splits, (sizes >= least).tolist(), unevenness(noise, splits), strict=True)
        return [
            SplitTest("score", statistic, later, WEIGHT, 0, falls, counts, uneven, PRIOR)
            for later, counts, uneven in each
        ]

    def by_run(self) -> list[float | None]:
        return list(map(defined, mean_of_present(self.values, 0)))

    def items_by_run(self) -> Ints:
        """Those that were scored, and in some other run too."""
        scored = self.counts > 0
        return np.asarray(scored[scored.sum(axis=1) > 1].sum(axis=0))

    def errored_by_run(self) -> Floats:
        return 1 - ratio(self.counts.sum(axis=0), self.logged, 1)

    def sees_collapse(self, earlier: Sequence[int], level: float) -> bool:
        """Whether the last run would alarm if its scores all went to the further extreme."""
        columns = [*ends_of(earlier, self.most_columns - 1), self.values.shape[1] - 1]
        values, (lo, hi) = self.values[:, columns], (self.measure.bounds.lo, self.measure.bounds.hi)
        scored = ~np.isnan(values[:, -1])
        values[scored, -1] = (
            lo if scored.any() and values[scored, -1].mean() > (lo + hi) / 2 else hi
        )
        tests = self._tests(values, columns, np.array(columns)[None] == columns[-1])
        return any(one.p_value <= level for one in outcomes(tests, level, run_variance))

    def describe(self, old: Period, new: Period) -> tuple[list[SignalChange], tuple[Example, ...]]:
        """On the items that both periods scored."""
        means = [mean_of_present(self.values[:, one.start : one.stop], 1) for one in (old, new)]
        shared = np.flatnonzero(~np.isnan(means[0] + means[1]))
        if "score" not in new.signals or not len(shared):
            return [], ()
        before, after = (float(one[shared].mean()) for one in means)
        way, measure = 1 if after > before else -1, self.measure
        told = f"the score {'rose' if way > 0 else 'fell'} by "
        told += phrases.size(after - before, measure)
        told += f", from {phrases.amount(before, measure)} to {phrases.amount(after, measure)}"
        moved = (way * (means[1] - means[0])[shared]).round(9)
        clearest = shared[np.argsort(-moved, kind="stable")[: min(_EXAMPLES, (moved > 0).sum())]]
        examples = tuple(
            Example(self.items[row], *(phrases.amount(one[row], measure) for one in means))
            for row in clearest.tolist()
        )
        return [SignalChange("score", told, before, after)], examples
