"""Identity inside a report: each model's runs of one task, as a series."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from limen.core.text import some
from limen.document.reasons import Reason
from limen.document.run_identity import RunIdentity, RunTest, SameOutputs, without_text
from limen.identity.paired import undetermined
from limen.identity.paired.evidence import LEAST_P, NEAR_MISS
from limen.identity.paired.responses import items_whose_prompts_differ
from limen.identity.paired.series import ResponseSeries
from limen.identity.paired.signals import Words
from limen.identity.paired.twins import same_outputs
from limen.stats.periods import Series, last_level, segmented
from limen.table.draws import has_responses
from limen.table.series import Runs, changes_of, runs_of_report, versions_of

MAX_RESPONSES = 12_000
"""Read from each model. More would only resolve changes far below any useful tolerance."""
FEW_ITEMS, CAUTION = 25, 10
"""Fewer items show only a blatant change, so a marginal p-value there is likely luck."""


def audit_task(
    frame: pl.DataFrame,
    draw_order: Mapping[str, Sequence[str]],
    *,
    far: float,
    tolerance: float,
    n_tasks: int = 1,
) -> tuple[dict[str, RunIdentity], tuple[SameOutputs, ...]]:
    """Every model's identity on one task, and the names that give the same outputs."""
    parts = {str(key[0]): rows for key, rows in frame.partition_by("model", as_dict=True).items()}
    identities = {model: without_text() for model in sorted({*parts, *draw_order})}
    answered = {model: parts[model] for model in sorted(parts) if has_responses(parts[model])}
    # Any one alarm can block a gate, so the models and the tasks share the rate.
    n_tested = max(n_tasks * sum(len(draw_order[model]) > 1 for model in answered), 1)
    for model, rows in answered.items():
        identities[model] = _audit(rows, draw_order[model], far, n_tested, tolerance)
    with_text = {m: rows for m, rows in answered.items() if "text" in rows and rows["text"].count()}
    return identities, same_outputs(with_text, draw_order, tolerance)


def _audit(
    rows: pl.DataFrame, draws: Sequence[str], far: float, n_tested: int, tolerance: float
) -> RunIdentity:
    known = RunIdentity("UNDETERMINED", far=far, tolerance=tolerance)
    if len(draws) < 2:
        alone = Reason("one_run", "there is no other run to compare with")
        return replace(known, reason=alone.stored(), n_runs=1)
    is_small = rows["item_id"].n_unique() < FEW_ITEMS
    runs, level = runs_of_report(rows, draws), far / n_tested / (CAUTION if is_small else 1)
    rows, differing = rows.with_columns(run=runs.of_row), items_whose_prompts_differ(rows)
    kept = rows.filter(~pl.col("item_id").is_in(differing.implode()))
    series = ResponseSeries(kept, len(runs), tolerance, MAX_RESPONSES)
    found, answered = segmented(series.tracks, len(runs), level), series.items_by_run()

    def draws_in(some: Sequence[int]) -> tuple[str, ...]:
        held = set(rows.filter(pl.col("run").is_in(some))["draw_id"].unique())
        return tuple(draw for draw in draws if draw in held)

    look = found.strongest
    earlier, later = (one.runs for one in found.periods[:2]) if found.periods[1:] else look[1:3]
    answers = [one for one in series.sides(earlier, later) if isinstance(one.signal, Words)]
    share = answers[0].matches.estimate() if answers else (None, None)
    known = replace(
        known,
        p_value=max(look.p_value, LEAST_P),
        far=level,
        n_runs=len(draws_in(np.flatnonzero(answered).tolist())),
        n_items=int(answered.max()),
        unusable=undetermined.unusable(series.responses, series.cells),
        strongest=RunTest(draws_in(later), draws_in(earlier), max(look.p_value, LEAST_P), *share),
    )
    if found.periods[1:]:
        names = rows["model"][0], rows["task"][0]
        changes = changes_of(found.periods, runs, *names, [series.describe])
        return replace(
            known,
            verdict="SUBSTITUTED",
            changed_draws=draws_in([run for p in found.periods if p.state for run in p.runs]),
            change_began_draw=draws_in([found.periods[1].start])[0],
            change_began_at=changes[0].began,
            changes=tuple(change.without_text() for change in changes),
        )
    doubts = _doubts(series, runs, found, level, far)
    reason = next(undetermined.about_prompts(len(differing)), None) or next(doubts, None)
    return (
        replace(known, reason=reason.stored())
        if reason
        else replace(known, verdict="SAME-PRODUCER")
    )


def _doubts(
    series: ResponseSeries, runs: Runs, found: Series, level: float, far: float
) -> Iterator[Reason]:
    *earlier, last = range(len(runs))
    answered = series.items_by_run()
    for own, others in (earlier, [last]), ([last], earlier):
        rows = series.rows_in(own), series.rows_in(others)
        yield from undetermined.about_text(series.responses, *rows, "these runs")
    sparse = [
        runs.ids[run] for run in np.flatnonzero(answered <= undetermined.MOST * answered.max() / 2)
    ]
    if sparse:
        told = f"these share too few answered items with the others: {some(sparse, 5)}"
        yield Reason("runs_left_out", told)
    first = series.rows.filter(run=0)
    yield from undetermined.about_versions(versions_of(first), versions_of(series.rows))
    if found.strongest.p_value <= max(far, NEAR_MISS * level):
        yield Reason("possible_change", "some runs stand out, but not by more than luck allows")
    yield from series.doubts(earlier, last_level(len(runs), far), near_misses=True)
