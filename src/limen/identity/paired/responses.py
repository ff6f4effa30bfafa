"""Rows of the long table, as a grid of items by draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from limen.core.streams import Stream
from limen.identity.paired.sketch import Sketches, sketch
from limen.identity.usable import is_one_message, usable_mask

ABSENT = -1
"""No such draw, or one that answers another prompt."""
FAILED = -2
"""An empty response, or one that reads as a failed request."""

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Responses:
    """Equal texts share a code, which indexes `texts` and `sketches`."""

    codes: Codes
    """Items by draws."""
    cluster: NDArray[np.int64]
    """Of each item."""
    items: pl.Series
    texts: list[str]
    item_of_row: NDArray[np.int64]
    """Where each row of the table went."""

    @cached_property
    def sketches(self) -> Sketches:
        return sketch(self.texts)

    def are_one_message(self, codes: Codes) -> bool:
        return is_one_message([self.texts[code] for code in codes[codes >= 0].tolist()])


def gather(rows: pl.DataFrame, n_draws: int) -> Responses:
    """`rows` has `item_id`, `text`, the grid column of each row in `slot`, and maybe `cluster`."""
    item, items = numbered(rows["item_id"].cast(pl.String))
    spelling, written = numbered(rows["text"].fill_null(""))
    # Saving or exporting a file changes line endings and outer space; the producer did not.
    code, distinct = numbered(written.str.strip_chars().str.replace_all("\r\n", "\n", literal=True))
    code = code[spelling]
    texts = distinct.to_list()
    codes = np.full((len(items), n_draws), ABSENT, np.int32)
    codes[item, rows["slot"].to_numpy()] = np.where(usable_mask(texts)[code], code, FAILED)
    cluster = np.arange(len(items))
    if "cluster" in rows.columns:
        named = rows["cluster"].is_not_null().to_numpy()
        cluster[item[named]] = len(items) + numbered(rows["cluster"].drop_nulls())[0]
    return Responses(codes, cluster, items, texts, item)


def with_slots(rows: pl.DataFrame, draws: Sequence[str], first: int = 0) -> pl.DataFrame:
    slots = {draw: first + position for position, draw in enumerate(draws)}
    slot = pl.col("draw_id").cast(pl.String).replace_strict(slots, default=None)
    return rows.with_columns(slot=slot.cast(pl.Int64)).drop_nulls("slot")


def spread_of_items(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """The rows of at most `most` items, chosen by their position alone."""
    items = rows["item_id"].unique().sort()
    if len(items) <= most:
        return rows
    chosen = items.gather(np.sort(Stream("items").permutations(len(items))[:most]))
    return rows.filter(pl.col("item_id").is_in(chosen.implode()))


def has_prompts(rows: pl.DataFrame) -> bool:
    return "prompt_sha256" in rows.columns and not rows["prompt_sha256"].has_nulls()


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
