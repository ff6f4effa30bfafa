"""The drift guard. Only a version change or a test with a known error rate can say FAIL."""

from typing import Literal, NamedTuple

import numpy as np

from limen.analysis import unavailable
from limen.analysis.settings import Settings
from limen.document import drift as doc
from limen.document.changes import RunChange
from limen.stats.arrays import Flags, Floats, Ints, is_constant, unit_totals
from limen.stats.drift import run_effect_p, score_trend_p, share_of_orders_beyond
from limen.stats.order import spearman
from limen.table.blocks import Block
from limen.table.matrix import UNDATED, TaskMatrix

_MAJORITY, _STEEP = 0.5, 0.8
"""limen-eval's thresholds for its two descriptive checks."""
_UNORDERED = "some draws have no timestamp, and draw order was not declared to be time order"
_PROXY = "draw order stood in for time, so a clean result shows nothing"
_DESCRIBES = "past its threshold, but so are many steady runs; see run_effect and score_trend"


class _Clock(NamedTuple):
    basis: Literal["collected_at", "draw_position"] | None
    vacuous: bool = False
    disclaimer: str | None = None


class _Ordered(NamedTuple):
    """A model's block, with each item's draws in the order of collection."""

    table: Ints
    clock: _Clock
    ties: int = 0

    def judged(self, clean: bool, otherwise: doc.DriftState) -> tuple[doc.DriftState, str | None]:
        if not clean:
            return otherwise, _DESCRIBES if otherwise == "UNAVAILABLE" else None
        return ("UNAVAILABLE", _PROXY) if self.clock.disclaimer else ("PASS", None)


def drift(
    matrix: TaskMatrix,
    model: int,
    block: Block | None,
    clusters: Ints | None,
    settings: Settings,
) -> doc.Drift:
    counts, options = matrix.counts[model], settings.options
    repeated = counts >= (options.min_k if counts.max() >= options.min_k else 1)
    version = _version_constancy(matrix, model, repeated)
    clock = _clock(matrix, model, repeated, options.assume_index_is_collection_order)
    if block is None:
        why = unavailable.no_own_block(matrix, model, options.min_k)
        untested = doc.DriftTest(reason=why)
        parts = doc.Subchecks(
            version, doc.LeaveOneOut(reason=why), doc.FlipTrend(reason=why), *[untested] * 2
        )
        return doc.Drift(_worst(parts), *clock, parts)
    ordered = _in_order(matrix, block, clock)
    own_clusters = None if clusters is None else clusters[block.items]
    units = unit_totals(ordered.table.astype(float), own_clusters)
    unfit = (
        unavailable.GRADED if matrix.measure.graded else None if ordered.clock.basis else _UNORDERED
    )
    parts = doc.Subchecks(
        version,
        doc.LeaveOneOut(reason=unfit) if unfit else _leave_one_out(ordered),
        doc.FlipTrend(reason=unfit) if unfit else _flip_trend(ordered),
        _run_effect(units, settings.drift_level),
        _score_trend(units, ordered, settings.drift_level),
    )
    changes: tuple[RunChange, ...] = ()
    if ordered.clock.basis and "FAIL" in (parts.run_effect.state, parts.score_trend.state):
        from limen.analysis.score_steps import score_steps  # few reports need it

        changes = score_steps(matrix, model, clusters)
    return doc.Drift(
        _worst(parts),
        *clock,
        subchecks=parts,
        score_by_rank=tuple(ordered.table.mean(0).tolist()) if ordered.clock.basis else None,
        draws_left_out=block.left_out(matrix.counts[model].sum()),
        changes=changes,
    )


def _worst(parts: doc.Subchecks) -> doc.DriftState:
    states = {parts.version_constancy.state, parts.run_effect.state, parts.score_trend.state}
    return "FAIL" if "FAIL" in states else "UNAVAILABLE" if "UNAVAILABLE" in states else "PASS"


