"""Several tables, made parts of one: each gets its model, its task and its draw ids."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from limen.document.naming import within_side
from limen.document.options import ReadOptions
from limen.readers.files import FileReading
from limen.readers.roles import plain
from limen.readers.source import Source
from limen.readers.tables.reading import (
    METRIC,
    NUMBERED,
    OWN,
    SHEET_NAME,
    SPARE,
    TOP,
    OpenTable,
    Remarks,
    TableReading,
)
from limen.table.checks import Part
from limen.table.draws import DIRECTION, KEY
from limen.table.measures import Metric
from limen.table.runs import ONE_TASK


class TableParts(NamedTuple):
    parts: list[Part]
    """Each has every key column."""
    metrics: list[Metric]
    copies: dict[str, str]
    """The path of each file that is left out, and why."""
    doubtful: dict[str, str]
    """The same for each that may hold results of its own, or may not."""
    notes: list[str]
    warnings: list[str]


def table_parts(
    files: Sequence[FileReading], options: ReadOptions, inputs: Sequence[str]
) -> TableParts:
    """Of the files that hold a table. `inputs` are the places under which they were found."""
    tables, said = [table for f in files for table in _tables_of(f)], Remarks([], [], set())
    copies, doubtful = dict[str, str](), dict[str, str]()
    if options.series:
        from limen.readers.tables.times import with_times

        with_times(tables, said)
    if tables and len(files) > 1:
        from limen.readers.tables.copies import copies_among

        copies = copies_among(tables, {f.path: f.sha256 for f in files}, said)
        doubtful = _perhaps_derived([f for f in files if f.path not in copies], inputs)
        tables = [one for one in tables if one.path not in copies and one.path not in doubtful]
    if len(tables) > 1:
        from limen.readers.tables.copies import extracts

        inside = dict(extracts(tables))
        tables = [one for one in tables if one not in inside]
        for part, whole in inside.items():
            if part.sheet:
                said.notes.append(f"The rows under {part.sheet} are copies, and count once.")
            else:
                copies[part.path] = f"all its rows are in {whole.path}"
    _with_keys(tables, options, said)
    if any(_may_have_sentinels(one.rows) for one in tables):
        from limen.readers.tables.oddities import take_sentinels_for_missing

        take_sentinels_for_missing(tables, options, said)
    metrics = [metric for one in tables for metric in _metrics(one, options)]
    parts: list[Part] = [
        (
            one.path,
            one.rows.drop(n for n in one.rows.columns if n.startswith(OWN) or n == DIRECTION),
        )
        for one in tables
    ]
    unused = {name: None for one in tables for name in one.reading.unused if name not in said.keys}
    if unused:
        names = ", ".join(name[:40] for name in list(unused)[:30])
        said.notes.append(f"Columns not used: {names}. --column ROLE=NAME maps one.")
    return TableParts(parts, metrics, copies, doubtful, said.notes, said.warnings)


def _tables_of(f: FileReading) -> Iterator[OpenTable]:
    if (rows := f.reading.table) is None:
        return
    reading = f.reading if isinstance(f.reading, TableReading) else TableReading(rows)
    sheets = rows.partition_by(SHEET_NAME) if SHEET_NAME in rows else [rows]
    for own in sheets:
        sheet = own[SHEET_NAME][0] if SHEET_NAME in own else ""
        yield OpenTable(
            f.path,
            own,
            reading,
            f.folders,
            f.model,
            not f.sha256,
            Source(f.path).stem,
            sheet,
            f.date,
        )


def _perhaps_derived(files: Sequence[FileReading], inputs: Sequence[str]) -> dict[str, str]:
    """Tables that were found, and read by guess, in the same input as files that needed none."""

    def guessed(f: FileReading) -> bool:
        own = f.reading
        if not isinstance(own, TableReading) or own.table is None:
            return False
        return own.guessed or not (f.model or "model" in own.table)

    def input_of(f: FileReading) -> str:
        return max((place for place in inputs if f.path.startswith(place)), key=len, default="")

    certain = {input_of(f): f.path for f in reversed(files) if not guessed(f)}
    return {
        f.path: (
            "it can be read only by a guess, and may repeat what the logs or tables beside it "
            "hold. To read it, name it as an input too; to leave it out, --exclude it"
        )
        for f in files
        if guessed(f) and not getattr(f.reading, "named", True) and input_of(f) in certain
    }


def _with_keys(tables: list[OpenTable], options: ReadOptions, said: Remarks) -> None:
    loose = [one for one in tables if not {"model", "task"} <= set(one.rows.columns)]
    for one in (one for one in tables if one.model):
        name = pl.lit(one.model)
        if "model" in one.rows and options.keep_systems:
            name = within_side(str(one.model), "") + pl.col("model").cast(pl.String)
        elif "model" in one.rows and (count := one.rows["model"].n_unique()) > 1:
            said.warnings.append(f"{count} models in {one.path} were all named {one.model}.")
        one.rows = one.rows.with_columns(model=name.cast(pl.Categorical))
    if any(_has_float_ids(one.rows) for one in tables):
        from limen.readers.tables.oddities import unify_ids

        unify_ids(tables, said)
    taskless = [one for one in tables if "task" not in one.rows]
    if len(taskless) > 1 or any("model" not in one.rows for one in tables):
        from limen.readers.tables.places import name_by_place

        name_by_place(tables, options, said)
    for one in (one for one in taskless if "task" not in one.rows):
        one.rows = one.rows.with_columns(task=pl.lit(ONE_TASK, pl.Categorical))
    if options.keep_systems and loose[1:]:
        from limen.readers.tables.namesakes import keep_namesakes_apart

        keep_namesakes_apart(tables, loose)
    if len(tables) == 1 and _is_one_run(tables[0]):
        tables[0].rows = tables[0].rows.with_columns(draw_id=pl.lit("1", pl.Categorical))
        said.notes.append(NUMBERED)
    elif any(options.series or one.nameless or _may_repeat(one.rows) for one in tables):
        from limen.readers.tables.repeats import tell_apart

        tell_apart(tables, options, said)
    if any((one.rows["task"] == ONE_TASK).any() for one in taskless):
        said.notes.append(
            f"A table has no task column, so all its rows are one task, named {ONE_TASK}."
        )


def _has_float_ids(rows: pl.DataFrame) -> bool:
    return bool(rows["item_id"].unique().cast(pl.String).str.ends_with(".0").any())


def _may_have_sentinels(rows: pl.DataFrame) -> bool:
    return "score" in rows and "verdict" not in rows and not rows["score"].is_between(0, TOP).all()


def _is_one_run(table: OpenTable) -> bool:
    """The usual table without draw ids, which needs no closer look."""
    rows = table.rows
    if table.nameless or table.reading.unused or "draw_id" in rows or "run_id" in rows:
        return False
    return METRIC not in rows and rows.select(KEY[:3]).hash_rows().n_unique() == rows.height


def _may_repeat(rows: pl.DataFrame) -> bool:
    return "draw_id" not in rows or any(name.startswith(SPARE) for name in rows.columns)


def _metrics(table: OpenTable, options: ReadOptions) -> Iterator[Metric]:
    """Of each task that is judged by its scores, or that states its direction."""
    rows, header = table.rows, table.reading.metric
    if header is None or ("score" not in rows and DIRECTION not in rows):
        return
    verdict, score, direction, metric = (
        pl.col(role) if role in rows else pl.lit(None, pl.Boolean).alias(role)
        for role in ("verdict", "score", DIRECTION, METRIC)
    )
    tasks = rows.group_by("task").agg(
        verdict.count(), score.count(), direction.unique().implode(), metric.first()
    )
    for task, verdicts, scores, stated, own in tasks.rows():
        name = own or header
        if scores and (options.pass_if or not verdicts):
            yield Metric(task, name, None, plain(name) == plain(options.metric or ""))
        yield from (Metric(task, name, higher) for higher in stated if higher is not None)
