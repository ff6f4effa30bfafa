"""What would resolve a gap: more runs, more items, or the cheapest mix."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple, replace

from limen.core import limits
from limen.document.claim import ALPHA, POWER, RERUN_NOTES, Claim, Design, Plan
from limen.document.measure import Measure
from limen.stats.arrays import Flags, Floats, Ints, ratio
from limen.stats.power import Forecast, least_enough, power_of

_MOST_ITEMS = 10**9
"""As good as any number."""
_CURVE_POINTS, _CURVE_GROWTH = 5, 1.3
"""A curve has enough points to draw, each with about a third more runs than the last."""
_FOR_SIZE, _FOR_REACH = 0.3, 1.5
"""Standard errors added to the pilot's variances: to size a design, and to offer it at all.
A pilot that understates the noise which a design cannot shrink would promise the impossible."""
_LEAST_GAP = 1e-6
"""The last place that a report stores."""


def plans(
    claims: Sequence[Claim], measure: Measure, gap: float | None = None, power: float = POWER
) -> list[Plan]:
    """For claims of one task: a plan for a true gap of this size, or of each observed one."""
    gaps = [abs((claim.delta or 0) if gap is None else gap) for claim in claims]
    found = [
        Plan.unavailable("the observed gap is zero; state one with `limen plan --gap`")
        if claim.noise
        else Plan.unavailable("the pair shares fewer than two items or clusters")
        for claim in claims
    ]
    if live := [at for at, claim in enumerate(claims) if claim.noise and gaps[at] >= _LEAST_GAP]:
        pilots = _Pilots([claims[at] for at in live], np.take(gaps, live), measure, power)
        for at, plan in zip(live, pilots.plans(), strict=True):
            found[at] = plan
    return found


class _Pilots:
    """Each figure is a column with a row for each pair, so that it meets a row of sizes."""

    def __init__(self, claims: list[Claim], gaps: Floats, measure: Measure, power: float) -> None:
        figures = [
            (c.n_items, c.n_clusters or c.n_items, *sorted((c.runs_a, c.runs_b)), *astuple(c.noise))
            for c in claims
            if c.noise
        ]
        columns = np.array(figures, float).T[:, :, None]
        n, units, self.fewer, self.more, se_items, se_draws, se_runs, runs_vary, _ = columns
        self.gap, self.power, self.alpha = (
            gaps[:, None],
            power,
            ALPHA / (claims[0].n_tests or claims[0].n_pairs),
        )
        self.items, self.runs = n.astype(np.int64), np.rint(self.fewer).astype(np.int64)
        self.reruns_known = ~np.isnan(se_draws) | (runs_vary > 0)
        k, of_draws = self._harmonic_runs(self.runs), np.nan_to_num(se_draws) ** 2
        draw, run = n * k * of_draws, runs_vary * k * se_runs**2
        # Single verdicts cannot differ by the gap on average without varying this much.
        least = 0 if measure.graded else self.gap * (1 - self.gap)
        item = np.maximum(n * se_items**2 - draw / k, least - draw).clip(0)
        by_chance = (1 - runs_vary) * ratio(se_runs**2, of_draws, 0) * np.sqrt((k - 1).clip(0))
        item_error = (item + draw / k) * np.sqrt(2 / (units - 1))
        run_error = run * np.sqrt(2 / np.maximum(k - 1, 1))
        self.observed, self.likely, self.conservative = (
            Forecast(item + added * item_error, draw, run + added * run_error, units / n, by_chance)
            for added in (0, _FOR_SIZE, _FOR_REACH)
        )

    def plans(self) -> list[Plan]:
        now, items, likely = self.runs, self.items, self.likely
        most = np.where(self.reruns_known, limits.DRAWS_PER_ITEM, now)
        power_now = self._power(likely, items, now)
        by_reruns = (power_now >= self.power) | self._reaches(self.conservative, items, most)
        runs = least_enough(lambda k: self._reaches(likely, items, k), now, most)
        steps, last = [now], np.where(by_reruns, runs - 1, most)
        while (steps[-1] < last).any():
            steps.append(np.ceil(steps[-1] * _CURVE_GROWTH).astype(np.int64))
        tried = np.hstack(steps)
        offered = (tried <= last) & self._reaches(self.conservative, _MOST_ITEMS, tried)
        needed = least_enough(lambda n: self._reaches(likely, n, tried), items, _MOST_ITEMS)
        outlook = np.where(self._reaches(self.observed, items, most), "doubtful", "futile")
        outlook = np.where(by_reruns, "enough", np.where(self.reruns_known, outlook, "unknown"))
        aims = zip(self.gap.ravel().tolist(), power_now.ravel().tolist(), strict=True)
        designs = self._designs(runs, items)[:, 0].tolist(), self._designs(tried, needed), offered
        return [
            _with_designs(Plan(gap, self.power, chance, reruns=why), by_runs, sizes[kept].tolist())
            for (gap, chance), why, by_runs, sizes, kept in zip(
                aims, outlook.ravel().tolist(), *designs, strict=True
            )
        ]

    def _harmonic_runs(self, runs: Ints) -> Floats:
        """When the side that has fewer is brought up to this many."""
        fewer = np.where(runs == self.runs, self.fewer, runs)
        return np.asarray(2 / (1 / fewer + 1 / np.maximum(fewer, self.more)))

    def _power(self, forecast: Forecast, items: Ints | int, runs: Ints) -> Floats:
        return power_of(forecast, self.gap, items, self._harmonic_runs(runs), self.alpha)

    def _reaches(self, forecast: Forecast, items: Ints | int, runs: Ints) -> Flags:
        return self._power(forecast, items, runs) >= self.power

    def _designs(self, runs: Ints, items: Ints) -> Ints:
        """[pair, size, field of Design]."""
        other = np.rint(self.more).astype(np.int64)
        draws = items * (runs + np.maximum(runs, other)) - self.items * (self.runs + other)
        return np.stack((runs, items, runs - self.runs, items - self.items, draws), axis=2)


def _with_designs(plan: Plan, by_runs: list[int], sizes: list[list[int]]) -> Plan:
    curve: list[Design] = []
    for size in sizes:
        if len(curve) >= _CURVE_POINTS and curve[-1].extra_draws > curve[-2].extra_draws:
            break
        curve.append(Design(*size))
    note = RERUN_NOTES.get(plan.reruns)
    curve += [] if note else [Design(*by_runs)]
    return replace(
        plan,
        more_runs=None if note else curve[-1],
        more_runs_note=": ".join(note) if note else None,
        more_items=curve[0] if curve and not curve[0].extra_runs else None,
        cheapest=min(curve, key=lambda one: one.extra_draws, default=None),
        curve=tuple(curve),
    )
