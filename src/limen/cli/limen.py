"""The `limen` command."""

import click

from limen.cli.common import SETTINGS, Program
from limen.core.version import VERSION


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(VERSION, prog_name="limen", message="%(prog)s %(version)s")
def main() -> None:
    """Is this gap real? Audit the evaluation logs that you already have."""
