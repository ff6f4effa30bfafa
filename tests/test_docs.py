"""The manual's examples run, and its links lead somewhere.

In a `console` block each `$ ` line is run by bash. It must exit 0, or as a closing `# exits N`
says. The lines under it must appear in its output, in order; `...` stands for any text. A page's
`python` blocks run as one program. Each page starts in a fresh folder that holds `examples/`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(block):
    """Each command, with its exit code and the lines shown under it."""
    for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, *shown = re.split(r"(?<!\\)\n", entry)
        exits = re.search(r"# exits (\d+)", command)
        yield command, int(exits[1]) if exits else 0, shown


def first_missing(shown, output):
    rest = " ".join(output.split())
    for piece in (" ".join(piece.split()) for line in shown for piece in line.split("...")):
        if piece not in rest:
            return piece
        rest = rest[rest.index(piece) + len(piece) :]
    return None


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    settings = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": ""}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return lambda *words: subprocess.run(words, cwd=tmp_path, env=settings, timeout=300, **merged)


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_do_what_is_shown(page, run):
    for block in blocks(page, "console"):
        for command, exit_code, shown in commands(block):
            done = run("bash", "-c", command)
            assert done.returncode == exit_code, f"{command}\n{done.stdout}"
            assert first_missing(shown, done.stdout) is None, f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_runs(page, run):
    done = run(sys.executable, "-c", "\n".join(blocks(page, "python")))
    assert done.returncode == 0, done.stdout


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text("utf-8"))
    ]
    assert [f"{page.name}: {to}" for page, to in links if not (page.parent / to).exists()] == []


def test_stale_output_would_be_noticed():
    assert first_missing(["a b", "c ... e"], "a\n  b c d e") is None
    assert first_missing(["c", "a"], "a b c") == "a"
    block = "$ one \\\n  two  # exits 2\nshown\n$ three\n"
    assert [code for _, code, _ in commands(block)] == [2, 0]
