"""Each model's scores, responses and served versions on each task, watched as one series."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from limen.analysis.score_series import ScoreSeries
from limen.core import limits
from limen.core.errors import LimenError, column_option, option
from limen.core.text import plural, some
from limen.document.changes import RunChange
from limen.document.measure import Measure
from limen.document.reasons import Reason
from limen.document.signals import Example, SignalChange, SignalName
from limen.document.watch import ALL_TASKS, WatchedRun, WatchedSeries, WatchOptions, is_new
from limen.identity.paired import undetermined
from limen.identity.paired.series import ResponseSeries
from limen.stats.periods import Series, last_level, segmented, yearly
from limen.stats.states import Period, SignalOverRuns
from limen.table.draws import Draws, has_responses
from limen.table.series import Runs, by_prompt, changes_of, runs_in_time

MAX_RESPONSES = 250_000
"""Read from all series together, or 100 items of each if that is more."""
MORE_ERRORS = 0.1
"""A last run that lost this much more of its draws than is usual may hide a change among them."""


class _Case(NamedTuple):
    model: str
    task: str
    rows: pl.DataFrame
    measure: Measure | None


def watched(draws: Draws, options: WatchOptions) -> tuple[list[WatchedSeries], list[RunChange]]:
    parts = draws.frame.partition_by("model", "task", as_dict=True)
    cases = [_case(str(m), str(t), parts[m, t], draws) for m, t in sorted(parts)]
    suites = list(_suites(cases))
    level, budget = options.far / (2 if suites else 1), MAX_RESPONSES // len(cases)
    found = [_watch(case, options, level / len(cases), budget, draws) for case in cases]
    changes = [change for _, own in found for change in own]
    for suite in suites:
        series, own = _watch(suite, options, level / len(suites), 0, draws)
        # It is there for the changes that are too small to show in any one task.
        told = [one for one in changes if one.model == suite.model and "score" in one.signals]
        own = tuple(one for one in own if not any(_is_near(one, other) for other in told))
        verdict = "CHANGED" if any(is_new(one, options.since) for one in own) else "STEADY"
        if own or not told:
            found.append((replace(series, verdict=verdict, reasons=()), own))
        changes += own
    return [series for series, _ in found], changes


def _is_near(suite: RunChange, task: RunChange) -> bool:
    """Their days overlap, from when each began to when it was found."""
    days = [(time or "")[:10] for one in (suite, task) for time in (one.began, one.detected)]
    return days[0] <= days[3] and days[2] <= days[1]


def _case(model: str, task: str, rows: pl.DataFrame, draws: Draws) -> _Case:
    measure = draws.grading.measures.get(task)
    column = "score" if measure and measure.graded else "verdict"
    if measure is None or column not in rows or not rows[column].count():
        return _Case(model, task, rows, None)
    return _Case(model, task, rows.with_columns(value=pl.col(column).cast(pl.Float64)), measure)


def _suites(cases: Sequence[_Case]) -> Iterator[_Case]:
    """A model's tasks of verdicts, as one task."""
    for model in dict.fromkeys(case.model for case in cases):
        own = [c for c in cases if c.model == model and c.measure and not c.measure.graded]
        own = [c for c in own if c.measure and c.measure.higher_is_better]
        if own[1:]:
            rows = pl.concat(case.rows for case in own)
            named = [name for name in ("item_id", "cluster") if name in rows]
            kept = [name for name in ("instant", "run_id", "prompt_sha256") if name in rows]
            if (
                "run_id" in rows
                and rows.n_unique(["run_id", "task"]) < 2 * rows["run_id"].n_unique()
            ):
                kept.remove("run_id")  # each task has ids of its own
            within = (pl.format("{}/{}", "task", name).alias(name) for name in named)
            yield _Case(
                model, ALL_TASKS, rows.select("draw_id", "value", *kept, *within), Measure()
            )


