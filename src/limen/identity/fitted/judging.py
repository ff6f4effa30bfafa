"""The ruling on one archive, against a fitted model."""

from dataclasses import dataclass, field

import numpy as np

from limen.core.errors import LimenError, option
from limen.document.addressed import addressed
from limen.document.base import Producer
from limen.document.model import Model, OperatingPoint
from limen.document.reasons import Code, Reason
from limen.document.ruling import PREFIX, DetectorName, Ruling, ScoreOptions, UsedPoint
from limen.identity.fitted.answered import Answered, numbered, typical_draws
from limen.identity.fitted.confinement import Groupings, confined_by, groupings
from limen.identity.fitted.detectors import base
from limen.identity.fitted.detectors.registry import detector_named
from limen.identity.fitted.likeness import Traits
from limen.identity.fitted.resampling import effective_clusters
from limen.identity.fitted.views import view_named
from limen.readers.archive import Row
from limen.readers.sidecar import Declared

MAX_UNFAMILIAR_SHARE = 0.5
"""Past it, the evidence would rest on a minority of the rows."""
MAX_UNCERTIFIED_SHARE = 0.2
"""Past it, a certificate would vouch for too many rows that gave no evidence."""
LEAST_DRAWS_SHARE = 0.8
"""Rows with fewer draws are noisier than those that set the threshold."""


@dataclass
class Weighed:
    """What the scores say. Any reason makes it UNDETERMINED."""

    reasons: list[Reason] = field(default_factory=list)
    alarm: bool = False
    nearest: str | None = None
    statistic: float | None = None
    threshold: float | None = None
    m: int | None = None
    rho_min: float | None = None

    @property
    def verdict(self) -> Producer:
        return "UNDETERMINED" if self.reasons else "SUBSTITUTED" if self.alarm else "SAME-PRODUCER"


class Judge:
    """One declared route's detector, thresholds and power on one task."""

    def __init__(self, model: Model, task: str, route: str, options: ScoreOptions) -> None:
        options.check()
        self.routes, self.route, self.options = model.candidate_set.routes, route, options
        if route not in self.routes:
            raise LimenError(
                f"route {route!r} is not among the model's candidates ({', '.join(self.routes)})",
                "Fit a model that includes it, or use `punchmark compare`.",
            )
        if task not in model.params:
            raise LimenError(
                f"the model was not fitted on task {task!r}, only on {', '.join(model.params)}",
                f"If this is another split of one of those, say so with {option('task_as')}.",
            )
        kind = detector_named(model.detector.id)
        if model.detector.version != kind.version:
            cause = f"the model needs version {model.detector.version} of {kind.name}"
            raise LimenError(cause, f"This release has version {kind.version}; fit it again.")
        self.detector = kind(model.params[task], len(self.routes))
        self.view = view_named(model.detector.view)
        self.others = [other for other in self.routes if other != route]
        self.rates = model.calibration.far_grid
        self.norms = [norm for norm in model.text_norms or () if norm.task == task]
        cell = task, route, options.far
        self.points = [p for p in model.operating_points if (p.task, p.route, p.far) == cell]
        self.rho_stars = {
            (p.m, p.substitute): p.rho_min
            for p in model.power
            if (p.task, p.declared, p.far) == cell
        }

    def scores(self, rows: list[Row]) -> tuple[base.RowScores, base.Integers]:
        """Each row's scores, and its cluster."""
        cluster = numbered(row.sample for row in rows)
        texts = base.Texts.of((row.outputs for row in rows), self.view)
        return self.detector.score(texts, cluster), cluster

    def hear(self, rows: list[Row]) -> tuple[Weighed, base.RowScores]:
        """Score the rows and weigh them, allowing for text that is unlike the calibration's."""
        scores, cluster = self.scores(rows)
        unlike = Traits(rows).unlike(self.norms, self.route, self.detector, self.view)
        scores = base.RowScores(scores.by_route, scores.familiar & ~unlike.rows)
        found = self.weigh(scores, cluster, typical_draws(rows), groupings(rows))
        if unlike.reason and found.verdict != "SUBSTITUTED":
            # It says more exactly what is unfamiliar.
            others = [reason for reason in found.reasons if reason.code != "unfamiliar_text"]
            found.reasons = [unlike.reason, *others]
        return found, scores

    def weigh(
        self,
        scores: base.RowScores,
        cluster: base.Integers,
        draws: float,
        groups: Groupings | None = None,
    ) -> Weighed:
        """`groups` has each row's kinds of prompt. Without any, every alarm stands."""
        n, unfamiliar = int(scores.familiar.sum()), 1 - float(scores.familiar.mean())
        if unfamiliar > MAX_UNFAMILIAR_SHARE:
            return Weighed([_unfamiliar(unfamiliar)])
        by_route = scores.by_route[scores.familiar]
        statistics = {other: self._statistic(by_route, other) for other in self.others}
        clusters = effective_clusters(np.bincount(cluster[scores.familiar]))
        points = self._points(n, clusters)
        if not points:
            nearest = min(self.others, key=statistics.__getitem__)
            reason = Reason(
                "no_operating_point",
                f"nothing is calibrated at rate {self.options.far:g} for {n} "
                f"rows that weigh as {clusters:.1f} equal clusters; the model's rates are "
                + ", ".join(f"{rate:g}" for rate in self.rates),
            )
            return Weighed([reason], nearest=nearest, statistic=statistics[nearest])
        nearest = min(self.others, key=lambda other: statistics[other] - points[other].threshold)
        point, statistic = points[nearest], statistics[nearest]
        found = Weighed(
            [], statistic < point.threshold, nearest, statistic, point.threshold, point.m
        )
        if draws < LEAST_DRAWS_SHARE * point.draws:
            found.reasons.append(
                Reason(
                    "fewer_draws",
                    f"rows have {draws:.1f} usable responses and the calibration had "
                    f"{point.draws:.1f}, so its rate would not hold; fit with --draws {int(draws)}",
                )
            )
        else:
            self._add_power(found, point.m, unfamiliar)
        if found.alarm:
            alarming = [other for other in points if statistics[other] < points[other].threshold]
            alarming.sort(key=lambda other: other != nearest)
            found.reasons += self._prompt_effect(scores, cluster, groups or {}, alarming)
        elif unfamiliar > MAX_UNCERTIFIED_SHARE:
            found.reasons.append(_unfamiliar(unfamiliar))
        return found

    def _prompt_effect(
        self, scores: base.RowScores, cluster: base.Integers, groups: Groupings, alarming: list[str]
    ) -> list[Reason]:
        """A reason to abstain, if changed prompts would explain every one of the alarms."""
        kept, own = scores.familiar, self.routes.index(self.route)
        groups = {name: group[kept] for name, group in groups.items()}
        names = []
        for other in alarming:
            odds = base.odds_of(scores.by_route[kept], own, self.routes.index(other))
            names.append(confined_by(odds, self.detector.clear_odds, cluster[kept], groups))
        if None in names:
            return []
        text = (
            f"a minority of the rows resemble {alarming[0]}, and which ones depends on their "
            f"{names[0]}, as when prompts have changed; fit on these prompts, or use "
            "`punchmark compare` if they are the same"
        )
        return [Reason("unfamiliar_text", text)]

    def _statistic(self, by_route: base.Integers, substitute: str) -> float:
        pair = self.routes.index(self.route), self.routes.index(substitute)
        support = self.detector.support(base.odds_of(by_route, *pair), *pair)
        return int(base.rounded_ratio(support.sum(), np.asarray(len(support)))) / base.UNIT

    def _points(self, n: int, clusters: float) -> dict[str, OperatingPoint]:
        """By substitute, the points of the largest calibrated set that this one is as steady as."""
        usable = [point for point in self.points if point.m <= n and point.clusters <= clusters]
        m = max((point.m for point in usable), default=None)
        found = {point.substitute: point for point in usable if point.m == m}
        if None in found:
            return dict.fromkeys(self.others, found[None])
        return {other: found[other] for other in self.others} if {*self.others} <= {*found} else {}

    def _add_power(self, found: Weighed, m: int, unfamiliar: float) -> None:
        # A substitution could hide in every unfamiliar row.
        reach = {
            other: round(unfamiliar + (1 - unfamiliar) * rho, 6)
            for other in self.others
            if (rho := self.rho_stars.get((m, other))) is not None
        }
        if len(reach) == len(self.others):
            found.rho_min = max(reach.values())
        target = self.options.rho_target
        beyond = [other for other in self.others if reach.get(other, np.inf) > target]
        if beyond and not found.alarm:
            found.reasons.append(
                Reason(
                    "low_power",
                    f"a fraction of {target:g} from {', '.join(beyond)} could have gone "
                    "unnoticed in an archive of this size",
                )
            )


