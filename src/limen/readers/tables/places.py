"""Tasks and models for tables that name none, from their folders, files and sheets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from limen.core.errors import LimenError, as_flags, column_option, option
from limen.document.naming import variant_name
from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.naming import Nameless, meaning_of, names_from_folders
from limen.readers.roles import FILE, FOLDER, NONE, SHEET, NoModelColumn
from limen.readers.tables.items import Items, grouped
from limen.readers.tables.reading import PLACE, SPARE, OpenTable, Remarks
from limen.table.runs import ONE_TASK, few

Names = list[str]
"""One for each `_Place`."""
_MOST_WORDS = 4
"""Of a task's name, at one end of a file's."""


class _Place(NamedTuple):
    """The tables whose names differ only as those of runs do."""

    parts: tuple[str, ...]
    tables: list[OpenTable]
    items: Items
    models: set[str]


def meanings(table: OpenTable) -> tuple[str, ...]:
    """Of its folders, its file's name and its sheet's."""
    return tuple(map(meaning_of, (*table.folders, table.stem, table.sheet)))


def name_by_place(tables: Sequence[OpenTable], options: ReadOptions, said: Remarks) -> None:
    nameless = [one for one in tables if "model" not in one.rows]
    for one in () if options.series else nameless:
        if one.in_memory or not (options.require_scores or one.reading.of_bodies):
            remedy = (
                f"Add {column_option(model='NAME')}. "
                f"For a table of one model, {option('model_name', 'NAME')} will do."
            )
            raise NoModelColumn(
                "there is no column for model", remedy, None if one.in_memory else one.path
            )
    taskless = [one for one in tables if "task" not in one.rows and not one.in_memory]
    if len(taskless) > 1 and options.columns.get("task") != NONE:
        _name_tasks(taskless, options, said)
    for one, name in zip(nameless, names_from_folders(list(map(_nameless, nameless))), strict=True):
        one.rows, one.nameless = one.rows.with_columns(model=pl.lit(name, pl.Categorical)), True


def _nameless(table: OpenTable) -> Nameless:
    tasks = table.rows["task"].unique().to_list() if "task" in table.rows else []
    parts = meanings(table)
    if len(tasks) == 1:
        own = re.compile(rf"(?i)(?<![a-z0-9]){re.escape(tasks[0])}(?![a-z0-9])")
        parts = tuple(
            "" if part == meaning_of(tasks[0]) else meaning_of(own.sub("", part)) for part in parts
        )
    *folders, stem, sheet = ("", "") if table.in_memory else parts
    return Nameless(sheet or stem, "", (*folders, stem if sheet else ""))


def _name_tasks(tables: Sequence[OpenTable], options: ReadOptions, said: Remarks) -> None:
    alike: dict[tuple[str, ...], list[OpenTable]] = defaultdict(list)
    for one in tables:
        alike[meanings(one)].append(one)
    places = [_Place(parts, own, Items.of(own), _models(own)) for parts, own in alike.items()]
    exact = all("model" in one.rows and not (one.reading.guessed or one.model) for one in tables)
    names = _tasks(places, exact) if len(places) > 1 else None
    if names:
        said.notes.append(
            "Tables have no task column, so their files, folders or sheets name the tasks: "
            f"{few(sorted(set(names)), 'task')}. "
            f"{as_flags(column_option(task=NONE))} makes them one."
        )
    by_task: dict[str, list[_Place]] = defaultdict(list)
    for place, name in zip(places, names or [ONE_TASK] * len(places), strict=True):
        by_task[name].append(place)
    for name, own in by_task.items():
        if not _split_by_data([one for place in own for one in place.tables], name, said):
            _mark_variants(own, options)


def _models(tables: Sequence[OpenTable]) -> set[str]:
    return {name for one in tables if "model" in one.rows for name in one.rows["model"].unique()}


def _tasks(places: list[_Place], exact: bool) -> Names | None:
    """`exact` tables that share their ids are runs of one task, unless they plainly are not."""
    items, named = [place.items for place in places], all(place.models for place in places)
    readings = sorted(_readings(places), key=lambda names: (len(set(names)), -len("".join(names))))
    groups = grouped(items, (lambda a, b: a.agree(b) is not False) if exact else Items.overlap)
    if len(set(groups)) > 1:
        return next((names for names in readings if _follows(names, groups, not named)), None)
    if any(items[0].agree(other) for other in items[1:]) or not items[0].are_counted:
        return None
    known = [re.search(says.BENCHMARK, "/".join(reversed(place.parts))) for place in places]
    benchmarks = [found[0] for found in known if found]
    if (
        len(benchmarks) == len(places)
        and len(set(benchmarks)) > 1
        and (not exact or _clash(places))
    ):
        return benchmarks
    if exact or _explained_by_a_column(places):
        return None
    sizes = grouped(items, lambda a, b: a.ids == b.ids)
    if named:
        fitting = (names for names in readings if _clash(places) and _parts_models(names, places))
        found = next(fitting, None)
        return found if found and (len(set(sizes)) > 1 or _is_full(found, places)) else None
    return _of_a_grid(places, sizes)


def _readings(places: list[_Place]) -> Iterator[Names]:
    """The ways to take a task's name from each place: one level of it, or an end of its file's."""
    depth = min(len(place.parts) for place in places)
    found = [[place.parts[-level] for place in places] for level in range(1, depth + 1)]
    for count in range(1, _MOST_WORDS + 1):
        words = rf"[^_\-/ ]+(?:[_\-/ ]+[^_\-/ ]+){{{count - 1}}}"
        for form in (rf"^{words}(?=[_\-/ ])", rf"(?<=[_\-/ ]){words}$"):
            found.append([end[0] if (end := re.search(form, p.parts[-2])) else "" for p in places])
    for names in found:
        own = zip(names, places, strict=True)
        of_models = any(says.is_model(name) or name in place.models for name, place in own)
        if all(names) and len(set(names)) > 1 and not of_models:
            yield names


def _follows(names: Names, groups: list[int], exactly: bool) -> bool:
    """Each name is of one set of items and, if `exactly`, each set has one name."""
    pairs = len(set(zip(names, groups, strict=True)))
    return pairs == len(set(names)) and (not exactly or pairs == len(set(groups)))


def _clash(places: Sequence[_Place]) -> bool:
    """Whether a model has rows in two of them."""
    return max(Counter(m for place in places for m in place.models).values(), default=0) > 1


def _parts_models(names: Names, places: list[_Place]) -> bool:
    """Whether each model is in only one place of each name."""
    pairs = [(name, m) for name, place in zip(names, places, strict=True) for m in place.models]
    return len(pairs) == len(set(pairs))


def _is_full(names: Names, places: list[_Place]) -> bool:
    """Whether each name has several models, as a task has and a model's variant seldom does."""
    counts = Counter(name for name, place in zip(names, places, strict=True) for _ in place.models)
    return min(counts.values()) > 1


