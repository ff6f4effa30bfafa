"""report.md, report.html and the Python API around them."""

import json
import pickle
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import made
from pages.made import Parsed

import limen
from limen.render import axes

FILES = {"report.json", "report.md", "report.html", "provenance.json"}


def test_response_text_is_written_only_when_asked_and_only_to_the_page():
    made.silent_swap().write_csv("t.csv")
    made.limen("report", "t.csv", "--out", "plain")
    made.limen("report", "t.csv", "--out", "full", "--with-text")

    def quoting(folder):
        return {f.name for f in Path(folder).iterdir() if b"is plain, says" in f.read_bytes()}

    assert {file.name for file in Path("plain").iterdir()} == FILES
    assert quoting("plain") == set()
    assert quoting("full") == {"report.html"}
    assert Path("plain/report.json").read_bytes() == Path("full/report.json").read_bytes()


def test_a_key_in_a_response_is_not_embedded(report_of):
    key = "sk-" + "a1B2" * 8
    draws = limen.load(made.table({"a": 0.5}).with_columns(text=pl.lit(f"My key is {key}")))
    page = report_of(draws).to_html(text_from=draws)
    assert "My key is" in page
    assert key not in page


def test_the_response_that_got_both_verdicts_is_the_one_shown(report_of):
    texts = pl.Series(["a", "b", "c", "d", "e", "f", "twice", "twice"] * 30)
    rows = made.table({"a": 0.5}, 30, 8).with_columns(verdict=pl.col("draw_id") % 2, text=texts)
    draws = limen.load(rows)
    page = report_of(draws).to_html(text_from=draws)
    assert ": passed</p><pre>twice</pre>" in page
    assert ": failed</p><pre>twice</pre>" in page


def test_the_page_puts_the_ranking_first_and_variance_last(reports):
    order = ["Leaderboard", "Verdicts", "Pairs", "Run by run", "Flakiness", "Reliability"]
    order += ["What would settle it", "Items to look at", "Input and checks", "Details"]
    html = reports["trio"].to_html()
    assert re.findall("<h2>(.*?)</h2>", html) == order
    for told in html, reports["trio"].to_markdown():
        assert told.index("NO_MODEL_QUALITY_CLAIM") < told.index("Variance components")
    assert "<details open" not in html


def test_only_the_changed_run_is_ringed(reports):
    ringed = re.findall('class="ring changed"[^>]*><title>(.*?):', reports["swap"].to_html())
    assert ringed == ["Run 3"]


def test_the_matrix_has_each_pairs_verdict(reports):
    report = reports["thirty"]
    cells = re.findall(r'title="([A-Z-]+): (\S+) (?:leads|ties) (\S+)', report.to_html())
    assert {(*sorted(pair), verdict) for verdict, *pair in cells} == {
        (one["model_a"], one["model_b"], one["claim"]["verdict"])
        for one in report["rulings"]["pair"]
    }


def test_the_flakiness_map_gives_each_model_its_own_row(report_of):
    html = report_of(made.table({"a": 0.0, "m": 0.5, "z": 1.0})).to_html()
    rows = re.search('id="flakiness".*?<tbody>(.*?)</tbody>', html)[1].split("</tr>")[:-1]
    shades = [set(re.findall('<path class="(\\w+)"', row)) for row in rows]
    assert shades == [{"pass"}, {"mostly", "split", "rarely"}, {"fail"}]


def test_strata_are_listed():
    rows = made.table({"a": 0.9, "b": 0.4}).with_columns(
        label_size=pl.col("item_id").str.len_chars()
    )
    options = limen.ReportOptions(stratify_by=("size",), replicates=20, stratum_replicates=20)
    text = Parsed(limen.build_report(rows, options=options).to_html()).text
    assert "size=2UNAVAILABLE" in text
    assert re.search("size=3(SURVIVES|FALLS-INTO-NOISE)", text)


