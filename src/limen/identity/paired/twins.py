"""Names on one task that give the same outputs, judged by exact matches."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from limen.document.run_identity import SameOutputs
from limen.identity.paired.responses import ABSENT, Codes, grid_of, spread_of_items
from limen.identity.paired.share import Matches, count_matches
from limen.identity.paired.signals import answers_of
from limen.identity.usable import is_one_message
from limen.stats.arrays import Flags

ITEMS, DRAWS = 400, 4
"""Read from each name."""
MIN_DISTINCTIVE_ITEMS = 10
"""Different models can share a few stock answers."""
DISTINCTIVE_LENGTH = 20
"""Any two good models share short right answers, so only long or wrong ones are evidence."""
MAX_PLAUSIBLE_SHARE = 0.25
"""The changed share's interval must end below this."""


def same_outputs(
    models: Mapping[str, pl.DataFrame], draw_order: Mapping[str, Sequence[str]], tolerance: float
) -> tuple[SameOutputs, ...]:
    if len(models) < 2:
        return ()
    names = sorted(models)
    items = pl.concat([rows.select("item_id").unique() for rows in models.values()])
    chosen = pl.col("item_id").is_in(spread_of_items(items, ITEMS)["item_id"].unique().implode())
    rows = pl.concat(
        _with_slots(models[name].filter(chosen), draw_order[name][:DRAWS], DRAWS * position)
        for position, name in enumerate(names)
    )
    grid = grid_of(rows, DRAWS * len(names))
    answers = answers_of(rows.select("text"), rows["slot"].to_numpy())
    is_blank = np.array([not text for text in answers.texts])[answers.codes]
    codes = np.where(is_blank, ABSENT, answers.codes)[grid.rows].reshape(-1, len(names), DRAWS)
    distinctive = np.where(_is_distinctive(rows)[grid.rows].reshape(codes.shape), codes, ABSENT)
    found = []
    for a, b in _candidates(distinctive):
        matches, two = count_matches(codes[:, a], codes[:, b], grid.cluster), codes[:, [a, b]]
        texts = [answers.texts[code] for code in two[two >= 0].tolist()]
        if _agree(matches, tolerance) and not is_one_message(texts):
            figures = matches.identical, matches.repeated.rate, matches.n_items
            found.append(SameOutputs(names[a], names[b], *figures))
    return tuple(found)


def _with_slots(rows: pl.DataFrame, draws: Sequence[str], first: int) -> pl.DataFrame:
    slots = {draw: first + position for position, draw in enumerate(draws)}
    slot = pl.col("draw_id").cast(pl.String).replace_strict(slots, default=None)
    return rows.with_columns(slot=slot.cast(pl.Int64)).drop_nulls("slot")


def _is_distinctive(rows: pl.DataFrame) -> Flags:
    is_long, is_wrong = pl.col("text").str.len_chars() >= DISTINCTIVE_LENGTH, pl.col("verdict") == 0
    return rows.select((is_long | is_wrong).fill_null(False)).to_series().to_numpy()


def _candidates(distinctive: Codes) -> list[tuple[int, int]]:
    """Pairs that share such a response on enough items, and on a third of those they could."""
    pairs = []
    has_any = distinctive.max(axis=2) >= 0
    for a in range(distinctive.shape[1] - 1):
        later = distinctive[:, a + 1 :]
        shared = np.zeros(later.shape, bool)
        for own in distinctive[:, a].T:
            shared |= (later == own[:, None, None]) & (own >= 0)[:, None, None]
        counts = shared.any(axis=2).sum(axis=0)
        possible = (has_any[:, a + 1 :] & has_any[:, a, None]).sum(axis=0)
        enough = (counts >= MIN_DISTINCTIVE_ITEMS) & (3 * counts >= possible)
        pairs += [(a, a + 1 + b) for b in np.flatnonzero(enough).tolist()]
    return pairs


def _agree(matches: Matches, tolerance: float) -> bool:
    """The names match each other about as often as either matches itself."""
    if not matches.repeated.denominator:
        return (matches.identical.rate or 0) >= 1 - tolerance
    share, interval = matches.estimate()
    if share is None or interval is None:  # neither repeats itself, so only a copy matches
        return (matches.identical.rate or 0) >= (matches.repeated.rate or 0)
    return interval.lo <= tolerance and interval.hi < MAX_PLAUSIBLE_SHARE
