"""False alarms, rho* and accuracy on real archives: `python -m benchmarks.punchmark_accuracy`.

The model is fitted on the development archives with default options. Sets of whole clusters are
then drawn from the test archives and ruled as `punchmark score` rules them. Only SUBSTITUTED
counts as an alarm. `--rehearse` holds out the largest development samples instead, and leaves the
test archives unopened.
"""

import argparse
import re
import statistics
from dataclasses import replace
from itertools import permutations

import numpy as np

from benchmarks.timing import DATA, print_header, print_row
from limen.core.streams import Stream
from limen.document.model import RHO_GRID, FitOptions
from limen.document.ruling import ScoreOptions
from limen.identity.fitted.answered import Answered, typical_draws
from limen.identity.fitted.confinement import groupings
from limen.identity.fitted.detectors.base import RowScores
from limen.identity.fitted.fitting import fit_model
from limen.identity.fitted.judging import Judge, rule
from limen.readers.sidecar import read_declared

SPLITS = {"comprehend": "comprehend_test", "refactor_dev": "refactor_test"}
ROWS, NULL_SETS, SPLICED_SETS = 750, 2000, 400


def archives(task):
    return [read_declared(path) for path in sorted((DATA / "archives").glob(f"{task}__*.gz"))]


def rehearsal(development):
    """Fit on the smaller samples of each family; score the larger, and one unseen family."""
    families = {}
    for sample in sorted({row.sample for row in development[0].archive.rows}):
        family, size = re.fullmatch(r"(.*?)(\d*)", sample).groups()
        families.setdefault(family, []).append((int(size or 0), sample))
    held = {"fsm_transition"}
    held |= {name for sizes in families.values() for _, name in sorted(sizes)[1:][-4:]}

    def only(one, wanted):
        rows = tuple(row for row in one.archive.rows if (row.sample in held) == wanted)
        return replace(one, archive=replace(one.archive, rows=rows))

    return [only(one, False) for one in development], [only(one, True) for one in development]


class Bench:
    """One task's held-out archives, scored once."""

    def __init__(self, model, task, held_out, rows):
        self.rows = rows
        self.judges = {one.route: Judge(model, task, one.route, ScoreOptions()) for one in held_out}
        self.clusters, self.draws, self.right = {}, {}, []
        self.items = {}
        for number, one in enumerate(held_out):
            answered = Answered.of(one.archive).rows
            scores, _ = self.judges[one.route].scores(answered)
            samples = np.array([row.sample for row in answered])
            self.clusters[one.route] = {
                sample: (scores.by_route[samples == sample], scores.familiar[samples == sample])
                for sample in np.unique(samples)
            }
            for row in answered:
                self.items.setdefault((one.route, row.sample), []).append(row)
            self.draws[one.route] = typical_draws(answered)
            self.right += (scores.by_route.argmax(axis=1) == number).tolist()

    def verdicts(self, route, donor, rho, number):
        own, theirs = self.clusters[route], self.clusters[donor]
        names = [name for name in own if name in theirs]
        stream = Stream("accuracy", route, donor, rho)
        for order in stream.permutations((number, len(names))):
            chosen = [names[n] for n in order]
            ends = np.cumsum([len(own[name][1]) for name in chosen])
            parts = [own[name] for name in chosen[: np.searchsorted(ends, self.rows) + 1]]
            items = [self.items[route, name] for name in chosen[: len(parts)]]
            wanted = rho * sum(len(familiar) for _, familiar in parts)
            for n in stream.permutations(len(parts)):
                if wanted > 0:
                    wanted -= len(parts[n][1])
                    parts[n], items[n] = theirs[chosen[n]], self.items[donor, chosen[n]]
            cluster = np.repeat(np.arange(len(parts)), [len(familiar) for _, familiar in parts])
            scores = RowScores(*map(np.concatenate, zip(*parts, strict=True)))
            groups = groupings([row for part in items for row in part])
            yield self.judges[route].weigh(scores, cluster, self.draws[route], groups).verdict

    def alarms(self, route, donor, rho, number):
        return list(self.verdicts(route, donor, rho, number)).count("SUBSTITUTED") / number

    def rho_star(self, route, donor):
        caught = (rho for rho in RHO_GRID if self.alarms(route, donor, rho, SPLICED_SETS) >= 0.8)
        return next(caught, float("inf"))


def outsiders_flagged(training, held_out, task, options):
    """Leave each route out of the fit, and pass its archive off as each of the others."""
    for outsider in held_out:
        known = [one for one in training if one.route != outsider.route]
        model = fit_model(known, None, "benchmark", options)
        for one in known:
            ruling = rule(model, replace(outsider, route=one.route), ScoreOptions(task_as=task))
            yield ruling.verdict == "SUBSTITUTED"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="contrast")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rehearse", action="store_true")
    given = parser.parse_args()
    options = FitOptions(detector=given.detector, seed=given.seed)
    stars, rates, right, flagged = [], [], [], []
    print_header("task", "declared", "false alarms", "rho* by substitute", "whole archive")
    for task, test in SPLITS.items():
        training = archives(task)
        training, held_out = rehearsal(training) if given.rehearse else (training, archives(test))
        model = fit_model(training, None, "benchmark", options)
        bench = Bench(model, task, held_out, 300 if given.rehearse else ROWS)
        found = {pair: bench.rho_star(*pair) for pair in permutations(bench.judges, 2)}
        for one in held_out:
            rates.append(bench.alarms(one.route, one.route, 0, NULL_SETS))
            whole = rule(model, one, ScoreOptions(task_as=task))
            print_row(
                task,
                one.route,
                f"{rates[-1]:.4f}",
                ", ".join(f"{rho:g}" for (route, _), rho in found.items() if route == one.route),
                f"{whole.verdict}, stated rho* {whole.rho_min}, "
                f"{whole.n_unfamiliar_rows} of {whole.n_items} rows unfamiliar",
            )
        stars += found.values()
        right += bench.right
        flagged += outsiders_flagged(training, held_out, task, options)
    print(f"\nrho*: median {statistics.median(stars):g}, worst {max(stars):g}")
    print(f"cells with false alarms at most 0.01: {sum(r <= 0.01 for r in rates)} of {len(rates)}")
    print(f"per-row accuracy: {statistics.mean(right):.3f}")
    print(f"routes outside the candidates flagged: {sum(flagged)} of {len(flagged)}")


if __name__ == "__main__":
    main()
