"""What the user should be told of the runs, once they are reconciled."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from limen.core.secrets import safe_name
from limen.core.text import plural
from limen.document.account import CutShort, DroppedDraws
from limen.table.runs import Run, few


def run_warnings(
    runs: Sequence[Run], doubtful: Sequence[int], replays: Sequence[DroppedDraws]
) -> list[str]:
    unfinished: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        if run.unfinished:
            unfinished[run.task, run.unfinished][run.model] = None
    warnings = [
        f"A run of {few(list(models), 'model', most=2)} on {task} is incomplete ({how}). "
        "Its finished draws are used."
        for (task, how), models in unfinished.items()
    ]
    warnings += [
        f"Runs of {runs[place].model} on {runs[place].task} are identical, and their temperature "
        "is not logged. They count as repeats; if a cache served them, remove all but one."
        for place in doubtful
    ]
    if count := sum(drop.count for drop in replays):
        warnings.append(
            f"{plural(count, 'draw')} left out as cache replays. To get real repeats, turn the "
            "harness's cache off, and vary any fixed seed."
        )
    return warnings


def prompt_warnings(rows: pl.DataFrame) -> list[str]:
    prompt = pl.col("prompt_sha256")
    known = rows.select("model", "task", "item_id", prompt.hash(), has=prompt.is_not_null())
    cells = known.filter("has").group_by("model", "task", "item_id")
    varied = cells.agg(prompt.min() < prompt.max()).filter(prompt)
    return [
        f"Prompts of {task} differ between repeats, though the logged settings do not. "
        "Its run-to-run noise includes the effect of the prompt."
        for task in varied["task"].unique().cast(pl.String).sort()
    ]


def folder_warnings(runs: Sequence[Run], rows: pl.DataFrame) -> list[str]:
    """A log cannot show a change to the code or the server behind a model's name."""
    places = list(dict.fromkeys(run.folders or () for run in runs))
    homes = {(run.model, run.task, run.folders) for run in runs}
    if len(homes) == len({home[:2] for home in homes}):
        return []
    codes = {place: code for code, place in enumerate(places)}
    place = pl.Series([codes[run.folders or ()] for run in runs]).gather(rows["run"])
    cells = rows.select("model", "task", "item_id", place=place).group_by(
        "model", "task", "item_id"
    )
    mixed = cells.agg(pl.col("place").unique().sort()).filter(pl.col("place").list.len() > 1)
    told: dict[str, set[str]] = defaultdict(set)
    for model, own in mixed.select("model", "place").unique().iter_rows():
        shared = set.intersection(*(set(places[code]) for code in own))
        told[model] |= {"/".join(p for p in places[code] if p not in shared) or "." for code in own}
    return [
        f"Runs of {model} lie in folders with different names "
        f"({safe_name(few(sorted(names), 'folder'))}), but count as repeats, since their logs show "
        "one system. Inputs written NAME=PATH keep them apart."
        for model, names in sorted(told.items())
    ]


def metric_notes(runs: Sequence[Run]) -> list[str]:
    tasks: dict[str, list[str]] = defaultdict(list)
    for task, run in sorted({run.task: run for run in runs if run.metric}.items()):
        others = [name for name in run.metrics if name != run.metric]
        listed = "; ".join(others[:6]) + (" and more" if len(others) > 6 else "")
        choice = f" --metric can choose: {listed}." if others and not run.as_asked else ""
        tasks[f"{run.metric}.{choice}"].append(task)
    return [f"The metric of {few(names, 'task')} is {text}" for text, names in tasks.items()]


def cut_short(runs: Sequence[Run]) -> list[CutShort]:
    finished = {(run.model, run.task) for run in runs if not run.unfinished}
    return [CutShort(*key) for key in sorted({(run.model, run.task) for run in runs} - finished)]
