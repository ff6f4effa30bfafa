"""How a signal changed, in figures and in plain words."""

import math

import numpy as np

from limen.document.signals import SignalChange
from limen.identity.paired.evidence import Sides
from limen.identity.paired.responses import Codes
from limen.identity.paired.signals import Length, Rate, Vectors
from limen.stats.arrays import Floats

_NOUNS = {"answer": "answers", "reasoning": "reasoning texts", "tool_calls": "tool calls"}


def described(sides: Sides) -> SignalChange:
    signal = sides.signal

    def by_item(codes: Codes, values: Floats) -> Floats:
        return np.asarray(values[sides.shared].mean(axis=1, where=codes[sides.shared] >= 0))

    two = sides.reference, sides.suspect
    if isinstance(signal, Rate):
        before, after = (float(by_item(codes, codes.astype(float)).mean()) for codes in two)
        told = f"{_percent(after)} of responses {signal.what}, against {_percent(before)} before"
        return SignalChange(signal.name, told, before, after)
    if isinstance(signal, Length):
        logs = (by_item(codes, np.log1p(np.maximum(codes, 0))) for codes in two)
        before, after = (math.expm1(one.mean()) for one in logs)
        return SignalChange(signal.name, _length(signal, before, after), before, after)
    if isinstance(signal, Vectors):
        means = [by_item(codes, signal.values[codes, -1]) for codes in two]
        moved = float(np.abs(means[1] - means[0]).mean())
        told = f"log-probabilities moved: an item's mean by {moved:.2g} on average"
        return SignalChange(signal.name, told, *(float(one.mean()) for one in means))
    share, noun = sides.matches.estimate()[0], _NOUNS[signal.name]
    if share:
        told = f"about {_percent(share)} of {noun} changed"
    elif not sides.matches.repeated.denominator and sides.matches.identical.count:
        told = f"{_percent(1 - (sides.matches.identical.rate or 0))} of {noun} differ"
    else:
        told = f"{noun} {'differ' if signal.name == 'tool_calls' else 'are worded differently'}"
    return SignalChange(signal.name, told, changed_share=share)


def _length(signal: Length, before: float, after: float) -> str:
    subject = "responses are" if signal.unit == "tokens" else "answers are"
    subject = "reasoning is" if signal.name == "reasoning_length" else subject
    times = after / max(before, 1e-9)
    size = f"{abs(times - 1):.0%} {'longer' if times > 1 else 'shorter'}"
    size = "longer" if before < 1 else f"{times:,.1f} times as long" if times >= 2 else size
    return f"{subject} {size} (typically {after:,.0f} {signal.unit}, against {before:,.0f})"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.1 <= share <= 0.99 or share == 1 else f"{share:.1%}"
