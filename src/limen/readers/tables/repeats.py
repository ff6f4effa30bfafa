"""Why an item has several rows: another task, turn or system, a copy, or a real rerun."""

from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from limen.core.errors import LimenError, as_flags, column_option
from limen.core.secrets import safe_name
from limen.core.text import plural
from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.roles import FILE, ROW, plain
from limen.readers.tables import series
from limen.readers.tables.factors import CELL, PART, repeated, run_columns, with_factors
from limen.readers.tables.items import changing_questions
from limen.readers.tables.reading import (
    CONTENT,
    METRIC,
    NUMBERED,
    OWN,
    SPARE,
    WHOLE_ROW,
    OpenTable,
    Remarks,
)
from limen.table.draws import KEY
from limen.table.repeats import draw_numbers
from limen.table.runs import few

_FEWEST_COPIES = 8
"""Fewer items may well agree in every run."""
_RARE = 0.25
"""Of a table's rows. Even two runs of a third of the items repeat this many."""
_NEARLY_ALL = 0.9
"""Of the items. A few may lack a row, or have one twice."""
_OWNER = ["model", "task"]
_KEPT = ("run_id", "cluster", "instant")


def tell_apart(tables: Sequence[OpenTable], options: ReadOptions, said: Remarks) -> None:
    """Leave each table with keys that say what its rows are, and with draw ids."""
    rows = pl.concat([_keys(one, at) for at, one in enumerate(tables)], how="diagonal_relaxed")
    nameless = {one.rows["model"][0] for one in tables if one.nameless}
    by_order = options.columns.get("draw_id") == ROW
    in_time = options.series and series.is_series(rows)
    if in_time:
        rows = series.without_passing_settings(series.with_runs(rows), said)
    rows = with_factors(rows, tables, options, said)
    rows = _by_metric(rows, tables, said)
    if in_time:
        rows = series.with_draw_ids(rows if by_order else _of_a_series(rows, tables, options, said))
    elif not by_order:
        rows = _same_questions_numbered(rows, tables)
        rows = _with_run_column(rows, said)
        if any(name.startswith((SPARE, CONTENT)) for name in rows.columns):
            _refuse_unexplained(repeated(rows.filter(pl.col("draw_id").is_null())), tables, options)
        rows = _without_copies(rows, tables, said)
    rows = _numbered(rows, said)
    ends = rows[PART].search_sorted(pl.Series(range(len(tables) + 1), dtype=pl.Int32))
    for table, (start, end) in zip(tables, pairwise(ends), strict=True):
        own = rows.slice(start, end - start)
        new = [
            *KEY,
            *(name for name in (METRIC, "cluster", "run_id") if name in own and own[name].count()),
        ]
        kept = table.rows if own.height == table.rows.height else table.rows[own["index"]]
        table.rows = kept.with_columns(own.select(new))
    if names := sorted(nameless & set(rows["model"].unique())):
        said.warnings.append(
            "A table has no model column, so its file, folder or sheet names the model: "
            f"{few(list(map(safe_name, names)), 'name')}. An input written NAME=PATH sets it."
        )


def _of_a_series(
    rows: pl.DataFrame, tables: Sequence[OpenTable], options: ReadOptions, said: Remarks
) -> pl.DataFrame:
    rows = series.without_pasted(_same_questions_numbered(rows, tables), tables, said)
    if any(name.startswith((SPARE, CONTENT)) for name in rows.columns):
        bare = rows.filter(pl.col("draw_id").is_null())
        _refuse_unexplained(repeated(bare.with_columns(draw_id=series.RUN)), tables, options)
    return rows


def _keys(table: OpenTable, at: int) -> pl.DataFrame:
    rows = table.rows
    own = [name for name in rows.columns if name.startswith(OWN) or name in _KEPT]
    keys = rows.select(pl.col(name).cast(pl.Categorical) for name in KEY if name in rows)
    keys = keys.hstack(rows.select(own).get_columns()).with_row_index()
    keys = keys.with_columns(pl.lit(at).alias(PART))
    if "draw_id" in rows:
        return keys
    cells = sorted(name for name in rows.columns if not name.startswith(OWN))
    whole = rows[WHOLE_ROW] if WHOLE_ROW in rows else rows.select(cells).hash_rows()
    return keys.with_columns(whole.alias(WHOLE_ROW), draw_id=pl.lit(None, pl.Categorical))


