"""report.json. Fields added since report/v1 have defaults, so the older schemas open too."""

from typing import Literal

import msgspec

from limen.document.account import CutShort, Grading, UnreadFile
from limen.document.base import Counted, Producer, Record
from limen.document.claim import Claim, Moved, Standing
from limen.document.drift import Drift, DriftState
from limen.document.findings import Diagnostic, Finding
from limen.document.options import ReportOptions
from limen.document.rerun import ranking
from limen.document.rerun.flakiness import (
    Flakiness,
    FlakyItem,
    GraderDefect,
    Instability,
    PassCount,
    Reliability,
    RunScore,
)
from limen.document.rerun.stable_only import StableOnly
from limen.document.rerun.strata import Differentiation, GapSurvival, Labels
from limen.document.rerun.variance import ModelVariance, TaskVariance
from limen.document.run_identity import RunIdentity, SameOutputs
from limen.document.scope import Scope

Schema = Literal["report/v1", "report/v2", "report/v3"]
SCHEMA: Schema = "report/v3"


class SealedRuling(Record, frozen=True, kw_only=True):
    """What every ruling carries."""

    ruling_id: str = ""
    """LIMEN-<rulings_version>-<kind>-<ordinal>."""
    content_hash: str = ""
    """SHA-256 of the ruling's canonical JSON without this field."""


class ModelKey(Record, frozen=True):
    """Which model, on which task."""

    task: str
    """The task."""
    model: str
    """The model."""


class ModelRuling(SealedRuling, frozen=True):
    """One model on one task."""

    scope_key: ModelKey
    """Which."""
    flakiness: Flakiness
    """Disagreement between its draws."""
    drift: Drift
    """Change while it was run."""
    grader_defect: GraderDefect
    """The grader contradicting itself."""
    noise_floor: ranking.NoiseFloor | None = None
    """Its single-draw scores; null when it is the task's only model."""
    instability: Instability | None = None
    """Draws in the minority."""
    variance_components: ModelVariance | None = None
    """Sources of variance."""
    reliability: Reliability | None = None
    """pass@j and pass^j."""
    runs: tuple[RunScore, ...] = ()
    """Its runs, in time order where they are dated."""
    identity: RunIdentity | None = None
    """Whether one producer wrote them all."""
    pass_counts: tuple[PassCount, ...] | None = None
    """Its items by how often they passed, the worst first; null for graded scores."""
    kind: Literal["MT"] = "MT"
    """The kind of ruling."""


class PairKey(Record, frozen=True):
    """Which pair, on which task."""

    task: str
    """The task."""
    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other."""


class DriftRef(Record, frozen=True):
    """Both models' drift states."""

    model_a: DriftState
    """A's."""
    model_b: DriftState
    """B's."""


class IdentityRef(Record, frozen=True):
    """Both models' identity verdicts."""

    model_a: Producer
    """A's."""
    model_b: Producer
    """B's."""


class PairRuling(SealedRuling, frozen=True):
    """Two models on one task. Every gap is A less B."""

    scope_key: PairKey
    """Which."""
    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other."""
    n: ranking.PairSize
    """The block behind `pooled`, `sign_stability`, `noise` and `gap_survival`."""
    pooled: ranking.Pooled
    """The gap on the block."""
    sign_stability: ranking.SignStability
    """Whether single draws reverse it."""
    noise: ranking.Noise
    """Rerun noise."""
    confounded_by_version_change: bool
    """Whether either model's served version changed."""
    drift_ref: DriftRef
    """Their drift states."""
    gap_survival: GapSurvival | None = None
    """The gap on stable items."""
    claim: Claim | None = None
    """The verdict, from every scored draw of the pair's own items."""
    moved: Moved | None = None
    """The items that differ most."""
    identity_ref: IdentityRef | None = None
    """Their identity verdicts."""
    kind: Literal["PAIR"] = "PAIR"
    """The kind of ruling."""


class TaskKey(Record, frozen=True):
    """Which task."""

    task: str
    """The task."""


class TaskSize(Record, frozen=True):
    """The task's block: the most draws in which every model has each item k times."""

    models: tuple[str, ...]
    """All of the task's models."""
    items_aligned: int = 0
    """Items in the block."""
    k: int = 0
    """Draws of each."""
    cells_truncated: int = 0
    """Cells with more than k draws, of which the first k count."""
    draws_left_out: Counted | None = None
    """Scored draws outside the block. Claims use them all the same."""


