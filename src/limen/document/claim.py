"""The verdict on a gap, what would settle it, and the leaderboard."""

from typing import Literal

from limen.document.base import Counted, Interval, OptionalSection, Record
from limen.document.failures import Cause, Failures
from limen.document.measure import Measure
from limen.document.usage import MeanUsage, Resource, UsageRatio

Verdict = Literal["RESOLVED", "THESE-ITEMS-ONLY", "UNRESOLVED", "INCOMPLETE"]
RerunOutlook = Literal["enough", "unknown", "doubtful", "futile"]
ALPHA, POWER = 0.05, 0.8
"""The field's conventions: the level of a report's claims, and the power that a plan aims at."""
RERUN_NOTES: dict[RerunOutlook | None, tuple[str, ...]] = {
    "unknown": ("with a single run, the worth of reruns is unknown",),
    "doubtful": ("reruns alone may never resolve it", "the choice of items may matter too much"),
    "futile": ("no number of reruns can resolve it", "the doubt comes from the choice of items"),
}


class Design(Record, frozen=True):
    """A size of evaluation."""

    runs: int
    """Runs of each model."""
    items: int
    """Items."""
    extra_runs: int
    """Runs to add, for the model that has fewer."""
    extra_items: int
    """Items to add."""
    extra_draws: int
    """Responses to collect, over both models."""


class Plan(OptionalSection, frozen=True):
    """What would resolve a gap of a given size."""

    gap: float | None = None
    """The true gap assumed."""
    power: float | None = None
    """The chance of resolving it that each design gives."""
    power_now: float | None = None
    """That chance at the present size."""
    more_runs: Design | None = None
    """The fewest runs of the present items; null if no number is enough."""
    more_runs_note: str | None = None
    """Why reruns cannot do it."""
    more_items: Design | None = None
    """The fewest items at the present runs; null if no number is enough."""
    cheapest: Design | None = None
    """The mix with the fewest extra responses."""
    curve: tuple[Design, ...] = ()
    """The items needed at several numbers of runs."""
    reruns: RerunOutlook | None = None
    """Whether reruns alone can do it, as a code. `more_runs_note` says it in words."""


class GapNoise(Record, frozen=True):
    """Where the gap's standard error comes from."""

    se_items: float
    """From the sample of items, with the draw noise inside each."""
    se_draws: float | None
    """The part of that which is draw noise; null unless both models have repeats."""
    se_runs: float
    """From whole runs rising and falling together."""
    runs_vary: bool
    """Whether that last part is too large to be chance."""
    df: float
    """Satterthwaite's degrees of freedom."""


class FixedGap(Record, frozen=True):
    """A gap on these very items, where only the draws are random."""

    delta: float
    """A less B."""
    reach: float
    """How far either side of it the truth may lie, allowing for rare draws not yet seen."""
    half_width: float
    """How far from zero it must lie to be shown."""
    p_value: float
    """Two-sided, for this pair alone."""
    p_without_runs: float | None = None
    """Against the noise of single draws; null unless whole runs plainly vary too."""


class Fixed(Record, frozen=True):
    """What `limen diff` and `--no-regression` judge."""

    observed: FixedGap
    """On the draws that were scored."""
    least: FixedGap | None = None
    """With all that is missing counted for B and against A; null when nothing is missing."""
    greatest: FixedGap | None = None
    """The reverse."""


class Missing(Record, frozen=True):
    """What a pair lacks, and how far that could move its gap."""

    items_a: Counted
    """Items of the pair for which A has no scored draw."""
    items_b: Counted
    """The same for B."""
    errored_a: Counted
    """A's errored draws."""
    errored_b: Counted
    """B's errored draws."""
    delta_if_failed: float
    """The gap with all of those given the measure's worst score."""
    ci95_if_failed: Interval | None
    """Its interval."""
    p_adjusted_if_failed: float
    """Its adjusted p-value."""
    worst_case: Interval
    """The least and greatest gaps that they allow."""
    n_not_run: int | None = None
    """Items that only one of the two ran at all."""
    p_if_failed: float | None = None
    """`p_adjusted_if_failed`, before the correction."""
    p_at_extremes: float | None = None
    """The smaller of the two p-values at the ends of `worst_case`, before any correction."""


