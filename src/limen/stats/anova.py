"""Analysis of variance: of an items x draws table of verdicts, and of items in groups."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from limen.core.machine import on_threads
from limen.core.streams import Stream
from limen.stats.arrays import TIE, Floats, Ints, batches, exact_float, ratio, unit_totals


class Sources(NamedTuple):
    """One figure for each source: exact fractions as observed, arrays over resamples."""

    item: Any
    draw: Any
    residual: Any


class Anova(NamedTuple):
    mean_squares: Sources
    components: Sources
    """Moment estimates, which may be negative."""


def observed_anova(verdicts: Ints) -> Anova:
    """Two-way random effects, by moments (Searle, Casella and McCulloch 1992, chapter 4).

    item = (MS_item - MS_residual) / k, draw = (MS_draw - MS_residual) / n, residual = MS_residual.
    """
    n, k = verdicts.shape
    by_item, by_draw = verdicts.sum(1, dtype=np.int64), verdicts.sum(0, dtype=np.int64)
    sums = (by_item.sum(), by_item @ by_item, by_draw @ by_draw)
    total, item_squares, draw_squares = (Fraction(int(one)) for one in sums)
    return _anova(n, k, total, item_squares, draw_squares)


def resampled_components(
    tables: Sequence[Ints], replicates: int, seed: tuple[object, ...]
) -> list[Sources]:
    """Efron's (1979) bootstrap of `observed_anova`'s components, over whole items.

    A resample's sums = multinomial weights x the table. Tables have equal n, and share the weights.
    """
    n = len(tables[0])
    dtype = exact_float(n * max(table.shape[1] for table in tables) ** 2)
    columns = np.hstack(
        [np.column_stack((t.sum(1, dtype=np.int32) ** 2, t)) for t in tables], dtype=dtype
    )

    def resample(batch: slice) -> Floats:
        count = batch.stop - batch.start
        picks = Stream(*seed, "components", n, batch.start).integers(n, (count, n))
        picks += np.arange(count)[:, None] * n
        weights = np.bincount(picks.ravel(), minlength=count * n).reshape(count, n)
        return np.asarray(weights.astype(dtype) @ columns, np.float64)

    sums = np.concatenate(on_threads(resample, batches(replicates, 2 * n)))
    ends = np.cumsum([table.shape[1] + 1 for table in tables])[:-1]
    return [
        _anova(n, own.shape[1] - 1, own[:, 1:].sum(1), own[:, 0], (own[:, 1:] ** 2).sum(1))[1]
        for own in np.split(sums, ends, axis=1)
    ]


def _anova(n: int, k: int, total: Any, item_squares: Any, draw_squares: Any) -> Anova:
    # Each is n k times a sum of squares. Dividing last keeps a component's sign exact.
    item = n * item_squares - total * total
    draw = k * draw_squares - total * total
    residual = (n * k - total) * total - item - draw
    scale = n * k * (n - 1) * (k - 1)
    return Anova(
        Sources(item * (k - 1) / scale, draw * (n - 1) / scale, residual / scale),
        Sources(
            (item * (k - 1) - residual) / (scale * k),
            (draw * (n - 1) - residual) / (scale * n),
            residual / scale,
        ),
    )


def agreement_p(by_item: Floats, groups: Ints, strata: Ints) -> Floats:
    """Fisher's (1925) one-way test of whether each row's values agree within groups of items.

    F = MS_between / MS_within, after each stratum's mean is taken away. An item whose value is
    NaN, or that is alone in its group, takes no part.
    """
    present = ~np.isnan(by_item.T)
    present &= unit_totals(present, groups)[groups] > 1
    values, in_stratum = np.where(present, by_item.T, 0), unit_totals(present, strata)
    values = present * (values - ratio(unit_totals(values, strata), in_stratum, 0)[strata])
    sizes = unit_totals(present, groups)
    between = ratio(unit_totals(values, groups) ** 2, sizes, 0).sum(0)
    within, n_groups = np.maximum((values**2).sum(0) - between, 0), np.count_nonzero(sizes, axis=0)
    df_between = np.maximum(n_groups - 1, 1)
    df_within = present.sum(0) - df_between - np.count_nonzero(in_stratum, axis=0)
    statistic = ratio(between * df_within, within * df_between, np.inf)
    tested = (between > TIE**2) & (df_within > 0)
    return np.where(tested, special.fdtrc(df_between, df_within, statistic), 1)
