"""From the paths and URLs that were given to the files to read."""

import os
from collections.abc import Iterator
from pathlib import Path

from limen.core.errors import LimenError
from limen.core.text import natural_order
from limen.readers import remote
from limen.readers.source import Source


def find_sources(places: list[str]) -> list[Source]:
    """Each file once, in an order that does not depend on how the inputs were listed."""
    found = [source for place in places for source in _at(place)]
    unique: dict[str, Source] = {}
    for source in sorted(found, key=lambda source: (not source.named, source.path)):
        # Links are not followed: a reader may need the files beside the link.
        place = source.path if remote.is_url(source.path) else os.path.abspath(source.path)  # noqa: PTH100
        unique.setdefault(place, source)
    return [unique[place] for place in sorted(unique, key=natural_order)]


def _at(place: str) -> list[Source]:
    """The file at a path or URL, or every file under it that is not hidden."""
    if remote.is_url(place):
        return [Source(url, size, url == place) for url, size in remote.files_under(place)]
    path = Path(place)
    if path.is_file():
        return [Source(str(path), path.stat().st_size)]
    if path.is_dir():
        return list(_files_under(path, set()))
    if path.exists():
        raise LimenError("this is not a regular file", "Save its content to a file first.", place)
    raise LimenError("there is no such file or folder", path=place)


def _files_under(folder: Path, visited: set[Path]) -> Iterator[Source]:
    if folder.resolve() in visited:  # a link back to a folder above
        return
    visited.add(folder.resolve())
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _files_under(Path(entry), visited)
        elif entry.is_file():
            yield Source(str(folder / entry.name), entry.stat().st_size, named=False)
        elif entry.is_symlink():
            yield Source(str(folder / entry.name), named=False, dangling=True)
