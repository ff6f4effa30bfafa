"""What an output holds, in no output's terms. Every string is a sentence, as `marks` makes them.

A `style` is a class of the page's style sheet. Only a page draws charts, legends and notes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from limen.render.axes import Axis

Point = tuple[float, float]
_MARKED_POINTS = 16
"""More spots would hide their line."""
_TONES = {
    "good": ("RESOLVED", "SAME-PRODUCER", "PASS", "HOLDS", "IMPROVED", "STEADY"),
    "quiet": ("UNRESOLVED", "UNAVAILABLE", "UNDETERMINED", "MAYBE DRIFT", "CLUSTERS", "EARLIER"),
    "gap": ("INCOMPLETE", "MISSING"),
    "bad": (
        *("BLOCKED", "MISREAD", "SUBSTITUTED", "NEW VERSION", "FAIL", "REGRESSED"),
        *("CHANGED", "NEW STATE"),
    ),
}


def tone(state: str) -> str:
    """The colour of a verdict or label."""
    return next((name for name, states in _TONES.items() if state in states), "warn")


class Element(Struct):
    """A part of an outline."""


class Outline(Struct, kw_only=True):
    tool: str
    title: str
    opening: Sequence[Element] = ()
    sections: Sequence[Element] = ()
    about: str = ""
    badges: Sequence[tuple[str, str]] = ()
    """Each a state and its text."""
    next_step: str = ""
    page: str = ""
    """Where the page is, for a terminal to point at."""


class Section(Element):
    """In text, one inside another shows only its blocks."""

    title: str
    blocks: Sequence[Element]
    note: str = ""
    anchor: str = ""
    link: str = ""
    """Its name in the page's contents."""


class Fold(Element):
    title: str
    blocks: Sequence[Element]
    aside: str = ""
    anchor: str = ""
    open: bool = False


class Heading(Element):
    text: str


class Text(Element):
    text: str
    style: str = ""


class More(Element):
    """What a limit left out."""

    count: int
    noun: str
    where: str = "report.json"


class Bullets(Element):
    lines: Sequence[str]


class Quote(Element):
    """Text that is shown exactly: a citation or, under a caption, a model's response."""

    text: str
    caption: str = ""


class Statement(NamedTuple):
    label: str
    text: str
    state: str = ""
    """Makes a badge of the label."""
    note: str = ""


class Statements(Element):
    rows: Sequence[Statement]
    style: str = ""


class Cell(Struct):
    text: str
    badge: bool = False
    link: str = ""
    blocks: Sequence[Element] | None = None
    """Folded under the text, in a wide column."""


class Table(Element):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    """A short row's last cell stands for all the rest."""
    names: Sequence[int] = (0,)
    """The columns that hold no figures."""
    kinds: Sequence[str] = ()
    """Values of the first column, by which a page filters the rows."""


class Spot(NamedTuple):
    at: Point
    told: str
    style: str = "dot"
    radius: float = 3


class Line(NamedTuple):
    points: Sequence[Point]
    spots: Sequence[Spot]

    @classmethod
    def through(cls, points: Sequence[Point], told: Callable[[Point], str]) -> "Line":
        marked = points if len(points) <= _MARKED_POINTS else ()
        return cls(points, [Spot(point, told(point)) for point in marked])


class Chart(Element):
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    x_label: str
    y_label: str = ""
    caption: str = ""
    spots: Sequence[Spot] = ()
    """These get a legend of their own."""


class SideBySide(Element):
    blocks: Sequence[Element]


class Legend(Element):
    kind: str
    """Of `lines`, `swatches` or `badges`."""
    keys: Sequence[tuple[object, str]]
    """A line's number, a swatch's style or a badge's state, and its text."""


class PlotRow(Struct, kw_only=True):
    """A name and its figures, with a small plot between them."""

    name: str
    figure: str
    extra: str
    lead: str = ""
    under_name: str = ""
    under_extra: str = ""
    badges: Sequence[str] = ()
    state: str = ""
    """A badge in place of `lead`, which also colours the plot."""
    whisker: Sequence[float] = ()
    """A value and its interval."""
    ticks: Sequence[float] = ()
    line: tuple[Line, Axis, Axis] | None = None
    shades: Sequence[str | None] = ()


class PlotTable(Element):
    head: Sequence[str]
    rows: Sequence[PlotRow]
    axis: Axis | None = None
    style: str = ""


class Matrix(Element):
    """A lower triangle. Each cell is a state, a figure if there is room, and a sentence."""

    names: Sequence[str]
    cells: Sequence[Sequence[tuple[str, str, str]]]
    with_figures: bool


def titled(table: Table, note: str) -> list[Element]:
    """A table under its heading or, if one reason stands in every row, just that."""
    reasons = {str(row[-1]) if len(row) < len(table.head) else None for row in table.rows}
    if len(reasons) == 1 and (reason := reasons.pop()):
        return [Heading(table.title), Text(f"{reason}.", "hint")]
    return [Heading(table.title), Text(note, "hint"), table] if table.rows else []
