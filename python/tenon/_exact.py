"""JSON to and from Python values, with every digit of every number."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import sys
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal, InvalidOperation
from enum import Enum
from typing import Any

from ._errors import LimitError


def _integer(text: str) -> int:
    try:
        return int(text)
    except ValueError:  # Python converts only so many digits from text
        return int(Decimal(text))


def _fraction(text: str) -> float | Decimal:
    """A float if it prints as the same number, and else a Decimal."""
    near = float(text)
    if repr(near) == text:
        return near
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise LimitError(f"no Python number holds {text[:40]}; read output_json") from None
    return near if Decimal(repr(near)) == exact else exact


_decoder = json.JSONDecoder(parse_int=_integer, parse_float=_fraction)
_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def loads(text: bytes) -> Any:
    return _decoder.decode(text.decode())


_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")  # far quicker to search than by a pattern
_STRING_OR_NUMBER = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[0-9][0-9.eE+-]*)')


def with_plain_integers(text: bytes) -> bytes:
    """Spell out large integers such as 1e30 or 9007199254740993.0, which Pydantic would round."""
    shape = text.translate(_SHAPES)
    if shape.find(b"0e") < 0 and shape.find(b"0000000000000000.") < 0:
        return text
    return _STRING_OR_NUMBER.sub(_spelled_out, text)


def _spelled_out(token: re.Match[bytes]) -> bytes:
    if token[1] and 2**53 <= abs(float(token[1])) <= sys.float_info.max:
        exact = Decimal(token[1].decode())
        if exact == int(exact):
            return b"%d" % int(exact)
    return token[0]


def dumps(value: object) -> str:
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError):
        return _dumps_rare(value)


def _dumps_rare(value: object) -> str:
    """Write the values that `json` refuses, such as Decimals, dates and Pydantic models."""
    if isinstance(value, Mapping):
        members = (f"{_key(key)}:{_dumps_rare(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_dumps_rare, value)) + "]"
    if type(value) is int or (isinstance(value, Decimal) and value.is_finite()):
        return str(Decimal(value))
    if dump := getattr(type(value), "model_dump_json", None):
        return str(dump(value, by_alias=True, round_trip=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dumps({each.name: getattr(value, each.name) for each in dataclasses.fields(value)})
    if isinstance(value, set | frozenset):
        return "[" + ",".join(sorted(map(dumps, value))) + "]"
    if isinstance(value, Enum):
        return dumps(value.value)
    if isinstance(value, date | time):
        return dumps(value.isoformat())
    # uuid is slow to import, and a value can be a UUID only if it has been.
    if isinstance(value, (getattr(sys.modules.get("uuid"), "UUID", ()), os.PathLike)):
        return dumps(str(value))
    return _encoder.encode(value)


def _key(key: object) -> str:
    return _encoder.encode({key: 0}).removeprefix("{").removesuffix(":0}")