def _by_metric(rows: pl.DataFrame, tables: Sequence[OpenTable], said: Remarks) -> pl.DataFrame:
    """Scores that were found under different headers are never compared."""
    names = [
        plain(one.reading.metric or "") if one.reading.guessed and "score" in one.rows else None
        for one in tables
    ]
    if len(set(filter(None, names))) < 2:
        return rows
    headers = pl.Series(names, dtype=pl.String).gather(rows[PART])
    own = rows.select(
        pl.col("task").cast(pl.String),
        name=pl.coalesce(*([METRIC] if METRIC in rows else []), headers),
    )
    name = pl.col("name")
    own = own.with_columns(
        mixed=name.is_not_null() & (name.drop_nulls().n_unique().over("task") > 1)
    )
    if not own["mixed"].any():
        return rows
    found = few(own.filter("mixed")["name"].unique().sort().to_list(), "header")
    said.warnings.append(
        f"The tables' scores are under different headers ({found}), and count as separate tasks. "
        "If they are one metric, name them alike."
    )
    task = pl.when("mixed").then(pl.format("{} [metric={}]", "task", name)).otherwise("task")
    return rows.with_columns(own.select(task.cast(pl.Categorical).alias("task")))


def _same_questions_numbered(rows: pl.DataFrame, tables: Sequence[OpenTable]) -> pl.DataFrame:
    """A data set may ask a few questions twice. Reruns repeat most of them."""
    if not (parts := [at for at, one in enumerate(tables) if one.reading.by_question]):
        return rows
    nth = pl.int_range(1, pl.len() + 1).over(*CELL, PART)
    rows = rows.with_columns(nth.alias("nth"))
    again = pl.col("nth") > 1
    rare = again & (again.mean().over(*_OWNER, PART) < _RARE) & pl.col(PART).is_in(parts)
    item = (
        pl.when(rare)
        .then(pl.format("{}#{}", "item_id", "nth"))
        .otherwise(pl.col("item_id").cast(pl.String))
    )
    return rows.with_columns(item_id=item.cast(pl.Categorical)).drop("nth")


def _with_run_column(rows: pl.DataFrame, said: Remarks) -> pl.DataFrame:
    """Draw ids from columns such as `run` and `seed`, if they tell every repeat apart."""
    bare = pl.col("draw_id").is_null()
    own = [
        n for n in run_columns(rows) if rows.select((bare & pl.col(n).is_not_null()).any()).item()
    ]
    if not own:
        return rows
    size = rows.filter(bare).group_by(CELL).len()["len"].max()
    for names in (*([name] for name in own), own):
        keys = rows.with_columns(
            draw_id=pl.coalesce(
                pl.col("draw_id").cast(pl.String), pl.concat_str(names, separator="/")
            )
        )
        # Shards have ids of their own, and so has each row whose seed was drawn at random.
        most = (
            keys.filter(rows["draw_id"].is_null())
            .group_by(_OWNER)
            .agg(pl.col("draw_id").n_unique())["draw_id"]
            .max()
        )
        if (
            most == size
            and repeated(keys.drop_nulls("draw_id")).is_empty()
            and not keys["draw_id"].has_nulls()
        ):
            said.keys.update(name.removeprefix(SPARE) for name in names)
            told = " and ".join(name.removeprefix(SPARE) for name in names)
            said.notes.append(
                f"Draws are told apart by {told}. --column draw_id=NAME chooses another column."
            )
            return keys.cast({"draw_id": pl.Categorical})
    return rows


