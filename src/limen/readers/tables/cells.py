"""A table's cells, as people write them, turned into the typed columns of `Draws`."""

import shlex

import polars as pl

from limen.core.errors import LimenError, column_option, either, option
from limen.document.options import ReadOptions
from limen.readers.roles import EXTRAS
from limen.readers.tables.json_rows import as_json
from limen.readers.tables.reading import LINE, OWN
from limen.readers.tables.spellings import OUTCOMES, REFUSALS, TOTAL, numbers_in, spelled_out
from limen.readers.words import declared_words, missing_numbers
from limen.table.draws import DIRECTION, KEY, LABEL_PREFIX, LONG
from limen.table.export import MARKS, QUOTED, unquoted

UNGRADED = f"{OWN}ungraded"
"""Whether the row's grade is one of the values that were declared to be missing."""
_AS_WRITTEN = ("text", "item_name", *LONG)
_MOST_WORDS = 12
"""More than any scale of grades has."""


def typed(
    cells: pl.DataFrame, options: ReadOptions, path: str | None, notes: list[str]
) -> pl.DataFrame:
    """Columns named by role as their types, but for `EXTRAS`. Empty and total rows are dropped."""
    roles = [name for name in cells.columns if name not in MARKS and not name.startswith(OWN)]
    rows = cells.with_columns(as_strings(cells[role], role, path) for role in roles)
    if QUOTED in cells.columns:
        rows = rows.with_columns(unquoted(pl.col(roles))).drop(QUOTED)
    rows = rows.cast({role: pl.Categorical for role in roles if _repeats(role)})
    trimmed = [role for role in roles if role not in _AS_WRITTEN]
    distinct = {role: rows[role].unique() for role in trimmed if _repeats(role)}
    rows = rows.with_columns(_trimmed(rows[role], distinct.get(role)) for role in trimmed)
    if rows["item_id"].has_nulls():
        own = [role for role in trimmed if role not in EXTRAS]
        rows = rows.filter(pl.any_horizontal(pl.col(own).is_not_null()))
    names = (name for key in KEY[:3] if key in distinct for name in distinct[key].to_list())
    if totals := [name.strip() for name in names if name and TOTAL.fullmatch(name.strip())]:
        from limen.readers.tables.totals import without_totals

        rows = without_totals(rows, totals, notes)
    for key in (key for key in KEY if key in roles and rows[key].has_nulls()):
        line = rows.filter(pl.col(key).is_null())[LINE][0]
        raise LimenError(f"{key} is empty", "Fill it in, or remove the row.", path, line)
    for role in (role for role in ("verdict", "score", DIRECTION) if role in roles):
        if role != DIRECTION and (options.missing or options.score_words):
            rows = _as_declared(rows, role, options)
        rows = rows.with_columns(_numbers(rows, role, path, notes))
    return rows


def spelled_as_verdicts(scores: pl.Series) -> bool:
    """Under any header, `pass` is good: a column `toxicity` may hold a test's outcome."""
    first = scores.head(100).drop_nulls().to_list()[:1]
    return any(str(value).strip().lower() in OUTCOMES for value in first)


def _trimmed(column: pl.Series, distinct: pl.Series | None) -> pl.Series:
    """Without outer spaces, and null if empty. A column that needs nothing is not copied."""
    if column.null_count() == len(column):
        return column
    if distinct is not None and all(
        value is None or (value and value == value.strip()) for value in distinct.to_list()
    ):
        return column
    text = column.cast(pl.String).str.strip_chars()
    return (text.replace("", None) if (text == "").any() else text).cast(column.dtype)


def _repeats(role: str) -> bool:
    return role in KEY or role.startswith(LABEL_PREFIX)


def as_strings(column: pl.Series, role: str, path: str | None) -> pl.Series:
    if column.dtype.is_float():
        # pandas makes floats of whole numbers as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if role in EXTRAS and (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
        return as_json(column)
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        cause = f"{column.name} holds {column.dtype.base_type()} values"
        raise LimenError(cause, "Give each row one plain value.", path) from error


