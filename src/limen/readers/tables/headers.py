"""What a header says of its table, before any row is read."""

import re
from collections.abc import Iterable

from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.roles import match_roles

_ITEM = "|".join((*says.IDS, *says.QUESTIONS, "doc"))
_KNOWN = "|".join((_ITEM, says.MODEL, says.TASK, says.RUN, *says.RESPONSES))


def merit_of(names: list[str], exact: int, first: bool) -> tuple[int, int, int]:
    """Of a line as the header. `exact` of its names are roles."""
    filled = [name for name in names if name.strip()]
    if not first and exact < 2 and any(re.fullmatch(r"\s*-?[\d.,]+%?\s*", n) for n in filled):
        return 0, 0, 0  # a row, whose cells may well read `correct` or `input`
    item = any(says.named(_ITEM, name) for name in filled)
    known = sum(says.named(_KNOWN, n) or (len(n) < 30 and says.is_metric(n)) for n in filled)
    return (
        (exact if exact > 1 else 0),
        (known if item and len(filled) > 1 else 0),
        min(len(filled), 3),
    )


def has_item(names: Iterable[str], options: ReadOptions) -> bool:
    return "item_id" in options.columns or any(says.named(_ITEM, name) for name in names)


def has_outcome(names: Iterable[str], options: ReadOptions) -> bool:
    roles = match_roles(names, options)
    return not {"verdict", "score"}.isdisjoint(roles) or any(
        says.is_metric(name) and says.words(name) != "value" for name in names
    )


def holds_outcomes(names: list[str], options: ReadOptions) -> bool:
    """An item and how it went. Totals have no item, and a data set has no outcome."""
    if {"model", "verdict"} <= (roles := match_roles(names, options)).keys():
        return True
    if any(says.named(says.VERDICTS, name) for name in names) and has_responses(names):
        return True
    return has_item(names, options) and (
        has_outcome(names, options) or {"model", "item_id"} <= roles.keys()
    )


def has_responses(names: Iterable[str]) -> bool:
    return any(says.named("|".join((*says.RESPONSES, "text")), name) for name in names)


def is_summary_axis(name: str) -> bool:
    """As the first column of a table of totals is, where the others are models."""
    return says.factor_of(name) in ("task", "metric")


def may_hold_grades(names: Iterable[str], options: ReadOptions) -> bool:
    """Whether its rows are worth a look. A data set may be large."""
    hint = f"{says.MODEL}|{says.RESPONSES[0]}|prediction|label|status"
    hint += r"|eval(uation)?|(run|trial)_?\d+|[ab]"
    return bool(options.columns or options.metric or not options.require_scores) or any(
        says.is_metric(name) or says.is_model(name) or says.named(hint, name) for name in set(names)
    )
