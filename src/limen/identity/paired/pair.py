"""The ruling on one reference and one suspect: the rows of one model and task each."""

import hashlib
from collections.abc import Iterator

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from limen.core import limits
from limen.document.base import Counted, Producer
from limen.document.comparison import ComparedSide, CompareOptions, PairComparison
from limen.document.reasons import Reason
from limen.identity.paired import undetermined
from limen.identity.paired.describing import described
from limen.identity.paired.evidence import LEAST_P, Evidence, Sides, both_sides, weigh
from limen.identity.paired.examples import clearest_examples
from limen.identity.paired.power import power_curve, smallest_caught
from limen.identity.paired.responses import (
    Grid,
    grid_of,
    items_whose_prompts_differ,
    numbered,
)
from limen.identity.paired.signals import COLUMNS, responses_of
from limen.identity.paired.text_track import WordsTrack
from limen.identity.paired.tracks import PairTrack
from limen.table.draws import has_prompts
from limen.table.series import versions_of, with_draw_order

_COLUMNS = (*COLUMNS, "verdict", "score", "failure_kind", "cluster", "prompt_sha256")


def rule_on_pair(
    reference: pl.DataFrame, suspect: pl.DataFrame, options: CompareOptions
) -> PairComparison:
    rows, n_reference, n_slots = _side_by_side(reference, suspect)
    differing, n_shared = items_whose_prompts_differ(rows), rows["item_id"].n_unique()
    rows = rows.filter(~pl.col("item_id").is_in(differing.implode()))
    grid, responses = grid_of(rows, n_slots), responses_of(rows, rows["slot"].to_numpy())
    a, b = np.hsplit(grid.rows, [n_reference])
    signals, one_sided = both_sides(responses.signals, a, b, grid.cluster)
    reasons = [
        *undetermined.about_prompts(len(differing)),
        *undetermined.about_items(n_shared, reference["item_id"].n_unique(), "the suspect"),
        *undetermined.about_text(responses, a, b, "the reference"),
        *undetermined.about_text(responses, b, a, "the suspect"),
    ]
    if not n_shared:
        reasons = [Reason("no_shared_items", "the two sides have no item id in common")]
    evidence = weigh(signals, options.far, options.tolerance)
    main = next((s for s, track in evidence.tracks.items() if isinstance(track, PairTrack)), None)
    if main is None and not reasons:
        told = "no signal is logged on both sides; log the responses' text on both"
        reasons.append(Reason("no_shared_signal", told))
    draws = main.layout.n_draws if main else (0, 0)
    ruling = PairComparison(
        verdict="UNDETERMINED",
        reasons=tuple(map(Reason.stored, reasons)),
        reference=_side(reference, undetermined.unusable(responses, a), draws[0]),
        suspect=_side(suspect, undetermined.unusable(responses, b), draws[1]),
        far=options.far,
        n_items=len(main.layout.item) if main else 0,
        n_clusters=len(np.unique(grid.cluster[main.layout.item])) if main else 0,
        n_prompts_differ=len(differing),
        prompts_checked=has_prompts(rows),
        signals=tuple(dict.fromkeys(one.signal.name for one in signals)),
        not_compared=one_sided,
    )
    if main is None:
        return ruling
    ruling = _measured(ruling, evidence, main, grid)
    if evidence.is_substituted:  # a measured change stands whatever else is wrong
        changes = tuple(map(described, evidence.changed()))
        return replace(ruling, verdict="SUBSTITUTED", reasons=(), changes=changes)
    doubts = reasons or [
        *_doubts(ruling, evidence, reference, suspect, options.rho_target),
        *undetermined.about_verdicts(rows, a, b, main, evidence),
    ]
    verdict: Producer = "UNDETERMINED" if doubts else "SAME-PRODUCER"
    return replace(ruling, verdict=verdict, reasons=tuple(map(Reason.stored, doubts)))


