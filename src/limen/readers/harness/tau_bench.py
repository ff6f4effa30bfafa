"""tau-bench: a list of trials. Only the file's name says which model was run, and how."""

import re
from typing import Any

from msgspec import Raw, field
from msgspec.structs import asdict

from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.decoding import Fields, Ordinal, as_text, decode_file, mapping
from limen.readers.harness.settings import settings_of
from limen.readers.harness.values import detail, error_line
from limen.readers.signals import add_turns
from limen.readers.source import Source
from limen.table.runs import Draw, Run, rows_of
from limen.table.sampling import is_greedy

_CHECKPOINT = re.compile(
    r"(?P<strategy>tool-calling|act|react|few-shot)-(?P<model>.+)-(?P<temperature>\d+(?:\.\d+)?)"
    r"_range_\d+--?\d+_user-(?P<user>.+?)(?:_(?P<time>\d{10}).*)?$"
)
_DOMAIN = re.compile(r"# (airline|retail) agent policy", re.IGNORECASE)
_TOO_LONG = re.compile(r"ContextWindowExceeded|context_length_exceeded|maximum context length")


class _Turn(Fields):
    role: str = ""
    content: Any = None
    tool_calls: Any = None
    reasoning_content: Any = None


class _Task(Fields):
    instruction: Any = None


class _Info(Fields):
    error: Any = None
    task: _Task | None = None
    reward_info: Raw = Raw()
    """null if the agent used up its steps before it was graded."""


class _Trial(Fields):
    task_id: int | str
    reward: float | None
    trial: Ordinal = 0
    info: _Info = field(default_factory=_Info)
    traj: list[_Turn] = field(default_factory=list)


class _FullTrial(Fields):
    info: Any = None


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = set(source.first_keys)
    listed = source.head.lstrip().startswith(b"[")
    return listed and {"task_id", "reward"} <= keys and bool({"info", "traj"} & keys)


def read(source: Source, options: ReadOptions) -> Reading:
    trials = decode_file(source, list[_Trial])
    policy = next((str(trial.traj[0].content) for trial in trials if trial.traj), "")
    domain = found[1].lower() if (found := _DOMAIN.search(policy)) else None
    stem = source.stem
    # A user model with a / in its name makes a folder of the name's first part.
    whole = f"{source.folders[-1]}/{stem}" if source.folders else stem
    named = _CHECKPOINT.match(stem) or _CHECKPOINT.match(whole)
    config = named.groupdict() if named else {}
    model = config.pop("model", None) or re.sub(rf"[-_]{domain}(?![a-z]).*", "", stem)
    time, temperature = config.pop("time", None), float(config["temperature"]) if named else None
    rules = policy.partition("\n\nExample 1:")[0]  # few-shot examples are drawn for each task
    draws = list(map(_draw, trials))
    if options.details:
        for draw, trial in zip(draws, decode_file(source, list[_FullTrial]), strict=True):
            _explain(draw, trial)
    run = Run(
        model=model,
        model_guessed=not named and model == stem,
        task=domain or "tau-bench",
        rows=rows_of(draws, options.details),
        launch=f"{config.get('strategy')} {temperature} {source.sha256()}",
        metric="reward",
        metrics=("reward",),
        as_asked=options.metric == "reward",
        settings=settings_of({**config, "temperature": temperature, "system": {"prompt": rules}}),
        temperature=temperature,
        greedy=is_greedy({"temperature": temperature}),
        headline=sum(trial.reward or 0 for trial in trials) / len(trials) if trials else None,
        run_id=time,
    )
    return Reading(runs=(run,))


def _draw(trial: _Trial) -> Draw:
    draw, info = Draw(str(trial.task_id), trial.trial), trial.info
    if info.error is not None:  # the harness writes a reward of 0
        too_long = _TOO_LONG.search(as_text(info.error))
        draw.score, draw.failure_kind = (0.0, "limit") if too_long else (None, "infrastructure")
        return draw
    draw.score = trial.reward
    add_turns(draw, [asdict(one) for one in trial.traj if one.role == "assistant"])
    if info.task and info.task.instruction:  # the splits number their tasks alike
        draw.content = as_text(info.task.instruction)
    if info.reward_info == Raw(b"null"):
        draw.failure_kind, draw.finish_reason = "limit", "max_steps"
    return draw


def _explain(draw: Draw, trial: _FullTrial) -> None:
    info = mapping(trial.info)
    task = mapping(info.get("task"))
    draw.prompt, draw.error = draw.content, error_line(info.get("error"))
    draw.target = detail({k: task[k] for k in ("actions", "outputs") if task.get(k)})
    draw.explanation = detail(mapping(info.get("reward_info")).get("info"))
