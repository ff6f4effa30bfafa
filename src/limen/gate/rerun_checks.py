"""The optional checks on rerun noise. Each reads the stored, rounded figures."""

from collections.abc import Callable, Iterator, Sequence

from limen.document.gating import GateOptions
from limen.document.report import ModelRuling, PairRuling
from limen.gate.selection import Result, Selected

_TIE = "the two models have the same number of passes. There is no gap to claim."
_NO_AUDIT = "this older report has no gap survival. Make it again with `limen report`."


def _on_block(
    check: Callable[[PairRuling, GateOptions], Result],
) -> Callable[[Selected, GateOptions], Iterator[Result]]:
    """For a check that needs the block of repeats that all of a task's models share."""

    def run(selected: Selected, options: GateOptions) -> Iterator[Result]:
        if (ruling := selected.pair.ruling) and ruling.pooled.state == "AVAILABLE":
            yield check(ruling, options)
        else:
            why = ruling.pooled.reason if ruling else "a group has no rerun sections"
            yield "UNEVALUABLE", f"{why}. Use the default check, or add repeated runs."

    return run


@_on_block
def sign_stable(pair: PairRuling, _: GateOptions) -> Result:
    if (flips := pair.sign_stability.n_flip) is None:
        return "FAIL", _TIE
    found = f"{flips.count} of {flips.denominator} single draws reverse the pair."
    if flips.count:
        return "FAIL", f"{found} Quote the pooled gap, not one run."
    return "PASS", found


@_on_block
def effect_vs_noise(pair: PairRuling, options: GateOptions) -> Result:
    if pair.pooled.pooled_tie:
        return "FAIL", _TIE
    if pair.confounded_by_version_change:
        return "FAIL", "a version changed between runs. Rerun on one version."
    if not pair.noise.mdd or not (mdd := pair.noise.mdd.value):
        why = "neither score varied, so the MDD bounds nothing"
        return "UNEVALUABLE", f"{why}. Use the default check."
    times, limit = abs(pair.pooled.delta_pool or 0) / mdd, options.min_effect_vs_noise or 0
    found = f"the gap is {times:.3g} times the MDD of {mdd:g}"
    if times < limit:
        return "FAIL", f"{found}, below {limit:g}. More runs would lower the MDD."
    return "PASS", f"{found}."


@_on_block
def gap_survives(pair: PairRuling, _: GateOptions) -> Result:
    if pair.gap_survival is None:
        return "UNEVALUABLE", _NO_AUDIT
    ruling = pair.gap_survival.ruling
    if ruling.ruling == "UNAVAILABLE":
        return "UNEVALUABLE", f"{ruling.reason}. Use the default check."
    if ruling.ruling == "SURVIVES":
        return "PASS", "the gap SURVIVES on stable items."
    return "FAIL", f"{ruling.ruling} on stable items. See the report's decisive items."


@_on_block
def unstable_share(pair: PairRuling, options: GateOptions) -> Result:
    if pair.gap_survival is None or pair.gap_survival.share_unstable is None:
        return "UNEVALUABLE", _NO_AUDIT
    if (share := pair.gap_survival.share_unstable.share) is None:
        return "UNEVALUABLE", _TIE
    found = f"unstable items carry {share:.1%} of the gap"
    if abs(share) > (limit := options.max_unstable_gap_share or 0):
        return "FAIL", f"{found}, past {limit:.1%}. See the report's flakiest items."
    return "PASS", f"{found}."


def drift(selected: Selected, _: GateOptions) -> Iterator[Result]:
    return drift_of(selected.pair.models, selected.drift_level)


def drift_of(cases: Sequence[ModelRuling], level: float) -> Iterator[Result]:
    """`level` allows only for the cases that the gate judges, so it may be above the report's."""

    def moved(one: ModelRuling) -> bool:
        tests = one.drift.subchecks.run_effect, one.drift.subchecks.score_trend
        found = (test.p_value for test in tests if test.p_value is not None)
        return one.drift.state == "FAIL" or min(found, default=1) <= level

    failed = ", ".join(sorted({one.scope_key.model for one in cases if moved(one)}))
    unknown = sorted({one.scope_key.model for one in cases if one.drift.state == "UNAVAILABLE"})
    if failed:
        yield "FAIL", f"{failed} did not hold steady. Find the runs that moved, and repeat them."
    elif unknown:
        needs = "It needs repeated runs, with collected_at and model_version on every draw."
        yield "UNEVALUABLE", f"drift is UNAVAILABLE for {', '.join(unknown)}. {needs}"
    else:
        both = len({one.scope_key.model for one in cases}) > 1
        yield "PASS", f"{'both models' if both else 'it'} held steady."


def grader(selected: Selected, options: GateOptions) -> Iterator[Result]:
    return grader_of(selected.pair.models, options)


def grader_of(cases: Sequence[ModelRuling], options: GateOptions) -> Iterator[Result]:
    counted = {one.scope_key: one.grader_defect.defect_pairs for one in cases}
    shares = [(c.rate or 0.0, key.model) for key, c in counted.items() if c]
    worst, model = max(shares, default=(0.0, ""))
    if worst > (limit := options.max_grader_defect_share or 0):
        found = f"{worst:.1%} of {model}'s flips are on identical responses, above {limit:.1%}"
        yield "FAIL", f"{found}. Make the grader deterministic, and grade again."
    elif len(shares) < len(counted):
        yield "UNEVALUABLE", "it needs repeated draws, with raw_sha256 on every one."
    else:
        yield "PASS", f"at most {worst:.1%} of flips are on identical responses."
