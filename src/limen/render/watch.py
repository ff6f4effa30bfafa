"""A watch's one outline: each change, a dated chart of each series, and what was read."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from limen.core.text import plural
from limen.document import phrases
from limen.document.account import Account
from limen.document.changes import RunChange
from limen.document.reasons import text_of
from limen.document.watch import WatchDocument, WatchedRun, WatchedSeries, is_new
from limen.render import axes
from limen.render import outline as o
from limen.render.changes import how, when
from limen.render.figures import NONE, score
from limen.render.marks import clipped, listed, name, plain
from limen.render.report.reading import input_remarks, with_short_paths


class WatchRoom(NamedTuple):
    """How much of each thing an output shows."""

    changes: int
    series: int
    examples: int
    """Of so many changes."""
    notes: int
    is_page: bool = False


SCREEN = WatchRoom(changes=8, series=12, examples=1, notes=3)
COMMENT = WatchRoom(changes=30, series=60, examples=5, notes=10)
PAGE = WatchRoom(changes=500, series=200, examples=100, notes=200, is_page=True)
_EXCERPT = 60
"""Characters of an example that fit beside its item on a line or two."""


def headline(watch: WatchDocument) -> str:
    since = watch.options.since
    new = [change for change in watch.changes if is_new(change, since)]
    span = f" since {since.removesuffix('T00:00:00Z')}" if since else ""
    if new:
        latest = when(new[-1].began, new[-1].began_run)
        kind = "a recovery" if new[-1].recovery else "a new state"
        told = f"the latest, {latest}, is {kind}" if new[1:] else f"it began {latest}"
        return f"CHANGED: {plural(len(new), 'change')}{span}; {told}."
    if watch.verdict == "UNDETERMINED":
        return f"UNDETERMINED: no change was found{span}, but one could have been missed."
    runs = max(len(one.runs) for one in watch.series)
    return f"STEADY: no change{span or ' in ' + plural(runs, 'run')}."


def watch_outline(
    watch: WatchDocument, account: Account, room: WatchRoom, folder: str | None = None
) -> o.Outline:
    told = [_change(one, watch) for one in watch.changes[-room.changes :]]
    doubts = list(_doubts(watch))
    series = sorted(watch.series, key=lambda one: one.verdict != watch.verdict)[: room.series]
    sections: list[o.Element] = [
        *(_charts(one, watch, at) for at, one in enumerate(series if room.is_page else ())),
        _examples(watch.changes[-room.examples :], room),
        o.Section(
            "Series",
            [_table(series, watch), o.More(len(watch.series) - room.series, "row", "watch.json")],
            anchor="series",
        ),
    ]
    rate = (
        f"A false alarm has a chance of {axes.as_percent(watch.options.far)} or less in 365 runs."
    )
    remarks = [rate, *input_remarks(with_short_paths(account))[: room.notes]]
    sections.append(o.Section("Input", [o.Bullets(remarks)], anchor="input"))
    return o.Outline(
        tool="limen watch",
        title=headline(watch),
        opening=[
            o.Statements(told, "findings"),
            o.More(len(watch.changes) - room.changes, "earlier change", "watch.json"),
            o.Statements(doubts[: room.changes], "findings"),
            o.More(len(doubts) - room.changes, "reason", "watch.json"),
        ],
        sections=[one for one in sections if not isinstance(one, o.Section) or one.blocks],
        next_step=_next_step(watch),
        page=name(f"{folder.rstrip('/')}/watch.html") if folder else "",
    )


def _next_step(watch: WatchDocument) -> str:
    if watch.verdict != "CHANGED":
        return ""
    if max((one.detected or "" for one in watch.changes), default=""):
        return "Find out what changed. Once it is known, give --since a date after it was found."
    return "Find out what changed, or leave out the runs before it."


def _whose(one: RunChange | WatchedSeries) -> str:
    return f"{name(one.model)} on {name(one.task)}"


def _change(change: RunChange, watch: WatchDocument) -> o.Statement:
    start = when(change.began, change.began_run)
    told = f"{_whose(change)}, {start}" if watch.series[1:] else start[0].upper() + start[1:]
    told += f": {how(change)}."
    if change.returns_to is not None:
        key = change.model, change.task, change.returns_to
        first = [c for c in watch.changes if (c.model, c.task, c.began_run) == key]
        then = when(first[0].began, first[0].began_run) if first else "at first"
        told += f" It is back as it was {then}."
    if change.detected_run != change.began_run:
        told += f" This showed {when(change.detected, change.detected_run)}."
    label = "RECOVERY" if change.recovery else "NEW STATE"
    if not is_new(change, watch.options.since):
        return o.Statement("EARLIER", told, "EARLIER")
    return o.Statement(label, told, label)


def _doubts(watch: WatchDocument) -> Iterator[o.Statement]:
    for label, field in ("UNDETERMINED", "reasons"), ("NOT SEEN", "notes"):
        for one in watch.series:
            for reason in getattr(one, field):
                told = text_of(reason)
                told = f"{_whose(one)}: {told}" if watch.series[1:] else told[0].upper() + told[1:]
                yield o.Statement(label, f"{told}.", "UNDETERMINED")
    yield from (o.Statement("WARNING", text, "WARNING") for text in watch.warnings)


def _table(series: Sequence[WatchedSeries], watch: WatchDocument) -> o.Table:
    def row(one: WatchedSeries) -> list[str | o.Cell]:
        periods = [list(runs) for _, runs in groupby(one.runs, lambda run: run.state)]
        ends = [_mean_score(periods[at], one) for at in (0, -1)]
        sizes = (f"{size:,}" for size in (len(one.runs), one.n_items, len(periods) - 1))
        return [_whose(one), *sizes, *(ends if scored else ()), o.Cell(one.verdict, badge=True)]

    scored = any(one.measure for one in watch.series)
    head = ("series", "runs", "items", "changes", *(("at first", "now") if scored else ()))
    return o.Table("Series", (*head, "verdict"), list(map(row, series)))


def _mean_score(runs: Sequence[WatchedRun], series: WatchedSeries) -> str:
    scores = [run.score for run in runs if run.score is not None]
    return score(sum(scores) / len(scores), series.measure) if scores and series.measure else NONE


def _examples(changes: Sequence[RunChange], room: WatchRoom) -> o.Section:
    blocks: list[o.Element] = []
    for change in (one for one in changes if one.examples):
        blocks.append(o.Text(f"{_whose(change)}, {when(change.began, change.began_run)}:"))
        for one in change.examples:
            if one.reference is None or one.suspect is None:
                continue
            if room.is_page:
                quotes = [o.Quote(one.reference, "before"), o.Quote(one.suspect, "after")]
                blocks += o.Text(f"Item {name(one.item_id)}", "hint"), o.SideBySide(quotes)
            else:
                two = (
                    name(clipped(text, _EXCERPT) or "(blank)")
                    for text in (one.reference, one.suspect)
                )
                blocks.append(o.Text(f"{name(one.item_id)}: {' became '.join(two)}"))
        if change.examples[0].reference is None:
            items = listed([name(one.item_id) for one in change.examples])
            blocks.append(o.Text(f"It is clearest on {items}. --with-text shows how."))
    return o.Section("Examples", blocks, anchor="examples")


def _charts(series: WatchedSeries, watch: WatchDocument, number: int) -> o.Section:
    runs, measure = series.runs, series.measure
    places = [_day(run.started) for run in runs if run.started]
    if not (dated := len(places) == len(runs)):
        places = [at + 1.0 for at in range(len(runs))]
    x = axes.dates(places) if dated else axes.linear(places)
    own = [one for one in watch.changes if (one.model, one.task) == (series.model, series.task)]
    starts = {change.began_run: change for change in own}

    def chart(title: str, values: Sequence[float | None], y: axes.Axis, unit: str) -> o.Chart:
        held = [
            (p, v, run) for p, v, run in zip(places, values, runs, strict=True) if v is not None
        ]
        spots = [
            o.Spot(
                (p, v), _marked(starts[run.run]), "ring" if starts[run.run].recovery else "dot", 5
            )
            for p, v, run in held
            if run.run in starts
        ]
        names = {p: run.run for p, _, run in held}
        line = o.Line.through(
            [(p, v) for p, v, _ in held],
            lambda at: f"{name(names[at[0]])}: {y.label(round(at[1], 3))}",
        )
        return o.Chart(title, x, y, [line], "date (UTC)" if dated else "run", unit, spots=spots)

    charts = []
    if measure and (scores := [run.score for run in runs if run.score is not None]):
        y = axes.linear(scores, 1 if measure.graded else 100)
        unit = f"{name(measure.name) if measure.graded else 'points'}; {phrases.direction(measure)}"
        charts.append(chart("Score", [run.score for run in runs], y, plain(unit)))
    if any(run.same_text for run in runs):
        y, same = axes.linear((0, 1), 100, "%"), [run.same_text for run in runs]
        charts.append(chart("Responses that equal the reference's", same, y, "share"))
    if not charts:  # free text never repeats, so its state is all that there is to draw
        states = [run.state for run in runs]
        y = axes.Axis(-0.5, max(states) + 0.5, range(max(states) + 1))
        charts.append(chart("State of the responses", states, y, "state; 0 is the reference"))
    watched = f"Watched: {listed(series.signals).replace('_', ' ')}."
    return o.Section(_whose(series), charts, watched, f"series-{number}")


def _marked(change: RunChange) -> str:
    start = change.began[:10] if change.began else f"run {plain(name(change.began_run))}"
    return f"{start}: {'recovery' if change.recovery else 'new state'}"


def _day(time: str) -> float:
    return datetime.fromisoformat(time).timestamp() / 86_400
