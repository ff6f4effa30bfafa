"""The answer, the next step and the citation, and the room that each output has."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from limen.core.errors import as_flags
from limen.core.text import plural
from limen.core.version import VERSION
from limen.document import phrases
from limen.document.account import Account
from limen.document.claim import Standing
from limen.document.findings import CHANGED, DRIFTED
from limen.document.measure import Measure
from limen.document.report import ReportDocument
from limen.render.marks import listed, name, plain
from limen.render.report.boards import Board, Gap, boards_of
from limen.render.report.findings import findings_told
from limen.render.report.reading import remarks, what_was_read, with_short_paths


class Room(NamedTuple):
    """How much of each thing an output shows: a screenful, a comment's worth or a light page."""

    depth: int
    """A section appears from some depth on. Only the deepest output has charts."""
    boards: int
    models: int
    """Leaderboard rows, over all boards."""
    key_pairs: int
    tasks: int
    findings: int
    notes: int
    detailed_pairs: int = 0
    folder: str | None = None
    """Where the report's files are, if they were written."""
    responses: Callable[[Any], Any] | None = None
    """Fetches the text of the listed items. Without it, a page holds none."""


SCREEN = Room(0, boards=2, models=30, key_pairs=3, tasks=12, findings=5, notes=4)
COMMENT = Room(1, 3, models=60, key_pairs=6, tasks=60, findings=10, notes=12, detailed_pairs=15)
PAGE = Room(2, 64, models=400, key_pairs=3, tasks=1000, findings=5, notes=200, detailed_pairs=600)


class _Words(NamedTuple):
    in_a_legend: str
    of_the_gap: str
    of_one: str
    of_several: str


STATUSES = {
    "RESOLVED": _Words("clears the noise", "The gap is real.", "is real", "are real"),
    "THESE-ITEMS-ONLY": _Words(
        "holds on these items only",
        "The gap holds on these items only.",
        "holds on these items only",
        "hold on these items only",
    ),
    "UNRESOLVED": _Words(
        "within noise", "The gap is within noise.", "is within noise", "are within noise"
    ),
    "INCOMPLETE": _Words(
        "missing data could decide it",
        "Missing data could decide the gap.",
        "turns on missing data",
        "turn on missing data",
    ),
    "BLOCKED": _Words(
        "a model changed between runs",
        "A model changed between runs, so the gap cannot be trusted.",
        "involves a model that changed",
        "involve a model that changed",
    ),
    "MISREAD": _Words(
        "a log was misread",
        "The gap gets no verdict.",
        "gets no verdict",
        "get no verdict",
    ),
}


