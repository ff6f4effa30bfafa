"""What a diff shows and writes."""

import csv
import json
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest
from diff.sides import first, saved, side, suite
from tables import array_table, report, run

import limen
from limen import GateOptions
from limen.core.canonical import dumps
from limen.document.diff import DiffDocument


def kinds(before, after):
    return limen.diff(side(t=before), side(t=after)).changes["kind"].to_list()


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("111", "000", "regressed"),
        ("000", "111", "improved"),
        ("111", "010", "flaky"),
        ("110", "0", "flaky"),
        ("1" * 10, "1100000000", "regressed"),
        ("1" * 10, "1111110000", "flaky"),
    ],
)
def test_an_item_is_flaky_if_its_own_draws_explain_the_change(before, after, kind):
    assert kinds(before, after) == [kind]


def test_a_graded_item_must_move_further_than_its_draws_vary():
    before = np.array([[[0.8, 0.9], [0.8, 0.9], [0.5, 0.6]]])
    after = np.array([[[0.7, 0.75], [0.5, 0.6], [0.6, 0.5]]])
    changes = limen.diff(*(array_table(one, column="score") for one in (before, after))).changes
    assert changes.select("item_id", "kind").rows() == [("i0001", "regressed"), ("i0000", "flaky")]


def test_every_changed_item_is_in_the_csv_and_the_worst_are_on_the_screen():
    named = pl.format("case {}", "item_id").alias("item_name")
    saved("main.csv", side(t="111 " * 700 + "000 111").with_columns(named))
    saved("pr.csv", side(t="110 " * 400 + "000 " * 300 + "111 111").with_columns(named))
    screen = run("diff", "main.csv", "pr.csv", "--out", "d", "--step-summary", "s.md").stdout
    rows = list(csv.DictReader(Path("d/changes.csv").read_text().splitlines()))
    assert list(rows[0])[:4] == ["task", "item_id", "baseline", "candidate"]
    assert [row["kind"] for row in rows] == ["regressed"] * 300 + ["improved"] + ["flaky"] * 400
    assert float(rows[-1]["candidate"]) == pytest.approx(2 / 3)
    assert "3/3    0/3  i0400 case i0400" in screen
    assert "i0000" not in screen
    assert len(screen.splitlines()) < 40
    comment = Path("d/diff.md").read_text("utf-8")
    assert comment.index("i0400") < comment.index("<details><summary>Merely flaky (400)")
    assert Path("s.md").read_text("utf-8").strip() == comment.strip()


def test_users_text_stays_text():
    odd = "=cmd()|<script>alert(1)</script> @all\n::error::x"
    before, after = (
        side(**{odd: f"{marks} " * 30}).with_columns(item_id=odd + pl.col("item_id"))
        for marks in ("11", "00")
    )
    found = limen.diff({odd: before}, {f"{odd}2": after})
    found.write("d")
    assert "<script>alert" not in found.to_html()
    assert "\n::error" not in found.summary() + found.to_markdown()
    with Path("d/changes.csv").open(newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


def test_the_stored_version_opens_whole():
    stored = (Path(__file__).parent / "data/diff-v1.json").read_bytes()
    again = json.loads(dumps(msgspec.json.decode(stored, type=DiffDocument)))

    def holds(old, new):
        if isinstance(old, dict):
            return all(holds(own, new[key]) for key, own in old.items())
        return (
            len(old) == len(new) and all(map(holds, old, new))
            if isinstance(old, list)
            else old == new
        )

    assert holds(json.loads(stored), again)


def using(cost=1.0, model="app", noise=0.0):
    rows = suite(2).with_columns(model=pl.lit(model))
    size = 1 + pl.col("item_id").str.slice(1).cast(pl.Int64) % 5
    wobble = np.random.default_rng(len(model)).lognormal(0, noise, rows.height)
    return rows.with_columns(
        cost=size * cost * 1e-7, output_tokens=size * 10, latency=size * wobble / wobble.mean()
    )


@pytest.mark.rule("LMN-DIF-003")
@pytest.mark.parametrize(
    ("after", "caps", "verdict", "exit_code"),
    [
        (using(1.1, "new"), {"max_cost_rise": 0.1}, "HOLDS", 0),
        (using(1.11, "new"), {"max_cost_rise": 0.1}, "REGRESSED", 1),
        (using(1.11, "new"), {"max_token_rise": 0, "max_latency_rise": 0}, "HOLDS", 0),
        (
            using(1, "new").with_columns(pl.col("output_tokens") * 2),
            {"max_token_rise": 0.5},
            "REGRESSED",
            1,
        ),
        (using(1, "new", 0.1), {"max_latency_rise": 0.005}, "UNDECIDED", 1),
        (using(1, "new").drop("cost"), {"max_cost_rise": 9}, "INCOMPLETE", 2),
        (
            using(1, "new").with_columns(pl.when(pl.col("item_id") > "i0000").then("cost")),
            {"max_cost_rise": 9},
            "INCOMPLETE",
            2,
        ),
    ],
)
def test_a_cap_is_judged_alike_in_a_diff_and_in_the_gate(after, caps, verdict, exit_code):
    assert limen.diff(using(), after, **caps).verdict == verdict
    asked = GateOptions(no_regression=["new>=app"], margin=0.05, **caps)
    assert limen.evaluate_gate(report([using(), after]), asked).exit_code == exit_code


def test_a_cost_that_rises_from_nothing_breaks_any_cap():
    found = [limen.diff(using(0), using(cost), max_cost_rise=9).verdict for cost in (0, 1)]
    assert found == ["HOLDS", "REGRESSED"]


def test_usage_stands_beside_the_score():
    used = first(limen.diff(using(), using(1.5))).suites[0].usage[0]
    assert (used.resource, used.baseline, used.rise) == (
        "cost",
        pytest.approx(3e-4),
        pytest.approx(0.5),
    )
    assert "+50.0%" in limen.diff(using(), using(1.5)).summary()
    made = report([using(), using(2, "new")])
    rows = made.leaderboard(suite=True)
    assert rows["cost"].to_list() == pytest.approx([3e-7, 6e-7])
    assert rows["output_tokens_hi"][0] == pytest.approx(30 + 1.972 * (200 / 199) ** 0.5, abs=1e-3)
    assert all("30.0 ± 2.0" in one for one in (made.summary(), made.to_markdown(), made.to_html()))


def test_a_request_that_failed_at_once_does_not_look_fast():
    failed = pl.col("draw_id") == "0"
    after = using().with_columns(pl.when(~failed).then("verdict"), pl.col("latency") * ~failed)
    assert first(limen.diff(using(), after)).suites[0].usage[-1].rise == pytest.approx(0)


def test_a_policy_gives_the_margin_and_the_caps_and_the_gate_leaves_them_to_it():
    saved("main.csv", using())
    saved("pr.csv", using(2))
    Path("pyproject.toml").write_text(
        "[tool.limen]\nmargin = 0.02\nmax-cost-rise = 0.5\nmin-score = 0.5"
    )
    done = run("diff", "main.csv", "pr.csv")
    assert (done.exit_code, done.stderr.endswith(": margin, max-cost-rise\n")) == (1, True)
    assert (
        "no more than 2.0 points" in run("diff", "main.csv", "pr.csv", "--max-cost-rise=2").stdout
    )
    assert run("diff", "main.csv", "pr.csv", "--no-policy").exit_code == 0
    run("report", "pr.csv")
    gate = run("gate", "limen-report")
    assert (gate.exit_code, "margin (not used without --no-regression)" in gate.stdout) == (0, True)
