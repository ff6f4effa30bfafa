"""`punchmark compare` beyond the answer's text: reasoning, lengths and log-probabilities.

python -m benchmarks.compare_signals [reasoning] [logprobs]
"""

import sys
from collections import Counter
from itertools import combinations

import polars as pl

import limen
from benchmarks.compare_data import as_draws
from benchmarks.timing import DATA, print_header, print_row
from limen.core.streams import Stream

ANSWERS_ALONE = ("reasoning", "output_tokens", "logprobs")


def reasoning_models():
    frame = limen.load(DATA / "published/reasoning/responses.parquet", require_scores=False).frame
    return {model: rows for (model,), rows in frame.partition_by("model", as_dict=True).items()}


def _verdict(reference, suspect, without=()):
    sides = (as_draws(rows.drop(without, strict=False)) for rows in (reference, suspect))
    return limen.compare(*sides).verdict


def told_apart(models, draws, without=()):
    """The verdicts on each pair of models, from one draw of each."""
    two = combinations(models.values(), 2)
    return Counter(
        _verdict(a.filter(draw_id=draws[0]), b.filter(draw_id=draws[1]), without) for a, b in two
    )


def _against_itself(rows, stream):
    """Each prompt's draws are dealt at random, one to each side."""
    order = stream.permutations((len(rows) // 3, 3)).ravel()
    return _verdict(rows.filter(order == 0), rows.filter(order == 1))


def reasoning(splits=500):
    models = reasoning_models()
    print_header("one draw a side", "pairs told apart, of 28", "from the answers alone")
    for draw in "012":
        found = (told_apart(models, draw * 2, without) for without in ((), ANSWERS_ALONE))
        print_row(f"draw {draw}", *(one["SUBSTITUTED"] for one in found))
    whole = Counter(
        _verdict(rows.filter(draw_id=a), rows.filter(draw_id=b))
        for rows in models.values()
        for a, b in combinations("012", 2)
    )
    dealt = Counter(
        _against_itself(rows, Stream("itself", name, n))
        for name, rows in models.items()
        for n in range(splits)
    )
    print(f"\nA model against itself. Whole draws: {dict(whole)}. Dealt at random: {dict(dealt)}.")


def logprob_verdicts(suspect, prompts, trials, without=()):
    two = [
        limen.load(DATA / f"logprobs/{name}.csv", require_scores=False).frame
        for name in ("reference", suspect)
    ]
    items = two[0]["item_id"].unique().sort().cast(pl.String)
    found = Counter()
    for trial in range(trials):
        chosen = items.gather(Stream("logprobs", trial).permutations(len(items))[:prompts])
        kept = (rows.filter(pl.col("item_id").is_in(chosen.implode())) for rows in two)
        found[_verdict(*kept, without)] += 1
    return found


def logprobs(trials=200):
    print_header(
        "prompts, 3 + 3 draws", "8-bit: SUBSTITUTED", "rerun: SAME-PRODUCER", "SUBSTITUTED"
    )
    for prompts in (5, 10, 20, 60):
        changed, same = (logprob_verdicts(one, prompts, trials) for one in ("8bit", "rerun"))
        counts = changed["SUBSTITUTED"], same["SAME-PRODUCER"], same["SUBSTITUTED"]
        print_row(prompts, *(f"{count / trials:.1%}" for count in counts))


if __name__ == "__main__":
    for study in (reasoning, logprobs):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
            print()
