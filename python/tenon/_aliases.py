"""The names under which a type takes its fields, which may differ from those that it writes."""

from __future__ import annotations

import dataclasses
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from . import _exact

UNWRITTEN = object()


def paths_of(alias: Any) -> list[list[Any]]:
    """Each place that a validation alias names. It is a core schema's, or a field's own."""
    if hasattr(alias, "convert_to_aliases"):
        alias = alias.convert_to_aliases()
    if not alias:
        return []
    if isinstance(alias, str):
        return [[alias]]
    return list(alias) if isinstance(alias[0], list) else [alias]


def key_of(name: str, alias: Any) -> str:
    """The field's key in the schema."""
    return next((str(path[0]) for path in paths_of(alias) if len(path) == 1), name)


def as_answer(value: object, written: Any = UNWRITTEN) -> Any:
    """`value` with each instance in it spelt as a model would have to answer it.

    `written` is Pydantic's JSON for the value, which is kept for the types that only it can write.
    """
    if isinstance(written, str) and written.startswith(("[", "{")):
        return written  # Json[T] takes its value as text
    if hasattr(type(value), "__pydantic_validator__") or dataclasses.is_dataclass(type(value)):
        return _fields_of(value)
    if isinstance(value, Mapping):
        if isinstance(written, dict) and len(written) == len(value):
            pairs = zip(value.values(), written.items(), strict=True)
            return {key: as_answer(item, its) for item, (key, its) in pairs}
        return {key: as_answer(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | deque):
        if isinstance(written, list) and len(written) == len(value):
            return [as_answer(item, its) for item, its in zip(value, written, strict=True)]
        items = [as_answer(item) for item in value]
        return sorted(items, key=_exact.dumps) if isinstance(value, set | frozenset) else items
    if reveal := getattr(type(value), "get_secret_value", None):
        return reveal(value)
    if isinstance(value, timedelta) and written is not UNWRITTEN:
        from pydantic_core import to_jsonable_python

        return to_jsonable_python(value)
    if isinstance(value, Decimal) and written is not UNWRITTEN:
        return str(value)
    if isinstance(value, float) and written is None:  # such as infinity
        return None
    # A serializer may write these in a form that the field does not take.
    return (
        value
        if written is UNWRITTEN or isinstance(value, date | time | Enum | int | float)
        else written
    )


@lru_cache(maxsize=256)
def _plain_dataclass(kind: type) -> tuple[Any, dict[str, Any]]:
    """Pydantic's serializer for it, if there is one, and the alias of each field."""
    aliases = dict.fromkeys(each.name for each in dataclasses.fields(kind))
    if not (pydantic := sys.modules.get("pydantic")):
        return None, aliases
    try:
        adapter = pydantic.TypeAdapter(kind)
        node = dict(adapter.core_schema)
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation):
        return None, aliases
    named = {each["ref"]: each for each in node.get("definitions", ())}
    while node["type"] != "dataclass-args":
        if not node.keys() & {"schema", "schema_ref"}:  # the class makes its own schema
            return None, aliases
        node = named[node["schema_ref"]] if "schema_ref" in node else node["schema"]
    return adapter.serializer, {
        each["name"]: each.get("validation_alias") for each in node["fields"]
    }


def _fields_of(instance: Any) -> Any:
    kind: Any = type(instance)
    fields: dict[str, Any] = {}
    if serializer := getattr(kind, "__pydantic_serializer__", None):
        fields = getattr(kind, "__pydantic_fields__", None) or getattr(kind, "model_fields", {})
        aliases = {name: field.validation_alias for name, field in fields.items()}
    else:
        serializer, aliases = _plain_dataclass(kind)
        with suppress(TypeError):  # only then does it need Pydantic, which quotes a Decimal
            _exact.dumps(instance)
            serializer = None
    written: Any = {}
    if serializer:
        text = serializer.to_json(instance, by_alias=False, round_trip=True, warnings=False)
        written = _exact.loads(text)
    if getattr(kind, "__pydantic_root_model__", False):
        return as_answer(instance.root, written)
    written = written if isinstance(written, dict) else {}
    config = getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})
    answer = {}
    for name, alias in aliases.items():
        if hasattr(instance, name):
            key = key_of(name, alias) if config.get("validate_by_alias", True) else name
            its = written.get(name, UNWRITTEN)
            marks = [type(each).__name__ for each in getattr(fields.get(name), "metadata", ())]
            if "SkipJsonSchema" in marks and config.get("extra") == "forbid":
                continue
            answer[key] = its if "Json" in marks else as_answer(getattr(instance, name), its)
    extra = getattr(instance, "__pydantic_extra__", None) or {}
    return answer | {key: as_answer(extra[key], written.get(key, UNWRITTEN)) for key in extra}


def with_answers(rows: Any, key: str) -> Any:
    """A list of examples, tests or labelled rows, with as_answer() applied to `key` in each."""
    if not isinstance(rows, list | tuple):
        return rows
    return [with_answer(row, key) for row in rows]


def with_answer(row: Any, key: str) -> Any:
    return {**row, key: as_answer(row[key])} if isinstance(row, Mapping) and key in row else row
