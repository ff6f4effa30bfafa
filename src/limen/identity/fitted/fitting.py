"""From labelled archives to a model: fit each task, then calibrate each route."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from limen.core import limits
from limen.core.canonical import content_id
from limen.core.errors import LimenError, option
from limen.core.streams import Stream
from limen.document import model as doc
from limen.document.addressed import addressed
from limen.identity.fitted import calibration
from limen.identity.fitted.answered import Answered, numbered, typical_draws
from limen.identity.fitted.detectors.base import Detector, Texts, Training
from limen.identity.fitted.detectors.registry import detector_named
from limen.identity.fitted.likeness import Traits
from limen.identity.fitted.route import HeldOut, RouteCalibration
from limen.identity.fitted.views import view_named
from limen.identity.usable import MAX_UNUSABLE_SHARE
from limen.readers.archive import Row, slug_of
from limen.readers.sidecar import Declared


def checked(options: doc.FitOptions) -> doc.FitOptions:
    """The options, with the view filled in and the grids in order."""
    view = options.view or detector_named(options.detector).default_view
    detector_named(options.detector), view_named(view)
    options.check()
    longest = max(len(options.far_grid), len(options.m_grid))
    limits.check_limit("values in a grid", longest, limits.GRID_VALUES, "Ask for fewer.")
    rates = sorted({round(far, 6) for far in options.far_grid})
    resolved = tuple(far for far in rates if calibration.resolves(far, options.n_null))
    if not resolved:
        raise LimenError(
            f"no rate can be resolved: {options.n_null} null sets x {rates[-1]:g} is "
            f"{options.n_null * rates[-1]:g} in the tail, and {calibration.TAIL_DRAWS} are needed",
            f"Raise {option('n_null')}.",
        )
    sizes = tuple(sorted(set(options.m_grid)))
    return msgspec.structs.replace(options, view=view, far_grid=resolved, m_grid=sizes)


def fit_model(
    archives: Sequence[Declared],
    candidates: Sequence[str] | None,
    corpus: str,
    options: doc.FitOptions,
) -> doc.Model:
    options = checked(options)
    kind, view = detector_named(options.detector), str(options.view)
    routes = _routes(archives, candidates)
    # An archive given twice is no more evidence than once.
    distinct = {(one.route, one.archive.task, one.archive.sha256): one for one in archives}
    archives = [distinct[key] for key in sorted(distinct)]
    params = {}
    points: list[doc.OperatingPoint] = []
    power: list[doc.Power] = []
    norms: list[doc.TextNorm] = []
    for task in sorted({one.archive.task for one in archives}):
        members = [one for one in archives if one.archive.task == task]
        parts = [_training_rows(one, options) for one in _complete(members, routes)]
        detector, held_out = _fit_task(kind, members, parts, routes, options)
        for one, part in zip(members, parts, strict=True):
            norms.append(Traits(part).norm(task, one.route))
        params[task] = detector.params
        for declared in range(len(routes)):
            cell = RouteCalibration(task, routes, declared, detector, held_out, options)
            if len(cell.sizes):
                thresholds = cell.thresholds()
                points += cell.points(thresholds)
                power += cell.power(thresholds)
    if not points:
        raise LimenError(
            f"nothing could be calibrated: that takes archives of {options.m_grid[0]} rows "
            f"in {options.min_clusters} clusters",
            f"Collect more, or lower {option('m_grid')} or {option('min_clusters')}.",
        )
    model = doc.Model(
        detector=doc.ModelDetector(kind.name, kind.version, view),
        candidate_set=doc.CandidateSet(content_id("pmk-cs", {"routes": routes}, "id"), routes),
        calibration=doc.Calibration(corpus_sha256=corpus, **msgspec.structs.asdict(options)),
        params=params,
        operating_points=tuple(points),
        power=tuple(power),
        curve=tuple(map(_miss, power)),
        text_norms=tuple(norms),
    )
    return addressed(model, doc.PREFIX, "model_id")


def _routes(archives: Sequence[Declared], candidates: Sequence[str] | None) -> tuple[str, ...]:
    routes = tuple(sorted(set(candidates or (one.route for one in archives))))
    for one in archives:
        if one.route not in routes:
            cause = f"its route, {one.route!r}, is not among the candidates"
            raise LimenError(cause, "Add it, or leave this archive out.", one.archive.path)
    if len(routes) < 2:
        remedy = "To test one route against its own past, use `punchmark compare`."
        raise LimenError("a fit needs at least two candidate routes", remedy)
    limits.check_limit("candidates", len(routes), limits.CANDIDATES, "Fit fewer.")
    slug, count = Counter(map(slug_of, routes)).most_common(1)[0]
    if count > 1:
        raise LimenError(f"two candidates share the file name {slug!r}", "Rename one.")
    return routes


def _complete(archives: list[Declared], routes: tuple[str, ...]) -> list[Declared]:
    """One task's archives, if every candidate has one."""
    if absent := sorted(set(routes) - {one.route for one in archives}):
        cause = f"task {archives[0].archive.task!r} has no archive from {absent[0]!r}"
        raise LimenError(cause, "Give every candidate an archive of every task.")
    return archives


def _fit_task(
    kind: type[Detector],
    archives: list[Declared],
    parts: list[list[Row]],
    routes: tuple[str, ...],
    options: doc.FitOptions,
) -> tuple[Detector, list[list[HeldOut]]]:
    """The detector, and for each route the archives that can calibrate it."""
    task = archives[0].archive.task
    rows = [row for part in parts for row in part]
    labels = [routes.index(one.route) for one in archives]
    training = Training(
        texts=Texts.of((row.outputs for row in rows), view_named(str(options.view))),
        route=np.repeat(labels, list(map(len, parts))),
        cluster=numbered(row.sample for row in rows),
        item=numbered(row.key for row in rows),
        n_routes=len(routes),
        stream=Stream("punchmark-folds", task, options.seed),
    )
    params, scores = kind.fit(training)
    held_out: list[list[HeldOut]] = [[] for _ in routes]
    start = 0
    for label, part in zip(labels, parts, strict=True):
        kept = start + np.flatnonzero(scores.familiar[start : start + len(part)])
        cluster = training.cluster[kept]
        if len(np.unique(cluster)) >= options.min_clusters and len(part) >= options.m_grid[0]:
            one = HeldOut(scores.by_route[kept], cluster, len(part), typical_draws(part))
            held_out[label].append(one)
        start += len(part)
    return kind(params, len(routes)), held_out


def _training_rows(declared: Declared, options: doc.FitOptions) -> list[Row]:
    answered = Answered.of(declared.archive, options.draws)
    # Stubs are simply absent, but failures that look like text may have relatives that pass for it.
    if flaws := Answered(answered.rows, 0, answered.n_unusable).flaws(MAX_UNUSABLE_SHARE):
        cause = flaws[0].text
    elif not answered.rows:
        cause = "it holds no response"
    else:
        return answered.rows
    raise LimenError(
        f"cannot fit on this: {cause}",
        "Collect it again, or leave the route out.",
        declared.archive.path,
    )


def _miss(power: doc.Power) -> doc.Miss:
    return doc.Miss(
        task=power.task,
        declared=power.declared,
        substitute=power.substitute,
        far=power.far,
        m=power.m,
        miss=1 - power.by_rho[-1],
    )
