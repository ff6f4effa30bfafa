"""`limen synth`."""

from pathlib import Path
from typing import Any

import click

from limen.cli.output import say
from limen.core.outputs import SYNTHETIC_TABLE, TRUTH, Output

_ARCHIVE = "archive.verdicts.csv.gz"


@click.command(context_settings={"show_default": True})
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--models", default=2, help="Models.")
@click.option("--items", default=500, help="Items.")
@click.option("--draws", default=8, help="Draws of each item.")
@click.option("--flaky-fraction", default=0.05, help="The share of items that are flaky.")
@click.option("--q", default=0.5, help="The chance that a flaky item passes.")
@click.option("--gap", default=0.02, help="The true gap between neighbouring models.")
@click.option("--top-mu", default=0.8, help="The first model's true score.")
@click.option("--defect-items", default=0, help="Flaky items with a planted grader defect.")
@click.option("--version-change-at-draw", type=int, help="The first draw from a second version.")
@click.option("--seed", default=0, help="The random seed.")
def synth(out: Path, **choices: Any) -> None:
    """Write a table with known truth, and that truth."""
    from limen.core.canonical import dumps
    from limen.core.files import write_folder
    from limen.synth.verdicts import Planted, planted_table, planted_truth
    from limen.table.export import table_bytes

    planted = Planted(**choices)
    table = table_bytes(planted_table(planted), Path(_ARCHIVE))
    truth = Output(TRUTH, dumps(planted_truth(planted)))
    write_folder(out, {_ARCHIVE: Output(SYNTHETIC_TABLE, table), "truth.json": truth})
    say(f"Wrote {out / _ARCHIVE} and truth.json")
