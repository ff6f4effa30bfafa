"""What `limen watch` prints, writes and exits with."""

import json
from datetime import date
from pathlib import Path

import msgspec
import polars as pl
import pytest
from pages.made import HOSTILE, Parsed, flat
from tables import run
from watch.series import nights, probes

import limen
from limen.core.canonical import dumps
from limen.document.watch import WatchDocument

NIGHTLY = Path(__file__).parents[2] / "examples/nightly.csv"


@pytest.mark.rule("LMN-WCH-003")
@pytest.mark.parametrize(
    ("flags", "exit_code", "told"),
    [
        ("", 1, "CHANGED: 2 changes; the latest, on 2026-03-16, is a recovery."),
        ("--since 2026-03-16", 1, "CHANGED: 1 change since 2026-03-16"),
        ("--since 2026-03-17", 0, "STEADY: no change since 2026-03-17. EARLIER On 2026-03-11"),
        ("--since 2026-03-22", 2, "The last run is from 2026-03-21"),
        ("--since 12h", 2, "The last run is from 2026-03-21"),
        ("--since 9999w", 1, "CHANGED: 2 changes"),
        ("--since soon", 2, "Write it as 2026-03-01"),
        ("--far 2", 2, "--far must be"),
    ],
)
def test_the_exit_code_follows_the_changes_since_a_date(flags, exit_code, told):
    done = run("watch", NIGHTLY, *flags.split())
    assert done.exit_code == exit_code
    assert told in flat(done.output)


def test_a_change_that_showed_late_still_fails_the_night_that_it_showed():
    rows = nights((25, 0), (10, -0.05))
    (change,) = limen.watch(rows).changes
    assert change.began < change.detected
    assert limen.watch(rows, since=date.fromisoformat(change.detected[:10])).exit_code == 1


def test_a_date_needs_dated_runs():
    with pytest.raises(limen.LimenError, match="needs dates"):
        limen.watch(nights((4, 0)).drop("collected_at"), since="2026-01-01")


def test_a_night_that_could_not_be_read_is_no_pass():
    Path("logs").mkdir()
    nights((6, 0)).write_csv("logs/nights.csv")
    assert run("watch", "logs").exit_code == 0
    Path("logs/last.csv").write_text("")
    assert run("watch", "logs").exit_code == 2


def test_the_json_is_the_file_and_holds_text_only_on_request():
    printed = run("watch", NIGHTLY, "--json").stdout
    assert printed == Path("limen-watch/watch.json").read_text("utf-8")
    first = json.loads(printed)["changes"][0]
    assert [first[key] for key in ("model", "task", "began", "signals")] == [
        *("acme-8b", "products", "2026-03-11T00:00:00Z"),
        ["score", "answer", "length"],
    ]
    for flags in (), ("--with-text",):
        assert "Sure!" in run("watch", NIGHTLY, *flags).stdout
        assert {"Sure!" in path.read_text("utf-8") for path in Path("limen-watch").iterdir()} == {
            bool(flags)
        }


def test_a_warning_on_the_input_is_shown():
    rows = probes("AAA", draws=2).drop("draw_id")
    pl.concat([rows, rows.filter(collected_at="2026-01-01")]).write_csv("twice.csv")
    assert "WARNING 120 rows in twice.csv repeat a whole run" in flat(
        run("watch", "twice.csv").stdout
    )


def test_its_own_files_are_not_read_back():
    nights((6, 0)).write_csv("nights.csv")
    assert [run("watch", ".").exit_code for _ in range(2)] == [0, 0]


def test_a_table_with_its_own_names_and_no_ids_gives_the_same_changes():
    rows = probes("AAAABBB")
    plain = rows.select(prompt=pl.format("Say {}", "item_id"), date="collected_at", response="text")
    plain.write_csv("probes.csv", separator=";")
    assert [one.began for one in limen.watch("probes.csv").changes] == ["2026-01-05T00:00:00Z"]


@pytest.mark.parametrize("text", HOSTILE)
def test_names_and_responses_stay_text(text):
    rows = probes("AAABB").with_columns(
        pl.lit(text).alias("model"),
        pl.col("text") + text,
        run_id=pl.lit(text) + pl.col("collected_at"),
        model_version=pl.lit(text) + (pl.col("draw_id") < 30).cast(str),
    )
    found = limen.watch(rows, with_text=True)
    page = Parsed(found.to_html())
    assert ("img" in page.tags, page.tags.count("script")) == (False, 1)
    assert all(line.isprintable() for line in found.summary().split("\n"))


def test_the_first_version_of_the_document_still_opens():
    stored = (Path(__file__).parent / "data/watch-v1.json").read_bytes()
    document = msgspec.json.decode(stored, type=WatchDocument)
    assert [one.recovery for one in document.changes] == [False, True]
    assert json.loads(stored).items() <= json.loads(dumps(document)).items()
