import gzip
import json
import subprocess
import sys

import pytest
from tables import run

import limen


@pytest.mark.parametrize("name", ["swebench", "hotpotqa", "comprehend", "refactor"])
def test_every_reference_figure(shared, tmp_path, name):
    expected = shared / f"data/verdicts/{name}.expected.json.gz"
    options = json.loads(gzip.decompress(expected.read_bytes()))["options"]
    run("report", shared / f"data/verdicts/{name}.csv.gz", "--out", tmp_path, *options)
    check = [sys.executable, shared / "tools/check_report.py", tmp_path / "report.json", expected]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("name", "verdict", "code"),
    [
        ("lost-items", "INCOMPLETE", 2),
        ("these-items-only", "THESE-ITEMS-ONLY", 1),
        ("one-item-lead", "UNRESOLVED", 1),
        ("big-gap-no-spread", "RESOLVED", 0),
    ],
)
def test_faulty_comparisons(shared, name, verdict, code):
    made = limen.build_report(shared / f"data/faults/{name}.csv")
    assert made["rulings"]["pair"][0]["claim"]["verdict"] == verdict
    assert limen.evaluate_gate(made).exit_code == code


@pytest.mark.parametrize(("name", "fails"), [("slide", True), ("steady-k2", False)])
def test_drifting_runs(shared, name, fails):
    made = limen.build_report(shared / f"data/faults/{name}.csv")
    assert (made["rulings"]["mt"][0]["drift"]["state"] == "FAIL") == fails


def test_tau_bench_reliability_is_as_published(shared):
    found = limen.build_report(shared / "data/published/tau_bench").document.rulings.mt[0]
    assert found.reliability.pass_all == pytest.approx((0.420, 0.273, 0.220, 0.200), abs=5e-4)


def test_gpqa_clears_item_noise_but_not_run_noise(shared):
    columns = {"model": "model_id", "draw_id": "epoch"}
    draws = limen.load(shared / "data/published/gpqa_epochs", columns=columns)
    claim = limen.build_report(draws).document.rulings.pair[0].claim
    assert claim.p_items == pytest.approx(0.0363, abs=0.004)
    assert claim.p_value == pytest.approx(0.055, abs=0.008)
