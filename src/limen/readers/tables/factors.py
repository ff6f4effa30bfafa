"""Columns of well-known meaning that explain why an item repeats, put into its keys."""

from collections.abc import Sequence

import polars as pl

from limen.core.errors import as_flags, column_option, option
from limen.core.secrets import safe_name
from limen.document.naming import variant_name
from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.roles import FILE
from limen.readers.tables.reading import METRIC, OWN, PLACE, SPARE, OpenTable, Remarks
from limen.table.draws import KEY
from limen.table.runs import ONE_TASK, digest

CELL = list(KEY)
"""Where a table has no draw id, that is null, and an item's rows share all four."""
PART = f"{OWN}part"
"""The place of each row's table."""
_LONGEST_VALUE = 40
"""In a name. A longer one, such as a prompt, is shown as a hash."""
_MEANING = {
    "task": "tasks",
    "item_id": "items",
    "model": "systems",
    "metric": "tasks",
    "grader": "tasks",
}


def repeated(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.len().over(CELL) > 1)


def run_columns(rows: pl.DataFrame) -> list[str]:
    spare = (name for name in rows.columns if name.startswith(SPARE))
    own = [name for name in spare if says.named(says.RUN, name.removeprefix(SPARE))]
    return ["run_id", *own] if "run_id" in rows else own


def with_factors(
    rows: pl.DataFrame, tables: Sequence[OpenTable], options: ReadOptions, said: Remarks
) -> pl.DataFrame:
    kinds = {
        column: kind
        for column in rows.columns
        if column.startswith(SPARE)
        and (name := column.removeprefix(SPARE)) not in options.ignore_settings
        and (kind := "model" if says.words(name) == "prompt" else says.factor_of(name))
    }
    unnamed = all(one.nameless for one in tables) and rows["model"].n_unique() == 1
    given = {one.model for one in tables if one.model}
    # Where the prompt is the item, another way of asking does not repeat any item.
    by_prompt = any(one.reading.by_question for one in tables)
    while kinds and (
        column := _most_telling(repeated(rows), kinds) or (by_prompt and _of_each_file(rows, kinds))
    ):
        name, kind = column.removeprefix(SPARE), kinds.pop(column)
        if kind == "model" and given:
            said.warnings.append(
                f"Rows that were given one name differ in {name}, and count as repeats."
            )
        rows = _with_factor(rows, column, name, kind, unnamed, given)
        said.keys.add(name)
        unnamed &= kind != "model"
        if METRIC not in tables[0].rows:
            flag = as_flags(option("ignore_settings", name, "--ignore-setting"))
            said.notes.append(
                f"Rows of one item that differ in {name} are separate {_MEANING[kind]}. "
                f"{flag} makes them runs."
            )
    for column in (column for column in kinds if _names_other_data(rows, column)):
        name = column.removeprefix(SPARE)
        rows = _with_factor(rows, column, name, "grader", False, given)
        flag = as_flags(option("ignore_settings", name, "--ignore-setting"))
        said.keys.add(name)
        said.warnings.append(
            f"Rows with the same item id differ in {name}, so each value is a task of its own. "
            f"To pair them all the same, add {flag}."
        )
    return _with_places(rows, tables, options, said) if PLACE in rows else rows


def _varies(column: str) -> pl.Expr:
    return pl.col(column).drop_nulls().n_unique() > 1


def _names_other_data(rows: pl.DataFrame, column: str) -> bool:
    """Though no model has an item twice, one may have run another split, or had another judge."""
    name = column.removeprefix(SPARE)
    if not (says.named(says.OF_DATA, name) or says.factor_of(name) in ("grader", "metric")):
        return False
    by_model = rows.group_by("task", "model").agg(pl.col(column).drop_nulls().unique().sort())
    by_item = rows.group_by("task", "item_id").agg(_varies(column))
    own = by_model.filter(pl.col(column).list.len() > 0).unique(["task", column])
    return bool(by_item[column].any()) and own["task"].is_duplicated().any()


