"""`limen gate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from limen.api.stale import void_junit
from limen.cli.common import Superseding
from limen.cli.output import append_summary, check_summary, echo, say, step_summary_option
from limen.core.errors import Exit, LimenError
from limen.core.outputs import JUNIT, guard

if TYPE_CHECKING:
    from limen.document.gating import GateOptions, GateResult


@click.command(cls=Superseding, option="junit", void=void_junit)
@click.argument("report", type=click.Path(path_type=Path))
@click.option(
    "--pair",
    "pairs",
    multiple=True,
    metavar="TASK:A>B",
    help="Select this pair, and assert that A is better. Repeatable.",
)
@click.option(
    "--task", "tasks", multiple=True, metavar="NAME", help="Select a task or group. Repeatable."
)
@click.option(
    "--no-regression",
    multiple=True,
    metavar="TASK:CANDIDATE>=BASELINE",
    help="Pass only if a loss beyond --margin is ruled out. Repeatable.",
)
@click.option(
    "--margin", default=0.0, help="The loss to tolerate, in the score's units; 0.02 is two points."
)
@click.option("--require-resolved", is_flag=True, help="Keep the default check beside others.")
@click.option("--require-sign-stable", is_flag=True, help="No single draw may reverse the pair.")
@click.option(
    "--min-effect-vs-noise",
    type=float,
    metavar="RATIO",
    help="The least gap, as a multiple of MDD.",
)
@click.option("--require-drift-pass", is_flag=True, help="Both models must have held steady.")
@click.option(
    "--max-grader-defect-share",
    type=float,
    metavar="SHARE",
    help="The largest share of flips that may be the grader's.",
)
@click.option("--require-gap-survives", is_flag=True, help="The gap must hold on stable items.")
@click.option(
    "--max-unstable-gap-share",
    type=float,
    metavar="SHARE",
    help="The largest share of the gap that may lie on unstable items.",
)
@click.option(
    "--policy",
    type=click.Path(path_type=Path),
    help="A TOML file with a [tool.limen] table. [default: the nearest pyproject.toml]",
)
@click.option("--no-policy", is_flag=True, help="Use the flags alone.")
@click.option("--junit", type=click.Path(path_type=Path), help="Write the result as JUnit XML.")
@step_summary_option
def gate(
    report: Path,
    policy: Path | None,
    no_policy: bool,
    junit: Path | None,
    step_summary: str | None,
    **choices: Any,
) -> None:
    """Pass or fail a report. By default, every selected pair must be RESOLVED.

    Exit 0: it holds. Exit 1: it measurably fails. Exit 2: it cannot be evaluated.
    """
    from limen.gate.evaluate import evaluate_gate

    if junit:
        guard(junit, JUNIT)
    check_summary(step_summary)
    try:
        options, applied = _options(choices, policy, no_policy)
        if applied:
            say(applied, "")
        result = evaluate_gate(report, options)
    except LimenError as error:
        _record(error, None, junit, step_summary)
        raise
    _record(result, applied, junit, step_summary)
    echo("\n".join(result.lines))
    raise click.exceptions.Exit(result.exit_code)


def _options(
    choices: dict[str, Any], file: Path | None, no_policy: bool
) -> "tuple[GateOptions, str | None]":
    """The policy with each typed flag laid over it, and a line that says so."""
    from msgspec.structs import replace

    from limen.document.gating import GateOptions
    from limen.gate.policy import find_policy

    if file and no_policy:
        raise LimenError("--policy and --no-policy contradict each other", "Keep one.")
    policy = None if no_policy else find_policy(file)
    if policy is None or not policy.keys:
        return GateOptions(**choices), None
    source = click.get_current_context().get_parameter_source
    typed = {key: value for key, value in choices.items() if source(key) != ParameterSource.DEFAULT}
    keys = (
        key.replace("_", "-") + " (replaced by its flag)" * (key in typed) for key in policy.keys
    )
    return replace(policy.options, **typed), f"POLICY {policy.path}: {', '.join(keys)}"


def _record(
    result: "GateResult | LimenError", policy: str | None, junit: Path | None, summary: str | None
) -> None:
    if not (junit or summary):
        return
    from limen.core.files import write_file
    from limen.render import gating

    if isinstance(result, LimenError):
        cases, code = gating.refusal(str(result)), int(Exit.UNEVALUABLE)
    else:
        cases, code = gating.cases_of(result), result.exit_code
    if junit:
        write_file(junit, JUNIT, gating.junit_xml(cases))
    if summary:
        append_summary(summary, gating.gate_markdown(cases, code, policy))
