"""Verdicts that hold for a whole report at once, and a plan for each gap that is left in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from limen.analysis.planning import plans
from limen.document.claim import Claim
from limen.document.measure import Measure
from limen.document.report import GroupRuling, Rulings
from limen.document.verdicts import adjusted


def controlled(rulings: Rulings, measures: Mapping[str, Measure]) -> Rulings:
    """The suite's gaps lead the report, so they share half of its 5%, and the others the rest."""
    gaps = [(pair.scope_key.task, False, pair.claim) for pair in rulings.pair if pair.claim]
    gaps += [(one.group, one.is_suite, pair.claim) for one in rulings.pooled for pair in one.pairs]
    found = [claim for _, _, claim in gaps]
    if len({name for name, _, _ in gaps}) > 1:
        found = list(_corrected(found, [in_suite for _, in_suite, _ in gaps]))
    by_task = groupby(zip(gaps, found, strict=True), lambda both: both[0][0])
    done = (c for name, own in by_task for c in _planned([c for _, c in own], measures[name]))

    def pooled(groups: Sequence[GroupRuling]) -> tuple[GroupRuling, ...]:
        return tuple(
            replace(one, pairs=tuple(replace(pair, claim=next(done)) for pair in one.pairs))
            for one in groups
        )

    pairs = tuple(replace(pair, claim=next(done)) for pair in rulings.pair)
    return replace(rulings, pair=pairs, suite=pooled(rulings.suite), group=pooled(rulings.group))


def _corrected(claims: Sequence[Claim], in_suite: Sequence[bool]) -> Iterator[Claim]:
    sizes = in_suite.count(False), in_suite.count(True)
    n_tests = [sizes[own] * (2 if all(sizes) else 1) for own in in_suite]
    for claim, n, p in zip(
        claims, n_tests, adjusted(claims, [1 / n for n in n_tests]), strict=True
    ):
        cause = claim.cause if p.verdict == claim.verdict else None
        yield replace(claim, verdict=p.verdict, p_report=p.dropped, n_tests=n, cause=cause)


def _planned(claims: list[Claim], measure: Measure) -> list[Claim]:
    unsettled = [at for at, c in enumerate(claims) if c.verdict not in ("RESOLVED", "INCOMPLETE")]
    for at, plan in zip(unsettled, plans([claims[at] for at in unsettled], measure), strict=True):
        claims[at] = replace(claims[at], plan=plan)
    return claims
