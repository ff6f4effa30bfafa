"""The ruling on two sets of responses to the same prompts."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec.structs import replace

from limen.document.addressed import addressed
from limen.document.base import Counted, Interval, Producer, Record
from limen.document.declared import Option, Options
from limen.document.options import FalseAlarms, Name, ReportOptions, Tolerance
from limen.document.ruling import SPEC_VERSION, DetectorName
from limen.document.signals import Example, SignalChange, SignalName

SCHEMA = "comparison/v1"
DETECTOR = DetectorName("paired", "2")
DOES_NOT_SHOW = ("NO_WEIGHTS_CLAIM", "NO_CAUSE_CLAIM")

_REPORT = ReportOptions()

DrawIds = Annotated[str | Sequence[str | int] | None, Option("ID,ID")]
Yardstick = Literal["any_rewrite", "added_word", "lower_logprobs"]


class CompareOptions(Options, frozen=True, kw_only=True):
    """How a comparison is ruled."""

    far: FalseAlarms = _REPORT.far
    """The false-alarm rate, over all pairs together."""
    tolerance: Tolerance = _REPORT.tolerance
    """The share of responses that may differ."""
    rho_target: Annotated[float, Option(above=0, most=1)] = 1.0
    """SAME-PRODUCER needs the power to catch a change to this share of responses."""
    seed: int = 0
    """Recorded only: the tests draw nothing at random."""


class SideOptions(Options, frozen=True, kw_only=True):
    """Which part of each input is compared. A name may be any part that only one name has."""

    reference_model: Name = None
    """Keep this model of the reference."""
    suspect_model: Name = None
    """Keep this model of the suspect."""
    task: Name = None
    """Keep this task on both sides."""
    reference_task: Name = None
    """Keep this task of the reference."""
    suspect_task: Name = None
    """Keep this task of the suspect."""
    reference_draws: DrawIds = None
    """Keep these draws of the reference."""
    suspect_draws: DrawIds = None
    """Keep these draws of the suspect."""


class ComparedSide(Record, frozen=True):
    """One model's responses to one task."""

    model: str
    """The model's name."""
    task: str
    """The task's name."""
    n_items: int
    """Items on this side, paired or not."""
    n_draws: int
    """Draws of each item that were compared."""
    unusable: Counted
    """Responses to shared items that are missing or read as a failed request."""
    responses_sha256: str
    """Hash of the item ids and responses, whatever file they came in."""


class PowerPoint(Record, frozen=True):
    """The chance of catching a change to some of the items. It errs low."""

    share: float
    """The share of items changed."""
    any_rewrite: float | None
    """If their text changed in any way; null where responses do not repeat."""
    added_word: float
    """If their responses all gained the same opening word or, without text, clearly lower
    log-probabilities."""


class PairComparison(Record, frozen=True, kw_only=True):
    """The comparison of one model on one task with its counterpart."""

    verdict: Producer
    """The outcome."""
    reasons: tuple[str, ...]
    """Why it is UNDETERMINED; each begins with a fixed code and a colon."""
    reference: ComparedSide
    """The side that is taken as known."""
    suspect: ComparedSide
    """The side in question."""
    far: float
    """This pair's part of the false-alarm rate."""
    n_items: int
    """Items that were compared."""
    n_clusters: int
    """Clusters among them."""
    n_prompts_differ: int
    """Items left out because their prompts differ."""
    prompts_checked: bool
    """Whether both sides record their prompts."""
    p_value: float | None = None
    """Chance of so large a difference if nothing beyond the tolerance changed."""
    p_any_change: float | None = None
    """The same with no tolerance."""
    identical: Counted | None = None
    """Pairs of responses to one item, one from each side, that are the same text."""
    repeated: Counted | None = None
    """The same within the steadier side."""
    changed_share: float | None = None
    """1 - identical / repeated; null where responses do not repeat."""
    changed_share_ci95: Interval | None = None
    """Its 95% interval."""
    rho_min: float | None = None
    """The smallest changed share that would be caught four times in five; null if none."""
    rho_min_of: Yardstick | None = None
    """The kind of change that it is stated for."""
    power_curve: tuple[PowerPoint, ...] = ()
    """Power by changed share."""
    examples: tuple[Example, ...] = ()
    """The clearest first."""
    signals: tuple[SignalName, ...] = ()
    """Those that both sides log, and so were tested."""
    not_compared: tuple[SignalName, ...] = ()
    """Those that only one side logs. They are no evidence."""
    changes: tuple[SignalChange, ...] = ()
    """Of a SUBSTITUTED pair: which signals changed, and how."""


class Comparison(Record, frozen=True, kw_only=True):
    """Whether one producer wrote both sides. It is also a line of the store."""

    punchmark_schema: Literal["comparison/v1"] = "comparison/v1"
    """The format's version."""
    ruling_id: str = ""
    """Content address of every other field."""
    spec_version: str = SPEC_VERSION
    """Version of the numbered rules."""
    detector: DetectorName = DETECTOR
    """The test, and its version."""
    verdict: Producer
    """SUBSTITUTED if any pair is; SAME-PRODUCER if every pair is."""
    reasons: tuple[str, ...]
    """Why it is UNDETERMINED; each begins with a fixed code and a colon."""
    options: CompareOptions
    """What was asked."""
    p_value: float | None
    """The smallest of the pairs' p-values, times their number."""
    changed_share: float | None
    """That pair's estimate of the share of responses that changed."""
    changed_share_ci95: Interval | None
    """Its 95% interval."""
    rho_min: float | None
    """The largest of the pairs' smallest catchable shares; null if any has none."""
    pairs: tuple[PairComparison, ...]
    """In order of the suspect's model and task."""
    does_not_show: tuple[str, ...] = DOES_NOT_SHOW
    """Claims that no ruling makes."""
    supersedes: str | None = None
    """An earlier ruling in the same store that this one replaces."""


def sealed(ruling: Comparison, with_text: bool) -> Comparison:
    """The ruling as it is shared: with its id, and without responses unless they were asked for."""
    if not with_text:
        pairs = tuple(
            replace(pair, examples=tuple(Example(example.item_id) for example in pair.examples))
            for pair in ruling.pairs
        )
        ruling = replace(ruling, pairs=pairs)
    return addressed(ruling, "pmk-r", "ruling_id")
