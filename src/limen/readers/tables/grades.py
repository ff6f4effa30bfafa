"""Which columns hold the grades: one metric, one for each metric, or one for each model."""

import re
from typing import Literal, NamedTuple

import polars as pl

from limen.core.errors import LimenError, column_option, option
from limen.document.options import ReadOptions
from limen.readers import vocabulary as says
from limen.readers.naming import meaning_of
from limen.readers.roles import HEADER, plain
from limen.readers.tables.spellings import OUTCOMES, numbers_in, spelled_out
from limen.readers.words import declared_words

Scale = Literal["binary", "number", "words"]
_MOSTLY = 0.8
"""Of a column's values. The rest may be words for a grader's failure."""
_MOST_WORDS = 8
_AFFIX = r"(?:is_)?correct|pass(?:ed)?|verdict|scores?|grade|rating|result|acc(?:uracy)?|em|f1"


class SeveralReadings(LimenError):
    """It holds results, and the user must say how to read them."""


class Grades(NamedTuple):
    columns: dict[str, str]
    """Each column, and the model, metric or run that it is for."""
    each: str | None = None
    """`model`, `metric` or `draw_id`, where there is a column for each."""
    name: str = "score"
    verdicts: bool = False


def find_grades(
    sample: pl.DataFrame, has_model: bool, trusted: bool, options: ReadOptions, path: str | None
) -> Grades | None:
    """`sample` has the columns that have no role yet. `trusted` admits one of any name."""
    scales = {c.name: scale for c in sample if (scale := _scale(c, options))}
    numeric = [name for name, scale in scales.items() if scale != "words"]
    free = [name for name in numeric if not says.is_no_score(name)]
    if options.columns.get("model") == HEADER:
        return Grades({name: name.strip() for name in free}, "model") if free else None
    if is_of_ragas(sample.columns):  # it has no headline, and prints every metric
        return by_metric(
            [n for n in sample.columns if n in free or says.named(says.RAGAS_METRIC, n)]
        )
    if not has_model and (wide := _by_model(sample, scales, free, options, path)):
        return wide
    if len(runs := [n for n in numeric if re.search(r"\d", n) and not meaning_of(n)]) > 1:
        return Grades({name: name for name in runs}, "draw_id")
    # Among other numbers, one of unknown name is as likely a setting or a counter.
    lone = trusted and all(name in free or says.named(says.INDEX, name) for name in numeric)
    for found in _by_preference(sample, scales, free if lone else []):
        if found and all(
            _numbers(sample[name]).equals(_numbers(sample[found[0]])) for name in found[1:]
        ):
            verdicts = scales[found[0]] == "binary" and says.named(says.VERDICTS, found[0])
            return Grades({found[0]: found[0]}, None, found[0], verdicts)
        if found:
            raise _several(found, has_model, path)
    return None


def unknown_numbers(sample: pl.DataFrame, options: ReadOptions) -> list[str]:
    """The columns that could be scores, whatever they are called."""
    return [
        c.name
        for c in sample
        if not says.is_no_score(c.name) and _scale(c, options) in ("binary", "number")
    ]


def _by_preference(
    sample: pl.DataFrame, scales: dict[str, Scale], free: list[str]
) -> list[list[str]]:
    def outcome_words(name: str) -> bool:
        return bool(sample[name].str.strip_chars().str.to_lowercase().is_in(list(OUTCOMES)).any())

    def graded(name: str) -> bool:
        # In a data set, `correct` may be the number of the right option.
        beyond = says.named(says.VERDICTS, name) and (_numbers(sample[name]) > 1).any()
        return scales[name] != "words" and says.is_metric(name) and not beyond

    worded = [name for name in scales if scales[name] != "number"]
    outcomes = [
        name for name in worded if not says.named(says.TARGET, name) and outcome_words(name)
    ]
    labels = [name for name in scales if scales[name] == "words" and says.named(says.LABELS, name)]
    return [
        [name for name in scales if scales[name] == "binary" and says.named(says.VERDICTS, name)],
        [name for name in scales if graded(name) or name in outcomes],
        [
            name
            for name in worded
            if says.named(says.GRADES, name) and not says.named(says.VERDICTS, name)
        ],
        # A number of unknown name is no likelier the grade than a label is.
        free and free + labels,
    ]


