"""Typed streams: the library's events, turned into partial objects or validated items."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Iterator, Mapping, Sequence
from contextlib import aclosing, closing, suppress
from copy import deepcopy
from ctypes import c_void_p
from typing import Any, Generic, NamedTuple, Protocol

from ._contract import Contract
from ._errors import UsageError
from ._native import c_string, call, lib
from ._result import Restart, Result, T, lazy
from ._shapes import Key, Schema, Shapes, collection, root_model


class Item(NamedTuple):
    """An item of a list that has passed its own schema and type. The whole is not yet validated."""

    position: int
    value: Any


class _Open:
    """A string, list or object that has begun. `parts` only grows, so snapshots can share it."""

    def __init__(self, key: Key, empty: object) -> None:
        self.key = key
        self.kind = type(empty)
        self.parts: list[Any] = []  # pieces of text, finished items, or pairs of key and value
        self._text = 0, ""
        self._typed: dict[int, list[Any]] = {}  # by the id() of the schema that it was taken for

    def text(self, count: int) -> str:
        joined, text = self._text if self._text[0] <= count else (0, "")
        text += "".join(self.parts[joined:count])
        self._text = count, text
        return text

    def typed(self, count: int, shapes: Shapes, schema: Schema) -> list[Any]:
        """Its first finished parts. Each is converted once."""
        typed = self._typed.setdefault(id(schema), [])
        for at in range(len(typed), count):
            key, value = (at, self.parts[at]) if self.kind is list else self.parts[at]
            value = shapes.finished(shapes.below(schema, key), value)
            typed[at : at + 1] = [value if self.kind is list else (key, value)]
        return typed[:count]


_HIDDEN = object()


class Partial(Generic[T]):
    """The answer so far, which is not yet validated. It never changes, so it may be kept."""

    __match_args__ = ("value",)

    def __init__(self, shapes: Shapes, spine: Sequence[_Open], whole: object = None) -> None:
        self._shapes = shapes
        self._spine = [(each, len(each.parts)) for each in spine]
        self._whole = whole

    @lazy
    def value(self) -> T:
        """Of the contract's type, with None in each field that has not arrived. It is built when it
        is first read."""
        shapes = self._shapes
        value: T = (
            self._build(0, shapes.root)
            if self._spine
            else shapes.finished(shapes.root, self._whole)
        )
        return None if value is _HIDDEN else value  # type: ignore[return-value]

    def _build(self, level: int, schema: Schema) -> Any:
        shapes = self._shapes
        node, count = self._spine[level]
        if node.kind is str:
            return node.text(count) if shapes.shows_growth(schema) else _HIDDEN
        inner = self._spine[level + 1][0] if level + 1 < len(self._spine) else None
        begun = {inner.key: None} if inner else {}
        schema = shapes.choose(schema, node.kind is list, lambda: dict(node.parts[:count]) | begun)
        if schema and schema.get("root_model"):
            return root_model(schema, self._build(level, schema["schema"]))
        parts = node.typed(count, shapes, schema)
        if inner and (node.kind is dict or inner.key == count):
            value = self._build(level + 1, shapes.below(schema, inner.key))
            if value is not _HIDDEN:
                parts.append(value if node.kind is list else (inner.key, value))
        return (
            collection(schema, parts) if node.kind is list else shapes.record(schema, dict(parts))
        )

    def __repr__(self) -> str:
        return f"Partial({self.value!r})"


class Reader(Protocol):
    contract: Contract[Any]

    def prepare(self, request: c_void_p) -> None:
        """Ask the library for the events that read() takes."""

    def read(self, event: Any) -> Iterator[Any]:
        """Give what the caller sees of one event of the stream."""


def _shapes_of(contract: Contract[Any]) -> Shapes:
    return Shapes(dict(contract._typing._adapter.core_schema) if contract._typing else None)


class PartialReader:
    def __init__(self, contract: Contract[Any]) -> None:
        self.contract = contract
        self._shapes = _shapes_of(contract)
        self._spine: list[_Open] = []
        self._whole: tuple[object] | None = None

    def prepare(self, request: c_void_p) -> None:
        lib.tenon_request_stream_changes(request)

    def read(self, event: Any) -> Iterator[Any]:
        if isinstance(event, dict):
            for change in event["changes"]:
                self._apply(change)
            yield Partial(self._shapes, self._spine, self._whole and self._whole[0])
            return
        if isinstance(event, Restart):
            self._spine, self._whole = [], None
        elif _has_output(event) and self._whole != (event.parsed_output,):
            # It came from the cache, or whole, or was recovered.
            yield Partial(self._shapes, (), event.to_dict()["parsed_output"])
        yield event

    def _apply(self, change: dict[str, Any]) -> None:
        spine = self._spine
        if "text" in change:
            spine[-1].parts.append(change["text"])
            return
        key, value = change.get("key", 0), change["value"]
        del spine[change["depth"] :]
        if not change["done"]:
            spine.append(_Open(key, value))
        elif not spine:
            self._whole = (value,)
        elif spine[-1].kind is dict:
            spine[-1].parts.append((key, value))
        elif key == len(spine[-1].parts):  # else it shows when its list ends
            spine[-1].parts.append(value)


class ItemReader:
    def __init__(self, contract: Contract[Any], path: str, context: object) -> None:
        if path and not path.startswith("/"):
            raise UsageError(f"path is a JSON Pointer, such as '/{path}'")
        self.contract = contract
        self._path = path
        self._steps = [s.replace("~1", "/").replace("~0", "~") for s in path.split("/")[1:]]
        self._given: list[tuple[Any, Any]] = []  # each as a plain and as a typed value
        self._shapes = _shapes_of(contract)
        self._names, self._build = (
            self._shapes.item_builder(self._steps, context) if contract._typing else ([], deepcopy)
        )

    def prepare(self, request: c_void_p) -> None:
        call(lib.tenon_request_stream_items, request, c_string(self._path, "path"))

    def read(self, event: Any) -> Iterator[Any]:
        if isinstance(event, dict):
            if event["index"] == len(self._given):  # so none follows one that has failed
                yield from self._give(event["value"])
            return
        if isinstance(event, Restart):
            self._given = []
        elif _has_output(event):
            yield from self._give_the_rest(event)
        yield event

    def _give(self, item: object) -> list[Item]:
        with suppress(ValueError):
            if self._build:
                typed = self._build(item)
                self._given.append((item, typed))
                return [Item(len(self._given) - 1, typed)]
        return []

    def _give_the_rest(self, result: Result[Any]) -> Iterator[Item | Restart]:
        items = _follow(result.to_dict()["parsed_output"], self._steps)
        if not isinstance(items, list | None):
            raise UsageError(f"the output has no list at {self._path!r}; name one with path=")
        given, final, side = self._given, items or [], 0
        if self.contract._typing:
            typed = list(_follow(result.output, self._names) or ())
            # A validator of the list, or of an object around it, may have changed the items.
            if self._shapes.met_validator or len(typed) != len(final):
                final, side = typed, 1
        else:
            typed = final
        if [each[side] for each in given] != final[: len(given)]:
            given = []
            yield Restart()
        for position in range(len(given), len(typed)):
            yield Item(position, typed[position])


def _has_output(event: object) -> bool:
    return isinstance(event, Result) and event._output_json is not None


def _follow(value: Any, steps: Sequence[Key]) -> Any:
    for step in map(str, steps):
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list | tuple):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
        else:
            value = getattr(value, step, None)
    return value


def read_on_thread(
    reader: Reader, events: Generator[Any, None, None]
) -> Generator[Any, None, None]:
    with closing(events):
        for event in events:
            yield from reader.read(event)


async def read_on_loop(
    reader: Reader, events: AsyncGenerator[Any, None]
) -> AsyncGenerator[Any, None]:
    async with aclosing(events):
        async for event in events:
            for shown in reader.read(event):
                yield shown
