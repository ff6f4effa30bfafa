"""The checks that read a pair's claim and findings."""

from collections.abc import Iterator, Sequence

from limen.document import phrases
from limen.document.claim import Claim
from limen.document.findings import Finding
from limen.document.gating import GateOptions
from limen.document.pairs import Pair
from limen.gate.regression_checks import judged
from limen.gate.selection import NO_CLAIM, Result, Selected

COMPLETE = "complete"


def complete(selected: Selected, _: GateOptions) -> Iterator[Result]:
    """A guard has its own bound for what is missing."""
    claim, only_guarded = selected.pair.claim, selected.guards and not selected.must_lead
    if claim and claim.verdict == "INCOMPLETE" and (claim.misread or not only_guarded):
        yield "UNEVALUABLE", _explained(selected.pair, claim)


def one_version(selected: Selected, _: GateOptions) -> Iterator[Result]:
    return versions_told(selected.pair.changes)


def versions_told(findings: Sequence[Finding]) -> Iterator[Result]:
    for one in (one for one in findings if one.code == "NEW_VERSION"):
        found = f"{one.model} was served in several versions ({', '.join(one.names)})"
        remedy = "Rerun on one version, or give each version its own model name."
        yield "FAIL", f"{found}, so the result belongs to none of them. {remedy}"


def one_producer(selected: Selected, _: GateOptions) -> Iterator[Result]:
    return producers_told(selected.pair.changes)


def producers_told(findings: Sequence[Finding]) -> Iterator[Result]:
    for one in (one for one in findings if one.code == "SUBSTITUTED"):
        found = f"the responses of some runs ({', '.join(one.names)}) are not like the rest"
        remedy = "Leave those runs out, or give them their own model name."
        yield "FAIL", f"{one.model} is SUBSTITUTED: {found}. {remedy}"


def resolved(selected: Selected, _: GateOptions) -> Iterator[Result]:
    pair, claim = selected.pair, selected.pair.claim
    if selected.must_resolve and claim is None:
        yield "UNEVALUABLE", NO_CLAIM
    elif selected.must_resolve and claim and claim.verdict != "INCOMPLETE":
        yield "PASS" if claim.verdict == "RESOLVED" else "FAIL", _explained(pair, claim)


def direction(selected: Selected, _: GateOptions) -> Iterator[Result]:
    pair = selected.pair
    side = "above" if pair.measure.higher_is_better else "below"
    for way in selected.leaders:
        ahead, behind = (pair.model_a, pair.model_b)[::way]
        if pair.delta is None:
            yield "UNEVALUABLE", "no item is shared. Run both on the same."
        elif pair.delta * way * pair.measure.sign > 0:
            yield "PASS", f"{ahead} scores {side} {behind}."
        else:
            remedy = "Withdraw the claim, or check its order."
            yield "FAIL", f"{ahead} does not score {side} {behind}. {remedy}"


def latest_runs(selected: Selected, options: GateOptions) -> Iterator[Result]:
    """A claim that weakened when a model shifted must be shown again, on the runs since."""
    pair, measure = selected.pair, selected.pair.measure
    if pair.claim and selected.must_lead and (now := _weakened(pair, pair.claim.way(measure))):
        holds = now.verdict == "RESOLVED" and now.way(measure) == pair.claim.way(measure)
        found = phrases.finding(pair.model_a, pair.model_b, now, measure)
        yield _latest(pair, holds, f"{found}; {phrases.meaning(now)}")
    for guard in selected.guards:
        if now := _weakened(pair, guard.way):
            outcome, found = judged(pair, now, guard, options.margin)
            yield _latest(pair, outcome == "PASS", found.rstrip("."))


def _weakened(pair: Pair, way: int) -> Claim | None:
    """The claim on the latest runs, unless it is kinder to this side than the average is."""
    if pair.claim is None or (now := pair.claim.latest) is None:
        return None
    if now.delta is None or pair.claim.delta is None or now.missing:
        return now
    return now if (now.delta - pair.claim.delta) * way * pair.measure.sign < 0 else None


def _latest(pair: Pair, holds: bool, found: str) -> Result:
    shifts = "; ".join(phrases.shift(model, runs, pair.measure) for model, runs in pair.shifted)
    remedy = "" if holds else " Find out what changed, or report on the latest runs alone."
    return "PASS" if holds else "FAIL", f"{shifts}. Now {found}.{remedy}"


def _explained(pair: Pair, claim: Claim) -> str:
    parts = (pair.model_a, pair.model_b, claim, pair.measure)
    told = f"{claim.verdict}: {phrases.verdict(*parts)}."
    return " ".join(filter(None, (told, phrases.next_step(*parts))))
