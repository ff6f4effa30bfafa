"""The last step of analysis: findings, the claims that they block, and the ranks that remain."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from limen.analysis.diagnostics import diagnostics_of
from limen.analysis.findings import findings_of
from limen.document.account import Account
from limen.document.claim import Claim, RankRange, Standing
from limen.document.pairs import Pair, pairs_of
from limen.document.report import GroupPair, GroupRuling, ModelRuling, PairRuling, ReportDocument

_Stored = TypeVar("_Stored", PairRuling, GroupPair)


def decided(report: ReportDocument, account: Account) -> ReportDocument:
    """The only place where any of these is derived, for new reports and for older ones."""
    findings, diagnostics = findings_of(report, account), diagnostics_of(report)
    report = replace(report, findings=findings, diagnostics=diagnostics)
    rulings, pairs = report.rulings, pairs_of(report)
    misread = {one.task for one in findings if one.code == "MISREAD"}
    misread |= {group.group for group in rulings.pooled if not misread.isdisjoint(group.tasks)}
    changes = {(p.task, p.model_a, p.model_b): p.changes for p in pairs if p.changes}
    wins, losses = _wins_and_losses([pair for pair in pairs if pair.task not in misread])
    ranges = {(one.scope_key.task, one.scope_key.model): _run_range(one) for one in rulings.mt}

    def marked(task: str, pair: _Stored) -> _Stored:
        if task in misread and pair.claim:
            withheld = replace(pair.claim, verdict="INCOMPLETE", misread=True)
            pair = replace(pair, claim=replace(withheld, plan=None, latest=None, cause=None))
        if not (found := changes.get((task, pair.model_a, pair.model_b))):
            return pair
        if isinstance(pair, PairRuling) and any(one.code == "NEW_VERSION" for one in found):
            pair = replace(pair, confounded_by_version_change=True)
        return replace(pair, claim=_blocked(pair.claim))

    def ranked(task: str, rows: Sequence[Standing]) -> tuple[Standing, ...]:
        return tuple(
            replace(
                row,
                rank=RankRange(1 + losses[task, row.model], len(rows) - wins[task, row.model]),
                run_range=ranges.get((task, row.model)),
            )
            for row in rows
        )

    def pooled(group: GroupRuling) -> GroupRuling:
        pairs = tuple(marked(group.group, pair) for pair in group.pairs)
        return replace(group, leaderboard=ranked(group.group, group.leaderboard), pairs=pairs)

    tasks = (replace(t, leaderboard=ranked(t.scope_key.task, t.leaderboard)) for t in rulings.task)
    rulings = replace(
        rulings,
        pair=tuple(marked(pair.scope_key.task, pair) for pair in rulings.pair),
        task=tuple(tasks),
        group=tuple(map(pooled, rulings.group)),
        suite=tuple(map(pooled, rulings.suite)),
        solo=tuple(replace(s, standing=ranked(s.task, [s.standing])[0]) for s in rulings.solo),
    )
    return replace(report, rulings=rulings)


def _blocked(claim: Claim | None) -> Claim | None:
    return claim and replace(claim, blocked=True, latest=_blocked(claim.latest))


def _wins_and_losses(pairs: Sequence[Pair]) -> list[Counter[tuple[str, str]]]:
    """By task and model. Only a RESOLVED pair that nothing blocks orders its two models."""
    ordered = [
        (pair.task, *(pair.model_a, pair.model_b)[:: pair.claim.way(pair.measure)])
        for pair in pairs
        if pair.claim and pair.claim.verdict == "RESOLVED" and pair.delta and not pair.changes
    ]
    return [Counter((one[0], one[side]) for one in ordered) for side in (1, 2)]


def _run_range(model: ModelRuling) -> float | None:
    if model.noise_floor and model.noise_floor.score_range is not None:
        return model.noise_floor.score_range
    # A run that covers fewer items differs for that reason alone.
    full = max((run.n_items for run in model.runs), default=0)
    scores = [run.score for run in model.runs if run.score is not None and run.n_items == full]
    return max(scores) - min(scores) if len(scores) > 1 else None
