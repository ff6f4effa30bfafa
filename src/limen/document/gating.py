"""What the gate is asked, and what it answers."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from limen.core.errors import LimenError, option
from limen.document.base import Record
from limen.document.declared import Option
from limen.document.usage import Caps

Outcome = Literal["PASS", "FAIL", "UNEVALUABLE"]
AGAINST_A_BASELINE = ("margin", *Caps.__struct_fields__)
"""The options that a `--no-regression` claim shares with a diff."""
Limit = Annotated[float | None, Option("LIMIT", least=0)]


class GateOptions(Caps, frozen=True, forbid_unknown_fields=True):
    """Unless another check of its gap is named, every selected pair must be RESOLVED."""

    require_sign_stable: bool = False
    """No single draw may reverse the pair."""
    min_effect_vs_noise: Limit = None
    """The gap must be this many times the minimum detectable difference."""
    pairs: Annotated[Sequence[str], Option("TASK:A>B", flag="--pair")] = ()
    """Select a pair. The gate also asserts that A is better."""
    tasks: Annotated[Sequence[str], Option("NAME", flag="--task")] = ()
    """Select a task or group."""
    require_drift_pass: bool = False
    """Both models must have held steady."""
    max_grader_defect_share: Limit = None
    """The largest share of either model's flips that may be the grader's."""
    require_gap_survives: bool = False
    """The gap must survive on stable items."""
    max_unstable_gap_share: Limit = None
    """The largest share of the gap that may lie on unstable items."""
    require_resolved: bool = False
    """Keep the default check beside the others."""
    no_regression: Annotated[Sequence[str], Option("TASK:CANDIDATE>=BASELINE")] = ()
    """Pass only if a loss beyond the margin is ruled out, as `limen diff` does."""
    margin: Annotated[float, Option(least=0)] = 0.0
    """The loss to tolerate, in the score's units; 0.02 is two points."""
    min_score: Annotated[float | None, Option("SCORE", above=-math.inf)] = None
    """The least score that a model may have on each task; 0.8 is 80%."""
    max_score: Annotated[float | None, Option("SCORE", above=-math.inf)] = None
    """The greatest, where lower is better."""
    min_item_pass_rate: Annotated[float | None, Option("SHARE", above=0, most=1)] = None
    """The least share of its draws that each item must pass."""
    models: Annotated[Sequence[str], Option("NAME", flag="--model")] = ()
    """Hold only this model to those thresholds."""

    @property
    def has_thresholds(self) -> bool:
        return (self.min_score, self.max_score, self.min_item_pass_rate) != (None,) * 3

    def check(self) -> None:
        super().check()
        unused = ["margin"] if self.margin else []
        unused += [name for name in Caps.__struct_fields__ if getattr(self, name) is not None]
        if unused and not self.no_regression:
            cause = f"{option(unused[0])} has no effect alone"
            raise LimenError(cause, f"Add {option('no_regression')}.")
        if self.models and not self.has_thresholds:
            cause = f"{option('models', flag='--model')} has no effect alone"
            raise LimenError(cause, f"Add {option('min_score')} or {option('min_item_pass_rate')}.")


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

    @property
    def subject(self) -> str:
        return f"{self.model_a} vs {self.model_b}"


class ModelVerdict(Record, frozen=True):
    """The gate's answer for one model's thresholds."""

    task: str
    """The task or group."""
    model: str
    """The model."""
    checks: tuple[Check, ...]
    """Every check that applied."""
    verdict: Outcome
    """The worst of them."""

    @property
    def subject(self) -> str:
        return self.model


class GateResult(Record, frozen=True):
    """The gate's answer."""

    exit_code: int
    """0 holds, 1 measurably fails, 2 cannot be evaluated."""
    lines: tuple[str, ...]
    """What the command prints."""
    pair_verdicts: tuple[PairVerdict, ...]
    """One for each selected pair."""
    failures: tuple[str, ...]
    """One line for each check that did not pass, and each entry of `unmatched` and `absent`.
    Its advice names Python's arguments."""
    unmatched: tuple[str, ...] = ()
    """Selections that named no pair."""
    absent: tuple[str, ...] = ()
    """Tasks that one side lacks, and files that could not be read."""
    model_verdicts: tuple[ModelVerdict, ...] = ()
    """One for each model and task that is held to a threshold."""

    def __bool__(self) -> bool:
        return self.exit_code == 0
