"""`punchmark compare`. The click command is `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from limen.cli.inputs import InputOptions, input_options, read_inputs
from limen.cli.output import echo, echo_json, say
from limen.core.errors import Exit, LimenError
from limen.core.outputs import COMPARISON_PAGE, guard
from limen.document.options import ReportOptions

if TYPE_CHECKING:
    from limen.table.draws import Draws

_DEFAULT = ReportOptions()
_EXITS = {"SAME-PRODUCER": Exit.HOLDS, "SUBSTITUTED": Exit.FAILS, "UNDETERMINED": Exit.UNEVALUABLE}


@click.command()
@click.argument("reference")
@click.argument("suspect", required=False)
@click.option("--far", default=_DEFAULT.far, show_default=True, help="The false-alarm rate.")
@click.option(
    "--tolerance",
    default=_DEFAULT.tolerance,
    show_default=True,
    help="The share of responses that may differ.",
)
@click.option(
    "--rho-target",
    default=1.0,
    show_default=True,
    help="SAME-PRODUCER needs the power to catch a change to this share of responses.",
)
@click.option("--reference-model", metavar="NAME", help="Keep this model of the reference.")
@click.option("--suspect-model", metavar="NAME", help="Keep this model of the suspect.")
@click.option("--task", metavar="NAME", help="Keep this task on both sides.")
@click.option("--reference-task", metavar="NAME", help="Keep this task of the reference.")
@click.option("--suspect-task", metavar="NAME", help="Keep this task of the suspect.")
@click.option("--reference-draws", metavar="ID,ID", help="Keep these draws of the reference.")
@click.option("--suspect-draws", metavar="ID,ID", help="Keep these draws of the suspect.")
@click.option("--seed", default=0, show_default=True, help="Seeds the relabellings.")
@click.option("--json", "as_json", is_flag=True, help="Print the ruling as JSON.")
@click.option("--page", type=click.Path(path_type=Path), help="Also write this HTML file.")
@click.option(
    "--with-text", is_flag=True, help="Put the examples' text in the JSON, page and stored ruling."
)
@click.option(
    "--rulings", type=click.Path(path_type=Path), help="Also record the ruling in this store."
)
@click.option("--supersedes", metavar="ID", help="The stored ruling that this one replaces.")
@input_options
def compare(
    reference: str,
    suspect: str | None,
    task: str | None,
    as_json: bool,
    page: Path | None,
    with_text: bool,
    rulings: Path | None,
    supersedes: str | None,
    reading: InputOptions,
    **asked: Any,
) -> None:
    """Did one model write both? Needs no training.

    REFERENCE and SUSPECT are any logs, tables or archives with responses to the same prompts.
    Leave out SUSPECT to take both sides from one input. Exits 0 for SAME-PRODUCER, 1 for
    SUBSTITUTED and 2 for UNDETERMINED.
    """
    from msgspec.structs import replace

    from limen.api import comparing
    from limen.core.canonical import dumps
    from limen.document.comparison import CompareOptions, sealed
    from limen.identity.store import append, store_files
    from limen.render.comparison import comparison_text

    CompareOptions(**{name: asked[name] for name in CompareOptions.__struct_fields__}).check()
    if supersedes and not rulings:
        raise LimenError("--supersedes needs a store", "Name it with --rulings.")
    if page:
        guard(
            page, COMPARISON_PAGE, [reference, suspect, *(store_files(rulings) if rulings else ())]
        )
    for side in ("reference_task", "suspect_task"):
        asked[side] = asked[side] or task

    def read(path: str, name: str | None) -> "Draws":
        named = reading._replace(model_name=reading.model_name or name)
        draws = read_inputs([path], named, require_scores=False)
        for warning in draws.account.warnings:
            say(f"warning: {warning}", err=True)
        return draws

    first = comparing.read_side(read, reference, "reference")
    second = None if suspect is None else comparing.read_side(read, suspect, "suspect")
    full = comparing.compare(first, second, with_text=True, **asked)
    ruling = sealed(replace(full, supersedes=supersedes), with_text)
    if page:
        from limen.core.files import write_file
        from limen.render.html.comparison import comparison_page

        write_file(page, COMPARISON_PAGE, comparison_page(ruling).encode())
    if rulings:
        append(rulings, ruling)
    if as_json:
        echo_json(dumps(ruling))
    else:
        echo(comparison_text(full))
    if rulings:
        say(f"Ruling {ruling.ruling_id} is in {rulings}", err=as_json)
    raise click.exceptions.Exit(_EXITS[ruling.verdict])
