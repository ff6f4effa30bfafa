"""Read many files, each by the reader that recognises it, here or on an executor."""

import os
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
_MOST_THREADS = 4
_SHARES = 64


@dataclass(frozen=True, eq=False)
class FileReading:
    path: str
    reading: Reading
    format: str | None = None
    sha256: str = ""


def read_files(
    sources: Sequence[Source],
    options: ReadOptions,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[FileReading]:
    """In the order given, so that the first error is the same wherever the work is done."""
    meter = _Meter(sum(source.size for source in sources), progress)
    with ExitStack() as stack:
        if executor is None:
            watched = [replace(s, advance=partial(meter.reach, s.path)) for s in sources]
            executor = _threads(sources, stack)
        else:
            watched = list(sources)
        shares = _shares(watched)
        work = partial(_read_share, options=options)
        done = executor.map(work, shares) if executor else map(work, shares)
        found = []
        for share, readings in zip(shares, done, strict=True):
            found += readings
            for source in share:
                meter.reach(source.path, source.size)
        return found


def _threads(sources: Sequence[Source], stack: ExitStack) -> Executor | None:
    """Threads suffice: hashing, decompression, Polars and transfers all run outside the GIL."""
    large = sum(source.size for source in sources) > _WORTH_THREADS
    if len(sources) < 2 or not (large or remote.is_url(sources[0].path)):
        return None
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    stack.callback(pool.shutdown, cancel_futures=True)
    return pool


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
