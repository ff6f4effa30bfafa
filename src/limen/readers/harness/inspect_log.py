"""The parts of an Inspect log that we use, and the two ways in which a log is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Raw, convert, field

from limen.core.errors import LimenError
from limen.readers.decoding import Fields, Ordinal, decode, decode_file
from limen.readers.harness.zipped import Zipped
from limen.readers.source import BLOCK_BYTES, RESTORE, Source

Config = dict[str, Any]
_UNREAD = Raw(b"")
"""A long field is decoded only if it is wanted."""
_SAMPLES, _SAMPLE_END = b'\n  "samples": [\n', b"\n    },\n"


class Part(Fields):
    type: str = ""
    text: str = ""
    reasoning: Any = None
    summary: Any = None
    redacted: Any = None
    name: Any = None
    arguments: Any = None


class ToolCall(Fields):
    function: Any = None
    arguments: Any = None


class Message(Fields):
    id: Any = None
    role: str = ""
    source: str | None = None
    content: str | list[Part] = ""
    tool_calls: list[ToolCall] | None = None
    reasoning: Any = None
    """Later releases make it a part of the content."""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content if part.type == "text")


class Token(Fields):
    logprob: float | None = None


class Logprobs(Fields):
    content: list[Token] | None = None


class Choice(Fields):
    message: Message
    stop_reason: str | None = None
    logprobs: Logprobs | None = None


class Usage(Fields):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    total_cost: float | None = None


class SampleOutput(Fields):
    usage: Usage | None = None
    model: str = ""
    completion: str | None = None
    choices: list[Choice] = field(default_factory=list)


class Served(Fields):
    provider: Any = None


class Call(Fields):
    response: Served | list[Raw] | str | None = None


class Sampling(Fields):
    temperature: float | None = None
    top_k: float | None = None


class Event(Fields):
    event: str = ""
    timestamp: str = ""
    cache: Any = None
    model: Any = None
    role: Any = None
    config: Sampling | None = None
    call: Call | None = None


class Present(Fields):
    """An object whose content is not needed."""


class Score(Fields):
    value: Any = None
    reason: Any = None
    explanation: Raw = _UNREAD
    history: list[Present] | None = None


class Error(Fields):
    message: str = ""


class Sample(Fields):
    id: int | str
    epoch: Ordinal
    input: str | list[Message] = ""
    choices: list[str] | None = None
    target: str | list[str] = ""
    messages: list[Message] = field(default_factory=list)
    output: SampleOutput = field(default_factory=SampleOutput)
    scores: dict[str, Score] | None = None
    metadata: Config | None = None
    events: list[Event] = field(default_factory=list)
    started_at: str | None = None
    error: Error | None = None
    limit: Present | None = None
    uuid: str | None = None
    description: str | None = None
    model_usage: dict[str, Usage] = field(default_factory=dict)
    working_time: float | None = None
    total_time: float | None = None
    invalidation: Present | None = None


class Scorer(Fields):
    name: str
    options: Config | None = None
    metrics: Any = None


class Spec(Fields):
    task: str
    model: str
    created: str
    task_id: str = ""
    run_id: str = ""
    eval_id: str = ""
    task_version: int | str = 0
    task_args: Config | None = None
    model_generate_config: Config | None = None
    model_roles: Config | None = None
    metadata: Config | None = None
    config: Config = field(default_factory=dict)
    scorers: list[Scorer] | None = None


class Step(Fields):
    solver: str
    params: Config = field(default_factory=dict)


class SolverPlan(Fields):
    steps: list[Step] = field(default_factory=list)
    finish: Any = None
    config: Config = field(default_factory=dict)


class Result(Fields):
    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, Score] = field(default_factory=dict)


class Headline(Fields):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None


class LogResults(Fields):
    total_samples: int = 0
    scores: list[Result] = field(default_factory=list)
    headline: Headline | None = None


class Log(Fields, dict=True, gc=True):
    eval: Config
    """Whole, since any field that a later release adds may make another system."""
    status: str = "started"
    plan: SolverPlan = field(default_factory=SolverPlan)
    results: LogResults | None = None
    samples: list[Sample] | None = None

    def __post_init__(self) -> None:
        self.spec = convert(self.eval, Spec)


@contextmanager
def opened(source: Source) -> Iterator[tuple[Log, Iterator[Sample]]]:
    """A log's header, and its samples one by one."""
    if source.head.startswith(b"PK") or not source.head.lstrip().startswith(b"{"):
        with source.seekable() as handle:
            yield _from_zip(Zipped(handle, source), source)
    elif source.size > BLOCK_BYTES and source.head.startswith(b'{\n  "version"'):
        yield _from_indented(source)
    else:
        log = decode_file(source, Log)
        yield log, iter(log.samples or ())


def _from_zip(zipped: Zipped, source: Source) -> tuple[Log, Iterator[Sample]]:
    samples = []
    for name in zipped.members:
        if name.startswith("samples/") and name.endswith(".json"):
            samples.append(name)
        else:
            zipped.check_name(name)
    # A run that was killed has only the header that it started with.
    for name in ("header.json", "_journal/start.json"):
        if name in zipped.members:
            log = decode(zipped.read(name), Log, source)
            return log, (decode(zipped.read(name), Sample, source) for name in samples)
    raise source.error("this Inspect log has no header", RESTORE)


def _from_indented(source: Source) -> tuple[Log, Iterator[Sample]]:
    """As Inspect indents it, a log can be cut between samples and need not be held whole."""
    chunks, start = source.chunks(), bytearray()
    for chunk in chunks:
        start += chunk
        source.check_document(len(start))
        if (at := start.find(_SAMPLES, max(0, len(start) - len(chunk) - len(_SAMPLES)))) >= 0:
            header = start[: at + len(_SAMPLES)] + b"]}"
            return decode(header, Log, source), _cut(start[at + len(_SAMPLES) :], chunks, source)
    log = decode(start, Log, source)
    return log, iter(log.samples or ())


def _cut(rest: bytearray, chunks: Iterator[bytes], source: Source) -> Iterator[Sample]:
    for chunk in chunks:
        rest += chunk
        source.check_document(len(rest))
        if (end := rest.rfind(_SAMPLE_END)) >= 0:
            try:
                samples = decode(
                    b"".join((b"[", memoryview(rest)[:end], b"}]")), list[Sample], source
                )
            except LimenError:  # the list has ended; or it is damaged, which is reported below
                break
            del rest[: end + len(_SAMPLE_END)]
            yield from samples
    for chunk in chunks:
        rest += chunk
        source.check_document(len(rest))
    yield from decode(b'{"samples": [' + rest, _Ending, source).samples


class _Ending(Fields):
    samples: list[Sample]
