"""Which pairs the gate judges. A selection that names nothing is never dropped in silence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from limen.core.errors import option
from limen.core.secrets import safe_name
from limen.document.gating import GateOptions, Outcome
from limen.document.pairs import Pair, forms, named, pairs_of
from limen.document.report import ReportDocument

_FOR_ONE_MODEL = f"Add a second model's logs, or set a threshold such as {option('min_score')}."
Result = tuple[Outcome, str]
"""What a check found and, short of a pass, what to do next."""


NO_CLAIM = (
    "this older report holds no claim. Make it again with `limen report`, or name a check of the "
    f"gap, such as {option('require_sign_stable')}."
)


class Guard(NamedTuple):
    """A `--no-regression` claim, as it falls on one pair."""

    way: int
    """1 if A is the candidate, -1 if B."""
    must_hold: bool
    """False for a task of a suite, which must only not regress."""
    n_peers: int
    """The suites, or the tasks of suites, among which it is tested."""


@dataclass
class Selected:
    pair: Pair
    leaders: list[int] = field(default_factory=list)
    """For each `--pair` claim: 1 if it says that A leads, -1 if B."""
    guards: list[Guard] = field(default_factory=list)
    implied: bool = False
    """It is only here as the suite of tasks that a guard names, or a task of such a group."""
    on_every_task: bool = False
    """Some claim names the two models and no task."""
    on_this_task: bool = False
    """Some claim names this task too."""
    must_resolve: bool = True
    """The default check applies."""
    must_lead: bool = True
    """It does, or another check of the gap stands in for it."""
    drift_level: float = 0.0


def select(report: ReportDocument, options: GateOptions) -> tuple[list[Selected], list[str]]:
    """The pairs, and a message for each selection that matched none."""
    pairs = pairs_of(report)
    chosen: dict[tuple[str, str, str], Selected] = {}

    def choose(pair: Pair, implied: bool = False) -> Selected:
        one = chosen.setdefault(
            (pair.task, pair.model_a, pair.model_b), Selected(pair, implied=True)
        )
        one.implied &= implied
        return one

    unmatched = []
    typed = [(one, ">") for one in options.pairs] + [(one, ">=") for one in options.no_regression]
    for text, operator in typed:
        if not any(named(pairs, text, operator)):
            text = safe_name(text)  # as the report has a name that holds a credential
        found = list(_claimed(pairs, text, operator, options.tasks))
        for pair, way in found:
            choose(pair).leaders += [way] if operator == ">" else []
            if text in forms(pair, way, operator):
                choose(pair).on_every_task = True
            else:
                choose(pair).on_this_task = True
        if operator == ">=":
            for pair, guard in _guards(pairs, found, whole=not options.tasks):
                choose(pair, implied=True).guards.append(guard)
        if not found:
            unmatched.append(no_such_pair(pairs, text, operator))
    # Beside a claim that names no task, --task only says where that claim applies.
    restricted = any(one.on_every_task for one in chosen.values())
    covered = {task for (task, _, _), one in chosen.items() if not one.implied} | set(
        options.tasks if restricted else ()
    )
    for pair in pairs:
        by_default = not typed and not options.tasks and pair.ruling is not None
        if by_default or (pair.task in options.tasks and pair.task not in covered):
            choose(pair)
    with_pairs = {pair.task for pair in pairs}
    unmatched += [no_such_task(report, task) for task in options.tasks if task not in with_pairs]
    if not chosen and not unmatched:
        unmatched.append(f"the report holds no pair. {_FOR_ONE_MODEL}")
    return list(chosen.values()), unmatched


def _guards(
    pairs: Sequence[Pair], found: Sequence[tuple[Pair, int]], whole: bool
) -> Iterator[tuple[Pair, Guard]]:
    """A claim on every task is one on their suite. A claim on a group also guards its tasks."""
    for a, b, way in dict.fromkeys((pair.model_a, pair.model_b, way) for pair, way in found):
        own = {pair.task: pair for pair in pairs if (pair.model_a, pair.model_b) == (a, b)}
        asked = [p.task for p, w in found if (p.model_a, p.model_b, w) == (a, b, way)]
        suites = [
            name
            for name, pair in own.items()
            if whole
            and pair.group
            and pair.group.is_suite
            and len({*pair.group.tasks} & {*asked}) > 1
        ]
        groups = [group for name in (*suites, *asked) if (group := own[name].group)]
        members = sorted({task for group in groups for task in group.tasks} & own.keys())
        alone = [name for name in asked if not suites or name not in members]
        for names, must_hold in ((*suites, *alone), True), (members, False):
            yield from ((own[name], Guard(way, must_hold, len(names))) for name in names)


def _claimed(
    pairs: Sequence[Pair], text: str, operator: str, tasks: Sequence[str]
) -> Iterator[tuple[Pair, int]]:
    """A claim that names no task applies to the chosen tasks and groups, or else to every task."""
    for pair, way in named(pairs, text, operator):
        if not tasks or text not in forms(pair, way, operator):
            yield pair, way
    for pair in (pair for pair in pairs if pair.task in tasks):
        yield from ((pair, way) for way in (1, -1) if text in forms(pair, way, operator))


def no_such_pair(pairs: Sequence[Pair], text: str, operator: str) -> str:
    spellings = [
        f"{pair.task}:{operator.join((pair.model_a, pair.model_b)[::way])}"
        for pair in pairs[:2000]
        for way in (1, -1)
    ]
    hint = nearest(text, spellings) or f"Write it as 'task:A{operator}B'."
    return f"'{text}' names no pair in the report. {hint}"


def no_such_task(report: ReportDocument, task: str) -> str:
    if task in report.n.tasks:
        return f"task '{task}' has one model, and so no pair. {_FOR_ONE_MODEL}"
    names = [*report.n.tasks, *(group.group for group in report.rulings.pooled)]
    hint = nearest(task, names) or f"It has: {', '.join(names[:10])}."
    return f"the report has no task '{task}'. {hint}"


def nearest(text: str, known: Sequence[str]) -> str | None:
    close = get_close_matches(text, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else None