def rule(model: Model, declared: Declared, options: ScoreOptions) -> Ruling:
    archive = declared.archive
    task = options.task_as or archive.task
    judge = Judge(model, task, declared.route, options)
    answered = Answered.of(archive)
    rows, found, closeness, n_unfamiliar = answered.rows, Weighed(), {}, 0
    if rows:
        found, scores = judge.hear(rows)
        means = (scores.by_route.mean(axis=0) / base.UNIT).tolist()
        closeness = dict(zip(judge.routes, means, strict=True))
        n_unfamiliar = int((~scores.familiar).sum())
    if unfit := [*answered.flaws(options.stub_cap), *_shortfalls(answered, options)]:
        found = Weighed(unfit, nearest=found.nearest, statistic=found.statistic)
    ruling = Ruling(
        verdict=found.verdict,
        reasons=tuple(reason.stored(fitted=True) for reason in found.reasons),
        route=declared.route,
        task=archive.task,
        scored_as=None if task == archive.task else task,
        window=declared.window,
        archive_sha256=archive.sha256,
        model_id=model.model_id,
        detector=DetectorName(model.detector.id, model.detector.version),
        calibration_sha256=model.calibration.corpus_sha256,
        candidate_set_id=model.candidate_set.id,
        candidates=judge.routes,
        operating_point=UsedPoint(options.far, found.threshold),
        statistic=found.statistic,
        per_candidate=closeness,
        rho_target=options.rho_target,
        rho_min=found.rho_min,
        n_items=len(rows),
        n_clusters=answered.n_clusters,
        n_stub_rows=answered.n_stubs,
        supersedes=options.supersedes,
        n_unusable_rows=answered.n_unusable,
        view=model.detector.view,
        calibrated_m=found.m,
        nearest=found.nearest,
        n_unfamiliar_rows=n_unfamiliar,
    )
    return addressed(ruling, PREFIX, "ruling_id")


def _shortfalls(answered: Answered, options: ScoreOptions) -> list[Reason]:
    floors: dict[Code, tuple[int, int]] = {
        "too_few_items": (len(answered.rows), max(options.m_floor, 1)),
        "too_few_clusters": (answered.n_clusters, options.c_floor),
    }
    return [
        Reason(code, f"{found} is below the floor of {floor}")
        for code, (found, floor) in floors.items()
        if found < floor
    ]


def _unfamiliar(share: float) -> Reason:
    return Reason(
        "unfamiliar_text",
        f"{share:.0%} of the rows are unlike the fitted text, being new content "
        "or from outside the candidates; fit on such content, or use `punchmark compare`",
    )
