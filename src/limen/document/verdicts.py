"""The verdicts on a family of claims: a task's, a whole report's, or those that a gate names."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from limen.core.holm import holm
from limen.document.claim import ALPHA, Claim, Missing, Verdict

_FEW, _MANY = 0.02, 0.1
"""Shares of a model's draws or items. A few errors leave a tie a tie. More may be failures, and
many may be anything."""


class Adjusted(NamedTuple):
    """A claim's p-values, corrected for its family, and the verdict that they give."""

    verdict: Verdict
    dropped: float
    failed: float
    repeats: float


def adjusted(claims: Sequence[Claim], weights: Sequence[float] | None = None) -> list[Adjusted]:
    def corrected(p_value: Callable[[Missing], float | None]) -> list[float]:
        own = ((c.p_value, p_value(c.missing) if c.missing else None) for c in claims)
        return holm([p if other is None else other for p, other in own], weights)

    dropped = failed = extreme = holm([claim.p_value for claim in claims], weights)
    if any(claim.missing for claim in claims):
        failed, extreme = corrected(lambda m: m.p_if_failed), corrected(lambda m: m.p_at_extremes)
    repeats = holm([1 if c.p_repeats is None else c.p_repeats for c in claims], weights)
    return [
        Adjusted(_verdict(claim, *p), p[0], p[1], p[3])
        for claim, *p in zip(claims, dropped, failed, extreme, repeats, strict=True)
    ]


def _verdict(
    claim: Claim, dropped: float, failed: float, extreme: float, repeats: float
) -> Verdict:
    if claim.delta is None or claim.misread:
        return "INCOMPLETE"
    if lost := claim.missing:
        gaps = claim.delta, lost.delta_if_failed, lost.worst_case.lo, lost.worst_case.hi
        reversible = len({(gap > 0) - (gap < 0) for gap in gaps}) > 1
        parts = lost.items_a, lost.items_b, lost.errored_a, lost.errored_b
        share = max(part.rate or 0 for part in parts)
        if dropped <= ALPHA:
            in_doubt = reversible or failed > ALPHA
        else:
            in_doubt = (
                (reversible and repeats <= ALPHA)
                or (failed <= ALPHA and (share > _FEW or bool(lost.n_not_run)))
                or (extreme <= ALPHA and share > _MANY)
            )
        if in_doubt:
            return "INCOMPLETE"
    if dropped <= ALPHA:
        return "RESOLVED"
    return "THESE-ITEMS-ONLY" if repeats <= ALPHA else "UNRESOLVED"
