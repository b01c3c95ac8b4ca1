"""JSON that keeps every digit, so that a test can see rounding."""

import json
from decimal import Decimal


def loads(text):
    """Parse strictly. Numbers with a fraction or an exponent become Decimal."""

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_float=Decimal, parse_constant=refuse)


def dumps(value):
    """Compact JSON with keys in their order; writes a Decimal digit for digit."""
    match value:
        case Decimal():
            return str(value)
        case dict():
            members = (dumps(key) + ":" + dumps(member) for key, member in value.items())
            return "{" + ",".join(members) + "}"
        case list() | tuple():
            return "[" + ",".join(dumps(item) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def to_bytes(content):
    """Bytes as they are, text as UTF-8, anything else as JSON."""
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else dumps(content)).encode()
