"""Where results go besides a file: the terminal, and a CI job's summary."""

import os
import re
import sys
from pathlib import Path

import click

from limen.core.outputs import JOB_SUMMARY, SUMMARY, Inputs, Kind, guard
from limen.core.text import inert, printable

_WIDEST = 110
_JOB_SUMMARY = "GITHUB_STEP_SUMMARY"

step_summary_option = click.option(
    "--step-summary",
    metavar="FILE",
    envvar=_JOB_SUMMARY,
    show_envvar=True,
    help="Append a Markdown summary to this file; '' for none.",
)


def echo(text: str, *, err: bool = False, nl: bool = True) -> None:
    """The one way to print. Text from the logs must not reach a CI runner as a command."""
    click.echo(inert(text), err=err, nl=nl)  # noqa: TID251


def say(*lines: str, err: bool = False) -> None:
    echo("\n".join(map(printable, lines)), err=err)


def echo_json(document: bytes) -> None:
    """The same values, in a spelling that is no command either."""
    click.echo(re.sub(rb"(?<=#)#(?=(?:vso)?\[)", rb"\\u0023", document), nl=False)  # noqa: TID251


def check_summary(file: str | None) -> None:
    """Before any work is done."""
    if file and Path(file).is_file():
        guard(Path(file), _summary_kind(file))


def append_summary(file: str, markdown: str, inputs: Inputs = ()) -> None:
    """A summary that cannot be written must not change the verdict's exit code."""
    from limen.core.files import append_file

    try:
        append_file(Path(file), _summary_kind(file), f"{markdown}\n".encode(), inputs)
    except OSError as error:
        say(f"warning: no summary in {file} ({error.strerror}).", err=True)


def _summary_kind(file: str) -> Kind:
    return JOB_SUMMARY if file == os.environ.get(_JOB_SUMMARY) else SUMMARY


def wants_colour() -> bool:
    refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not refused


def screen_width() -> int:
    """Output that is piped is the same whatever window it came from."""
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return min(columns or 80, _WIDEST)
