"""Many files' readings, made one table of draws with an account of them."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import normpath

import polars as pl

from limen.core import limits
from limen.core.errors import LimenError
from limen.core.text import plural
from limen.document.account import Account, DroppedDraws, Grading, SkippedFile, UsedFile
from limen.readers.base import ReadOptions
from limen.readers.files import FileReading
from limen.readers.registry import TABLE
from limen.table.checks import Part, lookalike_names, refuse_duplicates, with_shared_values
from limen.table.draws import KEY, Draws, canonical_frame
from limen.table.runs import Run, few
from limen.table.verdicts import PassRule, scores_as_verdicts, with_verdicts

ERRORED = "errored or unscored: missing, not failed"


def gather(files: Sequence[FileReading], options: ReadOptions) -> Draws:
    used, skipped, warnings = _sort_out(files)
    count = sum(f.reading.draws for f in used)
    limits.check_limit("rows", count, limits.ROWS, "Report on fewer tasks at once.")
    rule = PassRule.parse(options.pass_if) if options.pass_if else None
    parts = _numbered([(f.path, f.reading.table) for f in used if f.reading.table is not None])
    runs = _renamed(
        [run for f in used for run in f.reading.runs if run.rows.height], options.model_name
    )
    warnings += _check_metric(options.metric, used, runs)
    of_runs, metrics = Account(), {}
    if runs:
        from limen.table.integrity import settle

        settled = settle(runs)
        of_runs, metrics = settled.account, settled.metrics
        parts.append(
            ("a harness's log", settled.rows if rule else scores_as_verdicts(settled.rows))
        )
    keyed = [rows.cast(dict.fromkeys(KEY, pl.Categorical)) for _, rows in parts]
    rows = with_verdicts(pl.concat(keyed, how="diagonal_relaxed", rechunk=False), rule)
    frame = canonical_frame(rows)
    refuse_duplicates(frame, parts)
    warnings += lookalike_names(frame)
    errored, graded = _without_verdicts(frame, options)
    notes = (*of_runs.notes, *(note for f in used for note in f.reading.notes), *graded)
    account = Account(
        used=tuple(UsedFile(f.path, f.sha256, f.format or "", f.reading.draws) for f in used),
        skipped=tuple(skipped),
        dropped=(*of_runs.dropped, *errored),
        headline_gaps=of_runs.headline_gaps,
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(dict.fromkeys((*warnings, *of_runs.warnings))),
    )
    return Draws(with_shared_values(frame), account, Grading(metrics, str(rule) if rule else None))


def _sort_out(
    files: Sequence[FileReading],
) -> tuple[list[FileReading], list[SkippedFile], list[str]]:
    """The files that count, those that do not, and warnings."""
    companions = {normpath(path): f.path for f in files for path in f.reading.companions}
    warnings = [text for f in files for text in f.reading.warnings]
    used, skipped, tables = [], [], dict[str, str]()
    for f in files:
        if not f.reading.draws:
            owner = companions.get(normpath(f.path))
            reason = f"it describes {owner}" if owner else f.reading.empty_because
            skipped.append(SkippedFile(f.path, reason))
        elif f.format == TABLE and f.sha256 and f.sha256 in tables:
            skipped.append(SkippedFile(f.path, f"it is a copy of {tables[f.sha256]}"))
            if f.reading.table is not None and "draw_id" not in f.reading.table:
                warnings.append(
                    f"{f.path} is identical to {tables[f.sha256]}, and counts once. "
                    "If both are real runs, give them a draw_id column."
                )
        else:
            used.append(f)
            tables[f.sha256] = f.path
    if not used:
        raise _nothing_read(skipped)
    return used, skipped, warnings


def _nothing_read(skipped: list[SkippedFile]) -> LimenError:
    if len(skipped) == 1:
        return LimenError(f"no draws were found: {skipped[0].reason}", path=skipped[0].path)
    examples = {file.reason: file.path for file in reversed(skipped)}
    why = [f"{path}: {reason}." for reason, path in list(examples.items())[-4:]]
    return LimenError(f"no draws were found in {plural(len(skipped), 'file')}", " ".join(why))


def _renamed(runs: list[Run], name: str | None) -> list[Run]:
    """The name goes to the runs that lack one or, if none does, to the only model."""
    if not name:
        return runs
    nameless = any(run.model_guessed for run in runs)
    if not nameless and len(models := {run.model for run in runs}) > 1:
        raise LimenError(f"--model-name would merge {len(models)} models", "Leave it out.")
    return [
        replace(run, model=name, model_guessed=False) if run.model_guessed == nameless else run
        for run in runs
    ]


def _check_metric(metric: str | None, used: list[FileReading], runs: list[Run]) -> list[str]:
    """A metric that nothing has is an error. Tasks that lack it keep their own, with a warning."""
    if metric is None:
        return []
    found = {run.task for run in runs if run.as_asked}
    columns = [name for f in used for name in f.reading.columns]
    if not found and metric not in columns:
        known = dict.fromkeys([*(name for run in runs for name in run.metrics), *columns])
        raise LimenError(f"there is no metric {metric!r}", f"Choose from: {'; '.join(known)}.")
    lacking = sorted({run.task for run in runs} - found)
    listed = few(lacking, "task")
    return [f"There is no metric {metric} in {listed}, so the headline is used."] if lacking else []


def _numbered(parts: list[Part]) -> list[Part]:
    """Give rows without a draw id one, from 1: by file, and then by row order."""
    bare = {place: rows for place, (_, rows) in enumerate(parts) if "draw_id" not in rows}
    if not bare:
        return parts
    from limen.table.repeats import draw_numbers

    cell = ["model", "task", "item_id"]
    layers = [
        rows.select(
            pl.col(cell).cast(pl.Categorical), run=place, repeat=pl.int_range(pl.len()).over(cell)
        )
        for place, rows in bare.items()
    ]
    ids, start = draw_numbers(pl.concat(layers)), 0
    for place, rows in bare.items():
        parts[place] = parts[place][0], rows.with_columns(ids.slice(start, rows.height))
        start += rows.height
    return parts


def _without_verdicts(
    frame: pl.DataFrame, options: ReadOptions
) -> tuple[list[DroppedDraws], list[str]]:
    """The errored draws, and a note on the tasks that are graded."""
    if not options.require_scores or not frame["verdict"].has_nulls():
        return [], []
    score = pl.col("score") if "score" in frame else pl.col("verdict")
    systems = frame.group_by("model", "task").agg(
        pl.len(), verdicts=pl.col("verdict").count(), scores=score.count()
    )
    graded = (pl.col("verdicts").sum().over("task") == 0) & (
        pl.col("scores").sum().over("task") > 0
    )
    systems = systems.with_columns(graded=graded).sort("model", "task")
    missing = pl.col("len") - pl.when("graded").then("scores").otherwise("verdicts")
    errored = systems.select("model", "task", missing).filter(pl.col("len") > 0)
    tasks = systems.filter("graded")["task"].unique().sort().to_list()
    listed = few(tasks, "task")
    note = f"The scores of {listed} are graded. --pass-if 'score>=0.5' would make verdicts of them."
    return [DroppedDraws(m, t, n, ERRORED) for m, t, n in errored.rows()], [note] if tasks else []
