"""A report cut into boards: one for each group and task, with all that the outputs say of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from msgspec.structs import replace

from limen.core.errors import as_flags
from limen.core.text import plural
from limen.document import phrases
from limen.document.claim import Claim, Standing
from limen.document.findings import CHANGED, DRIFTED, Finding
from limen.document.measure import Measure
from limen.document.pairs import Pair, pairs_of
from limen.document.report import GroupRuling, ModelRuling, PairRuling, ReportDocument, TaskRuling
from limen.document.rerun.flakiness import FlakyItem
from limen.render.marks import name


class Gap(NamedTuple):
    """A pair that has a claim, seen from the model that leads on their shared items."""

    pair: Pair
    claim: Claim

    @property
    def way(self) -> int:
        return self.claim.way(self.pair.measure)

    @property
    def order(self) -> tuple[str, ...]:
        return (self.pair.model_a, self.pair.model_b)[:: self.way]

    @property
    def finding(self) -> str:
        return phrases.finding(*self._about(self.claim))

    @property
    def told(self) -> str:
        if self.claim.status == "BLOCKED":
            return f"{self.finding}; {phrases.changed(list(map(name, self.pair.changed)))}"
        return phrases.verdict(*self._about(self.claim))

    @property
    def advice(self) -> str:
        now = self.claim.latest
        lately = f"On the latest runs alone, {phrases.finding(*self._about(now))}." if now else None
        step = None if self.claim.blocked else phrases.next_step(*self._about(self.claim))
        return as_flags(" ".join(filter(None, (lately, step))))

    def _about(self, claim: Claim) -> tuple[str, str, Claim, Measure]:
        return name(self.pair.model_a), name(self.pair.model_b), claim, self.pair.measure


class Board:
    def __init__(self, title: str, standings: Sequence[Standing], measure: Measure) -> None:
        self.title, self.standings, self.measure = title, standings, measure
        self.place = {row.model: at for at, row in enumerate(standings)}
        self.tasks: Sequence[str] = ()
        """A group's tasks; empty for a task."""
        self.ruling: TaskRuling | None = None
        self.flaky_items: Sequence[FlakyItem] = ()
        self.failed_items: Sequence[str] = ()
        self.item_names: Mapping[str, str] = {}
        self.group: GroupRuling | None = None
        self.is_own_suite = False
        """Whether it is a suite that the input does not have as a group."""
        self.by_name: list[ModelRuling] = []
        """In the order of a flaky item's counts."""
        self.findings: list[Finding] = []
        self.pairs: dict[tuple[int, ...], Pair] = {}
        """By their two places on the leaderboard."""

    @property
    def is_suite(self) -> bool:
        return bool(self.group and self.group.is_suite)

    @property
    def models(self) -> list[ModelRuling]:
        return sorted(self.by_name, key=lambda one: self.place[one.scope_key.model])

    @cached_property
    def between(self) -> dict[tuple[int, ...], Gap]:
        return {at: Gap(pair, pair.claim) for at, pair in sorted(self.pairs.items()) if pair.claim}

    @property
    def gaps(self) -> list[Gap]:
        return list(self.between.values())

    @property
    def neighbours(self) -> list[Gap]:
        return [self.between[step] for step in pairwise(range(len(self.standings)))]

    @cached_property
    def tally(self) -> Counter[str]:
        return Counter(gap.claim.status for gap in self.gaps)

    @property
    def size(self) -> str:
        parts = []
        if group := self.group:
            tasks, own = plural(len(self.tasks), "task"), self.is_own_suite
            parts.append(tasks if own else f"a group of {tasks}")
            if group.weights:
                parts.append("each weighing alike" if own else "weighted as in the harness")
            if group.reversed_tasks:
                parts.append(f"{len(group.reversed_tasks):,} counted as 1 - score")
        parts.append(_span([row.n_items for row in self.standings], "item"))
        parts.append(_span([row.n_runs for row in self.standings], "run"))
        if self.measure.graded:
            parts.append("graded scores")
        if self.measure.graded or not self.measure.higher_is_better:
            parts.append(phrases.direction(self.measure))
        return ", ".join(parts)

    def key_pairs(self, most: int) -> list[Gap]:
        """The top two, then what is missing, then neighbours in doubt."""
        if len(self.between) <= min(most, 3):
            return self.gaps
        status = {at: gap.claim.status for at, gap in self.between.items()}
        steps = sorted(
            pairwise(range(len(self.standings))), key=lambda at: status[at] == "RESOLVED"
        )
        urgent = [at for at in status if status[at] == "INCOMPLETE"][: most // 2]
        return [
            self.between[at] for at in sorted([*dict.fromkeys([(0, 1), *urgent, *steps])][:most])
        ]

    def pair_rulings(self, most: int) -> list[PairRuling]:
        """Every pair if they fit, and otherwise those closest on the leaderboard."""
        nearest = sorted(self.pairs, key=lambda at: (at[1] - at[0], at))[:most]
        return [ruling for at in sorted(nearest) if (ruling := self.pairs[at].ruling)]


def boards_of(report: ReportDocument) -> list[Board]:
    """The suite and groups first, then the tasks that a reader most needs to see."""
    rulings, measures = report.rulings, report.grading.measures
    rows = {one.group: one.leaderboard for one in rulings.pooled} | rulings.leaderboards()
    boards = {title: Board(title, own, measures[title]) for title, own in rows.items()}
    for group in rulings.pooled:
        boards[group.group].tasks, boards[group.group].group = group.tasks, group
    for suite in rulings.suite:
        boards[suite.group].is_own_suite = True
    for task in rulings.task:
        board = boards[task.scope_key.task]
        board.ruling, board.flaky_items = task, _as_passes(task.flaky_items, board.measure)
    for solo in rulings.solo:
        boards[solo.task].flaky_items = _as_passes(solo.flaky_items, measures[solo.task])
        boards[solo.task].failed_items = solo.failed_items
    for task_name, names in report.item_names.items():
        boards[task_name].item_names = names
    for model in rulings.mt:
        boards[model.scope_key.task].by_name.append(model)
    for finding in report.findings:
        if finding.task in boards:
            boards[str(finding.task)].findings.append(finding)
    for pair in pairs_of(report):
        board = boards[pair.task]
        board.pairs[tuple(sorted((board.place[pair.model_a], board.place[pair.model_b])))] = pair
    return sorted(boards.values(), key=_urgency, reverse=True)


def _urgency(board: Board) -> tuple[bool, ...]:
    codes = {one.code for one in board.findings}
    changed, lacking = not codes.isdisjoint(CHANGED), board.tally["INCOMPLETE"] > 0
    changed = changed or "MISREAD" in codes
    whole = board.is_suite, bool(board.tasks)
    return *whole, changed, lacking, *(c in codes for c in DRIFTED), bool(board.pairs)


def _as_passes(items: Sequence[FlakyItem], measure: Measure) -> Sequence[FlakyItem]:
    """Where lower is better, a reader takes a 0 for the pass."""
    if measure.higher_is_better:
        return items
    return [replace(one, passes=tuple(map(sub, one.draws, one.passes))) for one in items]


def _span(counts: Sequence[int], noun: str) -> str:
    most = plural(max(counts), noun)
    return most if min(counts) == max(counts) else f"{min(counts):,} to {most}"
