"""Whatever stops a write, the output folder never mixes two runs or passes the gate by halves."""

import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from tables import report, table

import limen
from limen import LimenError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
NAMES = ("report.json", "report.md", "report.html", "provenance.json")
OLD, NEW = ({name: f"{age} {name}" for name in NAMES} for age in ("old", "new"))
WRITER = """
import json, os, sys
from pathlib import Path
from limen.core.files import write_folder
from limen.core.outputs import Kind, Output

ANY = Kind("text", lambda path: True)
folder, files, signal_number, at = sys.argv[1:]
files, steps = json.loads(files), []

def strike(event, arguments):
    if event in ("open", "os.rename", "os.remove") and folder in str(arguments[0]):
        steps.append(event)
        if len(steps) == int(at):
            os.kill(os.getpid(), int(signal_number))

sys.addaudithook(strike)
write_folder(Path(folder), {name: Output(ANY, text.encode()) for name, text in files.items()})
"""


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("blow", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_at_every_step(tmp_path, blow):
    for step in count(1):
        for name, text in OLD.items():
            (tmp_path / name).write_text(text)
        arguments = [tmp_path, json.dumps(NEW), str(int(getattr(signal, blow))), str(step)]
        done = subprocess.run([sys.executable, "-c", WRITER, *arguments], capture_output=True)
        found = contents(tmp_path)
        if blow == "SIGKILL" and "report.json" not in found:
            assert found.items() <= OLD.items() or found.items() <= NEW.items()
        else:
            assert found in (OLD, NEW)
        if done.returncode == 0:
            break
    assert step > 12
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(NAMES)


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_keeps_the_old_report(tmp_path, monkeypatch, files_that_fit):
    report(table(a="10 11", b="00 01")).write(tmp_path)
    before, written = contents(tmp_path), count()

    def fsync(_):
        if next(written) == files_that_fit:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(LimenError, match="No space left"):
        report(table(c="10 11", d="00 01")).write(tmp_path)
    assert contents(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == 4


def test_writers_to_one_folder_take_turns(tmp_path):
    reports = [report(table(**{f"model{n}": "10 11", "b": "00 01"})) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda made: made.write(tmp_path), reports))
    found = contents(tmp_path)
    last = json.loads(found["report.json"])
    assert json.loads(found["provenance.json"])["report_hash"] == last["content_hash"]
    assert all(last["n"]["models"][1] in found[name] for name in ("report.md", "report.html"))
    assert limen.evaluate_gate(tmp_path).exit_code == 1