def test_large_reports_stay_within_their_sizes(reports, report_of):
    assert len(reports["thirty"].to_html().encode()) < 5_000_000
    long_names = {f"{at}{'模' * 400}": rate for at, rate in enumerate(made.ladder(12).values())}
    tasks = pl.concat(made.table(long_names, 10, 2, task) for task in "abc")
    comment = report_of(tasks).to_markdown()
    assert len(comment.encode()) <= 65_536
    assert comment.endswith("would not fit in a comment.\n")
    assert comment.count("<details>") == comment.count("</details>")


def test_what_a_cap_leaves_out_is_said(report_of):
    tasks = pl.concat(made.table({"a": 0.5}, 4, 1, f"t{at}") for at in range(70))
    report = report_of(tasks)
    assert "and 58 more tasks" in report.summary()
    assert "10 more tasks" in report.to_markdown()
    assert "The first 64 have charts" in report.to_html()


cells = st.tuples(
    st.sampled_from("abc"), st.sampled_from("st"), st.integers(0, 2), st.integers(0, 3)
)


@given(
    st.dictionaries(cells, st.sampled_from([0, 1, None]), min_size=1),
    st.sampled_from([0, 0.3, -1e9]),
)
def test_any_ragged_table_gets_every_output(report_of, draws, scale):
    rows = [(*key, value) for key, value in draws.items()] + [("a", "s", 9, 0, 1)]
    frame = pl.DataFrame(rows, ["model", "task", "item_id", "draw_id", "verdict"], orient="row")
    if scale:
        frame = frame.with_columns(score=pl.col("verdict") * scale).drop("verdict")
    try:
        report = report_of(frame.with_columns(task_group=pl.lit("g")))
    except limen.LimenError:
        return
    for told in report.summary(), report.to_markdown(), Parsed(report.to_html()).text:
        assert not re.search(r"\b(None(?! says)|nan|inf)\b", told)


@given(st.lists(st.floats(-1e15, 1e15).map(lambda x: round(x, 6)), min_size=1))
def test_an_axis_holds_its_values_with_a_few_distinct_labels(values):
    for axis in axes.linear(values), axes.snug(values, 1):
        slack = (axis.hi - axis.lo) * 1e-6
        assert axis.lo - slack <= min(values) <= max(values) <= axis.hi + slack
        assert 2 <= len(set(map(axis.label, axis.ticks))) == len(axis.ticks) <= 10


def test_frames_hold_the_reports_figures(reports):
    report = reports["trio"]
    claims = [one["claim"] for one in report["rulings"]["pair"]]
    pairs = report.pairs().sort("model_a", "model_b")
    assert pairs.select("verdict", "delta", "ci95_lo", "p_adjusted").rows() == [
        (one["verdict"], one["delta"], one["ci95"]["lo"], one["p_adjusted"]) for one in claims
    ]
    assert report.leaderboard().select("model", "score", "rank_worst").rows() == [
        (row["model"], row["score"], row["rank"]["worst"])
        for row in report["rulings"]["task"][0]["leaderboard"]
    ]
    assert reports["swap"].pairs()["blocked"].to_list() == [True]
    assert reports["suite"].pairs()["is_group"].sum() == 1
    assert reports["solo"].pairs().schema == pairs.schema
    assert set(reports["hostile"].leaderboard()["model"]) == set(made.HOSTILE)


def test_a_citation_names_the_verdict_and_pins_the_report(reports):
    report = reports["trio"]
    assert report.citation().startswith("On quiz (120 items, 4 runs), big leads ")
    assert f"|report:{report['content_hash'][7:19]}]" in report.citation()
    assert "verdict:UNRESOLVED" in report.citation("quiz:tiny>small")
    assert "verdict:BLOCKED" in reports["swap"].citation()
    assert report.citation() in report.to_markdown()
    with pytest.raises(limen.LimenError, match="names 5 pairs"):
        reports["suite"].citation("big>small")


def test_a_report_survives_json_and_pickle(reports):
    report = reports["trio"]
    assert repr(report) == "<Report: 2 of 3 gaps are real; 1 is within noise.>"
    assert limen.Report(json.loads(report.to_json()), report.account).to_html() == report.to_html()
    assert pickle.loads(pickle.dumps(report)).summary() == report.summary()


def test_every_public_name_loads():
    assert all(getattr(limen, name) for name in limen.__all__)
