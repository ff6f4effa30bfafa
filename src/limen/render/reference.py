"""The manual's reference page."""

from typing import get_args

from limen.core.rules import Tool, rules_of
from limen.document.diff import DiffDocument
from limen.document.provenance import Provenance
from limen.document.reference import field_reference
from limen.document.report import ReportDocument
from limen.document.watch import WatchDocument

_TOP = """\
# Fields and rules

This page is the output of `limen spec reference`. `limen spec schema` prints the same fields as a
JSON Schema.

## Fields

report.json is a [ReportDocument](#reportdocument), provenance.json a [Provenance](#provenance),
diff.json a [DiffDocument](#diffdocument), and watch.json a [WatchDocument](#watchdocument). Keys
are sorted, floats are rounded to six places, and a section
that could not be computed keeps its keys, with null values.
"""


def reference_page() -> str:
    parts = [_TOP, field_reference(ReportDocument, Provenance, DiffDocument, WatchDocument)]
    for tool in get_args(Tool):
        parts += [f"## Rules of `{tool}`\n", f"`{tool} spec show ID` prints a rule's text.\n"]
        parts.append("| id | rule |\n|---|---|")
        for rule in rules_of(tool):
            later = f" (superseded by {rule.superseded_by})" if rule.superseded_by else ""
            parts.append(f"| {rule.id} | {rule.title}{later} |")
        parts.append("")
    return "\n".join(parts)
