"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, with the results file of the same time."""

import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from limen.core.errors import LimenError
from limen.document.account import HarnessFigure
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import as_text, decode_file, has_keys
from limen.readers.harness import corpus
from limen.readers.harness import lm_eval_samples as samples
from limen.readers.harness.lm_eval_results import (
    Config,
    Results,
    decodes_greedily,
    group_of,
    system_config,
    task_config,
)
from limen.readers.harness.settings import choose, number, secrets_in, settings_of
from limen.readers.source import Source
from limen.table.runs import TIME_IN_NAME, Run, rows_of, time_in_name, utc_time

_NAME = re.compile(f"samples_(.+){TIME_IN_NAME}")
_OLD_NAME = re.compile(r"(?:pretrained|model|engine)__(?P<args>(?:.*__)?[^_]+)_(?P<task>.+)")
"""Before 0.4.3: the model's arguments, with __ for each = and /, and then the task."""
_LENIENT_FILTER = "flexible-extract"


class _About(NamedTuple):
    task: str
    model: str
    """For want of a results file."""
    log: Results
    companion: Source | None = None


def recognises(source: Source, options: ReadOptions) -> bool:
    return (
        _is_summary(source)
        or (source.suffix == ".jsonl" and _NAME.match(source.name) is not None)
        or (source.first_keys[:1] == ["doc_id"] and has_keys(source, "doc_id", "doc", "resps"))
    )


def read(source: Source, options: ReadOptions) -> Reading:
    if _is_summary(source):
        return _without_samples(source)
    first = next(samples.records(source, Config), None)
    if first is None:
        raise source.error("this lm-eval samples file is empty", "Restore it, or move it away.")
    task, guess, log, companion = _about(source)
    model, started = log.model or guess, utc_time(log.date) or time_in_name(source.name)
    listed = _metrics(log, task, first, source)
    by_item = [name for name in listed if _is_by_item(name, first)]
    lenient = next((name for name in by_item if name.endswith(_LENIENT_FILTER)), None)
    metric, as_asked = choose(by_item + listed, options.metric, lenient)
    filters, sizes = list(dict.fromkeys(name.partition(",")[2] for name in listed)), list[float]()
    rows = rows_of(samples.draws(source, metric, filters, options.details, sizes), options.details)
    printed = log.results.get(task, {})
    figures = [
        HarnessFigure(model, task, name.removesuffix(",none"), value)
        for name in ([metric] if as_asked else listed[:1])
        if not _is_by_item(name, first) and (value := number(printed.get(name))) is not None
    ]
    companions = (companion.path,) if companion else ()
    if not rows.height or (options.require_scores and rows["score"].is_null().all()):
        why, lost = _no_scores(metric, by_item, figures), Unread(log.model, task, started)
        return Reading(
            empty_because=why, unread=(lost,), figures=tuple(figures), companions=companions
        )
    name, known, planned = metric.partition(",")[0], task in log.configs, log.size(task)
    request = samples.request_of(first.get("arguments"))[1]
    config = system_config(log, task) if known else request | {"prompt": first.get("prompt_hash")}
    sampled, (group, weight) = config.get("do_sample"), group_of(log, task)
    averaged = log.declared(task, "metric_list", metric=name).get("aggregation", name)
    usual = averaged in (name, "mean", "nanmean", None)
    run = Run(
        model=model,
        model_guessed=not log.model,
        task=task,
        rows=rows,
        launch=f"{task} {time_in_name(source.name)} {rows['raw_sha256'].hash().sum()}",
        metric=metric,
        metrics=by_item,
        as_asked=as_asked,
        settings=settings_of(config),
        data=settings_of(task_config(log, task, metric)) if known else {},
        started=started,
        temperature=0 if sampled is False else number(config.get("temperature", bool(sampled))),
        greedy=decodes_greedily(log, task, request) if rows["text"].count() else None,
        cache=as_text(log.config["use_cache"]) if log.config.get("use_cache") else None,
        group=group,
        weight=weight,
        headline=number(printed.get(metric)),
        reducer=None if usual else "the harness aggregates its items by another function",
        unfinished=f"{rows.height:,} of {planned:,.0f} items" if rows.height < planned else None,
        secrets=secrets_in([config, log.configs.get(task)]),
        higher_is_better=log.direction(task, name),
        run_id=time_in_name(source.name),
    )
    notes = []
    if sizes or (averaged == "perplexity" and (rows["score"] <= 0).all()):
        figures += corpus.loss_figures(model, task, name, run.headline)
        run, notes = _as_loss(run, rows, name, sizes), corpus.loss_notes(task, name)
    unnamed = f"{source.shown} holds {len(filters)} filters without names, and {metric} is used."
    return Reading(
        runs=(run,),
        companions=companions,
        figures=tuple(figures),
        notes=tuple(notes),
        warnings=(f"{unnamed} --metric filter-2 chooses the second.",)
        if "filter-2" in filters and not as_asked
        else (),
    )


