import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from limen.api import punchmark
from limen.core.canonical import content_id
from limen.document.certificate import SCOPE
from limen.document.model import read_model
from limen.identity.fitted.detectors.registry import DETECTORS
from limen.readers.archive import Row


@pytest.fixture
def rule(lab, tmp_path):
    def ruled(rows, detector="contrast", **options):
        return punchmark.score(lab.write(tmp_path, rows), lab.model(detector), **options)

    return ruled


def codes(ruling):
    assert ruling.verdict == "UNDETERMINED"
    return [reason.partition(":")[0] for reason in ruling.reasons]


def saying(rows, text):
    return [replace(row, outputs=(text(n),) * 4) for n, row in enumerate(rows)]


@pytest.mark.rule("PMK-RUL-001")
@pytest.mark.parametrize("detector", DETECTORS)
def test_the_verdict_follows_the_truth(lab, rule, detector):
    same, swapped = rule(lab.fresh(), detector), rule(lab.fresh(rho=1), detector)
    assert (same.verdict, swapped.verdict) == ("SAME-PRODUCER", "SUBSTITUTED")
    assert swapped.statistic < swapped.operating_point.threshold
    assert same.statistic >= same.operating_point.threshold
    assert swapped.nearest == lab.b


def test_the_default_detector_catches_one_row_in_ten(lab, rule):
    assert rule(lab.fresh(rho=0.1)).verdict == "SUBSTITUTED"


@pytest.mark.rule("PMK-RUL-002", "PMK-POW-003")
@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"m_floor": 181}, "insufficient_items"),
        ({"c_floor": 31}, "insufficient_clusters"),
        ({"far": 0.02}, "no_operating_point"),
        ({"rho_target": 0.01}, "power_limit"),
    ],
)
def test_each_shortfall_is_undetermined(lab, rule, options, code):
    assert codes(rule(lab.fresh(), **options)) == [code]


@pytest.mark.rule("PMK-RUL-002")
def test_an_alarm_needs_no_power_but_does_need_the_floors(lab, rule):
    assert rule(lab.fresh(rho=1), rho_target=0.01).verdict == "SUBSTITUTED"
    assert codes(rule(lab.fresh(rho=1), c_floor=31)) == ["insufficient_clusters"]


@pytest.mark.rule("PMK-CAL-008")
def test_the_operating_point_matches_both_rows_and_clusters(lab, rule):
    rows = lab.fresh()
    assert [rule(rows[:n]).calibrated_m for n in (149, 150)] == [25, 150]
    lumped = [replace(row, sample=f"c{n % 9}", variant=row.sample) for n, row in enumerate(rows)]
    assert rule(lumped).calibrated_m == 25


@pytest.mark.rule("PMK-ARC-002")
def test_stubs_are_counted_and_capped(lab, rule):
    stub, clean = Row("s", "base", "p", "l", ()), rule(lab.fresh())
    few = rule([*lab.fresh(), *[stub] * 9])
    assert (few.verdict, few.statistic, few.n_stub_rows) == ("SAME-PRODUCER", clean.statistic, 9)
    assert codes(rule([*lab.fresh(), *[stub] * 10])) == ["stub_share"]


@pytest.mark.rule("PMK-ARC-005")
@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize(
    ("text", "code"),
    [
        (lambda n: "", "unusable_responses"),
        (lambda n: f"Error: 429 after {n} tries", "unusable_responses"),
        (lambda n: f"Dienst gestört (req_{n:012d}x)", "one_message"),
    ],
)
def test_failed_requests_are_never_certified(lab, rule, detector, text, code):
    assert code in codes(rule(saying(lab.fresh(), text), detector))


@pytest.mark.rule("PMK-ARC-005")
def test_a_few_failed_requests_are_left_out(lab, rule):
    rows = lab.fresh()
    mixed = rule([*saying(rows[:6], lambda n: " "), *rows[6:]], "chargram")
    assert (mixed.n_unusable_rows, mixed.statistic) == (6, rule(rows[6:], "chargram").statistic)


@pytest.mark.rule("PMK-RUL-008", "PMK-RUL-010")
def test_unfamiliar_text_is_no_evidence_and_widens_rho_star(lab, rule):
    rows, clean = lab.fresh(), rule(lab.fresh()[18:])
    foreign = saying(rows, lambda n: f"Ο ΑΡΙΘΜΟΣ ΕΙΝΑΙ {n}")  # noqa: RUF001
    partly = rule([*foreign[:18], *rows[18:]])
    assert (partly.n_unfamiliar_rows, partly.statistic) == (18, clean.statistic)
    assert partly.rho_min == pytest.approx(0.1 + 0.9 * clean.rho_min)
    assert codes(rule([*foreign[:96], *rows[96:]])) == ["unfamiliar_text"]


@pytest.mark.rule("PMK-RUL-009")
def test_fewer_draws_need_their_own_fit(lab, tmp_path):
    path = lab.write(tmp_path, [replace(row, outputs=row.outputs[:1]) for row in lab.fresh()])
    assert codes(punchmark.score(path, lab.model("chargram"))) == ["fewer_draws"]
    refitted = punchmark.fit(lab.training, detector="chargram", draws=1, m_grid=(150,))
    assert punchmark.score(path, refitted).verdict == "SAME-PRODUCER"


