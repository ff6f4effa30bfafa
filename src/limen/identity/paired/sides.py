"""Which rows of two inputs are compared with which, and the ruling over all such pairs."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import polars as pl
from msgspec.structs import replace

from limen.core.errors import LimenError, column_option, option
from limen.core.text import some
from limen.document.base import Producer
from limen.document.comparison import CompareOptions, Comparison, PairComparison
from limen.document.reasons import Reason
from limen.identity.paired.evidence import LEAST_P
from limen.identity.paired.pair import rule_on_pair
from limen.table.draws import has_responses

Key = tuple[str, str]
"""A model and a task."""


def choose(
    frame: pl.DataFrame, side: str, model: str | None, task: str | None, draws: Sequence[str] | None
) -> pl.DataFrame:
    """The part of an input that is one side. None keeps everything."""
    for column, wanted in (("model", model), ("task", task)):
        if wanted is not None:
            name = _resolve(wanted, _names(frame, column), f"{column} of the {side}")
            frame = frame.filter(pl.col(column) == name)
    if draws is not None:
        held = _names(frame, "draw_id")
        if unknown := [draw for draw in draws or [""] if draw not in held]:
            raise LimenError(f"the {side} has no draw {unknown[0]!r}", _listed(held))
        frame = frame.filter(pl.col("draw_id").cast(pl.String).is_in(list(draws)))
    if not has_responses(frame):
        remedy = f"Log the responses, or name their column with {column_option(text='NAME')}."
        raise LimenError(f"the {side} holds no response text", remedy)
    return frame


def rule_on_sides(
    reference: pl.DataFrame,
    suspect: pl.DataFrame,
    options: CompareOptions,
    one_input: bool,
    task_chosen: bool = False,
) -> Comparison:
    """With `task_chosen`, the suspect is meant to lack the reference's other tasks."""
    known, asked = (_by_key(frame) for frame in (reference, suspect))
    partners = _partners(known, asked)
    if one_input:
        _refuse_overlap(known, asked, partners)
    if options.far / len(partners) < LEAST_P:
        cause = f"{len(partners):,} pairs are too many to share a rate of {options.far:g}"
        raise LimenError(cause, f"Choose one model or task, or raise {option('far')}.")
    each = replace(options, far=options.far / len(partners))
    pairs = tuple(rule_on_pair(known[partners[key]], asked[key], each) for key in partners)
    return _overall(pairs, list(_unpaired(known, asked, partners, task_chosen)), options)


def _unpaired(
    known: Collection[Key], asked: Collection[Key], partners: Mapping[Key, Key], task_chosen: bool
) -> Iterator[Reason]:
    def listed(keys: list[Key]) -> str:
        return some([f"{model} on {task}" for model, task in keys])

    if extra := [key for key in asked if key not in partners]:
        remedy = "narrow the suspect with --suspect-model or --suspect-task"
        yield Reason(
            "unpaired", f"the reference has nothing to compare with {listed(extra)}; {remedy}"
        )
    used = set(partners.values())
    models = {model for model, _ in used}
    if not task_chosen and (lacking := [k for k in known if k[0] in models and k not in used]):
        remedy = "collect it, or choose a task with --task"
        yield Reason("unpaired", f"the suspect lacks {listed(lacking)}; {remedy}")


def _by_key(frame: pl.DataFrame) -> dict[Key, pl.DataFrame]:
    parts = frame.partition_by("model", "task", as_dict=True)
    return {(str(model), str(task)): parts[model, task] for model, task in sorted(parts)}


def _partners(known: Collection[Key], asked: Collection[Key]) -> dict[Key, Key]:
    """For each of the suspect's keys that has one, the reference's."""
    models = _match({m for m, _ in known}, {m for m, _ in asked}, "model")
    tasks = _match(
        {task for model, task in known if model in models.values()},
        {task for model, task in asked if model in models},
        "task",
    )
    wanted = {(m, t): (models[m], tasks[t]) for m, t in asked if m in models and t in tasks}
    partners = {key: partner for key, partner in wanted.items() if partner in known}
    if not partners:
        remedy = f"Name the two with {_both('model')}."
        raise LimenError("no model has the same task on both sides", remedy)
    return partners


def _refuse_overlap(
    known: Mapping[Key, pl.DataFrame],
    asked: Mapping[Key, pl.DataFrame],
    partners: Mapping[Key, Key],
) -> None:
    for key, partner in partners.items():
        draws = (set(_names(rows, "draw_id")) for rows in (known[partner], asked[key]))
        if key == partner and set.intersection(*draws):
            raise LimenError(
                "the same responses are on both sides",
                f"Give a second input, or tell the sides apart with {_both('model')}, or "
                f"{_both('draws')}. "
                f"The models are: {some(sorted({model for model, _ in (*known, *asked)}))}.",
            )


def _match(known: set[str], asked: set[str], what: str) -> dict[str, str]:
    """Names pair when they are equal, or when each side has only one."""
    if len(known) == len(asked) == 1:
        return {min(asked): min(known)}
    if not known & asked:
        raise LimenError(
            f"the sides have no {what} name in common: the reference holds "
            f"{some(sorted(known))}, and the suspect {some(sorted(asked))}",
            f"Choose with {_both(what)}.",
        )
    return {name: name for name in known & asked}


def _both(what: str) -> str:
    return f"{option(f'reference_{what}')} and {option(f'suspect_{what}')}"


def _overall(
    pairs: tuple[PairComparison, ...], unpaired: list[Reason], options: CompareOptions
) -> Comparison:
    reasons = [
        f"{reason} ({pair.suspect.model} on {pair.suspect.task})" if pairs[1:] else reason
        for pair in pairs
        for reason in pair.reasons
    ]
    reasons += map(Reason.stored, unpaired)
    verdict: Producer = "UNDETERMINED" if reasons else "SAME-PRODUCER"
    if any(pair.verdict == "SUBSTITUTED" for pair in pairs):
        verdict, reasons = "SUBSTITUTED", []
    least = min(pairs, key=lambda pair: (pair.p_value or 2, -(pair.changed_share or 0)))
    caught = [pair.rho_min for pair in pairs if pair.rho_min is not None]
    return Comparison(
        verdict=verdict,
        reasons=tuple(reasons),
        options=options,
        p_value=least.p_value and min(1.0, least.p_value * len(pairs)),
        changed_share=least.changed_share,
        changed_share_ci95=least.changed_share_ci95,
        rho_min=max(caught) if len(caught) == len(pairs) else None,
        pairs=pairs,
    )


def _names(frame: pl.DataFrame, column: str) -> list[str]:
    return sorted(frame[column].unique().cast(pl.String))


def _resolve(wanted: str, names: list[str], what: str) -> str:
    """The name itself, or the only one that contains it."""
    fitting = [name for name in names if wanted.casefold() in name.casefold()]
    if wanted in names or len(fitting) == 1:
        return wanted if wanted in names else fitting[0]
    found = "more than one" if fitting else "no"
    raise LimenError(f"{wanted!r} names {found} {what}", _listed(fitting or names))


def _listed(names: list[str]) -> str:
    return f"Choose from: {some(names)}."
