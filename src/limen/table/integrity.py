"""Harness runs, made rows of the long table in which every draw is a real repeat."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from limen.core.secrets import safe_name
from limen.document.account import Account, DroppedDraws
from limen.document.options import ReadOptions
from limen.table import headlines, remarks, repeats, systems
from limen.table.draws import LABEL_PREFIX, LONG, MISREAD
from limen.table.launches import launch_ids
from limen.table.measures import Metric
from limen.table.runs import Draw, Run, rows_of
from limen.table.sampling import always_samples
from limen.table.secrets import without_known

COPIED = "copied or retried: another log holds the same draw"
CACHED = "replayed from a cache"
IDENTICAL = "replayed: identical, byte for byte, to an earlier run that sampled or was cached"
_MOST_LABEL_VALUES = 200
"""A field with more is an id, and no category."""


class Reconciled(NamedTuple):
    rows: pl.DataFrame
    account: Account
    """Its drops, headline gaps, notes and warnings."""
    metrics: list[Metric]


def reconcile_runs(
    given: Sequence[Run], options: ReadOptions | None = None, missing: Sequence[float] = ()
) -> Reconciled:
    options = options or ReadOptions()
    secrets = sorted({secret for run in given for secret in run.secrets}, reverse=True)
    runs = _without_secrets(sorted(given, key=_order), secrets, options.ignore_settings)
    runs, rows = _with_headlines_checked(runs, _rows_of(runs, options.details), options)
    if missing:
        lost = pl.col("score").is_in(missing)
        said = pl.col("failure_kind") if "failure_kind" in rows else pl.lit(None)
        kind = pl.when(lost).then(pl.lit("judge")).otherwise(said)
        rows = rows.with_columns(score=pl.when(~lost).then("score"), failure_kind=kind)

    runs, rows, copies, warnings = _one_per_launch(runs, rows)
    runs, by_metric = systems.split_by_metric(runs)
    runs, by_edition = systems.split_by_edition(runs)
    by_data: list[str] = []
    if "data" not in options.ignore_settings:
        runs, rows, by_data = systems.split_by_data(runs, _named(rows, runs))
    runs, notes = systems.split_by_settings(runs)
    rows = _named(rows, runs)
    rows, cached = _drop_replays(rows, repeats.marked_replays(rows))
    replayed, doubtful = repeats.unmarked_replays(rows, runs)
    rows, identical = _drop_replays(rows, replayed)

    replays = _dropped(runs, cached, CACHED) + _dropped(runs, identical, IDENTICAL)
    warnings += by_metric + by_edition + by_data
    warnings += remarks.run_warnings(runs, doubtful, replays) + remarks.prompt_warnings(rows)
    warnings += remarks.folder_warnings(runs, rows)
    account = Account(
        dropped=(*_dropped(runs, copies, COPIED), *replays),
        headline_gaps=tuple(headlines.explained_gaps(runs, rows)),
        notes=(*remarks.metric_notes(runs), *notes),
        warnings=tuple(dict.fromkeys(warnings)),
        cut_short=tuple(remarks.cut_short(runs)),
    )
    metrics = [Metric(r.task, r.metric, r.higher_is_better, r.as_asked) for r in runs if r.metric]
    return Reconciled(
        _as_table(rows, runs, secrets, options.series), account, list(dict.fromkeys(metrics))
    )


def _order(run: Run) -> tuple[object, ...]:
    """By time. A replay or a regrade may carry its original's."""
    rows = run.rows
    cached = rows["cached"].sum() if isinstance(rows, pl.DataFrame) else sum(d.cached for d in rows)
    return run.started or "", cached, run.graded


def _rows_of(runs: Sequence[Run], details: bool) -> pl.DataFrame:
    """With each row's place in `runs`. Neighbours that are still draws share one frame."""
    frames, waiting = list[pl.DataFrame](), list[Draw]()
    for own in runs:
        if isinstance(own.rows, pl.DataFrame):
            frames += rows_of(waiting, details), own.rows
            waiting = []
        else:
            waiting += own.rows
    frames = [frame for frame in (*frames, rows_of(waiting, details)) if frame.height]
    places = pl.int_range(len(runs), dtype=pl.UInt32, eager=True)
    run = places.repeat_by(pl.Series([len(run.rows) for run in runs])).explode()
    return pl.concat(frames, how="diagonal", rechunk=False).with_columns(run=run)


def _with_headlines_checked(
    runs: list[Run], rows: pl.DataFrame, options: ReadOptions
) -> tuple[list[Run], pl.DataFrame]:
    runs, misread = headlines.checked(runs, rows)
    if options.ignore_harness_score or not options.require_scores:
        both = zip(runs, misread, strict=True)
        return [run if one is None else headlines.excused(run) for run, one in both], rows
    if misread.count(None) == len(runs):
        return runs, rows
    return runs, rows.with_columns(pl.Series(MISREAD, misread, pl.Float64).gather(rows["run"]))


