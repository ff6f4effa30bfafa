"""Do the declared rate and the stated power hold? `python -m benchmarks.punchmark_planted`.

Each fit is of newly invented routes. Every archive that it then rules on is newly generated, with
clusters that the fit never saw. Substitutions are of exactly the stated rho*, rounded up to a row.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec import structs

from benchmarks.timing import print_header, print_row
from limen.document.model import FitOptions
from limen.document.ruling import ScoreOptions
from limen.identity.fitted.answered import typical_draws
from limen.identity.fitted.confinement import groupings
from limen.identity.fitted.detectors.base import RowScores
from limen.identity.fitted.detectors.registry import DETECTORS
from limen.identity.fitted.fitting import fit_model
from limen.identity.fitted.judging import Judge
from limen.readers.archive import Archive, slug_of
from limen.readers.sidecar import Declared
from limen.synth.archives import WINDOW, Planted

TASK = "planted"
SETTINGS = (
    # clusters fitted on, rows ruled on, separation, cluster effect
    (12, 50, 0.5, 0.5),
    (50, 150, 0.5, 0.0),
    (50, 150, 0.2, 1.0),
    (50, 300, 0.1, 0.5),
    (24, 100, 0.3, 1.0),
    (200, 300, 0.3, 1.5),
)


def declared(route, rows):
    return Declared(Archive(Path(), "", TASK, slug_of(route), tuple(rows), ()), route, WINDOW)


@dataclass
class Outcome:
    """One figure for each fitted route, or ordered pair with a stated rho*."""

    false_alarms: list = field(default_factory=list)
    power: list = field(default_factory=list)
    stated: list = field(default_factory=list)


def study(planted, rows, options, archives, outcome, far=0.01):
    names = planted.names
    training = [declared(name, planted.rows(TASK, n)) for n, name in enumerate(names)]
    model = fit_model(training, None, "planted", options)
    judges = [Judge(model, TASK, name, ScoreOptions(far=far)) for name in names]
    span = -(-rows // 6) * 6
    fresh = structs.replace(planted, clusters=archives * span // 6)
    answers = [fresh.rows(TASK, n, batch=1) for n in range(len(names))]
    scored = [judges[0].scores(each)[0] for each in answers]
    cluster, draws = np.arange(rows) // 6, typical_draws(answers[0])
    groups = groupings(answers[0][:rows])

    def findings(route, donor, swapped):
        own, theirs = scored[route], scored[donor]
        for start in range(0, archives * span, span):
            first, rest = slice(start, start + swapped), slice(start + swapped, start + rows)
            by_route = np.concatenate([theirs.by_route[first], own.by_route[rest]])
            familiar = np.concatenate([theirs.familiar[first], own.familiar[rest]])
            yield judges[route].weigh(RowScores(by_route, familiar), cluster, draws, groups)

    def alarms(*substitution):
        return np.mean([found.verdict == "SUBSTITUTED" for found in findings(*substitution)])

    for route in range(len(names)):
        outcome.false_alarms.append(alarms(route, route, 0))
        for donor in set(range(len(names))) - {route}:
            if rho := judges[route].rho_stars.get((rows, names[donor])):
                outcome.stated.append(rho)
                outcome.power.append(alarms(route, donor, int(np.ceil(rho * rows - 1e-9))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=6)
    parser.add_argument("--archives", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--detector", action="append", choices=list(DETECTORS))
    given = parser.parse_args()
    print_header(
        *("detector", "clusters", "rows", "separation", "cluster effect"),
        *("false alarms", "worst route", "median stated rho*", "power there", "worst pair"),
    )
    for detector in given.detector or DETECTORS:
        for clusters, rows, separation, effect in SETTINGS:
            seen = Outcome()
            for seed in range(given.first_seed, given.first_seed + given.fits):
                planted = Planted(3, clusters, 4, separation, effect, seed)
                options = FitOptions(detector=detector, m_grid=(25, rows), far_grid=(0.01,))
                study(planted, rows, options, given.archives, seen)
            figures = [f"{np.mean(seen.false_alarms):.4f}", f"{max(seen.false_alarms):.3f}"]
            power = (
                [np.median(seen.stated), np.mean(seen.power), min(seen.power)] if seen.power else []
            )
            figures += [f"{value:.2f}" for value in power] or ["none", "", ""]
            print_row(detector, clusters, rows, separation, effect, *figures)


if __name__ == "__main__":
    main()