def _of_each_file(rows: pl.DataFrame, kinds: dict[str, str]) -> str | None:
    """A setting that is the same throughout each file, and differs between one model's files."""

    def varies(column: str, *by: str) -> bool:
        return bool(rows.group_by(by).agg(_varies(column))[column].any())

    settings = (column for column, kind in kinds.items() if kind == "model")
    return next((c for c in settings if varies(c, "model", "task") and not varies(c, PART)), None)


def _most_telling(again: pl.DataFrame, kinds: dict[str, str]) -> str | None:
    """Tasks and turns come first: a judge's or a prompt's name may only follow from them."""
    if again.is_empty():
        return None
    cells = again.group_by(CELL).agg(*map(_varies, kinds), pl.len().alias(PART))
    size, order = cells.select(pl.col(PART).max()).item(), list(says.FACTORS)

    def fits(column: str) -> bool:
        # With more values than any item has rows, it is each draw's own, as a drawn prompt is.
        levels = again.group_by("model").agg(pl.col(column).n_unique())[column]
        few = kinds[column] not in ("model", "grader") or (levels <= 2 * size).all()
        return bool(cells[column].any() and few)

    def rank(column: str) -> tuple[int, int]:
        return order.index(kinds[column]), -again.n_unique([*CELL, column])

    return min(filter(fits, kinds), key=rank, default=None)


def _with_factor(
    rows: pl.DataFrame, column: str, name: str, kind: str, unnamed: bool, given: set[str]
) -> pl.DataFrame:
    key = kind if kind in KEY else "task"
    pairs = rows.select(pl.col(key, column).cast(pl.String)).drop_nulls().unique()
    if key != "item_id":
        pairs = pairs.filter(
            pl.len().over(key) > 1, ~pl.col("model").is_in(given) if key == "model" else True
        )

    def renamed(old: str, value: str) -> str:
        value = value.strip()
        value = safe_name(value) if len(value) <= _LONGEST_VALUE else f"#{str(digest(value))[:8]}"
        if key == "item_id":
            return f"{old}/{value}"
        if unnamed if key == "model" else old == ONE_TASK and kind != "grader":
            return value if any(map(str.isalpha, value)) else f"{name}={value}"
        if old.endswith("]") and "=" in old:
            return f"{old[:-1]}, {name}={value}]"
        return variant_name(old, [(name, value)])

    pairs = pairs.with_columns(
        pl.Series("new", [renamed(*pair) for pair in pairs.rows()], pl.String)
    )
    own = rows.select(pl.col(key, column).cast(pl.String))
    new = own.join(pairs, [key, column], "left", maintain_order="left")["new"]
    if kind == "metric":
        rows = rows.with_columns(own[column].alias(METRIC))
    if key == "item_id":  # the turns of one question are not independent
        cluster = rows["cluster"].fill_null(own[key]) if "cluster" in rows else own[key]
        rows = rows.with_columns(cluster=cluster)
    return rows.with_columns(new.fill_null(own[key]).cast(pl.Categorical).alias(key))


def _with_places(
    rows: pl.DataFrame, tables: Sequence[OpenTable], options: ReadOptions, said: Remarks
) -> pl.DataFrame:
    """What no column explains, the files' names may. Tables with exact roles stay runs."""
    across = rows.filter(
        pl.col("draw_id").is_null(), _varies(PLACE).over(*CELL, *run_columns(rows))
    )
    if across.is_empty() or "file" in options.ignore_settings:
        return rows
    first, second = (tables[at] for at in across[PART].unique().sort()[:2])
    tasks = as_flags(column_option(task=FILE))
    if not (first.reading.guessed or second.reading.guessed):
        said.notes.append(
            f"{first.path} and {second.path} count as runs. If each is a task, add {tasks}."
        )
        return rows
    flag = as_flags(option("ignore_settings", "file", "--ignore-setting"))
    said.warnings.append(
        f"{first.path} and {second.path} hold the same model and items, and count as separate "
        f"systems. If they are runs, add {flag}; if tasks, {tasks}."
    )
    apart = set(rows["model"].unique()) - set(across["model"].unique())
    return _with_factor(rows, PLACE, "file", "model", False, apart)
