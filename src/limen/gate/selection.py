"""Which pairs the gate judges. A selection that names nothing is never dropped in silence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from limen.document.gating import GateOptions
from limen.document.pairs import Pair, named, pairs_of
from limen.document.report import ReportDocument


@dataclass
class Selected:
    pair: Pair
    leaders: list[int] = field(default_factory=list)
    """For each `--pair` claim: 1 if it says that A leads, -1 if B."""
    candidates: list[int] = field(default_factory=list)
    """For each `--no-regression` claim: 1 if A is the candidate, -1 if B."""


def select(report: ReportDocument, options: GateOptions) -> tuple[list[Selected], list[str]]:
    """The pairs, and a message for each selection that matched none."""
    pairs = pairs_of(report)
    chosen: dict[tuple[str, str, str], Selected] = {}

    def choose(pair: Pair) -> Selected:
        return chosen.setdefault((pair.task, pair.model_a, pair.model_b), Selected(pair))

    unmatched = []
    typed = [(one, ">") for one in options.pairs] + [(one, ">=") for one in options.no_regression]
    for text, operator in typed:
        found = [
            (pair, way)
            for pair, way in named(pairs, text, operator)
            if not options.tasks or pair.task in options.tasks or text.startswith(f"{pair.task}:")
        ]
        for pair, way in found:
            (choose(pair).leaders if operator == ">" else choose(pair).candidates).append(way)
        if not found:
            unmatched.append(no_such_pair(pairs, text, operator))
    covered = {task for task, _, _ in chosen}
    for pair in pairs:
        by_default = not typed and not options.tasks and pair.ruling is not None
        if by_default or (pair.task in options.tasks and pair.task not in covered):
            choose(pair)
    with_pairs = {pair.task for pair in pairs}
    unmatched += [_no_such_task(report, task) for task in options.tasks if task not in with_pairs]
    if not chosen and not unmatched:
        unmatched.append("the report holds no pair. Report on two models that ran the same task.")
    return list(chosen.values()), unmatched


def no_such_pair(pairs: Sequence[Pair], text: str, operator: str) -> str:
    spellings = [
        f"{pair.task}:{operator.join((pair.model_a, pair.model_b)[::way])}"
        for pair in pairs[:2000]
        for way in (1, -1)
    ]
    hint = _nearest(text, spellings) or f"Write it as 'task:A{operator}B'."
    return f"'{text}' names no pair in the report. {hint}"


def _no_such_task(report: ReportDocument, task: str) -> str:
    if task in report.n.tasks:
        return f"task '{task}' has one model, and so no pair. Add a second model's logs."
    names = [*report.n.tasks, *(group.group for group in report.rulings.group)]
    hint = _nearest(task, names) or f"It has: {', '.join(names[:10])}."
    return f"the report has no task '{task}'. {hint}"


def _nearest(text: str, known: Sequence[str]) -> str | None:
    close = get_close_matches(text, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else None