def _without_secrets(runs: list[Run], secrets: Sequence[str], ignored: Sequence[str]) -> list[Run]:
    safe = cache(partial(safe_name, known=secrets))

    @cache
    def kept(settings: tuple[tuple[str, str], ...]) -> dict[str, str]:
        return {
            safe(name): safe(value)
            for name, value in settings
            if not any(f"{name}.".startswith(f"{one}.") for one in ignored)
        }

    def cleaned(run: Run) -> Run:
        model, task = (safe(name).strip() or "unnamed" for name in (run.model, run.task))
        settings, data = kept(tuple(run.settings.items())), kept(tuple(run.data.items()))
        return run.changed(model=model, task=task, settings=settings, data=data)

    return list(map(cleaned, runs))


def _one_per_launch(
    runs: list[Run], rows: pl.DataFrame
) -> tuple[list[Run], pl.DataFrame, pl.Series, list[str]]:
    """Also the run of each row that is left out, and warnings."""
    successor = repeats.successors(runs, rows)
    stale, regraded = repeats.superseded(rows, runs, successor)
    warnings = [
        f"Two logs of {runs[place].model} on {runs[place].task} grade the same responses "
        "differently, and do not say which came later. --exclude the one that is out of date."
        for place in regraded
    ]
    kept = {old: new for new, old in enumerate(sorted(set(successor)))}
    places = pl.Series([kept[old] for old in successor], dtype=pl.UInt32)
    rows = rows.with_columns(run=places.gather(rows["run"]))
    return [runs[old] for old in kept], *_drop(rows, stale), warnings


def _drop_replays(rows: pl.DataFrame, replay: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    return _drop(repeats.with_latest_grades(rows, replay) if replay.any() else rows, replay)


def _drop(rows: pl.DataFrame, unwanted: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """The rows that stay, and the run of each one that goes."""
    return rows.filter(~unwanted) if unwanted.any() else rows, rows["run"].filter(unwanted)


def _of_run(rows: pl.DataFrame, values: Sequence[str | None]) -> pl.Series:
    return pl.Series(values, dtype=pl.String).gather(rows["run"])


def _named(rows: pl.DataFrame, runs: Sequence[Run]) -> pl.DataFrame:
    return rows.with_columns(
        model=pl.Series([run.model for run in runs], dtype=pl.Categorical).gather(rows["run"]),
        task=pl.Series([run.task for run in runs], dtype=pl.Categorical).gather(rows["run"]),
    )


def _dropped(runs: Sequence[Run], places: pl.Series, reason: str) -> list[DroppedDraws]:
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for place, count in places.value_counts().iter_rows():
        counts[runs[place].model, runs[place].task] += count
    return [DroppedDraws(*key, count, reason) for key, count in sorted(counts.items())]


def _as_table(
    rows: pl.DataFrame, runs: Sequence[Run], secrets: Sequence[str], series: bool
) -> pl.DataFrame:
    groups = {run.task: run.group for run in runs if run.group}
    weights = {run.task: run.weight for run in runs if run.weight is not None}
    time = rows["collected_at"].fill_null(_of_run(rows, [run.started for run in runs]))
    rows = rows.with_columns(
        repeats.draw_numbers(rows),
        task_group=_of_run(rows, [groups.get(run.task) for run in runs]),
        task_weight=pl.Series([weights.get(r.task) for r in runs], dtype=pl.Float64).gather(
            rows["run"]
        ),
        run_id=_of_run(rows, [run.run_id for run in runs]),
        greedy=_greedy(rows, runs),
        collected_at=time,
        instant=time.str.to_datetime("%+", time_unit="us", strict=False).dt.epoch("us"),
    )
    if series:
        rows = rows.with_columns(run_id=launch_ids(rows, runs))
    rows = rows.drop("run", "repeat", "cached", "content", "response_id", strict=False)
    of_items = [name for name in rows.columns if name.startswith(LABEL_PREFIX) or name == "cluster"]
    rows = rows.with_columns(_steady(rows, name) for name in of_items)
    texts = ("item_id", "item_name", "run_id", "model_version", "text", *LONG, *of_items)
    return rows.with_columns(without_known(rows[name], secrets) for name in texts if name in rows)


def _greedy(rows: pl.DataFrame, runs: Sequence[Run]) -> pl.Series:
    said = pl.Series([run.greedy for run in runs], dtype=pl.Boolean).gather(rows["run"])
    said = rows["greedy"].fill_null(said) if "greedy" in rows else said
    unheeded = [model for model in rows["model"].unique() if always_samples(model)]
    return said.set(said.fill_null(False) & rows["model"].is_in(unheeded), None)


def _steady(rows: pl.DataFrame, name: str) -> pl.Series:
    """Metadata is a label only where each item has one value of it, which items share."""
    value = pl.col(name)
    pairs = rows.select("task", "item_id", name).drop_nulls().unique()
    tasks = pairs.group_by("task").agg(
        pairs=pl.len(), items=pl.col("item_id").n_unique(), values=value.n_unique()
    )
    few = (pl.col("values") <= _MOST_LABEL_VALUES) & (pl.col("values") < pl.col("items"))
    good = tasks.filter(pl.col("pairs") == pl.col("items"), few | (name == "cluster"))["task"]
    return rows.select(pl.when(pl.col("task").is_in(good.implode())).then(value)).to_series()
