"""What an earlier run left behind never speaks for a later one."""

import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from tables import run, table

import limen


@pytest.fixture(autouse=True)
def _passed_once(apart):
    table(a="1 " * 30, b="0 " * 30).write_csv("t.csv")
    run("report", "t.csv", "--out", "r")
    assert run("gate", "r", "--junit", "r/junit.xml").exit_code == 0


def errors():
    return int(ElementTree.parse("r/junit.xml").getroot().get("errors"))


@pytest.mark.rule("LMN-GTE-010")
@pytest.mark.parametrize(
    "words",
    [
        ["absent.csv", "--out", "r"],
        ["t.csv", "--out=r", "--replicates", "0"],
        ["t.csv", "--replicates", "many", "--out", "r"],
        ["--no-such-flag", "t.csv", "--json=1", "--out", "r"],
        ["--out", "r"],
    ],
)
def test_however_a_report_fails_the_earlier_one_is_kept_and_does_not_pass(words):
    earlier = {path: path.read_bytes() for path in Path("r").glob("[pr]*")}
    assert run("report", *words).exit_code == 2
    assert errors() == 1
    assert earlier == {path: path.read_bytes() for path in earlier}
    assert ["stale" in run("gate", place).stderr for place in ("r", "r/report.json")] == [True] * 2
    with pytest.raises(limen.LimenError, match="stale"):
        limen.evaluate_gate("r")
    run("report", "t.csv", "--out", "r")
    assert run("gate", "r").exit_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_report_that_is_killed_outright():
    script = (
        "import os, limen.cli.report as command, limen.cli.limen as program;"
        "command.read_inputs = lambda *_, **__: os.kill(os.getpid(), 9); program.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "report", "t.csv", "--out", "r"])
    assert (done.returncode, errors(), run("gate", "r").exit_code) == (-signal.SIGKILL, 1, 2)


def test_the_advice_for_judging_the_earlier_report_works():
    run("report", "absent.csv", "--out", "r")
    assert "delete report.json.stale" in run("gate", "r").stderr
    Path("r/report.json.stale").unlink()
    assert run("gate", "r").exit_code == 0


def test_help_and_a_failure_elsewhere_leave_it_standing():
    run("report", "--help", "--out", "r")
    run("report", "absent.csv", "--out", "other")
    assert (errors(), run("gate", "r").exit_code, Path("other").exists()) == (0, 0, False)


def test_a_new_report_or_a_mistyped_gate_voids_our_junit_and_no_other():
    Path("r/pytest.xml").write_text("<testsuites/>")
    run("report", "t.csv", "--out", "r")
    assert (errors(), Path("r/pytest.xml").read_text()) == (1, "<testsuites/>")
    run("gate", "r", "--junit", "r/junit.xml")
    assert errors() == 0
    assert (run("gate", "r", "--margin", "two", "--junit", "r/junit.xml").exit_code, errors()) == (
        2,
        1,
    )
