"""What a detector is given, and what it gives back. Scores are integers, in millionths."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from limen.core.errors import LimenError
from limen.core.streams import Stream
from limen.document.model import Weights
from limen.identity.fitted.resampling import Integers as Integers
from limen.identity.ngrams import GramCounts, batches, gram_counts

UNIT = 1_000_000
"""Integers add up the same on every machine, and six places are what is stored."""
_BATCH_GRAMS = 1 << 15
"""Few enough to stay in the processor's cache."""
_NOVELTY_SAMPLE = 200
"""Enough responses to place a median."""
_NOVELTY_ROOM = 0.15
"""As much above the usual novelty as contrast allows at least."""
_MOST_USUAL_NOVELTY = 0.5
"""Past it, the archive's median is itself foreign."""


@dataclass(frozen=True)
class Texts:
    """Rows of responses and nothing else. Draws mostly repeat, so each string is kept once."""

    strings: list[str]
    starts: Integers
    """Row i holds entries starts[i] to starts[i + 1], and at least one."""
    string: Integers
    repeats: Integers

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], view: Callable[[str], str]) -> "Texts":
        numbers: dict[str, int] = {}
        starts, string, repeats = [0], [], []
        for responses in rows:
            for text, count in Counter(responses).items():
                string.append(numbers.setdefault(text, len(numbers)))
                repeats.append(count)
            starts.append(len(string))
        arrays = (np.array(values, np.int64) for values in (starts, string, repeats))
        return cls(list(map(view, numbers)), *arrays)

    @property
    def draws(self) -> Integers:
        return run_sums(self.repeats, self.starts)

    def row_sums(self, by_string: Integers) -> Integers:
        """A value of each string, added up over each row's draws."""
        return run_sums(by_string[self.string] * self.repeats, self.starts)

    def matrix(self, grams: GramCounts, values: NDArray[Any]) -> tuple[NDArray[np.intp], Any]:
        """The buckets in use, and a sparse matrix of rows by those buckets."""
        from scipy.sparse import csr_array

        used = np.zeros(int(grams.bucket.max(initial=0)) + 1, bool)
        used[grams.bucket] = True
        column = (np.cumsum(used, dtype=np.int32) - 1)[grams.bucket]
        shape = len(self.strings), int(used.sum())
        narrow = np.int32 if len(column) < 2**31 else np.int64
        by_string = csr_array((values, column, grams.starts.astype(narrow)), shape)
        draws = self.repeats.astype(values.dtype), *(a.astype(narrow) for a in self._layout)
        return np.flatnonzero(used), csr_array(draws) @ by_string

    @property
    def _layout(self) -> tuple[Integers, Integers]:
        return self.string, self.starts


@dataclass(frozen=True)
class Training:
    """One task's labelled rows. The numbers group rows, and are never features."""

    texts: Texts
    route: Integers
    cluster: Integers
    """Shared by all routes, so that a cluster is held out of all at once."""
    item: Integers
    n_routes: int
    stream: Stream


@dataclass(frozen=True)
class RowScores:
    by_route: Integers
    """Rows by routes; higher is closer."""
    familiar: NDArray[np.bool_]
    """The rows that count as evidence."""

    @classmethod
    def all_familiar(cls, by_route: Integers) -> "RowScores":
        return cls(by_route, np.ones(len(by_route), bool))


