"""Every exact figure of limen-eval's report against ours, on random tables of many shapes.

python -m benchmarks.agreement [TABLES]
"""

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import limen
from benchmarks.timing import reference

# Prose, resampled figures, the drift states and band cap that we define differently, and a flag
# that limen-eval loses to rounding error.
NOT_COMPARED = re.compile(
    r"note|reason|citation|assumptions|interpretation|seed_procedure|definition|method|design$"
    r"|disclaimer|statistic$|rule$|content_hash|^scope|spec_version|limen_schema|\.null\.|boot_"
    r"|ci95\.(lo|hi)|replicates_|drift_ref|(drift|lodo|trend)\.state|enumeration_cap"
    r"|degenerate_zero_spread"
)


def random_rows(seed):
    rng = random.Random(seed)
    dated, hashed, versioned, labelled, scored, lossy, ragged = (
        rng.random() < chance for chance in (0.6, 0.6, 0.5, 0.5, 0.2, 0.4, 0.25)
    )
    for task in ("t:1", "tâche")[: rng.choice((1, 1, 2))]:
        n, k = rng.choice((1, 3, 8, 25, 60)), rng.choice((2, 3, 4, 5, 6, 7, 9, 11, 12))
        flaky, clock = rng.choice((0, 0.05, 0.3, 1)), rng.choice((1, 3, 59))
        labels = [(rng.choice("xyz"), rng.choice(("é", "b", "c", "d"))) for _ in range(n)]
        for model in ("m>1", "M2", "m3", "m4")[: rng.choice((1, 2, 2, 3, 4))]:
            skill, versions = rng.choice((0, 0.3, 0.5, 0.8, 1)), rng.choice(("a", "a", "ab"))
            for item in range(n):
                if lossy and item and rng.random() < 0.1:
                    continue
                chance = rng.random() if rng.random() < flaky else rng.random() < skill
                extra = rng.choice((0, 0, 1, 1 - k)) if ragged and item else 0
                for draw in range(k + extra):
                    row = {"model": model, "task": task, "item_id": f"{item:02}", "draw_id": draw}
                    row["verdict"] = int(rng.random() < chance)
                    row["score"] = rng.choice((1, 0.25, 1e-7)) if scored else ""
                    row["collected_at"] = f"2026-01-01T00:00:{rng.randrange(clock):02}Z" * dated
                    row["model_version"] = rng.choice(versions) * versioned
                    row["raw_sha256"] = f"h{rng.randrange(4)}" * hashed
                    if labelled:
                        row["label_one"], row["label_two"] = labels[item]
                    yield row


def leaves(node, path=""):
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, f"{path}.{key}".lstrip("."))
    else:
        yield path, node


def same(ours, theirs):
    if isinstance(theirs, float) and isinstance(ours, int | float):
        return abs(ours - theirs) <= 2e-6
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def both_reports(seed, folder):
    rows, table = list(random_rows(seed)), folder / "table.csv"
    with table.open("w", newline="", encoding="utf-8") as handle:
        writer = csv.DictWriter(handle, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    options = {"replicates": 20, "bootstrap": 5, "stratum_replicates": 5, "stratum_floor": 5}
    options |= {"ragged": "truncate", "max_splits": (256, 7)[seed % 2]}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    if "label_one" in rows[0]:
        flags.append("--stratify-by=one")
        options["stratify_by"] = ("one",)
    if seed % 3 == 0:
        flags.append("--assume-index-is-collection-order")
        options["assume_index_is_collection_order"] = True
    command = [reference("limen"), "report", table, "--out", folder, *flags]
    subprocess.run(command, check=True, capture_output=True)
    theirs = json.loads((folder / "report.json").read_text())
    return limen.build_report(table, options=limen.ReportOptions(**options)), theirs


def main(tables):
    compared, wrong, examples = 0, Counter(), {}
    for seed in range(tables):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = both_reports(seed, Path(folder))
        found = dict(leaves(ours))
        limen.evaluate_gate(theirs)  # raises unless their report opens and its hashes verify
        for path, wanted in leaves(theirs):
            if NOT_COMPARED.search(path):
                continue
            compared += 1
            spelled_out = wanted is None and any(p.startswith(f"{path}.") for p in found)
            if not same(got := found.get(path, "a block" if spelled_out else None), wanted):
                kind = re.sub(r"\.\d+", "[]", path)
                wrong[kind] += 1
                examples.setdefault(kind, f"seed {seed}: {got!r}, limen-eval {wanted!r}")
    for kind, count in wrong.items():
        print(f"{count:5} {kind}  ({examples[kind]})")
    print(f"{compared - wrong.total():,} of {compared:,} figures agree, on {tables} tables")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
