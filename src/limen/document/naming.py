"""The names of tasks and systems that had to be kept apart, such as `sums [data=2]`."""

import re
import unicodedata
from collections.abc import Iterable

_VARIANT = re.compile(r" \[[^\]=]+=.*\]$", re.DOTALL)


def variant_name(name: str, differences: Iterable[tuple[str, object]]) -> str:
    return f"{name} [{', '.join(f'{key}={value}' for key, value in differences)}]"


def as_typed_plainly(name: str) -> str:
    """Equal for names that differ only in case, Unicode form or a final stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def family(name: str) -> str:
    """Equal for a name, its variants and its other spellings."""
    return as_typed_plainly(_VARIANT.sub("", name))
