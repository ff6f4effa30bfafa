"""Dates in the names of files, folders and runs, which in a series say only when."""

import re
from collections.abc import Sequence

from limen.table.runs import utc_time

_DAY = r"(20\d\d)([-_./]?)(0[1-9]|1[0-2])\2([0-3]\d)"
_CLOCK = r"(?:(?:[tT]|[-_ ]+)([01]\d|2[0-3])[-_:.h]?([0-5]\d)(?:[-_:.]?([0-5]\d)(?:\.\d+)?)?[zZ]?)?"
_MOMENT = re.compile(rf"(?<!\d){_DAY}(?:{_CLOCK}(?![\da-zA-Z])|(?!\d))")
_PERIOD = re.compile(r"(?<![\da-zA-Z])20\d\d[-_](?:0[1-9]|1[0-2]|[wW]\d\d)(?![-_]?\d)")
_SNAPSHOT = re.compile(r"[-@_](20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d)$")


def dates_in(names: Sequence[str]) -> list[str | None]:
    """As `utc_time` has them. Of several in a name, the one that varies: another is a model's."""
    found = [_moments(name)[::-1] for name in names]

    def at(place: int) -> list[str | None]:
        return [own[place] if place < len(own) else None for own in found]

    places = range(max(map(len, found), default=0))
    return at(max(places, key=lambda place: len(set(at(place)) - {None}), default=0))


def without_date(name: str, date: str | None) -> str:
    """Also without a month or a week, by which a long series may be cut into files."""
    bare = _MOMENT.sub(lambda found: "" if _time_of(found) == date else found[0], name)
    bare = _PERIOD.sub("", bare)
    return name if bare == name else bare.removeprefix("date=").strip("-_. ")


def without_snapshot(model: str) -> str:
    """`gpt-4o-2024-08-06` and `gpt-4-0613` are versions of a model."""
    return _SNAPSHOT.sub("", model)


def _moments(name: str) -> list[str]:
    return list(filter(None, map(_time_of, _MOMENT.finditer(name.replace("\\", "/")))))


def _time_of(found: re.Match[str]) -> str | None:
    year, _, month, day, hour, minute, second = found.groups("00")
    return utc_time(f"{year}-{month}-{day}T{hour}:{minute}:{second}")
