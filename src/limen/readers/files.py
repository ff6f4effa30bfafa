"""Read many files, each by the reader that recognises it, here or on an executor."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os.path import dirname, normpath
from pathlib import Path

from msgspec import Struct, structs

from limen.core.errors import LimenError
from limen.document.options import ReadOptions
from limen.readers import cores, registry, remote
from limen.readers.base import Reading
from limen.readers.decoding import too_deep
from limen.readers.finding import files_under, matching_pattern
from limen.readers.source import Source

Progress = Callable[[int, int], None]
"""Told the bytes read so far, and the total."""
_PACKED = re.compile(r"(.+)\.(?:zip|tar|tgz|tar\.(?:gz|bz2|xz))", re.IGNORECASE)
_SHARES = 64
"""Enough to keep every core busy to the end."""


class FileReading(Struct, frozen=True, eq=False):
    path: str
    reading: Reading
    format: str | None = None
    sha256: str = ""
    model: str | None = None
    folders: tuple[str, ...] = ()
    """Both as in `Source`."""
    excluded_by: str | None = None
    waiting: Source | None = None
    """A file that no reader took, until it is known whether it lies in a run's own folder."""
    date: str | None = None
    """In a series, the one in its path."""


_Work = Callable[[list[Source]], list[FileReading]]


def read_files(
    sources: Sequence[Source],
    options: ReadOptions,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[FileReading]:
    """In the order given, so that the first error is the same wherever the work is done."""
    found = _in_shares(sources, partial(_read_share, options=options), executor, progress)
    if not any(f.waiting for f in found):
        return found
    # Agents leave thousands of files in their runs' folders, and none is worth a guess.
    owned = {normpath(dirname(f.path)) for f in found if f.reading.owns_folder and f.reading.draws}  # noqa: PTH120
    places = [
        at for at, f in enumerate(found) if f.waiting and owned.isdisjoint(with_folders(f.path))
    ]
    if rest := [source for at in places if (source := found[at].waiting)]:
        looked_at = _in_shares(rest, partial(_look_at, options=options), executor, None)
        for at, f in zip(places, looked_at, strict=True):
            found[at] = f
    return [structs.replace(f, waiting=None) if f.waiting else f for f in found]


def with_folders(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    path = normpath(path)
    while True:
        yield path
        if (folder := normpath(dirname(path))) == path:  # noqa: PTH120
            return
        path = folder


def _in_shares(
    sources: Sequence[Source], work: _Work, executor: Executor | None, progress: Progress | None
) -> list[FileReading]:
    meter = _Meter(sum(source.size for source in sources), progress)
    shares = _shares(list(sources))
    with ExitStack() as stack:
        if executor is None:
            work, executor = cores.spread(sources, partial(meter.watch, work), work, stack)
        done = executor.map(work, shares) if executor else map(work, shares)
        found = []
        for share, readings in zip(shares, done, strict=True):
            found += readings
            for source in share:
                meter.reach(source.path, source.size)
        return found


def _shares(sources: list[Source]) -> list[list[Source]]:
    """Thousands of small files would cost more to hand out one by one than to read."""
    step = len(sources) // _SHARES + 1
    return [sources[start : start + step] for start in range(0, len(sources), step)]


class _Meter:
    def __init__(self, total: int, progress: Progress | None) -> None:
        self._total, self._progress = total, progress
        self._reached: dict[str, int] = {}
        self._done = 0

    def watch(self, work: _Work, share: list[Source]) -> list[FileReading]:
        # Copies, so that thousands of files' heads are not kept.
        return work([replace(one, advance=partial(self.reach, one.path)) for one in share])

    def reach(self, path: str, position: int) -> None:
        step = position - self._reached.get(path, 0)
        if self._progress and step > 0:
            self._reached[path] = position
            self._done += step
            self._progress(min(self._done, self._total), self._total)


def _read_share(sources: list[Source], options: ReadOptions) -> list[FileReading]:
    return [one for source in sources for one in _read_fetched(source, options)]


def _read_fetched(source: Source, options: ReadOptions) -> list[FileReading]:
    if pattern := matching_pattern(source, options.exclude):
        left = Reading(empty_because=f"it is excluded by {pattern}", unread=())
        return [FileReading(source.shown, left, excluded_by=pattern)]
    if not remote.is_url(source.path):
        return _read_unpacked(source, options)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        with copy.open("wb") as handle:
            remote.download(source.path, handle)
        return _read_unpacked(replace(source, copy=copy), options)


def _read_unpacked(source: Source, options: ReadOptions) -> list[FileReading]:
    packed = _PACKED.fullmatch(source.name)
    # An Inspect log is a zip too, whatever it is called.
    if not packed or source.dangling or source.unpacked or b"_journal/" in source.head[:400]:
        return [_read_one(source, options)]
    from limen.readers.packed import unpacked

    def passed_over(why: str, opaque: bool = False) -> list[FileReading]:
        return [FileReading(source.shown, Reading(empty_because=why, unread=(), opaque=opaque))]

    if not source.named and Path(source.folder, packed[1]).is_dir():
        return passed_over("its content lies beside it")
    with ExitStack() as stack:
        try:
            folder = str(stack.enter_context(unpacked(source, packed[1])))
        except LimenError as error:  # a run's folder may hold any archive, such as a task's input
            if source.named:
                raise
            return passed_over(error.cause, opaque=True)
        like = Source("", named=False, model=source.model, unpacked=(folder, source.shown))
        members = files_under(folder, replace(like, folders=(*source.folders, packed[1])))
        return read_files(list(members), options) or passed_over("it holds no log or table", True)


def _read_one(source: Source, options: ReadOptions) -> FileReading:
    path = source.shown
    if source.dangling or (name := _format_of(source, options)) is None:
        if source.copy:  # it is fetched only once
            return _look_at([source], options)[0]
        left = Reading(empty_because="it lies in a run's folder, and is no log", unread=())
        return FileReading(path, left, waiting=replace(source, advance=None))
    with ExitStack() as stack:
        if source.size > cores.LARGE_BYTES:  # hashing needs no GIL, so a second core can do it
            from concurrent.futures import ThreadPoolExecutor

            stack.enter_context(ThreadPoolExecutor(1)).submit(source.sha256)
        try:
            reading = registry.reader_named(name).read(source, options)
        except RecursionError as error:
            raise too_deep(source) from error
    if reading.companions:
        reading = replace(reading, companions=tuple(map(source.as_shown, reading.companions)))
    return FileReading(path, reading, name, source.sha256(), source.model, source.folders)


def _look_at(sources: list[Source], options: ReadOptions) -> list[FileReading]:
    """Files that no reader took."""
    from limen.readers.passed_over import dangling, passed_over

    found = []
    for source in map(replace, sources):  # a copy, so that its head is not kept
        reading = dangling(source) if source.dangling else passed_over(source, options)
        own = (
            (registry.TABLE, source.sha256(), source.model, source.folders) if reading.draws else ()
        )
        found.append(FileReading(source.shown, reading, *own))
    return found


def _format_of(source: Source, options: ReadOptions) -> str | None:
    if options.format:
        wanted = source.named or registry.reader_named(options.format).recognises(source, options)
        return options.format if wanted else None
    for name, reader in registry.readers():
        if reader.recognises(source, options):
            return name
    return registry.TABLE if source.named else None
