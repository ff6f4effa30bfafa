"""One model's draws of one task, as runs in order of time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

import numpy as np
import polars as pl

from limen.core.text import natural_order, utc_time
from limen.document.changes import RunChange
from limen.document.signals import Example, SignalChange, SignalName
from limen.stats.arrays import Ints
from limen.stats.states import Period
from limen.table.draws import has_prompts
from limen.table.instants import DAY

_SEVERAL = 3


@dataclass(frozen=True)
class Runs:
    ids: list[str]
    started: list[int | None]
    """Microseconds since 1970."""
    of_row: Ints
    """Each row's place among them."""

    def __len__(self) -> int:
        return len(self.ids)

    def time(self, run: int) -> str | None:
        return None if (instant := self.started[run]) is None else utc_time(instant)


def runs_in_time(rows: pl.DataFrame) -> Runs:
    """`run_id` says which draws make a run. Without it a day does, and without dates a draw id."""
    dated = "instant" in rows and not rows["instant"].has_nulls()
    if "run_id" in rows and not rows["run_id"].has_nulls() and _names_runs(rows, dated):
        return runs_by(rows, rows["run_id"])
    if dated:
        days = (rows["instant"] // DAY).cast(pl.Int32).cast(pl.Date)
        return runs_by(rows, days.cast(pl.String))
    slots = with_draw_order(rows)["slot"] + 1
    few = rows["draw_id"].n_unique() <= 2 * slots.n_unique()
    return runs_by(rows, rows["draw_id"] if few else "#" + slots.cast(pl.String))


def runs_of_report(rows: pl.DataFrame, draws: Sequence[str]) -> Runs:
    """Each draw id is a run, in this order, unless several runs each hold several draws."""
    if len(draws) >= _SEVERAL**2 and not {"run_id", "instant"}.isdisjoint(rows.columns):
        runs = runs_in_time(rows)
        if _SEVERAL <= len(runs) <= len(draws) / _SEVERAL:
            return runs
    return runs_by(rows, rows["draw_id"], draws)


def _names_runs(rows: pl.DataFrame, dated: bool) -> bool:
    """Not if it is an id for each request, or one for a whole series."""
    count, items = rows["run_id"].n_unique(), rows["item_id"].n_unique()
    is_shared = 2 * rows.n_unique(["run_id", "item_id"]) >= count * min(items, 3)
    is_one = count == 1 and (not dated or (rows["instant"] // DAY).n_unique() > 2)
    return is_shared and not is_one


def runs_by(rows: pl.DataFrame, names: pl.Series, order: Sequence[str] = ()) -> Runs:
    """In the order given, or else of time, or else of name."""
    instant = rows.get_column("instant", default=None)
    named = names.cast(pl.String).to_frame("name").with_columns(instant=instant)
    starts = dict(named.group_by("name").agg(pl.min("instant")).rows())
    dated = None not in starts.values()
    ids = list(order) or sorted(starts, key=lambda one: (dated and starts[one], natural_order(one)))
    place = named["name"].replace_strict(ids, range(len(ids)), return_dtype=pl.Int64)
    return Runs(ids, [starts.get(one) for one in ids], place.to_numpy())


def with_draw_order(rows: pl.DataFrame, within: Sequence[str] = ()) -> pl.DataFrame:
    """With `slot`: each draw's place among its item's, by time and then by draw id."""
    ids = sorted(rows["draw_id"].unique().cast(pl.String), key=natural_order)
    rank = rows["draw_id"].cast(pl.String).cast(pl.Enum(ids)).to_physical()
    keys = rows.select("item_id", *within, *(["instant"] if "instant" in rows else []), rank=rank)
    ordered = keys.with_row_index().sort(keys.columns)
    slot = np.empty(len(rows), np.int64)
    places = ordered.select(pl.int_range(pl.len()).over("item_id", *within)).to_series()
    slot[ordered["index"].to_numpy()] = places.to_numpy()
    return rows.with_columns(slot=slot)


def versions_of(rows: pl.DataFrame) -> list[str]:
    return (
        rows["model_version"].drop_nulls().unique().sort().to_list()
        if "model_version" in rows
        else []
    )


def by_prompt(rows: pl.DataFrame) -> pl.DataFrame:
    """An item whose prompt changed is another item. One that was never asked again is dropped."""
    if not has_prompts(rows):
        return rows
    item, prompt = pl.col("item_id").cast(pl.String), pl.col("prompt_sha256")
    if rows.n_unique(["item_id", "prompt_sha256"]) == rows["item_id"].n_unique():
        return rows
    number = pl.col("run").min().over("item_id", prompt).rank("dense").over("item_id")
    name = pl.when(number > 1).then(pl.format("{} (prompt {})", item, number)).otherwise(item)
    return rows.with_columns(item_id=name).filter(pl.col("run").n_unique().over("item_id") > 1)


Describe = Callable[[Period, Period], tuple[list[SignalChange], tuple[Example, ...]]]


def changes_of(
    periods: Sequence[Period], runs: Runs, model: str, task: str, sources: Sequence[Describe]
) -> tuple[RunChange, ...]:
    """Each source gives details and examples of its own signals, for a period and the next."""
    found = []
    for at, (old, new) in enumerate(pairwise(periods), 1):
        told = [describe(old, new) for describe in sources]
        details = tuple(detail for own, _ in told for detail in own)
        first = next((one.start for one in periods[:at] if one.state == new.state), None)
        change = RunChange(
            model=model,
            task=task,
            began=runs.time(new.start),
            began_run=runs.ids[new.start],
            detected=runs.time(new.detected),
            detected_run=runs.ids[new.detected],
            n_runs=new.stop - new.start,
            signals=tuple(name for name in get_args(SignalName) if name in new.signals),
            state=new.state,
            recovery=first is not None,
            returns_to=None if first is None else runs.ids[first],
            details=details,
            examples=next((examples for _, examples in reversed(told) if examples), ()),
        )
        found.append(change)
    return tuple(found)
