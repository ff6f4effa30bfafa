"""DeepEval: a saved test run, with its single-turn and conversational test cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import field

from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.decoding import Fields, as_text, decode_file, has_keys, mapping
from limen.readers.harness import settings
from limen.readers.harness.values import count, detail, listed, string, without
from limen.readers.naming import meaning_of
from limen.readers.signals import calls_text
from limen.readers.source import Source
from limen.table.runs import Draw, Run, rows_of, utc_time
from limen.table.sampling import is_greedy

_SUCCESS = "success"
_NAME = re.compile(r"(?:test_run_)?(\d{8})_(\d{6})(?:_\d+)?")
_NO_NAME = re.compile(rf"{_NAME.pattern}|^\.?(latest|temp)_(test_)?run.*")
_MODEL = re.compile(r"(llm|(llm.)?model)(.(name|id))?", re.IGNORECASE)
# What DeepEval and pytest put in a name to number its case, or a repeat of it.
_NUMBERING = re.compile(r"(conversational_)?(test_case|golden)_?\d+|-?\b\d+-\d+(?=\]$)")


class _Metric(Fields, rename="camel"):
    name: str = ""
    metric: str = ""
    """The name, in the oldest releases."""
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: Any = None
    error: Any = None
    flaky: bool = False
    """It has no say in the case's success."""
    strict_mode: bool | None = None
    evaluation_model: str | None = None


class _Case(Fields, rename="camel"):
    name: str = ""
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    multimodal_input: Any = None
    context: Any = None
    scenario: Any = None
    expected_outcome: Any = None
    turns: list[dict[str, Any]] | None = None
    test_cases: list[dict[str, Any]] | None = None
    """The turns, in older releases."""
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    metrics_metadata: list[_Metric] | None = None
    tools_called: Any = None
    token_cost: float | None = None
    completion_time: float | None = None
    input_token_count: Any = None
    output_token_count: Any = None
    run_duration: float | None = None
    metadata: Any = None
    additional_metadata: Any = None

    @property
    def metrics(self) -> dict[str, _Metric]:
        return {m.name or m.metric: m for m in self.metrics_data or self.metrics_metadata or ()}


class _TestRun(Fields, rename="camel"):
    test_cases: list[_Case] = field(default_factory=list)
    conversational_test_cases: list[_Case] = field(default_factory=list)
    test_file: str | None = None
    dataset_alias: str | None = None
    dataset_version: Any = None
    identifier: str | None = None
    hyperparameters: dict[str, Any] | None = None
    prompts: Any = None
    test_passed: float | None = None
    test_failed: float | None = None
    run_duration: float | None = None
    test_run_data: "_TestRun | None" = None
    """In `.deepeval/.latest_test_run.json`."""


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = set(source.first_keys)
    if keys.isdisjoint(("testCases", "conversationalTestCases", "testRunData")):
        return False
    marks = ("metricsData", "metricsMetadata", "metricsScores", "actualOutput", "testRunData")
    return _NAME.fullmatch(source.stem) is not None or any(has_keys(source, m) for m in marks)


def read(source: Source, options: ReadOptions) -> Reading:
    log = decode_file(source, _TestRun)
    log = log.test_run_data or log
    cases = [*log.test_cases, *log.conversational_test_cases]
    names = list(dict.fromkeys(name for case in cases for name in case.metrics))
    if options.require_scores and not names and all(case.success is None for case in cases):
        return Reading(empty_because="none of its test cases was graded")
    metric, as_asked = settings.choose([_SUCCESS, *names], options.metric)
    graders = names if metric == _SUCCESS else [metric]
    given = log.hyperparameters or {}
    key = next((name for name in given if _MODEL.fullmatch(name) and string(given[name])), "")
    label, timed = log.identifier or "", _NAME.search(source.stem)
    config = {name: _typed(value) for name, value in without(given, [key]).items()}
    passed, failed = log.test_passed or 0, log.test_failed or 0
    test_file = settings.last_part(log.test_file or "").removesuffix(".py")
    launch = [log.run_duration, [(c.run_duration, _response(c)) for c in cases]]
    run = Run(
        model=given[key] if key else label or _NO_NAME.sub("", source.stem),
        model_guessed=not key,
        task=log.dataset_alias or test_file or "deepeval",
        rows=rows_of(_draws(cases, metric, options.details), options.details),
        launch=settings.short_hash(launch, 32) if log.run_duration else source.sha256(),
        metric=metric,
        metrics=(_SUCCESS, *names),
        as_asked=as_asked,
        settings=settings.settings_of({**config, "prompts": log.prompts})
        | ({"identifier": meaning_of(label)} if key and meaning_of(label) else {}),
        data=settings.settings_of({"version": log.dataset_version, **_grading(cases, graders)}),
        started=utc_time("T".join(timed.groups())) if timed else None,
        temperature=settings.number(config.get("temperature")),
        greedy=is_greedy(config),
        headline=passed / (passed + failed) if metric == _SUCCESS and passed + failed else None,
        higher_is_better=True if metric == _SUCCESS else _direction(cases, metric),
        secrets=settings.secrets_in(given),
        run_id=log.identifier,
    )
    return Reading(runs=(run,))


