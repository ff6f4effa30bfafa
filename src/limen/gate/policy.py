"""Options of the gate and of a diff, kept in the `[tool.limen]` table of a pyproject.toml."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from limen.core.errors import LimenError, either
from limen.document.gating import AGAINST_A_BASELINE, GateOptions
from limen.document.usage import Caps

_Asked = TypeVar("_Asked", bound=Caps)
_KEYS = tuple(field.replace("_", "-") for field in GateOptions.__struct_fields__)
_OURS_ALONE = {key for key in _KEYS if "-" in key and not key.endswith("-score")}
"""Unlike `tasks` or `min-score`, no other tool has these as options."""


class Policy(NamedTuple):
    path: Path
    options: GateOptions
    keys: tuple[str, ...]
    """The fields of `options` that the file sets."""


def load_policy(path: str | PathLike[str] | None = None) -> GateOptions:
    """The options in a TOML file's `[tool.limen]`; by default, the nearest pyproject.toml's.

    Raises:
        LimenError: for an unknown key or a bad value, or if a named file holds no policy.

    >>> _ = Path("policy.toml").write_text('[tool.limen]\\ntasks = ["sums"]')
    >>> limen.load_policy("policy.toml").tasks
    ['sums']
    """
    policy = find_policy(path)
    return policy.options if policy else GateOptions()


def over_policy(
    kind: type[_Asked], typed: Mapping[str, Any], file: Path | None, ignored: bool
) -> tuple[_Asked, str | None]:
    """A command's part of the policy, with each typed flag laid over it, and a line to say so."""
    if file and ignored:
        raise LimenError("--policy and --no-policy contradict each other", "Keep one.")
    if (policy := None if ignored else find_policy(file)) is None:
        return kind(**typed), None
    if kind is not GateOptions:
        keys = [key for key in policy.keys if key in AGAINST_A_BASELINE]
    elif typed.get("no_regression") or policy.options.no_regression:
        keys = list(policy.keys)
    else:
        keys = [key for key in policy.keys if key not in AGAINST_A_BASELINE]

    def told(key: str) -> str:
        unused = "" if key in keys else " (not used without --no-regression)"
        return key.replace("_", "-") + (" (replaced by its flag)" if key in typed else unused)

    shown = policy.keys if kind is GateOptions else keys
    options = kind(**{key: getattr(policy.options, key) for key in keys} | dict(typed))
    return options, f"POLICY {policy.path}: {', '.join(map(told, shown))}" if shown else None


def find_policy(named: str | PathLike[str] | None = None) -> Policy | None:
    path = _nearest() if named is None else Path(named)
    table = _table(path) if path else None
    if path is None or table is None:
        if named is not None:
            raise LimenError("there is no [tool.limen] table here", "Add one.", path)
        return None
    fields: dict[str, Any] = {}
    for key, value in table.items():
        if key.replace("_", "-") not in _KEYS:
            close = get_close_matches(key.lower(), _KEYS, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(_KEYS)}."
            raise LimenError(f"[tool.limen] has an unknown key, {key}", remedy, path)
        if key.replace("-", "_") in fields:
            raise LimenError(f"[tool.limen] sets {key} twice", "Keep one.", path)
        fields[key.replace("-", "_")] = value
    try:
        return Policy(path, msgspec.convert(fields, GateOptions), tuple(fields))
    except msgspec.ValidationError as error:
        raise LimenError(f"[tool.limen] has a bad value ({error})", "Mend it.", path) from error


def _nearest() -> Path | None:
    """The search stops at a repository's root, since what lies above is another project's."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "pyproject.toml").is_file():
            return folder / "pyproject.toml"
        if (folder / ".git").exists():
            break
    return None


def _table(path: Path) -> dict[str, Any] | None:
    import tomllib

    try:
        whole = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        cause = f"cannot read the policy ({error.strerror})"
        raise LimenError(cause, "Name a TOML file.", path) from error
    except (ValueError, RecursionError) as error:
        remedy = either("Mend it.", "Mend it, or pass --no-policy.")
        raise LimenError(f"this is not valid TOML ({error})", remedy, path) from error
    if misplaced := next(_misplaced(whole, ()), None):
        cause = f"a policy under {misplaced} would be ignored"
        raise LimenError(cause, "Put it under [tool.limen].", path)
    tools = whole.get("tool")
    table = tools.get("limen") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise LimenError("tool.limen is not a table", "Write it as [tool.limen].", path)
    return table


def _misplaced(table: dict[str, Any], place: tuple[str, ...]) -> Iterator[str]:
    """Tables that hold a policy, by their name or their keys, and are not [tool.limen]."""
    if place == ("tool", "limen"):
        return
    # A task runner may have a task called no-regression, but that is a command, not a list.
    keys = {key.replace("_", "-") for key, own in table.items() if not isinstance(own, str | dict)}
    ours = any("limen" in re.findall("[a-z]+", part.lower()) for part in place)
    # [tool.limen-audit] is always a mistake; [tool.uv.sources.limen-audit] is a dependency.
    as_a_tool = ours and len(place) == 2 and place[0] == "tool"
    near = ours or bool(place and get_close_matches(place[-1], ["limen"], cutoff=0.75))
    if as_a_tool or keys & _OURS_ALONE or (near and keys & set(_KEYS)):
        yield f"[{'.'.join(place)}]" if place else "no table"
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _misplaced(value, (*place, key))
