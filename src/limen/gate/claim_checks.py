"""The checks that read a pair's claim, and those that apply whatever the flags."""

from collections.abc import Iterator

from limen.core.errors import LimenError
from limen.document import phrases
from limen.document.claim import Claim
from limen.document.gating import Check
from limen.document.pairs import Pair

COMPLETE = "complete"
_NO_CLAIM = (
    "this older report holds no claim. Make it again with `limen report`, or name a check of the "
    "gap, such as --require-sign-stable."
)


def always(pair: Pair) -> Iterator[Check]:
    if pair.claim and pair.claim.verdict == "INCOMPLETE":
        yield Check(COMPLETE, "UNEVALUABLE", _explained(pair))
    for one in pair.models:
        name, version = one.scope_key.model, one.drift.subchecks.version_constancy
        if version.state == "FAIL":
            served = ", ".join(version.versions or ())
            yield Check(
                "one-version",
                "FAIL",
                f"{name} was served in several versions ({served}), so the gap belongs to none "
                "of them. Rerun on one version, or give each version its own model name.",
            )
        if one.identity and one.identity.verdict == "SUBSTITUTED":
            runs = ", ".join(one.identity.changed_draws)
            yield Check(
                "one-producer",
                "FAIL",
                f"{name} is SUBSTITUTED: the responses of some runs ({runs}) are not like the "
                "rest. Leave those runs out, or give them their own model name.",
            )


def resolved(pair: Pair) -> Iterator[Check]:
    if pair.claim is None:
        yield Check("resolved", "UNEVALUABLE", _NO_CLAIM)
    elif pair.claim.verdict != "INCOMPLETE":
        passes = pair.claim.verdict == "RESOLVED"
        yield Check("resolved", "PASS" if passes else "FAIL", _explained(pair))


def direction(pair: Pair, way: int) -> Check:
    older = pair.ruling.pooled.pooled_sign if pair.ruling else None
    gap = pair.claim.delta if pair.claim else older
    ahead, behind = (pair.model_a, pair.model_b)[::way]
    side = "above" if pair.measure.higher_is_better else "below"
    if gap is None:
        return Check("claimed-direction", "UNEVALUABLE", "no item is shared. Run both on the same.")
    if gap * way * pair.measure.sign > 0:
        return Check("claimed-direction", "PASS", f"{ahead} scores {side} {behind}.")
    detail = f"{ahead} does not score {side} {behind}. Withdraw the claim, or check its order."
    return Check("claimed-direction", "FAIL", detail)


def no_regression(pair: Pair, way: int, margin: float) -> Check:
    claim, measure = pair.claim, pair.measure
    if margin >= measure.span:
        scores = f"scores on {pair.task} lie from {measure.bounds.lo:g} to {measure.bounds.hi:g}"
        cause = f"a --margin of {margin:g} allows any loss, since {scores}"
        raise LimenError(cause, "Give it in the scores' own units: for 2 points, write 0.02.")
    if claim is None:
        return Check("no-regression", "UNEVALUABLE", _NO_CLAIM)
    found, gain = _against_baseline(pair, claim, way), way * measure.sign
    if claim.ci95 is None:
        return Check("no-regression", "UNEVALUABLE", f"{found}. Add some.")
    loss = f"a loss beyond {phrases.size(margin, measure)}" if margin else "a loss"
    if _least_gain(claim, gain) > -margin:
        return Check("no-regression", "PASS", f"{found}, so {loss} is ruled out.")
    if max(gain * claim.ci95.lo, gain * claim.ci95.hi) < -margin:
        detail = f"{found}: {loss} is shown. See the items that moved, in the report."
    else:
        detail = f"{found}, so {loss} is not ruled out. Add items or runs, or widen --margin."
    return Check("no-regression", "FAIL", detail)


def _least_gain(claim: Claim, gain: int) -> float:
    """Also with what is missing counted against the candidate."""
    lost = claim.missing
    ranges = filter(None, (claim.ci95, *((lost.ci95_if_failed, lost.worst_case) if lost else ())))
    return min(gain * end for one in ranges for end in (one.lo, one.hi))


def _against_baseline(pair: Pair, claim: Claim, way: int) -> str:
    if claim.ci95 is None or claim.delta is None:
        return "too few items are shared for an interval"
    measure, (candidate, baseline) = pair.measure, (pair.model_a, pair.model_b)[::way]
    worst = _least_gain(claim, way * measure.sign) * measure.sign
    gap, end = (phrases.amount(value, measure, True) for value in (way * claim.delta, worst))
    reach = f"low as {end}" if measure.higher_is_better else f"high as {end} (lower is better)"
    return f"{candidate} less {baseline} is {gap}, and may be as {reach}"


def latest_lead(pair: Pair) -> Iterator[Check]:
    """A lead that shrank when a model shifted must be shown again, on the runs since."""
    if pair.claim and (now := _shrunk(pair, way := phrases.way_of(pair.claim, pair.measure))):
        holds = now.verdict == "RESOLVED" and phrases.way_of(now, pair.measure) == way
        found = phrases.finding(pair.model_a, pair.model_b, now, pair.measure)
        yield _latest(pair, holds, f"{found}; {phrases.meaning(now)}")


def latest_no_regression(pair: Pair, way: int, margin: float) -> Iterator[Check]:
    if now := _shrunk(pair, way):
        again = no_regression(pair._replace(claim=now), way, margin)
        yield _latest(pair, again.outcome == "PASS", _against_baseline(pair, now, way))


def _shrunk(pair: Pair, way: int) -> Claim | None:
    """The claim on the latest runs, unless it is kinder to this side than the average is."""
    if pair.claim is None or (now := pair.claim.latest) is None:
        return None
    if now.delta is None or pair.claim.delta is None or now.missing:
        return now
    return now if (now.delta - pair.claim.delta) * way * pair.measure.sign < 0 else None


def _latest(pair: Pair, holds: bool, found: str) -> Check:
    shifts = "; ".join(phrases.shift(model, runs, pair.measure) for model, runs in pair.shifted)
    remedy = "" if holds else " Find out what changed, or report on the latest runs alone."
    return Check("latest-runs", "PASS" if holds else "FAIL", f"{shifts}. Now {found}.{remedy}")


def _explained(pair: Pair) -> str:
    assert pair.claim
    parts = (pair.model_a, pair.model_b, pair.claim, pair.measure)
    told = f"{pair.claim.verdict}: {phrases.finding(*parts)}; {phrases.meaning(pair.claim)}."
    return " ".join(filter(None, (told, phrases.next_step(*parts))))
