"""What every job of one report shares."""

from typing import NamedTuple

import polars as pl

from limen.document.measure import Measure
from limen.document.options import ReportOptions, SuiteOptions
from limen.table.matrix import TaskMatrix, has_integer_draw_ids, task_matrix
from limen.table.run_matching import with_matched_runs


class Settings(NamedTuple):
    options: ReportOptions
    version: str
    integer_draw_ids: bool
    tasks_with_text: int
    n_boards: int
    """Tasks and groups, with the suite."""
    shift_level: float
    """Each model's part of the false-alarm rate for its latest runs."""
    drift_level: float

    def seed(self, task: str) -> tuple[object, ...]:
        return self.version, task


def matrix_of(
    name: str,
    rows: pl.DataFrame,
    measure: Measure,
    options: SuiteOptions,
    integer_draw_ids: bool | None = None,
) -> TaskMatrix:
    by_number = has_integer_draw_ids(rows) if integer_draw_ids is None else integer_draw_ids
    matrix = task_matrix(name, rows, measure, by_number)
    return matrix.with_errors_failed() if options.errors == "fail" else matrix


def by_runs(matrix: TaskMatrix, options: SuiteOptions) -> TaskMatrix:
    """The same task with its draws in their runs, where draw ids only gave their position."""
    if not (matrix.by_position and (matrix.has("run_id") or matrix.has("instant"))):
        return matrix
    return matrix_of(matrix.task, with_matched_runs(matrix.frame), matrix.measure, options)
