"""promptfoo's records, and its JSON and JSON Lines of every version read as the newest."""

import re
from typing import Any

from msgspec import field

from limen.readers.decoding import Fields, as_text, decode_file, decode_lines, has_keys, mapping
from limen.readers.source import Source

Config = dict[str, Any]
_Other = str | float | bool | list[Any] | None
"""A provider of the user's own may put anything where promptfoo's have an object."""
ERROR = 2
"""promptfoo's ResultFailureReason.ERROR."""
BEFORE_OUTPUT = "\n---\n"
"""In old tables, a failed cell is its reason, this, and then the output."""
_ROW_KEYS = {"gradingResult", "promptIdx", "promptId", "testIdx", "namedScores", "failureReason"}
_OLD_VERSION = re.compile(rb'"results"\s*:\s*\{\s*"version"\s*:\s*[12]\s*,')
_HEADING = re.compile(r"\[(.+?)\] (.*)", re.DOTALL)


class _Camel(Fields, rename="camel"):
    pass


class Provider(_Camel):
    id: str = ""
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or self.id


class Prompt(_Camel):
    raw: str = ""
    label: str = ""
    config: Config | None = None


class Column(Prompt):
    metrics: Config = field(default_factory=dict)


class _Headers(_Camel):
    date: Any = None


class _Http(_Camel):
    headers: _Headers | _Other = None


class _Served(_Camel):
    http: _Http | _Other = None
    model: Any = None
    tool_calls: Any = None
    """Those that an agent made on its way."""


class _Body(_Camel):
    model: Any = None


class TokenUsage(_Camel):
    prompt: Any = None
    completion: Any = None
    cached: Any = None


class ProviderResponse(_Camel):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    metadata: _Served | None = None
    token_usage: TokenUsage | _Other = None
    finish_reason: Any = None
    log_probs: Any = None
    raw: _Body | _Other = None

    @property
    def model(self) -> str | None:
        """Only some providers say what served them."""
        own = (one.model for one in (self.raw, self.metadata) if isinstance(one, _Body | _Served))
        return next((name for name in own if name and isinstance(name, str)), None)

    @property
    def date(self) -> Any:
        http = self.metadata and self.metadata.http
        headers = http.headers if isinstance(http, _Http) else None
        return headers.date if isinstance(headers, _Headers) else None


class Test(_Camel):
    description: str | None = None
    vars: Config | None = None
    checks: list[Config] | None = field(default=None, name="assert")
    metadata: Config | None = None
    options: Any = None
    threshold: Any = None
    provider: Any = None
    provider_output: Any = None


class _Assertion(_Camel):
    metric: Any = None


class _Marks(_Camel):
    grader_error: Any = None


class Grade(_Camel):
    passed: Any = field(default=None, name="pass")
    reason: Any = None
    metadata: _Marks | _Other = None
    assertion: _Assertion | _Other = None
    component_results: "list[Grade | None] | None" = None

    @property
    def marked_broken(self) -> bool:
        return isinstance(self.metadata, _Marks) and bool(self.metadata.grader_error)

    def may_count_for(self, metric: str) -> bool:
        return not isinstance(self.assertion, _Assertion) or self.assertion.metric == metric


class ResultRow(_Camel):
    provider: Provider
    prompt: Prompt
    success: bool
    test_idx: int
    prompt_idx: int
    id: str = ""
    score: float | None = None
    named_scores: Config | None = None
    failure_reason: int | None = None
    error: Any = None
    response: ProviderResponse | None = None
    grading_result: Grade | None = None
    test_case: Test = field(default_factory=Test)
    vars: Config | None = None
    cost: Any = None
    latency_ms: Any = None


class EvalResults(_Camel):
    results: list[ResultRow]
    timestamp: str | None = None
    prompts: list[Column] = field(default_factory=list)


class EvalOutput(_Camel):
    results: EvalResults
    config: Config = field(default_factory=dict)
    eval_id: str | None = None
    runtime_options: Config | None = None
    metadata: Any = None


class _OldColumn(Column):
    display: str = ""
    provider: str = ""


class _OldCell(_Camel):
    passed: bool = field(name="pass")
    text: Any = ""
    prompt: str = ""
    score: float | None = None
    named_scores: Config | None = None
    grading_result: Grade | None = None
    token_usage: TokenUsage | None = None
    cost: Any = None
    latency_ms: Any = None


class _OldLine(_Camel):
    outputs: list[_OldCell | None]
    vars: list[Any] = field(default_factory=list)
    description: str | None = None
    test: Test | None = None


