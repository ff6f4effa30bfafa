"""report.md, for a pull-request comment or a step summary."""

from collections.abc import Iterator

from limen.core.text import plural
from limen.render import tables
from limen.render.boards import Board
from limen.render.details.models import model_tables
from limen.render.details.pairs import pair_tables
from limen.render.details.task import variance_table
from limen.render.findings import findings_left_out
from limen.render.marks import name
from limen.render.markup import bullets, folded, grid, inline, within_comment
from limen.render.overview import Overview, verdict_told
from limen.render.tables import Table

_MODELS, _PAIRS, _BOARDS, _TASKS, _FINDINGS, _REMARKS, _DETAILED_PAIRS = 30, 6, 3, 60, 10, 12, 15


def report_markdown(overview: Overview) -> str:
    return within_comment(_blocks(overview))


def _blocks(overview: Overview) -> Iterator[str]:
    yield f"## limen: {inline(overview.answer)}"
    shown, rest = overview.findings[:_FINDINGS], overview.findings[_FINDINGS:]
    yield bullets([f"**{label}** {inline(text)}" for label, text in shown])
    yield f"And {findings_left_out(rest)}." if rest else ""
    many = len(overview.boards) > _BOARDS
    in_full = [board for board in overview.boards if board.tasks or not many][:_BOARDS]
    for board in in_full:
        yield from _board(board, len(overview.boards) > 1)
    if others := overview.boards[len(in_full) :]:
        yield from ("### Tasks", table(tables.task_list(others[:_TASKS])))
        yield _more(len(others) - _TASKS, "task")
    yield f"**Next:** {inline(overview.next_step())}"
    yield "### Input and checks"
    guards = [f"{guard.label}: {guard.text}." for guard in overview.guards]
    yield bullets(map(inline, (overview.read, *overview.remarks[:_REMARKS], *guards)))
    yield _more(len(overview.remarks) - _REMARKS, "note")
    yield folded("Cite", [f"    {overview.citation()}"])
    detailed = [board for board in in_full if board.models and len(board.models) <= _MODELS]
    limits = (f"`{one.code}` {inline(one.text)}" for one in overview.report.scope.does_not_show)
    yield folded("What this report does not show", [bullets(limits)])
    for board in detailed:
        pairs = pair_tables(board.pair_rulings(_DETAILED_PAIRS), board.measure)[:3]
        parts = [part for one in (*model_tables(board)[:2], *pairs) for part in _titled(one, board)]
        yield folded("Details", [*parts, _more(len(board.gaps) - _DETAILED_PAIRS, "pair")])
    for board in detailed:
        yield folded("Variance components", _titled(variance_table(board), board))


def _board(board: Board, with_tally: bool) -> Iterator[str]:
    yield f"### {inline(name(board.title))}: {board.size}"
    yield table(tables.leaderboard(board, _MODELS))
    yield _more(len(board.standings) - _MODELS, "model")
    tally = verdict_told([board]) if with_tally and len(board.gaps) > 1 else None
    yield inline(" ".join(filter(None, (board.rerun_noise, tables.reliability_told(board), tally))))
    shown = board.telling(_PAIRS)
    yield bullets(f"**{gap.status}** {inline(gap.told)}" for gap in shown)
    yield _more(len(board.gaps) - len(shown), "pair")


def _more(count: int, noun: str) -> str:
    return f"The full report has {plural(count, f'more {noun}')}." if count > 0 else ""


def _titled(one: Table, board: Board) -> list[str]:
    title = f"**{one.title}** on {inline(name(board.title))}."
    if reason := one.all_unavailable:
        return [f"{title} {inline(reason)}."]
    return [f"{title} {inline(one.note)}", table(one)]


def table(one: Table) -> str:
    on_left = [at < one.keys or label == "model" for at, label in enumerate(one.head)]
    return grid(one.head, on_left, one.rows)
