"""Each candidate against the baseline, over a whole suite."""

from collections.abc import Iterator, Sequence
from typing import get_args

import polars as pl

from limen.analysis import latest
from limen.analysis.changed_items import changed_items
from limen.analysis.changes import DiffTerms, changes_on
from limen.analysis.groups import pooled_matrix, rows_of
from limen.analysis.obstacles import obstacles_of
from limen.analysis.pools import TaskPool, groups_of, suites_of
from limen.analysis.settings import by_runs, matrix_of
from limen.core.paths import shortener
from limen.document import diff as doc
from limen.document.options import SuiteOptions
from limen.document.regression import DiffVerdict, check_margin, gravest
from limen.table.draws import Draws, split_by_task

_LISTED = 200
"""Items of each kind, in a file that need not grow with the suite."""


def diff_of(
    draws: Draws, sides: Sequence[str], options: doc.DiffOptions, scoring: SuiteOptions
) -> tuple[doc.DiffDocument, pl.DataFrame]:
    """`sides` are the draws' models, the baseline first. Also every changed item."""
    frame, measures = draws.frame, draws.grading.measures
    matrices = {
        task: by_runs(matrix_of(task, rows, measures[task], scoring), scoring)
        for task, rows in split_by_task(frame)
    }
    pools = list(suites_of(frame, measures, groups_of(frame, measures), scoring.weight_by))
    n_members = sum(len(pool.tasks) for pool in pools if pool.tasks[1:])
    shift_level = latest.FALSE_ALARMS / (len(sides) * (len(pools) + n_members))
    of_suites, of_tasks = list[list[doc.Change]](), list[list[doc.Change]]()
    for pool in pools:
        rows = rows_of(pool, frame)
        margin = _margin(pool, rows, sides[0], options.margin)
        terms = DiffTerms(sides, scoring, options, margin, len(pools), shift_level, pool.tasks)
        whole = pooled_matrix(pool, rows, scoring) if pool.tasks[1:] else matrices[pool.tasks[0]]
        of_suites.append(list(changes_on(whole, terms)))
        for task in pool.tasks if pool.tasks[1:] else ():
            of_tasks.append(
                list(changes_on(matrices[task], terms._replace(n_peers=n_members, tasks=())))
            )
    outcomes, changed = [], []
    for at, candidate in enumerate(sides[1:]):
        items = pl.concat(changed_items(one, sides[0], candidate) for one in matrices.values())
        suites, tasks = (tuple(own[at] for own in part) for part in (of_suites, of_tasks))
        obstacles = tuple(obstacles_of(draws, sides, candidate, options, scoring))
        outcomes.append(_outcome(candidate, suites, tasks, obstacles, items))
        changed.append(items.with_columns(candidate_name=pl.lit(candidate)))
    short = shortener(draws.account.inputs, relative_too=True)
    document = doc.DiffDocument(
        limen_schema="diff/v1",
        verdict=gravest(one.verdict for one in outcomes),
        baseline=sides[0],
        outcomes=tuple(outcomes),
        level=terms.level,
        options=options,
        scoring=scoring,
        warnings=tuple(map(short, draws.account.warnings)),
    )
    return document, _worst_first(pl.concat(changed))


def _margin(pool: TaskPool, rows: pl.DataFrame, baseline: str, given: float | None) -> float:
    if given is not None:
        check_margin(given, pool.name, pool.measure)
        return given
    if pool.in_points:
        return doc.DEFAULT_MARGIN
    # Not a share of the range, which for a latency or a loss is that of its worst outlier.
    size = rows.filter(model=baseline).select(pl.col("score").abs().mean()).item()
    return doc.DEFAULT_MARGIN * float(size or 0)


def _worst_first(items: pl.DataFrame) -> pl.DataFrame:
    kind = pl.col("kind").cast(pl.Enum(get_args(doc.ItemKind)))
    return items.sort(
        kind, -pl.col("loss").abs().round(9), -pl.col("loss").sign(), maintain_order=True
    ).drop("loss")


def _outcome(
    candidate: str,
    suites: tuple[doc.Change, ...],
    tasks: tuple[doc.Change, ...],
    obstacles: tuple[doc.Obstacle, ...],
    items: pl.DataFrame,
) -> doc.CandidateDiff:
    # The items of a task that regressed explain the verdict, so they lead among equal losses.
    regressed = [one.name for one in tasks if one.verdict == "REGRESSED"]
    ordered = _worst_first(items.sort(~pl.col("task").is_in(regressed), maintain_order=True))
    listed = ordered.filter(pl.int_range(pl.len()).over("kind") < _LISTED)
    counts = dict(items["kind"].value_counts().rows())
    return doc.CandidateDiff(
        candidate,
        _verdict(suites, tasks, obstacles),
        suites,
        tasks,
        obstacles,
        {kind: counts.get(kind, 0) for kind in get_args(doc.ItemKind)},
        tuple(doc.ItemChange(*row) for row in listed.rows()),
    )


def _verdict(
    suites: Sequence[doc.Change], tasks: Sequence[doc.Change], obstacles: Sequence[doc.Obstacle]
) -> DiffVerdict:
    def parts() -> Iterator[DiffVerdict | None]:
        yield from (one.verdict for one in (*suites, *tasks))
        yield from (used.verdict for suite in suites for used in suite.usage)
        yield from (one.verdict for one in obstacles)

    if not any(suite.n_items for suite in suites):
        return "INCOMPLETE"
    if (found := gravest(parts())) not in ("HOLDS", "IMPROVED"):
        return found
    return "IMPROVED" if any(suite.verdict == "IMPROVED" for suite in suites) else "HOLDS"
