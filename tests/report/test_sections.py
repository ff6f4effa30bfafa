"""The rerun sections, on tables small enough to work by hand."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from tables import array_table, random_verdicts, report, rulings, table

from limen import LimenError

approx = pytest.approx


@pytest.mark.rule("LMN-FLK-001", "LMN-FLK-002", "LMN-AUD-001")
def test_flakiness_and_instability():
    one = rulings(table(a="1111 0000 1100 1000 0111")).mt[0]
    assert one.flakiness.mean_flakiness == approx((4 + 3 + 3) / 6 / 5, abs=1e-6)
    assert one.flakiness.constant_verdict_fraction == 0.4
    assert one.instability.mean_u == (0.5 + 0.25 + 0.25) / 5
    assert one.instability.n_majority_tie.count == 1
    assert rulings(table(a="111 00")).mt[0].flakiness.constant_verdict_fraction is None


@pytest.mark.rule("LMN-FLK-003")
def test_pass_at_j_is_the_mean_over_every_choice_of_draws():
    verdicts = random_verdicts(1, 1, 15, 5)
    found = rulings(array_table(verdicts)).mt[0].reliability
    for j in range(1, 6):
        tries = np.array([verdicts[0][:, chosen] for chosen in combinations(range(5), j)])
        assert found.pass_at[j - 1] == approx(tries.any(2).mean(), abs=1e-6)
        assert found.pass_all[j - 1] == approx(tries.all(2).mean(), abs=1e-6)


@pytest.mark.rule("LMN-GRD-001", "LMN-GRD-002")
def test_grader_defects():
    rows, column = table(a="110 100 111"), "raw_sha256"
    assert rulings(rows.with_columns(text=pl.lit("Done."))).mt[0].grader_defect.defect_pairs is None
    found = rulings(rows.with_columns(pl.Series(column, list("xxxabcxxx")))).mt[0].grader_defect
    assert (found.defect_pairs.count, found.defect_pairs.denominator) == (2, 4)
    assert found.ids == ("i0000",)
    partly = rulings(rows.with_columns(pl.Series(column, [*"xxxabcxx", None]))).mt[0].grader_defect
    assert (partly.state, partly.defect_pairs, partly.n_cells_with_text) == ("UNAVAILABLE", None, 2)


@pytest.mark.rule("LMN-RNK-001", "LMN-RNK-002", "LMN-RNK-003", "LMN-RNK-004")
def test_sign_stability():
    tied_draws = rulings(table(a="1100", b="0000")).pair[0].sign_stability
    assert (tied_draws.ruling, tied_draws.n_tie.count) == ("SIGN-STABLE", 2)
    assert tied_draws.flip_prob_upper95 == approx(1 - 0.05**0.25, abs=1e-6)
    flipped = rulings(table(a="1100", b="0001")).pair[0].sign_stability
    assert (flipped.ruling, flipped.flip_rate_excl_ties) == ("SIGN-UNSTABLE", 0.333333)
    tie = rulings(table(a="100 110 000", b="000 000 111")).pair[0].sign_stability
    assert (tie.ruling, tie.n_flip, tie.pooled_tie) == ("SIGN-UNSTABLE", None, True)


@pytest.mark.rule("LMN-NSE-001")
@pytest.mark.parametrize(("k", "t"), [(2, 12.7062), (8, 2.36462), (35, 2.04227), (128, 1.97993)])
def test_the_mdd_and_the_band_at_any_k(k, t):
    verdicts = random_verdicts(k, 2, 20, k)
    pair = rulings(array_table(verdicts)).pair[0]
    expected = t * np.sqrt(verdicts.mean(1).var(1, ddof=1).sum() / k)
    assert (pair.noise.mdd.t, pair.noise.mdd.value) == (t, approx(expected, abs=1e-6))
    assert 0 < pair.gap_survival.noise_band.p95 <= pair.gap_survival.noise_band.max


@pytest.mark.rule("LMN-AUD-002", "LMN-AUD-006")
@pytest.mark.parametrize(
    ("a", "b", "ruling"),
    [
        ("1111 1111 1111 1000", "0000 0000 0000 0000", "SURVIVES"),
        ("0000 1110 1110 1110", "1111 0000 0000 0000", "SIGN-INVERTS"),
        ("1111 1110", "1111 0000", "FALLS-INTO-NOISE"),
        ("1111 0000 0000 1100 1100 1100", "0000 0000 0000 0000 0000 0000", "FALLS-INTO-NOISE"),
        ("1110", "0000", "UNAVAILABLE"),
        ("1111 0000", "0000 1111", "UNAVAILABLE"),
    ],
)
def test_survival_rulings(a, b, ruling):
    assert rulings(table(a=a, b=b)).pair[0].gap_survival.ruling.ruling == ruling


@pytest.mark.rule("LMN-AUD-004")
def test_the_witness_is_capped_but_counted_whole():
    rows = table(a="00 " + "11 " * 30, b="00 " * 31)
    witness = rulings(rows).pair[0].gap_survival.decisive_items
    assert (witness.n_items.count, witness.truncated) == (30, True)
    assert witness.ids == tuple(f"i{item:04}" for item in range(1, 26))
    assert witness.terminal_ruling == "FALLS-INTO-NOISE"


@pytest.mark.rule("LMN-AUD-007")
def test_retry_free_coverage_can_rule_otherwise():
    found = rulings(table(a="1111 1111 1111 0000", b="1110 1101 1011 0000"))
    coverage = found.pair[0].gap_survival.rfc_differentiation
    assert (coverage.ruling_under_rfc.ruling, coverage.rulings_differ) == ("SURVIVES", True)
    assert (coverage.stable_but_always_wrong.count, coverage.jaccard_excluded) == (1, 0.75)
    assert found.task[0].differentiation.pairs_rulings_differ.count == 1


@pytest.mark.rule("LMN-AUD-005", "LMN-AUD-008", "LMN-RNK-005")
def test_a_stratum_is_the_audit_of_its_items_alone():
    rows = array_table(random_verdicts(2, 2, 50, 4))
    large = pl.col("item_id") < "i0040"
    found = rulings(rows.with_columns(label_Size=large.cast(pl.String)), stratify_by=["SIZE"])
    small, big = found.pair[0].gap_survival.strata.by[0].strata
    assert (small.state, small.floor, small.audit) == ("UNAVAILABLE", 30, None)
    alone = rulings(rows.filter(large), bootstrap=200).pair[0].gap_survival
    assert (big.audit.gaps, big.audit.ruling) == (alone.gaps, alone.ruling)
    assert big.audit.mitigations.split_half == alone.mitigations.split_half
    assert big.audit.mitigations.selection_null.replicates == 200
    guards = found.task[0].stable_only.mitigations
    assert (guards.split_half.n_splits, guards.selection_null.replicates) == (6, 50)
    with pytest.raises(LimenError, match="not a label"):
        report(rows, stratify_by=["size"])


@pytest.mark.rule("LMN-VAR-003", "LMN-VAR-005", "LMN-VAR-006", "LMN-EMIT-007")
def test_variance_components_of_a_table_without_flips():
    found = rulings(table(a="111 111 000 000", b="111 111 111 111"))
    a, b = (one.variance_components for one in found.mt)
    assert (a.icc_item, a.design_effect.deff, a.design_effect.n_eff) == (1, 3, 4)
    assert a.low_draw_levels
    assert (b.degenerate_all_constant, b.icc_item) == (True, None)
    facet = found.task[0].variance_components.model_facet
    assert (facet.kind, facet.between_model_variance) == ("descriptive", 0.125)


@pytest.mark.rule("LMN-CORE-004")
def test_draws_sort_as_numbers_only_if_all_are():
    rows = table(a="100").with_columns(draw_id=pl.Series(["10", "9", "2"]))
    assert [run.draw_id for run in rulings(rows).mt[0].runs] == ["2", "9", "10"]
    other = table("u", a="1").with_columns(draw_id=pl.lit("x"))
    assert [run.draw_id for run in rulings([rows, other]).mt[0].runs] == ["10", "2", "9"]


@pytest.mark.rule("LMN-CORE-003", "LMN-CORE-009")
def test_unequal_draws():
    rows = table(a="1111 1101 0000 11-- 1---", b="11110 00000 00000 00000 00000")
    kept = report(rows).document
    size = kept.rulings.task[0].n
    assert (size.items_aligned, size.k, size.draws_left_out.count) == (3, 4, 16)
    assert [(low.model, low.count) for low in kept.n.excluded_low_k] == [("a", 1)]
    assert kept.rulings.pair[0].claim.delta == approx((0.2 + 0.75 + 0 + 1 + 1) / 5)
    cut = rulings(rows, ragged="truncate").task[0].n
    assert (cut.items_aligned, cut.k, cut.cells_truncated) == (4, 2, 7)
    with pytest.raises(LimenError, match="from 2 to 5 scored draws"):
        report(rows, ragged="error")


def test_a_model_that_ran_once_leaves_the_others_their_block():
    found = rulings(table(a="110 111", b="1 0", c="000 010"))
    assert [pair.pooled.state for pair in found.pair] == ["UNAVAILABLE", "AVAILABLE", "UNAVAILABLE"]
    assert found.mt[1].flakiness.reason == "no item has 2 scored draws"
