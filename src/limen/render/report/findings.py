"""The stored findings and diagnostics, in words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from limen.core.text import plural
from limen.document import phrases
from limen.document.findings import Code, Diagnostic, Finding
from limen.document.measure import PASS_RATE
from limen.document.report import ModelKey, ModelRuling, ReportDocument
from limen.render.changes import dated
from limen.render.marks import listed, name, names
from limen.render.outline import Statement


class _Told:
    """The findings that share a sentence, with the first one's parts ready to go in it."""

    def __init__(self, found: Sequence[Finding], report: ReportDocument) -> None:
        self.found, self.one, self.report = found, found[0], report
        self.measure = report.grading.measures.get(self.one.task or "", PASS_RATE)
        self.who, self.count = name(self.one.model or ""), self.one.count or 0
        self.p = phrases.p_value(self.one.p_value or 0)
        self.scores = [phrases.amount(score, self.measure) for score in self.one.scores]

    @property
    def ruling(self) -> ModelRuling:
        key = ModelKey(self.one.task or "", self.one.model or "")
        return next(one for one in self.report.rulings.mt if one.scope_key == key)


def _substituted(t: _Told) -> str:
    runs = f"{'runs' if t.one.names[1:] else 'run'} {names(t.one.names)}"
    text = f"{t.who} answered differently in {runs} of {t.count:,} ({t.p})."
    if (identity := t.ruling.identity) and identity.changes:
        return f"{text} {dated(identity.changes)}"
    text += "" if t.one.share is None else f" About {t.one.share:.0%} of responses changed."
    return f"{text} The change began at {t.one.detail}." if t.one.detail else text


def _latest(t: _Told) -> str:
    rows = t.report.rulings.leaderboards()[t.one.task or ""]
    runs = next(row.latest for row in rows if row.latest and row.model == t.one.model)
    return f"{phrases.shift(t.who, runs, t.measure)}."


def _trend(t: _Told) -> str:
    first, last = t.scores
    text = f"{t.who} moved with time, from {first} in its first run to {last} in its last ({t.p})."
    return f"{text} {dated(t.ruling.drift.changes)}".rstrip()


def _spread(t: _Told) -> str:
    text = f"{t.who} scored from {' to '.join(t.scores)} in single runs"
    text += f", further apart than chance allows ({t.p})."
    return f"{text} {dated(t.ruling.drift.changes)}".rstrip()


def _maybe_drift(t: _Told) -> str:
    cases = [f"{name(one.model or '')} on {name(one.task or '')}" for one in t.found[:2]]
    some = listed(cases, len(t.found) - 2)
    return f"Runs differ for {some}, but among {t.count:,} cases chance could explain that."


def _same_outputs(t: _Told) -> str:
    text = f"{t.who} and {names(t.one.names)} give the same text {t.one.share or 0:.0%} of the time"
    return f"{text}. They may be one model under two names."


def _grader(t: _Told) -> str:
    others = f", and also for {plural(len(t.found) - 1, 'other model')}" if t.found[1:] else ""
    return (
        f"The same response got different grades on {plural(t.count, 'item')} for "
        f"{t.who} ({t.one.share:.1%} of its flips){others}. Make the grader deterministic."
    )


def _related(t: _Told) -> str:
    gaps, where = (
        sum(one.count or 0 for one in t.found),
        names([one.task or "" for one in t.found], 3),
    )
    return (
        f"On {where}, items that share {t.one.detail} gain and lose together, so they count as "
        f"clusters in {plural(gaps, 'gap')}. --cluster-by none turns that off."
    )


def _missing(t: _Told) -> str:
    counts = {one.code: one.count or 0 for one in t.found}
    items = plural(counts.get("MISSING_ITEMS", 0), "item")
    if "ERRORED_DRAWS" not in counts:
        return f"{t.who} lacks {items} that another model has."
    unscored = f", and no score on {items}" if "MISSING_ITEMS" in counts else ""
    return f"{t.who} has {plural(counts['ERRORED_DRAWS'], 'errored draw')}{unscored}."


def _missing_tasks(t: _Told) -> str:
    return f"{t.who} has no results on {names([one.task or '' for one in t.found], 3)}."


def _harness(t: _Told) -> str:
    return f"{t.who} scores {t.scores[0]} here and {t.scores[1]} in its harness: {t.one.detail}."


