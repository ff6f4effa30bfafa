import msgspec
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.compare_data import as_draws, changed, toy_run
from limen.api.comparing import compare
from limen.core.canonical import dumps
from limen.core.errors import LimenError
from limen.core.streams import Stream

STEADY = {"items": 400, "draws": 2, "repeat": 0.9, "words": 8}


def ruled(reference, suspect, **options):
    return compare(as_draws(reference), as_draws(suspect), **options)


def codes(ruling):
    return [reason.split(":")[0] for reason in ruling.reasons]


def saying(run, texts):
    return run.with_columns(text=pl.Series(texts, dtype=pl.String))


def named(run, model, task="toy"):
    return run.with_columns(model=pl.lit(model), task=pl.lit(task))


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 3), (4, 4), (20, 9)])
def test_a_rerun_is_the_same_producer_and_another_style_is_not(a, b):
    reference = toy_run(1, 60, a)
    reruns = [ruled(reference, toy_run(seed, 60, b)).verdict for seed in (2, 4, 5)]
    assert sorted(reruns)[:2] == ["SAME-PRODUCER"] * 2  # one in 25 is a near miss
    assert "SUBSTITUTED" not in reruns
    assert ruled(reference, toy_run(2, 60, b, style=1)).verdict == "SUBSTITUTED"


def test_line_endings_and_outer_space_are_the_files_and_not_the_producers():
    lines = pl.col("text").str.replace_all(" ", "\n")
    reference, suspect = (toy_run(seed, **STEADY).with_columns(lines) for seed in (1, 2))
    saved = suspect.with_columns(pl.col("text").str.replace_all("\n", "\r\n") + "\r\n")
    assert ruled(reference, saved).changed_share == ruled(reference, suspect).changed_share < 0.05


def test_long_responses_that_only_grew_longer_are_caught():
    assert (
        ruled(toy_run(1, 80, 2, words=300), toy_run(2, 80, 2, words=900)).verdict == "SUBSTITUTED"
    )


@pytest.mark.rule("PMK-CMP-009")
def test_false_alarms_keep_their_rate_only_because_clusters_move_whole():
    design = {"items": 60, "draws": 1, "words": 8, "cluster_size": 6}
    kept = ignored = 0
    for trial in range(60):
        sides = [toy_run((side, trial), **design) for side in "ab"]
        kept += ruled(*sides, far=0.1, seed=trial).verdict == "SUBSTITUTED"
        if trial < 10:
            loose = (side.drop("cluster") for side in sides)
            ignored += ruled(*loose, far=0.1).verdict == "SUBSTITUTED"
    assert 1 <= kept <= 12  # 6 are expected
    assert ignored >= 8


@pytest.mark.rule("PMK-CMP-009")
def test_a_few_items_rewritten_with_nothing_in_common_are_caught():
    suspect = toy_run(2, **STEADY)
    noise = suspect["item_id"].map_elements(lambda item: Stream(item).octets(20).tobytes().hex())
    ruling = ruled(toy_run(1, **STEADY), changed(suspect, 0.05, 0, noise), tolerance=0)
    assert ruling.verdict == "SUBSTITUTED"


@pytest.mark.rule("PMK-CMP-011")
@pytest.mark.parametrize(
    ("share", "tolerance", "verdict"),
    [
        (0.03, 0.05, "SAME-PRODUCER"),
        (0.03, 0, "SUBSTITUTED"),
        (0.06, 0.05, "UNDETERMINED"),
        (0.2, 0.05, "SUBSTITUTED"),
        (0.2, 0.3, "SAME-PRODUCER"),
    ],
)
def test_the_tolerance_absorbs_a_small_real_change(share, tolerance, verdict):
    design = STEADY | {"repeat": 1}
    suspect = changed(toy_run(2, **design), share, 0, toy_run(3, style=2, **design)["text"])
    ruling = ruled(toy_run(1, **design), suspect, tolerance=tolerance)
    assert ruling.verdict == verdict
    assert ruling.pairs[0].p_any_change <= 0.01
    assert ruling.changed_share == pytest.approx(share)
    assert ruling.changed_share_ci95.lo < share < ruling.changed_share_ci95.hi


@pytest.mark.rule("PMK-CMP-011")
def test_the_tolerance_costs_nothing_where_responses_never_repeat():
    sides = toy_run(1, 12, 2), toy_run(2, 12, 2, style=1)
    loose, strict = (ruled(*sides, tolerance=tolerance) for tolerance in (0.5, 0))
    assert loose.p_value == strict.p_value
    assert loose.changed_share is None


