"""The gate: a report and a policy in, an exit code out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from limen.core.errors import Exit, as_arguments, as_flags
from limen.core.text import inert, plural, printable
from limen.document.drift import drift_level
from limen.document.gating import Check, GateOptions, GateResult, ModelVerdict, Outcome, PairVerdict
from limen.document.phrases import BOUNDARY
from limen.document.report import ReportDocument
from limen.document.verdicts import adjusted
from limen.gate import claim_checks
from limen.gate.coverage import absences
from limen.gate.registry import checks_of, judges_pairs
from limen.gate.selection import Selected, select
from limen.gate.thresholds import Held, checks_of_model, held, held_models

_EXITS = {"PASS": Exit.HOLDS, "FAIL": Exit.FAILS, "UNEVALUABLE": Exit.UNEVALUABLE}


def evaluate(document: ReportDocument, options: GateOptions) -> GateResult:
    selected, unmatched = select(document, options) if judges_pairs(options) else ([], [])
    models, subjects = held_models(options, selected), list[Held]()
    if options.has_thresholds:
        subjects, unknown = held(document, options, models)
        unmatched = list(dict.fromkeys([*unmatched, *unknown]))
    absent = absences(document, options, selected, models)
    cases = {own.scope_key for one in selected if not one.implied for own in one.pair.models}
    level = drift_level(len(cases.union(own.scope_key for one in subjects for own in one.rulings)))
    if options.pairs or options.no_regression or options.tasks:
        _pay_for_these_alone(
            [s for s in selected if s.leaders or not s.guards or options.require_resolved]
        )
    for one in selected:
        one.drift_level = level
    of_pairs = [(one.pair, list(checks_of(one, options))) for one in selected]
    of_models = [(one, list(checks_of_model(one, document, options, level))) for one in subjects]
    pairs = [PairVerdict(p.task, p.model_a, p.model_b, *_printed(own)) for p, own in of_pairs]
    singles = [ModelVerdict(one.task, one.standing.model, *_printed(own)) for one, own in of_models]
    verdicts: list[PairVerdict | ModelVerdict] = [*pairs, *singles]
    overall = _worst([check for one in verdicts for check in one.checks])
    if absent or (unmatched and overall == "PASS"):
        overall = "UNEVALUABLE"
    failures = [
        f"{_title(one)}: {name}: {outcome}: {detail}"
        for one, (_, checks) in zip(verdicts, [*of_pairs, *of_models], strict=True)
        for name, outcome, detail in checks
        if outcome != "PASS"
    ]
    failures = [as_arguments(line) for line in (*failures, *unmatched, *absent)]
    absent = list(map(as_flags, absent))
    return GateResult(
        exit_code=int(_EXITS[overall]),
        lines=tuple(map(_for_a_log, _lines(verdicts, unmatched, absent, overall))),
        pair_verdicts=tuple(pairs),
        model_verdicts=tuple(singles),
        failures=tuple(map(_for_a_log, failures)),
        unmatched=tuple(unmatched),
        absent=tuple(absent),
    )


def _for_a_log(line: str) -> str:
    return inert(printable(line))


def _pay_for_these_alone(selected: Sequence[Selected]) -> None:
    """Claims that were named beforehand need no correction for the report's other gaps."""
    named = [
        (one, claim)
        for one in selected
        if (claim := one.pair.claim) and claim.fixed and not one.implied
    ]
    for (one, claim), p in zip(named, adjusted([claim for _, claim in named]), strict=True):
        cause = claim.cause if p.verdict == claim.verdict else None
        own = replace(
            claim,
            verdict=p.verdict,
            p_adjusted=p.dropped,
            p_report=None,
            n_pairs=len(named),
            cause=cause,
        )
        one.pair = one.pair._replace(claim=own)


def _printed(checks: Sequence[Check]) -> tuple[tuple[Check, ...], Outcome]:
    return tuple(check._replace(detail=as_flags(check.detail)) for check in checks), _worst(checks)


def _worst(checks: Sequence[Check]) -> Outcome:
    """A failure outranks what cannot be evaluated, unless missing data could have caused it."""
    outcomes = {check.outcome for check in checks}
    if "FAIL" in outcomes and all(check.name != claim_checks.COMPLETE for check in checks):
        return "FAIL"
    return "PASS" if outcomes == {"PASS"} else "UNEVALUABLE"


def _title(one: PairVerdict | ModelVerdict) -> str:
    return f"{one.task}: {one.subject}"


def _lines(
    verdicts: Sequence[PairVerdict | ModelVerdict],
    unmatched: Iterable[str],
    absent: Sequence[str],
    overall: Outcome,
) -> Iterator[str]:
    kinds = ["pair" if isinstance(one, PairVerdict) else "model" for one in verdicts]
    for one, kind in zip(verdicts, kinds, strict=True):
        yield f"{kind.upper()} {_title(one)}"
        yield from (f"  check {name}: {outcome}  {detail}" for name, outcome, detail in one.checks)
        yield from (f"  VERDICT: {one.verdict}", "")
    for message in (*unmatched, *absent):
        yield from (f"UNEVALUABLE: {message}", "")
    tally = Counter(one.verdict for one in verdicts)
    lacking = f"; {len(absent):,} absent" if absent else ""
    if any(one.verdict == "FAIL" and isinstance(one, PairVerdict) for one in verdicts):
        yield BOUNDARY
    noun = "case" if "model" in kinds else "pair"
    yield (
        f"OVERALL: {overall} ({tally['FAIL']} of {plural(len(verdicts), noun)} failed; "
        f"{tally['UNEVALUABLE']} unevaluable{lacking})   exit {int(_EXITS[overall])}"
    )
