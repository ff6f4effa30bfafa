"""Identity inside a report: whether a model's runs share a producer, and which names do."""

from limen.document.base import Counted, Interval, Producer, Record
from limen.document.changes import RunChange


class RunTest(Record, frozen=True):
    """Some of a model's runs, tested against others."""

    draws: tuple[str, ...]
    """The draw ids under test."""
    against: tuple[str, ...]
    """The draw ids that they were compared with."""
    p_value: float
    """Chance of so large a difference if nothing beyond the tolerance changed."""
    changed_share: float | None
    """Estimated share of responses that changed; null where runs do not repeat themselves."""
    changed_share_ci95: Interval | None
    """Its 95% interval."""


class RunIdentity(Record, frozen=True):
    """Whether one producer wrote all of a model's runs of a task."""

    verdict: Producer
    """SUBSTITUTED if some runs differ from the rest; SAME-PRODUCER if a change would have shown."""
    reason: str | None = None
    """Why the verdict is UNDETERMINED."""
    changed_draws: tuple[str, ...] = ()
    """Ids of the draws whose runs are unlike the earliest period's."""
    change_began_draw: str | None = None
    """The first run, in time or else in draw order, that differs from the runs before it."""
    change_began_at: str | None = None
    """When that run started, in UTC; null without timestamps."""
    p_value: float | None = None
    """The smallest p-value, adjusted for every way in which the runs were split."""
    far: float | None = None
    """The p-value at which it alarms: this model's part of the task's false-alarm rate."""
    tolerance: float | None = None
    """The share of responses that may differ."""
    n_runs: int = 0
    """Runs with usable text."""
    n_items: int = 0
    """Items with usable text in two runs or more; of a large task, those in the sample."""
    unusable: Counted | None = None
    """Responses that are missing or read as a failed request."""
    strongest: RunTest | None = None
    """The first change or, without one, the split of the runs that came closest to it."""
    changes: tuple[RunChange, ...] = ()
    """Every change in the responses, in order."""


class SameOutputs(Record, frozen=True):
    """Two names on one task whose responses look like one producer's."""

    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other name."""
    identical: Counted
    """Pairs of responses to one item, one from each name, that are the same text."""
    own_match_rate: float | None
    """How often either name repeats its own response; null with one run each."""
    n_items: int
    """Items that both answered."""


def without_text() -> RunIdentity:
    return RunIdentity("UNDETERMINED", "the logs hold no response text")