@pytest.mark.rule("PMK-CMP-010")
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "unusable_text"),
        (" \n", "unusable_text"),
        ("Error: 429 Too Many Requests", "unusable_text"),
        ("Der Dienst ist derzeit nicht erreichbar.", "one_message"),
    ],
)
def test_two_sides_of_failures_are_not_one_producer(text, code):
    broken = saying(toy_run(1, 50, 2), [text] * 100)
    ruling = ruled(broken, broken)
    assert ruling.verdict == "UNDETERMINED"
    assert code in codes(ruling)


@pytest.mark.rule("PMK-CMP-010")
@pytest.mark.parametrize(("share", "verdict"), [(0.03, "SAME-PRODUCER"), (0.4, "UNDETERMINED")])
def test_failed_requests_are_counted_and_are_no_change(share, verdict):
    suspect = changed(toy_run(2, 100, 2), share, 0, pl.lit("503 Service Unavailable"))
    ruling = ruled(toy_run(1, 100, 2), suspect)
    assert ruling.verdict == verdict
    assert ruling.pairs[0].suspect.unusable.rate == share


@pytest.mark.rule("PMK-CMP-010")
def test_items_with_other_prompts_are_neither_a_change_nor_a_pass():
    reference = toy_run(1, 100, 2).with_columns(prompt_sha256="item_id")
    moved = pl.col("item_id") < "q000040"
    suspect = toy_run(2, 100, 2).with_columns(
        prompt_sha256=pl.when(moved).then(pl.lit("new")).otherwise("item_id"),
        text=pl.when(moved).then(toy_run(3, 100, 2, style=3)["text"]).otherwise("text"),
    )
    ruling = ruled(reference, suspect)
    assert (ruling.verdict, codes(ruling)) == ("UNDETERMINED", ["prompts_differ"])
    assert (ruling.pairs[0].n_items, ruling.pairs[0].n_prompts_differ) == (60, 40)


@pytest.mark.rule("PMK-CMP-010")
@pytest.mark.parametrize("draws", [1, 2])
def test_shuffled_prompts_do_not_pass_even_when_no_prompt_is_recorded(draws):
    suspect = toy_run(2, 100, draws)
    ruling = ruled(toy_run(1, 100, draws), saying(suspect, suspect["text"].reverse()))
    assert ruling.verdict != "SAME-PRODUCER"


@pytest.mark.rule("PMK-CMP-010")
def test_power_decides_whether_few_items_are_enough():
    assert codes(ruled(toy_run(1, 15), toy_run(2, 15))) == []
    assert codes(ruled(toy_run(1, 4, 2), toy_run(2, 4, 2))) == ["low_power"]
    few = (toy_run(seed, 70, cluster_size=35) for seed in (1, 2))
    assert codes(ruled(*few)) == ["low_power"]
    renamed = toy_run(2, 30).with_columns(item_id="x" + pl.col("item_id"))
    assert codes(ruled(toy_run(1, 30), renamed)) == ["no_shared_items"]


@pytest.mark.rule("PMK-CMP-010")
def test_one_letter_answers_need_a_second_draw_unless_they_agree():
    def letters(seed, draws):
        picks = Stream(seed).integers(4, 300).repeat(draws)
        return saying(toy_run(0, 300, draws), ["ABCD"[pick] for pick in picks])

    assert codes(ruled(letters(1, 1), letters(2, 1))) == ["one_draw"]
    assert ruled(letters(1, 1), letters(1, 1)).verdict == "SAME-PRODUCER"
    assert ruled(letters(1, 2), letters(2, 1)).verdict == "SUBSTITUTED"


@pytest.mark.rule("PMK-CMP-005")
@pytest.mark.parametrize(
    ("design", "yardstick", "form"),
    [({"items": 100, "draws": 2}, "added_word", "However {}"), (STEADY, "any_rewrite", "{}.")],
)
def test_the_stated_smallest_change_is_caught(design, yardstick, form):
    pair = ruled(toy_run("a", **design), toy_run("b", **design)).pairs[0]
    assert (pair.verdict, pair.rho_min_of) == ("SAME-PRODUCER", yardstick)
    assert pair.rho_min <= 0.3
    caught = 0
    for trial in range(5):
        reference, suspect = (toy_run((side, trial), **design) for side in "ab")
        planted = changed(suspect, pair.rho_min, trial, pl.format(form, "text"))
        caught += ruled(reference, planted).verdict == "SUBSTITUTED"
    assert caught >= 4


@pytest.mark.rule("PMK-CMP-005")
def test_a_target_finer_than_the_power_is_undetermined():
    assert codes(ruled(toy_run(1, 40, 2), toy_run(2, 40, 2), rho_target=0.02)) == ["low_power"]