def _no_scores(metric: str, others: list[str], figures: list[HarnessFigure]) -> str:
    if metric.startswith("bypass"):
        return "it was run with --predict_only, and never scored"
    return (
        corpus.no_mean(figures[0], others)
        if figures
        else f"its metric {metric} has no number for each item"
    )


def _is_summary(source: Source) -> bool:
    keys = source.first_keys
    # Of a large suite, the head holds nothing but its results.
    named = source.name == "results.json" or re.search(rf"{TIME_IN_NAME}\.json", source.name)
    large = keys[:1] == ["results"] and named is not None and b'"alias"' in source.head
    return ("results" in keys and "configs" in keys) or large


def _without_samples(summary: Source) -> Reading:
    why = "it holds only totals; --log_samples makes lm-eval keep draws"
    try:
        log = decode_file(summary, Results)
    except LimenError:  # if samples need it, they report the damage
        return Reading(empty_because=why)
    time, names = re.search(TIME_IN_NAME, summary.name), summary.neighbours()
    named = filter(None, map(_NAME.search, names))
    beside = {found[1] for found in named if time is None or found[2] == time[1]}
    beside |= {_old_task(log, name) or "" for name in names}
    tasks = [t for t in log.configs if t in log.results and not log.group_subtasks.get(t)]
    lost = [task for task in tasks if task not in beside]
    started = utc_time(log.date) or time_in_name(summary.name)
    return Reading(
        empty_because=why,
        unread=tuple(Unread(log.model, task, started) for task in lost),
    )


def _about(source: Source) -> _About:
    folder = Path(source.path).absolute().parent.name
    if named := _NAME.search(source.name):
        companion = _results_file(source, named[2])
        log = decode_file(companion, Results) if companion else Results({})
        return _About(named[1], folder, log, companion)
    if companion := source.beside("results.json"):
        log = decode_file(companion, Results) if _is_summary(companion) else Results({})
        if task := _old_task(log, source.name):
            return _About(task, folder, log, companion)
    if old := _OLD_NAME.fullmatch(source.stem):
        return _About(old["task"], old["args"].partition(",")[0], Results({}))
    return _About(source.stem.removeprefix("samples_"), folder, Results({}))


def _old_task(log: Results, name: str) -> str | None:
    """Runs that share a folder overwrite results.json, so it describes only its own model's."""
    arguments = re.sub("[/=]", "__", as_text(log.config.get("model_args", "")))
    task = name.removesuffix(".gz").removesuffix(".jsonl").removeprefix(f"{arguments}_")
    return task if task in log.configs else None


def _results_file(source: Source, time: str) -> Source | None:
    if usual := source.beside(f"results_{time}.json"):
        return usual
    names = [name for name in source.neighbours() if re.search(rf"_{time}\.json(\.gz)?$", name)]
    return source.beside(names[0]) if names else None


def _metrics(log: Results, task: str, first: Config, source: Source) -> list[str]:
    """Each METRIC,FILTER, in the harness's order."""
    names = [n for n in log.results.get(task, ()) if "," in n and n.partition(",")[0] in first]
    if names:
        return names
    listed = first.get("metrics")
    if not isinstance(listed, list):
        listed = [
            name for name in first if name not in ("doc_id", "target") and _is_by_item(name, first)
        ]
    return [f"{metric},{name}" for name in samples.filters_in(source) for metric in listed]


def _is_by_item(metric: str, first: Config) -> bool:
    name = metric.partition(",")[0]
    return number(first.get(name)) is not None or samples.is_per_length(name)


def _as_loss(run: Run, rows: pl.DataFrame, name: str, sizes: list[float]) -> Run:
    """Each item holds a log-likelihood."""
    lengths = sizes if len(sizes) == len(rows) else [1.0] * len(rows)
    losses = pl.Series("score", corpus.losses(name, rows["score"].to_list(), lengths), pl.Float64)
    return run.changed(
        rows=rows.with_columns(losses),
        higher_is_better=False,
        headline=corpus.as_loss(name, run.headline),
        headline_places=corpus.LOSS_PLACES,
        reducer=None,
    )
