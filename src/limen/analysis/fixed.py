"""Each pair's gap on its very items, which `limen diff` and `--no-regression` judge."""

from collections.abc import Iterator
from functools import partial

from limen.analysis.samples import Samples
from limen.document.claim import ALPHA, Fixed, FixedGap
from limen.stats.arrays import Ints, defined
from limen.stats.fixed_items import MarginTest, margin_test


def observed_tests(samples: Samples, pairs: Ints, level: float) -> list[MarginTest]:
    a, b = map(samples.unclustered.scores.take, pairs)
    return margin_test(a, b, level=level, span=samples.span(pairs), weights=samples.weights).each()


def fixed_gaps(samples: Samples, pairs: Ints, level: float = 1 - ALPHA) -> Iterator[Fixed | None]:
    """For pairs[side, pair]. The items are no sample here, so clusters do not matter."""
    samples, lacking = samples.unclustered, samples.lacking(pairs)
    at_extremes: Iterator[tuple[MarginTest, MarginTest]] = iter(())
    if (own := pairs[:, lacking]).size:
        where, span, ends = samples.scope(own), samples.span(own), samples.extremes(own)
        test = partial(margin_test, level=level, span=span, where=where, weights=samples.weights)
        least, greatest = test(ends.low_a, ends.high_b), test(ends.high_a, ends.low_b)
        at_extremes = zip(least.each(), greatest.each(), strict=True)
    for observed, lacks in zip(observed_tests(samples, pairs, level), lacking, strict=True):
        lowest, highest = map(_gap, next(at_extremes)) if lacks else (None, None)
        shared = defined(observed.difference) is not None
        yield Fixed(_gap(observed), lowest, highest) if shared else None


def _gap(test: MarginTest) -> FixedGap:
    p_without_runs = test.p_without_runs if test.runs_vary else None
    return FixedGap(test.difference, test.reach, test.half_width, test.p_value, p_without_runs)
