"""The detectors, behind one seam."""

from limen.core.errors import LimenError
from limen.identity.detectors.chargram import Chargram
from limen.identity.detectors.contrast import Contrast
from limen.identity.detectors.seam import Detector
from limen.identity.detectors.trivial import Trivial

DETECTORS: dict[str, type[Detector]] = {kind.name: kind for kind in (Contrast, Chargram, Trivial)}


def detector_named(name: str) -> type[Detector]:
    if name not in DETECTORS:
        raise LimenError(f"there is no detector {name!r}", f"Choose from {', '.join(DETECTORS)}.")
    return DETECTORS[name]
