"""Reading a table whose columns, or whose shape, have to be worked out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from limen.core.errors import LimenError, as_flags, column_option
from limen.document.options import ReadOptions
from limen.readers import roles
from limen.readers import vocabulary as says
from limen.readers.base import Reading
from limen.readers.source import Source
from limen.readers.tables.arranging import arranged, spare_columns
from limen.readers.tables.grades import unknown_numbers
from limen.readers.tables.headers import holds_outcomes
from limen.readers.tables.layout import ColumnRoles, NoResults, layout_of
from limen.readers.tables.reading import LINE, SHEET_NAME, SPARE, TableReading
from limen.readers.tables.rows import table_reading
from limen.table.runs import few


class Sheet(NamedTuple):
    blocks: Iterable[pl.DataFrame]
    """Columns of text under their own names, and `LINE`."""
    header: list[str] | None = None
    """Where it may name a column twice."""
    name: str = ""


def read_sheets(sheets: Iterable[Sheet], source: Source | None, options: ReadOptions) -> Reading:
    """Sheets without results, such as a summary, are left out with a note."""
    read: dict[str, TableReading] = {}
    passed: dict[str, LimenError] = {}
    for sheet in sheets:
        try:
            if isinstance(reading := _read_sheet(sheet, source, options), TableReading):
                read[sheet.name] = reading
        except NoResults as error:
            passed[sheet.name] = error
    if not read:
        if passed:
            raise next(iter(passed.values()))
        return Reading(empty_because="it has no rows")
    first, tables = (
        next(iter(read.values())),
        {n: r.table for n, r in read.items() if r.table is not None},
    )
    notes = [note for one in read.values() for note in one.notes]
    if passed:
        notes.append(f"Left out, since they hold no scored items: {few(list(passed), 'sheet')}.")
    if len(read) == 1:
        return replace(first, notes=tuple(notes))
    if len({("model" in rows, "task" in rows, "draw_id" in rows) for rows in tables.values()}) > 1:
        cause = f"the sheets {few(list(read), 'sheet')} hold results under unlike columns"
        raise LimenError(
            cause, "Save the one to read as a file of its own.", source.shown if source else None
        )
    return replace(
        first,
        table=pl.concat(
            (rows.with_columns(pl.lit(name).alias(SHEET_NAME)) for name, rows in tables.items()),
            how="diagonal_relaxed",
        ),
        notes=tuple(notes),
        warnings=tuple(text for one in read.values() for text in one.warnings),
        guessed=True,
    )


def _read_sheet(sheet: Sheet, source: Source | None, options: ReadOptions) -> Reading:
    path, blocks = source.shown if source else None, iter(sheet.blocks)
    if (first := next(blocks, None)) is None:
        if not holds_outcomes(sheet.header or [], options):
            raise NoResults("it has no rows", path=path)
        return Reading()
    names = sheet.header or first.drop(LINE).columns
    if not names:
        raise NoResults("it has no columns", path=path)
    layout = layout_of(names, first, source is None or source.named, options, path)
    spare, place = spare_columns(first, layout), _place(source, sheet.name)
    chosen = _metric_column(first, spare, options)
    cells = (arranged(block, layout, spare, place, options) for block in chain([first], blocks))
    if chosen:
        cells = (block.filter(pl.col(SPARE + chosen) == options.metric) for block in cells)
    grades, unused = layout.grades, [n for n in names if n and n not in layout.used]
    header = grades.name if grades else layout.columns.get("score", ["score"])[0]
    asked = [options.metric] if options.metric and (chosen or options.metric == header) else []
    reading = table_reading(cells, [*names, *asked], asked[0] if asked else header, options, path)
    if not isinstance(reading, TableReading) or reading.table is None:
        return reading
    rows = reading.table
    if layout.columns["item_id"] == [roles.ROW]:
        owner = [key for key in ("model", "task", "draw_id", SPARE + "metric") if key in rows]
        order = pl.int_range(1, pl.len() + 1).over(owner or pl.lit(0))
        rows = rows.with_columns(item_id=order.cast(pl.String).cast(pl.Categorical))
    return replace(
        reading,
        table=rows,
        notes=(*_notes(layout, first, options), *reading.notes),
        warnings=(
            *_doubts(layout, first, options),
            *_asked_again(layout, first),
            *reading.warnings,
        ),
        guessed=bool(grades or {"item_id", "model"} & layout.taken.keys()),
        item_column="+".join(layout.columns["item_id"]),
        model_column="+".join(layout.columns.get("model", ())),
        unused=tuple(unused),
        by_question=layout.by_question,
    )


def _metric_column(sample: pl.DataFrame, spare: Sequence[str], options: ReadOptions) -> str | None:
    """In a table with a row for each metric, the column that holds the one asked for."""
    named = (name for name in spare if says.factor_of(name) in ("metric", "grader"))
    return next((n for n in named if options.metric and (sample[n] == options.metric).any()), None)


def _place(source: Source | None, sheet: str) -> dict[str, str]:
    if source is None:
        return {}
    folder = source.folders[-1] if source.folders else Path(source.path).absolute().parent.name
    return {roles.FILE: source.stem, roles.FOLDER: folder, roles.SHEET: sheet}


def _doubts(layout: ColumnRoles, sample: pl.DataFrame, options: ReadOptions) -> Iterator[str]:
    """A wrong score makes every verdict wrong, so a guess among several is no mere note."""
    if (grades := layout.grades) is None or grades.each or options.metric or grades.verdicts:
        return
    others = unknown_numbers(sample.drop(LINE, *layout.used, strict=False), options)
    if others or not says.is_metric(grades.name):
        rest = f", and not {few(others, 'other column', 8)}" if others else ""
        yield f"The column {grades.name} is taken for the score{rest}. --metric NAME settles it."


def _asked_again(layout: ColumnRoles, sample: pl.DataFrame) -> Iterator[str]:
    """Reruns that pass for items make every interval too narrow."""
    item = layout.columns["item_id"][0]
    asked = next((n for n in sample.columns if says.named(says.QUESTIONS[0], n)), item)
    if item == asked or item not in sample or "cluster" in layout.columns:
        return
    ids = sample.drop_nulls(asked).group_by(asked).agg(pl.col(item).n_unique().alias(LINE))[LINE]
    if len(ids) > 1 and (ids > 1).all():
        yield (
            f"Each {asked} comes under several ids, which count as separate items. If they are "
            f"reruns, add {as_flags(column_option(item_id=asked))}."
        )


def _notes(layout: ColumnRoles, sample: pl.DataFrame, options: ReadOptions) -> Iterator[str]:
    taken, grades = dict(layout.taken), layout.grades
    if grades and grades.each and len(grades.columns) > 1:
        each = {"draw_id": "run"}.get(grades.each, grades.each)
        yield f"A table has a column for each {each}: {few(list(grades.columns), 'column', 12)}."
    elif grades:
        taken["verdict" if grades.verdicts else "score"] = grades.name
    if taken:
        told = ", ".join(f"{name} as {role}" for role, name in taken.items())
        yield f"Columns taken by their names: {told}. --column ROLE=NAME chooses another."
    metrics = pl.DataFrame(
        [c for c in sample if c.name not in layout.used and says.is_metric(c.name)]
    )
    if not options.metric and (others := unknown_numbers(metrics, options)):
        yield f"--metric can choose another column: {few(others, 'column', 12)}."
