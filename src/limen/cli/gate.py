"""`limen gate`."""

from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("report", type=click.Path(path_type=Path))
@click.option(
    "--pair",
    "pairs",
    multiple=True,
    metavar="TASK:A>B",
    help="Select this pair, and assert that A leads. Repeatable.",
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
@click.option("--margin", default=0.0, help="The loss to tolerate; 0.02 is two points.")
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
def gate(report: Path, **choices: Any) -> None:
    """Pass or fail a report. With no check named, every selected pair must be RESOLVED.

    Exit 0: it holds. Exit 1: it measurably fails. Exit 2: it cannot be evaluated.
    """
    from limen.document.gating import GateOptions
    from limen.gate.evaluate import evaluate_gate

    result = evaluate_gate(report, GateOptions(**choices))
    click.echo("\n".join(result.lines))
    raise click.exceptions.Exit(result.exit_code)
