"""The page of `punchmark compare`."""

from limen.document.comparison import CompareOptions, Comparison, Example, PairRuling
from limen.render.comparison import LIMIT, MEANING, gravest_first, pair_facts
from limen.render.findings import without_code
from limen.render.html import plots
from limen.render.html.elements import Child, Html, el
from limen.render.html.frame import badge, hint, left_out, page, quoted, section, statements
from limen.render.marks import name

_PAIRS = 100
_CHANGES = {"any_rewrite": "any change to the text", "added_word": "one added opening word"}


def comparison_page(ruling: Comparison) -> str:
    """It shows response text only where the ruling holds some."""
    answer = f"{MEANING[ruling.verdict].capitalize()}."
    opening = el(
        "section",
        el("p", badge(ruling.verdict)),
        el("h1", answer),
        (el("p", f"{without_code(reason)}.") for reason in ruling.reasons),
        el("p", LIMIT, cls="lede"),
        hint("Ruling ", el("code", ruling.ruling_id)),
        cls="opening",
    )
    pairs = gravest_first(ruling)
    body = (_pair(pair, ruling.options, len(pairs) > 1) for pair in pairs[:_PAIRS])
    return page(
        "punchmark", answer, (), opening, body, left_out(len(pairs) - _PAIRS, "pair", "--json")
    )


def _pair(pair: PairRuling, options: CompareOptions, with_verdict: bool) -> Html:
    facts: list[tuple[Child, Child]] = [("verdict", badge(pair.verdict))] * with_verdict
    facts += [("why", without_code(reason)) for reason in pair.reasons * with_verdict]
    facts += pair_facts(pair, options)
    examples = el("h3", "Where they differ most"), map(_example, pair.examples)
    return section(
        None,
        f"{name(pair.suspect.model)} on {name(pair.suspect.task)}",
        None,
        statements(facts, "facts"),
        el("div", _power(pair), cls="figures") if pair.power_curve else None,
        examples if pair.examples and pair.verdict != "SAME-PRODUCER" else None,
    )


def _power(pair: PairRuling) -> Html:
    curves = {
        label: points
        for field, label in _CHANGES.items()
        for every in [[(point.share, getattr(point, field)) for point in pair.power_curve]]
        if (points := [point for point in every if point[1] is not None])
    }
    x = plots.logarithmic((point.share for point in pair.power_curve), plots.as_percent)
    chart = plots.Chart("What this test would catch", x, plots.shares(), "share of items changed")
    lines = (
        chart.line(at, points, lambda point: f"{point[0]:.1%} changed: caught {point[1]:.0%}")
        for at, points in enumerate(curves.values())
    )
    caption = hint("The chance of SUBSTITUTED, by the size of the change. It errs low.")
    return chart.drawn(lines, caption=caption, below=plots.legend(curves))


def _example(example: Example) -> Child:
    title = el("p", "Item ", name(example.item_id))
    if example.reference is None or example.suspect is None:
        return title
    sides = ("reference", example.reference), ("suspect", example.suspect)
    return title, el(
        "div", (el("div", hint(who), quoted(text)) for who, text in sides), cls="figures"
    )
