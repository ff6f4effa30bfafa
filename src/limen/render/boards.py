"""A report cut into boards: one for each group and task, with all that the pages say of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from msgspec.structs import replace

from limen.core.text import plural
from limen.document import phrases
from limen.document.claim import Claim, Standing
from limen.document.flakiness import FlakyItem
from limen.document.measure import Measure
from limen.document.pairs import Pair, pairs_of
from limen.document.report import ModelRuling, PairRuling, ReportDocument, TaskRuling
from limen.render.marks import name, names

BLOCKED = "BLOCKED"
"""Shown in place of a verdict where a model changed between runs: the gate fails such a pair."""
STATUSES = ("RESOLVED", "THESE-ITEMS-ONLY", "UNRESOLVED", "INCOMPLETE", BLOCKED)


class Gap(NamedTuple):
    """A pair, seen from the model that leads on their shared items."""

    pair: Pair
    claim: Claim
    way: int
    """1 if A leads, -1 if B."""
    ahead: str
    behind: str
    changed: tuple[str, ...]
    """Those of the two that changed between runs."""

    @property
    def status(self) -> str:
        return BLOCKED if self.changed else self.claim.verdict

    @property
    def to_advantage(self) -> int:
        """A less B, times this, is the leader's advantage."""
        return self.way * self.pair.measure.sign

    @property
    def _parts(self) -> tuple[str, str, Claim, Measure]:
        return name(self.pair.model_a), name(self.pair.model_b), self.claim, self.pair.measure

    @property
    def lead(self) -> str:
        return phrases.lead(*self._parts)

    @property
    def finding(self) -> str:
        return phrases.finding(*self._parts)

    @property
    def meaning(self) -> str:
        if self.changed:
            return f"{names(self.changed)} changed between runs, so the gap cannot be attributed"
        return phrases.meaning(self.claim)

    @property
    def advice(self) -> str | None:
        return None if self.changed else phrases.next_step(*self._parts)

    @property
    def lately(self) -> str | None:
        if self.claim.latest is None:
            return None
        a, b, _, measure = self._parts
        return f"On the latest runs alone, {phrases.finding(a, b, self.claim.latest, measure)}."

    @property
    def told(self) -> str:
        return " ".join(
            filter(None, (f"{self.finding}; {self.meaning}.", self.lately, self.advice))
        )


