"""EvalScope: `reviews/MODEL/DATASET_SUBSET.jsonl`, with its predictions, report and configuration.

A data set is a task and its subsets are labels, since the report's score weighs each item alike.
"""

import re
from shlex import quote
from typing import NamedTuple

from limen.document.account import HarnessFigure
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import decode_file
from limen.readers.harness import evalscope_run as around
from limen.readers.harness import settings
from limen.readers.harness.evalscope_reviews import Graded, graded
from limen.readers.harness.evalscope_run import Config, DatasetReport
from limen.readers.harness.nearby import content_hash, find, folders_above
from limen.readers.harness.values import grade, mean, string
from limen.readers.source import RESTORE, Source
from limen.readers.words import declared_words
from limen.table.runs import Run, rows_of, utc_time
from limen.table.sampling import is_greedy

_ROUNDING = 1e-4
"""Reports give four places."""


class _About(NamedTuple):
    dataset: str
    subset: str
    report: DatasetReport
    config: Config
    companions: list[Source]
    warnings: tuple[str, ...]


def recognises(source: Source, options: ReadOptions) -> bool:
    return _kind(source) is not None


def _kind(source: Source) -> str | None:
    keys = set(source.first_keys)
    if "sample_score" in keys or {"reviewer_spec", "answer_id"} <= keys:
        return "reviews"
    if {"dataset_name", "model_name", "metrics"} <= keys and b'"macro_score"' in source.head:
        return "reports"
    if ".jsonl" not in source.name or not (not keys or keys & {"index", "choices"}):
        return None
    # A long first line may fill the head before it shows any more, and a damaged one shows none.
    model, kind = folders_above(source)[:2]
    if kind == "reviews":
        begun = "index" in keys and keys <= {"index", "input", "target", "messages"}
        return kind if begun or _twin(source, "predictions", model) else None
    made = {"index", "model", "model_output"} <= keys or {"answer_id", "model_spec"} <= keys
    return kind if kind == "predictions" and made else None


def _twin(source: Source, kind: str, model: str) -> Source | None:
    return find(source, f"../../{kind}/{model}/{source.stem}.jsonl")


def read(source: Source, options: ReadOptions) -> Reading:
    model, folder, stamp = folders_above(source)[:3]
    kind = _kind(source)
    if kind == "reports":
        return _summary(source, model)
    if kind == "predictions":
        if _twin(source, "reviews", model):
            return Reading(empty_because="it holds responses, which reviews/ grades", unread=())
        return Reading(
            empty_because="its responses have no reviews; put reviews/ beside predictions/"
        )
    about = _about(source, model)
    predictions = _twin(source, "predictions", model)
    found = graded(source, predictions, about.subset, options.details)
    if not found:
        raise source.error("this EvalScope reviews file is empty", RESTORE)
    companions = tuple(one.path for one in (*about.companions, predictions) if one)
    words, top = declared_words(options), about.report.headline
    keys = list(dict.fromkeys(key for one in found for key in one.values))
    metrics = [k for k in keys if any(grade(one.values.get(k), words) is not None for one in found)]
    usual = next((key for key in metrics if about.report.total_of(key) is top), None)
    metric, as_asked = settings.choose(metrics, options.metric, usual)
    total = about.report.total_of(metric)
    _score(found, metric, words)
    if top and not as_asked and _gives(found, top.subsets.get(about.subset)):
        total = top  # under another name, as Pass@1 is
    lost = (Unread(model, about.dataset, source.stem),)  # no other subset's run replaces it
    default = options.require_scores and metrics and not as_asked
    if default and top and top.score is not None and total is not top:
        why = f"its {top.label} is no mean of its items' values"
        why += f"; --metric {quote(metric)} would compare that value"
        figures = (HarnessFigure(model, about.dataset, top.label, top.score),)
        return Reading(empty_because=why, unread=lost, figures=figures, companions=companions)
    if options.require_scores and keys and not metrics:
        why = settings.unscorable(keys[0], [one.values.get(keys[0]) for one in found], [])
        return Reading(empty_because=why, unread=lost, companions=companions)
    config = around.system_config(about.config, about.dataset)
    planned = settings.number(about.report.requested(about.subset)) or 0
    started = utc_time(stamp.replace("_", "T")) if re.fullmatch(r"\d{8}_\d{6}", stamp) else None
    launch = content_hash(predictions) if predictions else f"{started} {content_hash(source)}"
    averaged = total.identity.get("aggregation", "mean") if total else "mean"
    direction = string(total.semantics.get("direction")) if total else None
    run = Run(
        model=model,
        model_guessed=folder != "reviews",
        task=about.dataset,
        rows=rows_of((one.draw for one in found), options.details),
        launch=f"{source.stem} {launch}",
        metric=metric,
        metrics=metrics,
        as_asked=as_asked,
        settings=settings.settings_of(config),
        data=settings.settings_of(around.task_config(about.config, about.dataset)),
        started=started,
        temperature=settings.number(config.get("temperature")),
        greedy=is_greedy(config),
        headline=total.subsets.get(about.subset) if total else None,
        reducer=None if averaged == "mean" else "its aggregation is not the mean",
        unfinished="some requests gave no review" if len(found) < planned else None,
        higher_is_better={"higher_is_better": True, "lower_is_better": False}.get(direction or ""),
        secrets=settings.secrets_in(about.config),
    )
    return Reading(runs=(run,), companions=companions, warnings=about.warnings)


