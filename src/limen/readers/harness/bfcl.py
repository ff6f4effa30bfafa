"""BFCL: a score file lists only a category's failures, so its result file gives the items."""

import re
from typing import Any, NamedTuple

from limen.document.options import ReadOptions
from limen.readers.base import Reading, Unread
from limen.readers.decoding import Fields, as_text, decode, decode_lines, mapping
from limen.readers.harness.nearby import content_hash, find, folders_above
from limen.readers.harness.settings import first_line, settings_of
from limen.readers.harness.values import count, detail, listed, string, total
from limen.readers.source import RESTORE, Source
from limen.table.runs import Draw, Run, digest, rows_of

_FIRST_RELEASE = "gorilla_openfunctions_v1_test_"
"""It begins that release's result files, and not its score files."""
_NAME = re.compile(
    rf"(?P<prefix>BFCL_v(?P<version>\d{{1,2}})_|{_FIRST_RELEASE})?(?P<category>.+)"
    r"_(?P<kind>score|result)\.json(\.gz)?"
)
_BOARD = re.compile(r"data(_(overall|(non_)?live|multi_turn|agentic|format_sensitivity))?\.csv")
_SECTIONS = ("non_live", "live", "multi_turn", "agentic", "format_sensitivity")
"""From v4, a model's folder has one for each of these."""
_FAILED_CALL = "Error during inference"
_TOO_LONG = re.compile(r"context.(length|window)|maximum.context|prompt is too long", re.IGNORECASE)
# Each section's score is a plain mean of parts, some of which are plain means of categories.
_WEIGHTS = (
    (r"simple(_python|_java|_javascript)?|java|javascript", "non_live", 1 / 3),
    (r"multiple|parallel|parallel_multiple|irrelevance", "non_live", 1.0),
    (r"live_.*", "live", None),
    (r"multi_turn_(base|miss_func|miss_param|long_context)", "multi_turn", 1.0),
    (r"web_search_.*", "agentic", 1 / 2),
    (r"memory_.*", "agentic", 1 / 3),
)


class _Totals(Fields):
    accuracy: float
    correct_count: int
    total_count: int


class _Failure(Fields):
    id: int | str
    error: Any = None
    error_type: Any = None
    prompt: Any = None
    possible_answer: Any = None


class _Result(Fields):
    result: Any
    id: int | str | None = None
    input_token_count: Any = None
    output_token_count: Any = None
    latency: Any = None
    reasoning_content: Any = None


class _Place(NamedTuple):
    category: str
    version: int
    model: str | None
    """Its folder's name."""
    other: Source | None
    """A score file's result file, or the reverse."""


def recognises(source: Source, options: ReadOptions) -> bool:
    if named := _NAME.fullmatch(source.name):
        totals = source.first_keys[:3] == ["accuracy", "correct_count", "total_count"]
        return bool(named["prefix"]) or totals
    return _BOARD.fullmatch(source.name) is not None and source.head.startswith(b"Rank,")


def read(source: Source, options: ReadOptions) -> Reading:
    if (named := _NAME.fullmatch(source.name)) is None:
        return Reading(empty_because="it is not one of BFCL's files of items", unread=())
    place = _place(source, named)
    if named["kind"] == "score" and place.other:
        return _scored(source, place, place.other, options)
    if place.other or place.category.endswith("_prereq"):  # those only fill a model's memory
        return Reading(empty_because="it holds responses; BFCL's score files grade", unread=())
    why = {
        "score": "it lists only the failures; put BFCL's result folder beside its score folder",
        "result": "it has no score file; `bfcl evaluate` writes one",
    }
    return Reading(empty_because=why[named["kind"]], unread=(Unread(place.model, place.category),))


