"""lighteval: `details/<model>/<time>/details_<task>_<time>.parquet`, with its results file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import field

from limen.document.account import HarnessFigure
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import Fields, as_text, decode_file, mapping
from limen.readers.harness import corpus
from limen.readers.harness.lighteval_details import (
    DetailRow,
    draws_of,
    fields_of,
    metrics_column,
    read_rows,
    samples_in_mean,
)
from limen.readers.harness.settings import choose, last_part, number, secrets_in, settings_of
from limen.readers.parquet import is_parquet, parquet_schema
from limen.readers.source import Source
from limen.table.runs import ONE_TASK, TIME_IN_NAME, Run, rows_of, time_in_name
from limen.table.sampling import is_greedy

Config = dict[str, Any]
_NAME = re.compile(rf"details_(.+){TIME_IN_NAME}.*\.parquet")
_MEAN = re.compile(r"mean|average|avg")
_OF_DATA = ("hf_repo", "hf_subset", "hf_revision", "hf_filter", "evaluation_splits", "version")
_NOT_SETTINGS = (
    *("model_name", "model_config", "generation_parameters", "model_size", "lighteval_sha"),
    *("job_id", "total_evaluation_time_secondes", "override_batch_size", "max_samples"),
    *("num_fewshot_seeds", "name", "suite", "metric", "metrics", "hf_avail_splits", "num_samples"),
    *("original_num_docs", "effective_num_docs", "trust_dataset", *_OF_DATA),
)


class _Results(Fields):
    config_general: Config = field(default_factory=dict)
    results: dict[str, Config] = field(default_factory=dict)
    config_tasks: dict[str, Config] = field(default_factory=dict)

    def of_task(self, task: str) -> Config:
        """Older releases leave the number of few-shot examples out of the key."""
        return self.config_tasks.get(task) or self.config_tasks.get(task.rpartition("|")[0], {})


def recognises(source: Source, options: ReadOptions) -> bool:
    if is_parquet(source):
        return metrics_column(parquet_schema(source)) is not None
    return _NAME.match(source.name) is not None or "config_general" in source.first_keys


def read(source: Source, options: ReadOptions) -> Reading:
    if source.first_keys:
        why = "it holds only totals; lighteval's --save-details keeps draws"
        return Reading(empty_because=why, unread=_totals(source))
    schema, named = parquet_schema(source), _NAME.search(source.name)
    if (column := metrics_column(schema)) is None:
        raise source.error("its columns are not those of lighteval's details")
    folder_model, companion = _results_file(source, named[2] if named else "")
    log = decode_file(companion, _Results) if companion else _Results()
    model = as_text(log.config_general.get("model_name") or folder_model)
    fields = fields_of(schema[column])
    task = _task(named[1], log) if named else ONE_TASK
    by_item = [name for name in _in_order(list(fields), log, task) if _is_by_item(fields[name])]
    default = _in_order(list(fields), log, task) if task in log.results else by_item
    metric, as_asked = choose(default, options.metric)
    figures = [
        HarnessFigure(model, task, name, value)
        for name in fields
        if name not in by_item
        and (value := number(log.results.get(task, {}).get(name))) is not None
    ]
    told = Reading(companions=(companion.path,) if companion else (), figures=tuple(figures))
    if metric not in by_item and options.require_scores:
        own = [corpus.no_mean(one, by_item) for one in figures if one.metric == metric]
        why = own[0] if own else "it has no metric with a number for each item"
        return replace(
            told, empty_because=why, unread=(Unread(None, task, time_in_name(source.name)),)
        )
    metric = metric if metric in by_item else ""
    if not (rows := read_rows(source, schema, metric)):
        return Reading()
    task = rows[0].task_name or task
    printed, notes = number(log.results.get(task, {}).get(metric)), []
    if isinstance(fields.get(metric), pl.Struct):
        _as_losses(rows, metric)
        figures += corpus.loss_figures(model, task, metric, printed)
        printed, notes = corpus.as_loss(metric, printed), corpus.loss_notes(task, metric)
    if (samples := samples_in_mean(metric, rows)) > 1:
        notes.append(
            f"{task}: {metric} gives each item's passes out of {samples}, but not which responses "
            "passed. Counts are exact; the order of the draws is arbitrary."
        )
    run = Run(
        model=model,
        model_guessed=companion is None,
        task=task,
        rows=rows_of(draws_of(rows, samples, options.details), options.details),
        launch=f"{named[2] if named else ''} {source.sha256()}",
        metric=metric,
        metrics=by_item,
        as_asked=as_asked,
        started=time_in_name(source.name),
        run_id=time_in_name(source.name),
        headline=printed,
    )
    run = _described(run, log, is_loss=isinstance(fields.get(metric), pl.Struct))
    return replace(told, runs=(run,), notes=tuple(notes), figures=tuple(figures))


def _described(run: Run, log: _Results, is_loss: bool) -> Run:
    of_model, of_task = mapping(log.config_general.get("model_config")), log.of_task(run.task)
    sampling = mapping(of_model.get("generation_parameters")) or mapping(
        log.config_general.get("generation_parameters")
    )
    parts = (of_task, log.config_general, of_model, sampling)
    config = {
        k: v for part in parts for k, v in part.items() if k not in _NOT_SETTINGS and v is not None
    }
    entry = _entry(of_task, run.metric)
    data = {name: of_task.get(name) for name in _OF_DATA}
    data |= {"hf_repo": last_part(data["hf_repo"]), "grader": entry.get("sample_level_fn")}
    function = _own(entry.get("corpus_level_fn"), run.metric)
    usual = is_loss or function is None or _MEAN.search(as_text(function))
    average = re.sub(r"(:[^|]*)?(\|\d+)$", r":_average\2", run.task)
    grouped = average != run.task and average in log.results
    return replace(
        run,
        settings=settings_of(config),
        data=settings_of(data),
        temperature=number(config.get("temperature")),
        greedy=is_greedy(config),
        secrets=secrets_in([of_model, of_task]),
        headline_places=corpus.LOSS_PLACES if is_loss else run.headline_places,
        higher_is_better=False if is_loss else _direction(of_task, run.metric),
        reducer=None if usual else "the harness aggregates its items by another function",
        group=average if grouped else None,
        weight=1 if grouped else None,
    )


def _totals(source: Source) -> tuple[Unread, ...]:
    """The runs that a results file stands for. Their details, if read, replace them."""
    log = decode_file(source, _Results)
    tasks, time = [t for t in log.results if log.of_task(t)], time_in_name(source.name)
    return tuple(Unread(None, task, time) for task in tasks) or (Unread(started=time),)


def _task(in_name: str, log: _Results) -> str:
    """Some file systems and hubs do not take the | and : of a task's name."""
    plain = {re.sub(r"\W", "_", task): task for task in log.results}
    return in_name if in_name in log.results else plain.get(re.sub(r"\W", "_", in_name), in_name)


