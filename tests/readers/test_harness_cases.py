"""Logs from real harnesses give the figures that the harness, or its mock endpoint, recorded."""

import json
import math

import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks.logs import unpack
from limen.api.loading import load
from limen.cli.limen import main
from limen.core.errors import LimenError
from limen.table.export import write_table

MODEL = pl.col("model").cast(pl.String).str.replace(r" \[.*", "")
FIRST_CONFIGURATION = pl.col("model").cast(pl.String).str.contains("temperature=0.7", literal=True)


def passes(frame):
    passed = pl.col("score") == 1 if "score" in frame else pl.col("verdict")
    return dict(frame.group_by(MODEL).agg(passed.sum()).rows())


def depth(frame):
    cells = frame.group_by("model", "task", "item_id").len()
    return dict(cells.group_by(MODEL).agg(pl.col("len").max()).rows())


def check_figures(frame, expected):
    k = expected["k"]
    assert passes(frame) == expected["passes"]
    assert depth(frame) == (k if isinstance(k, dict) else dict.fromkeys(expected["passes"], k))


def check_case(folder):
    expected = json.loads((folder / "expected.json").read_text())
    draws = load(folder / "logs")
    frame = draws.frame
    assert draws.account.unread == ()
    if "other_config" in expected:
        changed = frame["task"].n_unique() > 1
        main = pl.col("task") == expected["tasks"][0] if changed else FIRST_CONFIGURATION
        check_figures(frame.filter(~main), expected["other_config"])
        frame = frame.filter(main)
    check_figures(frame, expected)
    tasks = ["default"] if folder.name.endswith("jsonl") else expected["tasks"]
    items = expected["n_items"]
    found = dict(frame.group_by("task").agg(pl.col("item_id").n_unique()).rows())
    assert found == (items if isinstance(items, dict) else dict.fromkeys(tasks, items))
    assert draws.grading.metrics[tasks[0]].endswith(expected["metric"])
    assert load(folder / "logs", metric=expected["metric"]).frame.equals(draws.frame)
    for metric, counts in expected.get("by_metric", {}).items():
        assert passes(load(folder / "logs", metric=metric).frame) == counts
    check_particulars(draws, expected)


def check_particulars(draws, expected):
    frame, warnings = draws.frame, " ".join(draws.account.warnings)

    def by_model(value):
        return dict(frame.group_by("model").agg(value).rows())

    def by_prompt(value):
        return {k[:-1].replace(" [prompt=", " | "): v for k, v in by_model(value).items()}

    found = {
        "score_sum": lambda: by_model(pl.col("score").sum()),
        "scored_draws": lambda: by_model(pl.col("verdict").count()),
        "by_prompt": lambda: by_prompt(pl.col("verdict").sum()),
        "errors": lambda: by_prompt(pl.col("verdict").null_count()),
        "group": lambda: frame["task_group"].unique().item(),
        "by_task": lambda: {task: passes(rows) for (task,), rows in frame.group_by("task")},
        "rows": lambda: frame.height,
    }
    for name in found.keys() & expected.keys():
        assert found[name]() == expected[name]
    assert ("cache replays" in warnings) == ("apparent" in expected)
    assert ("incomplete" in warnings) == ("rows" in expected or isinstance(expected["k"], dict))


def test_the_bundled_cases(cases, subtests):
    folders = sorted(cases.glob("*/*"))
    assert len(folders) == 17
    for folder in folders:
        with subtests.test(folder.parent.name + "/" + folder.name):
            check_case(folder)


@pytest.mark.rule("LMN-INP-001")
def test_all_36_cases(shared, tmp_path, subtests):
    unpack(shared / "data" / "harness-logs.tar.gz", tmp_path)
    folders = sorted(path.parent for path in tmp_path.rglob("expected.json"))
    assert len(folders) == 36
    for folder in folders:
        with subtests.test(folder.parent.name + "/" + folder.name):
            check_case(folder)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet"])
@pytest.mark.parametrize("case", ["lm-eval/group", "promptfoo/aborted_on_404", "inspect/killed"])
def test_an_export_reads_back_the_same(cases, tmp_path, case, suffix):
    draws = load(cases / case / "logs")
    write_table(draws, tmp_path / f"table.{suffix}")
    assert load(tmp_path / f"table.{suffix}").frame.equals(draws.frame)