class Overview:
    """A report, arranged once for every output."""

    def __init__(self, report: ReportDocument, account: Account) -> None:
        self.report, self.account = report, with_short_paths(account)
        self.boards = boards_of(report)
        self.tasks = [board for board in self.boards if not board.tasks]
        self.tally = sum((board.tally for board in self.tasks), Counter[str]())
        self.findings = findings_told(report)
        self.read, self.remarks = what_was_read(report, self.account), remarks(report, self.account)
        self._gaps = [gap for board in self.tasks for gap in board.gaps]
        self._codes = {one.code for one in report.findings}
        self._changed, self._drifted = (not self._codes.isdisjoint(c) for c in (CHANGED, DRIFTED))

    @property
    def answer(self) -> str:
        first = self.boards[0]
        if len(self.boards) == 1 and not first.pairs:
            told = f"{standing_told(first.standings[0], first.measure)}."
        else:
            told = verdict_told(self.tasks)
        groups = [board for board in self.boards if board.tasks]
        wholes = [board for board in groups if board.is_suite] or (groups if not groups[1:] else [])
        if with_gaps := [board for board in wholes if board.gaps]:
            whole = f"Across {_whole(with_gaps)}, {_lowered(verdict_told(with_gaps))}"
            told = f"{whole} Task by task, {_lowered(told)}"
        elif len(wholes) == 1 and len(self.report.n.models) == 1:
            told = f"Across {_whole(wholes)}, {standing_told(first.standings[0], first.measure)}."
        if causes := [gap.claim.cause for gap in self._gaps if gap.claim.cause]:
            kinds = dict.fromkeys(phrases.FAILURES[k] for cause in causes for k in cause.kinds)
            which = "it" if len(self._gaps) == 1 else plural(len(causes), "verdict")
            told = f"{told} But {listed(list(kinds))} decide {which}."
        if "MISREAD" in self._codes:
            return f"A log does not add up to its harness's own score. {told}"
        if self._changed and not self.tally["BLOCKED"]:
            return f"{told} A model changed between runs."
        return (
            f"{told} Scores drifted between runs." if self._drifted and not self._changed else told
        )

    def next_step(self, report: str = "report.json") -> str:
        if "MISREAD" in self._codes:
            return as_flags(phrases.MISREAD_REMEDY)
        if self._changed:
            return phrases.LEAVE_OUT
        if self.tally["INCOMPLETE"]:
            claims = [gap.claim for gap in self._gaps if gap.claim.verdict == "INCOMPLETE"]
            losses = [one.missing for one in claims if one.missing and one.delta is not None]
            flags = as_flags(phrases.declaring(losses))
            return (
                f"Run what is missing, or declare it with {flags}."
                if flags
                else "Run what is missing."
            )
        if self._drifted:
            return "Find out why the runs moved, and repeat them, before quoting a score."
        if not self.report.rulings.pair:
            return "Add a second model's logs to compare the two, or gate with --min-score."
        if not self.tally:
            return "Make it again with `limen report`, for a verdict on each gap."
        if self.report.unread:
            return "Mend the files that gave no results, or leave them out with --exclude."
        if "MISSING_TASK" in self._codes:
            return "Run every model on every task, or choose tasks with `limen gate --task`."
        if self.tally["RESOLVED"] < self.tally.total():
            return f"Plan for the gap that you care about: {name(f'limen plan {report}')}"
        if any(gap.claim.p_these_items is None for gap in self._gaps):
            return "Run each model again, so that rerun noise is measured too."
        return f"Hold the result in CI: {name(f'limen gate {report}')}"

    def citation(self, board: Board | None = None, gap: Gap | None = None) -> str:
        """One sentence for a paper; by default, on the first board's top two."""
        board = board or self.boards[0]
        gap = gap or next(iter(board.gaps), None)
        if gap:
            claim = gap.claim
            runs = sorted({round(claim.runs_a), round(claim.runs_b)})
            counts = listed([*(f"{fewer:,}" for fewer in runs[:-1]), plural(runs[-1], "run")])
            size, told = f"{plural(claim.n_items, 'item')}, {counts}", gap.told
        else:
            size, told = board.size, standing_told(board.standings[0], board.measure)
        return plain(f"On {name(board.title)} ({size}), {told} [{self._signature(board, gap)}].")

    def _signature(self, board: Board, gap: Gap | None) -> str:
        """All that decides the sentence's figures, and the report that holds them."""
        report, options = self.report, self.report.options
        metric = report.grading.metrics.get(board.title)
        parts = {
            "v": VERSION,
            "spec": report.spec_version,
            "verdict": gap.claim.status if gap else None,
            "metric": metric and name(metric),
            "better": None if board.measure.higher_is_better else "lower",
            "pass-if": report.grading.pass_if,
            "errors": options.errors,
            "items": "shared" if options.shared_items else "all",
            "clusters": gap.claim.n_clusters if gap else None,
            "data": _short(report.dataset_digest),
            "report": _short(report.content_hash),
        }
        return "|".join(["limen", *(f"{key}:{value}" for key, value in parts.items() if value)])


def verdict_told(boards: Sequence[Board]) -> str:
    gaps = [gap for board in boards for gap in board.gaps]
    tally, count = Counter(gap.claim.status for gap in gaps), len(gaps)
    if not gaps and any(board.pairs for board in boards):
        return "This older report holds no verdict on its gaps."
    if not gaps:
        return "No task has two models, so there is no gap to judge."
    if tally["RESOLVED"] == count and any(gap.claim.p_these_items is None for gap in gaps):
        subject = "The gap is" if count == 1 else f"All {count:,} gaps are"
        return f"{subject} real, as far as a single run can show."
    if len(tally) == 1:
        words, every = STATUSES[gaps[0].claim.status], "Both" if count == 2 else f"All {count:,}"
        return words.of_the_gap if count == 1 else f"{every} gaps {words.of_several}."
    verbs = {
        s: w.of_one if tally[s] == 1 else w.of_several for s, w in STATUSES.items() if tally[s]
    }
    real = verbs.pop("RESOLVED", None)
    rest = listed([f"{tally[status]:,} {verb}" for status, verb in verbs.items()])
    if real:
        return f"{tally['RESOLVED']:,} of {count:,} gaps {real}; {rest}."
    return f"No gap is shown to be real: {rest}."


def _whole(boards: Sequence[Board]) -> str:
    if boards[1:]:
        return f"{len(boards):,} suites of like scores"
    return (
        f"the suite of {len(boards[0].tasks):,} tasks"
        if boards[0].is_own_suite
        else name(boards[0].title)
    )


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def standing_told(row: Standing, measure: Measure) -> str:
    if row.score is None:
        return f"{name(row.model)} has no score"
    interval = f" (95% interval {phrases.ends(row.ci95, measure)})" if row.ci95 else ""
    score = phrases.amount(row.score, measure) + ("" if measure.graded else "%")
    return f"{name(row.model)} scores {score}{interval}"


def _short(digest: str) -> str:
    return digest.removeprefix("sha256:")[:12]