def _explained_by_a_column(places: list[_Place]) -> bool:
    """As where each file has its own temperature, or its own run number."""
    values: dict[str, set[frozenset[str]]] = defaultdict(set)
    for rows in (one.rows for place in places for one in place.tables):
        for name in rows.columns:
            own = name.removeprefix(SPARE)
            tells = says.factor_of(own) == "model" or says.named(says.RUN, own)
            if tells and (name != own or name in ("draw_id", "run_id")):
                values[name].add(frozenset(rows[name].unique()))
    return any(len(own) > 1 and not frozenset.intersection(*own) for own in values.values())


def _of_a_grid(places: list[_Place], sizes: list[int]) -> Names | None:
    """Of files in folders, or sheets in files, one level is the tasks and one the models."""
    level = -1 if any(place.parts[-1] for place in places) else -2
    inner = [place.parts[level] for place in places]
    outer = [next(filter(None, reversed(place.parts[:level])), "") for place in places]
    if not all(1 < len(set(names)) < len(places) and all(names) for names in (inner, outer)):
        return None
    for names, others in ((inner, outer), (outer, inner)):
        if any(map(says.is_model, others)) and not any(map(says.is_model, names)):
            return names
    for names in (inner, outer):
        if len(set(sizes)) > 1 and _follows(names, sizes, exactly=False):
            return names
    near, far = (FILE, FOLDER) if level == -2 else (SHEET, FILE)
    either = " or ".join(f"({few(sorted(set(names)), 'name')})" for names in (outer, inner))
    cause = f"either {either} could be the models"
    flags = column_option(model=far, task=near), column_option(model=near, task=far)
    raise LimenError(cause, f"For the first, add {flags[0]}; for the second, {flags[1]}.")


def _split_by_data(tables: list[OpenTable], task: str, said: Remarks) -> bool:
    groups = grouped([Items.of([one]) for one in tables], lambda a, b: a.agree(b) is not False)
    order = sorted(set(groups))
    for one, group in zip(tables, groups, strict=True):
        name = variant_name(task, [("data", order.index(group) + 1)]) if group else task
        one.rows = one.rows.with_columns(task=pl.lit(name, pl.Categorical))
    if len(order) > 1:
        said.warnings.append(
            f"{tables[0].path} and {tables[order[1]].path} hold other questions under the same "
            "ids, and count as separate tasks unless you add --ignore-setting data."
        )
    return len(order) > 1


def _mark_variants(places: list[_Place], options: ReadOptions) -> None:
    """One model in files with unlike names is two systems, unless a column says why."""
    if options.model_name or not _clash(places):
        return
    shared = set.intersection(*(set(place.parts) for place in places))
    for place in places:
        name = "/".join(part for part in place.parts if part not in shared) or place.tables[0].stem
        for one in (one for one in place.tables if not one.model):
            one.rows = one.rows.with_columns(pl.lit(name, pl.Categorical).alias(PLACE))
