import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import limen
from limen.core.errors import LimenError
from limen.readers.archive import Row, archive_bytes, name_parts, read_archive, task_label
from limen.readers.sidecar import parse_window, read_declared

STUB = {"sample": "s", "profile": "p", "language": "l"}
ROW = {**STUB, "variant": "v", "intrinsic": {}, "raw_outputs": ["x", "y"]}
DAY = "2026-03-01..2026-03-01"


@pytest.mark.rule("PMK-ARC-002", "PMK-ARC-003")
def test_census_counts_stubs_and_ragged_rows(lab, run):
    lines = [ROW, {**ROW, "variant": "w", "tier": "A"}, {**ROW, "sample": "t", "raw_outputs": [""]}]
    path = lab.write_lines("a", [*lines, STUB, STUB])
    shown = run("census", path).stdout
    assert "rows=5 valid=3 stubs=2\n  clusters=2 modal_k=2 ragged=1" in shown
    assert "unusable=1" in shown
    assert [len(row.outputs) for row in read_archive(path).rows] == [2, 2, 1]


@pytest.mark.rule("PMK-ARC-002", "PMK-ARC-004")
@pytest.mark.parametrize(
    "line",
    [{**ROW, "logprobs": [0.1]}, {**STUB, "variant": "v"}, {**ROW, "raw_outputs": [1]}, ROW, []],
)
def test_a_row_of_another_shape_or_a_repeat_is_refused_by_line(lab, run, line):
    assert "line 2" in run("census", lab.write_lines("a", [ROW, line]), exits=2).stderr


@given(st.lists(st.lists(st.text(), min_size=1, max_size=3), min_size=1, max_size=4))
def test_any_text_survives_an_archive(tmp_path_factory, outputs):
    rows = tuple(Row(f"s{n}", "base", "p", "l", tuple(texts)) for n, texts in enumerate(outputs))
    path = tmp_path_factory.getbasetemp() / "any__route.jsonl.gz"
    path.write_bytes(archive_bytes(rows))
    assert read_archive(path).rows == rows


@given(st.text())
def test_any_task_can_begin_a_name(task):
    label = task_label(task)
    assert name_parts(f"{label}___route.jsonl.gz") == (label, "_route")
    assert "/" not in label


@pytest.mark.rule("PMK-SDC-001")
def test_a_missing_sidecar_is_spelled_out_but_its_times_are_not_made_up(lab, run):
    path = lab.write("a", lab.fresh())
    sidecar = Path(f"{path}.window.json")
    sidecar.unlink()
    message = run("score", path, "--model", lab.model(), exits=2).stderr
    sidecar.write_text(message[message.index("{") :])
    assert "ISO 8601" in run("score", path, "--model", lab.model(), exits=2).stderr
    lab.edit(sidecar, window={"start_utc": "2026-01-01", "end_utc": "2026-01-02"})
    assert run("score", path, "--model", lab.model()).stdout.startswith("SAME-PRODUCER")


@pytest.mark.rule("PMK-ARC-001", "PMK-SDC-002", "PMK-SDC-003")
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"route": "synth/route-b"}, "route"),
        ({"task": "other"}, "task"),
        ({"archive": "task__other.jsonl.gz"}, "archive"),
        ({"archive_sha256": "sha256:00"}, "other bytes"),
        ({"window": {"start_utc": "2026-02-01", "end_utc": "2026-01-01"}}, "ends before"),
    ],
)
def test_a_sidecar_that_disagrees_is_refused(lab, tmp_path, change, cause):
    path = lab.write(tmp_path, lab.fresh()[:6])
    lab.edit(f"{path}.window.json", **change)
    with pytest.raises(LimenError, match=cause):
        read_declared(path)


def test_a_window_of_dates_covers_whole_days_and_zones_become_utc():
    window = parse_window("2026-03-01T01:00+02:00 .. 2026-03-02")
    assert window.start_utc == "2026-02-28T23:00:00+00:00"
    assert window.end_utc == "2026-03-02T23:59:59+00:00"


