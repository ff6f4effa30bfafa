"""Truncate and mutate a report that fails the gate. None may pass, or give a traceback.

python -m benchmarks.damaged_reports [COUNT]
"""

import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import limen
from benchmarks.tables import Shape

VALUES = [b"null", b"true", b"[]", b"{}", b"-1", b"1e999", b"9" * 400, b'"RESOLVED"', b'"\\ud800"']
VALUES += [b"NaN", b"[" * 5000 + b"]" * 5000]


def damaged(data, rng):
    at = rng.randrange(len(data))
    lines = data.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    value = re.sub(rb"(?<=: )[^,\n]+", lambda _: rng.choice(VALUES), lines[line])
    return rng.choice(
        (
            data[:at],
            data[:at] + rng.randbytes(1) + data[at + 1 :],
            data[:at] + data[at + rng.randrange(1, 200) :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join([*lines[:line], value, *lines[line + 1 :]]),
        )
    )


def outcomes(count, seed=0):
    rng, found = random.Random(seed), Counter()
    report = limen.build_report(Shape(models=2, items=12, draws=4).frame())
    data, before = report.to_json(), limen.evaluate_gate(report)
    assert before.exit_code == 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        for _ in range(count):
            path.write_bytes(damaged(data, rng))
            try:
                found["judged as before" if limen.evaluate_gate(path) == before else "WRONG"] += 1
            except limen.LimenError:
                found["refused"] += 1
    return found


if __name__ == "__main__":
    print(dict(outcomes(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)))
