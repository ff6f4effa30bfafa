"""lmms-eval: `<time>_samples_<task>.jsonl`, with the results file of the same time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from limen.core.errors import LimenError
from limen.document.account import HarnessFigure
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import Fields, decode_file, decode_lines, mapping
from limen.readers.harness import lmms_eval_scores as scores
from limen.readers.harness import settings
from limen.readers.harness.lm_eval_results import (
    Config,
    Results,
    group_of,
    system_config,
    task_config,
)
from limen.readers.harness.lmms_eval_samples import read_samples
from limen.readers.harness.nearby import content_hash, find, folders_above, is_table, names_in
from limen.readers.harness.values import detail, string, without
from limen.readers.source import Source
from limen.table.runs import Run, few, rows_of, utc_time
from limen.table.sampling import is_greedy

_NAME = re.compile(r"(?P<time>\d{8}_\d{6})_(?:samples_(?P<task>.+)\.jsonl|results\.json)(\.gz)?")
_SNAPSHOT = re.compile(r"models--([^/]+?)--([^/]+)/snapshots/(\w+)")
"""A model's place in the Hugging Face cache."""
_MME = ("mme_perception_score", "mme_cognition_score")
"""Each question has one of these, and each is a sum over categories of two accuracies."""


class _OldLog(Fields):
    """In the first releases, `<task>.json` holds the samples, and `results.json` their totals."""

    args: Config
    model_configs: Config
    logs: list[Config]


class _About(NamedTuple):
    task: str
    log: Results
    lines: Iterable[Config]
    companion: Source | None
    started: str | None = None


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = source.first_keys
    if _is_old(source):
        return True
    if (named := _NAME.fullmatch(source.name)) is None:
        ours = "resps" not in keys or "input" in keys
        return ours and {"doc_id", "filtered_resps"} <= set(keys) and not is_table(source, options)
    if named["task"]:
        return (not keys or "doc_id" in keys) and not is_table(source, options)
    return "results" in keys and ("configs" in keys or b',none"' in source.head)


def read(source: Source, options: ReadOptions) -> Reading:
    named = _NAME.fullmatch(source.name)
    if named and not named["task"]:
        return _summary(source, named["time"])
    task, log, lines, companion, started = _old(source) if _is_old(source) else _new(source, named)
    model, companions = _model(log), (companion.path,) if companion else ()
    printed, chosen_filter, rounds = _printed(log, task, options.metric)
    draws, columns, surplus = read_samples(source, lines, rounds, options)
    planned = log.size(task)
    whole = {} if len(draws) < planned else printed
    if mme := {name: columns.pop(name) for name in _MME if name in columns}:
        own = {at: one for fields in mme.values() for at, one in fields.get("score", {}).items()}
        columns = {"mme": {"score": own}, **mme, **columns}
    metric, field, as_asked = scores.choose(columns, whole, log, task, options.metric)
    shown = model or folders_above(source)[0].replace("__", "/")
    values = columns[metric][field] if field is not None else {}
    if options.require_scores and not values:
        figures = [HarnessFigure(shown, task, metric, printed[metric])] if metric in printed else []
        return Reading(
            empty_because=scores.no_scores(metric, columns, bool(figures)),
            unread=(Unread(model, task, started),),
            figures=tuple(figures),
            companions=companions,
        )
    for place, value in values.items():
        draws[place].score, draws[place].failure_kind = value, "judge" if value is None else None
    kept = [draws[place] for place in sorted(values)] or draws
    headline, known = printed.get(metric), task in log.configs
    averaged = log.declared(task, "metric_list", metric=metric).get("aggregation", "mean")
    config, (group, weight) = _config(log, task) if known else {}, group_of(log, task)
    parts = (metric, field, chosen_filter if rounds[1:] else "") if values else ()
    texts, greedy = [draw.text for draw in draws], config.get("do_sample") is False
    run = Run(
        model=shown,
        model_guessed=not model,
        task=task,
        rows=rows_of(kept, options.details),
        launch=settings.short_hash([task, started or content_hash(source), texts], 32),
        metric=",".join(filter(None, parts)),
        metrics=scores.names(columns),
        as_asked=as_asked,
        settings=settings.settings_of(config),
        data=settings.settings_of(
            task_config(log, task, f"{metric},{chosen_filter}") if known else {}
        ),
        started=started,
        temperature=0 if greedy else settings.number(config.get("temperature")),
        greedy=is_greedy(config),
        cache=detail(log.config.get("use_cache")),
        group=group,
        weight=weight,
        headline=headline,
        headline_places=scores.places_of(headline or 0),
        reducer="the task's own function totals its items" if field or averaged != "mean" else None,
        unfinished=f"{len(draws):,} of {planned:,.0f} items" if len(draws) < planned else None,
        higher_is_better=True if field == scores.MATCH else log.direction(task, metric),
        secrets=settings.secrets_in([log.model_args, log.configs.get(task)]),
    )
    unchecked = field and metric not in whole and metric != "mme" and not as_asked
    warnings = (
        [f"No total of {task} is there to confirm that {run.metric} is its score."]
        if unchecked
        else []
    )
    if surplus:
        warnings.append(
            f"{source.shown} lists its items more than once. The first line of each is used."
        )
    stand_in = "the share of questions answered rightly"
    return Reading(
        runs=(run,),
        companions=companions,
        warnings=tuple(warnings),
        figures=tuple(
            HarnessFigure(shown, task, n, printed[n], stand_in) for n in mme if n in printed
        ),
    )


