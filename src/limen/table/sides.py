"""The sides of a diff, each made one model on each task, whatever its logs call it."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from limen.core.errors import LimenError, option
from limen.core.text import some
from limen.document.diff import DiffOptions
from limen.document.naming import family, side_and_system, variant_name
from limen.table.draws import Draws, canonical_frame
from limen.table.renaming import Renaming
from limen.table.runs import ONE_TASK

_MODEL, _TASK = option("models", flag="--model"), option("tasks", flag="--task")


def as_sides(draws: Draws, sides: Sequence[str], options: DiffOptions) -> Draws:
    """From draws that were read with `keep_systems`. Systems that ran one task stay apart."""
    frame = _chosen_tasks(draws.frame, options.tasks)
    owners = {model: side_and_system(model, sides) for model in frame["model"].unique().sort()}
    if options.models:
        owners = _chosen_models(owners, options.models)
        frame = frame.filter(pl.col("model").is_in(list(owners)))
    if empty := [side for side in sides if side not in {own for own, _ in owners.values()}]:
        raise _nothing_of(empty[0], draws)
    ran: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for model, task in frame.select("model", "task").unique().sort("task", "model").rows():
        side, system = owners[model]
        ran[task][side] |= {system} - {""}
    measures = dict(draws.grading.measures)
    if split := [task for task, own in ran.items() if _holds_several(task, own)]:
        names = {
            (model, task): _named(task, system) if task in split else task
            for task in ran
            for model, (_, system) in owners.items()
        }
        measures |= {name: measures[task] for (_, task), name in names.items()}
        rows = [(*key, name) for key, name in names.items()]
        table = pl.DataFrame(
            rows, {**frame.select("model", "task").schema, "new": pl.String}, orient="row"
        )
        frame = canonical_frame(frame.join(table, on=["model", "task"]).with_columns(task="new"))
    renaming = Renaming({model: side for model, (side, _) in owners.items()}, {})
    return Draws(renaming.applied(frame), draws.account, replace(draws.grading, measures=measures))


def _named(task: str, system: str) -> str:
    return system if task == ONE_TASK and system else variant_name(task, [("model", system)])


def _holds_several(task: str, systems: dict[str, set[str]]) -> bool:
    """Then each system is set against its namesake. Without one, nothing says which is which."""
    side, most = max(systems.items(), key=lambda one: len(one[1]))
    if len(most) > 1 and any(own != most for own in systems.values()):
        raise LimenError(
            f"on {task}, {side} holds {len(most)} models or settings ({some(sorted(most), 4)}), "
            "and the other side does not hold the same",
            f"Keep one with {_MODEL}. If they are repeats of one system, merge them with "
            f"{option('rename_models', f'{side}*={side}', '--rename-model')}.",
        )
    return len(most) > 1


def _chosen_tasks(frame: pl.DataFrame, asked: Sequence[str]) -> pl.DataFrame:
    if not asked:
        return frame
    group = pl.col("task_group") if "task_group" in frame else pl.lit(None).alias("group")
    rows = frame.select("task", group).unique().rows()
    # A task's variants come too, so that changed data is seen and not passed over.
    known = {task: {task, family(task), own} for task, own in rows}
    if unknown := [n for n in asked if not any({n, family(n)} & own for own in known.values())]:
        raise LimenError(f"there is no task {unknown[0]!r}", f"There are: {some(sorted(known))}.")
    wanted = {*asked, *(family(name) for name in asked if name not in known or "[" not in name)}
    return frame.filter(pl.col("task").is_in([task for task, own in known.items() if own & wanted]))


def _chosen_models(
    owners: dict[str, tuple[str, str]], asked: Sequence[str]
) -> dict[str, tuple[str, str]]:
    systems = sorted({system for _, system in owners.values() if system})
    if unknown := [name for name in asked if name not in systems]:
        raise LimenError(f"{_MODEL} names no model {unknown[0]!r}", f"There are: {some(systems)}.")
    several = {
        side for side, _ in owners.values() if sum(s == side for s, _ in owners.values()) > 1
    }
    return {m: own for m, own in owners.items() if own[1] in asked or own[0] not in several}


def _nothing_of(side: str, draws: Draws) -> LimenError:
    skipped = [one for one in draws.account.skipped if one.path.startswith(side)]
    why = f"{skipped[0].path}: {skipped[0].reason}." if skipped else ""
    return LimenError(
        f"{side} gave no draws to compare", why or "Check its path, and what was chosen."
    )
