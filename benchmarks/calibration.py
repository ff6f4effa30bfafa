"""How often the claims, plans and drift guard are right, on simulated data with known truth.

python -m benchmarks.calibration [equal power others plans drift latest] [--sets 2000] [--seed 1]
"""

import argparse
import zlib
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import optimize

import limen
from benchmarks.timing import print_header, print_row
from benchmarks.worlds import World, dated_runs, drift_fails, limen_eval_passes, paired_t_claims
from limen.analysis.latest import FALSE_ALARMS
from limen.analysis.moved import FDR
from limen.analysis.planning import plans as plans_for
from limen.document.measure import PASS_RATE
from limen.stats.change_points import latest_shift
from limen.stats.fisher import q_values
from limen.stats.intervals import mean_of, score_interval
from limen.stats.scores import item_scores

STEADY = {"item": 30, "model_item": 3, "base": 10}
EQUAL = {
    "n = 20, k = 1": World(20, 1),
    "n = 20, k = 8": World(20, 8),
    "n = 50, k = 2": World(50, 2),
    "n = 200, k = 1": World(200, 1),
    "n = 200, k = 4": World(200, 4),
    "n = 200, k = 32": World(200, 32),
    "n = 1,500, k = 8": World(1500, 8),
    "k = 8 against k = 1": World(second_k=1),
    "one model under two names": World(model_item=0),
    "near-deterministic, n = 50": World(50, **STEADY),
    "near-deterministic, n = 500": World(500, **STEADY),
    "20 clusters of 10": World(cluster_size=10, model_cluster=0.7),
    "5 clusters of 10": World(50, cluster_size=10, model_cluster=0.7),
    "runs vary, k = 2": World(k=2, run=0.3),
    "runs vary, k = 3": World(k=3, run=0.3),
    "runs vary, k = 4": World(k=4, run=0.3),
    "runs vary, k = 8": World(run=0.3),
    "runs vary, k = 32": World(k=32, run=0.3),
    "runs vary, n = 1,500, k = 4": World(1500, 4, run=0.3),
    "20 models, any pair": World(100, 4, models=20),
    "10% hardest items missing": World(hard_lost=0.1),
    "20% of failures errored": World(errored=0.2),
}
POWER = {
    "n = 20, k = 8": World(20, 8),
    "n = 50, k = 1": World(50, 1),
    "n = 200, k = 1": World(200, 1),
    "n = 200, k = 2": World(200, 2),
    "n = 200, k = 4": World(200, 4),
    "n = 200, k = 8": World(200, 8),
    "n = 200, k = 32": World(200, 32),
    "n = 1,500, k = 8": World(1500, 8),
    "near-deterministic, n = 500": World(500, **STEADY),
    "no item favours either model, k = 4": World(k=4, model_item=0),
    "no item favours either model, k = 8": World(model_item=0),
}
TWINS = {
    "n = 20, k = 2": World(20, 2, model_item=0),
    "n = 200, k = 8": World(model_item=0),
    "near-deterministic, n = 50": World(50, **STEADY | {"model_item": 0}),
    "20 clusters of 10": World(cluster_size=10, model_item=0),
    "runs vary, k = 4": World(k=4, run=0.3, model_item=0),
    "runs vary, k = 8": World(run=0.3, model_item=0),
}
PLANS = {
    "n = 200, k = 1": World(200, 1, lead=0.3),
    "n = 200, k = 2": World(200, 2, lead=0.3),
    "n = 200, k = 8": World(200, 8, lead=0.2),
    "mostly draw noise, k = 4": World(300, 4, lead=0.17, model_item=0.3),
    "near-deterministic": World(300, 4, lead=1.2, **STEADY),
    "20 clusters of 10": World(200, 4, lead=0.5, cluster_size=10, model_cluster=0.7),
    "runs vary, k = 8": World(200, 8, lead=0.4, run=0.3),
}
LATEST_KS = (3, 4, 5, 8, 32)
VARYING = {
    "steady runs": World(),
    "runs vary, sd 5 points": World(run=0.3),
    "runs vary, sd 10 points": World(run=0.6),
    "runs vary, sd 16 points": World(run=1.0),
    "runs vary, n = 20": World(20, run=0.3),
    "runs vary, 20 clusters": World(run=0.3, cluster_size=10, model_cluster=0.7),
    "runs vary, 20 models": World(100, run=0.3, models=20),
    "near-deterministic, n = 50": World(50, **STEADY),
    "near 99%": World(100, base=6),
}
DRIFT_KS = (2, 3, 4, 5, 8, 16, 32, 128)
DRIFT_SHAPES = {"n = 10": (10, 1.5), "n = 100": (100, 1.5), "near-deterministic": (300, 30)}


