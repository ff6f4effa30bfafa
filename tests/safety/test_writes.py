"""No command replaces a file that it did not write, through any of its options."""

import ast
import gzip
import os
import shutil
import sys
from pathlib import Path

import click
import polars as pl
import pytest
from pages import made

import limen
from limen.cli.limen import main as limen_main
from limen.cli.punchmark import main as punchmark_main

pytestmark = pytest.mark.usefixtures("apart")
ARCHIVE = "{in}/known/synthtask__synth-route-a.jsonl.gz"
MODEL, STORE = "{in}/m.pmk-model.json", "--rulings {in}/s.jsonl"
FIT = "punchmark fit {in}/known --detector trivial --m-grid 25 --n-null 500 --n-splice 20"
# For each option that writes: a command line in which it writes to {out}, and a name for that.
WRITES = {
    "limen report --out": ("limen report {in}/t.csv --out {out}", "r"),
    "limen report --step-summary": ("limen report {in}/t.csv --step-summary {out}", "s.md"),
    "limen diff --out": ("limen diff {in}/a.csv {in}/a.csv --out {out}", "d"),
    "limen diff --step-summary": ("limen diff {in}/a.csv {in}/a.csv --step-summary {out}", "s.md"),
    "limen watch --out": ("limen watch {in}/a.csv --out {out}", "w"),
    "limen watch --step-summary": ("limen watch {in}/a.csv --step-summary {out}", "s.md"),
    "limen gate --junit": ("limen gate {in}/r --junit {out}", "j.xml"),
    "limen gate --step-summary": ("limen gate {in}/r --step-summary {out}", "s.md"),
    "limen table --out": ("limen table {in}/t.csv --out {out}", "x.csv"),
    "limen synth --out": ("limen synth --items 40 --out {out}", "d"),
    "punchmark compare --page": ("punchmark compare {in}/a.csv {in}/a.csv --page {out}", "p.html"),
    "punchmark compare --rulings": ("punchmark compare {in}/a.csv {in}/a.csv --rulings {out}", "s"),
    "punchmark archive --out": (
        "punchmark archive {in}/a.csv --window 2026-01-01..2026-01-02 --force --out {out}",
        "d",
    ),
    "punchmark synth --out": ("punchmark synth --routes 2 --out {out}", "d"),
    "punchmark corpus --corpus": ("punchmark corpus pin --source {in}/known --corpus {out}", "d"),
    "punchmark fit --out": (FIT + " --out {out}", "m.pmk-model.json"),
    "punchmark score --rulings": (
        f"punchmark score {ARCHIVE} --model {MODEL} --rulings {{out}}",
        "s",
    ),
    "punchmark certify --rulings": (
        f"punchmark certify {ARCHIVE} --model {MODEL} --rulings {{out}}",
        "s",
    ),
    "punchmark certify --out": (f"punchmark certify {ARCHIVE} --model {MODEL} --out {{out}}", "c"),
    "punchmark gate --baseline": (
        f"punchmark gate {MODEL} --write-baseline --baseline {{out}}",
        "b",
    ),
}
READS = {
    *(
        f"limen {command} {flag}"
        for command in ("gate", "diff")
        for flag in ("--policy", "--model")
    ),
    "punchmark corpus --source",
    "punchmark fit --corpus",
    "punchmark verify --rulings",
    "punchmark gate --rulings",
    *(f"punchmark {command} --sidecars" for command in ("fit", "score", "certify")),
    *(f"punchmark {command} --model" for command in ("score", "certify")),
}
NOT_PLACES = {
    *(
        "--rename-model",
        "--rename-task",
        "--ignore-setting",
        "--exclude",
        "--missing",
        "--score-word",
    ),
    *("--format", "--metric", "--column", "--model-name", "--pass-if", "--cluster-by", "--pair"),
    *("--stratify-by", "--rulings-version", "--scheduler", "--task", "--no-regression", "--route"),
    *("--window", "--commit", "--detector", "--view", "--task-as", "--supersedes", "--ruling"),
    *("--head", "--since"),
    *(
        f"--{side}-{what}"
        for side in ("reference", "suspect")
        for what in ("model", "task", "draws")
    ),
}


