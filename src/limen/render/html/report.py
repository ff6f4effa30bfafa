"""report.html: the verdicts first, then the evidence, then the details."""

from collections.abc import Callable, Iterator, Sequence

from limen.core.text import plural
from limen.render import tables
from limen.render.boards import STATUSES, Board
from limen.render.details.models import model_tables
from limen.render.details.pairs import pair_tables
from limen.render.details.task import task_tables, variance_table
from limen.render.findings import findings_left_out
from limen.render.html import reruns, standings
from limen.render.html.elements import Child, Html, el, joined
from limen.render.html.frame import (
    badge,
    data_table,
    fold,
    hint,
    left_out,
    page,
    section,
    sortable,
    statements,
    titled,
)
from limen.render.html.items import Listed, Responses, item_list, listed_items
from limen.render.marks import name
from limen.render.overview import Overview, verdict_told

_BOARDS, _MODEL_ROWS, _PAIR_ROWS = 64, 400, 600
_FINDINGS, _FINDINGS_OPEN, _LISTED = 200, 5, 1000
_PARTS: dict[str, Callable[[Board, str], Html | None]] = {
    "Verdicts": standings.verdicts,
    "Leaderboard": standings.leaderboard,
    "Pairs": standings.pairs,
    "Runs": reruns.runs,
    "Flakiness": reruns.flakiness,
    "Reliability": reruns.reliability,
    "Plan": reruns.planning,
}


def report_page(
    overview: Overview, responses_to: Callable[[Sequence[Listed]], Responses] | None = None
) -> str:
    """`responses_to` fetches the text of the listed items; without it the page holds none."""
    shown = _in_full(overview.boards)
    rows = listed_items(shown)
    parts: dict[str, Child]
    if len(overview.boards) == 1:
        parts = {label: part(shown[0], label.lower()) for label, part in _PARTS.items()}
    else:
        parts = {"Tasks": _tasks(overview.boards, shown)}
    parts["Items"] = item_list(rows, responses_to(rows) if responses_to else None)
    parts["Input"] = _input(overview)
    parts["Details"] = _details(overview, shown)
    links = [(label.lower(), label) for label, part in parts.items() if part]
    return page("limen", overview.answer, links, _opening(overview), parts.values())


def _in_full(boards: Sequence[Board]) -> list[Board]:
    """As many as keep the page light."""
    shown: list[Board] = []
    rows = 0
    for board in boards[:_BOARDS]:
        rows += len(board.standings)
        if shown and rows > _MODEL_ROWS:
            break
        shown.append(board)
    return shown


def _opening(overview: Overview) -> Html:
    first, census = overview.boards[0], overview.report.n
    if len(overview.boards) == 1:
        about = f"{name(first.title)}: {plural(len(first.standings), 'model')}, {first.size}"
        lede = first.rerun_noise
    else:
        about = f"{plural(len(census.tasks), 'task')}, {plural(len(census.models), 'model')}"
        lede = None
    tally = overview.tally
    counted = [badge(one, f"{tally[one]:,} {one}") for one in STATUSES if tally[one]]
    found = [(badge(label), text) for label, text in overview.findings[:_FINDINGS]]
    rest = overview.findings[_FINDINGS_OPEN:]
    more = (
        statements(found[_FINDINGS_OPEN:]),
        left_out(len(overview.findings) - _FINDINGS, "finding"),
    )
    return el(
        "section",
        el("p", about, cls="about"),
        el("h1", overview.answer),
        el("p", counted if tally.total() > 1 else None, el("span", lede), cls="lede"),
        statements(found[:_FINDINGS_OPEN], "findings") if found else None,
        fold(findings_left_out(rest), more) if rest else None,
        el("p", el("b", "Next: "), overview.next_step(), cls="next"),
        cls="opening",
    )


