"""Read many files, each by the reader that recognises it, here or on an executor."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from limen.readers import registry, remote
from limen.readers.base import Reading, ReadOptions
from limen.readers.source import Source

Progress = Callable[[int, int], None]
"""Told the bytes read so far, and the total."""
_WORTH_THREADS = 2**21
_WORTH_PROCESSES = 2**26
_EXPANSION = 6
_MOST_CORES = 4
_SHARES = 64


@dataclass(frozen=True, eq=False)
class FileReading:
    path: str
    reading: Reading
    format: str | None = None
    sha256: str = ""


_Work = Callable[[list[Source]], list[FileReading]]


def read_files(
    sources: Sequence[Source],
    options: ReadOptions,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[FileReading]:
    """In the order given, so that the first error is the same wherever the work is done."""
    meter = _Meter(sum(source.size for source in sources), progress)
    shares = _shares(list(sources))
    work: _Work = partial(_read_share, options=options)
    with ExitStack() as stack:
        if executor is None:
            work, executor = _here(sources, work, meter, stack)
        done = executor.map(work, shares) if executor else map(work, shares)
        found = []
        for share, readings in zip(shares, done, strict=True):
            found += readings
            for source in share:
                meter.reach(source.path, source.size)
        return found


def _here(
    sources: Sequence[Source], work: _Work, meter: "_Meter", stack: ExitStack
) -> tuple[_Work, Executor | None]:
    """The work and its executor on this machine.

    Polars and transfers run outside the GIL, so threads suit tables. JSON needs processes.
    """

    def watched(share: list[Source]) -> list[FileReading]:
        return work([replace(one, advance=partial(meter.reach, one.path)) for one in share])

    cores = min(_cores(), _MOST_CORES, len(sources))
    as_json = [
        one.size * (_EXPANSION if one.name.endswith((".eval", ".gz")) else 1)
        for one in sources
        if re.search(r"\.(eval|jsonl?)(\.gz)?$", one.name)
    ]
    for_processes = sum(as_json) - max(as_json, default=0) > _WORTH_PROCESSES
    for_threads = sum(one.size for one in sources) - sum(as_json) > _WORTH_THREADS
    if cores < 2 or not (for_processes or for_threads or remote.is_url(sources[0].path)):
        return watched, None
    from concurrent.futures import ThreadPoolExecutor

    threads = ThreadPoolExecutor(cores)
    stack.callback(threads.shutdown, cancel_futures=True)
    return _with_helpers(watched, work, cores - 1, stack) if for_processes else watched, threads


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_helpers(own: _Work, work: _Work, count: int, stack: ExitStack) -> _Work:
    """Each share goes to whichever is free, this process or a helper."""
    from queue import SimpleQueue

    # Unlike multiprocessing, loky neither forks Polars nor runs the caller's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    helpers = ProcessPoolExecutor(count)
    stack.callback(helpers.shutdown, kill_workers=True)
    free: SimpleQueue[_Work] = SimpleQueue()
    for hand in [own] + [lambda share: helpers.submit(work, share).result()] * count:
        free.put(hand)

    def handed_out(share: list[Source]) -> list[FileReading]:
        hand = free.get()
        try:
            return hand(share)
        except BrokenProcessPool as error:
            cause = "a process that was reading it died"
            raise share[0].error(cause, "Check that there is enough memory.") from error
        finally:
            free.put(hand)

    return handed_out


def _shares(sources: list[Source]) -> list[list[Source]]:
    """Thousands of small files would cost more to hand out one by one than to read."""
    step = len(sources) // _SHARES + 1
    return [sources[start : start + step] for start in range(0, len(sources), step)]


class _Meter:
    def __init__(self, total: int, progress: Progress | None) -> None:
        self._total, self._progress = total, progress
        self._reached: dict[str, int] = {}
        self._done = 0

    def reach(self, path: str, position: int) -> None:
        step = position - self._reached.get(path, 0)
        if self._progress and step > 0:
            self._reached[path] = position
            self._done += step
            self._progress(min(self._done, self._total), self._total)


def _read_share(sources: list[Source], options: ReadOptions) -> list[FileReading]:
    return [_read_fetched(source, options) for source in sources]


def _read_fetched(source: Source, options: ReadOptions) -> FileReading:
    if not remote.is_url(source.path):
        return _read_one(source, options)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        with copy.open("wb") as handle:
            remote.download(source.path, handle)
        return _read_one(replace(source, copy=copy), options)


def _read_one(source: Source, options: ReadOptions) -> FileReading:
    path = remote.shown(source.path)
    name = _format_of(source, options)
    if name is None:
        what = f"a file of format {options.format}" if options.format else "a known log or table"
        return FileReading(path, Reading(empty_because=f"it is not {what}"))
    with ExitStack() as stack:
        if source.size > _WORTH_PROCESSES:  # hashing needs no GIL, so a second core can do it
            from concurrent.futures import ThreadPoolExecutor

            stack.enter_context(ThreadPoolExecutor(1)).submit(source.sha256)
        reading = registry.reader_named(name).read(source, options)
    reading = replace(reading, companions=tuple(map(remote.shown, reading.companions)))
    return FileReading(path, reading, name, source.sha256())


def _format_of(source: Source, options: ReadOptions) -> str | None:
    if options.format:
        wanted = source.named or registry.reader_named(options.format).recognises(source, options)
        return options.format if wanted else None
    for name, reader in registry.readers():
        if reader.recognises(source, options):
            return name
    return registry.TABLE if source.named else None