class TaskRuling(SealedRuling, frozen=True):
    """One task."""

    scope_key: TaskKey
    """Which."""
    n: TaskSize
    """Its size."""
    pooled_flakiness: ranking.PooledFlakiness
    """Flakiness over all models."""
    misrank: ranking.Misrank
    """Single-draw leaderboards."""
    stable_only: StableOnly
    """The leaderboard on stable items."""
    variance_components: TaskVariance | None = None
    """Sources of variance."""
    differentiation: Differentiation | None = None
    """The comparison with retry-free coverage."""
    labels: Labels | None = None
    """Its labels; null without any."""
    graded: bool = False
    """Whether it has graded scores in place of verdicts."""
    leaderboard: tuple[Standing, ...] = ()
    """Best score first."""
    flaky_items: tuple[FlakyItem, ...] = ()
    """The 100 flakiest items."""
    same_outputs: tuple[SameOutputs, ...] = ()
    """Names whose responses look like one producer's."""
    kind: Literal["TASK"] = "TASK"
    """The kind of ruling."""


class GroupPair(Record, frozen=True):
    """Two models over a group's tasks."""

    model_a: str
    """The name that sorts first."""
    model_b: str
    """The other."""
    claim: Claim
    """The verdict."""


class GroupRuling(SealedRuling, frozen=True):
    """The tasks of one group taken as one. Each item weighs the same, unless it has `weights`."""

    group: str
    """Its name."""
    tasks: tuple[str, ...]
    """Its tasks."""
    leaderboard: tuple[Standing, ...]
    """Best score first."""
    pairs: tuple[GroupPair, ...]
    """Every pair."""
    weights: dict[str, float] | None = None
    """Each task's share of the score, as its harness has it or as was asked."""
    is_suite: bool = False
    """Whether it holds all of the report's tasks that are scored on its scale."""
    reversed_tasks: tuple[str, ...] = ()
    """Tasks on which lower is better, among others on which it is not. They count as 1 - score."""
    kind: Literal["GROUP"] = "GROUP"
    """The kind of ruling."""


class SoloTask(Record, frozen=True):
    """A task with one model."""

    task: str
    """The task."""
    graded: bool
    """Whether it has graded scores in place of verdicts."""
    standing: Standing
    """The model's score."""
    flaky_items: tuple[FlakyItem, ...]
    """The 100 flakiest items."""
    failed_items: tuple[str, ...] = ()
    """The first 100 items that never passed."""


class Rulings(Record, frozen=True):
    """Every ruling, sorted by task and then by model."""

    mt: tuple[ModelRuling, ...]
    """One for each model on each task."""
    pair: tuple[PairRuling, ...]
    """One for each pair on each task."""
    task: tuple[TaskRuling, ...]
    """One for each task with two models or more."""
    group: tuple[GroupRuling, ...] = ()
    """One for each group of two tasks or more."""
    solo: tuple[SoloTask, ...] = ()
    """The score on each task that has one model, and so no task ruling."""
    suite: tuple[GroupRuling, ...] = ()
    """All tasks that are scored on one scale, taken as one, unless a group already is that."""

    @property
    def pooled(self) -> tuple[GroupRuling, ...]:
        return *self.suite, *self.group

    def leaderboards(self) -> dict[str, tuple[Standing, ...]]:
        """By task, with or without a second model."""
        boards = {one.scope_key.task: one.leaderboard for one in self.task}
        return dict(sorted((boards | {one.task: (one.standing,) for one in self.solo}).items()))


class LowK(Record, frozen=True):
    """Items with too few draws for the rerun sections."""

    model: str
    """Whose."""
    task: str
    """On which task."""
    count: int
    """How many."""


class Census(Record, frozen=True):
    """What the table holds."""

    models: tuple[str, ...]
    """Every model."""
    tasks: tuple[str, ...]
    """Every task."""
    cells: int
    """(model, task, item) cells with at least min-k scored draws."""
    excluded_low_k: tuple[LowK, ...]
    """The other cells."""
    draws: int | None = None
    """Rows."""
    errored: int | None = None
    """Rows without a score."""


class ReportDocument(Record, frozen=True):
    """The whole report."""

    limen_schema: Schema
    """The format."""
    rulings_version: str
    """The name given with `--rulings-version`. It is part of every id and seed."""
    spec_version: str
    """The version of the numbered rules."""
    dataset_digest: str
    """SHA-256 of every row's key, verdict, score, time, version, response hash and labels."""
    options: ReportOptions
    """The choices made."""
    n: Census
    """What the table holds."""
    scope: Scope
    """What the report does not show."""
    rulings: Rulings
    """The figures and verdicts."""
    grouping_digest: str | None = None
    """SHA-256 of each item's cluster and each task's group, which `dataset_digest` leaves out."""
    findings: tuple[Finding, ...] = ()
    """Everything that was found beside the gaps, the gravest first."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """How identity, drift and the grader came out over all models and tasks."""
    grading: Grading = msgspec.field(default_factory=Grading)
    """Each task's metric, and how scores became verdicts."""
    unread: tuple[UnreadFile, ...] = ()
    """Files that look like results, and gave none."""
    cut_short: tuple[CutShort, ...] = ()
    """Each model of which every run on a task ended early."""
    item_names: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    """By task and id, the readable name of each item that the report lists, if it has one."""
    content_hash: str = ""
    """SHA-256 of the report's canonical JSON without this field."""
