"""The checks of one model on one task: its score, and each item's pass rate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from limen.core.errors import LimenError, option
from limen.core.text import plural, some
from limen.document import phrases
from limen.document.claim import Standing
from limen.document.findings import Finding
from limen.document.gating import Check, GateOptions
from limen.document.measure import Measure
from limen.document.report import ModelRuling, ReportDocument
from limen.document.rerun.flakiness import PassCount
from limen.gate import claim_checks, rerun_checks
from limen.gate.selection import Result, Selected, nearest, no_such_task

_NAMED = 50
"""Items in one line. report.json lists more."""
_ROUNDING = 5e-7
"""Scores are stored to six places."""
_OLDER = "this older report lacks the figures for it. Make it again with `limen report`."


class Held(NamedTuple):
    """A model on a task or group."""

    task: str
    standing: Standing
    measure: Measure
    rulings: Sequence[ModelRuling]
    findings: Sequence[Finding]


def held_models(options: GateOptions, selected: Sequence[Selected]) -> Sequence[str]:
    """Those named or, beside claims, those that the claims are for. Empty for all."""
    ways = (
        (one.pair, way) for one in selected for way in (*one.leaders, *(g.way for g in one.guards))
    )
    claimed = {(pair.model_a, pair.model_b)[::way][0] for pair, way in ways}
    return options.models or sorted(claimed)


def held(
    report: ReportDocument, options: GateOptions, models: Sequence[str]
) -> tuple[list[Held], list[str]]:
    """What the thresholds apply to, and a message for each name that matched nothing."""
    boards: dict[str, tuple[Sequence[str], Sequence[Standing]]]
    boards = {task: ([task], rows) for task, rows in report.rulings.leaderboards().items()}
    names = options.tasks or list(boards)
    boards |= {one.group: (one.tasks, one.leaderboard) for one in report.rulings.pooled}
    unmatched = [no_such_task(report, name) for name in names if name not in boards]
    for name in (name for name in models if name not in report.n.models):
        hint = nearest(name, report.n.models) or f"It has: {some(report.n.models, 10)}."
        unmatched.append(f"the report has no model '{name}'. {hint}")
    rulings = {(one.scope_key.task, one.scope_key.model): one for one in report.rulings.mt}
    found = [
        Held(
            name,
            row,
            report.grading.measures[name],
            [rulings[task, row.model] for task in tasks if (task, row.model) in rulings],
            [one for one in report.findings if one.model == row.model and one.task in tasks],
        )
        for name in dict.fromkeys(names)
        for tasks, rows in ([boards[name]] if name in boards else ())
        for row in sorted(rows, key=lambda row: row.model)
        if not models or row.model in models
    ]
    return found, unmatched


def checks_of_model(
    one: Held, report: ReportDocument, options: GateOptions, drift_level: float
) -> Iterator[Check]:
    results = {
        claim_checks.COMPLETE: _complete(one, report),
        "one-version": claim_checks.versions_told(one.findings),
        "one-producer": claim_checks.producers_told(one.findings),
        "min-score": _score(one, options.min_score, 1),
        "max-score": _score(one, options.max_score, -1),
        "min-item-pass-rate": _item_pass_rate(one, options.min_item_pass_rate, report),
    }
    if options.require_drift_pass:
        results["drift"] = rerun_checks.drift_of(one.rulings, drift_level)
    if options.max_grader_defect_share is not None:
        results["grader-defect-share"] = rerun_checks.grader_of(one.rulings, options)
    return (Check(name, *result) for name, own in results.items() for result in own)


def _complete(one: Held, report: ReportDocument) -> Iterator[Result]:
    if any(finding.code == "MISREAD" for finding in one.findings):
        yield (
            "UNEVALUABLE",
            f"a log does not add up to its harness's own score. {phrases.MISREAD_REMEDY}",
        )
    lacks = any(finding.code in ("ERRORED_DRAWS", "MISSING_ITEMS") for finding in one.findings)
    declared = report.options.errors == "fail" or report.options.shared_items
    if lacks and not (declared or one.standing.worst_case):
        yield "UNEVALUABLE", _OLDER
    cut = {(own.task, own.model) for own in report.cut_short}
    for key in (own.scope_key for own in one.rulings):
        if (key.task, key.model) in cut:
            yield "UNEVALUABLE", f"every run on {key.task} was cut short. Run it to its end."


def _score(one: Held, limit: float | None, sign: int) -> Iterator[Result]:
    """The items are fixed and the score is what was seen, so noise excuses nothing."""
    if limit is None:
        return
    row, measure, name = one.standing, one.measure, option("min_score" if sign > 0 else "max_score")
    if not measure.graded and not 0 <= limit <= 1:
        raise LimenError(
            f"{name} is {limit:g}, but scores on {one.task} lie from 0 to 1", "For 80%, write 0.8."
        )
    if sign != measure.sign:
        other = option("max_score" if sign > 0 else "min_score")
        remedy = f"Use {other} for it, and choose tasks with {option('tasks', flag='--task')}."
        yield "UNEVALUABLE", f"{phrases.direction(measure)} here. {remedy}"
        return
    if row.score is None:
        yield "UNEVALUABLE", "every draw errored. Run it again."
        return
    ends = (row.worst_case.lo, row.worst_case.hi) if row.worst_case else (row.score, row.score)
    meets = [sign * (end - limit) >= -_ROUNDING for end in ends]
    score, least, most, wanted = (phrases.amount(x, measure) for x in (row.score, *ends, limit))
    interval = f" (95% interval {phrases.ends(row.ci95, measure)})" if row.ci95 else ""
    told, short = f"{row.model} scores {score}{interval}", "below" if sign > 0 else "above"
    if not any(meets):
        yield "FAIL", f"{told}, {short} {wanted}."
    elif not all(meets):
        remedy = f"Run it, or report again with {option('errors', 'fail')}."
        yield (
            "UNEVALUABLE",
            f"{told}, but what is missing allows {least} to {most}, against {wanted}. {remedy}",
        )
    elif row.latest and sign * (row.latest.score - limit) < -_ROUNDING:
        yield "FAIL", f"{phrases.shift(row.model, row.latest, measure)}. That is {short} {wanted}."
    else:
        yield "PASS", f"{told}, which meets {wanted}."


def _item_pass_rate(one: Held, least: float | None, report: ReportDocument) -> Iterator[Result]:
    if least is None:
        return
    if any(own.pass_counts is None for own in one.rulings):
        graded = f"the scores are graded. Report again with {option('pass_if', 'score>=0.5')}."
        yield "UNEVALUABLE", graded if one.measure.graded else _OLDER
        return
    counts = [(own.scope_key.task, kind) for own in one.rulings for kind in own.pass_counts or ()]

    def below(with_errors: bool) -> list[tuple[str, PassCount]]:
        return [
            (task, own)
            for task, own in counts
            if own.passed + with_errors * own.errored < least * _draws(own) - 1e-9
        ]

    total, rate = sum(own.n_items for _, own in counts), f"{100 * least:g}% of their draws"
    if failing := below(with_errors=True):
        yield "FAIL", _items_told(failing, f"of {total:,} pass less than {rate}", one, report)
    elif unknown := below(with_errors=False):
        told = _items_told(unknown, f"could pass less than {rate}, for their errors", one, report)
        yield "UNEVALUABLE", f"{told} Run them, or report again with {option('errors', 'fail')}."
    elif lacking := sum(own.count or 0 for own in one.findings if own.code == "MISSING_ITEMS"):
        yield "UNEVALUABLE", f"it lacks {plural(lacking, 'item')} that another model has. Run them."
    else:
        yield "PASS", f"all {total:,} items pass at least {rate}."


def _draws(count: PassCount) -> int:
    return count.passed + count.failed + count.errored


def _items_told(
    found: Sequence[tuple[str, PassCount]], what: str, one: Held, report: ReportDocument
) -> str:
    named = []
    for task, own in sorted(found, key=lambda both: both[1].passed / _draws(both[1])):
        for item in own.ids:
            where = "" if task == one.task else f"{task}: "
            readable = report.item_names.get(task, {}).get(item)
            named.append(
                f"{where}{item}{f' {readable!r}' if readable else ''} ({own.passed}/{_draws(own)})"
            )
    count = sum(own.n_items for _, own in found)
    rest = f" and {left:,} more" if (left := count - len(named[:_NAMED])) else ""
    return f"{plural(count, 'item')} {what}: {', '.join(named[:_NAMED])}{rest}."
