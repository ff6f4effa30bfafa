"""Every `limen` command and Python call, with one dimension of the input varied at a time.

python -m benchmarks.matrix [WORD...]    only the rows whose names hold one of these
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import limen
from benchmarks.tables import Shape
from benchmarks.timing import measure, ours, print_header, print_row

USUAL = Shape()
SHAPES = {
    "small: 2 x 100 x 2": Shape(2, 100, 2),
    "usual: 4 x 1,000 x 8": USUAL,
    "10,000 items": replace(USUAL, items=10_000),
    "40 models": replace(USUAL, models=40),
    "80 draws": replace(USUAL, draws=80),
    "10 tasks": replace(USUAL, tasks=10),
    "3 strata": replace(USUAL, strata=3),
    "30 strata": replace(USUAL, strata=30),
    "10 files": replace(USUAL, files=10),
    "100 files": replace(USUAL, files=100),
    "text of 20 words": replace(USUAL, words=20),
    "text of 200 words": replace(USUAL, words=200),
    "30 x 1,400 x 10": Shape(30, 1400, 10),
    "30 x 14,000 x 10": Shape(30, 14_000, 10),
    "100 x 1,000 x 8": Shape(100, 1000, 8),
    "500 tasks of 4 x 200 x 8": Shape(4, 200, 8, tasks=500),
    "4 x 1,000 x 128": replace(USUAL, draws=128),
}


def timed(call, *arguments, **options):
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def row(shape, folder):
    logs, out, command = shape.write(folder / "logs"), folder / "out", ours("limen")
    repeats = 3 if shape.models * shape.items * shape.draws * shape.tasks < 50_000 else 1
    report = measure(command, "report", logs, "--out", out, *shape.flags, repeats=repeats)
    others = [
        measure(command, *arguments, repeats=repeats, exits=(0, 1)).wall
        for arguments in (["gate", out], ["plan", out], ["table", logs, "--out", out / "t.parquet"])
    ]
    draws, loading = timed(limen.load, logs)
    options = limen.ReportOptions(stratify_by=tuple(shape.flags[1:]))
    made, building = timed(limen.build_report, draws, options=options)
    seconds = (*others, loading, building, timed(limen.evaluate_gate, made)[1])
    return f"{report.wall:.2f}", f"{report.peak_mb:.0f}", *(f"{s:.2f}" for s in seconds)


def main(words):
    limen.evaluate_gate(limen.build_report(Shape(2, 10, 2).frame()))  # imports are not the calls'
    calls = ("`load`", "`build_report`", "`evaluate_gate`")
    print_header(
        "models x items x draws", "`report`", "its MB", "`gate`", "`plan`", "`table`", *calls
    )
    for name, shape in SHAPES.items():
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as folder:
                print_row(name, *row(shape, Path(folder)))
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "importing NumPy and Polars alone": [sys.executable, "-c", "import numpy, polars"],
            "limen --help": [ours("limen"), "--help"],
            "limen spec": [ours("limen"), "spec"],
            "limen env": [ours("limen"), "env"],
            "limen synth": [ours("limen"), "synth", "--out", folder],
            "limen synth --items 50000": [
                ours("limen"),
                "synth",
                "--out",
                folder,
                "--items",
                50_000,
            ],
        }
        print()
        for name, command in commands.items():
            print(f"{name}: {measure(*command, repeats=5).wall:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
