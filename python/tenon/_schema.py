"""The JSON Schema of a type: Pydantic's own, but for where that differs from what the type accepts."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from ._aliases import paths_of
from ._core_schema import has_foreign_pattern

DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
TIME = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,9})?)?"
DURATION = r"^-?P([0-9]+[YMWD])*(T([0-9]+(\.[0-9]+)?[HMS])+)?$"
# src/contract/python_marks.c knows these three, and undoes for a contract's hash what they mark.
CHANGED = "x-tenon-changed"  # names a keyword that is not as the first release wrote it
LONGEST_DURATION = 64
NUMERAL = {
    "pattern": r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$",
    "type": "string",
    "x-tenon-decimal": True,
}
UNICODE_CLASS = re.compile(r"\\[wWdDbB]")
INLINE_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}
EMPTY: dict[object, object] = {list: [], set: [], frozenset: [], tuple: [], dict: {}}


class Generator(GenerateJsonSchema):
    # Pydantic may take a field under more names than the schema shows. A value under another name
    # would pass by the checks that only the library makes, so `one_name` forbids those names.
    one_name = False
    by_name = False  # every field is also taken under its name in Python

    def generate(self, schema: Any, mode: Any = "validation") -> dict[str, Any]:
        return dict(_with_any_of(super().generate(schema, mode)))

    def str_schema(self, schema: Any) -> dict[str, Any]:
        text = super().str_schema(schema)
        if "pattern" not in schema:
            return text
        if has_foreign_pattern(schema):
            del text["pattern"]  # so only Pydantic checks it
            return text
        flags = getattr(schema["pattern"], "flags", 0)
        inline = "".join(letter for flag, letter in INLINE_FLAGS.items() if flags & flag)
        if inline and not re.match(r"\(\?[ims]+\)", text["pattern"]):
            text["pattern"] = f"(?{inline}){text['pattern']}"
            text[CHANGED] = "pattern"
        if not flags & re.ASCII and UNICODE_CLASS.search(text["pattern"]):
            text["x-tenon-unicode"] = True
        return text

    def dict_schema(self, schema: Any) -> dict[str, Any]:
        mapping = super().dict_schema(schema)
        if "$ref" in mapping.get("propertyNames", {}):
            members = (
                self.get_schema_from_definitions(mapping["propertyNames"]["$ref"]) or {}
            ).get("enum", ())
            if any(type(member) is int for member in members):  # but a key is always text
                mapping["propertyNames"] = {"enum": list(map(str, members))}
        # The pattern of the keys moves up to the object, and so must its marks.
        if "patternProperties" in mapping:
            keys = self.generate_inner(schema["keys_schema"])
            names = mapping.pop("propertyNames", {})
            for mark, value in (("x-tenon-unicode", True), (CHANGED, "patternProperties")):
                if mark in keys:
                    mapping[mark] = value
                    names.pop(mark, None)
            if names:
                mapping["propertyNames"] = names
        return mapping

    def model_fields_schema(self, schema: Any) -> dict[str, Any]:
        return self._with_marks(super().model_fields_schema(schema), schema["fields"])

    def typed_dict_schema(self, schema: Any) -> dict[str, Any]:
        return self._with_marks(super().typed_dict_schema(schema), schema["fields"], schema)

    def dataclass_args_schema(self, schema: Any) -> dict[str, Any]:
        fields = {field["name"]: field for field in schema["fields"]}
        return self._with_marks(super().dataclass_args_schema(schema), fields)

    def _with_marks(
        self, whole: dict[str, Any], fields: Mapping[str, Any], owner: Any = None
    ) -> dict[str, Any]:
        """Mark the defaults that rules may read."""
        properties = whole["properties"]
        config = owner.get("config", {}) if owner else self._config.config_dict
        by_name = self.by_name or config.get("populate_by_name") or config.get("validate_by_name")
        for name, field in fields.items():
            paths = paths_of(field.get("validation_alias"))
            key = next((p[0] for p in paths if len(p) == 1 and p[0] in properties), name)
            if key not in properties:
                continue
            others = {path[0] for path in paths} | ({name} if by_name else set())
            others -= {key}
            if self.one_name and (forbidden := sorted(others - properties.keys())):
                properties.update(dict.fromkeys(forbidden, False))
                whole[CHANGED] = "properties"
            if (self.one_name or not others) and field["schema"]["type"] == "default":
                if "default" in properties[key]:
                    properties[key]["x-tenon-default"] = True
                elif (factory := field["schema"].get("default_factory")) in tuple(EMPTY):
                    properties[key]["x-tenon-default"] = EMPTY[factory]
        return whole

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        """Some releases of Pydantic admit any string, which a model may fill with a word."""
        decimal = super().decimal_schema(schema)
        if "anyOf" in decimal and not schema.get("allow_inf_nan"):
            decimal["anyOf"] = [
                dict(NUMERAL) if branch == {"type": "string"} else branch
                for branch in decimal["anyOf"]
            ]
        return decimal

    def datetime_schema(self, schema: Any) -> dict[str, Any]:
        return _with_local(super().datetime_schema(schema), schema, f"^{DATE}T{TIME}$")

    def time_schema(self, schema: Any) -> dict[str, Any]:
        return _with_local(super().time_schema(schema), schema, f"^{TIME}$")

    def timedelta_schema(self, schema: Any) -> dict[str, Any]:
        """Add what the `duration` format lacks: a sign, fractions, and seconds right after hours."""
        rest = {"type": "string", "pattern": DURATION, "maxLength": LONGEST_DURATION}
        return {"anyOf": [super().timedelta_schema(schema), rest | {CHANGED: "maxLength"}]}

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        """Require the union's tag, even if each member has a default for it."""
        union = super().tagged_union_schema(schema)
        if "discriminator" in union:
            union["required"] = [union["discriminator"]["propertyName"]]
        elif callable(schema["discriminator"]) and "oneOf" in union:
            union[CHANGED] = "anyOf"  # the function chooses where several members fit
        return union

    def default_schema(self, schema: Any) -> dict[str, Any]:
        field = super().default_schema(schema)
        try:
            json.dumps(field.get("default"), allow_nan=False)
        except ValueError:  # such as infinity
            del field["default"]
        return field


def _with_any_of(part: Any) -> Any:
    """Rename each marked `oneOf`. This follows Pydantic's sorting of keys, whose order is hashed."""
    if isinstance(part, list):
        return list(map(_with_any_of, part))
    if not isinstance(part, dict):
        return part
    renamed = {"oneOf": "anyOf"} if part.get(CHANGED) == "anyOf" else {}
    return {renamed.get(key, key): _with_any_of(value) for key, value in part.items()}


def _with_local(zoned: dict[str, Any], schema: Mapping[str, Any], pattern: str) -> dict[str, Any]:
    """JSON Schema's formats demand an offset from UTC, which the type may not need or may forbid."""
    local = {"type": "string", "pattern": pattern}
    match schema.get("tz_constraint"):
        case None:
            return {"anyOf": [zoned, local]}
        case "naive":
            return local
    return zoned
