"""TaskMatrix: one task's draws as a model x item x run array, with gaps."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from limen.core import limits
from limen.core.errors import LimenError
from limen.document.measure import Measure
from limen.table.draws import LABEL_PREFIX, sorted_enum

UNDATED = 2**63 - 1
"""It sorts after every real instant."""
MEMBER, OWN_ID, ITEM_WEIGHT, RESPONSE = "member", "own_id", "item_weight", "response"
"""Columns of pooled tasks: an item's own task, id and weight, and the hash of a draw's text."""
_FEWER = "Split the input, and report on the parts."
_OR_WATCH = f"{_FEWER} For a long series of runs, use `limen watch`."


class TaskMatrix(Struct, frozen=True, eq=False, dict=True):
    task: str
    models: tuple[str, ...]
    items: list[str]
    run_ids: tuple[list[str], ...]
    """For each model, the name of each place on the last axis."""
    values: NDArray[np.float64]
    """The verdict, or the score of a graded task; NaN where there is none."""
    rows: NDArray[np.int32]
    """The row of `frame` behind each value; -1 where nothing was logged."""
    errored: NDArray[np.bool_]
    """Logged without a value. It stays set if errors are then counted as failures."""
    measure: Measure
    frame: pl.DataFrame

    @cached_property
    def scored(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Scored draws, by model and item."""
        return np.asarray(self.scored.sum(2))

    @cached_property
    def sums(self) -> NDArray[np.float64]:
        return np.asarray(self.values.sum(2, where=self.scored))

    @cached_property
    def instants(self) -> NDArray[np.int64]:
        """Microseconds since 1970 by row of `frame`, with UNDATED for none and for row -1."""
        if not self.has("instant"):
            return np.broadcast_to(UNDATED, len(self.frame) + 1)
        return np.append(self.frame["instant"].fill_null(UNDATED).to_numpy(), UNDATED)

    @property
    def label_keys(self) -> list[str]:
        named = (c for c in self.frame.columns if c.startswith(LABEL_PREFIX) and self.has(c))
        return [column.removeprefix(LABEL_PREFIX) for column in named]

    @property
    def by_position(self) -> bool:
        """Whether some model's draw ids are too many to name runs."""
        return any(ids[0] == "#1" for ids in self.run_ids)

    def has(self, column: str) -> bool:
        return column in self.frame.columns and self.frame[column].null_count() < len(self.frame)

    def with_errors_failed(self) -> "TaskMatrix":
        return replace(self, values=np.where(self.errored, self.measure.worst, self.values))

    def frame_by_run(self) -> pl.DataFrame:
        """`frame`, with each draw id replaced by its name in `run_ids`."""
        model, _, slot = np.nonzero(self.rows >= 0)
        names = pl.Series("draw_id", [name for own in self.run_ids for name in own])
        place = np.empty(len(self.frame), np.int64)
        place[self.rows[self.rows >= 0]] = np.cumsum([0, *map(len, self.run_ids)])[model] + slot
        return self.frame.with_columns(sorted_enum(names).gather(place))

    def by_item(self, column: str) -> tuple[list[str], NDArray[Any]]:
        """A column's sorted values, and each item's place among them; -1 where it has none."""
        if not self.has(column):
            return [], np.full(len(self.items), -1)
        each = self.frame.group_by("item_id").agg(pl.col(column).drop_nulls().first())
        return ranked(each.sort("item_id")[column])


def ranked(column: pl.Series) -> tuple[list[str], NDArray[Any]]:
    """The distinct values in order, and each row's place among them; -1 for a null."""
    places = column.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    return column.drop_nulls().unique().sort().to_list(), places


def has_integer_draw_ids(frame: pl.DataFrame) -> bool:
    return not frame["draw_id"].unique().cast(pl.String).cast(pl.Int128, strict=False).has_nulls()


def task_matrix(
    task: str, frame: pl.DataFrame, measure: Measure, integer_draw_ids: bool
) -> TaskMatrix:
    """From one task's rows, in the order that `Draws` keeps them."""
    (models, model), (items, item) = _codes(frame["model"]), _codes(frame["item_id"])
    limits.check_limit(f"models on {task}", len(models), limits.MODELS_PER_TASK, _FEWER)
    draw_ids, draw = _codes(frame["draw_id"])
    if integer_draw_ids:
        order = sorted(range(len(draw_ids)), key=lambda place: int(draw_ids[place]))
        draw_ids, draw = [draw_ids[place] for place in order], np.argsort(order)[draw]
    ends = np.searchsorted(model, np.arange(len(models) + 1))
    slot, run_ids = np.empty(len(frame), np.int32), []
    for own in map(slice, ends[:-1], ends[1:]):
        slot[own], names = _slots(item[own], draw[own], draw_ids)
        run_ids.append(names)
    shape = (len(models), len(items), max(map(len, run_ids)))
    limits.check_limit(f"cells on {task}", int(np.prod(shape)), limits.CELLS_PER_TASK, _FEWER)
    rows = np.full(shape, -1, np.int32)
    rows[model, item, slot] = np.arange(len(frame), dtype=np.int32)
    logged = frame["score" if measure.graded else "verdict"].cast(pl.Float64).to_numpy()
    if max(-measure.bounds.lo, measure.bounds.hi) > limits.SCORE:
        raise LimenError(f"a score on {task} is past the limit of {limits.SCORE:g}", "Rescale it.")
    values = np.append(logged, np.nan)[rows]
    errored = np.isnan(values) & (rows >= 0)
    return TaskMatrix(
        task, tuple(models), items, tuple(run_ids), values, rows, errored, measure, frame
    )


def _codes(column: pl.Series) -> tuple[list[str], NDArray[Any]]:
    """`ranked` for a key column, whose enum codes are already in order."""
    codes = column.to_physical().to_numpy()
    used = np.zeros(int(codes.max()) + 1, np.int32)
    used[codes] = 1
    names = cast(pl.Enum, column.dtype).categories.gather(np.flatnonzero(used).tolist())
    return names.to_list(), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def _slots(
    item: NDArray[Any], draw: NDArray[Any], draw_ids: list[str]
) -> tuple[NDArray[Any], list[str]]:
    """A draw id names a run, unless few items share it; then its position does."""
    deepest = int(np.bincount(item).max())
    limits.check_limit("draws of one item", deepest, limits.DRAWS_PER_ITEM, _OR_WATCH)
    used = np.flatnonzero(np.bincount(draw))
    if len(used) <= 2 * deepest:
        return np.searchsorted(used, draw), [draw_ids[place] for place in used]
    position = np.empty(len(item), np.int64)
    position[np.lexsort((draw, item))] = np.arange(len(item)) - np.searchsorted(item, item)
    return position, [f"#{place + 1}" for place in range(deepest)]
