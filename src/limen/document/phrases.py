"""The words for a claim, shared by the gate and the pages. Names in them are not yet escaped."""

import math
from collections.abc import Sequence

from limen.core.errors import option
from limen.core.text import plural
from limen.document.base import Interval
from limen.document.claim import ALPHA, RERUN_NOTES, Claim, Design, LatestRuns, Missing, Plan
from limen.document.failures import Cause, FailureKind
from limen.document.measure import RATE, SCORE, Measure
from limen.document.regression import DiffVerdict
from limen.document.usage import NOUNS, Resource

BOUNDARY = "A verdict judges the measurement. It never says that the other model is better."
LEAVE_OUT = "Leave out the runs that changed, or give them their own model name."
MISREAD_REMEDY = (
    f"Choose the right metric with {option('metric')}, or leave the log out. If its items are "
    f"right, report again with {option('ignore_harness_score')}."
)
FAILURES: dict[FailureKind, str] = {
    "empty": "empty responses",
    "limit": "limits reached",
    "judge": "judge failures",
    "infrastructure": "infrastructure failures",
}
_HOPELESS = 100
"""Past this many times the present size, counts of items to add help nobody."""


def amount(value: float, measure: Measure, signed: bool = False) -> str:
    """A score or gap: in points for verdicts, in its own units for graded scores."""
    sign, graded = "+" if signed and value else "", measure.graded
    shown, places = (value, 3 if abs(value) < 100 else 1) if graded else (100 * value, 1)
    if abs(shown) >= 1e7:
        return f"{shown:{sign}.3e}"
    if shown:  # a small amount keeps a digit that counts, and a graded one two
        places = max(places, graded - math.floor(math.log10(abs(shown)) + 1e-9))
    return f"{shown + 0.0:{sign},.{places}f}"


def size(value: float, measure: Measure) -> str:
    unit = {RATE: " points", SCORE: ""}.get(measure.unit, f" {measure.unit}")
    return amount(abs(value), measure) + unit


def direction(measure: Measure) -> str:
    return f"{'higher' if measure.higher_is_better else 'lower'} is better"


def between(interval: Interval, measure: Measure, way: int = 1) -> str:
    """An interval of gaps; `way` is -1 to see it from B's side."""
    lo, hi = sorted((way * interval.lo, way * interval.hi))
    return f"{amount(lo, measure, True)} to {amount(hi, measure, True)}"


def ends(interval: Interval, measure: Measure, to: str = " to ") -> str:
    """An interval of scores."""
    return f"{amount(interval.lo, measure)}{to}{amount(interval.hi, measure)}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def finding(model_a: str, model_b: str, claim: Claim, measure: Measure) -> str:
    """Who leads, by how much, and how surely."""
    if claim.delta is None:
        return f"{model_a} and {model_b} have no scored item in common"
    ahead, behind = (model_a, model_b)[:: claim.way(measure)]
    told = f"{ahead} leads {behind} by {size(claim.delta, measure)}"
    told += "" if measure.higher_is_better else f", where {direction(measure)}"
    way = claim.way(measure) * measure.sign  # the interval is of the leader's advantage
    interval = f"95% interval {between(claim.ci95, measure, way)}, " if claim.ci95 else ""
    adjusted = f" adjusted for {claim.n_pairs:,} pairs" if claim.n_pairs > 1 else ""
    adjusted = adjusted if claim.p_report is None else " adjusted for the whole report"
    lead = told if claim.delta else f"{ahead} ties {behind}"
    return f"{lead} ({interval}{p_value(claim.p_deciding)}{adjusted})"


def changed(models: Sequence[str]) -> str:
    return f"{' and '.join(models)} changed between runs, so the gap cannot be attributed"


def shift(model: str, runs: LatestRuns, measure: Measure) -> str:
    count = len(runs.draw_ids)
    which = "latest run" if count == 1 else f"latest {count:,} runs"
    now, before = (amount(score, measure) for score in (runs.score, runs.earlier_score))
    order = "" if runs.dated else " (in order of draw id)"
    return f"{model} drifted: it scores {now} in its {which}{order}, against {before} before"


def meaning(claim: Claim) -> str:
    if claim.misread:
        return "there is no verdict, since a log does not add up to its harness's own score"
    if claim.verdict == "RESOLVED":
        if claim.p_these_items is None:
            return "the gap clears item noise; with a single run, rerun noise is not fully known"
        return "the gap clears item and run noise"
    if claim.verdict == "UNRESOLVED" and claim.p_value <= ALPHA < claim.p_deciding:
        many = "pairs" if claim.p_report is None else "gaps"
        return f"among so many {many}, a gap this size is within noise"
    return {
        "THESE-ITEMS-ONLY": "the gap repeats on these items, but new items could reverse it",
        "UNRESOLVED": "the gap is within noise",
        "INCOMPLETE": "what is missing could decide it",
    }[claim.verdict]


def meaning_of_change(verdict: DiffVerdict | None, margin: float, measure: Measure) -> str:
    loss = f"A loss beyond {size(margin, measure)}" if margin else "A loss"
    may_pass = f", and may exceed {size(margin, measure)}" if margin else ""
    return {
        "IMPROVED": "A gain is shown.",
        "HOLDS": f"{loss} is ruled out.",
        "UNDECIDED": f"{loss} is not ruled out.",
        "REGRESSED": f"A loss is shown{may_pass}.",
        "INCOMPLETE": "What is missing could decide it.",
        None: "No loss that counts is shown on this task.",
    }[verdict]