@pytest.mark.rule("LMN-CORE-005")
@pytest.mark.parametrize("case", ["lm-eval/group", "promptfoo/aborted_on_404"])
def test_an_export_gives_the_same_rulings(cases, tmp_path, case):
    def rulings(source):
        result = CliRunner().invoke(main, ["report", str(source), "--out", str(tmp_path / "out")])
        assert result.exit_code == 0
        return json.loads((tmp_path / "out" / "report.json").read_text())["rulings"]

    logs, export = cases / case / "logs", tmp_path / "table.csv"
    CliRunner().invoke(main, ["table", str(logs), "--out", str(export)])
    assert rulings(export) == rulings(logs)


@pytest.mark.rule("LMN-INP-001")
def test_an_unknown_metric_lists_the_known_ones(cases):
    with pytest.raises(LimenError, match="strict-match; exact_match,flexible-extract"):
        load(cases / "lm-eval/two_filters/logs", metric="acc")


def test_a_task_without_the_metric_keeps_its_headline(cases):
    logs = [cases / "lm-eval/two_filters/logs", cases / "inspect/killed/logs"]
    draws = load(logs, metric="exact_match,strict-match")
    assert draws.grading.metrics == {"sums": "match", "sums_2f": "exact_match,strict-match"}
    assert "There is no metric exact_match,strict-match in sums" in draws.account.warnings[0]


@pytest.mark.rule("LMN-INP-006")
def test_the_account_covers_every_file_and_draw(cases):
    logs = cases / "lm-eval/cached_reruns/logs"
    draws = load(logs)
    account = draws.account
    listed = sorted(file.path for file in (*account.used, *account.skipped))
    assert listed == sorted(str(path) for path in logs.rglob("*.json*"))
    assert all(file.reason.startswith("it describes") for file in account.skipped)
    read, dropped = sum(f.draws for f in account.used), sum(d.count for d in account.dropped)
    assert (read, dropped, draws.frame.height) == (72, 48, 24)


def test_a_score_that_differs_from_the_headline_is_shown(cases):
    gap = load(cases / "promptfoo/aborted_on_404/logs").account.headline_gaps[-1]
    assert (gap.ours, gap.harness) == (pytest.approx(4 / 9), 0.5)
    assert not load(cases / "lm-eval/group/logs").account.headline_gaps


def test_inspect_keeps_text_time_version_and_labels(cases):
    path = min((cases / "inspect/epochs_json/logs").iterdir())
    sample = json.loads(path.read_text())["samples"][0]
    row = load(path).frame.filter(item_id=sample["id"], draw_id="1").row(0, named=True)
    assert row["text"] == sample["output"]["completion"]
    assert row["collected_at"] == sample["started_at"]
    assert row["model_version"] == sample["output"]["model"]
    assert row["label_topic"] == sample["metadata"]["topic"]


def test_a_mean_of_samples_is_spread_over_the_responses_that_passed(cases):
    frame = load(cases / "lighteval/avg_at_n/logs").frame
    item = frame.filter(model="openai/alpha-8b", item_id="8")
    assert item.select("text", "verdict").rows() == [("203", 0), ("202", 1), ("202", 1), ("202", 1)]


def test_published_logs(shared):
    published = shared / "data" / "published"
    formats = [file.format for file in load(published / "format_samples").account.used]
    assert formats == ["helm", "inspect", "inspect", "inspect", "lm-eval"]

    counts = load(published / "tau_bench").frame.group_by("item_id").agg(pl.sum("verdict"))
    pass_all = [
        sum(math.comb(c, j) / math.comb(4, j) for c in counts["verdict"]) for j in range(1, 5)
    ]
    assert [round(total / 50, 3) for total in pass_all] == [0.420, 0.273, 0.220, 0.200]

    gpqa = load(published / "gpqa_epochs", columns={"model": "model_id", "draw_id": "epoch"}).frame
    low, high = gpqa.group_by("model").agg(pl.mean("verdict"))["verdict"].sort()
    assert (gpqa.height, round(100 * (high - low), 1)) == (2 * 198 * 5, 5.9)

    drift = published / "llmdrift_prime"
    texts = load(drift, columns={"item_id": "id", "text": "answer"}, require_scores=False).frame
    assert (texts["model"].n_unique(), texts["item_id"].n_unique()) == (4, 1000)


def test_lighteval_s_totals_without_their_details_are_unread(copy_of):
    logs = copy_of("lighteval/avg_at_n")
    min(logs.rglob("details_*")).unlink()
    assert [one.task for one in load(logs).account.unread] == ["sums_avg|0"]