def _watch(
    case: _Case, options: WatchOptions, level: float, budget: int, draws: Draws
) -> tuple[WatchedSeries, tuple[RunChange, ...]]:
    runs = runs_in_time(case.rows)
    _refuse_unfit(case, runs, options)
    whole = case.rows.with_columns(run=runs.of_row)
    rows = by_prompt(whole)
    scores = ScoreSeries(rows, len(runs), case.measure) if case.measure and len(rows) else None
    texts = (
        ResponseSeries(rows, len(runs), options.tolerance, budget) if has_responses(rows) else None
    )
    versions = _versions(whole, len(runs))
    tracks: list[SignalOverRuns] = [*([scores] if scores else []), *(texts.tracks if texts else [])]
    found = segmented(tracks, len(runs), level, yearly, versions)
    periods = found.periods
    sources = [_new_version, *(one.describe for one in (scores, texts) if one)]
    changes = changes_of(periods, runs, case.model, case.task, sources)
    reasons, notes = _doubts(scores, texts, found, runs, last_level(len(runs), level, yearly))
    if len(rows) < len(whole) and runs.of_row.max() not in rows["run"] and len(runs) > 1:
        reasons = list(undetermined.about_prompts(whole["item_id"].n_unique()))
    reasons += _about_input(case, runs, options.since, draws)
    changed = any(is_new(change, options.since) for change in changes)
    watched: set[str] = {one.name for one in texts.responses.signals} if texts else set()
    watched |= {name for name, held in (("score", scores), ("version", any(versions))) if held}
    by_run = zip(
        (period.state for period in periods for _ in period.runs),
        scores.by_run() if scores else [None] * len(runs),
        texts.likeness(periods[0].runs) if texts else [None] * len(runs),
        strict=True,
    )
    series = WatchedSeries(
        model=case.model,
        task=case.task,
        verdict="CHANGED" if changed else "UNDETERMINED" if reasons else "STEADY",
        reasons=() if changed else tuple(map(Reason.stored, reasons)),
        notes=tuple(map(Reason.stored, notes)),
        signals=tuple(name for name in get_args(SignalName) if name in watched),
        measure=case.measure,
        n_items=case.rows["item_id"].n_unique(),
        runs=tuple(WatchedRun(runs.ids[at], runs.time(at), *own) for at, own in enumerate(by_run)),
    )
    return series, changes


def _refuse_unfit(case: _Case, runs: Runs, options: WatchOptions) -> None:
    where, fewer = f"{case.model} on {case.task}", "Watch a shorter span, or one run a day."
    limits.check_limit(f"runs of {where}", len(runs), limits.RUNS_IN_SERIES, fewer)
    cells = len(runs) * case.rows["item_id"].n_unique()
    limits.check_limit(f"cells of {where}", cells, limits.CELLS_PER_TASK, fewer)
    if options.since and None in runs.started:
        remedy = f"Name the column of dates with {column_option(collected_at='NAME')}."
        raise LimenError(f"{option('since')} needs dates, and runs of {where} have none", remedy)


def _versions(rows: pl.DataFrame, n_runs: int) -> list[frozenset[str]]:
    named = {}
    if "model_version" in rows:
        named = dict(rows.group_by("run").agg(pl.col("model_version").drop_nulls().unique()).rows())
    return [frozenset(named.get(run, ())) for run in range(n_runs)]


def _new_version(old: Period, new: Period) -> tuple[list[SignalChange], tuple[Example, ...]]:
    if "version" not in new.signals:
        return [], ()
    after, before = some(sorted(new.declared), 3), some(sorted(old.declared), 3)
    told = f"it was served as {after}" + (f", after {before}" if before else "")
    return [SignalChange("version", told)], ()


def _doubts(
    scores: ScoreSeries | None,
    texts: ResponseSeries | None,
    found: Series,
    runs: Runs,
    level: float,
) -> tuple[list[Reason], list[Reason]]:
    """Why the last run cannot be called steady, and what else could not be seen."""
    if len(runs) < 2:
        told = "there is only one run; a run is a `run_id` or, without one, a day"
        return [Reason("one_run", told)], []
    last, whose = len(runs) - 1, f"the last run, {runs.ids[-1]},"
    earlier = found.latest_state[:-1] or found.periods[-2].runs
    absent: list[Reason] = []
    blind: list[list[Reason]] = []
    for held in [one.items_by_run() for one in (scores, texts) if one]:
        usual = max(int(np.median(held[earlier[-8:]])), 1)
        absent += [] if absent else undetermined.about_items(int(held[last]), usual, whose)
    if scores:
        errored = scores.errored_by_run()
        if errored[last] > np.median(errored[earlier]) + MORE_ERRORS:
            told = f"{errored[last]:.0%} of the draws of {whose} have no score; run them again"
            absent.append(Reason("errored_draws", told))
        told = "even a collapse of the score could have been missed; add items or runs"
        blind.append([] if scores.sees_collapse(earlier, level) else [Reason("low_power", told)])
    if texts:
        rows = texts.rows_in([last]), texts.rows_in(earlier[-8:])
        unusable = list(undetermined.about_text(texts.responses, *rows, whose[:-1], MORE_ERRORS))
        blind.append(unusable or list(texts.doubts(earlier, level, near_misses=False)))
    if not blind:
        absent.append(Reason("no_shared_signal", "no item has a score or a response in two runs"))
    unseen = [reason for own in blind for reason in own]
    if absent:
        return absent, []
    return (unseen, []) if all(blind) else ([], unseen)


def _about_input(case: _Case, runs: Runs, since: str | None, draws: Draws) -> Iterator[Reason]:
    if since and (last := runs.time(len(runs) - 1) or "") < since:
        yield Reason("no_recent_run", f"the last run is from {last}, before the date asked about")
    unread = [
        one.file
        for one in draws.account.unread
        if one.model in (None, case.model) and one.task in (None, case.task)
    ]
    if unread:
        told = f"{plural(len(unread), 'file')} gave no results ({some(unread, 3)})"
        yield Reason("unread", f"{told}; mend that, or leave it out with {option('exclude')}")
