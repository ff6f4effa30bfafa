"""What holds over a whole report: its suite, its error rates, and clusters that nobody declared."""

import json
import shlex
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import array_table, claim, dated, report, rulings, run, table

import limen
from benchmarks import suite_worlds, suites
from limen import GateOptions

pytestmark = pytest.mark.usefixtures("apart")
TIE = {"a": "1 0 " * 10, "b": "0 1 " * 10}


def lead(task, wins):
    """Its p-value is 2^(1 - wins)."""
    return table(task, a="1 " * wins + "0 " * 5, b="0 " * (wins + 5))


def with_ties(rows, count):
    return [rows, *(table(f"tie{at}", **TIE) for at in range(count))]


@pytest.mark.rule("LMN-CLM-013")
def test_a_verdict_allows_for_every_gap_and_p_adjusted_only_for_its_task():
    found = [rulings(with_ties(lead("a", 9), count)).pair[0].claim for count in (0, 5, 6)]
    assert [one.verdict for one in found] == ["RESOLVED", "RESOLVED", "UNRESOLVED"]
    assert {one.p_adjusted for one in found} == {0.003906}
    assert [one.p_report for one in found] == pytest.approx([None, 12 / 256, 14 / 256], abs=1e-6)
    assert found[2].plan.cheapest is not None


def test_a_plan_pays_for_the_whole_report():
    sizes = [
        limen.plan(report(with_ties(table("a", **TIE), count)), gap=0.1)[0].plan.cheapest.items
        for count in (0, 9)
    ]
    assert sizes[1] / sizes[0] == pytest.approx(((3.023 + 0.842) / (1.96 + 0.842)) ** 2, rel=0.03)


@pytest.mark.rule("LMN-GTE-012")
def test_a_gate_pays_only_for_what_it_names():
    made = report(with_ties(pl.concat([lead("t", 6), lead("u", 6)]), 20))
    named = ({"pairs": ["t:a>b"]}, {"tasks": ["t"]}, {"pairs": ["t:a>b", "u:a>b"]})
    assert [limen.evaluate_gate(made, GateOptions(**one)).exit_code for one in named] == [0, 0, 1]


def test_drift_is_controlled_likewise():
    slide = table("t", a="10 " * 10 + "11 " * 30, b="00 " * 40)
    steady = [table(f"s{at}", a="11", b="11") for at in range(20)]
    alone, among = (report(dated(pl.concat([slide, *rest]))) for rest in ([], steady))
    assert [any("DRIFT" in f.code for f in one.document.findings) for one in (alone, among)] == [
        True,
        False,
    ]
    asked = GateOptions(pairs=["t:a>b"], require_drift_pass=True)
    assert "drift: FAIL" in limen.evaluate_gate(among, asked).failures[-1]


@pytest.mark.rule("LMN-CLM-011")
def test_a_report_of_several_tasks_opens_with_the_suites_verdict():
    rows = [lead("t", 5), lead("u", 5), table("v", a="1 " * 60, b="1 " * 60)]
    made, by_tasks = report(rows), report(rows, weight_by="tasks")
    assert made.summary().startswith("Across the suite of 3 tasks, the gap is real")
    deltas = [one.pairs(suite=True)["delta"].item() for one in (made, by_tasks)]
    assert deltas == pytest.approx([10 / 80, 1 / 3], abs=1e-6)
    assert made.pairs()["task"].to_list() == ["t", "u", "v"]


def test_a_group_of_all_tasks_is_the_suite_and_tasks_without_shared_models_have_none():
    grouped = rulings(pl.concat([lead("t", 5), lead("u", 5)]).with_columns(task_group=pl.lit("g")))
    assert (grouped.suite, grouped.group[0].is_suite) == ((), True)
    assert rulings([table("t", a="1", b="0"), table("u", c="1", d="0")]).suite == ()
    assert rulings([lead("suite", 5), lead("u", 5)]).suite[0].group == "whole suite"


@pytest.mark.parametrize("by", ["run_id", "collected_at"])
@pytest.mark.parametrize("ids", ["of a task", "of a draw", "shared but shuffled"])
def test_runs_are_matched_by_their_identity_or_time(by, ids):
    rows = pl.concat(suite_worlds.group_with_odd_ids(np.random.default_rng(0), by))
    place = pl.col(by).rank("dense").over("model", "task")
    spelled = {
        "of a task": pl.col("draw_id"),
        "of a draw": pl.struct(pl.all()).hash(),
        "shared but shuffled": (place + pl.col("task")) % 4,
    }
    found, true = (rulings(rows.with_columns(draw_id=one)) for one in (spelled[ids], place))
    assert found.group[0].pairs[0].claim.noise == true.group[0].pairs[0].claim.noise
    assert found.pair[0].claim.noise == true.pair[0].claim.noise
    assert true.group[0].pairs[0].claim.noise.runs_vary


