"""Builds instances of a type from parts of an answer, by following Pydantic's core schema."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from . import _core_schema, _exact
from ._aliases import paths_of
from ._errors import UsageError

Schema: TypeAlias = "dict[str, Any] | None"  # None keeps a value as it is
Key: TypeAlias = str | int

LISTS = {"list", "set", "frozenset", "generator", "tuple", "deque"}
RECORDS = {"model", "dataclass", "typed-dict"}
UNTYPED = {"any", "function-plain", "call", "is-instance", "json"}


class Shapes:
    """Apart from item_builder(), nothing here runs a validator of the user's."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.met_validator = False  # around one of the schemas that have been looked into
        self._definitions: dict[str, dict[str, Any]] = {}
        # These are by the id() of a schema, which `root` keeps alive.
        self._members: dict[int, list[Schema]] = {}
        self._fields: dict[int, dict[Key, tuple[str, Schema]]] = {}
        self._validators: dict[int, Any] = {}

    def members(self, schema: Schema) -> list[Schema]:
        """The plain schemas that it stands for, without references, wrappers and unions."""
        if id(schema) not in self._members:
            self._members[id(schema)] = []  # for a union that refers to itself
            self._members[id(schema)] = list(self._unwrapped(schema))
        return self._members[id(schema)]

    def _unwrapped(self, schema: Schema) -> Iterator[Schema]:
        if schema is None or (kind := schema["type"]) in UNTYPED:
            yield None
            return
        self.met_validator |= kind.startswith("function-")
        self._definitions.update({each["ref"]: each for each in schema.get("definitions", ())})
        if kind == "definition-ref":
            inner = [self._definitions.get(schema["schema_ref"])]
        elif kind == "tagged-union":
            inner = [each for each in schema["choices"].values() if isinstance(each, dict)]
        elif kind == "union":
            inner = [each[0] if isinstance(each, tuple) else each for each in schema["choices"]]
        elif kind == "chain":
            inner = schema["steps"][:1]
        elif kind in RECORDS:
            inner = []
        else:
            inner = [
                schema[key] for key in ("schema", "lax_schema", "json_schema") if key in schema
            ]
        if not inner:
            yield schema
        for each in inner:
            yield from self.members(each)

    def fields(self, record: dict[str, Any]) -> dict[Key, tuple[str, Schema]]:
        """The name and schema of each field, by each key that it may have in JSON."""
        if id(record) not in self._fields:
            holder = record
            while "schema" in holder:
                holder = holder["schema"]
                self.met_validator |= holder["type"].startswith("function-")
            listed = holder.get("fields", {})
            named = listed if isinstance(listed, dict) else {each["name"]: each for each in listed}
            by_key: dict[Key, tuple[str, Schema]] = {
                name: (name, field["schema"]) for name, field in named.items()
            }
            for name, field in named.items():
                keys = (
                    path[0] for path in paths_of(field.get("validation_alias")) if len(path) == 1
                )
                by_key.update(dict.fromkeys(keys, (name, field["schema"])))
            self._fields[id(record)] = by_key
        return self._fields[id(record)]

    def containers(self, schema: Schema, is_list: bool) -> list[Schema]:
        kinds = LISTS if is_list else RECORDS | {"dict"}
        return [
            each
            for each in self.members(schema)
            if each is None
            or (
                self.containers(each["schema"], is_list)
                if each.get("root_model")
                else each["type"] in kinds
            )
        ]

    def choose(self, schema: Schema, is_list: bool, seen: Callable[[], Any]) -> Schema:
        """The member of a union that best fits a container with the members `seen` so far."""
        fitting = self.containers(schema, is_list)
        if len(fitting) < 2 or is_list:
            return fitting[0] if fitting else None
        members = seen()
        return min(fitting, key=lambda each: self._misfits(each, members))

    def _misfits(self, record: Schema, members: dict[Key, Any]) -> float:
        if record is None or record["type"] == "dict" or record.get("root_model"):
            return 0.5
        fields = self.fields(record)
        return sum(
            key not in fields or self._excludes(fields[key][1], value)
            for key, value in members.items()
        )

    def _excludes(self, schema: Schema, value: object) -> bool:
        return value is not None and all(
            each and each["type"] == "literal" and value not in each["expected"]
            for each in self.members(schema)
        )

    def below(self, container: Schema, key: Key) -> Schema:
        if container is None:
            return None
        if container["type"] in RECORDS:
            return self.fields(container).get(key, ("", None))[1]
        child = container.get("items_schema") or container.get("values_schema")
        return child[min(int(key), len(child) - 1)] if isinstance(child, list) else child

    def finished(self, schema: Schema, value: Any) -> Any:
        """A scalar that is not of its type becomes None."""
        if schema is None or value is None:
            return value
        if not isinstance(value, list | dict):
            return self._scalar(schema, value)
        chosen = self.choose(schema, isinstance(value, list), lambda: value)
        if chosen and chosen.get("root_model"):
            return root_model(chosen, self.finished(chosen["schema"], value))
        if isinstance(value, list):
            items = [self.finished(self.below(chosen, i), item) for i, item in enumerate(value)]
            return collection(chosen, items)
        return self.record(
            chosen, {key: self.finished(self.below(chosen, key), value[key]) for key in value}
        )

    def _scalar(self, schema: Schema, value: object) -> Any:
        from pydantic_core import SchemaValidator

        members = self.members(schema)
        if any(each is None or each["type"] == type(value).__name__ for each in members):
            return value
        for each in filter(None, members):
            if each.get("root_model"):
                return root_model(each, self._scalar(each["schema"], value))
            if each["type"] in RECORDS | LISTS | {"dict"}:
                continue
            if id(each) not in self._validators:
                self._validators[id(each)] = SchemaValidator(each)
            try:
                return self._validators[id(each)].validate_json(_exact.dumps(value))
            except ValueError:
                continue
        return None

    def shows_growth(self, schema: Schema) -> bool:
        """Half of a date or of an enum's member is not worth showing."""
        return any(each is None or each["type"] == "str" for each in self.members(schema))

    def record(self, schema: Schema, members: dict[Key, Any]) -> Any:
        """An instance in which each field that has not arrived is None."""
        if schema is None or schema["type"] == "dict":
            return members
        fields = self.fields(schema)
        given = {fields[key][0]: value for key, value in members.items() if key in fields}
        if schema["type"] == "typed-dict":
            return given
        values = {name: None for name, _ in fields.values()} | given
        if schema["type"] == "model":
            return _model(schema["cls"], values, set(given))
        instance = object.__new__(schema["cls"])
        for name, value in values.items():
            object.__setattr__(instance, name, value)
        return instance

    def item_builder(
        self, steps: Sequence[str], context: object
    ) -> tuple[list[Key], Callable[[Any], Any] | None]:
        """The names that lead to the list at `steps` in a typed output, and a function that
        validates one item. There is no function if the item's type depends on the rest."""
        from pydantic_core import SchemaValidator

        schema, config, is_certain = self.root, None, True
        names: list[Key] = []
        for step in (*steps, None):
            fitting = self._holders(schema, step)
            while fitting and fitting[0] and fitting[0].get("root_model"):
                is_certain &= len(fitting) == 1
                names.append("root")
                fitting = self._holders(fitting[0]["schema"], step)
            if not fitting:
                where = "at " + "".join(f"/{s}" for s in steps) if steps else "as a whole"
                raise UsageError(f"the output is no list {where}; name one, as in path='/items'")
            holder = fitting[0]
            is_certain &= len(fitting) == 1 and (holder is None or holder["type"] != "tuple")
            config = (holder or {}).get("config", config)
            if step is not None:
                is_record = holder and holder["type"] in RECORDS
                names.append(self.fields(holder)[step][0] if holder and is_record else step)
            schema = self.below(holder, step or 0)
        if not is_certain:
            return names, None
        whole = {
            "type": "definitions",
            "schema": schema or {"type": "any"},
            "definitions": [*self._definitions.values()],
        }
        is_lazy = _core_schema.is_lazy(whole)
        validator = (
            _core_schema.EagerValidator(whole) if is_lazy else SchemaValidator(whole, config)
        )
        return names, lambda item: validator.validate_json(
            _exact.with_plain_integers(_exact.dumps(item).encode()), context=context
        )

    def _holders(self, schema: Schema, step: str | None) -> list[Schema]:
        """Its members that can have a child at `step`, or that are lists if that is None."""
        lists = self.containers(schema, True) if step is None or step.isdecimal() else []
        if step is None:
            return lists
        return lists + [
            each
            for each in self.containers(schema, False)
            if not each
            or each["type"] == "dict"
            or each.get("root_model")
            or step in self.fields(each)
        ]


def collection(schema: Schema, items: list[Any]) -> Any:
    """A list, or else the tuple or set that the type has there."""
    kinds: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
    try:
        return kinds[schema["type"]](items) if schema and schema["type"] in kinds else items
    except TypeError:  # an item cannot be hashed, so the answer will be invalid
        return items


def _model(cls: type, values: dict[str, Any], given: set[str]) -> Any:
    """Unlike model_construct(), this runs no hook or default factory."""
    instance: Any = object.__new__(cls)
    object.__setattr__(instance, "__dict__", values)
    object.__setattr__(instance, "__pydantic_fields_set__", given)
    if not getattr(cls, "__pydantic_root_model__", False):
        object.__setattr__(instance, "__pydantic_extra__", None)
        object.__setattr__(instance, "__pydantic_private__", None)
    return instance


def root_model(schema: dict[str, Any], root: object) -> Any:
    return _model(schema["cls"], {"root": root}, {"root"})
