"""Atomic writes: a reader finds the old content or the new, never a part or a mixture."""

import os
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from limen.core.errors import LimenError


def write_file(path: Path, data: bytes) -> None:
    write_folder(path.parent, {path.name: data})


def write_folder(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Replace a set of files together; None removes one. Other files in the folder stay.

    Everything is on disk before anything is replaced. The first file named is the first to go
    and the last to arrive, so wherever it exists, the rest of its run is beside it.
    """
    staged = {name: folder / f".{name}.part" for name, data in files.items() if data is not None}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_non_files(folder, files)
        with _locked(folder):
            try:
                for name, part in staged.items():
                    _write_through(part, files[name] or b"")
                _swap(folder, list(files), staged)
            finally:
                for part in staged.values():
                    part.unlink(missing_ok=True)
    except OSError as error:
        raise LimenError(
            f"cannot write here ({error.strerror})",
            "Free some space, or choose another place for the output.",
            folder,
        ) from error


def _refuse_non_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    for target in (folder / name for name in files):
        if target.exists() and not target.is_file():
            raise LimenError("this is not a regular file", "Choose another name.", target)


def _write_through(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)  # left by a writer that was killed
    with path.open("xb") as handle:
        handle.write(data)
        handle.flush()
        os.fsync(handle.fileno())


def _swap(folder: Path, names: list[str], staged: Mapping[str, Path]) -> None:
    with _signals_deferred():
        if len(names) > 1 or not staged:
            for name in names:
                (folder / name).unlink(missing_ok=True)
        for name in reversed(list(staged)):
            staged[name].replace(folder / name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Make two writers to one folder take turns, where the system can lock a folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold Ctrl-C and termination back until the few renames are done."""
    held: list[int] = []
    previous = {}
    with suppress(ValueError):  # only the main thread receives signals, or may redirect them
        for number in (signal.SIGINT, signal.SIGTERM):
            previous[number] = signal.signal(number, lambda caught, _: held.append(caught))
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)
