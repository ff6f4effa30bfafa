"""The optional checks on rerun noise. Each reads the stored, rounded figures."""

from collections.abc import Iterator

from limen.document.gating import Check, GateOptions, Outcome
from limen.document.pairs import Pair
from limen.document.report import PairRuling

Finding = tuple[Outcome, str]
_TIE = "the two models have the same number of passes. There is no gap to claim."


def of_health(pair: Pair, options: GateOptions) -> Iterator[Check]:
    """These say nothing of the gap, so they never stand in for a check of it."""
    if options.require_drift_pass:
        yield Check("drift", *_drift(pair))
    if (limit := options.max_grader_defect_share) is not None:
        yield Check("grader-defect-share", *_grader(pair, limit))


def of_gap(pair: Pair, options: GateOptions) -> Iterator[Check]:
    ruling = pair.ruling if pair.ruling and pair.ruling.pooled.state == "AVAILABLE" else None
    why = pair.ruling.pooled.reason if pair.ruling else "a group has no rerun sections"
    absent: Finding = "UNEVALUABLE", f"{why}. Use the default check, or add repeated runs."
    if options.require_sign_stable:
        yield Check("sign-stable", *(_sign_stable(ruling) if ruling else absent))
    if (limit := options.min_effect_vs_noise) is not None:
        yield Check("effect-vs-noise", *(_effect(ruling, limit) if ruling else absent))
    if options.require_gap_survives:
        yield Check("gap-survives", *(_survives(ruling) if ruling else absent))
    if (limit := options.max_unstable_gap_share) is not None:
        yield Check("unstable-gap-share", *(_unstable_share(ruling, limit) if ruling else absent))


def _sign_stable(pair: PairRuling) -> Finding:
    flips = pair.sign_stability.n_flip
    if flips is None:
        return "FAIL", _TIE
    found = f"{flips.count} of {flips.denominator} single draws reverse the pair."
    return (
        ("FAIL", f"{found} Quote the pooled gap, not one run.") if flips.count else ("PASS", found)
    )


def _effect(pair: PairRuling, limit: float) -> Finding:
    if pair.pooled.pooled_tie:
        return "FAIL", _TIE
    if pair.confounded_by_version_change:
        return "FAIL", "a version changed between runs. Rerun on one version."
    if not pair.noise.mdd or not pair.noise.mdd.value:
        return (
            "UNEVALUABLE",
            "neither score varied, so the MDD bounds nothing. Use the default check.",
        )
    times = abs(pair.pooled.delta_pool or 0) / pair.noise.mdd.value
    found = f"the gap is {times:.3g} times the MDD of {pair.noise.mdd.value:g}"
    if times < limit:
        return "FAIL", f"{found}, below {limit:g}. More runs would lower the MDD."
    return "PASS", f"{found}."


def _drift(pair: Pair) -> Finding:
    def models_at(state: str) -> str:
        return ", ".join(sorted({m.scope_key.model for m in pair.models if m.drift.state == state}))

    if failed := models_at("FAIL"):
        return "FAIL", f"{failed} did not hold steady. Find the runs that moved, and repeat them."
    if unknown := models_at("UNAVAILABLE"):
        needs = "It needs repeated runs, with collected_at and model_version on every draw."
        return "UNEVALUABLE", f"drift is UNAVAILABLE for {unknown}. {needs}"
    return "PASS", "both models held steady."


def _grader(pair: Pair, limit: float) -> Finding:
    counted = {one.scope_key: one.grader_defect.defect_pairs for one in pair.models}
    shares = [(c.rate or 0.0, key.model) for key, c in counted.items() if c]
    worst, model = max(shares, default=(0.0, ""))
    if worst > limit:
        found = f"{worst:.1%} of {model}'s flips are on identical responses, above {limit:.1%}"
        return "FAIL", f"{found}. Make the grader deterministic, and grade again."
    if len(shares) < len(counted):
        return "UNEVALUABLE", "it needs repeated verdicts, with raw_sha256 on every draw."
    return "PASS", f"at most {worst:.1%} of flips are on identical responses."


def _survives(pair: PairRuling) -> Finding:
    if pair.gap_survival is None:
        return _no_audit()
    ruling = pair.gap_survival.ruling
    if ruling.ruling == "UNAVAILABLE":
        return "UNEVALUABLE", f"{ruling.reason}. Use the default check."
    if ruling.ruling == "SURVIVES":
        return "PASS", "the gap SURVIVES on stable items."
    return "FAIL", f"{ruling.ruling} on stable items. See the report's decisive items."


def _unstable_share(pair: PairRuling, limit: float) -> Finding:
    if pair.gap_survival is None or pair.gap_survival.share_unstable is None:
        return _no_audit()
    share = pair.gap_survival.share_unstable.share
    if share is None:
        return "UNEVALUABLE", _TIE
    found = f"unstable items carry {share:.1%} of the gap"
    if abs(share) > limit:
        return "FAIL", f"{found}, past {limit:.1%}. See the report's flakiest items."
    return "PASS", f"{found}."


def _no_audit() -> Finding:
    return (
        "UNEVALUABLE",
        "this older report has no gap survival. Make it again with `limen report`.",
    )
