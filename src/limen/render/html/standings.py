"""A board's verdicts, leaderboard and pairs."""

from collections.abc import Iterator

from limen.document import phrases
from limen.document.claim import Standing
from limen.document.measure import Measure
from limen.render import tables
from limen.render.boards import STATUSES, Board, Gap
from limen.render.html import plots
from limen.render.html.elements import Child, Html, el
from limen.render.html.frame import (
    SIGNS,
    badge,
    fold,
    hint,
    left_out,
    scroller,
    section,
    statements,
    tone,
)
from limen.render.marks import name
from limen.render.overview import MEANINGS

_VERDICTS, _ALL_IN_FOREST, _MATRIX_MODELS = 3, 10, 100
_GAPS_WRITTEN = 12
"""With more models, a cell has room only for its sign."""


def verdicts(board: Board, anchor: str) -> Html | None:
    shown = board.telling(_VERDICTS)
    if not shown:
        return None
    note = "The pairs that matter most. Every pair is under Pairs." * (len(shown) < len(board.gaps))
    return section(anchor, "Verdicts", note, statements(map(_verdict, shown)))


def _verdict(gap: Gap) -> tuple[Child, Child]:
    figures = phrases.certainty(gap.claim, gap.pair.measure)
    told = (
        el("p", f"{gap.lead}; {gap.meaning}."),
        hint(figures and f"{figures}. ", gap.advice),
    )
    return badge(gap.status), (told, gap.lately and el("p", gap.lately))


def leaderboard(board: Board, anchor: str) -> Html:
    measure = board.measure
    runs = {
        one.scope_key.model: [run.score for run in one.runs if run.score is not None]
        for one in board.models
        if len(one.runs) > 1
    }
    reach = [end for row in board.standings for end in _reach(row)]
    axis = plots.snug(
        reach + [s for own in runs.values() for s in own], 1 if measure.graded else 100
    )
    rules = plots.rules(axis)

    def line(row: Standing) -> Html:
        rug = plots.rug(axis, runs[row.model]) if row.model in runs else None
        whisker = plots.whisker(axis, *_reach(row)) if row.score is not None else None
        return el(
            "tr",
            el("td", tables.rank(row.rank), cls="lead"),
            el("th", name(row.model), scope="row"),
            el("td", plots.strip(rules, rug, whisker, kind="good"), cls="plot"),
            el("td", el("b", tables.score(row.score, measure))),
            el("td", phrases.ends(row.ci95, measure) if row.ci95 else tables.NONE, cls="extra"),
        )

    note = (
        f"Scores{' in percent' * (not measure.graded)}, with 95% intervals for item and run noise. "
        + "Ticks are single runs. " * bool(runs)
        + "A rank is the range that the data allow. Judge gaps by the pairs, not by overlap."
        * bool(board.gaps)
    )
    head = ("rank", "model", plots.ruler(axis), "score", "95% interval")
    return section(anchor, "Leaderboard", note, plot_table(head, map(line, board.standings)))


def _reach(row: Standing) -> tuple[float, ...]:
    if row.score is None:
        return ()
    return (row.score, row.ci95.lo, row.ci95.hi) if row.ci95 else (row.score,) * 3


def plot_table(head: tuple[str, str, str, str, str], rows: Child, kind: str = "") -> Html:
    """Five columns, with a plot in the middle. On a phone the plot gets a line of its own."""
    kinds = ("lead", None, "plot", None, "extra")
    heads = (el("th", label, cls=cls, scope="col") for label, cls in zip(head, kinds, strict=True))
    return el("table", el("thead", el("tr", heads)), el("tbody", rows), cls=f"rows {kind}".strip())


def pairs(board: Board, anchor: str) -> Html | None:
    if not board.gaps:
        return None
    every = len(board.gaps) <= _ALL_IN_FOREST
    shown = board.gaps if every else board.neighbours
    note = (
        f"Each gap{' in points' * (not board.measure.graded)}, on the pair's shared items, with "
        "its 95% interval. "
    ) + "Verdicts and p allow for the number of pairs; the intervals do not." * (
        len(board.gaps) > 1
    )
    if every:
        return section(anchor, "Pairs", note, _forest(shown, board.measure))
    title, forest = "Neighbours on the leaderboard", (hint(note), _forest(shown, board.measure))
    steps = (el("h3", title), forest) if len(shown) < _GAPS_WRITTEN else fold(title, forest)
    return section(
        anchor,
        "Pairs",
        "A cell is its column's model less its row's. Hover for its figures, or see Details.",
        _matrix(board),
        steps,
    )


def _forest(gaps: list[Gap], measure: Measure) -> Html:
    spans = [_span(gap) for gap in gaps]
    axis = plots.snug([0, *(end for span in spans for end in span)], 1 if measure.graded else 100)
    rules = plots.rules(axis, zero=True)

    def line(gap: Gap, span: tuple[float, ...]) -> Html:
        claim, whisker = gap.claim, plots.whisker(axis, *span) if span else None
        interval = (
            phrases.between(claim.ci95, measure, gap.to_advantage) if claim.ci95 else tables.NONE
        )
        under = el("small", "over " if claim.delta else "and ", name(gap.behind))
        return el(
            "tr",
            el("td", badge(gap.status), cls="lead"),
            el("th", name(gap.ahead), under, scope="row"),
            el("td", plots.strip(rules, whisker, kind=tone(gap.status)), cls="plot"),
            el("td", el("b", phrases.amount(span[0], measure, True) if span else tables.NONE)),
            el("td", interval, el("small", phrases.p_value(claim.p_adjusted)), cls="extra"),
        )

    head = ("verdict", "pair", plots.ruler(axis), "gap", "95% interval")
    return plot_table(head, map(line, gaps, spans), "forest")


def _span(gap: Gap) -> tuple[float, ...]:
    delta, interval = gap.claim.delta, gap.claim.ci95
    if delta is None:
        return ()
    ends = (delta, interval.lo, interval.hi) if interval else (delta,) * 3
    return tuple(gap.to_advantage * end for end in ends)


def _matrix(board: Board) -> Child:
    models = [row.model for row in board.standings[:_MATRIX_MODELS]]
    written = len(models) <= _GAPS_WRITTEN

    def cells(row: int) -> Iterator[Html]:
        for column in range(row):
            gap = board.between[column, row]
            kind = tone(gap.status)
            size = _lead_of(gap, models[column]) if written else ""
            yield el("td", SIGNS[kind] + size, cls=kind, title=f"{gap.status}: {gap.finding}")
        label = el("b", f"{row + 1} "), name(models[row])
        yield el("th", el("div", label), scope="row", colspan=len(models) - row)

    numbers = (el("th", str(at), scope="col") for at in range(1, len(models)))
    body = [el("tr", cells(row)) for row in range(len(models))]
    whole = el(
        "table",
        el("tbody", body),
        el("tfoot", el("tr", numbers, el("td"))),
        cls="matrix written" if written else "matrix",
    )
    keys = (el("li", badge(one), MEANINGS[one]) for one in STATUSES if board.tally[one])
    rest = left_out(len(board.standings) - len(models), "model")
    return el("ul", keys, cls="legend"), scroller("Every pair", whole), rest


def _lead_of(gap: Gap, model: str) -> str:
    if gap.claim.delta is None:
        return ""
    way = 1 if model == gap.pair.model_a else -1
    return f" {phrases.amount(way * gap.claim.delta, gap.pair.measure, True)}"
