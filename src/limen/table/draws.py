"""Draws: the long table that every reader produces and every analysis starts from."""

from dataclasses import dataclass, field

import polars as pl

from limen.document.account import Account, Grading

KEY = ("model", "task", "item_id", "draw_id")
DETAILS = ("error", "prompt", "target", "explanation")
"""Long columns, which are kept only when asked for."""
SIGNALS = ("reasoning", "tool_calls", "logprobs")
"""What a model gave besides its text. They show who produced it, so they are always kept."""
LONG = (*DETAILS, *SIGNALS)
MISREAD = "limen_misread"
"""The harness's score, on the draws that do not add up to it."""
OPTIONAL: dict[str, type[pl.DataType]] = {
    "score": pl.Float64,
    "collected_at": pl.String,
    "instant": pl.Int64,
    "model_version": pl.String,
    "raw_sha256": pl.String,
    "text": pl.String,
    "cluster": pl.String,
    "passage": pl.String,
    "task_group": pl.String,
    "prompt_sha256": pl.String,
    "task_weight": pl.Float64,
    MISREAD: pl.Float64,
    "failure_kind": pl.String,
    "item_name": pl.String,
    "run_id": pl.String,
    "finish_reason": pl.String,
    "input_tokens": pl.Int64,
    "output_tokens": pl.Int64,
    "cost": pl.Float64,
    "latency": pl.Float64,
    "human": pl.Float64,
    "greedy": pl.Int8,
    **dict.fromkeys(LONG, pl.String),
}
LABEL_PREFIX = "label_"
DIRECTION = "higher_is_better"
"""A column of input tables and exports. In `Draws` it has gone into `grading.measures`."""


@dataclass(frozen=True, eq=False)
class Draws:
    """One row per (model, task, item_id, draw_id), sorted by those four as text.

    The key columns are enums whose categories are sorted, so their codes order like the text.
    `verdict` is 1, 0 or null. An optional or `label_*` column is present only if some row has a
    value. `instant` is `collected_at` in microseconds since 1970 UTC.

    A task with no verdict at all is graded, and its value is `score`. A draw without a value is
    an errored draw. Clusters and labels belong to the item, and `task_group` and `task_weight`
    to the task. `passage` is equal for items that ask about one text. `failure_kind` is null for a
    pass, for a wrong answer and for an error of the infrastructure.

    `text` is empty for a blank reply, and null for a failed request or a reply that has only
    `SIGNALS`. `tool_calls` is JSON, and `logprobs` a number or a flat JSON list of numbers.
    `greedy` is 1 where the input declares greedy decoding, and 0 where it declares sampling.
    """

    frame: pl.DataFrame
    account: Account = field(default_factory=Account)
    grading: Grading = field(default_factory=Grading)

    def has(self, column: str) -> bool:
        return column in self.frame.columns

    @property
    def label_keys(self) -> list[str]:
        columns = self.frame.columns
        return [c.removeprefix(LABEL_PREFIX) for c in columns if c.startswith(LABEL_PREFIX)]


def canonical_frame(rows: pl.DataFrame) -> pl.DataFrame:
    """Typed rows with unique keys, put in the form that `Draws` promises."""
    filled = {name for name in rows.columns if rows[name].null_count() < rows.height}
    verdict = pl.col("verdict") if "verdict" in rows.columns else pl.lit(None)
    return rows.select(
        *(sorted_enum(rows[name]) for name in KEY),
        verdict.cast(pl.Int8).alias("verdict"),
        *(pl.col(name).cast(dtype) for name, dtype in OPTIONAL.items() if name in filled),
        *(pl.col(name).cast(pl.String) for name in sorted(filled) if name.startswith(LABEL_PREFIX)),
    ).sort(KEY)


def in_order(frame: pl.DataFrame) -> pl.DataFrame:
    """A canonical frame that has gained a column."""
    known = [name for name in (*KEY, "verdict", *OPTIONAL) if name in frame]
    return frame.select(*known, pl.exclude(known))


def sorted_enum(column: pl.Series) -> pl.Series:
    return column.cast(pl.Enum(column.unique().drop_nulls().cast(pl.String).sort()))


def split_by_task(frame: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    if frame["task"].n_unique() == 1:  # spares a copy of the table
        return [(frame["task"][0], frame)]
    parts = frame.partition_by("task", as_dict=True)
    return sorted((str(key[0]), rows) for key, rows in parts.items())


def has_responses(rows: pl.DataFrame) -> bool:
    return any(name in rows and rows[name].count() for name in ("text", *SIGNALS))


def has_prompts(rows: pl.DataFrame) -> bool:
    return "prompt_sha256" in rows and not rows["prompt_sha256"].has_nulls()
