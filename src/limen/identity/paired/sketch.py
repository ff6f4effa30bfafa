"""Each response as a fixed row of bits: which hashed character 3-5-grams it contains."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limen.identity.ngrams import batches, gram_batches

BODY_BITS, OPENING_BITS = 4096, 1024
"""Wide enough that a usual response's grams seldom collide."""
BITS = BODY_BITS + OPENING_BITS
OPENING = 32
"""Characters counted a second time. Draws have not yet diverged there, so they hold least noise."""
HEAD, TAIL = 768, 256
"""Characters read from each end of a long response. More would only fill the row with ones."""
EXCERPTS, EXCERPT = 12, 32
"""So many of so many characters are read from its middle, at even steps."""

_RULER = "".join(map(chr, range(0x80, 0x100)))

Sketches = NDArray[np.uint64]


def sketch(texts: Sequence[str]) -> Sketches:
    rows = np.empty((len(texts), BITS // 8), np.uint8)
    for part in batches(np.ones(len(texts), np.int64), 256):
        present = np.zeros(len(part) * BITS, bool)
        # The markers give a one-letter answer its grams, and set openings and endings apart.
        marked = [f"\x02\x02{_abridged(text)}\x03\x03" for text in texts[part.start : part.stop]]
        openings = [text[: 2 + OPENING] for text in marked]
        for strings, first, size in ((marked, 0, BODY_BITS), (openings, BODY_BITS, OPENING_BITS)):
            for grams in gram_batches(strings):
                bucket = (grams.crc & np.uint32(size - 1)).view(np.int32)
                present[first:][grams.owner * BITS + bucket] = True
        rows[part.start : part.stop] = np.packbits(present).reshape(len(part), -1)
    return rows.view(np.uint64)


def body(sketches: Sketches) -> Sketches:
    """Without the opening's second count."""
    return sketches[..., : BODY_BITS // 64]


def unpacked(sketches: Sketches) -> NDArray[np.uint8]:
    return np.unpackbits(sketches.view(np.uint8), axis=-1)


def ones(sketches: Sketches) -> NDArray[np.int64]:
    return np.asarray(np.bitwise_count(sketches).sum(axis=-1, dtype=np.uint16), np.int64)


def _abridged(text: str) -> str:
    """The middle of a long response gives way to excerpts, and to a ruler that shows its length."""
    middle = len(text) - HEAD - TAIL
    if middle <= EXCERPTS * EXCERPT:
        return text
    eighth_doublings = (len(text) ** 8 // (HEAD + TAIL) ** 8).bit_length()
    starts = (HEAD + step * middle // EXCERPTS for step in range(EXCERPTS))
    excerpts = "".join(text[start : start + EXCERPT] for start in starts)
    return text[:HEAD] + excerpts + _RULER[:eighth_doublings] + text[-TAIL:]
