"""punchmark's response archive: `TASK__ROUTE.jsonl.gz`, one item a line, text and nothing else."""

import gzip
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from limen.core import limits
from limen.core.canonical import compact
from limen.core.errors import LimenError
from limen.readers.decoding import decode_block
from limen.readers.source import Source

SUFFIX = ".jsonl.gz"
_SHAPES = (
    "A row has sample, variant, profile, language, intrinsic, raw_outputs and perhaps tier; "
    "a failed request has only sample, profile and language."
)


class _Line(msgspec.Struct, gc=False):
    sample: str
    profile: str
    language: str
    variant: str | msgspec.UnsetType | None = msgspec.UNSET
    intrinsic: msgspec.Raw = msgspec.Raw()
    tier: msgspec.Raw = msgspec.Raw()
    raw_outputs: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET


class _ExactLine(_Line, forbid_unknown_fields=True, gc=False):
    """A detector is fitted and used on these fields only (PMK-ARC-002)."""


class Row(msgspec.Struct, frozen=True, gc=False):
    """One item's responses. An error stub has none."""

    sample: str
    variant: str
    profile: str
    language: str
    outputs: tuple[str, ...]

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.sample, self.variant, self.profile, self.language


@dataclass(frozen=True)
class Archive:
    path: Path
    sha256: str
    task: str
    slug: str
    rows: tuple[Row, ...]
    """The rows that have responses, sorted by key."""
    stubs: tuple[Row, ...]


def slug_of(route: str) -> str:
    return route.replace("/", "-")


def task_label(task: str) -> str:
    """A task's name, fit to begin a file's. There, two underscores end it."""
    return re.sub(r"[^\w.-]+|__+", "-", task).strip("-._") or "default"


def archive_name(task: str, route: str) -> str:
    return f"{task}__{slug_of(route)}{SUFFIX}"


def name_parts(name: str) -> tuple[str, str] | None:
    """The task and the route's slug, if this is an archive's name."""
    task, _, slug = name.removesuffix(SUFFIX).partition("__")
    return (task, slug) if name.endswith(SUFFIX) and task and slug else None


def find_archives(places: Iterable[Path]) -> list[Path]:
    """The files named, and the archives directly inside the folders named."""
    found = []
    for place in places:
        inside = sorted(place.glob(f"[!.]*{SUFFIX}")) if place.is_dir() else [place]
        if not inside:
            raise LimenError("this folder holds no archive", "Run `punchmark archive`.", place)
        found += inside
    return found


def read_archive(path: Path) -> Archive:
    if not path.is_file():
        raise LimenError("there is no such file", "Name an archive.", path)
    parts = name_parts(path.name)
    if parts is None:
        raise LimenError(
            f"an archive is named TASK__ROUTE{SUFFIX}, since the name declares its producer",
            "Rename it, or make archives from logs with `punchmark archive`.",
            path,
        )
    source = Source(str(path))
    return Archive(path, source.sha256(), *parts, *read_rows(source, exact=True))


def read_rows(source: Source, exact: bool = False) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    """The rows with responses, sorted by key, and the stubs."""
    rows: dict[tuple[str, ...], Row] = {}
    stubs = []
    for first, block in source.blocks():
        for number, line in _decoded(first, block, _ExactLine if exact else _Line, source):
            row = _row(line, source, number)
            if not row.outputs:
                stubs.append(row)  # stubs have no variant, so their keys may repeat
            elif rows.setdefault(row.key, row) is not row:
                cause = f"item {'|'.join(row.key)!r} appears twice"
                raise source.error(cause, "Put all of an item's responses in one row.", number)
        limits.check_limit("rows", len(rows) + len(stubs), limits.ROWS, "Split it.", source.path)
    if not rows and not stubs:
        raise source.error("the archive is empty")
    return tuple(rows[key] for key in sorted(rows)), tuple(stubs)


def _decoded(
    first: int, block: bytes, shape: type[_Line], source: Source
) -> list[tuple[int, _Line]]:
    try:
        return decode_block(first, block, shape, source)
    except LimenError as error:
        if isinstance(error.__cause__, msgspec.ValidationError):
            unknown = re.search(r"unknown field `.{0,40}`", str(error.__cause__))
            cause = f"this row has an {unknown[0]}" if unknown else error.cause
            raise source.error(cause, _SHAPES, error.line) from error
        raise


def _row(line: _Line, source: Source, number: int) -> Row:
    if line.raw_outputs is msgspec.UNSET:
        if line.variant is not msgspec.UNSET or line.intrinsic or line.tier:
            raise source.error("this row has no raw_outputs, and is no stub", _SHAPES, number)
        return Row(line.sample, "base", line.profile, line.language, ())
    if line.variant is msgspec.UNSET or not line.intrinsic:
        raise source.error("this row has no intrinsic, or no variant", _SHAPES, number)
    if len(line.raw_outputs) > limits.DRAWS_PER_ITEM:
        cause = f"this row is past the limit of {limits.DRAWS_PER_ITEM:,} responses"
        raise source.error(cause, "Keep fewer draws.", number)
    # Draws mostly repeat, and one copy of each is enough to keep.
    seen: dict[str, str] = {}
    outputs = tuple([seen.setdefault(text, text) for text in line.raw_outputs])
    return Row(line.sample, line.variant or "base", line.profile, line.language, outputs)


def archive_bytes(rows: Iterable[Row]) -> bytes:
    """The same rows always give the same bytes: gzip's header gets no name and no time."""
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0, compresslevel=6) as stream:
        stream.write(b"".join(compact(_fields(row)) + b"\n" for row in rows))
    return packed.getvalue()


def _fields(row: Row) -> dict[str, object]:
    stub = {"sample": row.sample, "profile": row.profile, "language": row.language}
    if not row.outputs:
        return {**stub}
    return {**stub, "variant": row.variant, "intrinsic": {}, "raw_outputs": row.outputs}
