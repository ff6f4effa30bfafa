"""What every page shares: its shell, sections, badges and tables."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from limen.core.paths import without_absolute_paths
from limen.core.text import plural, printable
from limen.core.version import VERSION
from limen.render.html.elements import Child, Html, el, escaped, tooltip
from limen.render.marks import plain
from limen.render.tables import Row, Table

_ROWS_UNSCROLLED = 20
_TONES = {
    "good": ("RESOLVED", "SAME-PRODUCER", "PASS"),
    "quiet": ("UNRESOLVED", "UNAVAILABLE", "UNDETERMINED", "MAYBE DRIFT"),
    "gap": ("INCOMPLETE", "MISSING"),
    "bad": ("BLOCKED", "SUBSTITUTED", "NEW VERSION", "FAIL"),
}
_TONE_OF = {label: tone for tone, labels in _TONES.items() for label in labels}
SIGNS = {"good": "●", "warn": "▲", "quiet": "○", "gap": "?", "bad": "✕"}
"""A shape for each colour, so that no meaning rests on colour alone."""


def page(tool: str, title: str, links: Iterable[tuple[str, str]], *body: Child) -> str:
    style, script = _asset("style.css"), _asset("page.js")
    # Nothing runs or loads but these two, so even a slip in escaping could do no harm.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    head = el(
        "head",
        el("meta", charset="utf-8"),
        el("meta", http_equiv="Content-Security-Policy", content=policy),
        el("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tooltip(without_absolute_paths(f"{tool}: {plain(title)}")),
        el("link", rel="icon", href="data:,"),
        el("style", style),
    )
    contents = [el("a", label, href=f"#{anchor}") for anchor, label in links]
    top = el("header", el("b", tool), contents and el("nav", contents, aria_label="Contents"))
    foot = el("footer", f"Made by limen {VERSION}. This file needs no network.")
    whole = el("body", top, _without_paths(el("main", body)), foot, el("script", script))
    return f"<!doctype html>\n{el('html', head, whole, lang='en')}\n"


def _without_paths(markup: Html) -> Html:
    """A name may be a checkpoint's path. Quoted responses stay as they were written."""
    parts = re.split(r"(<pre>[^<]*</pre>)", markup)
    parts[::2] = without_absolute_paths("<pre>".join(parts[::2])).split("<pre>")
    return Html("".join(parts))


def in_frame(whole_page: str) -> str:
    """A page inside a notebook, where neither may restyle or script the other."""
    return (
        f'<iframe title="limen" sandbox="allow-scripts" srcdoc="{escaped(whole_page)}" '
        'style="width:100%;height:720px;border:0"></iframe>'
    )


@cache
def _asset(file: str) -> Html:
    return Html(Path(__file__).with_name(file).read_text("utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def section(anchor: str | None, title: str, note: Child, *body: Child) -> Html:
    return el("section", el("h2", title), note and hint(note), body, id=anchor)


def hint(*children: Child) -> Html:
    return el("p", children, cls="hint")


def fold(title: Child, *body: Child) -> Html:
    return el("details", el("summary", title), body)


def quoted(text: str) -> Html:
    """A response, with its line breaks."""
    return el("pre", Html("\n".join(escaped(printable(line)) for line in text.split("\n"))))


def left_out(count: int, noun: str, where: str = "report.json") -> Html | None:
    return hint(f"{where} has {plural(count, f'more {noun}')}.") if count > 0 else None


def tone(label: str) -> str:
    return _TONE_OF.get(label, "warn")


def badge(label: str, text: str | None = None) -> Html:
    sign = el("i", SIGNS[tone(label)], aria_hidden="true")
    return el("span", sign, text or label, cls=f"badge {tone(label)}")


def statements(rows: Iterable[tuple[Child, Child]], kind: str = "") -> Html:
    """A label on the left of each, and its sentences on the right."""
    entries = (el("div", el("dt", label), el("dd", told)) for label, told in rows)
    return el("dl", entries, cls=f"statements {kind}".strip())


def scroller(label: str, *body: Child, kind: str = "") -> Html:
    return el(
        "div", body, cls=f"scroll {kind}".strip(), tabindex=0, role="region", aria_label=label
    )


def data_table(table: Table) -> Html:
    """A table that sorts by any column."""
    width = len(table.head)
    is_key = [at < table.keys for at in range(width)]

    def line(row: Row) -> Html:
        cells = list(map(cell, row, is_key))
        if len(row) < width:
            cells[-1] = el("td", row[-1], colspan=width - len(row) + 1, cls="key hint")
        return Html(f"<tr>{''.join(cells)}</tr>")

    return sortable(table.title, table.head, table.keys, map(line, table.rows))


def sortable(
    title: str, head: Row, keys: int, rows: Iterable[Html], anchor: str | None = None
) -> Html:
    body = list(rows)
    heads = (el("th", label, cls=at < keys and "key") for at, label in enumerate(head))
    whole = el("table", el("thead", el("tr", heads)), el("tbody", body), cls="data", id=anchor)
    return scroller(title, whole, kind="boxed tall" if len(body) > _ROWS_UNSCROLLED else "boxed")


@lru_cache(maxsize=8192)
def cell(text: str, is_key: bool = False) -> Html:
    return el("td", text, cls=is_key and "key")


def titled(table: Table) -> Child:
    if reason := table.all_unavailable:
        return el("h3", table.title), hint(f"{reason}.")
    return el("h3", table.title), hint(table.note), data_table(table)
