"""What each response says about its producer, signal by signal."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import msgspec
import numpy as np
import polars as pl

from limen.document.signals import SignalName
from limen.identity.paired.responses import ABSENT, Codes, numbered
from limen.identity.paired.sketch import BITS, Sketches, sketch
from limen.identity.paired.tool_calls import spelled_calls
from limen.identity.usable import refusal_mask, usable_mask
from limen.stats.arrays import Flags, Floats, Ints

COLUMNS = ("text", "reasoning", "tool_calls", "logprobs", "finish_reason", "output_tokens")
"""Those that hold signals."""
POSITIONS = 8
"""The log-probabilities that are compared one by one: a question's options, or the first tokens."""

_ENDINGS = {
    "": r"stop(_?sequence)?|end(_?turn|oftext)?|eos(_token)?|complete[d]?|finished|done",
    "were cut off": r"length|max_?(output_|new_)?tokens|model_length|incomplete",
    "were stopped by a filter": r"content_?filter(ed)?|safety|refusal|recitation|blocklist",
    "ended in a tool call": r"tool_?(calls?|use)|function_?call",
}
"""Providers' words for one finish reason. The first is the usual one, which needs no test."""
_MOST_ENDINGS = 6
_LEAST_LOGPROB = -1000.0
"""Some endpoints write -9999 or -inf for a token that they did not rank."""
_Kind = TypeVar("_Kind", bound="Signal")


@dataclass(frozen=True, eq=False)
class Signal:
    name: SignalName
    codes: Codes
    """By row, with one more for `ABSENT`. Equal values share a code."""


