"""Whole-process cost of `punchmark compare`, beside punchmark 0.1.0's `score` and as items grow.

python -m benchmarks.compare_speed [archives] [growth]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.compare_data import archive_paths, toy_run
from benchmarks.timing import measure, ours, print_header, print_row, reference

ITEMS = (100, 1_000, 10_000, 30_000, 100_000)


def archives(folder):
    before, after = (archive_paths("refactor", window) for window in ("dev", "rerun"))
    score = ("score", "--model", "default", "--rulings", folder / "store.jsonl", before[0])
    theirs = measure(reference("punchmark"), *score)
    print_header("command", "wall s", "CPU s", "MB", "times faster, wall", "CPU")
    print_row("punchmark 0.1.0 score", *_cells(theirs), "", "")
    for name, suspect in (("steady", after[0]), ("swapped", after[1])):
        cost = measure(ours("punchmark"), "compare", before[0], suspect, repeats=3, exits=(0, 1))
        ratios = theirs.wall / cost.wall, theirs.cpu / cost.cpu
        print_row(f"compare, {name}", *_cells(cost), *(f"{ratio:.1f}" for ratio in ratios))


def growth(folder):
    print_header("items, 2 + 2 draws that never repeat", "wall s", "CPU s", "MB")
    for items in ITEMS:
        sides = folder / "reference.csv", folder / "suspect.csv"
        for side in sides:
            toy_run(side.name, items, 2, words=40).write_csv(side)
        print_row(
            f"{items:,}", *_cells(measure(ours("punchmark"), "compare", *sides, exits=(0, 1)))
        )


def _cells(cost):
    return f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.peak_mb:.0f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for study in (archives, growth):
            if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                study(Path(scratch))
                print()
