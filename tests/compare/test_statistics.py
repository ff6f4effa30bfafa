"""The statistics of text against plain, slow versions of what they stand for."""

import zlib
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.compare_data import toy_run
from limen.identity.paired.evidence import track_of
from limen.identity.paired.layout import MAX_COLUMNS, lay_out
from limen.identity.paired.share import count_matches, share_from_neighbours
from limen.identity.paired.signals import responses_of
from limen.identity.paired.sketch import BODY_BITS, OPENING, OPENING_BITS


def grams(text):
    text = f"\x02\x02{text}\x03\x03"
    return {
        (size, zlib.crc32(part[i : i + n].encode()) % size)
        for size, part in ((BODY_BITS, text), (OPENING_BITS, text[: 2 + OPENING]))
        for n in (3, 4, 5)
        for i in range(len(part) - n + 1)
    }


def plain_statistics(rows, clusters, a):
    """From sets of grams, with no blocks and no rounding. A missing response is None."""
    shifts, sparse = [], 0
    for texts in rows:
        sets = [text and grams(text) for text in texts]
        held = list(filter(None, sets))
        widest = min(len(set.union(*held) - set.intersection(*held)), 2 * max(map(len, held))) or 1
        shifts.append({})
        for gram in set.union(*held):
            usual = np.mean([gram in one for one in held])
            has = [gram in one if one else usual for one in sets]
            shifts[-1][gram] = (np.mean(has[a:]) - np.mean(has[:a])) / widest**0.5

        def mean(pairs):
            return np.mean([((x != y) + len(x ^ y) / len(x | y)) / 2 for x, y in pairs])

        within = [mean(combinations(s, 2)) for s in (held[:a], held[a:]) if len(s) > 1]
        if len(held) == len(sets) and within:
            sparse += max(mean(product(held[:a], held[a:])) - np.mean(within), 0) ** 2
    shift = sum(
        value * other.get(gram, 0)
        for (one, here), (other, there) in combinations(zip(shifts, clusters, strict=True), 2)
        if here != there
        for gram, value in one.items()
    )
    return shift, sparse


def measured(rows, clusters, a):
    texts = pl.DataFrame({"text": [text for row in rows for text in row]})
    answers = responses_of(texts, np.zeros(len(texts), int)).signals[0]
    codes, width = answers.codes[:-1].reshape(len(rows), -1, 1), len(rows[0])
    later = np.arange(width)[None] >= a
    tests = track_of(answers, codes, clusters, 0).tests(list(range(width)), later)[0]
    return {test.kind: test.statistic.table(later).sum() for test in tests}


def two_styles(a, b):
    design = {"items": 24, "words": 6, "repeat": 0.5}
    sides = toy_run(1, draws=a, **design), toy_run(2, draws=b, style=3, **design)
    return np.hstack([side["text"].to_numpy().reshape(24, -1) for side in sides]).tolist()


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 3), (3, 2)])
def test_the_statistics_match_their_definitions(a, b):
    rows, clusters = two_styles(a, b), np.arange(24) // 2
    found, (shift, sparse) = measured(rows, clusters, a), plain_statistics(rows, clusters, a)
    assert found["shift"] == pytest.approx(shift, rel=0.03)  # an item's weight is rounded
    assert found["sparse"] == pytest.approx(sparse, abs=1e-9)


def test_a_missing_response_counts_as_its_items_usual_one():
    rows, clusters = two_styles(3, 2), np.arange(24)
    for at, row in enumerate(rows[::2]):
        row[at % 5] = None
    plain = plain_statistics(rows, clusters, 3)[0]
    assert measured(rows, clusters, 3)["shift"] == pytest.approx(plain, rel=0.03)


def test_the_changed_share_is_the_ratio_of_match_rates():
    codes = np.array([[0, 0, 0, 0]] * 6 + [[0, 0, 1, 1]] * 3 + [[0, 1, 2, 0]], np.int32)
    matches = count_matches(codes[:, :2], codes[:, 2:], np.arange(10))
    assert (matches.identical.count, matches.identical.denominator) == (25, 40)
    assert (matches.repeated.count, matches.repeated.denominator) == (9, 10)
    assert matches.share == pytest.approx(1 - (25 / 40) / (9 / 10))


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 6))
def test_matches_count_every_pair_of_ragged_draws(seed, a, b):
    codes = np.random.default_rng(seed).integers(-1, 3, (9, a + b)).astype(np.int32)
    pairs = [(x, y) for row in codes for x, y in product(row[:a], row[a:]) if min(x, y) >= 0]
    identical = count_matches(codes[:, :a], codes[:, a:], np.arange(9)).identical
    assert (identical.count, identical.denominator) == (sum(x == y for x, y in pairs), len(pairs))


def test_neighbours_explain_a_share_only_if_matches_fade_step_by_step():
    fading = np.array([[0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 1], [0, 0, 0, 0]] * 30, np.int32)
    # Matches fall by 1/4 a step, from a mean of 7/12 at 5/3 steps to the sides' 4.
    assert share_from_neighbours(fading, fading, np.arange(120)) == pytest.approx(1)
    assert share_from_neighbours(fading[::4], fading[::4], np.arange(30)) == 0


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 2**32), st.sampled_from([0, 0.3]))
def test_a_layout_uses_each_usable_draw_once_and_on_its_own_side(a, b, seed, lost):
    codes = np.arange(12 * (a + b), dtype=np.int32).reshape(12, a + b)
    codes[np.random.default_rng(seed).random(codes.shape) < lost] = -1
    layout = lay_out(codes[:, :a], codes[:, a:], np.arange(12))
    assert layout.codes.shape[1] <= MAX_COLUMNS
    assert len(np.unique(layout.codes)) == layout.codes.size
    assert (layout.codes // (a + b) == layout.item[:, None, None]).all()
    assert ((layout.codes % (a + b) >= a) == layout.is_suspect[:, None]).all()


def test_a_side_that_is_cut_keeps_some_of_every_run():
    runs = np.tile(np.arange(102, dtype=np.int32), (200, 1))
    layout = lay_out(runs[:, :100], runs[:, 100:], np.arange(200))
    assert layout.n_draws == (30, 2)
    assert set(np.bincount(layout.codes.ravel())[:100]) == {60}
