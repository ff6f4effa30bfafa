"""promptfoo: JSON, JSON Lines or CSV output. Each provider with each prompt is a system."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from limen.core.errors import LimenError
from limen.document.options import ReadOptions
from limen.readers.base import Reading
from limen.readers.decoding import as_text, mapping
from limen.readers.finding import matching_pattern
from limen.readers.harness.promptfoo_csv import is_export, is_export_of, read_export
from limen.readers.harness.promptfoo_draws import draw_of
from limen.readers.harness.promptfoo_items import Item, all_checks, items_of
from limen.readers.harness.promptfoo_log import (
    Config,
    EvalOutput,
    ResultRow,
    is_log,
    is_whole,
    read_log,
)
from limen.readers.harness.promptfoo_systems import column_of, grader_of, system_configs
from limen.readers.harness.settings import choose, number, secrets_in, settings_of
from limen.readers.source import Source
from limen.table.runs import ONE_TASK, Draw, Run, rows_of, utc_time
from limen.table.sampling import is_greedy

_OF_EVERY_TEST = ("success", "score")
_COMPARING = ("select-best", "max-score")
_MOST_TRIED = 10
"""Logs beside a CSV that are compared with it. Each must be read for that."""
_Column = list[tuple[ResultRow, Item]]


def recognises(source: Source, options: ReadOptions) -> bool:
    return is_log(source) or is_export(source)


def read(source: Source, options: ReadOptions) -> Reading:
    as_csv = source.suffix == ".csv"
    output, warnings = read_export(source) if as_csv else (read_log(source), [])
    if not output.results.results:
        return Reading()
    # The fuller form of one evaluation stands in for it, and so counts once with its copy.
    for fuller in () if is_whole(source) else _logs_beside(source, as_csv, options):
        with suppress(LimenError):  # its own reading reports the damage
            log = read_log(fuller)
            if is_export_of(output, log) if as_csv else _row_ids(output) == _row_ids(log):
                return Reading(runs=tuple(_runs(log, fuller, options)), companions=(fuller.path,))
    return Reading(runs=tuple(_runs(output, source, options)), warnings=tuple(warnings))


def _logs_beside(source: Source, as_csv: bool, options: ReadOptions) -> list[Source]:
    """Its namesakes or, for a CSV that has none, the logs that have no CSV of their own."""

    def logs(names: list[str]) -> list[Source]:
        found = filter(None, map(source.beside, names))
        return [one for one in found if not matching_pattern(one, options.exclude) and is_log(one)]

    kinds = (".json", ".json.gz", *((".jsonl", ".jsonl.gz") if as_csv else ()))
    if (namesakes := logs([source.stem + kind for kind in kinds])) or not as_csv:
        return namesakes
    names = source.neighbours()
    alone = [n for n in names if n.endswith(kinds) and f"{Source(n).stem}.csv" not in names]
    return logs(alone)[:_MOST_TRIED]


def _row_ids(output: EvalOutput) -> set[str]:
    return {row.id for row in output.results.results}


def _runs(output: EvalOutput, source: Source, options: ReadOptions) -> Iterator[Run]:
    rows = sorted(output.results.results, key=lambda row: (row.prompt_idx, row.test_idx))
    named = sorted({name for row in rows for name in row.named_scores or ()})
    metrics = list(dict.fromkeys([*_OF_EVERY_TEST, *named]))
    metric, as_asked = choose(metrics, options.metric)
    columns = _columns(rows, by_name=not output.results.prompts)
    measured = None if metric in _OF_EVERY_TEST else _measured(columns, metric)
    given = list(
        {as_text(own): own for row in rows if (own := row.vars or row.test_case.vars)}.values()
    )
    secrets = secrets_in([output.config, given, [column[0][0].prompt.config for column in columns]])
    planned, data = _planned(output, columns), settings_of(grader_of(output))
    configs = system_configs(output, [column[0][0] for column in columns])
    for place, (column, config) in enumerate(zip(columns, configs, strict=True)):
        first = column[0][0]
        wanted = column if measured is None else [one for one in column if one[1].id in measured]
        draws = _draws(wanted, metric, config, options.details)
        times = [draw.collected_at for draw in draws if draw.collected_at]
        compared = any(
            c.get("type") in _COMPARING for r, _ in column for c in r.test_case.checks or ()
        )
        yield Run(
            model=first.provider.name or source.stem,
            model_guessed=not first.provider.name,
            task=as_text(output.config.get("description") or ONE_TASK),
            rows=rows_of(draws, options.details),
            launch=first.id or f"{source.sha256()} {place}",
            metric=metric,
            metrics=metrics,
            as_asked=as_asked,
            settings=settings_of(config),
            data=data,
            started=utc_time(output.results.timestamp) or max(times, default=None),
            temperature=number(config.get("temperature")),
            greedy=is_greedy(config),
            marks_replays=True,
            headline=_headline(output, first) if metric == "success" else None,
            reducer="promptfoo counts some tests before it compares outputs" if compared else None,
            unfinished=f"{len(rows):,} of {planned:,} rows" if len(rows) < planned else None,
            secrets=secrets,
            higher_is_better=True,  # an assertion named `latency` scores 1 when it is met
            run_id=output.eval_id,
            graded=as_text(mapping(output.metadata).get("exportedAt") or ""),
        )


def _columns(rows: list[ResultRow], by_name: bool) -> list[_Column]:
    """JSON Lines is appended to, so one place may hold the columns of several evaluations."""
    columns: dict[tuple[object, ...], _Column] = defaultdict(list)
    for row, item in zip(rows, items_of(rows), strict=True):
        name = (row.provider.id, row.provider.label, row.prompt.label) if by_name else ()
        columns[row.prompt_idx, *name].append((row, item))
    return list(columns.values())


def _measured(columns: list[_Column], metric: str) -> set[str]:
    """The tests that have a named metric. An errored row does not show it, but its test does."""
    return {
        item.id
        for column in columns
        for row, item in column
        if metric in (row.named_scores or ())
        or any(check.get("metric") == metric for check in all_checks(row.test_case.checks))
    }


def _draws(column: _Column, metric: str, config: Config, details: bool) -> list[Draw]:
    draws, seen = [], Counter[str]()
    for row, item in column:
        draws.append(draw_of(row, item, seen[item.id], metric, details))
        seen[item.id] += 1
        if row.prompt.config:  # it has the test's own options mixed in
            draws[-1].greedy = is_greedy(config | row.prompt.config)
    return draws


def _planned(output: EvalOutput, columns: list[_Column]) -> int:
    """Rows that a whole run would have, as far as the file tells."""
    tests = output.config.get("tests")
    options = output.runtime_options or {}
    chosen = any(name.startswith("filter") and value for name, value in options.items())
    if isinstance(tests, list) and any({"prompts", "providers"} & mapping(t).keys() for t in tests):
        return 0  # not every test is for every column
    planned = len(tests) if isinstance(tests, list) and not chosen else 0
    planned *= int(number(options.get("repeat")) or 1)
    return max([planned, *map(len, columns)]) * len(columns)


def _headline(output: EvalOutput, row: ResultRow) -> float | None:
    totals = column.metrics if (column := column_of(output, row)) else {}
    counts = [number(totals.get(f"test{kind}Count")) or 0 for kind in ("Pass", "Fail", "Error")]
    return counts[0] / sum(counts) if sum(counts) else None
