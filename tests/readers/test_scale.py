"""Limits, damage, executors, object stores and other packages' readers."""

import gzip
import json
import multiprocessing
import subprocess
import sys
import zipfile
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest

from benchmarks import damage
from limen.api.loading import load
from limen.core import limits
from limen.core.errors import LimenError
from limen.readers import cores, registry

TABLE = b"model,item_id,draw_id,verdict\n" + b"".join(b"m,%d,1,1\n" % n for n in range(300))
SAMPLES = "samples_t_2026-01-01T00-00-00.jsonl"


@pytest.mark.rule("LMN-INP-006")
def test_damaged_inputs_end_in_draws_or_a_clear_error(tmp_path):
    results = list(damage.study(tmp_path, 255))
    assert [fault for _, _, faults in results for fault in faults] == []
    assert all(counts["refused"] for _, counts, _ in results)


@pytest.mark.rule("LMN-INP-006")
@pytest.mark.parametrize(
    ("case", "pattern"),
    [
        ("inspect/killed", "*.eval"),
        ("lm-eval/group", "samples_*"),
        ("lm-eval/group", "results_*"),
        ("lighteval/avg_at_n", "*.parquet"),
        ("helm/reruns", "scenario_state.json"),
        ("promptfoo/cached_reruns", "*.json"),
    ],
)
def test_a_log_that_is_cut_short_is_an_error_that_names_it(copy_of, case, pattern):
    logs = copy_of(case)
    path = min(logs.rglob(pattern))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(LimenError) as refusal:
        load(logs)
    assert refusal.value.path == str(path)


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("ROWS", "a.csv", TABLE, "300 rows"),
        ("LINE_BYTES", "a.csv", TABLE + b"x" * 5000, "line 302: this line"),
        ("LINE_BYTES", SAMPLES, b"x" * 5000, "line 1: this line"),
        ("DECOMPRESSED_BYTES", "a.csv.gz", gzip.compress(TABLE), "bytes after decompression"),
        ("DOCUMENT_BYTES", "a.json", pl.read_csv(TABLE).write_json().encode(), "one document"),
        ("JSON_DEPTH", SAMPLES, b'{"doc_id":' + b"[" * 100_000, "nested"),
    ],
    ids=range(6),
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(limits, limit, 200)
    monkeypatch.setattr("limen.readers.source.BLOCK_BYTES", 4000)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LimenError, match=f"{message}.* past the limit of 200"):
        load(tmp_path / name)


def test_settings_nested_to_the_limit_are_read_and_far_deeper_ones_refused(cases, tmp_path):
    log = json.loads(min((cases / "inspect/epochs_json/logs").iterdir()).read_text())
    log["eval"]["task_args"] = "NEST"

    def nested(depth):
        text = json.dumps(log).replace('"NEST"', '{"a":' * depth + "1" + "}" * depth)
        (tmp_path / "log.json").write_text(text)
        return load(tmp_path)

    assert nested(limits.JSON_DEPTH).frame.height == 18
    with pytest.raises(LimenError, match="nested past"):
        nested(1200)


def test_decompression_bombs_are_refused_before_they_expand(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE) + gzip.compress(b"\n" * 2**24) * 3)
    with pytest.raises(LimenError, match="bytes for each compressed byte"):
        load(tmp_path / "a.csv.gz")
    for declared, message in ((2**31 + 1, "bytes in one document"), (10, "is damaged")):
        with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("header.json", b" " * 10**6)
            file.getinfo("header.json").file_size = declared
        with pytest.raises(LimenError, match=message):
            load(tmp_path / "a.eval")