@pytest.mark.rule("PMK-RUL-002", "PMK-RUL-005")
def test_another_task_or_route_is_refused_unless_declared(lab, run):
    model = "--model", lab.model()
    run("score", lab.write("a", lab.fresh(), route="other/route"), *model, exits=2)
    split = lab.write("a", lab.fresh(), task="task_test")
    assert "--task-as" in run("score", split, *model, exits=2).stderr
    assert not Path("punchmark-rulings.jsonl").exists()
    line = run("certify", split, *model, "--task-as", "task").stdout
    assert "(task task_test, scored as task, window" in line


@pytest.mark.rule("PMK-RUL-004", "PMK-EMIT-002")
def test_the_id_changes_with_whatever_the_verdict_rests_on(lab, rule, tmp_path):
    rows = lab.fresh()
    rulings = [rule(rows), rule(rows, far=0.05), rule(rows, "chargram"), rule(rows[1:])]
    path = lab.write(tmp_path, rows)
    lab.edit(f"{path}.window.json", window={"start_utc": "2026-01-01", "end_utc": "2026-01-09"})
    rulings.append(punchmark.score(path, lab.model()))
    assert len({ruling.ruling_id for ruling in rulings}) == 5
    assert rule(rows) == rulings[0]
    assert rulings[0].calibration_sha256 == read_model(lab.model()).calibration.corpus_sha256


@pytest.mark.rule("PMK-CRT-001", "PMK-CRT-002", "PMK-CRT-003", "PMK-GTE-001")
@pytest.mark.parametrize(
    ("rho", "far", "words", "exits"),
    [(0, 0.01, ") HOLDS at", 0), (1, 0.01, "DOES NOT HOLD", 1), (0, 0.3, "IS UNDETERMINED", 2)],
)
def test_a_certificate_repeats_its_ruling(lab, run, rho, far, words, exits):
    scoring = lab.write("a", lab.fresh(rho)), "--model", lab.model(), "--far", far
    ruling = json.loads(run("score", *scoring, "--json").stdout)
    done = run("certify", *scoring, "--json", "--out", "c.json", exits=exits)
    certificate = json.loads(done.stdout)
    assert Path("c.json").read_text() == done.stdout
    assert {key for key in certificate if certificate[key] != ruling.get(key, ...)} == {
        *("certificate_id", "punchmark_schema", "scope")
    }
    line = run("certify", "--ruling", ruling["ruling_id"], exits=exits).stdout
    assert words in line
    assert f"{ruling['candidate_set_id']} (3 routes) over 180 items in 30 clusters. {SCOPE}" in line
    assert run("verify", "c.json", exits=exits).stdout == line


@pytest.mark.rule("PMK-POW-005")
def test_score_says_what_rho_star_does_not_cover(lab, run):
    assert "mixture" in run("score", lab.write("a", lab.fresh()), "--model", lab.model()).stdout


@pytest.mark.rule("PMK-CRT-004", "PMK-RUL-003")
def test_a_superseded_ruling_stays_readable_but_is_not_certified(lab, run):
    scoring = lab.write("a", lab.fresh()), "--model", lab.model()
    first = json.loads(run("certify", *scoring, "--json", "--out", "c.json").stdout)["ruling_id"]
    run("score", *scoring, "--supersedes", "pmk-r-0", exits=2)
    run("certify", *scoring, "--far", 0.05, "--supersedes", first)
    assert "superseded" in run("certify", "--ruling", first, exits=2).stderr
    run("certify", *scoring, exits=2)
    run("verify", "c.json", exits=2)
    listed = run("verify").stdout.splitlines()
    assert len(listed) == 3
    assert listed[0].startswith(first)
    assert "superseded by" in listed[0]


@pytest.mark.rule("PMK-CRT-004")
def test_a_forged_certificate_with_a_right_id_is_refused(lab, run):
    run("certify", lab.write("a", lab.fresh(1)), "--model", lab.model(), "--out", "c", exits=1)
    forged = json.loads(Path("c").read_text()) | {"verdict": "SAME-PRODUCER"}
    lab.edit("c", **forged | {"certificate_id": content_id("pmk-c", forged, "certificate_id")})
    assert "does not say" in run("verify", "c", exits=2).stderr


def test_a_comparison_is_certified_too(lab, run):
    sides = lab.write("a", lab.fresh()), lab.write("b", lab.fresh(rho=1))
    done = run("compare", *sides, "--rulings", "s", "--json", exits=1)
    ruling_id = json.loads(done.stdout)["ruling_id"]
    line = run("certify", "--ruling", ruling_id, "--rulings", "s", "--out", "c", exits=1).stdout
    assert "over 180 items in 30 clusters DOES NOT HOLD" in line
    assert run("verify", "c", "--rulings", "s", exits=1).stdout == line


def test_certify_neither_overwrites_the_store_nor_ignores_an_option(lab, run):
    scoring = lab.write("a", lab.fresh()), "--model", lab.model()
    ruling_id = json.loads(run("score", *scoring, "--json").stdout)["ruling_id"]
    run("certify", "--ruling", ruling_id, "--out", "./punchmark-rulings.jsonl", exits=2)
    run("certify", "--ruling", ruling_id, "--rho-target", 0.01, exits=2)
    run("certify", "--ruling", ruling_id)
