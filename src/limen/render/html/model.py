"""The page of `punchmark fit`: what a fitted model can catch, and what it would miss."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_high

from limen.core.text import plural
from limen.document.model import Miss, Model, Power
from limen.render.html import plots
from limen.render.html.elements import Child, Html, el
from limen.render.html.frame import data_table, hint, left_out, page, section, statements
from limen.render.marks import name, names
from limen.render.tables import Table

_USUAL_FAR, _ROWS = 0.01, 2000
_NEVER = "none"

Curves = Mapping[int, Mapping[float, float]]
"""By set size, a height at each place."""


def model_page(model: Model) -> str:
    rates = sorted({one.far for one in model.power})
    far = min(rates, key=lambda rate: abs(rate - _USUAL_FAR), default=_USUAL_FAR)
    power = [one for one in model.power if one.far == far]
    routes, tasks = model.candidate_set.routes, sorted(model.params)
    answer = _answer(_at_largest_size(power))
    facts = (
        ("routes", names(routes, len(routes))),
        ("detector", f"{model.detector.id} {model.detector.version}, view {model.detector.view}"),
        ("model", el("code", model.model_id)),
    )
    opening = el(
        "section",
        el("p", f"{plural(len(routes), 'route')}, {plural(len(tasks), 'task')}", cls="about"),
        el("h1", answer),
        el(
            "p",
            f"At a false-alarm rate of {plots.as_percent(far)}, the largest calibrated size and "
            f"{model.calibration.power_target:.0%} power. It holds for these routes only.",
            cls="lede",
        ),
        statements(facts, "facts"),
        cls="opening",
    )
    body = (
        _task(
            task,
            [one for one in power if one.task == task],
            [one for one in model.curve if one.task == task],
            model.calibration.rho_grid,
        )
        for task in tasks
    )
    return page("punchmark", answer, (), opening, body)


def _at_largest_size(power: Iterable[Power]) -> list[Power]:
    by_size = sorted(power, key=lambda one: one.m)
    return list({(one.task, one.declared, one.substitute): one for one in by_size}.values())


def _answer(power: Sequence[Power]) -> str:
    caught = [one.rho_min for one in power if one.rho_min is not None]
    if not caught:
        return "No substitution would reliably be caught."
    if len(caught) < len(power):
        return f"{len(power) - len(caught):,} of {len(power):,} substitutions could be missed."
    typical, hardest = map(plots.as_percent, (median_high(caught), max(caught)))
    return f"A typical substitution is caught at {typical} of rows, and the hardest at {hardest}."


def _task(task: str, power: Sequence[Power], misses: Sequence[Miss], grid: Sequence[float]) -> Html:
    if not power:
        return section(None, name(task), "Its archives were too small to calibrate.")
    caught: dict[int, dict[float, float]] = defaultdict(dict)
    for one in power:
        for rho, chance in zip(grid, one.by_rho, strict=True):
            caught[one.m][rho] = min(chance, caught[one.m].get(rho, 1))
    missed: dict[int, dict[float, float]] = defaultdict(dict)
    for point in misses:
        missed[point.m][point.far] = max(point.miss, missed[point.m].get(point.far, 0))
    sizes = sorted(caught)
    sizes = sizes[:: -(-len(sizes) // plots.SERIES)][:-1] + sizes[-1:]
    charts = (
        _chart("Misses against false alarms", "false-alarm rate", missed, sizes),
        _chart("Power", "share of rows substituted", caught, sizes),
    )
    return section(
        None,
        name(task),
        "Each line is the hardest substitution at one size. A miss is no alarm when every row is "
        "substituted; power is the chance of an alarm when some are.",
        plots.legend(plural(size, "row") for size in sizes),
        el("div", charts, cls="figures"),
        _smallest(power),
    )


def _chart(title: str, x_label: str, curves: Curves, sizes: Sequence[int]) -> Html | None:
    drawn = [sorted(curves.get(size, {}).items()) for size in sizes]
    every = [point for points in drawn for point in points]
    if not every:
        return None
    x = plots.logarithmic((place for place, _ in every), plots.as_percent)
    y = plots.linear((0, 0.05, *(height for _, height in every)), 100, "%")
    chart = plots.Chart(title, x, y, x_label)

    def line(number: int, size: int) -> Html:
        return chart.line(
            number, drawn[number], lambda at: f"{size:,} rows: {at[1]:.1%} at {at[0]:.1%}"
        )

    return chart.drawn(line(*one) for one in enumerate(sizes))


def _smallest(power: Sequence[Power]) -> Child:
    sizes = sorted({one.m for one in power})
    found: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for one in power:
        share = _NEVER if one.rho_min is None else plots.as_percent(one.rho_min)
        found[one.declared, one.substitute][one.m] = share
    rows = [
        (*map(name, pair), *(own.get(size, "-") for size in sizes))
        for pair, own in list(found.items())[:_ROWS]
    ]
    title = "The smallest share caught (rho*)"
    head = ("declared", "substitute", *(f"{size:,} rows" for size in sizes))
    return (
        el("h3", title),
        hint(f"'{_NEVER}' means that even a whole substitution could be missed."),
        data_table(Table(title, "", head, rows, keys=2)),
        left_out(len(found) - _ROWS, "substitution", "The model file"),
    )
