"""Which responses were cut off, judged by their shape and by the words of the others."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

COMMON_SHARE = 0.1
"""A word that ends more responses than this is an answer. One inside as many is a general word."""
_VOCABULARY_CHARACTERS = 1 << 19
"""Enough text to hold the usual words."""
_LONGEST_WORD = 40
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_BREAK = re.compile(r"[a-z][.!?]\s+[A-Z]")


class Cuts(NamedTuple):
    """By text."""

    broken: NDArray[np.bool_]
    """A fence or bracket is left open, or a word is split."""
    unfinished: NDArray[np.bool_]
    """Only a sentence is left unfinished, as a limit on tokens also leaves it."""


def cuts(texts: Sequence[str]) -> Cuts:
    split, unfinished = _ends(texts)
    # A text that lost its beginning has, read backwards, lost its end.
    backwards = [text[::-1] if text[:1].islower() else "" for text in texts]
    unbalanced = np.fromiter(map(_is_unbalanced, texts), bool, len(texts))
    broken = split | _ends(backwards).broken | unbalanced
    return Cuts(broken, unfinished & ~broken)


def _is_unbalanced(text: str) -> bool:
    # Lists such as "1) ... 2)" close what they never opened.
    opened = text.count("(") + text.count("[") > text.count(")") + text.count("]")
    return opened or text.count("```") % 2 == 1 or text.count("{") != text.count("}")


def _ends(texts: Sequence[str]) -> Cuts:
    found = Cuts(*np.zeros((2, len(texts)), bool))
    last = list(map(_last_word, texts))
    endings, usual = Counter(last), max(COMMON_SHARE * len(texts), 2)
    doubtful = [n for n, word in enumerate(last) if len(word) > 1 and endings[word] <= usual]
    shares = _inner_words(texts) if doubtful else {}
    vocabulary = sorted(shares)
    for n in doubtful:
        if (word := last[n]) in shares:
            general = shares[word] > COMMON_SHARE and word.islower()
            found.unfinished[n] = general and _ends_in_prose(texts[n])
        else:
            place = bisect_left(vocabulary, word)
            found.broken[n] = place < len(vocabulary) and vocabulary[place].startswith(word)
    return found


def _last_word(text: str) -> str:
    """The letters that a text of several words stops on, if it stops on any."""
    found = _WORD.match(text.rstrip(" ")[: -_LONGEST_WORD - 1 : -1])
    return found[0][::-1] if found and " " in text else ""


def _inner_words(texts: Sequence[str]) -> dict[str, float]:
    """For each word, the share of texts that hold it before their last."""
    sample = texts[:: 1 + sum(map(len, texts)) // _VOCABULARY_CHARACTERS]
    counts: Counter[str] = Counter()
    for text in sample:
        counts.update(set(_WORD.findall(text)[:-1]))
    return {word: count / len(sample) for word, count in counts.items()}


def _ends_in_prose(text: str) -> bool:
    """Code and lists of words may well stop on a bare word. A text in sentences does not."""
    indented = text.rpartition("\n")[2][:1].isspace()
    return not indented and _SENTENCE_BREAK.search(text) is not None
