import numpy as np
import polars as pl
import pytest
from tables import array_table, dated, random_verdicts, rulings, table

SLIDE = array_table(np.random.default_rng(0).random((1, 100, 8)) < np.linspace(0.8, 0.3, 8))
STEADY = array_table(random_verdicts(0, 1, 100, 8))


def drift(rows, **options):
    return rulings(rows, **options).mt[0].drift


@pytest.mark.rule("LMN-DRF-001")
def test_only_a_steady_run_with_dates_and_versions_passes():
    assert drift(dated(STEADY)).state == "PASS"
    assert drift(dated(SLIDE)).state == "FAIL"
    for lacking in ("collected_at", "model_version"):
        assert drift(dated(STEADY).drop(lacking)).state == "UNAVAILABLE"
    assert drift(SLIDE).state == "FAIL"


@pytest.mark.rule("LMN-DRF-002")
def test_position_can_fail_but_not_pass():
    def trend(rows, **options):
        return drift(rows, **options).subchecks.score_trend.state

    assert trend(SLIDE) == "UNAVAILABLE"
    assert trend(SLIDE, assume_index_is_collection_order=True) == "FAIL"
    assert trend(STEADY, assume_index_is_collection_order=True) == "UNAVAILABLE"
    assert trend(STEADY.with_columns(collected_at=pl.lit("2026-01-01"))) == "UNAVAILABLE"


@pytest.mark.rule("LMN-DRF-005")
def test_the_descriptive_statistics_never_fail_a_run():
    found = drift(dated(table(a="10 01 10 01 10 01")))
    assert (found.subchecks.lodo.clean, found.subchecks.lodo.carried_by_rank) == (False, (6, 6))
    assert found.state == "PASS"


@pytest.mark.rule("LMN-DRF-004")
def test_time_is_ordered_by_instant():
    offsets = [0, 5, -7, 3, -2, 8, -9, 1]
    times = {d: f"2026-03-01T{10 + d + o:02}:00:00{o:+03}:00" for d, o in enumerate(offsets)}
    rows = SLIDE.with_columns(collected_at=pl.col("draw_id").replace_strict(times))
    assert sorted(times.values()) != list(times.values())
    assert drift(rows).score_by_rank == drift(dated(SLIDE)).score_by_rank


def test_a_version_in_a_lone_draw_still_counts():
    rows = table(a="11 11 1").with_columns(model_version=pl.Series([*"xxxxy"]))
    assert drift(rows).subchecks.version_constancy.versions == ("x", "y")
    assert drift(rows).state == "FAIL"