class Claim(Record, frozen=True):
    """Whether the data support a gap. It judges the measurement, not which model is better."""

    verdict: Verdict
    """RESOLVED clears item and run noise; THESE-ITEMS-ONLY clears run noise alone; UNRESOLVED
    is within noise; INCOMPLETE could be decided by what is missing."""
    delta: float | None
    """Mean over shared items of A's score less B's; null without any."""
    ci95: Interval | None
    """Its 95% interval, for this pair alone; null below two items or clusters."""
    p_value: float
    """Two-sided, against item and run noise."""
    p_adjusted: float
    """`p_value` after Holm's correction for the task's pairs."""
    p_items: float
    """Against item noise alone."""
    p_these_items: float | None
    """Against rerun noise on these very items, Holm-corrected; null unless both have repeats."""
    method: Literal["t", "sign-flip"]
    """`sign-flip` where so few items differ that their exact distribution also had a say."""
    n_items: int
    """Items that both models scored."""
    n_clusters: int | None
    """The clusters that they form; null without clusters."""
    runs_a: float
    """A's scored draws per item, as a harmonic mean."""
    runs_b: float
    """The same for B."""
    n_pairs: int
    """Pairs in the correction."""
    noise: GapNoise | None
    """The parts of the standard error."""
    missing: Missing | None = None
    """Null when nothing is missing."""
    plan: Plan | None = None
    """What would resolve a true gap of size `delta`; null for RESOLVED and INCOMPLETE."""
    latest: "Claim | None" = None
    """The same claim with each model that has `latest` runs cut down to those; otherwise null."""
    blocked: bool = False
    """Whether either model changed between its runs. The verdict then counts for nothing."""
    misread: bool = False
    """Whether a log of the task does not add up to its harness's score. It is then INCOMPLETE."""
    cause: Cause | None = None
    """Null unless failures other than wrong answers decide the verdict."""
    p_report: float | None = None
    """`p_value` after Holm's correction for all of the report's gaps; null with one task. RESOLVED
    needs this, or else `p_adjusted`, to be 0.05 or less."""
    n_tests: int | None = None
    """The most by which that correction multiplies `p_value`."""
    p_repeats: float | None = None
    """`p_these_items`, before the correction."""
    related_by: str | None = None
    """What the items of a cluster share, if the clusters were found and not declared."""
    fixed: Fixed | None = None
    """The gap on these very items; null if none is shared."""
    usage: dict[Resource, UsageRatio] = {}  # noqa: RUF012  (msgspec copies the default)
    """What A used of each resource, against B."""

    @property
    def p_deciding(self) -> float:
        return self.p_adjusted if self.p_report is None else self.p_report

    def way(self, measure: Measure) -> int:
        """-1 if B leads, and otherwise 1."""
        return -1 if (self.delta or 0) * measure.sign < 0 else 1

    @property
    def status(self) -> str:
        """The verdict as every output shows it."""
        return "MISREAD" if self.misread else "BLOCKED" if self.blocked else self.verdict


class PairPlan(Record, frozen=True):
    """One answer of `limen plan`."""

    task: str
    """The task or group."""
    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other."""
    graded: bool
    """Whether the gap is in graded score units."""
    claim: Claim
    """Where the pair stands now."""
    plan: Plan
    """What would resolve it."""
    measure: Measure
    """The task's metric."""


class MovedItem(Record, frozen=True):
    """An item on which two models differ."""

    item_id: str
    """Its id."""
    score_a: float
    """A's mean on it."""
    score_b: float
    """B's mean on it."""
    q_value: float
    """Fisher's exact p-value, after Benjamini and Hochberg's correction."""
    discovered: bool
    """Whether `q_value` is within `fdr`."""


class Moved(Record, frozen=True):
    """The items that differ most between two models."""

    fdr: float
    """The false discovery rate."""
    discovered: Counted
    """Shared items that differ beyond chance."""
    items: tuple[MovedItem, ...]
    """Up to 25 discoveries, topped up to 5 with the largest other moves."""


class RankRange(Record, frozen=True):
    """The ranks that the RESOLVED pairs allow, for all models at once, blocked pairs aside."""

    best: int
    """The highest."""
    worst: int
    """The lowest."""


class LatestRuns(Record, frozen=True):
    """A model's last runs, where they lie further from its earlier ones than its runs vary."""

    draw_ids: tuple[str, ...]
    """Which runs."""
    score: float
    """Their score, on the items that earlier runs have too."""
    earlier_score: float
    """The earlier runs' score on those items."""
    dated: bool
    """Whether times gave the order. If not, draw ids did."""


class Standing(Record, frozen=True):
    """One row of a leaderboard."""

    model: str
    """Who."""
    score: float | None
    """Mean of its item means; null if every draw errored."""
    ci95: Interval | None
    """Its 95% interval, for item and run noise."""
    rank: RankRange
    """Where it may stand."""
    n_items: int
    """Items that it scored."""
    n_runs: int
    """The most scored draws on any item."""
    n_errored: int
    """Its errored draws."""
    latest: LatestRuns | None = None
    """Null unless its score has shifted."""
    run_range: float | None = None
    """Its best single run less its worst; null without repeats, and in a group."""
    failures: Failures | None = None
    """Its draws that did not pass, by kind."""
    worst_case: Interval | None = None
    """The least and greatest scores that its missing items and errored draws allow; null
    without any."""
    usage: dict[Resource, MeanUsage] = {}  # noqa: RUF012
    """What a draw used of each resource that was logged."""
