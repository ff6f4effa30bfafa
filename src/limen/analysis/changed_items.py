"""The items whose score changed, with those that are merely flaky set apart."""

import numpy as np
import polars as pl

from limen.analysis.item_names import LONGEST
from limen.stats.arrays import TIE
from limen.stats.scores import item_scores, pooled_variances
from limen.table.matrix import TaskMatrix

SCHEMA = {
    "task": pl.String,
    "item_id": pl.String,
    "baseline": pl.Float64,
    "candidate": pl.Float64,
    "kind": pl.String,
    "baseline_draws": pl.Int64,
    "candidate_draws": pl.Int64,
    "item_name": pl.String,
    "loss": pl.Float64,
}
"""An `ItemChange`'s fields, and the loss as a share of the scores' range."""
_CLEAR = 2.576
"""Standard errors, which chance gives to 1 item in 100."""


def changed_items(matrix: TaskMatrix, baseline: str, candidate: str) -> pl.DataFrame:
    """A change is clear if the sides lie further apart than either's draws vary, or by a test."""
    if not {baseline, candidate} <= set(matrix.models):
        return pl.DataFrame(schema=SCHEMA)
    values = matrix.values[[matrix.models.index(side) for side in (baseline, candidate)]]
    scores = item_scores(values)
    before, after = scores.means
    least, greatest = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
    apart = least.max(0) - greatest.min(0) > (greatest - least).max(0)
    variances = pooled_variances(*(scores.take(np.array([side])) for side in (0, 1)))[0]
    clear = apart | ((after - before) ** 2 > _CLEAR**2 * variances)
    loss = (before - after) * matrix.measure.sign / matrix.measure.span
    names, places = matrix.by_item("item_name")
    columns = (
        [matrix.task] * len(loss),
        matrix.items,
        before,
        after,
        np.where(clear, np.where(loss > 0, "regressed", "improved"), "flaky"),
        *scores.counts,
        np.array([*(name[:LONGEST] for name in names), None])[places].tolist(),
        loss,
    )
    rows = pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA)
    return rows.filter(pl.Series(np.abs(after - before) > TIE))
