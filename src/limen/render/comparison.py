"""A comparison, as lines for a script or terminal and as a page."""

from collections.abc import Iterator, Sequence

from limen.core.text import plural, printable
from limen.document.comparison import ComparedSide, CompareOptions, Comparison, PairComparison
from limen.document.reasons import text_of
from limen.render import axes
from limen.render import outline as o
from limen.render.marks import name

_MEANING = {
    "SAME-PRODUCER": "no change beyond the tolerance was found",
    "SUBSTITUTED": "the suspect's responses are not the reference's",
    "UNDETERMINED": "these responses cannot settle it",
}
_LIMIT = "This compares responses. It says nothing about weights, or about why they changed."
_YARDSTICK = {
    "any_rewrite": "any change to",
    "added_word": "one added opening word in",
    "lower_logprobs": "clearly lower log-probabilities in",
}
_ORDER = ("SUBSTITUTED", "UNDETERMINED", "SAME-PRODUCER")
_IN_FULL, _ON_A_PAGE = 3, 100
"""Pairs that fit a screen, after which each gets one line, and that keep a page light."""


def comparison_text(ruling: Comparison) -> str:
    lines = [f"{ruling.verdict}: {_MEANING[ruling.verdict]}"]
    lines += [f"  {reason}" for reason in ruling.reasons]
    pairs = _gravest_first(ruling)
    for pair in pairs[:_IN_FULL]:
        lines.append("")
        rows: list[tuple[str, str]] = [("verdict", pair.verdict)] if len(pairs) > 1 else []
        rows += _pair_facts(pair, ruling.options)
        lines += [f"  {label:<13}{text}" for label, text in rows]
        lines += _examples(pair) if pair.verdict != "SAME-PRODUCER" else []
    lines += [""] if len(pairs) > _IN_FULL else []
    for pair in pairs[_IN_FULL:]:
        lines.append(f"  {pair.verdict:<15}{pair.suspect.model} on {pair.suspect.task}")
    lines += ["", _LIMIT]
    return "\n".join(map(printable, lines))


def comparison_outline(ruling: Comparison) -> o.Outline:
    """It shows response text only where the ruling holds some."""
    pairs = _gravest_first(ruling)
    reasons = [o.Text(f"{text_of(reason)}.") for reason in ruling.reasons]
    sections = [_section(pair, ruling.options, len(pairs) > 1) for pair in pairs[:_ON_A_PAGE]]
    return o.Outline(
        tool="punchmark",
        title=f"{_MEANING[ruling.verdict].capitalize()}.",
        badges=[(ruling.verdict, ruling.verdict)],
        opening=[*reasons, o.Text(_LIMIT, "lede"), o.Text(f"Ruling `{ruling.ruling_id}`", "hint")],
        sections=[*sections, o.More(len(pairs) - _ON_A_PAGE, "pair", "--json")],
    )


def _section(pair: PairComparison, options: CompareOptions, with_verdict: bool) -> o.Section:
    verdict = o.Statement(pair.verdict, "; ".join(map(text_of, pair.reasons)), pair.verdict)
    facts = [o.Statement(*fact) for fact in _pair_facts(pair, options)]
    blocks: list[o.Element] = [o.Statements([verdict, *facts] if with_verdict else facts, "facts")]
    blocks += _power(pair) if pair.power_curve else ()
    if pair.examples and pair.verdict != "SAME-PRODUCER":
        blocks.append(o.Heading("Where they differ most"))
        for one in pair.examples:
            sides = {"reference": one.reference, "suspect": one.suspect}
            quotes = [o.Quote(text, side) for side, text in sides.items() if text is not None]
            blocks += o.Text(f"Item {name(one.item_id)}"), o.SideBySide(quotes)
    return o.Section(f"{name(pair.suspect.model)} on {name(pair.suspect.task)}", blocks)


