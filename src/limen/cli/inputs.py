"""Reading, with a progress bar, for every command that takes logs."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from limen.cli.options import options_of
from limen.document.options import ReadOptions

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from limen.table.draws import Draws

_QUIET_SECONDS = 0.5
"""A shorter wait goes unnoticed."""

input_options = options_of(ReadOptions, "reading")


def read_inputs(
    inputs: Sequence[str], reading: ReadOptions, executor: "Executor | None" = None
) -> "Draws":
    from limen.api.loading import read

    with progress_bar() as progress:
        return read(inputs, reading, executor, progress)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    with ExitStack() as stack:
        yield _bar(stack) if sys.stderr.isatty() else None


def _bar(stack: ExitStack) -> Callable[[int, int], None]:
    """A bar that appears only once the read has proved long."""
    start, bar = time.monotonic(), None

    def show(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total and time.monotonic() - start > _QUIET_SECONDS:
            bar = stack.enter_context(
                click.progressbar(length=total, label="Reading", file=sys.stderr)
            )
        if bar is not None:
            bar.update(done - bar.pos)

    return show
