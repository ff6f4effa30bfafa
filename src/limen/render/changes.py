"""A change in a series of runs, in words."""

from collections.abc import Sequence

from limen.core.text import plural
from limen.document.changes import RunChange
from limen.render.marks import listed, name


def when(time: str | None, run: str) -> str:
    """A day, unless it has no date or has a name of its own."""
    if time is None:
        return f"in run {name(run)}"
    return f"on {time[:10]}" + ("" if run.startswith(time[:10]) else f", in run {name(run)}")


def how(change: RunChange, most: int = 4) -> str:
    told = [detail.told for detail in change.details[:most]]
    return "; ".join(told) or f"{listed(change.signals).replace('_', ' ')} changed"


def dated(changes: Sequence[RunChange], most: int = 4) -> str:
    """A sentence for each, for a report's findings."""
    told = [
        f"{'It went back' if one.recovery else 'It changed'} "
        f"{when(one.began, one.began_run)}: {how(one, 2)}."
        for one in changes[:most]
    ]
    if changes[most:]:
        told.append(f"`limen watch` shows {plural(len(changes) - most, 'more change')}.")
    return " ".join(told)
