"""One archive's ruling against a fitted model."""

from typing import Annotated, Literal

from msgspec import Meta

from limen.document.base import Producer, Record
from limen.document.window import Window

SPEC_VERSION = "3.0.0"
DOES_NOT_SHOW = ("NO_WEIGHTS_CLAIM", "NO_CAUSE_CLAIM", "CLOSED_SET")

Share = Annotated[float, Meta(ge=0, le=1)]


class DetectorName(Record, frozen=True):
    """Which detector, in which version."""

    id: str
    """Its name."""
    version: str
    """Changes whenever the same archives would give other thresholds."""


class UsedPoint(Record, frozen=True):
    """The operating point that a ruling used."""

    far: Share
    """The declared false-alarm rate."""
    threshold: float | None
    """The statistic alarms strictly below this; null if nothing was calibrated."""


class Ruling(Record, frozen=True, kw_only=True):
    """A line of the store. punchmark 0.1.0 wrote `ruling/v1`, which lacks the last fields."""

    punchmark_schema: Literal["ruling/v1", "ruling/v2"] = "ruling/v2"
    """The format's version."""
    ruling_id: str = ""
    """Content address of every other field."""
    spec_version: str = SPEC_VERSION
    """Version of the numbered rules."""
    verdict: Producer
    """The outcome."""
    reasons: tuple[str, ...]
    """Why it is UNDETERMINED; each begins with a fixed code and a colon."""
    route: str
    """The declared producer."""
    task: str
    """The task in the archive's name."""
    scored_as: str | None
    """The fitted task that the caller chose instead."""
    window: Window
    """The declared collection window."""
    archive_sha256: str
    """Hash of the archive's bytes."""
    model_id: str
    """The fitted model."""
    detector: DetectorName
    """Its detector."""
    calibration_sha256: str
    """Id of the corpus that it was fitted on."""
    candidate_set_id: str
    """Content address of the candidates."""
    candidates: tuple[str, ...]
    """The routes that the verdict is relative to."""
    operating_point: UsedPoint
    """The rate and its threshold."""
    statistic: float | None
    """T; higher is more like the declared route. Null without a usable row."""
    per_candidate: dict[str, float]
    """Mean row score for each candidate; higher is closer."""
    rho_target: Share
    """The substituted fraction that the caller needs ruled out."""
    rho_min: Share | None
    """The smallest fraction that would have been caught from every other candidate."""
    n_items: int
    """Rows that were scored."""
    n_clusters: int
    """Clusters among them."""
    n_stub_rows: int
    """Rows with no response at all."""
    does_not_show: tuple[str, ...] = DOES_NOT_SHOW
    """Claims that no ruling makes."""
    supersedes: str | None = None
    """An earlier ruling in the same store that this one replaces."""
    n_unusable_rows: int = 0
    """Rows whose responses were all blank or read as failed requests."""
    view: str | None = None
    """The text view."""
    calibrated_m: int | None = None
    """The calibrated set size whose threshold and power were used."""
    unfamiliar_share: Share | None = None
    """Share of rows whose text is unlike anything that the model was fitted on."""
