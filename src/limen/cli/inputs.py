"""The options of every command that reads logs, and the reading itself.

@click.command()
@click.argument("inputs", nargs=-1, required=True)
@input_options
def command(inputs: tuple[str, ...], reading: InputOptions) -> None:
    draws = read_inputs(inputs, reading)
"""

import functools
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from limen.core.errors import LimenError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from limen.table.draws import Draws

_QUIET_SECONDS = 0.5


class InputOptions(NamedTuple):
    format: str | None = None
    metric: str | None = None
    column: tuple[str, ...] = ()
    model_name: str | None = None
    pass_if: str | None = None
    lower_is_better: bool = False
    higher_is_better: bool = False


_OPTIONS = (
    click.option(
        "--format",
        metavar="NAME",
        help="Read only this format: long-csv, inspect, lm-eval, promptfoo, lighteval, helm, "
        "tau-bench, terminal-bench, harbor or swe-bench. By default, content decides.",
    ),
    click.option(
        "--metric",
        metavar="NAME",
        help="The score to use in place of the harness's headline. For lm-eval, METRIC,FILTER.",
    ),
    click.option(
        "--column",
        metavar="ROLE=NAME",
        multiple=True,
        help="Use a table's column NAME as model, task, item_id, draw_id, verdict, score, text, "
        "cluster, collected_at, model_version or label_KEY. Repeatable.",
    ),
    click.option("--model-name", metavar="NAME", help="The model's name, for input without one."),
    click.option(
        "--pass-if", metavar="RULE", help="Make verdicts of graded scores, as in 'score>=0.5'."
    ),
    click.option("--lower-is-better", is_flag=True, help="The metric is a loss or a cost."),
    click.option(
        "--higher-is-better", is_flag=True, help="It is not, whatever its name or log says."
    ),
)


def input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the input options, and pass them to the command as one argument, `reading`."""

    @functools.wraps(command)
    def collected(*args: Any, **given: Any) -> Any:
        reading = InputOptions(*(given.pop(name) for name in InputOptions._fields))
        return command(*args, reading=reading, **given)

    decorated: Callable[..., Any] = collected
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def read_inputs(
    inputs: Sequence[str | PathLike[str]],
    reading: InputOptions,
    *,
    require_scores: bool = True,
    executor: "Executor | None" = None,
) -> "Draws":
    from limen.api.loading import load

    with ExitStack() as stack:
        return load(
            list(inputs),
            format=reading.format,
            metric=reading.metric,
            columns=_columns(reading.column),
            model_name=reading.model_name,
            pass_if=reading.pass_if,
            lower_is_better=reading.lower_is_better,
            higher_is_better=reading.higher_is_better,
            require_scores=require_scores,
            executor=executor,
            progress=_progress_bar(stack) if sys.stderr.isatty() else None,
        )


def _columns(pairs: Sequence[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        role, _, name = pair.partition("=")
        if not name:
            raise LimenError(f"--column {pair!r} is not ROLE=NAME", "Write it as draw_id=epoch.")
        if columns.setdefault(role, name) != name:
            raise LimenError(f"--column gives {role} twice", "Keep one.")
    return columns


def _progress_bar(stack: ExitStack) -> Callable[[int, int], None]:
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
