"""Whether an archive's responses are like the calibration's, apart from who wrote them.

A detector only says which candidate is nearest. Refusals and stumps are nearest to one too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limen.document.model import TextNorm, Trait
from limen.document.reasons import Reason
from limen.identity.fitted import messages
from limen.identity.fitted.answered import numbered
from limen.identity.fitted.cut_off import cuts
from limen.identity.fitted.detectors.base import UNIT, Detector, Texts, millionths
from limen.identity.fitted.resampling import Floats, effective_clusters
from limen.identity.usable import MAX_UNUSABLE_SHARE, refusal_mask
from limen.readers.archive import Row

SHARE_TOLERANCE = 0.1
"""New content may add this share of cut-off or stock responses."""
LENGTH_TOLERANCE = 0.15
"""And may take this much from their mean log length."""
TOKEN_LIMIT_SHARE = 0.25
"""A model without norms may have been fitted under a token limit, which cuts off this share."""
STANDARD_ERRORS = 3
"""Allowed on top, for the clusters that the calibration and the archive happened to hold."""


@dataclass(frozen=True)
class Unlike:
    """Any reason to withhold a certificate, and the rows that cannot support an alarm either."""

    reason: Reason | None
    rows: NDArray[np.bool_]


class Traits:
    """What is measured of one archive's responses, as they were written."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.texts = Texts.of((row.outputs for row in rows), str)
        self.cluster = numbered(row.sample for row in rows)
        self.clusters = effective_clusters(np.bincount(self.cluster))
        self.broken, unfinished = map(self._by_row, cuts(self.texts.strings))
        self.cut_off = self.broken + unfinished
        refused = refusal_mask(self.texts.strings)
        self.stock = self._by_row(messages.stock(self.texts, self.cluster) | refused)
        self.log_length = self._by_row(np.log([len(text) for text in self.texts.strings]))

    def norm(self, task: str, route: str) -> TextNorm:
        return TextNorm(
            task=task,
            route=route,
            clusters=self.clusters,
            cut_off=self._trait(self.cut_off),
            stock=self._trait(self.stock),
            log_length=self._trait(self.log_length),
        )

    def unlike(
        self, norms: Sequence[TextNorm], route: str, detector: Detector, view: Callable[[str], str]
    ) -> Unlike:
        """`norms` are those of the task. A model from before they were recorded has none."""
        texts: list[str] = []
        left_out = np.zeros(len(self.cluster), bool)
        foreign = self._by_row(messages.foreign(self.texts, self.cluster, detector, view))
        if foreign.mean() > MAX_UNUSABLE_SHARE:
            left_out |= foreign > 0
            texts.append(
                f"{foreign.mean():.0%} of the responses are messages that the fit never saw, "
                "such as refusals"
            )
        for what, shares, limits in self._shares(norms, route):
            if shares.mean() > max(most for who, most in limits if who == route):
                texts.append(f"{shares.mean():.0%} of the responses {what}")
                # What is usual for another candidate may be the mark of a substitution.
                if shares.mean() > max(most for _, most in limits):
                    left_out |= shares > 0
        texts += self._too_short([one for one in norms if one.route == route])
        text = f"{', and '.join(texts)}; collect them again, or fit again if they are as usual"
        return Unlike(Reason("unfamiliar_text", text) if texts else None, left_out)

    def _shares(
        self, norms: Sequence[TextNorm], route: str
    ) -> Iterator[tuple[str, Floats, list[tuple[str, float]]]]:
        """Each flaw, its share by row, and the most of it that each calibration archive allows."""
        if any(one.route == route for one in norms):
            cut_off = [(one.route, self._highest(one, one.cut_off)) for one in norms]
            stock = [(one.route, self._highest(one, one.stock)) for one in norms]
            yield "look cut off", self.cut_off, cut_off
            yield "are refusals or stock messages", self.stock, stock
        else:
            shares = self.cut_off if self.cut_off.mean() > TOKEN_LIMIT_SHARE else self.broken
            yield "look cut off", shares, [(route, SHARE_TOLERANCE)]

    def _too_short(self, own: Sequence[TextNorm]) -> list[str]:
        length = float(self.log_length.mean())
        least = [one.log_length.mean - self._noise(one, one.log_length) for one in own]
        if not own or length >= min(least) - LENGTH_TOLERANCE:
            return []
        usual = min(one.log_length.mean for one in own)
        return [
            f"a typical response has {math.exp(length):.0f} characters "
            f"where the calibration's had {math.exp(usual):.0f}"
        ]

    def _highest(self, norm: TextNorm, trait: Trait) -> float:
        return trait.mean + SHARE_TOLERANCE + self._noise(norm, trait)

    def _noise(self, norm: TextNorm, trait: Trait) -> float:
        # The calibration's spread serves for both, since damage would widen the archive's own.
        return STANDARD_ERRORS * trait.sd * math.sqrt(1 / norm.clusters + 1 / self.clusters)

    def _by_row(self, by_string: NDArray[np.bool_] | Floats) -> Floats:
        return self.texts.row_sums(millionths(by_string)) / self.texts.draws / UNIT

    def _trait(self, by_row: Floats) -> Trait:
        mean = float(by_row.mean())
        error = math.hypot(*np.bincount(self.cluster, by_row - mean)) / len(by_row)
        return Trait(mean, error * math.sqrt(self.clusters))
