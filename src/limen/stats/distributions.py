"""Tail areas of the t and gamma laws. Importing SciPy's would take half of a report's time."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from limen.stats.arrays import Floats

_NORMAL_DF = 1e7
_TINY = 1e-300


def normal_tail(z: float) -> float:
    """P(Z > z)."""
    return 0.5 * math.erfc(z / math.sqrt(2))


def t_two_sided(t: float, df: float) -> float:
    """P(|T| > |t|)."""
    if df > _NORMAL_DF or math.isinf(t):
        return 2 * normal_tail(abs(t))
    return _beta_below(df / 2, 0.5, df / (df + t * t), t * t / (df + t * t))


@lru_cache(maxsize=4096)
def t_critical(alpha: float, df: float) -> float:
    """The t whose two-sided tail is `alpha`."""
    df = min(df, _NORMAL_DF)
    log_peak = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
    t = math.sqrt(-2 * math.log(alpha))
    # Newton's method on log(tail) against log(t), which is concave, so it cannot run away.
    for _ in range(100):
        tail = t_two_sided(t, df)
        density = math.exp(log_peak - (df + 1) / 2 * math.log1p(t * t / df))
        step = math.log(tail / alpha) * tail / (2 * t * density)
        t *= math.exp(step)
        if abs(step) < 1e-7:
            break
    return t


def gamma_tail(shape: float, x: float) -> float:
    """P(X > x) for a gamma variable of unit scale."""
    if x <= 0:
        return 1.0
    front = math.exp(shape * math.log(x) - x - math.lgamma(shape))
    if x > shape + 1:
        terms = ((1.0 if i == 0 else i * (shape - i), x + 2 * i + 1 - shape) for i in count())
        return front * _continued_fraction(terms)
    term = total = 1 / shape
    while term > total * 1e-15:
        shape += 1
        term *= x / shape
        total += term
    return max(0.0, 1 - front * total)


@lru_cache(maxsize=8)
def binomial_rows(k: int) -> Floats:
    """Row s is the law of the passes in k draws, each passing with chance s/k."""
    chance = np.arange(k + 1)[:, None] / k
    rows = np.zeros((k + 1, k + 1))
    rows[:, 0] = 1
    for drawn in range(1, k + 1):
        passed = rows[:, :drawn] * chance
        rows[:, :drawn] *= 1 - chance
        rows[:, 1 : drawn + 1] += passed
    return rows


def _beta_below(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function; `rest` is 1 - x, without its rounding."""
    if x <= 0 or rest <= 0:
        return float(rest <= 0)
    if x > (a + 1) / (a + b + 2) and rest < (b + 1) / (a + b + 2):
        return 1 - _beta_below(b, a, rest, x)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a
    return front * _continued_fraction(_beta_terms(a, b, x))


def _beta_terms(a: float, b: float, x: float) -> Iterator[tuple[float, float]]:
    yield 1.0, 1.0
    for m in count():
        yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1.0
        yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1.0


def _continued_fraction(terms: Iterator[tuple[float, float]]) -> float:
    """a1/(b1 + a2/(b2 + ...)), by Lentz's method."""
    value = upper = _TINY
    lower = 0.0
    for top, bottom in terms:
        lower = 1 / ((bottom + top * lower) or _TINY)
        upper = (bottom + top / upper) or _TINY
        value *= upper * lower
        if not abs(upper * lower - 1) > 1e-14:
            break
    return value
