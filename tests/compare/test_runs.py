import os
import subprocess
import sys

import polars as pl
import pytest

from benchmarks.compare_data import as_draws, changed, toy_run
from benchmarks.compare_planted import PATTERNS, audited
from benchmarks.logs import ROOT, unpack
from limen.api.loading import load
from limen.core.streams import Stream
from limen.identity.paired.runs import MAX_RESPONSES, audit_task


def audit(*runs, far=0.01):
    return audit_frame(as_draws(pl.concat(runs, how="diagonal")).frame, far)


def audit_frame(frame, far=0.01):
    draws = frame.group_by("model").agg(pl.col("draw_id").unique().cast(pl.String))
    order = {model: sorted(ids, key=int) for model, ids in draws.rows()}
    return audit_task(frame, order, far=far, tolerance=0.05)


def code(identity):
    return identity.reason.split(":")[0]


@pytest.mark.rule("PMK-CMP-012")
@pytest.mark.parametrize("design", [{"items": 60}, {"items": 60, "repeat": 0.8}])
@pytest.mark.parametrize("pattern", ["AB", *PATTERNS, "AAAABAAC", "A" + "B" * 13, "AABBCCAA"])
def test_the_changed_runs_and_the_first_change_are_named(pattern, design):
    identity = audited(pattern, 0, **design)
    assert identity.verdict == "SUBSTITUTED"
    assert identity.p_value <= identity.far
    assert identity.changed_draws == tuple(str(n) for n, c in enumerate(pattern) if c != "A")
    assert int(identity.change_began_draw) == len(pattern) - len(pattern.lstrip(pattern[0]))


@pytest.mark.parametrize("runs", [2, 5, 12])
def test_steady_runs_are_one_producer(runs):
    identity = audited("A" * runs, 0, items=80)
    assert (identity.verdict, identity.n_runs, identity.n_items) == ("SAME-PRODUCER", runs, 80)


@pytest.mark.rule("PMK-CMP-012")
def test_two_producers_in_alternation_are_told_apart_by_their_answers_alone():
    def answers(producer, draws):
        run = toy_run(0, 200, 8).filter(pl.col("draw_id").is_in(list(draws)))
        picks = Stream(producer).integers(4, 200).repeat(4)
        return run.with_columns(text=pl.Series(["ABCD"[pick] for pick in picks]))

    assert audit(answers(1, "0356"), answers(2, "1247"))[0]["toy"].changed_draws == tuple("1247")


@pytest.mark.rule("PMK-CMP-012")
def test_a_tasks_models_share_the_false_alarm_rate():
    models = [toy_run(n, 30, 4, words=6, model=f"m{n}") for n in range(40)]
    found = audit(*models, far=0.3)[0].values()
    assert all(identity.far == pytest.approx(0.3 / 40) for identity in found)
    assert sum(identity.verdict == "SUBSTITUTED" for identity in found) <= 2
    marginal = [identity for identity in found if identity.p_value <= 0.3]
    assert 3 <= len(marginal) <= 20  # at most 12 are expected
    assert all(identity.verdict != "SAME-PRODUCER" for identity in marginal)


def test_what_cannot_be_tested_is_undetermined_for_its_own_reason():
    cut_short = (pl.col("draw_id") != "2") | (pl.col("item_id") < "q000003")
    found, _ = audit(
        toy_run(1, 40, 1, model="once"),
        toy_run(2, 40, 3, model="cut").filter(cut_short),
        toy_run(3, 40, 3, model="moved").with_columns(prompt_sha256="draw_id"),
        toy_run(4, 40, 3, model="down").with_columns(text=pl.lit("ERROR")),
        toy_run(5, 4, 3, model="small"),
        toy_run(6, 40, 3, model="mute").drop("text"),
    )
    assert {identity.verdict for identity in found.values()} == {"UNDETERMINED"}
    assert {model: code(identity) for model, identity in found.items()} == {
        "once": "one_run",
        "cut": "runs_left_out",
        "moved": "prompts_differ",
        "down": "unusable_text",
        "small": "low_power",
        "mute": "the logs hold no response text",
    }


def test_a_large_task_is_sampled_and_its_change_is_still_found():
    run = toy_run(1, 5000, 3, repeat=0.9, words=4)
    last = changed(run.filter(draw_id="2"), 0.15, 0, pl.col("text") + "!")
    identity = audit(run.filter(pl.col("draw_id") != "2"), last)[0]["toy"]
    assert (identity.changed_draws, identity.n_items) == (("2",), MAX_RESPONSES // 3)
    assert identity.strongest.changed_share == pytest.approx(0.15, abs=0.03)


@pytest.mark.rule("PMK-CMP-008")
@pytest.mark.parametrize(("draws", "repeat"), [(1, 1), (3, 0.7)])
def test_one_producer_under_two_names_is_pointed_out(draws, repeat):
    styles = {"a": 0, "b": 1, "c": 0}
    runs = (toy_run(m, 80, draws, repeat=repeat, style=s, model=m) for m, s in styles.items())
    assert [(twins.model_a, twins.model_b) for twins in audit(*runs)[1]] == [("a", "c")]


@pytest.mark.rule("PMK-CMP-008")
def test_a_copied_log_is_pointed_out_though_no_response_repeats():
    (twins,) = audit(toy_run(1, 30, model="a"), toy_run(1, 30, model="b"))[1]
    assert (twins.identical.rate, twins.own_match_rate) == (0.25, 0)


@pytest.mark.rule("PMK-CMP-008")
@pytest.mark.parametrize(("verdict", "pairs"), [(1, 0), (0, 1)])
def test_short_answers_are_telling_only_when_wrong(verdict, pairs):
    short = {"text": pl.col("item_id").str.tail(2), "verdict": pl.lit(verdict)}
    assert len(audit(*(toy_run(0, 60, 1, model=m).with_columns(**short) for m in "ab"))[1]) == pairs


def test_of_all_the_harness_logs_only_the_endpoints_that_changed_are_flagged(shared, tmp_path):
    cases, flagged = unpack(shared / "data" / "harness-logs.tar.gz", tmp_path), {}
    for logs in sorted(cases.glob("*/*/logs")):
        frame = load(logs).frame
        for task in frame.partition_by("task") if "text" in frame else ():
            found, twins = audit_frame(task)
            assert not twins
            flagged |= {(logs.parent.name, m): i for m, i in found.items() if i.changed_draws}
    assert {key: (i.changed_draws, i.change_began_at) for key, i in flagged.items()} == {
        ("silent_swap", "acme/alpha-8b"): (("4",), "2027-01-01T22:51:19Z"),
        ("served_version_change", "openai-api/acme/alpha-8b"): (("3", "4"), "2027-01-01T22:54:24Z"),
    }


SAME_BYTES = """
import hashlib, sys
from benchmarks.compare_data import toy_run
from benchmarks.compare_planted import audited
from limen.api.comparing import compare
from limen.core.canonical import dumps
ruling = compare(toy_run(1, 300, repeat=0.5), toy_run(2, 300, repeat=0.4))
print(hashlib.sha256(dumps([ruling, audited("AAAAB", 0, items=50)])).hexdigest())
assert "sklearn" not in sys.modules
"""


def test_the_bytes_do_not_depend_on_threads_or_on_the_blas_kernel():
    def digest(threads, **more):
        settings = dict.fromkeys(("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), threads) | more
        command = [sys.executable, "-c", SAME_BYTES]
        return subprocess.check_output(command, env=os.environ | settings, cwd=ROOT)

    assert digest("1", OPENBLAS_CORETYPE="Nehalem") == digest("3")
