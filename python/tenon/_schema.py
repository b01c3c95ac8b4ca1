"""The JSON Schema of a type: Pydantic's own, but for where that differs from what the type accepts."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
TIME = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,9})?)?"
DURATION = r"^-?P([0-9]+[YMWD])*(T([0-9]+(\.[0-9]+)?[HMS])+)?$"
# src/contract/identity.c knows this exact schema, and leaves it out of a contract's hash.
NUMERAL = {
    "pattern": r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$",
    "type": "string",
    "x-tenon-decimal": True,
}


class Generator(GenerateJsonSchema):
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
        return {
            "anyOf": [super().timedelta_schema(schema), {"type": "string", "pattern": DURATION}]
        }

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        """Require the union's tag, even if each member has a default for it."""
        union = super().tagged_union_schema(schema)
        if "discriminator" in union:
            union["required"] = [union["discriminator"]["propertyName"]]
        return union

    def default_schema(self, schema: Any) -> dict[str, Any]:
        field = super().default_schema(schema)
        try:
            json.dumps(field.get("default"), allow_nan=False)
        except ValueError:  # such as infinity
            del field["default"]
        return field


def _with_local(zoned: dict[str, Any], schema: Mapping[str, Any], pattern: str) -> dict[str, Any]:
    """JSON Schema's formats demand an offset from UTC, which the type may not need or may forbid."""
    local = {"type": "string", "pattern": pattern}
    match schema.get("tz_constraint"):
        case None:
            return {"anyOf": [zoned, local]}
        case "naive":
            return local
    return zoned
