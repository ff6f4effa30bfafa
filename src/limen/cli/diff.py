"""`limen diff`."""

from pathlib import Path

import click

from limen.api.summary import append_summary, check_summary
from limen.cli.inputs import input_options, progress_bar
from limen.cli.options import PATH, options_of, policy_options, summary_option, typed
from limen.cli.output import echo, echo_json, say, screen_width, wants_colour, warn
from limen.cli.tuning import defer_unused_imports
from limen.core.outputs import DIFF_FILES, refuse_overwrite
from limen.document.diff import DiffOptions
from limen.document.options import ReadOptions, SuiteOptions


@click.command(context_settings={"show_default": True})
@click.argument("baseline")
@click.argument("candidates", nargs=-1, required=True, metavar="CANDIDATE...")
@options_of(DiffOptions)
@click.option("--out", default="limen-diff", type=PATH, help="The folder to write.")
@click.option("--json", "as_json", is_flag=True, help="Print diff.json in place of the summary.")
@policy_options
@summary_option
@options_of(SuiteOptions, "scoring")
@input_options
def diff(
    baseline: str,
    candidates: tuple[str, ...],
    options: DiffOptions,
    out: Path,
    as_json: bool,
    policy: Path | None,
    no_policy: bool,
    step_summary: str | None,
    scoring: SuiteOptions,
    reading: ReadOptions,
) -> None:
    """Did a change make it worse? Each side is logs, or a table from `limen table`.

    Exit 0: HOLDS or IMPROVED. Exit 1: REGRESSED. Exit 2: UNDECIDED or INCOMPLETE.
    """
    from limen.gate.policy import over_policy

    options, applied = over_policy(DiffOptions, typed(options), policy, no_policy)
    for name, kind in DIFF_FILES.items():
        refuse_overwrite(out / name, kind)
    check_summary(step_summary)
    defer_unused_imports()
    from limen.api.diffing import diff_sides

    with progress_bar() as progress:
        found = diff_sides(baseline, candidates, options, scoring, reading, progress)
    found.write(out)
    if step_summary:
        warn(append_summary(step_summary, found.to_markdown(), found.used_paths))
    if applied:
        say(applied, err=True)
    if as_json:
        echo_json(found.to_json())
    else:
        echo(found.summary(str(out), width=screen_width(), colour=wants_colour()))
    raise click.exceptions.Exit(found.exit_code)
