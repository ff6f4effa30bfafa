"""The answer, the next step and the citation: what the terminal and both pages open with."""

from collections import Counter
from collections.abc import Sequence

from limen.core.text import plural
from limen.core.version import VERSION
from limen.document import phrases
from limen.document.account import Account
from limen.document.claim import Standing
from limen.document.measure import Measure
from limen.document.report import ReportDocument
from limen.render.boards import BLOCKED, STATUSES, Board, Gap, boards_of, by_urgency
from limen.render.findings import BLOCKING, findings_of, guards_of
from limen.render.marks import listed, name, plain
from limen.render.reading import remarks, what_was_read, with_short_paths

MEANINGS = {
    "RESOLVED": "clears the noise",
    "THESE-ITEMS-ONLY": "holds on these items only",
    "UNRESOLVED": "within noise",
    "INCOMPLETE": "missing data could decide it",
    BLOCKED: "a model changed between runs",
}
_OF_ONE = {
    "RESOLVED": "The gap is real.",
    "THESE-ITEMS-ONLY": "The gap holds on these items only.",
    "UNRESOLVED": "The gap is within noise.",
    "INCOMPLETE": "Missing data could decide the gap.",
    BLOCKED: "A model changed between runs, so the gap cannot be trusted.",
}
_OF_SOME = {
    "RESOLVED": ("is real", "are real"),
    "THESE-ITEMS-ONLY": ("holds on these items only", "hold on these items only"),
    "UNRESOLVED": ("is within noise", "are within noise"),
    "INCOMPLETE": ("turns on missing data", "turn on missing data"),
    BLOCKED: ("involves a model that changed", "involve a model that changed"),
}


class Overview:
    """A report, worked out once for every output."""

    def __init__(self, report: ReportDocument, account: Account) -> None:
        self.report = report
        self.account = account = with_short_paths(account)
        self.boards = by_urgency(boards_of(report))
        self.tasks = [board for board in self.boards if not board.tasks]
        self.tally: Counter[str] = Counter()
        for board in self.tasks:
            self.tally.update(board.tally)
        self.findings = findings_of(self.boards, account)
        self.guards = guards_of(report.rulings.mt)
        self.read = what_was_read(report, account)
        self.remarks = remarks(report, account)
        self._changed = any(one.label in BLOCKING for one in self.findings)
        self._drifted = any(one.label in ("DRIFT", "LATEST RUNS") for one in self.findings)

    @property
    def answer(self) -> str:
        first = self.boards[0]
        if len(self.boards) == 1 and not first.gaps:
            told = f"{standing_told(first.standings[0], first.measure)}."
        else:
            told = verdict_told(self.tasks)
        groups = [board for board in self.boards if board.tasks and board.gaps]
        if len(groups) == 1:
            whole = f"Across {name(groups[0].title)}, {_lowered(verdict_told(groups))}"
            told = f"{whole} Task by task, {_lowered(told)}"
        if self._changed and not self.tally[BLOCKED]:
            return f"{told} A model changed between runs."
        return told + " Scores drifted between runs." * (self._drifted and not self._changed)

    def next_step(self, report: str = "report.json") -> str:
        if self._changed:
            return "Leave out the runs that changed, or give them their own model name."
        if self.tally["INCOMPLETE"]:
            return "Run what is missing, or declare it with --errors fail or --shared-items."
        if self._drifted:
            return "Find out why the runs moved, and repeat them, before quoting a score."
        if not self.tally:
            return "Add a second model's logs to compare the two."
        if self.report.unread:
            return "Mend the files that gave no results, or move them out of the input."
        if any(len(board.standings) < len(self.report.n.models) for board in self.tasks):
            return "Run every model on every task, or choose the gate's tasks with --task."
        if self.tally["RESOLVED"] < self.tally.total():
            return f"Plan for the gap that you care about: {name(f'limen plan {report}')}"
        if any(gap.claim.p_these_items is None for board in self.tasks for gap in board.gaps):
            return "Run each model again, so that rerun noise is measured too."
        return f"Hold the result in CI: {name(f'limen gate {report}')}"

    def citation(self, board: Board | None = None, gap: Gap | None = None) -> str:
        """One sentence for a paper; by default, on the first board's top two."""
        board = board or self.boards[0]
        gap = gap or next(iter(board.gaps), None)
        if gap:
            claim = gap.claim
            runs = sorted({round(claim.runs_a), round(claim.runs_b)})
            size = f"{plural(claim.n_items, 'item')}, "
            size += f"{runs[0]:,} and " * (len(runs) > 1) + plural(runs[-1], "run")
            told = f"{gap.finding}; {gap.meaning}"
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
            "verdict": gap.status if gap else None,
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
    tally, count = Counter(gap.status for gap in gaps), len(gaps)
    if not gaps:
        return "No task has two models, so there is no gap to judge."
    if tally["RESOLVED"] == count and any(gap.claim.p_these_items is None for gap in gaps):
        subject = "The gap is" if count == 1 else f"All {count:,} gaps are"
        return f"{subject} real, as far as a single run can show."
    if count == 1:
        return _OF_ONE[gaps[0].status]
    if len(tally) == 1:
        return f"{'Both' if count == 2 else f'All {count:,}'} gaps {_OF_SOME[gaps[0].status][1]}."
    real = tally["RESOLVED"]
    rest = listed([f"{tally[s]:,} {_OF_SOME[s][tally[s] > 1]}" for s in STATUSES[1:] if tally[s]])
    if real:
        return f"{real:,} of {count:,} gaps {_OF_SOME['RESOLVED'][real > 1]}; {rest}."
    return f"No gap is shown to be real: {rest}."


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def standing_told(row: Standing, measure: Measure) -> str:
    if row.score is None:
        return f"{name(row.model)} has no scored draw"
    interval = f" (95% interval {phrases.ends(row.ci95, measure)})" if row.ci95 else ""
    score = phrases.amount(row.score, measure) + "%" * (not measure.graded)
    return f"{name(row.model)} scores {score}{interval}"


def _short(digest: str) -> str:
    return digest.removeprefix("sha256:")[:12]