def _tasks(boards: Sequence[Board], shown: Sequence[Board]) -> Html:
    table = tables.task_list(boards[:_LISTED])

    def line(at: int, row: tables.Row) -> Html:
        task, top, score, status, real = row
        title = el("a", task, href=f"#board-{at}") if at < len(shown) else task
        return el(
            "tr",
            el("td", title, " (group)" * bool(boards[at].tasks), cls="key"),
            el("td", top, cls="key"),
            el("td", score),
            el("td", badge(status) if boards[at].gaps else status),
            el("td", real),
        )

    rows = (line(*numbered) for numbered in enumerate(table.rows))
    cut = f"The first {len(shown)} have charts here; report on fewer tasks to see the others'."
    return section(
        "tasks",
        "Tasks",
        "Each task is judged alone. The top gap is between its first and second models.",
        sortable("Tasks", table.head, table.keys, rows),
        left_out(len(boards) - _LISTED, "task"),
        hint(cut) if len(shown) < len(boards) else None,
        (_board(at, board) for at, board in enumerate(shown)),
    )


def _board(at: int, board: Board) -> Html:
    told = verdict_told([board]) if board.gaps else "One model."
    title = el("summary", el("b", name(board.title)), " ", el("span", f"{board.size}. {told}"))
    parts = (part(board, f"{label.lower()}-{at}") for label, part in _PARTS.items())
    return el("details", title, parts, cls="board", id=f"board-{at}", open=not at)


def _input(overview: Overview) -> Html:
    account = overview.account
    used = [(name(one.path), one.format, f"{one.draws:,}") for one in account.used]
    skipped = [(name(one.path), one.reason) for one in account.skipped]
    dropped = [(name(d.model), name(d.task), d.reason, f"{d.count:,}") for d in account.dropped]
    lists = (
        tables.Table("Files used", "", ("file", "format", "draws"), used, 2),
        tables.Table("Files that gave no draws", "", ("file", "why"), skipped, 2),
        tables.Table("Draws left out", "", ("model", "task", "why", "draws"), dropped, 3),
    )
    notes = overview.remarks[:_FINDINGS]
    return section(
        "input",
        "Input and checks",
        None,
        statements((badge(one.state, one.label), one.text) for one in overview.guards),
        el("ul", (el("li", one) for one in (overview.read, *notes)), cls="notes"),
        left_out(len(overview.remarks) - len(notes), "note", "provenance.json"),
        (
            fold(
                f"{one.title} ({len(one.rows):,})",
                data_table(one._replace(rows=one.rows[:_LISTED])),
                left_out(len(one.rows) - _LISTED, "row", "provenance.json"),
            )
            for one in lists
            if one.rows
        ),
        el("h3", "To quote in a paper"),
        el("blockquote", overview.citation()),
    )


def _details(overview: Overview, shown: Sequence[Board]) -> Html:
    tasks = [board for board in shown if board.models]
    limits = ((el("code", one.code), one.text) for one in overview.report.scope.does_not_show)

    def on(board: Board) -> str:
        return f": {name(board.title)}" * (len(overview.tasks) > 1)

    def folds(board: Board) -> Iterator[Html]:
        pairs = board.pair_rulings(_PAIR_ROWS // len(tasks))
        rest = left_out(len(board.gaps) - len(pairs), "pair")
        yield fold("Each model", map(titled, model_tables(board)))
        if pairs:
            yield fold("Each pair", rest, map(titled, pair_tables(pairs, board.measure)))
        if whole := joined(map(titled, task_tables(board))):
            yield fold("The task, and its stable items", whole)

    variance = (
        titled(variance_table(board)._replace(title=f"By model{on(board)}")) for board in tasks
    )
    return section(
        "details",
        "Details",
        "The figures behind the charts. Where they seem to differ from a verdict, they answer a "
        "narrower question: what reruns of these very items would show.",
        (fold(name(b.title), folds(b)) if len(overview.tasks) > 1 else folds(b) for b in tasks),
        fold("What this report does not show", statements(limits, "scope")),
        fold("Variance components", variance),
    )
