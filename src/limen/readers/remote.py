"""Files behind URLs such as s3://, through fsspec."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from limen.core.errors import LimenError
from limen.core.secrets import safe_name
from limen.core.text import encodable


def is_url(place: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]+://", place) is not None


def shown(place: str) -> str:
    """A path, or a URL without the credentials that it may carry."""
    return (
        safe_name(re.sub(r"(?<=://)[^/]*@|\?.*", "", place)) if is_url(place) else encodable(place)
    )


@contextmanager
def _store(url: str) -> Iterator[tuple[Any, str]]:
    try:
        from fsspec.core import url_to_fs

        yield url_to_fs(url)
    except ImportError as error:
        remedy = "Install limen-audit[s3], or the fsspec package for this kind of URL."
        raise LimenError("this URL needs a package that is missing", remedy, shown(url)) from error
    except FileNotFoundError as error:
        raise LimenError("there is no such file or folder", path=shown(url)) from error
    except LimenError:
        raise
    except Exception as error:  # each store's client has exceptions of its own
        cause = f"cannot be fetched ({type(error).__name__})"
        raise LimenError(cause, "Check the address and your credentials.", shown(url)) from error


def files_under(url: str) -> list[tuple[str, int]]:
    with _store(url) as (store, path):
        store.invalidate_cache()
        info = store.info(path)
        if info["type"] == "file":
            return [(url, info["size"] or 0)]
        found = {
            name.removeprefix(path.rstrip("/")): info["size"] or 0
            for name, info in store.find(path, detail=True).items()
            if not name.endswith("/")
        }
    return [(url.rstrip("/") + name, size) for name, size in found.items() if "/." not in name]


def existing(url: str) -> str | None:
    """The URL without its `..` steps, if a file is there."""
    scheme, path = url.split("://", 1)
    url = f"{scheme}://{posixpath.normpath(path)}"
    with _store(url) as (store, path):
        return url if store.isfile(path) else None


def names_in(folder: str) -> list[str]:
    with _store(folder) as (store, path):
        return sorted(posixpath.basename(name) for name in store.ls(path, detail=False))


@contextmanager
def opened(url: str) -> Iterator[IO[bytes]]:
    """A download in a temporary file, so that a failed transfer is never taken for damage."""
    from tempfile import TemporaryFile

    with TemporaryFile() as handle:
        download(url, handle)
        handle.seek(0)
        yield handle


def download(url: str, target: IO[bytes]) -> None:
    from shutil import copyfileobj

    with _store(url) as (store, path), store.open(path, "rb") as handle:
        copyfileobj(handle, target, 2**23)
