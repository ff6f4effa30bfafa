"""The registry of numbered rules. A rule is never edited; a later one supersedes it."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from limen.core.errors import LimenError

Tool = Literal["limen", "punchmark"]


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    text: str
    superseded_by: str | None = None

    @property
    def status(self) -> str:
        return "superseded" if self.superseded_by else "active"


@cache
def rules_of(tool: Tool) -> tuple[Rule, ...]:
    """Every rule in `rules/<tool>*.toml`, by id."""
    found = [
        msgspec.convert({"id": rule_id, **body}, Rule)
        for source in (files("limen") / "rules").iterdir()
        if source.name.startswith(tool)
        for rule_id, body in tomllib.loads(source.read_text("utf-8")).items()
    ]
    return tuple(sorted(found, key=lambda rule: rule.id))


def find_rule(tool: Tool, rule_id: str) -> Rule:
    for rule in rules_of(tool):
        if rule.id == rule_id.upper():
            return rule
    raise LimenError(f"there is no rule {rule_id!r}", f"Run `{tool} spec list` to see them all.")
