"""Whole-process timing, and the places that every benchmark needs."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float


def ours(command):
    return Path(sys.executable).parent / command


def reference(command):
    folder = os.environ.get("LIMEN_REFERENCE_BIN")
    if not folder:
        sys.exit("Set LIMEN_REFERENCE_BIN to the bin folder of a venv that has the other tools.")
    return Path(folder) / command


def measure(*command, repeats=1, exits=(0,)):
    """The cost of the run with the median wall time."""
    costs = sorted((_once(command, exits) for _ in range(repeats)), key=lambda cost: cost.wall)
    return costs[len(costs) // 2]


def _once(command, exits):
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in exits:
            errors.seek(0)
            sys.exit(f"{command} exited {child.returncode}:\n{errors.read().decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
