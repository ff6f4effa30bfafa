import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from tables import dated, report, run, table

import limen
from limen import GateOptions, LimenError
from limen.core.canonical import content_hash

NOISE = "1100 0011 1010 0101 1000 0111 0100 "
WIDE = table(a=NOISE + "1111 " * 40, b=NOISE + "0000 " * 40)
TIED = table(a=NOISE + "1111 " * 300, b=NOISE + "1111 " * 300)
LOST = table(a="1111 " * 30, b="0000 " * 30 + "1111 " * 40)
CHECKS = {
    "require_sign_stable": True,
    "min_effect_vs_noise": 1,
    "require_drift_pass": True,
    "max_grader_defect_share": 0.1,
    "require_gap_survives": True,
    "max_unstable_gap_share": 0.5,
}


def gate(rows, **options):
    made = report(rows) if isinstance(rows, pl.DataFrame | list) else rows
    return limen.evaluate_gate(made, GateOptions(**options))


def stored(version):
    return json.loads(
        gzip.decompress((Path(__file__).parent / f"data/report-{version}.json.gz").read_bytes())
    )


@pytest.mark.rule("LMN-GTE-001", "LMN-GTE-003", "LMN-GTE-011")
def test_the_default_gate():
    assert [gate(rows).exit_code for rows in (WIDE, TIED, LOST, table(a=NOISE))] == [0, 1, 2, 2]
    assert "never says that the other model is better" in "".join(gate(TIED).lines)
    assert "a lacks 40 items" in gate(LOST).failures[0]


@pytest.mark.parametrize("check", CHECKS)
def test_each_check_passes_fails_and_cannot_be_evaluated(check):
    option = {check: CHECKS[check]}
    good = dated(WIDE).with_columns(raw_sha256="draw_id")
    bad = table(a="1110 " * 20 + "0000", b="0001 " * 20 + "1111").with_columns(
        raw_sha256=pl.lit("x")
    )
    assert gate(good, **option).exit_code == 0
    assert gate(bad, **option).exit_code == 1
    assert gate(WIDE.filter(draw_id="0"), **option).exit_code == 2
    assert gate(LOST, **option).exit_code == 2


@pytest.mark.rule("LMN-GTE-011")
@pytest.mark.parametrize("check", ["require_drift_pass", "max_grader_defect_share"])
@pytest.mark.parametrize("claim", [{}, {"pairs": ["a>b"]}])
def test_a_check_of_health_never_replaces_the_claim(check, claim):
    slight = dated(table(a=NOISE + "1111 " * 40, b=NOISE + "1111 " * 39 + "0000"))
    result = gate(slight.with_columns(raw_sha256="draw_id"), **claim, **{check: CHECKS[check]})
    assert [c.name for c in result.pair_verdicts[0].checks if c.outcome != "PASS"] == ["resolved"]


def test_only_a_pass_is_true():
    assert [bool(gate(rows)) for rows in (WIDE, TIED, LOST)] == [True, False, False]


@pytest.mark.rule("LMN-GTE-011")
def test_incomplete_outranks_a_failure_and_a_failure_outranks_a_typo():
    assert gate([TIED, LOST.with_columns(task=pl.lit("u"))]).exit_code == 2
    assert gate(TIED, tasks=["t", "typo"]).exit_code == 1
    assert gate(WIDE, tasks=["t", "typo"]).exit_code == 2
    assert gate(WIDE, pairs=["t:a>b", "t:a>c"]).exit_code == 2


@pytest.mark.rule("LMN-GTE-011")
@pytest.mark.parametrize(
    "options", [{}, {"require_sign_stable": True}, {"no_regression": ["a>=b"]}]
)
def test_a_version_change_blocks_the_pair(options):
    assert gate(WIDE, **options).exit_code == 0
    changed = gate(WIDE.with_columns(model_version=pl.col("draw_id") > "1"), **options)
    assert changed.exit_code == 1
    assert "several versions" in changed.failures[0]


@pytest.mark.rule("LMN-GTE-011")
def test_a_substituted_model_blocks_the_pair():
    swapped = (pl.col("model") == "a") & (pl.col("draw_id") == "3")
    style = (
        pl.when(swapped).then(pl.lit("Certainly! Here it is: ")).otherwise(pl.lit("The answer is "))
    )
    result = gate(WIDE.with_columns(text=style + "of " + pl.col("item_id") + pl.col("model")))
    assert result.exit_code == 1
    assert [check.name for check in result.pair_verdicts[0].checks if check.outcome == "FAIL"] == [
        "one-producer"
    ]


