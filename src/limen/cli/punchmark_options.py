"""What several `punchmark` subcommands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

sidecars_option = click.option(
    "--sidecars", type=PATH, help="The folder of the sidecars, if not beside the archives."
)
rulings_option = click.option(
    "--rulings",
    type=PATH,
    default="punchmark-rulings.jsonl",
    show_default=True,
    help="The ruling store.",
)
head_option = click.option(
    "--head", metavar="HASH", help="A head of the store, kept elsewhere, that it must still hold."
)


class Listed(click.ParamType):  # type: ignore[type-arg]
    """Values with commas between them."""

    name = "A,B,..."

    def __init__(self, kind: Callable[[str], Any]) -> None:
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, tuple):
            return value
        # A name such as `model [a=1, b=2]` keeps its commas.
        parts = re.split(r",(?![^\[]*\])", value)
        try:
            values = tuple(self.kind(part.strip()) for part in parts if part.strip())
        except ValueError:
            self.fail(f"{value!r} is not a list of {self.kind.__name__} values", param, ctx)
        return values or self.fail("the list is empty", param, ctx)
