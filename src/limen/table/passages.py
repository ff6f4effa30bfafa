"""The passage that an item asks about. Items that share one may stand or fall together."""

import polars as pl

from limen.table.runs import digest

NAMES = ("passage", "context", "article", "story", "paragraph")
"""What data sets call it."""
_START, _DIGITS = 80, 16
"""Characters: enough to tell passages apart, though a question may follow on the same line."""


def passage_in(prompt: object) -> str | None:
    """The start of its longest line, if that is long."""
    if not isinstance(prompt, str) or len(prompt) < _START:
        return None
    line = max(prompt.split("\n"), key=len)
    return line[:_START] if len(line) >= _START else None


def passages_in(prompts: pl.Series) -> pl.Series:
    distinct = prompts.cast(pl.String).drop_nulls().unique()
    found = pl.Series(list(map(passage_in, distinct.to_list())), dtype=pl.String)
    return prompts.cast(pl.String).replace_strict(distinct, found, default=None).alias("passage")


def with_shared_passages(frame: pl.DataFrame) -> pl.DataFrame:
    """Only passages that tell some items from others are kept, and only as short hashes."""
    if "passage" not in frame:
        return frame
    passage = pl.col("passage")
    items = frame.select("task", "item_id", "passage").drop_nulls().unique()
    shared = items.group_by("task", "passage").len().filter(pl.col("len") > 1)
    kept = shared.filter(pl.len().over("task") > 1)["passage"].unique()
    if kept.is_empty():
        return frame.drop("passage")
    short = [one if len(one) <= _DIGITS else str(digest(one))[:_DIGITS] for one in kept]
    return frame.with_columns(passage.replace_strict(kept, short, default=None))
