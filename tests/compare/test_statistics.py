"""The block sums against plain, slow versions of what they stand for."""

import zlib
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from limen.identity.paired.statistics import block_sums
from scipy import stats

from benchmarks.compare_data import toy_run
from limen.identity.paired.evidence import weigh
from limen.identity.paired.layout import MAX_WIDTH, Layout, lay_out
from limen.identity.paired.responses import gather
from limen.identity.paired.share import count_matches
from limen.identity.paired.sketch import BODY_BITS, OPENING, OPENING_BITS


def laid_out(run, n_reference):
    slot = pl.col("draw_id").cast(pl.Int64)
    responses = gather(run.with_columns(slot=slot), run["draw_id"].n_unique())
    return responses, lay_out(*np.hsplit(responses.codes, [n_reference]), responses.cluster)


def grams(text):
    text = f"\x02\x02{text}\x03\x03"
    return {
        (size, zlib.crc32(part[i : i + n].encode()) % size)
        for size, part in ((BODY_BITS, text), (OPENING_BITS, text[: 2 + OPENING]))
        for n in (3, 4, 5)
        for i in range(len(part) - n + 1)
    }


def plain_statistics(rows, clusters, a):
    """From sets of grams, with no blocks and no rounding."""
    shifts, sparse = [], 0
    for texts in rows:
        sets = list(map(grams, texts))
        widest = max(len(x ^ y) for x in sets for y in sets) or 1
        shifts.append(
            {
                gram: (np.mean(held[a:]) - np.mean(held[:a])) / widest**0.5
                for gram in set().union(*sets)
                for held in [[gram in one for one in sets]]
            }
        )
        d = np.array([[((x != y) + len(x ^ y) / len(x | y)) / 2 for y in sets] for x in sets])
        sparse += (d[:a, a:].mean() - d[:a, :a].mean() / 2 - d[a:, a:].mean() / 2) ** 2
    shift = sum(
        value * other.get(gram, 0)
        for (one, here), (other, there) in product(zip(shifts, clusters, strict=True), repeat=2)
        if here != there
        for gram, value in one.items()
    )
    return shift, sparse


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 3), (3, 2)])
def test_both_statistics_match_their_definitions(a, b):
    design = {"items": 24, "words": 6, "repeat": 0.5, "cluster_size": 2}
    later = toy_run(2, draws=b, style=3, **design)
    later = later.with_columns((pl.col("draw_id").cast(pl.Int64) + a).cast(pl.String))
    responses, layout = laid_out(pl.concat([toy_run(1, draws=a, **design), later]), a)
    rows = [[responses.texts[code] for code in row] for row in layout.codes]
    found = block_sums(layout, responses.sketches).observed(layout.is_suspect)
    shift, sparse = plain_statistics(rows, layout.cluster, a)
    assert found[0] == pytest.approx(shift, rel=0.005)
    assert found[1] == pytest.approx(sparse, rel=0.03)  # distances are kept in 32nds


def test_one_draw_a_side_is_scipys_paired_permutation_test():
    responses, layout = laid_out(toy_run(5, items=10, draws=2, words=6), 1)

    def shift(left, right):
        flipped = Layout(np.column_stack([left, right]), 1, layout.item, layout.cluster)
        return block_sums(flipped, responses.sketches).observed(layout.is_suspect)[0]

    exact = stats.permutation_test(
        layout.codes.T, shift, permutation_type="samples", alternative="greater", vectorized=False
    )
    ours = weigh(layout, responses.sketches, 0.5, 0, (0,)).p_any_change
    assert 0.05 < exact.pvalue < 0.95
    assert ours == pytest.approx(exact.pvalue, abs=0.04)


def test_the_changed_share_is_the_ratio_of_match_rates():
    codes = np.array([[0, 0, 0, 0]] * 6 + [[0, 0, 1, 1]] * 3 + [[0, 1, 2, 0]], np.int32)
    matches = count_matches(Layout(codes, 2, np.arange(10), np.arange(10)))
    assert (matches.identical.count, matches.identical.denominator) == (25, 40)
    assert (matches.repeated.count, matches.repeated.denominator) == (9, 10)
    assert matches.share == pytest.approx(1 - (25 / 40) / (9 / 10))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 2**32), st.sampled_from([0, 0.3]))
def test_a_layout_uses_each_usable_draw_once_and_on_its_own_side(a, b, seed, lost):
    codes = np.arange(12 * (a + b), dtype=np.int32).reshape(12, a + b)
    codes[np.random.default_rng(seed).random(codes.shape) < lost] = -2
    layout = lay_out(codes[:, :a], codes[:, a:], np.arange(12))
    assert layout.width <= MAX_WIDTH
    assert len(np.unique(layout.codes)) == layout.codes.size
    assert (layout.codes // (a + b) == layout.item[:, None]).all()
    assert ((layout.codes % (a + b) >= a) == layout.is_suspect).all()
