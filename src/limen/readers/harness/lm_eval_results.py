"""lm-eval's results file: a run's configuration, its printed scores and its groups."""

import math
import re
from collections.abc import Iterator
from typing import Any

from msgspec import field

from limen.readers.decoding import Fields, as_text, mapping
from limen.readers.harness.settings import last_part, number
from limen.readers.harness.values import without
from limen.table.sampling import is_greedy

Config = dict[str, Any]
_NAMING = ("peft", "delta", "pretrained", "model", "path", "engine")
"""The arguments that lm-eval takes a model's name from, in its own order."""
_SENDS_ONLY_TEMPERATURE = re.compile(r"completions|anthropic|litellm")
"""These back ends drop `do_sample`."""
_FORCED_TO_1 = r"o[134]|5"
"""Some releases set the temperature to 1 for any OpenAI model whose name holds this."""
_OF_DATA = ("dataset_path", "dataset_name", "dataset_kwargs", "test_split", "validation_split")
# Names and item selection, and the parts that are taken up one by one below.
_NOT_SETTINGS = frozenset(
    (
        *("task", "task_alias", "tag", "group", "group_alias", "metadata", "unsafe_code"),
        *("model", "model_args", "gen_kwargs", "limit", "samples", "bootstrap_iters"),
        *("metric_list", "filter_list", "generation_kwargs", "fewshot_config", *_OF_DATA),
    )
)


class Results(Fields):
    results: dict[str, Config]
    configs: dict[str, Config] = field(default_factory=dict)
    config: Config = field(default_factory=dict)
    group_subtasks: dict[str, list[str]] = field(default_factory=dict)
    versions: Config = field(default_factory=dict)
    higher_is_better: Config | None = None
    sizes: dict[str, Config] = field(default_factory=dict, name="n-samples")
    date: float | str | None = None
    model_name: str | None = None
    system_instruction: str | None = None
    chat_template_sha: str | None = None
    fewshot_as_multiturn: bool | None = None

    @property
    def model_args(self) -> Config:
        given = self.config.get("model_args")
        return _arguments(given)

    @property
    def model(self) -> str | None:
        """Releases before 0.4.3 give no name of their own."""
        names = (self.model_args.get(name) for name in _NAMING)
        return self.model_name or next((as_text(name) for name in names if name), None)

    def size(self, task: str) -> float:
        return number(self.sizes.get(task, {}).get("effective")) or 0

    def declared(self, task: str, listed: str, **named: str) -> Config:
        """The entry of `metric_list` or `filter_list` that has this name."""
        entries = self.configs.get(task, {}).get(listed)
        own = map(mapping, entries if isinstance(entries, list) else ())
        return next((one for one in own if named.items() <= one.items()), {})

    def direction(self, task: str, metric: str) -> bool | None:
        recorded = mapping(mapping(self.higher_is_better).get(task)).get(metric)
        said = recorded, self.declared(task, "metric_list", metric=metric).get("higher_is_better")
        return next((one for one in said if isinstance(one, bool)), None)


def system_config(log: Results, task: str) -> Config:
    of_task, model = log.configs[task], log.model
    shots = of_task.get("num_fewshot") or 0
    return {
        **{k: v for k, v in (log.config | of_task).items() if k not in _NOT_SETTINGS},
        **{k: v for k, v in log.model_args.items() if k not in _NAMING or as_text(v) != model},
        **mapping(of_task.get("generation_kwargs")),
        "backend": log.config.get("model"),
        "num_fewshot": shots,
        "system_instruction": log.system_instruction,
        "chat_template": log.chat_template_sha,
        "fewshot": {
            **mapping(shots and of_task.get("fewshot_config")),
            "multiturn": bool(log.fewshot_as_multiturn and shots) or None,
        },
    }


