"""The paired test's promises, on fresh synthetic runs whose truth is planted.

python -m benchmarks.compare_planted [alarms] [power] [mixed] [runs]
"""

import sys
from collections import Counter

import numpy as np
import polars as pl

from benchmarks.compare_data import DEFAULTS, as_draws, changed, toy_run
from benchmarks.timing import print_header, print_row
from limen.api.comparing import compare
from limen.core.streams import Stream
from limen.identity.paired.runs import audit_task

DESIGNS = {
    "200 items, 4 + 4, never repeats": {"items": 200, "draws": 4},
    "200 items, 1 + 1, never repeats": {"items": 200, "draws": 1},
    "40 items, 2 + 2, long responses": {"items": 40, "draws": 2, "words": 120},
    "300 items, 2 + 2, mostly repeats": {"items": 300, "draws": 2, "repeat": 0.9},
    "200 items, 2 + 30, mostly repeats": {"items": 200, "draws": (2, 30), "repeat": 0.9},
    "200 items, 40 + 1, sometimes repeats": {"items": 200, "draws": (40, 1), "repeat": 0.6},
    "15 items, 3 + 2, never repeats": {"items": 15, "draws": (3, 2)},
    "300 items in 30 clusters, 3 + 3, sometimes repeats": {
        "items": 300,
        "draws": 3,
        "repeat": 0.6,
        "cluster_size": 10,
    },
}
PATTERNS = ("AAAB", "AABB", "ABBBBB", "AAAAABBB", "AABAABAA", "ABBABAAB", "A" * 17 + "B" * 7)


def _pair(design, trial):
    return (_side(design, side, trial) for side in ("reference", "suspect"))


def _side(design, side, trial, **more):
    draws = np.broadcast_to(design["draws"], 2)[int(side != "reference")]
    return toy_run((side, trial), **design | {"draws": int(draws)} | more)


def _compare(reference, suspect, **options):
    return compare(as_draws(reference), as_draws(suspect), **options)


def alarms(trials=300):
    print_header("design", "trials", "alarms with no change", "at the tolerance", "interval covers")
    for name, design in DESIGNS.items():
        found = Counter()
        for trial in range(trials):
            reference, suspect = _pair(design, trial)
            found["clean"] += _compare(reference, suspect).pairs[0].p_any_change <= 0.01
            if design.get("repeat"):
                other = _side(design, "other", trial, style=1)
                edge = changed(suspect, DEFAULTS.tolerance, trial, other["text"])
                ruling = _compare(reference, edge)
                found["edge"] += ruling.verdict == "SUBSTITUTED"
                interval = ruling.changed_share_ci95
                found["covered"] += interval.lo <= DEFAULTS.tolerance <= interval.hi
        edge = (found["edge"], found["covered"]) if design.get("repeat") else ("", "")
        print_row(name, trials, found["clean"], *edge)


def power(trials=50):
    print_header("design", "tolerance", "median stated share", "caught at the stated share")
    for name, design in DESIGNS.items():
        for tolerance in (DEFAULTS.tolerance, 0)[: 1 + ("repeat" in design)]:
            stated, caught = [], 0
            for trial in range(trials):
                pair = _compare(*_pair(design, trial), tolerance=tolerance).pairs[0]
                reference, suspect = _pair(design, ("fresh", trial))
                # One added character is the least that a rewrite can be.
                form = "However {}" if pair.rho_min_of == "added_word" else "{}."
                planted = changed(suspect, pair.rho_min, trial, pl.format(form, "text"))
                ruling = _compare(reference, planted, tolerance=tolerance)
                stated.append(pair.rho_min)
                caught += ruling.verdict == "SUBSTITUTED"
            print_row(name, tolerance, f"{np.median(stated):g}", f"{caught} of {trials}")


def alike_draws(seed, items, draws, kept):
    """Each draw is its neighbour's answer with chance `kept`, as when a replica serves both."""
    stream = Stream("alike", seed)
    fresh = np.where(stream.uniform((items, draws)) < 0.7, 0, stream.integers(50, (items, draws)))
    is_new = (stream.uniform((items, draws)) >= kept) | (np.arange(draws) == 0)
    source = np.maximum.accumulate(np.arange(draws) * is_new, axis=1)
    answer = pl.Series(np.take_along_axis(fresh, source, axis=1).ravel())
    return toy_run(0, items, draws).with_columns(text=pl.format("{} is {}", "item_id", answer))


def with_changed_runs(design, trial, count):
    """The last runs of the suspect have another producer."""
    reference, suspect = _pair(design, trial)
    other, is_late = (
        _side(design, "other", trial, style=1),
        pl.col("draw_id").cast(int) >= (design["draws"][1] - count),
    )
    return reference, suspect.with_columns(
        text=pl.when(is_late).then(other["text"]).otherwise("text")
    )


def mixed(trials=100):
    print_header(
        "draws", "changed runs", "interval covers", "caught where that is the stated share"
    )
    for draws, count in ((2, 30), 1), ((1, 30), 1), ((1, 8), 1), ((2, 8), 2), ((4, 12), 3):
        design, share = {"items": 200, "draws": draws, "repeat": 0.9}, count / draws[1]
        stated = _compare(*_pair(design, "clean")).rho_min
        found = [_compare(*with_changed_runs(design, trial, count)) for trial in range(trials)]
        covered = sum(
            one.changed_share_ci95.lo <= share <= one.changed_share_ci95.hi for one in found
        )
        caught = sum(one.verdict == "SUBSTITUTED" for one in found) if share >= stated else ""
        print_row("{} + {}".format(*draws), count, f"{covered} of {trials}", caught)
    print()
    print_header("one producer, 4 + 4: chance that a draw copies its neighbour", "alarms")
    for kept in (0.1, 0.3, 0.5, 0.8):
        halves = {"reference_draws": "0,1,2,3", "suspect_draws": "4,5,6,7"}
        found = [
            compare(as_draws(alike_draws(n, 300, 8, kept)), **halves) for n in range(3 * trials)
        ]
        print_row(kept, f"{sum(one.verdict == 'SUBSTITUTED' for one in found)} of {len(found)}")


def audited(pattern, seed, **design):
    """The identity of runs written by the producers that `pattern` spells."""
    runs = [
        toy_run((seed, n), draws=1, style=ord(letter) - ord("A"), **design).with_columns(
            draw_id=pl.lit(str(n))
        )
        for n, letter in enumerate(pattern)
    ]
    order = {"toy": [str(n) for n in range(len(pattern))]}
    options = {"far": DEFAULTS.far, "tolerance": DEFAULTS.tolerance}
    return audit_task(as_draws(pl.concat(runs)).frame, order, **options)[0]["toy"]


def runs(trials=300):
    designs = {"items": 60}, {"items": 120, "repeat": 0.8, "cluster_size": 3}
    print_header("runs", "trials", "right, never repeats", "right, mostly repeats")
    for pattern in ("A" * 3, "A" * 8, *PATTERNS):
        count = trials if "B" not in pattern else trials // 30
        truth = tuple(str(n) for n, letter in enumerate(pattern) if letter == "B")
        right = [
            sum(audited(pattern, trial, **design).changed_draws == truth for trial in range(count))
            for design in designs
        ]
        print_row(pattern, count, *right)


if __name__ == "__main__":
    for study in (alarms, power, mixed, runs):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
            print()
