"""The gate as an assertion, for pytest."""

from limen.document.gating import GateOptions, GateResult
from limen.document.sealing import ReportSource
from limen.gate.evaluate import evaluate_gate


def assert_gate(report: ReportSource, options: GateOptions | None = None) -> GateResult:
    """Fail a test unless the gate passes. What cannot be evaluated fails too.

    Raises:
        AssertionError: with each reason, and what to do about it.
        LimenError: if the report is damaged or an option makes no sense.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    result = evaluate_gate(report, options)
    if result.exit_code:
        raise AssertionError("\n".join((result.lines[-1], *result.failures)))
    return result
