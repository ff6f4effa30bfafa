"""The gate's answer as JUnit XML and as Markdown."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree import ElementTree

from limen.core.text import printable
from limen.document.gating import GateResult, ModelVerdict, Outcome, PairVerdict
from limen.document.phrases import BOUNDARY
from limen.render import markdown
from limen.render import outline as o

_OUTCOMES: tuple[Outcome, ...] = ("PASS", "FAIL", "UNEVALUABLE")
_LISTED = 30
"""As many pairs as anyone reads in a summary."""
_ELEMENTS = {"FAIL": "failure", "UNEVALUABLE": "error"}


class Case(NamedTuple):
    suite: str
    name: str
    outcome: Outcome
    details: Sequence[str]
    """What did not pass comes first."""


def cases_of(result: GateResult) -> list[Case]:
    verdicts: list[PairVerdict | ModelVerdict] = [*result.pair_verdicts, *result.model_verdicts]
    cases = [
        Case(
            one.task,
            one.subject,
            one.verdict,
            [
                f"{check.name}: {check.detail}"
                for check in sorted(one.checks, key=lambda check: check.outcome == "PASS")
            ],
        )
        for one in verdicts
    ]
    return cases + [
        Case("limen", f"{kind} {number}", "UNEVALUABLE", [told])
        for kind, messages in (("selection", result.unmatched), ("absent", result.absent))
        for number, told in enumerate(messages, 1)
    ]


def refusal(reason: str) -> list[Case]:
    """For a gate that could not start, so that no earlier run's passes are left standing."""
    return [Case("limen", "gate", "UNEVALUABLE", [reason])]


def junit_xml(cases: Sequence[Case]) -> bytes:
    """One test for each case. What cannot be evaluated is an error, never a skip."""
    root = ElementTree.Element("testsuites", _totals(cases), name="limen gate")
    for title, grouped in groupby(sorted(cases, key=lambda c: c.suite), lambda c: c.suite):
        own, task = list(grouped), printable(title)
        suite = ElementTree.SubElement(root, "testsuite", _totals(own), name=task)
        for case in own:
            test = ElementTree.SubElement(
                suite, "testcase", classname=task, name=printable(case.name)
            )
            lines = [printable(line) for line in case.details]
            told = ElementTree.SubElement(test, _ELEMENTS.get(case.outcome, "system-out"))
            told.text = "\n".join(lines)
            if case.outcome != "PASS":
                told.attrib = {"type": case.outcome, "message": lines[0]}
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _totals(cases: Sequence[Case]) -> dict[str, str]:
    tally = Counter(case.outcome for case in cases)
    counts = {"tests": len(cases), "failures": tally["FAIL"], "errors": tally["UNEVALUABLE"]}
    return {key: str(count) for key, count in counts.items()}


def gate_markdown(cases: Sequence[Case], exit_code: int, policy: str | None) -> str:
    overall, passed = _OUTCOMES[exit_code], sum(case.outcome == "PASS" for case in cases)
    tally = f"{passed:,} of {len(cases):,} passed. {BOUNDARY if overall == 'FAIL' else ''}"
    blocks: list[o.Element] = [o.Text(tally), o.Text(policy or "")]
    for case in sorted(cases, key=lambda case: case.outcome == "PASS")[:_LISTED]:
        title = printable(f"{case.outcome} {case.suite}: {case.name}")
        blocks += o.Heading(title), o.Bullets(list(map(printable, case.details)))
    blocks.append(o.More(len(cases) - _LISTED, "pair", "The log"))
    return markdown.text_of(o.Outline(tool="limen gate", title=overall, opening=blocks))
