"""Terminal-Bench: a run's `results.json`, with `run_metadata.json`. Each attempt is a draw."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from limen.document.failures import FailureKind
from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.decoding import Fields, as_text, decode_file, has_keys, mapping
from limen.readers.harness.settings import last_part, number, secrets_in, settings_of
from limen.readers.harness.values import count
from limen.readers.source import Source
from limen.table.runs import Draw, Run, rows_of, utc_time
from limen.table.sampling import is_greedy

Config = dict[str, Any]
_METRIC = "is_resolved"
_USUAL_DATA = "terminal-bench-core"
# The tests run even after these, so the trial may have a verdict that says nothing of the model.
_BROKEN = ("agent_installation_failed", "unknown_agent_error")
_LIMITS = ("agent_timeout", "context_length_exceeded", "output_length_exceeded")
_UNGRADED = ("parse_error", "test_timeout")
_NUMBERED = re.compile(
    r"(?!(?:agent|config|exp|experiment|model|prompt|system|variant|version)[-_]\d)(.+?)[-_](\d{1,2})"
)
_NOT_SETTINGS = (
    *("run_id", "uuid", "username", "commit_hash", "s3_bucket", "accuracy", "pass_at_k"),
    *("task_ids", "exclude_task_ids", "n_tasks", "n_attempts", "no_rebuild", "cleanup"),
    *("dataset_name", "dataset_path", "dataset_version", "dataset_size", "livestream"),
    *("agent_name", "agent_kwargs", "model_name"),
)


class _Trial(Fields):
    trial_name: str
    task_id: str
    is_resolved: bool | None
    id: str = ""
    instruction: str | None = None
    failure_mode: str = ""
    parser_results: Any = None
    total_input_tokens: Any = None
    total_output_tokens: Any = None
    trial_started_at: str | None = None
    agent_started_at: str | None = None
    agent_ended_at: str | None = None


class _Results(Fields):
    results: list[_Trial]
    accuracy: float | None = None


def recognises(source: Source, options: ReadOptions) -> bool:
    if source.name == "results.json" and source.beside("run_metadata.json"):
        return True
    return has_keys(source, "trial_name", "task_id", "instruction", "is_resolved")


def read(source: Source, options: ReadOptions) -> Reading:
    whole = "trial_name" not in source.first_keys
    if not whole and not source.named and source.beside("../../results.json"):
        return Reading(empty_because="its trial is in the run's own results.json", unread=())
    log = decode_file(source, _Results) if whole else _Results([decode_file(source, _Trial)])
    if not log.results:
        return Reading()
    up = "" if whole else "../../"
    files = [source.beside(up + name) for name in ("run_metadata.json", "tb.lock")]
    about, lock = (decode_file(one, Config) if one else {} for one in files)
    seen, arguments = Counter[str](), mapping(about.get("agent_kwargs"))
    draws = [_draw(trial, seen, options.details) for trial in log.results]
    planned = (count(about.get("dataset_size")) or 0) * (count(about.get("n_attempts")) or 1)
    config = {**about, **_time_limits(lock), **arguments}
    data = about.get("dataset_name") or last_part(about.get("dataset_path"))
    agent, model = about.get("agent_name"), about.get("model_name") or arguments.get("model_name")
    run = Run(
        model=" / ".join(as_text(part) for part in (agent, model) if part),
        model_guessed=not model,
        folders=_folders(source, whole),
        task=as_text(data or _USUAL_DATA),
        rows=rows_of(draws, options.details) if whole else draws,
        launch=min(trial.id for trial in log.results) or source.sha256(),
        metric=_METRIC,
        metrics=(_METRIC,),
        as_asked=options.metric == _METRIC,
        settings=settings_of({k: v for k, v in config.items() if k not in _NOT_SETTINGS}),
        data=settings_of({"dataset_version": about.get("dataset_version")}),
        started=min((draw.collected_at for draw in draws if draw.collected_at), default=None),
        greedy=is_greedy(arguments),
        headline=log.accuracy,
        unfinished=f"{len(draws):,} of {planned:,} trials"
        if whole and len(draws) < planned
        else None,
        secrets=secrets_in([about, lock]),
        run_id=as_text(about["run_id"]) if about.get("run_id") else None,
    )
    warnings = []
    if not data:
        warnings.append(
            f"A Terminal-Bench run that does not name its data set is taken to be on {_USUAL_DATA}."
            " Its run_metadata.json, kept beside it, would say."
        )
    companions = tuple(one.path for one in files if one)
    return Reading(
        runs=(run,),
        companions=companions,
        warnings=tuple(warnings),
        owns_folder=bool(about) or not whole,
    )


def _folders(source: Source, whole: bool) -> tuple[str, ...]:
    """Submissions number their runs as `opus_1`, `opus_2`. Versions seldom start from 1."""
    *above, own = (source.folders if whole else source.folders[:-2]) or ("",)
    if not (above and (found := _NUMBERED.fullmatch(own))):
        return (*above, own)
    parent = Source(source.folder + ("../" if whole else "../../../"))
    others = list(filter(None, map(_NUMBERED.fullmatch, parent.neighbours())))
    numbers = sorted(int(one[2]) for one in others if one[1] == found[1])
    if len(numbers) < 2 or numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers):
        return (*above, own)
    return tuple(above) if len(numbers) == len(others) else (*above, found[1])


def _time_limits(lock: Config) -> Config:
    """Only the lock file has them. The default is left out, so that a run without one matches."""
    limits = {k: v for k, v in mapping(lock.get("run_config")).items() if "timeout" in k}
    return {k: v for k, v in limits.items() if (k, number(v)) != ("global_timeout_multiplier", 1)}


def _draw(trial: _Trial, seen: Counter[str], details: bool) -> Draw:
    seen[trial.task_id] += 1
    attempt = re.search(r"\.(\d{1,6})-of-\d+\b", trial.trial_name)
    kind = _failure(trial)
    draw = Draw(
        trial.task_id,
        int(attempt[1]) if attempt else seen[trial.task_id],
        score=None if kind in ("judge", "infrastructure") else float(bool(trial.is_resolved)),
        content=trial.instruction or None,
        collected_at=utc_time(trial.trial_started_at),
        failure_kind=kind,
        response_id=trial.id or None,
        finish_reason=trial.failure_mode if trial.failure_mode in _LIMITS else None,
        input_tokens=count(trial.total_input_tokens) or None,  # 0 where the agent does not count
        output_tokens=count(trial.total_output_tokens) or None,
        latency=_seconds(utc_time(trial.agent_started_at), utc_time(trial.agent_ended_at)),
    )
    if details:
        tests = mapping(trial.parser_results).items()
        draw.prompt, draw.error = (
            trial.instruction,
            trial.failure_mode if draw.score is None else None,
        )
        draw.explanation = (
            "; ".join(f"{name} {how}" for name, how in tests if how != "passed") or None
        )
    return draw


def _failure(trial: _Trial) -> FailureKind | None:
    mode = trial.failure_mode
    if trial.is_resolved or mode == "fatal_llm_parse_error":
        return None
    if mode in _LIMITS:
        return "limit"
    if trial.is_resolved is None:
        return "judge" if mode in _UNGRADED else "infrastructure"
    return "infrastructure" if mode in _BROKEN else None


def _seconds(start: str | None, end: str | None) -> float | None:
    if start is None or end is None:
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