def _entries(of_task: Config) -> list[tuple[Any, Config]]:
    """A metric has one name; a grouping has a list, and a direction and function for each."""
    listed = of_task.get("metrics", of_task.get("metric"))
    found = []
    for entry in map(mapping, listed if isinstance(listed, list) else ()):
        names = entry.get("metric_name")
        found += [(name, entry) for name in (names if isinstance(names, list) else [names])]
    return found


def _entry(of_task: Config, metric: str) -> Config:
    return next((entry for name, entry in _entries(of_task) if name == metric), {})


def _own(value: Any, metric: str) -> Any:
    return value.get(metric) if isinstance(value, dict) else value


def _direction(of_task: Config, metric: str) -> bool | None:
    recorded = _own(_entry(of_task, metric).get("higher_is_better"), metric)
    return recorded if isinstance(recorded, bool) else None


def _in_order(metrics: list[str], log: _Results, task: str) -> list[str]:
    """As the task lists them. A Parquet file may have them sorted."""
    order = [
        *(name for name, _ in _entries(log.of_task(task))),
        *log.results.get(task, ()),
        *metrics,
    ]
    return sorted(metrics, key=order.index)


def _is_by_item(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype == pl.Boolean) or (
        {"logprobs", "weights"} <= fields_of(dtype).keys()
    )


def _as_losses(rows: list[DetailRow], metric: str) -> None:
    """`ppl` alone takes no account of lengths."""

    def total(value: Any) -> float | None:
        parts = [number(one) for one in (value if isinstance(value, list) else [value])]
        return None if None in parts else sum(filter(None, parts))

    logprobs = [total(mapping(row.value).get("logprobs")) for row in rows]
    sizes = [1 if metric == "ppl" else total(mapping(row.value).get("weights")) for row in rows]
    for row, loss in zip(rows, corpus.losses(metric, logprobs, sizes), strict=True):
        row.value = loss


def _results_file(source: Source, time: str) -> tuple[str, Source | None]:
    """The model as its folders name it, and the results file in the tree beside `details`."""
    folders = Path(source.path).absolute().parts[:-1]
    if "details" not in folders[:-2]:  # as on the Hub, where it lies above the time's folder
        found = source.beside(f"results_{time}.json") or source.beside(f"../results_{time}.json")
        return folders[-1], found
    below = folders[len(folders) - folders[:-2][::-1].index("details") - 2 :]
    model = "/".join(below[:-1])
    return model, source.beside(f"{'../' * (len(below) + 1)}results/{model}/results_{time}.json")
