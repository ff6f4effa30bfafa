"""The detailed sections on each pair."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from limen.document import phrases
from limen.document.claim import Claim
from limen.document.measure import Measure
from limen.document.report import PairRuling
from limen.document.rerun.survival import Audit
from limen.render import figures as fmt
from limen.render.marks import name, names
from limen.render.outline import Element, More, Table, titled

_ROWS = 600
"""A pair may have hundreds of strata."""
_SURVIVAL = (
    "ruling|stable items|stable gap|noise band|on unstable items|halves keep sign|by selection"
)


def pair_tables(pairs: Sequence[PairRuling], measure: Measure) -> list[Element]:
    def table(
        title: str, note: str, head: str, of: Callable[[PairRuling], Iterable[fmt.Row]]
    ) -> None:
        rows = [(name(one.model_a), name(one.model_b), *row) for one in pairs for row in of(one)]
        columns, keys = ("A", "B", *head.split("|")), 3 if of in (_strata, _saturation) else 2
        blocks.extend(titled(Table(title, columns, rows[:_ROWS], range(keys)), note))
        blocks.extend([More(len(rows) - _ROWS, "row")] if rows[_ROWS:] else [])

    blocks: list[Element] = []
    table(
        "Claims",
        "Gaps are A less B. The worst case counts what is missing all one way, then the other.",
        "verdict|gap|95% interval|p|p adjusted|p, item noise only|items|worst case",
        lambda pair: [_claim(pair.claim, measure)] if pair.claim else [],
    )
    table(
        "Sign stability",
        "Would one run alone have reversed the pair? This covers reruns of these items only; "
        "the verdict also covers the choice of items. Gaps are A less B, in points. MDD is the "
        "minimum detectable difference (Kalibera and Jones, ISMM 2013).",
        "ruling|gap|runs that reverse it|runs that tie|MDD",
        lambda pair: [_sign(pair)],
    )
    table(
        "Gap survival",
        "The gap on the items that neither model flips. A real gap can FALL INTO NOISE here, "
        "because it lies in flaky items. Choosing items by outcome is biased, so two guards "
        "follow: how often the sign holds when half of the runs choose and the rest score, "
        "and how often selection alone gives the same ruling.",
        _SURVIVAL,
        lambda pair: [_survival(pair.gap_survival)],
    )
    table(
        "Decisive items and retry-free coverage",
        "The items that would change the survival ruling, and that ruling if only items "
        "passed on every run count.",
        "decisive|first of them|coverage A|coverage B|ruling on coverage",
        lambda pair: [_witness(pair)],
    )
    table("Gap survival by label", "The same in each stratum.", f"stratum|{_SURVIVAL}", _strata)
    note = "Rank correlation of a stratum's pass rate with its share of unstable items."
    table("Saturation", f"{note} It implies no cause.", "label|strata|rho", _saturation)
    return blocks


def _claim(claim: Claim, measure: Measure) -> fmt.Row:
    if claim.delta is None:
        return ("no scored item in common",)
    return (
        claim.status,
        phrases.amount(claim.delta, measure, True),
        phrases.between(claim.ci95, measure) if claim.ci95 else fmt.NONE,
        *map(fmt.chance, (claim.p_value, claim.p_deciding, claim.p_items)),
        fmt.whole(claim.n_items),
        phrases.between(claim.missing.worst_case, measure) if claim.missing else fmt.NONE,
    )


def _sign(pair: PairRuling) -> fmt.Row:
    sign, mdd = pair.sign_stability, pair.noise.mdd
    if sign.ruling is None:
        return (fmt.unavailable(sign),)
    least = "no spread" if not mdd or mdd.degenerate_zero_spread else fmt.points(mdd.value)
    gap = fmt.points(pair.pooled.delta_pool, True)
    return (sign.ruling, gap, fmt.counts(sign.n_flip), fmt.counts(sign.n_tie), least)


def _survival(audit: Audit | None) -> fmt.Row:
    if not (audit and audit.partition and audit.gaps and audit.mitigations):
        return (fmt.unavailable(audit),)
    if audit.ruling.ruling == "UNAVAILABLE":
        return (f"UNAVAILABLE: {audit.ruling.reason}",)
    null = audit.mitigations.selection_null.null
    alike = null.ruling_frequencies.get(audit.ruling.ruling) if null else None
    return (
        audit.ruling.ruling,
        fmt.counts(audit.partition.stable_both),
        fmt.points(audit.gaps.stable_both.delta, True),
        fmt.points(audit.noise_band.p95 if audit.noise_band else None),
        fmt.percent(audit.share_unstable.share if audit.share_unstable else None),
        fmt.counts(audit.mitigations.split_half.survived),
        fmt.percent(alike.rate if alike else None),
    )


def _witness(pair: PairRuling) -> fmt.Row:
    audit = pair.gap_survival
    coverage = audit.rfc_differentiation if audit else None
    if not (audit and coverage and coverage.ruling_under_rfc):
        return (fmt.unavailable(coverage or audit),)
    witness = audit.decisive_items
    found = witness if witness and witness.state == "WITNESS" else None
    return (
        fmt.counts(found.n_items) if found else "none",
        names(found.ids[:1]) if found else fmt.NONE,
        fmt.counts(coverage.coverage_a),
        fmt.counts(coverage.coverage_b),
        coverage.ruling_under_rfc.ruling,
    )


def _strata(pair: PairRuling) -> Iterator[fmt.Row]:
    strata = pair.gap_survival.strata if pair.gap_survival else None
    for label in (strata.by if strata else None) or ():
        for one in label.strata:
            cells = _survival(one.audit) if one.audit else (fmt.unavailable(one),)
            yield name(f"{label.label}={one.value}"), *cells


def _saturation(pair: PairRuling) -> Iterator[fmt.Row]:
    for one in (pair.gap_survival.unstable_share_vs_saturation if pair.gap_survival else ()) or ():
        yield name(one.label), fmt.whole(one.n_strata), fmt.figure(one.spearman_rho, 2)
