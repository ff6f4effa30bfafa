"""The gate, from a report in any form to an exit code and the files that CI reads."""

from pathlib import Path

from limen.api.stored import open_report
from limen.api.summary import append_summary
from limen.core.errors import Exit, LimenError
from limen.core.files import write_file
from limen.core.outputs import JUNIT
from limen.document.gating import GateOptions, GateResult
from limen.document.sealing import ReportSource, refuse_stale
from limen.gate.evaluate import evaluate


def evaluate_gate(report: ReportSource, options: GateOptions | None = None) -> GateResult:
    """Judge a report, given as its file, its folder, its parsed JSON or a `Report`.

    Raises:
        LimenError: if the report is damaged, edited or stale, or an option makes no sense.

    >>> report = limen.build_report("examples/logs")
    >>> claim = limen.GateOptions(pairs=["sums:acme/alpha-8b>acme/beta-3b"])
    >>> limen.evaluate_gate(report, claim).exit_code
    0
    """
    options = options or GateOptions()
    options.check()
    refuse_stale(report)
    return evaluate(open_report(report), options)


def assert_gate(report: ReportSource, options: GateOptions | None = None) -> GateResult:
    """Fail a test unless the gate passes. What cannot be evaluated fails too.

    Raises:
        AssertionError: with each reason, and what to do about it.
        LimenError: if the report is damaged or an option makes no sense.

    >>> limen.assert_gate(limen.build_report("examples/logs"))
    Traceback (most recent call last):
    AssertionError: OVERALL: FAIL ...
    """
    __tracebackhide__ = True  # pytest then points at the caller
    result = evaluate_gate(report, options)
    if result.exit_code:
        raise AssertionError("\n".join((result.lines[-1], *result.failures)))
    return result


def record(
    result: GateResult | LimenError, policy: str | None, junit: Path | None, summary: str | None
) -> list[str]:
    """Write the result, or the reason that there is none, where CI looks. Gives any warning."""
    if not (junit or summary):
        return []
    from limen.render import gating

    if isinstance(result, LimenError):
        cases, code = gating.refusal(result.told), int(Exit.UNEVALUABLE)
    else:
        cases, code = gating.cases_of(result), result.exit_code
    if junit:
        write_file(junit, JUNIT, gating.junit_xml(cases))
    return append_summary(summary, gating.gate_markdown(cases, code, policy)) if summary else []
