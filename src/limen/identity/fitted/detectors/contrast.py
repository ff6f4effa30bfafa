"""`contrast`: a classifier on the grams in which routes differ when they answer the same item.

A row's evidence is the likelihood ratio of "a fraction is substituted" to "none is". It is
bounded, so a few rows that are clearly another route's count, and no one row decides.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from limen.document.model import Weights
from limen.identity.fitted.detectors import base
from limen.identity.fitted.resampling import with_unseen_cluster
from limen.identity.ngrams import gram_counts

PRIOR = 0.02
"""The smallest fraction of RHO_GRID."""
PRIORS = (0.005, PRIOR, 0.1, 0.3)
"""The fractions that evidence can be tuned to, for routes that the usual one cannot tell apart."""
HARD_RHO = 0.3
"""Routes are hard to tell apart if the usual prior would catch no smaller fraction."""
DRIFT_SHARE = 0.04
"""A steady route drifts a little, so this share of a full substitution's shift is allowed."""
LEAST_MARGIN = 0.01
"""And at least this much, where routes are close."""
_STEPS = 100
"""Log-odds are rounded to hundredths, and evidence is looked up."""
_REACH = 16
"""Evidence is flat past these log-odds, so the table ends there."""


class Contrast(base.Detector):
    name = "contrast"
    version = "1"
    default_view = "PLAIN@1"
    bits = 22
    threshold_per_substitute = True
    clear_odds = 2 * base.UNIT

    def __init__(self, params: Weights, n_routes: int) -> None:
        super().__init__(params, n_routes)
        self.known = base.unpacked_buckets(params.known, self.bits)
        self.limit = int(base.millionths(params.novelty_limit))
        base.require([len(priors) for priors in params.priors] == [n_routes] * n_routes)

    @classmethod
    def fit(cls, training: base.Training) -> tuple[Weights, base.RowScores]:
        # Only a fit needs scikit-learn.
        from limen.identity.fitted.detectors import contrast_fit

        grams = gram_counts(training.texts.strings, cls.bits)
        buckets, weights, offsets, held_out = contrast_fit.regression(training, grams)
        known, limit, familiar = contrast_fit.familiarity(training, grams)
        scores = base.RowScores(base.millionths(held_out), familiar)
        routes = range(training.n_routes)
        params = Weights(
            buckets=base.packed(buckets),
            weights=base.packed(base.millionths(weights)),
            offsets=tuple(base.millionths(offsets).tolist()),
            known=base.packed(known),
            novelty_limit=limit,
            priors=tuple(
                tuple(_best_prior(training, scores, a, b) for b in routes) for a in routes
            ),
        )
        return params, scores

    def score(self, texts: base.Texts, cluster: base.Integers) -> base.RowScores:
        grams = gram_counts(texts.strings, self.bits)
        sums = self.weight_sums(grams, [0] * self.n_routes, counted=False)
        draws = texts.draws
        logits = np.column_stack([base.rounded_ratio(texts.row_sums(each), draws) for each in sums])
        familiar = base.novelty(texts, grams, self.known_mask(), cluster) <= self.limit
        return base.RowScores(logits + self.params.offsets, familiar[cluster])

    def novelty_limit(self, strings: Sequence[str], view: Callable[[str], str]) -> int:
        return self.limit

    def support(self, odds: base.Integers, declared: int, substitute: int) -> base.Integers:
        return _support(odds, self.params.priors[declared][substitute])

    def margin(self, separation: NDArray[np.float64]) -> NDArray[np.float64]:
        return _margin(separation)


def _margin(separation: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.maximum(DRIFT_SHARE * separation, LEAST_MARGIN * base.UNIT)


def _support(odds: base.Integers, prior: float) -> base.Integers:
    steps = base.rounded_ratio(odds, np.asarray(base.UNIT // _STEPS)) + _REACH * _STEPS
    return _table(prior).take(steps, mode="clip")


@cache
def _table(prior: float) -> base.Integers:
    """-log(1 - prior + prior * exp(z)), capped and scaled so that the least is -1."""
    cap = 1 - math.log(prior)
    odds = np.minimum(np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS, cap)
    against = np.log(1 - prior + prior * np.exp(odds))
    return base.millionths(-against / against[-1])


def _best_prior(
    training: base.Training, scores: base.RowScores, declared: int, substitute: int
) -> float:
    """The prior under which the smallest substitution would stand clear of the noise."""
    own, other = (scores.familiar & (training.route == route) for route in (declared, substitute))
    if declared == substitute or not (own.any() and other.any()):
        return PRIOR
    odds = base.odds_of(scores.by_route, declared, substitute)
    null = with_unseen_cluster(odds[own], training.cluster[own])

    def clearness(prior: float) -> float:
        """Roughly one over the smallest fraction that would be caught."""
        high, own_error = _mean_and_error(_support(null[0], prior), null[1])
        low, other_error = _mean_and_error(_support(odds[other], prior), training.cluster[other])
        margin = _margin(np.asarray(high - low))
        return float((high - low - 2 * other_error) / (6 * own_error + margin))

    return PRIOR if clearness(PRIOR) * HARD_RHO >= 1 else max(PRIORS, key=clearness)


def _mean_and_error(values: base.Integers, cluster: base.Integers) -> tuple[float, float]:
    mean = float(values.mean())
    return mean, math.hypot(*np.bincount(cluster, values - mean)) / len(values)
