"""How often `limen watch` alarms, how soon, and how fast. Each series goes through the API.

python -m benchmarks.watching [scores delays responses speed] [--sets N] [--seed N]
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import limen
from benchmarks import watch_worlds as w
from benchmarks.calibration import percent, run_studies, stream
from benchmarks.compare_data import toy_run
from benchmarks.timing import measure, ours, print_header, print_row

YEAR = 365
NIGHTS = {
    "independent": (0, 0),
    "a night effect of 0.7 points": (0.007, 0),
    "0.5 points, correlated at 0.9": (0.005, 0.9),
    "0.7 points, correlated at 0.7": (0.007, 0.7),
    "2.5 points": (0.025, 0),
}


def _nights(rng, number, moved, effect=(0, 0)):
    rates = w.swebench_rates()[number % 6]
    noise = w.wandering(rng, len(moved), *effect)
    return w.table(verdict=w.verdicts(rng, rates, moved, noise))


def scores(sets, seed):
    print_header("steady nights", "years with a false alarm")
    for name, effect in NIGHTS.items():
        rng = stream(seed, name)
        found = [limen.watch(_nights(rng, n, np.zeros(YEAR), effect)).changes for n in range(sets)]
        print_row(name, percent(np.mean(list(map(bool, found)))))


def delay(rng, number, before, fall, effect=(0, 0), after=24):
    """The changed nights up to the alarm, and the error of its date."""
    moved = np.repeat([0, -fall], [before, after])
    found = limen.watch(_nights(rng, number, moved, effect)).changes
    days = [w.day(night) for night in range(before + after)]
    alarms = [(days.index(one.detected_run) - before, days.index(one.began_run)) for one in found]
    return next(
        ((late + 1, abs(at - before)) for late, at in alarms if late >= 0), (np.inf, np.inf)
    )


def delays(sets, seed):
    print_header(
        "nights before", "fall", "median nights to the alarm", "within 24", "dated to a night"
    )
    for name, before in (("independent", 30), ("independent", 180), (list(NIGHTS)[3], 180)):
        for fall in (0.03, 0.05):
            rng = stream(seed, f"delay {name} {before} {fall}")
            late, off = np.array([delay(rng, n, before, fall, NIGHTS[name]) for n in range(sets)]).T
            shares = map(percent, (np.mean(late < np.inf), np.mean(off <= 1)))
            print_row(f"{before}, {name}", f"{100 * fall:g}", f"{np.median(late):g}", *shares)


def free_text(seed, pattern, items=60, draws=1, **design):
    runs = [
        toy_run((seed, n), items, draws, style=ord(c) - 65, **design) for n, c in enumerate(pattern)
    ]
    texts = np.array([run["text"].to_list() for run in runs], object).reshape(
        len(runs), items, draws
    )
    return texts.transpose(1, 0, 2).astype(str)


def responses(sets, seed):
    steady, there_and_back = "A" * 90, "A" * 20 + "B" * 10 + "A" * 10 + "C" * 5
    worlds = {
        "60 probes x 10": lambda rng, days: w.probes(rng, days, changed=0.3),
        "the same, days differ": lambda rng, days: w.probes(rng, days, wobble=0.5, changed=0.3),
        "60 probes x 1": lambda rng, days: w.probes(rng, days, draws=1, changed=0.5),
        "free text, 60 x 1": lambda rng, days: free_text(rng.integers(2**62), days),
    }
    truth = [(w.day(20), False), (w.day(30), True), (w.day(40), False)]
    print_header("responses", "false alarm in 90 days", "three changes, each dated and named")
    for name, make in worlds.items():
        rng = stream(seed, name)
        alarms = [
            bool(limen.watch(w.table(text=make(rng, steady))).changes) for _ in range(sets // 2)
        ]
        found = (limen.watch(w.table(text=make(rng, there_and_back))) for _ in range(sets // 10))
        right = [[(c.began_run, c.recovery) for c in one.changes] == truth for one in found]
        print_row(name, f"{sum(alarms)} of {len(alarms)}", f"{sum(right)} of {len(right)}")


def _suite(tasks, last):
    """Two models, 200 items and six runs of each task. The last run's style is `last`."""
    return pl.concat(
        toy_run((task, model, run), 200, 1, style=last * (run == 5), model=model).with_columns(
            task=pl.lit(f"t{task}"), draw_id=run, verdict=pl.col("text").str.len_chars() % 2
        )
        for task in range(tasks)
        for model in "ab"
        for run in range(6)
    )


def speed(*_):
    rng, days = stream(0, "speed"), "A" * 200 + "B" * 165
    inputs = {
        ("watch", "60 one-word probes x 10 x 365 days"): w.table(text=w.probes(rng, days)),
        ("watch", "the same of 20 words"): w.table(text=free_text(0, days, draws=10)),
        ("watch", "500 scores x 365 nights"): _nights(rng, 0, np.zeros(YEAR)),
    }
    for tasks in (3, 12, 57):
        for last, told in enumerate(("steady", "the last run changed")):
            inputs["report", f"{tasks} tasks, {told}"] = _suite(tasks, last)
    print_header("command", "input", "wall s", "CPU s", "MB")
    for (command, name), rows in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            rows.write_csv(path := Path(folder, "runs.csv"))
            cost = measure(ours("limen"), command, path, "--out", Path(folder, "out"), exits=(0, 1))
        print_row(
            f"`{command}`", name, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.peak_mb:.0f}"
        )


if __name__ == "__main__":
    run_studies(__doc__, 600, scores, delays, responses, speed)
