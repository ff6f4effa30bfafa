"""Credentials, which logs hold in clear text and which must reach no output."""

import re
from collections.abc import Sequence

import polars as pl

HIDDEN = "[hidden]"
_KEY_SHAPED = r"\b(?:sk-|hf_|gsk_|xai-|AIza|ghp_|r8_|tgp_)[A-Za-z0-9_-]{20,}|\bAKIA[A-Z0-9]{16}\b"
_IN_URL = r"(?<=://)[^/\s]*@|(?<=[?&])[\w-]*(?i:key|token|secret|sig|signature|password)=[^&\s]*"


def hidden(text: str, secrets: Sequence[str] = ()) -> str:
    text = text.encode(errors="backslashreplace").decode()  # a folder name that is not UTF-8
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return re.sub(f"{_KEY_SHAPED}|{_IN_URL}", HIDDEN, text)


def hidden_in(column: pl.Series, secrets: Sequence[str]) -> pl.Series:
    """Nearly every column holds none, and is then not copied."""
    pattern = _KEY_SHAPED.replace(r"\b", r"(?-u:\b)")
    found = column.str.contains(pattern)
    if secrets:
        found |= column.str.contains_any(list(secrets))
    if not found.any():
        return column
    struck = column.filter(found).str.replace_all(pattern, HIDDEN)
    if secrets:
        struck = struck.str.replace_many(list(secrets), [HIDDEN], leftmost=True)
    return column.clone().scatter(found.arg_true(), struck)
