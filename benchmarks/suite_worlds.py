"""Suites with known truth, planted or cut from real runs, as tables that a user could give."""

from functools import cache

import numpy as np
import polars as pl
from scipy import special

from benchmarks.timing import DATA

REAL = ("swebench", "hotpotqa", "comprehend", "refactor")
USUAL, VERY_FLAKY = 4.0, 1.8
"""The sd of the items' logits. A draw then has a variance of 0.09, or of 0.16."""


def rows_of(values, tasks=1, model="m", column="verdict", ids=None):
    """From values[item, run], with NaN for an errored draw. Items are dealt evenly into tasks."""
    item, run = (axis.ravel() for axis in np.indices(values.shape))
    value = pl.Series(values.ravel().astype(float), nan_to_null=True)
    return pl.DataFrame(
        {
            "task": item * tasks // len(values),
            "item_id": item if ids is None else pl.Series(ids).gather(item),
            "draw_id": run,
            column: value.cast(pl.Int8) if column == "verdict" else value,
        }
    ).with_columns(model=pl.lit(model))


def drawn(rng, chances, k):
    return (rng.random((len(chances), k)) < np.reshape(chances, (len(chances), -1))) * 1.0


def chances(rng, n, sd=USUAL):
    return special.expit(0.4 * sd + sd * rng.normal(size=n))


def twins(rng, n, k, sd=USUAL):
    """Two sides of one unchanged model."""
    own = chances(rng, n, sd)
    return drawn(rng, own, k), drawn(rng, own, k)


@cache
def real(name):
    """The item ids, and values[model, item, run]."""
    rows = pl.read_csv(DATA / "verdicts" / f"{name}.csv.gz").sort("model", "item_id", "draw_id")
    ids = rows["item_id"].unique().sort().to_list()
    return ids, rows["verdict"].to_numpy().reshape(rows["model"].n_unique(), len(ids), -1) * 1.0


def split(rng, n, k, names=REAL):
    """Two sides from different runs of one real model, on n of its items or all that it has."""
    values = real(rng.choice(names))[1]
    own = rng.choice(values)[rng.permutation(values.shape[1])[:n]]
    runs = rng.permutation(values.shape[2])
    return own[:, runs[:k]], own[:, runs[k : 2 * k]]


def with_errors(rng, values, share):
    return np.where(rng.random(values.shape) < share, np.nan, values)


def with_loss(rng, values, loss, score):
    """Passes fail at random, so that an expected `score` falls by `loss`."""
    return values * (rng.random(values.shape) >= loss / score)


def catastrophes(rng, n, k, loss):
    """The candidate is a little better on most draws, and scores 0 on a few."""
    usual = rng.uniform(0.7, 0.9, (n, 1))
    before, after = (usual + gain + rng.uniform(-0.03, 0.03, (n, k)) for gain in (0, 0.02))
    return before, with_loss(rng, after, loss + 0.02, usual.mean() + 0.02)


def equals(rng, n, k, models=2):
    """values[model, item, run] of models that are equal on average, and differ item by item."""
    logit = 0.4 + 1.5 * rng.normal(size=n) + rng.normal(size=(models, n))
    return [drawn(rng, special.expit(own), k) for own in logit]


def swapped_by_program(rng, name):
    """Two real models, which trade places on a random half of the programs, and so are equal."""
    ids, values = real(name)
    programs = np.unique([one.partition("|")[0] for one in ids], return_inverse=True)[1]
    a, b = values[rng.permutation(len(values))[:2]]
    swap = (rng.random(programs.max() + 1) < 0.5)[programs, None]
    return ids, np.where(swap, b, a), np.where(swap, a, b)


def group_with_odd_ids(rng, by, tasks=8, n=60, k=4):
    """Whole runs vary, and each task's draw ids are random. Only `by` tells the runs apart."""
    ease, sides = 0.4 + 1.5 * rng.normal(size=(tasks * n, 1)), []
    for model in "ab":
        rows = rows_of(drawn(rng, special.expit(ease + 0.4 * rng.normal(size=k)), k), tasks, model)
        run, task = rows["draw_id"].to_numpy(), rows["task"].to_numpy()
        known = {
            "run_id": [f"{model}-{one}" for one in run],
            "collected_at": [
                f"2026-03-{day + 1:02}T{at:02}:00:00Z" for day, at in zip(run, task, strict=True)
            ],
        }
        ids = rng.integers(16**7, 16**8, (tasks, k))[task, run]
        sides.append(
            rows.with_columns(
                pl.Series(by, known[by]),
                draw_id=pl.Series([f"{one:x}" for one in ids]),
                task_group=pl.lit("all"),
            )
        )
    return sides
