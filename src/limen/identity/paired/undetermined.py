"""Why a test that found no change still cannot vouch for the producer."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from limen.core.text import plural, some
from limen.document.base import Counted
from limen.document.reasons import Reason
from limen.identity.paired.describing import described
from limen.identity.paired.evidence import NEAR_MISS, Evidence, Sides, both_sides, weigh
from limen.identity.paired.responses import ABSENT
from limen.identity.paired.signals import Rate, Responses, Vectors, Words
from limen.identity.paired.sketch import Sketches, body, ones
from limen.identity.usable import MAX_UNUSABLE_SHARE, is_one_message, refusal_mask
from limen.stats.arrays import Ints
from limen.stats.relabelling import SplitResult

MOST = 0.5
"""Of items, for a side to stand for the task, and of responses."""

_NEARLY_ALL = 0.99
_SENTENCE = 20
"""Characters. One shorter text for every prompt may be an answer."""
_SHORT_GRAMS = 120
"""About forty characters."""
_SLIGHT_GRAMS = 48
"""What replacing two characters changes."""
_JITTER = 0.2
"""Rounding moves a log-probability by less than this part of the gap between two items'."""


def unusable(responses: Responses, rows: Ints) -> Counted:
    return Counted.of(responses.failed[rows].sum(), (rows >= 0).sum())