def decodes_greedily(log: Results, task: str, request: Config) -> bool | None:
    """`request` is what a sample was asked with: `--gen_kwargs` laid over the task's own."""
    given = log.config.get("gen_kwargs")
    of_task = mapping(log.configs.get(task, {}).get("generation_kwargs"))
    config = request or of_task | _arguments(given)
    backend = as_text(log.config.get("model") or "")
    if not config:
        return None
    if backend.endswith("openai-chat-completions") and re.search(_FORCED_TO_1, log.model or ""):
        return None
    if _SENDS_ONLY_TEMPERATURE.search(backend):
        config = {"temperature": 0} | without(config, ["do_sample"])
    elif "do_sample" not in config:
        config = {"temperature": 0} | config
    return is_greedy(config, obeys_do_sample=backend.startswith(("hf", "huggingface")))


def task_config(log: Results, task: str, metric: str) -> Config:
    of_task, (name, _, chosen) = log.configs[task], metric.partition(",")
    entry = log.declared(task, "metric_list", metric=name)
    options = {k: v for k, v in entry.items() if k not in ("aggregation", "higher_is_better")}
    steps = log.declared(task, "filter_list", name=chosen).get("filter")
    version = log.versions.get(task, mapping(of_task.get("metadata")).get("version"))
    return {
        **{key: last_part(of_task.get(key)) for key in _OF_DATA},
        "version": _typed(version) if isinstance(version, str) else version,
        "filter": [steps] if steps and steps != [{"function": "take_first"}] else "none",
        "metric_options": [options],
    }


def group_of(log: Results, task: str) -> tuple[str | None, float | None]:
    """The outermost group that holds the task, and its weight there unless that is its size."""
    parents = {member: group for group, members in log.group_subtasks.items() for member in members}
    group = task
    while group in parents:
        group = parents.pop(group)
    if group == task:  # releases before 0.4.2 name only the nearest, and weigh by size
        nearest = log.configs.get(task, {}).get("group")
        return nearest if isinstance(nearest, str) and nearest in log.results else None, None
    return group, _shares(log, group, ())[task] if _is_reweighted(log, group) else None


def _is_reweighted(log: Results, group: str) -> bool:
    """The log does not say how a group is weighted, but its score shows it."""
    shares = _shares(log, group, ())
    return not _gives_score(log, group, _by_size(log, shares)) and _gives_score(log, group, shares)


def _shares(log: Results, name: str, above: tuple[str, ...]) -> dict[str, float]:
    """Each task's share of a group's score: by size, equal by task, or equal by member."""
    members = [one for one in log.group_subtasks.get(name, ()) if one not in (name, *above)]
    inner = [_shares(log, member, (*above, name)) for member in members]
    nested = {task: share / len(inner) for own in inner for task, share in own.items()}
    if not nested:
        return {name: 1.0}
    ways = _by_size(log, nested), dict.fromkeys(nested, 1 / len(nested)), nested
    return next((way for way in ways if _gives_score(log, name, way)), ways[0] or nested)


def _by_size(log: Results, tasks: dict[str, float]) -> dict[str, float]:
    total = sum(map(log.size, tasks))
    return {task: log.size(task) / total for task in tasks} if total else {}


def _gives_score(log: Results, group: str, shares: dict[str, float]) -> bool:
    checks = list(_score_pairs(log, group, shares))
    return bool(checks) and all(math.isclose(a, b, abs_tol=1e-9) for a, b in checks)


def _score_pairs(
    log: Results, group: str, shares: dict[str, float]
) -> Iterator[tuple[float, float]]:
    for metric, value in log.results.get(group, {}).items():
        scores = {task: number(log.results.get(task, {}).get(metric)) for task in shares}
        printed = number(value) if "," in metric and "_stderr," not in metric else None
        if printed is not None and scores and None not in scores.values():
            yield printed, sum(shares[task] * (score or 0) for task, score in scores.items())


def _arguments(given: object) -> Config:
    """Older releases keep them as they were typed."""
    if not isinstance(given, str):
        return mapping(given)
    pairs = (one.partition("=") for one in given.split(","))
    return {name.strip(): _typed(value) for name, _, value in pairs}


def _typed(text: str) -> Any:
    """A value of `--model_args` as newer releases store it."""
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)
