"""Verdicts on other people's archives. benchmarks/compare_accuracy.py runs the full set."""

import tarfile
from pathlib import Path

import pytest
from pages.made import flat, limen, punchmark

from benchmarks.compare_data import archive_paths, quantised_path
from benchmarks.compare_signals import logprob_verdicts, reasoning_models, told_apart
from limen.api.comparing import compare

pytestmark = pytest.mark.usefixtures("shared")


@pytest.mark.parametrize(
    ("reference", "suspect", "verdict"),
    [
        (0, 0, "SAME-PRODUCER"),
        (1, 1, "SAME-PRODUCER"),
        (2, 2, "SUBSTITUTED"),
        (0, 1, "SUBSTITUTED"),
    ],
)
def test_endpoints_seven_weeks_apart(reference, suspect, verdict):
    before, after = (archive_paths("comprehend", window) for window in ("dev", "rerun"))
    assert compare(before[reference], after[suspect]).verdict == verdict


@pytest.mark.parametrize("name", ["rerun", "4bit", "5bit", "hotter"])
def test_rounded_weights_and_a_higher_temperature(name):
    ruling = compare(quantised_path("reference"), quantised_path(name))
    assert ruling.verdict == ("SAME-PRODUCER" if name == "rerun" else "SUBSTITUTED")


def test_four_bits_show_with_one_draw_a_side():
    paths = quantised_path("reference"), quantised_path("4bit")
    assert compare(*paths, reference_draws=[0], suspect_draws=[0]).verdict == "SUBSTITUTED"


@pytest.mark.parametrize("models", [("turbo-0301", "turbo-0613"), ("gpt-4-0314", "gpt-4-0613")])
def test_llmdrifts_snapshots_differ(shared, models):
    ruling = compare(
        shared / "data/published/llmdrift_prime/PRIME_FULL_EVAL.csv.gz",
        columns={"item_id": "id", "text": "answer", "prompt_sha256": "query"},
        reference_model=models[0],
        suspect_model=models[1],
    )
    assert (ruling.verdict, ruling.pairs[0].n_prompts_differ) == ("SUBSTITUTED", 0)


def test_reasoning_models_are_told_apart_from_one_draw():
    assert told_apart(reasoning_models(), "00")["SUBSTITUTED"] >= 27


def test_log_probabilities_show_eight_bits_with_ten_prompts():
    assert logprob_verdicts("8bit", 10, 5) == {"SUBSTITUTED": 5}
    assert logprob_verdicts("rerun", 10, 5) == {"SAME-PRODUCER": 5}


SAME, OTHER, UNSURE = "SAME-PRODUCER", "SUBSTITUTED", "UNDETERMINED"
HALVES = "--reference-draws {} --suspect-draws {}".format
CASES = [
    ("blames-the-original", "limen report runs.csv", "differently in runs 2026-01-05, 2026-01-06"),
    ("blank-answers", "compare reference.csv steady.csv", SAME),
    ("blank-answers", "compare reference.csv half_blank.csv", "50% of responses were blank"),
    ("compare-last-run-changed", "compare ref.csv sus.csv", "changed 3.3% of responses"),
    ("compare-suspect-lacks-task", "compare ref.csv sus.csv", "only 30 of the 200 items"),
    ("compare-suspect-lacks-task", "compare ref.csv sus.csv", "lacks reference on code"),
    ("greedy-all-responses-differ", "compare ref sus", "greedy_differs"),
    ("large-reference-hides-change", "compare reference_100_draws.csv suspect.csv", OTHER),
    ("middle-of-long-response", "compare ref.csv sus.csv", OTHER),
    ("mostly-no", "compare a.csv b.csv", SAME),
    ("neighbouring-draws-alike", f"compare one_run.csv {HALVES('1,2,3,4', '5,6,7,8')}", UNSURE),
    ("only-tool-calls", "compare a.json b.json", OTHER),
    ("only-tool-calls", "compare a_with_words.json b_with_words.json", OTHER),
    ("openai-responses", "compare a.jsonl b.jsonl", SAME),
    ("tool-calls-changed", "compare ref.json sus.json", OTHER),
    (
        "two-changes",
        "limen report runs.csv",
        "01-07: about 25% of answers changed. It changed on 2026-01-11",
    ),
    ("extra-field", f"compare . {HALVES(0, 1)}", "same text"),
    ("few-prompts", f"compare opus4.csv {HALVES('0,1,2', '3,4')}", SAME),
]


@pytest.mark.parametrize(("case", "line", "told"), CASES)
def test_cases_that_were_once_wrong(shared, apart, case, line, told):
    with tarfile.open(shared / "data/cases.tar.gz") as archive:
        for member in archive:
            _, found, name = member.name.partition(f"/{case}/")
            if found and member.isfile() and name != "CASE.txt":
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(archive.extractfile(member).read())
    words = line.split()
    assert told in flat((limen(*words[1:]) if words[0] == "limen" else punchmark(*words)).stdout)
