"""Harbor: each trial's `result.json`, or a job's if it holds the trials. Each trial is a draw."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec import field, json

from limen.document.failures import FailureKind
from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.decoding import Fields, as_text, decode_file, mapping
from limen.readers.harness.settings import choose, first_line, number, secrets_in, settings_of
from limen.readers.source import Source
from limen.table.runs import Draw, Run, utc_time
from limen.table.sampling import is_greedy

_OF_THE_TRIAL = (
    "task",
    "trial_name",
    "trials_dir",
    "job_id",
    "source_trial",
    "artifacts",
    "schema_version",
)
_HARMLESS = ("name", "model_name", "force_build", "delete", "stream", "suppress_override_warnings")
_LIMIT = re.compile(r"AgentTimeoutError|(Context|Output)\w+ExceededError")
_JUDGE = re.compile(r"Verifier|RewardFile|AddTestsDir|DownloadVerifierDir")
_OUTAGE = re.compile(r"(Unknown)?Api|Network|AgentAuthentication|ModelNotFound")
"""After these the verifier still runs. Older releases do not mark its reward as invalid."""


class _Model(Fields):
    name: str
    provider: str | None = None


class _Agent(Fields):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _Verifier(Fields):
    rewards: dict[str, float | None] | None = None


class _Exception(Fields):
    exception_type: str = ""


class _Usage(Fields):
    n_input_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _Timing(Fields):
    started_at: str | None = None
    finished_at: str | None = None


class _Trial(Fields):
    id: str
    task_name: str
    agent_info: _Agent
    source: str | None = None
    task_checksum: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    verifier_result: _Verifier | None = None
    started_at: str | None = None
    reward_valid: bool | None = None
    exception_info: _Exception | None = None
    agent_result: _Usage | None = None
    agent_execution: _Timing | None = None


class _Job(Fields):
    finished_at: str | None = None
    trial_results: list[_Trial] = field(default_factory=list)


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = set(source.first_keys)
    if {"task_name", "trial_name", "trial_uri"} <= keys or {"n_total_trials", "stats"} <= keys:
        return True
    return source.name == "result.json" and source.beside("trial.log") is not None


def read(source: Source, options: ReadOptions) -> Reading:
    if "n_total_trials" not in source.first_keys:
        run = _run(decode_file(source, _Trial), options)
        return Reading(runs=(run,), owns_folder=source.name == "result.json")
    job = decode_file(source, _Job)
    warning = f"The job of {source.shown} did not finish. Its finished trials are used."
    return Reading(
        runs=tuple(_run(trial, options) for trial in job.trial_results),
        warnings=() if job.finished_at else (warning,),
        empty_because="it is a job's summary; each trial's result.json holds the draws",
        unread=(),
    )


def _run(trial: _Trial, options: ReadOptions) -> Run:
    rewards = (trial.verifier_result or _Verifier()).rewards or {}
    metric, as_asked = choose(list(rewards), options.metric, "reward")
    agent, config = trial.agent_info, trial.config
    info, declared = agent.model_info, mapping(config.get("agent")).get("model_name")
    model = (
        "/".join(filter(None, (info.provider, info.name)))
        if info
        else declared and as_text(declared)
    )
    original = mapping(config.get("source_trial"))
    regraded = original.get("trial_id") if original.get("action", "regrade") == "regrade" else None
    settings, secrets = _system(
        json.encode({k: config[k] for k in config if k not in _OF_THE_TRIAL})
    )
    return Run(
        model=" / ".join(filter(None, (agent.name, model))),
        model_guessed=not model,
        task=trial.source or "harbor",
        rows=[_draw(trial, number(rewards.get(metric)), options.details)],
        launch=trial.id,
        regrades=as_text(regraded) if regraded else None,
        metric=metric,
        metrics=list(rewards),
        as_asked=as_asked,
        settings=settings,
        greedy=is_greedy(mapping(mapping(config.get("agent")).get("kwargs"))),
        started=utc_time(trial.started_at),
        secrets=secrets + secrets_in(config.get("task")),
        run_id=as_text(config["job_id"]) if config.get("job_id") else None,
    )


@lru_cache(256)
def _system(encoded: bytes) -> tuple[dict[str, str], list[str]]:
    """Its settings and its secrets. A job's thousands of trials share them."""
    config = json.decode(encoded)
    agent, environment = (
        {
            name: value
            for name, value in mapping(config.pop(part, None)).items()
            if name not in _HARMLESS
        }
        for part in ("agent", "environment")
    )
    own = {"time_multiplier": config.pop("timeout_multiplier", None), "environment": environment}
    whole = config | own | mapping(agent.pop("kwargs", None)) | agent
    return settings_of(whole), secrets_in(whole)


def _draw(trial: _Trial, reward: float | None, details: bool) -> Draw:
    """A trial that timed out but was then verified has a reward. One without is an error."""
    error, usage = trial.exception_info or _Exception(), trial.agent_result or _Usage()
    outage = trial.reward_valid is None and not reward and _OUTAGE.match(error.exception_type)
    version = trial.agent_info.version
    return Draw(
        trial.task_name,
        score=None if outage or trial.reward_valid is False else reward,
        content=trial.task_checksum,
        # Agents are installed at their latest release, so this can change as a served model does.
        model_version=None if version in (None, "unknown") else f"agent {version}",
        failure_kind=_kind(error.exception_type),
        input_tokens=usage.n_input_tokens,
        output_tokens=usage.n_output_tokens,
        cost=usage.cost_usd,
        latency=_seconds(trial.agent_execution),
        error=first_line(error.exception_type) if details else None,
    )


def _kind(error: str) -> FailureKind | None:
    if not error or error == "AgentSafetyRefusalError":
        return None
    return "limit" if _LIMIT.match(error) else "judge" if _JUDGE.match(error) else "infrastructure"


def _seconds(timing: _Timing | None) -> float | None:
    ends = [utc_time(timing.started_at), utc_time(timing.finished_at)] if timing else []
    times = [datetime.fromisoformat(end) for end in ends if end]
    return (times[1] - times[0]).total_seconds() if times[1:] else None