def test_other_processes_read_the_same_draws(cases, tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_bytes(TABLE)
    inputs = [cases / "lm-eval/group/logs", cases / "inspect/killed/logs", tmp_path]
    here, seen = load(inputs), []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        there = load(inputs, executor=pool, progress=lambda *report: seen.append(report))
        (tmp_path / "bad.eval").write_bytes(b"PK")
        with pytest.raises(LimenError, match=r"bad\.eval: the zip file is cut short"):
            load(inputs, executor=pool)
    (tmp_path / "bad.eval").unlink()
    monkeypatch.setattr(cores, "LARGE_BYTES", 0)
    rows = {"model": "n", "item_id": range(9000), "verdict": 1, "text": "long " * 30}
    for name in "ab":  # large enough to come back from a helper as files
        pl.DataFrame(rows | {"model": name}).write_ndjson(tmp_path / f"{name}.jsonl")
    large = sorted(tmp_path.glob("*.jsonl"))
    assert load(large).frame["text"].to_list() == [rows["text"]] * 18_000
    for path in large:
        path.unlink()
    for other in (there, load(inputs)):
        assert other.frame.equals(here.frame)
        assert other.account == here.account
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1]


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """An S3 server on loopback, and no way to reach a real one."""
    from fsspec.config import conf
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.setenv(name, "dummy")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setitem(conf, "s3", {"endpoint_url": endpoint})
    store = S3FileSystem()
    store.mkdir("evals")
    yield store
    server.stop()
    S3FileSystem.clear_instance_cache()


def test_logs_in_an_object_store(bucket, cases):
    for case in ("lm-eval/json_output_path", "lighteval/avg_at_n", "inspect/killed"):
        logs = cases / case / "logs"
        for path in (path for path in logs.rglob("*") if path.is_file()):
            bucket.pipe(f"evals/{case}/{path.relative_to(logs)}", path.read_bytes())
        here, there = load(logs), load(f"s3://evals/{case}")
        assert there.frame.equals(here.frame)
        assert [f.sha256 for f in there.account.used] == [f.sha256 for f in here.account.used]
    with pytest.raises(LimenError, match="s3://evals/absent: there is no such file"):
        load("s3://evals/absent")


@pytest.mark.rule("LMN-INP-007")
def test_a_url_s_password_is_never_shown():
    with pytest.raises(LimenError) as refusal:
        load("nosuchscheme://me:hunter2@place/logs?signature=abc")
    assert refusal.value.path == "nosuchscheme://place/logs"
    assert "hunter2" not in str(refusal.value)


PLUGIN = """
from limen.readers.base import Reading
from limen.table.runs import Draw, Run, rows_of

def recognises(source, options):
    return source.head.startswith(b"TICKS")

def read(source, options):
    marks = source.read().decode().split()[1:]
    rows = rows_of(Draw(str(item), score=float(mark == "v")) for item, mark in enumerate(marks))
    return Reading(runs=(Run("m", "t", rows, launch=source.sha256(), metric="tick"),))
"""


def test_another_package_adds_a_reader(tmp_path, monkeypatch, request):
    (tmp_path / "ticks_reader.py").write_text(PLUGIN)
    (info := tmp_path / "ticks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: ticks\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[limen.readers]\nticks = ticks_reader\n")
    (tmp_path / "run.txt").write_text("TICKS v x v")
    monkeypatch.syspath_prepend(tmp_path)
    registry._plugins.cache_clear()
    request.addfinalizer(registry._plugins.cache_clear)
    assert load(tmp_path / "run.txt").frame["verdict"].to_list() == [1, 0, 1]


@pytest.mark.rule("LMN-INP-009")
def test_reading_imports_no_harness_and_a_table_needs_no_harness_reader(cases, tmp_path):
    (tmp_path / "table.csv").write_bytes(TABLE)
    script = (
        "import sys; from limen.api.loading import load\n"
        "for place in sys.argv[1:]: load(place); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "table.csv", cases / "inspect/killed/logs"]
    table, logs = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert not {"limen.readers.harness", "limen.table.integrity", "loky"} & set(table.split())
    assert "limen.readers.harness.inspect" in logs.split()
    assert not {"inspect_ai", "lm_eval", "fsspec"} & set(logs.split())
