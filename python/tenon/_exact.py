"""JSON to and from Python values, with every digit of every number."""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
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


def dumps(value: object) -> str:
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError):
        return _dumps_rare(value)


def _dumps_rare(value: object) -> str:
    """What `json` refuses and yet has one spelling: Decimals, huge integers and Pydantic models."""
    if isinstance(value, Mapping):
        members = (f"{_key(key)}:{_dumps_rare(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_dumps_rare, value)) + "]"
    if type(value) is int or (isinstance(value, Decimal) and value.is_finite()):
        return str(Decimal(value))
    if dump := getattr(value, "model_dump_json", None):
        return str(dump(by_alias=True))
    return _encoder.encode(value)


def _key(key: object) -> str:
    return _encoder.encode({key: 0}).removeprefix("{").removesuffix(":0}")
