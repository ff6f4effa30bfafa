"""punchmark's response archive: `TASK__ROUTE.jsonl.gz`, one item a line, text and nothing else."""

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from limen.core import limits
from limen.core.canonical import compact, sha256
from limen.core.errors import LimenError

SUFFIX = ".jsonl.gz"
_SHAPES = (
    "A row has sample, variant, profile, language, intrinsic, raw_outputs and perhaps tier; "
    "a failed request has only sample, profile and language."
)


class _Line(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    sample: str
    profile: str
    language: str
    variant: str | msgspec.UnsetType | None = msgspec.UNSET
    intrinsic: msgspec.Raw = msgspec.Raw()
    tier: msgspec.Raw = msgspec.Raw()
    raw_outputs: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET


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


def archive_name(task: str, route: str) -> str:
    return f"{task}__{slug_of(route)}{SUFFIX}"


def read_archive(path: Path) -> Archive:
    task, _, slug = path.name.removesuffix(SUFFIX).partition("__")
    if not (path.name.endswith(SUFFIX) and task and slug):
        raise LimenError(
            f"an archive is named TASK__ROUTE{SUFFIX}, since the name declares its producer",
            "Rename it, or make archives from logs with `punchmark archive`.",
            path,
        )
    packed = path.read_bytes()
    rows, stubs = parse_rows(_unpacked(packed, path), path)
    return Archive(path, sha256(packed), task, slug, rows, stubs)


def parse_rows(data: bytes, path: Path) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    """The rows with responses, and the stubs."""
    decoder = msgspec.json.Decoder(_Line)
    rows: dict[tuple[str, ...], Row] = {}
    stubs = []
    for number, line in enumerate(io.BytesIO(data.removeprefix(b"\xef\xbb\xbf")), start=1):
        if line.isspace():
            continue
        try:
            row = _row(decoder.decode(line))
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise LimenError(f"this is no archive row ({error})", _SHAPES, path, number) from error
        if not row.outputs:
            stubs.append(row)  # stubs have no variant, so their keys may repeat
        elif rows.setdefault(row.key, row) is not row:
            cause = f"item {'|'.join(row.key)!r} appears twice"
            raise LimenError(cause, "Put all of an item's responses in one row.", path, number)
    if not rows and not stubs:
        raise LimenError("the archive is empty", path=path)
    return tuple(rows[key] for key in sorted(rows)), tuple(stubs)


def _row(line: _Line) -> Row:
    if line.raw_outputs is msgspec.UNSET:
        if line.variant is not msgspec.UNSET or line.intrinsic or line.tier:
            raise ValueError("it has no `raw_outputs`")
        return Row(line.sample, "base", line.profile, line.language, ())
    if line.variant is msgspec.UNSET or not line.intrinsic:
        raise ValueError("it has no `intrinsic` or no `variant`")
    limits.check_limit(
        "responses in one row", len(line.raw_outputs), limits.DRAWS_PER_ITEM, "Keep fewer draws."
    )
    return Row(line.sample, line.variant or "base", line.profile, line.language, line.raw_outputs)


def _unpacked(packed: bytes, path: Path) -> bytes:
    try:
        return gzip.decompress(packed)
    except (OSError, EOFError, zlib.error) as error:
        raise LimenError(f"this is not a whole gzip file ({error})", path=path) from error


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
