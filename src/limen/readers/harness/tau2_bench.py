"""tau2-bench: a results file with its simulations, inside it or in `simulations/` beside it."""

from collections import Counter
from typing import Any

from msgspec import field
from msgspec.structs import asdict

from limen.document.failures import FailureKind
from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import Fields, Ordinal, as_text, decode_file, has_keys, mapping
from limen.readers.harness.nearby import names_in
from limen.readers.harness.settings import first_line, number, secrets_in, settings_of, short_hash
from limen.readers.harness.values import count, detail, response_id, string, without
from limen.readers.signals import Message, add_turns
from limen.readers.source import Source
from limen.table.runs import Draw, Run, rows_of, utc_time
from limen.table.sampling import is_greedy

# Any other ending is the agent's own doing. A `user_error` is the simulator's.
_ENDINGS: dict[str, FailureKind] = {
    **dict.fromkeys(("max_steps", "timeout", "context_window_exceeded"), "limit"),
    **dict.fromkeys(("infrastructure_error", "unexpected_error", "user_error"), "infrastructure"),
    "too_many_errors": "limit",
}
_NOT_SETTINGS = ("git_commit", "num_trials", "agent_info", "user_info", "environment_info")
_OF_A_PLAYER = ("llm", "llm_args", "implementation")
_OF_A_TASK = ("user_scenario", "ticket", "initial_state", "evaluation_criteria")


class _Thought(Fields):
    reasoning_content: Any = None


class _Choice(Fields):
    message: _Thought | None = None


class _Raw(_Choice):
    """The provider's whole response or, in older releases, its first choice."""

    model: Any = None
    choices: list[_Choice] | None = None


class _Message(Fields):
    role: str = ""
    content: Any = None
    tool_calls: Any = None
    usage: dict[str, Any] | None = None
    raw_data: _Raw | None = None

    def as_turn(self) -> Message:
        raw = self.raw_data or _Raw()
        thought = (raw.choices or [raw])[0].message or _Thought()
        return asdict(thought) | {"content": self.content, "tool_calls": self.tool_calls}


class _Simulation(Fields):
    task_id: int | str
    id: str = ""
    trial: Ordinal | None = None
    start_time: str | None = None
    duration: float | None = None
    termination_reason: str | None = None
    agent_cost: float | None = None
    reward_info: dict[str, Any] | None = None
    messages: list[_Message] | None = None
    info: dict[str, Any] | None = None


class _Results(Fields):
    info: dict[str, Any]
    timestamp: str | None = None
    tasks: list[dict[str, Any]] = field(default_factory=list)
    simulations: list[_Simulation] = field(default_factory=list)


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = source.first_keys
    if "simulations" in keys and "tasks" in keys:
        return has_keys(source, "termination_reason") or has_keys(source, "agent_info")
    return "info" in keys and has_keys(source, "num_trials", "user_info")


def read(source: Source, options: ReadOptions) -> Reading:
    log = decode_file(source, _Results)
    names = [] if log.simulations else names_in(source, "simulations")
    found = (source.beside(f"simulations/{name}") for name in names if ".json" in name)
    parts = [part for part in found if part]
    simulations = log.simulations or [decode_file(part, _Simulation) for part in parts]
    agent = mapping(log.info.get("agent_info"))
    domain = string(mapping(log.info.get("environment_info")).get("domain_name"))
    model, task = string(agent.get("llm")), domain or "tau2-bench"
    if not simulations:
        return Reading(empty_because="it holds no simulations", unread=(Unread(model, task),))
    config = _config(log.info)
    settings = settings_of(config)
    tasks = {as_text(one.get("id")): one for one in log.tasks}
    draws = [_draw(one, tasks, options.details) for one in simulations]
    if len({(draw.item_id, draw.repeat) for draw in draws}) < len(draws):  # joined by hand
        seen = Counter[str]()
        for draw in draws:
            draw.repeat = seen[draw.item_id]
            seen[draw.item_id] += 1
    planned = len(tasks) * (number(log.info.get("num_trials")) or 0)
    run = Run(
        model=model or source.stem,
        model_guessed=not model,
        task=task,
        rows=rows_of(draws, options.details),
        launch=short_hash([log.timestamp, task, settings, sorted(s.id for s in simulations)], 32),
        metric="reward",
        metrics=("reward",),
        as_asked=options.metric == "reward",
        settings=settings,
        started=utc_time(log.timestamp),
        temperature=number(config.get("temperature")),
        greedy=is_greedy(config),
        unfinished=f"{len(draws):,} of {planned:,.0f} trials" if len(draws) < planned else None,
        secrets=secrets_in(log.info),
    )
    tool_log = source.beside(f"{source.stem}_enhanced_logs.json")  # tau2-enhanced writes one
    return Reading(runs=(run,), companions=tuple(one.path for one in (*parts, tool_log) if one))


def _config(info: dict[str, Any]) -> dict[str, Any]:
    """The simulated user is half of every conversation, so it is part of the system."""
    agent, user = mapping(info.get("agent_info")), mapping(info.get("user_info"))
    return {
        **without(info, _NOT_SETTINGS),
        **without(mapping(info.get("environment_info")), ["domain_name"]),
        **mapping(agent.get("llm_args")),
        "agent": without(agent, _OF_A_PLAYER),
        "agent_type": agent.get("implementation"),
        "user": without(user, _OF_A_PLAYER) | mapping(user.get("llm_args")),
        "user_type": user.get("implementation"),
        "user_model": user.get("llm"),
    }


def _draw(one: _Simulation, tasks: dict[str, Any], details: bool) -> Draw:
    task, graded = tasks.get(str(one.task_id), {}), one.reward_info or {}
    turns = [turn for turn in one.messages or () if turn.role == "assistant"]
    kind, reward = _ENDINGS.get(one.termination_reason or ""), number(graded.get("reward"))
    asked = _filled({name: task.get(name) for name in _OF_A_TASK})
    draw = Draw(
        str(one.task_id),
        one.trial or 0,
        score=None if kind == "infrastructure" else reward,
        model_version=next((string(t.raw_data.model) for t in turns[::-1] if t.raw_data), None),
        content=as_text(asked) if asked else None,
        collected_at=utc_time(one.start_time),
        failure_kind="judge" if reward is None and kind != "infrastructure" else kind,
        response_id=response_id(one.id, one.start_time),
        item_name=first_line(string(mapping(task.get("description")).get("purpose")) or ""),
        finish_reason=one.termination_reason,
        input_tokens=count([(turn.usage or {}).get("prompt_tokens") for turn in turns]),
        output_tokens=count([(turn.usage or {}).get("completion_tokens") for turn in turns]),
        cost=one.agent_cost,
        latency=one.duration,
    )
    if kind != "infrastructure":
        add_turns(draw, [turn.as_turn() for turn in turns])
    if details:
        draw.prompt = detail(asked.get("user_scenario") or asked.get("ticket"))
        draw.target = detail(asked.get("evaluation_criteria"))
        draw.explanation = detail(_filled(without(graded, ["reward"])))
        draw.error = first_line(string((one.info or {}).get("error")) or "")
    return draw


def _filled(node: Any) -> Any:
    """Each release adds empty fields, which change no task."""
    if isinstance(node, dict):
        pairs = ((name, _filled(value)) for name, value in node.items())
        return {name: value for name, value in pairs if value not in (None, [], {})}
    return list(map(_filled, node)) if isinstance(node, list) else node
