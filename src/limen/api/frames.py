"""Between a report and data frames: its tables out, and response text in."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from limen.document.base import Interval
from limen.document.pairs import Pair
from limen.document.usage import DRAWS, RESOURCES, MeanUsage
from limen.render.marks import clipped
from limen.render.report.boards import Board
from limen.render.report.items import ItemTexts, ListedItem, Response
from limen.table.draws import Draws

_RESPONSES, _CHARACTERS, _ALL_CHARACTERS = 4, 2000, 2_000_000
"""For one item and model, for one response and for a page, so that it stays light."""
_WHERE = {"task": pl.String, "is_group": pl.Boolean}
_ABOUT = ("prompt", "target", "explanation")
_CELL = ("task", "item_id", "model")


def leaderboard_frame(boards: Sequence[Board]) -> pl.DataFrame:
    standings = [row for board in boards for row in board.standings]
    logged = [one for one in RESOURCES if any(one in row.usage for row in standings)]
    schema = {
        **_WHERE,
        "model": pl.String,
        **dict.fromkeys(("score", "ci95_lo", "ci95_hi", "run_range"), pl.Float64),
        **dict.fromkeys(("rank_best", "rank_worst", "n_items", "n_runs", "n_errored"), pl.Int64),
        **{f"{one}{end}": pl.Float64 for one in logged for end in ("", "_lo", "_hi")},
    }
    rows = [
        (
            *(board.title, bool(board.tasks), row.model),
            *(row.score, *_ends(row.ci95), row.run_range),
            *(row.rank.best, row.rank.worst, row.n_items, row.n_runs, row.n_errored),
            *(figure for one in logged for figure in _for_one_draw(row.usage.get(one), DRAWS[one])),
        )
        for board in _by_name(boards)
        for row in board.standings
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _for_one_draw(used: MeanUsage | None, draws: int) -> list[float | None]:
    return [x and x / draws for x in (used.mean, *_ends(used.ci95))] if used else [None] * 3


def pairs_frame(boards: Sequence[Board]) -> pl.DataFrame:
    figures = ("delta", "ci95_lo", "ci95_hi", "p_value", "p_adjusted", "p_items")
    schema = {
        **_WHERE,
        **dict.fromkeys(("model_a", "model_b", "verdict"), pl.String),
        "blocked": pl.Boolean,
        **dict.fromkeys(figures, pl.Float64),
        "n_items": pl.Int64,
        "p_report": pl.Float64,
    }
    rows = [
        (board.title, bool(board.tasks), pair.model_a, pair.model_b, *_of_claim(pair))
        for board in _by_name(boards)
        for _, pair in sorted(board.pairs.items())
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _of_claim(pair: Pair) -> tuple[object, ...]:
    if (claim := pair.claim) is None:  # before report/v3
        return None, bool(pair.changes), pair.delta, *[None] * 7
    p_values = claim.p_value, claim.p_adjusted, claim.p_items
    return (
        claim.verdict,
        claim.blocked,
        claim.delta,
        *_ends(claim.ci95),
        *p_values,
        claim.n_items,
        claim.p_deciding,
    )


def _by_name(boards: Sequence[Board]) -> list[Board]:
    return sorted(boards, key=lambda board: (bool(board.tasks), board.title))


def _ends(interval: Interval | None) -> tuple[float | None, float | None]:
    return (interval.lo, interval.hi) if interval else (None, None)


def responses_to(draws: Draws, rows: Sequence[ListedItem]) -> ItemTexts:
    """A few distinct responses to each listed item, passes and failures in turn."""
    cells = [(row.task, row.item, model) for row in rows for model in row.models]
    if not cells or not draws.has("text"):
        return ItemTexts({}, {})
    schema = {column: draws.frame.schema[column] for column in _CELL}
    passed = (pl.col("verdict") == 1) ^ pl.col("task").is_in(draws.grading.lower_is_better)
    outcome: pl.Expr = pl.when(passed).then(pl.lit("passed")).when(~passed).then(pl.lit("failed"))
    if draws.has("score"):
        outcome = outcome.fill_null(pl.format("scored {}", pl.col("score").round(4)))
    listed = draws.frame.join(pl.DataFrame(cells, schema, orient="row"), _CELL, how="semi")
    listed = listed.with_columns(
        pl.lit(None, pl.String).alias(c) for c in _ABOUT if c not in listed
    )
    distinct = (
        listed.drop_nulls("text")
        .group_by(*_CELL, "text", outcome=outcome.fill_null("errored"))
        .agg(pl.col("draw_id").cast(pl.String).sort(), pl.col("explanation").max())
        # A response that got both verdicts is the one that shows a grader's defect.
        .with_columns(steady=pl.len().over(*_CELL, "text") == 1)
        .sort("steady", -pl.col("draw_id").list.len().cast(pl.Int64), "text", "outcome")
        .with_columns(turn=pl.int_range(pl.len()).over(*_CELL, "outcome"))
        .sort("turn", "outcome", maintain_order=True)
        .group_by(_CELL, maintain_order=True)
        .head(_RESPONSES)
    )
    length = min(_CHARACTERS, _ALL_CHARACTERS // (len(cells) * _RESPONSES))
    found: dict[tuple[str, str, str], list[Response]] = defaultdict(list)
    for task, item, model, text, told, ids, why in distinct.drop("steady", "turn").iter_rows():
        found[task, item, model].append(
            Response(ids, told, clipped(text, length), why and clipped(why, length // 2))
        )
    questions = listed.group_by("task", "item_id").agg(pl.col("prompt", "target").max())
    asked = {
        (task, item): {
            what: clipped(text, length) for what, text in zip(_ABOUT, own, strict=False) if text
        }
        for task, item, *own in questions.iter_rows()
    }
    return ItemTexts(found, asked)
