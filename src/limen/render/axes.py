"""A chart's axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

SERIES = 8
"""Lines that the style sheet can tell apart, by colour and by dashes."""
_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


class Axis(NamedTuple):
    lo: float
    hi: float
    ticks: Sequence[float] = ()
    label: Callable[[float], str] = "{:g}".format
    log: bool = False

    def at(self, value: float) -> float:
        """Percent of the way along."""
        lo, hi, value = self.lo, self.hi, min(max(value, self.lo), self.hi)
        if self.log:
            return round(100 * math.log(value / lo) / math.log(hi / lo), 2)
        return round(100 * (value - lo) / (hi - lo), 2)

    def down(self, value: float) -> float:
        """The same from the top, as SVG counts."""
        return round(100 - self.at(value), 2)


def linear(values: Iterable[float], scale: float = 1, unit: str = "", steps: int = 5) -> Axis:
    """Round ends and ticks around the values. Labels show a value times `scale`."""
    known = list(values) or [0.0, 1.0]
    lo, hi = min(known), max(known)
    if hi - lo <= 1e-9 * max(abs(hi), 1):
        lo, hi = lo - max(abs(lo) / 20, 0.01), hi + max(abs(hi) / 20, 0.01)
    power = 10 ** math.floor(math.log10((hi - lo) / steps))
    step = next(m * power for m in (1, 2, 5, 10) if m * power * steps * 1.001 >= hi - lo)
    first, last = math.floor(lo / step + 1e-9), math.ceil(hi / step - 1e-9)
    ticks = [n * step for n in range(first, last + 1)]
    return Axis(ticks[0], ticks[-1], ticks, lambda value: f"{value * scale:,.10g}{unit}")


def snug(values: Iterable[float], scale: float) -> Axis:
    """Ends just beyond the values, with the round ticks that fall between."""
    known = list(values) or [0.0]
    wide = linear(known, scale, steps=7)
    margin = (max(known) - min(known)) / 25
    lo, hi = max(min(known) - margin, wide.lo), min(max(known) + margin, wide.hi)
    ticks = [tick for tick in wide.ticks if lo <= tick <= hi]
    return wide._replace(lo=lo, hi=hi, ticks=ticks) if len(ticks) > 1 else wide


def dates(days: Sequence[float]) -> Axis:
    """From days since 1970, with four ticks at most, so that a phone has room for whole dates."""
    lo, hi = math.floor(min(days)), max(math.ceil(max(days)), math.floor(min(days)) + 1)
    step = math.ceil((hi - lo) / 3)
    ticks = range(lo, hi + step, step)
    return Axis(lo, ticks[-1], ticks, lambda day: str(date(1970, 1, 1) + timedelta(day)))


def logarithmic(values: Iterable[float], label: Callable[[float], str] | None = None) -> Axis:
    known = list(values)
    lo, hi = min(known), max(known)
    decades = range(math.floor(math.log10(lo)) - 1, math.ceil(math.log10(hi)) + 2)
    grid = [m * 10.0**d for d in decades for m in ((1, 2, 5) if hi / lo < 80 else (1,))]
    first = max(at for at, tick in enumerate(grid) if tick <= lo * 1.0001)
    last = min(at for at, tick in enumerate(grid) if tick >= hi * 0.9999 and at > first)
    ticks = grid[first : last + 1]
    return Axis(ticks[0], ticks[-1], ticks[:: 1 + len(ticks) // 8], label or _brief, log=True)


def _brief(value: float) -> str:
    size, suffix = next((one for one in _SUFFIXES if value >= one[0]), (1, ""))
    return f"{value / size:g}{suffix}"


def as_percent(share: float) -> str:
    return f"{100 * share:.3g}%"
