"""A diff's one outline: the verdict, each task's change, and the items behind it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from limen.core.outputs import CHANGES_FILE
from limen.core.text import plural
from limen.document import phrases
from limen.document.account import Account
from limen.document.diff import CandidateDiff, Change, DiffDocument, ItemChange, ItemKind
from limen.document.measure import Measure
from limen.document.usage import HEADS
from limen.render import outline as o
from limen.render.diff.reasons import answer, next_step, reasons
from limen.render.figures import NONE, score
from limen.render.marks import clipped, listed, name
from limen.render.report.reading import input_remarks, with_short_paths


class DiffRoom(NamedTuple):
    """How much of each thing an output shows."""

    candidates: int
    reasons: int
    tasks: int
    items: int
    notes: int
    folds: bool = True


SCREEN = DiffRoom(1, reasons=5, tasks=12, items=5, notes=3, folds=False)
COMMENT = DiffRoom(5, reasons=10, tasks=60, items=15, notes=10)
PAGE = DiffRoom(300, reasons=100, tasks=1000, items=200, notes=200)
_TITLES: dict[ItemKind, str] = {
    "regressed": "Worst regressions",
    "improved": "Largest improvements",
    "flaky": "Merely flaky",
}
_NAME_CHARACTERS, _SIDES = 60, 6


def headline(diff: DiffDocument) -> str:
    if len(diff.outcomes) == 1:
        return f"{diff.verdict}: {answer(diff.outcomes[0], diff.baseline)}"
    tally = Counter(one.verdict for one in diff.outcomes)
    counts = listed([f"{count:,} {verdict}" for verdict, count in tally.most_common()])
    return (
        f"{diff.verdict}: of {tally.total():,} candidates against {name(diff.baseline)}, {counts}."
    )


def diff_outline(
    diff: DiffDocument, account: Account, room: DiffRoom, folder: str | None = None
) -> o.Outline:
    several = bool(diff.outcomes[1:])
    shown = sorted(diff.outcomes, key=lambda one: one.verdict != diff.verdict)[: room.candidates]
    opening = [_candidates(diff)] if several else _reasons(shown[0], diff, room)
    sections = []
    for at, one in enumerate(shown):
        own = list(_sections(one, room))
        if several:
            title = f"{one.verdict}: {answer(one, diff.baseline)}"
            for section in own:
                section.title += f": {name(one.candidate)}"
                section.anchor, section.link = f"{section.anchor}-{at}", ""
            own.insert(0, o.Section(title, _reasons(one, diff, room), anchor=f"candidate-{at}"))
        sections += own
    place = f"{folder.rstrip('/')}/" if folder else ""
    return o.Outline(
        tool="limen diff",
        title=headline(diff),
        opening=opening,
        sections=[*sections, _input(diff, account, room)],
        next_step=next_step(shown[0], diff.baseline, place + CHANGES_FILE),
        page=name(f"{place}diff.html") if folder else "",
    )


def _reasons(one: CandidateDiff, diff: DiffDocument, room: DiffRoom) -> list[o.Element]:
    told = list(reasons(one, diff))
    # What decides the verdict must not be among those left out.
    told = sorted(told, key=lambda row: row.label != one.verdict) if told[room.reasons :] else told
    return [
        o.Statements(told[: room.reasons], "findings"),
        o.More(len(told) - room.reasons, "reason", "diff.json"),
    ]


def _figures(change: Change) -> list[str | o.Cell]:
    measure = change.measure
    return [
        score(change.baseline.score, measure),
        score(change.candidate.score, measure),
        NONE if change.delta is None else phrases.amount(change.delta, measure, True),
        phrases.between(change.interval, measure) if change.interval else NONE,
    ]


def _badge(verdict: str | None) -> o.Cell:
    return o.Cell(verdict or "", badge=bool(verdict))


def _candidates(diff: DiffDocument) -> o.Element:
    rows = [
        [name(one.candidate), *_figures(one.suites[0]), _badge(one.verdict)]
        for one in diff.outcomes
    ]
    head = ("candidate", "before", "after", "change", "interval", "verdict")
    return o.Table("Candidates", head, rows)


def _sections(one: CandidateDiff, room: DiffRoom) -> Iterator[o.Section]:
    def worst_first(change: Change) -> tuple[bool, bool, float]:
        gain = (change.delta or 0) * change.measure.sign / change.measure.span
        return (
            change.verdict != "REGRESSED",
            change.verdict not in ("INCOMPLETE", "UNDECIDED"),
            gain,
        )

    changes = [*one.suites, *sorted(one.tasks, key=worst_first)]
    rows = [
        [name(own.name), *_figures(own), f"{own.n_items:,}", _badge(own.verdict)]
        for own in changes[: room.tasks]
    ]
    head = ("task", "before", "after", "change", "interval", "items", "verdict")
    note = "On the items that both sides ran. A task gets a verdict only if a change is shown."
    blocks: list[o.Element] = [
        o.Table("Tasks", head, rows),
        o.More(len(changes) - room.tasks, "task", "diff.json"),
    ]
    unmarked = (own.interval for own in one.tasks if own.interval and not own.verdict)
    if any(ends.lo * ends.hi > 0 for ends in unmarked):
        blocks.append(o.Text("An interval can miss zero by chance. The verdicts allow for that."))
    yield o.Section("Tasks", blocks, note, "tasks", "Tasks")
    if usage := _usage(one.suites):
        yield o.Section("Cost, tokens and latency", [usage], "", "usage", "Cost")
    yield o.Section("Items", list(_items(one, room)), "", "items", "Items")


def _usage(suites: Sequence[Change]) -> o.Table | None:
    rows = [
        [
            HEADS[used.resource] + (f", on {name(suite.name)}" if suites[1:] else ""),
            phrases.used(used.baseline),
            phrases.used(used.candidate),
            NONE if used.rise is None else phrases.share(used.rise),
            phrases.shares(used.interval) if used.interval else NONE,
        ]
        for suite in suites
        for used in suite.usage
        if used.baseline is not None and used.candidate is not None
    ]
    head = ("for each draw", "before", "after", "change", "interval")
    return o.Table("Usage", head, rows) if rows else None


def _items(one: CandidateDiff, room: DiffRoom) -> Iterator[o.Element]:
    counts, first = one.n_changed, one.suites[0]
    if not any(counts.values()):
        yield o.Text("No item's score changed.")
        return
    told = f"{plural(counts['regressed'], 'item')} got worse and {counts['improved']:,} got better."
    if counts["flaky"]:
        told += (
            f" Set apart as merely flaky, since their own draws vary as much: {counts['flaky']:,}."
        )
    if min(first.baseline.runs, first.candidate.runs) < 2:
        told += " With a single run of a side, some of these may be flaky too."
    elif one.verdict in ("HOLDS", "IMPROVED") and counts["regressed"]:
        told += " Chance alone moves some items in any suite."
    yield o.Text(told)
    measures = {change.name: change.measure for change in (*one.suites, *one.tasks)}
    for kind, title in _TITLES.items():
        own = [item for item in one.items if item.kind == kind][: room.items]
        rows = [_item(item, measures[item.task], len(measures) > 1) for item in own]
        table = o.Table(title, (title.lower(), "before", "after"), rows)
        blocks = [table, o.More(counts[kind] - len(own), "such item", CHANGES_FILE)]
        if own and kind == "regressed":
            yield from blocks
        elif own and room.folds:
            yield o.Fold(f"{title} ({counts[kind]:,})", blocks)


def _item(item: ItemChange, measure: Measure, with_task: bool) -> list[str]:
    def figure(mean: float, draws: int) -> str:
        return score(mean, measure) if measure.graded else f"{round(mean * draws)}/{draws}"

    told = (f"{name(item.task)}: " if with_task else "") + name(item.item_id)
    if item.item_name and item.item_name != item.item_id:
        told += f" {name(clipped(item.item_name, _NAME_CHARACTERS))}"
    return [
        told,
        figure(item.baseline, item.baseline_draws),
        figure(item.candidate, item.candidate_draws),
    ]


def _input(diff: DiffDocument, account: Account, room: DiffRoom) -> o.Section:
    first = diff.outcomes[0]
    runs = {diff.baseline: max(own.baseline.runs for own in first.suites)}
    runs |= {one.candidate: max(own.candidate.runs for own in one.suites) for one in diff.outcomes}
    sizes = [f"{plural(count, 'run')} of {name(side)}" for side, count in runs.items()]
    lines = (
        [f"Compared {listed(sizes[:_SIDES], len(sizes) - _SIDES)}."] if all(runs.values()) else []
    )
    if diff.scoring.errors == "fail":
        lines.append("Errored draws count as failures, as declared.")
    if diff.scoring.shared_items:
        lines.append("Only items that both sides ran count, as declared.")
    if diff.scoring.weight_by == "tasks":
        lines.append("Each task weighs alike, as declared.")
    if any(change.measure.basis == "assumed" and change.measure.graded for change in first.suites):
        lines.append("Higher is taken to be better; if it is not, say --lower-is-better.")
    remarks = input_remarks(with_short_paths(account))
    warnings = [o.Statement("WARNING", text, "WARNING") for text in diff.warnings]
    blocks = [
        o.Statements(warnings[: room.reasons], "findings"),
        o.More(len(warnings) - room.reasons, "warning", "diff.json"),
        o.Bullets([*lines, *remarks[: room.notes]]),
    ]
    return o.Section("Input", blocks if warnings else blocks[2:], "", "input", "Input")
