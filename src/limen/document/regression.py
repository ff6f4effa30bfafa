"""Did a change make it worse? The one rule behind `limen diff` and `--no-regression`."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from limen.core.errors import LimenError, option
from limen.document.base import Interval
from limen.document.claim import ALPHA, Claim, Fixed, FixedGap
from limen.document.measure import Measure
from limen.document.usage import UsageRatio

DiffVerdict = Literal["REGRESSED", "INCOMPLETE", "UNDECIDED", "HOLDS", "IMPROVED"]
_GRAVEST_FIRST: tuple[DiffVerdict, ...] = (
    "REGRESSED",
    "INCOMPLETE",
    "UNDECIDED",
    "HOLDS",
    "IMPROVED",
)


def change_level(of_suite: bool) -> float:
    """Two-sided. So a false REGRESSED has 2.5% from the suite, and 2% from all of its tasks."""
    return ALPHA if of_suite else 0.04


class Gain(NamedTuple):
    """The candidate's advantage over the baseline, whichever way is better."""

    value: float
    low: float
    high: float
    p_value: float
    p_without_runs: float | None = None


class Gains(NamedTuple):
    observed: Gain
    worst: Gain
    """With all that is missing counted against the candidate."""
    best: Gain

    def verdict(self, margin: float, n_tests: int, must_hold: bool) -> DiffVerdict | None:
        """For a suite, which must hold, or for one of its tasks, which must only not regress.

        None is a task on which no change is shown.
        """
        level = change_level(must_hold) / n_tests

        def shown(gain: Gain) -> bool:
            return gain.p_value <= level

        regressed = [shown(one) and one.value < 0 and one.low <= -margin for one in self]
        if all(regressed[::2]):
            return "REGRESSED"
        if any(regressed):
            return "INCOMPLETE"
        if self.least > 0 and shown(self.observed):
            return "IMPROVED"
        if not must_hold:
            # A task that failed in some whole runs must not pass because its runs now vary.
            gain = self.observed
            hidden = gain.p_without_runs is not None and gain.p_without_runs <= level
            return "UNDECIDED" if hidden and gain.value < 0 and gain.low <= -margin else None
        if self.least > -margin:
            return "HOLDS"
        return "INCOMPLETE" if max(one.low for one in self) > -margin else "UNDECIDED"

    @property
    def least(self) -> float:
        """The least gain that is not ruled out."""
        return min(self.observed.low, self.worst.low)


def gains_of(fixed: Fixed, sign: int) -> Gains:
    """`sign` turns A less B into the candidate's gain."""

    def gain(gap: FixedGap) -> Gain:
        # Only a pass must allow for rare draws. A loss that is shown gets its test's own interval.
        value = sign * gap.delta
        above = gap.half_width if value < -gap.half_width and gap.p_value <= ALPHA else gap.reach
        return Gain(value, value - gap.reach, value + above, gap.p_value, gap.p_without_runs)

    ends = (fixed.least or fixed.observed, fixed.greatest or fixed.observed)[::sign]
    return Gains(gain(fixed.observed), *map(gain, ends))


def gains_in(claim: Claim, sign: int) -> Gains | None:
    """A stored claim from before `fixed` is judged by its own intervals, as it was then."""
    if claim.fixed:
        return gains_of(claim.fixed, sign)
    if claim.delta is None or claim.ci95 is None:
        return None
    lost = claim.missing
    ranges = filter(None, (claim.ci95, *((lost.ci95_if_failed, lost.worst_case) if lost else ())))
    ends = [sign * end for one in ranges for end in (one.lo, one.hi)]
    observed = Gain(sign * claim.delta, min(ends[:2]), max(ends[:2]), claim.p_value)
    return Gains(observed, observed._replace(low=min(ends)), observed)


def gravest(verdicts: Iterable[DiffVerdict | None]) -> DiffVerdict:
    return min(filter(None, verdicts), key=_GRAVEST_FIRST.index, default="HOLDS")


def check_margin(margin: float, task: str, measure: Measure) -> None:
    if margin >= measure.span:
        scores = f"scores on {task} lie from {measure.bounds.lo:g} to {measure.bounds.hi:g}"
        cause = f"a {option('margin')} of {margin:g} allows any loss, since {scores}"
        raise LimenError(cause, "Give it in the scores' own units: for 2 points, write 0.02.")


def rise_of(used: UsageRatio, way: int) -> tuple[float | None, Interval | None]:
    """The candidate's, as a share of the baseline's use. `way` is 1 if the candidate is A."""
    candidate, baseline = (used.mean_a, used.mean_b)[::way]
    if not baseline:
        return (None, None) if candidate else (0.0, Interval(0.0, 0.0))
    times, factor = candidate / baseline, used.factor
    return times - 1, Interval(times / factor - 1, times * factor - 1) if factor else None


def verdict_on_rise(used: UsageRatio | None, way: int, cap: float) -> DiffVerdict:
    """As for a score: a rise beyond the cap is ruled out, or a rise is shown and may pass it."""
    if used is None or used.n_unlogged:
        return "INCOMPLETE"
    rise, ends = rise_of(used, way)
    if ends and ends.hi <= cap + 1e-9:
        return "HOLDS"
    return "REGRESSED" if rise is None or (ends and ends.lo > 0) else "UNDECIDED"
