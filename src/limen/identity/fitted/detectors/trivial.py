"""`trivial`: the distance between character frequencies. It exercises the machinery, no more."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limen.document.model import Weights
from limen.identity.fitted.detectors import base


class Trivial(base.Detector):
    name = "trivial"
    version = "2"
    default_view = "RAW@1"
    bits = 10

    @classmethod
    def fit(cls, training: base.Training) -> tuple[Weights, base.RowScores]:
        rows = cls._counts(training.texts)
        buckets = np.flatnonzero(rows.any(axis=0))
        rows = rows[:, buckets]
        labels = np.eye(training.n_routes, dtype=np.int64)[training.route].T
        totals = labels @ rows
        held_out = np.zeros((len(rows), training.n_routes), np.int64)
        for members in base.rows_by_group(training.cluster):
            others = totals - labels[:, members] @ rows[members]
            held_out[members] = _closeness(rows[members], _shares(others))
        params = Weights(
            buckets=base.packed(buckets),
            weights=base.packed(_shares(totals).T),
            offsets=(0,) * training.n_routes,
        )
        return params, base.RowScores.all_familiar(held_out)

    def score(self, texts: base.Texts, cluster: base.Integers) -> base.RowScores:
        centroids = np.zeros((self.n_routes, 1 << self.bits), np.int64)
        centroids[:, self.buckets] = self.weights.T
        rows = self._counts(texts)
        used = rows.any(axis=0) | centroids.any(axis=0)
        return base.RowScores.all_familiar(_closeness(rows[:, used], centroids[:, used]))

    def novelty(self, strings: Sequence[str]) -> base.Integers:
        counts = self._counts(base.Texts.of(([text] for text in strings), str))
        return np.asarray(_shares(counts)[:, ~self.known_mask()].sum(axis=1))

    @classmethod
    def _counts(cls, texts: base.Texts) -> NDArray[np.int32]:
        by_string = np.zeros((len(texts.strings), 1 << cls.bits), np.int32)
        for counts, text in zip(by_string, texts.strings, strict=True):
            for character, count in Counter(text).items():
                counts[zlib.crc32(character.encode()) % len(counts)] += count
        draws = by_string[texts.string]
        draws *= texts.repeats[:, None]
        return np.add.reduceat(draws, texts.starts[:-1], dtype=np.int32)


def _shares(counts: NDArray[np.integer]) -> base.Integers:
    return base.rounded_ratio(
        counts.astype(np.int64) * base.UNIT, counts.sum(axis=1, keepdims=True)
    )


def _closeness(counts: NDArray[np.integer], centroids: base.Integers) -> base.Integers:
    shares = _shares(counts)
    return -np.column_stack([np.abs(shares - centroid).sum(axis=1) for centroid in centroids])
