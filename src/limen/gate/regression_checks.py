"""The checks of a `--no-regression` claim: its score, and the caps on what it uses."""

from collections.abc import Iterator

from limen.core.errors import option
from limen.document import phrases
from limen.document.claim import Claim
from limen.document.gating import GateOptions, Outcome
from limen.document.pairs import Pair
from limen.document.regression import (
    DiffVerdict,
    check_margin,
    gains_in,
    rise_of,
    verdict_on_rise,
)
from limen.gate.selection import NO_CLAIM, Guard, Result, Selected

_OUTCOMES: dict[DiffVerdict | None, Outcome] = {
    "REGRESSED": "FAIL",
    "UNDECIDED": "FAIL",  # as for any claim that the data do not support
    "INCOMPLETE": "UNEVALUABLE",
}


def no_regression(selected: Selected, options: GateOptions) -> Iterator[Result]:
    pair = selected.pair
    for guard in selected.guards:
        check_margin(options.margin, pair.task, pair.measure)
        if pair.claim is None:
            yield "UNEVALUABLE", NO_CLAIM
        elif not pair.claim.misread:
            yield judged(pair, pair.claim, guard, options.margin)


def judged(pair: Pair, claim: Claim, guard: Guard, margin: float) -> Result:
    measure, (candidate, baseline) = pair.measure, (pair.model_a, pair.model_b)[:: guard.way]
    if (gains := gains_in(claim, guard.way * measure.sign)) is None:
        return "UNEVALUABLE", "too few items are shared. Run both on the same."
    verdict = gains.verdict(margin, guard.n_peers, guard.must_hold)
    gap, end = (
        phrases.amount(measure.sign * value, measure, True)
        for value in (gains.observed.value, max(gains.least, -measure.span))
    )
    reach = f"low as {end}" if measure.higher_is_better else f"high as {end} (lower is better)"
    parts = [f"{candidate} less {baseline} is {gap}, and may be as {reach}."]
    parts.append(phrases.meaning_of_change(verdict, margin, measure))
    if verdict == "REGRESSED":
        parts.append("See the items that moved, in the report.")
    elif verdict == "UNDECIDED":
        parts.append(f"Add runs, or widen {option('margin')}.")
    elif verdict == "INCOMPLETE":
        parts.append(phrases.fill_in(pair.model_a, pair.model_b, claim))
    return _OUTCOMES.get(verdict, "PASS"), " ".join(parts)


def caps(selected: Selected, options: GateOptions) -> Iterator[Result]:
    usage = selected.pair.claim.usage if selected.pair.claim else {}
    for way in (guard.way for guard in selected.guards if guard.must_hold):
        for resource, cap in options.by_resource(usage).items():
            used = usage.get(resource)
            verdict, found = verdict_on_rise(used, way, cap), None
            if used:
                found = phrases.rise(resource, *rise_of(used, way))
            told = phrases.cap(resource, found, verdict, cap, used.n_unlogged if used else 0)
            yield _OUTCOMES.get(verdict, "PASS"), told