def _version_constancy(matrix: TaskMatrix, model: int, items: Flags) -> doc.VersionConstancy:
    scored = matrix.scored[model]
    if not matrix.has("model_version"):
        return doc.VersionConstancy("UNAVAILABLE", None, int(items.sum()))
    named = matrix.frame["model_version"].gather(matrix.rows[model][scored])
    versions = tuple(named.drop_nulls().unique().sort())
    missing = int(items[np.unique(np.nonzero(scored)[0][named.is_null().to_numpy()])].sum())
    if len(versions) > 1:
        return doc.VersionConstancy("FAIL", versions, missing)
    if missing or not versions:
        return doc.VersionConstancy("UNAVAILABLE", None, missing)
    return doc.VersionConstancy("PASS", versions, 0)


def _clock(matrix: TaskMatrix, model: int, items: Flags, by_position: bool) -> _Clock:
    scored, instants = matrix.scored[model, items], matrix.instants[matrix.rows[model, items]]
    latest = instants.max(1, where=scored, initial=-UNDATED)
    if not items.any() or latest.max() == UNDATED:
        return _Clock("draw_position", False, _PROXY) if by_position else _Clock(None)
    vacuous = bool((latest == instants.min(1, where=scored, initial=UNDATED)).all())
    return _Clock("collected_at", vacuous, _PROXY if vacuous else None)


def _in_order(matrix: TaskMatrix, block: Block, clock: _Clock) -> _Ordered:
    if clock.basis != "collected_at":
        return _Ordered(block.verdicts[0], clock)
    instants = matrix.instants[block.rows[0]]
    order = np.argsort(instants, axis=1, kind="stable")
    as_next = np.pad(np.diff(np.take_along_axis(instants, order, 1)) == 0, ((0, 0), (1, 1)))
    tied = as_next[:, 1:] | as_next[:, :-1]
    return _Ordered(np.take_along_axis(block.verdicts[0], order, 1), clock, int(tied.sum()))


def _leave_one_out(ordered: _Ordered) -> doc.LeaveOneOut:
    table = ordered.table.astype(np.int64)
    passes, k = table.sum(1), table.shape[1]
    mixed = ~is_constant(passes, k)
    n_mixed = int(mixed.sum())
    if not n_mixed:
        return doc.LeaveOneOut(*ordered.judged(True, "UNAVAILABLE"), True, True, 0)
    carried = is_constant(passes[mixed, None] - table[mixed], k - 1).sum(0).tolist()
    clean = max(carried) <= _MAJORITY * n_mixed
    return doc.LeaveOneOut(
        *ordered.judged(clean, "UNAVAILABLE"),
        vacuous=False,
        clean=clean,
        n_mixed=n_mixed,
        carried_by_rank=tuple(carried),
        max_carried=max(carried),
        max_share=max(carried) / n_mixed,
    )


def _flip_trend(ordered: _Ordered) -> doc.FlipTrend:
    table, k = ordered.table, ordered.table.shape[1]
    if k < 4:
        return doc.FlipTrend(reason="it needs four draws or more", n_time_ties=ordered.ties)
    passes = table.sum(1, dtype=np.int64)[:, None]
    part = np.where(table, k - passes, passes).sum(0)
    rho = spearman(part, np.arange(k))
    clean = rho is None or abs(rho) <= _STEEP + 1e-12
    return doc.FlipTrend(
        *ordered.judged(clean, "UNAVAILABLE"),
        rho=rho,
        zero_variance=rho is None,
        clean=clean,
        part_by_rank=tuple(part.tolist()),
        exchangeable_fpr=share_of_orders_beyond(k, _STEEP) if rho is not None and k <= 8 else None,
        n_time_ties=ordered.ties,
    )


def _run_effect(units: Floats, level: float) -> doc.DriftTest:
    p = run_effect_p(units)
    return doc.DriftTest("FAIL" if p <= level else "PASS", None, p, level)


def _score_trend(units: Floats, ordered: _Ordered, level: float) -> doc.DriftTest:
    if ordered.clock.basis is None:
        return doc.DriftTest(reason=_UNORDERED)
    p = score_trend_p(units)
    return doc.DriftTest(*ordered.judged(p > level, "FAIL"), p, level)