def _misread(t: _Told) -> str:
    ours, theirs = t.scores
    told = f"{t.who}'s items give {ours}, but its harness printed {theirs}, and {t.one.detail}"
    return f"{told}. We may have misread the log, so the task gets no verdict."


def _corpus(t: _Told) -> str:
    values = [f"{one.scores[0]:.4g} for {name(one.model or '')}" for one in t.found[:6]]
    told = f"On {name(t.one.task or '')}, the harness's {names(t.one.names)} is "
    told += f"{listed(values, len(t.found) - 6)}."
    if t.one.detail:
        return f"{told} The scores and verdicts here are of {t.one.detail}."
    return f"{told} It is computed over the whole corpus, not item by item, so it gets no verdict."


class _Wording(NamedTuple):
    label: str
    sentence: Callable[[_Told], str]
    one_for_each: tuple[str, ...] = ("task", "model", "names", "detail")
    """Findings that agree in these fields share a sentence."""


WORDINGS: dict[Code, _Wording] = {
    "MISREAD": _Wording("MISREAD", _misread),
    "SUBSTITUTED": _Wording("SUBSTITUTED", _substituted),
    "NEW_VERSION": _Wording(
        "NEW VERSION", lambda t: f"{t.who} was served as {names(t.one.names)}."
    ),
    "LATEST_RUNS": _Wording("LATEST RUNS", _latest),
    "DRIFT_TREND": _Wording("DRIFT", _trend),
    "DRIFT_SPREAD": _Wording("DRIFT", _spread),
    "INPUT_WARNING": _Wording("WARNING", lambda t: t.one.detail or ""),
    "NO_VERDICT": _Wording("NO VERDICT", _corpus, ("task", "names")),
    "SAME_OUTPUTS": _Wording("SAME OUTPUTS", _same_outputs),
    "GRADER_DEFECT": _Wording("GRADER", _grader, ("task",)),
    "MISSING_ITEMS": _Wording("MISSING", _missing),
    "ERRORED_DRAWS": _Wording("MISSING", _missing),
    "MISSING_TASK": _Wording("MISSING", _missing_tasks, ("model",)),
    "RELATED_ITEMS": _Wording("CLUSTERS", _related, ("detail",)),
    "HARNESS_SCORE": _Wording("HARNESS", _harness),
    "CORPUS_SCORE": _Wording("HARNESS", _corpus, ("task", "names")),
    "MAYBE_DRIFT": _Wording("MAYBE DRIFT", _maybe_drift, ()),
}
_OUTCOMES = {
    "identity": ("changed", "one producer"),
    "drift": ("moved", "steady"),
    "grader": ("inconsistent", "consistent"),
}


def findings_told(report: ReportDocument) -> list[Statement]:
    shared: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for one in report.findings:
        wording = WORDINGS[one.code]
        shared[wording, *(getattr(one, field) for field in wording.one_for_each)].append(one)
    told = []
    for found in shared.values():
        (label, sentence, fields), task = WORDINGS[found[0].code], found[0].task
        where = f"{name(task)}: " if task and "task" in fields and report.n.tasks[1:] else ""
        where = "" if sentence is _corpus else where
        told.append(Statement(label, where + sentence(_Told(found, report)), label))
    return told


def findings_left_out(rest: Sequence[Statement]) -> str:
    kinds = ", ".join(f"{n:,} {label}" for label, n in Counter(one.label for one in rest).items())
    return f"{plural(len(rest), 'more finding')} ({kinds})"


def diagnostic_told(one: Diagnostic, report: ReportDocument) -> Statement:
    cases, reasons = len(report.rulings.mt), Counter(one.untested)
    unit = "model-task cases" if report.n.tasks[1:] else "models"

    def share(some: int) -> str:
        return "" if some == cases else f" for {some:,} of {cases:,} {unit}"

    outcomes = zip(_OUTCOMES[one.name], (one.failed, one.passed), strict=True)
    parts = [word + share(count) for word, count in outcomes if count]
    if reasons:
        why = ("mostly, " if len(reasons) > 1 else "") + reasons.most_common(1)[0][0]
        parts.append(f"unknown{share(reasons.total())} ({why})")
    if one.failed and (by_chance := round(one.expected_false_alarms)):
        parts.append(f"among so many tests, chance alone may flag about {by_chance:,}")
    return Statement(one.name.capitalize(), "; ".join(parts), one.state)
