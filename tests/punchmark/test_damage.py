import os
from pathlib import Path

import pytest

from benchmarks.punchmark_damage import ARCHIVE, MODEL, TARGETS, trial


@pytest.mark.rule("PMK-EMIT-002")
@pytest.mark.parametrize("name", TARGETS)
def test_damage_is_refused_or_harmless(formats, monkeypatch, name):
    monkeypatch.chdir(formats)
    seen = trial(name, 40)
    assert seen["false pass"] == 0
    assert seen["refused"] >= 20


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(
    "command",
    [
        f"fit archives --out {MODEL} --detector trivial",
        "synth --out archives --tasks t --seed 1",
        f"certify {ARCHIVE} --model {MODEL} --rulings new/rulings.jsonl --out old/certificate.json",
        f"score {ARCHIVE} --model {MODEL} --rulings new/rulings.jsonl --far 0.2",
        f"gate {MODEL} --baseline new/baseline.json --write-baseline",
        "corpus pin --corpus new --source archives --commit x",
    ],
)
def test_a_write_that_fails_changes_no_file(formats, run, monkeypatch, command, failure):
    def files():
        paths = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock")
        return {path: path.read_bytes() for path in paths}

    def fail(_):
        raise failure

    monkeypatch.chdir(formats)
    before = files()
    monkeypatch.setattr(os, "fsync", fail)
    assert run(*command.split(), exits=2).stderr.splitlines()[-1].startswith("error: ")
    assert files() == before
