"""The tables that application teams have: other names, other shapes, and several files.

The files in data/tables named ragas were written by Ragas against a mock judge.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import run

import limen
from limen import LimenError
from limen.table.draws import OPTIONAL

pytestmark = pytest.mark.usefixtures("apart")
DATA = Path(__file__).parent / "data" / "tables"
A, B = [1, 1, 1, 0] * 3, [0, 1, 0, 0] * 3
BOTH = {("a", "default"): (12, 1, 0.75), ("b", "default"): (12, 1, 0.25)}


def write(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(rows, str):
        path.write_text(rows, "utf-8")
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".parquet":
        pl.DataFrame(rows).write_parquet(path)
    else:
        pl.DataFrame(rows).write_csv(path)
    return name


def one(values, item="id", grade="correct", **rest):
    return [{item: at, grade: value, **rest} for at, value in enumerate(values)]


def two(model="model", **names):
    return one(A, **names, **{model: "a"}) + one(B, **names, **{model: "b"})


def summary(draws):
    """By model and task: items, draws for each, and the mean."""
    value = pl.coalesce(name for name in ("verdict", "score") if draws.has(name))
    found = draws.frame.group_by("model", "task").agg(
        pl.col("item_id").n_unique(), pl.col("draw_id").n_unique(), value.mean().round(4)
    )
    return {(model, task): tuple(rest) for model, task, *rest in found.rows()}


def read(inputs, **options):
    return summary(limen.load(inputs, **options))


def said(inputs, **options):
    account = limen.load(inputs, **options).account
    return " ".join((*account.notes, *account.warnings))


def refusal(inputs, **options):
    with pytest.raises(LimenError) as error:
        limen.load(inputs, **options)
    return error.value.told


def following(message, flags, *inputs):
    """What is read with the flags that the message gives."""
    assert flags in message
    result = run("table", *inputs, *shlex.split(flags), "--out", ".followed.csv")
    assert result.exit_code == 0, result.exception
    return read(".followed.csv")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize(
    ("model", "item", "grade"),
    [
        ("model_name", "example_id", "is_correct"),
        ("System", "Question ID", "Passed"),
        ("modelId", "idx", "exact_match"),
        ("llm", "ticket_id", "accuracy"),
        ("model", "id", "goodness"),
    ],
)
def test_obvious_columns_need_no_flag(suffix, model, item, grade):
    path = write(f"in/t.{suffix}", two(model, item=item, grade=grade))
    assert read(path) == BOTH
    assert f"{item} as item_id" in said(path)
    if grade != "goodness":
        assert read("in") == BOTH


def test_a_question_stands_for_its_item_and_may_be_asked_twice():
    questions = [f"{'Think hard. ' * 9}What is {n} squared?" for n in (*range(11), 0)]
    rows = [{"question": questions[row.pop("id")], **row} for row in two()]
    draws = limen.load(write("t.csv", rows))
    assert summary(draws) == BOTH
    assert draws.frame["item_name"].str.starts_with("Think hard.").all()


def test_several_readings_name_their_flags():
    rows = [row | {"f1": 0.5, "bleu": row.pop("correct") / 2} for row in two()]
    path = write("t.csv", rows)
    assert following(refusal(path), "--metric f1", path)["a", "default"] == (12, 1, 0.5)
    rows = [row | {"doc_id": row["question_id"] // 2} for row in two(item="question_id")]
    assert following(refusal(write(path, rows)), "--column item_id=question_id", path) == BOTH


def test_rows_in_one_order_can_be_paired():
    path = write("t.csv", [{"model": row["model"], "correct": row["correct"]} for row in two()])
    assert following(refusal(path), "--column item_id=@row", path) == BOTH


@pytest.mark.parametrize("names", [{}, {"item": "item_id", "grade": "verdict"}])
@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("dataset", "xy", {("m", "x"): (12, 1, 0.75), ("m", "y"): (12, 1, 0.25)}),
        ("subject", "xy", {("m", "x"): (12, 1, 0.75), ("m", "y"): (12, 1, 0.25)}),
        ("metric", "xy", {("m", "x"): (12, 1, 0.75), ("m", "y"): (12, 1, 0.25)}),
        ("turn", (1, 2), {("m", "default"): (24, 1, 0.5)}),
        ("epoch", (1, 2), {("m", "default"): (12, 2, 0.5)}),
        ("run_id", "xy", {("m", "default"): (12, 2, 0.5)}),
        ("date", ("2026-01-01", "2026-01-02"), {("m", "default"): (12, 2, 0.5)}),
        (
            "temperature",
            (0, 1),
            {
                ("m [temperature=0]", "default"): (12, 1, 0.75),
                ("m [temperature=1]", "default"): (12, 1, 0.25),
            },
        ),
        (
            "judge",
            "xy",
            {("m", "default [judge=x]"): (12, 1, 0.75), ("m", "default [judge=y]"): (12, 1, 0.25)},
        ),
    ],
)
def test_a_column_explains_why_an_item_repeats(names, column, values, expected):
    halves = [
        one(v, **names, model="m", **{column: own}) for v, own in zip((A, B), values, strict=True)
    ]
    assert read(write("t.csv", halves[0] + halves[1])) == expected
    assert read([write(f"run{at}.csv", half) for at, half in enumerate(halves)]) == expected


def test_a_setting_can_be_declared_harmless_and_a_metric_chosen():
    path = write("t.csv", one(A, model="m", temp=0) + one(B, model="m", temp=1))
    assert following(said(path), "--ignore-setting temp", path) == {("m", "default"): (12, 2, 0.5)}
    write(
        path,
        one(A, grade="value", model="m", metric="x") + one(B, grade="value", model="m", metric="y"),
    )
    assert read(path, metric="y") == {("m", "default"): (12, 1, 0.25)}


def test_a_run_number_does_not_hide_a_setting():
    rows = [
        r for n in range(4) for r in one(A if n % 2 else B, model="m", run=n, temperature=n // 2)
    ]
    assert set(read(write("t.csv", rows)).values()) == {(12, 2, 0.5)}


def test_a_column_of_unknown_meaning_is_asked_about():
    path = write("t.csv", one(A, model="m", flavour="x") + one(B, model="m", flavour="y"))
    told = refusal(path)
    assert following(told, "--column task=flavour", path)["m", "x"] == (12, 1, 0.75)
    assert following(told, "--column model=model+flavour", path)["m/y", "default"] == (12, 1, 0.25)
    assert following(told, "--column draw_id=flavour", path)["m", "default"] == (12, 2, 0.5)
    assert following(told, "--column item_id=id+flavour", path)["m", "default"] == (24, 1, 0.5)


def test_what_each_draw_happens_to_have_explains_nothing():
    rows = [r | {"cut": (r["id"] + n) % 3 == 0} for n in range(6) for r in one(A, model="m")]
    assert read(write("t.csv", rows)) == {("m", "default"): (12, 6, 0.75)}


def asking(word, values, **rest):
    return [row | {"question": f"Say {word}{row['id']}."} for row in one(values, **rest)]


def test_ids_that_restart_with_other_questions_are_no_runs():
    path = write("t.csv", asking("x", A, model="m") + asking("y", B, model="m"))
    assert following(refusal(path), "--column draw_id=@row", path)["m", "default"] == (12, 2, 0.5)


def test_copied_rows_count_once_and_honest_reruns_do_not():
    exact = {"item": "item_id", "grade": "verdict"}
    path = write("t.csv", two(**exact) * 3)
    assert read(path) == BOTH
    assert following(said(path), "--column draw_id=@row", path)["a", "default"] == (12, 3, 0.75)
    write(path, two(**exact) + one(A, **exact, model="a") + one([1, *B[1:]], **exact, model="b"))
    assert {runs for _, runs, _ in read(path).values()} == {2}
    assert "rows of a in t.csv are copies" in said(path)


def test_a_combined_table_beside_its_parts_counts_once():
    for name, rows in (("all", two()), ("a", two()[:12]), ("b", two()[12:])):
        write(f"in/{name}.csv", rows)
    assert read("in") == BOTH


@pytest.mark.parametrize("names", [{}, {"item": "item_id", "grade": "verdict"}])
@pytest.mark.parametrize("form", ["in/{}.csv", "in/{}/results.jsonl", "in/results_{}.csv"])
def test_files_and_folders_name_the_models(names, form):
    a, b = (write(form.format(m), one(v, **names)) for m, v in (("a", A), ("b", B)))
    assert read("in") == BOTH
    assert "names the model: a, b" in said("in")
    assert read([f"b={a}", f"a={b}"])["b", "default"] == (12, 1, 0.75)
    assert read(a, model_name="x") == {("x", "default"): (12, 1, 0.75)}


def test_numbered_runs_are_repeats_and_numbered_models_are_not():
    for folder, form in (("r", "run{}.csv"), ("m", "model{}.csv"), ("f", "model{}/out.csv")):
        for at, values in enumerate((A, B), 1):
            write(f"{folder}/{form.format(at)}", one(values))
    assert list(read("r").values()) == [(12, 2, 0.5)]
    assert (
        {model for model, _ in read("m")}
        == {model for model, _ in read("f")}
        == {"model1", "model2"}
    )


def test_two_models_may_have_the_same_bytes():
    assert len(read([write(f"{model}.csv", one(A)) for model in "ab"])) == 2


GRID = {(m, t): (12, 1, mean) for m, mean in (("a", 0.75), ("b", 0.25)) for t in ("sums", "words")}


@pytest.mark.parametrize("form", ["{m}/{t}", "{t}/{m}", "{m}_{t}", "{t}-{m}", "{m}/{t}/results"])
def test_the_items_show_which_level_is_the_task(form):
    for m, t in GRID:
        write(f"in/{form.format(m=m, t=t)}.csv", asking(t, A if m == "a" else B))
    assert read("in") == GRID


def test_a_grid_that_shows_nothing_is_asked_about():
    for m, t in GRID:
        write(f"in/{m}/{t}.csv", one(A if m == "a" else B))
    assert following(refusal("in"), "--column model=@folder --column task=@file", "in") == GRID
    Path("in/a").rename("in/gpt-4o")
    assert read("in")["gpt-4o", "sums"] == (12, 1, 0.75)


def test_a_file_for_each_task():
    write("in/sums.csv", two()), write("in/words.csv", two()[::-1])
    assert read("in") == GRID
    assert {task for _, task in following(said("in"), "--column task=@none", "in")} == {"default"}


def test_exact_tables_stay_runs_unless_their_questions_differ():
    exact = {"item": "item_id", "grade": "verdict", "model": "m"}
    paths = [write(f"{day}.csv", one(v, **exact)) for day, v in (("monday", A), ("friday", B))]
    assert read(paths) == {("m", "default"): (12, 2, 0.5)}
    assert following(said(paths), "--column task=@file", *paths)["m", "monday"] == (12, 1, 0.75)
    for at, (word, values) in enumerate((("x", A), ("y", B))):
        write(
            f"in/run{at}.csv",
            [r | {"prompt": f"Say {word}{r['item_id']}"} for r in one(values, **exact)],
        )
    assert set(read("in")) == {("m", "default"), ("m", "default [data=2]")}


def test_a_template_round_the_question_makes_no_other_task():
    write("in/a.csv", [row | {"prompt": f"Say x{row['id']}"} for row in one(A)])
    write("in/b.csv", [row | {"prompt": f"[INST] Be brief. Say x{row['id']}"} for row in one(B)])
    assert read("in") == BOTH


def test_one_model_in_files_of_unlike_names_is_two_systems():
    for name, values in (("cot", A), ("direct", B)):
        write(f"in/{name}.csv", asking("x", values, model="m"))
    assert read("in")["m [file=cot]", "default"] == (12, 1, 0.75)
    assert following(said("in"), "--ignore-setting file", "in") == {("m", "default"): (12, 2, 0.5)}


def wide(first, second, **rest):
    return [
        {"id": at, first: a, second: b, **rest} for at, (a, b) in enumerate(zip(A, B, strict=True))
    ]


@pytest.mark.parametrize("form", ["{}", "{}_correct", "score.{}"])
def test_a_column_for_each_model(form):
    rows = wide(form.format("gpt-4o"), form.format("ours"), difficulty=3, average=0.5)
    expected = {("gpt-4o", "default"): (12, 1, 0.75), ("ours", "default"): (12, 1, 0.25)}
    assert read(Path(write("in/t.csv", rows)).parent) == read(pd.DataFrame(rows)) == expected


def test_no_model_of_a_wide_table_is_lost_to_bad_cells():
    path = write("t.csv", "id,gpt-4o,claude,ours\n1,1,,0\n2,0,,oops\n \n3,1,,1\nTotal,2,0,1\n")
    found = following(refusal(path), "--missing oops", path)
    assert {model: mean for (model, _), (*_, mean) in found.items()} == {
        "gpt-4o": 0.6667,
        "claude": None,
        "ours": 0.5,
    }


def test_a_refusal_is_incorrect_only_among_correct_answers():
    path = write(
        "m.csv", one(["Correct Answer", "Incorrect Answer", "Refusal", "Refusal"], grade="label")
    )
    assert read(path) == {("m", "default"): (4, 1, 0.25)}
    assert "--score-word Refusal=" in refusal(write(path, one(["pass", "Refusal"], grade="label")))


def test_a_column_for_each_metric_is_no_column_for_each_model():
    assert "Choose one" in refusal(write("t.csv", wide("fluency", "coherence")))
    told = refusal(write("t.csv", wide("tone", "brevity")))
    assert following(told, "--column model=@header", "t.csv")["tone", "default"] == (12, 1, 0.75)
    assert list(following(told, "--metric tone", "t.csv").values()) == [(12, 1, 0.75)]
    assert read(write("m.csv", wide("run1", "run2"))) == {("m", "default"): (12, 2, 0.5)}


def test_scores_under_other_headers_are_not_compared():
    paths = [write(f"{m}.csv", one([0.5, 0.2], grade=g)) for m, g in (("a", "f1"), ("b", "bleu"))]
    assert set(read(paths)) == {("a", "default [metric=f1]"), ("b", "default [metric=bleu]")}


def test_a_workbook_with_titles_totals_a_summary_and_a_sheet_for_each_model():
    expected = {("alpha", "default"): (4, 1, 0.75), ("beta", "default"): (4, 1, 0.25)}
    assert read(DATA / "sheets.xlsx") == expected
    Path("cut.xlsx").write_bytes((DATA / "sheets.xlsx").read_bytes()[:900])
    assert "the spreadsheet is damaged" in refusal("cut.xlsx")


@pytest.mark.parametrize("name", ["ragas.csv", "ragas.json", "ragas.jsonl", "ragas.xlsx", "*"])
def test_ragas(name):
    Path("in").mkdir()
    for path in DATA.glob(name.replace("*", "ragas.*")):
        shutil.copy(path, "in")
    draws = limen.load("in")
    assert summary(draws) == {
        ("ragas", "faithfulness"): (4, 1, 0.6667),
        ("ragas", "exact_match"): (4, 1, 0.75),
    }
    assert draws.frame["failure_kind"].drop_nulls().to_list() == ["judge"]
    assert not draws.account.unread
    chosen = limen.load("in", metric="faithfulness")
    assert list(summary(chosen).values()) == [(4, 1, 0.6667)]
    assert chosen.frame["failure_kind"].drop_nulls().to_list() == ["judge"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_nested_fields(suffix):
    rows = [
        {
            "meta": {"model": r["model"], "id": r["id"]},
            "grades": {"correct": r["correct"], "tone": 2},
        }
        for r in two()
    ]
    write(f"in/t.{suffix}", rows)
    assert read("in") == BOTH
    assert read("in", columns={"score": "grades.tone"})["a", "default"] == (12, 1, 2)


@pytest.mark.parametrize(
    "document",
    [
        {"model": "a", "accuracy": 0.1, "results": one(A)},
        {"config": {"model_name": "a"}, "run": {"cases": one(A)}},
        {f"q{at}": {"correct": bool(value)} for at, value in enumerate(A)},
        {f"q{at}": value for at, value in enumerate(A)},
        {"id": list(range(12)), "correct": A},
    ],
)
def test_rows_inside_one_json_object(document):
    write("in/a.json", document)
    assert read("in") == {("a", "default"): (12, 1, 0.75)}


def test_a_list_for_each_model():
    assert read(write("results.json", {"a": one(A), "b": one(B)})) == BOTH


def test_percentages_and_totals():
    path = write(
        "t.csv", "model,item_id,score\nm,a,70%\nm,sum,20 %\nm,b,30%\nm,Average,40%\nTotal,,1\n"
    )
    assert read(path) == {("m", "default"): (3, 1, 0.4)}
    assert "no % sign" in refusal(write(path, "model,item_id,score\nm,a,70%\nm,b,20\n"))


def test_quotes_in_tab_separated_text():
    head = "model\titem_id\tverdict\ttext\n"
    plain = limen.load(write("t.tsv", head + 'm\t1\t1\t"To be\nm\t2\t0\tor\nm\t3\t0\tnot"\n'))
    assert plain.frame["text"].to_list() == ['"To be', "or", 'not"']
    quoted = limen.load(write("t.tsv", head + 'm\t1\t1\t"To ""be""\nor"\n'))
    assert quoted.frame["text"].to_list() == ['To "be"\nor']


def test_ids_that_pandas_made_floats():
    write("in/run1.csv", "model,item_id,verdict\nm,1,1\nm,2,1\n")
    write("in/run2.csv", "model,item_id,verdict\nm,1.0,0\nm,2.0,0\n")
    assert read("in") == {("m", "default"): (2, 2, 0.5)}
    sections = write("t.csv", "model,item_id,verdict\nm,1,1\nm,1.0,1\nm,1.1,1\n")
    assert read(sections) == {("m", "default"): (3, 1, 1)}


@pytest.mark.parametrize(("encoding", "cause"), [("cp1252", "cp1252"), ("utf-16", "is UTF-16")])
def test_another_encoding_is_named(encoding, cause):
    Path("t.csv").write_bytes("model,item_id,verdict\nmodèle,1,1\n".encode(encoding))
    assert cause in refusal("t.csv")


def test_words_and_missing_values():
    path = write("m.csv", one(["safe", "unsafe", "safe", "no idea"], grade="grade"))
    told = refusal(path).replace("unsafe=NUMBER", "unsafe=0").replace("safe=NUMBER", "safe=1")
    told = told.replace("--score-word 'no idea=NUMBER'", re.search("--missing '.*'", told)[0])
    flags = "--score-word safe=1 --score-word unsafe=0 --missing 'no idea'"
    assert following(told, flags, path) == {("m", "default"): (4, 1, 0.6667)}
    assert limen.load(".followed.csv").frame["failure_kind"].to_list() == [
        None,
        None,
        None,
        "judge",
    ]
    write(path, one([1, -1.0, 0], grade="verdict"))
    assert read(path, missing=[-1]) == {("m", "default"): (3, 1, 0.5)}


def test_a_sentinel_is_never_averaged_in_silence():
    path = write("m.csv", one([7, 9, -1], grade="score"))
    assert read(path) == {("m", "default"): (3, 1, 8)}
    assert following(said(path), "--score-word -1=-1", path) == {("m", "default"): (3, 1, 5)}
    write(path, one([1, 0, -1], grade="score"))
    assert read(path) == {("m", "default"): (3, 1, 0)}
    assert following(said(path), "--missing -1", path) == {("m", "default"): (3, 1, 0.5)}


def test_columns_that_explain_a_result():
    head = "model,item_id,verdict,cost,latency,output_tokens,human,prompt\n"
    path = write("t.csv", head + "m,1,1,$0.01,1.2s,12.0,pass,Hi\nm,2,0,,250ms,n/a,0,Ho\n")
    frame = limen.load(path).frame
    assert frame.select("cost", "latency", "output_tokens", "human").rows() == [
        (0.01, 1.2, 12, 1),
        (None, 0.25, None, 0),
    ]
    assert "prompt" not in frame
    assert limen.load(path, details=True).frame["prompt"].to_list() == ["Hi", "Ho"]


def test_such_a_name_over_other_content_does_no_harm():
    path = write(
        "t.csv", "model,item_id,score,cost,error,human\nm,1,0,low,0.5,Ann\nm,2,1,low,2,Bo\n"
    )
    assert read(path) == {("m", "default"): (2, 1, 0.5)}
    assert read(path, metric="error") == {("m", "default"): (2, 1, 1.25)}
    assert "line 2: cost 'low' is not a number" in refusal(path, columns={"cost": "cost"})


def test_errors_and_empty_responses():
    lines = ["m,1,1,Yes,retried", "m,2,0,,HTTP 503", "m,3,0,,", "m,4,0,No,AssertionError"]
    path = write("t.csv", "\n".join(["model,item_id,verdict,response,error", *lines]))
    found = limen.load(path).frame.select("verdict", "failure_kind").rows()
    assert found == [(1, None), (None, None), (0, "empty"), (0, None)]
    assert following(said(path), "--column error=@none", path) == {("m", "default"): (4, 1, 0.25)}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_an_export_with_every_column_reads_back_and_can_be_replaced(suffix):
    stored = Path(__file__).parents[1] / "gate" / "data" / "export-roles.csv"
    draws = limen.load(stored, details=True)
    assert set(OPTIONAL) - set(draws.frame.columns) == {"passage", "greedy"}  # in other fixtures
    assert draws.frame["verdict"].to_list() == [1, 0, None, 0, 0]
    for _ in range(2):
        assert run("table", stored, "--out", f"out.{suffix}").exit_code == 0
    assert limen.load(f"out.{suffix}", details=True).frame.equals(draws.frame)
    assert suffix != "csv" or Path("out.csv").read_bytes() == stored.read_bytes()


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_one_table_in_two_formats_counts_once(suffix):
    rows = [row | {"draw_id": 1} for row in two(item="item_id", grade="verdict")]
    write("in/t.csv", rows), write(f"in/t.{suffix}", rows[::-1])
    draws = limen.load("in")
    assert (summary(draws), draws.account.unread, draws.account.warnings) == (BOTH, (), ())


def test_a_guess_beside_an_exact_table_is_unread_until_it_is_named():
    write("in/t.csv", one(A, item="item_id", grade="verdict", model="a"))
    path = write("in/b.csv", one(B))
    draws = limen.load("in")
    assert (len(summary(draws)), [f.file for f in draws.account.unread]) == (1, [path])
    assert read(["in", path]) == BOTH
    assert not limen.load("in", exclude=["b.csv"]).account.unread


def test_summaries_data_sets_and_extracts_beside_guessed_tables_are_harmless():
    rows = [row | {"response": f"An answer to {row['id']}"} for row in two()]
    write("in/t.csv", rows)
    write("in/failures.csv", [row for row in rows if not row["correct"]])
    write("in/board.csv", "benchmark,a,b\nsums,0.75,0.25\n")
    write("in/runs.csv", "id,model,accuracy\n1,a,0.75\n2,b,0.25\n")
    write("in/totals.json", {"a": {"accuracy": 0.75}, "b": {"accuracy": 0.25}})
    write("in/questions.csv", "id,question,A,B,answer,label\n1,Sum?,1,2,2,1\n2,Now?,3,4,3,0\n")
    draws = limen.load("in")
    assert (summary(draws), draws.account.unread) == (BOTH, ())


def test_a_guess_that_fails_does_not_stop_the_others():
    write("in/a.csv", one(A)), write("in/b.csv", one(["good", "bad"], grade="grade"))
    (unread,) = limen.load("in").account.unread
    assert "--score-word good=NUMBER" in unread.reason


def test_nothing_read_leads_with_what_is_most_like_results():
    write("in/README.md", "# Results\n"), write("in/a_summary.csv", "category,n\nx,3\n")
    write("in/z.jsonl", one(["Paris", "Rome"], grade="response"))
    assert "in/z.jsonl: it holds responses but no scores" in refusal("in")
    write("in/zz.csv", wide("fluency", "coherence"))
    assert re.search(r"files\. in.zz\.csv: any of fluency", refusal("in"))


NAMES = [
    "id",
    "question",
    "model",
    "correct",
    "score",
    "error",
    "text",
    "run",
    "turn",
    "metric",
    "cost",
    "gpt4",
    "ours",
    "dataset",
    "x",
]
CELLS = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 0.5, 7, "", " ", "a", "pass", "Total", "5%", 2**70]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=3,
)


@given(st.lists(st.sampled_from(NAMES), unique=True), st.data())
def test_any_records_give_draws_or_one_clear_error(tmp_path_factory, names, data):
    folder = tmp_path_factory.mktemp("any")
    row = st.fixed_dictionaries(
        {"id": st.integers(0, 2), "correct": st.booleans()} | dict.fromkeys(names, CELLS)
    )
    for name in ("a.json", "b.jsonl"):
        write(folder / name, data.draw(st.lists(row, max_size=4)))
    try:
        assert limen.load(folder, details=True).frame.height
    except LimenError as error:
        assert "\0" not in error.told
