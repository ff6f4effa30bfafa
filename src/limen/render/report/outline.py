"""A report's one outline: the answer, then the evidence, then the details."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from limen.core.text import plural
from limen.render import outline as o
from limen.render.figures import NONE, score
from limen.render.marks import name
from limen.render.report import reruns, standings
from limen.render.report.boards import Board
from limen.render.report.details.models import model_tables
from limen.render.report.details.pairs import pair_tables
from limen.render.report.details.task import task_tables, variance_table
from limen.render.report.findings import diagnostic_told, findings_left_out
from limen.render.report.items import items
from limen.render.report.overview import (
    COMMENT,
    PAGE,
    SCREEN,
    STATUSES,
    Overview,
    Room,
    verdict_told,
)

BOARD_SECTIONS: dict[str, tuple[Room, Callable[[Board, Room], o.Section | None]]] = {
    "Leaderboard": (SCREEN, standings.leaderboard),
    "Cost": (SCREEN, standings.usage),
    "Failures": (SCREEN, standings.failures),
    "Verdicts": (SCREEN, standings.verdicts),
    "Pairs": (PAGE, standings.pairs),
    "Runs": (PAGE, reruns.runs),
    "Flakiness": (PAGE, reruns.flakiness),
    "Reliability": (PAGE, reruns.reliability),
    "Plan": (PAGE, reruns.planning),
}
"""What is said of each task and group, by its link, with the smallest output that says it."""
_TALL_BOARD = 12
"""With more models, a screen has room for one verdict fewer."""


def report_outline(overview: Overview, room: Room) -> o.Outline:
    boards, census, tally = overview.boards, overview.report.n, overview.tally
    shown, on_page = _in_full(boards, room), room.depth == PAGE.depth
    sections = [
        *(_on_page(boards, shown, room) if on_page else _in_text(boards, shown, room)),
        items(shown, room) if on_page else None,
        _input(overview, room),
        _details(overview, shown, room) if room.depth >= COMMENT.depth else None,
    ]
    about = f"{plural(len(census.tasks), 'task')}, {plural(len(census.models), 'model')}"
    if len(boards) == 1:
        about = f"{name(boards[0].title)}: {plural(len(census.models), 'model')}, {boards[0].size}"
    return o.Outline(
        tool="limen",
        title=overview.answer,
        about=about,
        badges=[(s, f"{tally[s]:,} {s}") for s in STATUSES if tally[s] and tally.total() > 1],
        opening=list(_findings(overview.findings, room)),
        sections=list(filter(None, sections)),
        next_step=overview.next_step(shlex.quote(room.folder or "report.json")),
        page=name(f"{room.folder.rstrip('/')}/report.html") if room.folder else "",
    )


def _in_full(boards: Sequence[Board], room: Room) -> list[Board]:
    """A page has as many as keep it light. Text has all of a few, or else just the groups."""
    if room.depth < PAGE.depth:
        # A comment has room for the suite beside its few tasks, and a screen has not.
        most = room.boards + (room.depth == COMMENT.depth and boards[0].is_own_suite)
        return [board for board in boards if board.tasks or len(boards) <= most][:most]
    rows = accumulate(len(board.standings) for board in boards[: room.boards])
    return [board for board, total in zip(boards, rows, strict=False) if total <= room.models]


def _findings(found: Sequence[o.Statement], room: Room) -> Iterator[o.Element]:
    if found:
        yield o.Statements(found[: room.findings], "findings")
    if rest := found[room.findings :]:
        folded = o.Statements(rest[: room.notes]), o.More(len(rest) - room.notes, "finding")
        yield o.Fold(findings_left_out(rest), folded)


def _of_board(board: Board, room: Room, suffix: str = "") -> list[o.Section]:
    found = []
    for link, (smallest, make) in BOARD_SECTIONS.items():
        if room.depth >= smallest.depth and (section := make(board, room)):
            section.link, section.anchor = link, link.lower() + suffix
            found.append(section)
    return found


def _in_text(boards: Sequence[Board], shown: Sequence[Board], room: Room) -> Iterator[o.Section]:
    for board in shown:
        crowded = len(boards) > 1 or len(board.standings) > _TALL_BOARD
        own = room._replace(models=room.models // len(shown), key_pairs=room.key_pairs - crowded)
        tally = [o.Text(verdict_told([board]))] if boards[1:] and board.gaps[1:] else []
        yield o.Section(f"{name(board.title)}: {board.size}", [*tally, *_of_board(board, own)])
    if others := boards[len(shown) :]:
        yield o.Section("Tasks", _task_list(others, room, 0))


def _on_page(boards: Sequence[Board], shown: Sequence[Board], room: Room) -> list[o.Section]:
    if len(boards) == 1:
        return _of_board(boards[0], room)
    blocks = _task_list(boards, room, len(shown))
    if len(shown) < len(boards):
        cut = f"The first {len(shown)} have charts here; report on fewer tasks to see the others'."
        blocks.append(o.Text(cut, "hint"))
    for at, board in enumerate(shown):
        aside = f"{board.size}. {verdict_told([board]) if board.pairs else 'One model.'}"
        parts = _of_board(board, room, f"-{at}")
        blocks.append(o.Fold(name(board.title), parts, aside, f"board-{at}", open=not at))
    note = (
        "Verdicts allow for the number of tasks. A task's top gap is between its best two models."
    )
    return [o.Section("Tasks", blocks, note, "tasks", "Tasks")]


def _task_list(boards: Sequence[Board], room: Room, linked: int) -> list[o.Element]:
    def row(at: int, board: Board) -> list[str | o.Cell]:
        title, top = (
            name(board.title) + (" (group)" if board.tasks and not board.is_own_suite else ""),
            board.standings[0],
        )
        return [
            o.Cell(title, link=f"board-{at}") if at < linked else title,
            name(top.model),
            score(top.score, board.measure),
            o.Cell(board.gaps[0].claim.status, badge=True) if board.gaps else NONE,
            f"{board.tally['RESOLVED']:,} of {len(board.gaps):,}" if board.gaps else NONE,
        ]

    rows = [row(at, board) for at, board in enumerate(boards[: room.tasks])]
    table = o.Table("Tasks", ("task", "top model", "score", "top gap", "real gaps"), rows, (0, 1))
    return [table, o.More(len(boards) - room.tasks, "task")]


def _input(overview: Overview, room: Room) -> o.Section:
    report, remarks = overview.report, overview.remarks
    blocks: list[o.Element] = [
        o.Bullets([overview.read, *remarks[: room.notes]]),
        o.More(len(remarks) - room.notes, "note", "provenance.json"),
        o.Statements([diagnostic_told(one, report) for one in report.diagnostics]),
    ]
    for table in _files(overview) if room.depth == PAGE.depth else ():
        count, table.rows = len(table.rows), table.rows[: room.tasks]
        more = o.More(count - room.tasks, "row", "provenance.json")
        blocks += [o.Fold(f"{table.title} ({count:,})", [table, more])] if count else []
    if room.depth >= COMMENT.depth:
        blocks += o.Heading("To quote in a paper"), o.Quote(overview.citation())
    return o.Section("Input and checks", blocks, "", "input", "Input")


def _files(overview: Overview) -> Iterator[o.Table]:
    account = overview.account
    used = [(name(one.path), one.format, f"{one.draws:,}") for one in account.used]
    yield o.Table("Files used", ("file", "format", "draws"), used, (0, 1))
    skipped = [(name(one.path), one.reason) for one in account.skipped]
    yield o.Table("Files that gave no draws", ("file", "why"), skipped, (0, 1))
    dropped = [(name(d.model), name(d.task), d.reason, f"{d.count:,}") for d in account.dropped]
    yield o.Table("Draws left out", ("model", "task", "why", "draws"), dropped, (0, 1, 2))


def _details(overview: Overview, shown: Sequence[Board], room: Room) -> o.Section:
    limits = [o.Statement(f"`{one.code}`", one.text) for one in overview.report.scope.does_not_show]
    blocks = [o.Fold("What this report does not show", [o.Statements(limits, "scope")])]
    tasks = [board for board in shown if 0 < len(board.by_name) <= room.models]
    variance: list[o.Element] = []
    for board in tasks:
        pairs = board.pair_rulings(room.detailed_pairs // len(tasks))
        rest = [o.More(len(board.pairs) - len(pairs), "pair")] if pairs else []
        parts = {
            "Each model": model_tables(board),
            "Each pair": [*rest, *pair_tables(pairs, board.measure)],
            "The task, and its stable items": list(task_tables(board)),
        }
        folds = [o.Fold(title, own) for title, own in parts.items() if own]
        blocks += [o.Fold(name(board.title), folds)] if overview.tasks[1:] else folds
        variance += variance_table(board, f": {name(board.title)}" if overview.tasks[1:] else "")
    note = (
        "The figures behind the charts. Where they seem to differ from a verdict, they answer a "
        "narrower question: what reruns of these very items would show."
    )
    blocks += [o.Fold("Variance components", variance)] if variance else []
    return o.Section("Details", blocks, note, "details", "Details")
