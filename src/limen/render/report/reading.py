"""The account of the input, in sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from limen.core.paths import shortener
from limen.core.text import plural
from limen.document import phrases
from limen.document.account import Account
from limen.document.measure import Basis
from limen.document.report import ReportDocument
from limen.render.marks import listed, name, names

_REASONS_TOLD = 3
"""A folder of logs may hold dozens of kinds of other file."""
_BASES: dict[Basis, str] = {
    "verdict": "",
    "declared": ", as declared",
    "log": ", as the input records",
    "name": ", going by the name",
    "assumed": " (assumed; if not, say --lower-is-better)",
}


def with_short_paths(account: Account) -> Account:
    """Pages get shared. Only provenance.json says where on a machine the inputs lay."""
    short = shortener(account.inputs)
    return replace(
        account,
        used=tuple(replace(one, path=short(one.path)) for one in account.used),
        skipped=tuple(
            replace(one, path=short(one.path), reason=short(one.reason)) for one in account.skipped
        ),
        notes=tuple(map(short, account.notes)),
    )


def what_was_read(report: ReportDocument, account: Account) -> str:
    census = report.n
    text = "Read " if census.draws is None else f"Read {plural(census.draws, 'draw')} of "
    text += f"{plural(len(census.models), 'model')} on {plural(len(census.tasks), 'task')}"
    if account.used:
        formats = listed(sorted({one.format for one in account.used}))
        text += f" from {plural(len(account.used), 'file')} ({formats})"
    return " ".join((f"{text}.", *_directions(report)))


def _directions(report: ReportDocument) -> Iterator[str]:
    """Of every metric but a plain pass rate."""
    metrics: dict[tuple[str, Basis], dict[str, None]] = defaultdict(dict)
    for measure in (report.grading.measures[task] for task in report.n.tasks):
        if measure.graded or not measure.higher_is_better:
            metrics[phrases.direction(measure), measure.basis][measure.name] = None
    for (way, basis), own in metrics.items():
        yield f"For {names(list(own), len(own))}, {way}{_BASES[basis]}."


def remarks(report: ReportDocument, account: Account) -> list[str]:
    """What was left out, and the choices made. The first matter most."""
    return input_remarks(account, _declared(report))


def input_remarks(account: Account, declared: Iterable[str] = ()) -> list[str]:
    return [*_dropped(account), *_skipped(account), *declared, *account.notes]


def told_of(account: Account) -> list[str]:
    """For `limen table`, which makes no report."""
    dropped = (
        f"{plural(d.count, 'draw')} of {d.model} on {d.task}: {d.reason}." for d in account.dropped
    )
    return [*account.notes, *dropped]


def _dropped(account: Account) -> Iterator[str]:
    tally: Counter[str] = Counter()
    for one in account.dropped:
        tally[one.reason] += one.count
    for reason, count in tally.most_common():
        yield f"Left out {plural(count, 'draw')} ({reason})."


def _skipped(account: Account) -> Iterator[str]:
    paths: dict[str, list[str]] = defaultdict(list)
    for one in account.skipped:
        if not one.describes_a_log:
            paths[one.reason].append(one.path)
    groups = sorted(paths.items(), key=lambda group: -len(group[1]))
    for reason, files in groups[:_REASONS_TOLD]:
        yield f"Skipped {names(files, 1)}: {reason}."
    if rest := sum(len(files) for _, files in groups[_REASONS_TOLD:]):
        yield f"Skipped {plural(rest, 'more file')}; provenance.json says why."


def _declared(report: ReportDocument) -> Iterator[str]:
    options, rule = report.options, report.grading.pass_if
    if rule:
        yield f"A draw passes if {name(rule)}."
    if options.errors == "fail":
        yield "Errored draws count as failures, as declared."
    if options.shared_items:
        yield "As declared, a pair is judged on its shared items, and a score on those of all."
    if label := options.cluster_label:
        yield f"Items are clustered by {name(label)}."
    elif options.cluster_by:
        yield "Items are not clustered, as declared."
