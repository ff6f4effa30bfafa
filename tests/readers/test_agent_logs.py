"""tau-bench, Terminal-Bench, Harbor and SWE-bench. What is made here follows their source."""

import json
import shutil

import polars as pl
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
            "acme__app-4": [0, 0],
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


def test_a_harness_that_fails_its_errors_has_another_headline(tmp_path):
    (gap,) = load(
        swe_report(tmp_path / "m.r.json", 1, 4, infra_failure_ids=ids(3, 4))
    ).account.headline_gaps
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


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def ids(start, stop):
    return [f"acme__lib-{at}" for at in range(start, stop)]


def swe_report(path, resolved, size=10, **more):
    lists = {"resolved_ids": ids(0, resolved), "unresolved_ids": ids(resolved, size)}
    return write(path, {"total_instances": size, **lists, **more})


def systems(inputs, **options):
    """Each model's mean and number of runs."""
    models = load(inputs, **options).frame.group_by("model")
    found = models.agg(pl.mean("verdict"), pl.col("draw_id").n_unique())
    return {model: (pytest.approx(mean), runs) for model, mean, runs in found.rows()}


@pytest.mark.parametrize(
    ("name", "model", "warned"),
    [
        ("acme__m.run1", "acme/m", False),
        ("gpt-4.1.run1", "gpt-4.1", False),
        ("acme__m.v1.0.3", "acme/m", True),
        ("us.acme.m.run1", "us.acme.m", True),
        ("gpt-4.1.20260301", "gpt-4.1", True),
        ("gpt-4.1", "gpt-4.1", True),
    ],
)
def test_a_report_s_model_is_in_its_name(tmp_path, name, model, warned):
    path = swe_report(tmp_path / f"{name}.json", 5)
    draws = load(path)
    assert (draws.frame["model"][0], bool(draws.account.warnings)) == (model, warned)
    assert not load(f"mine={path}").account.warnings


def test_the_logs_show_where_a_name_is_cut(tmp_path):
    path = swe_report(tmp_path / "m.lite.first.json", 5)
    graded = {"acme__lib-0": {"patch_exists": True, "resolved": True}}
    write(tmp_path / "logs/run_evaluation/lite.first/m/acme__lib-0/report.json", graded)
    assert systems(tmp_path) == {"m": (0.5, 1)}
    assert not load(path).account.warnings


def test_equal_reports_are_runs_unless_they_share_a_run_id(tmp_path):
    for name in ("m.r1", "m.r2", "m.r2 (1)", "backup/m.r1"):
        swe_report(tmp_path / f"{name}.json", 6)
    assert systems(tmp_path) == {"m": (0.6, 2)}


@pytest.mark.parametrize("name", ["output.report.json", "report.json", "OpenHands.eval.json"])
def test_folders_name_the_models_of_openhands(tmp_path, name):
    swe_report(tmp_path / "big" / name, 9), swe_report(tmp_path / "small" / name, 2)
    assert systems(tmp_path) == {"big": (0.9, 1), "small": (0.2, 1)}


def test_data_sets_of_other_sizes_are_other_tasks(tmp_path):
    swe_report(tmp_path / "m.lite.json", 3, 4), swe_report(tmp_path / "m.full.json", 3, 6)
    assert set(load(tmp_path).frame["task"]) == {"swe-bench [size=4]", "swe-bench [size=6]"}
    assert set(load(tmp_path, ignore_settings=["size"]).frame["task"]) == {"swe-bench"}


def test_an_error_has_failed_until_its_log_says_otherwise(tmp_path):
    swe_report(tmp_path / "m.r.json", 1, 4, unresolved_ids=[], error_ids=ids(1, 4))
    draws = load(tmp_path)
    assert draws.frame["verdict"].to_list() == [1, 0, 0, 0]
    assert "3 errors of no stated cause" in draws.account.warnings[0]
    logs = (">>>>> Patch Apply Failed:", "Test timed out after 1800 seconds.", "No such image")
    for instance, text in zip(ids(1, 4), logs, strict=True):
        write(tmp_path / "logs/run_evaluation/r/m" / instance / "run_instance.log", text)
    draws = load(tmp_path)
    found = draws.frame.select("verdict", "failure_kind").rows()
    assert found == [(1, None), (0, None), (0, "limit"), (None, None)]
    assert not draws.account.warnings


