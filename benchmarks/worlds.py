"""Simulated evaluations with known truth, and the rules that they are judged by."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from limen.analysis.claims import claims
from limen.analysis.samples import Samples
from limen.document.drift import drift_level
from limen.document.measure import PASS_RATE
from limen.stats.drift import run_effect_p, score_trend_p

# A fine grid, since near-deterministic worlds integrate what is almost a step.
_NODES = np.linspace(-8, 8, 4001)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_SHIFTS = np.linspace(-30, 30, 601)


@dataclass(frozen=True)
class World:
    """A draw passes with chance expit of a sum of normal effects, whose sds these are."""

    n: int = 200
    k: int = 8
    models: int = 2
    lead: float = 0.0
    """The first model's advantage, in logits."""
    base: float = 0.4
    item: float = 1.5
    model_item: float = 1.0
    run: float = 0.0
    cluster_size: int = 1
    model_cluster: float = 0.0
    hard_lost: float = 0.0
    """The share of items, hardest first, that the first model's log lacks."""
    errored: float = 0.0
    """The share of the first model's failures that are logged as errors."""
    second_k: int | None = None

    def chance(self, lead):
        sd = np.linalg.norm([self.item, self.model_item, self.run, self.model_cluster])
        return float(_WEIGHTS @ special.expit(self.base + lead + sd * _NODES))

    @property
    def gap(self):
        return self.chance(self.lead) - self.chance(0)

    @property
    def clusters(self):
        return np.arange(self.n) // self.cluster_size if self.cluster_size > 1 else None

    def sample(self, rng):
        """values[model, item, run] with NaN for none, and the errored draws."""
        m, n, k = self.models, self.n, self.k
        ease = self.base + self.item * rng.normal(size=(1, n, 1))
        logit = ease + self.model_item * rng.normal(size=(m, n, 1))
        logit += (
            self.model_cluster * rng.normal(size=(m, n, 1))[:, np.arange(n) // self.cluster_size]
        )
        logit[0] += self.lead
        chance = special.expit(logit + self.run * rng.normal(size=(m, 1, k)))
        values = (rng.random((m, n, k)) < chance).astype(float)
        holes = np.zeros(values.shape, bool)
        holes[0] = (values[0] == 0) & (rng.random((n, k)) < self.errored)
        values[holes] = np.nan
        values[0, np.argsort(logit[0, :, 0])[: round(self.hard_lost * n)]] = np.nan
        values[1, :, self.second_k or k :] = np.nan
        return values, holes

    def claims(self, values, holes):
        return claims(Samples(values, holes, self.clusters, PASS_RATE))


def _pairs(values):
    first, second = np.triu_indices(len(values), 1)
    return values[first], values[second]


def paired_t_claims(values):
    """Whether the t-test on item means rejects for any pair, with no correction."""
    counts = (~np.isnan(values)).sum(2)
    shared = counts.all(0)
    a, b = _pairs(np.nansum(values, 2)[:, shared] / counts[:, shared])
    n = a.shape[1]
    critical_gap = special.stdtrit(n - 1, 0.975) * (a - b).std(1, ddof=1) / np.sqrt(n)
    return bool((np.abs((a - b).mean(1)) > critical_gap + 1e-12).any())


def limen_eval_passes(values):
    """Whether any pair is SIGN-STABLE with a gap of at least the MDD, on the full items."""
    values = values[:, ~np.isnan(values).any((0, 2))]
    k = values.shape[2]
    if k < 2 or not values.shape[1]:
        return None
    a, b = _pairs(values.mean(1))
    gap = (a - b).mean(1)
    stable = (np.abs(gap) > 1e-12) & ((a - b) * gap[:, None] >= -1e-15).all(1)
    mdd = special.stdtrit(k - 1, 0.975) * np.sqrt((a.var(1, ddof=1) + b.var(1, ddof=1)) / k)
    return bool((stable & (mdd > 1e-12) & (np.abs(gap) >= mdd)).any())


@cache
def _expected_scores(item):
    return special.expit(_SHIFTS[:, None] + item * _NODES) @ _WEIGHTS


def dated_runs(rng, n, rates, item=1.5):
    """One model's verdicts[item, run], with each run's expected score as given."""
    ease = item * rng.normal(size=(n, 1))
    shifts = np.interp(rates, _expected_scores(item), _SHIFTS)
    return (rng.random((n, len(rates))) < special.expit(ease + shifts)).astype(float)


def drift_fails(table, cases=1):
    return min(run_effect_p(table), score_trend_p(table)) <= drift_level(cases)
