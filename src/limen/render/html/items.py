"""The list of flaky, moved and grader-defect items."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from limen.document import phrases
from limen.document.flakiness import FlakyItem
from limen.render import tables
from limen.render.boards import Board
from limen.render.html.elements import Child, Html, el
from limen.render.html.frame import cell, fold, hint, quoted, section, sortable
from limen.render.marks import name, names

_ROWS, _MOVED_PAIRS = 2000, 6
_KINDS = ("flaky", "moved", "grader")


class Listed(NamedTuple):
    kind: str
    task: str
    item: str
    models: tuple[str, ...]
    """Whose responses show it."""
    evidence: str
    size: str


class Response(NamedTuple):
    """A response's text, which no document holds."""

    draws: Sequence[str]
    """The draws that gave it."""
    outcome: str
    text: str


Responses = Mapping[tuple[str, str, str], Sequence[Response]]
"""By task, item and model."""


def listed_items(boards: Sequence[Board]) -> list[Listed]:
    tasks = [board for board in boards if board.models]
    kinds = (_flaky, _moved, _defects)
    share = _ROWS // max(len(tasks) * len(kinds), 1)
    return [row for board in tasks for kind in kinds for row in islice(kind(board), share)]


def _defects(board: Board) -> Iterator[Listed]:
    for one in board.models:
        model = one.scope_key.model
        told = f"{name(model)}: the same response both passed and failed"
        for item in one.grader_defect.ids or ():
            yield Listed("grader", board.title, item, (model,), told, tables.NONE)


def _moved(board: Board) -> Iterator[Listed]:
    measure = board.measure
    for gap in board.telling(_MOVED_PAIRS):
        ruling, models = gap.pair.ruling, (gap.ahead, gap.behind)
        for one in ruling.moved.items if ruling and ruling.moved else ():
            scores = (one.score_a, one.score_b)[:: gap.way]
            shown = (phrases.amount(s, measure) if measure.graded else f"{s:.0%}" for s in scores)
            told = ", ".join(f"{name(who)} {s}" for who, s in zip(models, shown, strict=True))
            told += f" (q = {one.q_value:.2g})" if one.discovered else " (within chance)"
            size = tables.figure(abs(one.score_a - one.score_b), 2)
            yield Listed("moved", board.title, one.item_id, models, told, size)


def _flaky(board: Board) -> Iterator[Listed]:
    for item in board.flaky_items:
        mixed = _mixed(board, item)
        who, passes, draws = mixed[0]
        told = f"{name(who)} passed {passes:,} of {draws:,}"
        told += f"; flaky for {len(mixed):,} models" * (len(mixed) > 1)
        yield Listed("flaky", board.title, item.item_id, (who,), told, f"{item.mean_flakiness:.2f}")


def _mixed(board: Board, item: FlakyItem) -> list[tuple[str, int, int]]:
    """The models that flip on an item, the most evenly split first."""
    cells = zip(board.column, item.passes, item.draws, strict=True)
    return sorted((c for c in cells if 0 < c[1] < c[2]), key=lambda c: abs(c[1] / c[2] - 0.5))


def item_list(rows: Sequence[Listed], responses: Responses | None) -> Html | None:
    if not rows:
        return None
    with_task = len({row.task for row in rows}) > 1

    def line(row: Listed) -> Html:
        return el(
            "tr",
            cell(row.kind, True),
            cell(name(row.task), True) if with_task else None,
            cell(name(row.item), True),
            el("td", row.evidence, _quoted(row, responses) if responses else None, cls="key wide"),
            cell(row.size),
        )

    present = [kind for kind in _KINDS if any(row.kind == kind for row in rows)]
    choices = [el("option", "every kind", value=""), *(el("option", kind) for kind in present)]
    controls = el(
        "div",
        el("input", type="search", placeholder="Item or model", aria_label="Filter"),
        el("select", choices, aria_label="Kind"),
        el("output", aria_live="polite"),
        cls="controls",
        data_filters="item-table",
        hidden=True,
    )
    head = ("kind", *["task"] * with_task, "item", "evidence", "size")
    note = (
        "The leading items of each kind. Size is the chance that two draws disagree for a flaky "
        "item, and the difference in score for one that moved between two models."
    )
    privacy = (
        "This page holds no response text. To embed it, report again with --with-text."
        if responses is None
        else "This page holds response text. Check it before you share the file."
        if responses
        else "The logs hold no response text for these items."
    )
    table = sortable("Items", head, len(head) - 1, map(line, rows), "item-table")
    return section("items", "Items to look at", note, controls, table, hint(privacy))


def _quoted(row: Listed, responses: Responses) -> Child:
    quotes = [
        (hint(name(model), f", draw {names(one.draws)}: {one.outcome}"), quoted(one.text))
        for model in row.models
        for one in responses.get((row.task, row.item, model), ())
    ]
    return fold("Responses", quotes) if quotes else None
