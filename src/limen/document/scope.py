"""What no report shows."""

from limen.document.base import Record


class ScopeLimit(Record, frozen=True):
    """One thing that a report must not be taken to show."""

    code: str
    """Its fixed name."""
    text: str
    """What it means."""


class Scope(Record, frozen=True):
    """The limits of every report."""

    does_not_show: tuple[ScopeLimit, ...]
    """The list."""


_LIMITS = {
    "NO_MODEL_QUALITY_CLAIM": "Verdicts judge the measurement. None says which model is better.",
    "NO_PRIVILEGED_DRAW": "No run is the true one; each counts the same.",
    "NO_FACTOR_ATTRIBUTION": "Noise is measured, but not traced to sampling, hardware or load.",
    "NO_DRIFT_ABSENCE_CLAIM": "A drift PASS means that these tests found none in these runs.",
    "STABLE_SUBSET_IS_A_VIEW": "Stable items are chosen by outcome, so their ranking is biased.",
    "UNSTABLE_ITEMS_NOT_DEFECTIVE": "A flaky item need not be a bad item.",
    "NO_K1_CERTIFICATE": "One run cannot show how much a rerun would differ.",
    "EXACT_MATCH_GRADING_ONLY": "The rerun sections need pass or fail; a judge adds its own noise.",
    "CONSTANCY_IS_NOT_CORRECTNESS": "An item that always fails is perfectly stable.",
    "STABILITY_THRESHOLD_IS_CRUDE": "One flip makes an item unstable, so more runs find more.",
    "NO_SATURATION_MECHANISM_CLAIM": "Pass rate and instability may move together without cause.",
}
SCOPE = Scope(tuple(ScopeLimit(code, text) for code, text in _LIMITS.items()))
