"""The choices that shape a report. They are recorded in it."""

from typing import Literal, get_args

from limen.core import limits
from limen.core.errors import LimenError
from limen.document.base import Options

Ragged = Literal["keep", "error", "truncate"]
Errors = Literal["missing", "fail"]


class ReportOptions(Options, frozen=True, kw_only=True):
    """How a report is computed."""

    replicates: int = 1000
    """Replicates for the selection nulls and the variance components."""
    max_splits: int = 256
    """The most half-splits tried."""
    assume_index_is_collection_order: bool = False
    """Whether draw order stands in for missing timestamps."""
    ragged: Ragged = "keep"
    """With unequal draws: use the largest full block, refuse, or cut all to the fewest."""
    bootstrap: int = 1000
    """Recorded only: the gaps' bootstrap intervals are computed exactly."""
    stratify_by: tuple[str, ...] = ()
    """Labels whose values each get their own audit."""
    stratum_replicates: int = 200
    """Replicates inside a stratum."""
    stratum_floor: int = 30
    """The fewest items for a stratum's audit."""
    min_k: int = 2
    """The fewest scored draws with which an item enters the rerun sections."""
    errors: Errors = "missing"
    """Whether an errored draw is missing or a failure."""
    shared_items: bool = False
    """Whether items that only one model of a pair has were declared out of scope."""
    cluster_by: str | None = None
    """The label that groups related items, in place of the `cluster` column."""
    far: float = 0.01
    """The chance of any false SUBSTITUTED in the report. Its models and tasks share it."""
    tolerance: float = 0.05
    """The share of responses that may differ between runs of one producer."""

    def check(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise LimenError(f"--{name.replace('_', '-')} must be from {least} to {most:,}")
        for name, choices in (("ragged", get_args(Ragged)), ("errors", get_args(Errors))):
            if getattr(self, name) not in choices:
                raise LimenError(f"--{name} must be one of {', '.join(choices)}")


_RANGES = {
    "replicates": (1, limits.REPLICATES),
    "max_splits": (1, limits.REPLICATES),
    "bootstrap": (1, limits.REPLICATES),
    "stratum_replicates": (1, limits.REPLICATES),
    "stratum_floor": (1, limits.ROWS),
    "min_k": (2, limits.DRAWS_PER_ITEM),
    "far": (0.0001, 0.5),
    "tolerance": (0, 0.99),
}
