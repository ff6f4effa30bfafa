"""Zip and tar archives, which are read as the folder that they hold."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO

from limen.core import limits
from limen.readers.source import BLOCK_BYTES, RESTORE, Source

_DATA = re.compile(
    r"(\.(csv|tsv|txt|jsonl?|ndjson|parquet|eval|xlsx)(\.gz)?|trial\.log|tb\.lock"
    r"|configs[/\\][^/\\]+\.yaml)$",
    re.IGNORECASE,
)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError, RuntimeError, ValueError)


@contextmanager
def unpacked(source: Source, name: str) -> Iterator[Path]:
    """A temporary folder of this name, with the archive's data files."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        try:
            with source.stored() as handle:
                for member, content in _members(handle, source):
                    _write(folder, member, content)
        except _DAMAGE as error:
            raise source.error("the archive is cut short, damaged or locked", RESTORE) from error
        yield folder


def _members(handle: IO[bytes], source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    """Plain files only, so that no link is ever followed."""
    total = count = 0

    def wanted(name: str, size: int) -> bool:
        nonlocal total, count
        total, count = total + size, count + 1
        most = min(limits.ZIP_BYTES, max(BLOCK_BYTES, limits.EXPANSION * source.size))
        limits.check_limit("bytes after decompression", total, most, "Unpack it.", source.shown)
        limits.check_limit("members", count, limits.MEMBERS, "Unpack it.", source.shown)
        return _DATA.search(name) is not None and "__MACOSX" not in name

    if source.suffix == ".zip":
        with zipfile.ZipFile(handle) as zipped:
            for one in [one for one in zipped.infolist() if wanted(one.filename, one.file_size)]:
                yield one.filename, zipped.open(one)
        return
    with tarfile.open(fileobj=handle) as tar:
        for entry in tar:
            if wanted(entry.name, entry.size) and entry.isfile():
                yield entry.name, tar.extractfile(entry) or handle


def _write(folder: Path, member: str, content: IO[bytes]) -> None:
    parts = PurePosixPath(member.replace("\\", "/")).parts
    path = folder.joinpath(*(part.lstrip("/") for part in parts if part != ".."))
    if not path.is_relative_to(folder):  # it names a Windows drive
        raise ValueError(member)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        copyfileobj(content, file)
