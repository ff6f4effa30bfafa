"""The records in a HELM run's folder."""

from typing import Any

from msgspec import Raw, field

from limen.readers.decoding import Fields, Ordinal

Config = dict[str, Any]


class StatName(Fields):
    name: str
    split: str | None = None
    sub_split: str | None = None
    perturbation: Any = None


class Stat(Fields):
    name: StatName
    mean: float | None = None
    count: Ordinal = 1


class InstanceStats(Fields):
    instance_id: str
    train_trial_index: Ordinal
    stats: list[Stat]
    perturbation: Any = None


class RunSpec(Fields):
    name: str
    adapter_spec: Config
    scenario_spec: Config | None = None
    annotators: Any = None
    groups: list[str] | None = None


class Passage(Fields):
    text: str = ""


class Reference(Fields):
    output: Passage
    tags: list[str] = field(default_factory=list)


class Instance(Fields):
    id: str
    input: Passage
    references: list[Reference] = field(default_factory=list)
    split: str | None = None
    sub_split: str | None = None
    perturbation: Any = None


class Request(Fields):
    prompt: str = ""
    echo_prompt: bool = False


class Completion(Passage):
    logprob: float | None = None
    finish_reason: Any = None
    thinking: Any = None


class RequestResult(Fields):
    success: bool = True
    completions: list[Completion] = field(default_factory=list)
    cached: bool = False
    request_datetime: float | None = None
    request_time: float | None = None
    error: Any = None


class RequestState(Fields):
    instance: Instance
    train_trial_index: Ordinal
    request: Request
    result: RequestResult | None = None
    request_mode: str | None = None
    annotations: Raw = Raw()
    """Decoded only where needed, since it holds each judge's whole prompt."""


class State(Fields):
    request_states: list[RequestState]
