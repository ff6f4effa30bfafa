"""The whole `limen report` process against limen-eval's, with default replicates. Ten minutes."""

import tempfile
from pathlib import Path

from benchmarks.timing import DATA, measure, ours, print_header, print_row, reference

QUICKSTART = "--models 3 --items 500 --draws 8 --flaky-fraction 0.05 --gap 0.02"


def main(folder):
    measure(reference("limen"), "synth", "--out", folder, *QUICKSTART.split())
    tables = {name: [DATA / f"verdicts/{name}.csv.gz"] for name in ("swebench", "comprehend")}
    tables["refactor, stratified"] = [
        DATA / "verdicts/refactor.csv.gz",
        "--stratify-by",
        "language",
    ]
    tables["hotpotqa"] = [DATA / "verdicts/hotpotqa.csv.gz"]
    tables["limen-eval's quickstart"] = [folder / "archive.verdicts.csv.gz"]
    print_header("table", "limen-eval, s", "limen, s", "faster", "faster in CPU time")
    for name, arguments in tables.items():
        command = ("report", *arguments, "--out", folder / "out")
        # Ours runs on both sides of theirs, in case the machine's speed drifts.
        costs = [measure(ours("limen"), *command) for _ in range(5)]
        theirs = measure(reference("limen"), *command)
        costs += [measure(ours("limen"), *command) for _ in range(6)]
        mine = sorted(costs, key=lambda cost: cost.wall)[5]
        ratios = (f"{theirs.wall / mine.wall:.0f}x", f"{theirs.cpu / mine.cpu:.0f}x")
        print_row(name, f"{theirs.wall:.1f}", f"{mine.wall:.2f}", *ratios)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
