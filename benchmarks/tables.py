"""Seeded long tables of any shape, for timing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

WORDS = np.array([f"{a}{b}{c}" for a in "bcdfglmnprst" for b in "aeiou" for c in "dlmnrst"])


@dataclass(frozen=True)
class Shape:
    models: int = 4
    items: int = 1000
    draws: int = 8
    tasks: int = 1
    strata: int = 0
    files: int = 1
    words: int = 0
    """In each response; with none, the table has no text."""
    flaky: float = 0.3

    @property
    def flags(self):
        return ["--stratify-by", "kind"] if self.strata else []

    def frame(self, seed=11):
        rng = np.random.default_rng(seed)
        cells = (self.models, self.tasks, self.items, 1)
        ease = rng.normal(size=cells[1:]) + rng.normal(0, 0.5, cells)
        ease += rng.normal(0, 0.15, (self.models, 1, 1, 1))
        chance = np.where(rng.random(cells) < self.flaky, rng.uniform(0.2, 0.8, cells), ease > -0.4)
        verdicts = rng.random((*cells[:3], self.draws)) < chance
        model, task, item, draw = (pl.Series(a.ravel()) for a in np.indices(verdicts.shape, "i4"))
        rows = pl.select(
            model="model-" + model.cast(pl.String),
            task="task-" + task.cast(pl.String),
            item_id="item-" + item.cast(pl.String),
            draw_id=draw,
            verdict=pl.Series(verdicts.ravel()).cast(pl.Int8),
        )
        if self.strata:
            rows = rows.with_columns(label_kind=item % self.strata)
        if self.words:
            picks = pl.Series(rng.integers(len(WORDS), size=len(rows) * self.words))
            words = pl.Series(WORDS).gather(picks).reshape((-1, self.words))
            rows = rows.with_columns(text=words.arr.join(" "))
        return rows

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        rows = self.frame()
        for number, part in enumerate(rows.iter_slices(-(-len(rows) // self.files))):
            part.write_csv(folder / f"part-{number}.csv")
        return folder
