"""Users' text, counts and times, made fit to print."""

import re
from datetime import datetime, timedelta


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def utc_time(microseconds_since_1970: int) -> str:
    moment = datetime(1970, 1, 1) + timedelta(microseconds=microseconds_since_1970)
    return moment.isoformat(timespec="seconds") + "Z"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_order(text: str) -> tuple[list[str], str]:
    """A sort key that puts run2 before run10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)], text
