"""A fitted model: a detector's weights, its thresholds, and what those can catch."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from limen.core.errors import LimenError
from limen.document.addressed import check_address, check_schema, read_object, typed
from limen.document.base import Options, Record
from limen.document.ruling import SPEC_VERSION, DetectorName, Share

PREFIX = "pmk-m"
SCHEMA = "model/v2"
RHO_GRID = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)

Count = Annotated[int, Meta(ge=1)]


class FitOptions(Options, frozen=True, kw_only=True):
    """How a model is fitted and calibrated."""

    detector: str = "contrast"
    """contrast, chargram or trivial."""
    view: str | None = None
    """The text view; null for the detector's own."""
    far_grid: tuple[float, ...] = (0.005, 0.01, 0.05, 0.1)
    """The false-alarm rates that get thresholds."""
    m_grid: tuple[int, ...] = (25, 50, 100, 150, 300, 500, 750, 1000, 1500)
    """The set sizes, in rows, that get thresholds."""
    n_null: int = 4000
    """Unspliced sets drawn for each route and size."""
    n_splice: int = 1000
    """Spliced sets drawn for each pair, size and fraction."""
    power_target: float = 0.8
    """The chance of an alarm that counts as resolving a fraction."""
    min_clusters: int = 8
    """An archive with fewer clusters calibrates nothing."""
    draws: int | None = None
    """Use only this many of each row's responses; null for all."""
    seed: int = 0
    """Seeds the folds and the resampling."""


class Calibration(FitOptions, frozen=True, kw_only=True):
    """What a model was calibrated on, and how."""

    corpus_sha256: str
    """Id of the corpus manifest."""
    rho_grid: tuple[float, ...] = RHO_GRID
    """The substituted fractions that were tried."""


class CandidateSet(Record, frozen=True):
    """The routes that verdicts are relative to."""

    id: str
    """Content address of the routes."""
    routes: Annotated[tuple[str, ...], Meta(min_length=2)]
    """Sorted; arrays of weights follow this order."""


class ModelDetector(DetectorName, frozen=True):
    """The detector, and the text that it sees."""

    view: str
    """The text view."""


class Weights(Record, frozen=True, kw_only=True):
    """A detector's parameters for one task. Arrays are little-endian, and in millionths."""

    buckets: bytes
    """Hashed features, as ascending 32-bit integers."""
    weights: bytes
    """One signed 32-bit integer for each bucket and route."""
    offsets: tuple[Annotated[int, Meta(gt=-(2**31), lt=2**31)], ...]
    """For each route, chargram's weight of an unseen bucket or contrast's intercept."""
    known: bytes = b""
    """The buckets that make text familiar."""
    novelty_limit: Share = 1.0
    """A cluster with a larger share of unknown grams is unfamiliar."""
    priors: tuple[tuple[Annotated[float, Meta(ge=0.001, le=0.5)], ...], ...] = ()
    """By declared route and substitute, the fraction that the evidence is tuned to."""


class OperatingPoint(Record, frozen=True, kw_only=True):
    """The threshold for one declared route, rate and set size."""

    task: str
    """The task."""
    route: str
    """The declared route."""
    substitute: str | None = None
    """The candidate that it guards against; null if it serves for all."""
    far: Share
    """The false-alarm rate, over all the substitutes together."""
    m: Count
    """Rows in a set."""
    threshold: float
    """The statistic alarms strictly below this."""
    n_null: int = 0
    """Null sets behind it."""
    clusters: float = 0.0
    """The fewest effective clusters that an archive needs to use it."""
    draws: float = 0.0
    """Responses per row in the calibration, as a harmonic mean."""


class Pairing(Record, frozen=True, kw_only=True):
    """One substitution, at one operating point."""

    task: str
    """The task."""
    declared: str
    """The declared route."""
    substitute: str
    """The route that stands in for it."""
    far: Share
    """The false-alarm rate."""
    m: Count
    """Rows in a set."""


class Power(Pairing, frozen=True, kw_only=True):
    """The chance of catching a substitution, by its size."""

    power_target: Share
    """The chance that counts as resolving."""
    rho_min: Share | None
    """The smallest fraction from which on the target is met; null if there is none."""
    by_rho: tuple[Share, ...]
    """The chance at each fraction of `calibration.rho_grid`. It errs low."""


class Miss(Pairing, frozen=True, kw_only=True):
    """A point of the curve of misses against false alarms."""

    miss: Share
    """The chance of no alarm when every row is substituted."""


class Model(Record, frozen=True, kw_only=True):
    """`NAME.pmk-model.json`."""

    punchmark_schema: Literal["model/v2"] = "model/v2"
    """The format's version."""
    model_id: str = ""
    """Content address of every other field."""
    spec_version: str = SPEC_VERSION
    """Version of the numbered rules."""
    detector: ModelDetector
    """The detector."""
    candidate_set: CandidateSet
    """The candidates."""
    calibration: Calibration
    """The corpus and the options."""
    params: dict[str, Weights]
    """By task."""
    operating_points: tuple[OperatingPoint, ...]
    """The thresholds."""
    power: tuple[Power, ...]
    """Power curves, and rho*."""
    curve: tuple[Miss, ...]
    """Misses against false alarms."""


def read_model(path: Path) -> Model:
    tree = read_object(path, "model file")
    if tree.get("punchmark_schema") == "model/v1":
        raise LimenError(
            "punchmark 0.1.0 fitted this model, and its thresholds do not keep their rate",
            "Run `punchmark fit` on its archives; --detector chargram gives the same statistic.",
            path,
        )
    check_schema(tree, [SCHEMA], "model file", path)
    check_address(tree, PREFIX, "model_id", path)
    return typed(tree, Model, path)