def stream(seed, name):
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def rates(world, sets, rng):
    """Shares of data sets: ours RESOLVED, ours covering, limen-eval passing, the t rejecting."""
    rows, gap = [], world.gap
    for _ in range(sets):
        values, holes = world.sample(rng)
        claims = world.claims(values, holes)
        first = claims[0]
        # With draws missing, the report has two intervals: with them dropped, and failed.
        ranges = [first.ci95, *([first.missing.ci95_if_failed] if first.missing else [])]
        theirs = limen_eval_passes(values)
        rows.append(
            (
                any(claim.verdict == "RESOLVED" for claim in claims),
                min(r.lo for r in ranges) <= gap <= max(r.hi for r in ranges),
                np.nan if theirs is None else theirs,
                paired_t_claims(values),
            )
        )
    return np.mean(rows, axis=0)


def with_t_power_near_80(world, rng):
    """The lead at which the gap is 2.8 standard errors."""
    means = replace(world, n=50_000).sample(rng)[0].mean(2)
    gap = 2.8 * (means[0] - means[1]).std() / np.sqrt(world.n)
    lead = optimize.brentq(lambda x: replace(world, lead=x).gap - gap, 0, 50)
    return replace(world, lead=lead)


def planned_power(world, sets, rng):
    """Each data set is a new pilot, its plan, and one evaluation of each planned size."""
    resolved, gap = ([], [], []), world.gap
    for _ in range(sets):
        advice = plans_for(world.claims(*world.sample(rng)), PASS_RATE, gap)[0]
        for outcomes, design in zip(
            resolved, (advice.cheapest, advice.more_items, advice.more_runs), strict=True
        ):
            if design and design.items * design.runs <= 200_000:
                grown = replace(world, n=design.items, k=design.runs)
                outcomes.append(grown.claims(*grown.sample(rng))[0].verdict == "RESOLVED")
    return resolved


def side_rates(world, sets, rng):
    """Shares of data sets: a gap that is said to repeat, and a score inside its interval."""
    rows, score = [], world.chance(0)
    for _ in range(sets):
        values, holes = world.sample(rng)
        scores = item_scores(values[:1], world.clusters)
        (lo,), (hi,) = score_interval(mean_of(scores.means, world.clusters), scores, graded=False)
        rows.append((world.claims(values, holes)[0].verdict != "UNRESOLVED", lo <= score <= hi))
    return np.mean(rows, axis=0)


def false_discovery_rate(k, movers, sets, rng):
    """Of 200 items, the first `movers` go from a pass rate of 0.95 to 0.05."""
    shares, draws = [], np.full(200, k)
    for _ in range(sets):
        chance = np.tile(rng.random(200), (2, 1))
        chance[:, :movers] = [[0.95], [0.05]]
        a, b = rng.binomial(k, chance)
        found = q_values(a, draws, b, draws, FDR) <= FDR
        shares.append(found[movers:].sum() / max(1, found.sum()))
    return np.mean(shares)


def drift_rate(n, item, run_scores, sets, rng):
    return np.mean([drift_fails(dated_runs(rng, n, run_scores, item)) for _ in range(sets)])


def shift_alarms(world, sets, rng):
    """The share of whole reports in which some model's latest runs are said to stand out."""
    level, clusters = FALSE_ALARMS / world.models, world.clusters
    samples = (world.sample(rng)[0] for _ in range(sets))
    return np.mean([any(latest_shift(own, clusters, 1, level) for own in one) for one in samples])


