"""A HELM instance's stats and request, as a draw."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from limen.readers.decoding import as_text, decode, mapping
from limen.readers.harness.helm_log import InstanceStats, RequestResult, RequestState
from limen.readers.harness.settings import number
from limen.readers.harness.values import count, detail, error_line
from limen.readers.signals import logprobs_text
from limen.readers.source import Source
from limen.table.passages import passage_in
from limen.table.runs import Draw, digest, utc_time

Key = tuple[str, int]
"""An instance and a train trial."""
_OF_REQUEST = (
    "num_prompt_tokens",
    "num_output_tokens",
    "inference_runtime",
    "finish_reason_length",
)
_REASONS = re.compile(r"(.*_)?(reasoning|explanation)")


@dataclass(slots=True)
class Stats:
    """Of one instance. A long document has a record for each window, so they are added up."""

    split: str = ""
    sums: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)

    def mean(self, name: str) -> float | None:
        return number(self.sums[name] / self.counts[name]) if name in self.sums else None


def stats_of(entries: Iterable[InstanceStats], needed: Collection[str]) -> dict[Key, Stats]:
    found: dict[Key, Stats] = defaultdict(Stats)
    wanted = {*needed, *_OF_REQUEST}
    for entry in entries:
        own = found[entry.instance_id, entry.train_trial_index]
        own.split = own.split or next((s.name.split for s in entry.stats if s.name.split), "")
        for stat in entry.stats:
            name = stat.name.name
            if name in wanted and stat.name.perturbation is None and stat.mean is not None:
                own.sums[name] = own.sums.get(name, 0) + stat.mean * (stat.count or 1)
                own.counts[name] = own.counts.get(name, 0) + (stat.count or 1)
    return dict(found)


def draw_of(key: Key, score: float | None, stats: Stats, state: RequestState | None) -> Draw:
    draw = Draw(
        *key,
        score,
        failure_kind="judge" if score is None else None,
        finish_reason="length" if stats.mean("finish_reason_length") else None,
        input_tokens=count(stats.mean("num_prompt_tokens")),
        output_tokens=count(stats.mean("num_output_tokens")),
        latency=stats.mean("inference_runtime"),
    )
    if state is None:
        return draw
    instance, result = state.instance, state.result or RequestResult(success=False)
    completions = [] if state.request.echo_prompt else result.completions
    if not result.success:
        draw.score, draw.failure_kind = None, "infrastructure"
    if completions:
        draw.text = completions[0].text
        draw.raw_sha256 = digest("\0".join(one.text for one in completions))
        draw.reasoning = detail(mapping(completions[0].thinking).get("text"))
        reason = mapping(completions[0].finish_reason).get("reason")
        draw.finish_reason = reason if isinstance(reason, str) else draw.finish_reason
    labels = {"split": instance.split, "sub_split": instance.sub_split}
    draw.labels = {name: value for name, value in labels.items() if value}
    draw.prompt_sha256 = digest(state.request.prompt)
    draw.content = as_text([instance.input.text, _answers(state)])
    draw.passage = passage_in(instance.input.text)
    draw.collected_at, draw.cached = utc_time(result.request_datetime), result.cached
    draw.latency = number(result.request_time) or draw.latency
    return draw


def jury_failed(state: RequestState, source: Source) -> bool:
    """A jury of which no judge answered leaves only its prompt, and HELM scores that 0."""
    return any(
        "prompt_text" in own and all(v is None for k, v in own.items() if k != "prompt_text")
        for own in map(mapping, _annotations(state, source).values())
    )


def explain(draw: Draw, state: RequestState, source: Source) -> None:
    result = state.result or RequestResult()
    draw.prompt, draw.target = state.request.prompt or None, "\n".join(_answers(state)) or None
    draw.explanation = "\n".join(_reasons(_annotations(state, source))) or None
    draw.error = error_line(result.error)


def logprobs_of(states: Iterable[RequestState]) -> dict[Key, str]:
    """An instance has one request, or one for each of its options or windows."""
    found: dict[Key, list[float | None]] = defaultdict(list)
    for state in states:
        if state.instance.perturbation is None and state.request_mode != "calibration":
            completions = state.result.completions if state.result else []
            own = found[state.instance.id, state.train_trial_index]
            own += (one.logprob for one in completions[:1])
    # A host that gives none leaves 0.
    return {key: text for key, own in found.items() if any(own) and (text := logprobs_text(own))}


def _answers(state: RequestState) -> list[str]:
    return sorted(one.output.text for one in state.instance.references if "correct" in one.tags)


def _annotations(state: RequestState, source: Source) -> dict[str, Any]:
    return mapping(decode(bytes(state.annotations), object, source)) if state.annotations else {}


def _reasons(node: dict[str, Any]) -> Iterable[str]:
    for name, value in node.items():
        if isinstance(value, str) and _REASONS.fullmatch(name):
            yield value
        yield from _reasons(mapping(value))
