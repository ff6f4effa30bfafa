"""The names of tasks and systems that had to be kept apart, such as `sums [data=2]`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from limen.core.errors import LimenError

_VARIANT = re.compile(r" \[[^\]=]+=.*\]$", re.DOTALL)


def variant_name(name: str, differences: Iterable[tuple[str, object]]) -> str:
    return f"{name} [{', '.join(f'{key}={value}' for key, value in differences)}]"


def as_typed_plainly(name: str) -> str:
    """Equal for names that differ only in case, Unicode form or a final stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def family(name: str) -> str:
    """Equal for a name, its variants and its other spellings."""
    return as_typed_plainly(_VARIANT.sub("", name))


def within_side(side: str, system: str) -> str:
    """A diff reads its sides together, and their models keep their logged names until then."""
    return f"{side}: {system}"


def side_and_system(model: str, sides: Sequence[str]) -> tuple[str, str]:
    """The reverse. A log that names no model gives no system, but for its settings."""
    fits = [side for side in sides if f"{model}: ".startswith((f"{side}: ", f"{side} ["))]
    if not fits:
        raise LimenError(f"the model {model!r} belongs to no side", "Keep its side's name first.")
    side = max(fits, key=len)
    return side, model[len(side) :].removeprefix(":").strip()
