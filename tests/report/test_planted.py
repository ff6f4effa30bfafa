import json

import pytest
from tables import run

import limen


def planted(folder, *flags):
    assert run("synth", "--out", folder, *flags).exit_code == 0
    made = limen.build_report(folder / "archive.verdicts.csv.gz")
    return json.loads((folder / "truth.json").read_text()), made.document.rulings


@pytest.mark.parametrize("seed", range(2))
def test_flakiness_and_gap_are_recovered(tmp_path, seed):
    flags = ["--items", 2000, "--flaky-fraction", 0.2, "--q", 0.3, "--gap", 0.05, "--seed", seed]
    truth, found = planted(tmp_path, *flags)
    assert truth["expected"]["mean_flakiness_per_model"]["model-a"] == 0.084
    mixed = truth["expected"]["mixed_prob_per_model"]["model-a"]
    for one in found.mt:
        assert one.flakiness.mean_flakiness == pytest.approx(0.084, abs=0.005)
        assert one.flakiness.mixed.rate == pytest.approx(mixed, abs=0.008)
        assert (one.grader_defect.defect_pairs.count, one.drift.state) == (0, "PASS")
    claim = found.pair[0].claim
    assert claim.ci95.lo < 0.05 == truth["expected"]["pairs"]["model-a|model-b"]["true_gap"]
    assert (claim.verdict, claim.ci95.hi > 0.05) == ("RESOLVED", True)


def test_defects_and_a_version_change_are_recovered(tmp_path):
    _, found = planted(tmp_path, "--defect-items", 7, "--version-change-at-draw", 5)
    for one in found.mt:
        assert one.grader_defect.defect_pairs.count == one.grader_defect.defect_items.count == 7
        assert one.drift.subchecks.version_constancy.versions == ("v1", "v2")
    assert found.pair[0].confounded_by_version_change


@pytest.mark.parametrize(
    "flags", [["--models", 9, "--gap", 0.2], ["--defect-items", 99], ["--q", "nan"], ["--items", 0]]
)
def test_an_impossible_truth_is_refused(tmp_path, flags):
    assert run("synth", "--out", tmp_path / "out", *flags).exit_code == 2
    assert not list(tmp_path.iterdir())
