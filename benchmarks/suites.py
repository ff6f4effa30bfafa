"""How often `limen diff`, and a report as a whole, are right. Each data set goes through the API.

python -m benchmarks.suites [unchanged margin caught advice reports groups speed] [--sets N]
"""

import tempfile
import timeit
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import limen
from benchmarks import suite_worlds as w
from benchmarks.calibration import percent, run_studies, stream
from benchmarks.timing import measure, ours, print_header, print_row

MARGIN = 0.05
PASSING = ("HOLDS", "IMPROVED")
_QUICK = limen.ReportOptions(replicates=1, max_splits=1)


def diff(sides, tasks=1, column="verdict", **options):
    return limen.diff(*(w.rows_of(side, tasks, column=column) for side in sides), **options)


def tally(make, sets, rng):
    """The share of data sets that get each verdict. `make` gives a diff."""
    counts = Counter(make(rng).verdict for _ in range(sets))
    counts["passes"] = sum(counts[one] for one in PASSING)
    return {key: counts[key] / sets for key in ("passes", "REGRESSED", "UNDECIDED", "INCOMPLETE")}


def _errored(rng, sides, share=0.01):
    return [w.with_errors(rng, side, share) for side in sides]


def _with_runs_varying(rng):
    own = w.chances(rng, 400)[:, None]
    odds = [np.exp(0.5 * rng.normal(size=3)) * own / (1 - own + 1e-12) for _ in range(2)]
    return [w.drawn(rng, one / (1 + one), 3) for one in odds]


def _one_against_ten(rng):
    return [w.drawn(rng, np.full(100, 0.99), k) for k in (10, 1)]


LARGE = ("swebench", "comprehend", "refactor")
UNCHANGED = {
    "1 x 400 x 3": lambda rng: diff(w.twins(rng, 400, 3)),
    "1 x 40 x 3": lambda rng: diff(w.twins(rng, 40, 3)),
    "10 x 40 x 1": lambda rng: diff(w.twins(rng, 400, 1), 10),
    "10 x 40 x 3": lambda rng: diff(w.twins(rng, 400, 3), 10),
    "10 x 40 x 3, 1% errored": lambda rng: diff(_errored(rng, w.twins(rng, 400, 3)), 10),
    "10 x 40 x 3, very flaky": lambda rng: diff(w.twins(rng, 400, 3, w.VERY_FLAKY), 10),
    "10 x 40 x 3, runs vary by 5 points": lambda rng: diff(_with_runs_varying(rng), 10),
    "57 x 100 x 1": lambda rng: diff(w.twins(rng, 5700, 1), 57),
    "57 x 100 x 3": lambda rng: diff(w.twins(rng, 5700, 3), 57),
    "1 x 100 near 99%, 10 runs against 1": lambda rng: diff(_one_against_ten(rng)),
    "10 x 40 x 3, 5 candidates": lambda rng: diff(np.split(w.twins(rng, 400, 18)[0], 6, 1), 10),
    "real, 1 task": lambda rng: diff(w.split(rng, 1500, 3)),
    "real, 10 x 40 x 3": lambda rng: diff(w.split(rng, 400, 3, LARGE), 10),
    "swebench alone, 10 x 40 x 3": lambda rng: diff(w.split(rng, 400, 3, LARGE[:1]), 10),
    "real, 10 x 40 x 3, 1% errored": lambda rng: diff(
        _errored(rng, w.split(rng, 400, 3, LARGE)), 10
    ),
    "real, 57 tasks": lambda rng: diff(w.split(rng, 1500, 3), 57),
}


def _losing(rng, n, k, own=None):
    own = w.chances(rng, n) if own is None else np.full(n, own)
    return w.drawn(rng, own, k), w.with_loss(rng, w.drawn(rng, own, k), MARGIN, own.mean())


def _real_losing(rng, n):
    before, after = w.split(rng, n, 3)
    return before, w.with_loss(rng, after, MARGIN, (before.mean() + after.mean()) / 2)


def _catastrophes(rng, n, k):
    return diff(w.catastrophes(rng, n, k, MARGIN), column="score")


