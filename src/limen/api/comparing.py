"""Was it the same model? Compare two sets of responses to the same prompts."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from limen.api.loading import read
from limen.core.files import write_file
from limen.core.outputs import COMPARISON_PAGE
from limen.document.comparison import CompareOptions, Comparison, SideOptions, sealed
from limen.document.options import ReadOptions
from limen.identity.paired.sides import choose, rule_on_sides
from limen.readers.roles import NoModelColumn
from limen.table.draws import Draws

_DEFAULT = CompareOptions()


def compare(
    reference: Any,
    suspect: Any = None,
    *,
    far: float = _DEFAULT.far,
    tolerance: float = _DEFAULT.tolerance,
    rho_target: float = _DEFAULT.rho_target,
    seed: int = _DEFAULT.seed,
    reference_model: str | None = None,
    suspect_model: str | None = None,
    reference_task: str | None = None,
    suspect_task: str | None = None,
    reference_draws: Sequence[str | int] | None = None,
    suspect_draws: Sequence[str | int] | None = None,
    with_text: bool = False,
    format: str | None = None,
    metric: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Comparison:
    """Rule on whether one producer wrote both sides. Responses are paired by item id.

    Args:
        reference: anything that `load` reads, or its result.
        suspect: likewise. Leave it out to take both sides from `reference`.
        far: the false-alarm rate.
        tolerance: the share of responses that may differ.
        rho_target: SAME-PRODUCER needs the power to catch a change to this share of responses.
        seed: recorded only.
        reference_model, suspect_model: a model's name, or a part that only one name has.
        reference_task, suspect_task: likewise for a task.
        reference_draws, suspect_draws: the draw ids to keep.
        with_text: put excerpts of the responses in the ruling's examples.
        format, metric, columns: as for `load`.

    Raises:
        LimenError: for input that cannot be read, or sides that cannot be paired.

    >>> model = {"reference_model": "alpha", "suspect_model": "beta"}
    >>> limen.compare("examples/logs", **model).verdict
    'SUBSTITUTED'
    """
    options = CompareOptions(
        far=float(far), tolerance=float(tolerance), rho_target=float(rho_target), seed=seed
    )
    sides = SideOptions(
        reference_model=reference_model,
        suspect_model=suspect_model,
        reference_task=reference_task,
        suspect_task=suspect_task,
        reference_draws=reference_draws,
        suspect_draws=suspect_draws,
    )
    reading = ReadOptions(format=format, metric=metric, columns=columns or {})
    return sealed(compared(reference, suspect, options, sides, reading, read), with_text)


def compared(
    reference: Any,
    suspect: Any,
    options: CompareOptions,
    sides: SideOptions,
    reading: ReadOptions,
    reader: Callable[[Any, ReadOptions], Draws],
) -> Comparison:
    """The ruling with its examples' text, and with no id yet."""
    options.check()
    reading = replace(reading, require_scores=False)

    def rows(source: Any, side: str) -> pl.DataFrame:
        try:
            return (source if isinstance(source, Draws) else reader(source, reading)).frame
        except NoModelColumn:  # a table of responses need not name its model
            return reader(source, replace(reading, model_name=side)).frame

    first = rows(reference, "reference")
    second = first if suspect is None else rows(suspect, "suspect")
    tasks = sides.reference_task or sides.task, sides.suspect_task or sides.task
    known = choose(first, "reference", sides.reference_model, tasks[0], _ids(sides.reference_draws))
    asked = choose(second, "suspect", sides.suspect_model, tasks[1], _ids(sides.suspect_draws))
    return rule_on_sides(known, asked, options, suspect is None, task_chosen=bool(tasks[1]))


def record(
    full: Comparison, with_text: bool, supersedes: str | None, page: Path | None, store: Path | None
) -> Comparison:
    """The ruling as it is shared, after it has been written to the page and the store."""
    ruling = sealed(replace(full, supersedes=supersedes), with_text)
    if page:
        from limen.render.comparison import comparison_outline
        from limen.render.html import page_of

        write_file(page, COMPARISON_PAGE, page_of(comparison_outline(ruling)).encode())
    if store:
        from limen.identity.fitted.store import append

        append(store, ruling)
    return ruling


def _ids(draws: Sequence[str | int] | None) -> list[str] | None:
    if isinstance(draws, str):
        draws = draws.split(",")
    return None if draws is None else [str(draw).strip() for draw in draws]
