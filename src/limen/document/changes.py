"""A change in a series of runs, as `limen watch` and reports store it."""

from msgspec.structs import replace

from limen.document.base import Record
from limen.document.signals import Example, SignalChange, SignalName


class RunChange(Record, frozen=True, kw_only=True):
    """The start of a period whose runs are unlike those before it."""

    model: str
    """Whose runs."""
    task: str
    """Of which task."""
    began: str | None
    """When the first changed run started, in UTC; null without timestamps."""
    began_run: str
    """That run: its `run_id`, its day or its draw id."""
    detected: str | None
    """When the run that raised the alarm started. A small change takes a few runs to show."""
    detected_run: str
    """That run."""
    n_runs: int
    """How many runs it lasted, or has lasted so far."""
    signals: tuple[SignalName, ...]
    """What changed."""
    state: int
    """Periods that cannot be told apart share a number. The earliest, the reference, is 0."""
    recovery: bool
    """Whether it is a return to an earlier state, and not a new one."""
    returns_to: str | None = None
    """Of a recovery: the run with which that state first began."""
    details: tuple[SignalChange, ...] = ()
    """Each signal's size, against the period before."""
    examples: tuple[Example, ...] = ()
    """The clearest first."""

    def without_text(self) -> "RunChange":
        return replace(self, examples=tuple(Example(one.item_id) for one in self.examples))