def _five_metrics(rng):
    """Each grader is right about nine times in ten, so a loss of 5 / 0.8 points shows as 5."""
    own = w.chances(rng, 200)
    sides = w.drawn(rng, own, 3), w.with_loss(rng, w.drawn(rng, own, 3), MARGIN / 0.8, own.mean())
    graded = (np.abs(np.tile(side, (5, 1)) - (rng.random((1000, 3)) < 0.1)) for side in sides)
    return limen.diff(*(w.rows_of(one, 5, ids=np.arange(1000) % 200) for one in graded))


AT_THE_MARGIN = {
    "1 x 100 x 1": lambda rng: diff(_losing(rng, 100, 1)),
    "1 x 100 x 1, from 100%": lambda rng: diff(_losing(rng, 100, 1, 1.0)),
    "1 x 30 x 3, from 100%": lambda rng: diff(_losing(rng, 30, 3, 1.0)),
    "10 x 40 x 3": lambda rng: diff(_losing(rng, 400, 3), 10),
    "10 x 1,000 x 3": lambda rng: diff(_losing(rng, 10_000, 3), 10),
    "real, 10 tasks": lambda rng: diff(_real_losing(rng, 400), 10),
    "5 metrics of 200 x 3 responses": _five_metrics,
    "rare catastrophes, 30 x 1": lambda rng: _catastrophes(rng, 30, 1),
    "rare catastrophes, 30 x 3": lambda rng: _catastrophes(rng, 30, 3),
    "rare catastrophes, 300 x 1": lambda rng: _catastrophes(rng, 300, 1),
}


def _one_task_falls(rng, sides):
    before, after = sides
    after[:100] = w.with_loss(rng, after[:100], 0.3, (before[:100].mean() + after[:100].mean()) / 2)
    return diff((before, after), 57)


def _real_suite(rng, k):
    return list(map(np.vstack, zip(*(w.split(rng, 100, k) for _ in range(57)), strict=True)))


CAUGHT = {
    "57 x 100 x 3": lambda rng: _one_task_falls(rng, w.twins(rng, 5700, 3)),
    "57 x 100 x 1": lambda rng: _one_task_falls(rng, w.twins(rng, 5700, 1)),
    "real, 57 x 100 x 3": lambda rng: _one_task_falls(rng, _real_suite(rng, 3)),
    "real, 57 x 100 x 1": lambda rng: _one_task_falls(rng, _real_suite(rng, 1)),
}


def _table(title, cases, sets, seed):
    print_header(title, "passes", "REGRESSED", "UNDECIDED", "INCOMPLETE")
    for name, make in cases.items():
        print_row(name, *map(percent, tally(make, sets, stream(seed, title + name)).values()))


def unchanged(sets, seed):
    _table("an unchanged model", UNCHANGED, sets, seed)


def margin(sets, seed):
    _table("a loss of exactly the margin", AT_THE_MARGIN, sets, seed)


def caught(sets, seed):
    _table("one task falls 30 points", CAUGHT, sets, seed)


def settled_by_advice(rng, loss, n=60, k=2):
    """Whether the runs that an UNDECIDED diff asks for settle it; None if it was decided."""
    own = w.chances(rng, n)
    before = w.drawn(rng, own, 1024)
    after = w.with_loss(rng, w.drawn(rng, own, 1024), loss, own.mean())
    if (first := diff((before[:, :k], after[:, :k]))).verdict != "UNDECIDED":
        return None
    runs = first.document.outcomes[0].suites[0].runs_to_settle or k
    return diff((before[:, :runs], after[:, :runs])).verdict != "UNDECIDED"


def advice(sets, seed):
    print_header("true loss", "settled by the runs advised")
    for loss in (0, 0.025, 0.05):
        rng = stream(seed, f"advice {loss}")
        found = [one for _ in range(sets) if (one := settled_by_advice(rng, loss)) is not None]
        print_row(f"{100 * loss:g} points", f"{percent(np.mean(found))} of {len(found):,}")


