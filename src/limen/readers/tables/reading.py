"""What is known of a table once its file is read, and before it meets the other files."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from limen.readers.base import Reading

OWN = "\0"
"""It starts the name of each working column, so that none can be a user's."""
LINE = f"{OWN}line"
"""Each row's line in its file, or its position where there are no lines."""
SHEET_NAME = f"{OWN}sheet"
METRIC = f"{OWN}metric"
"""The name of each row's score, in a table of several."""
WHOLE_ROW = f"{OWN}row"
"""A hash of all the row's cells, whether they have a role or not."""
CONTENT = f"{OWN}content"
"""Followed by `question` or `target`: that text, for a sample of the items."""
PLACE = f"{OWN}place"
"""The file's name, where it alone may tell two systems of one model apart."""
SPARE = f"{OWN}spare"
"""Followed by its own name: a column without a role, which may explain why an item repeats."""
TOP = 100
"""No scale of grades goes higher."""
NUMBERED = "A table has no draw_id column, so draws are numbered by file and then by row order."


@dataclass(frozen=True, eq=False)
class TableReading(Reading):
    """Its table may lack `model` and `task` too, and may have working columns."""

    metric: str | None = None
    """The header of its scores. None where they are spelled as verdicts."""
    guessed: bool = False
    """Its items, outcomes or models are under names that are no role's."""
    named: bool = True
    """As in `Source`."""
    item_column: str = "item_id"
    model_column: str = ""
    """Both as `--column` would name them."""
    unused: tuple[str, ...] = ()
    """The columns that have no role."""
    by_question: bool = False
    """It has no ids, so each question's text stands for its item."""
    of_bodies: bool = False
    """It holds a provider's whole responses, and is named as any other log of those is."""


@dataclass(eq=False)
class OpenTable:
    """A file's table, or one sheet of it, on its way to becoming a part of the whole."""

    path: str
    rows: pl.DataFrame
    reading: TableReading
    folders: tuple[str, ...]
    model: str | None
    """As given by NAME=PATH."""
    in_memory: bool
    stem: str
    sheet: str = ""
    date: str | None = None
    """In a series, when it begins. Equal tables of other dates are no copies."""
    nameless: bool = False
    """Its model is named after its file, folder or sheet."""


class Remarks(NamedTuple):
    notes: list[str]
    warnings: list[str]
    keys: set[str]
    """The columns without a role that went into the keys."""
