"""The choices that shape a report. Each is declared once, for Python, flags and manual."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from limen.core import limits
from limen.core.errors import LimenError, option
from limen.document.claim import POWER
from limen.document.declared import Option, Options

Replicates = Annotated[int, Option(least=1, most=limits.REPLICATES)]
FalseAlarms = Annotated[float, Option(least=0.0001, most=0.5)]
Tolerance = Annotated[float, Option(least=0, most=0.99)]
NO_CLUSTERS = "none"
Name = Annotated[str | None, Option("NAME")]


class ReadOptions(Options, frozen=True, kw_only=True):
    """How logs and tables are read."""

    format: Name = None
    """Read only this format, such as long-csv, inspect or lm-eval. By default, content decides."""
    metric: Name = None
    """The score to use in place of the harness's headline. For lm-eval, METRIC,FILTER."""
    columns: Annotated[Mapping[str, str], Option("ROLE=NAME", flag="--column")] = {}
    """A table's own name for the column of a role, such as model, task, item_id, draw_id, verdict,
    score, text, cluster or label_KEY. NAME may also be a.b (nested), a+b, @file, @folder, @sheet,
    @row, @header or @none."""
    model_name: Name = None
    """The model's name, for input without one."""
    rename_models: Annotated[
        Mapping[str, str], Option("OLD=NEW", "--rename-model", last_sign=True)
    ] = {}
    """A new name for a model. OLD may hold a *. Models that get one name become its runs."""
    rename_tasks: Annotated[
        Mapping[str, str], Option("OLD=NEW", "--rename-task", last_sign=True)
    ] = {}
    """The same for a task. Tasks that get one name are merged."""
    ignore_settings: Annotated[Sequence[str], Option("NAME", "--ignore-setting")] = ()
    """A setting that makes no other system or task, named as in the report."""
    exclude: Annotated[Sequence[str], Option("PATTERN")] = ()
    """Files or folders to leave out, by name or path. It may hold a *."""
    missing: Annotated[Sequence[str], Option("VALUE")] = ()
    """A score that means that the grader gave none, such as -1."""
    score_words: Annotated[
        Mapping[str, str], Option("WORD=NUMBER", "--score-word", last_sign=True)
    ] = {}
    """The value of a score that is given as a word, as in safe=1."""
    ignore_harness_score: bool = False
    """Give verdicts even where the items do not add up to the harness's own score."""
    pass_if: Annotated[str | None, Option("RULE")] = None
    """Make verdicts of graded scores, as in 'score>=0.5'."""
    lower_is_better: bool = False
    """The metric is a loss or a cost."""
    higher_is_better: bool = False
    """It is not, whatever its name or log says."""
    require_scores: Annotated[bool, Option(flag="")] = True
    """False admits responses that were never scored."""
    keep_systems: Annotated[bool, Option(flag="")] = False
    """An input's name is a side of a diff, within which its models stay apart."""
    series: Annotated[bool, Option(flag="")] = False
    """The input is runs over time: dates say when, and draw ids may restart in each run."""
    details: Annotated[bool, Option(flag="")] = False
    """Also keep prompts, targets, explanations and error messages."""

    @property
    def direction(self) -> bool | None:
        """Whether higher was declared to be better, if either was."""
        return None if self.higher_is_better == self.lower_is_better else self.higher_is_better

    def check(self) -> None:
        super().check()
        if self.lower_is_better and self.higher_is_better:
            both = f"{option('lower_is_better')} and {option('higher_is_better')}"
            raise LimenError(f"{both} contradict", "Keep one.")


class SuiteOptions(Options, frozen=True, kw_only=True):
    """What counts toward a gap."""

    errors: Literal["missing", "fail"] = "missing"
    """Whether an errored draw is missing or a failure."""
    shared_items: bool = False
    """Ignore items that only one model of a pair ran."""
    weight_by: Literal["items", "tasks"] = "items"
    """What weighs alike in the suite's score."""


class ReportOptions(SuiteOptions, frozen=True, kw_only=True):
    """How a report is computed."""

    cluster_by: Annotated[str | None, Option("LABEL")] = None
    """The label that groups related items, in place of the `cluster` column or of those that are
    found. `none` takes every item by itself."""
    ragged: Literal["keep", "error", "truncate"] = "keep"
    """With unequal draws: use the largest full block, refuse, or cut all to the fewest."""
    min_k: Annotated[int, Option(least=2, most=limits.DRAWS_PER_ITEM)] = 2
    """The fewest scored draws with which an item enters the rerun sections."""
    stratify_by: Annotated[tuple[str, ...], Option("LABEL")] = ()
    """Labels whose values each get their own audit."""
    stratum_floor: Annotated[int, Option(least=1, most=limits.ROWS)] = 30
    """The fewest items for a stratum's audit."""
    stratum_replicates: Replicates = 200
    """Replicates inside a stratum."""
    replicates: Replicates = 1000
    """Replicates for the selection nulls and the variance components."""
    max_splits: Replicates = 256
    """The most half-splits tried."""
    bootstrap: Annotated[int, Option(least=1, most=limits.REPLICATES, hidden=True)] = 1000
    """limen-eval's flag. It is recorded only: the gaps' bootstrap intervals are exact."""
    assume_index_is_collection_order: bool = False
    """Let draw order stand in for missing timestamps. Drift can then fail, but not pass."""
    far: FalseAlarms = 0.01
    """The chance of any false SUBSTITUTED in the report. Its models and tasks share it."""
    tolerance: Tolerance = 0.05
    """The share of responses that may differ between runs of one producer."""

    @property
    def cluster_label(self) -> str | None:
        return None if self.cluster_by == NO_CLUSTERS else self.cluster_by


class PlanOptions(Options, frozen=True, kw_only=True):
    """What a plan aims at."""

    gap: Annotated[float | None, Option(above=0)] = None
    """The true gap to plan for, in score units; 0.02 is two points. By default, as observed."""
    power: Annotated[float, Option(least=0.5, below=1)] = POWER
    """The wanted chance of RESOLVED."""