def collapses_passed(n, run_scores, baseline, sets, rng):
    """Shares of data sets that pass no-regression at 2 points: on the average, and in the gate."""
    options, rows = limen.ReportOptions(replicates=1, max_splits=1), []
    for _ in range(sets):
        both = dated_runs(rng, n, [*run_scores, *[baseline] * len(run_scores)])
        item, run = (axis.ravel() for axis in np.indices(both.shape))
        model = np.where(run < len(run_scores), "cand", "base")
        draws = {"model": model, "item_id": item, "draw_id": run, "verdict": both.ravel()}
        report = limen.build_report(pl.DataFrame(draws), options=options)
        gate = limen.GateOptions(no_regression=["cand>=base"], margin=0.02)
        result = limen.evaluate_gate(report, gate)
        rows.append((result.pair_verdicts[0].checks[0].outcome == "PASS", bool(result)))
    return np.mean(rows, axis=0)


def percent(share):
    return "-" if np.isnan(share) else f"{share:.1%}"


def equal(sets, seed):
    print_header("equal models", "RESOLVED", "interval covers", "limen-eval passes", "t rejects")
    for name, world in EQUAL.items():
        print_row(name, *map(percent, rates(world, sets, stream(seed, name))))


def power(sets, seed):
    print_header("a real gap", "points", "RESOLVED", "t rejects", "power kept", "interval covers")
    for name, equal_world in POWER.items():
        rng = stream(seed, f"power {name}")
        world = with_t_power_near_80(equal_world, rng)
        ours, covers, _, t = rates(world, sets, rng)
        print_row(name, f"{100 * world.gap:.1f}", *map(percent, (ours, t, ours / t, covers)))


def others(sets, seed):
    print_header("one model under two names", "any gap claimed", "score's interval covers")
    for name, world in TWINS.items():
        print_row(name, *map(percent, side_rates(world, sets, stream(seed, f"twins {name}"))))
    rng = stream(seed, "moved")
    found = [false_discovery_rate(k, movers, sets, rng) for k in (4, 8, 32) for movers in (0, 20)]
    print(f"\nMoved items, at k = 4, 8 and 32: false discovery rate at most {max(found):.1%}")


def plans(sets, seed):
    print_header("pilot", "points", "cheapest mix", "more items", "more runs")
    for name, world in PLANS.items():
        rng = stream(seed, f"plan {name}")
        found = planned_power(world, sets, rng)
        cells = [f"{np.mean(one):.1%} of {len(one):,}" if one else "-" for one in found]
        print_row(name, f"{100 * world.gap:.1f}", *cells)


def drift(sets, seed):
    print_header("steady runs, false FAILs", *(f"k = {k}" for k in DRIFT_KS))
    for name, (n, item) in DRIFT_SHAPES.items():
        rng = stream(seed, f"drift {name}")
        print_row(name, *(percent(drift_rate(n, item, [0.6] * k, sets, rng)) for k in DRIFT_KS))
    caught = drift_rate(100, 1.5, np.linspace(0.7, 0.3, 8), sets, stream(seed, "slide"))
    print(f"\nSlides from 0.7 to 0.3 over 8 runs of 100 items caught: {percent(caught)}")


def latest(sets, seed):
    print_header("reports with a false alarm", *(f"k = {k}" for k in LATEST_KS))
    for name, world in VARYING.items():
        rng = stream(seed, f"latest {name}")
        print_row(name, *(percent(shift_alarms(replace(world, k=k), sets, rng)) for k in LATEST_KS))
    print()
    sizes = (4, 5, 8, 16)
    print_header("passes: the average, then the gate", *(f"k = {k}" for k in sizes))
    for name, n, baseline, scores in (
        ("85% then one run of 30%, against 55%", 200, 0.55, lambda k: [0.85] * (k - 1) + [0.3]),
        ("the same on 40 items", 40, 0.55, lambda k: [0.85] * (k - 1) + [0.3]),
        ("85% then one run of 55%, against 65%", 200, 0.65, lambda k: [0.85] * (k - 1) + [0.55]),
        ("a slide from 90% to 30%, against 42%", 200, 0.42, lambda k: np.linspace(0.9, 0.3, k)),
    ):
        rng = stream(seed, f"collapse {name}")
        found = (collapses_passed(n, scores(k), baseline, sets // 10, rng) for k in sizes)
        print_row(name, *(", ".join(map(percent, shares)) for shares in found))


def run_studies(about, sets, *studies):
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("studies", nargs="*", default=list(by_name))
    parser.add_argument("--sets", type=int, default=sets)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for study in arguments.studies:
        by_name[study](arguments.sets, arguments.seed)
        print()


if __name__ == "__main__":
    run_studies(__doc__, 2000, equal, power, others, plans, drift, latest)
