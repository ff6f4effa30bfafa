"""The roles of a table's columns, where its header does not spell them all out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from limen.core.errors import LimenError, column_option, option
from limen.document.options import ReadOptions
from limen.readers import roles
from limen.readers import vocabulary as says
from limen.readers.tables.grades import (
    Grades,
    SeveralReadings,
    by_metric,
    find_grades,
    is_of_ragas,
    unknown_numbers,
)
from limen.readers.tables.headers import has_responses
from limen.readers.tables.reading import LINE
from limen.readers.tables.spellings import TOTAL
from limen.readers.tables.times import time_column
from limen.table.draws import SIGNALS

_LONGEST_NAME = 150
"""A longer value under `system` is a prompt."""
_UUID = r"^([a-z]+[-_])?[0-9a-fA-F]{8}-?[0-9a-fA-F]{4}-?[0-9a-fA-F-]{16,}$"
_EXTRAS = {
    "input_tokens": r"(prompt|input)_tokens",
    "output_tokens": r"(completion|output)_tokens",
    "latency": r"latency_(s|secs?|seconds)",
    "cost": r"cost_usd",
    "finish_reason": r"(finish|stop)_reason",
    "reasoning": r"reasoning_(content|text|trace)|thinking",
    "logprobs": says.LOGPROBS,
    "prompt": says.QUESTIONS[0],
    "target": says.TARGET,
}


class NoResults(LimenError):
    """It has no items, or no grades, as a summary or a data set has none."""


class Summary(NoResults):
    """Its rows are totals, whatever its columns are called."""


@dataclass
class ColumnRoles:
    columns: dict[str, list[str]]
    """By role, the columns that are joined to make it. One may be of `roles.NOT_COLUMNS`."""
    taken: dict[str, str] = field(default_factory=dict)
    """The roles that were guessed, with their columns."""
    grades: Grades | None = None
    """Where no column has the role of verdict or score."""
    by_question: bool = False

    @property
    def used(self) -> set[str]:
        graded = self.grades.columns if self.grades else ()
        return {name for own in self.columns.values() for name in own}.union(graded)

    def take(self, role: str, name: str | None) -> None:
        if name is not None:
            self.columns[role], self.taken[role] = [name], name


def layout_of(
    names: list[str], sample: pl.DataFrame, named: bool, options: ReadOptions, path: str | None
) -> ColumnRoles:
    """`named` says that the user gave this very file, and so holds it to be results."""
    layout = ColumnRoles(_declared(names, options, path))
    sample = sample.drop(LINE)

    def free(*also: str) -> pl.DataFrame:
        used = layout.used.difference(also)
        return pl.DataFrame([column for column in sample if column.name not in used])

    def lacks(role: str) -> bool:
        return role not in layout.columns

    if options.series:
        _take_times(layout, free())
    if lacks("model"):
        short = [c for c in free() if c.count() and (c.str.len_bytes() <= _LONGEST_NAME).all()]
        layout.take("model", _only("model", [says.MODEL], short, path))
    if lacks("item_id") and not _take_item(
        layout, free(*layout.columns.get("prompt", ())), sample, path
    ):
        raise lacking("item_id", names, path)
    sample = _without_totals(sample)
    if lacks("task"):
        item = layout.columns["item_id"][0]
        full = [c for c in free() if c.count() >= (sample[item].count() if item in sample else 1)]
        layout.take("task", _only("task", [says.TASK], full, path))
    if lacks("text"):
        # Beside a score, `answer` is as often the right one, unless another column is.
        unclear = options.require_scores and not _first([says.TARGET], sample)
        patterns = says.RESPONSES if unclear else (*says.RESPONSES, "answer")
        layout.take("text", _first(patterns, free()))
    wants_grades = options.require_scores or options.series
    if options.metric and "score" in layout.columns and is_of_ragas(names):
        layout.grades = by_metric(layout.columns.pop("score"))
    elif lacks("verdict") and lacks("score") and (wants_grades or lacks("text")):
        has_model = not lacks("model") and layout.columns["model"] != [roles.HEADER]
        signals = (_first([_EXTRAS.get(role, role), role], sample) for role in SIGNALS)
        has_others = any(signals) or not layout.columns.keys().isdisjoint(("text", *SIGNALS))
        needed = options.require_scores or not has_others
        trusted = needed and (named or not lacks("text") or (has_model and free().width == 1))
        layout.grades = find_grades(free(), has_model, trusted, options, path)
        if layout.grades is None and needed:
            raise _without_grades(free(), names, options, path)
    for role in (role for role in _EXTRAS if lacks(role) and roles.wanted(role, options)):
        layout.take(role, _first([_EXTRAS[role]], free()))
    _refuse_summary(layout, sample, path)
    return layout


def _take_times(layout: ColumnRoles, free: pl.DataFrame) -> None:
    """When each row of a series was collected, in which run, and from which version."""
    time = time_column(free)
    others = [column for column in free if column.name != time]
    found = {
        "collected_at": time,
        "run_id": None if time else _first([says.TIMES[1]], others),  # days that are only counted
        "model_version": _first([says.SERVED], others),
    }
    for role in (role for role in found if role not in layout.columns):
        layout.take(role, found[role])


def _without_totals(sample: pl.DataFrame) -> pl.DataFrame:
    """A sum at the foot of a column of verdicts would make them look like scores."""
    last = sample.tail(1).rows()
    return (
        sample.head(-1)
        if any(TOTAL.fullmatch(c.strip()) for row in last for c in row[:3] if c)
        else sample
    )


def _declared(names: list[str], options: ReadOptions, path: str | None) -> dict[str, list[str]]:
    found = {role: [name] for role, name in roles.assign_roles(names, options, path).items()}
    for role, typed in options.columns.items():
        if role in found or not roles.wanted(role, options):
            continue
        parts = [
            [part] if part in roles.NOT_COLUMNS else roles.columns_called(part, names)
            for part in typed.split("+")
        ]
        if not all(parts):
            raise NoResults(f"there is no column {typed!r} for {role}", _seen(names), path)
        found[role] = [own[0] for own in parts]
    return found


def _take_item(
    layout: ColumnRoles, free: pl.DataFrame, sample: pl.DataFrame, path: str | None
) -> bool:
    filled = [column for column in free if column.str.contains(r"\S").any()]
    question = _first(says.QUESTIONS, [c for c in filled if c.n_unique() > 1 or len(c) == 1])
    model = layout.columns.get("model", [""])[0]
    several = model in sample and sample[model].n_unique() > 1

    def numbers_rows(column: pl.Series) -> bool:
        """Such an id pairs nothing, and the question does."""
        own = several or bool(column.str.contains(_UUID).all())
        unique = column.n_unique() == len(column)
        return question is not None and own and unique and not says.named(says.IDS[0], column.name)

    ids = [column for column in filled if not numbers_rows(column)]
    # Beside another id, `sample_id` counts the draws and `prompt_id` the variants.
    firm = [c for c in ids if not says.named(f"{says.RUN}|{says.OF_A_SYSTEM}", c.name)]
    name = _only("item_id", says.IDS[:2], firm, path) or _only("item_id", says.IDS, ids, path)
    layout.by_question = name is None and question is not None
    layout.take("item_id", name or question or (None if model else _first([says.INDEX], filled)))
    return "item_id" in layout.columns


def _matching(patterns: Sequence[str], columns: Iterable[pl.Series]) -> list[pl.Series]:
    """Those of the first pattern that any has, and of these the least nested."""
    columns = list(columns)
    for pattern in patterns:
        if found := [column for column in columns if says.named(pattern, column.name)]:
            depth = min(column.name.count(".") for column in found)
            return [column for column in found if column.name.count(".") == depth]
    return []


def _first(patterns: Sequence[str], columns: Iterable[pl.Series]) -> str | None:
    return next((column.name for column in _matching(patterns, columns)), None)


def _only(
    role: str, patterns: Sequence[str], columns: Iterable[pl.Series], path: str | None
) -> str | None:
    """Several columns are one reading if they divide the rows alike."""
    found = _matching(patterns, columns)
    if len(found) > 1 and {c.n_unique() for c in found} != {pl.DataFrame(found).n_unique()}:
        names = [column.name for column in found]
        flags = [column_option(**{role: name}) for name in (*names, "+".join(names))]
        cause = f"any of {', '.join(names)} could be the {role}"
        raise SeveralReadings(cause, f"Add {' or '.join(flags)}.", path)
    return found[0].name if found else None


def _refuse_summary(layout: ColumnRoles, sample: pl.DataFrame, path: str | None) -> None:
    if "item_id" not in layout.taken:
        return
    item, model = layout.taken["item_id"], layout.columns.get("model", [""])[0]
    counted = any(says.named(says.TOTALS, name) for name in sample.columns)
    row_each = (
        model in sample and 1 < sample.height == sample[model].n_unique() == sample[item].n_unique()
    )
    if (
        not has_responses(sample.columns)
        and not says.named(says.IDS[0], item)
        and (counted or row_each)
    ):
        remedy = f"If each row is an item, add {column_option(item_id=item)}."
        raise Summary("its rows look like totals, not items", remedy, path)


def _without_grades(
    free: pl.DataFrame, names: list[str], options: ReadOptions, path: str | None
) -> LimenError:
    ungraded = has_responses(names) and not unknown_numbers(free, options)
    return lacking("verdict" if options.require_scores else "text", names, path, ungraded)


def _seen(names: list[str]) -> str:
    return f"Its columns are: {', '.join(name[:40] for name in names[:60] if name) or 'none'}."


def lacking(role: str, names: list[str], path: str | None, ungraded: bool = False) -> LimenError:
    cause, remedy = f"there is no column for {role}", f"Add {column_option(**{role: 'NAME'})}."
    if role == "item_id":
        remedy += f" If the items come in one order, {column_option(item_id=roles.ROW)} will do."
    elif role == "verdict":
        remedy += f" For graded values, add {option('metric', 'NAME')}."
        if ungraded:
            cause, remedy = (
                "it holds responses but no scores",
                f"Grade them, or name the column of grades with {option('metric', 'NAME')}.",
            )
    return NoResults(cause, f"{_seen(names)} {remedy}", path)