def _side_by_side(reference: pl.DataFrame, suspect: pl.DataFrame) -> tuple[pl.DataFrame, int, int]:
    """The shared items' rows, each with its column of the grid. Draw ids need not match."""
    a, b = (
        with_draw_order(rows).select(
            pl.col("item_id").cast(pl.String), "slot", *(c for c in _COLUMNS if c in rows)
        )
        for rows in (reference, suspect)
    )
    parts, starts = [], [0]
    for own, other in ((a, b), (b, a)):
        shared = own.filter(pl.col("item_id").is_in(other["item_id"].unique().implode()))
        draws = shared.select(pl.max("slot") + 1).item() or 0
        limits.check_limit("draws of one item", draws, limits.DRAWS_PER_ITEM, "Keep fewer.")
        parts.append(shared.with_columns(pl.col("slot") + starts[-1]))
        starts.append(starts[-1] + draws)
    return pl.concat(parts, how="diagonal"), starts[1], starts[2]


def _side(rows: pl.DataFrame, unusable: Counted, n_draws: int) -> ComparedSide:
    digest, encoder = hashlib.sha256(), msgspec.json.Encoder()
    for name in ("item_id", *(name for name in COLUMNS if name in rows and rows[name].count())):
        positions, distinct = numbered(rows[name].cast(pl.String).fill_null(""))
        digest.update(encoder.encode(positions.tolist()))
        for part in distinct.to_frame().iter_slices(2000):
            digest.update(encoder.encode_lines(part.to_series().to_list()))
    return ComparedSide(
        model=rows["model"][0],
        task=rows["task"][0],
        n_items=rows["item_id"].n_unique(),
        n_draws=n_draws,
        unusable=unusable,
        responses_sha256=f"sha256:{digest.hexdigest()}",
    )


def _measured(
    ruling: PairComparison, evidence: Evidence, main: Sides, grid: Grid
) -> PairComparison:
    """Figures are of the answers. Examples are of the first signal that changed."""
    matches, track = main.matches, evidence.tracks[main]
    assert isinstance(track, PairTrack)
    share, interval = matches.estimate() if isinstance(track, WordsTrack) else (None, None)
    if interval:
        interval = replace(interval, lo=max(interval.lo - evidence.from_neighbours, 0.0))
    curve = power_curve(track, evidence.tests, evidence.level, matches)
    rho_min, yardstick = smallest_caught(curve, isinstance(track, WordsTrack))
    shown, own = next(
        (sides, own)
        for sides in (*evidence.changed(), main)
        if isinstance(own := evidence.tracks[sides], PairTrack)
    )
    later, items = shown.layout.is_suspect, grid.items.gather(shown.layout.item).to_list()
    return replace(
        ruling,
        p_value=max(evidence.p_value, LEAST_P),
        p_any_change=max(evidence.p_any_change, LEAST_P),
        identical=matches.identical,
        repeated=matches.repeated if matches.repeated.denominator else None,
        changed_share=share,
        changed_share_ci95=interval,
        rho_min=rho_min,
        rho_min_of=yardstick,
        power_curve=curve,
        examples=clearest_examples(own, list(range(len(later))), later, items),
    )


def _doubts(
    ruling: PairComparison,
    evidence: Evidence,
    reference: pl.DataFrame,
    suspect: pl.DataFrame,
    target: float,
) -> Iterator[Reason]:
    """The absence of a change must survive every one."""
    greedy = bool(undetermined.is_greedy(reference) and undetermined.is_greedy(suspect))
    yield from undetermined.about_versions(versions_of(reference), versions_of(suspect))
    yield from undetermined.about_decoding(reference, suspect)
    signals, level, alike = list(evidence.tracks), evidence.level, evidence.from_neighbours > 0
    yield from undetermined.about_tolerance(
        signals, evidence.at_all, level, evidence.tolerance, alike
    )
    yield from undetermined.about_near_miss(evidence.p_value, level)
    yield from undetermined.about_one_draw(
        signals, evidence.tolerance, ruling.prompts_checked, greedy
    )
    yield from undetermined.about_power(ruling.rho_min, target)
