"""Each candidate's change on one task or suite, and the verdict on it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from limen.analysis.fixed import fixed_gaps, observed_tests
from limen.analysis.latest import latest_runs, on_latest_runs
from limen.analysis.samples import Samples, samples_of
from limen.analysis.usage import logged_usage, usage_by_pair
from limen.core import limits
from limen.document.base import Interval
from limen.document.claim import ALPHA, Fixed, LatestRuns
from limen.document.diff import Change, SideScore, UsageChange
from limen.document.options import SuiteOptions
from limen.document.regression import (
    DiffVerdict,
    change_level,
    gains_of,
    gravest,
    rise_of,
    verdict_on_rise,
)
from limen.document.usage import RESOURCES, Caps, Resource, UsageRatio
from limen.stats.arrays import Ints, defined, shares_of
from limen.stats.fixed_items import growth_to_settle
from limen.table.matrix import TaskMatrix


class DiffTerms(NamedTuple):
    """What one task or suite is held to."""

    sides: Sequence[str]
    """The baseline, and then the candidates."""
    scoring: SuiteOptions
    caps: Caps
    margin: float
    n_peers: int
    """The suites, or the tasks of suites, among which it is tested."""
    shift_level: float
    tasks: tuple[str, ...] = ()
    """A suite's. Only a suite must hold."""

    @property
    def n_tests(self) -> int:
        return self.n_peers * (len(self.sides) - 1)

    @property
    def level(self) -> float:
        return 1 - ALPHA / (len(self.sides) - 1)


def changes_on(matrix: TaskMatrix, terms: DiffTerms) -> Iterator[Change]:
    """For each candidate, in order."""
    samples, models = samples_of(matrix, terms.scoring), matrix.models
    latest = [latest_runs(matrix, samples, m, terms.shift_level) for m in range(len(models))]
    logged = logged_usage(matrix) if terms.tasks else None
    for candidate in terms.sides[1:]:
        if not {terms.sides[0], candidate} <= set(models):
            yield _unmatched(matrix, terms, candidate)
            continue
        pair = np.array([[models.index(candidate)], [models.index(terms.sides[0])]])
        change = _change(matrix.task, samples, pair, [latest[at] for at in pair.ravel()], terms)
        if change.baseline.latest or change.candidate.latest:
            now = next(fixed_gaps(on_latest_runs(matrix, samples, latest), pair, terms.level))
            if (lately := _verdict(now, samples, terms)) not in (None, "IMPROVED"):
                change = replace(change, verdict=gravest((change.verdict, lately)))
            elif change.verdict == "IMPROVED":
                change = replace(change, verdict=lately)
        used = usage_by_pair(logged, samples, pair, terms.level)[0] if logged else {}
        yield replace(change, usage=tuple(_usage(used, terms.caps)) if terms.tasks else ())


def _verdict(fixed: Fixed | None, samples: Samples, terms: DiffTerms) -> DiffVerdict | None:
    if fixed is None:
        return "INCOMPLETE"
    return gains_of(fixed, samples.measure.sign).verdict(
        terms.margin, terms.n_tests, bool(terms.tasks)
    )


def _change(
    name: str, samples: Samples, pair: Ints, latest: Sequence[LatestRuns | None], terms: DiffTerms
) -> Change:
    fixed, measure = next(fixed_gaps(samples, pair, terms.level)), samples.measure
    candidate, baseline = (_side(samples, pair, side, own) for side, own in enumerate(latest))
    n_items, verdict = (
        int(samples.scores.counts[pair].all(0).sum()),
        _verdict(fixed, samples, terms),
    )
    change = Change(name, terms.tasks, measure, terms.margin, verdict, n_items, baseline, candidate)
    if fixed is None:
        return change
    gains, in_doubt = (
        gains_of(fixed, measure.sign),
        verdict == "UNDECIDED" or (verdict == "INCOMPLETE" and terms.tasks),
    )
    # No change passes the range of the scores, though a small sample's interval may.
    low, high, least = np.clip(
        (*gains.observed[1:3], gains.least), -measure.span, measure.span
    ).tolist()
    return replace(
        change,
        delta=fixed.observed.delta,
        interval=Interval(*sorted((measure.sign * low, measure.sign * high))),
        worst_case=measure.sign * least,
        p_value=fixed.observed.p_value,
        runs_vary=fixed.observed.p_without_runs is not None,
        runs_to_settle=_runs_to_settle(samples, pair, terms) if in_doubt else None,
    )


def _side(samples: Samples, pair: Ints, side: int, latest: LatestRuns | None) -> SideScore:
    model, scope, scores = pair.item(side), samples.scope(pair)[0], samples.scores
    shares = shares_of(np.subtract(*scores.means[pair]), samples.weights)[0]
    counts = scores.counts[model]
    return SideScore(
        score=float(np.nansum(scores.means[model] * shares)) if shares.any() else None,
        runs=int(np.median(counts[counts > 0])) if counts.any() else 0,
        n_lacking=int((counts[scope] == 0).sum()),
        n_errored=int(samples.n_errored[model, scope].sum()),
        n_not_run=int((samples.logged[model, scope] == 0).sum()),
        latest=latest,
    )


def _runs_to_settle(samples: Samples, pair: Ints, terms: DiffTerms) -> int | None:
    """An interval no wider than the margin cannot hold both zero and a loss beyond the margin."""
    # A loss must be shown at the level that its peers share.
    level = 1 - change_level(bool(terms.tasks)) / terms.n_tests
    (test,) = observed_tests(samples, pair, level)
    growth = growth_to_settle(test, terms.margin or abs(test.difference), level)
    counts = samples.scores.counts[pair.ravel()]
    shared = counts[:, counts.all(0)]
    needed = defined(growth * shared.size / (1 / shared).sum()) or math.inf
    if growth < 1 + 1e-6 or needed > limits.DRAWS_PER_ITEM:
        return None
    return math.ceil(needed)


def _unmatched(matrix: TaskMatrix, terms: DiffTerms, candidate: str) -> Change:
    """What is absent cannot pass. Only a task that is new may be set aside."""
    both, n = (terms.sides[0], candidate), len(matrix.items)
    lacks = [side not in matrix.models for side in both]
    sides = (SideScore(None, 0, n * own, 0, n * own) for own in lacks)
    set_aside = lacks[0] and (lacks[1] or terms.scoring.shared_items)
    verdict: DiffVerdict | None = None if set_aside else "INCOMPLETE"
    return Change(
        matrix.task, terms.tasks, matrix.measure, terms.margin, verdict, 0, next(sides), next(sides)
    )


def _usage(used: dict[Resource, UsageRatio], caps: Caps) -> Iterator[UsageChange]:
    capped = caps.by_resource(used)
    for resource in RESOURCES:
        own, cap = used.get(resource), capped.get(resource)
        verdict = None if cap is None else verdict_on_rise(own, 1, cap)
        if own:
            rise, ends = rise_of(own, 1)
            yield UsageChange(
                resource, own.mean_b, own.mean_a, rise, ends, own.n_unlogged, cap, verdict
            )
        elif verdict:
            yield UsageChange(resource, cap=cap, verdict=verdict)
