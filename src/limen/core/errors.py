"""The one error that users see, and the exit codes."""

from enum import IntEnum
from os import PathLike


class Exit(IntEnum):
    HOLDS = 0
    FAILS = 1
    UNEVALUABLE = 2


class LimenError(Exception):
    """Bad input, or a request that cannot be met. Commands print it and exit 2."""

    def __init__(
        self,
        cause: str,
        remedy: str | None = None,
        path: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        # All four go to Exception so that the error survives the trip back from a worker.
        super().__init__(cause, remedy, path, line)
        self.cause, self.remedy, self.path, self.line = cause, remedy, path, line

    def __str__(self) -> str:
        place = [str(self.path)] if self.path is not None else []
        if self.line is not None:
            place.append(f"line {self.line}")
        prefix = ", ".join(place) + ": " if place else ""
        told = f"{prefix}{self.cause.rstrip('.')}." + (f" {self.remedy}" if self.remedy else "")
        from limen.core.secrets import without_secrets

        return without_secrets(told)  # it may quote a cell, a header or a URL
