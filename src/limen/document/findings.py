"""What a reader must know before trusting any gap. Analysis decides it, and all else reads it."""

from typing import Literal

from limen.document.base import Record
from limen.document.drift import DriftState

Code = Literal[
    "MISREAD",
    "SUBSTITUTED",
    "NEW_VERSION",
    "LATEST_RUNS",
    "DRIFT_TREND",
    "DRIFT_SPREAD",
    "INPUT_WARNING",
    "NO_VERDICT",
    "SAME_OUTPUTS",
    "GRADER_DEFECT",
    "MISSING_ITEMS",
    "ERRORED_DRAWS",
    "MISSING_TASK",
    "RELATED_ITEMS",
    "HARNESS_SCORE",
    "CORPUS_SCORE",
    "MAYBE_DRIFT",
]
"""The gravest first."""
Test = Literal["identity", "drift", "grader"]
CHANGED: tuple[Code, ...] = ("SUBSTITUTED", "NEW_VERSION")
"""A model changed between its runs, which blocks every claim on it."""
DRIFTED: tuple[Code, ...] = ("LATEST_RUNS", "DRIFT_TREND", "DRIFT_SPREAD")


class Finding(Record, frozen=True):
    """One thing that was found. The manual's page on verdicts gives each code's fields."""

    code: Code
    """Its kind."""
    task: str | None = None
    """Where; null if it is about the input as a whole."""
    model: str | None = None
    """Whose; likewise."""
    names: tuple[str, ...] = ()
    """The runs, versions or other model that it is about."""
    count: int | None = None
    """The items, draws or runs that it is about."""
    share: float | None = None
    """A share of responses, or of flips."""
    scores: tuple[float, ...] = ()
    """The two scores that it sets side by side."""
    p_value: float | None = None
    """Of the test behind it."""
    detail: str | None = None
    """A time, or a reader's own words."""


class Diagnostic(Record, frozen=True):
    """How one test came out over every model on every task. What was not tested has not passed."""

    name: Test
    """The test."""
    state: DriftState
    """FAIL if any case failed; otherwise UNAVAILABLE if any was not tested."""
    passed: int
    """Cases that passed."""
    failed: int
    """Cases that failed."""
    untested: dict[str, int]
    """The other cases, by the reason."""
    expected_false_alarms: float
    """Failures that chance alone would give."""
