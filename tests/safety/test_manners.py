"""Printed lines are no commands, signals end a command cleanly, and odd Python values work."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import made

import limen
from limen.api import punchmark
from limen.core.text import inert

pytestmark = pytest.mark.usefixtures("apart")
ROWS = made.with_text(made.table({"a": 0.9, "b": 0.3}, 30, 2))


def commands_in(output):
    """As GitHub's runner finds them, and Azure's."""
    lines = output.split("\n")
    return [x for x in lines if x.lstrip().startswith("::") or "##[" in x or "##vso[" in x]


@given(st.lists(st.sampled_from([":", "#", "[", " ", "\n", "vso", "x", "\ufe0f"]), max_size=12))
def test_no_text_makes_a_command_and_plain_text_is_left_alone(parts):
    text = "".join(parts)
    assert commands_in(inert(text).replace("\ufe0f", "")) == []
    assert inert(text) == text or commands_in(text.replace("\ufe0f", ""))


@pytest.mark.parametrize("name", ["::error::x", "x ##[error]y", "x " * 36 + "::error::" + "y" * 60])
def test_no_command_prints_one(name):
    rows = made.with_text(made.table({name: 0.9, "b": 0.3}, 30, 2, task=name))
    rows.write_csv(f"{name}.csv")
    sides = ["--reference-model", name, "--suspect-model", "b"]
    as_json = made.limen("report", f"{name}.csv", "--json").stdout
    assert name in json.loads(as_json)["n"]["models"]
    results = (
        made.limen("report", f"{name}.csv", "--out", name),
        made.limen("gate", name),
        made.limen("plan", name),
        made.limen("plan", name, "--json"),
        made.limen("table", f"{name}.csv", "--out", f"{name}.tsv"),
        made.limen("report", f"{name}.absent"),
        made.limen("plan", name, f"\n{name}"),
        made.limen(f"--{name}"),
        made.punchmark("compare", f"{name}.csv", *sides),
        made.punchmark("compare", f"{name}.csv", *sides, "--json"),
        made.punchmark("synth", "--out", f"{name}.d"),
    )
    report = limen.build_report(rows)
    from_python = (str(report), *limen.evaluate_gate(report).lines)
    assert commands_in("\n".join((as_json, *(one.output for one in results), *from_python))) == []


def session_of(leader):
    """The command lines of the live processes that it started, and its own."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            state, _, _, session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(session) == leader and state != "Z":
                found.append((folder / "cmdline").read_text())
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc to see the workers")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_a_signal_leaves_no_traceback_and_no_worker(number, send):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one core starts no worker")
    rows = (made.table(made.ladder(20), 50, 4, f"t{task}") for task in range(30))
    Path("logs").mkdir()
    for task, one in enumerate(rows):
        one.write_parquet(f"logs/{task}.parquet")
    command = subprocess.Popen(
        [Path(sys.executable).with_name("limen"), "report", "logs"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: any("LokyProcess" in line for line in session_of(command.pid)))
    getattr(os, send)(command.pid, number)
    assert (command.communicate(timeout=60)[1], command.returncode) == ("error: interrupted.\n", 2)
    wait_until(lambda: not session_of(command.pid))
    assert not Path("limen-report").exists()


@pytest.mark.parametrize("index", [["item_id"], ["model", "item_id"]])
def test_a_frame_whose_index_is_also_a_column(index):
    frame, expected = ROWS.to_pandas(), limen.load(ROWS).frame
    both = frame.set_index(index, drop=False)
    for one in (both, both.drop(columns="item_id"), frame.set_index(index)):
        assert limen.load(one).frame.equals(expected)
    series = frame.set_index(["model", "task", "item_id", "draw_id"])["verdict"]
    assert limen.load(series).frame.equals(expected.drop("text"))


@pytest.mark.parametrize("column", ["text", "model", "item_id", "label_x"])
def test_a_lone_surrogate_in_a_frame(column):
    frame = ROWS.to_pandas().assign(label_x="x").astype(object)
    frame[column] = pd.Series([value + "\ud83d" for value in frame[column]], dtype=object)
    draws = limen.load(frame)
    assert draws.frame[column][0].endswith("\\ud83d")
    limen.build_report(draws).write("r", text_from=draws)
    assert limen.evaluate_gate("r")


def test_a_lone_surrogate_in_an_option():
    ROWS.filter(model="a").write_csv("t.csv")
    done = made.limen("report", "t.csv", "--model-name", "m\udcff", "--json")
    assert json.loads(done.stdout)["n"]["models"] == ["m\\udcff"]
    gated = made.limen("gate", "limen-report", "--task", "\udcff", "--junit=j", "--step-summary=s")
    assert gated.exit_code == 2


def test_numpy_values_as_options():
    plain = limen.ReportOptions(replicates=20, min_k=2, far=0.25, shared_items=True)
    numpy = limen.ReportOptions(
        replicates=np.int64(20), min_k=np.uint8(2), far=np.float32(0.25), shared_items=np.True_
    )
    report = limen.build_report(ROWS, options=numpy, rulings_version=np.str_("adhoc"))
    assert report.to_json() == limen.build_report(ROWS, options=plain).to_json()
    options = limen.GateOptions(no_regression=np.array(["a>=b"]), margin=np.float32(0.25))
    assert limen.evaluate_gate(report, options)
    assert limen.plan(report, gap=np.float32(0.25)) == limen.plan(report, gap=0.25)
    sides = ROWS.filter(model="a"), ROWS.filter(model="b")
    assert limen.compare(*sides, seed=np.int64(3)) == limen.compare(*sides, seed=3)


def test_numpy_values_as_a_detector_s_options():
    made.punchmark("synth", "--routes=2", "--out=known")
    given = {"detector": "trivial", "n_null": 1000, "n_splice": 20, "seed": 1, "m_grid": (25,)}
    model = punchmark.fit("known", **{name: np.array(one)[()] for name, one in given.items()})
    assert model == punchmark.fit("known", **given)
    archive = min(Path("known").glob("*.gz"))
    floors = (np.int32(99), 99)
    assert len({punchmark.score(archive, model, m_floor=m).ruling_id for m in floors}) == 1
