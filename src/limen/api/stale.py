"""What an earlier run left in a folder must not speak for a later one that failed."""

from pathlib import Path

from limen.core import outputs
from limen.core.files import write_file
from limen.core.outputs import REPORT_FILE, STALE_FILE

_NOT_JUDGED = "the gate has not judged the latest run. It was not started, or did not finish."


def mark_stale(folder: Path) -> None:
    """Before any work, so that even a run that is killed leaves the mark. A new report lifts it."""
    if outputs.is_ours(folder / REPORT_FILE, outputs.REPORT):
        write_file(folder / STALE_FILE, outputs.STALE_MARK, b"")  # empty, so a full disk takes it
    for path in sorted(folder.glob("*.xml")):
        void_junit(path)


def void_junit(path: Path) -> None:
    if outputs.is_ours(path, outputs.JUNIT):
        from limen.render import gating

        write_file(path, outputs.JUNIT, gating.junit_xml(gating.refusal(_NOT_JUDGED)))
