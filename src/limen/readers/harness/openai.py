"""OpenAI's JSON Lines: a batch's output or errors, or saved chat completions and responses."""

import re
from collections import Counter, defaultdict
from shlex import quote
from typing import Any, NamedTuple

from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.base import Reading, Unread
from limen.readers.decoding import as_text, decode_file, decode_lines, has_keys, mapping
from limen.readers.harness import openai_bodies as bodies
from limen.readers.harness import settings
from limen.readers.harness.nearby import content_hash, is_table, names_in
from limen.readers.harness.openai_bodies import Body
from limen.readers.harness.values import grade, listed, string
from limen.readers.source import RESTORE, Source
from limen.readers.words import declared_words
from limen.table.runs import ONE_TASK, Draw, Run, rows_of
from limen.table.sampling import is_greedy

_OBJECT = re.compile(rb'"object":\s*"(chat\.completion|text_completion|response)"')
_OUTPUT = re.compile(r"output|result|response|error")
_IDS = ("custom_id", "item_id", "question_id", "sample_id", "example_id", "id")
_GRADES = ("score", "verdict", "correct", "is_correct", "passed", "grade")
"""These need no --metric."""
_MOST_TRIED = 50
"""In a larger folder, a batch's input is looked for only by its name."""


class _Call(NamedTuple):
    item: str | None
    request: Body
    body: Body
    error: Any
    own: Body
    """What the user put beside the response."""


def recognises(source: Source, options: ReadOptions) -> bool:
    keys = set(source.first_keys)
    if not keys or is_table(source, options):
        return False
    if "custom_id" in keys:
        failed = "error" in keys and b'"batch_req' in source.head[:200]
        return _is_input(source) or failed or _holds_body(source)
    if source.suffix == ".json":  # one call's trace, of which a run's folder may hold thousands
        return False
    return not keys.isdisjoint(("object", "response")) and _holds_body(source) and not _is_row(keys)


def _is_row(keys: set[str]) -> bool:
    """Whether a line says more of its item, model or run than this reader would take."""
    known = "|".join(
        (*says.IDS, *says.QUESTIONS, *says.TIMES, says.MODEL, says.TASK, says.RUN, "task")
    )
    own = () if keys & {"object", "request"} else keys.difference(_IDS)
    return any(says.named(known, key) for key in own)


def _holds_body(source: Source) -> bool:
    if {"custom_id", "response"} <= set(source.first_keys) and has_keys(source, "status_code"):
        return True
    direct = "object" in source.first_keys or re.search(rb'"response":\s*\{', source.head)
    return bool(direct and _OBJECT.search(source.head))


def _is_input(source: Source) -> bool:
    return {"custom_id", "body"} <= set(source.first_keys) and "response" not in source.first_keys


def read(source: Source, options: ReadOptions) -> Reading:
    if _is_input(source):
        return Reading(empty_because="it holds a batch's requests, and no responses", unread=())
    calls = list(map(_call, _records(source)))
    companion, requests = _input_of(source, calls)
    calls = [call._replace(request=call.request or requests.get(call.item, {})) for call in calls]
    metric, metrics, as_asked = _metric(calls, options)
    models = _models(calls, options)
    companions = (companion.path,) if companion else ()
    failed = not any(bodies.is_response(call.body) for call in calls)
    if not calls:
        raise source.error("this file of responses is empty", RESTORE)
    if failed and not all(models):
        why = "its requests all failed; put the batch's input beside it to count them as errors"
        return Reading(empty_because=why)
    if options.require_scores and not metric and not (failed and _has_grades(source, options)):
        why = "its requests all failed" if failed else _ungraded(calls, metrics, options)
        began = min(filter(None, (bodies.time_of(call.body) for call in calls)), default=None)
        lost = (Unread(started=began),)  # a graded copy replaces it
        return Reading(empty_because=why, unread=lost, companions=companions)
    launch = content_hash(source)
    runs = [
        Run(
            model=model or source.stem,
            model_guessed=not model,
            task=ONE_TASK,
            rows=rows_of(draws, options.details),
            launch=launch + settings.short_hash(config),
            metric=metric,
            metrics=metrics,
            as_asked=as_asked,
            settings=settings.settings_of(config),
            started=min(filter(None, (draw.collected_at for draw in draws)), default=None),
            temperature=settings.number(config.get("temperature")),
            greedy=is_greedy(config),
            secrets=settings.secrets_in(config),
        )
        for model, own in _by_model(calls, models, metric, options).items()
        for config, draws in _systems(
            own, [r for r in requests.values() if r.get("model") == model]
        )
    ]
    by_line = not all(call.item or _question_id(call) for call in calls)
    warning = (
        f"{source.shown} does not say which item each response answers, so its lines are paired "
        'by their order. A "custom_id" on each line names them.'
    )
    return Reading(runs=tuple(runs), companions=companions, warnings=(warning,) if by_line else ())


def _by_model(
    calls: list[_Call], models: list[str], metric: str, options: ReadOptions
) -> dict[str, list[tuple[Body, list[Draw]]]]:
    """Each call's settings and draws."""
    found, seen, words = defaultdict(list), Counter[tuple[str, str]](), declared_words(options)
    for place, (model, call) in enumerate(zip(models, calls, strict=True), 1):
        item = call.item or _question_id(call) or str(place)
        draws = list(bodies.draws_of(item, call.request, call.body, call.error, options.details))
        for later, draw in enumerate(draws):
            draw.repeat = seen[model, item] + later
        seen[model, item] += len(draws)
        if metric:
            _grade(draws, call.own.get(metric), words)
        found[model].append((bodies.config_of(call.request, call.body), draws))
    return found


