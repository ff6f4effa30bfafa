"""A harness's configuration, cut down to what makes a different system and made safe to print."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from limen.readers.decoding import as_text
from limen.table.runs import digest
from limen.table.secrets import hidden

_SECRET = re.compile(
    r"(^|_)(api_?keys?|(access|secret|private|subscription)_key(_id)?|secrets?|passw(or)?d"
    r"|credentials?|authorization|auth|bearer|cookie)(_|$)|(^|_)token$"
)
# Where, when and how fast a model is called does not change what is being measured.
_INCIDENTAL = re.compile(
    r"(^|_)(seed|url|uri|endpoint|host|port|region|organization|headers|proxy|timeout|retry"
    r"|retries|concurrent|concurrency|connections|parallel_size|parallelize|batch|device|gpus?"
    r"|max_num_seqs|verbose|debug|logging|delay|api_base|api_version|trust_remote_code)(_|$)"
    r"|^(use_)?cache|^log_(?!probs)|_env$"
)
_COULD_BE_A_KEY = re.compile(r"[^\s<>\[\]{}]{8,512}")  # unlike "none", or the token "</think>"
_LONGEST_SHOWN = 40
_LONGEST_LABEL = 80
_MOST_LABELS = 20


@lru_cache(4096)
def _words(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).strip("_")


@lru_cache(4096)
def _suggests_secret(name: str) -> tuple[bool, bool]:
    """Whether it does so outright, and whether it does if its value looks like a key."""
    return _SECRET.search(_words(name)) is not None, f"_{_words(name)}".endswith("_key")


def _is_secret(name: str, value: object) -> bool:
    outright, maybe = _suggests_secret(name)
    if maybe and not outright:
        return isinstance(value, str) and len(value) >= 16 and " " not in value
    return outright and not isinstance(value, bool)


def secrets_in(node: Any, inside: bool = False) -> list[str]:
    """Every string under a name that suggests a credential, however deep."""
    if isinstance(node, str):
        last = node.rpartition(" ")[2]  # as in "Bearer KEY"
        return [last] if inside and _COULD_BE_A_KEY.fullmatch(last) else []
    if isinstance(node, dict):
        return [s for k, v in node.items() for s in secrets_in(v, inside or _is_secret(k, v))]
    return [s for v in node for s in secrets_in(v, inside)] if isinstance(node, list) else []


def settings_of(config: Mapping[str, Any]) -> dict[str, str]:
    """Flat names and short values. Long or key-like text is replaced by its hash."""
    secrets = secrets_in(dict(config))
    return {name: _shown(value, secrets) for name, value in _flat(_essential(dict(config)), "")}


def _essential(node: Any) -> Any:
    if isinstance(node, dict):
        return {
            name: _essential(value)
            for name, value in node.items()
            if value not in (None, "", [], {})
            and not _is_secret(name, value)
            and not _INCIDENTAL.search(_words(name))
        }
    if isinstance(node, list):
        return [_essential(value) for value in node]
    if isinstance(node, str):
        return re.sub(r" at 0x[0-9a-f]+", "", node)  # a function's address differs in every run
    return int(node) if isinstance(node, float) and node.is_integer() else node


def _flat(config: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in config.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _shown(value: object, secrets: list[str]) -> str:
    text = as_text(value)
    if not isinstance(value, str | list):
        return text
    key_like = re.search(r"\bsk-|://|[A-Za-z0-9]{16}", text) or hidden(text, secrets) != text
    plain = len(text) <= _LONGEST_SHOWN and text.isprintable() and not key_like
    return text if plain else f"#{short_hash(text)}"


def short_hash(value: object, length: int = 8) -> str:
    return (digest(as_text(value)) or "")[:length]


def labels_of(metadata: Mapping[str, Any]) -> dict[str, str]:
    """The short, plain values among an item's metadata."""
    labels = {}
    for name, value in metadata.items():
        if isinstance(value, str | int) and (key := _label_key(name)):
            text = value.strip() if isinstance(value, str) else as_text(value)
            if 0 < len(text) <= _LONGEST_LABEL and not _is_secret(name, text):
                labels[key] = text
                if len(labels) == _MOST_LABELS:
                    break
    return labels


@lru_cache(4096)
def _label_key(name: str) -> str:
    return "" if name.startswith("_") else re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


def number(value: object) -> float | None:
    """A JSON number or truth value. Anything else is None."""
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def choose(metrics: list[str], asked: str | None, headline: str | None = None) -> tuple[str, bool]:
    """The metric to use, and whether it is the one asked for. `a,b` also answers to `a` or `b`."""
    ranked = sorted(metrics, key=lambda name: name != headline)
    if asked in ranked:
        return asked or "", True
    wanted = set(re.split(r"[,./]", asked or ""))
    for name in ranked:
        if asked and (asked in name.split(",") or wanted == set(name.split(","))):
            return name, True
    return (ranked[0] if ranked else ""), False
