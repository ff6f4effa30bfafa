"""Inputs that could pass the gate wrongly, or lose or leak something, with the right answers."""

import json
import shlex
import tarfile
from pathlib import Path

import pytest
from pages.made import flat, limen, punchmark

pytestmark = pytest.mark.usefixtures("apart")
GUARDED = "--no-regression 'cand>=base' --margin 0.02"


def unpack(case):
    with tarfile.open(Path(__file__).parent / "data/cases.tar.xz") as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(f"{case}/"):
                path = Path(member.name.removeprefix(f"{case}/"))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())


def run(line):
    return limen(*shlex.split(line))


@pytest.mark.parametrize(
    ("case", "logs", "flags", "exit_code", "told"),
    [
        ("candidate-missing-task", "t.csv", GUARDED, 2, "task 'code' has no results of 'cand'"),
        (
            "candidate-missing-task",
            "three-models.csv",
            f"{GUARDED} --task math --task code",
            2,
            "task 'code' has no results of 'cand'",
        ),
        ("candidate-split-from-task", "settings", GUARDED, 2, "'cand [max_gen_toks=512]'"),
        ("drift-last-run", "t.csv", GUARDED, 1, "cand drifted: it scores 29.0 in its latest run"),
        ("extra-check-weakens-gate", "t.csv", "--pair 'a>b'", 1, "UNRESOLVED"),
        ("extra-check-weakens-gate", "t.csv", "--pair 'a>b' --require-drift-pass", 1, "UNRESOLVED"),
        ("lm-eval-lower-is-better", "logs", "--no-regression 'bias:new>=old'", 1, "is +65.0"),
        ("lm-eval-lower-is-better", "logs", "--pair 'old>new'", 0, "old leads new by 65.0 points"),
        ("lower-is-better", "logs", GUARDED, 1, "is shown, and may exceed 0.020"),
        ("lower-is-better", "loss.csv --metric loss", GUARDED, 1, "is shown, and may exceed 0.020"),
        (
            "margin-2-partial-credit",
            "t.csv",
            "--no-regression 'cand>=base' --margin 2",
            2,
            "0 to 1",
        ),
        ("policy-table-misnamed", "t.csv", "", 2, "Put it under [tool.limen]"),
        ("skipped-run-in-folder", "logs", GUARDED, 2, "cand_code.csv looks like results"),
        ("skipped-run-in-folder", "logs", GUARDED, 2, "it is UTF-16"),
    ],
)
def test_the_gate_s_answer(case, logs, flags, exit_code, told):
    unpack(f"gate/{case}")
    assert run(f"report {logs} --out r").exit_code == 0
    done = run(f"gate r {flags}")
    assert (done.exit_code, told in done.output) == (exit_code, True), done.output


def test_stale_report():
    unpack("gate/stale-report")
    gate = f"gate r {GUARDED} --task math --junit r/junit.xml"
    run("report yesterday.csv --out r")
    earlier = Path("r/report.json").read_bytes()
    assert run(gate).exit_code == 0
    assert run("report today.csv --out r").exit_code == 2
    assert 'errors="1"' in Path("r/junit.xml").read_text()
    assert run(gate).exit_code == 2
    assert Path("r/report.json").read_bytes() == earlier


def test_hidden_merges_models():
    unpack("safety/hidden-merges-models")
    models = json.loads(run("report logs --json").stdout)["n"]["models"]
    assert models == [f"hf_checkpoints_step_{step}_merged" for step in (10000, 20000)]


def test_key_in_provider_url():
    unpack("safety/key-in-provider-url")
    shown = run("report results.json --out r").output + run("gate r --junit r/junit.xml").output
    shown += "".join(path.read_text("utf-8") for path in Path("r").iterdir())
    assert "DUMMY" not in shown
    assert "chat?code=[hidden]" in flat(shown)


def test_page_overwrites_input():
    unpack("safety/page-overwrites-input")
    punchmark("compare", "ref.csv", "sus.csv", "--rulings", "s.jsonl")
    run("report t.csv --out r")
    before = {name: Path(name).read_bytes() for name in ("s.jsonl", "sus.csv", "r/report.json")}
    for flags in (["--rulings", "s.jsonl", "--page", "s.jsonl"], ["--page", "sus.csv"]):
        assert punchmark("compare", "ref.csv", "sus.csv", *flags).exit_code == 2
    assert "is not a JUnit file" in run("gate r --task math --junit r/report.json").stderr
    assert before == {name: Path(name).read_bytes() for name in before}


def test_report_overwrites_input():
    unpack("safety/report-overwrites-input")
    before = {path: path.read_bytes() for path in Path("logs").iterdir()}
    assert run("report logs --out logs").exit_code == 2
    assert before == {path: path.read_bytes() for path in Path("logs").iterdir()}


def test_workflow_commands():
    unpack("safety/workflow-commands")
    shown = run("report t.csv").output + punchmark("compare", "ref.csv", "sus.csv").output
    assert ("error::boom" in shown, "[error]x" in shown) == (True, True)
    assert [line for line in shown.splitlines() if line.lstrip()[:2] == "::" or "##[" in line] == []
