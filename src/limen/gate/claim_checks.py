"""The checks that read a pair's claim, and those that apply whatever the flags."""

from collections.abc import Iterator

from limen.core.errors import LimenError
from limen.document import phrases
from limen.document.gating import Check
from limen.document.pairs import Pair

COMPLETE = "complete"
_NO_CLAIM = "this older report holds no claim. Make it again with `limen report`, or name a check."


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
    if gap is None:
        return Check("claimed-direction", "UNEVALUABLE", "no item is shared. Run both on the same.")
    if gap * way > 0:
        return Check("claimed-direction", "PASS", f"{ahead} scores above {behind}.")
    detail = f"{ahead} does not score above {behind}. Withdraw the claim, or check its order."
    return Check("claimed-direction", "FAIL", detail)


def no_regression(pair: Pair, way: int, margin: float) -> Check:
    claim, (candidate, baseline) = pair.claim, (pair.model_a, pair.model_b)[::way]
    if margin >= 1 and not pair.graded:
        raise LimenError("a --margin of 1 or more allows any loss", "For 2 points, write 0.02.")
    if claim is None:
        return Check("no-regression", "UNEVALUABLE", _NO_CLAIM)
    if claim.ci95 is None or claim.delta is None:
        return Check(
            "no-regression", "UNEVALUABLE", "too few shared items for an interval. Add some."
        )
    ranges = [claim.ci95]
    if claim.missing:
        ranges += filter(None, (claim.missing.ci95_if_failed, claim.missing.worst_case))
    least = min(way * end for one in ranges for end in (one.lo, one.hi))
    most = max(way * claim.ci95.lo, way * claim.ci95.hi)
    loss = f"a loss beyond {phrases.size(margin, pair.graded)}" if margin else "a loss"
    found = (
        f"{candidate} less {baseline} is {phrases.amount(way * claim.delta, pair.graded, True)}, "
        f"and may be as low as {phrases.amount(least, pair.graded, True)}"
    )
    if least > -margin:
        return Check("no-regression", "PASS", f"{found}, so {loss} is ruled out.")
    if most < -margin:
        detail = f"{found}: {loss} is shown. See the items that moved, in the report."
    else:
        detail = f"{found}, so {loss} is not ruled out. Add items or runs, or widen --margin."
    return Check("no-regression", "FAIL", detail)


def _explained(pair: Pair) -> str:
    assert pair.claim
    parts = (pair.model_a, pair.model_b, pair.claim, pair.graded)
    told = f"{pair.claim.verdict}: {phrases.finding(*parts)}; {phrases.meaning(pair.claim)}."
    return " ".join(filter(None, (told, phrases.next_step(*parts))))