@pytest.mark.rule("PMK-CMP-006")
def test_examples_are_changed_items_and_hold_text_only_on_request():
    reference = toy_run(1, **STEADY)
    suspect = changed(toy_run(2, **STEADY), 0.2, 0, pl.lit("a private reply"))
    planted = set(suspect.filter(text="a private reply")["item_id"])
    ruling = ruled(reference, suspect)
    assert len({example.item_id for example in ruling.pairs[0].examples} & planted) == 3
    assert b"private" not in dumps(ruling)
    assert b"private" in dumps(ruled(reference, suspect, with_text=True))


@pytest.mark.rule("PMK-CMP-006")
def test_the_id_follows_the_responses_and_not_their_file(tmp_path):
    reference, suspect = toy_run(1, 30, 2), toy_run(2, 30, 2)
    suspect.reverse().write_csv(tmp_path / "today.csv")
    ruling = compare(reference, suspect)
    assert dumps(compare(reference, tmp_path / "today.csv")) == dumps(ruling)
    respelled = suspect.with_columns(pl.col("text").str.replace("a", "A"))
    hashes = (r.pairs[0].suspect.responses_sha256 for r in (ruling, compare(reference, respelled)))
    assert len(set(hashes)) == 2


@pytest.mark.rule("PMK-CMP-001")
def test_lone_names_need_not_match_and_several_pair_by_name():
    lone = ruled(named(toy_run(1, 40, 2), "old", "dev"), named(toy_run(2, 40, 2), "new", "test"))
    assert lone.verdict == "SAME-PRODUCER"
    before = pl.concat(named(toy_run(name, 40, 2), name) for name in "abc")
    after = pl.concat([named(toy_run(1, 40, 2), "a"), named(toy_run(2, 40, 2, style=2), "b")])
    ruling = ruled(before, after)
    assert [(p.suspect.model, p.verdict, p.far) for p in ruling.pairs] == [
        ("a", "SAME-PRODUCER", 0.005),
        ("b", "SUBSTITUTED", 0.005),
    ]
    assert (ruling.verdict, ruling.p_value) == ("SUBSTITUTED", 2 * ruling.pairs[1].p_value)


@pytest.mark.rule("PMK-CMP-001")
def test_a_suspect_task_without_a_partner_is_no_pass():
    suspect = pl.concat(named(toy_run(task, 40, 2), "a", task) for task in ("sums", "poems"))
    reference = named(toy_run(1, 40, 2), "a", "sums")
    assert codes(ruled(reference, suspect)) == ["unpaired"]
    assert ruled(reference, suspect, suspect_task="sums").verdict == "SAME-PRODUCER"


def test_both_sides_can_come_from_one_table():
    table = pl.concat([toy_run(1, 40, model="m-march"), toy_run(2, 40, style=2, model="m-june")])
    assert compare(table, reference_model="march", suspect_model="JUNE").verdict == "SUBSTITUTED"
    halves = {"reference_draws": [0, 1], "suspect_draws": "2,3"}
    assert compare(table.filter(model="m-june"), **halves).verdict == "SAME-PRODUCER"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "same responses are on both sides"),
        ({"reference_model": "m-"}, "more than one model.*m-june, m-march"),
        ({"suspect_task": "sums"}, "names no task of the suspect"),
        ({"reference_draws": [7]}, "no draw '7'"),
        ({"far": float("nan")}, "`far` must be"),
        ({"tolerance": 1}, "`tolerance` must be"),
        ({"rho_target": 0}, "`rho_target` must be"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(options, message):
    table = pl.concat(toy_run(1, 5, model=name) for name in ("m-march", "m-june"))
    with pytest.raises(LimenError, match=message):
        compare(table, **options)


RESPONSES = st.lists(
    st.lists(st.sampled_from([None, "", "A", "B", "é語😀", "word " * 300]), min_size=1, max_size=3),
    min_size=1,
    max_size=6,
)


@given(RESPONSES, RESPONSES)
def test_any_small_ragged_input_gives_a_well_formed_ruling(reference, suspect):
    def table(items):
        rows = [(str(i), str(d), t) for i, texts in enumerate(items) for d, t in enumerate(texts)]
        rows.append(("last", "0", "a side needs some text"))
        schema = dict.fromkeys(("item_id", "draw_id", "text"), pl.String)
        return named(pl.DataFrame(rows, schema, orient="row"), "m")

    ruling = ruled(table(reference), table(suspect))
    assert ruling.verdict != "SAME-PRODUCER" or ruling.rho_min
    assert bool(ruling.reasons) == (ruling.verdict == "UNDETERMINED")
    assert msgspec.json.decode(dumps(ruling), type=type(ruling)) == ruling
