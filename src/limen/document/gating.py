"""What the gate is asked, and what it answers."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from limen.core.errors import LimenError
from limen.document.base import Options, Record

Outcome = Literal["PASS", "FAIL", "UNEVALUABLE"]
_LIMITS = ("min_effect_vs_noise", "max_grader_defect_share", "max_unstable_gap_share", "margin")


class GateOptions(Options, frozen=True, forbid_unknown_fields=True):
    """Unless another check of its gap is named, every selected pair must be RESOLVED."""

    require_sign_stable: bool = False
    """No single draw may reverse the pair."""
    min_effect_vs_noise: float | None = None
    """The gap must be this many times the minimum detectable difference."""
    pairs: Sequence[str] = ()
    """Claims of the form `task:A>B`. Each selects the pair and asserts the direction."""
    tasks: Sequence[str] = ()
    """Tasks or groups to select."""
    require_drift_pass: bool = False
    """Both models' drift state must be PASS."""
    max_grader_defect_share: float | None = None
    """The largest share of either model's flips that may be the grader's."""
    require_gap_survives: bool = False
    """The gap must survive on stable items."""
    max_unstable_gap_share: float | None = None
    """The largest share of the gap that may lie on unstable items."""
    require_resolved: bool = False
    """Keep the default check beside the others."""
    no_regression: Sequence[str] = ()
    """Claims of the form `task:candidate>=baseline`."""
    margin: float = 0.0
    """The loss that `no_regression` tolerates, in score units."""

    def check(self) -> None:
        for name in _LIMITS:
            value = getattr(self, name)
            if value is not None and not 0 <= value < math.inf:
                raise LimenError(f"--{name.replace('_', '-')} must be a number, zero or more")
        for name in ("pairs", "tasks", "no_regression"):
            if isinstance(getattr(self, name), str):
                raise LimenError(f"{name} must be a list of strings, not one string")
        if self.margin and not self.no_regression:
            raise LimenError("--margin has no effect alone", "Add --no-regression.")


class Check(NamedTuple):
    name: str
    outcome: Outcome
    detail: str
    """What was found and, short of a pass, what to do next."""


class PairVerdict(Record, frozen=True):
    """The gate's answer for one pair."""

    task: str
    """The task or group."""
    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other."""
    checks: tuple[Check, ...]
    """Every check that applied."""
    verdict: Outcome
    """The worst of them."""


class GateResult(Record, frozen=True):
    """The gate's answer."""

    exit_code: int
    """0 holds, 1 measurably fails, 2 cannot be evaluated."""
    lines: tuple[str, ...]
    """What the command prints."""
    pair_verdicts: tuple[PairVerdict, ...]
    """One for each selected pair."""
    failures: tuple[str, ...]
    """One line for each check that did not pass, and each entry of `unmatched` and `absent`."""
    unmatched: tuple[str, ...] = ()
    """Selections that named no pair."""
    absent: tuple[str, ...] = ()
    """Tasks that one side lacks, and files that could not be read."""

    def __bool__(self) -> bool:
        return self.exit_code == 0
