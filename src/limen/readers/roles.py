"""Which of a table's columns plays which role, by its exact name or the user's word."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from limen.core.errors import LimenError
from limen.document.options import ReadOptions
from limen.table.draws import (
    DETAILS,
    DIRECTION,
    KEY,
    LABEL_PREFIX,
    LONG,
    MISREAD,
    OPTIONAL,
    SIGNALS,
)
from limen.table.export import MARKS

ROLES = (*KEY, "verdict", *(name for name in OPTIONAL if name != "instant"), DIRECTION)
EXTRAS = (
    *("task_weight", MISREAD, "failure_kind", "item_name", "passage", "run_id", "finish_reason"),
    *("input_tokens", "output_tokens", "cost", "latency", "human", "greedy", *LONG),
)
"""Roles with everyday names. A column of such a name that holds something else is left alone."""
FILE, FOLDER, SHEET, ROW, HEADER, NONE = "@file", "@folder", "@sheet", "@row", "@header", "@none"
"""What a role may be mapped to in place of a column."""
NOT_COLUMNS = (FILE, FOLDER, SHEET, ROW, HEADER, NONE)


@lru_cache(1024)
def plain(name: str) -> str:
    """A header without the differences that people's typing makes: `Item ID` is `item_id`."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


class NoModelColumn(LimenError):
    """A table does not say whose rows it holds."""


def checked_columns(columns: Mapping[str, str]) -> dict[str, str]:
    for role in columns:
        if not is_role(plain(role)):
            remedy = f"Choose from: {', '.join(ROLES)}, {LABEL_PREFIX}NAME."
            raise LimenError(f"there is no column role {role!r}", remedy)
    return {plain(role): name for role, name in columns.items()}


def is_role(name: str) -> bool:
    return name in ROLES or (name.startswith(LABEL_PREFIX) and name != LABEL_PREFIX)


def columns_called(typed: str, names: Iterable[str]) -> list[str]:
    return [n for n in names if n == typed] or [n for n in names if plain(n) == plain(typed)]


def match_roles(names: Iterable[str], options: ReadOptions) -> dict[str, list[str]]:
    """The columns that answer to each role. A declared role hides a column of its own name."""
    names = list(names)
    declared = dict(options.columns)
    metric = options.metric
    if metric and not {"verdict", "score"} & set(declared) and plain(metric) in map(plain, names):
        declared["verdict" if plain(metric) == "verdict" else "score"] = metric
    found = {role: own for role, name in declared.items() if (own := columns_called(name, names))}
    taken = set(found) | {role for role, name in declared.items() if is_composed(name, names)}
    taken |= {plain(name) for own in found.values() for name in own}.intersection(EXTRAS)
    if "score" in found and "verdict" not in found and options.metric == declared["score"]:
        taken.add("verdict")
    if "score" in found and plain(declared["score"]) == "verdict":
        taken.add("verdict")
    for name in names:
        if (role := plain(name)) not in taken and (is_role(role) or role in MARKS):
            found.setdefault(role, []).append(name)
    return found


def is_composed(typed: str, names: Iterable[str]) -> bool:
    """As `question_id+turn` and `@file` are."""
    return not columns_called(typed, names) and (typed in NOT_COLUMNS or "+" in typed)


def outcome_roles(options: ReadOptions) -> set[str]:
    return {"verdict", "score", *(() if options.require_scores else ("text", *SIGNALS))}


def looks_like_draws(names: Iterable[str], options: ReadOptions) -> bool:
    roles = match_roles(names, options)
    return "item_id" in roles and not outcome_roles(options).isdisjoint(roles)


def is_plain(names: list[str], options: ReadOptions) -> bool:
    """Whether every column has a role, so that there is nothing to work out."""
    found = match_roles(names, options)
    used = {name for own in found.values() for name in own}
    shows_items = not {"prompt", "target"}.isdisjoint(found)
    return (
        looks_like_draws(names, options)
        and found.keys() >= options.columns.keys()
        and used.issuperset(filter(None, names))
        and (not shows_items or found.keys() >= {"task", "draw_id"})
    )


def assign_roles(names: list[str], options: ReadOptions, path: str | None) -> dict[str, str]:
    """One column for each role that is found and wanted."""
    found = match_roles(names, options)
    for role, matches in found.items():
        if len(matches) > 1 and role not in EXTRAS:
            raise LimenError(f"{len(matches)} columns are named {role}", "Rename one.", path)
    return {role: own[0] for role, own in found.items() if len(own) == 1 and wanted(role, options)}


def wanted(role: str, options: ReadOptions) -> bool:
    return options.details or role not in DETAILS or role in ("error", "prompt")
