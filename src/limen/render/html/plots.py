"""Small SVG plots. Positions are percentages, so a plot stretches while its text keeps its size."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from limen.render.html.elements import Child, Html, el, joined, tooltip

SERIES = 8
"""Lines that the style sheet can tell apart, by colour and by dashes."""
_MARKED_POINTS = 16
_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))

Point = tuple[float, float]


class Axis(NamedTuple):
    lo: float
    hi: float
    ticks: Sequence[float]
    label: Callable[[float], str]
    log: bool = False

    def at(self, value: float) -> float:
        """Percent of the way along."""
        lo, hi, value = self.lo, self.hi, min(max(value, self.lo), self.hi)
        if self.log:
            return round(100 * math.log(value / lo) / math.log(hi / lo), 2)
        return round(100 * (value - lo) / (hi - lo), 2)


def linear(values: Iterable[float], scale: float = 1, unit: str = "", steps: int = 5) -> Axis:
    """Round ends and ticks around the values. Labels show a value times `scale`."""
    known = list(values) or [0.0, 1.0]
    lo, hi = min(known), max(known)
    if hi - lo <= 1e-9 * max(abs(hi), 1):
        lo, hi = lo - max(abs(lo) / 20, 0.01), hi + max(abs(hi) / 20, 0.01)
    power = 10 ** math.floor(math.log10((hi - lo) / steps))
    step = next(m * power for m in (1, 2, 5, 10) if m * power * steps * 1.001 >= hi - lo)
    first, last = math.floor(lo / step + 1e-9), math.ceil(hi / step - 1e-9)
    ticks = [n * step for n in range(first, last + 1)]
    return Axis(ticks[0], ticks[-1], ticks, lambda value: f"{value * scale:,.10g}{unit}")


def snug(values: Iterable[float], scale: float) -> Axis:
    """Ends just beyond the values, with the round ticks that fall between."""
    known = list(values) or [0.0]
    wide = linear(known, scale, steps=7)
    margin = (max(known) - min(known)) / 25
    lo, hi = max(min(known) - margin, wide.lo), min(max(known) + margin, wide.hi)
    ticks = [tick for tick in wide.ticks if lo <= tick <= hi]
    return wide._replace(lo=lo, hi=hi, ticks=ticks) if len(ticks) > 1 else wide


def logarithmic(values: Iterable[float], label: Callable[[float], str] | None = None) -> Axis:
    known = list(values)
    lo, hi = min(known), max(known)
    decades = range(math.floor(math.log10(lo)) - 1, math.ceil(math.log10(hi)) + 2)
    grid = [m * 10.0**d for d in decades for m in ((1, 2, 5) if hi / lo < 80 else (1,))]
    first = max(at for at, tick in enumerate(grid) if tick <= lo * 1.0001)
    last = min(at for at, tick in enumerate(grid) if tick >= hi * 0.9999 and at > first)
    ticks = grid[first : last + 1]
    return Axis(ticks[0], ticks[-1], ticks[:: 1 + len(ticks) // 8], label or _brief, log=True)


def _brief(value: float) -> str:
    size, suffix = next((one for one in _SUFFIXES if value >= one[0]), (1, ""))
    return f"{value / size:g}{suffix}"


def as_percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def shares() -> Axis:
    return linear((0, 1), 100, "%")


def rules(axis: Axis, zero: bool = False) -> Html:
    """Upright grid lines."""
    return joined(
        _upright(axis.at(tick), "zero" if zero and not tick else "grid") for tick in axis.ticks
    )


def _upright(x: float, kind: str) -> Html:
    return Html(f'<line class="{kind}" x1="{x}%" x2="{x}%" y2="100%"/>')


def ruler(axis: Axis) -> Html:
    labels = (el("text", axis.label(tick), x=f"{axis.at(tick)}%", y=13) for tick in axis.ticks)
    return el("svg", labels, cls="ruler", aria_hidden="true")


def strip(*marks: Child, kind: str = "") -> Html:
    """One row's plot. Its figures stand beside it in the table, so it is hidden from readers."""
    return el("svg", marks, cls=f"strip {kind}".strip(), aria_hidden="true")


def whisker(axis: Axis, value: float, lo: float, hi: float) -> Html:
    return Html(
        f'<line class="whisker" x1="{axis.at(lo)}%" x2="{axis.at(hi)}%" y1="50%" y2="50%"/>'
        f'<circle class="dot" cx="{axis.at(value)}%" cy="50%" r="5"/>'
    )


def rug(axis: Axis, values: Iterable[float]) -> Html:
    """A short tick for each value, under the whisker."""
    places = sorted({round(axis.at(value), 1) for value in values})
    return stretched(Html(f'<path class="rug" d="{"".join(f"M{x} 70v18" for x in places)}"/>'))


def stretched(*shapes: Child, width: float = 100, height: float = 100) -> Html:
    """Shapes in their own units, drawn over the whole plot."""
    return el("svg", shapes, viewBox=f"0 0 {width} {height}", preserveAspectRatio="none")


def trace(places: Iterable[Point]) -> Html:
    """A line through points given in percent."""
    points = " ".join([f"{x:.1f},{y:.1f}" for x, y in places])
    return stretched(Html(f'<polyline class="trace" points="{points}"/>'))


def spot(place: Point, told: str, kind: str = "dot", radius: float = 3.5) -> Html:
    x, y = place
    return Html(
        f'<circle class="{kind}" cx="{x:.1f}%" cy="{y:.1f}%" r="{radius}">{tooltip(told)}</circle>'
    )


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    x_label: str
    y_label: str = ""

    def place(self, point: Point) -> Point:
        return self.x.at(point[0]), 100 - self.y.at(point[1])

    def line(self, number: int, points: Sequence[Point], told: Callable[[Point], str]) -> Html:
        places = [self.place(point) for point in points]
        marked = zip(places, points, strict=True) if len(points) <= _MARKED_POINTS else ()
        spots = (spot(place, told(point), radius=3) for place, point in marked)
        return el("g", trace(places), spots, cls=f"s{number % SERIES}")

    def drawn(self, *marks: Child, caption: Child = None, below: Child = None) -> Html:
        x, y = self.x, self.y
        across = [(tick, f"{100 - y.at(tick):.1f}%") for tick in y.ticks]
        frame = (
            [el("line", cls="grid", x2="100%", y1=at, y2=at) for _, at in across],
            [el("text", y.label(tick), cls="end", x=-8, y=at, dy=4) for tick, at in across],
            [el("text", x.label(t), x=f"{x.at(t)}%", y="100%", dy=19) for t in x.ticks],
            el("text", self.x_label, x="50%", y="100%", dy=37),
            el("text", self.y_label, cls="start", x=-40, y=-14),
        )
        plot = el("svg", frame, marks, cls="chart", role="img", aria_label=self.title)
        return el("figure", el("figcaption", el("b", self.title), caption), el("div", plot), below)


def legend(labels: Iterable[str]) -> Html:
    sample = Html('<line class="trace" x2="100%" y1="50%" y2="50%"/>')
    keys = (el("li", el("svg", sample, cls=f"s{at}"), label) for at, label in enumerate(labels))
    return el("ul", keys, cls="legend")


def spot_legend(keys: Iterable[tuple[str, str]]) -> Html:
    """For each kind of spot, what it marks."""
    items = (el("li", el("svg", spot((50, 50), told, kind, 5)), told) for kind, told in keys)
    return el("ul", items, cls="legend")
