"""Which draws are real repeats: copies, retries and replays count once.

Each function takes all runs' rows in one frame, whose `run` column is a place in `runs`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat

import polars as pl

from limen.table.draws import SIGNALS
from limen.table.runs import ONE_TASK, Run

_DISTINCTIVE_BYTES = 20
"""Responses this long, on average, are not all alike by chance."""


def successors(runs: Sequence[Run], rows: pl.DataFrame) -> list[int]:
    """For each run, the one that stands for its launch: the best described, and then the latest."""
    named = {run.launch: run.model for run in runs if not run.model_guessed}
    originals: dict[str, str] = {}
    launches = []
    for run in runs:  # a regrade comes after what it grades
        launch = originals[run.launch] = originals.get(
            run.regrades or "", run.regrades or run.launch
        )
        launches.append(
            (launch, named.get(run.launch, run.model) if run.model_guessed else run.model)
        )
    for place in _with_other_responses(launches, rows):
        launches[place] = f"{launches[place][0]} {place}", launches[place][1]
    for shard, whole in _sharing_responses(runs, rows):
        old, new = launches[shard], launches[whole]
        launches = [new if launch == old else launch for launch in launches]

    def merit(place: int) -> tuple[bool, ...]:
        run = runs[place]
        return not run.model_guessed, run.task != ONE_TASK, run.as_asked, bool(run.metric)

    best = {launches[place]: place for place in sorted(range(len(runs)), key=merit)}
    return [best[launch] for launch in launches]


def _signals(rows: pl.DataFrame) -> list[str]:
    """Responses with the same words may differ in these."""
    return [name for name in SIGNALS if name in rows]


def _with_other_responses(launches: Sequence[tuple[str, str]], rows: pl.DataFrame) -> list[int]:
    """Runs that share a launch in name only. A copy or a retry keeps the draws that were scored."""
    codes = {launch: code for code, launch in enumerate(launches)}
    if len(codes) == len(launches):
        return []
    launch = pl.Series([codes[one] for one in launches]).gather(rows["run"])
    scored = rows.with_columns(launch=launch).drop_nulls("score")
    said = pl.col("text", "collected_at", *_signals(rows))
    other = pl.any_horizontal(said != said.first().over("launch", "item_id", "repeat"))
    shared = pl.col("run") > pl.col("run").min().over("launch", "item_id", "repeat")
    found = scored.with_columns(other=other.fill_null(False)).filter(shared)
    return sorted(
        found.group_by("run").agg(pl.col("other").mean()).filter(pl.col("other") > 0.5)["run"]
    )


def _sharing_responses(runs: Sequence[Run], rows: pl.DataFrame) -> list[tuple[int, int]]:
    """Pairs of one model's runs that hold the very same response, as a merge and its shard do."""
    if "response_id" not in rows or rows["response_id"].n_unique() == rows.height:
        return []
    systems = pl.Series([f"{run.model} {sorted(run.settings.items())}" for run in runs]).hash()
    known = rows.select(
        "run",
        "response_id",
        draw=pl.struct("item_id", "repeat", system=systems.gather(rows["run"])).hash(),
        said=pl.struct("text", "collected_at").hash(),
    ).drop_nulls()
    known = known.with_columns(
        pl.col("run", "said").last().over("response_id", "draw").name.prefix("last_")
    )
    pairs = known.filter(pl.col("run") != pl.col("last_run")).group_by("run", "last_run")
    alike = pairs.agg((pl.col("said") == pl.col("last_said")).all()).filter("said")
    return sorted(alike.drop("said").rows())


def superseded(
    rows: pl.DataFrame, runs: Sequence[Run], successor: Sequence[int]
) -> tuple[pl.Series, list[int]]:
    """Within a launch, each draw of an item is kept once, from the last log that scored it.

    Also the runs whose grades another log contradicts, where nothing shows which is the later.
    """
    heir = pl.Series(successor, dtype=pl.UInt32).gather(rows["run"])
    alike = [run.metric in ("", runs[to].metric) for run, to in zip(runs, successor, strict=True)]
    keys = rows.select("item_id", "repeat", heir=heir)
    if keys.hash_rows().n_unique() == rows.height and all(alike):
        return pl.repeat(False, rows.height, eager=True), []
    keys = keys.with_row_index().with_columns(
        rows["score"],
        alike=pl.Series(alike).gather(rows["run"]),
        scored=rows["score"].is_not_null(),
        own=heir == rows["run"],
        time=pl.Series([f"{run.started} {run.graded}" for run in runs]).gather(rows["run"]),
    )
    draw, score = ("heir", "item_id", "repeat"), pl.col("score")
    last = pl.struct(draw).is_last_distinct()
    kept = keys.sort("alike", "scored", "own", "index").with_columns(keep=last & pl.col("alike"))
    latest = keys.filter("alike", pl.col("time") == pl.col("time").max().over(draw))
    unclear = latest.filter((score.min() < score.max()).over(draw))["heir"]
    return ~kept.sort("index")["keep"], unclear.unique().sort().to_list()


