"""Seeded documents and their schemas."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]

VOCABULARY = """the a of to is in when this request handler error value token cache user account invoice
returns never checks before after missing retry timeout connection buffer closed twice payment
customer should because without validation concurrent database transaction permission"""
WORDS = VOCABULARY.split()
# One word in 25 needs an escape or is not ASCII.
ODD_WORDS = ['"quoted"', "C:\\temp", "end.\n", "naïve", "größe", "→", "請求書", "✅"]
CATEGORIES = ["billing", "technical", "security", "account", "other"]
PRIORITIES = ["low", "normal", "high", "urgent"]
SEVERITIES = ["critical", "high", "medium", "low", "info"]


@dataclass
class Workload:
    name: str
    schema: Schema
    documents: list[bytes]
    flawed: bytes  # every contender must refuse it


def encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def closed(properties: Schema, *optional: str) -> Schema:
    required = [name for name in properties if name not in optional]
    shape = {"type": "object", "additionalProperties": False, "required": required}
    return shape | {"properties": properties}


def prose(rng: random.Random, about: int) -> str:
    count = round(about / 7.4 * rng.uniform(0.6, 1.4))
    return " ".join(rng.choice(ODD_WORDS if rng.random() < 0.04 else WORDS) for _ in range(count))


def triage(count: int) -> Workload:
    rng = random.Random(1)
    signal = {"type": "string", "maxLength": 100}
    properties = {
        "category": {"type": "string", "enum": CATEGORIES},
        "priority": {"type": "string", "enum": PRIORITIES},
        "summary": {"type": "string", "minLength": 1, "maxLength": 500},
        "requires_human_review": {"type": "boolean"},
        "customer_risk_signals": {"type": "array", "items": signal, "maxItems": 5},
    }
    tickets = [
        {
            "category": rng.choice(CATEGORIES),
            "priority": rng.choice(PRIORITIES),
            "summary": prose(rng, 130),
            "requires_human_review": rng.random() < 0.5,
            "customer_risk_signals": [prose(rng, 32) for _ in range(rng.randint(1, 3))],
        }
        for _ in range(count)
    ]
    flawed = encode(tickets[0] | {"priority": "soon"})
    schema = closed(properties, "customer_risk_signals")
    return Workload("triage", schema, [encode(ticket) for ticket in tickets], flawed)


def finding(rng: random.Random) -> dict[str, Any]:
    line = rng.randint(1, 2000)
    name, other = rng.sample(WORDS, 2)
    return {
        "severity": rng.choice(SEVERITIES),
        "file": f"src/{name}/{other}.go",
        "line": line,
        "line_end": line + rng.randint(0, 20),
        "title": prose(rng, 48),
        "description": prose(rng, 205),
        "suggestion": prose(rng, 110),
        "language": "go",
        "snippet": f'if err := {name}("{other}"); err != nil {{\n\treturn err\n}}',
    }


def findings(name: str, count: int, items: int) -> Workload:
    rng = random.Random(2)
    text = {"type": "string", "minLength": 1}
    line = {"type": "integer", "minimum": 0}
    properties = {
        "severity": {"type": "string", "enum": SEVERITIES},
        "file": text,
        "line": line,
        "line_end": line,
        "title": text | {"maxLength": 200},
        "description": text,
        "suggestion": text,
        "language": {"type": "string"},
        "snippet": {"type": "string"},
    }
    item = closed(properties, "line_end", "language", "snippet")
    reports = [[finding(rng) for _ in range(items)] for _ in range(count)]
    flawed = encode({"findings": [*reports[0], finding(rng) | {"line": -1}]})
    documents = [encode({"findings": report}) for report in reports]
    return Workload(name, closed({"findings": {"type": "array", "items": item}}), documents, flawed)


def unique_items(size: int) -> Workload:
    items = [{"id": i * 7919 % 1000003 + 1000000, "kind": "row"} for i in range(size)]
    return Workload("uniqueItems", {"uniqueItems": True}, [encode(items)], encode(items + items))


def names(size: int) -> list[str]:
    """Distinct, of one length, and in no order."""
    return [f"name_{number}" for number in random.Random(3).sample(range(10**6, 10**7), size)]


def wide_object(size: int, shuffled: bool) -> Workload:
    schema = closed({name: {"type": "integer"} for name in names(size)})
    value = dict.fromkeys(sorted(names(size)) if shuffled else names(size), 1)
    name = "wide object, " + ("shuffled" if shuffled else "in order")
    return Workload(name, schema, [encode(value)], encode(value | {"more": 1}))


def long_enum(size: int) -> Workload:
    schema = {"items": {"enum": names(size)}}
    return Workload("long enum", schema, [encode(sorted(names(size)))], encode(["other"]))


SCALED: list[Callable[[int], Workload]] = [
    lambda size: findings("findings", 1, size // 10),
    unique_items,
    lambda size: wide_object(size, shuffled=False),
    lambda size: wide_object(size, shuffled=True),
    long_enum,
]
