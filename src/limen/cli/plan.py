"""`limen plan`."""

from pathlib import Path
from typing import Any

import click

from limen.cli.output import echo, echo_json


@click.command()
@click.argument("report", type=click.Path(path_type=Path))
@click.option(
    "--gap", type=float, help="The true gap to plan for; 0.02 is two points. [default: as observed]"
)
@click.option("--power", default=0.8, show_default=True, help="The wanted chance of RESOLVED.")
@click.option(
    "--pair", "pairs", multiple=True, metavar="TASK:A>B", help="Select a pair. Repeatable."
)
@click.option(
    "--task", "tasks", multiple=True, metavar="NAME", help="Select a task or group. Repeatable."
)
@click.option("--json", "as_json", is_flag=True, help="Print the plans as JSON.")
def plan(report: Path, as_json: bool, **choices: Any) -> None:
    """Say how many more runs or items would resolve a gap."""
    from limen.api import planning
    from limen.core.canonical import dumps
    from limen.render.plans import plans_text

    plans = planning.plan(report, **choices)
    if as_json:
        echo_json(dumps(plans))
    else:
        echo(plans_text(plans))