def _records(source: Source) -> list[Body]:
    if source.head.lstrip().startswith(b"["):
        return decode_file(source, list[Body])
    return list(decode_lines(source, Body))


def _call(line: Body) -> _Call:
    response, request = mapping(line.get("response")), mapping(line.get("request"))
    bare = not {"response", "custom_id"} & line.keys() or "object" in line
    body = line if bare else mapping(response.get("body", response))
    own = mapping(body.get("metadata")) | mapping(line.get("metadata"))
    own |= {k: v for k, v in line.items() if not bare or k in ("custom_id", *_GRADES)}
    ids = (own[name] for name in _IDS if isinstance(own.get(name), str | int))
    item = next(map(str, ids), None)
    return _Call(item, mapping(request.get("body", request)), body, line.get("error"), own)


def _question_id(call: _Call) -> str | None:
    question = bodies.question_of(call.request)
    return question and settings.short_hash(question, 12)


def _input_of(source: Source, calls: list[_Call]) -> tuple[Source | None, dict[Any, Body]]:
    """The file beside it that asked these very models for all of its items, if just one did."""
    if "custom_id" not in source.first_keys:
        return None, {}
    twins = {_OUTPUT.sub(word, source.name) for word in ("input", "request")}
    twins |= {re.sub(r"(input|request)s", r"\1", name) for name in twins}
    others = [name for name in names_in(source, ".") if ".jsonl" in name]
    for names in (sorted(twins), others if len(others) <= _MOST_TRIED else []):
        files = [file for file in map(source.beside, names) if file and _is_input(file)]
        fitting = [(file, own) for file in files if _fits(own := _requests(file), calls)]
        if len(fitting) == 1:
            return fitting[0]
    return None, {}


def _requests(file: Source) -> dict[Any, Body]:
    return {as_text(line.get("custom_id")): mapping(line.get("body")) for line in _records(file)}


def _fits(requests: dict[Any, Body], calls: list[_Call]) -> bool:
    def answers(call: _Call) -> bool:
        asked, served = as_text(requests[call.item].get("model")), string(call.body.get("model"))
        return not served or re.fullmatch(rf"{re.escape(asked)}(-[\d-]+)?", served) is not None

    return all(call.item in requests and answers(call) for call in calls)


def _models(calls: list[_Call], options: ReadOptions) -> list[str]:
    """As asked for, since the served name may change between runs. An error names none."""
    names = [
        string(c.request.get("model"))
        or bodies.model_of(string(c.body.get("model")) or "", options)
        for c in calls
    ]
    known = set(filter(None, names))
    return [known.pop()] * len(names) if len(known) == 1 else names


def _has_grades(errors: Source, options: ReadOptions) -> bool:
    """Errors count only beside graded output: by themselves they would be a score of nothing."""
    names = (re.sub(r"errors?", word, errors.name) for word in ("output", "results"))
    outputs = (file for file in map(errors.beside, names) if file)
    return any(_metric(list(map(_call, _records(file))), options)[0] for file in outputs)


def _metric(calls: list[_Call], options: ReadOptions) -> tuple[str, list[str], bool]:
    """The one to use, if any; all that could be; and whether it is the one asked for."""
    words = declared_words(options)
    found = {
        name: None
        for call in calls
        for name, value in call.own.items()
        if name not in _IDS and any(grade(v, words) is not None for v in listed(value) or [value])
    }
    as_asked = options.metric in found
    usual = next((name for name in _GRADES if name in found), "")
    return (options.metric or "") if as_asked else usual, list(found), as_asked


def _ungraded(calls: list[_Call], metrics: list[str], options: ReadOptions) -> str:
    for name in filter(None, (options.metric, *_GRADES)):
        if words := [call.own[name] for call in calls if string(call.own.get(name))]:
            return settings.unscorable(name, words, metrics)
    remedy = f"add --metric {quote(metrics[0])} if that is one, or " if metrics else ""
    return (
        f'it holds responses but no grades; {remedy}add a "score" to each line. '
        "`punchmark compare` needs none"
    )


def _grade(draws: list[Draw], value: Any, words: dict[str, float | None]) -> None:
    """A list has a grade for each choice. One grade is that of the first."""
    values = value if isinstance(value, list) else [value]
    for draw, own in zip(draws, [*values, *[None] * len(draws)], strict=False):
        if draw.failure_kind is None:
            draw.score = grade(own, words)
            draw.failure_kind = "judge" if draw.score is None else None


def _systems(
    calls: list[tuple[Body, list[Draw]]], batch: list[Body]
) -> list[tuple[Body, list[Draw]]]:
    """A setting that varies only from item to item belongs to the items."""
    configs = [config for config, draws in calls if config or draws[0].model_version] or [{}]
    configs += [bodies.config_of(request, {}) for request in batch]  # its errors lie apart
    shared = {k: v for k, v in configs[0].items() if all(one.get(k) == v for one in configs)}
    of_item = defaultdict(set)
    for config, draws in calls:
        of_item[draws[0].item_id].update([as_text(config)] if config else [])
    swept = any(len(ways) > 1 for ways in of_item.values())
    systems: dict[str, tuple[Body, list[Draw]]] = {}
    for config, draws in calls:
        own = config if swept else shared
        systems.setdefault(as_text(own), (own, []))[1].extend(draws)
    return list(systems.values())
