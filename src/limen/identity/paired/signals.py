"""What each response says about its producer, signal by signal."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from limen.document.signals import SignalName
from limen.identity.paired.responses import ABSENT, Codes, numbered
from limen.identity.paired.sketch import BITS, Sketches, sketch
from limen.identity.paired.tool_calls import spelled_calls
from limen.identity.usable import refusal_mask, usable_mask
from limen.readers.signals import logprobs_in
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
_MOST_ENDINGS, _UNKNOWN = 6, "?"
_LEAST_LOGPROB = -1000.0
"""Some endpoints write -9999 or -inf for a token that they did not rank."""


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
    """Those of them that hold nothing at all, and are not known to be errors."""


def responses_of(rows: pl.DataFrame, batch: Ints) -> Responses:
    """`batch` numbers the rows that were logged together, and so with the same fields."""
    log = _Log(rows, batch)
    found = [*log.of_answers(), *log.of_reasoning(), *log.of_the_rest()] if len(rows) else []
    held = [signal for signal in found if signal.codes.max() > ABSENT]
    return Responses(held, np.append(log.failed, False), np.append(log.silent, False))


def answers_of(rows: pl.DataFrame, batch: Ints) -> Words:
    return _Log(rows, batch).answers()


class _Log:
    def __init__(self, rows: pl.DataFrame, batch: Ints) -> None:
        self.rows, self.batch = rows, batch
        self.answer, self.texts = _coded(self.column("text"))
        self.lengths = _lengths(self.texts)[self.answer]
        self.blank, self.written = self.lengths == 0, self.in_batch(self.held("text"))
        replied = (self.column("failure_kind") == "empty").fill_null(False).to_numpy()
        nothing = ~np.any([replied, *map(self.held, COLUMNS[:-1])], axis=0)
        self.failed = nothing | (~self.blank & ~usable_mask(self.texts)[self.answer])
        scored = self.held("verdict") | self.held("score")
        self.silent = nothing & (scored | ~self.in_batch(scored))

    def column(self, name: str) -> pl.Series:
        if name in self.rows:
            return self.rows[name]
        return pl.repeat(None, len(self.rows), eager=True, dtype=pl.String)

    def held(self, name: str) -> Flags:
        return self.column(name).is_not_null().to_numpy()

    def in_batch(self, flags: Flags) -> Flags:
        return np.asarray(np.bincount(self.batch, flags)[self.batch] > 0)

    def kept(self, codes: Ints, where: Flags) -> Codes:
        return np.append(np.where(where & ~self.failed, codes, ABSENT), ABSENT).astype(np.int32)

    def answers(self) -> Words:
        return Words("answer", self.kept(self.answer, self.written), self.texts)

    def of_answers(self) -> Iterator[Signal]:
        answer, texts, written = self.answer, self.texts, self.written
        yield self.answers()
        yield Rate(
            "blanks", self.kept(self.blank & ~self.held("tool_calls"), written), "were blank"
        )
        yield Rate("refusals", self.kept(refusal_mask(texts)[answer], written), "were refusals")
        yield Length("length", self.kept(self.lengths, written), "characters")
        if "output_tokens" in self.rows:  # some clients write 0 for a count that they lack
            tokens = self.rows["output_tokens"].fill_null(0).clip(0, 2**30).to_numpy()
            yield Length("length", self.kept(tokens, tokens > 0), "tokens")

    def of_reasoning(self) -> Iterator[Signal]:
        if "reasoning" in self.rows:
            codes, texts = _coded(self.rows["reasoning"])
            sizes = _lengths(texts)[codes]
            logged = self.held("reasoning") & self.in_batch(sizes > 0)
            yield Words("reasoning", self.kept(codes, logged), texts)
            yield Length("reasoning_length", self.kept(sizes, logged), "characters")

    def of_the_rest(self) -> Iterator[Signal]:
        if "tool_calls" in self.rows:  # where other responses have some, none is a choice
            codes, calls = _coded(self.rows["tool_calls"], spelled_calls)
            yield Words(
                "tool_calls", self.kept(codes, self.in_batch(self.held("tool_calls"))), calls
            )
        if "logprobs" in self.rows:
            codes, values = _vectors(self.rows["logprobs"])
            yield Vectors("logprobs", self.kept(codes, ~np.isnan(values[codes, -1])), values)
        if "finish_reason" in self.rows:
            codes, endings = _coded(self.rows["finish_reason"], _ending)
            known = (np.array(endings) != _UNKNOWN)[codes]
            for code in np.argsort(-np.bincount(codes), kind="stable")[:_MOST_ENDINGS].tolist():
                if endings[code] not in ("", _UNKNOWN):
                    yield Rate("finish_reason", self.kept(codes == code, known), endings[code])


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
        return _UNKNOWN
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
    finite = (one for one in logprobs_in(parsed) if abs(one) < 1e300)  # their sum must be too
    numbers = [max(one, _LEAST_LOGPROB) for one in finite] or [math.nan]
    mean = math.fsum(numbers) / len(numbers)
    return [*numbers[:POSITIONS], *[mean] * (1 + max(POSITIONS - len(numbers), 0))]
