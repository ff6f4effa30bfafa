"""Each pair's gap on its very items, which `limen diff` and `--no-regression` judge."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from limen.analysis.samples import Samples
from limen.document.claim import ALPHA, Fixed, FixedGap
from limen.stats.arrays import Floats, Ints, defined
from limen.stats.fixed_items import MarginTest, margin_test, shared_noise

_SHARED_NOISE = 0.01
"""The level at which tasks count as grading the same responses, where no text shows it."""


def observed_tests(samples: Samples, pairs: Ints, level: float) -> list[MarginTest]:
    return _test(samples, pairs, level)(*map(samples.on_fixed_items.scores.take, pairs)).each()


def fixed_gaps(samples: Samples, pairs: Ints, level: float = 1 - ALPHA) -> Iterator[Fixed | None]:
    """For pairs[side, pair]."""
    lacking = samples.lacking(pairs)
    at_extremes: Iterator[tuple[MarginTest, MarginTest]] = iter(())
    if (own := pairs[:, lacking]).size:
        test = partial(_test(samples, own, level), where=samples.scope(own))
        ends = samples.on_fixed_items.extremes(own)
        least, greatest = test(ends.low_a, ends.high_b), test(ends.high_a, ends.low_b)
        at_extremes = zip(least.each(), greatest.each(), strict=True)
    for observed, lacks in zip(observed_tests(samples, pairs, level), lacking, strict=True):
        lowest, highest = map(_gap, next(at_extremes)) if lacks else (None, None)
        shared = defined(observed.difference) is not None
        yield Fixed(_gap(observed), lowest, highest) if shared else None


def _test(samples: Samples, pairs: Ints, level: float) -> Callable[..., MarginTest]:
    """Several metrics of one response share its noise, and one bad response fails them all."""
    effect: Floats | float = 1.0
    if samples.same_ids is not None:
        a, b = map(samples.on_fixed_items.scores.take, pairs)
        found, p_value = shared_noise(a, b, samples.same_ids, samples.weights)
        effect = np.where((p_value <= _SHARED_NOISE) | (samples.n_grades > 1), found.clip(1), 1)
    span = samples.span(pairs) * np.maximum(effect, samples.n_grades)
    return partial(
        margin_test, level=level, span=span, weights=samples.weights, design_effect=effect
    )


def _gap(test: MarginTest) -> FixedGap:
    p_without_runs = test.p_without_runs if test.runs_vary else None
    return FixedGap(test.difference, test.reach, test.half_width, test.p_value, p_without_runs)
