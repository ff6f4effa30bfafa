"""The `limen` command."""

import click

from limen.cli.common import SETTINGS, Program, env_command, spec_group
from limen.cli.diff import diff
from limen.cli.gate import gate
from limen.cli.output import echo, echo_json
from limen.cli.plan import plan
from limen.cli.report import report
from limen.cli.synth import synth
from limen.cli.table import table
from limen.cli.watch import watch
from limen.core.version import SPEC_VERSION, VERSION


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(VERSION, prog_name="limen", message="%(prog)s %(version)s")
def main() -> None:
    """Is this gap real? Audit the evaluation logs that you already have."""


spec = spec_group("limen", SPEC_VERSION)


@spec.command()
def schema() -> None:
    """Print the JSON Schema of report.json."""
    from limen.core.canonical import pretty
    from limen.document.reference import json_schema
    from limen.document.report import ReportDocument

    echo_json(pretty(json_schema(ReportDocument)))


@spec.command()
def reference() -> None:
    """Print every field and rule, as Markdown."""
    from limen.render.reference import reference_page

    echo(reference_page(), nl=False)


env = env_command("limen", SPEC_VERSION)
for command in (report, diff, watch, gate, plan, table, synth, spec, env):
    main.add_command(command)
