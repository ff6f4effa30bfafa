"""The draws of a series, in which a run is a `run_id` or else a day, and ids restart in each."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from limen.core.errors import as_flags, column_option
from limen.core.text import plural
from limen.readers import vocabulary as says
from limen.readers.roles import ROW
from limen.readers.tables.factors import CELL, PART
from limen.readers.tables.reading import OWN, SPARE, WHOLE_ROW, OpenTable, Remarks
from limen.table.instants import DAY
from limen.table.runs import few

RUN = f"{OWN}run"
_ITEM, _OWNER = CELL[:3], CELL[:2]
_ENOUGH = 8
"""Items or times. Fewer may fall into the same order twice by chance."""
_RARE = 0.05
"""Of the runs. More of one size were meant to have it."""
_SAMPLING = r"temp|temperature|top_[pk]|max_(new_)?tokens"


def is_series(rows: pl.DataFrame) -> bool:
    return "instant" in rows or "run_id" in rows


def with_runs(rows: pl.DataFrame) -> pl.DataFrame:
    """A `run_id` that is a counter within each day is taken with that day."""
    if "instant" not in rows:
        return rows.with_columns(pl.col("run_id").fill_null("").alias(RUN), instant=None)
    rows = rows.with_columns(_named(rows["instant"] // DAY * DAY, "%F").alias(RUN))
    if "run_id" not in rows:
        return rows
    runs = rows.select(*_ITEM, "run_id", RUN).unique()
    reused = runs.drop_nulls("run_id").select(*_ITEM, "run_id").is_duplicated().mean() or 0
    name = pl.format("{}/{}", RUN, "run_id") if reused > 0.9 else pl.col("run_id")  # type: ignore[operator]
    return rows.with_columns(name.alias("run_id"), name.fill_null(pl.col(RUN)).alias(RUN))


def _named(instants: pl.Series, form: str) -> pl.Series:
    each = instants.drop_nulls().unique()
    names = each.cast(pl.Datetime("us")).dt.to_string(form)
    return instants.replace_strict(each, names, default=pl.lit(""), return_dtype=pl.String)


def without_passing_settings(rows: pl.DataFrame, said: Remarks) -> pl.DataFrame:
    """A version or a provider that changes from one day to another is what a series is to show."""
    spare = {n: n.removeprefix(SPARE) for n in rows.columns if n.startswith(SPARE)}
    for column, name in spare.items():
        if says.factor_of(name) != "model" or says.named(_SAMPLING, name):
            continue
        when = pl.col("instant") // DAY if rows["instant"].count() else pl.col(RUN)
        days = rows.select(*_OWNER, column, when).drop_nulls(column).unique()
        if not days.drop(column).is_duplicated().any():
            rows = rows.drop(column)
            if days.n_unique([*_OWNER, column]) > days.n_unique(_OWNER):
                said.notes.append(f"{name} changes over time, and makes no other system.")
    return rows


def without_pasted(rows: pl.DataFrame, tables: Sequence[OpenTable], said: Remarks) -> pl.DataFrame:
    """Equal rows are usual in a run. But if all its rows come again in order, it may be a copy."""
    if not rows["draw_id"].has_nulls():
        return rows
    run = [*_OWNER, RUN]
    own = rows.with_row_index("at").filter(pl.col("draw_id").is_null())
    own = own.with_columns(place=pl.int_range(pl.len()).over(_OWNER))
    sizes = own.group_by(run).agg(pl.len(), distinct=pl.col(WHOLE_ROW).n_unique())
    rare = pl.len().over(*_OWNER, "len") <= (pl.len().over(_OWNER) * _RARE).clip(1)
    sizes = sizes.with_columns(usual=pl.when(rare).then(pl.col("len").median().over(_OWNER)))
    suspects = own.join(
        sizes.filter(pl.col("len") >= 2 * pl.col("distinct")), run, maintain_order="left"
    )
    copies = [at for one in suspects.partition_by(run) for at in one["at"][_original_length(one) :]]
    if not copies:
        return rows
    where = few(sorted({tables[at].path for at in rows[PART].gather(copies).unique()}), "file")
    said.warnings.append(
        f"{plural(len(copies), 'row')} in {where} repeat a whole run to the last byte and in the "
        "same order, and have no draw id, so each counts once. "
        f"If they are real draws, add {as_flags(column_option(draw_id=ROW))}."
    )
    return rows.filter(~pl.int_range(pl.len()).is_in(copies))


def _original_length(run: pl.DataFrame) -> int:
    """`usual` is the size of the other runs, if this one's is out of line."""
    for length in _periods(run[WHOLE_ROW].to_numpy()):
        # The copy is in another file, or behind other runs.
        apart = run[PART][length] != run[PART][length - 1]
        apart |= run["place"][length] > run["place"][length - 1] + 1
        first = run.head(length)
        # Real draws would have been made at other times, or have varied in another order.
        timed = first["instant"].n_unique() >= _ENOUGH
        varied = first[WHOLE_ROW].n_unique() - first["item_id"].n_unique() >= _ENOUGH
        if apart or timed or varied or length == run["usual"][0]:
            return length
    return run.height


def _periods(hashes: NDArray[np.uint64]) -> list[int]:
    starts = np.flatnonzero(hashes[1:] == hashes[0]) + 1
    fitting = starts[len(hashes) % starts == 0].tolist()
    return [length for length in fitting if np.array_equal(hashes[length:], hashes[:-length])]


def with_draw_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """`RUN/ID`. Rows that agree in their run, time and id keep one id, and so are refused."""
    given = pl.col("draw_id").cast(pl.String)
    if not rows["draw_id"].has_nulls() and rows.n_unique(CELL) == rows.height:
        return rows
    run = rows[RUN]
    numbered = rows.drop_nulls("draw_id")
    if numbered.n_unique([*CELL, RUN]) < numbered.n_unique([*CELL, RUN, "instant"]):
        # Several runs a day have nothing else to tell them apart.
        again = pl.col("instant").rank("dense").over(*CELL, RUN)
        run = rows.select(
            pl.when(given.is_not_null() & (again > 1))
            .then(pl.format("{}#{}", RUN, again))
            .otherwise(RUN)
        ).to_series()
    place = pl.int_range(1, pl.len() + 1).over(*CELL, RUN, order_by="instant")
    own = given.fill_null(place.cast(pl.String)) if rows["draw_id"].has_nulls() else given
    ids = (pl.lit(run) + "/" + own).str.strip_prefix("/")
    return rows.with_columns(draw_id=ids.cast(pl.Categorical))
