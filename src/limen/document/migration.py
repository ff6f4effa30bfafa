"""Fields that a stored report predates, filled in from what it does hold."""

from collections.abc import Sequence

from msgspec.structs import replace

from limen.document.claim import Standing
from limen.document.measure import PASS_RATE, RATE, SCORE, Measure, bounds_around
from limen.document.metric_names import higher_by_name
from limen.document.report import ReportDocument


def with_measures(report: ReportDocument) -> ReportDocument:
    """Without stored measures, the metric's name gives the direction and the scores the bounds."""
    grading, rulings = report.grading, report.rulings
    if grading.measures:
        return report
    graded = {one.scope_key.task for one in rulings.task if one.graded}
    graded |= {one.task for one in rulings.solo if one.graded}

    def measure(tasks: Sequence[str], standings: Sequence[Standing]) -> Measure:
        names = [grading.metrics.get(task, SCORE) for task in tasks]
        lower = not grading.pass_if and all(higher_by_name(name) is False for name in names)
        scores = [row.score or 0.0 for row in standings] or [0.0]
        return Measure(
            name=names[0],
            unit=RATE if graded.isdisjoint(tasks) else SCORE,
            bounds=bounds_around(min(scores), max(scores)),
            higher_is_better=not lower,
            basis="name" if lower else "assumed",
        )

    measures = {one.scope_key.task: PASS_RATE for one in rulings.pair}
    measures |= {t.scope_key.task: measure([t.scope_key.task], t.leaderboard) for t in rulings.task}
    measures |= {one.task: measure([one.task], [one.standing]) for one in rulings.solo}
    measures |= {one.group: measure(one.tasks, one.leaderboard) for one in rulings.group}
    return replace(report, grading=replace(grading, measures=measures))
