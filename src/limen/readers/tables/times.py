"""When each row of a series was collected: by a column, a run's id or a file's name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from limen.readers import vocabulary as says
from limen.readers.dates import dates_in, without_date
from limen.readers.naming import meaning_of
from limen.readers.tables.reading import SPARE, WHOLE_ROW, OpenTable, Remarks
from limen.table.instants import DAY, instants

_DATE = (
    r"(?i)^\s*(20\d{6}|1\d{9})(\D|\d{3}|$)|\d[-/._ ,]+(\d\d?|[a-z]{3,9})[-/._ ,]+\d|^\D+ \d+, \d"
)
_DAY_NUMBER = r"^\s*[45]\d{4}([.,]\d+)?\s*$"
"""A spreadsheet's. Under a name such as `time`, it is as likely a count of milliseconds."""
_SPELLED_DATE = r"^(\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]20\d\d|1\d{9}(\d{3}|\.\d+)?)$"
_NAMES_A_RUN = r"(run|job|batch|build|experiment|eval)(_?(id|name))?"


def time_column(columns: Iterable[pl.Series]) -> str | None:
    """The one that says most exactly when, among those that hold dates."""
    columns = list(columns)
    for pattern in says.TIMES:
        for column in (one for one in columns if says.named(pattern, one.name)):
            shape = f"{_DATE}|{_DAY_NUMBER}" if pattern != says.TIMES[-1] else _DATE
            if (column.drop_nulls().head(100).str.contains(shape).mean() or 0) > 0.5:  # type: ignore[operator]
                return column.name
    return None


def with_times(tables: Sequence[OpenTable], said: Remarks) -> None:
    """Rows without a time get one, and the tables' names lose theirs."""
    sheets = dates_in([one.sheet for one in tables])
    for one, of_sheet in zip(tables, sheets, strict=True):
        one.stem, one.sheet = without_date(one.stem, one.date), without_date(one.sheet, of_sheet)
        if "instant" not in one.rows or one.rows["instant"].has_nulls():
            _fill_times(one, of_sheet or one.date, said)
        if "instant" in one.rows:
            one.date = str(one.rows["instant"].min())
    _forget_names_of_periods(tables, said)


def _fill_times(table: OpenTable, of_name: str | None, said: Remarks) -> None:
    rows = table.rows
    spare = [
        n for n in rows.columns if n.startswith(SPARE) and says.named(_NAMES_A_RUN, n[len(SPARE) :])
    ]
    for name in (name for name in ("run_id", "draw_id", *spare) if name in rows):
        if (times := _times_in(rows[name].cast(pl.String))) is not None:
            source = f"their {name.removeprefix(SPARE)}"
            break
    else:
        if of_name is None:
            return
        times = pl.repeat(of_name, rows.height, eager=True)
        source = "the name of their file, folder or sheet"
    said.notes.append(f"Rows without a time take the date in {source}.")
    lines = pl.repeat(None, rows.height, eager=True)
    found = {"collected_at": times, "instant": instants(times, lines, table.path)}
    found = {
        name: rows[name].fill_null(own) if name in rows else own for name, own in found.items()
    }
    if WHOLE_ROW in rows:
        found[WHOLE_ROW] = rows[WHOLE_ROW] ^ times.hash()
    table.rows = rows.with_columns(**found)


def _times_in(ids: pl.Series) -> pl.Series | None:
    """If every one of these ids is a date, or holds one."""
    names = ids.drop_nulls().unique()
    if names.is_empty() or not re.search(r"\d{4}", names[0]):
        return None
    if names.str.contains(_SPELLED_DATE).all():
        return ids
    dates = dates_in(names.to_list())
    return ids.replace_strict(names, dates, default=None) if all(dates) else None


def _forget_names_of_periods(tables: Sequence[OpenTable], said: Remarks) -> None:
    """Files such as `jan.csv` and `feb.csv`, or named by a commit, follow one another in time."""
    if len(tables) < 2 or any("instant" not in one.rows for one in tables):
        return
    names = [(*one.folders, one.stem, one.sheet) for one in tables]
    days = [(one.rows["instant"] // DAY).drop_nulls().unique().to_list() for one in tables]
    for level in range(-min(map(len, names)), 0):
        by_name: dict[str, list[int]] = defaultdict(list)
        for parts, own in zip(names, days, strict=True):
            by_name[meaning_of(parts[level])] += own
        spans = sorted((min(own), max(own)) for own in by_name.values() if own)
        in_turn = all(first[1] < second[0] for first, second in pairwise(spans))
        known = any(says.is_model(name) or re.search(says.BENCHMARK, name) for name in by_name)
        if len(by_name) > 1 and in_turn and not known:
            names = [(*parts[:level], "", *parts[level:][1:]) for parts in names]
            said.notes.append("Tables that follow one another in time are one series.")
    for one, (*folders, stem, sheet) in zip(tables, names, strict=True):
        one.folders, one.stem, one.sheet = tuple(folders), stem, sheet
