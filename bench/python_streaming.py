"""CPU of Python's typed streams for each byte of the answer, as the answer grows."""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel

from loopback import ROOT

sys.path.insert(0, str(ROOT / "build" / "python"))
import tenon

SIZES = [int(size) for size in sys.argv[1:]] or [10_000, 100_000, 1_000_000]


class Line(BaseModel):
    name: str
    count: int


class Order(BaseModel):
    note: str
    lines: list[Line]


def items() -> Iterable[Any]:
    return tenon.stream_items(Order, "Go.", path="/lines")


def partials() -> Iterable[Any]:
    return tenon.stream_partial(Order, "Go.")


def read_partials() -> Iterable[Any]:
    return (each.value if isinstance(each, tenon.Partial) else each for each in partials())


def microseconds_per_byte(stream: Callable[[], Iterable[Any]], order: Order) -> float:
    text = order.model_dump_json()
    with tenon.testing.fake([Order(note="warm", lines=[]), text]):
        list(stream())
        began = time.process_time()
        for event in stream():
            last = event
        spent = time.process_time() - began
    assert last.output == order
    return spent / len(text) * 1e6


def long_list(size: int) -> Order:
    return Order(note="", lines=[Line(name="a line of the order", count=1)] * (size // 41))


def long_string(size: int) -> Order:
    return Order(note="x" * size, lines=[])


def main() -> None:
    print("| µs for each byte |", " | ".join(f"{size:,} bytes" for size in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for label, stream, make in [
        ("Items of a list", items, long_list),
        ("Partials of a list, not read", partials, long_list),
        ("Partials of a list, each read", read_partials, long_list),
        ("Partials of a string, each read", read_partials, long_string),
    ]:
        figures = (f"{microseconds_per_byte(stream, make(size)):.1f}" for size in SIZES)
        print(f"| {label} |", " | ".join(figures), "|")


if __name__ == "__main__":
    main()
