import polars as pl
import pytest
from pages import made

import limen

QUICK = limen.ReportOptions(replicates=20, max_splits=4)


@pytest.fixture(autouse=True)
def _always_apart(apart):
    pass


@pytest.fixture(scope="session")
def report_of():
    return lambda rows: limen.build_report(rows, options=QUICK)


@pytest.fixture(scope="session")
def reports(report_of):
    """One of each shape that the pages lay out differently."""
    pair = made.table({"big": 0.9, "small": 0.4})
    suite = pl.concat(
        made.table({"big": 0.9, "small": 0.4}, 30, 2, f"part{at}", at) for at in range(5)
    )
    tables = {
        "pair": pair,
        "trio": made.table({"big": 0.9, "small": 0.43, "tiny": 0.4}),
        "one run": made.table({"big": 0.9, "small": 0.4}, runs=1),
        "solo": made.table({"only": 0.5}),
        "swap": made.silent_swap(),
        "lost": pair.filter((pl.col("model") == "small") | (pl.col("item_id") < "q4")),
        "graded": pair.with_columns(score=pl.col("verdict") * 7 + 1.5).drop("verdict"),
        "suite": suite.with_columns(task_group=pl.lit("all")),
        "thirty": made.table(made.ladder(30), 150),
        "hostile": made.hostile(),
    }
    return {name: report_of(rows) for name, rows in tables.items()}


@pytest.fixture
def written(reports, tmp_path):
    """Write one of them, and give its folder."""

    def write(name):
        reports[name].write(tmp_path / name)
        return tmp_path / name

    return write
