"""Each model's failures by kind, and the verdicts that kinds other than wrong answers decide."""

from itertools import combinations
from typing import get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from limen.analysis.claims import claims
from limen.analysis.samples import Samples
from limen.document.claim import ALPHA, Claim
from limen.document.failures import Cause, FailureKind, Failures
from limen.stats.arrays import Ints
from limen.table.matrix import TaskMatrix

_KINDS: tuple[FailureKind, ...] = get_args(FailureKind)
_LISTED = 100
"""As many as of the flakiest."""


def with_failures(
    found: list[Claim], matrix: TaskMatrix, samples: Samples, n_boards: int
) -> tuple[list[Claim], list[Failures]]:
    kinds, measure = _kinds(matrix), matrix.measure
    wrong = ((matrix.values == measure.worst) & (kinds < 0)).sum((1, 2)).tolist()
    failures = [
        Failures(None if measure.graded else own, *counts)
        for own, counts in zip(wrong, _counts(kinds).tolist(), strict=True)
    ]
    aside = (kinds >= 0) & matrix.scored
    if not (found and aside.any()):
        return found, failures
    values, none = np.where(aside, np.nan, samples.values), np.zeros_like(aside)
    rest = claims(replace(samples, values=values, errored=none, shared_items=True))
    counts = combinations(_counts(np.where(aside, kinds, -1)), 2)
    causes = (_cause(*own, n_boards) for own in zip(found, rest, counts, strict=True))
    return [
        replace(claim, cause=cause) for claim, cause in zip(found, causes, strict=True)
    ], failures


def never_passed(matrix: TaskMatrix) -> tuple[str, ...]:
    if matrix.measure.graded:
        return ()
    failed = ((matrix.values == matrix.measure.worst) == matrix.scored).all((0, 2))
    places = np.flatnonzero(failed & matrix.counts.any(0))
    return tuple(matrix.items[place] for place in places[:_LISTED].tolist())


def _kinds(matrix: TaskMatrix) -> Ints:
    """[model, item, run]: a place in `_KINDS`, or -1."""
    kinds = np.full(matrix.rows.shape, -1, np.int8)
    if matrix.has("failure_kind"):
        codes = matrix.frame["failure_kind"].cast(pl.Enum(_KINDS)).to_physical().cast(pl.Int8)
        kinds = np.append(codes.fill_null(-1).to_numpy(), np.int8(-1))[matrix.rows]
    kinds[matrix.errored & (kinds < 0)] = _KINDS.index("infrastructure")
    return kinds


def _counts(kinds: Ints) -> Ints:
    """[model, kind]."""
    return np.stack([(kinds == code).sum((1, 2)) for code in range(len(_KINDS))], axis=1)


def _cause(claim: Claim, rest: Claim, counts: tuple[Ints, Ints], n_boards: int) -> Cause | None:
    """Setting draws aside also costs power. So they must make up half of the gap, too."""
    a, b = counts
    if claim.verdict == "INCOMPLETE" or claim.delta is None or not (a + b).any():
        return None
    gap, other = claim.delta, rest.delta or 0
    resolved = rest.verdict == "RESOLVED" and rest.p_adjusted * n_boards <= ALPHA
    before, after = np.sign(gap) * (claim.verdict == "RESOLVED"), np.sign(other) * resolved
    if before == after or abs(gap - other) < max(abs(gap), abs(other)) / 2:
        return None
    kinds = tuple(_KINDS[at] for at in np.argsort(-(a + b), kind="stable") if a[at] + b[at])
    return Cause(kinds, int(a.sum()), int(b.sum()), rest.delta, resolved)
