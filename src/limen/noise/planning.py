"""What would resolve a gap: more runs, more items, or the cheapest mix."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from limen.core import limits
from limen.document.claim import ALPHA, Claim, Design, GapNoise, Plan
from limen.document.measure import Measure
from limen.stats.power import Forecast, least_enough

POWER = 0.8
_MOST_ITEMS = 10**9
_CURVE_POINTS = 5
_FOR_SIZE, _FOR_REACH = 0.3, 1.5
"""Standard errors added to the pilot's variances: to size a design, and to offer it at all."""


@dataclass(frozen=True)
class _Search:
    gap: float
    power: float
    items: int
    runs: tuple[float, float]
    """Of the side with fewer, and of the other."""
    likely: Forecast
    wary: Forecast

    @property
    def fewest(self) -> int:
        return round(self.runs[0])

    def reaches(self, forecast: Forecast, items: int, runs: int) -> bool:
        return self.power_of(forecast, items, runs) >= self.power

    def power_of(self, forecast: Forecast, items: int, runs: int) -> float:
        a, b = self.runs if runs == self.fewest else (runs, max(runs, self.runs[1]))
        return forecast.power(self.gap, items, 2 / (1 / a + 1 / b))

    def by_items(self, runs: int) -> Design | None:
        if not self.reaches(self.wary, _MOST_ITEMS, runs):
            return None
        items = least_enough(lambda n: self.reaches(self.likely, n, runs), self.items, _MOST_ITEMS)
        return self._design(runs, items)

    def by_runs(self, most: int) -> Design | None:
        enough_now = self.reaches(self.likely, self.items, self.fewest)
        if not enough_now and not self.reaches(self.wary, self.items, most):
            return None
        runs = least_enough(lambda k: self.reaches(self.likely, self.items, k), self.fewest, most)
        return self._design(runs, self.items)

    def _design(self, runs: int, items: int) -> Design:
        other = round(self.runs[1])
        draws = items * (runs + max(runs, other)) - self.items * (self.fewest + other)
        return Design(runs, items, runs - self.fewest, items - self.items, draws)


def with_plans(claims: Iterable[Claim], measure: Measure) -> list[Claim]:
    """Each claim that more data could settle, with the plan for its observed gap."""
    return [
        claim
        if claim.verdict in ("RESOLVED", "INCOMPLETE")
        else replace(claim, plan=plan(claim, measure))
        for claim in claims
    ]


def plan(claim: Claim, measure: Measure, gap: float | None = None, power: float = POWER) -> Plan:
    """For a true gap of this size, or of the observed one."""
    size, noise = abs((claim.delta or 0) if gap is None else gap), claim.noise
    if noise is None:
        return Plan.unavailable("the pair shares fewer than two items or clusters")
    if size < 1e-6:
        return Plan.unavailable("the observed gap is zero; state one with `limen plan --gap`")
    # Single verdicts cannot differ by the gap on average without varying this much.
    least_variance = 0 if measure.graded else size * (1 - size)
    plain, likely, wary = (
        _forecast(claim, noise, least_variance, caution) for caution in (0, _FOR_SIZE, _FOR_REACH)
    )
    both = min(claim.runs_a, claim.runs_b), max(claim.runs_a, claim.runs_b)
    search = _Search(size, power, claim.n_items, both, likely, wary)
    reruns_known = noise.se_draws is not None or noise.runs_vary
    deepest = limits.DRAWS_PER_ITEM if reruns_known else search.fewest
    more_runs = search.by_runs(deepest)
    curve: list[Design] = []
    runs = search.fewest
    while runs <= (more_runs.runs - 1 if more_runs else deepest) and not _past_cheapest(curve):
        curve += filter(None, [search.by_items(runs)])
        runs = math.ceil(runs * 1.3)
    curve += filter(None, [more_runs])
    return Plan(
        gap=size,
        power=power,
        power_now=search.power_of(likely, claim.n_items, search.fewest),
        more_runs=more_runs,
        more_runs_note=None if more_runs else _why_not_reruns(search, plain, reruns_known),
        more_items=curve[0] if curve and curve[0].runs == search.fewest else None,
        cheapest=min(curve, key=lambda one: one.extra_draws, default=None),
        curve=tuple(curve),
    )


def _why_not_reruns(search: _Search, plain: Forecast, known: bool) -> str:
    if not known:
        return "with a single run, the worth of reruns is unknown"
    if search.reaches(plain, search.items, limits.DRAWS_PER_ITEM):
        return "reruns alone may never resolve it: the choice of items may matter too much"
    return "no number of reruns can resolve it: the doubt comes from the choice of items"


def _past_cheapest(curve: list[Design]) -> bool:
    return len(curve) >= _CURVE_POINTS and curve[-1].extra_draws > curve[-2].extra_draws


def _forecast(claim: Claim, noise: GapNoise, least_variance: float, caution: float) -> Forecast:
    n, k = claim.n_items, 2 / (1 / claim.runs_a + 1 / claim.runs_b)
    units = claim.n_clusters or n
    draw = n * k * (noise.se_draws or 0) ** 2
    item = max(n * noise.se_items**2 - draw / k, least_variance - draw, 0)
    item += caution * (item + draw / k) * math.sqrt(2 / (units - 1))
    run = k * noise.se_runs**2 if noise.runs_vary else 0.0
    run *= 1 + caution * math.sqrt(2 / max(k - 1, 1))
    seen = (noise.se_runs / noise.se_draws) ** 2 if noise.se_draws and not noise.runs_vary else 0
    return Forecast(
        item, draw, run, units / n, ALPHA / claim.n_pairs, seen * math.sqrt(max(k - 1, 0))
    )
