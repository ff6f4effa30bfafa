"""The committed record of a model's operating points, which the gate compares with."""

from pathlib import Path
from typing import Literal

from limen.document.addressed import check_schema, read_object, typed
from limen.document.base import Record
from limen.document.model import Model
from limen.document.ruling import DetectorName


class PinnedPoint(Record, frozen=True, kw_only=True):
    """One threshold."""

    task: str
    """The task."""
    route: str
    """The declared route."""
    substitute: str | None = None
    """The candidate that it guards against; null if it serves for all."""
    far: float
    """The false-alarm rate."""
    m: int
    """Rows in a set."""
    threshold: float
    """The statistic alarms strictly below this."""


class Baseline(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Written by `punchmark gate --write-baseline`."""

    punchmark_schema: Literal["gate-baseline/v1"] = "gate-baseline/v1"
    """The format's version."""
    detector: DetectorName
    """The detector."""
    spec_major: str
    """The first number of the rules' version."""
    calibration_sha256: str
    """Id of the corpus."""
    candidate_set_id: str
    """Content address of the candidates."""
    operating_points: tuple[PinnedPoint, ...]
    """Every threshold."""
    store_head: str | None = None
    """A head that the ruling store must still contain."""


def baseline_of(model: Model, store_head: str | None = None) -> Baseline:
    return Baseline(
        detector=DetectorName(model.detector.id, model.detector.version),
        spec_major=model.spec_version.partition(".")[0],
        calibration_sha256=model.calibration.corpus_sha256,
        candidate_set_id=model.candidate_set.id,
        operating_points=tuple(
            PinnedPoint(**{name: getattr(point, name) for name in PinnedPoint.__struct_fields__})
            for point in model.operating_points
        ),
        store_head=store_head,
    )


def read_baseline(path: Path) -> Baseline:
    tree = read_object(path, "baseline")
    check_schema(tree, ["gate-baseline/v1"], "baseline", path)
    return typed(tree, Baseline, path)