def _place(source: Source, named: re.Match[str]) -> _Place:
    """BFCL writes `score/MODEL/` beside `result/MODEL/`. People also keep `MODEL/score/`."""
    kind, category = named["kind"], named["category"]
    other = "result" if kind == "score" else "score"
    prefix = named["prefix"] if named["version"] else _FIRST_RELEASE if kind == "score" else ""
    name, above = f"{prefix}{category}_{other}.json", folders_above(source)
    nearest = int(above[0] in _SECTIONS)
    paths = [
        "../" * (up + 1)
        + "/".join([re.sub(f"{kind}s?", own, above[up]), *reversed(above[:up]), name])
        for up in (nearest + 1, nearest)
        for own in (other, f"{other}s")
        if kind in above[up]
    ]
    found = next(filter(None, (find(source, path) for path in (name, *paths))), None)
    model = None if above[nearest] in (kind, f"{kind}s") else above[nearest]
    return _Place(category, int(named["version"] or 1), model, found)


def _scored(source: Source, place: _Place, answers: Source, options: ReadOptions) -> Reading:
    lines = list(source.lines()) or [(1, b"")]
    totals = decode(lines[0][1], _Totals, source, lines[0][0])
    failures = [decode(line, _Failure, source, at) for at, line in lines[1:]]
    if len(failures) < totals.total_count - totals.correct_count:
        raise source.error("it lists fewer failures than its first line counts", RESTORE)
    results = list(decode_lines(answers, _Result))
    ids = [str(at if one.id is None else one.id) for at, one in enumerate(results)]
    failed = {_item_of(one, ids): one for one in failures}
    if not totals.total_count == len(ids) == len(set(ids)) or not failed.keys() <= set(ids):
        why = f"it grades other items than {answers.name} holds; run `bfcl evaluate` again"
        return Reading(empty_because=why, unread=(Unread(place.model, place.category),))
    draws = (
        _draw(item, one, failed.get(item), options.details)
        for item, one in zip(ids, results, strict=True)
    )
    group, weight = _section(place)
    run = Run(
        model=place.model or "",
        model_guessed=not place.model,
        task=place.category,
        rows=rows_of(draws, options.details),
        launch=content_hash(answers),
        metric="accuracy",
        metrics=("accuracy",),
        as_asked=options.metric == "accuracy",
        data=settings_of({"version": place.version}),
        group=group,
        weight=weight,
        headline=totals.accuracy,
    )
    return Reading(runs=(run,), companions=(answers.path,))


def _item_of(failure: _Failure, ids: list[str]) -> str:
    """Older releases count the results from 1."""
    if isinstance(failure.id, str):
        return failure.id
    counted = ids[failure.id - 1] if 0 < failure.id <= len(ids) else ""
    named = string(mapping(failure.prompt).get("id"))
    return named if named and named in ids else counted


def _section(place: _Place) -> tuple[str | None, float | None]:
    """As in the leaderboards `data_SECTION.csv`, whose rules changed with each version."""
    if place.version < 3:
        return None, None
    if place.version > 3 and place.category.endswith("relevance"):
        return ("hallucination", 1.0) if "irrelevance" in place.category else (None, None)
    rules = (rule[1:] for rule in _WEIGHTS if re.fullmatch(rule[0], place.category))
    return next(rules, (None, None))


def _draw(item: str, one: _Result, failure: _Failure | None, details: bool) -> Draw:
    draw = Draw(
        item,
        score=float(failure is None),
        text=string(one.result),
        raw_sha256=digest(as_text(one.result)),
        input_tokens=count(one.input_token_count),
        output_tokens=count(one.output_token_count),
        latency=total(one.latency),
    )
    if draw.text and draw.text.startswith(_FAILED_CALL):
        # BFCL grades the message as a response, and so passes it where no call is wanted.
        if _TOO_LONG.search(draw.text):
            draw.failure_kind = "limit"
        else:
            draw.score, draw.failure_kind = None, "infrastructure"
        draw.error, draw.text, draw.raw_sha256 = first_line(draw.text), None, None
    elif failure and "force_terminated" in as_text(
        failure.error_type or mapping(failure.error).get("error_type")
    ):
        draw.failure_kind = "limit"
    draw.tool_calls, draw.reasoning = detail(listed(one.result)), detail(one.reasoning_content)
    if details and failure:
        draw.prompt = detail(mapping(failure.prompt).get("question"))
        draw.target = detail(failure.possible_answer)
        draw.explanation = detail(mapping(failure.error).get("error_message", failure.error))
    return draw
