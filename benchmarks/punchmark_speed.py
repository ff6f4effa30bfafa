"""`fit` and `score` against punchmark 0.1.0, whole process: `python -m benchmarks.punchmark_speed`.

The old tool's fit takes minutes. It also shows how far chargram's T is from the old tool's.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.timing import DATA, measure, ours, print_header, print_row, reference

ARCHIVES = DATA / "archives"
TRAINING = sorted([*ARCHIVES.glob("comprehend__*.gz"), *ARCHIVES.glob("refactor_dev__*.gz")])
SCORED = min(ARCHIVES.glob("refactor_test__*.gz"), default=None)


def costs(program, model, repeats, *options):
    routes = {json.loads(Path(f"{path}.window.json").read_text())["route"] for path in TRAINING}
    candidates = "--candidates", ",".join(sorted(routes))
    fit = measure(program, "fit", *TRAINING, *candidates, "--out", model, *options, repeats=repeats)
    store = model.with_suffix(".jsonl")
    scoring = "--model", model, "--task-as", "refactor_dev", "--rulings", store
    score = measure(program, "score", SCORED, *scoring, repeats=repeats)
    return {"fit": fit, "score": score}, json.loads(store.read_text().splitlines()[0])["statistic"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        old, old_statistic = costs(reference("punchmark"), Path(folder, "old.json"), 1)
        print_header("command", "detector", "CPU s", "0.1.0 CPU s", "CPU ratio", "wall ratio", "MB")
        for detector in ("contrast", "chargram"):
            model = Path(folder, f"{detector}.json")
            new, statistic = costs(ours("punchmark"), model, 3, "--detector", detector)
            for name, cost in new.items():
                ratios = f"{old[name].cpu / cost.cpu:.0f}x", f"{old[name].wall / cost.wall:.0f}x"
                seconds = f"{cost.cpu:.2f}", f"{old[name].cpu:.1f}"
                print_row(name, detector, *seconds, *ratios, f"{cost.peak_mb:.0f}")
    print(f"\nchargram's T is {statistic}, and the old tool's {old_statistic}")


if __name__ == "__main__":
    main()
