"""Each run's model: as the user named it, as its log does, or as its folders do."""

from collections import defaultdict
from collections.abc import Sequence

from limen.core.errors import LimenError, option
from limen.core.secrets import safe_name
from limen.document.naming import within_side
from limen.document.options import ReadOptions
from limen.readers.files import FileReading
from limen.readers.naming import Nameless, is_generic, meaning_of, meanings, names_from_folders
from limen.table.runs import Run, few


def named_runs(files: Sequence[FileReading], options: ReadOptions) -> tuple[list[Run], list[str]]:
    """The runs that have draws, and warnings."""
    found = [(f, run) for f in files for run in f.reading.runs if len(run.rows)]
    given = [(f.model, run) for f, run in found if f.model]
    declared, warnings = (_in_sides(given), []) if options.keep_systems else _as_declared(given)
    found = [(f, run) for f, run in found if not f.model]
    if options.model_name:
        return declared + _with_name([run for _, run in found], options.model_name), warnings
    runs = [run.changed(folders=meanings(_folders(f, run), run.task)) for f, run in found]
    places = [at for at, run in enumerate(runs) if run.model_guessed or is_generic(run.model)]
    nameless = [_nameless(*found[at]) for at in places]
    guessed: dict[str, None] = {}
    for at, name in zip(places, names_from_folders(nameless), strict=True):
        if runs[at].model_guessed or name != runs[at].model:
            runs[at], guessed[name] = runs[at].changed(model=name, model_guessed=True), None
    if guessed:
        names = few(list(map(safe_name, guessed)), "name")
        warnings.append(
            f"The log names no model, or a generic one, so its file or folder does: {names}. "
            "An input written NAME=PATH sets it."
        )
    return declared + runs, warnings


def _nameless(f: FileReading, run: Run) -> Nameless:
    # Trials may be sorted into folders by their items, so only those of one item are compared.
    item = run.rows[0].item_id if isinstance(run.rows, list) and len(run.rows) == 1 else ""
    guess = meaning_of(run.model) if run.model_guessed else run.model
    return Nameless(guess, run.task, _folders(f, run), item)


def _folders(f: FileReading, run: Run) -> tuple[str, ...]:
    """A folder that holds one draw is named after that draw, not its model."""
    if run.folders is not None:
        return run.folders
    one_trial = f.reading.owns_folder and len(f.reading.runs) == len(run.rows) == 1
    return f.folders[:-1] if one_trial else f.folders


def _in_sides(given: Sequence[tuple[str, Run]]) -> list[Run]:
    return [
        run.changed(
            model=side if run.model_guessed else within_side(side, run.model), model_guessed=False
        )
        for side, run in given
    ]


def _as_declared(given: Sequence[tuple[str, Run]]) -> tuple[list[Run], list[str]]:
    """The user's word holds, even against the logs. A warning says what it overrides."""
    systems: dict[tuple[str, str], set[frozenset[tuple[str, str]]]] = defaultdict(set)
    for name, run in given:
        logged = {} if run.model_guessed else {"model": run.model}
        systems[name, run.task].add(frozenset({**run.settings, **logged}.items()))
    warnings = []
    for (name, _), own in systems.items():
        if differing := sorted(
            {key for key, _ in frozenset.union(*own) - frozenset.intersection(*own)}
        ):
            told = safe_name(few(differing, "setting"))
            warnings.append(
                f"The logs that were named {name} differ in {told}, and count as repeats."
            )
    runs = [run.changed(model=name, model_guessed=False, settings={}) for name, run in given]
    return runs, warnings


def _with_name(runs: list[Run], name: str) -> list[Run]:
    """The name goes to the runs that lack one or, if none does, to the only model."""
    nameless = any(run.model_guessed for run in runs)
    if not nameless and len(models := {run.model for run in runs}) > 1:
        cause = f"{option('model_name')} would merge {len(models)} models"
        raise LimenError(cause, "Leave it out.")
    return [
        run.changed(model=name, model_guessed=False) if run.model_guessed == nameless else run
        for run in runs
    ]
