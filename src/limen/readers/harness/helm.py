"""HELM: a run's folder, read from its `per_instance_stats.json`. Each train trial is a draw."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from limen.document.account import HarnessFigure
from limen.document.naming import variant_name
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import as_text, decode_file, mapping
from limen.readers.harness import corpus, helm_metrics
from limen.readers.harness.helm_draws import (
    Key,
    Stats,
    draw_of,
    explain,
    jury_failed,
    logprobs_of,
    stats_of,
)
from limen.readers.harness.helm_log import Config, InstanceStats, RequestState, RunSpec, Stat, State
from limen.readers.harness.settings import choose, last_part, number, secrets_in, settings_of
from limen.readers.source import Source
from limen.table.runs import Draw, Run, rows_of
from limen.table.sampling import is_greedy

_STATS, _SPEC, _STATE = "per_instance_stats.json", "run_spec.json", "scenario_state.json"
_LENGTHS = {"bits_per_byte": "num_bytes", "perplexity": "num_perplexity_tokens"}
_NOT_SETTINGS = (
    *("model", "max_eval_instances", "num_train_trials", "num_trials", "eval_splits"),
    "random",  # it only gets a request past the cache
)
# Arguments of a run's name that say how the model was asked, not what it was asked.
_OF_SYSTEM = (
    *("model", "model_deployment", "temperature", "max_tokens", "increase_max_tokens", "stop"),
    *("max_train_instances", "num_train_trials", "max_eval_instances", "prompt", "instructions"),
    *("output_format_instructions", "follow_format_instructions", "increase_temperature"),
    *("num_trials", "add_to_stop", "global_prefix", "newline", "format_prompt", "chatml"),
)
_OF_METHOD = (
    *("method", "data_augmentation", "eval_split", "num_outputs", "process_output"),
    *("use_chain_of_thought", "use_few_shot", "use_official_examples"),
)
"""Arguments with which the same instances are asked again, so those tasks are never pooled."""
_FOR_A_LETTER = 5
"""Tokens. A multiple-choice answer is cut there on purpose, so that is no limit reached."""
_WEIGHTED = "HELM weighs each instance by the number of its ratings"


class _Choice(NamedTuple):
    metric: str
    """Empty if the run measures nothing."""
    as_asked: bool
    by_item: list[str]
    guessed: bool


def recognises(source: Source, options: ReadOptions) -> bool:
    if source.name == _SPEC:
        return "adapter_spec" in source.first_keys and not _part(source, _STATS)
    return source.name in (_STATS, f"{_STATS}.gz")


def read(source: Source, options: ReadOptions) -> Reading:
    if source.name == _SPEC:
        spec = decode_file(source, RunSpec)
        lost = Unread(_model(spec), _task(spec))
        return Reading(empty_because=f"its HELM run has no {_STATS}", unread=(lost,))
    spec_file, state_file, totals_file = (_part(source, n) for n in (_SPEC, _STATE, "stats.json"))
    if spec_file is None:
        raise source.error(f"there is no {_SPEC} beside it", "Keep a HELM run's folder whole.")
    companions = tuple(part.path for part in (spec_file, state_file, totals_file) if part)
    spec = decode_file(spec_file, RunSpec)
    totals = decode_file(totals_file, list[Stat]) if totals_file else []
    totals = [stat for stat in totals if stat.name.perturbation is None and stat.mean is not None]
    choice, stats = _scores(source, spec, totals, options)
    if choice.metric not in choice.by_item and options.require_scores:
        return replace(_unscored(spec, choice, totals), companions=companions, owns_folder=True)
    states = decode_file(state_file, State).request_states if state_file else []
    asked = {
        (s.instance.id, s.train_trial_index): s for s in states if s.instance.perturbation is None
    }
    splits = _splits(stats, asked)
    main, metric = helm_metrics.main_split(_names(spec), splits), choice.metric
    launch = f"{spec.name} {source.sha256()} {state_file.sha256() if state_file else ''}"
    runs, figures, logprobs = [], [], logprobs_of(states)
    for split, own in splits.items():
        draws = _draws(spec, metric, own, asked, state_file or source, options.details)
        for draw in draws:
            draw.logprobs = logprobs.get((draw.item_id, draw.repeat))
        run = _run(spec, choice, draws, split, split == main, options.details)
        printed = _printed(totals, metric, split)
        if metric in _LENGTHS:
            figures += corpus.loss_figures(run.model, run.task, metric, printed)
            run = replace(run, headline_places=corpus.LOSS_PLACES)
            printed = corpus.as_loss(metric, printed)
        uneven = len({one.counts[metric] for one in own.values() if metric in one.counts}) > 1
        reducer = _WEIGHTED if uneven else None
        runs.append(replace(run, launch=f"{launch} {split}", headline=printed, reducer=reducer))
    return Reading(
        runs=tuple(runs),
        companions=companions,
        notes=tuple(_notes(_task(spec), choice, main, splits, states)),
        figures=tuple(figures),
        owns_folder=True,
    )


def _part(source: Source, name: str) -> Source | None:
    return source.beside(name) or source.beside(f"{name}.gz")


def _model(spec: RunSpec) -> str:
    return as_text(
        spec.adapter_spec.get("model") or spec.adapter_spec.get("model_deployment") or ""
    )


def _names(spec: RunSpec) -> list[str]:
    return [*(spec.groups or ()), spec.name.partition(":")[0]]


def _task(spec: RunSpec) -> str:
    scenario, _, arguments = spec.name.partition(":")
    kept = [one for one in arguments.split(",") if one and one.partition("=")[0] not in _OF_SYSTEM]
    return f"{scenario}:{','.join(kept)}" if kept else scenario


def _scores(
    source: Source, spec: RunSpec, totals: Sequence[Stat], options: ReadOptions
) -> tuple[_Choice, dict[Key, Stats]]:
    entries = [e for e in decode_file(source, list[InstanceStats]) if e.perturbation is None]
    names = dict.fromkeys(
        s.name.name for e in entries for s in e.stats if s.name.perturbation is None
    )
    by_item = sorted(names, key=helm_metrics.is_bookkeeping)
    by_item += [m for m, size in _LENGTHS.items() if {"logprob", size} <= names.keys()]
    overall = [stat.name.name for stat in totals]
    wanted = helm_metrics.main_metrics(_names(spec))
    if spec.adapter_spec.get("method") == "language_modeling":
        wanted.append("bits_per_byte")
    main = next((name for known in (by_item, overall) for name in wanted if name in known), None)
    default = main or helm_metrics.usual_metric(by_item) or helm_metrics.usual_metric(overall)
    metric, as_asked = choose([*by_item, *overall], options.metric)
    choice = _Choice(metric if as_asked else default or "", as_asked, by_item, not main)
    needed = ("logprob", _LENGTHS[choice.metric]) if choice.metric in _LENGTHS else [choice.metric]
    return choice, stats_of(entries, needed)


def _unscored(spec: RunSpec, choice: _Choice, totals: Sequence[Stat]) -> Reading:
    model, task = _model(spec), _task(spec)
    own = [stat for stat in totals if stat.name.name == choice.metric]
    main = helm_metrics.main_split(_names(spec), {stat.name.split or "" for stat in own})
    figures = [
        HarnessFigure(model, _part_of(task, stat, main), choice.metric, stat.mean or 0)
        for stat in sorted(own, key=lambda stat: stat.name.split != main)
    ]
    if figures:
        usual = helm_metrics.usual_metric(choice.by_item)
        why = corpus.no_mean(figures[0], [usual] if usual else [])
    else:
        remedy = (
            f"; --metric {choice.by_item[0]} compares one all the same" if choice.by_item else ""
        )
        why = f"its HELM run has no score, only bookkeeping such as counts and times{remedy}"
    return Reading(empty_because=why, unread=(Unread(model, task),), figures=tuple(figures))


def _part_of(task: str, stat: Stat, main: str) -> str:
    parts = {"split": stat.name.split != main and stat.name.split, "sub_split": stat.name.sub_split}
    said = [(name, value) for name, value in parts.items() if value]
    return variant_name(task, said) if said else task


def _splits(
    stats: Mapping[Key, Stats], asked: Mapping[Key, RequestState]
) -> dict[str, dict[Key, Stats]]:
    splits: dict[str, dict[Key, Stats]] = defaultdict(dict)
    for key in dict.fromkeys([*stats, *asked]):
        own = stats.get(key) or Stats()
        splits[(key in asked and asked[key].instance.split) or own.split][key] = own
    return splits


def _draws(
    spec: RunSpec,
    metric: str,
    stats: Mapping[Key, Stats],
    asked: Mapping[Key, RequestState],
    source: Source,
    details: bool,
) -> list[Draw]:
    scores = [own.mean(metric) for own in stats.values()]
    if metric in _LENGTHS:
        sums = ([own.sums.get(n) for own in stats.values()] for n in ("logprob", _LENGTHS[metric]))
        scores = corpus.losses(metric, *sums)
    method, most = as_text(spec.adapter_spec.get("method")), spec.adapter_spec.get("max_tokens")
    draws = []
    for (key, own), score in zip(stats.items(), scores, strict=True):
        draws.append(draw := draw_of(key, score, own, state := asked.get(key)))
        # Some hosts call any one-letter answer cut, however much room it had.
        letter = (draw.output_tokens or number(most) or 0) <= _FOR_A_LETTER
        if method == "language_modeling" or (letter and method.startswith("multiple_choice")):
            draw.finish_reason = None
        if state and draw.score == 0 and spec.annotators and jury_failed(state, source):
            draw.score, draw.failure_kind = None, "judge"
        if state and details:
            explain(draw, state, source)
    return draws


def _run(
    spec: RunSpec, choice: _Choice, draws: list[Draw], split: str, main: bool, details: bool
) -> Run:
    adapter, model, task = spec.adapter_spec, _model(spec), _task(spec)
    config = {name: value for name, value in adapter.items() if name not in _NOT_SETTINGS}
    if config.get("model_deployment") == model:  # older releases leave it out
        del config["model_deployment"]
    group = _group(spec) if main else None
    return Run(
        model=model,
        model_guessed=not model,
        task=task if main else variant_name(task, [("split", split)]),
        rows=rows_of(draws, details),
        launch="",
        metric=choice.metric,
        metrics=choice.by_item,
        as_asked=choice.as_asked,
        settings=settings_of(config),
        data=settings_of({**_data(spec), "split": split}),
        started=max((draw.collected_at for draw in draws if draw.collected_at), default=None),
        temperature=number(adapter.get("temperature")),
        greedy=is_greedy(adapter),
        marks_replays=True,
        secrets=secrets_in([adapter, spec.scenario_spec, spec.annotators]),
        higher_is_better=helm_metrics.direction(choice.metric),
        group=group,
        weight=1 if group else None,
    )


def _group(spec: RunSpec) -> str | None:
    """A leaderboard's score is the plain mean of a scenario's subjects, all asked in one way."""
    if not spec.groups or ":" not in _task(spec):
        return None
    ways = [one for one in re.split("[:,]", spec.name) if one.partition("=")[0] in _OF_METHOD]
    return f"{spec.groups[0]}:{','.join(ways)}" if ways else spec.groups[0]


def _data(spec: RunSpec) -> Config:
    scenario = mapping(spec.scenario_spec)
    kind = as_text(scenario.get("class_name") or "").rpartition(".")[2]  # its module may move
    return {**last_part(mapping(scenario.get("args"))), "scenario": kind, "grader": spec.annotators}


def _printed(totals: Sequence[Stat], metric: str, split: str) -> float | None:
    """HELM gives none for a split that has sub-splits, only one for each of those."""
    own = [s for s in totals if s.name.name == metric and split in ("", s.name.split or split)]
    return number(own[0].mean) if len(own) == 1 else None


def _notes(
    task: str,
    choice: _Choice,
    main: str,
    splits: Mapping[str, Mapping[Key, Stats]],
    states: Sequence[RequestState],
) -> list[str]:
    notes = corpus.loss_notes(task, choice.metric) if choice.metric in _LENGTHS else []
    if choice.guessed and choice.metric and not choice.as_asked:
        scenario = task.partition(":")[0]
        notes.append(f"HELM's main metric for {scenario} is not known, so {choice.metric} is used.")
    if len(splits) > 1:
        notes.append(f"HELM scores each split apart. A task is its {main} split, unless it says.")
    if any(trial for own in splits.values() for _, trial in own):
        notes.append(
            f"{task}: each train trial is a draw. Trials have different few-shot examples, "
            "so their noise is from the prompt as well as from sampling."
        )
    if any(state.instance.perturbation is not None for state in states):
        notes.append(f"{task}: perturbed instances are left out.")
    return notes
