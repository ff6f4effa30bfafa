"""A diff's sides, written the short way."""

from pathlib import Path

import polars as pl
from tables import table

STEADY = "111 " * 80 + "000 " * 20


def side(model="app", **tasks):
    """Each task is a string of items, as for `table`."""
    return pl.concat(table(task, **{model: items}) for task, items in tasks.items())


def suite(count=4, **tasks):
    return side(**{f"t{at}": STEADY for at in range(count)} | tasks)


def fallen(items, marks="000"):
    return f"{marks} " * items + STEADY[4 * items :]


def saved(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rows.write_csv(path)
    return path


def first(found):
    return found.document.outcomes[0]
