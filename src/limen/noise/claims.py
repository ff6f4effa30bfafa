"""The verdict on each pair's gap."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from limen.document.base import Interval
from limen.document.claim import ALPHA, Claim, GapNoise, Missing, Verdict
from limen.noise.sides import Side, Sides
from limen.stats.arrays import Flags, sign
from limen.stats.gap import GapTest, draw_variance, gap_interval, gap_test, pair_runs, these_items_p
from limen.stats.order import holm
from limen.stats.scores import Scores


class _Evidence(NamedTuple):
    """A pair's gap under each way of treating what is missing."""

    dropped: GapTest
    failed: GapTest
    least: GapTest
    greatest: GapTest
    p_these_items: float | None
    se_draws: float | None
    scope: Flags | None
    """The pair's items; None when nothing is missing from them."""


def claims(sides: Sides) -> list[Claim]:
    """One for each pair of models, in order."""
    pairs = list(combinations(sides.each, 2))
    evidence = [_evidence(sides, a, b) for a, b in pairs]
    p_values = [
        [test.p_value for test in one[:4]] + [1 if one.p_these_items is None else one.p_these_items]
        for one in evidence
    ]
    adjusted = zip(*(holm(family).tolist() for family in zip(*p_values, strict=True)), strict=True)
    return [
        _claim(sides, a, b, one, p_adjusted, len(pairs))
        for (a, b), one, p_adjusted in zip(pairs, evidence, adjusted, strict=True)
    ]


def _evidence(sides: Sides, a: Side, b: Side) -> _Evidence:
    def test(first: Scores, second: Scores, scope: Flags | None = None) -> GapTest:
        differences = first.means - second.means
        if scope is not None:
            differences[~scope] = np.nan
        return gap_test(differences, sides.clusters, pair_runs(first, second))

    dropped, draws = test(a.scores, b.scores), draw_variance(a.scores, b.scores)
    p_these = se_draws = None
    if draws is not None and dropped.mean.n_items:
        p_these = these_items_p(dropped, a.scores, b.scores, draws)
        se_draws = math.sqrt(draws.value)
    scope = a.logged & b.logged if sides.shared_items else a.logged | b.logged
    if not (scope & (a.lacking | b.lacking)).any():
        return _Evidence(dropped, dropped, dropped, dropped, p_these, se_draws, None)
    filled = ((a.failed, b.failed), (a.least, b.greatest), (a.greatest, b.least))
    failed, least, greatest = (test(first, second, scope) for first, second in filled)
    return _Evidence(dropped, failed, least, greatest, p_these, se_draws, scope)


def _verdict(found: _Evidence, p_adjusted: Sequence[float]) -> Verdict:
    *resolved, repeats = (p <= ALPHA for p in p_adjusted)
    if not found.dropped.mean.n_items:
        return "INCOMPLETE"
    sign_holds = len({sign(test.mean.value) for test in found[:4]}) == 1
    if resolved[0] and resolved[1] and sign_holds:
        return "RESOLVED"
    if any(resolved) or (repeats and not sign_holds):
        return "INCOMPLETE"
    return "THESE-ITEMS-ONLY" if repeats else "UNRESOLVED"


def _claim(
    sides: Sides, a: Side, b: Side, found: _Evidence, p_adjusted: Sequence[float], n_pairs: int
) -> Claim:
    test = found.dropped
    shared = (a.scores.counts > 0) & (b.scores.counts > 0)
    n = test.mean.n_items
    runs_a, runs_b = (n / float((1 / s.scores.counts[shared]).sum()) if n else 0.0 for s in (a, b))
    return Claim(
        verdict=_verdict(found, p_adjusted),
        delta=test.mean.value if n else None,
        ci95=_interval(sides, test),
        p_value=test.p_value,
        p_adjusted=p_adjusted[0],
        p_items=test.p_items,
        p_these_items=None if found.p_these_items is None else p_adjusted[4],
        method="sign-flip" if test.exact else "t",
        n_items=n,
        n_clusters=None if sides.clusters is None else test.mean.n_units,
        runs_a=runs_a,
        runs_b=runs_b,
        n_pairs=n_pairs,
        noise=_noise(test, found.se_draws),
        missing=_missing(sides, a, b, found, p_adjusted[1]),
    )


def _interval(sides: Sides, test: GapTest) -> Interval | None:
    ends = gap_interval(test, sides.measure.span)
    return Interval(*ends) if ends else None


def _noise(test: GapTest, se_draws: float | None) -> GapNoise | None:
    if test.variance is None or test.mean.variance is None:
        return None
    of_runs = test.variance.value - test.mean.variance.value
    return GapNoise(
        se_items=math.sqrt(test.mean.variance.value),
        se_draws=se_draws,
        se_runs=math.sqrt(of_runs),
        runs_vary=of_runs > 0 and any(run.beyond_chance for run in test.runs),
        df=test.variance.df,
    )


def _missing(sides: Sides, a: Side, b: Side, found: _Evidence, p_failed: float) -> Missing | None:
    if found.scope is None:
        return None
    return Missing(
        items_a=a.items_lacking(found.scope),
        items_b=b.items_lacking(found.scope),
        errored_a=a.draws_lacking(found.scope),
        errored_b=b.draws_lacking(found.scope),
        delta_if_failed=found.failed.mean.value,
        ci95_if_failed=_interval(sides, found.failed),
        p_adjusted_if_failed=p_failed,
        worst_case=Interval(found.least.mean.value, found.greatest.mean.value),
    )
