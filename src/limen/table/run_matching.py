"""Which draws belong to one run, across items and tasks: by its identity, or else by time.

Whole runs rise and fall together, and a test that mixes them up cannot see it.
"""

import polars as pl

from limen.table.draws import sorted_enum

_OWN = ("model", "task")
_DRAW, _RUN_ID, _START = pl.col("draw_id"), pl.col("run_id"), pl.col("start")


def with_matched_runs(rows: pl.DataFrame) -> pl.DataFrame:
    """The same rows in the same order, with one draw id for each of a model's runs."""
    known = rows.select(
        *_OWN,
        "item_id",
        "draw_id",
        start="instant" if "instant" in rows else pl.lit(None, pl.Int64),
        run_id="run_id" if "run_id" in rows else pl.lit(None, pl.String),
    )
    runs = _runs(known)
    if runs["few"].not_().any():
        known = _within_tasks(
            known.join(
                runs.select(*_OWN, "few", "deepest").unique(), on=_OWN, maintain_order="left"
            )
        )
        runs = _runs(known)
    named = known.join(_across_tasks(runs), on=[*_OWN, "draw_id"], maintain_order="left")
    return rows.with_columns(sorted_enum(named["name"].alias("draw_id")))


def _runs(rows: pl.DataFrame) -> pl.DataFrame:
    deepest = rows.group_by(*_OWN, "item_id").len().group_by(_OWN).agg(deepest=pl.col("len").max())
    runs = rows.group_by(*_OWN, "draw_id").agg(_START.min(), _RUN_ID.first())
    return runs.join(deepest, on=_OWN).with_columns(
        few=pl.len().over(_OWN) <= 2 * pl.col("deepest")
    )


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort(_START, _DRAW.cast(pl.String).cast(pl.Int128, strict=False), _DRAW)


def _place(*within: str) -> pl.Expr:
    return pl.int_range(1, pl.len() + 1).over(*within)


def _within_tasks(rows: pl.DataFrame) -> pl.DataFrame:
    """Where each draw has an id of its own, that says nothing of its run."""
    named = _RUN_ID.is_not_null().all() & (_RUN_ID.n_unique() <= 2 * pl.col("deepest").first())
    name = (
        pl.when("few")
        .then(_DRAW.cast(pl.String))
        .when(named.over(_OWN))
        .then(pl.format("{}#{}", _RUN_ID, _place(*_OWN, "item_id", "run_id")))
        .otherwise(pl.format("#{}", _place(*_OWN, "item_id")))
    )
    return _in_order(rows.with_row_index()).with_columns(draw_id=name).sort("index")


def _across_tasks(runs: pl.DataFrame) -> pl.DataFrame:
    runs = _in_order(runs).with_columns(
        place=_place(*_OWN),
        count=pl.len().over(_OWN),
        identity=pl.format("{}#{}", _RUN_ID, _place(*_OWN, "run_id")),
    )
    place, count, identity = pl.col("place"), pl.col("count"), pl.col("identity")

    def is_shared(name: pl.Expr) -> pl.Expr:
        return (name.is_not_null().all() & (name.n_unique() == count.max())).over("model")

    # Times overrule shared ids only if each task's first run began before any task's second.
    in_waves = _START.is_not_null().all() & (count.min() == count.max())
    in_waves &= (place.sort_by(_START, -place).diff().fill_null(0) >= 0).all()
    name = (
        pl.when(is_shared(identity) & (_RUN_ID.n_unique().over("model") > 1))
        .then(identity)
        .when(is_shared(_DRAW) & ~in_waves.over("model"))
        .then(_DRAW.cast(pl.String))
        .otherwise(pl.format("#{}", place))
    )
    matched = runs.select(*_OWN, "draw_id", name=name)
    # Where the draw ids already say the same, the report goes on using them.
    alike = pl.struct("draw_id", "name").n_unique()
    agree = (alike == _DRAW.n_unique()) & (alike == pl.col("name").n_unique())
    return matched.with_columns(
        name=pl.when(agree.over("model")).then(_DRAW.cast(pl.String)).otherwise("name")
    )
