"""What a Dask cluster costs: one job here, and on two workers that share this machine's cores."""

import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.tables import Shape
from benchmarks.timing import measure, ours, print_header, print_row

SHAPES = {
    "1 task of 4 x 1,000 x 8": Shape(),
    "200 tasks of 4 x 200 x 8": Shape(4, 200, 8, tasks=200, files=20),
    "8 tasks of 20 x 5,000 x 8": Shape(20, 5000, 8, tasks=8, files=16),
}

if __name__ == "__main__":
    print_header("input", "here, s", "cluster, s", "of which the client's CPU, s")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        for name, shape in SHAPES.items():
            with tempfile.TemporaryDirectory() as folder:
                logs = shape.write(Path(folder, "logs"))
                command = (ours("limen"), "report", logs, "--out", Path(folder, "out"))
                here = measure(*command)
                there = measure(*command, "--scheduler", cluster.scheduler_address, repeats=3)
                print_row(name, *(f"{s:.1f}" for s in (here.wall, there.wall, there.cpu)))
