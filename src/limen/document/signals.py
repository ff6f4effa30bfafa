"""The parts of a response that are each tested by themselves."""

from typing import Literal

from limen.document.base import Record

SignalName = Literal[
    "score",
    "version",
    "answer",
    "reasoning",
    "tool_calls",
    "logprobs",
    "finish_reason",
    "blanks",
    "refusals",
    "length",
    "reasoning_length",
]


class SignalChange(Record, frozen=True):
    """How one signal differs between two sets of responses."""

    signal: SignalName
    """Which."""
    told: str
    """In plain words, such as "reasoning is 43% shorter"."""
    before: float | None = None
    """Its rate, score or typical length in the reference; null for text."""
    after: float | None = None
    """The same in the later responses."""
    changed_share: float | None = None
    """Of text: the share of responses that changed; null where they do not repeat."""


class Example(Record, frozen=True):
    """An item on which the sides differ most."""

    item_id: str
    """The item."""
    reference: str | None = None
    """Part of the reference's typical response; null unless text was asked for."""
    suspect: str | None = None
    """The suspect's."""
