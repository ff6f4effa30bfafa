"""The account of what was read. It names files, so it goes in provenance.json, not report.json."""

from limen.document.base import Record
from limen.document.measure import Measure


class UsedFile(Record, frozen=True):
    """A file that gave draws."""

    path: str
    """As it was given or found."""
    sha256: str
    """Hash of its bytes."""
    format: str
    """The reader that took it."""
    draws: int
    """Draws read from it, before any were dropped."""


class SkippedFile(Record, frozen=True):
    """A file that gave nothing."""

    path: str
    """As it was found."""
    reason: str
    """Why it was left alone."""
    describes_a_log: bool = False
    """Whether it was used all the same, as the description of a file that did give draws."""


class UnreadFile(Record, frozen=True):
    """A file that looks like results, and gave none. The gate does not pass what it may cover."""

    file: str
    """Its path, from the input's own name on."""
    reason: str
    """Why it gave none."""
    model: str | None = None
    """Whose results, if it says."""
    task: str | None = None
    """On which task, if it says."""


class DroppedDraws(Record, frozen=True):
    """Draws that were read but do not count."""

    model: str
    """Whose draws."""
    task: str
    """On which task."""
    count: int
    """How many."""
    reason: str
    """Why they do not count."""


class HeadlineGap(Record, frozen=True):
    """A score of ours that differs from the one that the harness printed."""

    model: str
    """Whose score."""
    task: str
    """On which task."""
    ours: float
    """The mean of the item means."""
    harness: float
    """The harness's own figure."""
    reason: str
    """Why they may differ."""
    misread: bool = False
    """No known cause explains it, so the task gets no verdict."""


class HarnessFigure(Record, frozen=True):
    """A harness's score that is computed over the whole corpus, and is no mean over items."""

    model: str
    """Whose score."""
    task: str
    """On which task."""
    metric: str
    """Its name."""
    value: float
    """As the harness printed it."""
    judged_as: str | None = None
    """The mean that stands for it, such as "its logarithm"; null if it gets no verdict."""


class CutShort(Record, frozen=True):
    """A model of which every run on a task ended early."""

    model: str
    """Whose."""
    task: str
    """On which task."""


class Account(Record, frozen=True):
    """What was read, and what was not."""

    used: tuple[UsedFile, ...] = ()
    """Files that gave draws."""
    skipped: tuple[SkippedFile, ...] = ()
    """Files that gave none."""
    dropped: tuple[DroppedDraws, ...] = ()
    """Draws that do not count."""
    headline_gaps: tuple[HeadlineGap, ...] = ()
    """Scores that differ from the harness's."""
    notes: tuple[str, ...] = ()
    """Choices made while reading, such as the metric."""
    warnings: tuple[str, ...] = ()
    """Things to check, such as a run that was cut short."""
    unread: tuple[UnreadFile, ...] = ()
    """Files that look like results, and gave none. report.json has these too."""
    inputs: tuple[str, ...] = ()
    """The files, folders and URLs that were given."""
    figures: tuple[HarnessFigure, ...] = ()
    """Corpus-level scores."""
    cut_short: tuple[CutShort, ...] = ()
    """Where items may be missing that no log shows."""

    @property
    def used_paths(self) -> list[str]:
        return [used.path for used in self.used]


class Grading(Record, frozen=True):
    """How scores were chosen and turned into verdicts. This does go in report.json."""

    metrics: dict[str, str] = {}  # noqa: RUF012  (msgspec copies the default)
    """The harness metric used, by task. Empty for plain tables."""
    pass_if: str | None = None
    """The declared rule that made verdicts of graded scores."""
    measures: dict[str, Measure] = {}  # noqa: RUF012
    """By task and by group."""

    @property
    def lower_is_better(self) -> list[str]:
        return [task for task, one in self.measures.items() if not one.higher_is_better]
