"""A certificate's one line. Scripts match its words, so they change only with the spec's major."""

from limen.document.certificate import COMPARISON_SCOPE, SCOPE, certificate_of
from limen.document.comparison import Comparison
from limen.document.ruling import Ruling


def certificate_line(ruling: Ruling | Comparison) -> str:
    claim = _of_archive(ruling) if isinstance(ruling, Ruling) else _of_comparison(ruling)
    model = f"model {ruling.model_id}; " if isinstance(ruling, Ruling) else ""
    return (
        f"punchmark certificate {certificate_of(ruling).certificate_id}: {claim} "
        f"[detector {ruling.detector.id} v{ruling.detector.version}; "
        f"{model}ruling {ruling.ruling_id}]"
    )


def _of_archive(ruling: Ruling) -> str:
    alias = f", scored as {ruling.scored_as}" if ruling.scored_as else ""
    point = ruling.operating_point
    alarm = f"statistic {ruling.statistic} fell below the calibrated threshold {point.threshold}"
    return (
        f"producer identity of route {ruling.route} (task {ruling.task}{alias}, "
        f"window {ruling.window.start_utc}..{ruling.window.end_utc}) "
        f"{_outcome(ruling, point.far, alarm)} against candidate set {ruling.candidate_set_id} "
        f"({len(ruling.candidates)} routes) over {ruling.n_items} items in {ruling.n_clusters} "
        f"clusters. {SCOPE}"
    )


def _of_comparison(ruling: Comparison) -> str:
    subjects = "; ".join(
        f"{pair.suspect.model} (task {pair.suspect.task}) with {pair.reference.model} "
        f"(task {pair.reference.task}) over {pair.n_items} items in {pair.n_clusters} clusters"
        for pair in ruling.pairs
    )
    outcome = _outcome(ruling, ruling.options.far, f"p = {ruling.p_value}")
    return (
        f"producer identity of {subjects} {outcome}, "
        f"with a tolerance of {ruling.options.tolerance}. {COMPARISON_SCOPE}"
    )


def _outcome(ruling: Ruling | Comparison, far: float, alarm: str) -> str:
    if ruling.verdict == "UNDETERMINED":
        return f"IS UNDETERMINED ({'; '.join(ruling.reasons)})"
    if ruling.verdict == "SUBSTITUTED":
        return f"DOES NOT HOLD at false-alarm rate {far}: {alarm}"
    return (
        f"HOLDS at false-alarm rate {far}; minimum resolvable substituted fraction {ruling.rho_min}"
    )
