"""A report's pairs, of tasks and of groups alike, and the way users name them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from limen.document.claim import Claim, LatestRuns
from limen.document.findings import CHANGED, Finding
from limen.document.measure import Measure
from limen.document.report import GroupRuling, ModelRuling, PairRuling, ReportDocument


class Pair(NamedTuple):
    task: str
    """Or the group."""
    model_a: str
    model_b: str
    claim: Claim | None
    """None in a report/v1 or report/v2."""
    measure: Measure
    ruling: PairRuling | None
    """None for a group."""
    models: Sequence[ModelRuling]
    """Both models' rulings, on the task or on each of the group's."""
    shifted: Sequence[tuple[str, LatestRuns]] = ()
    """Those of the two whose latest runs are unlike their earlier ones."""
    changes: Sequence[Finding] = ()
    """The findings that block it."""
    group: GroupRuling | None = None

    @property
    def changed(self) -> list[str]:
        """Those of the two that changed between their runs."""
        return sorted({str(one.model) for one in self.changes})

    @property
    def delta(self) -> float | None:
        """A less B: the claim's gap or, in a report without claims, the pooled one."""
        if self.claim:
            return self.claim.delta
        return self.ruling.pooled.delta_pool if self.ruling else None


def pairs_of(report: ReportDocument) -> list[Pair]:
    rulings = report.rulings
    own: dict[tuple[str, str], list[ModelRuling]] = defaultdict(list)
    for one in rulings.mt:
        own[one.scope_key.task, one.scope_key.model].append(one)
    boards = [(one.scope_key.task, one.leaderboard) for one in rulings.task]
    boards += [(one.group, one.leaderboard) for one in rulings.pooled]
    latest = {(name, row.model): row.latest for name, rows in boards for row in rows}
    changes = [one for one in report.findings if one.code in CHANGED]

    def pair(
        name: str, tasks: Sequence[str], a: str, b: str, claim: Claim | None, of: PairRuling | None
    ) -> Pair:
        models = [one for model in (a, b) for task in tasks for one in own[task, model]]
        shifted = [(model, runs) for model in (a, b) if (runs := latest.get((name, model)))]
        found = [one for one in changes if one.model in (a, b) and one.task in tasks]
        return Pair(name, a, b, claim, report.grading.measures[name], of, models, shifted, found)

    return [
        pair(p.scope_key.task, [p.scope_key.task], p.model_a, p.model_b, p.claim, p)
        for p in rulings.pair
    ] + [
        pair(group.group, group.tasks, p.model_a, p.model_b, p.claim, None)._replace(group=group)
        for group in rulings.pooled
        for p in group.pairs
    ]


def named(pairs: Sequence[Pair], typed: str, operator: str) -> Iterator[tuple[Pair, int]]:
    """The pairs that `task:X>Y` or `X>Y` spells, with 1 if X is model A and -1 if it is B.

    The text is matched against the report's names, never split, so a name may hold any character.
    """
    for pair in pairs:
        prefixes = (f"{pair.task}:", f"{pair.task}: ", *([""] if pair.ruling else []))
        for way in (1, -1):
            spelled = forms(pair, way, operator)
            if any(typed == prefix + form for prefix in prefixes for form in spelled):
                yield pair, way


def forms(pair: Pair, way: int, operator: str) -> tuple[str, str]:
    """A claim on the pair, without its task."""
    first, second = (pair.model_a, pair.model_b)[::way]
    return f"{first}{operator}{second}", f"{first} {operator} {second}"