def test_shared_draw_ids_hold_against_times_that_do_not_fall_into_waves():
    rows = pl.concat(suite_worlds.group_with_odd_ids(np.random.default_rng(0), "run_id"))
    rows = rows.with_columns(draw_id=pl.col("run_id").str.tail(1).cast(pl.Int64)).drop("run_id")
    when = pl.format(
        "2026-03-0{}T0{}:00", pl.col("task") + 1, (pl.col("draw_id") + pl.col("task")) % 4
    )
    found = [
        rulings(one).group[0].pairs[0].claim.noise
        for one in (rows, rows.with_columns(collected_at=when))
    ]
    assert found[0] == found[1]


def by_passage(ids):
    """20 groups of 10. A wins all of 11 groups, and B all of 6."""
    rows = table(a="1 " * 110 + "0 " * 90, b="0 " * 110 + "1 " * 60 + "0 " * 30)
    at = pl.col("item_id").str.slice(1).cast(pl.Int64)
    return rows.with_columns(group=at // 10, item_id=pl.format(ids, at // 10, at % 10))


@pytest.mark.rule("LMN-CLM-012")
@pytest.mark.parametrize(
    "ids", ["p_{}|x|{}", "set/doc{}/q{}/v1", "doc-{}-q{}", "{}.{}", "r{}__x-{}"]
)
def test_items_whose_ids_start_alike_are_clusters_if_they_agree(ids):
    rows = by_passage(ids).drop("group")
    made = report(rows)
    found = made.document.rulings.pair[0].claim
    assert (found.verdict, found.n_clusters) == ("UNRESOLVED", 20)
    assert "share the start of their ids" in made.summary(width=300)
    assert made.leaderboard()["ci95_lo"][0] < 0.4
    assert claim(rows, cluster_by="none").verdict == "RESOLVED"


@pytest.mark.parametrize("column", ["passage", "context", "prompt", "passage_id"])
def test_so_are_items_that_share_a_passage_and_an_export_keeps_that(column):
    text = pl.format("{} " + "and so on " * 10, "group")
    text = pl.format("Read this.\n{}\nQ{}?", text, "item_id") if column == "prompt" else text
    by_passage("{}x{}").with_columns(text.alias(column)).drop("group").write_csv("t.csv")
    run("table", "t.csv", "--out", "e.csv", "--brief")
    assert [claim(path).related_by for path in ("t.csv", "e.csv")] == ["a passage"] * 2
    assert "and so on" not in Path("e.csv").read_text()


def test_the_stored_export_with_passages_reads_back():
    stored = Path(__file__).parents[1] / "gate/data/export-passages.csv"
    run("table", stored, "--out", "e.csv")
    assert Path("e.csv").read_bytes() == stored.read_bytes()


def test_lm_evals_documents_give_their_passages():
    for model, item, verdict, group in by_passage("{}x{}")[
        "model", "item_id", "verdict", "group"
    ].rows():
        doc = {"passage": f"{group} {'and so on ' * 10}", "question": item}
        line = {
            "doc_id": item,
            "doc": doc,
            "resps": [["x"]],
            "filtered_resps": ["x"],
            "acc": verdict,
        }
        Path(model).mkdir(exist_ok=True)
        with Path(model, "samples_boolq_2026-03-01T00-00-00.jsonl").open("a") as file:
            print(json.dumps(line | {"metrics": ["acc"]}), file=file)
    assert claim(["a", "b"]).n_clusters == 20


def test_groups_that_do_not_agree_or_are_too_few_are_no_clusters_and_declared_ones_win():
    at = pl.col("item_id").str.slice(1).cast(pl.Int64)
    rows = table(a="1 " * 110 + "0 " * 90, b="0 " * 110 + "1 " * 60 + "0 " * 30)
    for group in (at % 10, at // 40):
        assert claim(rows.with_columns(item_id=pl.format("{}|{}", group, at))).n_clusters is None
    declared = by_passage("{}|{}").with_columns(cluster=pl.col("group") // 2).drop("group")
    assert (claim(declared).n_clusters, claim(declared, cluster_by="None").n_clusters) == (10, None)


def test_tasks_that_ask_the_same_questions_do_not_count_twice_in_the_suite():
    rows = table(a="1 " * 25 + "0 " * 15, b="0 " * 25 + "1 " * 15)
    (suite,) = rulings([rows.with_columns(task=pl.lit(task)) for task in "tuvw"]).suite
    assert (suite.pairs[0].claim.verdict, suite.pairs[0].claim.n_clusters) == ("UNRESOLVED", 40)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.1]), st.booleans())
