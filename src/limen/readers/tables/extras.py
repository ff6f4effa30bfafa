"""The roles that explain a result: their types, and what they say of failed draws."""

from collections.abc import Callable
from typing import get_args

import polars as pl

from limen.core.errors import LimenError, as_flags, column_option
from limen.core.text import plural
from limen.document.failures import FailureKind
from limen.document.options import ReadOptions
from limen.readers.roles import NONE
from limen.readers.tables import signal_cells
from limen.readers.tables.cells import UNGRADED
from limen.readers.tables.reading import LINE
from limen.readers.tables.spellings import ABSENT, WORDS, numbers_in, spelled_out
from limen.table.draws import MISREAD, OPTIONAL
from limen.table.export import SETTLED
from limen.table.failures import KIND
from limen.table.passages import passages_in

_UNCLEAR = r"^[1-9]\d{0,2},\d{3}$"
"""Its comma may be a decimal or a grouping one."""
_KINDS = get_args(FailureKind)
_NO_MESSAGE = [*ABSENT, *WORDS, "-", "ok", "success", "[]", "{}", "no error"]
_A_WRONG_ANSWER = r"(?i)assert|wrong|incorrect|\bexpected\b.*\bgot\b|mismatch|tests? failed"
"""What a checker writes of an answer that it could grade."""


def _finite(text: pl.Series) -> pl.Series:
    values = text.str.replace(_UNCLEAR, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return values.set(~values.is_finite().fill_null(True), None)


def _count(text: pl.Series) -> pl.Series:
    values = _finite(text)
    whole = (values == values.floor()) & (values >= 0)
    return values.set(~whole.fill_null(True), None).cast(pl.Int64, strict=False)


def _seconds(text: pl.Series) -> pl.Series:
    return _finite(text.str.replace(r"\s*ms$", "e-3").str.replace(r"\s*s(ec(ond)?s?)?$", ""))


def _weight(text: pl.Series) -> pl.Series:
    values = _finite(text)
    return values.set((values < 0).fill_null(False), None)


def _truth(text: pl.Series) -> pl.Series:
    values = _finite(spelled_out(text))
    return values.set(~values.is_in([0.0, 1.0]).fill_null(True), None)


def _kind(text: pl.Series) -> pl.Series:
    own = text.str.to_lowercase()
    return own.set(~own.is_in([*_KINDS, "wrong"]).fill_null(True), None)


_TYPES: dict[str, tuple[Callable[[pl.Series], pl.Series], str]] = {
    "input_tokens": (_count, "a count"),
    "output_tokens": (_count, "a count"),
    "cost": (lambda text: _finite(text.str.replace(r"^\$\s*", "")), "a number"),
    "latency": (_seconds, "a number of seconds"),
    "human": (lambda text: _finite(spelled_out(text)), "a number, a pass or a fail"),
    "task_weight": (_weight, "a weight of 0 or more"),
    MISREAD: (_finite, "a number"),
    "logprobs": (signal_cells.logprobs, "a number or a JSON list"),
    "greedy": (_truth, "true or false"),
    KIND: (_kind, f"one of {', '.join(_KINDS)} or wrong"),
}


def with_extras(
    rows: pl.DataFrame,
    options: ReadOptions,
    path: str | None,
    notes: list[str],
    warnings: list[str],
) -> pl.DataFrame:
    """A column that was not declared, and holds something else, is left out with a note."""
    for role in (role for role in _TYPES if role in rows):
        parse, what = _TYPES[role]
        values = parse(rows[role])
        unread = rows.select(role, LINE).filter(values.is_null())
        bad = unread.filter(~pl.col(role).str.to_lowercase().is_in(signal_cells.NOTHING))
        if bad.is_empty():
            rows = rows.with_columns(values.cast(OPTIONAL[role]))
            continue
        value, line = bad.row(0)
        if role in options.columns:
            remedy = "Correct it, or map another column."
            raise LimenError(f"{role} {value[:40]!r} is not {what}", remedy, path, line)
        notes.append(f"The column {role} is not used: {value[:40]!r} is not {what}.")
        rows = rows.drop(role)
    if "tool_calls" in rows:
        rows = rows.with_columns(signal_cells.tool_calls(rows["tool_calls"]))
    if grades := [role for role in ("verdict", "score") if role in rows]:
        if "error" in rows and SETTLED not in rows:
            rows = _with_errors(rows, grades, notes, warnings)
        rows = _with_kinds(rows, grades)
    if "error" in rows and "text" in rows and not options.require_scores:
        failed = _is_message(rows["error"]) & ~rows["text"].str.contains(r"\S")
        if grades:  # a blank that was graded is a reply
            failed &= rows.select(pl.coalesce(grades).is_null()).to_series()
        rows = rows.with_columns(rows["text"].set(failed.fill_null(False), None))
    if "prompt" in rows and "passage" not in rows:
        rows = rows.with_columns(passages_in(rows["prompt"]))
    return rows.drop(UNGRADED, *(() if options.details else ["error", "prompt"]), strict=False)


def _said(rows: pl.DataFrame) -> pl.Expr:
    return pl.col(KIND) if KIND in rows else pl.lit(None, pl.String)


def _is_message(errors: pl.Series) -> pl.Series:
    text = errors.str.strip_chars().str.to_lowercase()
    return ~text.is_in(_NO_MESSAGE) & numbers_in(text).is_null()


def _with_errors(
    rows: pl.DataFrame, grades: list[str], notes: list[str], warnings: list[str]
) -> pl.DataFrame:
    text, message = rows["error"], _is_message(rows["error"])
    if not message.any():  # such as a metric of that name
        return rows.drop("error")
    failed = pl.coalesce(grades) == 0
    errored = failed & message & ~text.str.contains(_A_WRONG_ANSWER) & _said(rows).is_null()
    count, failures = rows.select(errored.sum().alias("errored"), failed.sum()).row(0)
    if count:
        told = (
            f"{plural(count, 'row')} with an error message and no pass: errored draws, not "
            f"failures. {as_flags(column_option(error=NONE))} counts them as they were scored."
        )
        # If no failure is left, the column may only say why each answer was wrong.
        (warnings if count == failures else notes).append(told)
    return rows.with_columns(pl.when(~errored.fill_null(False)).then(pl.col(grades)))


def _with_kinds(rows: pl.DataFrame, grades: list[str]) -> pl.DataFrame:
    kind = _said(rows)
    if "text" in rows and SETTLED not in rows:
        owner = [key for key in ("model", "task") if key in rows] or pl.lit(0)
        lacking = pl.col("text").is_null() & (pl.col("text").count().over(owner) > 0)
        if "tool_calls" in rows:
            lacking &= pl.col("tool_calls").is_null()
        kind = kind.fill_null(pl.when(lacking).then(pl.lit("empty")))
    if UNGRADED in rows:
        ungraded = pl.col(UNGRADED) & pl.col(grades[0]).is_null()
        kind = pl.when(ungraded).then(pl.lit("judge")).otherwise(kind)
    rows = rows.with_columns(kind.replace("wrong", None).alias(KIND))
    errored = pl.col(KIND).is_in(["judge", "infrastructure"]).fill_null(False)
    return rows.with_columns(pl.when(~errored).then(pl.col(grades)))
