"""One core, two cores and a real Dask cluster on loopback all give the same bytes."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from tables import run

import limen
from benchmarks.tables import Shape
from limen.api import execution

BIN = Path(sys.executable).parent
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    shape = Shape(models=4, items=150, draws=6, tasks=24, files=5)
    return shape.write(tmp_path_factory.mktemp("scale") / "logs")


@pytest.fixture(scope="module")
def expected(logs):
    return limen.build_report(logs).to_json()


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two workers, which start in a folder of their own."""
    card = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [BIN / "dask", *arguments, *LOOPBACK, "--scheduler-file", card]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--name", n) for n in "01"]
        client = stack.enter_context(Client(scheduler_file=card, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield client, workers


def test_a_cluster_that_loses_a_worker_midway(cluster, logs, expected, tmp_path):
    client, workers = cluster
    out, address = tmp_path / "out", client.scheduler.address
    command = [BIN / "limen", "report", logs.name, "--out", out, "--scheduler", address]

    def analyses_waiting(dask_scheduler):
        worker = next(w for w in dask_scheduler.workers.values() if str(w.name) == "0")
        return sum(str(task.key).startswith("call") for task in worker.processing)

    with subprocess.Popen(command, cwd=logs.parent, stdout=subprocess.DEVNULL) as reporting:
        while not client.run_on_scheduler(analyses_waiting):
            assert reporting.poll() is None, "it ended before the worker had any analysis"
            time.sleep(0.005)
        workers[0].kill()
        assert reporting.wait(120) == 0
    assert (out / "report.json").read_bytes() == expected
    assert len(json.loads((out / "provenance.json").read_text())["inputs"]) == 5


def test_processes_on_this_machine(logs, expected, monkeypatch):
    monkeypatch.setattr(execution, "_WORTH_PROCESSES", 0.01)
    monkeypatch.setattr(execution, "cores", lambda: 2)
    with execution.local_executor([1, 1]) as pool:
        assert pool.submit(os.getpid).result() != os.getpid()
    assert limen.build_report(logs).to_json() == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot pin a process here")
def test_one_core(tmp_path):
    logs = Shape(models=5, items=1200, draws=6).write(tmp_path / "logs")
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    script = f"{pin}; from limen.cli.limen import main; main()"
    command = [sys.executable, "-c", script, "report", logs, "--out", tmp_path / "out", "--json"]
    pinned = subprocess.run(command, capture_output=True, check=True).stdout
    assert pinned == limen.build_report(logs).to_json()


def test_no_scheduler_is_one_clear_error(logs, tmp_path, monkeypatch):
    monkeypatch.setattr(execution, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = run("report", logs, "--out", tmp_path / "out", "--scheduler", address)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "no Dask scheduler answers" in result.stderr
