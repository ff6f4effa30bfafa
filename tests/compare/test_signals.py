"""Each part of a response is evidence by itself, and SAME-PRODUCER is earned."""

import json

import numpy as np
import polars as pl
import pytest
from compare.test_compare import STEADY, codes, named, ruled, saying
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.compare_data import as_draws, changed, toy_run
from benchmarks.compare_planted import alike_draws, with_changed_runs
from limen import build_report, compare
from limen.identity.paired.tool_calls import spelled_calls
from limen.identity.usable import refusal_mask
from limen.render.comparison import comparison_text

N = 60
ITEM = pl.col("item_id").str.tail(3).cast(int)


def letters(draws=2):
    """Answers that never change, so that only another signal can."""
    return toy_run(0, N, draws).with_columns(text=pl.lit("B"))


def noise(seed, draws=2):
    return np.random.default_rng(seed).normal(size=N * draws)


def logprobs(seed, moved=0.0, draws=2):
    usual = np.random.default_rng(0).normal(-2, 1, (N, 4))
    usual += np.random.default_rng(99).normal(0, 1, (N, 4)) * moved
    values = usual.repeat(draws, 0) + np.random.default_rng(seed).normal(0, 0.02, (N * draws, 4))
    return pl.Series(list(map(json.dumps, values.tolist())))


def calls(seed, name):
    ids = np.random.default_rng(seed).integers(10**9, size=2 * N)
    each = ({"id": f"c{one}", "function": {"name": name, "arguments": "{}"}} for one in ids)
    return pl.Series([json.dumps([one]) for one in each])


def tokens(seed, times):
    return pl.Series(np.exp(6 + 0.3 * noise(seed)) * times).cast(pl.Int64)


def ending(seed, share):
    return pl.Series(np.where(np.random.default_rng(seed).random(2 * N) < share, "length", "stop"))


SIGNALS = {
    "reasoning": lambda seed, new: {"reasoning": toy_run(seed, N, 2, style=3 * new)["text"]},
    "reasoning_length": lambda seed, new: {
        "reasoning": toy_run(seed, N, 2, words=40 - 17 * new)["text"]
    },
    "tool_calls": lambda seed, new: {"tool_calls": calls(seed, "delete" if new else "search")},
    "logprobs": lambda seed, new: {"logprobs": logprobs(seed, 0.1 * new)},
    "length": lambda seed, new: {"output_tokens": tokens(seed, 0.6 if new else 1)},
    "finish_reason": lambda seed, new: {"finish_reason": ending(seed, 0.5 if new else 0.05)},
}


@pytest.mark.rule("PMK-CMP-009")
@pytest.mark.parametrize("signal", SIGNALS)
def test_a_signal_shows_a_change_by_itself_unless_one_side_lacks_it(signal):
    reference, rerun, other = (
        letters().with_columns(**SIGNALS[signal](seed, seed == 3)) for seed in (1, 2, 3)
    )
    assert ruled(reference, rerun).verdict == "SAME-PRODUCER"
    assert signal in [one.signal for one in ruled(reference, other).pairs[0].changes]
    unlogged = ruled(reference, letters())
    assert unlogged.verdict == "SAME-PRODUCER"
    assert signal == "length" or signal in unlogged.pairs[0].not_compared


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_report_tests_each_signal_too(signal):
    runs = pl.concat(
        letters()
        .with_columns(**SIGNALS[signal](n, n == 3), verdict=1, draw_id=pl.col("draw_id") + f"{n}")
        .with_columns(pl.col("draw_id").str.reverse())
        for n in (1, 2, 3)
    )
    identity = build_report(runs).document.rulings.mt[0].identity
    assert identity.changed_draws == ("30", "31")
    assert signal in identity.changes[0].signals


def test_a_change_is_told_in_plain_words():
    reference, suspect = (letters().with_columns(reasoning=pl.lit("x" * n)) for n in (1000, 570))
    told = comparison_text(ruled(reference, suspect))
    assert "reasoning is 43% shorter (typically 570 characters, against 1,000)" in told


@pytest.mark.rule("PMK-CMP-009")
def test_all_the_signals_together_keep_one_false_alarm_rate():
    def run(seed):
        columns = SIGNALS["reasoning"](seed, 0) | {"logprobs": logprobs(seed)}
        columns |= {"output_tokens": tokens(seed, 1), "finish_reason": ending(seed, 0.3)}
        return toy_run(("text", seed), N, 2, words=6).with_columns(**columns)

    found = [ruled(run(2 * n), run(2 * n + 1), far=0.1, tolerance=0).verdict for n in range(80)]
    assert 2 <= found.count("SUBSTITUTED") <= 13  # at most 8 are expected


