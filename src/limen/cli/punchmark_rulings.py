"""`punchmark score`, `certify` and `verify`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from limen.cli.output import echo_json, say
from limen.cli.punchmark_options import PATH, head_option, rulings_option, sidecars_option
from limen.core.canonical import dumps
from limen.core.errors import Exit, LimenError
from limen.core.files import write_file
from limen.core.outputs import CERTIFICATE, guard
from limen.core.text import plural
from limen.document.ruling import Ruling, ScoreOptions, exit_for

_DEFAULT = ScoreOptions()
_SCORING = (
    click.option("--far", default=_DEFAULT.far, help="The false-alarm rate."),
    click.option(
        "--rho-target",
        default=_DEFAULT.rho_target,
        help="SAME-PRODUCER needs the power to catch a substitution of this fraction.",
    ),
    click.option("--m-floor", default=_DEFAULT.m_floor, help="The fewest rows to rule on."),
    click.option("--c-floor", default=_DEFAULT.c_floor, help="The fewest clusters to rule on."),
    click.option(
        "--stub-cap", default=_DEFAULT.stub_cap, help="The largest share of failed requests."
    ),
    click.option("--task-as", metavar="TASK", help="Score it as this fitted task."),
    click.option("--supersedes", metavar="ID", help="The stored ruling that this one replaces."),
    sidecars_option,
    rulings_option,
)


def _scoring_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_SCORING):
        command = option(command)
    return command


@click.command(context_settings={"show_default": True})
@click.argument("archive", type=PATH)
@click.option("--model", type=PATH, required=True, help="A model file from `punchmark fit`.")
@click.option("--json", "as_json", is_flag=True, help="Print the ruling as JSON.")
@_scoring_options
def score(archive: Path, model: Path, as_json: bool, rulings: Path, **options: Any) -> None:
    """Rule on one archive, and record the ruling.

    Exits 0 whatever the verdict, once it is recorded. For the verdict as an exit code, use certify.
    """
    from limen.render.punchmark import ruling_lines

    ruling, receipt = _recorded(archive, model, rulings, options)
    if as_json:
        echo_json(dumps(ruling))
        say(receipt, err=True)
    else:
        say(*ruling_lines(ruling), receipt)


@click.command(context_settings={"show_default": True})
@click.argument("archive", type=PATH, required=False)
@click.option("--ruling", "ruling_id", metavar="ID", help="Certify this stored ruling.")
@click.option("--model", type=PATH, help="Score ARCHIVE against this model, and certify that.")
@click.option("--out", type=PATH, help="Write the certificate's JSON here.")
@click.option("--json", "as_json", is_flag=True, help="Print the JSON, and the line to stderr.")
@_scoring_options
def certify(
    archive: Path | None,
    ruling_id: str | None,
    model: Path | None,
    out: Path | None,
    as_json: bool,
    rulings: Path,
    **options: Any,
) -> None:
    """Print a ruling's certificate. Exits 0 if it holds, 1 if not, and 2 if undetermined."""
    from limen.api.punchmark import stored_ruling
    from limen.document.certificate import certificate_of
    from limen.identity.store import read_store, store_files
    from limen.render.certificate import certificate_line

    if out:
        guard(out, CERTIFICATE, store_files(rulings))
    if archive and model and not ruling_id:
        scored, receipt = _recorded(archive, model, rulings, options)
        say(receipt, err=True)
        ruling_id = scored.ruling_id
    elif archive or model or not ruling_id:
        raise click.UsageError("give either --ruling ID, or an ARCHIVE with --model")
    elif given := _given(options):
        raise click.UsageError(f"{given} cannot change a ruling that is already made")
    ruling = stored_ruling(read_store(rulings), ruling_id)
    document = dumps(certificate_of(ruling))
    if out:
        write_file(out, CERTIFICATE, document)
    if as_json:
        say(certificate_line(ruling), err=True)
        echo_json(document)
    else:
        say(certificate_line(ruling))
    raise click.exceptions.Exit(exit_for(ruling.verdict))


@click.command()
@click.argument("certificate", type=PATH, required=False)
@head_option
@rulings_option
def verify(certificate: Path | None, head: str | None, rulings: Path) -> None:
    """Verify the store and list its rulings, or check one CERTIFICATE file against it.

    With a certificate, the exit code is that of its verdict.
    """
    from limen.api.punchmark import certified_ruling
    from limen.identity.store import vouched_store
    from limen.render.certificate import certificate_line

    store = vouched_store(rulings, pinned=head is not None)
    if head is not None and not store.holds(head):
        say(f"FAIL: {rulings} no longer holds the pinned head {head}")
        raise click.exceptions.Exit(Exit.FAILS)
    if certificate:
        ruling = certified_ruling(store, certificate)
        say(certificate_line(ruling))
        raise click.exceptions.Exit(exit_for(ruling.verdict))
    lines = []
    for entry in store.entries.values():
        later = store.superseded_by.get(entry.ruling_id)
        facts = (entry.body.get(key, "") for key in ("verdict", "route", "task"))
        words = [entry.ruling_id, *map(str, facts), f"superseded by {later}" if later else ""]
        lines.append("  ".join(filter(None, words)))
    if store.torn:
        lines.append("note: the last line was left unfinished, and is no ruling")
    say(*lines, f"{plural(len(store.entries), 'ruling')} verified, head {store.head}")


def _recorded(
    archive: Path, model: Path, rulings: Path, options: dict[str, Any]
) -> tuple[Ruling, str]:
    from limen.api import punchmark
    from limen.identity.store import append

    if str(model) == "default" and not model.exists():
        raise LimenError("no model is bundled", "Make one with `punchmark fit`.")
    ruling = punchmark.score(archive, model, **options)
    receipt = append(rulings, ruling)
    how = "appended to" if receipt.added else "already recorded in"
    later = f", and superseded by {receipt.superseded_by}" if receipt.superseded_by else ""
    return ruling, f"  ruling {receipt.ruling_id} {how} {rulings}{later}"


def _given(options: dict[str, Any]) -> str | None:
    """The first of these options that was typed."""
    context = click.get_current_context()
    typed = click.core.ParameterSource.COMMANDLINE
    names = (name for name in options if context.get_parameter_source(name) is typed)
    return next((f"--{name.replace('_', '-')}" for name in names), None)
