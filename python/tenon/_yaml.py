"""Writes a contract as YAML that reads back as the same JSON, with each number as it was spelt."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

PLAIN = re.compile(r"(?:[^\W\d]|\$)[\w$./()'=<>|&;?+ -]*(?<! )")
PLAIN_IN_A_LINE = re.compile(r"[^\W\d][\w./-]*")
# Those of YAML 1.1 too, for the sake of other readers.
KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
WIDTH = 72


class Number(str):
    """Its spelling, which is part of a contract's hash."""


def read_json(text: bytes) -> Any:
    return json.loads(text, parse_int=Number, parse_float=Number)


def to_json(value: Any, indent: str = "") -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value:
        members = (f"{inner}{to_json(k)}: {to_json(item, inner)}" for k, item in value.items())
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + to_json(item, inner) for item in value) + f"\n{indent}]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def to_yaml(document: dict[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _lines(document))


def _scalar(value: Any, plain: re.Pattern[str] = PLAIN) -> str:
    if type(value) is not str:
        return to_json(value)
    if not value.isprintable():
        return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in to_json(value))
    if plain.fullmatch(value) and value.lower() not in KEYWORDS:
        return value
    return "'" + value.replace("'", "''") + "'"


def _in_a_line(value: Any) -> str | None:
    if not value or not isinstance(value, dict | list):
        return _scalar(value)
    if isinstance(value, dict) or any(isinstance(item, dict | list) for item in value):
        return None
    line = f"[{', '.join(_scalar(item, PLAIN_IN_A_LINE) for item in value)}]"
    return line if len(line) <= WIDTH else None


def _is_paragraphs(value: Any) -> bool:
    if type(value) is not str or "\n" not in value.rstrip("\n") or value.endswith("\n\n"):
        return False
    lines = value.split("\n")
    return bool(lines[0][:1].strip()) and all(s.isprintable() and s == s.rstrip() for s in lines)


def _lines(node: Any) -> Iterator[str]:
    is_list = isinstance(node, list)
    for key, value in enumerate(node) if is_list else node.items():
        head = "-" if is_list else f"{_scalar(key)}:"
        if len(head) > 200:  # YAML limits the length of a key on its value's line
            yield f"? {head[:-1]}"
            head = ":"
        if _is_paragraphs(value):
            yield head + (" |" if value.endswith("\n") else " |-")
            yield from (line and f"  {line}" for line in value.splitlines())
        elif (line := _in_a_line(value)) is not None:
            yield f"{head} {line}"
        else:
            inner = _lines(value)
            yield f"- {next(inner)}" if is_list else head
            yield from (line and f"  {line}" for line in inner)