def with_latest_grades(rows: pl.DataFrame, replay: pl.Series) -> pl.DataFrame:
    """A replay was graded after its original, perhaps by a mended grader."""
    response = pl.struct("model", "task", "item_id", "repeat", pl.coalesce("raw_sha256", "text"))
    keyed = rows.with_row_index().with_columns(response=response.hash(), original=~replay)
    keyed = keyed.with_columns(pl.col("original").cum_sum().over("response"))
    scored = pl.when(pl.col("score").is_not_null()).then("index")
    latest = keyed.select(
        scored.max().over("response", "original").fill_null(pl.col("index"))
    ).to_series()
    grade = [name for name in ("score", "explanation", "failure_kind") if name in rows]
    return rows.with_columns(rows[name].gather(latest) for name in grade)


def marked_replays(rows: pl.DataFrame) -> pl.Series:
    """Cached responses whose original, or an earlier replay of it, is also among the rows."""
    if not rows["cached"].any():
        return rows["cached"]
    answer = pl.struct("model", "task", "item_id", "text", *_signals(rows))
    first_fresh = pl.col("run").filter(~pl.col("cached")).min().over(answer)
    # Each epoch has a cache entry of its own, so equal epochs of one cached run are all real.
    again = pl.col("run") > pl.col("run").min().over(answer, "repeat")
    replay = pl.col("cached") & ((first_fresh <= pl.col("run")).fill_null(False) | again)
    return rows.select(replay).to_series()


def unmarked_replays(rows: pl.DataFrame, runs: Sequence[Run]) -> tuple[pl.Series, list[int]]:
    """Rows that repeat a whole earlier run byte for byte, though it sampled or used a cache.

    Also the runs that do so at an unknown temperature, which are kept.
    """
    response = pl.coalesce("raw_sha256", "text")
    key = pl.col("item_id").hash(1) ^ pl.col("repeat").hash(2) ^ response.hash(3)
    for seed, name in enumerate(_signals(rows), 4):
        key ^= pl.col(name).hash(seed)
    keyed = rows.select(
        "model",
        "task",
        "run",
        size=pl.col("text").str.len_bytes(),
        key=key,
        has=response.is_not_null(),
    )
    per_run = keyed.filter("has").group_by("model", "task", "run")
    summary = per_run.agg("key", pl.col("size").mean().fill_null(0)).sort("run")
    replayed: list[pl.Series] = []
    doubtful: list[int] = []
    for _, system in summary.group_by("model", "task", maintain_order=True):
        earlier: list[tuple[Run, set[int]]] = []
        for place, keys, size in system.select("run", "key", "size").iter_rows():
            run, own = runs[place], set(keys)
            shared = _replayed(run, own, size >= _DISTINCTIVE_BYTES, earlier)
            if shared and run.temperature is None and not run.cache:
                doubtful.append(place)
            elif shared:
                replayed.append(pl.Series(list(shared), dtype=pl.UInt64) ^ place)
            earlier.append((run, own))
    if not replayed:
        return pl.repeat(False, rows.height, eager=True), sorted(doubtful)
    marks = keyed["key"] ^ keyed["run"].cast(pl.UInt64)
    return marks.is_in(pl.concat(replayed).implode()), sorted(doubtful)


def _replayed(
    run: Run, own: set[int], distinctive: bool, earlier: list[tuple[Run, set[int]]]
) -> set[int]:
    """A trial on a few items and then the full run share a cache, so one may hold the other."""
    shared: set[int] = set()
    for other, theirs in earlier:
        one_cache = run.cache is not None and run.cache == other.cache
        if one_cache or (not run.may_repeat_itself and distinctive):
            same = own <= theirs or theirs <= own
        else:
            same = not run.may_repeat_itself and not run.marks_replays and own == theirs
        if same:
            shared |= own & theirs
    return shared


def draw_numbers(rows: pl.DataFrame) -> pl.Series:
    """1, 2, ... in order of time. An epoch keeps one number, and so do the shards of a run."""
    layer = ["run", "repeat", "model", "task"]
    items = rows["item_id"].cast(pl.Categorical)
    layers = rows.select(*layer, items.to_physical()).group_by(layer).agg("item_id").sort(layer)
    latest: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    numbers = []
    for model, task, codes in layers.select("model", "task", "item_id").iter_rows():
        last = latest[model, task]
        numbers.append(max(map(last.get, codes, repeat(0))) + 1)
        last.update(dict.fromkeys(codes, numbers[-1]))
    numbered = layers.select(*layer, draw_id=pl.Series(numbers).cast(pl.String))
    return rows.select(layer).join(numbered, on=layer, maintain_order="left")["draw_id"]
