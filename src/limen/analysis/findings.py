"""Every finding of a report, from its rulings. It needs no arrays, so it serves stored ones too."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from msgspec.structs import replace

from limen.core.paths import shortener
from limen.document.account import Account, HarnessFigure, HeadlineGap
from limen.document.claim import ALPHA
from limen.document.findings import Code, Finding
from limen.document.report import ModelRuling, ReportDocument


def findings_of(report: ReportDocument, account: Account) -> tuple[Finding, ...]:
    """The gravest first."""
    found = [one for find in _FINDERS for one in find(report)] + _of_input(account)
    return tuple(sorted(found, key=lambda one: get_args(Code).index(one.code)))


def _changes(report: ReportDocument) -> Iterator[Finding]:
    for one in report.rulings.mt:
        task, model, identity = one.scope_key.task, one.scope_key.model, one.identity
        if identity and identity.verdict == "SUBSTITUTED":
            yield Finding(
                "SUBSTITUTED",
                task,
                model,
                names=identity.changed_draws,
                count=identity.n_runs,
                share=identity.strongest.changed_share if identity.strongest else None,
                p_value=identity.p_value,
                detail=identity.change_began_at,
            )
        if (served := one.drift.subchecks.version_constancy).state == "FAIL":
            yield Finding("NEW_VERSION", task, model, served.versions or ())


def _drift(report: ReportDocument) -> list[Finding]:
    """Alarms are only MAYBE_DRIFT if they are as few and as weak as false alarms would be.

    That happens only in a stored report whose tests did not allow for their number.
    """
    cases = report.rulings.mt
    alarms = [alarm for one in cases if (alarm := _drift_alarm(one))]
    expected = drift_by_chance(report)
    few = len(alarms) <= expected + 2 * math.sqrt(expected)  # two sds of a Poisson count
    if few and all((one.p_value or 0) * len(cases) > ALPHA for one in alarms):  # Bonferroni
        return [replace(one, code="MAYBE_DRIFT", count=len(cases)) for one in alarms]
    return alarms


def _drift_alarm(model: ModelRuling) -> Finding | None:
    key, tests = model.scope_key, model.drift.subchecks
    scores = model.drift.score_by_rank or [r.score for r in model.runs if r.score is not None]
    failed = [
        one.p_value or 0 for one in (tests.score_trend, tests.run_effect) if one.state == "FAIL"
    ]
    if not failed:
        return None
    # A dip and a return can tilt a line, though the ends are level.
    is_line = 2 * abs(scores[-1] - scores[0]) >= max(scores) - min(scores)
    if tests.score_trend.state == "FAIL" and is_line:
        ends = scores[0], scores[-1]
        return Finding("DRIFT_TREND", key.task, key.model, scores=ends, p_value=failed[0])
    ends = min(scores), max(scores)
    return Finding("DRIFT_SPREAD", key.task, key.model, scores=ends, p_value=failed[-1])


def drift_by_chance(report: ReportDocument) -> float:
    """The false alarms that the tests' levels allow."""
    tests = (one.drift.subchecks for one in report.rulings.mt)
    return sum((one.run_effect.alpha or 0.0) + (one.score_trend.alpha or 0.0) for one in tests)


def _of_standings(report: ReportDocument) -> Iterator[Finding]:
    lacking: Counter[tuple[str, str]] = Counter()
    for pair in report.rulings.pair:
        if pair.claim and (lost := pair.claim.missing):
            for model, items in (pair.model_a, lost.items_a), (pair.model_b, lost.items_b):
                key = pair.scope_key.task, model
                lacking[key] = max(lacking[key], items.count)
    for task, standings in report.rulings.leaderboards().items():
        for row in standings:
            if runs := row.latest:
                scores = runs.earlier_score, runs.score
                yield Finding("LATEST_RUNS", task, row.model, runs.draw_ids, scores=scores)
            if count := lacking[task, row.model]:
                yield Finding("MISSING_ITEMS", task, row.model, count=count)
            if row.n_errored:
                yield Finding("ERRORED_DRAWS", task, row.model, count=row.n_errored)
        for model in sorted(set(report.n.models) - {row.model for row in standings}):
            yield Finding("MISSING_TASK", task, model)


def _same_outputs(report: ReportDocument) -> Iterator[Finding]:
    for one in report.rulings.task:
        for two in one.same_outputs:
            task, share = one.scope_key.task, two.identical.rate
            yield Finding("SAME_OUTPUTS", task, two.model_a, (two.model_b,), share=share)


def _related_items(report: ReportDocument) -> Iterator[Finding]:
    claims = [(pair.scope_key.task, pair.claim) for pair in report.rulings.pair]
    claims += [(one.group, pair.claim) for one in report.rulings.pooled for pair in one.pairs]
    found = Counter((task, one.related_by) for task, one in claims if one and one.related_by)
    for (task, shared), count in found.items():
        yield Finding("RELATED_ITEMS", task, count=count, detail=shared)


def _grader_defects(report: ReportDocument) -> list[Finding]:
    found = [
        Finding("GRADER_DEFECT", key.task, key.model, count=items.count, share=flips.rate)
        for key, defect in ((one.scope_key, one.grader_defect) for one in report.rulings.mt)
        if (items := defect.defect_items) and (flips := defect.defect_pairs) and items.count
    ]
    return sorted(found, key=lambda one: -(one.count or 0))


def _of_input(account: Account) -> list[Finding]:
    short = shortener(account.inputs, relative_too=True)
    warnings = [Finding("INPUT_WARNING", detail=short(text)) for text in account.warnings]
    return [*warnings, *map(_of_gap, account.headline_gaps), *map(_of_figure, account.figures)]


def _of_gap(one: HeadlineGap) -> Finding:
    code: Code = "MISREAD" if one.misread else "HARNESS_SCORE"
    return Finding(code, one.task, one.model, scores=(one.ours, one.harness), detail=one.reason)


def _of_figure(one: HarnessFigure) -> Finding:
    code: Code = "CORPUS_SCORE" if one.judged_as else "NO_VERDICT"
    return Finding(
        code, one.task, one.model, (one.metric,), scores=(one.value,), detail=one.judged_as
    )


_FINDERS = (_changes, _drift, _of_standings, _same_outputs, _related_items, _grader_defects)
