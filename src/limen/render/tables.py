"""Tables that any output can draw, and the way that figures are written in them."""

from collections.abc import Sequence
from typing import NamedTuple

from limen.document import phrases
from limen.document.base import Counted, Section
from limen.document.claim import RankRange
from limen.document.measure import PASS_RATE, Measure
from limen.render.boards import Board
from limen.render.marks import name

NONE = "-"
Row = tuple[str, ...]


class Table(NamedTuple):
    title: str
    note: str
    head: Row
    rows: Sequence[Row]
    """A short row's last cell stands for all the rest."""
    keys: int = 1
    """The leading columns that hold names."""

    @property
    def all_unavailable(self) -> str | None:
        """The one reason that stands in every row, if there is one."""
        reasons = {row[-1] if len(row) < len(self.head) else None for row in self.rows}
        return reasons.pop() if len(reasons) == 1 else None


def points(value: float | None, signed: bool = False) -> str:
    return NONE if value is None else phrases.amount(value, PASS_RATE, signed)


def score(value: float | None, measure: Measure) -> str:
    return NONE if value is None else phrases.amount(value, measure)


def figure(value: float | None, places: int = 3) -> str:
    return NONE if value is None else f"{value:,.{places}f}"


def chance(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 0.0001 else figure(p, 4)


def percent(share: float | None) -> str:
    return NONE if share is None else f"{share:.1%}"


def counts(rate: Counted | None) -> str:
    return NONE if rate is None else f"{rate.count:,} of {rate.denominator:,}"


def whole(count: int | None) -> str:
    return NONE if count is None else f"{count:,}"


def unavailable(section: Section | None) -> str:
    return "UNAVAILABLE" + (f": {section.reason}" if section and section.reason else "")


def rank(allowed: RankRange) -> str:
    return f"{allowed.best}" + f"-{allowed.worst}" * (allowed.worst != allowed.best)


def leaderboard(board: Board, most: int) -> Table:
    """The model comes last, where a long name disturbs nothing."""
    measure, ranges = board.measure, board.run_ranges
    head = ("rank", "score", "95% CI", *["range"] * bool(ranges), "model")
    rows = [
        (
            rank(row.rank),
            score(row.score, measure),
            phrases.ends(row.ci95, measure).replace(" to ", " to " if measure.graded else "-")
            if row.ci95
            else NONE,
            *[score(ranges.get(row.model), measure)] * bool(ranges),
            name(row.model),
        )
        for row in board.standings[:most]
    ]
    return Table("Leaderboard", "", head, rows, keys=0)


def task_list(boards: Sequence[Board]) -> Table:
    rows = [
        (
            name(board.title),
            name(board.standings[0].model),
            score(board.standings[0].score, board.measure),
            board.gaps[0].status if board.gaps else NONE,
            f"{board.tally['RESOLVED']:,} of {len(board.gaps):,}" if board.gaps else NONE,
        )
        for board in boards
    ]
    return Table("Tasks", "", ("task", "top model", "score", "top gap", "real gaps"), rows, keys=2)


def reliability_told(board: Board) -> str | None:
    """pass@j and pass^j of a task's only model."""
    chances = board.models[0].reliability if len(board.models) == 1 else None
    if not chances or not chances.pass_at or not chances.pass_all or len(chances.pass_at) < 2:
        return None
    k = len(chances.pass_at)
    tries = range(1, k + 1) if k <= 5 else (1, 2, k // 2, k)
    which = f"j = {', '.join(map(str, tries))}"
    every, some = (
        ", ".join(points(curve[j - 1]) for j in tries)
        for curve in (chances.pass_all, chances.pass_at)
    )
    return f"For {which} tries, pass^j (all pass) is {every}; pass@j (any passes) is {some}."
