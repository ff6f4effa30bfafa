"""Content hashes: put on a report when it is made, and checked whenever one is opened."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import msgspec

from limen.core import limits
from limen.core.canonical import Tree, content_hash, to_tree
from limen.core.errors import LimenError
from limen.core.outputs import REPORT_FILE, STALE_FILE
from limen.document.report import ReportDocument, Schema

_KINDS = ("mt",), ("pair",), ("task",), ("group", "suite")
"""Those that are numbered together."""
_REMAKE = "Make it again with `limen report`."

ReportSource = Mapping[str, Any] | str | PathLike[str]


def seal(document: ReportDocument) -> Tree:
    """The report as it is stored: rounded, numbered and hashed."""
    tree: Tree = to_tree(document)
    for ordinal, body in _bodies(tree):
        body["ruling_id"] = f"LIMEN-{document.rulings_version}-{body['kind']}-{ordinal:04}"
        body["content_hash"] = content_hash(body)
    tree["content_hash"] = content_hash(tree)
    return tree


def verified(source: ReportSource) -> tuple[Tree, ReportDocument]:
    """A report from its file, its folder or its parsed JSON, unless it has been altered."""
    path = None if isinstance(source, Mapping) else report_path(source)
    tree = _read_tree(path) if path else dict(source)  # type: ignore[arg-type]
    return tree, _checked(tree, path)


def report_path(source: str | PathLike[str]) -> Path:
    path = Path(source)
    return path / REPORT_FILE if path.is_dir() else path


def refuse_stale(source: ReportSource) -> None:
    """A later `limen report` to this folder has failed, or is still running."""
    # A `Report` that was read from a file remembers it.
    path = getattr(source, "path", None) if isinstance(source, Mapping) else report_path(source)
    if path and path.name == REPORT_FILE and path.with_name(STALE_FILE).exists():
        cause = "this report is stale: a later `limen report` to its folder did not finish"
        remedy = f"Run that again or, to judge the earlier report after all, delete {STALE_FILE}."
        raise LimenError(cause, remedy, path)


def _read_tree(path: Path) -> Any:
    try:
        size = path.stat().st_size
        limits.check_limit("bytes", size, limits.DECOMPRESSED_BYTES, "Name a report.json.", path)
        return msgspec.json.decode(path.read_text("utf-8-sig"))
    except OSError as error:
        cause = f"cannot read the report ({error.strerror})"
        raise LimenError(cause, "Name the report.json that `limen report` wrote.", path) from error
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise LimenError(f"this is not a whole JSON report ({error})", _REMAKE, path) from error


def _checked(tree: Any, path: Path | None) -> ReportDocument:
    schema = tree.get("limen_schema") if isinstance(tree, dict) else None
    if schema not in get_args(Schema):
        raise LimenError(
            f"this is not a report in a known schema ({', '.join(get_args(Schema))})",
            "Name a report.json, or upgrade limen if a later release wrote it.",
            path,
        )
    try:
        document = msgspec.convert(tree, ReportDocument)
        parts = [*(body for _, body in _bodies(tree)), tree]
        altered = next((p for p in parts if p.get("content_hash") != content_hash(p)), None)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise LimenError(f"the report is damaged ({error})", _REMAKE, path) from error
    if altered is not None:
        where = altered.get("ruling_id", "the report")
        raise LimenError(f"{where} does not match its content hash: it was edited", _REMAKE, path)
    return document


def _bodies(tree: Tree) -> Iterator[tuple[int, Tree]]:
    rulings = tree["rulings"]
    for kinds in _KINDS:
        yield from enumerate((body for kind in kinds for body in rulings.get(kind, ())), 1)
