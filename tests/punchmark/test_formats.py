"""`formats/old` was written by punchmark 0.1.0 and `formats/new` by our first release, both from
`formats/archives`, which is synthetic. `formats/norms` is the first model with `text_norms`.
Never write them again: every release must open them."""

import json
from pathlib import Path

import pytest

from limen.api import punchmark
from limen.core.canonical import dumps
from limen.document.model import read_model
from limen.identity.fitted.store import read_store

ARCHIVE = "formats/archives/t__synth-route-a.jsonl.gz"
MODEL = "formats/new/t.pmk-model.json"

pytestmark = pytest.mark.rule("PMK-EMIT-004")


def test_a_stored_model_gives_the_stored_ruling(formats, run):
    store = "--rulings", "formats/new/rulings.jsonl"
    assert "already recorded" in run("score", ARCHIVE, "--model", MODEL, *store).stdout
    assert " HOLDS " in run("verify", "formats/new/certificate.json", *store).stdout
    comparison = list(read_store(Path(store[1])).entries)[1]
    run("certify", "--ruling", comparison, *store, exits=1)
    run("corpus", "rebuild", "--corpus", "formats/new", "--source", "formats/archives")


@pytest.mark.parametrize(("folder", "norms"), [("new", 0), ("norms", 2)])
def test_a_stored_model_opens_whole(formats, folder, norms):
    path = formats / folder / "t.pmk-model.json"
    model = read_model(path)
    assert dumps(model) == path.read_bytes()
    assert len(model.text_norms or ()) == norms
    assert punchmark.score(formats.parent / ARCHIVE, model).verdict == "SAME-PRODUCER"


def test_an_old_store_gives_the_same_certificate_and_can_grow(formats, run):
    old = formats / "old"
    store, before = ("--rulings", old / "rulings.jsonl"), (old / "rulings.jsonl").read_bytes()
    ruling_id = json.loads((old / "certificate.json").read_text())["ruling_id"]
    line = run("certify", "--ruling", ruling_id, *store, "--out", "c.json").stdout
    assert line == (old / "certificate.txt").read_text()
    assert Path("c.json").read_bytes() == (old / "certificate.json").read_bytes()
    assert "3 rulings verified" in run("verify", *store).stdout
    run("score", ARCHIVE, "--model", MODEL, *store, "--supersedes", ruling_id)
    assert "4 rulings verified" in run("verify", *store).stdout
    assert store[1].read_bytes().startswith(before)


def test_an_old_baseline_is_compared(formats, run):
    assert (
        "spec major 2 -> 3" in run("gate", MODEL, "--baseline", "formats/old/baseline.json").stdout
    )


@pytest.mark.rule("PMK-DET-002", "PMK-DET-003")
@pytest.mark.parametrize(("line", "detector"), [(0, "chargram"), (1, "trivial")])
def test_the_statistic_is_that_of_the_old_tool(formats, line, detector):
    old = json.loads((formats / "old/rulings.jsonl").read_text().splitlines()[line])
    model = punchmark.fit(formats / "archives", detector=detector, m_grid=(25,))
    ruling = punchmark.score(formats.parent / ARCHIVE, model)
    assert ruling.statistic == pytest.approx(old["statistic"], abs=1e-5)
    assert ruling.per_candidate == pytest.approx(old["per_candidate"], abs=1e-5)
    assert ruling.candidate_set_id == old["candidate_set_id"]


@pytest.mark.parametrize(("schema", "cause"), [("model/v1", "0.1.0"), ("model/v3", "model/v2")])
def test_a_model_of_another_format_is_refused(lab, formats, run, schema, cause):
    lab.edit(MODEL, punchmark_schema=schema)
    assert cause in run("score", ARCHIVE, "--model", MODEL, exits=2).stderr


def test_spec_lists_the_rules_with_their_successors(run):
    assert run("spec", "version").stdout == "3.0.0\n"
    assert "PMK-CAL-004  [superseded]" in run("spec", "list").stdout
    assert "Superseded by PMK-CAL-008" in run("spec", "show", "PMK-CAL-004").stdout