def _typed(value: Any) -> Any:
    """DeepEval stores numbers as text."""
    with suppress(ValueError):
        if isinstance(value, str) and re.fullmatch(r"-?[\d.]{1,15}", value):
            return float(value)
    return value


def _grading(cases: list[_Case], names: list[str]) -> dict[str, Any]:
    found: dict[str, set[Any]] = defaultdict(set)
    for name, one in (pair for case in cases for pair in case.metrics.items() if pair[0] in names):
        found[f"threshold.{name}"].add(one.threshold)
        found[f"strict.{name}"].add(bool(one.strict_mode))
        found["judge_model"].add(one.evaluation_model)
    known = {name: sorted(values - {None}) for name, values in found.items()}
    return {"metrics": sorted(names)} | {k: v[0] if len(v) == 1 else v for k, v in known.items()}


def _direction(cases: list[_Case], name: str) -> bool | None:
    """Bias and its like have pointed both ways in different releases. What passed shows which."""
    found = {
        (one.score > one.threshold) == one.success
        for one in (case.metrics.get(name) for case in cases)
        if one and one.success is not None and not one.error
        if one.score is not None and one.threshold is not None and one.score != one.threshold
    }
    return found.pop() if len(found) == 1 else None


def _said(case: _Case, role: str, old_name: str) -> list[str]:
    turns = case.turns or case.test_cases or ()
    said = (t.get("content") if t.get("role") == role else t.get(old_name) for t in turns)
    return [as_text(one) for one in said if one is not None]


def _question(case: _Case) -> str:
    """A simulated user words one scenario anew in each run."""
    asked = case.input or case.multimodal_input or case.scenario
    return detail(asked) or "\n\n".join(_said(case, "user", "input"))


def _response(case: _Case) -> str | None:
    if case.actual_output is not None:
        return as_text(case.actual_output)
    return "\n\n".join(_said(case, "assistant", "actualOutput")) or None


def _key(case: _Case) -> str:
    """Cases are numbered as they finish, so an item is known by what it asks."""
    wanted = case.expected_output or case.expected_outcome
    parts = [_NUMBERING.sub("", case.name), _question(case), wanted, case.context]
    return as_text([part or None for part in parts])


def _draws(cases: list[_Case], metric: str, details: bool) -> Iterator[Draw]:
    """One question under two sets of metrics is two items. Under one, it is two draws."""
    keys = list(map(_key, cases))
    ways = Counter(
        key for key, _ in set(zip(keys, (frozenset(c.metrics) for c in cases), strict=True))
    )
    seen = Counter[str]()
    for key, case in zip(keys, cases, strict=True):
        if metric != _SUCCESS and metric not in case.metrics:
            continue
        item = settings.short_hash([key, sorted(case.metrics) if ways[key] > 1 else []], 12)
        yield _draw(case, item, seen[item], metric, details)
        seen[item] += 1


def _calls(case: _Case) -> Iterator[Any]:
    yield from listed(case.tools_called)
    for turn in map(mapping, listed(case.turns)):
        yield from listed(turn.get("toolsCalled", turn.get("tools_called")))


def _draw(case: _Case, item: str, repeat: int, metric: str, details: bool) -> Draw:
    graders = case.metrics if metric == _SUCCESS else {metric: case.metrics[metric]}
    errors = [as_text(one.error) for one in graders.values() if one.error]
    if metric != _SUCCESS:
        score = None if errors else graders[metric].score
    else:  # DeepEval fails a case whose metric raised. It has failed only if another says so.
        against = [one for one in graders.values() if one.success is False and not one.flaky]
        unknown = not case.success and against and all(one.error for one in against)
        score = None if unknown else settings.number(case.success)
    named = case.name and not _NUMBERING.search(case.name)
    draw = Draw(
        item,
        repeat,
        score,
        _response(case),
        labels=settings.labels_of(mapping(case.metadata or case.additional_metadata)),
        failure_kind="judge" if score is None else None,
        item_name=settings.first_line(case.name if named else _question(case)),
        input_tokens=count(case.input_token_count),
        output_tokens=count(case.output_token_count),
        cost=case.token_cost,
        latency=case.completion_time,
        tool_calls=calls_text(_calls(case)),
    )
    if details:
        reasons = (f"{name}: {as_text(one.reason)}" for name, one in graders.items() if one.reason)
        draw.prompt, draw.explanation = _question(case) or None, "\n".join(reasons) or None
        draw.target = detail(case.expected_output or case.expected_outcome)
        draw.error = settings.first_line(errors[0]) if errors else None
    return draw
