"""Many files' readings, made one table of draws with an account of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from os.path import normpath

import polars as pl
from msgspec import structs

from limen.core import limits
from limen.core.errors import LimenError
from limen.core.paths import shortener
from limen.core.secrets import safe_name, without_secrets
from limen.core.text import plural
from limen.document.account import (
    Account,
    DroppedDraws,
    Grading,
    HarnessFigure,
    SkippedFile,
    UnreadFile,
    UsedFile,
)
from limen.document.measure import Measure
from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.files import FileReading
from limen.readers.roles import plain
from limen.readers.series import dated
from limen.readers.table_parts import table_parts
from limen.readers.words import missing_numbers
from limen.table.checks import Part, lookalike_names, refuse_duplicates, with_shared_values
from limen.table.draws import KEY, MISREAD, Draws, canonical_frame
from limen.table.failures import with_failure_kinds
from limen.table.headlines import misread_gaps
from limen.table.measures import Metric, task_measures
from limen.table.passages import with_shared_passages
from limen.table.renaming import Renaming, new_names
from limen.table.runs import Run, few
from limen.table.secrets import without_key_formats
from limen.table.verdicts import PassRule, scores_as_verdicts, with_verdicts

ERRORED = "errored or unscored: missing, not failed"


def gather(files: Sequence[FileReading], options: ReadOptions, inputs: Sequence[str]) -> Draws:
    """`inputs` are the places under which the files were found."""
    files = dated(files) if options.series else files
    tables = table_parts([f for f in files if f.reading.draws], options, inputs)
    files = [
        FileReading(f.path, Reading(empty_because=why))
        if (why := tables.doubtful.get(f.path))
        else f
        for f in files
    ]
    used, skipped = _sort_out(files, tables.copies)
    count = sum(f.reading.draws for f in used)
    limits.check_limit("rows", count, limits.ROWS, "Report on fewer tasks at once.")
    rule = PassRule.parse(options.pass_if) if options.pass_if else None
    runs, warnings = list[Run](), list[str]()
    if any(f.reading.runs for f in used):
        from limen.readers.run_names import named_runs

        runs, warnings = named_runs(used, options)
    warnings += [text for f in files for text in f.reading.warnings]
    warnings += map(without_secrets, tables.warnings)
    warnings += _check_metric(options.metric, used, runs) + _unused_patterns(files, options)
    parts, of_runs, metrics = tables.parts, Account(), list[Metric]()
    if runs:
        from limen.table.exported import without_logged
        from limen.table.integrity import reconcile_runs

        logged, of_runs, metrics = reconcile_runs(runs, options, missing_numbers(options))
        logged = logged if rule else scores_as_verdicts(logged)
        parts, exported = without_logged(parts, logged)
        parts.append(("a harness's log", logged))
        of_runs = structs.replace(of_runs, dropped=(*of_runs.dropped, *exported))
    frame = _as_one_table(parts, rule, options)
    renaming = Renaming(
        new_names(options.rename_models, frame["model"].unique().to_list(), "model"),
        new_names(options.rename_tasks, frame["task"].unique().to_list(), "task"),
    )
    unread = _unread(files, frame, options, inputs)
    frame = with_shared_passages(renaming.applied(frame))

    def renamed(metric: Metric) -> Metric:
        task = safe_name(metric.task)
        return metric._replace(task=renaming.tasks.get(task, task))

    metrics = list(map(renamed, metrics))
    said = [*metrics, *map(renamed, tables.metrics)]
    measures, overridden = task_measures(frame, said, options.direction, rule)
    judged = measures if options.require_scores else {}
    frame = with_failure_kinds(frame, judged) if judged else frame
    own = dict.fromkeys([*(note for f in used for note in f.reading.notes), *tables.notes])
    notes = (*of_runs.notes, *map(without_secrets, own), *_graded_notes(judged))
    figures = _figures(files)
    shown = {one.task for one in figures if not one.judged_as}
    lost = _told([one for one in unread if one.task not in shown], files)
    warnings = [*lost, *warnings, *lookalike_names(frame), *overridden, *of_runs.warnings]
    account = Account(
        used=tuple(UsedFile(f.path, f.sha256, f.format or "", f.reading.draws) for f in used),
        skipped=tuple(skipped),
        dropped=(*map(renaming.of, of_runs.dropped), *_errored(frame, judged)),
        headline_gaps=(*misread_gaps(frame), *map(renaming.of, of_runs.headline_gaps)),
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(dict.fromkeys(warnings)),
        unread=tuple(map(renaming.of, unread)),
        inputs=tuple(inputs),
        figures=tuple(map(renaming.of, figures)),
        cut_short=tuple(map(renaming.of, of_runs.cut_short)),
    )
    names = dict(sorted((metric.task, metric.name) for metric in metrics))
    grading = Grading(names, str(rule) if rule else None, measures)
    return Draws(with_shared_values(frame), account, grading)


def _as_one_table(
    parts: Sequence[Part], rule: PassRule | None, options: ReadOptions
) -> pl.DataFrame:
    keyed = [rows.cast(dict.fromkeys(KEY, pl.Categorical)) for _, rows in parts]
    rows = with_verdicts(pl.concat(keyed, how="diagonal_relaxed", rechunk=False), rule)
    frame = canonical_frame(
        rows.drop(MISREAD, strict=False) if options.ignore_harness_score else rows
    )
    refuse_duplicates(frame, parts)
    return without_key_formats(frame)


def _sort_out(
    files: Sequence[FileReading], copies: Mapping[str, str]
) -> tuple[list[FileReading], list[SkippedFile]]:
    """The files that count, and those that do not."""
    companions = {normpath(path): f.path for f in files for path in f.reading.companions}
    used, skipped = [], []
    for f in files:
        if not f.reading.draws:
            owner = companions.get(normpath(f.path))
            reason = f"it describes {owner}" if owner else f.reading.empty_because
            skipped.append(SkippedFile(f.path, reason, describes_a_log=bool(owner)))
        elif f.path in copies:
            skipped.append(SkippedFile(f.path, copies[f.path]))
        else:
            used.append(f)
    if not used:
        raise _nothing_read(files, skipped)
    return used, skipped


def _told(unread: Sequence[UnreadFile], files: Sequence[FileReading]) -> list[str]:
    """A summary may have its samples for some tasks, and lack them for others."""
    companions = [normpath(path) for f in files for path in f.reading.companions] if unread else []
    tasks: dict[tuple[str, str], set[str]] = defaultdict(set)
    for one in unread:
        in_part = one.task and any(path.endswith(normpath(one.file)) for path in companions)
        tasks[one.file, one.reason] |= {str(one.task)} if in_part else set()
    return [
        f"{file} gave no results on {few(sorted(own), 'task')}: {reason}."
        if own
        else f"{file} looks like results, but gave none: {reason}."
        for (file, reason), own in tasks.items()
    ]


def _figures(files: Sequence[FileReading]) -> list[HarnessFigure]:
    found = (
        structs.replace(one, model=safe_name(f.model or one.model), task=safe_name(one.task))
        for f in files
        for one in f.reading.figures
    )
    return sorted(set(found), key=lambda one: (one.task, one.metric, one.model, one.value))


def _unused_patterns(files: Sequence[FileReading], options: ReadOptions) -> list[str]:
    unused = set(options.exclude) - {f.excluded_by for f in files}
    return [f"No file is excluded by {pattern}." for pattern in sorted(unused)]


def _unread(
    files: Sequence[FileReading], frame: pl.DataFrame, options: ReadOptions, inputs: Sequence[str]
) -> tuple[UnreadFile, ...]:
    if all(f.reading.draws for f in files):
        return ()
    from limen.readers.unread import unread_files

    found = list(unread_files(files, set(frame["model"].unique()), set(frame["task"].unique())))
    short = shortener(inputs if found else (), relative_too=True)
    renamed = bool(options.model_name) or any(f.model for f in files)
    return tuple(
        structs.replace(one, file=short(one.file), model=None if renamed else one.model)
        for one in found
    )


def _nothing_read(files: Sequence[FileReading], skipped: list[SkippedFile]) -> LimenError:
    """It leads with the file that is most like results."""
    if not skipped:
        return LimenError(
            "the input holds no files", "A hidden folder is read only if it is named."
        )
    if len(skipped) == 1:
        return LimenError(f"no draws were found: {skipped[0].reason}", path=skipped[0].path)
    from limen.readers.passed_over import likeness_to_results

    likeness = {f.path: likeness_to_results(f.path, f.reading) for f in files}
    own = sorted((f for f in skipped if not f.describes_a_log), key=lambda f: -likeness[f.path])
    examples: dict[str, str] = {}
    for file in (f for f in own if likeness[f.path] == likeness[own[0].path]):
        examples.setdefault(file.reason, file.path)
    why = [f"{path}: {reason}." for reason, path in list(examples.items())[:3]]
    return LimenError(f"no draws were found in {plural(len(skipped), 'file')}", " ".join(why))


def _check_metric(metric: str | None, used: list[FileReading], runs: list[Run]) -> list[str]:
    """A metric that nothing has is an error. Tasks that lack it keep their own, with a warning."""
    if metric is None:
        return []
    found = {run.task for run in runs if run.as_asked}
    columns = [name for f in used for name in f.reading.columns]
    if not found and plain(metric) not in map(plain, columns):
        known = dict.fromkeys([*(name for run in runs for name in run.metrics), *columns])
        raise LimenError(f"there is no metric {metric!r}", f"Choose from: {'; '.join(known)}.")
    lacking = sorted({run.task for run in runs} - found)
    listed = few(lacking, "task")
    return [f"There is no metric {metric} in {listed}, so the headline is used."] if lacking else []


def _errored(frame: pl.DataFrame, measures: Mapping[str, Measure]) -> list[DroppedDraws]:
    if not measures or not frame["verdict"].has_nulls():
        return []
    lacking = pl.col("verdict").is_null()
    if graded := [task for task, measure in measures.items() if measure.graded]:
        lacking &= ~pl.col("task").is_in(graded) | pl.col("score").is_null()
    counts = frame.group_by("model", "task").agg(lacking.sum()).sort("model", "task")
    return [DroppedDraws(model, task, n, ERRORED) for model, task, n in counts.rows() if n]


def _graded_notes(measures: Mapping[str, Measure]) -> Iterator[str]:
    for higher, rule in ((True, "score>=0.5"), (False, "score<=0.5")):
        if tasks := [t for t, m in measures.items() if m.graded and m.higher_is_better == higher]:
            yield (
                f"The scores of {few(tasks, 'task')} are graded. "
                f"--pass-if '{rule}' would make verdicts of them."
            )
