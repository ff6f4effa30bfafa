"""How one model's verdicts vary from draw to draw."""

from limen.document.base import Counted, OptionalSection, Record


class Flakiness(OptionalSection, frozen=True):
    """Disagreement between draws. An item with s passes in k draws has f = s(k-s)/C(k,2)."""

    n_items: int | None = None
    """The model's own items with at least min-k scored draws."""
    k_uniform: int | None = None
    """Draws per item; null if that varies."""
    always_pass: Counted | None = None
    """Items that every draw passed."""
    always_fail: Counted | None = None
    """Items that every draw failed."""
    mixed: Counted | None = None
    """Items with both verdicts."""
    constant_verdict_fraction: float | None = None
    """Share of items with one verdict throughout; null if k varies."""
    constant_verdict_n: int | None = None
    """The k behind that share."""
    tara_upper_bound_note: str | None = None
    """How that share relates to TARa@N."""
    mean_flakiness: float | None = None
    """Mean f."""
    mean_flakiness_mixed_only: float | None = None
    """Mean f among mixed items; null without any."""
    pooled_pair_discordance: Counted | None = None
    """Pairs of draws of one item that disagree."""
    f_max: float | None = None
    """Largest f."""
    f_p50: float | None = None
    """Median f."""
    f_p90: float | None = None
    """90th percentile of f."""
    f_p99: float | None = None
    """99th percentile of f."""


class Instability(OptionalSection, frozen=True):
    """The share of an item's draws in the minority: u = min(s, k-s)/k."""

    mean_u: float | None = None
    """Mean u."""
    u_p50: float | None = None
    """Median u."""
    u_p90: float | None = None
    """90th percentile of u."""
    u_p99: float | None = None
    """99th percentile of u."""
    u_max: float | None = None
    """Largest u."""
    n_unstable: Counted | None = None
    """Items with u > 0."""
    n_majority_tie: Counted | None = None
    """Items split exactly in half."""


class GraderDefect(OptionalSection, frozen=True):
    """Responses with the same bytes and different verdicts."""

    n_cells: int | None = None
    """Items examined."""
    n_cells_with_text: int | None = None
    """Those with a response hash for every draw."""
    defect_pairs: Counted | None = None
    """Disagreeing pairs of draws whose responses are the same."""
    defect_items: Counted | None = None
    """Mixed items that hold such a pair."""
    ids: tuple[str, ...] | None = None
    """The first 25 of those items."""
    mean_flakiness_raw: float | None = None
    """Mean f as observed."""
    mean_flakiness_excluding_detected_defects: float | None = None
    """Mean f without those pairs."""
    note: str = "This finds a grader that contradicts itself, not one that is steadily wrong."
    """The check's limit."""


class Reliability(OptionalSection, frozen=True):
    """Unbiased chances of success in j tries, for j = 1..k."""

    pass_at: tuple[float, ...] | None = None
    """pass@j: at least one try passes."""
    pass_all: tuple[float, ...] | None = None
    """pass^j: every try passes."""
    n_items: tuple[int, ...] | None = None
    """Items with at least j scored draws."""


class RunScore(Record, frozen=True):
    """One pass of a model over a task."""

    draw_id: str
    """Its id, or its position where draw ids are not shared between items."""
    score: float | None
    """Its mean score; null if every draw errored."""
    n_items: int
    """Items that it scored."""
    n_errored: int
    """Items on which it errored."""
    started_at: str | None
    """Its earliest timestamp, in UTC."""


class FlakyItem(Record, frozen=True):
    """An item on which some model disagrees with itself."""

    item_id: str
    """Its id."""
    passes: tuple[int, ...]
    """Passes, for each of the task's `models` in order."""
    draws: tuple[int, ...]
    """Scored draws, in the same order."""
    mean_flakiness: float
    """Mean f over the models that have it twice or more."""


class PassCount(Record, frozen=True):
    """The items of one model that passed equally often."""

    passed: int
    """Draws that passed."""
    failed: int
    """Draws that failed."""
    errored: int
    """Draws without a verdict."""
    n_items: int
    """How many such items there are."""
    ids: tuple[str, ...] = ()
    """Their ids. A model lists its worst 1,000, or its worst 20 on a task with over two models."""
