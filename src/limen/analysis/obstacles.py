"""What keeps a candidate from passing whatever its scores: results that are absent or unsound."""

from collections.abc import Iterator, Sequence

import polars as pl

from limen.core.errors import as_flags
from limen.core.text import some
from limen.document.diff import DiffOptions, Obstacle
from limen.document.naming import family, side_and_system
from limen.document.options import SuiteOptions
from limen.document.phrases import MISREAD_REMEDY
from limen.table.draws import Draws


def obstacles_of(
    draws: Draws, sides: Sequence[str], candidate: str, options: DiffOptions, scoring: SuiteOptions
) -> Iterator[Obstacle]:
    account, both = draws.account, (sides[0], candidate)
    compared = set(map(family, draws.frame["task"].unique()))

    def is_compared(task: str | None) -> bool:
        return not (options.tasks and task) or family(task) in compared

    def side_of(model: str, task: str) -> str | None:
        side = side_and_system(model, sides)[0]
        return side if side in both and is_compared(task) else None

    for gap in account.headline_gaps:
        if gap.misread and (side := side_of(gap.model, gap.task)):
            told = f"On {gap.task}, a log of {side} does not add up to its harness's own score."
            yield Obstacle("INCOMPLETE", as_flags(f"{told} {MISREAD_REMEDY}"))
    unread = (one for one in account.unread if is_compared(one.task))
    for file, reason in dict.fromkeys((one.file, one.reason) for one in unread):
        told = f"{file} looks like results, but gave none: {reason}."
        yield Obstacle("INCOMPLETE", f"{told} Mend it, or leave it out with --exclude.")
    # Where only one side was cut short, the other shows which items it lacks.
    cut = {(one.task, side_of(one.model, one.task)) for one in account.cut_short}
    tasks = sorted({task for task, _ in cut if {(task, side) for side in both} <= cut})
    if tasks and not scoring.shared_items:
        told = f"Both sides were cut short on {some(tasks, 3)}."
        yield Obstacle("INCOMPLETE", f"{told} Finish them, or declare --shared-items.")
    yield from _several_versions(draws.frame, both)


def _several_versions(frame: pl.DataFrame, sides: Sequence[str]) -> Iterator[Obstacle]:
    if "model_version" not in frame:
        return
    scored = pl.any_horizontal(
        pl.selectors.by_name("verdict", "score", require_all=False).is_not_null()
    )
    served = frame.filter(scored).select("model", "task", "model_version").drop_nulls().unique()
    mixed = served.filter(pl.len().over("model", "task") > 1)
    for side in sides:
        if versions := mixed.filter(model=side)["model_version"].unique().sort().to_list():
            told = f"{side} was served in several versions ({some(versions, 4)})"
            yield Obstacle("UNDECIDED", f"{told}, so its score belongs to none. Keep one version.")
