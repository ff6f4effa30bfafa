"""What `limen watch` found in a series of runs."""

from typing import Annotated, Literal

from limen.document.base import Record
from limen.document.changes import RunChange
from limen.document.declared import Option, Options
from limen.document.measure import Measure
from limen.document.options import FalseAlarms, ReportOptions, Tolerance
from limen.document.signals import SignalName

WatchVerdict = Literal["CHANGED", "UNDETERMINED", "STEADY"]
"""The gravest first."""
ALL_TASKS = "all tasks"


class WatchOptions(Options, frozen=True, kw_only=True):
    """How a series is watched."""

    since: Annotated[str | None, Option("DATE")] = None
    """Only a change that was found at or after this date or time, in UTC, decides the exit code.
    A span back from now, such as 7d or 12h, works too."""
    far: FalseAlarms = 0.05
    """The chance of any false alarm in 365 runs. All models and tasks share it."""
    tolerance: Tolerance = ReportOptions().tolerance
    """The share of responses that may differ between runs of one producer."""


class WatchedRun(Record, frozen=True):
    """One run of a series."""

    run: str
    """Its `run_id`, its day or its draw id."""
    started: str | None
    """In UTC; null without timestamps."""
    state: int
    """As in `changes`."""
    score: float | None
    """The mean of its item means."""
    same_text: float | None
    """How often its responses are the same as those of the reference's first runs."""


class WatchedSeries(Record, frozen=True, kw_only=True):
    """One model on one task, or on all its tasks as one."""

    model: str
    """Whose runs."""
    task: str
    """The task, or "all tasks"."""
    verdict: WatchVerdict
    """CHANGED if a change was found since `since`; STEADY if a large one would have been."""
    reasons: tuple[str, ...]
    """Why it is UNDETERMINED; each begins with a fixed code and a colon."""
    notes: tuple[str, ...]
    """The same for a part that could not be watched, where another part was."""
    signals: tuple[SignalName, ...]
    """What was watched."""
    measure: Measure | None
    """What the scores measure; null without scores."""
    n_items: int
    """Items in any run."""
    runs: tuple[WatchedRun, ...]
    """In order of time."""


class WatchDocument(Record, frozen=True, kw_only=True):
    """watch.json."""

    limen_schema: Literal["watch/v1"] = "watch/v1"
    """The format's version."""
    verdict: WatchVerdict
    """The gravest of the series'."""
    options: WatchOptions
    """What was asked, with `since` as a time in UTC."""
    changes: tuple[RunChange, ...]
    """Every change, those before `since` too, in order of time."""
    series: tuple[WatchedSeries, ...]
    """In order of model and task."""
    warnings: tuple[str, ...] = ()
    """Things to check in the input."""


def is_new(change: RunChange, since: str | None) -> bool:
    """A change is new from the run that showed it, though it may have begun before."""
    return since is None or (change.detected or "") >= since
