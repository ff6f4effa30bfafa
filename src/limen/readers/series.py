"""The files of a series: a date in a file's path is its time, and no part of any name."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from msgspec import structs

from limen.readers.dates import dates_in, without_date
from limen.readers.files import FileReading
from limen.readers.source import Source
from limen.table.runs import Run

_LATEST_START = 3 * 86_400
"""Seconds after the date in its name at which a run may begin."""


def dated(files: Sequence[FileReading]) -> list[FileReading]:
    used = [f for f in files if f.reading.draws]
    found = dates_in([f.path for f in used])
    if len(set(found)) == 1:  # it may be that of a folder above the input
        found = dates_in(["/".join((*f.folders, Source(f.path).name)) for f in used])
    dates = {f: date for f, date in zip(used, found, strict=True) if not _is_earlier(date, f)}
    return [_dated(f, dates.get(f)) for f in files]


def _is_earlier(date: str | None, f: FileReading) -> bool:
    """A date well before a file's own times is a model's, as in `gpt-4o-2024-08-06.csv`."""
    rows = f.reading.table
    times = [_seconds(run.started) for run in f.reading.runs if run.started]
    if rows is not None and "instant" in rows:
        times += (rows["instant"].drop_nulls().bottom_k(1) / 1e6).to_list()
    return date is not None and bool(times) and _seconds(date) < min(times) - _LATEST_START


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def _dated(f: FileReading, date: str | None) -> FileReading:
    def bare(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(without_date(name, date) for name in names)

    def timed(run: Run) -> Run:
        return run.changed(
            model=without_date(run.model, date) if run.model_guessed else run.model,
            folders=run.folders and bare(run.folders),
            started=run.started or date,
        )

    reading = replace(f.reading, runs=tuple(map(timed, f.reading.runs)))
    return structs.replace(f, reading=reading, folders=bare(f.folders), date=date)
