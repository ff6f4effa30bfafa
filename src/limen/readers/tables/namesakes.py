"""Files that have namesakes on the other side of a diff, such as math.csv and code.csv."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from limen.document.naming import within_side
from limen.readers.tables.places import meanings
from limen.readers.tables.reading import OpenTable


def keep_namesakes_apart(tables: Sequence[OpenTable], loose: Sequence[OpenTable]) -> None:
    """Be they tasks or models, each is set against its namesake, and is no rerun of its neighbour.

    `loose` tables lacked a model or a task column. By now they all have both.
    """
    places: dict[str, dict[OpenTable, str]] = {}
    for side in {str(one.model) for one in loose}:
        own = [one for one in loose if one.model == side]
        keys = {one: set(one.rows.select("model", "task").unique().rows()) for one in own}
        parts: dict[object, set[tuple[str, ...]]] = defaultdict(set)
        for one in own:
            for key in keys[one]:
                parts[key].add(meanings(one))
        if clashing := [one for one in own if any(len(parts[key]) > 1 for key in keys[one])]:
            shared = set.intersection(*(set(meanings(one)) for one in clashing))
            names = (
                "/".join(p for p in meanings(one) if p and p not in shared) for one in clashing
            )
            places[side] = dict(zip(clashing, names, strict=True))
    # An export of such a folder has the files' names as its models.
    known: dict[str, set[str]] = defaultdict(set)
    for one in tables:
        side = str(one.model)
        logged = (name.removeprefix(within_side(side, "")) for name in one.rows["model"].unique())
        known[side] |= set(places[side].values() if side in places else logged)
    for side, named in places.items():
        if any(len(known[side] & others) > 1 for other, others in known.items() if other != side):
            for one, name in named.items():
                model = pl.col("model").cast(pl.String)
                own_name = pl.when(model == side).then(pl.lit(within_side(side, name)))
                renamed = own_name.otherwise(model + f" / {name}")
                one.rows = one.rows.with_columns(model=renamed.cast(pl.Categorical))
