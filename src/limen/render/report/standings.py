"""A board's leaderboard, verdicts and pairs."""

from collections.abc import Sequence

from msgspec.structs import astuple

from limen.document import phrases
from limen.document.base import Interval
from limen.document.claim import RankRange, Standing
from limen.document.measure import Measure
from limen.document.usage import HEADS, RESOURCES, MeanUsage, Resource
from limen.render import axes
from limen.render import outline as o
from limen.render.figures import NONE, points, score
from limen.render.marks import name
from limen.render.report.boards import Board, Gap
from limen.render.report.overview import PAGE, STATUSES, Room

_ALL_IN_FOREST, _MATRIX_MODELS, _MATRIX_FIGURES = 10, 100, 12
"""The most pairs that each get a row, models in a matrix, and models with room for figures."""


def leaderboard(board: Board, room: Room) -> o.Section:
    charted = room.depth == PAGE.depth
    table = _charted(board) if charted else _in_text(board, room.models)
    more = o.More(0 if charted else len(board.standings) - room.models, "model")
    told = [o.Text(one) for one in (_rerun_noise(board), _reliability(board)) if one]
    unit = "" if board.measure.graded else " in percent"
    note = f"Scores{unit}, with 95% intervals for item and run noise."
    note += " Ticks are single runs." if any(one.runs[1:] for one in board.models) else ""
    if board.gaps:
        note += " A rank is the range that the data allow. Judge gaps by the pairs, not by overlap."
    return o.Section("Leaderboard", [table, more, *told], note)


def _in_text(board: Board, most: int) -> o.Table:
    measure, with_range = board.measure, any(row.run_range is not None for row in board.standings)
    rows = [
        (
            _rank(row.rank),
            score(row.score, measure),
            phrases.ends(row.ci95, measure, " to " if measure.graded else "-")
            if row.ci95
            else NONE,
            *([score(row.run_range, measure)] if with_range else []),
            name(row.model),
        )
        for row in board.standings[:most]
    ]
    head = ("rank", "score", "95% CI", *(["range"] if with_range else []), "model")
    return o.Table("Leaderboard", head, rows, names=[len(head) - 1])


def _charted(board: Board) -> o.PlotTable:
    runs = {one.scope_key.model: one.runs for one in board.models if one.runs[1:]}
    rows = [
        o.PlotRow(
            lead=_rank(row.rank),
            name=name(row.model),
            whisker=_whisker(row.score, row.ci95),
            ticks=[run.score for run in runs.get(row.model, ()) if run.score is not None],
            figure=score(row.score, board.measure),
            extra=phrases.ends(row.ci95, board.measure) if row.ci95 else NONE,
        )
        for row in board.standings
    ]
    axis = _axis([x for row in rows for x in (*row.whisker, *row.ticks)], board.measure)
    return o.PlotTable(("rank", "model", "", "score", "95% interval"), rows, axis)


def _rank(allowed: RankRange) -> str:
    return str(allowed.best) if allowed.best == allowed.worst else f"{allowed.best}-{allowed.worst}"


def _whisker(value: float | None, interval: Interval | None, sign: int = 1) -> list[float]:
    if value is None:
        return []
    ends = interval or Interval(value, value)
    return [sign * x for x in (value, ends.lo, ends.hi)]


def _axis(values: Sequence[float], measure: Measure) -> axes.Axis:
    return axes.snug(values, 1 if measure.graded else 100)


def _rerun_noise(board: Board) -> str | None:
    if not (ranges := sorted({r.run_range for r in board.standings if r.run_range is not None})):
        return None
    start = f"{phrases.amount(ranges[0], board.measure)} to " if ranges[1:] else ""
    spread = start + phrases.size(ranges[-1], board.measure)
    return f"A model's single runs range over {spread}, worst to best."


