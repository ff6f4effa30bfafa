"""diff.json: each candidate against one baseline. A change is the candidate less the baseline."""

from collections.abc import Sequence
from typing import Annotated, Literal

from limen.document.base import Interval, Record
from limen.document.claim import LatestRuns
from limen.document.declared import Option
from limen.document.measure import Measure
from limen.document.options import SuiteOptions
from limen.document.regression import DiffVerdict
from limen.document.usage import Caps, Resource

DEFAULT_MARGIN = 0.05
ItemKind = Literal["regressed", "improved", "flaky"]


class DiffOptions(Caps, frozen=True, kw_only=True):
    """What a candidate is held to."""

    margin: Annotated[float | None, Option(least=0)] = None
    """The loss to tolerate, in the score's units. By default 0.05, which is five points; for scores
    larger than 1, 5% of the baseline's."""
    tasks: Annotated[Sequence[str], Option("NAME", flag="--task")] = ()
    """Compare only this task or group."""
    models: Annotated[Sequence[str], Option("NAME", flag="--model")] = ()
    """Where a side holds several models, keep only this one."""


class SideScore(Record, frozen=True):
    """One side of a change."""

    score: float | None
    """On the items that both sides scored."""
    runs: int
    """Its usual number of scored draws on an item."""
    n_lacking: int
    """Items for which it has no scored draw."""
    n_errored: int
    """Its errored draws."""
    n_not_run: int
    """Items that only the other side ran."""
    latest: LatestRuns | None = None
    """Null unless its score shifted in its last runs. The verdict is then the graver of those on
    all runs and on these alone."""


class UsageChange(Record, frozen=True):
    """The change in one resource. Cost is for 1,000 draws, and the others for one."""

    resource: Resource
    """Which."""
    baseline: float | None = None
    """The baseline's mean; null unless both sides logged it."""
    candidate: float | None = None
    """The candidate's."""
    rise: float | None = None
    """As a share of the baseline's mean; null if that is zero and the candidate's is not."""
    interval: Interval | None = None
    """Of the rise."""
    n_unlogged: int = 0
    """Items for which one side did not log it."""
    cap: float | None = None
    """The largest rise allowed."""
    verdict: DiffVerdict | None = None
    """Null without a cap."""


class Change(Record, frozen=True):
    """On one task, or on a suite of them."""

    name: str
    """The task's or suite's."""
    tasks: tuple[str, ...]
    """A suite's tasks; empty for a task of a suite."""
    measure: Measure
    """What is scored."""
    margin: float
    """The loss that is tolerated."""
    verdict: DiffVerdict | None
    """Null for a task of a suite on which no change is shown."""
    n_items: int
    """Items that both sides scored."""
    baseline: SideScore
    """The baseline's figures."""
    candidate: SideScore
    """The candidate's."""
    delta: float | None = None
    """The change in score; null without a shared item."""
    interval: Interval | None = None
    """Of the change, at the diff's `level`."""
    worst_case: float | None = None
    """The worst change that is not ruled out, with all that is missing counted against it."""
    p_value: float | None = None
    """Two-sided, before any correction."""
    runs_vary: bool = False
    """Whether whole runs plainly rise and fall together, which widens the interval."""
    runs_to_settle: int | None = None
    """Where it is in doubt, the runs of each side that would settle it whatever they show."""
    usage: tuple[UsageChange, ...] = ()
    """For a suite, each resource that was logged or capped."""


class ItemChange(Record, frozen=True):
    """An item whose score changed."""

    task: str
    """Its task."""
    item_id: str
    """Its id."""
    baseline: float
    """The baseline's mean on it."""
    candidate: float
    """The candidate's."""
    kind: ItemKind
    """`flaky` where its own draws vary enough to explain the change."""
    baseline_draws: int
    """The baseline's scored draws."""
    candidate_draws: int
    """The candidate's."""
    item_name: str | None
    """Its readable name, if it has one."""


class Obstacle(Record, frozen=True):
    """Something that keeps a candidate from passing, whatever its scores."""

    verdict: DiffVerdict
    """The best verdict that it leaves."""
    detail: str
    """What it is, and what to do."""


class CandidateDiff(Record, frozen=True):
    """One candidate against the baseline."""

    candidate: str
    """Its name."""
    verdict: DiffVerdict
    """The gravest of its suites', tasks', caps' and obstacles'."""
    suites: tuple[Change, ...]
    """One for each scale of scores. A task that is alone on its scale is a suite by itself."""
    tasks: tuple[Change, ...]
    """The tasks of the suites that have several."""
    obstacles: tuple[Obstacle, ...]
    """Empty if there are none."""
    n_changed: dict[ItemKind, int]
    """Items whose score changed, by kind. changes.csv has them all."""
    items: tuple[ItemChange, ...]
    """The 200 largest changes of each kind."""


class DiffDocument(Record, frozen=True):
    """The whole diff."""

    limen_schema: Literal["diff/v1"]
    """The format."""
    verdict: DiffVerdict
    """The gravest of the candidates'."""
    baseline: str
    """Its name."""
    outcomes: tuple[CandidateDiff, ...]
    """One for each candidate, in the order given."""
    level: float
    """Of each interval: 0.95, or more where several candidates share the 5%."""
    options: DiffOptions
    """What the candidates were held to."""
    scoring: SuiteOptions
    """What counted."""
    warnings: tuple[str, ...] = ()
    """Of the input."""
