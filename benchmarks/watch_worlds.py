"""Series of runs whose truth is planted: nightly scores, and daily probes of an endpoint."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

from benchmarks.timing import DATA

FIRST_DAY = date(2026, 1, 1)
WORDS = np.array(["It", "The", "As", "A", "Sure", "This", "We", "So", "You", "In", "To", "Of"])


def day(night):
    return str(FIRST_DAY + timedelta(night))


def nightly(columns, shape, model="m"):
    """A table from arrays of items by nights by draws."""
    item, night, draw = (index.ravel() for index in np.indices(shape))
    days = pl.Series([day(one) for one in range(shape[1])]).gather(night)
    table = {"model": model, "item_id": item, "draw_id": night * shape[2] + draw}
    values = {name: np.broadcast_to(own, shape).ravel() for name, own in columns.items()}
    return pl.DataFrame(table | {"collected_at": days} | values)


@cache
def swebench_rates():
    """Each of six agents' pass rates on 500 items."""
    rows = pl.read_csv(DATA / "verdicts/swebench.csv.gz")
    rates = rows.group_by("model", "item_id").agg(pl.mean("verdict")).sort("model", "item_id")
    return rates["verdict"].to_numpy().reshape(6, -1)


def wandering(rng, nights, sd, correlation):
    """An effect for each night, of which so much carries over to the next."""
    effects = rng.normal(0, sd, nights)
    for night in range(1, nights):
        fresh = effects[night] * np.sqrt(1 - correlation**2)
        effects[night] = correlation * effects[night - 1] + fresh
    return effects


def verdicts(rng, rates, moved, noise=0.0):
    """Items by nights by one draw. A night's score is `moved` by turning passes into failures or
    the reverse, and by `noise` through the items that are flaky anyway."""
    flaky = rates * (1 - rates)
    room = np.where(
        moved < 0, (rates / rates.mean())[:, None], ((1 - rates) / (1 - rates.mean()))[:, None]
    )
    chance = rates[:, None] + moved * room + noise * (flaky / flaky.mean())[:, None]
    return (rng.random(chance.shape) < chance).astype(np.int8)[:, :, None]


def probes(rng, pattern, items=60, draws=10, *, wobble=0.0, changed=1.0):
    """One-word answers, each prompt torn between two. Each letter of `pattern` is a day's endpoint.

    Endpoints other than A differ on the share `changed` of prompts. With `wobble`, each day tilts
    each prompt's odds by that sd, and is itself more or less decided.
    """
    letters = np.array([ord(letter) - ord("A") for letter in pattern])
    own = rng.random((letters.max() + 1, items, len(WORDS))).argsort(axis=2)[:, :, :2]
    own[1:, round(changed * items) :] = own[0, round(changed * items) :]
    odds = rng.normal(1, 1.5, (items, 1)) + wobble * rng.normal(size=(items, len(pattern)))
    odds *= np.exp(wobble / 2 * rng.normal(size=len(pattern)))
    second = rng.random((items, len(pattern), draws)) > 1 / (1 + np.exp(-odds[:, :, None]))
    return WORDS[np.take_along_axis(own[letters].transpose(1, 0, 2), 1 * second, axis=2)]


def table(**columns):
    return nightly(columns, np.broadcast_shapes(*(np.shape(one) for one in columns.values())))
