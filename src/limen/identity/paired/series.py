"""One model's responses to one task, run after run."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from limen.document.reasons import Reason
from limen.document.signals import Example, SignalChange
from limen.identity.paired import undetermined
from limen.identity.paired.describing import described
from limen.identity.paired.evidence import Sides, both_sides, track_of, weigh
from limen.identity.paired.examples import clearest_examples
from limen.identity.paired.power import POWER, power_curve
from limen.identity.paired.responses import grid_of, spread_of_items
from limen.identity.paired.signals import responses_of
from limen.identity.paired.tracks import PairTrack
from limen.stats.arrays import Ints, defined, ends_of, ratio
from limen.stats.relabelling import outcomes
from limen.stats.run_noise import run_variance
from limen.stats.states import Period
from limen.table.draws import has_prompts
from limen.table.series import with_draw_order

DRAWS_A_RUN = 16
"""Read of each item. More would only resolve changes far below any useful tolerance."""
MIN_ITEMS, MAX_ITEMS = 100, 4000
"""Of a large task, a sample of between so many is read."""


class ResponseSeries:
    """`rows` has each draw's place in the series as `run`. About `budget` responses are read."""

    def __init__(self, rows: pl.DataFrame, n_runs: int, tolerance: float, budget: int) -> None:
        rows = with_draw_order(rows, ["run"]).filter(pl.col("slot") < DRAWS_A_RUN)
        depth = rows.select(pl.max("slot") + 1).item() or 1
        rows = spread_of_items(rows, min(max(budget // (n_runs * depth), MIN_ITEMS), MAX_ITEMS))
        rows = rows.with_columns(slot=pl.col("run") * depth + pl.col("slot"))
        self.rows, self.tolerance = rows, tolerance
        self.responses = responses_of(rows, rows["run"].to_numpy())
        self.grid = grid_of(rows, n_runs * depth)
        self.cells = self.grid.rows.reshape(-1, n_runs, depth)
        tracks = [
            track_of(one, one.codes[self.cells], self.grid.cluster, tolerance)
            for one in self.responses.signals
        ]
        self.main = next((one for one in tracks if isinstance(one, PairTrack)), None)
        self.tracks = [one for one in tracks if one.varied.any()]

    def rows_in(self, runs: Sequence[int]) -> Ints:
        return self.cells[:, runs].reshape(len(self.cells), len(runs) * self.cells.shape[2])

    def sides(self, earlier: Sequence[int], later: Sequence[int]) -> list[Sides]:
        two = (self.rows_in(ends_of(runs, 48)) for runs in (earlier, later))
        return both_sides(self.responses.signals, next(two), next(two), self.grid.cluster)[0]

    def describe(self, old: Period, new: Period) -> tuple[list[SignalChange], tuple[Example, ...]]:
        sides = [one for one in self.sides(old.runs, new.runs) if one.signal.name in new.signals]
        details = [described(one) for one in sides if one.has_moved]
        wordy = [track for track in self.tracks if isinstance(track, PairTrack)]
        track = min(wordy, key=lambda one: one.signal.name not in new.signals, default=None)
        if track is None or not sides:
            return details, ()
        columns = old.runs[-8:] + new.runs[:8]
        later = np.array(columns) >= new.start
        return details, clearest_examples(track, columns, later, self.grid.items.to_list())

    def items_by_run(self) -> Ints:
        """Those that were answered, and in some other run too."""
        answered = np.asarray(((self.cells >= 0) & ~self.responses.failed[self.cells]).any(axis=2))
        return np.asarray(answered[answered.sum(axis=1) > 1].sum(axis=0))

    def likeness(self, reference: Sequence[int]) -> list[float | None]:
        """For each run: how often its answers are the same text as the reference's."""
        if self.main is None:
            return [None] * self.cells.shape[1]
        codes, found = self.main.codes, []
        for run in range(codes.shape[1]):
            others = codes[:, [one for one in reference[:9] if one != run][:8], None, :4]
            own = codes[:, run, None, :4, None]
            both = (others >= 0) & (own >= 0)
            found.append(defined(float(ratio(np.sum(both & (others == own)), both.sum()))))
        return found

    def doubts(self, earlier: list[int], level: float, near_misses: bool) -> Iterator[Reason]:
        """Why the last run may have changed unseen, when it was tested against these at `level`."""
        last = self.cells.shape[1] - 1
        signals = self.sides(earlier, [last])
        main = next((s for s in signals if self.main and s.signal is self.main.signal), None)
        if self.main is None or main is None:
            yield Reason("no_shared_signal", "the last run shares no answered item with the others")
            return
        columns = [*ends_of(earlier, self.main.most_columns - 1), last]
        later = np.array(columns)[None] == last
        tracks = dict.fromkeys([self.main, *self.tracks])
        tests = [test for track in tracks for test in track.tests(columns, later)[0]]
        if len(earlier) == 1:  # two runs show little, but their draws may
            found = weigh(signals, level, self.tolerance).at_all
        else:
            found = outcomes(tests, level, run_variance, tolerant=False) if near_misses else []
        yield from undetermined.about_tolerance(signals, found, level, self.tolerance)
        greedy, checked = bool(undetermined.is_greedy(self.rows)), has_prompts(self.rows)
        yield from undetermined.about_one_draw(signals, self.tolerance, checked, greedy)
        (whole,) = power_curve(self.main, tests, level, main.matches, shares=[1])
        yield from undetermined.about_power(1 if whole.added_word >= POWER else None, 1)
