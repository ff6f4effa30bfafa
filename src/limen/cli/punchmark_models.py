"""`punchmark fit` and `punchmark gate`."""

from pathlib import Path
from typing import Any

import click

from limen.cli.output import echo, say
from limen.cli.punchmark_options import PATH, Listed, head_option, rulings_option, sidecars_option
from limen.core.canonical import dumps
from limen.core.errors import Exit, LimenError
from limen.core.files import write_file, write_folder
from limen.core.outputs import BASELINE, MODEL, MODEL_PAGE, Output, guard
from limen.core.text import plural
from limen.document.model import FitOptions, read_model

_DEFAULT = FitOptions()
_CHANGES_SHOWN = 20


@click.command(context_settings={"show_default": True})
@click.argument("archives", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, required=True, help="The model file, NAME.pmk-model.json.")
@click.option("--candidates", type=Listed(str), help="The routes. By default, the sidecars'.")
@click.option("--detector", default=_DEFAULT.detector, help="contrast, chargram or trivial.")
@click.option("--view", help="PLAIN@1, RAW@1, CANON@1 or ABL@1. By default, the detector's own.")
@click.option(
    "--far-grid",
    type=Listed(float),
    default=",".join(map(str, _DEFAULT.far_grid)),
    help="The false-alarm rates to calibrate.",
)
@click.option(
    "--m-grid",
    type=Listed(int),
    default=",".join(map(str, _DEFAULT.m_grid)),
    help="The archive sizes to calibrate, in rows.",
)
@click.option("--n-null", default=_DEFAULT.n_null, help="Sets drawn for each threshold.")
@click.option("--n-splice", default=_DEFAULT.n_splice, help="Sets drawn for each power figure.")
@click.option("--power-target", default=_DEFAULT.power_target, help="The power that rho* needs.")
@click.option(
    "--min-clusters", default=_DEFAULT.min_clusters, help="The fewest clusters that calibrate."
)
@click.option("--draws", type=int, help="Use only this many of each row's responses.")
@click.option("--seed", default=_DEFAULT.seed, help="Seeds the folds and the resampling.")
@click.option("--corpus", type=PATH, help="The folder of a manifest that pins the archives.")
@sidecars_option
def fit(archives: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Fit and calibrate a detector on labelled archives, or folders of them.

    Its curves are drawn beside the model file, in NAME.pmk-model.html.
    """
    from limen.api import punchmark
    from limen.render.html.model import model_page
    from limen.render.punchmark import model_lines

    page = out.name.removesuffix(".json").removesuffix(".pmk-model") + ".pmk-model.html"
    guard(out, MODEL)
    guard(out.parent / page, MODEL_PAGE)
    model = punchmark.fit(archives, **options)
    curves = Output(MODEL_PAGE, model_page(model).encode())
    write_folder(out.parent, {out.name: Output(MODEL, dumps(model)), page: curves})
    say(*model_lines(model, str(out)), f"curves: {out.parent / page}")
    for far in sorted(
        {round(far, 6) for far in options["far_grid"]} - {*model.calibration.far_grid}
    ):
        echo(f"warning: --n-null is too few for a rate of {far:g}, which is left out.", err=True)


@click.command()
@click.argument("modelfile", type=PATH)
@click.option("--baseline", type=PATH, required=True, help="The committed baseline.")
@click.option("--write-baseline", is_flag=True, help="Write the baseline, and compare nothing.")
@click.option(
    "--require-chain-valid",
    is_flag=True,
    help="Also verify the ruling store. With --write-baseline, pin its head there.",
)
@head_option
@rulings_option
def gate(
    modelfile: Path,
    baseline: Path,
    write_baseline: bool,
    require_chain_valid: bool,
    head: str | None,
    rulings: Path,
) -> None:
    """Fail when a threshold has moved without a new version, or a pinned ruling is gone."""
    from limen.document.baseline import baseline_of, read_baseline
    from limen.gate.operating_point import movement
    from limen.identity.store import store_files, vouched_store

    model = read_model(modelfile)
    committed = baseline_of(model) if write_baseline else read_baseline(baseline)
    moved = movement(committed, baseline_of(model))
    if not write_baseline:
        _say_movement(moved.changes, moved.declared_by)
    pins, store_head = [pin for pin in (head, committed.store_head) if pin is not None], None
    if require_chain_valid or pins:
        try:
            store = vouched_store(rulings, pinned=bool(pins))
        except LimenError as error:
            if moved.exit is Exit.HOLDS:
                raise
            say(f"gate: {error}")  # a measured failure outranks what could not be checked
            raise click.exceptions.Exit(moved.exit) from error
        if lost := [pin for pin in pins if not store.holds(pin)]:
            say(f"gate: FAIL: {rulings} no longer holds the pinned head {lost[0]}")
            raise click.exceptions.Exit(Exit.FAILS)
        store_head = store.head
        say(f"gate: ruling chain valid ({plural(len(store.entries), 'ruling')}), head {store_head}")
    if write_baseline:
        write_file(baseline, BASELINE, dumps(baseline_of(model, store_head)), store_files(rulings))
        say(f"baseline written to {baseline}")
    raise click.exceptions.Exit(moved.exit)


def _say_movement(changes: tuple[str, ...], declared_by: str | None) -> None:
    lines = list(changes[:_CHANGES_SHOWN])
    if len(changes) > len(lines):
        lines.append(f"and {len(changes) - len(lines):,} more")
    if not changes:
        lines.append("operating points match the baseline; PASS")
    elif declared_by:
        lines.append(f"PASS: declared by {declared_by}. Write the baseline again with this change.")
    else:
        lines.append("FAIL: no version declares this. Restore the model, or review a new baseline.")
    say(*(f"gate: {line}" for line in lines))