class Detector(ABC):
    """A fitted detector for one task."""

    name: ClassVar[str]
    version: ClassVar[str]
    default_view: ClassVar[str]
    bits: ClassVar[int]
    threshold_per_substitute: ClassVar[bool] = False
    clear_odds: ClassVar[int] = 0
    """A row whose odds are past this, to either side, is clearly one route's."""

    def __init__(self, params: Weights, n_routes: int) -> None:
        self.params, self.n_routes = params, n_routes
        self.buckets = unpacked_buckets(params.buckets, self.bits)
        size = 4 * len(self.buckets) * n_routes
        require(len(params.weights) == size and len(params.offsets) == n_routes)
        self.weights = np.frombuffer(params.weights, "<i4").reshape(-1, n_routes)
        self.known = self.buckets

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> tuple[Weights, RowScores]:
        """The parameters, and each row's scores from a fit that never saw its cluster."""

    @abstractmethod
    def score(self, texts: Texts, cluster: Integers) -> RowScores:
        """Score rows that the fit never saw."""

    def support(self, odds: Integers, declared: int, substitute: int) -> Integers:
        """Each row's evidence for the declared route against a substitute. T is its mean."""
        return -odds

    def margin(self, separation: NDArray[np.float64]) -> NDArray[np.float64]:
        """How much drift to allow, given how far a full substitution would move T."""
        return np.zeros_like(separation)

    def known_mask(self) -> NDArray[np.bool_]:
        known = np.zeros(1 << self.bits, bool)
        known[self.known] = True
        return known

    def novelty(self, strings: Sequence[str]) -> Integers:
        """The share of each string's features that the fit never saw."""
        grams = gram_counts(strings, self.bits)
        unknown = run_sums(~self.known_mask()[grams.bucket], grams.starts)
        return rounded_ratio(unknown * UNIT, np.diff(grams.starts))

    def novelty_limit(self, strings: Sequence[str], view: Callable[[str], str]) -> int:
        """The most novelty that is usual. With none fitted, the archive's own strings set it."""
        sample = [view(text) for text in strings[:: 1 + len(strings) // _NOVELTY_SAMPLE]]
        usual = min(float(np.median(self.novelty(sample))), _MOST_USUAL_NOVELTY * UNIT)
        return round(usual + _NOVELTY_ROOM * (UNIT - usual))

    def weight_sums(self, grams: GramCounts, unseen: Sequence[int], counted: bool) -> Integers:
        """Routes by strings: the weight of each string's grams, with or without their repeats."""
        place = np.full(1 << self.bits, len(self.buckets), np.int32)
        place[self.buckets] = np.arange(len(self.buckets))
        table = np.vstack([self.weights, unseen]).T.astype(np.int64, order="C")
        sums = np.zeros((self.n_routes, len(grams.starts) - 1), np.int64)
        for strings in batches(np.diff(grams.starts), _BATCH_GRAMS):
            starts = grams.starts[strings.start : strings.stop + 1]
            part = slice(starts[0], starts[-1])
            found = table.take(place.take(grams.bucket[part]), axis=1)
            if counted:
                found *= grams.count[part]
            for route, weights in enumerate(found):
                sums[route, strings.start : strings.stop] = run_sums(weights, starts - starts[0])
        return sums


def odds_of(by_route: Integers, declared: int, substitute: int) -> Integers:
    """How much closer each row is to the substitute than to the declared route."""
    return by_route[:, substitute] - by_route[:, declared]


def run_sums(values: NDArray[Any], starts: Integers) -> Integers:
    """The sum of each run of values; runs may be empty."""
    sums = np.zeros(len(starts) - 1, np.int64)
    filled = starts[1:] > starts[:-1]
    sums[filled] = np.add.reduceat(values, starts[:-1][filled], dtype=np.int64)
    return sums


def rounded_ratio(top: Integers, bottom: Integers) -> Integers:
    """The nearest integer, and 0 for 0 / 0."""
    return np.asarray((2 * top + bottom) // np.maximum(2 * bottom, 1))


def millionths(values: Any) -> Integers:
    return np.asarray(np.rint(np.multiply(values, UNIT, dtype=np.float64)), np.int64)


def packed(values: NDArray[Any]) -> bytes:
    return values.astype("<i4").tobytes()


def unpacked_buckets(data: bytes, bits: int) -> NDArray[np.uint32]:
    require(len(data) % 4 == 0)
    buckets = np.frombuffer(data, "<u4")
    require(bool((buckets < 1 << bits).all()))
    return buckets


def require(consistent: bool) -> None:
    if not consistent:
        raise LimenError("the model's weights do not fit its detector", "Fit it again.")


def rows_by_group(group: Integers) -> list[NDArray[np.intp]]:
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)


def membership(group: Integers, size: int, dtype: type[np.number[Any]]) -> Any:
    """The sparse matrix that adds up rows by group."""
    from scipy.sparse import csr_array

    place = group.astype(np.int32), np.arange(len(group), dtype=np.int32)
    return csr_array((np.ones(len(group), dtype), place), (size, len(group)))


def novelty(
    texts: Texts, grams: GramCounts, known: NDArray[np.bool_], cluster: Integers
) -> Integers:
    """For each cluster, the mean over its rows of the share of grams that are not known."""
    unknown = texts.row_sums(run_sums(~known[grams.bucket], grams.starts))
    shares = rounded_ratio(unknown * UNIT, texts.row_sums(np.diff(grams.starts)))
    return rounded_ratio(np.bincount(cluster, shares).astype(np.int64), np.bincount(cluster))
