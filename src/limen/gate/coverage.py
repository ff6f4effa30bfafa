"""What is absent cannot pass: the tasks and files that a selection covers, and the report lacks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from limen.core.errors import either
from limen.core.text import some
from limen.document.account import UnreadFile
from limen.document.gating import GateOptions
from limen.document.naming import family
from limen.document.report import ReportDocument
from limen.gate.selection import Selected


class _Scope(NamedTuple):
    models: frozenset[str]
    """Every two of them are compared."""
    tasks: frozenset[str] | None
    """None for all that either of the two ran."""
    every_model: bool = False
    """No claim named them, so a model that gave no results would have been among them."""


def absences(
    report: ReportDocument, options: GateOptions, selected: Sequence[Selected], held: Sequence[str]
) -> list[str]:
    """One message for each task that lacks a model, and for each file that could not be read.

    `held` are the models that thresholds apply to; none stands for all.
    """
    ran: dict[str, set[str]] = defaultdict(set)
    for ruling in report.rulings.mt:
        ran[ruling.scope_key.task].add(ruling.scope_key.model)
    scopes = list(dict.fromkeys(_scopes(report, options, selected, held, ran)))
    lacking: dict[str, set[str]] = defaultdict(set)
    for scope in scopes:
        families = set(map(family, scope.models))
        for task in ran if scope.tasks is None else scope.tasks & ran.keys():
            if scope.tasks is not None or not families.isdisjoint(map(family, ran[task])):
                lacking[task] |= scope.models - ran[task]
    unread = [one for one in report.unread if any(_matters(one, s) for s in scopes)]
    return [
        *_unread_told(unread),
        *(_lacking_told(task, sorted(who), ran) for task, who in sorted(lacking.items()) if who),
    ]


def _scopes(
    report: ReportDocument,
    options: GateOptions,
    selected: Sequence[Selected],
    held: Sequence[str],
    ran: Mapping[str, set[str]],
) -> Iterator[_Scope]:
    groups = {group.group: group.tasks for group in report.rulings.pooled}

    def tasks_of(names: Sequence[str], models: frozenset[str] | None = None) -> frozenset[str]:
        """A group covers its tasks that these models ran, under whatever name."""
        members = {family(task) for name in names for task in groups.get(name, ())}
        families = None if models is None else set(map(family, models))
        return frozenset(name for name in names if name not in groups) | {
            task
            for task in (ran if members else ())
            if family(task) in members
            and (families is None or not families.isdisjoint(map(family, ran[task])))
        }

    for one in selected:
        models = frozenset((one.pair.model_a, one.pair.model_b))
        if one.on_every_task:
            yield _Scope(models, tasks_of(options.tasks, models) if options.tasks else None)
        if one.on_this_task:
            yield _Scope(models, tasks_of([one.pair.task], models))
    by_default = [one.pair.task for one in selected if not (one.leaders or one.guards)]
    if held and options.has_thresholds:
        models = frozenset(held).intersection(report.n.models)
        named = options.tasks or (report.n.tasks if options.models else ())
        yield _Scope(models, tasks_of(named) if named else None)
    if by_default or not (selected or held):  # with no pair at all, this says why
        tasks = tasks_of(by_default or options.tasks) if options.tasks else None
        yield _Scope(frozenset(m for task in tasks or ran for m in ran.get(task, ())), tasks, True)


def _matters(unread: UnreadFile, scope: _Scope) -> bool:
    """Only a file that says whose results it holds, or on which task, can be out of scope."""
    if unread.task and scope.tasks and family(unread.task) not in map(family, scope.tasks):
        return False
    if unread.model and not scope.every_model:
        return family(unread.model) in map(family, scope.models)
    return True


def _unread_told(unread: Sequence[UnreadFile]) -> Iterator[str]:
    tasks: dict[tuple[str, str], list[str]] = defaultdict(list)
    for one in unread:
        tasks[one.file, one.reason] += filter(None, [one.task])
    for (file, reason), own in tasks.items():
        what = f"results on {_some(own)}" if own else "results"
        yield (
            f"{file} looks like {what}, but gave none: {reason}. "
            "Mend it or move it out of the input, and report again."
        )


def _lacking_told(task: str, who: Sequence[str], ran: Mapping[str, set[str]]) -> str:
    told = f"task '{task}' has no results of {_some(who)}"
    families = set(map(family, who))
    if systems := sorted(model for model in ran[task] if family(model) in families):
        told += f": its runs there go by {_some(systems)}. Keep one setting and one name"
    elif others := [t for t in ran if family(t) == family(task) and not ran[t].isdisjoint(who)]:
        told += f": its runs are under {_some(others)}. Use one data set, metric and name"
    else:
        told += ". Run it"
    return f"{told}, or ask for less with {either('`tasks`', '--task')}."


def _some(names: Sequence[str]) -> str:
    return some([f"'{name}'" for name in names], 3)