def _two(sides, tasks=1, ids=None):
    return [w.rows_of(side, tasks, model, ids=ids) for model, side in zip("ab", sides, strict=True)]


def _related(rng, name):
    ids, *sides = w.swapped_by_program(rng, name)
    return _two(sides, ids=ids)


def _dated(sides):
    day = pl.format("2026-03-0{}", pl.col("draw_id") + 1)
    return [rows.with_columns(collected_at=day) for rows in sides]


EQUAL = {
    "30 tasks x 100 x 1": lambda rng: _two(w.equals(rng, 3000, 1), 30),
    "57 tasks x 100 x 1": lambda rng: _two(w.equals(rng, 5700, 1), 57),
    "57 tasks x 100 x 4, dated": lambda rng: _dated(_two(w.equals(rng, 5700, 4), 57)),
    "real, 30 tasks": lambda rng: _two(w.split(rng, 1500, 4), 30),
    "comprehend, by program": lambda rng: _related(rng, "comprehend"),
    "refactor, by program": lambda rng: _related(rng, "refactor"),
    "1 run against 10, near 99%": lambda rng: _two(_one_against_ten(rng)),
    "a group, runs known by time": lambda rng: w.group_with_odd_ids(rng, "collected_at"),
    "a group, runs known by run_id": lambda rng: w.group_with_odd_ids(rng, "run_id"),
    "400 x 3, 1% errored": lambda rng: _two(_errored(rng, w.twins(rng, 400, 3))),
}


def report_outcomes(rows):
    """Whether any gap is RESOLVED, any is INCOMPLETE, and any model fails on drift."""
    rulings = limen.build_report(pl.concat(rows), options=_QUICK)["rulings"]
    pooled = (*rulings["group"], *rulings.get("suite", ()))
    pairs = [*rulings["pair"], *(pair for one in pooled for pair in one["pairs"])]
    verdicts = {pair["claim"]["verdict"] for pair in pairs}
    drifted = any(one["drift"]["state"] == "FAIL" for one in rulings["mt"])
    return "RESOLVED" in verdicts, "INCOMPLETE" in verdicts, drifted


def reports(sets, seed):
    print_header("equal models", "any RESOLVED", "any INCOMPLETE", "any drift FAIL")
    for name, make in EQUAL.items():
        rng = stream(seed, name)
        print_row(
            name, *map(percent, np.mean([report_outcomes(make(rng)) for _ in range(sets)], 0))
        )


def groups(sets, seed):
    """The same data sets as in `reports`, whose tasks may also be RESOLVED."""
    print_header("equal models", "the group's own gap RESOLVED")
    for name in (name for name in EQUAL if name.startswith("a group")):
        rng = stream(seed, name)
        made = (
            limen.build_report(pl.concat(EQUAL[name](rng)), options=_QUICK) for _ in range(sets)
        )
        pairs = [report["rulings"]["group"][0]["pairs"][0] for report in made]
        print_row(name, percent(np.mean([one["claim"]["verdict"] == "RESOLVED" for one in pairs])))


def speed(*_):
    print_header("tasks x items x runs, a side", "`limen diff`, s", "its MB", "`limen.diff`, s")
    for tasks, items in (1, 100), (10, 1000), (57, 246), (57, 5000):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{name}.csv") for name in ("main", "pr")]
            for path, side in zip(
                paths, w.twins(stream(0, "speed"), tasks * items, 3), strict=True
            ):
                w.rows_of(side, tasks).write_csv(path)
            out = ("--out", Path(folder, "out"))
            cost = measure(ours("limen"), "diff", *paths, *out, repeats=3, exits=(0, 1, 2))
            seconds = min(timeit.repeat(partial(limen.diff, *paths), number=1, repeat=2))
        print_row(
            f"{tasks} x {items:,} x 3", f"{cost.wall:.2f}", f"{cost.peak_mb:.0f}", f"{seconds:.2f}"
        )


if __name__ == "__main__":
    run_studies(__doc__, 1000, unchanged, margin, caught, advice, reports, groups, speed)