def test_a_run_that_graded_nothing_has_no_score(tmp_path):
    path = swe_report(tmp_path / "m.r.json", 0, 2, unresolved_ids=[], error_ids=ids(0, 2))
    assert load(path).frame["verdict"].to_list() == [None, None]


def test_instances_folders_without_their_report(tmp_path):
    for run in ("r1", "r2"):
        folder = tmp_path / "logs/run_evaluation" / run / "acme__m"
        for instance, resolved in zip(ids(0, 2), (True, False), strict=True):
            graded = {instance: {"patch_exists": True, "resolved": resolved}}
            write(folder / instance / "report.json", graded)
            write(folder / instance / "run_instance.log", "Done")
        write(folder / "acme__lib-2/run_instance.log", ">>>>> Patch Apply Failed:")
    assert systems(tmp_path) == {"acme/m": (1 / 3, 2)}
    assert "empty patch" in load(tmp_path).account.warnings[0]


def test_leaderboard_entries_are_paired_on_the_whole_data_set(tmp_path):
    for name, resolved in (("a", ids(0, 3)), ("b", ids(2, 4))):
        entry = {"no_generation": [], "no_logs": [], "resolved": resolved}
        write(tmp_path / name / "results/results.json", entry)
    with pytest.raises(LimenError, match=r"not out of how many; put resolved_by_repo\.json"):
        load(tmp_path)
    for name, resolved in (("a", 3), ("b", 2)):
        counts = {"acme/lib": {"resolved": resolved, "total": 10}}
        write(tmp_path / name / "results/resolved_by_repo.json", counts)
    assert systems(tmp_path) == {"a": (0.3, 1), "b": (0.2, 1)}
    passes = load(tmp_path).frame.group_by("item_id").agg(pl.sum("verdict"))["verdict"]
    assert sorted(passes) == [0] * 6 + [1, 1, 1, 2]


def tb_run(folder, outcomes, **about):
    """Each outcome is a verdict, or a verdict and a failure mode."""
    pairs = [one if isinstance(one, tuple) else (one, "unset") for one in outcomes]
    trials = [
        {"id": f"{folder}{at}", "trial_name": f"t{at}.1-of-1.r", "task_id": f"t{at}"}
        | {"instruction": f"Do {at}", "is_resolved": verdict, "failure_mode": mode}
        | {"total_input_tokens": 7, "parser_results": {"test_a": "passed", "test_b": "failed"}}
        for at, (verdict, mode) in enumerate(pairs)
    ]
    write(folder / "results.json", {"results": trials})
    if about:
        write(folder / "run_metadata.json", {"dataset_name": "terminal-bench-core", **about})


@pytest.mark.parametrize(
    "runs", [("run1", "run2"), ("rc_1", "rc_2"), ("2026-03-01__10-00-00", "2026-03-02__11-00-00")]
)
def test_folders_name_the_systems_of_an_agent_that_logs_no_model(tmp_path, runs):
    for run in runs:
        tb_run(tmp_path / "big" / run, [True, True], agent_name="Acme", commit_hash=run)
        tb_run(tmp_path / "small" / run, [True, False], agent_name="Acme", commit_hash=run)
        tb_run(tmp_path / "bare" / run, [False, False])
    assert systems(tmp_path) == {"big": (1, 2), "small": (0.5, 2), "bare": (0, 2)}
    assert set(load(tmp_path).frame["task"]) == {"terminal-bench-core"}


@pytest.mark.parametrize("trials", [1, 2])
def test_a_version_in_a_run_s_name_does_not_count_runs(tmp_path, trials):
    for model in ("gpt-4", "gpt-5"):
        tb_run(tmp_path / model, [True] * trials, agent_name="Acme")
    assert systems(tmp_path) == {"gpt-4": (1, 1), "gpt-5": (1, 1)}


