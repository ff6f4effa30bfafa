"""Nightly scores and daily probes, written the short way."""

import numpy as np

import limen
from benchmarks import watch_worlds as w

RATES = np.random.default_rng(0).beta(0.3, 0.4, 300)


def nights(*spans, seed=1, rates=RATES, **columns):
    """Each span is a number of nights, and how far their score has moved."""
    moved = np.concatenate([np.full(count, float(by)) for count, by in spans])
    return w.table(verdict=w.verdicts(np.random.default_rng(seed), rates, moved), **columns)


def probes(pattern, seed=1, **design):
    return w.table(text=w.probes(np.random.default_rng(seed), pattern, **design))


def story(rows, **options):
    """Each change as its night, and whether it is a recovery."""
    days = [w.day(night) for night in range(400)]
    return [(days.index(c.began[:10]), c.recovery) for c in limen.watch(rows, **options).changes]


def codes(found):
    return [reason.split(":")[0] for one in found.document.series for reason in one.reasons]