def _is_old(source: Source) -> bool:
    return source.first_keys[:2] == ["args", "model_configs"]


def _old(source: Source) -> _About:
    old, companion = decode_file(source, _OldLog), find(source, "results.json")
    task = string(old.model_configs.get("task")) or source.stem
    log = decode_file(companion, Results) if companion else Results({})
    log.config = {name: old.args.get(name) for name in ("model", "model_args")}
    log.configs[task] = old.model_configs
    return _About(task, log, old.logs, companion)


def _new(source: Source, named: re.Match[str] | None) -> _About:
    lines = decode_lines(source, Config)
    if named is None:
        return _About(source.stem.rpartition("samples_")[2], Results({}), lines, None)
    companion = _results_file(source, named["time"])
    log = decode_file(companion, Results) if companion else Results({})
    return _About(named["task"], log, lines, companion, _started(named["time"]))


def _started(time: str) -> str | None:
    return utc_time(time.replace("_", "T"))


def _results_file(source: Source, time: str) -> Source | None:
    """Some releases write it to a folder of the model's name, one step from the samples."""
    name = f"{time}_results.json"
    if beside := find(source, name):
        return beside
    folders = [one for one in names_in(source, ".") if not _NAME.fullmatch(one)]
    found = [one for folder in (*folders, "..") if (one := find(source, f"{folder}/{name}"))]
    return found[0] if len(found) == 1 else None


def _summary(source: Source, time: str) -> Reading:
    try:
        log = decode_file(source, Results)
    except LimenError:  # if samples need it, they report the damage
        return Reading(empty_because="it is a damaged results file")
    tasks = [
        task for task in log.configs if task in log.results and not log.group_subtasks.get(task)
    ]
    near = {name.removesuffix(".gz") for folder in (".", "..") for name in names_in(source, folder)}
    absent = [task for task in tasks if f"{time}_samples_{task}.jsonl" not in near]
    started = _started(time)
    why = f"it holds only totals of {few(absent or tasks, 'task')}; --log_samples keeps draws"
    return Reading(empty_because=why, unread=tuple(Unread(_model(log), t, started) for t in absent))


def _model(log: Results) -> str | None:
    name = log.model or string(log.model_args.get("model_version"))
    return f"{found[1]}/{found[2]}" if (found := _SNAPSHOT.search(name or "")) else name


def _config(log: Results, task: str) -> Config:
    """Of the command line, only what is not elsewhere in the log and reaches the model."""
    config = without(
        system_config(log, task), ("resolved_cli_args", "offset", "process_docs_parallel")
    )
    typed = mapping(log.config.get("resolved_cli_args"))
    config |= {name: typed.get(name) for name in ("reasoning_tags", "launcher_args")}
    snapshot = _SNAPSHOT.search(log.model or "")
    return config | ({"revision": snapshot[3]} if snapshot else {})


def _printed(
    log: Results, task: str, asked: str | None
) -> tuple[dict[str, float], str, list[bool]]:
    """The totals under one filter, its name, and whether each round of lines is that filter's."""
    totals = [
        (*name.partition(",")[::2], value) for name, value in log.results.get(task, {}).items()
    ]
    filters = list(dict.fromkeys(name for _, name, _ in totals if name)) or ["none"]
    wanted = [*(asked or "").split(","), "flexible-extract", filters[0]]
    chosen = next(name for name in wanted if name in filters)
    own = ((metric, settings.number(value)) for metric, name, value in totals if name == chosen)
    return {m: v for m, v in own if v is not None}, chosen, [name == chosen for name in filters]
