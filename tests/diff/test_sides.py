"""Which draws belong to which side."""

import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest
from diff.sides import STEADY, fallen, first, saved, side, suite
from tables import advice, run

import limen
from limen import LimenError

LOGS = Path(__file__).parents[2] / "examples/logs"


def test_sides_are_named_by_path_whatever_the_logs_call_them():
    saved("main/results.csv", suite())
    saved("pr/results.csv", suite(t0=fallen(30)))
    done = run("diff", "main/", "./pr")
    assert done.exit_code == 1
    assert done.stdout.startswith("REGRESSED: pr is worse than main")
    assert "old" in run("diff", "old=main", "new=pr").stdout.splitlines()[0]
    assert limen.diff("main", "main").verdicts == {"main (2)": "HOLDS"}


def test_inputs_with_one_name_are_one_side():
    parts = [saved(f"{at}.csv", side(**{f"t{at}": STEADY})) for at in range(2)]
    assert limen.diff(f"a={parts[0]}", f"a={parts[1]}", {"b": parts}).verdicts == {"b": "HOLDS"}
    with pytest.raises(LimenError, match="no candidate"):
        limen.diff(f"a={parts[0]}", f"a={parts[1]}")


@pytest.mark.parametrize("stored", ["main.csv", "main.parquet", "main.jsonl.gz"])
def test_an_export_stands_for_its_logs(stored):
    before, after = LOGS / "acme__alpha-8b", LOGS / "acme__beta-3b"
    run("table", before, "--out", stored, "--brief")
    found = [limen.diff(one, after) for one in (stored, before, limen.load(before))]
    assert {one.verdict for one in found} == {"REGRESSED"}
    assert len({(first(one).suites[0].interval, first(one).items) for one in found}) == 1


def test_several_models_on_a_side_are_set_against_their_namesakes():
    before = pl.concat([side("x", t=STEADY), side("y", t=STEADY)])
    after = pl.concat([side("x", t=STEADY), side("y", t=fallen(20))])
    found = [(one.name, one.verdict) for one in first(limen.diff(before, after)).tasks]
    assert found == [("t [model=x]", None), ("t [model=y]", "REGRESSED")]
    assert limen.diff(before, after, models=["x"]).verdict == "HOLDS"


def test_without_namesakes_they_are_not_pooled_and_the_advice_works():
    saved("two.csv", pl.concat([side("x", t=STEADY), side("y", t=STEADY)]))
    saved("one.csv", side("z", t=STEADY))
    refused = run("diff", "two.csv", "one.csv")
    assert (refused.exit_code, "holds 2 models" in refused.stderr) == (2, True)
    merged = run("diff", "two.csv", "one.csv", *advice(refused.stderr, "--rename-model"))
    assert "6 runs of two.csv" in merged.stdout
    assert "3 runs of two.csv" in run("diff", "two.csv", "one.csv", "--model", "x").stdout


def test_files_with_namesakes_are_not_reruns_of_each_other():
    def bare(items):
        return side(t=items).filter(draw_id="0").select("item_id", "verdict")

    for folder, names in ("main", ("greet", "refund")), ("nightly", ("monday", "tuesday")):
        for name, items in zip(names, (fallen(1), STEADY), strict=True):
            saved(f"{folder}/{name}.csv", bare(items))
    saved("pr/greet.csv", bare(fallen(1)))
    saved("pr/refund.csv", bare(fallen(20)))
    run("table", "main", "--out", "stored.csv")
    for baseline in ("main", "stored.csv"):
        found = {one.name: one.delta for one in first(limen.diff(baseline, "pr")).tasks}
        assert found == {"greet": 0, "refund": -0.2}
    assert first(limen.diff("nightly", "pr")).suites[0].baseline.runs == 2


def test_a_file_that_gave_no_results_stops_a_pass():
    saved("pr/a.csv", suite())
    Path("pr/results.json").write_text('{"results": [{"score": 1, "id"')
    assert limen.diff(suite(), "pr").verdict == "INCOMPLETE"
    assert limen.diff(suite(), "pr", exclude=["*.json"]).verdict == "HOLDS"


def test_a_side_inside_the_other_or_without_draws_is_refused():
    saved("main/pr/a.csv", suite())
    Path("empty").mkdir()
    for pair, cause in (("main", "main/pr"), "lies inside"), (("main", "empty"), "empty gave no"):
        with pytest.raises(LimenError, match=cause):
            limen.diff(*pair)


def test_its_own_files_are_never_read_as_results():
    saved("pr/a.csv", suite(t0=fallen(2)))
    saved("main.csv", suite())
    outputs = [run("diff", "main.csv", "pr", "--out", "pr/out", "--json").stdout for _ in range(2)]
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    ("case", "keep", "verdict", "told"),
    [
        ("lm-eval/dataset_changed", ("alpha*/*-48.*", "alpha*/*-55.*"), "INCOMPLETE", "changed"),
        ("inspect/killed", ("", ""), "INCOMPLETE", "Both sides were cut short"),
    ],
)
def test_what_a_harnesss_logs_show_is_not_passed_over(shared, case, keep, verdict, told):
    with tarfile.open(shared / "data/harness-logs.tar.gz") as archive:
        archive.extractall(members=[m for m in archive if case in m.name], filter="data")
    logs = next(Path().glob(f"**/{case}/logs"))
    for name, pattern in zip("ab", keep, strict=True):
        Path(name).mkdir()
        for file in logs.glob(f"*{pattern}"):
            shutil.copy(file, name)
    found = limen.diff("a", "b", margin=0.9)
    assert (found.verdict, told in found.summary(width=400)) == (verdict, True)
