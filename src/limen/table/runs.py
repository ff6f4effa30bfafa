"""A run: what one launch of a harness gave for one model on one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl


@dataclass(frozen=True, eq=False)
class Run:
    model: str
    task: str
    rows: pl.DataFrame
    metric: str
    settings: Mapping[str, str] = field(default_factory=dict)
