"""`limen report`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, get_args

import click

from limen.api.stale import mark_stale
from limen.cli.common import Superseding
from limen.cli.inputs import InputOptions, input_options, read_inputs
from limen.cli.output import (
    append_summary,
    check_summary,
    echo,
    echo_json,
    screen_width,
    step_summary_option,
    wants_colour,
)
from limen.core.outputs import guard
from limen.document.options import Errors, Ragged, ReportOptions

_DEFAULTS = ReportOptions()
_Command = Callable[..., Any]


def _option(flag: str, text: str, **settings: Any) -> Callable[[_Command], _Command]:
    default = getattr(_DEFAULTS, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, default=default, show_default=bool(default), help=text, **settings)


@click.command(cls=Superseding, option="out", void=mark_stale)
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "--out",
    default="limen-report",
    show_default=True,
    type=click.Path(path_type=Path),
    help="The folder to write.",
)
@click.option("--json", "as_json", is_flag=True, help="Print report.json in place of the summary.")
@click.option(
    "--with-text", is_flag=True, help="Embed the responses to listed items in report.html."
)
@step_summary_option
@input_options
@_option("--errors", "What an errored draw counts as.", type=click.Choice(get_args(Errors)))
@_option("--shared-items", "Ignore items that only one model of a pair ran.", is_flag=True)
@_option("--cluster-by", "The label that groups related items.", metavar="LABEL")
@_option("--ragged", "What to do with unequal draws.", type=click.Choice(get_args(Ragged)))
@_option("--min-k", "The fewest draws with which an item enters the rerun sections.")
@_option(
    "--stratify-by", "Audit each value of a label. Repeatable.", multiple=True, metavar="LABEL"
)
@_option("--stratum-floor", "The fewest items for a stratum's audit.")
@_option("--stratum-replicates", "Replicates inside a stratum.")
@_option("--replicates", "Replicates for the selection nulls and variance components.")
@_option("--max-splits", "The most half-splits tried.")
@_option("--bootstrap", "Recorded only: the gaps' bootstrap intervals are exact.")
@_option(
    "--assume-index-is-collection-order",
    "Let draw order stand in for missing timestamps. Drift can then fail, but not pass.",
    is_flag=True,
)
@_option("--far", "The chance of any false SUBSTITUTED in the report.")
@_option("--tolerance", "The share of responses that may differ between runs of one producer.")
@click.option(
    "--rulings-version", default="adhoc", show_default=True, help="A name for the rulings' ids."
)
@click.option("--scheduler", metavar="ADDRESS", help="Read and analyse on this Dask cluster.")
def report(
    inputs: tuple[str, ...],
    out: Path,
    as_json: bool,
    with_text: bool,
    step_summary: str | None,
    reading: InputOptions,
    rulings_version: str,
    scheduler: str | None,
    **choices: Any,
) -> None:
    """Audit logs or tables: files, folders or URLs."""
    options = ReportOptions(**choices)
    options.check()
    from limen.api.execution import cluster
    from limen.api.report import REPORT_FILES
    from limen.api.reporting import build_report

    for name, kind in REPORT_FILES.items():
        guard(out / name, kind)
    check_summary(step_summary)
    with cluster(scheduler) if scheduler else nullcontext() as executor:
        draws = read_inputs(inputs, reading, executor=executor)
        made = build_report(
            draws, rulings_version=rulings_version, options=options, executor=executor
        )
    made.write(out, sys.argv[1:], text_from=draws if with_text else None)
    if step_summary:
        append_summary(step_summary, made.to_markdown(), draws.account.used_paths)
    if as_json:
        echo_json(made.to_json())
    else:
        echo(made.summary(str(out), width=screen_width(), colour=wants_colour()))
