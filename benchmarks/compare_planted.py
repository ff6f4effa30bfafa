"""The paired test's promises, on fresh synthetic runs whose truth is planted.

python -m benchmarks.compare_planted [alarms] [power] [runs]
"""

import sys
from collections import Counter

import numpy as np
import polars as pl

from benchmarks.compare_data import DEFAULTS, as_draws, changed, toy_run
from benchmarks.timing import print_header, print_row
from limen.api.comparing import compare
from limen.identity.paired.runs import audit_task

DESIGNS = {
    "200 items, 4 + 4, never repeats": {"items": 200, "draws": 4},
    "200 items, 1 + 1, never repeats": {"items": 200, "draws": 1},
    "40 items, 2 + 2, long responses": {"items": 40, "draws": 2, "words": 120},
    "300 items, 2 + 2, mostly repeats": {"items": 300, "draws": 2, "repeat": 0.9},
    "300 items in 30 clusters, 3 + 3, sometimes repeats": {
        "items": 300,
        "draws": 3,
        "repeat": 0.6,
        "cluster_size": 10,
    },
}
PATTERNS = ("AAAB", "AABB", "ABBBBB", "AAAAABBB", "AABAABAA", "ABBABAAB", "A" * 17 + "B" * 7)


def _pair(design, trial):
    return (toy_run((side, trial), **design) for side in ("reference", "suspect"))


def _compare(reference, suspect, trial, **options):
    return compare(as_draws(reference), as_draws(suspect), seed=trial, **options)


def alarms(trials=300):
    print_header("design", "trials", "alarms with no change", "at the tolerance", "interval covers")
    for name, design in DESIGNS.items():
        found = Counter()
        for trial in range(trials):
            reference, suspect = _pair(design, trial)
            found["clean"] += _compare(reference, suspect, trial).pairs[0].p_any_change <= 0.01
            if design.get("repeat"):
                other = toy_run(("other", trial), style=1, **design)
                edge = changed(suspect, DEFAULTS.tolerance, trial, other["text"])
                ruling = _compare(reference, edge, trial)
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
                pair = _compare(*_pair(design, trial), trial, tolerance=tolerance).pairs[0]
                reference, suspect = _pair(design, ("fresh", trial))
                # One added character is the least that a rewrite can be.
                form = "However {}" if pair.rho_min_of == "added_word" else "{}."
                planted = changed(suspect, pair.rho_min, trial, pl.format(form, "text"))
                ruling = _compare(reference, planted, trial, tolerance=tolerance)
                stated.append(pair.rho_min)
                caught += ruling.verdict == "SUBSTITUTED"
            print_row(name, tolerance, f"{np.median(stated):g}", f"{caught} of {trials}")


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
    for study in (alarms, power, runs):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
            print()
