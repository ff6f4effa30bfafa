"""The GitHub Action: its script is run here as a runner would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from diff.sides import fallen, saved, side, suite
from pages.made import table

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
STEPS = ACTION["runs"]["steps"]


def run_action(step=STEPS[-1], **given):
    if not shutil.which("bash"):
        pytest.skip("bash is not installed")
    inputs = {name: one.get("default") for name, one in ACTION["inputs"].items()}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    settings = {
        key: inputs[value.strip("${} ").removeprefix("inputs.")]
        for key, value in step["env"].items()
    }
    if not Path("temp").exists():
        Path("temp/limen").mkdir(parents=True)
        Path("temp/limen/bin").symlink_to(Path(sys.executable).parent)
    settings |= {"RUNNER_TEMP": "temp", "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def test_no_script_holds_an_expression():
    assert all("${{" not in step["run"] for step in STEPS)


def test_inputs_reach_limen_as_they_were_typed():
    awkward = "-a $(touch made) `touch made`; *.csv"
    table({"::error::it's big": 0.9}).write_csv(awkward)
    table({"small one": 0.4}).write_csv("second.csv")
    done = run_action(
        logs=f"{awkward}\n\n  second.csv\n",
        out="my out",
        report_args="--replicates=20",
        gate_args="--pair\nsmall one>::error::it's big\n",
    )
    assert done.returncode == 1, done.stdout
    assert "claimed-direction: FAIL" in done.stdout
    assert Path("output").read_text() == "verdict=FAIL\n"
    assert not Path("made").exists()
    assert Path("my out/junit.xml").exists()
    assert re.findall("^## limen.*", Path("summary").read_text("utf-8"), re.M) == [
        "## limen: The gap is real.",
        "## limen gate: FAIL",
    ]
    first, *_, last = done.stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"


@pytest.mark.parametrize(
    ("given", "exit_code", "output"),
    [
        ({}, 0, "verdict=PASS\n"),
        ({"gate": "false", "gate_args": "--task=typo"}, 0, ""),
        ({"gate_args": "--task=typo"}, 2, "verdict=UNEVALUABLE\n"),
        ({"gate": "no"}, 2, ""),
    ],
)
def test_the_job_ends_as_the_gate_does(given, exit_code, output):
    table({"a": 0.9, "b": 0.4}, 40).write_csv("t.csv")
    Path("output").touch()
    assert run_action(logs="t.csv", **given).returncode == exit_code
    assert Path("output").read_text() == output


@pytest.mark.parametrize(
    ("given", "exit_code", "verdict"),
    [
        ({"logs": "main.csv"}, 0, "HOLDS"),
        ({"logs": "first half.csv\nsecond.csv"}, 1, "REGRESSED"),
        ({"logs": "first half.csv\nsecond.csv", "gate": "false"}, 0, "REGRESSED"),
        ({"logs": "main.csv", "diff_args": "--margin=0.001"}, 2, "UNDECIDED"),
        ({"logs": "first half.csv"}, 2, "INCOMPLETE"),
        ({"logs": "absent.csv", "gate": "false"}, 2, "UNEVALUABLE"),
        ({"logs": "main.csv", "gate_args": "--margin=0.001"}, 2, "UNEVALUABLE"),
        ({"logs": "main.csv", "diff_args": "--margin=0.1", "baseline": ""}, 2, "UNEVALUABLE"),
    ],
)
def test_with_a_baseline_the_job_ends_as_the_diff_does(given, exit_code, verdict):
    saved("main.csv", suite(2))
    saved("first half.csv", suite(1))
    saved("second.csv", side(t1=fallen(20)))
    assert run_action(**{"baseline": "main.csv"} | given).returncode == exit_code
    assert Path("output").read_text() == f"verdict={verdict}\n"
    comment = Path("limen-report/diff.md")
    assert comment.exists() == (verdict != "UNEVALUABLE")
    run_action(STEPS[0], python="false")
    assert not comment.exists()


def test_no_earlier_pass_outlives_a_failed_job():
    table({"a": 0.9, "b": 0.4}, 40).write_csv("t.csv")
    junit = Path("limen-report/junit.xml")
    run_action(logs="t.csv")
    assert run_action(logs="absent.csv").returncode == 2
    assert Path("output").read_text() == "verdict=PASS\nverdict=UNEVALUABLE\n"
    assert 'errors="1"' in junit.read_text()
    run_action(logs="t.csv")
    assert run_action(STEPS[0], python="false").returncode == 1  # the install fails
    assert not junit.exists()
    junit.write_text("<testsuites/>")
    run_action(STEPS[0], python="false")
    assert junit.exists()


def test_the_gate_reads_the_report_just_made():
    table({"a": 0.9, "b": 0.4}, 40).write_csv("t.csv")
    table({"a": 0.5, "b": 0.5}, 40).write_csv("tied.csv")
    assert run_action(logs="t.csv").returncode == 0
    assert run_action(logs="tied.csv", report_args="--out=elsewhere").returncode == 1


def test_actionlint_accepts_the_action_and_the_documented_workflow():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    Path(".github/workflows").mkdir(parents=True)
    Path(".github/limen").mkdir()
    shutil.copy(ROOT / "action.yml", ".github/limen")
    for page in ("ci", "diff"):
        manual = (ROOT / f"docs/{page}.md").read_text("utf-8")
        Path(f".github/workflows/{page}.yml").write_text(
            re.search(r"(?s)```yaml\n(.*?)```", manual)[1]
        )
    # actionlint reads the steps of workflows alone, so the action's are also given as one.
    text = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {"verdict": ACTION["outputs"]["verdict"]["value"]},
    }
    inlined = {"on": {"workflow_call": {"inputs": text}}, "jobs": {"audit": job | {"steps": STEPS}}}
    Path(".github/workflows/inlined.yml").write_text(yaml.safe_dump(inlined))
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
