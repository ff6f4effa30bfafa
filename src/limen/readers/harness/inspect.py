"""Inspect: `.eval` and `.json` logs. Each epoch of each sample is a draw."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from limen.core.secrets import safe_name
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import Fields, has_keys
from limen.readers.harness import inspect_scores
from limen.readers.harness.inspect_config import sampling_config, system_config, task_config
from limen.readers.harness.inspect_draws import (
    AT_HOST,
    draw_of,
    explanation_of,
    greedy_of,
    judge_failed,
)
from limen.readers.harness.inspect_log import Log, Sample, opened
from limen.readers.harness.settings import choose, number, secrets_in, settings_of, unscorable
from limen.readers.source import Source
from limen.readers.words import declared_words
from limen.table.runs import Draw, Run, rows_of, utc_time
from limen.table.sampling import is_greedy


class _Grade(Fields):
    value: Any = None
    judge_failed: bool = False
    explanation: str | None = None


class _Graded:
    """The metric is chosen once all the scorers have been seen, so grades are put aside."""

    def __init__(self) -> None:
        self.samples: list[dict[str, _Grade]] = []
        self.latest, self.edited = "", False

    def add(self, sample: Sample, counts: bool, source: Source | None) -> None:
        found = {}
        for scorer, score in (sample.scores or {}).items() if counts else ():
            failed, why = judge_failed(score), explanation_of(score, source) if source else None
            values = {scorer: score.value}
            if isinstance(score.value, dict):
                values = {f"{scorer},{key}": value for key, value in score.value.items()}
            for name, value in values.items():
                found[name] = _Grade(None if failed else value, failed or value is None, why)
            self.edited |= bool(score.history)
        self.samples.append(found)
        for event in sample.events:
            if event.timestamp > self.latest and event.event in ("score", "score_edit"):
                self.latest = event.timestamp


def recognises(source: Source, options: ReadOptions) -> bool:
    head = source.head
    if head.startswith(b"PK"):
        marks = (b"_journal/", b"header.json", b"_epoch_")
        return source.name.endswith(".eval") or any(mark in head[:400] for mark in marks)
    return source.name.endswith(".eval") or (
        "eval" in source.first_keys and has_keys(source, "eval", "task_id")
    )


def read(source: Source, options: ReadOptions) -> Reading:
    graded = _Graded()
    with opened(source) as (log, samples):
        rows = rows_of(_draws(log, samples, graded, source if options.details else None), True)
    spec = log.spec
    lost = Unread(spec.model, spec.task, utc_time(spec.created))
    if not graded.samples:
        # Any other run makes up for one that never began, but not for one whose samples are lost.
        why = f"it is an Inspect log without samples ({log.status[:20]})"
        return Reading(
            empty_because=why, unread=(lost if log.results else lost._replace(started=None),)
        )
    metrics = _metrics(graded.samples)
    if not metrics and options.require_scores and log.status == "success" and not spec.scorers:
        return Reading(empty_because="it is an Inspect log that was never scored", unread=(lost,))
    metric, as_asked = choose(metrics, options.metric, inspect_scores.headline_name(log, metrics))
    scorer = metric.partition(",")[0]
    grades = [found.get(metric) or found.get(scorer) or _Grade() for found in graded.samples]
    words = declared_words(options)
    scores, unknown = _numbers(grades, words)
    if unknown and options.require_scores:
        return Reading(empty_because=unscorable(metric, unknown, metrics), unread=(lost,))
    # A scorer may pass over the samples that it does not apply to.
    applies = [not found or metric in found or scorer in found for found in graded.samples]
    headline, reducer = inspect_scores.printed(log, metric)
    config, planned = system_config(log), log.results.total_samples if log.results else 0
    rows, warnings = _with_hosts_settled(rows, spec.model)
    run = Run(
        model=spec.model,
        task=spec.task,
        rows=_with_grades(rows, grades, scores).filter(pl.Series(applies)),
        launch=f"{spec.task_id or spec.run_id + spec.created} {spec.model} {spec.task}",
        metric=metric,
        metrics=metrics,
        as_asked=as_asked,
        settings=settings_of(config),
        data=settings_of(task_config(log, scorer)),
        started=utc_time(spec.created),
        temperature=number(config.get("temperature")),
        greedy=is_greedy(sampling_config(log) or {}, obeys_do_sample=True),
        marks_replays=True,
        # Inspect takes any word that it does not know for a 0.
        headline=None
        if words and any(str(one.value).strip().lower() in words for one in grades)
        else headline,
        reducer=reducer or ("scores were edited after the run" if graded.edited else None),
        unfinished=_unfinished(log.status, len(grades), planned),
        secrets=secrets_in([config, spec.task_args, spec.metadata, spec.model_roles]),
        higher_is_better=inspect_scores.direction(log, metric, [one.value for one in grades]),
        # Each task of one launch has its own `eval_id`.
        run_id=(options.series and spec.run_id) or spec.eval_id or spec.run_id or None,
        graded=f"{utc_time(graded.latest) or ''} {_times_rescored(source.stem):06}",
    )
    return Reading(runs=(run,), warnings=warnings)


def _draws(
    log: Log, samples: Iterator[Sample], graded: _Graded, details: Source | None
) -> Iterator[Draw]:
    cluster, on_error = _cluster_key(log), bool(log.spec.config.get("score_on_error"))
    sampling = sampling_config(log)
    for sample in samples:
        counts = sample.invalidation is None and (sample.error is None or on_error)
        graded.add(sample, counts, details)
        draw = draw_of(sample, log.spec.model, cluster, details is not None)
        draw.greedy = None if sampling is None else greedy_of(sample, log.spec.model, sampling)
        yield draw


def _metrics(samples: Sequence[dict[str, _Grade]]) -> list[str]:
    """A dictionary's scorer gives one plain NaN for a sample that it could not score."""
    names = dict.fromkeys(name for found in samples for name in found)
    split = {name.partition(",")[0] for name in names if "," in name}
    return [name for name in names if name not in split]