def _reliability(board: Board) -> str | None:
    """pass@j and pass^j of a task's only model."""
    chances = board.models[0].reliability if len(board.models) == 1 else None
    if not chances or not chances.pass_at or not chances.pass_all or len(chances.pass_at) < 2:
        return None
    k = len(chances.pass_at)
    tries = range(1, k + 1) if k <= 5 else (1, 2, k // 2, k)
    which = f"j = {', '.join(map(str, tries))}"
    curves = chances.pass_all, chances.pass_at
    every, some = (", ".join(points(curve[j - 1]) for j in tries) for curve in curves)
    return f"For {which} tries, pass^j (all pass) is {every}; pass@j (any passes) is {some}."


def usage(board: Board, room: Room) -> o.Section | None:
    resources = [one for one in RESOURCES if any(_logged(row, one) for row in board.standings)]
    if not resources:
        return None

    def cell(used: MeanUsage | None) -> str:
        if used is None or used.ci95 is None:
            return phrases.used(used.mean) if used else NONE
        return f"{phrases.used(used.mean)} ± {phrases.used(used.ci95.hi - used.mean, used.mean)}"

    rows = [
        (*(cell(row.usage.get(one)) for one in resources), name(row.model))
        for row in board.standings
    ]
    head = (*(HEADS[one] for one in resources), "model")
    table = o.Table("Cost, tokens and latency", head, rows[: room.models], [len(resources)])
    note = "For each draw, with 95% intervals"
    caption = [] if room.depth == PAGE.depth else [o.Text(f"{note}:")]
    more = o.More(len(rows) - room.models, "model")
    return o.Section(table.title, [*caption, table, more], f"{note}.")


def _logged(row: Standing, resource: Resource) -> bool:
    return resource in row.usage and row.usage[resource].mean > 0


def failures(board: Board, room: Room) -> o.Section | None:
    """Only where there is more to tell than wrong answers."""
    counts = {row.model: astuple(row.failures) for row in board.standings if row.failures}
    heads = ("wrong answers", *phrases.FAILURES.values())
    kinds = [at for at in range(len(heads)) if any(own[at] for own in counts.values())]
    if kinds in ([], [0]):
        return None
    rows = [(*(f"{own[at]:,}" for at in kinds), name(model)) for model, own in counts.items()]
    table = o.Table(
        "Failures", (*(heads[at] for at in kinds), "model"), rows[: room.models], [len(kinds)]
    )
    note = "Draws that did not pass, by kind. Judge and infrastructure failures have no score."
    caption = [] if room.depth == PAGE.depth else [o.Text("Draws that did not pass, by kind:")]
    return o.Section("Failures", [*caption, table, o.More(len(rows) - room.models, "model")], note)


def verdicts(board: Board, room: Room) -> o.Section | None:
    shown = board.key_pairs(room.key_pairs)
    rows = [o.Statement(g.claim.status, f"{g.told}.", g.claim.status, g.advice) for g in shown]
    more = o.More(len(board.gaps) - len(shown), "pair", "The page's Pairs section")
    return o.Section("Verdicts", [o.Statements(rows, "verdicts"), more]) if shown else None


def pairs(board: Board, _: Room) -> o.Section | None:
    if not board.gaps:
        return None
    unit = "" if board.measure.graded else " in points"
    note = f"Each gap{unit}, on the pair's shared items, with its 95% interval."
    if board.gaps[1:]:
        note += " Verdicts and p allow for the number of gaps in the report; the intervals do not."
    if len(board.gaps) <= _ALL_IN_FOREST:
        return o.Section("Pairs", [_forest(board.gaps, board.measure)], note)
    title, few = "Neighbours on the leaderboard", len(board.standings) <= _MATRIX_FIGURES
    steps = [o.Text(note, "hint"), _forest(board.neighbours, board.measure)]
    blocks = _matrix(board, few) + ([o.Heading(title), *steps] if few else [o.Fold(title, steps)])
    note = "A cell is its column's model less its row's. Hover for its figures, or see Details."
    return o.Section("Pairs", blocks, note)


def _forest(gaps: Sequence[Gap], measure: Measure) -> o.PlotTable:
    def row(gap: Gap) -> o.PlotRow:
        claim, (ahead, behind), sign = gap.claim, gap.order, gap.way * measure.sign
        whisker = _whisker(claim.delta, claim.ci95, sign)
        return o.PlotRow(
            state=claim.status,
            name=name(ahead),
            under_name=f"{'over' if claim.delta else 'and'} {name(behind)}",
            whisker=whisker,
            figure=phrases.amount(whisker[0], measure, True) if whisker else NONE,
            extra=phrases.between(claim.ci95, measure, sign) if claim.ci95 else NONE,
            under_extra=phrases.p_value(claim.p_deciding),
        )

    rows = list(map(row, gaps))
    axis = _axis([0, *(x for one in rows for x in one.whisker)], measure)
    return o.PlotTable(("verdict", "pair", "", "gap", "95% interval"), rows, axis, "forest")


def _matrix(board: Board, with_figures: bool) -> list[o.Element]:
    models = [row.model for row in board.standings[:_MATRIX_MODELS]]

    def cell(row: int, column: int) -> tuple[str, str, str]:
        gap, figure = board.between[column, row], ""
        if with_figures and gap.claim.delta is not None:
            way = 1 if models[column] == gap.pair.model_a else -1
            figure = f" {phrases.amount(way * gap.claim.delta, board.measure, True)}"
        return gap.claim.status, figure, gap.finding

    cells = [[cell(row, column) for column in range(row)] for row in range(len(models))]
    keys = [
        (status, words.in_a_legend) for status, words in STATUSES.items() if board.tally[status]
    ]
    matrix = o.Matrix(list(map(name, models)), cells, with_figures)
    return [o.Legend("badges", keys), matrix, o.More(len(board.standings) - len(models), "model")]
