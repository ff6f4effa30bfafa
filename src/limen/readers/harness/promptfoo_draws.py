"""A promptfoo row as a draw: its score or why it has none, and what explains it."""

import re
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from functools import lru_cache

from limen.document.failures import FailureKind
from limen.readers.decoding import as_text
from limen.readers.harness.promptfoo_items import Item, all_checks
from limen.readers.harness.promptfoo_log import (
    ERROR,
    Grade,
    ProviderResponse,
    ResultRow,
    TokenUsage,
)
from limen.readers.harness.promptfoo_outputs import add_signals
from limen.readers.harness.settings import labels_of, number
from limen.readers.harness.values import count, error_line
from limen.table.runs import Draw, digest, utc_time

_NO_OUTPUT = "No output"
# What a grader's failure gives as its reason. A CSV, and older logs, have no other mark of it.
_GRADER_FAILED = re.compile(
    r"(Moderation )?API (call |response )?error|Could not extract JSON from"
    r"|[\w-]+ produced malformed response"
)
_EXPECTS_TEXT = re.compile(r"equals|i?contains(-all|-any)?|starts-with|regex|similar|factuality")
_NO_RESPONSE = ProviderResponse()


def draw_of(row: ResultRow, item: Item, repeat: int, metric: str, details: bool) -> Draw:
    response = row.response or _NO_RESPONSE
    kind = _failure(row, response, metric)
    usage = response.token_usage if isinstance(response.token_usage, TokenUsage) else TokenUsage()
    scores = {**(row.named_scores or {}), "success": row.success, "score": row.score}
    text = None if kind == "infrastructure" or response.output is None else as_text(response.output)
    latency = number(row.latency_ms)
    draw = Draw(
        item.id,
        repeat,
        score=None if kind in ("judge", "infrastructure") else number(scores.get(metric)),
        text=text,
        raw_sha256=digest(text),
        prompt_sha256=digest(row.prompt.raw or None),
        content=item.content,
        collected_at=_http_time(str(date)) if (date := response.date) else None,
        model_version=response.model,
        cached=bool(response.cached),
        labels=labels_of(row.test_case.metadata) if row.test_case.metadata else None,
        failure_kind=kind,
        response_id=row.id or None,
        item_name=item.name,
        finish_reason=as_text(response.finish_reason) if response.finish_reason else None,
        input_tokens=count(usage.prompt),
        output_tokens=count(usage.completion),
        cost=number(row.cost) or None,  # 0 where it knows no price
        latency=None if latency is None or response.cached else latency / 1000,
    )
    if kind == "empty":
        draw.text = ""
    elif text is not None:
        add_signals(draw, response)
    if details:
        _explain(draw, row, response)
    return draw


def _failure(row: ResultRow, response: ProviderResponse, metric: str) -> FailureKind | None:
    if response.error:
        return "infrastructure"
    if row.failure_reason == ERROR:  # with an output, it was the grading that threw
        return "infrastructure" if response.output is None else "judge"
    if response.output is None and row.error and row.grading_result is None:
        return "empty" if row.error == _NO_OUTPUT else "infrastructure"
    if row.grading_result is None or (row.success and metric == "success"):
        return None
    failed = [one for one in _leaves(row.grading_result) if not one.passed]
    broken = list(filter(_is_broken, failed))
    if metric == "success":
        # Without a threshold, one assertion that really failed decides the test.
        thresholds = row.test_case.threshold is not None or any(
            "assert" in check and "threshold" in check for check in row.test_case.checks or ()
        )
        return "judge" if broken and (thresholds or len(broken) == len(failed)) else None
    own = metric == "score" or any(one.may_count_for(metric) for one in broken)
    return "judge" if broken and own else None


def _leaves(grade: Grade) -> Iterator[Grade]:
    if not grade.component_results or grade.marked_broken:
        yield grade
    else:
        for part in filter(None, grade.component_results):
            yield from _leaves(part)


def _is_broken(grade: Grade) -> bool:
    reason = grade.reason if isinstance(grade.reason, str) else ""
    return grade.marked_broken or _GRADER_FAILED.match(reason) is not None


def _explain(draw: Draw, row: ResultRow, response: ProviderResponse) -> None:
    reason = row.grading_result and row.grading_result.reason
    expected = [
        as_text(check["value"])
        for check in all_checks(row.test_case.checks)
        if "value" in check and _EXPECTS_TEXT.fullmatch(as_text(check.get("type")))
    ]
    draw.prompt, draw.target = row.prompt.raw or None, "\n".join(expected) or None
    draw.explanation = as_text(reason) if reason else None
    if draw.score is None:
        draw.error = error_line(response.error or row.error or reason)


@lru_cache(256)
def _http_time(date: str) -> str | None:
    try:
        return utc_time(parsedate_to_datetime(date).isoformat())
    except (ValueError, OverflowError):
        return None