class _OldHead(_Camel):
    prompts: list[_OldColumn | str]
    vars: list[str] = field(default_factory=list)


class _OldTable(_Camel):
    head: _OldHead
    body: list[_OldLine]


class _OldRow(_Camel):
    error: Any = None
    response: ProviderResponse | None = None


class _OldResults(_Camel):
    table: _OldTable
    results: list[_OldRow]
    timestamp: str | None = None
    stats: Config = field(default_factory=dict)


class _OldOutput(_Camel):
    results: _OldResults
    config: Config = field(default_factory=dict)
    eval_id: str | None = None


def is_log(source: Source) -> bool:
    keys = source.first_keys
    return (
        len(_ROW_KEYS.intersection(keys)) > 1
        or "evalId" in keys
        or (keys[:1] == ["results"] and has_keys(source, "promptIdx", "testIdx"))
        or (keys[:1] == ["results"] and _is_old(source) and has_keys(source, "prompt", "raw"))
    )


def is_whole(source: Source) -> bool:
    """JSON has the configuration too. JSON Lines has only rows."""
    return not {"evalId", "results"}.isdisjoint(source.first_keys)


def read_log(source: Source) -> EvalOutput:
    if not is_whole(source):
        return EvalOutput(EvalResults(list(decode_lines(source, ResultRow))))
    if _is_old(source):
        return _from_table(decode_file(source, _OldOutput))
    return decode_file(source, EvalOutput)


def declared_providers(config: Config) -> list[Config]:
    listed, found = config.get("providers") or config.get("targets") or [], []
    for one in listed if isinstance(listed, list) else [listed]:
        if isinstance(one, dict) and "id" not in one:  # written as {ID: {config: ...}}
            found += [{"id": name, **mapping(body)} for name, body in one.items()]
        else:
            found.append(one if isinstance(one, dict) else {"id": one})
    return found


def split_heading(heading: str) -> tuple[str, str]:
    """The provider, which may be empty, and the prompt's label, from `[provider] label`."""
    found = _HEADING.fullmatch(heading)
    return (found[1], found[2]) if found else ("", heading)


def _is_old(source: Source) -> bool:
    return _OLD_VERSION.search(source.head, 0, 300) is not None


def _from_table(old: _OldOutput) -> EvalOutput:
    """Before version 3, only the table says which column and test a result belongs to."""
    table, declared = old.results.table, declared_providers(old.config)
    only = as_text(declared[0].get("label") or declared[0]["id"]) if len(declared) == 1 else ""
    heads = [_OldColumn(one, one) if isinstance(one, str) else one for one in table.head.prompts]
    if len(heads) == 1 and not heads[0].metrics:
        totals = {"testPassCount": "successes", "testFailCount": "failures"}
        heads[0].metrics = {new: old.results.stats.get(name) for new, name in totals.items()}
    errors = {
        as_text(row.error)
        for row in old.results.results
        if row.error not in (None, "No output")
        and (row.response or ProviderResponse()).output is None
    }
    rows = []
    for place, head in enumerate(heads):
        heading = head.label or head.display
        name, label = (head.provider, heading) if head.provider else split_heading(heading)
        for at, line in enumerate(table.body):
            if cell := (line.outputs[place] if place < len(line.outputs) else None):
                given = dict(zip(table.head.vars, line.vars, strict=False))
                row = ResultRow(
                    Provider(name or only), Prompt(cell.prompt, label), cell.passed, at, place
                )
                row.test_case = line.test or Test(line.description, given)
                rows.append(_filled(row, cell, errors))
    return EvalOutput(
        EvalResults(rows, old.results.timestamp, list(heads)), old.config, old.eval_id
    )


def _filled(row: ResultRow, cell: _OldCell, errors: set[str]) -> ResultRow:
    text = as_text(cell.text)
    reason, parted, output = ("", "", "") if cell.passed else text.partition(BEFORE_OUTPUT)
    if reason in errors:
        row.error, row.failure_reason = reason, ERROR
    else:
        cached = bool(cell.token_usage and cell.token_usage.cached)
        row.response = ProviderResponse(
            output if parted else text, None, cached, None, cell.token_usage
        )
        row.grading_result = cell.grading_result or Grade(cell.passed, reason if parted else None)
    row.score, row.named_scores = cell.score, cell.named_scores
    row.cost, row.latency_ms = cell.cost, cell.latency_ms
    return row