def test_a_pairs_figures_never_depend_on_a_third_model(seed, lost, lower):
    rng = np.random.default_rng(seed)
    values = rng.normal(3, 1, (3, 60, 2)) + np.repeat(rng.normal(size=(3, 12, 1)), 5, 1) * [
        [[0]],
        [[0.4]],
        [[3]],
    ]
    values[2, 0] = 1e4, -1e4
    values[rng.random(values.shape) < lost] = np.nan
    at = pl.col("item_id").str.slice(1).cast(pl.Int64)
    rows = array_table(values, column="score").with_columns(item_id=pl.format("{}|{}", at // 5, at))
    both = (
        limen.load(one, lower_is_better=lower)
        for one in (rows, rows.filter(pl.col("model") != "c"))
    )
    found = [
        (one.ci95, one.p_value, one.fixed, one.missing and one.missing.worst_case)
        for one in map(claim, both)
    ]
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("lacking", "verdict"),
    [
        ("e " * 10 + "1 " * 490, "UNRESOLVED"),
        ("e " * 11 + "1 " * 489, "INCOMPLETE"),
        ("- " * 10 + "1 " * 490, "INCOMPLETE"),
    ],
    ids=["2% errored", "more", "2% not run"],
)
def test_a_few_errors_leave_a_tie_a_tie(lacking, verdict):
    assert claim(table(a="1 " * 500, b=lacking)).verdict == verdict


@pytest.mark.parametrize(("errored", "verdict"), [(10, "UNRESOLVED"), (11, "INCOMPLETE")])
def test_many_errors_on_both_sides_could_hide_anything(errored, verdict):
    items = "e " * errored + "1 " * (100 - errored)
    assert claim(table(a=items, b=items)).verdict == verdict


def test_graded_scores_get_the_drift_and_grader_checks():
    rng = np.random.default_rng(0)
    steady = rng.normal(5, 1, (1, 40, 1)) + rng.normal(0, 0.3, (1, 40, 4))
    for values, state in (steady, "PASS"), (steady - np.arange(4) / 4, "FAIL"):
        assert rulings(dated(array_table(values, column="score"))).mt[0].drift.state == state
    rows = array_table([[[0.5, 0.7, 0.7, 0.9], [0.2, 0.2, 0.2 + 1e-9, 0.2]]], column="score")
    made = report(rows.with_columns(raw_sha256=pl.Series(list("xxxyzzzz"))))
    found = made.document.rulings.mt[0].grader_defect
    assert (found.defect_pairs.count, found.defect_pairs.denominator, found.ids) == (
        2,
        5,
        ("i0000",),
    )
    assert (
        limen.evaluate_gate(made, GateOptions(min_score=0, max_grader_defect_share=0.3)).exit_code
        == 1
    )


def test_one_run_against_ten_near_the_top_keeps_its_rate():
    rng, make = np.random.default_rng(3), suites.EQUAL["1 run against 10, near 99%"]
    assert np.mean([suites.report_outcomes(make(rng))[0] for _ in range(150)]) <= 0.05


GUARD = "--no-regression 'new>=old' --margin 0.02"


@pytest.mark.parametrize(
    ("case", "commands", "exit_code", "told"),
    [
        ("few-errors-block-the-gate", ["report t.csv", f"gate limen-report {GUARD}"], 0, "PASS"),
        ("one-run-against-ten", ["report t.csv"], 0, "UNRESOLVED"),
        ("shared-items-leaderboard", ["report t.csv --shared-items"], 0, "1 94.4 87.1-98.0 strong"),
        (
            "shared-items-with-blanks",
            ["report t.csv --shared-items"],
            0,
            "declare it with --errors",
        ),
        ("third-models-outlier", ["report t.csv"], 0, "-0.436 to +0.862"),
        ("unchanged-suite", ["diff main.csv pr.csv"], 0, "HOLDS:"),
        (
            "worse-passes-and-identical-fails",
            ["report identical.csv", f"gate limen-report {GUARD}"],
            0,
            "PASS",
        ),
    ],
)
def test_the_collected_cases(shared, case, commands, exit_code, told):
    with tarfile.open(shared / "data/cases.tar.gz") as archive:
        for member in (one for one in archive if one.isfile() and f"/{case}/" in one.name):
            Path(Path(member.name).name).write_bytes(archive.extractfile(member).read())
    done = [run(*shlex.split(line)) for line in commands][-1]
    assert (done.exit_code, told in " ".join(done.stdout.split())) == (exit_code, True)
