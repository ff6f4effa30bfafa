"""`limen gate`."""

from pathlib import Path

import click

from limen.api.stale import void_junit
from limen.api.summary import check_summary
from limen.cli.common import Superseding
from limen.cli.options import PATH, options_of, policy_options, summary_option, typed
from limen.cli.output import echo, say, warn
from limen.core.errors import LimenError
from limen.core.outputs import JUNIT, refuse_overwrite
from limen.document.gating import GateOptions


@click.command(cls=Superseding, option="junit", void=void_junit)
@click.argument("report", type=PATH)
@options_of(GateOptions)
@policy_options
@click.option("--junit", type=PATH, help="Write the result as JUnit XML.")
@summary_option
def gate(
    report: Path,
    options: GateOptions,
    policy: Path | None,
    no_policy: bool,
    junit: Path | None,
    step_summary: str | None,
) -> None:
    """Pass or fail a report. By default, every selected pair must be RESOLVED.

    Exit 0: it holds. Exit 1: it measurably fails. Exit 2: it cannot be evaluated.
    """
    from limen.api.gating import evaluate_gate, record
    from limen.gate.policy import over_policy

    if junit:
        refuse_overwrite(junit, JUNIT)
    check_summary(step_summary)
    try:
        options, applied = over_policy(GateOptions, typed(options), policy, no_policy)
        if applied:
            say(applied, "")
        result = evaluate_gate(report, options)
    except LimenError as error:
        warn(record(error, None, junit, step_summary))
        raise
    warn(record(result, applied, junit, step_summary))
    echo("\n".join(result.lines))
    raise click.exceptions.Exit(result.exit_code)