def about_text(
    responses: Responses, rows: Ints, others: Ints, whose: str, most: float = MAX_UNUSABLE_SHARE
) -> Iterator[Reason]:
    """Cells with nothing in them are a steady model's blanks, if the other side has as many."""
    failed, usual = unusable(responses, rows), Counted.of(0, 0)
    if (others >= 0).any():
        usual = Counted.of(responses.silent[others].sum(), (others >= 0).sum())
    excused = min(responses.silent[rows].sum(), (usual.rate or 0) * failed.denominator)
    if (failed.rate or 0) > MOST or failed.count - excused > most * failed.denominator:
        yield Reason(
            "unusable_text",
            f"{failed.count:,} of {plural(failed.denominator, 'response')} in "
            f"{whose} are missing or read as failed requests; collect those again",
        )
    wordy = [one for one in responses.signals if isinstance(one, Words | Vectors)]
    held = [
        (one, codes[codes >= 0]) for one in wordy if (codes := one.codes[rows]).max(initial=-1) >= 0
    ]
    if len(held) == 1 and isinstance(answers := held[0][0], Words) and answers.name == "answer":
        texts = [answers.texts[code] for code in held[0][1][:: 1 + len(held[0][1]) // 1000]]
        if texts.count("") >= _NEARLY_ALL * len(texts):
            yield Reason("unusable_text", f"the responses in {whose} are blank; collect them again")
        elif _is_a_notice(texts):
            yield Reason("one_message", f"every prompt got the same sentence in {whose}")


def _is_a_notice(texts: list[str]) -> bool:
    """As an outage gives, in words that no pattern knows."""
    long = [text for text in texts if len(text) >= _SENTENCE]
    if len(long) < _NEARLY_ALL * len(texts) or not is_one_message(long, _NEARLY_ALL):
        return False
    return not refusal_mask(long).any()


def about_prompts(n_differing: int) -> Iterator[Reason]:
    if n_differing:
        yield Reason(
            "prompts_differ",
            f"{plural(n_differing, 'item')} had more than one prompt and "
            "could not be compared; send the same prompts each time",
        )


def about_items(n_held: int, n_wanted: int, whose: str) -> Iterator[Reason]:
    if n_held < MOST * n_wanted:
        yield Reason(
            "items_left_out",
            f"{whose} has results for only {n_held:,} of the {plural(n_wanted, 'item')} "
            "that came before; collect the rest",
        )


def about_versions(before: Sequence[str], after: Sequence[str]) -> Iterator[Reason]:
    if before and (new := [version for version in after if version not in before]):
        yield Reason(
            "version_differs",
            f"the logs name another served version, {some(new, 3)} after {some(before, 3)}, "
            "though the responses do not show it",
        )


def about_tolerance(
    signals: Sequence[Sides],
    at_all: Sequence[SplitResult],
    level: float,
    tolerance: float,
    draws_alike: bool = False,
) -> Iterator[Reason]:
    """Something surely changed, and the estimate is past the tolerance."""
    real = [one for one in at_all if one.p_value <= level]
    for sides in signals:
        if not isinstance(sides.signal, Words) or sides.signal.name not in (
            r.test.signal for r in real
        ):
            continue
        if sides.matches.can_estimate and sides.matches.share > tolerance:
            told = f"about {sides.matches.share:.1%} of responses changed"
            if draws_alike:
                why = "but draws made back to back are more alike, which could explain it"
                yield Reason("draws_alike", f"{told}, {why}; space the draws out in time")
            else:
                why = f"but not surely more than the tolerance of {tolerance:.1%}"
                yield Reason("near_tolerance", f"{told}, {why}; add items or draws")
            return
    for one in real:
        if one.test.falls is not None and abs(one.effect) > one.test.allowance:
            told = f"{one.test.signal.replace('_', ' ')} moved, but not surely past the tolerance"
            yield Reason("near_tolerance", f"{told}; add items or draws")
            return


def about_near_miss(p_value: float, level: float) -> Iterator[Reason]:
    if p_value <= NEAR_MISS * level:
        told = f"the p-value, {p_value:.2g}, is close to the alarm's {level:.2g}"
        yield Reason("possible_change", f"{told}; add items or draws")


def about_verdicts(
    rows: pl.DataFrame, reference: Ints, suspect: Ints, answers: Sides, evidence: Evidence
) -> Iterator[Reason]:
    """Another grader would do this too, so it is no proof. Equal responses leave only that."""
    if "verdict" not in rows or (answers.matches.identical.rate or 0) >= 1 - evidence.tolerance:
        return
    codes = np.append(rows["verdict"].fill_null(ABSENT), ABSENT).astype(np.int32)
    sides, _ = both_sides([Rate("score", codes, "passed")], reference, suspect, answers.cluster)
    if weigh(sides, evidence.level, evidence.tolerance).is_substituted:
        told = f"{described(sides[0]).told}, though the text shows no change"
        yield Reason("scores_differ", f"{told}; check the grader, or add draws")


def about_decoding(reference: pl.DataFrame, suspect: pl.DataFrame) -> Iterator[Reason]:
    declared = [is_greedy(rows) for rows in (reference, suspect)]
    if None not in declared and declared[0] != declared[1]:
        told = "the logs declare greedy decoding on one side and sampling on the other"
        yield Reason("decoding_differs", f"{told}; use the same settings")


def is_greedy(rows: pl.DataFrame) -> bool | None:
    return bool(rows["greedy"].min()) if "greedy" in rows and rows["greedy"].count() else None


def about_one_draw(
    signals: Sequence[Sides], tolerance: float, prompts_checked: bool, greedy: bool
) -> Iterator[Reason]:
    """One draw a side shows no noise to compare with, so only a shared shift can be seen."""
    same_answer = None
    for sides in signals:
        signal, layout = sides.signal, sides.layout
        if not isinstance(signal, Words | Vectors) or layout.codes.shape[1:] != (2, 1):
            continue
        codes = layout.codes[:, :, 0]
        differing = float(np.mean(codes[:, 0] != codes[:, 1]))
        same_answer = (
            1 - differing if same_answer is None and signal.name == "answer" else same_answer
        )
        if differing <= tolerance + 1e-12:
            continue
        remedy = "add a second draw to either side"
        if isinstance(signal, Vectors):
            if (same_answer is None or same_answer > MOST) and _past_jitter(signal.values[codes]):
                told = "log-probabilities differ by more than rounding usually explains"
                yield Reason("one_draw", f"{told}, but in no one direction; {remedy}")
        elif greedy and differing > MOST and signal.name == "answer":
            told = f"the logs declare greedy decoding, yet {differing:.0%} of responses differ"
            yield Reason("greedy_differs", f"{told}; {remedy} to see whether they ever repeat")
        elif _too_brief(_sampled(signal, codes[codes[:, 0] != codes[:, 1]])):
            told = f"{differing:.0%} of responses differ, too briefly to show a style"
            yield Reason("one_draw", f"{told}, so chance and change look alike; {remedy}")
        elif signal.name == "answer" and not (
            prompts_checked or _are_paired(_sampled(signal, codes))
        ):
            yield Reason(
                "unrelated_responses",
                "responses with the same item id are no more alike than "
                "others; check that both sides had the same prompts",
            )


def about_power(smallest: float | None, target: float) -> Iterator[Reason]:
    if smallest is None or smallest > target:
        yield Reason(
            "low_power",
            f"a change to {target:.0%} of responses could have been missed; add items or draws",
        )


def _sampled(signal: Words, codes: Ints) -> Sketches:
    codes = codes[:: 1 + len(codes) // 500]
    return body(signal.sketches(codes)[codes])


def _too_brief(bits: Sketches) -> bool:
    apart = ones(bits[:, 0] ^ bits[:, 1])
    return bool(np.median(ones(bits)) < _SHORT_GRAMS or np.median(apart) < _SLIGHT_GRAMS)


def _past_jitter(values: Ints) -> bool:
    own, other = (
        np.abs(values[:, 0] - partner).mean()
        for partner in (values[:, 1], np.roll(values[:, 1], len(values) // 2, axis=0))
    )
    return bool(own > _JITTER * other)


def _are_paired(bits: Sketches) -> bool:
    """A sign test, at three standard deviations, against the item half the list away."""
    own, other = (
        ones(bits[:, 0] & partner) / ones(bits[:, 0] | partner)
        for partner in (bits[:, 1], np.roll(bits[:, 1], len(bits) // 2, axis=0))
    )
    wins, losses = int((own > other).sum()), int((own < other).sum())
    return wins > losses and (wins - losses) ** 2 > 9 * (wins + losses)
