"""A comparison as terminal text."""

from collections.abc import Iterator

from limen.core.text import plural, printable
from limen.document.comparison import CompareOptions, Comparison, PairRuling, Side

MEANING = {
    "SAME-PRODUCER": "no change beyond the tolerance was found",
    "SUBSTITUTED": "the suspect's responses are not the reference's",
    "UNDETERMINED": "these responses cannot settle it",
}
LIMIT = "This compares text. It says nothing about weights, or about why text changed."
_YARDSTICK = {"any_rewrite": "any change to", "added_word": "one added opening word in"}
_ORDER = ("SUBSTITUTED", "UNDETERMINED", "SAME-PRODUCER")
_IN_FULL = 3
"""With more pairs than this, the rest get one line each."""


def comparison_text(ruling: Comparison) -> str:
    lines = [f"{ruling.verdict}: {MEANING[ruling.verdict]}"]
    lines += [f"  {reason}" for reason in ruling.reasons]
    pairs = gravest_first(ruling)
    for pair in pairs[:_IN_FULL]:
        lines.append("")
        rows = [("verdict", pair.verdict)] * (len(pairs) > 1) + list(
            pair_facts(pair, ruling.options)
        )
        lines += [f"  {label:<13}{text}" for label, text in rows]
        lines += _examples(pair) if pair.verdict != "SAME-PRODUCER" else []
    lines += [""] * (len(pairs) > _IN_FULL)
    for pair in pairs[_IN_FULL:]:
        lines.append(f"  {pair.verdict:<15}{pair.suspect.model} on {pair.suspect.task}")
    lines += ["", LIMIT]
    return "\n".join(map(printable, lines))


def gravest_first(ruling: Comparison) -> list[PairRuling]:
    return sorted(ruling.pairs, key=lambda pair: _ORDER.index(pair.verdict))


def pair_facts(pair: PairRuling, options: CompareOptions) -> Iterator[tuple[str, str]]:
    yield "reference", _side(pair.reference)
    yield "suspect", _side(pair.suspect)
    if pair.p_value is None or pair.identical is None:
        return
    compared = plural(pair.n_items, "item")
    compared += f" in {plural(pair.n_clusters, 'cluster')}" * (pair.n_clusters < pair.n_items)
    compared += f", {pair.reference.n_draws} + {pair.suspect.n_draws} draws"
    compared += f"; {pair.n_prompts_differ:,} with differing prompts left out" * bool(
        pair.n_prompts_differ
    )
    yield "compared", compared + "; prompts not recorded" * (not pair.prompts_checked)
    p_value = f"{pair.p_value:.2g}; the alarm is at {pair.far:.2g}"
    if pair.p_value > pair.far >= (pair.p_any_change or 1):
        p_value += f". Something changed, but not surely past {_percent(options.tolerance)}"
    yield "p-value", p_value
    own = pair.repeated and pair.repeated.rate
    within = "" if own is None else f", {own:.1%} within the steadier side"
    yield "same text", f"{pair.identical.rate:.1%} across the sides{within}"
    yield "changed", _changed(pair)
    if pair.rho_min is not None and pair.rho_min_of:
        caught = f"{_YARDSTICK[pair.rho_min_of]} {_percent(pair.rho_min)} of responses"
        yield "would catch", f"{caught}, four times in five"
    if pair.reference.responses_sha256 == pair.suspect.responses_sha256:
        yield "note", "every response is equal; rule out a copied file or a response cache"


def _side(side: Side) -> str:
    failed = f", {plural(side.unusable.count, 'unusable response')}" * bool(side.unusable.count)
    return f"{side.model} on {side.task} ({plural(side.n_items, 'item')}{failed})"


def _changed(pair: PairRuling) -> str:
    if interval := pair.changed_share_ci95:
        ends = f"{interval.lo:.1%} to {interval.hi:.1%}"
        return f"{pair.changed_share:.1%} of responses (95% interval {ends})"
    if pair.repeated is None:
        return "not estimated: that needs two draws on one side"
    return "not estimated: too few responses repeat"


def _examples(pair: PairRuling) -> Iterator[str]:
    for example in pair.examples:
        yield from ("", f"  item {example.item_id}")
        if example.reference is not None:
            yield f"    reference  {example.reference}"
            yield f"    suspect    {example.suspect}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
