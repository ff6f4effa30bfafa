"""What every document is built from.

A field's description is the string literal under it. `document.reference` reads those for the
JSON Schema and the field reference, so they cost nothing when a command starts.
"""

from typing import Literal, Self

import msgspec

Availability = Literal["AVAILABLE", "UNAVAILABLE"]
Producer = Literal["SAME-PRODUCER", "SUBSTITUTED", "UNDETERMINED"]


class Record(msgspec.Struct, frozen=True, gc=False):
    """A part of a document."""


class Counted(Record, frozen=True):
    """A rate with the integers behind it."""

    count: int
    """How many."""
    denominator: int
    """Out of how many."""
    rate: float | None
    """Their ratio; null when the denominator is zero."""

    @classmethod
    def of(cls, count: int, denominator: int) -> Self:
        count, denominator = int(count), int(denominator)
        return cls(count, denominator, count / denominator if denominator else None)


class Interval(Record, frozen=True):
    """An interval estimate."""

    lo: float
    """Lower end."""
    hi: float
    """Upper end."""
