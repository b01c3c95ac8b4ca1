"""Schemas and documents that could take forever or all memory, each with what tenon must answer.

The benchmark measures what they cost, and the end-to-end tests check the answers.
"""

import json
from dataclasses import dataclass

from .workloads import Schema

VALID = '"valid":true'
CATASTROPHIC = {"pattern": "^(a+)+$"}
NO_MATCH = json.dumps("a" * 60 + "!")
HUGE = "1e999999999"


@dataclass
class BadInput:
    name: str
    schema: Schema | str  # text is YAML, or JSON if it starts with a brace
    document: str
    exit_code: int
    answer: str  # part of what `tenon validate --json` prints

    @property
    def schema_text(self) -> str:
        return self.schema if isinstance(self.schema, str) else json.dumps(self.schema)

    @property
    def schema_name(self) -> str:
        return "schema.json" if self.schema_text.startswith("{") else "schema.yaml"


def fan_out(keyword: str, leaf: Schema) -> Schema:
    """A schema with 2 ** 60 ways to `leaf`."""
    levels = {str(i): {keyword: [{"$ref": f"#/$defs/{i + 1}"}] * 2} for i in range(60)}
    return {"$ref": "#/$defs/0", "$defs": levels | {"60": leaf}}


def bad_inputs() -> list[BadInput]:
    inner = {"$id": "b", "$dynamicRef": "#x", "not": {"$dynamicAnchor": "x", "type": "null"}}
    dynamic_cycle = {"$id": "http://x.test/a", "$dynamicAnchor": "x", "allOf": [inner]}
    tracked = fan_out("anyOf", {}) | {"unevaluatedProperties": False}
    doubling = {"allOf": [{"items": {"$ref": "#"}}] * 2}
    patterns = {"anyOf": [{"pattern": f"(\\S\\s.){{1,300}}{i}"} for i in range(5000)]}
    bomb = "$defs:\n  a0: &a0 {type: string}\n" + "".join(
        f"  a{i + 1}: &a{i + 1} {{allOf: [{', '.join([f'*a{i}'] * 9)}]}}\n" for i in range(12)
    )
    deep = 100_000
    letters, spaces = json.dumps("a" * 5_000_000), json.dumps(" " * 100_000 + "!")
    return [
        BadInput("self-reference", {"$ref": "#"}, "1", 2, "reference cycle"),
        BadInput("long cycle", fan_out("anyOf", {"$ref": "#"}), "1", 2, "reference cycle"),
        BadInput("dynamic cycle", dynamic_cycle, "1", 1, "limit on evaluation depth"),
        BadInput("$ref fan-out", fan_out("allOf", {"type": "string"}), '"a"', 0, VALID),
        BadInput("failing fan-out", fan_out("allOf", {"type": "string"}), "1", 1, "type_mismatch"),
        BadInput("anyOf fan-out", fan_out("anyOf", {"minLength": 2}), '"a"', 1, "too_short"),
        BadInput("fan-out under unevaluatedProperties", tracked, "{}", 1, "limits.steps"),
        BadInput("fan-out by nesting", doubling, "[" * 512 + "]" * 512, 0, VALID),
        BadInput("catastrophic pattern", CATASTROPHIC, NO_MATCH, 1, "limits.steps"),
        BadInput("quadratic pattern", {"pattern": r"\s+$"}, spaces, 1, "limits.steps"),
        BadInput("plain pattern on 5 MB", {"pattern": "^[a-z]+$"}, letters, 0, VALID),
        BadInput("5,000 large patterns", patterns, "1", 2, "limits.contract_bytes"),
        BadInput("300,000 subschemas", {"anyOf": [{}] * 300_000}, "1", 2, "limits.contract_bytes"),
        BadInput("huge integer", {"type": "integer", "multipleOf": 5}, HUGE, 0, VALID),
        BadInput("huge non-multiple", {"multipleOf": 3}, HUGE, 1, "not_multiple_of"),
        BadInput("huge and bounded", {"maximum": 100}, HUGE, 1, "number_too_large"),
        BadInput("huge twice", {"uniqueItems": True}, f"[{HUGE},10e999999998]", 1, "duplicate"),
        BadInput("tiny fraction", {"type": "integer"}, "1e-999999999", 1, "type_mismatch"),
        BadInput("tiny divisor", '{"multipleOf": 1e-999999999}', HUGE, 0, VALID),
        BadInput("a million digits", {"multipleOf": 7}, "7" * 1_000_000, 1, "limits.steps"),
        BadInput("alias bomb", bomb, "1", 2, "aliases expand past the limit"),
        BadInput("open brackets", {}, "[" * deep, 1, "limits.nesting"),
        BadInput("closed brackets", {}, "[" * deep + "]" * deep, 1, "limits.nesting"),
        BadInput("deep schema", '{"not":' * deep + "{}" + "}" * deep, "1", 2, "limits.nesting"),
        BadInput("deep YAML", "const: " + "[" * deep, "1", 2, "limits.nesting"),
    ]
