"""What would resolve a gap: more runs, more items, or the cheapest mix."""

import math

from limen.core import limits
from limen.document.claim import ALPHA, Claim, Design, GapNoise, Plan
from limen.stats.power import Forecast, least_enough

POWER = 0.8
_MOST_ITEMS = 10**9
_CURVE_POINTS = 5
_NO_RERUNS = "no number of reruns can resolve it: the doubt comes from the choice of items"
_NO_REPEATS = "with a single run, the worth of reruns is unknown"


def plan(claim: Claim, graded: bool, gap: float | None = None, power: float = POWER) -> Plan:
    """For a true gap of this size, or of the observed one."""
    size = abs((claim.delta or 0) if gap is None else gap)
    if claim.noise is None:
        return Plan.unavailable("the pair shares fewer than two items or clusters")
    if size < 1e-6:
        return Plan.unavailable("the observed gap is zero; state one with `limen plan --gap`")
    n, k = claim.n_items, 2 / (1 / claim.runs_a + 1 / claim.runs_b)
    forecast = _forecast(claim, claim.noise, k, 0 if graded else size * (1 - size))
    fewest, most = (round(runs) for runs in sorted((claim.runs_a, claim.runs_b)))

    def both_at(runs: int) -> float:
        return k if runs == fewest else 2 / (1 / runs + 1 / max(runs, most))

    def design(runs: int | None, items: int | None) -> Design | None:
        if runs is None or items is None:
            return None
        draws = items * (runs + max(runs, most)) - n * (fewest + most)
        return Design(runs, items, runs - fewest, items - n, draws)

    def enough(items: int, runs: int) -> bool:
        return forecast.power(size, items, both_at(runs)) >= power

    def with_items(runs: int) -> Design | None:
        return design(runs, least_enough(lambda items: enough(items, runs), n, _MOST_ITEMS))

    repeats = claim.noise.se_draws is not None
    deepest = limits.DRAWS_PER_ITEM if repeats or claim.noise.runs_vary else fewest
    more_runs = design(least_enough(lambda runs: enough(n, runs), fewest, deepest), n)
    curve: list[Design] = []
    runs = fewest
    while runs <= (more_runs.runs - 1 if more_runs else deepest) and not _past_cheapest(curve):
        curve += filter(None, [with_items(runs)])
        runs = math.ceil(runs * 1.3)
    curve += filter(None, [more_runs])
    return Plan(
        gap=size,
        power=power,
        power_now=forecast.power(size, n, k),
        more_runs=more_runs,
        more_runs_note=None if more_runs else _NO_RERUNS if repeats else _NO_REPEATS,
        more_items=curve[0] if curve and curve[0].runs == fewest else None,
        cheapest=min(curve, key=lambda one: one.extra_draws, default=None),
        curve=tuple(curve),
    )


def _past_cheapest(curve: list[Design]) -> bool:
    return len(curve) >= _CURVE_POINTS and curve[-1].extra_draws > curve[-2].extra_draws


def _forecast(claim: Claim, noise: GapNoise, k: float, least_variance: float) -> Forecast:
    """`least_variance` is what single verdicts must vary by, to differ by the gap at all."""
    n = claim.n_items
    draw = n * k * (noise.se_draws or 0) ** 2
    item = max(n * noise.se_items**2 - draw / k, least_variance - draw, 0)
    run = k * noise.se_runs**2 if noise.runs_vary else 0.0
    return Forecast(item, draw, run, (claim.n_clusters or n) / n, ALPHA / claim.n_pairs)
