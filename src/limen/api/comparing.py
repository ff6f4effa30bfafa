"""Was it the same model? Compare two sets of responses to the same prompts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from limen.api.loading import load
from limen.core.errors import LimenError
from limen.document.comparison import CompareOptions, Comparison, sealed
from limen.identity.paired.sides import Choice, choose, rule_on_sides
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
        seed: seeds the relabellings.
        reference_model, suspect_model: a model's name, or a part that only one name has.
        reference_task, suspect_task: likewise for a task.
        reference_draws, suspect_draws: the draw ids to keep.
        with_text: put excerpts of the responses in the ruling's examples.
        format, metric, columns: as for `load`.

    Raises:
        LimenError: for input that cannot be read, or sides that cannot be paired.
    """
    options = CompareOptions(
        far=float(far), tolerance=float(tolerance), rho_target=float(rho_target), seed=seed
    )
    options.check()

    def read(source: Any, name: str | None) -> Draws:
        if isinstance(source, Draws):
            return source
        how: dict[str, Any] = {"format": format, "metric": metric, "columns": columns}
        return load(source, model_name=name, require_scores=False, **how)

    first = read_side(read, reference, "reference")
    second = first if suspect is None else read_side(read, suspect, "suspect")
    known = choose(
        first.frame, Choice("reference", reference_model, reference_task, _ids(reference_draws))
    )
    asked = choose(
        second.frame, Choice("suspect", suspect_model, suspect_task, _ids(suspect_draws))
    )
    return sealed(rule_on_sides(known, asked, options, one_input=suspect is None), with_text)


def read_side(read: Callable[[Any, str | None], Draws], source: Any, side: str) -> Draws:
    """A table of responses need not name its model: the side's name then stands in."""
    try:
        return read(source, None)
    except LimenError as error:
        if not error.cause.startswith("there is no column for model"):
            raise
    return read(source, side)


def _ids(draws: Sequence[str | int] | None) -> list[str] | None:
    if isinstance(draws, str):
        draws = draws.split(",")
    return None if draws is None else [str(draw).strip() for draw in draws]
