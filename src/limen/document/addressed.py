"""Documents that carry their own content address, and how to open one safely."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from limen.core.canonical import Tree, content_id, to_tree
from limen.core.errors import LimenError
from limen.core.limits import DOCUMENT_BYTES, check_limit

T = TypeVar("T")


def addressed(document: T, prefix: str, id_field: str) -> T:
    """The document as it will be stored: floats rounded, and its id filled in."""
    tree = to_tree(document)
    tree[id_field] = content_id(prefix, tree, id_field)
    return msgspec.convert(tree, type(document))


def read_object(path: Path, what: str) -> Tree:
    if not path.is_file():
        raise LimenError(f"there is no {what} here", "Check the path.", path)
    size = path.stat().st_size
    check_limit(f"bytes in a {what}", size, DOCUMENT_BYTES, "Check the path.", path)
    return parse_object(path.read_bytes(), what, path)


def parse_object(data: bytes, what: str, path: Path, line: int | None = None) -> Tree:
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise LimenError(
            f"this is not a readable {what} ({error})", "Correct it, or restore it.", path, line
        ) from error


def check_schema(tree: Tree, known: Collection[str], what: str, path: Path) -> None:
    found = tree.get("punchmark_schema")
    if not isinstance(found, str) or found not in known:
        raise LimenError(
            f"this is not a {what}: its punchmark_schema is {str(found)[:40]!r}",
            f"This release opens {' and '.join(known)}.",
            path,
        )


def check_address(
    tree: Tree, prefix: str, id_field: str, path: Path, line: int | None = None
) -> None:
    try:
        intact = tree.get(id_field) == content_id(prefix, tree, id_field)
    except RecursionError:
        intact = False
    if not intact:
        raise LimenError(
            f"the content does not match its {id_field}, so it was edited or damaged",
            "Restore the file from a copy.",
            path,
            line,
        )


def typed(tree: Tree, kind: type[T], path: Path, line: int | None = None) -> T:
    try:
        return msgspec.convert(tree, kind)
    except msgspec.ValidationError as error:
        raise LimenError(f"a field is wrong: {error}", path=path, line=line) from error
