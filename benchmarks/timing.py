"""Whole-process timing, and the places that every benchmark needs."""

import os
import subprocess
import sys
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


# A child's peak memory starts at its parent's, so a small process starts and times the command.
_TIMER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, use = os.wait4(child, 0)
wall = time.perf_counter() - start
print(os.waitstatus_to_exitcode(status), wall, use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)
"""


def _once(command, exits):
    timer = [sys.executable, "-S", "-c", _TIMER, *map(str, command)]
    done = subprocess.run(timer, capture_output=True, text=True)
    code, *cost = map(float, done.stdout.split() or [-1])
    if code not in exits:
        sys.exit(f"{command} exited {code:.0f}:\n{done.stderr}")
    return Cost(*cost)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
