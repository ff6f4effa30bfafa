"""tau-bench, Terminal-Bench, Harbor and SWE-bench."""

import json
import shutil

import pytest

from benchmarks.logs import SAMPLES
from limen.api.loading import load
from limen.core.errors import LimenError

AGENTS = SAMPLES / "agents"
EXPECTED = {
    "tau-bench": ("alpha-8b", "retail", {"0": [1, 1], "1": [0, None]}),
    "terminal-bench": (
        "terminus / acme/alpha-8b",
        "terminal-bench-core",
        {"fix-git": [1, 0], "sort-csv": [0, None]},
    ),
    "harbor": (
        "terminus-2 / acme/alpha-8b",
        "terminal-bench",
        {"fix-git": [1, 0], "sort-csv": [None, 1]},
    ),
    "swe-bench": (
        "acme/alpha-4.1",
        "swe-bench",
        {
            "acme__app-3": [0, 0],
            "acme__app-4": [0, None],
            "acme__lib-1": [1, 1],
            "acme__lib-2": [1, 0],
        },
    ),
}


@pytest.mark.rule("LMN-CORE-007")
@pytest.mark.parametrize("harness", EXPECTED)
def test_verdicts_errors_and_names(harness, tmp_path):
    for copy in ("logs", "backup"):
        shutil.copytree(AGENTS / harness, tmp_path / copy)
    model, task, verdicts = EXPECTED[harness]
    draws = load(tmp_path)
    frame = draws.frame
    assert frame.select("model", "task").unique().rows() == [(model, task)]
    assert dict(frame.group_by("item_id").agg("verdict").rows()) == verdicts
    assert sorted(frame["draw_id"].unique()) == ["1", "2"]
    assert {file.format for file in draws.account.used} == {harness}
    assert load(AGENTS, format=harness).frame.equals(frame)


def test_a_harness_that_fails_its_errors_has_another_headline():
    (gap,) = load(AGENTS / "swe-bench" / "acme__alpha-4.1.run2.json").account.headline_gaps
    assert (gap.harness, gap.reason) == (1 / 4, "errored draws are missing here, not failed")
    assert gap.ours == pytest.approx(1 / 3)


def test_a_harbor_job_that_repeats_its_trials(tmp_path):
    job = shutil.copytree(AGENTS / "harbor" / "job1", tmp_path / "job")
    trials = [json.loads(path.read_text()) for path in job.glob("*/result.json")]
    summary = {"n_total_trials": 5, "stats": {}, "finished_at": None, "trial_results": trials}
    (job / "result.json").write_text(json.dumps(summary))
    draws = load(job)
    assert draws.frame.equals(load(AGENTS / "harbor").frame)
    assert "did not finish" in draws.account.warnings[0]


def test_tau_bench_settings_come_from_the_file_name(tmp_path):
    (path,) = (AGENTS / "tau-bench").iterdir()
    shutil.copy(path, tmp_path)
    (tmp_path / path.name.replace("tool-calling", "react")).write_text(path.read_text())
    models = sorted(load(tmp_path).frame["model"].unique())
    assert models == ["alpha-8b [strategy=react]", "alpha-8b [strategy=tool-calling]"]


def test_totals_alone_say_what_to_turn_on(cases):
    with pytest.raises(LimenError, match="--log_samples"):
        load(min((cases / "lm-eval/group/logs").rglob("results_*")))
