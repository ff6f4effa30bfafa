"""`punchmark compare` on public archives: verdicts, smallest splices caught, false alarms.

python -m benchmarks.compare_accuracy [verdicts] [splices] [alarms]
"""

import statistics
import sys
from collections import Counter
from itertools import combinations, permutations, product

import numpy as np

from benchmarks.compare_data import QUANTISED, TASKS, archive_paths, grids, quantised_path
from benchmarks.timing import DATA, print_header, print_row
from limen.api.comparing import compare
from limen.core.streams import Stream

ROWS, TRIALS, SPLITS = 750, 20, 200
SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
CHANGED_ROUTE = "Llama-3.1-8B"


def verdicts():
    print_header("comparison", "all draws", "changed share", "one draw a side")
    groups = {"steady": [], "changed endpoint": [], "swap": []}
    for task in TASKS:
        windows = (enumerate(archive_paths(task, window)) for window in ("dev", "rerun"))
        for (i, dev), (j, rerun) in product(*windows):
            same_route = "changed endpoint" if CHANGED_ROUTE in dev.name else "steady"
            groups[same_route if i == j else "swap"].append((dev, rerun))
    for name in QUANTISED[1:]:
        groups[name] = [(quantised_path("reference"), quantised_path(name))]
    for name, pairs in groups.items():
        whole = [compare(*pair) for pair in pairs]
        single = [compare(*pair, reference_draws=[0], suspect_draws=[0]) for pair in pairs]
        shares = [r.changed_share for r in whole if r.changed_share is not None]
        span = f"{min(shares):.2f} to {max(shares):.2f}" if shares else ""
        print_row(name, _tally(whole), span, _tally(single))
    table = DATA / "published" / "llmdrift_prime" / "PRIME_FULL_EVAL.csv.gz"
    for march, june in (("3.5-turbo-0301", "3.5-turbo-0613"), ("gpt-4-0314", "gpt-4-0613")):
        columns = {"item_id": "id", "text": "answer"}
        ruling = compare(table, columns=columns, reference_model=march, suspect_model=june)
        print_row(f"LLMDrift {june}", "", "", ruling.verdict)


def _tally(rulings):
    return ", ".join(f"{n} {v}" for v, n in Counter(r.verdict for r in rulings).most_common())


def splices():
    print_header("splice", "cases", "median rho*", "worst rho*", "cases at each")
    across, within, mixed = [], [], []
    for task in TASKS:
        both = grids(*archive_paths(task, "dev"), *archive_paths(task, "rerun"))
        for route, donor in permutations(range(4), 2):
            if CHANGED_ROUTE not in archive_paths(task, "dev")[route].name:
                sides = both.codes[route], both.codes[4 + route], [both.codes[4 + donor]]
                across.append(_rho_star(both, *sides, (task, route, donor)))
    _summary("seven weeks apart, 8 + 8 draws, defaults", across)
    for task in TASKS:
        one = grids(*archive_paths(task, "dev"))
        for route in range(4):
            others = [codes[:, 4:] for n, codes in enumerate(one.codes) if n != route]
            sides = np.hsplit(one.codes[route], 2)
            for found, count in ((within, 1), (mixed, 2)):
                for n, donors in enumerate(combinations(others, count)):
                    found.append(_rho_star(one, *sides, donors, (task, route, n), tolerance=0))
    _summary("one window, 4 + 4 draws, tolerance 0", within)
    _summary("the same with two donors mixed", mixed)


def _summary(name, found):
    counts = ", ".join(f"{share:g}: {n}" for share, n in sorted(Counter(found).items()))
    print_row(name, len(found), f"{statistics.median(found):g}", f"{max(found):g}", counts)


def _rho_star(data, reference, suspect, donors, seed, **options):
    """The smallest share of rows, taken from the donors in turn, caught in 80% of trials."""
    for share in SHARES:
        misses = 0
        for trial in range(TRIALS):
            stream = Stream("splice", *seed, share, trial)
            rows = data.whole_clusters(ROWS, stream)
            taken = rows[stream.permutations(ROWS)[: round(share * ROWS)]]
            spliced = suspect.copy()
            for n, donor in enumerate(donors):
                spliced[taken[n :: len(donors)]] = donor[taken[n :: len(donors)]]
            misses += not data.alarms(reference, spliced, rows, **options)
            if misses > 0.2 * TRIALS:
                break
        else:
            return share
    return float("inf")


def alarms():
    print_header("archives", "draws split", "splits", "alarms", "with tolerance 0")
    sets = {task: archive_paths(task, "test") for task in TASKS}
    sets["quantised"] = map(quantised_path, QUANTISED)
    for name, paths in sets.items():
        data = grids(*paths)
        for how in ("by item", "by cluster", "as whole runs"):
            found = [
                _split_alarms(data, codes, order, Stream("rows", name, n, trial))
                for n, codes in enumerate(data.codes)
                for trial, order in enumerate(_orders(data, how, Stream("split", name, how, n)))
            ]
            print_row(name, how, len(found), *np.sum(found, axis=0))


def _orders(data, how, stream):
    """Orders of the draws, whose halves become the sides. Whole runs allow few, each tried once."""
    items, draws = data.codes[0].shape
    if how == "as whole runs":
        halves = [(0, *rest) for rest in combinations(range(1, draws), draws // 2 - 1)]
        return [
            np.argsort(~np.isin(np.arange(draws), half), kind="stable")[None] for half in halves
        ]
    cluster = np.unique(data.cluster, return_inverse=True)[1]
    unit = cluster if how == "by cluster" else np.arange(items)
    return [stream.permutations((unit.max() + 1, draws))[unit] for _ in range(SPLITS)]


def _split_alarms(data, codes, order, stream):
    halves = np.hsplit(np.take_along_axis(codes, order, axis=1), 2)
    rows = data.whole_clusters(ROWS, stream)
    strict = data.alarms(*halves, rows, tolerance=0)
    return strict and data.alarms(*halves, rows), strict


if __name__ == "__main__":
    for study in (verdicts, splices, alarms):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
            print()
