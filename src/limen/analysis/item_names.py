"""Readable names for the items that a report lists."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from limen.document.report import Rulings

LONGEST = 120
"""A longer name is a prompt, and a report holds none."""


def item_names(frame: pl.DataFrame, rulings: Rulings) -> dict[str, dict[str, str]]:
    if "item_name" not in frame:
        return {}
    listed, found = set(_listed(rulings)), defaultdict[str, dict[str, str]](dict)
    names = frame.group_by("task", "item_id").agg(pl.col("item_name").min().str.head(LONGEST))
    for task, item, name in names.drop_nulls().iter_rows():
        if (task, item) in listed and name != item:
            found[task][item] = name
    return dict(found)


def _listed(rulings: Rulings) -> Iterator[tuple[str, str]]:
    for task in rulings.task:
        yield from ((task.scope_key.task, one.item_id) for one in task.flaky_items)
    for solo in rulings.solo:
        items = (*(one.item_id for one in solo.flaky_items), *solo.failed_items)
        yield from ((solo.task, item) for item in items)
    for pair in rulings.pair:
        yield from (
            (pair.scope_key.task, one.item_id) for one in (pair.moved.items if pair.moved else ())
        )
    for model in rulings.mt:
        yield from ((model.scope_key.task, item) for item in model.grader_defect.ids or ())
        weak = (item for count in model.pass_counts or () for item in count.ids)
        yield from ((model.scope_key.task, item) for item in weak)
