"""The report as a stored document: its bytes, its schema and its reference."""

import gzip
import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from msgspec.structs import replace
from tables import array_table, dated, random_verdicts, report, run, table

import limen
from limen.core.rules import rules_of
from limen.document.account import CutShort
from limen.table.draws import Draws

ROOT = Path(__file__).resolve().parents[2]
ROWS = dated(pl.concat([array_table(random_verdicts(s, 3, 70), f"t{s}") for s in range(2)]))
ROWS = ROWS.with_columns(label_half=(pl.col("item_id") < "i0035").cast(pl.String))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A report in which every kind of record appears."""
    swapped = (pl.col("model") == "a") & (pl.col("draw_id") > 3)
    text = pl.when(swapped).then(pl.lit("Sure! It is ")).otherwise(pl.lit("The answer: "))
    grouped = ROWS.with_columns(task_group=pl.lit("g"), text=text + pl.col("item_id"))
    odd = [table("solo", a="10 1"), table("holes", a="1e 11 10", b="00 01")]
    odd.append(table("fell", a="11111110 " * 60, b="11111111 " * 60))
    blank = table("blank", a="1 " * 20, b="0 " * 20)
    odd.append(blank.with_columns(failure_kind=pl.lit("empty")))
    unread = tmp_path_factory.mktemp("unread") / "empty.csv"
    unread.touch()
    draws = limen.load([grouped.with_columns(cost=0.01), *odd, unread])
    account = replace(draws.account, cut_short=(CutShort("a", "solo"),))
    return report(Draws(draws.frame, account, draws.grading), stratify_by=["half"])


def nodes(tree):
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)


def test_the_reference_and_a_real_report_name_the_same_fields(full, tmp_path):
    page = (ROOT / "docs/reference.md").read_text().split("### Provenance")[0]
    tables = {
        section.split()[0]: dict(re.findall(r"^\| `(\w+)` \| (.*?) \| \S", section, re.MULTILINE))
        for section in page.split("### ")[1:]
    }
    seen = set()

    def walk(record, node):
        assert node.keys() == tables[record].keys(), record
        seen.add(record)
        for name, kind in tables[record].items():
            if (link := re.search(r"\[(\w+)\]", kind)) and (value := node[name]):
                many = (
                    value.values() if "map of" in kind else value if "list of" in kind else [value]
                )
                for child in many:
                    walk(link[1], child)

    walk("ReportDocument", full)
    assert seen == tables.keys()


def test_the_reference_page_is_current():
    assert (ROOT / "docs/reference.md").read_text() == run("spec", "reference").output


def test_the_schema_accepts_a_report_and_nothing_less(full):
    validator = jsonschema.Draft202012Validator(json.loads(run("spec", "schema").output))
    tree = json.loads(report(table(a="10 11", b="00 01")).to_json())
    validator.validate(tree)
    tree["rulings"]["pair"][0]["claim"]["verdict"] = "MAYBE"
    assert not validator.is_valid(tree)


@pytest.mark.rule("LMN-EMIT-001")
def test_order_format_split_and_threads_change_no_byte(tmp_path):
    shuffled = ROWS.sample(fraction=1, shuffle=True, seed=1)
    shuffled[:500].write_parquet(tmp_path / "a.parquet")
    shuffled[500:900].write_ndjson(tmp_path / "b.jsonl")
    (tmp_path / "c.tsv.gz").write_bytes(
        gzip.compress(shuffled[900:].write_csv(separator="\t").encode())
    )
    expected = limen.build_report(ROWS).to_json()
    with ThreadPoolExecutor(3) as pool:
        assert limen.build_report(tmp_path, executor=pool).to_json() == expected
    assert expected.decode() == json.dumps(json.loads(expected), sort_keys=True, indent=2) + "\n"


def test_the_dataset_digest_is_the_hash_of_the_rows_as_json():
    rows = [
        ["m\u00e9", "t", '"7"', "0", 1, "0.1", "2026-01-01", "v\\1", None, [["a", "\U0001f600"]]],
        ["m\u00e9", "t", "007", "0", 0, "1e-07", None, None, "x"],
        ["m\u00e9", "t", "007", "1", None, None, None, None, None],
    ]
    names = "model task item_id draw_id verdict score collected_at model_version raw_sha256"
    frame = pl.DataFrame([row[:9] for row in rows], names.split(), orient="row")
    frame = frame.with_columns(label_a=pl.Series(["\U0001f600", None, None]))
    lines = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    assert report(frame)["dataset_digest"] == "sha256:" + hashlib.sha256(lines.encode()).hexdigest()


@pytest.mark.rule("LMN-EMIT-002", "LMN-EMIT-005")
def test_rates_carry_their_counts_and_the_scope_is_there(full):
    rates = [node for node in nodes(full) if "rate" in node]
    assert len(rates) > 100
    for one in rates:
        whole = one["denominator"]
        assert one["rate"] == (round(one["count"] / whole, 6) if whole else None)
    assert "NO_MODEL_QUALITY_CLAIM" in [limit["code"] for limit in full["scope"]["does_not_show"]]


@pytest.mark.rule("LMN-EMIT-003")
def test_the_rulings_version_seeds_the_resampling():
    def null(version):
        task = limen.build_report(ROWS, rulings_version=version)["rulings"]["task"][0]
        assert task["ruling_id"] == f"LIMEN-{version}-TASK-0001"
        return task["stable_only"]["mitigations"]["selection_null"]["null"]

    assert null("one") == null("one") != null("two")


@pytest.mark.rule("LMN-EMIT-011")
def test_file_names_go_only_in_the_provenance(tmp_path):
    ROWS.write_csv(tmp_path / "private-name.csv")
    printed = run("report", tmp_path / "private-name.csv", "--out", tmp_path / "out", "--json")
    assert printed.stdout == (tmp_path / "out/report.json").read_text()
    assert "private-name" not in printed.stdout
    provenance = json.loads((tmp_path / "out/provenance.json").read_text())
    assert provenance["inputs"][0]["path"].endswith("private-name.csv")
    assert provenance["report_hash"] == json.loads(printed.stdout)["content_hash"]


@pytest.mark.parametrize("tool", ["limen", "punchmark"])
def test_every_active_rule_has_a_test(tool):
    source = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    marked = "".join(re.findall(r"mark\.rule\(([^)]*)\)", source))
    rules = rules_of(tool)
    assert [r.id for r in rules if not r.superseded_by and f'"{r.id}"' not in marked] == []
    assert {r.superseded_by for r in rules} - {None} <= {r.id for r in rules}


@pytest.mark.parametrize("twin", ["B\u00e9ta", "be\u0301ta", "b\u00e9ta.", "\uff42\u00e9ta"])
def test_a_name_typed_two_ways_is_pointed_out(twin):
    assert not report(table(**{"b\u00e9ta": "10", "beta": "01"})).account.warnings
    assert "spell them alike" in " ".join(
        str(report(table(**{"b\u00e9ta": "10", twin: "01"}))).split()
    )
