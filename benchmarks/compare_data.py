"""Inputs for the studies of `punchmark compare`: public archives as grids, and a toy producer."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from benchmarks.timing import DATA
from limen.api.loading import load
from limen.core.streams import Stream
from limen.document.comparison import CompareOptions
from limen.identity.paired.evidence import Sides, weigh
from limen.identity.paired.responses import grid_of
from limen.identity.paired.signals import Responses, responses_of
from limen.table.draws import Draws, canonical_frame

DEFAULTS = CompareOptions()
TASKS = ("comprehend", "refactor")
QUANTISED = ("reference", "rerun", "4bit", "5bit", "8bit", "hotter")


@dataclass(frozen=True)
class Grids:
    """Archives over the same items, as rows of one table, so they can be spliced."""

    responses: Responses
    cluster: np.ndarray
    codes: list[np.ndarray]

    def alarms(self, a, b, rows, tolerance=DEFAULTS.tolerance):
        """Whether `compare` would rule SUBSTITUTED on these items."""
        sides = [
            Sides(one, one.codes[a[rows]], one.codes[b[rows]], self.cluster[rows])
            for one in self.responses.signals
        ]
        return weigh(sides, DEFAULTS.far, tolerance).is_substituted

    def whole_clusters(self, n_rows, stream):
        """Random clusters' rows, until there are `n_rows`."""
        cluster = np.unique(self.cluster, return_inverse=True)[1]
        return np.argsort(stream.permutations(cluster.max() + 1)[cluster], kind="stable")[:n_rows]


def archive_paths(task, window):
    """The four routes' archives, in the same order for `dev`, `rerun` and `test`."""
    dev = "refactor_dev" if task == "refactor" else task
    stem = {"dev": dev, "rerun": f"rerun/{task}", "test": f"{task}_test"}[window]
    return sorted((DATA / "archives").glob(f"{stem}__*.jsonl.gz"))


def quantised_path(name):
    return DATA / "quantised" / f"chat__{name}.jsonl.gz"


@cache
def grids(*paths):
    frames = [load(path, require_scores=False).frame for path in paths]
    draws = frames[0]["draw_id"].n_unique()
    slot = pl.col("draw_id").rank("dense").cast(pl.Int64) - 1
    rows = pl.concat(
        frame.select(pl.col("item_id").cast(pl.String), "text", "cluster", slot=slot + n * draws)
        for n, frame in enumerate(frames)
    )
    grid, responses = grid_of(rows, draws * len(paths)), responses_of(rows, rows["slot"].to_numpy())
    return Grids(responses, grid.cluster, np.hsplit(grid.rows, len(paths)))


@cache
def _vocabulary():
    letters = Stream("vocabulary").integers(26, (3000, 7)) + ord("a")
    return np.array(["".join(map(chr, row[: 3 + i % 5])) for i, row in enumerate(letters)])


def toy_run(
    seed, items=200, draws=4, *, repeat=0.0, words=20, style=0, cluster_size=1, model="toy"
):
    """A long table from a made-up producer.

    With chance `repeat` a response is the item's usual one. Otherwise it is drawn afresh, half
    from the item's own words and half from the words that this `style` favours. A cluster's items
    share their luck in each draw, as prompts sent in one batch do.
    """
    stream, shape = Stream("toy", seed), (items, draws, words)
    cluster = np.arange(items) // cluster_size
    own = Stream("topics").integers(3000, (items, 40))
    on_topic = own[np.arange(items)[:, None, None], stream.integers(40, shape)]
    favoured = stream.integers(60, (cluster[-1] + 1, draws, words))[cluster] + 15 * style
    fresh = np.where(stream.bits(shape), on_topic, favoured)
    repeats = stream.uniform((cluster[-1] + 1, draws, 1))[cluster] < repeat
    chosen = np.where(repeats, _usual(style, own, words), fresh)
    return pl.DataFrame(
        {
            "model": model,
            "item_id": np.repeat([f"q{i:06d}" for i in range(items)], draws),
            "draw_id": np.tile(np.arange(draws).astype(str), items),
            "cluster": np.repeat(cluster.astype(str), draws),
            "text": list(map(" ".join, _vocabulary()[chosen.reshape(-1, words)].tolist())),
        }
    )


def _usual(style, own, words):
    picks = Stream("usual", style).integers(80, (len(own), words))
    on_topic = np.take_along_axis(own, picks % 40, axis=1)
    return np.where(picks < 40, on_topic, picks - 40 + 15 * style)[:, None]


def changed(run, share, seed, texts):
    """The run, with `texts` in place of its own on exactly this share of its items."""
    items = run["item_id"].unique().sort()
    chosen = items.gather(
        Stream("changed", seed).permutations(len(items))[: round(share * len(items))]
    )
    is_chosen = pl.col("item_id").is_in(chosen.implode())
    return run.with_columns(text=pl.when(is_chosen).then(texts).otherwise("text"))


def as_draws(run):
    return Draws(canonical_frame(run if "task" in run else run.with_columns(task=pl.lit("toy"))))
