"""Rulings under other prompts: `python -m benchmarks.punchmark_prompts FOLDER`.

FOLDER is `bench/out/ablation_v2` of Spaghetti-Architect (MIT): four routes' answers, in one night,
to the same programs with different comments. A model is fitted on each variant and rules on every
other; the abstention was designed on those pairs. Each model also rules on the test archives,
which have new programs and the original comments, and were held out.
"""

import argparse
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.timing import DATA, print_header, print_row
from limen.core.streams import Stream
from limen.document.model import FitOptions
from limen.document.ruling import ScoreOptions
from limen.identity.fitted.answered import Answered, numbered, typical_draws
from limen.identity.fitted.confinement import groupings
from limen.identity.fitted.detectors.base import RowScores
from limen.identity.fitted.fitting import fit_model
from limen.identity.fitted.judging import Judge
from limen.readers.archive import Archive, read_archive
from limen.readers.sidecar import Declared
from limen.synth.archives import WINDOW

COMMENTS = {"annotated", "comments_only", "markers_only", "unannotated"}
VARIANTS = {"refactor": COMMENTS | {"lying"}, "comprehend": COMMENTS}
CHANGED = "Llama-3.1-8B"
"""This endpoint changed between the test archives and the variants, so it is not honest there."""
SPLICED = 0.2


def variant(folder, task, name):
    stem = f"{task}_test" if name == "test" else f"{task}__{name}"
    for path in sorted(folder.glob(f"{stem}__*.jsonl.gz")):
        slug = path.name.removesuffix(".jsonl.gz").rpartition("__")[2]
        yield Declared(Archive(path, name, task, slug, read_archive(path).rows, ()), slug, WINDOW)


def findings(model, task, archives):
    """What each kind of archive is, with the finding on it."""
    judges = [Judge(model, task, one.route, ScoreOptions()) for one in archives]
    answered = [Answered.of(one.archive).rows for one in archives]
    shared = set.intersection(*({row.key for row in rows} for rows in answered))
    answered = [[row for row in rows if row.key in shared] for rows in answered]
    scores = []
    for judge, rows in zip(judges, answered, strict=True):
        found, scored = judge.hear(rows)
        scores.append(scored)
        yield "honest", found
        for start in range(7):
            yield "honest, every seventh row", judge.hear(rows[start::7])[0]
    rows = answered[0]
    cluster = numbered(row.sample for row in rows)
    for route, donor in permutations(range(len(judges)), 2):
        stream = Stream("prompts", route, donor)
        rank = stream.permutations(cluster.max() + 1)[cluster]
        swaps = {
            "wholly substituted": np.ones(len(rows), bool),
            "a fifth substituted, by clusters": rank <= np.quantile(rank, SPLICED),
            "a fifth substituted, by rows": stream.uniform(len(rows)) < SPLICED,
        }
        for kind, swapped in swaps.items():
            own, theirs = scores[route], scores[donor]
            mixed = RowScores(
                np.where(swapped[:, None], theirs.by_route, own.by_route),
                np.where(swapped, theirs.familiar, own.familiar),
            )
            yield kind, judges[route].weigh(mixed, cluster, typical_draws(rows), groupings(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", default="contrast")
    given = parser.parse_args()
    options = FitOptions(detector=given.detector, far_grid=(0.01,))
    tally = defaultdict(Counter)
    for task, names in VARIANTS.items():
        archives = {name: list(variant(given.folder, task, name)) for name in sorted(names)}
        test = [one for one in variant(DATA / "archives", task, "test") if CHANGED not in one.route]
        for fitted, training in archives.items():
            model = fit_model(training, None, "benchmark", options)
            others = [("same", archives[other]) for other in sorted(names - {fitted})]
            for part, scored in [*others, ("new", test)]:
                for kind, found in findings(model, task, scored):
                    tally[part, kind].update(["all", found.verdict, *["alarm"] * found.alarm])
    verdicts = "SUBSTITUTED", "UNDETERMINED", "SAME-PRODUCER"
    print_header("programs", "archives", "number", "T below its threshold", *verdicts)
    for key, counts in sorted(tally.items()):
        print_row(*key, *(counts[name] for name in ("all", "alarm", *verdicts)))


if __name__ == "__main__":
    main()
