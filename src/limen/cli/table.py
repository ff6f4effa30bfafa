"""`limen table`. The click command is `table`."""

from pathlib import Path

import click

from limen.cli.inputs import InputOptions, input_options, read_inputs
from limen.cli.output import say
from limen.core.text import plural


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="The file to write: .csv, .tsv, .jsonl or .parquet, with or without .gz.",
)
@input_options
def table(inputs: tuple[str, ...], out: Path, reading: InputOptions) -> None:
    """Export the long table, as it was read."""
    from limen.table.export import table_kind, write_table

    table_kind(out)
    draws = read_inputs(inputs, reading)
    write_table(draws, out)
    account = draws.account
    for line in (
        *account.notes,
        *(
            f"{plural(d.count, 'draw')} of {d.model} on {d.task}: {d.reason}."
            for d in account.dropped
        ),
        *(f"warning: {warning}" for warning in account.warnings),
    ):
        say(line, err=True)
    say(f"Wrote {plural(draws.frame.height, 'draw')} to {out}")