def write_log(*rows):
    keys = "model", "task", "item_id", "draw_id", "text", "cluster", "api_key"
    lines = [json.dumps(dict(zip(keys, (*row, "sk-secret"), strict=True))) for row in rows]
    Path("log.jsonl").write_text("\n".join(lines))
    return "log.jsonl"


@pytest.mark.rule("PMK-SDC-004")
def test_a_log_becomes_archives_of_text_alone(run):
    answered = [("acme/m", "a__b/c", "q1", draw, f"d{draw}", "c") for draw in (10, 2, 1)]
    log = write_log(*answered, ("acme/m", "a__b/c", "q2", 1, None, "c"))
    run("archive", log, "--out", "a", "--window", DAY)
    declared = read_declared(Path("a/a-b-c__acme-m.jsonl.gz"))
    assert declared.route == "acme/m"
    assert declared.window == parse_window(DAY)
    assert declared.archive.rows == (Row("c", "q1", "default", "default", ("d1", "d2", "d10")),)
    assert len(declared.archive.stubs) == 1
    assert b"secret" not in gzip.decompress(declared.archive.path.read_bytes())


@pytest.mark.rule("PMK-SDC-004")
def test_archive_replaces_nothing_unasked(run):
    words = "archive", write_log(("m", "t", "q", 1, "old", "c")), "--out", "a", "--window", DAY
    run(*words)
    run(*words)
    write_log(("m", "t", "q", 1, "new", "c"))
    run(*words, exits=2)
    assert read_archive(Path("a/t__m.jsonl.gz")).rows[0].outputs == ("old",)
    run(*words, "--force")
    assert read_archive(Path("a/t__m.jsonl.gz")).rows[0].outputs == ("new",)


def test_archive_refuses_names_that_would_collide(run):
    log = write_log(("a/m", "t", "q", 1, "x", "c"), ("A-m", "t", "q", 1, "y", "c"))
    assert "both be written" in run("archive", log, "--out", "a", "--window", DAY, exits=2).stderr
    run("archive", log, "--out", "a", "--window", DAY, "--route", "r", exits=2)
    assert not Path("a").exists()


def test_a_name_cannot_lead_out_of_the_folder(run, tmp_path):
    run("archive", write_log(("../../m", "../t", "q", 1, "x", "c")), "--out", "a", "--window", DAY)
    assert [
        path.parent for path in tmp_path.parent.rglob("t__*m.jsonl.gz") if ".." in path.name
    ] == [tmp_path / "a"]


@pytest.mark.rule("PMK-EMIT-001")
def test_synth_repeats_itself_and_plants_what_it_is_asked_to(run):
    name = "synthtask__synth-route-{}.jsonl.gz"
    for out in "xy":
        run("synth", "--out", out)
    run("synth", "--out", "z", "--rho", 0.25)
    assert Path("x", name.format("a")).read_bytes() == Path("y", name.format("a")).read_bytes()
    assert Path("x", name.format("a")).read_bytes()[3:8] == bytes(5)
    a, b = (read_archive(Path("x", name.format(route))).rows for route in "ab")
    mixed = read_archive(Path("z", name.format("a"))).rows
    assert (sum(row in a for row in mixed), sum(row in b for row in mixed)) == (54, 18)


@pytest.mark.parametrize(
    "words", ["--rho nan", "--separation 2", "--routes 1", "--tasks ../t", "--clusters 99999999"]
)
def test_synth_refuses_what_it_cannot_make(run, words):
    run("synth", "--out", "a", *words.split(), exits=2)
    assert not Path("a").exists()


def test_a_field_that_no_detector_may_see_does_not_stop_a_load(lab, tmp_path):
    path = lab.write_lines(tmp_path, [{**ROW, "prompt_mode": "cot"}, {**STUB, "error": "503"}])
    texts = limen.load(path, require_scores=False).frame["text"].to_list()
    assert sorted(filter(None, texts)) == sorted(ROW["raw_outputs"]) and None in texts
