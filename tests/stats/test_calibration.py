"""A quick slice of benchmarks/calibration.py. Each bound leaves room for its few data sets."""

import numpy as np
import pytest

from benchmarks import calibration as study

SEED = 7


@pytest.mark.rule("LMN-CLM-013")
@pytest.mark.parametrize(
    ("name", "t_fails"),
    [
        ("n = 20, k = 1", False),
        ("n = 200, k = 4", False),
        ("near-deterministic, n = 50", False),
        ("20 clusters of 10", True),
        ("runs vary, k = 4", True),
        ("20% of failures errored", True),
    ],
)
def test_equal_models_are_seldom_resolved(name, t_fails):
    resolved, covered, _, by_t = study.rates(study.EQUAL[name], 300, study.stream(SEED, name))
    assert resolved <= 0.08
    assert covered >= 0.92
    assert (by_t > 0.12) == t_fails


def test_twenty_equal_models_seldom_give_any_resolved_pair():
    name = "20 models, any pair"
    resolved, _, _, by_t = study.rates(study.EQUAL[name], 200, study.stream(SEED, name))
    assert resolved <= 0.05
    assert by_t >= 0.85


def test_the_power_of_the_paired_t_is_kept():
    rng = study.stream(SEED, "power")
    world = study.with_t_power_near_80(study.POWER["n = 200, k = 8"], rng)
    resolved, covered, _, by_t = study.rates(world, 300, rng)
    assert resolved >= 0.94 * by_t > 0.65
    assert covered >= 0.92


@pytest.mark.rule("LMN-CLM-002", "LMN-CLM-006")
def test_one_model_under_two_names_seldom_shows_a_gap_or_a_moved_item():
    rng = study.stream(SEED, "twins")
    claimed, covered = study.side_rates(study.TWINS["runs vary, k = 8"], 300, rng)
    assert claimed <= 0.09
    assert covered >= 0.92
    assert study.false_discovery_rate(8, 20, 200, rng) <= 0.05


@pytest.mark.rule("LMN-CLM-008")
def test_plans_deliver_their_power():
    world = study.PLANS["mostly draw noise, k = 4"]
    for outcomes in study.planned_power(world, 150, study.stream(SEED, "plans")):
        assert 0.72 <= np.mean(outcomes) <= 0.94


@pytest.mark.rule("LMN-DRF-005")
def test_drift_is_calibrated():
    rng = study.stream(SEED, "drift")
    for k in (2, 3, 5, 16):
        assert study.drift_rate(100, 1.5, [0.6] * k, 500, rng) <= 0.018
    assert study.drift_rate(100, 1.5, np.linspace(0.7, 0.3, 8), 100, rng) >= 0.95
