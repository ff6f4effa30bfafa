"""From draws to the typed report. Each task is one job, so any executor can run them."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain
from operator import call
from typing import NamedTuple

import polars as pl
from msgspec.structs import astuple, replace

from limen.analysis import latest
from limen.analysis.control import controlled
from limen.analysis.decisions import decided
from limen.analysis.groups import group_ruling, rows_of
from limen.analysis.item_names import item_names
from limen.analysis.pools import TaskPool, groups_of, suites_of
from limen.analysis.runs import runs_of
from limen.analysis.settings import Settings, matrix_of
from limen.analysis.task import Identities, census, task_rulings
from limen.api.execution import local_executor
from limen.core import limits
from limen.core.errors import LimenError, column_option, option
from limen.core.version import SPEC_VERSION
from limen.document.drift import drift_level
from limen.document.measure import Measure
from limen.document.options import NO_CLUSTERS, ReportOptions
from limen.document.report import SCHEMA, Census, LowK, ReportDocument, Rulings
from limen.document.run_identity import without_text
from limen.document.scope import SCOPE
from limen.table.digest import dataset_digest, grouping_digest
from limen.table.draws import LABEL_PREFIX, Draws, has_responses, split_by_task
from limen.table.matrix import TaskMatrix, has_integer_draw_ids


class _Part(NamedTuple):
    rulings: Rulings
    cells: int = 0
    errored: int = 0
    low_k: Sequence[LowK] = ()


class _Job(NamedTuple):
    work: Callable[[Settings], _Part]
    name: str
    rows: pl.DataFrame
    measure: Measure


def analyse(
    draws: Draws, rulings_version: str, options: ReportOptions, executor: Executor | None
) -> ReportDocument:
    options = _checked(draws, rulings_version, options)
    frame = draws.frame
    tasks = [
        _Job(partial(_task, task, rows, measure), task, rows, measure)
        for task, rows in split_by_task(frame)
        for measure in [draws.grading.measures[task]]
    ]
    jobs = [*tasks, *(_pooled(draws, options) if tasks[1:] else ())]
    models = [job.rows["model"].n_unique() for job in jobs]
    settings = Settings(
        options,
        rulings_version,
        has_integer_draw_ids(frame),
        tasks_with_text=sum(has_responses(job.rows) for job in tasks),
        n_boards=len(jobs),
        shift_level=latest.FALSE_ALARMS / sum(models),
        drift_level=drift_level(sum(models[: len(tasks)])),
    )
    seconds = [_rough_seconds(job.rows) for job in jobs]
    calls = [partial(job.work, settings) for job in jobs]
    workers = nullcontext(executor) if executor else local_executor(seconds)
    with workers as pool, ThreadPoolExecutor(1) as beside:
        digest = beside.submit(dataset_digest, frame.clone())
        parts = list(pool.map(call, calls) if pool else map(call, calls))
    by_kind = zip(*(astuple(part.rulings) for part in parts), strict=True)
    measures = {job.name: job.measure for job in jobs}
    rulings = controlled(Rulings(*(tuple(chain(*own)) for own in by_kind)), measures)
    report = ReportDocument(
        limen_schema=SCHEMA,
        rulings_version=rulings_version,
        spec_version=SPEC_VERSION,
        dataset_digest=digest.result(),
        options=options,
        n=Census(
            models=tuple(frame["model"].unique().sort()),
            tasks=tuple(frame["task"].unique().sort()),
            cells=sum(part.cells for part in parts),
            excluded_low_k=tuple(
                sorted((low for part in parts for low in part.low_k), key=astuple)
            ),
            draws=len(frame),
            errored=sum(part.errored for part in parts),
        ),
        scope=SCOPE,
        rulings=rulings,
        grading=replace(draws.grading, measures=measures),
        unread=draws.account.unread,
        cut_short=draws.account.cut_short,
        grouping_digest=grouping_digest(frame),
        item_names=item_names(frame, rulings),
    )
    return decided(report, draws.account)


def _checked(draws: Draws, rulings_version: str, options: ReportOptions) -> ReportOptions:
    options.check()
    if not re.fullmatch(r"[\w.+-]{1,64}", rulings_version, re.ASCII):
        raise LimenError(f"{option('rulings_version')} may hold only letters, digits and . _ + -")
    models = draws.frame.group_by("task").agg(pl.col("model").n_unique())["model"].cast(pl.Int64)
    pairs = int((models * (models - 1) // 2).sum())
    limits.check_limit("pairs", pairs, limits.PAIRS, "Report on fewer tasks or models at a time.")

    def label(name: str, typed: str) -> str:
        if (key := typed.lower()) not in draws.label_keys:
            key = key.removeprefix(LABEL_PREFIX)
        if key not in draws.label_keys:
            known = ", ".join(draws.label_keys) or "none"
            remedy = f"Labels found: {known}. Make one with {column_option(label_KEY='NAME')}."
            raise LimenError(f"{option(name)} names '{typed}', which is not a label", remedy)
        return key

    typed = options.cluster_by or ""
    unclustered = typed.lower() == NO_CLUSTERS
    return replace(
        options,
        stratify_by=tuple(sorted({label("stratify_by", key) for key in options.stratify_by})),
        cluster_by=NO_CLUSTERS if unclustered else label("cluster_by", typed) if typed else None,
    )


def _rough_seconds(rows: pl.DataFrame) -> float:
    models = rows["model"].n_unique()
    return 0.002 * models**2 + len(rows) * (3e-5 if has_responses(rows) else 1e-6)


def _pooled(draws: Draws, options: ReportOptions) -> Iterator[_Job]:
    frame, measures = draws.frame, draws.grading.measures
    groups = {group.name: group for group in groups_of(frame, measures)}
    suites = suites_of(frame, measures, list(groups.values()), options.weight_by)
    for pool in (groups | {suite.name: suite for suite in suites if suite.tasks[1:]}).values():
        rows, is_group = rows_of(pool, frame, options.cluster_label), pool.name in groups
        if is_group or _is_one_suite(rows):
            yield _Job(partial(_group, pool, rows, is_group), pool.name, rows, pool.measure)


def _is_one_suite(rows: pl.DataFrame) -> bool:
    """Not if the tasks were mostly run by different models, or are too large to hold at once."""
    cells = rows.group_by("model", "task", "item_id").len()
    models, tasks, items = (cells.n_unique(key) for key in ("model", "task", ["task", "item_id"]))
    size = 2 * models * items * cells.select(pl.col("len").max()).item()
    fits = models <= limits.MODELS_PER_TASK and size <= limits.CELLS_PER_TASK
    return fits and 2 * cells.n_unique(["model", "task"]) > models * tasks


def _task(task: str, rows: pl.DataFrame, measure: Measure, settings: Settings) -> _Part:
    matrix = matrix_of(task, rows, measure, settings.options, settings.integer_draw_ids)
    rulings = task_rulings(matrix, _identities(matrix, settings), settings)
    return _Part(rulings, *census(matrix, settings.options.min_k))


def _group(pool: TaskPool, rows: pl.DataFrame, is_group: bool, settings: Settings) -> _Part:
    found = (group_ruling(pool, rows, settings),)
    return _Part(Rulings((), (), (), group=found) if is_group else Rulings((), (), (), suite=found))


def _identities(matrix: TaskMatrix, settings: Settings) -> Identities:
    if not has_responses(matrix.frame):
        return dict.fromkeys(matrix.models, without_text()), ()
    from limen.identity.paired.runs import audit_task

    order = {m: [run.draw_id for run in runs_of(matrix, at)] for at, m in enumerate(matrix.models)}
    rows, options = matrix.frame_by_run(), settings.options
    if options.cluster_by:
        label = options.cluster_label
        rows = (
            rows.with_columns(cluster=LABEL_PREFIX + label)
            if label
            else rows.drop("cluster", strict=False)
        )
    far, tolerance, n_tasks = options.far, options.tolerance, settings.tasks_with_text
    return audit_task(rows, order, far=far, tolerance=tolerance, n_tasks=n_tasks)
