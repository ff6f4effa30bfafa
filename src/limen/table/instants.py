"""Timestamps as people write them, turned into instants that can be ordered."""

import polars as pl

from limen.core.errors import LimenError

_ISO = "Write it as 2026-03-01T14:30:00Z."
_CLOCK = (
    r"(?:[t ,_]+|^)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*"
    r"(?<half>[ap]m)?\s*(?<zone>z|(?:utc|gmt)?(?:[+-]\d\d?(?::?\d\d)?)?)(?: (?<year>\d{4}))?$"
)
_NAMED_MONTHS = ("%d %B %Y", "%B %d %Y", "%d %B %y")
_SECOND = 1_000_000
"""Instants are in microseconds."""
DAY = 86_400 * _SECOND
_WIDEST_OFFSET = 14 * 3600 * _SECOND
"""No time zone is further from UTC."""


def instants(written: pl.Series, lines: pl.Series, path: str | None) -> pl.Series:
    """Microseconds since 1970 UTC. A time without a zone is taken as UTC."""
    values = written.drop_nulls().unique(maintain_order=True)
    if values.is_empty():
        return written.cast(pl.Int64)
    try:
        return written.replace_strict(values, _parse(values), default=None)
    except _Unclear as unclear:
        value, why, remedy = unclear.args
        line = lines.filter(written == value)[0]
        raise LimenError(f"collected_at {value[:60]!r} {why}", remedy, path, line) from None


class _Unclear(Exception):
    """A value, what is wrong with it, and the remedy."""


def _parse(values: pl.Series) -> pl.Series:
    times = values.to_frame("value").with_columns(
        instant=pl.col("value").str.to_datetime("%+", time_unit="us", strict=False).dt.epoch("us"),
        zoned=True,
    )
    if times["instant"].has_nulls():
        others = _other_spellings(times.filter(pl.col("instant").is_null())["value"])
        times = times.update(others, on="value")
    if times["instant"].has_nulls():
        raise _Unclear(times.filter(pl.col("instant").is_null())["value"][0], "is not a date", _ISO)
    _refuse_unorderable(times)
    return times["instant"]


def _other_spellings(values: pl.Series) -> pl.DataFrame:
    text = (
        pl.col("value")
        .str.to_lowercase()
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", "")
        .str.replace(r"^(\d{8}|\d{4}-\d\d-\d\d)[t_-](\d\d)(\d\d)(\d\d)", "${1}t${2}:${3}:${4}")
        .str.replace(r"^(\d{4})_(\d\d)_(\d\d)", "${1}-${2}-${3}")
        .str.replace(r"(\d)[t_ ]+(\d\d)[-_](\d\d)[-_](\d\d)", "${1}t${2}:${3}:${4}")  # file names
        .str.replace(r"^(\d{4}-\d\d-\d\d)[t_]+(\d\d)[-_](\d\d)$", "${1}t${2}:${3}")
    )
    parts = values.to_frame("value").with_columns(text=text)
    parts = parts.with_columns(pl.col("text").str.extract_groups(_CLOCK).struct.unnest())
    day = pl.col("text").str.replace(_CLOCK, " ${year}").str.replace_all(r"[\s,./-]+", " ")
    parts = parts.with_columns(day=day.str.strip_chars())
    midnight = _days(parts).dt.epoch("us")
    counted = _from_number(pl.col("text"))
    return parts.select(
        "value",
        instant=pl.coalesce(counted, pl.lit(midnight) + _time_of_day() - _offset()),
        zoned=(pl.col("zone").fill_null("") != "") | pl.col("text").str.contains(r"^\d{9}"),
    )


def _days(parts: pl.DataFrame) -> pl.Series:
    def read(shape: str, form: str) -> pl.Series:
        day = pl.col("day")
        found = pl.when(day.str.contains(shape)).then(day).str.to_date(form, strict=False)
        return parts.select(found).to_series()

    def numeric(order: str) -> pl.Series:
        short = read(r"^\d\d? \d\d? \d\d$", f"{order} %y")
        return read(r"^\d\d? \d\d? \d{4}$", f"{order} %Y").fill_null(short)

    days = _day_or_month_first(parts["value"], numeric("%d %m"), numeric("%m %d"))
    days = days.fill_null(read(r"^\d{4} ", "%Y %m %d")).fill_null(read(r"^\d{8}$", "%Y%m%d"))
    for form in _NAMED_MONTHS:
        days = days.fill_null(read(r"[a-z].* \d{4}$" if "Y" in form else r"[a-z] \d\d$", form))
    return days


def _day_or_month_first(
    values: pl.Series, day_first: pl.Series, month_first: pl.Series
) -> pl.Series:
    """One order must read the whole column; nobody writes the month first with dots."""
    dotted = values.str.contains(r"^\d\d?\.") & day_first.is_not_null()
    only_day = (day_first.is_not_null() & month_first.is_null()) | dotted
    only_month = month_first.is_not_null() & day_first.is_null()
    if only_day.any() and only_month.any():
        other = values.filter(only_day)[0]
        why = f"has the month first, but {other!r} has the day first"
        raise _Unclear(values.filter(only_month)[0], why, _ISO)
    if only_day.any():
        return day_first
    if not only_month.any() and (differ := day_first != month_first).any():
        raise _Unclear(values.filter(differ)[0], "may have the day or the month first", _ISO)
    return month_first


def _time_of_day() -> pl.Expr:
    hour, minute = (pl.col(name).cast(pl.Int64, strict=False) for name in ("hour", "minute"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    half = pl.col("half")
    valid = (hour < pl.when(half.is_null()).then(24).otherwise(13)) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    clock = (hour * 60 + minute) * 60 * _SECOND + (second * _SECOND).round().cast(pl.Int64)
    return pl.when(pl.col("hour").is_null()).then(0).when(valid).then(clock)


def _offset() -> pl.Expr:
    zone = pl.col("zone").str.extract_groups(r"([+-])(\d\d??):?(\d\d)?$").struct
    hours, minutes = (zone[n].cast(pl.Int64, strict=False).fill_null(0) for n in (1, 2))
    return pl.when(zone[0] == "-").then(-1).otherwise(1) * (hours * 60 + minutes) * 60 * _SECOND


def _from_number(text: pl.Expr) -> pl.Expr:
    """Unix time in any usual unit, or a spreadsheet's count of days, told apart by size."""
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    found = pl.when(number.is_between(30_000, 80_000)).then((number - 25_569) * 86_400 * _SECOND)
    for unit in (1, 1e3, 1e6, 1e9):
        found = found.when(number.is_between(5e8 * unit, 5e9 * unit)).then(number * (1e6 / unit))  # type: ignore[assignment]
    return found.round().cast(pl.Int64)


def _refuse_unorderable(times: pl.DataFrame) -> None:
    """A time without a zone cannot be ordered against a nearby time that has one."""
    if times["zoned"].all() or not times["zoned"].any():
        return
    zoned = pl.col("zoned")
    close = times.sort("instant", "value").filter(
        zoned != zoned.shift(), pl.col("instant").diff() < _WIDEST_OFFSET
    )
    if close.height:
        why = "cannot be ordered, since only some of the times near it have a zone"
        raise _Unclear(close["value"][0], why, "Give every time a zone, or none.")
