"""The `punchmark` command."""

import click

from limen.cli.common import SETTINGS, Program
from limen.cli.punchmark_compare import compare
from limen.core.version import VERSION


@click.group(cls=Program, context_settings=SETTINGS)
@click.version_option(VERSION, prog_name="punchmark", message="%(prog)s %(version)s")
def main() -> None:
    """Was it the same model? Rule on who wrote an archive of responses, from the text alone."""


main.add_command(compare)
