"""`punchmark archive`, `census`, `synth` and `corpus`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from limen.cli.inputs import InputOptions, input_options, read_inputs
from limen.cli.output import say
from limen.cli.punchmark_options import PATH, Listed
from limen.core.canonical import dumps
from limen.core.errors import Exit, LimenError
from limen.core.files import write_file, write_folder
from limen.core.outputs import MANIFEST, Output, guard
from limen.core.text import plural


@click.command()
@click.argument("logs", nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The folder for archives and sidecars.")
@click.option(
    "--window",
    metavar="START..END",
    required=True,
    help="When the responses were collected, as ISO 8601 dates or times.",
)
@click.option("--route", metavar="NAME", help="The producer, in place of the logs' one model name.")
@click.option("--force", is_flag=True, help="Replace its own earlier archives, if they differ.")
@input_options
def archive(
    logs: tuple[str, ...],
    out: Path,
    window: str,
    route: str | None,
    force: bool,
    reading: InputOptions,
) -> None:
    """Turn logs into archives and sidecars, one for each model and task."""
    from limen.identity.from_logs import archive_files, outside_window
    from limen.readers.sidecar import parse_window

    declared = parse_window(window)
    named = reading._replace(model_name=reading.model_name or route)
    draws = read_inputs(logs, named, require_scores=False)
    files = archive_files(draws, declared, route)
    inputs = draws.account.used_paths
    for name, (kind, data) in files.items():
        guard(out / name, kind, inputs)
        if not force and (out / name).is_file() and (out / name).read_bytes() != data:
            remedy = "Choose another --out, or pass --force."
            raise LimenError("this exists, with other content", remedy, out / name)
    warnings = list(draws.account.warnings)
    if strays := outside_window(draws, declared):
        warnings.append(f"the logs date {plural(strays, 'draw')} outside the declared window.")
    for warning in warnings:
        say(f"warning: {warning}", err=True)
    _write_archives(out, files)


@click.command()
@click.argument("archive", type=PATH)
def census(archive: Path) -> None:
    """Describe one archive: rows, stubs, clusters and draws."""
    from limen.identity.answered import Answered
    from limen.readers.archive import read_archive

    found = read_archive(archive)
    draws = Counter(len(row.outputs) for row in found.rows)
    modal = max(draws, key=lambda k: (draws[k], k), default=0)
    valid, stubs = len(found.rows), len(found.stubs)
    clusters = len({row.sample for row in found.rows})
    say(
        f"{archive.name}: task={found.task} label={found.slug}",
        f"  rows={valid + stubs} valid={valid} stubs={stubs}",
        f"  clusters={clusters} modal_k={modal} ragged={valid - draws[modal]}",
        f"  sha256={found.sha256}",
        f"  unusable={Answered.of(found).n_unusable}",
    )


@click.command(context_settings={"show_default": True})
@click.option("--out", type=PATH, required=True, help="The folder for archives and sidecars.")
@click.option("--routes", default=3, help="How many routes.")
@click.option("--clusters", default=12, help="Clusters of six rows.")
@click.option("--k", default=4, help="Responses in a row.")
@click.option("--separation", default=0.5, help="How unlike the routes are, from 0 to 1.")
@click.option("--cluster-effect", default=0.5, help="How much a route's style varies by cluster.")
@click.option("--seed", default=0, help="Fixes the routes.")
@click.option("--batch", type=click.IntRange(0), default=0, help="Same routes, new clusters.")
@click.option(
    "--rho", default=0.0, help="The fraction of route-a's rows that route-b really writes."
)
@click.option("--tasks", type=Listed(str), default="synthtask", help="The tasks' names.")
def synth(out: Path, batch: int, rho: float, tasks: tuple[str, ...], **shape: Any) -> None:
    """Write archives from invented routes, whose truth is known."""
    from limen.readers.archive import task_label
    from limen.readers.sidecar import declared_files
    from limen.synth.archives import WINDOW, Planted

    planted = Planted(**shape)
    files: dict[str, Output] = {}
    for task in tasks:
        if task != task_label(task):
            raise LimenError(f"{task!r} cannot begin a file's name", f"Use {task_label(task)}.")
        for number, route in enumerate(planted.names):
            rows = planted.substituted(task, number, 1, 0 if number else rho, batch)
            files |= declared_files(task, route, rows, WINDOW, "punchmark synth")
    _write_archives(out, files)


def _write_archives(out: Path, files: dict[str, Output]) -> None:
    write_folder(out, files)
    say(*(str(out / name) for name in files if name.endswith(".gz")))


@click.command()
@click.argument("action", type=click.Choice(["pin", "verify", "rebuild"]))
@click.argument("archives", nargs=-1, type=PATH)
@click.option("--corpus", "folder", type=PATH, required=True, help="The folder of MANIFEST.json.")
@click.option("--source", type=PATH, help="The folder that the pinned paths are under.")
@click.option("--commit", help="With pin, the commit of the source to record.")
def corpus(
    action: str, archives: tuple[Path, ...], folder: Path, source: Path | None, commit: str | None
) -> None:
    """Pin a calibration corpus, or check files against its pins.

    pin writes a manifest of ARCHIVES, or of those in --source. verify checks the manifest, the
    files it ships and, with --source, the archives. rebuild is verify with --source required.
    """
    from limen.document.corpus import NAME, read_manifest
    from limen.identity.corpus import manifest_of, mismatches, pin_of
    from limen.readers.archive import find_archives, read_archive

    if source is None and action != "verify":
        raise click.UsageError(f"corpus {action} needs --source")
    if action == "pin" and source:
        pins = [pin_of(read_archive(path), source) for path in find_archives(archives or [source])]
        write_file(folder / NAME, MANIFEST, dumps(manifest_of(pins, commit)))
    elif archives or commit:
        raise click.UsageError("only corpus pin takes archives or --commit")
    manifest = read_manifest(folder)
    if not (manifest.sources if source else manifest.sources or manifest.files):
        raise LimenError("this pins nothing, so there is nothing to check", path=folder / NAME)
    wrong = mismatches(manifest.files, folder)
    wrong += mismatches(manifest.sources, source) if source else []
    state = "checked" if source else "pinned, and not checked without --source"
    say(
        f"corpus {manifest.manifest_id} mode={manifest.mode}",
        f"{plural(len(manifest.files), 'shipped file')} checked; "
        f"{plural(len(manifest.sources), 'source')} {state}",
        *(f"FAIL: {line}" for line in wrong),
    )
    raise click.exceptions.Exit(Exit.FAILS if wrong else Exit.HOLDS)
