"""Read logs and tables into `Draws`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from limen.core.errors import LimenError
from limen.core.text import encodable
from limen.document.options import ReadOptions
from limen.readers import long_table, registry, remote
from limen.readers.files import FileReading, Progress, read_files
from limen.readers.finding import Input, find_sources, parse_input
from limen.readers.gather import gather
from limen.readers.roles import checked_columns
from limen.readers.words import declared_words
from limen.table.draws import Draws
from limen.table.verdicts import PassRule


def load(
    inputs: Any,
    *,
    format: str | None = None,
    metric: str | None = None,
    columns: Mapping[str, str] | None = None,
    model_name: str | None = None,
    rename_models: Mapping[str, str] | None = None,
    rename_tasks: Mapping[str, str] | None = None,
    ignore_settings: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    score_words: Mapping[str, Any] | None = None,
    ignore_harness_score: bool = False,
    pass_if: str | None = None,
    lower_is_better: bool = False,
    higher_is_better: bool = False,
    require_scores: bool = True,
    series: bool = False,
    details: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Draws:
    """Read a file, folder or URL, a pandas, Polars or Arrow table, or a list of these.

    `"NAME=PATH"`, or a dictionary `{NAME: input}`, makes all of that input the model NAME.

    Args:
        format: read only this format. By default each file's content decides.
        metric: the harness metric to use in place of its headline.
        columns: a table's own column name by role, such as `{"draw_id": "epoch"}`.
        model_name: the model's name, for input that lacks one.
        rename_models, rename_tasks: new names by old, which may hold a `*`. Equal ones merge.
        ignore_settings: settings that make no other system or task.
        exclude: names or patterns of files and folders to leave out.
        missing: scores that mean that the grader gave none, such as `[-1]`.
        score_words: the values of scores that are words, such as `{"safe": 1, "unsafe": 0}`.
        ignore_harness_score: give verdicts even where the harness's score is not reproduced.
        pass_if: the rule that makes verdicts of graded scores, such as `"score>=0.5"`.
        lower_is_better, higher_is_better: the metric's direction, where the input does not give it.
        require_scores: False admits responses that were never scored.
        series: the input is runs over time, so dates say when and draw ids may restart.
        details: also keep prompts, targets, explanations and error messages.
        executor: where to read the files. By default, threads of this process.
        progress: called with the bytes read so far and the total.

    Raises:
        LimenError: for any input that cannot be read as it stands.

    >>> draws = limen.load("examples/logs")
    >>> draws.frame["model"].unique().sort().to_list()[0], draws.has("text")
    ('acme/alpha-8b', True)
    """
    options = reading_options(
        format=format,
        metric=metric,
        columns=columns,
        model_name=model_name,
        rename_models=rename_models,
        rename_tasks=rename_tasks,
        ignore_settings=ignore_settings,
        exclude=exclude,
        missing=missing,
        score_words=score_words,
        ignore_harness_score=ignore_harness_score,
        pass_if=pass_if,
        lower_is_better=lower_is_better,
        higher_is_better=higher_is_better,
        require_scores=require_scores,
        series=series,
        details=details,
    )
    return read(inputs, options, executor, progress)


def reading_options(**given: Any) -> ReadOptions:
    """From `load`'s arguments, of whatever types a caller has them in."""
    options = ReadOptions(**{name: value for name, value in given.items() if value is not None})
    missing = options.missing
    return replace(
        options,
        metric=options.metric and str(options.metric),
        model_name=options.model_name and str(options.model_name),
        missing=missing if isinstance(missing, str) else tuple(map(str, missing)),
        lower_is_better=bool(options.lower_is_better),
        higher_is_better=bool(options.higher_is_better),
    )


def read(
    inputs: Any,
    options: ReadOptions,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Draws:
    options.check()
    options = replace(options, columns=checked_columns(options.columns))
    if options.format:
        registry.reader_named(options.format)
    if options.pass_if is not None:
        PassRule.parse(options.pass_if)
    declared_words(options)
    given = list(each_input(inputs))
    places = [_place(one, name) for name, one in given if isinstance(one, str | os.PathLike)]
    if executor:  # a worker elsewhere could find another file at a relative path
        places = [
            one if remote.is_url(one.place) else one._replace(place=str(Path(one.place).absolute()))
            for one in places
        ]
    tables = [(name, one) for name, one in given if not isinstance(one, str | os.PathLike)]
    files = read_files(find_sources(places), options, executor, progress)
    files += (_in_memory(number, *table, options) for number, table in enumerate(tables, 1))
    shown = [remote.shown(p if remote.is_url(p) else str(Path(p))) for p, _ in places]
    return gather(files, options, list(dict.fromkeys(shown)))


def each_input(inputs: Any, name: str | None = None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(inputs, Mapping) and name is None:
        for own, value in inputs.items():
            yield from each_input(value, encodable(str(own)))
    else:
        several = isinstance(inputs, list | tuple | set) or _is_lazy(inputs)
        yield from ((name, one) for one in (inputs if several else [inputs]))


def _place(given: str | os.PathLike[str], name: str | None) -> Input:
    typed = isinstance(given, str) and name is None
    return parse_input(os.fspath(given)) if typed else Input(os.fspath(given), name)


def _is_lazy(inputs: object) -> bool:
    return hasattr(inputs, "__next__") and not hasattr(inputs, "__arrow_c_stream__")


def _in_memory(number: int, name: str | None, table: Any, options: ReadOptions) -> FileReading:
    if not any(hasattr(table, mark) for mark in ("__arrow_c_stream__", "iloc", "collect_schema")):
        remedy = "Give a path, a URL, or a pandas, Polars or Arrow table."
        raise LimenError(f"cannot read a {type(table).__name__}", remedy)
    reading = long_table.read_frame(table, options)
    return FileReading(f"<table {number}>", reading, registry.TABLE, model=name)
