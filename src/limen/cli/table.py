"""`limen table`."""

from pathlib import Path

import click
from msgspec.structs import replace

from limen.cli.inputs import input_options, read_inputs
from limen.cli.options import PATH
from limen.cli.output import say, warn
from limen.core.text import plural
from limen.document.options import ReadOptions


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "--out",
    required=True,
    type=PATH,
    help="The file to write: .csv, .tsv, .jsonl or .parquet, with or without .gz.",
)
@click.option("--brief", is_flag=True, help="Leave out prompts, explanations and the like.")
@input_options
def table(inputs: tuple[str, ...], out: Path, brief: bool, reading: ReadOptions) -> None:
    """Export the long table, as it was read."""
    from limen.render.report.reading import told_of
    from limen.table.export import table_kind, write_table

    table_kind(out)
    draws = read_inputs(inputs, replace(reading, details=not brief))
    write_table(draws, out, brief)
    for line in told_of(draws.account):
        say(line, err=True)
    warn(draws.account.warnings)
    say(f"Wrote {plural(draws.frame.height, 'draw')} to {out}")