def _score(found: list[Graded], metric: str, words: dict[str, float | None]) -> None:
    """A review leaves a value out when its judge fails."""
    for draw, values in found:
        if draw.failure_kind is None:
            draw.score = grade(values.get(metric), words)
            draw.failure_kind = "judge" if draw.score is None else None


def _gives(found: list[Graded], printed: float | None) -> bool:
    """The harness counts a failed request as 0, or leaves it out."""
    ways = mean(one.draw.score for one in found), mean(one.draw.score or 0 for one in found)
    return printed is not None and any(w is not None and abs(w - printed) < _ROUNDING for w in ways)


def _about(source: Source, model: str) -> _About:
    """Both a data set's name and a subset's may hold a `_`. The report or configuration tells."""
    stem, configs = source.stem, around.configs_of(source, model)
    named = {name for _, config in configs for name in around.datasets_of(config)}
    dataset, file = stem.removesuffix("_default"), None
    for cut in reversed([found.start() for found in re.finditer("_", stem)]):
        if (file := find(source, f"../../reports/{model}/{stem[:cut]}.json")) or stem[
            :cut
        ] in named:
            dataset = stem[:cut]
            break
    own = [config for _, config in configs if dataset in around.datasets_of(config)]
    systems = [settings.settings_of(around.system_config(config, dataset)) for config in own]
    warning = (
        f"Several configurations of {model} on {dataset} share one folder, and differ. The first "
        "is taken; remove those that did not write its predictions."
    )
    return _About(
        dataset,
        stem[len(dataset) + 1 :] or "default",
        decode_file(file, DatasetReport) if file else DatasetReport([]),
        own[0] if own else {},
        [*(one for one, _ in configs), *([file] if file else [])],
        (warning,) if any(one != systems[0] for one in systems) else (),
    )


def _summary(source: Source, model: str) -> Reading:
    report = decode_file(source, DatasetReport)
    subsets = list(report.headline.subsets) if report.headline else []
    kept = [s for s in subsets if find(source, f"../../reviews/{model}/{source.stem}_{s}.jsonl")]
    # Older reports mark the totals that they list among the subsets only by their capitals.
    absent = [name for name in subsets if name not in kept and not (kept and name.isupper())]
    why = f"it holds only totals, and reviews/ lacks {len(absent)} of its subsets; restore them"
    if absent:
        return Reading(empty_because=why, unread=None if kept else (Unread(model, source.stem),))
    return Reading(empty_because="it holds only totals", unread=())
