"""What the results of `diff` and `watch` share: an exit code, and one outline's outputs."""

from abc import ABC, abstractmethod
from typing import Literal

from limen.core.text import inert
from limen.document.account import Account
from limen.render import markdown
from limen.render.outline import Outline

Medium = Literal["screen", "comment", "page"]


class CommandResult(ABC):
    """It is true only if its command would exit 0."""

    _account: Account

    @property
    @abstractmethod
    def exit_code(self) -> int: ...

    @abstractmethod
    def _outline(self, medium: Medium, folder: str | None = None) -> Outline: ...

    def summary(self, folder: str | None = None, *, width: int = 80, colour: bool = False) -> str:
        """What the command prints. `folder` is where it says that the files are."""
        from limen.render import terminal

        return inert(terminal.text_of(self._outline("screen", folder), width, colour))

    def to_markdown(self) -> str:
        """It fits a pull-request comment."""
        return markdown.text_of(self._outline("comment"))

    def to_html(self) -> str:
        from limen.render import html

        return html.page_of(self._outline("page"))

    @property
    def used_paths(self) -> list[str]:
        return self._account.used_paths

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        return self.summary()
