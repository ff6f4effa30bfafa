"""Whether a model held steady while its runs were collected."""

from typing import Literal

from limen.document.base import Counted, Record
from limen.document.changes import RunChange

DriftState = Literal["PASS", "FAIL", "UNAVAILABLE"]


class VersionConstancy(Record, frozen=True):
    """Whether the served version changed."""

    state: DriftState
    """FAIL on two versions; otherwise UNAVAILABLE if some draw names none."""
    versions: tuple[str, ...] | None
    """The versions seen."""
    n_cells_missing: int
    """Items with a draw that names none."""


class LeaveOneOut(Record, frozen=True):
    """Whether one place in the collection order holds most flips. It describes, and never fails."""

    state: DriftState = "UNAVAILABLE"
    """PASS when clean and dated."""
    reason: str | None = None
    """Why it is UNAVAILABLE."""
    vacuous: bool | None = None
    """Whether there were no mixed items."""
    clean: bool | None = None
    """Whether `max_share` is within `threshold`."""
    n_mixed: int | None = None
    """Mixed items."""
    n_mixed_floor: int | None = 4
    """With fewer, a majority means nothing."""
    carried_by_rank: tuple[int, ...] | None = None
    """For each place in the order, the items that would be constant without it."""
    max_carried: int | None = None
    """The largest of those counts."""
    max_share: float | None = None
    """That count over `n_mixed`."""
    threshold: float | None = 0.5
    """The share above which it is not clean."""


class FlipTrend(Record, frozen=True):
    """Whether flips gather early or late. It describes, and never fails."""

    state: DriftState = "UNAVAILABLE"
    """PASS when clean and dated."""
    reason: str | None = None
    """Why it is UNAVAILABLE."""
    rho: float | None = None
    """Spearman correlation of `part_by_rank` with the order."""
    zero_variance: bool | None = None
    """Whether `part_by_rank` is constant."""
    clean: bool | None = None
    """Whether the size of `rho` is within `threshold`."""
    part_by_rank: tuple[int, ...] | None = None
    """For each place in the order, the disagreeing pairs that it is part of."""
    threshold: float | None = 0.8
    """The size of `rho` above which it is not clean."""
    exchangeable_fpr: float | None = None
    """Share of random orders that exceed it, for k from 4 to 8."""
    n_time_ties: int | None = None
    """Draws that share their instant with another of the same item."""


class DriftTest(Record, frozen=True):
    """A test with a known false-alarm rate."""

    state: DriftState = "UNAVAILABLE"
    """FAIL when `p_value` is at most `alpha`."""
    reason: str | None = None
    """Why it is UNAVAILABLE."""
    p_value: float | None = None
    """Chance of such a pattern if each item's draws were in random order."""
    alpha: float | None = None
    """The false-alarm rate."""


class Subchecks(Record, frozen=True):
    """The parts of the drift guard."""

    version_constancy: VersionConstancy
    """The served version."""
    lodo: LeaveOneOut
    """Leave one draw out."""
    trend: FlipTrend
    """The trend in flips."""
    run_effect: DriftTest = DriftTest()
    """Whether the runs' scores differ by more than chance."""
    score_trend: DriftTest = DriftTest()
    """Whether the scores rise or fall with time."""


class Drift(Record, frozen=True):
    """The drift guard."""

    state: DriftState
    """The worst of `version_constancy`, `run_effect` and `score_trend`."""
    basis: Literal["collected_at", "draw_position"] | None
    """What put the draws in order."""
    time_ordering_vacuous: bool
    """Whether timestamps are present but never differ within an item."""
    proxy_disclaimer: str | None
    """Set when draw position stood in for time."""
    subchecks: Subchecks
    """The parts."""
    score_by_rank: tuple[float, ...] | None = None
    """The score at each place in the order."""
    draws_left_out: Counted | None = None
    """The model's scored draws outside its largest full block, which the tests use."""
    changes: tuple[RunChange, ...] = ()
    """Where a test fails and the runs have an order: each step in the score, as `limen watch`
    finds them."""


def drift_level(cases: int) -> float:
    """Of each test of a model on a task. A case stays under 1%, and all of them under 5%."""
    return min(0.003, 0.02 / max(cases, 1))
