"""`limen watch`."""

from pathlib import Path

import click

from limen.api.summary import append_summary, check_summary
from limen.cli.inputs import input_options, read_inputs
from limen.cli.options import PATH, options_of, summary_option
from limen.cli.output import echo, echo_json, screen_width, wants_colour, warn
from limen.cli.tuning import defer_unused_imports
from limen.core.outputs import WATCH_FILES, refuse_overwrite
from limen.document.options import ReadOptions
from limen.document.watch import WatchOptions


@click.command(context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@options_of(WatchOptions)
@click.option("--out", default="limen-watch", type=PATH, help="The folder to write.")
@click.option("--json", "as_json", is_flag=True, help="Print watch.json in place of the summary.")
@click.option("--with-text", is_flag=True, help="Put the examples' text in the files.")
@summary_option
@input_options
def watch(
    inputs: tuple[str, ...],
    options: WatchOptions,
    out: Path,
    as_json: bool,
    with_text: bool,
    step_summary: str | None,
    reading: ReadOptions,
) -> None:
    """Has it changed, and when? INPUT is nightly logs or probes, with scores, text or both.

    Exit 0: STEADY. Exit 1: CHANGED. Exit 2: UNDETERMINED.
    """
    for name, kind in WATCH_FILES.items():
        refuse_overwrite(out / name, kind)
    check_summary(step_summary)
    defer_unused_imports()
    from limen.api.watching import as_series, checked, watch_draws

    options = checked(options)
    draws = read_inputs(inputs, as_series(reading))
    found = watch_draws(draws, options, with_text)
    found.write(out)
    if step_summary:
        warn(append_summary(step_summary, found.to_markdown(), found.used_paths))
    if as_json:
        echo_json(found.to_json())
    else:
        echo(found.summary(str(out), width=screen_width(), colour=wants_colour()))
    raise click.exceptions.Exit(found.exit_code)
