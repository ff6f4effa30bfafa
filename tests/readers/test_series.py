"""Nightly runs and daily probes, as people store them."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import limen
from limen.table.instants import DAY
from tests import logs
from tests.tables import run

pytestmark = pytest.mark.rule("LMN-INP-014")
DAYS = [f"2026-03-{day}" for day in (13, 14, 15)]
MIDNIGHTS = [int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()) for day in DAYS]
ITEMS, DRAWS = 10, 4
PROBES = pl.DataFrame(
    [
        (day, midnight, draw, f"q{item}", f"The answer to this one is {item}.")
        for day, midnight in zip(DAYS, MIDNIGHTS, strict=True)
        for draw in range(DRAWS)
        for item in range(ITEMS)
    ],
    ["date", "unix", "draw_id", "item_id", "text"],
    orient="row",
)
"""At temperature 0: every draw of an item is the same."""
DATE, UNIX = pl.col("date"), pl.col("unix")
BARE = PROBES.select("date", "item_id", "text")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(inputs, **reading):
    return limen.load(inputs, require_scores=False, series=True, **reading)


def write(rows, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rows.write_ndjson(path) if path.endswith("l") else rows.write_csv(path)
    return path


def assert_whole(draws, models=1):
    frame = draws.frame
    assert (frame["model"].n_unique(), frame["task"].n_unique()) == (models, 1)
    cells = frame.group_by("model", "item_id", day=pl.col("instant") // DAY * 86_400).len()
    assert sorted(set(cells["day"])) == MIDNIGHTS
    assert cells["len"].to_list() == [DRAWS] * ITEMS * len(DAYS) * models


TIMES = {
    "date": [DATE],
    "day": [DATE.str.to_date().dt.to_string("%d.%m.%Y").alias("Day")],
    "collected_at": [(DATE + "T02:00:00Z").alias("collected_at")],
    "timestamp": [(UNIX * 1000 + pl.int_range(pl.len())).alias("timestamp")],
    "created": [UNIX.alias("created")],
    "beside a latency": [DATE, pl.lit(45_000).alias("time")],
    "run_id": [DATE.alias("run_id")],
    "a date in run_id": [("nightly-" + DATE.str.replace_all("-", "")).alias("run_id")],
    "both": [DATE, DATE.hash().cast(pl.String).alias("run_id")],
    "a new version": [DATE, DATE.hash().alias("app_version"), DATE.hash().alias("served_model")],
}


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize("ids", [[], ["draw_id"]], ids=["no ids", "ids restart"])
@pytest.mark.parametrize("item", ["item_id", "prompt"])
def test_one_table(time, ids, item):
    rows = PROBES.select(*TIMES[time], *ids, pl.col("item_id").alias(item), "text")
    assert_whole(load(write(rows, "probes.csv")))
    assert_whole(
        load(rows.with_columns(model=pl.lit("m")).sample(fraction=1, shuffle=True, seed=1))
    )


@pytest.mark.parametrize(
    "path",
    [
        "in/{}.csv",
        "in/{}/results.jsonl",
        "in/probe_{}.csv",
        "in/{}/gpt-4o-2024-08-06.csv",
        "in/date={}/part.csv",
        "in/{}_{commit}.csv",
        "in/{nested}/r.csv",
    ],
)
@pytest.mark.parametrize("more", [[], ["draw_id", pl.lit("m").alias("model")]])
@pytest.mark.parametrize("item", ["item_id", "prompt"])
def test_a_file_for_each_night(path, more, item):
    rows = PROBES.filter(date=DAYS[0]).select(pl.col("item_id").alias(item), "text", *more)
    paths = [
        write(rows, path.format(day, commit=f"ab{day[-1]}f9e", nested=day.replace("-", "/")))
        for day in DAYS
    ]
    assert_whole(load("in"))
    assert_whole(load([*paths, paths[0]]))


def test_models_and_temperatures_stay_apart():
    for day in DAYS:
        for name in ("ours", "theirs"):
            write(BARE.filter(date=day).drop("date"), f"in/{name}_{day}.csv")
    assert_whole(load("in"), models=2)
    for name in ("temperature", "variant"):
        both = [PROBES.drop("unix").with_columns(pl.lit(t).alias(name)) for t in (0, 1)]
        assert_whole(load(pl.concat(both)), models=2)


def test_snapshots_that_are_probed_side_by_side_stay_apart():
    for name in ("gpt-4o-2024-08-06", "gpt-4o-2024-11-20"):
        write(BARE, f"in/{name}.csv")
    assert_whole(load("in"), models=2)


def test_a_date_above_the_input_is_no_time():
    assert not load(write(BARE.drop("date"), "2026-01-01/work/in/m.csv")).has("instant")


def test_scores_are_read_beside_text():
    rows = BARE.rename({"text": "response"}).with_columns(correct=True, n_words=7)
    assert load(rows).frame["verdict"].sum() == rows.height
    assert not load(rows.drop("correct").with_columns(shard=3)).has("score")


def test_run_ids_that_restart_each_day_are_taken_with_it():
    frame = load(PROBES.drop("unix").rename({"draw_id": "run_id"})).frame
    assert frame["run_id"].n_unique() == DRAWS * len(DAYS)


@pytest.mark.parametrize("name", ["run_id", "day"])
def test_runs_that_are_only_counted_have_no_time(name):
    draws = load(PROBES.select(DATE.rank("dense").alias(name), "draw_id", "item_id", "text"))
    assert draws.frame["run_id"].value_counts()["count"].to_list() == [ITEMS * DRAWS] * len(DAYS)
    assert not draws.has("instant")


def test_several_runs_a_day_may_restart_their_ids():
    hourly = PROBES.select(
        "item_id", "text", pl.col("draw_id") % 2, ts=UNIX + pl.col("draw_id") // 2
    )
    assert_whole(load(hourly))


def test_a_table_pasted_twice_counts_once():
    for pasted in (BARE, BARE.filter(date=DAYS[0]), BARE.filter(date=DAYS[2])):
        draws = load(pl.concat([BARE, pasted]))
        assert_whole(draws)
        assert "each counts once" in draws.account.warnings[0]
    assert load(pl.concat([BARE, BARE]), columns={"draw_id": "@row"}).frame.height == 2 * len(BARE)
    with pytest.raises(limen.LimenError, match="draw 2026-03-13/0 of item q0 appears twice"):
        load(pl.concat([PROBES.drop("unix")] * 2))


@pytest.mark.parametrize(
    "telling",
    [pl.int_range(pl.len()).alias("latency"), (UNIX + pl.int_range(pl.len())).alias("date")],
)
def test_a_night_appended_twice_counts_once_if_its_rows_show_it(telling):
    rows = PROBES.with_columns(telling).drop("unix", "draw_id")
    assert_whole(load(pl.concat([rows, rows.tail(ITEMS * DRAWS)])))


def test_files_that_overlap_count_once():
    write(BARE.filter(DAYS[2] > DATE), "in/2026-03-14.csv")
    write(BARE, "in/2026-03-15.csv")
    shutil.copy("in/2026-03-15.csv", "in/2026-03-16.csv")
    assert_whole(load("in"))


def test_a_sampled_night_cannot_equal_another():
    for day in DAYS:
        write(BARE.filter(date=DAYS[0]).drop("date").with_columns(temperature=1), f"in/{day}.csv")
    draws = load("in")
    assert draws.frame.height == ITEMS * DRAWS
    assert "is identical to" in draws.account.warnings[0]


def test_a_year_of_probes_and_its_export():
    days = pl.DataFrame({"created": range(MIDNIGHTS[0], MIDNIGHTS[0] + 365 * 86_400, 86_400)})
    draws = load(days.join(BARE.head(30).drop("date"), how="cross"))
    assert draws.frame.group_by("item_id").len()["len"].to_list() == [3 * 365] * ITEMS
    assert load(write(draws.frame.drop("instant"), "again.csv")).frame.equals(draws.frame)


def test_without_the_option_a_date_is_no_role():
    write(BARE.with_columns(verdict=pl.int_range(pl.len()) % 3 == 0), "m.csv")
    assert run("table", "m.csv", "--out", "out.csv").exit_code == 0
    assert "collected_at" not in Path("out.csv").read_text()


def test_a_failed_request_is_no_blank_reply():
    rows = pl.DataFrame({"item_id": ["1", "2"], "text": "", "error": ["HTTP 503", None]})
    assert load(rows).frame["text"].to_list() == [None, ""]


def nights_of(draws):
    """The draws of each run, in order of time."""
    runs = draws.frame.group_by("model", "run_id").agg(pl.len(), pl.col("instant").min())
    assert not runs["run_id"].has_nulls() and not runs["instant"].has_nulls()
    assert runs["model"].n_unique() == 1
    return runs.sort("instant")["len"].to_list()


def test_inspect_s_nights_have_one_run_id_over_tasks_and_epochs():
    for day in DAYS:

        def sample(place, day=day):
            served = {"model": f"m-{day}", "completion": "4"}
            return {"id": place % 2, "input": "q", "epoch": place // 2 + 1, "output": served}

        for task in "st":
            spec = {"created": day, "run_id": f"r{day}", "eval_id": f"{task}{day}"}
            logs.inspect(f"in/n-{day}/{task}.json", "default", task, "CICI", each=sample, **spec)
    assert nights_of(load("in")) == [8] * 3


def test_lm_eval_s_equal_nights_are_all_kept():
    for night in range(3):
        logs.lm_eval("in", "m", "t", [1, 0], second=night, texts=["a long answer " * 5] * 2)
    assert nights_of(load("in")) == [2] * 3


@pytest.mark.parametrize("appended", [False, True])
def test_promptfoo_s_lines_have_no_id_of_their_launch(appended):
    Path("in").mkdir()
    for day in DAYS:
        logs.promptfoo("p.json", {"m": [1, 0]})
        date = datetime.fromisoformat(day).strftime("%a, %d %b %Y 02:00:00 GMT")
        timed = {"metadata": {"http": {"headers": {"date": date}}}} if appended else {}
        with Path("in/all.jsonl" if appended else f"in/{day}.jsonl").open("a") as file:
            for place, row in enumerate(
                json.loads(Path("p.json").read_text())["results"]["results"] * 2
            ):
                own = {
                    "id": f"{day}-{place}",
                    "testIdx": place,
                    "response": row["response"] | timed,
                }
                print(json.dumps(row | own), file=file)
    assert nights_of(load("in")) == [4] * 3


def test_a_later_snapshot_is_the_same_model():
    for day, midnight in zip(DAYS, MIDNIGHTS, strict=True):
        choices = [{"message": {"content": "4"}}]
        body = {"object": "chat.completion", "model": f"m-{day}", "created": midnight}
        for folder, item in (("log", "id"), ("table", "data_index")):
            Path(folder).mkdir(exist_ok=True)
            line = {item: 1, "response": body | {"choices": choices}}
            Path(folder, f"{day}.jsonl").write_text(json.dumps(line))
    for folder in ("log", "table"):
        rows = load(folder).frame.select("model", "model_version").rows()
        assert rows == [("m", f"m-{day}") for day in DAYS]
