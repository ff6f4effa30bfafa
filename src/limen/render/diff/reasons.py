"""Why a candidate got its verdict, and what to do next."""

from collections.abc import Iterator

from limen.core.text import plural
from limen.document import phrases
from limen.document.diff import CandidateDiff, Change, DiffDocument, UsageChange
from limen.document.regression import DiffVerdict
from limen.document.usage import NOUNS
from limen.render.marks import listed, name, names
from limen.render.outline import Statement

_PASSING = (None, "HOLDS", "IMPROVED")


def answer(one: CandidateDiff, baseline: str) -> str:
    """One sentence, to follow the verdict."""
    candidate, baseline = name(one.candidate), name(baseline)
    if one.verdict == "REGRESSED":
        worse = [own for own in (*one.suites, *one.tasks) if own.verdict == "REGRESSED"]
        if not worse:
            capped = (u for own in one.suites for u in own.usage if u.verdict == "REGRESSED")
            nouns = listed(list(dict.fromkeys(NOUNS[used.resource] for used in capped)))
            return f"{candidate} may exceed its cap on {nouns}."
        tasks = [own.name for own in worse if not own.tasks[1:]]
        where = ["across the suite"] if len(tasks) < len(worse) else []
        where += [f"on {names(tasks, 3)}"] if tasks else []
        return f"{candidate} is worse than {baseline} {listed(where)}."
    if one.verdict == "IMPROVED":
        return f"{candidate} is better than {baseline}."
    if one.verdict == "HOLDS":
        margins = {phrases.size(own.margin, own.measure) for own in one.suites}
        margin = margins.pop() if len(margins) == 1 else "the margin"
        return f"{candidate} is no more than {margin} worse than {baseline}."
    if one.verdict == "INCOMPLETE":
        return f"what is missing could decide whether {candidate} is worse than {baseline}."
    return f"these runs cannot tell whether {candidate} is worse than {baseline}."


def reasons(one: CandidateDiff, diff: DiffDocument) -> Iterator[Statement]:
    """Each suite's figures, and whatever else stands in the way of a pass."""
    sides = name(diff.baseline), name(one.candidate)
    for change in one.suites:
        yield from _stated(change, diff.level, sides)
        for used in change.usage:
            if used.verdict:
                yield _statement(used.verdict, _cap_told(used))
    for change in sorted(one.tasks, key=lambda own: own.verdict != "REGRESSED"):
        if change.verdict not in _PASSING:
            yield from _stated(change, diff.level, sides)
    yield from (_statement(own.verdict, own.detail) for own in one.obstacles)


def _statement(verdict: DiffVerdict, text: str) -> Statement:
    return Statement(verdict, text, verdict)


def _stated(change: Change, level: float, sides: tuple[str, str]) -> Iterator[Statement]:
    if change.verdict is None:
        return
    measure = change.measure
    subject = (
        f"Across {plural(len(change.tasks), 'task')}"
        if change.tasks[1:]
        else f"On {name(change.name)}"
    )
    lacks = _lacks(change, sides)
    if change.delta is None or change.interval is None or change.worst_case is None:
        yield _statement(change.verdict, f"{subject}, no item has a score on both sides: {lacks}.")
        return
    ends = f"{100 * level:.4g}% interval {phrases.between(change.interval, measure)}"
    moves = "rises" if change.delta > 0 else "falls"
    told = (
        f"the score {moves} by {phrases.size(change.delta, measure)}"
        if change.delta
        else "the score is unchanged"
    )
    told += "" if measure.higher_is_better else ", where lower is better"
    parts = [f"{subject}, {told} ({ends})."]
    if lacks:
        worst = phrases.amount(change.worst_case, measure, True)
        parts.append(f"But {lacks}; at worst, the change is {worst}.")
    if change.runs_vary:
        parts.append("Whole runs rise and fall together, which widens the interval.")
    for side, own in zip(sides, (change.baseline, change.candidate), strict=True):
        if own.latest:
            parts.append(f"{phrases.shift(side, own.latest, measure)}, and those runs count too.")
    parts.append(phrases.meaning_of_change(change.verdict, change.margin, measure))
    yield _statement(change.verdict, " ".join(parts))


def _lacks(change: Change, sides: tuple[str, str]) -> str:
    told = []
    for side, own in zip(sides, (change.baseline, change.candidate), strict=True):
        told += [f"{side} lacks {plural(own.n_not_run, 'item')}"] if own.n_not_run else []
        told += [f"{side} has {plural(own.n_errored, 'errored draw')}"] if own.n_errored else []
    return listed(told)


def _cap_told(used: UsageChange) -> str:
    assert used.verdict is not None
    assert used.cap is not None
    logged = used.baseline is not None
    told = phrases.rise(used.resource, used.rise, used.interval) if logged else None
    return phrases.cap(used.resource, told, used.verdict, used.cap, used.n_unlogged)


def next_step(one: CandidateDiff, baseline: str, changes_file: str) -> str:
    changes = (*one.suites, *one.tasks)
    if one.verdict == "REGRESSED" and any(own.verdict == "REGRESSED" for own in changes):
        return f"See the items that changed, in {name(changes_file)}."
    if one.verdict == "REGRESSED":
        return "Find out what uses more, or raise the cap."
    if one.verdict in _PASSING:
        return ""
    steps = list(_for_what_is_missing(one))
    if one.obstacles or any(u.verdict == "INCOMPLETE" for own in one.suites for u in own.usage):
        return " ".join(("Mend what is listed above.", *steps))
    in_doubt = [own for own in changes if own.verdict not in _PASSING and own.n_items]
    if any(own.runs_to_settle for own in in_doubt):
        most = max(in_doubt, key=lambda own: own.runs_to_settle or 0)
        steps.append(_more_runs(most, baseline, one.candidate))
    elif any(own.verdict == "UNDECIDED" for own in in_doubt):
        steps.append("No workable number of runs would settle it. Add items, or widen --margin.")
    if any(used.verdict == "UNDECIDED" for own in one.suites for used in own.usage):
        steps.append("Add runs to settle the cap, or raise it.")
    return " ".join(steps)


def _for_what_is_missing(one: CandidateDiff) -> Iterator[str]:
    lacking = [own for own in (*one.suites, *one.tasks) if own.verdict == "INCOMPLETE"]
    sides = [side for own in lacking for side in (own.baseline, own.candidate)]
    if any(not own.n_items and own.candidate.n_not_run for own in lacking):
        yield "Run the same tasks and items on both sides, or choose tasks with --task."
    elif sides:
        flags = ["--shared-items"] if any(side.n_not_run for side in sides) else []
        flags += ["--errors fail"] if any(side.n_errored for side in sides) else []
        yield f"Run what is missing, or declare it with {' '.join(flags)}."


def _more_runs(change: Change, baseline: str, candidate: str) -> str:
    needed = change.runs_to_settle or 0
    more = [max(needed - side.runs, 0) for side in (change.baseline, change.candidate)]
    parts = [
        f"{plural(count, 'more run')} of {name(side)}"
        for count, side in zip(more, (baseline, candidate), strict=True)
        if count
    ]
    if not more[0] - more[1]:
        parts = [f"{plural(max(more[0], 1), 'more run')} of each side"]
    outcome = "whatever they show" if change.margin else "if the change stays as it is"
    fewer = " Fewer may do." if change.margin and max(more) > 1 else ""
    return f"About {listed(parts)} would settle it, {outcome}.{fewer}"