def _as_declared(rows: pl.DataFrame, role: str, options: ReadOptions) -> pl.DataFrame:
    """With the user's own words as numbers, and their missing values as nulls."""
    words, written = declared_words(options), pl.col(role).str.to_lowercase()
    values = {word: repr(value) for word, value in words.items() if value is not None}
    lost = written.fill_null("").is_in([word for word in words if word not in values])
    number = written.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    lost |= number.is_in(missing_numbers(options)).fill_null(False)
    value = pl.when(written.is_in(list(values))).then(written.replace(values)).otherwise(role)
    ungraded = lost | pl.col(UNGRADED) if UNGRADED in rows else lost
    return rows.with_columns(pl.when(~lost).then(value).alias(role), ungraded.alias(UNGRADED))


def _numbers(rows: pl.DataFrame, role: str, path: str | None, notes: list[str]) -> pl.Series:
    written = rows[role]
    values = written.cast(pl.Float64, strict=False)
    if values.null_count() > written.null_count():
        spelled = spelled_out(written)
        values = numbers_in(spelled)
        _refuse_unclear_numbers(rows, spelled, values, path)
        unreadable = values.is_null() & spelled.is_not_null()
        if spelled.str.ends_with("%").any():
            notes.append("Percentages are read as fractions: 70% is 0.7.")
        if written.str.to_lowercase().is_in(REFUSALS).any():
            notes.append("Among correct and incorrect answers, a refusal is incorrect.")
        if (written.str.to_lowercase() == "error").any():
            notes.append(f"A {role} that reads 'error' is an errored draw.")
    else:
        unreadable = values.is_infinite()
    values = values.fill_nan(None)
    if role == "score":
        bad = unreadable | values.is_infinite()
        _refuse(rows, role, bad, "is not a finite number", _flags_for(written, unreadable), path)
        return values
    graded = (values != 0) & (values != 1)
    if role == DIRECTION:
        _refuse(rows, role, unreadable | graded, "is neither true nor false", None, path)
        return values.cast(pl.Boolean)
    remedy = _flags_for(written, unreadable) or (
        f"Write 1, 0, true, false, pass or fail. "
        f"For no grade, write nothing or add {option('missing')}."
    )
    remedy += (
        f" For graded values use {column_option(score='NAME')}, with {option('pass_if')} to make "
        "verdicts of them."
    )
    _refuse(rows, role, unreadable | graded, "is neither a pass nor a fail", remedy, path)
    return values.cast(pl.Int8)


def _flags_for(written: pl.Series, unreadable: pl.Series) -> str | None:
    """What to type for a few words that we do not know."""
    if not unreadable.any():
        return None
    found = written.filter(unreadable).unique(maintain_order=True).head(_MOST_WORDS + 1).to_list()
    if len(found) > _MOST_WORDS or max(map(len, found)) > 40:
        return None
    flags = " ".join(f"--score-word {shlex.quote(f'{word}=NUMBER')}" for word in found)
    pairs = ", ".join(f"{word!r}: NUMBER" for word in found)
    return (
        f"Add {either(f'`score_words={{{pairs}}}`', flags)}, with 1 for a pass and 0 for a fail. "
        f"For a word that stands for no grade, write {option('missing', found[-1])} instead."
    )


def _refuse_unclear_numbers(
    rows: pl.DataFrame, spelled: pl.Series, values: pl.Series, path: str | None
) -> None:
    """1,234 is a decimal only where another value in its column shows a decimal comma."""
    if spelled.name != "score":
        return
    unclear = spelled.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
    if unclear.sum() == spelled.str.contains(",", literal=True).sum():
        remedy = "Write numbers with a decimal point and no grouping."
        _refuse(rows, "score", unclear, "may have a decimal or a grouping comma", remedy, path)
    if (percent := spelled.str.ends_with("%")).any():
        why, remedy = "has no % sign, and others do", "Write all the scores in one way."
        _refuse(rows, "score", ~percent & (values > 1), why, remedy, path)


def _refuse(
    rows: pl.DataFrame, role: str, bad: pl.Series, why: str, remedy: str | None, path: str | None
) -> None:
    if bad.any():
        value, line = rows.filter(bad).select(role, LINE).row(0)
        raise LimenError(f"{role} {value[:40]!r} {why}", remedy, path, line)