def _power(pair: PairComparison) -> tuple[o.Element, ...]:
    curve = pair.power_curve
    rewritten = [(one.share, one.any_rewrite) for one in curve if one.any_rewrite is not None]
    curves = {"any change to the text": rewritten} if rewritten else {}
    alike = "lower log-probabilities" if pair.rho_min_of == "lower_logprobs" else None
    curves[alike or "one added opening word"] = [(one.share, one.added_word) for one in curve]
    chart = o.Chart(
        "What this test would catch",
        axes.logarithmic((one.share for one in curve), axes.as_percent),
        axes.linear((0, 1), 100, "%"),
        [
            o.Line.through(own, "{0[0]:.1%} changed: caught {0[1]:.0%}".format)
            for own in curves.values()
        ],
        "share of items changed",
        caption="The chance of SUBSTITUTED, by the size of the change. It errs low.",
    )
    return o.SideBySide([chart]), o.Legend("lines", list(enumerate(curves)))


def _gravest_first(ruling: Comparison) -> list[PairComparison]:
    return sorted(ruling.pairs, key=lambda pair: _ORDER.index(pair.verdict))


def _pair_facts(pair: PairComparison, options: CompareOptions) -> Iterator[tuple[str, str]]:
    for change in pair.changes:
        yield "what changed", change.told
    yield "reference", _side(pair.reference)
    yield "suspect", _side(pair.suspect)
    if pair.p_value is None or pair.identical is None:
        return
    compared = plural(pair.n_items, "item")
    if pair.n_clusters < pair.n_items:
        compared += f" in {plural(pair.n_clusters, 'cluster')}"
    compared += f", {pair.reference.n_draws} + {pair.suspect.n_draws} draws"
    if pair.n_prompts_differ:
        compared += f"; {pair.n_prompts_differ:,} with differing prompts left out"
    yield "compared", compared if pair.prompts_checked else f"{compared}; prompts not recorded"
    if pair.signals:
        lacking = f"; only one side logs {_named(pair.not_compared)}" if pair.not_compared else ""
        yield "signals", _named(pair.signals) + lacking
    p_value = f"{pair.p_value:.2g}; the alarm is at {pair.far:.2g}"
    if pair.p_value > pair.far >= (pair.p_any_change or 1):
        p_value += f". Something changed, but not surely past {axes.as_percent(options.tolerance)}"
    yield "p-value", p_value
    own = pair.repeated and pair.repeated.rate
    within = "" if own is None else f", {own:.1%} within the steadier side"
    if pair.rho_min_of != "lower_logprobs":
        yield "same text", f"{pair.identical.rate:.1%} across the sides{within}"
        yield "changed", _changed(pair)
    if pair.rho_min is not None and pair.rho_min_of:
        caught = f"{_YARDSTICK[pair.rho_min_of]} {axes.as_percent(pair.rho_min)} of responses"
        yield "would catch", f"{caught}, four times in five"
    if pair.reference.responses_sha256 == pair.suspect.responses_sha256:
        yield "note", "every response is equal; rule out a copied file or a response cache"


def _named(signals: Sequence[str]) -> str:
    return ", ".join(signals).replace("_", " ")


def _side(side: ComparedSide) -> str:
    failed = f", {plural(side.unusable.count, 'unusable response')}" if side.unusable.count else ""
    return f"{side.model} on {side.task} ({plural(side.n_items, 'item')}{failed})"


def _changed(pair: PairComparison) -> str:
    if interval := pair.changed_share_ci95:
        ends = f"{interval.lo:.1%} to {interval.hi:.1%}"
        return f"{pair.changed_share:.1%} of responses (95% interval {ends})"
    if pair.repeated is None:
        return "not estimated: that needs two draws on one side"
    return "not estimated: too few responses repeat"


def _examples(pair: PairComparison) -> Iterator[str]:
    for example in pair.examples:
        yield from ("", f"  item {example.item_id}")
        if example.reference is not None:
            yield f"    reference  {example.reference}"
            yield f"    suspect    {example.suspect}"
