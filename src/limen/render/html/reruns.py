"""A board's repeats: scores run by run, the flakiness map, pass@j and pass^j, and plans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from limen.core.text import plural
from limen.document import phrases
from limen.document.claim import Design, Plan
from limen.document.flakiness import FlakyItem, Run
from limen.document.measure import Measure
from limen.document.report import ModelRuling
from limen.render import tables
from limen.render.boards import Board, Gap
from limen.render.html import plots
from limen.render.html.elements import Html, el
from limen.render.html.frame import badge, data_table, fold, hint, section
from limen.render.html.standings import plot_table
from limen.render.marks import name

_SPOTTED_RUNS, _PLANS = 40, 4
_SHADES = {
    "pass": "always passes",
    "mostly": "mostly passes",
    "split": "splits about evenly",
    "rarely": "mostly fails",
    "fail": "always fails",
}


def runs(board: Board, anchor: str) -> Html | None:
    scored = [[run for run in one.runs if run.score is not None] for one in board.models]
    if max(map(len, scored), default=0) < 2:
        return None
    scores = [[run.score or 0 for run in own] for own in scored]
    height = max(max(own) - min(own) for own in scores if own) or 1
    steps = max(map(len, scored)) - 1

    def line(model: ModelRuling, own: list[Run], values: list[float]) -> Html:
        lo, hi = min(values), max(values)
        places = [
            (100 * at / steps, 50 - 64 * (value - (lo + hi) / 2) / height)
            for at, value in enumerate(values)
        ]
        marks = plots.trace(places), _spots(model, own, places, board.measure)
        ends = " to ".join(
            phrases.amount(end, board.measure) for end in (lo, hi)[:: board.measure.sign]
        )
        return el(
            "tr",
            el("td", plural(len(own), "run"), cls="lead"),
            el("th", name(model.scope_key.model), el("div", _alarms(model)), scope="row"),
            el("td", plots.strip(marks, kind="good"), cls="plot"),
            el("td", el("b", phrases.amount(hi - lo, board.measure))),
            el("td", ends, cls="extra"),
        )

    rows = (line(*own) for own in zip(board.models, scored, scores, strict=True) if own[1])
    note = "Each model's score in each run, in time order where runs are dated. Rows share a scale."
    if any(one.identity and one.identity.changed_draws for one in board.models):
        note += " A ring marks a run whose responses changed."
    head = ("", "model", "first run to last", "range", "worst to best")
    return section(anchor, "Run by run", note, plot_table(head, rows, "runs"))


def _spots(
    model: ModelRuling, own: list[Run], places: list[plots.Point], measure: Measure
) -> Iterator[Html]:
    changed = set(model.identity.changed_draws if model.identity else ())
    for run, place in zip(own, places, strict=True):
        if run.draw_id in changed or len(own) <= _SPOTTED_RUNS:
            told = f"Run {name(run.draw_id)}: {tables.score(run.score, measure)}"
            told += f" on {plural(run.n_items, 'item')}" + f", {run.started_at}" * bool(
                run.started_at
            )
            if run.draw_id in changed:
                yield plots.spot(place, f"{told}. Its responses changed.", "ring changed", 7)
            yield plots.spot(place, told, "dot changed" if run.draw_id in changed else "dot", 3)


def _alarms(model: ModelRuling) -> Iterator[Html]:
    if model.identity and model.identity.verdict == "SUBSTITUTED":
        yield badge("SUBSTITUTED")
    if model.drift.subchecks.version_constancy.state == "FAIL":
        yield badge("NEW VERSION")
    elif model.drift.state == "FAIL":
        yield badge("DRIFT")


def flakiness(board: Board, anchor: str) -> Html | None:
    measured = [one for one in board.models if one.flakiness.mixed]
    if not measured:
        return None
    if not board.flaky_items:
        return section(anchor, "Flakiness", "No model both passed and failed any item.")
    items = sorted(board.flaky_items, key=lambda item: -sum(item.passes) / sum(item.draws))

    def line(model: ModelRuling) -> Html:
        mixed, who = model.flakiness.mixed, model.scope_key.model
        return el(
            "tr",
            el("td", cls="lead"),
            el("th", name(who), scope="row"),
            el("td", plots.strip(_map_row(items, board.column[who])), cls="plot"),
            el("td", el("b", tables.percent(mixed.rate if mixed else None))),
            el("td", tables.counts(mixed), cls="extra"),
        )

    note = "An item is flaky when a model both passes and fails it. Each column is one item."
    keys = (el("li", el("i", cls=f"swatch {shade}"), told) for shade, told in _SHADES.items())
    head = (
        "",
        "model",
        "the flakiest items, easiest first",
        "flaky",
        "items",
    )
    table = plot_table(head, map(line, measured), "map")
    return section(anchor, "Flakiness", note, el("ul", keys, cls="legend"), table)


def _map_row(items: Sequence[FlakyItem], column: int) -> Html:
    cells: dict[str, list[str]] = defaultdict(list)
    for at, item in enumerate(items):
        if draws := item.draws[column]:
            cells[_shade(item.passes[column], draws)].append(f"M{at} 0h.9v1h-.9z")
    paths = (el("path", cls=shade, d="".join(own)) for shade, own in cells.items())
    return plots.stretched(paths, width=len(items), height=1)


def _shade(passes: int, draws: int) -> str:
    if passes in (0, draws):
        return "pass" if passes else "fail"
    return "mostly" if 3 * passes >= 2 * draws else "rarely" if 3 * passes <= draws else "split"


def reliability(board: Board, anchor: str) -> Html | None:
    curves = [
        (name(one.scope_key.model), found.pass_at, found.pass_all)
        for one in board.models
        if (found := one.reliability) and found.pass_at and found.pass_all
    ]
    k = max((len(some) for _, some, _ in curves), default=0)
    if k < 2:
        return None
    drawn = curves[: plots.SERIES]
    tries = sorted({1, *range(0, k + 1, -(-k // 8))} - {0})
    x = plots.Axis(1, k, tries, "{:g}".format)
    y = plots.linear((v for _, some, every in drawn for v in (*some, *every)), 100, "%")
    charts = (
        _tries_chart(plots.Chart("pass@j: at least one try passes", x, y, "tries, j"), drawn, 0),
        _tries_chart(plots.Chart("pass^j: every try passes", x, y, "tries, j"), drawn, 1),
    )
    head = ("model", *(f"{kind}{j}" for kind in ("pass@", "pass^") for j in tries))
    rows = [
        (who, *(tables.points(c[j - 1] if j <= len(c) else None) for c in both for j in tries))
        for who, *both in curves
    ]
    note = "Unbiased chances of success over several tries at one item."
    note += f" The top {len(drawn)} models are drawn." * (len(drawn) < len(curves))
    return section(
        anchor,
        "Reliability",
        (note, " ", tables.reliability_told(board)),
        plots.legend(who for who, _, _ in drawn),
        el("div", charts, cls="figures"),
        fold("The figures, in percent", data_table(tables.Table("Reliability", "", head, rows))),
    )


def _tries_chart(
    chart: plots.Chart, curves: Sequence[tuple[str, Sequence[float], Sequence[float]]], which: int
) -> Html:
    def line(number: int, who: str, values: Sequence[float]) -> Html:
        points = list(enumerate(values, 1))
        return chart.line(number, points, lambda at: f"{who}: {at[1]:.1%} at j = {at[0]}")

    return chart.drawn(line(at, who, both[which]) for at, (who, *both) in enumerate(curves))


def planning(board: Board, anchor: str) -> Html | None:
    planned = [
        (gap, plan, plan.cheapest)
        for gap in board.telling(2 * _PLANS)
        if (plan := gap.claim.plan) and plan.cheapest and not gap.changed
        if plan.cheapest.extra_draws and len(plan.curve) > 1
    ]
    if not planned:
        return None
    note = (
        "Any size on or above a curve would resolve the pair four times in five, if the true gap "
        "is the one observed. To plan for another gap, run `limen plan --gap`."
    )
    charts = (_plan_chart(*one) for one in planned[:_PLANS])
    return section(anchor, "What would settle it", note, el("div", charts, cls="figures"))


def _plan_chart(gap: Gap, plan: Plan, cheapest: Design) -> Html:
    points = [(design.runs, design.items) for design in plan.curve]
    now = (cheapest.runs - cheapest.extra_runs, cheapest.items - cheapest.extra_items)
    x, y = (plots.logarithmic(values) for values in zip(now, *points, strict=True))
    chart = plots.Chart(
        f"{name(gap.ahead)} and {name(gap.behind)}", x, y, "runs of each model", "items"
    )

    def size(point: plots.Point) -> str:
        return f"{plural(int(point[1]), 'item')}, {plural(int(point[0]), 'run')}"

    best = (cheapest.runs, cheapest.items)
    keys = {"ring": ("now", now), "dot": ("cheapest", best)}
    told = {kind: f"{label}: {size(point)}" for kind, (label, point) in keys.items()}
    spots = (plots.spot(chart.place(at), told[kind], kind, 5.5) for kind, (_, at) in keys.items())
    below = plots.spot_legend(told.items())
    return chart.drawn(chart.line(0, points, size), spots, caption=hint(gap.advice), below=below)
