"""What a reader must know before trusting any gap: identity, drift, graders and missing data."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from limen.core.text import plural
from limen.document import phrases
from limen.document.account import Account
from limen.document.claim import ALPHA
from limen.document.measure import Measure
from limen.document.report import ModelRuling
from limen.document.run_identity import RunIdentity
from limen.render.boards import Board
from limen.render.marks import listed, name, names

BLOCKING = ("SUBSTITUTED", "NEW VERSION")
_ORDER = (
    *BLOCKING,
    "LATEST RUNS",
    "DRIFT",
    "WARNING",
    "SAME OUTPUTS",
    "GRADER",
    "MISSING",
    "HARNESS",
    "MAYBE DRIFT",
)


class Finding(NamedTuple):
    label: str
    text: str


class Guard(NamedTuple):
    """How one check came out over all models. What could not be tested is said, not passed."""

    label: str
    text: str
    state: str
    """PASS, FAIL or UNAVAILABLE."""


def findings_of(boards: Sequence[Board], account: Account) -> list[Finding]:
    """The gravest first."""
    tasks = [board for board in boards if not board.tasks]
    found = [Finding("WARNING", warning) for warning in account.warnings]
    for board in tasks:
        where = f"{name(board.title)}: " * (len(tasks) > 1)
        own = [one for model in board.models for one in _of_model(model, board.measure)]
        own += (*_shifts(board), *_twins(board), *_contradictions(board), *_missing(board))
        found += (Finding(label, where + text) for label, text in own)
    found += _tasks_lacking(tasks)
    if doubtful := _drift_within_chance([one for board in tasks for one in board.models]):
        found = [one for one in found if one.label != "DRIFT"] + [doubtful]
    measures = {board.title: board.measure for board in tasks}
    for gap in account.headline_gaps:
        ours, theirs = (phrases.amount(x, measures[gap.task]) for x in (gap.ours, gap.harness))
        where = f" on {name(gap.task)}" * (len(tasks) > 1)
        text = f"{name(gap.model)} scores {ours}{where} here and {theirs} in its harness"
        found.append(Finding("HARNESS", f"{text}: {gap.reason}."))
    return sorted(found, key=lambda one: _ORDER.index(one.label))


def findings_left_out(rest: Sequence[Finding]) -> str:
    tally = Counter(one.label for one in rest)
    kinds = ", ".join(f"{count:,} {label}" for label, count in tally.items())
    return f"{plural(len(rest), 'more finding')} ({kinds})"


def _of_model(model: ModelRuling, measure: Measure) -> Iterator[Finding]:
    who, checks = name(model.scope_key.model), model.drift.subchecks
    if model.identity and model.identity.verdict == "SUBSTITUTED":
        yield Finding("SUBSTITUTED", _substituted(who, model.identity))
    if checks.version_constancy.state == "FAIL":
        served = names(checks.version_constancy.versions or ())
        yield Finding("NEW VERSION", f"{who} was served as {served}.")
    scores = model.drift.score_by_rank or [r.score for r in model.runs if r.score is not None]
    if checks.score_trend.state == "FAIL":
        first, last = (phrases.amount(scores[end], measure) for end in (0, -1))
        p = phrases.p_value(checks.score_trend.p_value or 0)
        text = f"{who} moved with time, from {first} in its first run to {last} in its last"
        yield Finding("DRIFT", f"{text} ({p}).")
    elif checks.run_effect.state == "FAIL":
        least, most = (phrases.amount(end(scores), measure) for end in (min, max))
        p = phrases.p_value(checks.run_effect.p_value or 0)
        text = f"{who} scored from {least} to {most} in single runs"
        yield Finding("DRIFT", f"{text}, further apart than chance allows ({p}).")


def _shifts(board: Board) -> Iterator[Finding]:
    for row in board.standings:
        if row.latest:
            told = phrases.shift(name(row.model), row.latest, board.measure)
            yield Finding("LATEST RUNS", f"{told}.")


def _tasks_lacking(tasks: Sequence[Board]) -> Iterator[Finding]:
    for model in sorted({model for board in tasks for model in board.place}):
        if lacking := sorted(board.title for board in tasks if model not in board.place):
            yield Finding("MISSING", f"{name(model)} has no results on {names(lacking, 3)}.")


def _drift_within_chance(models: Sequence[ModelRuling]) -> Finding | None:
    """One finding for all drift alarms, if they are as few and as weak as false alarms would be."""
    alarms = {
        one.scope_key: test.p_value or 0
        for one in models
        for test in (one.drift.subchecks.run_effect, one.drift.subchecks.score_trend)
        if test.state == "FAIL"
    }
    expected = _drifts_by_chance(models)
    few = 0 < len(alarms) <= expected + 2 * math.sqrt(expected)
    if not few or min(alarms.values()) * len(models) <= ALPHA:
        return None
    some = listed([f"{name(key.model)} on {name(key.task)}" for key in alarms][:2], len(alarms) - 2)
    told = f"Runs differ for {some}, but among {len(models):,} cases chance could explain that."
    return Finding("MAYBE DRIFT", told)


def _contradictions(board: Board) -> Iterator[Finding]:
    defects = [(one.grader_defect, one.scope_key.model) for one in board.models]
    hit = [
        (found.defect_items.count, found.defect_pairs.rate, model)
        for found, model in defects
        if found.defect_items and found.defect_items.count and found.defect_pairs
    ]
    if hit:
        items, share, model = max(hit)
        others = f", and also for {plural(len(hit) - 1, 'other model')}" * (len(hit) > 1)
        yield Finding(
            "GRADER",
            f"The same response was both passed and failed on {plural(items, 'item')} for "
            f"{name(model)} ({share:.1%} of its flips){others}. Make the grader deterministic.",
        )


def _substituted(who: str, identity: RunIdentity) -> str:
    runs = f"run{'s' * (len(identity.changed_draws) > 1)} {names(identity.changed_draws)}"
    text = f"{who} answered differently in {runs} of {identity.n_runs:,}"
    text += f" ({phrases.p_value(identity.p_value or 0)})."
    if identity.strongest and identity.strongest.changed_share is not None:
        text += f" About {identity.strongest.changed_share:.0%} of responses changed."
    if identity.change_began_at:
        text += f" The change began at {identity.change_began_at}."
    return text


def _twins(board: Board) -> Iterator[Finding]:
    for twin in board.ruling.same_outputs if board.ruling else ():
        yield Finding(
            "SAME OUTPUTS",
            f"{name(twin.model_a)} and {name(twin.model_b)} give the same text "
            f"{twin.identical.rate or 0:.0%} of the time. They may be one model under two names.",
        )


def _missing(board: Board) -> Iterator[Finding]:
    lacking: dict[str, int] = {}
    for gap in board.gaps:
        if lost := gap.claim.missing:
            for model, items in (gap.pair.model_a, lost.items_a), (gap.pair.model_b, lost.items_b):
                lacking[model] = max(lacking.get(model, 0), items.count)
    for row in board.standings:
        absent = lacking.get(row.model, 0)
        parts = [f"lacks {plural(absent, 'item')} that another model has"] * bool(absent)
        parts += [f"has {plural(row.n_errored, 'errored draw')}"] * bool(row.n_errored)
        if parts:
            yield Finding("MISSING", f"{name(row.model)} {', and '.join(parts)}.")


def guards_of(models: Sequence[ModelRuling]) -> list[Guard]:
    unit = "models" if len({one.scope_key.task for one in models}) == 1 else "model-task cases"
    alarm_rates = (one.identity.far or 0 for one in models if one.identity)
    identity = _guard("Identity", "one producer", "changed", list(map(_identity, models)), unit)
    drift = _guard("Drift", "steady", "moved", list(map(_drift, models)), unit)
    return [
        _with_chance(identity, sum(alarm_rates)),
        _with_chance(drift, _drifts_by_chance(models)),
        _guard("Grader", "consistent", "inconsistent", list(map(_grader, models)), unit),
    ]


def _drifts_by_chance(models: Sequence[ModelRuling]) -> float:
    """Each model is tested alone on each task, so a large suite expects some false alarms."""
    checks = (one.drift.subchecks for one in models)
    return sum((one.run_effect.alpha or 0) + (one.score_trend.alpha or 0) for one in checks)


def _with_chance(guard: Guard, expected: float) -> Guard:
    if guard.state != "FAIL" or expected < 0.5:
        return guard
    told = f"; among so many tests, chance alone may flag about {max(round(expected), 1):,}"
    return guard._replace(text=guard.text + told)


def _guard(label: str, good: str, bad: str, outcomes: Sequence[bool | str], unit: str) -> Guard:
    """An outcome is whether the model passed, or the reason that it could not be tested."""
    passed, failed, count = outcomes.count(True), outcomes.count(False), len(outcomes)
    reasons = Counter(one for one in outcomes if isinstance(one, str))

    def share(some: int) -> str:
        return "" if some == count else f" for {some:,} of {count:,} {unit}"

    parts = [bad + share(failed)] * bool(failed) + [good + share(passed)] * bool(passed)
    if reasons:
        why = "mostly, " * (len(reasons) > 1) + reasons.most_common(1)[0][0]
        parts.append(f"unknown{share(reasons.total())} ({why})")
    return Guard(
        label, "; ".join(parts), "FAIL" if failed else "UNAVAILABLE" if reasons else "PASS"
    )


def _identity(model: ModelRuling) -> bool | str:
    if model.identity is None or model.identity.verdict == "UNDETERMINED":
        return without_code(model.identity.reason if model.identity else None)
    return model.identity.verdict == "SAME-PRODUCER"


def without_code(reason: str | None) -> str:
    code, _, rest = (reason or "not tested").partition(": ")
    return rest if rest and code.isidentifier() else reason or code


def _drift(model: ModelRuling) -> bool | str:
    drift = model.drift
    if drift.state != "UNAVAILABLE":
        return drift.state == "PASS"
    if drift.subchecks.run_effect.state == "UNAVAILABLE":
        return drift.subchecks.run_effect.reason or "not tested"
    lacks = ["run dates"] * (drift.subchecks.score_trend.state == "UNAVAILABLE")
    lacks += ["served versions"] * (drift.subchecks.version_constancy.state == "UNAVAILABLE")
    return f"scores agree, but it needs {' and '.join(lacks)}"


def _grader(model: ModelRuling) -> bool | str:
    flips = model.grader_defect.defect_pairs
    return not flips.count if flips else model.grader_defect.reason or "not tested"
