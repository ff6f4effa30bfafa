"""A fitted model: a detector's weights, its thresholds, and what those can catch."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from limen.core import limits
from limen.core.errors import LimenError, option
from limen.document.addressed import check_address, check_schema, read_object, typed
from limen.document.base import Record
from limen.document.declared import Option, Options
from limen.document.ruling import SPEC_VERSION, DetectorName, ScoreOptions, Share

PREFIX = "pmk-m"
SCHEMA = "model/v2"
_SIZES = (25, 50, 100, 150, 300, 500, 750, 1000, 1500)
"""From the fewest rows that are ruled on, in steps of at most a doubling."""
RHO_GRID = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
"""Closest where the fraction is small, since power changes fastest there."""

Curves = dict[int, dict[float, float]]
Count = Annotated[int, Meta(ge=1)]


class FitOptions(Options, frozen=True, kw_only=True):
    """How a model is fitted and calibrated."""

    detector: str = "contrast"
    """contrast, chargram or trivial."""
    view: str | None = None
    """PLAIN@1, RAW@1, CANON@1 or ABL@1. By default, the detector's own text view."""
    far_grid: Annotated[tuple[float, ...], Option(commas=True, above=0, below=1)] = (
        0.005,
        0.01,
        0.05,
        0.1,
    )
    """The false-alarm rates that get thresholds."""
    m_grid: Annotated[tuple[int, ...], Option(commas=True, least=1)] = _SIZES
    """The set sizes, in rows, that get thresholds."""
    n_null: Annotated[int, Option(least=1, most=limits.REPLICATES)] = 4000
    """Unspliced sets drawn for each route and size."""
    n_splice: Annotated[int, Option(least=20, most=limits.REPLICATES)] = 1000
    """Spliced sets drawn for each pair, size and fraction."""
    power_target: Annotated[float, Option(above=0, below=1)] = 0.8
    """The chance of an alarm that counts as resolving a fraction."""
    min_clusters: Annotated[int, Option(least=2)] = 8
    """An archive with fewer clusters calibrates nothing."""
    draws: Annotated[int | None, Option(least=1)] = None
    """Use only this many of each row's responses. By default, all."""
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


class Trait(Record, frozen=True):
    """One measure of the responses in a calibration archive."""

    mean: Annotated[float, Meta(ge=0, le=100)]
    """Over rows, each being the mean of its responses."""
    sd: Annotated[float, Meta(ge=0)]
    """Between clusters: the mean's standard error, times the root of the effective clusters."""


class TextNorm(Record, frozen=True, kw_only=True):
    """What one calibration archive's responses were like."""

    task: str
    """The task."""
    route: str
    """The route."""
    clusters: Annotated[float, Meta(ge=1)]
    """Its effective clusters."""
    cut_off: Trait
    """The share that look cut off."""
    stock: Trait
    """The share that are a message which many clusters repeat."""
    log_length: Trait
    """The natural logarithm of the length in characters."""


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
    text_norms: tuple[TextNorm, ...] | UnsetType = UNSET
    """What the calibration's responses were like. An earlier model lacks it, and keeps its id."""

    @property
    def usual_far(self) -> float:
        """The calibrated rate that is nearest to the one that rulings use by default."""
        return min(self.calibration.far_grid, key=lambda rate: abs(rate - ScoreOptions().far))

    def smallest_caught(self) -> tuple[list[float], int]:
        """Each substitution's rho*, ascending, at its largest size; and how many have none."""
        power = sorted((one for one in self.power if one.far == self.usual_far), key=lambda p: p.m)
        found = {(one.task, one.declared, one.substitute): one.rho_min for one in power}
        caught = sorted(rho for rho in found.values() if rho is not None)
        return caught, len(found) - len(caught)

    def hardest(self, task: str) -> tuple[Curves, Curves]:
        """The most misses at each rate, and the least power at each fraction, by set size."""
        missed: Curves = defaultdict(dict)
        caught: Curves = defaultdict(dict)
        for point in (point for point in self.curve if point.task == task):
            missed[point.m][point.far] = max(point.miss, missed[point.m].get(point.far, 0))
        for one in (one for one in self.power if (one.task, one.far) == (task, self.usual_far)):
            for rho, chance in zip(self.calibration.rho_grid, one.by_rho, strict=True):
                caught[one.m][rho] = min(chance, caught[one.m].get(rho, 1))
        return missed, caught


def read_model(path: Path) -> Model:
    tree = read_object(path, "model file")
    if tree.get("punchmark_schema") == "model/v1":
        raise LimenError(
            "punchmark 0.1.0 fitted this model, and its thresholds do not keep their rate",
            f"Fit it again; {option('detector', 'chargram')} gives the same statistic.",
            path,
        )
    check_schema(tree, [SCHEMA], "model file", path)
    check_address(tree, PREFIX, "model_id", path)
    return typed(tree, Model, path)
