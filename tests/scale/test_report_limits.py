"""Past a limit the refusal is quick and small, even where the work would be enormous."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

resource = pytest.importorskip("resource")


def rows(count, model=1, item=1, draw=1, task=1):
    at = np.arange(count)
    keys = {"model": at % model, "item_id": at % item, "draw_id": at % draw, "task": at % task}
    return pl.DataFrame({**keys, "verdict": at % 2})


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


CASES = {
    "301 models": (rows(301, model=301), []),
    "1,025 draws of one item": (rows(1025, draw=1025), []),
    "134,550 pairs": (rows(900, model=900).with_columns(task=pl.col("model") // 300), []),
    "cells": (pl.concat([rows(2000, model=200, item=2000), rows(1000, draw=1000)[1:]]), []),
    "--replicates must be": (rows(4, item=4), ["--replicates", "1000000000"]),
    "simulated pair figures": (
        pl.concat([rows(40, model=40).with_columns(draw_id=d) for d in (0, 1)]),
        ["--replicates", "100000"],
    ),
}


@pytest.mark.parametrize("cause", CASES)
def test_a_refusal_under_a_cap_on_memory_and_time(tmp_path, cause):
    table, flags = CASES[cause]
    table.write_csv(tmp_path / "table.csv")
    script = "from limen.cli.limen import main; main()"
    command = [sys.executable, "-c", script, "report", "table.csv", *flags]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr
    assert not (tmp_path / "limen-report").exists()
