import json
import subprocess
import sys
from pathlib import Path

import msgspec
import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks.compare_data import toy_run
from limen.cli.punchmark import main
from limen.document.comparison import Comparison
from limen.identity.fitted.store import read_store


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hostile = pl.lit("\x1b[2Jprivate ") + pl.col("text")
    toy_run(1, 40, 2).drop("model").write_csv("before.csv")
    toy_run(2, 40, 2).write_ndjson("again.jsonl")
    toy_run(3, 40, 2).with_columns(text=hostile).write_csv("swapped.csv")
    toy_run(4, 5, 2).write_csv("few.csv")
    return lambda *words: CliRunner().invoke(main, ["compare", *words], catch_exceptions=False)


@pytest.mark.parametrize(
    ("suspect", "verdict", "status"),
    [
        ("again.jsonl", "SAME-PRODUCER", 0),
        ("swapped.csv", "SUBSTITUTED", 1),
        ("few.csv", "UNDETERMINED", 2),
    ],
)
def test_the_exit_code_follows_the_verdict(run, suspect, verdict, status):
    shown, printed = run("before.csv", suspect), run("before.csv", suspect, "--json")
    assert (shown.exit_code, printed.exit_code) == (status, status)
    assert shown.stdout.startswith(verdict)
    assert json.loads(printed.stdout)["verdict"] == verdict


def test_examples_are_shown_but_cannot_steer_the_terminal(run):
    shown = run("before.csv", "swapped.csv").stdout
    assert "\\x1b[2Jprivate" in shown
    assert "\x1b" not in shown


@pytest.mark.rule("PMK-CMP-006")
def test_a_stored_ruling_is_the_printed_one_and_can_be_superseded(run, tmp_path):
    asked = ("before.csv", "swapped.csv", "--rulings", "store.jsonl", "--json")
    first = json.loads(run(*asked).stdout)
    assert "private" not in (tmp_path / "store.jsonl").read_text()
    second = json.loads(run(*asked, "--with-text", "--supersedes", first["ruling_id"]).stdout)
    store = read_store(tmp_path / "store.jsonl")
    assert [entry.body for entry in store.entries.values()] == [first, second]
    assert store.superseded_by == {first["ruling_id"]: second["ruling_id"]}
    assert "private" in second["pairs"][0]["examples"][0]["suspect"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["before.csv", "missing.csv"], "missing.csv"),
        (["before.csv", "again.jsonl", "--far", "0"], "--far must be"),
        (["before.csv", "again.jsonl", "--supersedes", "x"], "needs a store"),
        (["before.csv", "again.jsonl", "--task", "poems"], "names no task"),
        (["before.csv", "scores.csv"], "the suspect holds no response text"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(run, tmp_path, words, cause):
    (tmp_path / "scores.csv").write_text("model,item_id,verdict\nm,q000001,1\n")
    result = run(*words)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_help_loads_no_array_library():
    script = (
        "import sys; from limen.cli.punchmark import main;"
        "main(['compare', '--help'], standalone_mode=False);"
        "sys.exit('numpy' in sys.modules or 'polars' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_stored_ruling_that_names_its_signals_still_opens():
    (entry,) = read_store(Path(__file__).parent / "data/signals.jsonl").entries.values()
    ruling = msgspec.convert(entry.body, Comparison)
    assert [one.signal for one in ruling.pairs[0].changes] == ["answer"]
