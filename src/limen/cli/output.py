"""Where results go besides a file: the terminal, and a CI job's summary."""

import os
import sys
from pathlib import Path

import click

from limen.core.text import printable

_WIDEST = 110

step_summary_option = click.option(
    "--step-summary",
    metavar="FILE",
    envvar="GITHUB_STEP_SUMMARY",
    show_envvar=True,
    help="Append a Markdown summary to this file; '' for none.",
)


def append_summary(file: str, markdown: str) -> None:
    """A summary that cannot be written must not change the verdict's exit code."""
    try:
        with Path(file).open("a", encoding="utf-8") as handle:
            handle.write(f"{markdown}\n")
    except OSError as error:
        click.echo(printable(f"warning: no summary in {file} ({error.strerror})."), err=True)


def wants_colour() -> bool:
    refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not refused


def screen_width() -> int:
    """Output that is piped is the same whatever window it came from."""
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return min(columns or 80, _WIDEST)