def test_terminal_bench_s_limits_and_versions_keep_runs_apart(tmp_path):
    about = {"agent_name": "a", "model_name": "m", "dataset_version": "1"}
    tb_run(tmp_path / "1", [True], **about), tb_run(tmp_path / "2", [True], **about)
    for multiplier, models in ((1.0, 1), (2.0, 2)):
        write(tmp_path / "2/tb.lock", {"run_config": {"global_timeout_multiplier": multiplier}})
        assert len(systems(tmp_path)) == models
    tb_run(tmp_path / "2", [True], **about | {"dataset_version": "2"})
    assert load(tmp_path).frame["task"].n_unique() == 2


def test_terminal_bench_s_failure_modes(tmp_path):
    expected = {
        (True, "agent_timeout"): (1, None),
        (False, "agent_timeout"): (0, "limit"),
        (None, "context_length_exceeded"): (0, "limit"),
        (None, "fatal_llm_parse_error"): (0, None),
        (None, "test_timeout"): (None, "judge"),
        (False, "agent_installation_failed"): (None, None),
    }
    tb_run(tmp_path, expected, agent_name="a", model_name="m")
    frame = load(tmp_path, details=True).frame
    assert frame.select("verdict", "failure_kind").rows() == list(expected.values())
    kept = frame.select("input_tokens", "prompt", "explanation", "error").row(-1)
    assert kept == (7, "Do 5", "test_b failed", "agent_installation_failed")


def tau_trial(task, reward, policy="", instruction="Book", **info):
    call = {"function": {"name": "book"}}
    turns = [
        {"role": "system", "content": f"# Retail agent policy{policy}"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
    ]
    info = {"task": {"instruction": f"{instruction} {task}", "outputs": ["7"]}, **info}
    return {"task_id": task, "reward": reward, "info": info, "traj": turns}


def test_tau_bench_s_failures_and_details(tmp_path):
    trials = [
        tau_trial(0, 0, reward_info={"info": {"r_actions": 0}}),
        tau_trial(1, 0, reward_info=None),
        tau_trial(2, 0, error="litellm.ContextWindowExceededError"),
        tau_trial(3, 0, error="Rate limit\nwith all the request"),
    ]
    frame = load(write(tmp_path / "m-retail.json", trials), details=True).frame
    found = frame.select("verdict", "failure_kind").rows()
    assert found == [(0, None), (0, "limit"), (0, "limit"), (None, None)]
    kept = frame.select("prompt", "target", "explanation", "tool_calls").row(0)
    calls = '[{"arguments":null,"function":"book"}]'
    assert kept == ("Book 0", '{"outputs":["7"]}', '{"r_actions":0}', calls)
    assert frame["error"][-1] == "Rate limit"


def test_another_policy_is_a_system_and_another_split_a_task(tmp_path):
    write(tmp_path / "1/m-retail.json", [tau_trial(0, 1)])
    write(tmp_path / "2/m-retail.json", [tau_trial(0, 1, policy=" Be kind.")])
    assert len(systems(tmp_path)) == 2
    write(tmp_path / "2/m-retail.json", [tau_trial(0, 1, instruction="Return")])
    assert load(tmp_path).frame["task"].n_unique() == 2


def test_a_run_without_its_metadata_says_what_is_assumed(tmp_path):
    tb_run(tmp_path, [True, False])
    assert "taken to be on terminal-bench-core" in load(tmp_path).account.warnings[-1]
    write(tmp_path / "run_metadata.json", {"dataset_name": "own", "model_name": "m"})
    draws = load(tmp_path)
    assert (draws.frame["task"][0], draws.account.warnings) == ("own", ())


def test_merged_swe_bench_reports_get_their_other_instances_from_the_predictions(tmp_path):
    graded = {f"a__b-{at}": {"patch_exists": True, "resolved": at == 0} for at in range(2)}
    (tmp_path / "evaluation.json").write_text(json.dumps(graded))
    assert "empty patch" in " ".join(load(tmp_path).account.warnings)
    lines = (
        {
            "instance_id": f"a__b-{at}",
            "model_patch": "" if at == 3 else "x",
            "model_name_or_path": "m",
        }
        for at in range(4)
    )
    (tmp_path / "predictions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert load(tmp_path).frame["model", "verdict", "failure_kind"].rows() == [
        ("m", 1, None),
        ("m", 0, None),
        ("m", 0, None),
        ("m", 0, "empty"),
    ]