def run(line, inputs="", out=""):
    tool, *words = (word.format_map({"in": inputs, "out": out}) for word in line.split())
    return getattr(made, tool)(*words)


def refused(result):
    causes = ("that limen wrote", "destroy an input", "not a readable store head")
    return result.exit_code == 2 and any(cause in result.stderr for cause in causes)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rows = made.with_text(made.table({"big": 0.9, "small": 0.3}, 40, 2))
    rows.write_csv(folder / "t.csv")
    rows.filter(model="big").write_csv(folder / "a.csv")
    for line in (
        "limen report {in}/t.csv --out {in}/r --step-summary=",
        "punchmark synth --routes 2 --out {in}/known",
        f"{FIT} --out {MODEL}",
        f"punchmark score {ARCHIVE} --model {MODEL} {STORE}",
    ):
        assert run(line, folder).exit_code == 0
    return folder


def options_of(command, name):
    for option in command.params:
        if isinstance(option, click.Option):
            yield name, option
    for own, inner in getattr(command, "commands", {}).items():
        yield from options_of(inner, f"{name} {own}")


def test_every_option_that_could_name_a_file_is_accounted_for():
    """A new one fails here until it is listed, and an output is then held to the tests below."""
    could = {
        f"{command} {option.opts[0]}"
        for program in ((limen_main, "limen"), (punchmark_main, "punchmark"))
        for command, option in options_of(*program)
        if option.type is click.STRING or isinstance(option.type, click.Path | click.File)
        if option.opts[0] not in NOT_PLACES
    }
    assert could == WRITES.keys() | READS


@pytest.mark.rule("LMN-EMIT-010")
@pytest.mark.parametrize("option", WRITES)
def test_an_output_replaces_its_own_like_and_nothing_else(inputs, option):
    line, out = WRITES[option][0], Path("out", WRITES[option][1])
    out.parent.mkdir()
    first = run(line, inputs, out)
    own = [path for path, data in contents("out").items() if data]
    assert own
    for path in own:
        path.chmod(0o640)
    again = run(line, inputs, out)
    assert (again.exit_code, "error" in again.stderr) == (first.exit_code, False)
    if sys.platform != "win32":
        assert {path.stat().st_mode & 0o777 for path in own} == {0o640}

    others = [b"my own notes\n", b'{"mine": NaN}', b"model,item_id,verdict\nm,1,1\n"]
    others += [
        (inputs / name).read_bytes() for name in ("s.jsonl", "r/report.json", "r/report.html")
    ]
    for path in own:
        ours = path.read_bytes()
        for other in others:
            if other[:15] == ours[:15] and path.name in ("report.json", "report.html", "s"):
                continue  # its own kind
            path.write_bytes(other)
            result = run(line, inputs, out)
            assert (result.exit_code, result.stderr[:6]) == (2, "error:"), (path, other[:30])
            assert path.read_bytes() == other
        path.write_bytes(ours)


@pytest.mark.parametrize("option", [name for name, (_, out) in WRITES.items() if out not in "rd"])
def test_no_input_report_or_store_is_written_to(inputs, option):
    shutil.copytree(inputs, "in")
    before = contents("in")
    stores = ("s.jsonl", "s.jsonl.head") if "--rulings" not in option else ()
    for name in ("t.csv", "a.csv", "r/report.json", "r/report.md", *stores):
        assert run(WRITES[option][0], "in", f"in/{name}").exit_code == 2, name
    assert contents("in") == before