def _numbers(
    grades: Sequence[_Grade], words: dict[str, float | None]
) -> tuple[list[float | None], list[Any]]:
    """Also the values that are not numbers."""
    scores, unknown = list[float | None](), []
    for grade in grades:
        try:
            scores.append(inspect_scores.value_of(grade.value, words))
        except ValueError:
            scores.append(None)
            unknown.append(grade.value)
    return scores, unknown


def _with_grades(
    rows: pl.DataFrame, grades: Sequence[_Grade], scores: Sequence[float | None]
) -> pl.DataFrame:
    failed = [
        score is None and (grade.judge_failed or grade.value is not None)
        for grade, score in zip(grades, scores, strict=True)
    ]
    rows = rows.with_columns(score=pl.Series(scores, dtype=pl.Float64))
    if any(failed):
        said = pl.col("failure_kind") if "failure_kind" in rows else pl.lit(None)
        rows = rows.with_columns(
            failure_kind=pl.when(pl.Series(failed)).then(pl.lit("judge")).otherwise(said)
        )
    if any(whys := [grade.explanation for grade in grades]):
        rows = rows.with_columns(explanation=pl.Series(whys, dtype=pl.String))
    return rows


def _with_hosts_settled(rows: pl.DataFrame, model: str) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A router that keeps changing hosts is one producer. One that moves for good is another."""
    served = rows["model_version"]
    if not served.str.contains(AT_HOST, literal=True).any():
        return rows, ()
    in_order = rows.sort("collected_at", maintain_order=True)["model_version"]
    hosts = in_order.filter(in_order.str.contains(AT_HOST, literal=True))
    if len(hosts.rle()) == hosts.n_unique():  # a response that names no host contradicts none
        return rows.with_columns(
            served.set(~served.is_in(hosts.implode()).fill_null(False), None)
        ), ()
    warning = (
        f"{safe_name(model)} was served by several hosts in turn, and a mix can change from run to "
        "run. To hold it still, pin the router's provider."
    )
    return rows.with_columns(served.str.split(AT_HOST).list.first()), (warning,)


def _times_rescored(stem: str) -> int:
    """`inspect score` writes NAME-scored, and then NAME-scored-1 and so on."""
    return sum(1 + int(count or 0) for count in re.findall(r"-scored(?:-(\d{1,4}))?", stem))


def _unfinished(status: str, found: int, planned: int) -> str | None:
    if status != "success":
        return (
            "it was killed, or is still going" if status == "started" else f"status {status[:20]}"
        )
    return f"{found:,} of {planned:,} samples" if found < planned else None


def _cluster_key(log: Log) -> str | None:
    """The metadata field by which the task itself clusters its standard error."""
    for scorer in log.spec.scorers or ():
        for metric in scorer.metrics if isinstance(scorer.metrics, list) else ():
            options = metric.get("options") if isinstance(metric, dict) else None
            if isinstance(options, dict) and isinstance(key := options.get("cluster"), str):
                return key
    return None
