"""Flags made from the fields of an `Options` record, and those that several commands share."""

import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import click
from click.core import ParameterSource

from limen.api import summary
from limen.document.declared import Option, OptionField, Options, declared

Command = Callable[..., Any]
PATH = click.Path(path_type=Path)

summary_option = click.option(
    "--step-summary",
    metavar="FILE",
    envvar=summary.VARIABLE,
    show_envvar=True,
    help="Append a Markdown summary to this file; '' for none.",
)


def policy_options(command: Command) -> Command:
    told = "A TOML file with a [tool.limen] table. [default: the nearest pyproject.toml]"
    command = click.option("--no-policy", is_flag=True, help="Use the flags alone.")(command)
    return click.option("--policy", type=PATH, help=told)(command)


def options_of(
    record: type[Options], argument: str = "options", only: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Give a command the record's flags, and pass it the record, as one argument."""
    fields = [one for one in declared(record) if one.name in only or (one.flag and not only)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collected(**given: Any) -> Any:
            chosen = record(**{field.name: given.pop(field.name) for field in fields})
            return command(**given, **{argument: chosen})

        for field in reversed(fields):
            settings = _settings(field)
            settings.update(cls=_Described, record=record)
            click.option(field.flag, field.name, **settings)(collected)
        return collected

    return decorate


def typed(options: Options) -> dict[str, Any]:
    """The fields whose flags were given."""
    source = click.get_current_context().get_parameter_source
    names = (n for n in options.__struct_fields__ if source(n) is ParameterSource.COMMANDLINE)
    return {name: getattr(options, name) for name in names}


def _settings(field: OptionField) -> dict[str, Any]:
    option, plain = field.option, (get_args(field.kind) or [field.kind])[0]
    settings = {"metavar": option.metavar, "hidden": option.hidden}
    if get_origin(field.kind) is Mapping:
        return settings | {"multiple": True, "callback": functools.partial(_as_mapping, option)}
    kind = click.Choice(field.choices) if field.choices else plain
    return settings | {
        "type": Commas(plain) if option.commas else kind,
        "default": field.default,
        "show_default": bool(field.default),
        "is_flag": plain is bool,
        "multiple": field.is_list and not option.commas,
    }


class _Described(click.Option):
    """Its help is the field's description, which is read from the source only when asked for."""

    def __init__(self, *args: Any, record: type[Options], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._record = record

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from limen.document.reference import descriptions

        self.help = descriptions(self._record)[str(self.name)]
        self.help += " Repeatable." if self.multiple else ""
        return super().get_help_record(ctx)


def _as_mapping(
    option: Option, ctx: click.Context, flag: click.Parameter, pairs: list[str]
) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        key, _, value = pair.rpartition("=") if option.last_sign else pair.partition("=")
        if not (key and value):
            raise click.BadParameter(f"{pair!r} lacks a part. Write it as {flag.metavar}.")
        if found.setdefault(key, value) != value:
            raise click.BadParameter(f"it gives {key} twice. Keep one.")
    return found


class Commas(click.ParamType):  # type: ignore[type-arg]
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
