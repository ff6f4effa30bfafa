"""In a series, one `run_id` for each launch of a harness, whether or not its log gives one."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from limen.table.instants import DAY
from limen.table.runs import Run


def launch_ids(rows: pl.DataFrame, runs: Sequence[Run]) -> pl.Series:
    """`rows` have their times, and their places in `runs`."""
    starts: dict[tuple[str, str, str | None], set[str | None]] = defaultdict(set)
    for run in runs:
        if isinstance(run.rows, pl.DataFrame):  # and not one trial of a job
            starts[run.model, run.task, run.run_id].add(run.started)

    def name(run: Run) -> str | None:
        # People choose some ids, and may choose the same one every night.
        reused = len(starts[run.model, run.task, run.run_id]) > 1
        own = (run.run_id, run.started) if reused or not run.run_id else (run.run_id,)
        return " ".join(filter(None, own)) or None

    ids = pl.Series([name(run) for run in runs], dtype=pl.String).gather(rows["run"])
    # A file that each night's launch appends to has its items again on later days.
    time = pl.col("instant")
    spans = rows.group_by("run", "item_id").agg(time.max() - time.min() > DAY // 2)
    appended = [at for at in spans.filter("instant")["run"].unique() if not runs[at].run_id]
    day = time.cast(pl.Datetime("us")).dt.to_string("%F")
    return rows.select(pl.when(pl.col("run").is_in(appended)).then(day).otherwise(ids)).to_series()
