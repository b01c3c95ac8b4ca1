"""Markers for `Annotated`, which stand for tenon's keywords in a schema."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from . import _exact

WAYS = ("exact", "text", "ignore", "unordered")


@dataclass(frozen=True)
class Match:
    """How a field is compared with its label: `Annotated[float, Match(tolerance=0.01)]`."""

    how: Literal["exact", "text", "ignore", "unordered"] | None = None
    tolerance: float | Decimal | None = None

    def __post_init__(self) -> None:
        if (self.how in WAYS) == (self.tolerance is not None) or self.how not in (*WAYS, None):
            raise ValueError(f"Match takes one of {', '.join(WAYS)}, or else tolerance=N")

    def __get_pydantic_json_schema__(self, schema: Any, handler: Callable[[Any], Any]) -> Any:
        number = _exact.loads(_exact.dumps(self.tolerance).encode())
        return {**handler(schema), "x-tenon-match": self.how or {"tolerance": number}}
