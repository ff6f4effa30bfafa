"""Verdicts on other people's archives. benchmarks/compare_accuracy.py runs the full set."""

import pytest

from benchmarks.compare_data import archive_paths, quantised_path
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
