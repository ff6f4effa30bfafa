"""The sets of tasks that are taken as one: a harness's groups, and the whole suite."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from limen.core.errors import LimenError
from limen.document.measure import RATE, SCORE, Measure
from limen.document.naming import variant_name
from limen.table.measures import pooled_measure

SUITE = "suite"


class TaskPool(NamedTuple):
    name: str
    tasks: tuple[str, ...]
    measure: Measure
    weights: dict[str, float] | None = None
    """Each task's share of the score. None weighs each item alike."""
    is_suite: bool = False
    reversed_tasks: tuple[str, ...] = ()
    in_points: bool = True
    """Whether its scores are of size 1 or less."""


def groups_of(frame: pl.DataFrame, measures: Mapping[str, Measure]) -> list[TaskPool]:
    if "task_group" not in frame:
        return []
    weight = "task_weight" if "task_weight" in frame else pl.lit(None)
    tasks = frame.select("task_group", "task", weight=weight).unique().sort("task_group", "task")
    members: dict[str, dict[str, float | None]] = defaultdict(dict)
    for group, task, own in tasks.drop_nulls("task_group").rows():
        members[group][task] = own
    return [
        # The gate selects both by name, so a group must not take a task's.
        TaskPool(
            f"{group} (group)" if group in measures else group, tuple(own), measure, _shares(own)
        )
        for group, own in members.items()
        if len(own) > 1 and (measure := pooled_measure([measures[task] for task in own]))
    ]


def suites_of(
    frame: pl.DataFrame, measures: Mapping[str, Measure], groups: Sequence[TaskPool], weight_by: str
) -> Iterator[TaskPool]:
    """One for each scale of scores, since a mean over different units says nothing.

    It may hold one task, and then has its name. A group that holds the same tasks stands for it.
    """
    scales = _by_scale(frame, measures)
    taken = {*measures, *(group.name for group in groups)}
    for (size, *_), tasks in scales.items():
        pool = _pooled(tasks, [measures[task] for task in tasks])._replace(in_points=size == 1)
        same = [group for group in groups if group.tasks == tasks and weight_by == "items"]
        if len(tasks) == 1:
            yield pool._replace(name=tasks[0])
        elif same:
            yield pool._replace(name=same[0].name, weights=same[0].weights)
        else:
            several = sum(len(own) > 1 for own in scales.values()) > 1
            name = _unused(variant_name(SUITE, [("like", tasks[0])]) if several else SUITE, taken)
            alike = dict.fromkeys(tasks, 1 / len(tasks)) if weight_by == "tasks" else None
            yield pool._replace(name=name, weights=alike)


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"whole {name}", taken) if name in taken else name


def _pooled(tasks: tuple[str, ...], measures: Sequence[Measure]) -> TaskPool:
    if measure := pooled_measure(measures):
        return TaskPool(SUITE, tasks, measure, is_suite=True)
    lower = tuple(
        task for task, own in zip(tasks, measures, strict=True) if not own.higher_is_better
    )
    measure = pooled_measure([replace(own, higher_is_better=True) for own in measures])
    assert measure
    return TaskPool(SUITE, tasks, measure, is_suite=True, reversed_tasks=lower)


def _by_scale(
    frame: pl.DataFrame, measures: Mapping[str, Measure]
) -> dict[tuple[object, ...], tuple[str, ...]]:
    """Scores from 0 to 1 are one scale. Any other is known by its metric and its size."""
    seen = {}
    if any(measure.graded for measure in measures.values()):
        score = pl.col("score")
        ends = frame.group_by("task", "model").agg(lo=score.min(), size=score.abs().max())
        # The middle model's, so that one model's outlier does not move a task.
        middle = pl.col("lo").quantile(0.5, "lower"), pl.col("size").quantile(0.5, "higher")
        seen = {task: own for task, *own in ends.group_by("task").agg(*middle).rows()}
    found: dict[tuple[object, ...], tuple[str, ...]] = defaultdict(tuple)
    for task in frame["task"].unique().sort():
        measure = measures[task]
        least, most = seen[task] if measure.graded else (0, 1)
        size = 10 ** math.ceil(math.log10(max(most or 0, 1)) - 1e-6)
        is_share = size == 1 and (least or 0) >= 0 and measure.unit in (RATE, SCORE)
        found[(1,) if is_share else (size, measure.name, measure.higher_is_better)] += (task,)
    return found


def _shares(weights: Mapping[str, float | None]) -> dict[str, float] | None:
    """Each task's share of the group's score, if the input gives a weight for them all."""
    given = {task: weight for task, weight in weights.items() if weight is not None}
    if given and (lacking := [task for task in weights if not given.get(task, 0) > 0]):
        cause = f"{lacking[0]} has no task_weight above 0, and others in its group have one"
        raise LimenError(cause, "Give each of them one, or rename the column.")
    return {task: weight / sum(given.values()) for task, weight in given.items()} or None
