"""Rows of the long table, as a grid of items by draws."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from limen.core.streams import Stream
from limen.stats.arrays import Ints

ABSENT = -1
"""No such draw, a failed request, or a signal that was not logged."""

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Grid:
    rows: Ints
    """Items by slots: the row of the table in each, or `ABSENT`."""
    cluster: NDArray[np.int64]
    """Of each item."""
    items: pl.Series


def grid_of(rows: pl.DataFrame, n_slots: int) -> Grid:
    """`rows` has `item_id`, the grid column of each row in `slot`, and maybe `cluster`."""
    item, items = numbered(rows["item_id"].cast(pl.String))
    grid = np.full((len(items), n_slots), ABSENT, np.int32)
    grid[item, rows["slot"].to_numpy()] = np.arange(len(rows))
    cluster = np.arange(len(items))
    if "cluster" in rows.columns:
        named = rows["cluster"].is_not_null().to_numpy()
        cluster[item[named]] = len(items) + numbered(rows["cluster"].drop_nulls())[0]
    return Grid(grid, cluster, items)


def spread_of_items(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """The rows of at most `most` items, chosen by their position alone."""
    items = rows["item_id"].unique().sort()
    if len(items) <= most:
        return rows
    chosen = items.gather(np.sort(Stream("items").permutations(len(items))[:most]))
    return rows.filter(pl.col("item_id").is_in(chosen.implode()))


def items_whose_prompts_differ(rows: pl.DataFrame) -> pl.Series:
    if "prompt_sha256" not in rows.columns:
        return rows["item_id"].clear()
    prompts = rows.group_by("item_id").agg(pl.col("prompt_sha256").drop_nulls().n_unique())
    return prompts.filter(pl.col("prompt_sha256") > 1)["item_id"]


def numbered(values: pl.Series) -> tuple[NDArray[np.int64], pl.Series]:
    """Each value's position among the distinct values, and those, in order of appearance."""
    # Comparing 64-bit hashes is far quicker than comparing long texts. Their values go no further.
    _, first, group = np.unique(values.hash().to_numpy(), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group], values.gather(np.sort(first))
