"""Markdown in which users' text stays text, and which fits a comment on GitHub."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from limen.render.marks import clipped, dressed

COMMENT_BYTES = 60_000
"""GitHub takes 65,536 characters; this leaves room for a heading or a link."""
_SENTENCE = 1500
_CUT = "The rest would not fit in a comment."
# A word joiner after @, # and : stops mentions, issue links, emoji and automatic links.
_ESCAPES = {ord(c): f"\\{c}" for c in "\\`*_[]<>|~&$"} | {ord(c): f"{c}&#8288;" for c in "@#"}
_LINK_LIKE = re.compile(r"(:(?=\S)|(?i:www)(?=\.))")
_BLOCK_START = re.compile(r"^\s*(\d*)([-+=.)])")


def within_comment(blocks: Iterable[str]) -> str:
    """Whole blocks, in order of importance, for as long as they fit."""
    kept, room = [], COMMENT_BYTES - len(_CUT) - 1
    for block in filter(None, blocks):
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def folded(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join(
        (f"<details><summary>{title}</summary>", *filter(None, blocks), "</details>")
    )


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def grid(head: Sequence[str], on_left: Sequence[bool], rows: Iterable[Sequence[str]]) -> str:
    rule = [":--" if left else "--:" for left in on_left]
    lines = [head, rule, *(map(_cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@lru_cache(maxsize=4096)
def _cell(sentence: str) -> str:
    # A table splits at a bar even inside a code span.
    return dressed(sentence, _words, lambda text: _code(text).replace("|", "\\|"), _code)


def inline(sentence: str) -> str:
    """Text that shows as it was written, wherever on a line it stands."""
    return _BLOCK_START.sub(r"\1\\\2", dressed(clipped(sentence, _SENTENCE), _words, _code, _code))


def _words(text: str) -> str:
    escaped = text.translate(_ESCAPES)
    return _LINK_LIKE.sub(r"\1&#8288;", escaped) if ":" in text or "." in text else escaped


def _code(text: str) -> str:
    if "`" not in text and text.strip() == text:
        return f"`{text}`" if text else ""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}"
