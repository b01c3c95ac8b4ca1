"""What tenon needs to know from Pydantic's core schema of a type."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ._aliases import paths_of

# The keys under which a core schema holds data or settings, and no schema that validates.
INERT = {"metadata", "serialization", "default", "expected", "computed_fields", "config"}

BOUNDS = ("gt", "ge", "lt", "le", "now_op", "multiple_of", "max_digits", "decimal_places")
# Syntax of Rust or Python that ECMA-262 lacks or reads otherwise: flags, \pL, {,2}, []a] and [a&&b].
FOREIGN_SYNTAX = re.compile(r"\(\?[ims]*[auxUR]|\\[pP]\w|(?<!\\)(\{,\d|\[\^?\])|(?<!\\)\[[^]]*&&")


def has_foreign_pattern(node: dict[str, Any]) -> bool:
    pattern = node.get("pattern", "")
    text, flags = getattr(pattern, "pattern", pattern), getattr(pattern, "flags", 0)
    return bool(flags & re.VERBOSE or FOREIGN_SYNTAX.search(text.replace("\\\\", "")))


def nodes_of(part: object) -> Iterator[dict[str, Any]]:
    """Each schema and field in a core schema, outermost first."""
    if isinstance(part, dict):
        is_node = isinstance(part.get("type"), str)  # else a map of fields or of a union's choices
        if is_node:
            yield part
        for key, value in part.items():
            if not (is_node and key in INERT):
                yield from nodes_of(value)
    elif isinstance(part, list | tuple):
        for item in part:
            yield from nodes_of(item)


def validators_in(schema: object) -> list[str]:
    """The names of the functions that may refuse a value, other than Pydantic's own."""
    functions = []
    for node in nodes_of(schema):
        if node["type"].startswith("function-"):
            functions.append(node["function"]["function"])
        if node.get("post_init"):
            hook = "model_post_init" if node["type"] == "model" else "__post_init__"
            functions.append(getattr(node["cls"], hook))
        if node.get("custom_init"):
            functions.append(node["cls"].__init__)
    return _names_of(functions)


def converters_in(schema: object) -> list[str]:
    """The names of the validators that may convert a value, but do not say what they take."""
    return _names_of(
        node["function"]["function"]
        for node in nodes_of(schema)
        if node["type"] in ("function-before", "function-wrap")
        and "json_schema_input_schema" not in node
    )


def _names_of(functions: Iterable[Any]) -> list[str]:
    named = (getattr(each, "func", each) for each in functions)  # of a functools.partial
    return [
        getattr(each, "__qualname__", type(each).__name__).rpartition("<locals>.")[2]
        for each in named
        if not _is_pydantics(each)
    ]


def constraints_in(schema: object) -> Iterator[str]:
    """What Pydantic checks, and the JSON Schema does not say in full."""
    for node in nodes_of(schema):
        kind, keys = node["type"], node.get("keys_schema") or {}
        if kind in ("date", "time", "datetime", "timedelta", "decimal") and node.keys() & BOUNDS:
            yield f"the limits of a {kind}"
        elif kind == "str" and has_foreign_pattern(node):
            yield f"the pattern {getattr(node['pattern'], 'pattern', node['pattern'])}"
        elif node.get("allowed_schemes"):
            yield "the scheme of a URL"
        elif kind == "uuid" and node.get("version"):
            yield "the version of a UUID"
        elif "pattern" in keys or keys.get("type") in ("int", "float", "decimal", "bool"):
            yield "the keys of a dict"


def _is_pydantics(function: object) -> bool:
    # It wraps the standard library's classes too, such as Path and deque.
    module = str(getattr(function, "__module__", None)).partition(".")[0]
    return module in (
        "pydantic",
        "pydantic_core",
        "collections",
        "pathlib",
        "ipaddress",
        "operator",
    )


def aliases_in(schema: object) -> list[list[list[Any]]]:
    """The paths of each field that has an alias."""
    return [paths for node in nodes_of(schema) if (paths := paths_of(node.get("validation_alias")))]


def is_lazy(schema: object) -> bool:
    """Whether it has an Iterable, whose items Pydantic validates only when they are read."""
    return any(node["type"] == "generator" for node in nodes_of(schema))


def with_lists(part: Any) -> Any:
    """A copy of a core schema in which each Iterable is a list."""
    if isinstance(part, dict):
        is_node = isinstance(part.get("type"), str)
        copy = {k: v if is_node and k in INERT else with_lists(v) for k, v in part.items()}
        return {**copy, "type": "list"} if copy.get("type") == "generator" else copy
    return type(part)(map(with_lists, part)) if type(part) in (list, tuple) else part


def read_through(value: Any) -> Any:
    """Replace the iterators that a model's own validator has left in a value, which checks them."""
    if type(value).__name__ == "ValidatorIterator":
        return [read_through(item) for item in value]
    if isinstance(value, tuple):
        items = [read_through(item) for item in value]
        return getattr(type(value), "_make", tuple)(items)
    if isinstance(value, list):
        value[:] = map(read_through, value)
    elif isinstance(value, dict):
        value.update({key: read_through(item) for key, item in value.items()})
    elif hasattr(type(value), "model_fields"):
        read_through(vars(value))
    elif dataclasses.is_dataclass(type(value)):
        for field in dataclasses.fields(value):
            if hasattr(value, field.name):
                object.__setattr__(value, field.name, read_through(getattr(value, field.name)))
    return value


class EagerValidator:
    """Validates each Iterable as a list, so that `ok` covers its items and reading leaves them."""

    def __init__(self, schema: Any) -> None:
        from pydantic_core import SchemaValidator

        try:
            self._validator = SchemaValidator(with_lists(schema), _use_prebuilt=False)
        except TypeError:  # an earlier Pydantic, which may reuse a model's own validator
            self._validator = SchemaValidator(with_lists(schema))

    def validate_json(self, text: bytes, **options: Any) -> Any:
        return read_through(self._validator.validate_json(text, **options))
