"""Small tables with known answers, and a way to run the command on them."""

from html.parser import HTMLParser

import numpy as np
import polars as pl
from click.testing import CliRunner

from limen.cli.limen import main
from limen.cli.punchmark import main as punchmark_main

HOSTILE = (
    "<img src=x onerror=alert(1)></td></script>",
    "a|b\\|c `x` ``y",
    "\x1b[31mred\x1b]0;title\x07\nnext\u202e",
    "=SUM(A1) \x02'\"&amp; @octocat #1 [x](http://example.com) *b* $m$",
)


def table(rates, items=120, runs=4, task="quiz", seed=0):
    """Each model passes each draw at its own rate."""
    random = np.random.default_rng(seed)
    item, run = (axis.ravel() for axis in np.indices((items, runs)))
    return pl.concat(
        pl.DataFrame({"item_id": item, "draw_id": run}).with_columns(
            pl.format("q{}", "item_id").alias("item_id"),
            model=pl.lit(model),
            task=pl.lit(task),
            verdict=(random.random(len(item)) < rate).astype(int),
        )
        for model, rate in rates.items()
    )


def with_text(rows, swapped=None):
    """Each model always gives one response to an item, except where `swapped` holds."""
    usual = pl.format(
        "The answer to {} is plain, says number {}.", "item_id", pl.col("model").rank("dense")
    )
    other = pl.format("Certainly! Let me work through {} step by step.", "item_id")
    text = pl.when(pl.lit(False) if swapped is None else swapped).then(other).otherwise(usual)
    return rows.with_columns(text=text + pl.col("verdict").cast(pl.String))


def silent_swap():
    fourth = (pl.col("model") == "big") & (pl.col("draw_id") == 3)
    return with_text(table({"big": 0.9, "small": 0.4}), fourth)


def hostile():
    """Hostile names for models, tasks, items, runs and versions, with every kind of finding."""
    rows = pl.concat(
        table(dict(zip(HOSTILE, (0.9, 0.6, 0.58, 0.3), strict=True)), 40, 4, task, seed)
        for seed, task in enumerate(HOSTILE[:2])
    )
    first = pl.col("model") == HOSTILE[0]
    rows = with_text(rows, first & (pl.col("draw_id") == 3))
    return rows.with_columns(
        item_id=pl.lit(HOSTILE[0] + HOSTILE[2]) + pl.col("item_id"),
        draw_id=pl.lit(HOSTILE[3]) + pl.col("draw_id").cast(pl.String),
        text=pl.col("text") + pl.lit("".join(HOSTILE)),
        model_version=pl.when(first & (pl.col("draw_id") == 3))
        .then(pl.lit(HOSTILE[0]))
        .otherwise(pl.lit(HOSTILE[1])),
    )


def ladder(models):
    return {f"lab/model-{at:03}": 0.9 - 0.7 * at / models for at in range(models)}


def limen(*words, **environment):
    return CliRunner().invoke(main, list(map(str, words)), env=environment, catch_exceptions=False)


def punchmark(*words):
    return CliRunner().invoke(punchmark_main, list(map(str, words)), catch_exceptions=False)


def flat(text):
    return " ".join(text.split())


class Parsed(HTMLParser):
    """The tags, attribute names and visible text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.text += data