@dataclass(frozen=True, eq=False)
class Words(Signal):
    texts: list[str] = field(repr=False)

    def sketches(self, codes: Ints) -> Sketches:
        """By code. Only those asked for are made, since that is the costly step."""
        made, is_made = self._made
        wanted = np.zeros(len(is_made), bool)
        wanted[codes] = True
        new = np.flatnonzero(wanted & ~is_made)
        made[new], is_made[new] = sketch([self.texts[code] for code in new.tolist()]), True
        return made

    @cached_property
    def _made(self) -> tuple[Sketches, Flags]:
        count = len(self.texts) + 1
        return np.zeros((count, BITS // 64), np.uint64), np.arange(count) == count - 1


@dataclass(frozen=True, eq=False)
class Rate(Signal):
    """Its codes are 0 and 1."""

    what: str
    """As in "responses that ..."."""


@dataclass(frozen=True, eq=False)
class Length(Signal):
    """Its codes are the lengths."""

    unit: str


@dataclass(frozen=True, eq=False)
class Vectors(Signal):
    values: Floats
    """By code: the first `POSITIONS` values, filled up with the mean, and then the mean."""


@dataclass(frozen=True)
class Responses:
    signals: list[Signal]
    failed: Flags
    """By row, with one more for `ABSENT`: there is no response, or it reads as a failed request."""
    silent: Flags
    """Those of them that hold nothing at all, which a table's blank answers may."""

    def named(self, name: SignalName, kind: type[_Kind]) -> _Kind | None:
        return next((s for s in self.signals if s.name == name and isinstance(s, kind)), None)


def responses_of(rows: pl.DataFrame, batch: Ints) -> Responses:
    """`batch` numbers the rows that were logged together. A null means more where others have one."""

    def column(name: str) -> pl.Series:
        return (
            rows[name] if name in rows else pl.repeat(None, len(rows), eager=True, dtype=pl.String)
        )

    def held(name: str) -> Flags:
        return column(name).is_not_null().to_numpy()

    def logged(name: str) -> Flags:
        return np.asarray(np.bincount(batch, held(name))[batch] > 0)

    answer, texts = _coded(column("text"))
    blank = answer == (texts.index("") if "" in texts else ABSENT)
    others = held("tool_calls") | held("reasoning") | held("logprobs")
    replied = others | (column("failure_kind") == "empty").fill_null(False).to_numpy()
    silent = ~held("text") & ~replied & ~held("finish_reason")
    failed = silent | (~blank & ~usable_mask(texts)[answer])
    written, ok = logged("text") & ~failed, ~failed

    def kept(codes: Ints, where: Flags) -> Codes:
        return np.append(np.where(where, codes, ABSENT), ABSENT).astype(np.int32)

    def signals() -> Iterator[Signal]:
        yield Words("answer", kept(answer, written), texts)
        yield Rate("blanks", kept(blank & ~held("tool_calls"), written), "were blank")
        yield Rate("refusals", kept(refusal_mask(texts)[answer], written), "were refusals")
        yield Length("length", kept(_lengths(texts)[answer], written), "characters")
        if (counted := held("output_tokens")).any():
            tokens = column("output_tokens").fill_null(0).clip(0, 2**30).to_numpy()
            if tokens.any():  # some clients write 0 for a count that they were not given
                yield Length("length", kept(tokens, ok & counted & (tokens > 0)), "tokens")
        if (thought := held("reasoning")).any():
            codes, thoughts = _coded(column("reasoning"))
            thought = thought & (np.bincount(batch, _lengths(thoughts)[codes])[batch] > 0)
            yield Words("reasoning", kept(codes, ok & thought), thoughts)
            sizes = kept(_lengths(thoughts)[codes], ok & thought)
            yield Length("reasoning_length", sizes, "characters")
        if held("tool_calls").any():
            codes, calls = _coded(column("tool_calls"), spelled_calls)
            yield Words("tool_calls", kept(codes, ok & logged("tool_calls")), calls)
        if held("logprobs").any():
            codes, values = _vectors(column("logprobs"))
            yield Vectors("logprobs", kept(codes, ok & ~np.isnan(values[codes, -1])), values)
        codes, endings = _coded(column("finish_reason"), _ending)
        known = ok & (np.array(endings) != "?")[codes]
        for code in np.argsort(-np.bincount(codes), kind="stable")[:_MOST_ENDINGS].tolist():
            if endings[code] not in ("", "?"):
                yield Rate("finish_reason", kept(codes == code, known), endings[code])

    found = [signal for signal in signals() if signal.codes.max() > ABSENT] if len(rows) else []
    return Responses(found, np.append(failed, False), np.append(silent, False))


def _coded(values: pl.Series, spell: Callable[[str], str] | None = None) -> tuple[Ints, list[str]]:
    spelling, written = numbered(values.fill_null(""))
    # Saving or exporting a file changes line endings and outer space; the producer did not.
    written = written.str.strip_chars().str.replace_all("\r\n", "\n", literal=True)
    code, distinct = numbered(pl.Series(map(spell, written), dtype=pl.String) if spell else written)
    return code[spelling], distinct.to_list()


def _lengths(texts: list[str]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _ending(reason: str) -> str:
    if reason.lower() in ("", "unknown", "none", "null"):
        return "?"
    fitting = (what for what, words in _ENDINGS.items() if re.fullmatch(words, reason.lower()))
    return next(fitting, f"ended with {reason[:40]}")


def _vectors(logged: pl.Series) -> tuple[Ints, Floats]:
    spelling, written = numbered(logged.fill_null(""))
    values = np.array([_summary(one) for one in written]).round(4)
    _, first, code = np.unique(values + 0.0, axis=0, return_index=True, return_inverse=True)
    return code.ravel()[spelling], values[first]


def _summary(written: str) -> list[float]:
    try:
        parsed = msgspec.json.decode(written)
    except (msgspec.DecodeError, RecursionError):
        parsed = None
    numbers = [max(float(one), _LEAST_LOGPROB) for one in _numbers(parsed)] or [math.nan]
    mean = math.fsum(numbers) / len(numbers)
    return [*numbers[:POSITIONS], *[mean] * (1 + max(POSITIONS - len(numbers), 0))]


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, list):
        for part in value:
            yield from _numbers(part)
    elif isinstance(value, dict):
        yield from _numbers(value.get("logprob"))
    elif type(value) in (int, float) and abs(value) < 1e300:
        yield value