class Board:
    def __init__(
        self,
        title: str,
        standings: Sequence[Standing],
        measure: Measure,
        gaps: Sequence[Gap],
        models: Sequence[ModelRuling] = (),
        flaky_items: Sequence[FlakyItem] = (),
        ruling: TaskRuling | None = None,
        tasks: Sequence[str] = (),
    ) -> None:
        self.title, self.standings, self.measure = title, standings, measure
        self.flaky_items = flaky_items if measure.higher_is_better else [*map(_turned, flaky_items)]
        self.ruling = ruling
        self.tasks = tasks
        """A group's tasks; empty for a task."""
        self.place = place = {row.model: at for at, row in enumerate(standings)}
        self.models = sorted(models, key=lambda one: place[one.scope_key.model])
        self.column = {one.scope_key.model: at for at, one in enumerate(models)}
        """Each model's position in a flaky item's counts."""
        self.between = {self._places(gap): gap for gap in sorted(gaps, key=self._places)}
        """Each pair, by its two places on the leaderboard."""
        self.gaps = list(self.between.values())
        self.neighbours = [self.between[step] for step in pairwise(range(len(standings)))]
        self.tally = Counter(gap.status for gap in gaps)

    @property
    def size(self) -> str:
        parts = [f"a group of {plural(len(self.tasks), 'task')}"] * bool(self.tasks)
        parts.append(_span([row.n_items for row in self.standings], "item"))
        parts.append(_span([row.n_runs for row in self.standings], "run"))
        if self.measure.graded:
            parts.append("graded scores")
        if self.measure.graded or not self.measure.higher_is_better:
            parts.append(phrases.direction(self.measure))
        return ", ".join(parts)

    def telling(self, most: int) -> list[Gap]:
        """The pairs that matter: the top two, then what is missing, then neighbours in doubt."""
        if len(self.gaps) <= min(most, 3):
            return self.gaps
        steps = self.neighbours
        urgent = [gap for gap in self.gaps if gap.status == "INCOMPLETE"][: most // 2]
        wanted = [steps[0], *urgent, *sorted(steps, key=lambda gap: gap.status == "RESOLVED")]
        chosen = list({id(gap): gap for gap in wanted}.values())[:most]
        return sorted(chosen, key=self._places)

    def foremost(self, most: int) -> list[Gap]:
        """Every pair if they fit, and otherwise those closest on the leaderboard."""
        nearest = sorted(self.between, key=lambda ends: ends[1] - ends[0])[:most]
        return [self.between[ends] for ends in sorted(nearest)]

    def _places(self, gap: Gap) -> tuple[int, int]:
        one, other = self.place[gap.ahead], self.place[gap.behind]
        return (one, other) if one < other else (other, one)

    @cached_property
    def run_ranges(self) -> dict[str, float]:
        """By model, its best single run less its worst, where it has repeats."""
        found = ((one.scope_key.model, _run_range(one)) for one in self.models)
        return {model: spread for model, spread in found if spread is not None}

    @property
    def rerun_noise(self) -> str | None:
        if not self.run_ranges:
            return None
        least, most = min(self.run_ranges.values()), max(self.run_ranges.values())
        start = f"{phrases.amount(least, self.measure)} to " * (least != most)
        spread = start + phrases.size(most, self.measure)
        return f"A model's single runs range over {spread}, worst to best."

    def pair_rulings(self, most: int) -> list[PairRuling]:
        return [gap.pair.ruling for gap in self.foremost(most) if gap.pair.ruling]


def boards_of(report: ReportDocument) -> list[Board]:
    """Groups first, then tasks in order of name."""
    changed = {one.scope_key for one in report.rulings.mt if has_changed(one)}
    gaps: dict[str, list[Gap]] = defaultdict(list)
    for pair in pairs_of(report):
        if claim := pair.claim:
            way = phrases.way_of(claim, pair.measure)
            ahead, behind = (pair.model_a, pair.model_b)[::way]
            keys = (one.scope_key for one in pair.models if changed and one.scope_key in changed)
            who = tuple(dict.fromkeys(key.model for key in keys))
            gaps[pair.task].append(Gap(pair, claim, way, ahead, behind, who))
    measures = report.grading.measures
    groups = [
        Board(g.group, g.leaderboard, measures[g.group], gaps[g.group], tasks=g.tasks)
        for g in report.rulings.group
    ]
    return groups + sorted(_tasks(report, gaps), key=lambda board: board.title)


def _tasks(report: ReportDocument, gaps: dict[str, list[Gap]]) -> Iterator[Board]:
    models: dict[str, list[ModelRuling]] = defaultdict(list)
    measures = report.grading.measures
    for model in report.rulings.mt:
        models[model.scope_key.task].append(model)
    for one in report.rulings.task:
        task = one.scope_key.task
        yield Board(
            task, one.leaderboard, measures[task], gaps[task], models[task], one.flaky_items, one
        )
    for solo in report.rulings.solo:
        yield Board(
            solo.task, [solo.standing], measures[solo.task], (), models[solo.task], solo.flaky_items
        )


def has_changed(model: ModelRuling) -> bool:
    substituted = model.identity is not None and model.identity.verdict == "SUBSTITUTED"
    return substituted or model.drift.subchecks.version_constancy.state == "FAIL"


def by_urgency(boards: Sequence[Board]) -> list[Board]:
    """Groups first, then the tasks that a reader most needs to see."""
    return sorted(
        boards,
        key=lambda board: (
            not board.tasks,
            not any(map(has_changed, board.models)),
            not board.tally["INCOMPLETE"],
            not any(row.latest for row in board.standings),
            all(one.drift.state != "FAIL" for one in board.models),
            not board.gaps,
        ),
    )


def _turned(item: FlakyItem) -> FlakyItem:
    """Where lower is better, a reader takes a 0 for the pass."""
    return replace(item, passes=tuple(map(sub, item.draws, item.passes)))


def _run_range(model: ModelRuling) -> float | None:
    if model.noise_floor and model.noise_floor.score_range is not None:
        return model.noise_floor.score_range
    # A run that covers fewer items differs for that reason alone.
    full = max((run.n_items for run in model.runs), default=0)
    scores = [run.score for run in model.runs if run.score is not None and run.n_items == full]
    return max(scores) - min(scores) if len(scores) > 1 else None


def _span(counts: Sequence[int], noun: str) -> str:
    return f"{min(counts):,} to " * (min(counts) != max(counts)) + plural(max(counts), noun)
