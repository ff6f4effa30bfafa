"""Damage each stored format, and run its command: `python -m benchmarks.punchmark_damage [N]`.

Every outcome must be the undamaged file's, or one line of error. Documents with an id are also
damaged and then given a right id, which may change the outcome but must never crash.
"""

import gzip
import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from benchmarks.timing import print_header, print_row
from limen.cli.punchmark import main as punchmark
from limen.core.canonical import content_id

FORMATS = Path(__file__).parents[1] / "tests" / "punchmark" / "formats"
ARCHIVE = "archives/t__synth-route-a.jsonl.gz"
MODEL = "new/t.pmk-model.json"
SCORE = f"certify {ARCHIVE} --model {MODEL} --rulings scratch/store"
VERIFY = "verify --rulings new/rulings.jsonl"
TARGETS = {
    "archive": (ARCHIVE, SCORE),
    "sidecar": (f"{ARCHIVE}.window.json", f"{SCORE} --json"),
    "model": (MODEL, SCORE),
    "store": ("new/rulings.jsonl", VERIFY),
    "store head": ("new/rulings.jsonl.head", VERIFY),
    "certificate": ("new/certificate.json", f"{VERIFY} new/certificate.json"),
    "manifest": ("new/MANIFEST.json", "corpus rebuild --corpus new --source archives"),
    "baseline": (
        "new/baseline.json",
        f"gate {MODEL} --baseline new/baseline.json --rulings new/rulings.jsonl",
    ),
    "archive rows": (ARCHIVE, f"census {ARCHIVE}"),
}
IDS = {"model_id": "pmk-m", "certificate_id": "pmk-c", "manifest_id": "pmk-cor"}
ODD = [None, True, -1, 0, 1e300, 2**70, "", "x", "\0\n", "AAAA", [], [[]], {}, {"x": 1}]


def mangled(data, chance):
    at, span = chance.randrange(len(data)), chance.choice([1, 1, 2, 9, 200])
    return chance.choice(
        [
            data[:at],
            data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            data[:at] + data[at + span :],
            data[: at + span] + data[at:],
            data[:at] + bytes(span) + data[at + span :],
            data[:at] + chance.choice([b"NaN", b"\\ud800", b"\n", b"[" * 3000]) + data[at:],
        ]
    )


def resealed(data, chance):
    """One value replaced or removed, under a right id."""
    node = tree = json.loads(data)
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or chance.random() < 0.2:
            break
        node = node[key]
    node[key] = chance.choice(ODD)
    if chance.random() < 0.2:
        del node[key]
    for field in sorted(IDS.keys() & tree.keys())[:1]:
        tree[field] = content_id(IDS[field], tree, field)
    return json.dumps(tree).encode()


def outcome(command):
    shutil.rmtree("scratch", ignore_errors=True)
    done = CliRunner().invoke(punchmark, command.split(), catch_exceptions=False)
    if done.exit_code == 2 and not done.stdout:
        assert done.stderr.splitlines()[-1].startswith("error: "), done.stderr
    return done.exit_code, done.stdout


def trial(name, number):
    """Counts of "same", "refused", "changed" (as the damage asked) and "false pass"."""
    path, command = Path(TARGETS[name][0]), TARGETS[name][1]
    whole, clean, chance, seen = path.read_bytes(), outcome(command), random.Random(name), Counter()
    assert clean[0] == 0
    for _ in range(number):
        # Where nothing vouches for the content, different content may rightly pass.
        unvouched = name == "archive rows"
        if unvouched:
            data = gzip.compress(mangled(gzip.decompress(whole), chance), 1)
        elif path.suffix == ".json" and chance.random() < 0.4:
            data, unvouched = resealed(whole, chance), True
        else:
            data = mangled(whole, chance)
        path.write_bytes(data)
        code, shown = outcome(command)
        if name == "sidecar" and not code and not unvouched:
            unvouched = json.loads(data)["window"] != json.loads(whole)["window"]
        kind = "same" if (code, shown) == clean else "refused" if code else "changed"
        seen["false pass" if kind == "changed" and not unvouched else kind] += 1
    path.write_bytes(whole)
    return seen


def main():
    number = int(sys.argv[1]) if sys.argv[1:] else 1200
    kinds = "same", "refused", "changed", "false pass"
    print_header("format", *kinds)
    with tempfile.TemporaryDirectory() as folder, chdir(shutil.copytree(FORMATS, f"{folder}/f")):
        for name in TARGETS:
            seen = trial(name, number)
            print_row(name, *(seen[kind] for kind in kinds))


if __name__ == "__main__":
    main()
