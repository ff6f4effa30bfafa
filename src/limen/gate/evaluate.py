"""The gate: a report and a policy in, an exit code out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from limen.core.errors import Exit
from limen.core.text import inert, plural, printable
from limen.document.gating import Check, GateOptions, GateResult, Outcome, PairVerdict
from limen.document.phrases import BOUNDARY
from limen.document.sealing import ReportSource, open_report, refuse_stale
from limen.gate import claim_checks, rerun_checks
from limen.gate.coverage import absences
from limen.gate.selection import Selected, select

_EXITS = {"PASS": Exit.HOLDS, "FAIL": Exit.FAILS, "UNEVALUABLE": Exit.UNEVALUABLE}


def evaluate_gate(report: ReportSource, options: GateOptions | None = None) -> GateResult:
    """Judge a report, given as its file, its folder, its parsed JSON or a `Report`.

    Raises:
        LimenError: if the report is damaged, edited or stale, or an option makes no sense.
    """
    options = options or GateOptions()
    options.check()
    refuse_stale(report)
    document = open_report(report)
    selected, unmatched = select(document, options)
    absent = absences(document, options, selected)
    verdicts = [_judged(one, options) for one in selected]
    overall = _worst([check for one in verdicts for check in one.checks])
    if absent or (unmatched and overall == "PASS"):
        overall = "UNEVALUABLE"
    failures = [
        f"{_title(one)}: {check.name}: {check.outcome}: {check.detail}"
        for one in verdicts
        for check in one.checks
        if check.outcome != "PASS"
    ]
    return GateResult(
        exit_code=int(_EXITS[overall]),
        lines=tuple(map(_for_a_log, _lines(verdicts, unmatched, absent, overall))),
        pair_verdicts=tuple(verdicts),
        failures=tuple(map(_for_a_log, (*failures, *unmatched, *absent))),
        unmatched=tuple(unmatched),
        absent=tuple(absent),
    )


def _for_a_log(line: str) -> str:
    return inert(printable(line))


def _judged(selected: Selected, options: GateOptions) -> PairVerdict:
    pair = selected.pair
    asked = list(rerun_checks.of_gap(pair, options))
    only_guarded = selected.candidates and not selected.leaders
    by_default = options.require_resolved or not (asked or only_guarded)
    checks = (
        *claim_checks.always(pair),
        *(claim_checks.direction(pair, way) for way in selected.leaders),
        *(claim_checks.resolved(pair) if by_default else ()),
        *(claim_checks.no_regression(pair, way, options.margin) for way in selected.candidates),
        *asked,
        *(claim_checks.latest_lead(pair) if by_default or asked else ()),
        *(
            check
            for way in selected.candidates
            for check in claim_checks.latest_no_regression(pair, way, options.margin)
        ),
        *rerun_checks.of_health(pair, options),
    )
    return PairVerdict(pair.task, pair.model_a, pair.model_b, checks, _worst(checks))


def _worst(checks: Sequence[Check]) -> Outcome:
    """A failure outranks what cannot be evaluated, unless missing data could have caused it."""
    outcomes = {check.outcome for check in checks}
    if "FAIL" in outcomes and all(check.name != claim_checks.COMPLETE for check in checks):
        return "FAIL"
    return "PASS" if outcomes == {"PASS"} else "UNEVALUABLE"


def _title(one: PairVerdict) -> str:
    return f"{one.task}: {one.model_a} vs {one.model_b}"


def _lines(
    verdicts: Sequence[PairVerdict],
    unmatched: Iterable[str],
    absent: Sequence[str],
    overall: Outcome,
) -> Iterator[str]:
    for one in verdicts:
        yield f"PAIR {_title(one)}"
        yield from (f"  check {name}: {outcome}  {detail}" for name, outcome, detail in one.checks)
        yield from (f"  VERDICT: {one.verdict}", "")
    for message in (*unmatched, *absent):
        yield from (f"UNEVALUABLE: {message}", "")
    tally = Counter(one.verdict for one in verdicts)
    lacking = f"; {len(absent):,} absent" if absent else ""
    if tally["FAIL"]:
        yield BOUNDARY
    yield (
        f"OVERALL: {overall} ({tally['FAIL']} of {plural(len(verdicts), 'pair')} failed; "
        f"{tally['UNEVALUABLE']} unevaluable{lacking})   exit {int(_EXITS[overall])}"
    )