def test_a_reports_tasks_share_the_rate_of_false_substitutions():
    rows = WIDE.with_columns(text="The answer to " + pl.col("item_id"))
    made = report([rows.with_columns(task=pl.lit(task)) for task in "tuv"], far=0.03)
    assert sum(one.identity.far for one in made.document.rulings.mt) == pytest.approx(0.03)


@pytest.mark.rule("LMN-GTE-002")
def test_pairs_may_hold_any_character():
    names = pl.col("model").replace({"a": "x>y", "b": "y:z>"})
    made = report(WIDE.with_columns(model=names, task=pl.lit("suite:one")))
    assert gate(made, pairs=["suite:one:x>y>y:z>"]).exit_code == 0
    assert gate(made, pairs=["suite:one:y:z>>x>y"]).exit_code == 1
    assert (
        "Did you mean 'suite:one:x>y>y:z>'" in gate(made, pairs=["suite:one:x>y>y:z"]).failures[0]
    )


@pytest.mark.rule("LMN-GTE-014")
def test_no_regression_needs_a_loss_ruled_out():
    def code(rows, spelled, margin):
        return gate(rows, no_regression=[spelled], margin=margin).exit_code

    assert code(TIED, "t:a>=b", 0.02) == 0
    assert code(TIED, "t:a>=b", 0) == 1
    assert code(TIED.filter(pl.col("item_id") < "i0030"), "t:a>=b", 0.02) == 1
    assert code(WIDE, "t:b>=a", 0.02) == 1
    errored = table(a="11 " * 295 + "ee " * 5, b="11 " * 300)
    assert (code(errored, "t:a>=b", 0.02), code(errored, "t:b>=a", 0.02)) == (2, 0)
    for margin in (2, -1, float("nan")):
        with pytest.raises(LimenError, match="margin"):
            code(TIED, "t:a>=b", margin)


@pytest.mark.rule("LMN-GTE-006")
@pytest.mark.parametrize("rehash_the_ruling", [False, True])
def test_an_edited_report_is_refused(tmp_path, rehash_the_ruling):
    edited = json.loads(report(TIED).to_json())
    pair = edited["rulings"]["pair"][0]
    pair["claim"]["verdict"] = "RESOLVED"
    if rehash_the_ruling:
        pair["content_hash"] = content_hash(pair)
    (tmp_path / "report.json").write_text(json.dumps(edited))
    result = run("gate", tmp_path)
    assert result.exit_code == 2
    assert "was edited" in result.stderr


@pytest.mark.rule("LMN-GTE-004", "LMN-EMIT-008")
@pytest.mark.parametrize(
    ("version", "default", "survives"), [("v1", 2, 2), ("v2", 2, 0), ("v3", 0, 0)]
)
def test_stored_reports_open(version, default, survives):
    """v1 and v2 are limen-eval's reports of a synthetic table, with their prose blanked."""
    old = stored(version)
    assert gate(old, require_sign_stable=True, min_effect_vs_noise=1).exit_code == 0
    assert gate(old, min_effect_vs_noise=100).exit_code == 1
    assert gate(old).exit_code == default
    assert gate(old, require_gap_survives=True).exit_code == survives


@pytest.mark.rule("LMN-VAR-004")
def test_the_gate_does_not_need_variance_components():
    tree = stored("v3")
    before = gate(tree, **CHECKS)
    for body in (*tree["rulings"]["mt"], *tree["rulings"]["task"], tree):
        body.pop("variance_components", None)
        body["content_hash"] = content_hash(body)
    assert gate(tree, **CHECKS) == before


@pytest.mark.parametrize("arguments", [["--help"], ["report", "--help"], ["gate", "."]])
def test_the_gate_and_help_import_no_array_library(tmp_path, arguments):
    report(WIDE).write(tmp_path)
    script = "from limen.cli.limen import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", script, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "polars", "scipy"}


@pytest.mark.parametrize("command", ["gate", "plan"])
def test_names_that_the_output_cannot_encode_are_spelled_out(tmp_path, command):
    report(WIDE.with_columns(task=pl.lit("\u6a21"))).write(tmp_path)
    arguments = [Path(sys.executable).with_name("limen"), command, tmp_path]
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"\u6a21" in subprocess.check_output(arguments, env=settings)
