"""A group's or a suite's tasks, taken as one."""

from itertools import combinations

import polars as pl

from limen.analysis.leaderboard import claims_and_standings
from limen.analysis.pools import TaskPool
from limen.analysis.samples import clustered_samples
from limen.analysis.settings import Settings, matrix_of
from limen.document.options import SuiteOptions
from limen.document.report import GroupPair, GroupRuling
from limen.document.usage import RESOURCES
from limen.table.draws import KEY, LABEL_PREFIX, sorted_enum
from limen.table.matrix import ITEM_WEIGHT, MEMBER, OWN_ID, RESPONSE, TaskMatrix
from limen.table.run_matching import with_matched_runs

_KEPT = (*KEY, "verdict", "score", "cluster", "passage", "instant", "run_id", "failure_kind")


def rows_of(pool: TaskPool, frame: pl.DataFrame, label: str | None = None) -> pl.DataFrame:
    """Only the columns that a pool needs, with those of the label that gives its clusters."""
    wanted = (*_KEPT, *RESOURCES, LABEL_PREFIX + (label or ""))
    text = pl.col("text")
    hashed = [pl.when(text != "").then(text.hash()).alias(RESPONSE)] if "text" in frame else []
    rows = frame.select(*(name for name in wanted if name in frame), *hashed)
    return rows.filter(pl.col("task").is_in(pool.tasks))


def pooled_matrix(pool: TaskPool, rows: pl.DataFrame, options: SuiteOptions) -> TaskMatrix:
    """Items of different tasks stay apart. A cluster that spans tasks stays one."""
    rows = with_matched_runs(rows)
    value = pl.col("verdict")
    if pool.measure.graded:
        value = pl.when(value.count().over("task") == 0).then("score").otherwise(value)
    if pool.reversed_tasks:
        value = pl.when(pl.col("task").is_in(pool.reversed_tasks)).then(1 - value).otherwise(value)
    rows = rows.with_columns(value.alias("score" if pool.measure.graded else "verdict"))
    named = rows.join(_items(pool, rows), on=["task", "item_id"], maintain_order="left")
    whole = named.with_columns(
        pl.col("task").alias(MEMBER), pl.col("item_id").alias(OWN_ID), item_id="pooled_id"
    )
    return matrix_of(pool.name, whole, pool.measure, options)


def _items(pool: TaskPool, rows: pl.DataFrame) -> pl.DataFrame:
    items = rows.select("task", "item_id").unique()
    # The tasks' numbers are of one width, so that the rows stay in the order of their items.
    number = pl.col("task").to_physical().cast(pl.String).str.zfill(9)
    ids = items.select(pooled_id=pl.format("{}/{}", number, "item_id")).to_series()
    items = items.with_columns(sorted_enum(ids))
    if not pool.weights:
        return items
    share = pl.col("task").cast(pl.String).replace_strict(pool.weights)
    return items.with_columns((share / pl.len().over("task")).alias(ITEM_WEIGHT))


def group_ruling(pool: TaskPool, rows: pl.DataFrame, settings: Settings) -> GroupRuling:
    matrix = pooled_matrix(pool, rows, settings.options)
    samples = clustered_samples(matrix, settings.options)
    claims, standings = claims_and_standings(matrix, samples, settings)
    both = zip(combinations(matrix.models, 2), claims, strict=True)
    return GroupRuling(
        pool.name,
        pool.tasks,
        standings,
        tuple(GroupPair(*names, claim) for names, claim in both),
        weights=pool.weights,
        is_suite=pool.is_suite,
        reversed_tasks=pool.reversed_tasks,
    )