def used(value: float, like: float | None = None) -> str:
    """An amount of a resource, to three digits that count, or to the places of another."""
    size = like or value
    return f"{value:,.{max(0, 2 - math.floor(math.log10(size))) if size else 0}f}"


def share(value: float) -> str:
    return f"{round(value, 3) + 0.0:+,.1%}"


def shares(interval: Interval) -> str:
    return f"{share(interval.lo)} to {share(interval.hi)}"


def rise(resource: Resource, value: float | None, interval: Interval | None) -> str:
    told = "is from nothing" if value is None else f"is {share(value)}"
    return f"The change in {NOUNS[resource]} {told}{f' ({shares(interval)})' if interval else ''}."


def cap(
    resource: Resource, found: str | None, verdict: DiffVerdict, most: float, n_unlogged: int
) -> str:
    """`found` is from `rise`, if both sides logged the resource."""
    limit, remedy = f"{100 * most:g}%", "Log it for every item, or drop the cap."
    if found is None:
        return f"There is a cap on {NOUNS[resource]}, but a side did not log it. {remedy}"
    outcome = {
        "HOLDS": f"A rise beyond {limit} is ruled out.",
        "UNDECIDED": f"A rise beyond {limit} is not ruled out.",
        "REGRESSED": f"A rise is shown, and may exceed {limit}.",
    }.get(verdict, f"But a side did not log it for {plural(n_unlogged, 'item')}. {remedy}")
    return f"{found} {outcome}"


def kinds(cause: Cause) -> str:
    return " and ".join(FAILURES[kind] for kind in cause.kinds)


def verdict(model_a: str, model_b: str, claim: Claim, measure: Measure) -> str:
    """The finding and what it means, with any failures that decide it."""
    told = f"{finding(model_a, model_b, claim, measure)}; {meaning(claim)}"
    if (cause := claim.cause) is None:
        return told
    counts = f"{model_a} has {cause.draws_a:,} and {model_b} has {cause.draws_b:,}"
    rest = "they share no item"
    if (gap := cause.delta_without) is not None:
        ahead = model_b if gap * measure.sign < 0 else model_a
        noise = "beyond" if cause.resolved_without else "within"
        rest = f"{ahead} leads by {size(gap, measure)}, {noise} noise" if gap else "they tie"
    return f"{told}. But {kinds(cause)} decide that: {counts}, and without those {rest}"


def next_step(model_a: str, model_b: str, claim: Claim, measure: Measure) -> str | None:
    """What would settle a claim that is not RESOLVED."""
    if claim.misread:
        return MISREAD_REMEDY
    if claim.verdict == "INCOMPLETE":
        return fill_in(model_a, model_b, claim)
    return _advice(claim, claim.plan, measure) if claim.plan else None


def _advice(claim: Claim, plan: Plan, measure: Measure) -> str:
    if plan.gap is None or plan.power is None:
        return f"No plan: {plan.reason}."
    goal = f"a true gap of {size(plan.gap, measure)}"
    if plan.cheapest is None:
        return f"No evaluation of a workable size would resolve {goal}."
    if not plan.cheapest.extra_draws:
        return f"This size would usually resolve {goal}; the true gap may be smaller."
    if (times := _growth(plan.cheapest)) > _HOPELESS:
        rounded = int(float(f"{times:.2g}"))
        return f"Resolving {goal} would take about {rounded:,} times as many responses."
    repeats = claim.noise is not None and claim.noise.se_draws is not None
    note = RERUN_NOTES.get(plan.reruns) if repeats else None
    reruns = f" {note[0].capitalize()}." if note else ""
    return f"To resolve {goal} at {plan.power:.0%} power, add {additions(plan.cheapest)}.{reruns}"


def _growth(design: Design) -> float:
    """The design's size, as a multiple of the present one."""
    now = (design.items - design.extra_items) * (design.runs - design.extra_runs)
    return design.items * design.runs / max(now, 1)


def additions(design: Design) -> str:
    extra = {"item": design.extra_items, "run": design.extra_runs}
    return " and ".join(plural(count, noun) for noun, count in extra.items() if count) or "nothing"


def fill_in(model_a: str, model_b: str, claim: Claim) -> str:
    lost = claim.missing
    if lost is None or claim.delta is None:
        return "Run both models on the same items, with the same item ids."
    sides = ((model_a, lost.items_a, lost.errored_a), (model_b, lost.items_b, lost.errored_b))
    gaps = [
        f"{name} lacks {plural(items.count, 'item')}" for name, items, _ in sides if items.count
    ]
    errors = [f"{name} has {plural(e.count, 'errored draw')}" for name, _, e in sides if e.count]
    return f"{'; '.join(gaps + errors)}. Run those, or report again with {declaring([lost])}."


def declaring(losses: Sequence[Missing]) -> str:
    """The options that, together, leave none of this missing."""
    not_run = any(
        one.items_a.count + one.items_b.count if one.n_not_run is None else one.n_not_run
        for one in losses
    )
    errors = any(one.errored_a.count + one.errored_b.count for one in losses)
    remedies = ((not_run, option("shared_items")), (errors, option("errors", "fail")))
    return " and ".join(remedy for needed, remedy in remedies if needed)