def test_log_probabilities_need_no_text():
    def run(*how):
        return letters(1).drop("text").with_columns(logprobs=logprobs(*how, draws=1))

    same = ruled(run(1), run(2))
    assert (same.verdict, same.pairs[0].rho_min_of) == ("SAME-PRODUCER", "lower_logprobs")
    assert codes(ruled(run(1), run(2).with_columns(pl.col("logprobs").reverse()))) == ["one_draw"]
    lower = run(2).with_columns(pl.col("logprobs").str.replace_all("-", "-1"))
    assert ruled(run(1), lower).verdict == "SUBSTITUTED"
    assert codes(ruled(run(1), letters(1))) == ["no_shared_signal"]


def test_harnesses_spell_one_call_and_one_ending_in_many_ways():
    spellings = (
        [{"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"id":1,"b":2}'}}],
        [{"function": "f", "arguments": {"b": 2, "id": 1}}],
        {"type": "tool_use", "id": "b", "name": "f", "input": {"id": 1, "b": 2}},
    )
    assert {spelled_calls(json.dumps(one)) for one in spellings} == {'f({"b": 2, "id": 1})'}
    assert spelled_calls("[]") == spelled_calls("") == ""
    sides = (letters().with_columns(finish_reason=pl.lit(word)) for word in ("stop", "end_turn"))
    assert ruled(*sides).verdict == "SAME-PRODUCER"


def test_one_token_more_in_every_count_is_the_counters_doing():
    sides = (letters().with_columns(output_tokens=count) for count in (1, 2))
    assert ruled(*sides).verdict == "SAME-PRODUCER"


@pytest.mark.parametrize("start", [0.2, 0.5])
def test_the_middle_of_a_long_response_is_read(start):
    def garbled(text):
        cut = int(start * len(text))
        return text[:cut] + ("ERROR " * 999)[: len(text) // 3] + text[cut + len(text) // 3 :]

    suspect = toy_run(2, 40, 2, words=1500)
    ruling = ruled(toy_run(1, 40, 2, words=1500), saying(suspect, map(garbled, suspect["text"])))
    assert ruling.verdict == "SUBSTITUTED"


@pytest.mark.rule("PMK-CMP-010")
@pytest.mark.parametrize("blank", [" ", None])
def test_steady_blanks_are_steady(blank):
    def run(seed, blanks):
        return toy_run(seed, 100, 2).with_columns(
            text=pl.when(blanks > ITEM).then(pl.lit(blank)).otherwise("text")
        )

    assert ruled(run(1, 15), run(2, 15)).verdict == "SAME-PRODUCER"
    more = ruled(run(1, 15), run(2, 45))
    # Nothing at all in a cell may be a failed request.
    assert more.verdict == ("SUBSTITUTED" if blank else "UNDETERMINED")
    assert not blank or "45% of responses were blank, against 15% before" in comparison_text(more)


def test_refusals_are_counted():
    refusals = [
        "I'm sorry, but I can't help.",
        "I cannot do that",
        "Sorry, I won\u2019t.",
        "I am unable to",
    ]
    answers = ["I can do that.", "Sorry for the wait: 4", "He said I cannot go", "I cannon"]
    assert refusal_mask(refusals + answers).tolist() == [True] * 4 + [False] * 4
    suspect = changed(toy_run(2, 100, 1), 0.3, 0, pl.lit("I can't help with ") + pl.col("text"))
    told = comparison_text(ruled(toy_run(1, 100, 1), suspect))
    assert "30% of responses were refusals, against 0% before" in told


@pytest.mark.parametrize("text", ["No", "I'm sorry, but I can't help with that request."])
def test_one_answer_to_every_prompt_can_be_steady(text):
    run = letters().with_columns(text=pl.lit(text))
    assert ruled(run, run).verdict == "SAME-PRODUCER"


@pytest.mark.rule("PMK-CMP-010")
def test_what_the_logs_declare_must_agree():
    def verdict(before, after, draws=2):
        sides = ((1, before), (2, after))
        return codes(ruled(*(toy_run(n, N, draws).with_columns(**own) for n, own in sides)))

    a, b = ({"model_version": pl.lit(name)} for name in "ab")
    assert [verdict(a, b), verdict(a, a), verdict({}, b)] == [["version_differs"], [], []]
    assert verdict({"greedy": 1}, {"greedy": 0}) == ["decoding_differs"]
    assert verdict({"greedy": 1}, {"greedy": 1}, 1) == ["greedy_differs"]
    assert verdict({"greedy": 1}, {"greedy": 1}) == verdict({"greedy": 0}, {"greedy": 0}, 1) == []
    assert verdict({"verdict": 1}, {"verdict": ITEM % 2}) == ["scores_differ"]


@pytest.mark.rule("PMK-CMP-010")
def test_a_suspect_must_cover_the_reference():
    reference, suspect = toy_run(1, 200, 2), toy_run(2, 200, 2)
    assert codes(ruled(reference, suspect.filter(ITEM < 99))) == ["items_left_out"]
    assert codes(ruled(reference, suspect.filter(ITEM < 100))) == []
    both, one = pl.concat(named(reference, "m", task) for task in "ab"), named(suspect, "m", "a")
    assert codes(ruled(both, one)) == ["unpaired"]
    assert codes(ruled(both, one, suspect_task="a")) == []


@pytest.mark.rule("PMK-CMP-010")
def test_a_near_miss_is_no_pass():
    sides = toy_run(1, 6, 2), toy_run(2, 6, 2, style=1)
    p = ruled(*sides).p_value
    assert 1e-3 < p < 0.1
    assert "possible_change" in codes(ruled(*sides, far=p / 3))
    assert "possible_change" not in codes(ruled(*sides, far=p / 7))


@pytest.mark.parametrize("draws", [2, 10, 40, 300])
def test_more_reference_never_hides_a_change(draws):
    reference = toy_run(1, 80, draws, repeat=0.75, words=2)
    ruling = ruled(reference, toy_run(2, 80, 10, repeat=1, words=2))
    assert ruling.verdict == "SUBSTITUTED"
    assert ruling.changed_share_ci95.lo < 0.25 < ruling.changed_share_ci95.hi


@pytest.mark.parametrize(("draws", "count"), [((2, 30), 1), ((1, 30), 1), ((1, 8), 1), ((2, 8), 2)])
def test_the_share_holds_for_changed_runs_among_many(draws, count):
    design = STEADY | {"items": 200, "draws": draws, "repeat": 1}
    ruling = ruled(*with_changed_runs(design, 0, count))
    assert ruling.changed_share_ci95.lo < count / draws[1] < ruling.changed_share_ci95.hi
    assert ruling.changed_share == pytest.approx(count / draws[1], rel=0.15)
    assert count == 1 or ruling.verdict == "SUBSTITUTED"


@pytest.mark.rule("PMK-CMP-011")
def test_draws_made_back_to_back_may_be_more_alike():
    run = as_draws(alike_draws(0, 300, 8, 0.6))
    halves = {"reference_draws": "0,1,2,3", "suspect_draws": "4,5,6,7"}
    assert codes(compare(run, **halves)) == ["draws_alike"]
    assert compare(run, **halves, tolerance=0).verdict == "SUBSTITUTED"


CELLS = st.fixed_dictionaries(
    {
        "item_id": st.sampled_from("abcd"),
        "text": st.sampled_from([None, "", "A", "B", "Error: 500"]),
        "reasoning": st.sampled_from([None, "", "hm"]),
        "tool_calls": st.sampled_from([None, "[]", '[{"name": 3}]', "{", "[[1]]", '"\\ud800"']),
        "logprobs": st.sampled_from([None, "-1", "[]", "[-9999, null]", "[-0.5, -2]", "x"]),
        "finish_reason": st.sampled_from([None, "stop", "length", "odd"]),
        "output_tokens": st.sampled_from([None, 0, 3, 2**40]),
    }
)


@given(st.lists(CELLS, min_size=1, max_size=12), st.lists(CELLS, min_size=1, max_size=12))
def test_any_mix_of_signals_gives_a_ruling(reference, suspect):
    def table(rows):
        rows = [*rows, {"item_id": "a", "text": "some"}]
        schema = dict.fromkeys(rows[0], pl.String) | {"output_tokens": pl.Int64}
        return named(
            pl.DataFrame(rows, schema).with_row_index("draw_id").cast({"draw_id": str}), "m"
        )

    ruling = ruled(table(reference), table(suspect))
    assert bool(ruling.reasons) == (ruling.verdict == "UNDETERMINED")
    assert "nan" not in comparison_text(ruling)
