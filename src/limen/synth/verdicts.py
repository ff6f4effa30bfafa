"""A table of verdicts with planted scores, flakiness, grader defects and version change."""

import math
from itertools import combinations
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl

from limen.core import limits
from limen.core.canonical import Tree
from limen.core.errors import LimenError
from limen.core.streams import Stream
from limen.stats.distributions import normal_tail

TASK = "synthetic"


class Planted(NamedTuple):
    """The first items are flaky and pass with chance `q`. Each of the rest is always the same."""

    models: int = 2
    items: int = 500
    draws: int = 8
    flaky_fraction: float = 0.05
    q: float = 0.5
    gap: float = 0.02
    top_mu: float = 0.8
    defect_items: int = 0
    version_change_at_draw: int | None = None
    seed: int = 0

    @property
    def flaky(self) -> int:
        return round(self.flaky_fraction * self.items)

    @property
    def targets(self) -> dict[str, float]:
        return {_name(model): self.top_mu - model * self.gap for model in range(self.models)}

    def steady_passes(self, target: float) -> int:
        return round(target * self.items - self.flaky * self.q)


def planted_table(planted: Planted) -> pl.DataFrame:
    _check(planted)
    shape = (planted.models, planted.items, planted.draws)
    model, item, draw = (axis.ravel() for axis in np.indices(shape, np.int32))
    steady = np.array([planted.steady_passes(target) for target in planted.targets.values()])
    verdicts = (item - planted.flaky < steady[model]).reshape(shape)
    coins = Stream("synth", planted.seed).uniform((planted.models, planted.flaky, planted.draws))
    verdicts[:, : planted.flaky] = coins < planted.q
    verdicts[:, : planted.defect_items, :2] = (True, False)[: planted.draws]
    # Each response is new, except that a defect item's first two draws are one response.
    response = np.arange(len(item)) - ((item < planted.defect_items) & (draw == 1))
    changed_at = planted.version_change_at_draw
    times = np.datetime64("2026-01-01T00:00:00") + np.arange(planted.draws).astype("m8[s]")
    return pl.select(
        model=pl.Series(list(planted.targets)).gather(model),
        task=pl.lit(TASK),
        item_id=pl.Series([f"item-{i:06}" for i in range(planted.items)]).gather(item),
        draw_id=pl.Series(draw),
        verdict=pl.Series(verdicts.ravel()).cast(pl.Int8),
        score=None,
        collected_at=pl.Series([f"{time}Z" for time in times]).gather(draw),
        model_version=pl.Series(["v1", "v2"]).gather(
            (draw >= (planted.draws if changed_at is None else changed_at)).astype(np.int8)
        ),
        raw_sha256=f"planted:{planted.seed}:" + pl.Series(response).cast(pl.String),
    )


def planted_truth(planted: Planted) -> Tree:
    n, q, share = planted.items, planted.q, planted.flaky / planted.items
    targets = planted.targets
    scores = {name: planted.steady_passes(mu) / n + share * q for name, mu in targets.items()}
    sigma = math.sqrt(planted.flaky * q * (1 - q)) / n

    def pair(gap: float) -> Tree:
        flips = normal_tail(abs(gap) / (sigma * math.sqrt(2))) if sigma else 0.0
        return {"true_gap": gap, "expected_flip_prob": flips}

    mixed = share * (1 - q**planted.draws - (1 - q) ** planted.draws)
    return {
        "config": {
            "models": list(targets),
            "task": TASK,
            "n_items": n,
            "k": planted.draws,
            "mu": list(targets.values()),
            "flaky_fraction": planted.flaky_fraction,
            "q": q,
            "defect_items": planted.defect_items,
            "version_change_at_draw": planted.version_change_at_draw,
        },
        "expected": {
            "effective_flaky_fraction": share,
            "mean_flakiness_per_model": dict.fromkeys(targets, share * 2 * q * (1 - q)),
            "mixed_prob_per_model": dict.fromkeys(targets, mixed),
            "single_draw_score_sigma": dict.fromkeys(targets, sigma),
            "planted_defect_pairs_per_model": planted.defect_items,
            "pairs": {f"{a}|{b}": pair(scores[a] - scores[b]) for a, b in combinations(scores, 2)},
        },
        "seed": planted.seed,
        "true_scores": scores,
        "true_ordering": sorted(scores, key=lambda name: -scores[name]),
    }


def _name(model: int) -> str:
    lap, letter = divmod(model, len(ascii_lowercase))
    return f"model-{'z' * lap}{ascii_lowercase[letter]}"


def _check(planted: Planted) -> None:
    change, most_defects = planted.version_change_at_draw, planted.draws > 1
    rules = {
        "--models, --items and --draws must be 1 or more": min(planted[:3]) >= 1,
        "--flaky-fraction, --q and --top-mu must be from 0 to 1": all(
            0 <= share <= 1 for share in (planted.flaky_fraction, planted.q, planted.top_mu)
        ),
        "--gap must be from -1 to 1": abs(planted.gap) <= 1,
        "--version-change-at-draw must lie between the first draw and the last": change is None
        or 0 < change < planted.draws,
    }
    for rule, holds in rules.items():
        if not holds:
            raise LimenError(rule)
    limits.check_limit("models", planted.models, limits.MODELS_PER_TASK, "Ask for fewer.")
    limits.check_limit("rows", math.prod(planted[:3]), limits.ROWS, "Ask for fewer.")
    if not 0 <= planted.defect_items <= planted.flaky * most_defects:
        raise LimenError("each defect needs a flaky item with two draws", "Lower --defect-items.")
    for name, target in planted.targets.items():
        if not 0 <= planted.steady_passes(target) <= planted.items - planted.flaky:
            raise LimenError(
                f"{name} cannot score {target:.3g} with these flaky items",
                "Change --gap, --top-mu or --flaky-fraction.",
            )
