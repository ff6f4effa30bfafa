"""What a task's scores measure, and which way is better."""

from typing import Literal

from limen.document.base import Interval, Record

RATE, SCORE = "rate", "score"
Basis = Literal["verdict", "declared", "log", "name", "assumed"]


class Measure(Record, frozen=True):
    """The metric of a task or group. Scores and gaps are always stored as they were logged."""

    name: str = "verdict"
    """As the harness or the table calls it."""
    unit: str = RATE
    """`rate` where every draw is 0 or 1; otherwise the unit that the name gives, or `score`."""
    bounds: Interval = Interval(0.0, 1.0)
    """The least and greatest scores taken as possible."""
    higher_is_better: bool = True
    """The direction. Ranks, leads and the gate follow it."""
    basis: Basis = "verdict"
    """What gave the direction: a pass being good, a flag, the log, the name, or nothing."""

    @property
    def graded(self) -> bool:
        return self.unit != RATE

    @property
    def sign(self) -> int:
        """A difference of scores, times this, is a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def span(self) -> float:
        return self.bounds.hi - self.bounds.lo

    @property
    def worst(self) -> float:
        return self.bounds.lo if self.higher_is_better else self.bounds.hi


PASS_RATE = Measure()


def bounds_around(least: float, greatest: float) -> Interval:
    """From the scores seen. It holds 0, and reaches at least 1 on their longer side."""
    lo = min(least, -1.0 if -least >= greatest and least < 0 else 0.0)
    hi = max(greatest, 1.0 if greatest >= -least else 0.0)
    return Interval(lo, hi)
