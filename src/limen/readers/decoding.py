"""JSON into structs that name only the fields needed, with one clear error for bad JSON."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, TypeVar, cast

import msgspec

from limen.core import limits
from limen.core.errors import LimenError
from limen.readers.source import RESTORE, Source

T = TypeVar("T")
Bytes = bytes | bytearray
Ordinal = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
"""The number of an epoch or a trial. JSON's integers may be too large for a column."""

# Python writes NaN and Infinity, and cut-off responses hold half a surrogate pair. Neither is JSON.
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.?)*+"?)|NaN|-?Infinity')
_ESCAPE_OR_HALF_PAIR = re.compile(
    rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)


class Fields(msgspec.Struct, gc=False):
    """The part of a log's record that a reader needs. The rest is skipped, not built."""


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def decode(data: Bytes, shape: type[T], source: Source, line: int | None = None) -> T:
    try:
        return cast(T, _leniently(data, shape))
    except msgspec.ValidationError as error:
        # Only the place is quoted: the rest of the message may hold a value from the file.
        found = re.search(r"missing required field `\w+`|at `\$[^`]*`$", str(error))
        cause = f"a record is not as this format has it ({found[0] if found else 'wrong type'})"
        raise source.error(cause, RESTORE, line) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise source.error("the JSON is cut short or damaged", RESTORE, line) from error
    except RecursionError as error:
        raise too_deep(source, line) from error


def too_deep(source: Source, line: int | None = None) -> LimenError:
    cause = f"the JSON is nested past the limit of {limits.JSON_DEPTH} levels"
    return source.error(cause, RESTORE, line)


def _leniently(data: Bytes, shape: Any) -> Any:
    try:
        return _decoder(shape).decode(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        if b"NaN" in data or b"Infinity" in data:
            data = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", data)
        data = _ESCAPE_OR_HALF_PAIR.sub(lambda found: found[1] or rb"\ufffd", data)
        return _decoder(shape).decode(data)


def decode_file(source: Source, shape: type[T]) -> T:
    return decode(source.read(), shape, source)


def decode_block(first: int, block: bytes, shape: type[T], source: Source) -> list[tuple[int, T]]:
    """The records of some JSON Lines, each with its line number."""
    return [
        (number, decode(line, shape, source, number))
        for number, line in enumerate(block.split(b"\n"), first)
        if line and not line.isspace()
    ]


def decode_lines(source: Source, shape: type[T]) -> Iterator[T]:
    quickly = msgspec.json.Decoder(shape).decode
    for number, line in source.lines():
        try:
            yield quickly(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield decode(line, shape, source, number)


def has_keys(source: Source, *keys: str) -> bool:
    """Whether the file starts as JSON with these keys. It need not be whole, or valid."""
    head = source.head
    names = [b'"%b"' % key.encode() for key in keys]
    return head.lstrip()[:1] in (b"{", b"[") and all(
        name in head and re.search(name + rb"\s*:", head) for name in names
    )


def mapping(value: object) -> dict[str, Any]:
    """A part of a log that should be an object, and is not needed if it is not."""
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    """A JSON value as text: a string as it is, anything else as JSON with sorted keys."""
    return value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()
