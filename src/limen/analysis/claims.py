"""The verdict on each pair's gap, among the pairs of its task."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from limen.analysis.fixed import fixed_gaps
from limen.analysis.related import chosen
from limen.analysis.samples import Samples
from limen.document.base import Counted, Interval
from limen.document.claim import Claim, GapNoise, Missing
from limen.document.verdicts import Adjusted, adjusted
from limen.stats.arrays import Ints, batches, defined, ratio
from limen.stats.paired_test import PairedTest, paired_test


def all_pairs(samples: Samples) -> Ints:
    """[side, pair], in order."""
    return np.array(np.triu_indices(len(samples.values), 1))


def claims(samples: Samples) -> list[Claim]:
    """One for each pair of models, in order. Holm's correction covers them all."""
    pairs = all_pairs(samples)
    parts = batches(pairs.shape[1], samples.values.shape[1])
    found = [one for batch in parts for one in _uncorrected(samples, pairs[:, batch])]
    return [_corrected(*both, len(found)) for both in zip(found, adjusted(found), strict=True)]


def _corrected(claim: Claim, p: Adjusted, n_pairs: int) -> Claim:
    return replace(
        claim,
        verdict=p.verdict,
        p_adjusted=p.dropped,
        p_these_items=None if claim.p_repeats is None else p.repeats,
        n_pairs=n_pairs,
        missing=claim.missing and replace(claim.missing, p_adjusted_if_failed=p.failed),
    )


def _uncorrected(samples: Samples, pairs: Ints) -> Iterator[Claim]:
    """Each pair takes up clusters by its own differences, so no third model has a say."""
    first, second = samples.scores.means[pairs]
    ways = chosen(first - second, samples.related).tolist()
    by_way = {
        way: _tested(
            samples.by_grouping[way] if way >= 0 else samples, pairs[:, np.equal(ways, way)]
        )
        for way in set(ways)
    }
    for way, fixed in zip(ways, fixed_gaps(samples, pairs), strict=True):
        shared = samples.related[way].shared if way >= 0 else None
        yield replace(next(by_way[way]), related_by=shared, fixed=fixed)


def _tested(samples: Samples, pairs: Ints) -> Iterator[Claim]:
    test = partial(
        paired_test, clusters=samples.clusters, span=samples.span(pairs), weights=samples.weights
    )
    a, b = map(samples.scores.take, pairs)
    dropped, on_repeats = test(a, b), test(a, b, method="fixed-items")
    counts = samples.scores.counts[pairs]
    runs = ratio(dropped.n_items, ratio(1, counts).sum(2, where=counts.all(0)), 0).T.tolist()
    lacking = samples.lacking(pairs)
    missing = _missing(samples, pairs[:, lacking])
    for own, repeats, sizes, lacks in zip(
        dropped.each(), on_repeats.each(), runs, lacking, strict=True
    ):
        claim = _claim(own, repeats, sizes, clustered=samples.clusters is not None)
        yield replace(claim, missing=next(missing)) if lacks else claim


def _claim(test: PairedTest, repeats: PairedTest, runs: list[float], clustered: bool) -> Claim:
    se_draws = defined(repeats.se_items)
    noise = GapNoise(test.se_items, se_draws, test.se_runs, test.runs_vary, test.df)
    return Claim(
        verdict="UNRESOLVED",  # these four wait for the other pairs
        p_adjusted=1.0,
        p_these_items=None,
        n_pairs=1,
        delta=defined(test.difference),
        ci95=interval(test.ci_low, test.ci_high),
        p_value=test.p_value,
        p_items=test.p_without_runs,
        p_repeats=None if se_draws is None else repeats.p_value,
        method="sign-flip" if test.exact else "t",
        n_items=test.n_items,
        n_clusters=test.n_units if clustered else None,
        runs_a=runs[0],
        runs_b=runs[1],
        noise=noise if test.n_units > 1 else None,
    )


def _missing(samples: Samples, pairs: Ints) -> Iterator[Missing]:
    """What each pair lacks, and its gap with that failed and at both extremes."""
    scope, logged, ends = samples.scope(pairs), samples.logged[pairs], samples.extremes(pairs)
    parts = samples.scores.counts[pairs] == 0, samples.n_errored[pairs]
    lacks = np.vstack([part.sum(2, where=scope) for part in parts]).T
    out_of = np.vstack([scope.sum(1), scope.sum(1), logged.sum(2, where=scope)]).T
    not_run = (logged == 0).any(0).sum(1, where=scope).tolist()
    worst = ends[:2] if samples.measure.higher_is_better else ends[2:]
    span, weights = samples.span(pairs), samples.weights
    tests = (
        paired_test(a, b, samples.clusters, span=span, where=scope, weights=weights).each()
        for a, b in (worst, (ends.low_a, ends.high_b), (ends.high_a, ends.low_b))
    )
    for at, (failed, least, greatest) in enumerate(zip(*tests, strict=True)):
        items_a, items_b, errored_a, errored_b = map(Counted.of, lacks[at], out_of[at])
        yield Missing(
            items_a,
            items_b,
            errored_a,
            errored_b,
            delta_if_failed=failed.difference,
            ci95_if_failed=interval(failed.ci_low, failed.ci_high),
            p_adjusted_if_failed=1.0,
            worst_case=Interval(least.difference, greatest.difference),
            n_not_run=not_run[at],
            p_if_failed=failed.p_value,
            p_at_extremes=min(least.p_value, greatest.p_value),
        )


def interval(lo: float, hi: float) -> Interval | None:
    return None if math.isnan(lo) else Interval(lo, hi)
