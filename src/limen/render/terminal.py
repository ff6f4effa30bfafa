"""A report's summary, for one screen of a terminal."""

import shlex
from collections.abc import Iterable, Iterator
from unicodedata import east_asian_width

from limen.core.text import plural
from limen.render import tables
from limen.render.boards import BLOCKED, Board
from limen.render.findings import BLOCKING, findings_left_out
from limen.render.marks import dressed, name, plain
from limen.render.overview import Overview, verdict_told

_MODELS, _TASKS, _BOARDS, _FINDINGS, _REMARKS = 30, 12, 2, 5, 4
_LABEL = 14
_GLUE = "\0"
"""A space at which no line breaks. Printable text never holds it."""
_BOLD, _DIM, _RED, _YELLOW, _BLUE = "1", "2", "1;31", "1;33", "1;36"
_COLOURS = {"RESOLVED": _BLUE, "UNRESOLVED": _BOLD, **dict.fromkeys((BLOCKED, *BLOCKING), _RED)}


def summary_text(
    overview: Overview, folder: str | None = None, width: int = 80, colour: bool = False
) -> str:
    """`folder` is where the report's files are, if they were written."""
    screen = _Screen(max(width, 40), colour)
    many = len(overview.boards) > _BOARDS
    in_full = [board for board in overview.boards if board.tasks or not many][:_BOARDS]
    blocks = [
        screen.wrap(overview.answer, style=_BOLD),
        _read(screen, overview),
        *(_board(screen, board, len(in_full), len(overview.boards) > 1) for board in in_full),
        _tasks(screen, overview.boards[len(in_full) :]),
        _findings(screen, overview),
        _next(screen, overview, folder),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


class _Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.width, self.colour = width, colour

    def paint(self, text: str, style: str | None) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style else text

    def wrap(self, sentence: str, indent: int = 0, style: str | None = None) -> list[str]:
        room = self.width - indent

        def whole(text: str) -> str:
            return text.replace(" ", _GLUE) if _columns(text) < room - 2 else text

        text = dressed(sentence, _glued_p_values, whole, lambda typed: whole(f"`{typed}`"))
        lines = (line.replace(_GLUE, " ") for line in _wrapped(text, room))
        return [" " * indent + self.paint(line, style) for line in lines]

    def after(self, start: str, sentence: str, style: str | None = None) -> list[str]:
        """The sentence hangs to the right of `start`."""
        first, *rest = self.wrap(sentence, len(start))
        return [self.paint(start, style) + first[len(start) :], *rest]

    def labelled(self, label: str, sentence: str, style: str | None) -> list[str]:
        return self.after(label.ljust(_LABEL), sentence, style)

    def table(self, head: tables.Row, rows: Iterable[tables.Row]) -> Iterator[str]:
        """Figures to the right, and a last column of names that may wrap."""
        every = [head, *rows]
        widths = [max(map(len, column)) for column in zip(*every, strict=True)]
        for row in every:
            start = "".join(f"{cell:>{n}}  " for cell, n in zip(row[:-1], widths, strict=False))
            if row is head:
                yield self.paint(start + row[-1], _DIM)
            elif self.width - len(start) < 20:
                yield from (start.rstrip(), *self.wrap(row[-1], 4))
            else:
                yield from self.after(start, row[-1])


def _read(screen: _Screen, overview: Overview) -> Iterator[str]:
    told = overview.remarks[:_REMARKS]
    if rest := len(overview.remarks) - len(told):
        told.append(f"report.html has {plural(rest, 'more note')}.")
    yield from screen.wrap(" ".join((overview.read, *told)))


def _board(screen: _Screen, board: Board, beside: int, with_tally: bool) -> Iterator[str]:
    yield from screen.wrap(f"{name(board.title)}: {board.size}", style=_BOLD)
    table = tables.leaderboard(board, _MODELS // beside)
    yield from screen.table(table.head, table.rows)
    rest = len(board.standings) - len(table.rows)
    notes = [
        f"report.html has {plural(rest, 'more model')}." if rest else None,
        board.rerun_noise,
        tables.reliability_told(board),
        verdict_told([board]) if with_tally and len(board.gaps) > 1 else None,
    ]
    yield from (line for note in notes if note for line in screen.wrap(note))
    shown = board.telling(2 if with_tally or len(board.standings) > 12 else 3)
    for gap in shown:
        yield ""
        style = _COLOURS.get(gap.status, _YELLOW)
        first, *more = screen.wrap(f"{gap.status}: {gap.told}", 2)
        yield from (screen.paint(gap.status, style) + first[2 + len(gap.status) :], *more)
    if rest := len(board.gaps) - len(shown):
        yield screen.paint(f"  ... and {plural(rest, 'more pair')}.", _DIM)


def _tasks(screen: _Screen, boards: list[Board]) -> Iterator[str]:
    if not boards:
        return
    table = tables.task_list(boards[:_TASKS])
    rows = [(*row[2:], f"{row[0]}: {row[1]}") for row in (table.head, *table.rows)]
    yield from screen.table(rows[0], rows[1:])
    if rest := len(boards) - len(table.rows):
        yield screen.paint(f"  ... and {plural(rest, 'more task')}.", _DIM)


def _findings(screen: _Screen, overview: Overview) -> Iterator[str]:
    for label, text in overview.findings[:_FINDINGS]:
        yield from screen.labelled(label, text, _COLOURS.get(label, _YELLOW))
    if rest := overview.findings[_FINDINGS:]:
        yield from screen.labelled("", f"... and {findings_left_out(rest)}.", None)
    for guard in overview.guards:
        yield from screen.labelled(guard.label, guard.text, _DIM)


def _next(screen: _Screen, overview: Overview, folder: str | None) -> Iterator[str]:
    step = overview.next_step(shlex.quote(folder)) if folder else overview.next_step()
    yield from screen.labelled("Next", step, _BOLD)
    if folder:
        # One piece, however long, so that it can be clicked or copied.
        page = plain(name(f"{folder.rstrip('/')}/report.html"))
        yield screen.paint("Evidence".ljust(_LABEL), _BOLD) + page


def _glued_p_values(text: str) -> str:
    return text.replace("p = ", f"p{_GLUE}={_GLUE}").replace("p < ", f"p{_GLUE}<{_GLUE}")


def _wrapped(text: str, width: int) -> list[str]:
    """Greedy lines of at most `width` columns. Unlike textwrap, it counts wide letters twice."""
    lines: list[str] = []
    line = None
    for word in text.split(" "):
        if line is not None and _columns(f"{line} {word}") <= width:
            line = f"{line} {word}"
            continue
        lines += [] if line is None else [line]
        while _columns(word) > width:
            cut = next(n for n in range(width, 0, -1) if _columns(word[:n]) <= width)
            lines.append(word[:cut])
            word = word[cut:]
        line = word
    return [*lines, line or ""]


def _columns(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text))
