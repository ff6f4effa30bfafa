"""The one way that markup is made. Any `str` is text and is escaped; only `Html` passes through."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from limen.render.marks import dressed, plain


class Html(str):
    """Markup that is already safe."""

    __slots__ = ()


Child: TypeAlias = "str | Iterable[Child] | None"
Value = str | int | float | bool | None


def el(tag: str, /, *children: Child, **attributes: Value) -> Html:
    """An element. In attribute names `_` is `-` and `cls` is `class`; None and False omit one."""
    written = "".join([_attribute(*one) for one in attributes.items()]) if attributes else ""
    end = "" if tag in _VOID else f"</{tag}>"
    return Html(f"<{tag}{written}>{''.join([_child(one) for one in children if one])}{end}")


def joined(children: Iterable[Child]) -> Html:
    return Html("".join([_child(one) for one in children if one]))


def tooltip(sentence: str) -> Html:
    """A `<title>`, which holds no markup."""
    return Html(f"<title>{escaped(plain(sentence))}</title>")


def escaped(text: str) -> str:
    return (
        text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    )


_VOID = frozenset(("meta", "link", "input"))


def _child(child: "str | Iterable[Child]") -> str:
    if type(child) is Html:
        return child
    return _sentence(child) if isinstance(child, str) else joined(child)


@lru_cache(maxsize=8192)
def _sentence(sentence: str) -> str:
    return dressed(
        sentence,
        escaped,
        lambda text: f'<span class="name">{escaped(text)}</span>',
        lambda text: f"<code>{escaped(text)}</code>",
    )


@lru_cache(maxsize=8192, typed=True)
def _attribute(key: str, value: Value) -> str:
    if value is None or value is False:
        return ""
    spelled = "class" if key == "cls" else key.replace("_", "-")
    return f" {spelled}" if value is True else f' {spelled}="{escaped(plain(str(value)))}"'