def _several(found: list[str], has_model: bool, path: str | None) -> LimenError:
    remedy = f"Choose one, as in {option('metric', found[0])}."
    if not has_model and not all(map(says.is_metric, found)):
        remedy += f" If each is a model, add {column_option(model=HEADER)}."
    return SeveralReadings(f"any of {', '.join(found[:20])} could be the score", remedy, path)


def _numbers(column: pl.Series) -> pl.Series:
    return numbers_in(spelled_out(column.str.strip_chars()))


def _scale(column: pl.Series, options: ReadOptions) -> Scale | None:
    if (column.str.len_bytes() > 40).sum() > (1 - _MOSTLY) * column.count():
        return None
    words = {w: None if v is None else repr(v) for w, v in declared_words(options).items()}
    spelled = spelled_out(column.str.strip_chars().str.to_lowercase().replace(words)).drop_nulls()
    numbers = numbers_in(spelled).drop_nulls()
    if spelled.is_empty():
        return None
    # A few bad cells must not hide a column, and so leave another to be taken.
    expected = says.is_metric(column.name) or says.is_model(column.name)
    if len(numbers) >= (0.5 if expected else _MOSTLY) * len(spelled):
        return "binary" if numbers.is_in([0.0, 1.0]).all() else "number"
    return "words" if spelled.n_unique() <= _MOST_WORDS else None


def is_of_ragas(names: list[str]) -> bool:
    inputs = ("retrieved_contexts", "contexts", "reference_contexts", "reference", "ground_truth")
    known = any(says.named(says.RAGAS_METRIC, name) for name in names)
    return known and not set(map(plain, names)).isdisjoint(inputs)


def by_metric(names: list[str]) -> Grades:
    return Grades({name: name for name in names}, "metric", names[0])


def _by_model(
    sample: pl.DataFrame,
    scales: dict[str, Scale],
    free: list[str],
    options: ReadOptions,
    path: str | None,
) -> Grades | None:
    """Some header must be plainly a model's, or a column for each metric would pass for these."""
    affix = re.escape(options.metric) if options.metric else _AFFIX
    by_affix: dict[str, dict[str, str]] = {}
    for name in scales:
        forms = (
            rf"(?i)(?P<model>.+?)[-_./ ]+(?P<is>{affix})",
            rf"(?i)(?P<is>{affix})[-_./ ]+(?P<model>.+)",
        )
        if found := next(filter(None, (re.fullmatch(form, name.strip()) for form in forms)), None):
            by_affix.setdefault(found["is"], {})[name] = found["model"]

    def are_models(names: list[str], letters: bool) -> bool:
        lettered = letters and all(re.fullmatch("(?i)[a-d]", name) for name in names)
        return len(names) > 1 and (lettered or any(map(says.is_model, names)))

    by_affix = {key: own for key, own in by_affix.items() if are_models(list(own.values()), True)}
    if len(by_affix) > 1:
        raise _several(list(by_affix), True, path)
    for key, own in by_affix.items():
        return Grades(own, "model", key)
    bare = [name for name in free if says.is_model(name) or not says.is_metric(name)]
    if kinds := {scales[name] for name in bare if says.is_model(name)}:
        bare = [name for name in bare if scales[name] in kinds or "number" in kinds]
    # A model whose cells are partly words, or are all empty, is still one of them.
    models = (c for c in sample if says.is_model(c.name) and not says.is_no_score(c.name))
    bare += [
        c.name
        for c in models
        if not c.count() or (scales.get(c.name) == "words" and (not kinds or _numbers(c).count()))
    ]
    if are_models([name.strip() for name in bare], len(bare) == sample.width):
        return Grades({name: name.strip() for name in bare}, "model")
    return None
