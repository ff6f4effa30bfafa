"""When a score that is known to have moved did so, and whether it came back."""

import numpy as np
import polars as pl

from limen.analysis.runs import runs_of
from limen.analysis.score_series import ScoreSeries
from limen.document.changes import RunChange
from limen.stats.arrays import Ints
from limen.stats.periods import segmented
from limen.table.matrix import TaskMatrix
from limen.table.series import changes_of, runs_of_report

_DATING = 0.01
"""The chance of dating a step where there is none."""


def score_steps(matrix: TaskMatrix, model: int, clusters: Ints | None) -> tuple[RunChange, ...]:
    name, scored = matrix.models[model], matrix.scored[model]
    item, slot = np.nonzero(scored)
    rows = matrix.frame.select(pl.col("^(item_id|instant|run_id)$"))[matrix.rows[model][scored]]
    rows = rows.with_columns(
        draw_id=pl.Series(matrix.run_ids[model]).gather(slot), value=matrix.values[model][scored]
    )
    rows = rows if clusters is None else rows.with_columns(cluster=clusters[item])
    runs = runs_of_report(rows, [run.draw_id for run in runs_of(matrix, model) if run.n_items])
    scores = ScoreSeries(rows.with_columns(run=runs.of_row), len(runs), matrix.measure)
    periods = segmented([scores], len(runs), _DATING).periods
    changes = changes_of(periods, runs, name, matrix.task, [scores.describe])
    return tuple(change.without_text() for change in changes)