def _refuse_unexplained(
    again: pl.DataFrame, tables: Sequence[OpenTable], options: ReadOptions
) -> None:
    """A column of unknown meaning that takes its few values once for each item is no accident."""
    if again.is_empty():
        return
    table = tables[again[PART][0]]
    item = table.reading.item_column
    for column in (name for name in again.columns if name.startswith(SPARE)):
        name = column.removeprefix(SPARE)
        if name in options.ignore_settings or says.is_metric(name) or _is_of_a_draw(name):
            continue
        if _is_crossed(again, column):
            model = table.reading.model_column or FILE
            remedy = (
                f"If it names tasks, add {column_option(task=name)}; "
                f"if runs, {column_option(draw_id=name)}; "
                f"if systems, {column_option(model=f'{model}+{name}')}; "
                f"if parts of an item, {column_option(item_id=f'{item}+{name}')}."
            )
            raise LimenError(f"each item has a row for each value of {name}", remedy, table.path)
    if changing_questions(again, CELL):
        remedy = (
            f"Name the column that tells them apart, as in {column_option(task='NAME')} or "
            f"{column_option(item_id=f'{item}+NAME')}. "
            f"If they are reruns, add {column_option(draw_id=ROW)}."
        )
        raise LimenError(f"rows with the same {item} hold different questions", remedy, table.path)


def _is_crossed(again: pl.DataFrame, column: str) -> bool:
    """Whether nearly every item has its few values equally often, as by design."""
    counts = again.drop_nulls(column).group_by(*CELL, column).len()
    even = pl.col("len").min() == pl.col("len").max()
    cells = counts.group_by(CELL).agg(levels=pl.len(), even=even)
    crossed = ((pl.col("levels") > 1) & pl.col("even")).mean() >= _NEARLY_ALL
    few_values = pl.col("levels").max() >= counts[column].n_unique()
    return cells.height > 2 and bool(cells.select(crossed & few_values).item())


def _is_of_a_draw(name: str) -> bool:
    own = (
        says.RUN,
        says.WHEN,
        says.USAGE,
        *says.RESPONSES,
        r"(\w+_)?(answer|u?id|file|path|hash)|unnamed_\d+",
    )
    return says.named("|".join(own), name)


def _without_copies(rows: pl.DataFrame, tables: Sequence[OpenTable], said: Remarks) -> pl.DataFrame:
    """Honest reruns agree on many items, but hardly on all of every model's."""
    bare = rows.filter(pl.col("draw_id").is_null())
    if bare.is_empty():
        return rows
    counts = bare.group_by(_OWNER).agg(pl.len(), pl.col("item_id", WHOLE_ROW).n_unique())
    again = pl.min_horizontal(pl.col("len") - pl.col("item_id"), "item_id")
    repeating = counts.with_columns(again=again).filter(pl.col("again") > 0)
    copied = repeating.filter(pl.col(WHOLE_ROW) == pl.col("item_id"))
    if copied["again"].sum() < _FEWEST_COPIES:
        return rows
    where = few(
        sorted({tables[at].path for at in bare.join(copied, _OWNER)[PART].unique()}), "file"
    )
    if copied.height < repeating.height:
        models = few(sorted(map(safe_name, copied["model"].unique())), "model")
        if (copied["again"] >= _FEWEST_COPIES).any():
            said.warnings.append(
                f"The repeated rows of {models} in {where} are copies to the last byte, and have "
                "no draw id. They count as reruns, since other rows do differ; if they are not, "
                "remove them."
            )
        return rows
    kept = rows.filter(pl.struct(CELL).is_first_distinct() | pl.col("draw_id").is_not_null())
    said.warnings.append(
        f"{plural(rows.height - kept.height, 'row')} in {where} are copies of others to the "
        "last byte, and have no draw id, so each counts once. "
        f"If they are real reruns, add {as_flags(column_option(draw_id=ROW))}."
    )
    return kept


def _numbered(rows: pl.DataFrame, said: Remarks) -> pl.DataFrame:
    """Give rows without a draw id one, from 1: by file, and then by row order."""
    bare = rows["draw_id"].is_null()
    if not bare.any():
        return rows
    said.notes.append(NUMBERED)
    if bare.all():
        return rows.with_columns(_numbers(rows))
    ids = rows["draw_id"].cast(pl.String).scatter(bare.arg_true(), _numbers(rows.filter(bare)))
    return rows.with_columns(ids)


def _numbers(rows: pl.DataFrame) -> pl.Series:
    repeat = pl.int_range(pl.len()).over(*CELL[:3], PART)
    return draw_numbers(rows.select(*CELL[:3], run=PART, repeat=repeat))
