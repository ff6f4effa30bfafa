"""A run: what one launch of a harness gave for one model on one task."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

import msgspec
import polars as pl

from limen.core.text import plural
from limen.document.failures import FailureKind
from limen.table.draws import DETAILS, LABEL_PREFIX, OPTIONAL

ONE_TASK = "default"
"""The task of input that names none."""
TIME_IN_NAME = r"_((\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d(?:\.\d+)?))"
"""As lm-eval and lighteval put it in their files' names."""
_BATCH = 1024
"""Draws held as Python objects at a time."""


class Draw(msgspec.Struct, gc=False):
    """One response to one item."""

    item_id: str
    repeat: int = 0
    """Its place among the run's draws of this item: an epoch, a trial or an attempt."""
    score: float | None = None
    """None for an errored draw."""
    text: str | None = None
    raw_sha256: str | None = None
    """Hash of all that was graded. None where the grade also rests on actions."""
    prompt_sha256: str | None = None
    content: str | None = None
    """What the item is, or a hash of it, whatever the prompt around it. It shows changed data."""
    collected_at: str | None = None
    """ISO 8601 with a zone. By default, the start of the run."""
    model_version: str | None = None
    cluster: str | None = None
    cached: bool = False
    """The log says that the response came from a cache."""
    labels: Mapping[str, str] | None = None
    failure_kind: FailureKind | None = None
    """If the log says. `text`, `finish_reason` and a lack of score tell the usual kinds."""
    response_id: str | None = None
    """The same in every log that holds this very response, and unlike any other's."""
    item_name: str | None = None
    """For people, where the id is not readable."""
    passage: str | None = None
    """From `passage_in`."""
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None
    """In seconds."""
    greedy: bool | None = None
    """If this request's own settings say. Otherwise the run's do."""
    reasoning: str | None = None
    """This and the next two are from `readers.signals`."""
    tool_calls: str | None = None
    logprobs: str | None = None
    error: str | None = None
    """This and the rest are details: a reader need fill them only for `options.details`."""
    prompt: str | None = None
    target: str | None = None
    explanation: str | None = None
    """The grader's."""


_FIELDS = Draw.__struct_fields__
_ALWAYS = _FIELDS[: _FIELDS.index("labels")]
_TYPES = OPTIONAL | {"repeat": pl.Int64, "cached": pl.Boolean, "greedy": pl.Boolean}


@dataclass(frozen=True, eq=False)
class Run:
    model: str
    task: str
    rows: pl.DataFrame | Sequence[Draw]
    """From `rows_of` or, for a file with only a few, the draws themselves."""
    launch: str
    """Equal for a run, its copies and its retries, and for nothing else."""
    metric: str
    metrics: Sequence[str] = ()
    """Every metric that could have been chosen."""
    model_guessed: bool = False
    """The log does not name the model. Folders that differ will, and otherwise `model` does."""
    as_asked: bool = False
    """`metric` is the one that the user named."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """What makes a different system, in a form that is safe to print."""
    started: str | None = None
    """From `utc_time`."""
    temperature: float | None = None
    greedy: bool | None = None
    """From `sampling.is_greedy`."""
    cache: str | None = None
    """The cache that it drew on, in a log that does not mark each replay."""
    marks_replays: bool = False
    group: str | None = None
    headline: float | None = None
    """The harness's own figure for `metric`. The mean of `rows` must reproduce it."""
    unfinished: str | None = None
    """How the log shows that the run was cut short."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """Credentials found in the log, to be struck out wherever else they appear."""
    higher_is_better: bool | None = None
    """Of `metric`, if the log records it. Otherwise its name decides."""
    data: Mapping[str, str] = field(default_factory=dict)
    """Like `settings`, but what makes a different task: its data set, split, version or grader."""
    reducer: str | None = None
    """Why `headline` is not the mean of `rows`, if that is known. It ends a sentence."""
    headline_places: int = 4
    """The decimal places to which the harness rounds it."""
    weight: float | None = None
    """Of the task in its group's score. None weighs each item alike."""
    run_id: str | None = None
    regrades: str | None = None
    """The `launch` whose responses it grades again."""
    folders: tuple[str, ...] | None = None
    """Those that may name its system, if not all that its file lies in."""
    graded: str = ""
    """Of two logs of the same responses, that with the later grades sorts later by this."""

    @property
    def may_repeat_itself(self) -> bool:
        return self.temperature == 0 or bool(self.greedy)

    def changed(self, **fields: object) -> "Run":
        """`dataclasses.replace`, at a tenth of its cost. A folder may hold a run for each draw."""
        copy = object.__new__(Run)
        vars(copy).update(vars(self), **fields)
        return copy


def rows_of(draws: Iterable[Draw], details: bool = False) -> pl.DataFrame:
    """Draws as columns, a batch at a time, so that long texts are never held twice."""
    draws, frames = iter(draws), []
    while batch := list(islice(draws, _BATCH)):
        tuples = map(msgspec.structs.astuple, batch)
        columns = dict(zip(_FIELDS, zip(*tuples, strict=True), strict=True))
        labels, nothing = columns.pop("labels"), (None,) * len(batch)
        for key in sorted({key for found in labels if found for key in found}):
            columns[LABEL_PREFIX + key] = tuple(
                (found and found.get(key)) or None for found in labels
            )
        series = {
            name: pl.Series(name, values, _TYPES.get(name, pl.String), strict=name in _ALWAYS)
            for name, values in columns.items()
            if name in _ALWAYS or ((details or name not in DETAILS) and values != nothing)
        }
        for name in series.keys() & {"content", "response_id"}:  # only ever compared
            series[name] = series[name].hash().set(series[name].is_null(), None)
        frames.append(pl.DataFrame(series))
    return pl.concat(frames, how="diagonal", rechunk=False) if frames else pl.DataFrame()


def few(names: Sequence[str], noun: str, most: int = 5) -> str:
    """The names, or their number if there are many."""
    return ", ".join(names) if len(names) <= most else plural(len(names), noun)


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def utc_time(moment: str | float | None) -> str | None:
    """ISO text or Unix seconds in one form, which sorts as text. No zone is taken as UTC."""
    try:
        if isinstance(moment, str):
            time = datetime.fromisoformat(moment)
            time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
            return time.isoformat()
        return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat()
    except (ValueError, OverflowError, OSError):
        return None


def time_in_name(name: str) -> str | None:
    found = re.search(TIME_IN_NAME, name)
    return utc_time(":".join(found.groups()[1:])) if found else None
