"""The window sidecar: an archive's route and dates are declared, never inferred."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path

from limen.core.canonical import compact, dumps, sha256, to_tree
from limen.core.errors import LimenError
from limen.core.outputs import Kind, Output, ends_of, is_ours, matching
from limen.document.addressed import check_schema, read_object, typed
from limen.document.window import Sidecar, Window
from limen.readers.archive import Archive, Row, archive_bytes, archive_name, read_archive, slug_of

SUFFIX = ".window.json"


@dataclass(frozen=True)
class Declared:
    """An archive, with the route and window that its sidecar declares."""

    archive: Archive
    route: str
    window: Window


def sidecar_path(archive: Path, sidecars: Path | None) -> Path:
    return (sidecars or archive.parent) / (archive.name + SUFFIX)


def read_declared(path: Path, sidecars: Path | None = None, routes: Iterable[str] = ()) -> Declared:
    """`routes` only helps to spell out the sidecar that is missing."""
    archive = read_archive(path)
    file = sidecar_path(path, sidecars)
    if not file.is_file():
        raise LimenError(
            "there is no window sidecar, and a collection window is never inferred",
            f"Write this to {file}, with the real times: {_template(archive, routes)}",
            path,
        )
    tree = read_object(file, "window sidecar")
    check_schema(tree, ["window/v1"], "window sidecar", file)
    sidecar = typed(tree, Sidecar, file)
    _check_agreement(sidecar, archive, file)
    check_window(sidecar.window, file)
    return Declared(archive, sidecar.route, sidecar.window)


def parse_window(text: str) -> Window:
    """`START..END`. A date without a time covers that whole day."""
    start, dots, end = (part.strip() for part in text.partition(".."))
    if not dots:
        raise LimenError(f"{text[:80]!r} is not START..END", "Write it as 2026-06-27..2026-06-28.")
    last = instant(end)
    with suppress(ValueError):
        last = datetime.combine(date.fromisoformat(end), time(23, 59, 59), UTC)
    window = Window(instant(start).isoformat(), last.isoformat())
    check_window(window)
    return window


def check_window(window: Window, path: Path | None = None) -> None:
    if instant(window.start_utc, path) > instant(window.end_utc, path):
        raise LimenError("the window ends before it starts", "Correct its times.", path)


def instant(text: str, path: Path | None = None) -> datetime:
    """A time in UTC, which is also what a time without a zone is taken to be."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise LimenError(
            f"{text[:60]!r} is not an ISO 8601 time", "Write it like 2026-06-27T13:00:00Z.", path
        ) from error


def declared_files(
    task: str, route: str, rows: Iterable[Row], window: Window, declared_by: str
) -> dict[str, Output]:
    """An archive and its sidecar, by file name."""
    name, packed = archive_name(task, route), archive_bytes(rows)
    sidecar = Sidecar(
        archive=name,
        archive_sha256=sha256(packed),
        route=route,
        task=task,
        window=window,
        declared_by=declared_by,
    )
    of_archive, of_sidecar = _kinds(declared_by)
    return {name: Output(of_archive, packed), name + SUFFIX: Output(of_sidecar, dumps(sidecar))}


def _kinds(declared_by: str) -> tuple[Kind, Kind]:
    """An archive is a command's own if the sidecar that it wrote describes these very bytes."""
    mark = b'\n  "declared_by": %b,\n  "punchmark_schema": "window/' % compact(declared_by)
    of_sidecar = matching(f"a sidecar of `{declared_by}`", re.escape(mark))

    def vouched_for(path: Path) -> bool:
        file = sidecar_path(path, None)
        return is_ours(file, of_sidecar) and sha256(path.read_bytes()).encode() in ends_of(file)

    return Kind(f"an archive of `{declared_by}`", vouched_for), of_sidecar


def _check_agreement(sidecar: Sidecar, archive: Archive, file: Path) -> None:
    for what, declared, named in (
        ("archive", sidecar.archive, archive.path.name),
        ("route", slug_of(sidecar.route), archive.slug),
        ("task", sidecar.task, archive.task),
    ):
        if declared != named:
            raise LimenError(
                f"the sidecar's {what} is {declared!r}, but the file name says {named!r}",
                "Correct whichever is wrong.",
                file,
            )
    if sidecar.archive_sha256 != archive.sha256:
        raise LimenError(
            f"the sidecar describes other bytes: the archive's hash is {archive.sha256}",
            "Restore the archive that it was written for, or declare this one afresh.",
            file,
        )


def _template(archive: Archive, routes: Iterable[str]) -> str:
    sidecar = Sidecar(
        archive=archive.path.name,
        archive_sha256=archive.sha256,
        route=next((route for route in routes if slug_of(route) == archive.slug), archive.slug),
        task=archive.task,
        window=Window("YYYY-MM-DDThh:mm:ssZ", "YYYY-MM-DDThh:mm:ssZ"),
    )
    return compact(to_tree(sidecar)).decode()
