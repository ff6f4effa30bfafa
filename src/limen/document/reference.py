"""The JSON Schema and the field reference, both read from the records' own declarations."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import inspect as types

from limen.core.canonical import Tree

_NAMES = {
    types.BoolType: "boolean",
    types.FloatType: "number",
    types.IntType: "integer",
    types.NoneType: "null",
    types.StrType: "string",
}


def json_schema(root: type) -> Tree:
    schema = msgspec.json.schema(root)
    for record in records_under(root):
        described = descriptions(record.cls)
        for name, field in schema["$defs"][record.cls.__name__]["properties"].items():
            field["description"] = described[name]
            field.pop("default", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def field_reference(*roots: type) -> str:
    """Markdown: one table for each record, in the order in which a reader meets them."""
    lines = []
    for record in {r.cls: r for root in roots for r in records_under(root)}.values():
        described = descriptions(record.cls)
        lines += [f"### {record.cls.__name__}", "", inspect.getdoc(record.cls) or "", ""]
        lines += ["| field | type | meaning |", "|---|---|---|"]
        for field in record.fields:
            meaning = described[field.name].replace("|", r"\|").replace("<", r"\<")
            lines.append(f"| `{field.name}` | {_spelled(field.type)} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def records_under(root: type) -> list[types.StructType]:
    found: dict[type, types.StructType] = {}

    def visit(node: types.Type) -> None:
        if isinstance(node, types.StructType):
            if node.cls in found:
                return
            found[node.cls] = node
        for child in _children(node):
            visit(child)

    visit(types.type_info(root))
    return list(found.values())


@cache
def descriptions(record: type) -> dict[str, str]:
    """The string under each field's declaration, inherited fields included."""
    if not record.__module__.startswith("limen."):
        return {}
    declared: Any = ast.parse(inspect.getsource(record)).body[0]
    own = {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
    return descriptions(record.__mro__[1]) | own


def _children(node: types.Type) -> Iterator[types.Type]:
    if isinstance(node, types.StructType):
        yield from (field.type for field in node.fields)
    elif isinstance(node, types.UnionType):
        yield from node.types
    elif isinstance(node, types.CollectionType):
        yield node.item_type
    elif isinstance(node, types.DictType):
        yield node.value_type


def _spelled(node: types.Type) -> str:
    if isinstance(node, types.StructType):
        return f"[{node.cls.__name__}](#{node.cls.__name__.lower()})"
    if isinstance(node, types.LiteralType):
        return ", ".join(f"`{value}`" for value in node.values)
    inner = " or ".join(map(_spelled, _children(node)))
    if isinstance(node, types.CollectionType | types.DictType):
        return f"{'map' if isinstance(node, types.DictType) else 'list'} of {inner}"
    return inner or _NAMES[type(node)]