def test_only_one_module_opens_a_file_for_writing():
    """The others that do write to temporary files, or to memory."""
    root, found = Path(limen.__file__).parent, set()
    for path in root.rglob("*.py"):
        for call in (
            n for n in ast.walk(ast.parse(path.read_text("utf-8"))) if type(n) is ast.Call
        ):
            name = ast.unparse(call.func).rpartition(".")[2]
            given = [one.value for one in (*call.args, *call.keywords) if hasattr(one, "value")]
            modes = [getattr(one, "value", one) for one in given]
            opens = name == "open" and any(
                str(m) in ("w", "a", "x", "wb", "ab", "xb") for m in modes
            )
            if opens or name.startswith(("write_bytes", "write_text", "write_ipc", "sink_")):
                found.add(path.relative_to(root).as_posix())
    assert found == {"core/files.py", "readers/files.py", "readers/cores.py", "readers/packed.py"}


@pytest.mark.parametrize("name", ["x.csv", "x.tsv.gz", "x.jsonl", "x.parquet"])
def test_an_export_is_told_from_a_table_of_one_s_own(name):
    rows = made.table({"=a": 0.5, "b": 0.5}, 12, 2).with_columns(score=0.25, label_x=pl.lit("7"))
    rows.write_csv("t.csv")
    rows.head(5).write_csv("u.csv")
    assert [run(f"limen table {t} --out {name}").exit_code for t in ("t.csv", "u.csv")] == [0, 0]
    assert refused(run(f"limen table {name} --out {name}"))
    mine = rows.select("model", "task", "item_id", pl.col("draw_id").cast(pl.String), "verdict")
    if name.endswith(".gz"):
        Path(name).write_bytes(gzip.compress(mine.write_csv(separator="\t").encode(), mtime=0))
    else:
        getattr(mine, "write_" + name[2:].replace("jsonl", "ndjson"))(name)
    assert refused(run(f"limen table t.csv --out {name}"))


def test_a_link_neither_hides_an_input_nor_is_lost(inputs):
    run("limen table {in}/t.csv --out x.csv", inputs)
    Path("soft.csv").symlink_to("x.csv")
    os.link("x.csv", "hard.csv")
    assert all(refused(run(f"limen table x.csv --out {n}")) for n in ("soft.csv", "hard.csv"))
    assert run("limen table {in}/a.csv --out soft.csv", inputs).exit_code == 0
    assert (Path("soft.csv").is_symlink(), "small" in Path("x.csv").read_text()) == (True, False)


def test_a_page_cannot_take_the_place_of_a_store_that_is_yet_to_be_made(inputs):
    for page in ("s", "s.head"):
        line = f"punchmark compare {{in}}/a.csv {{in}}/a.csv --rulings s --page {page}"
        assert refused(run(line, inputs))
    assert not list(Path().glob("s*"))


def test_a_store_leaves_another_tool_s_lock_file_alone(inputs):
    Path("uv.lock").write_text("version = 1\n")
    assert refused(run("punchmark compare {in}/a.csv {in}/a.csv --rulings uv", inputs))
    assert Path("uv.lock").read_text() == "version = 1\n"


def test_invented_archives_never_replace_real_ones(inputs):
    made.with_text(made.table({"synth/route-a": 0.5}, 9, 1, "synthtask")).write_csv("real.csv")
    run("punchmark archive real.csv --window 2026-01-01..2026-01-02 --out d")
    assert refused(run("punchmark synth --out d"))


def test_the_job_s_own_summary_is_shared_but_is_no_way_to_an_input(inputs, monkeypatch):
    shutil.copy(inputs / "t.csv", "t.csv")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "t.csv")
    assert refused(run("limen report t.csv"))
    assert Path("t.csv").read_bytes() == (inputs / "t.csv").read_bytes()


def test_python_s_write_has_the_guard_and_an_empty_file_may_go(inputs):
    report = limen.build_report(inputs / "t.csv")
    Path("report.md").write_text("## limen: my notes on it\n")
    with pytest.raises(limen.LimenError, match="not a report that limen wrote"):
        report.write(".")
    assert not Path("report.json").exists()
    Path("report.md").write_text("")
    report.write(".")
    assert Path("report.md").read_text("utf-8") == report.to_markdown()
