"""Typed streams: partial objects, and validated items."""

import asyncio
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import Enum
from threading import Event
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, RootModel, field_validator
from typing_extensions import TypedDict

import tenon as tn
from support import KEY, Answer, Raw
from tenon.testing import Outage, Truncated, fake

HARD = 'a "quote", \\ \n\té€😀 and the end'


class Unit(Enum):
    KILO = "kilogram"


class Line(BaseModel):
    name: str
    count: int = Field(ge=1)

    @field_validator("name")
    @classmethod
    def is_known(cls, name):
        assert name != "unknown", "name it"
        return name


@dataclass
class Place:
    city: str


class Remark(TypedDict):
    text: str


class Order(BaseModel):
    note: str = Field(alias="Note")
    due: date
    unit: Unit
    lines: list[Line] | None = None
    place: Place
    remarks: list[Remark] = []


LINES = [{"name": f"the line {n}", "count": n + 1} for n in range(3)]
ORDER = {
    "Note": HARD,
    "due": "2027-01-02",
    "unit": "kilogram",
    "lines": LINES,
    "place": {"city": "Reykjavík"},
    "remarks": [{"text": "by the door"}],
}


@pytest.fixture(params=["thread", "asyncio"])
def stream(request, py):
    async def collect(events):
        return [event async for event in events]

    def events_of(kind, *arguments, **options):
        options = py.target | options
        if request.param == "thread":
            return list(getattr(py.client, f"stream_{kind}")(*arguments, "Go.", **options))
        events = getattr(py.client, f"astream_{kind}")(*arguments, "Go.", **options)
        return asyncio.run(collect(events))

    return events_of


def values(events):
    return [event.value for event in events if isinstance(event, tn.Partial | tn.Item)]


def outline(events):
    names = {tn.Restart: "restart", tn.Result: "result"}
    return [names.get(type(event)) or event.position for event in events]


def prefixes(text):
    return [text[:n] for n in range(len(text) + 1)]


def distinct(items):
    return list(dict.fromkeys(item for item in items if item is not None))


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("model", ["openai/gpt-4.1", "anthropic/claude-haiku-5-5", "ollama/m"])
def test_strings_grow_at_any_depth(stream, provider, model, escaped):
    provider.reply(Answer(json.dumps(ORDER, ensure_ascii=escaped), piece=1))
    *events, result = stream("partial", Order, model=model)
    seen = values(reversed(events))[::-1]  # a partial is the same whenever it is read
    assert len(seen) == len(events) and all(type(order) is Order for order in seen)
    assert distinct(order.note for order in seen) == prefixes(HARD)
    assert distinct(order.due for order in seen) == [date(2027, 1, 2)]
    assert distinct(order.unit for order in seen) == [Unit.KILO]
    last_lines = [order.lines[2] for order in seen if len(order.lines or ()) == 3]
    assert distinct(line.name for line in last_lines) == prefixes("the line 2")
    assert distinct(order.place and order.place.city for order in seen) == prefixes("Reykjavík")
    remarks = (order.remarks[0]["text"] for order in seen if order.remarks)
    assert distinct(remarks) == prefixes("by the door")
    assert seen[0].model_fields_set == {"note"} and seen[-1] == result.output


def test_a_character_may_be_split_between_packets(stream, provider):
    deltas = [{"content": '["é€'}, {"content": '😀"]'}]
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    body = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)
    packets = (bytes([byte]) for byte in f"{body}data: [DONE]\n\n".encode())
    provider.reply(Raw(packets, content_type="text/event-stream"))
    seen = stream("partial", list[str], model="openai-compatible/m", mode="prompt")
    assert values(seen) == [["é€"], ["é€😀"]]


def test_a_lowered_answer_is_lifted(stream, provider):
    class Entry(BaseModel):
        title: str
        extra: str = "none"
        counts: dict[str, int]

    sent = {"title": "ab", "extra": None, "counts": [{"key": "k", "value": 1}]}

    def boxed(request):
        (box,) = request.body["response_format"]["json_schema"]["schema"]["properties"]
        return Answer({box: [sent, sent]}, piece=1)

    provider.reply(boxed)
    seen = list(filter(None, values(stream("partial", list[Entry]))))
    assert distinct(entries[0].title for entries in seen) == prefixes("ab")
    assert {json.dumps(entries[0].counts) for entries in seen} == {"null", '{"k": 1}'}
    assert values(stream("items", list[Entry])) == [Entry(title="ab", counts={"k": 1})] * 2


class Cat(BaseModel):
    kind: Literal["cat"]
    name: str


class Dog(BaseModel):
    kind: Literal["dog"]
    name: str
    friends: list["Dog"] = []


Pets = RootModel[list[Annotated[Cat | Dog, Field(discriminator="kind")]]]


def test_unions_roots_and_recursion(stream):
    pets = [{"kind": "dog", "name": "Rex", "friends": [{"kind": "dog", "name": "x" * 40}]}]
    with fake([pets, pets]):
        seen = [each.root[0] for each in values(stream("partial", Pets)) if each.root]
        assert values(stream("items", Pets)) == Pets.model_validate(pets).root
    assert all(type(pet) is Dog for pet in seen if pet.kind)
    friends = [pet.friends[0] for pet in seen if getattr(pet, "friends", None)]
    assert len(distinct(friend.name for friend in friends)) > 4


@pytest.mark.parametrize(
    "first, models",
    [
        ({"name": "the first try", "count": 0}, ["a/a"]),
        ({"name": "unknown", "count": 1}, ["a/a"]),
        (Truncated('{"name": "the first try'), ["a/a", "a/b"]),
    ],
)
def test_starting_over_is_seen(stream, first, models):
    with fake([first, LINES[0]]):
        events = stream("partial", Line, model=models)
    (at,) = [n for n, event in enumerate(events) if isinstance(event, tn.Restart)]
    assert values(events[:at])[-1].name in ("the first try", "unknown")
    assert all("the line 0".startswith(line.name or "") for line in values(events[at:]))
    assert values(events)[-1] == events[-1].output


def test_an_answer_that_cannot_be_followed_comes_whole(stream, provider):
    provider.reply(Answer(f"Here it is:\n{json.dumps(LINES)}"))
    options = {"mode": "prompt", "cache_seconds": 60}
    for _ in range(2):  # the second is from the cache
        assert values(stream("partial", list[Line], **options)) == [[Line(**n) for n in LINES]]
        assert outline(stream("items", list[Line], **options)) == [0, 1, 2, "result"]


@pytest.mark.parametrize("piece", [1, 1000])
def test_a_key_in_the_answer_is_never_shown(stream, provider, piece):
    provider.reply(Answer(["a", f"it is {KEY}", "b"], piece=piece))
    for kind in ("partial", "items"):
        *events, result = stream(kind, list[str], mode="prompt")
        assert not result.ok and KEY[:12] not in repr(events)


@pytest.mark.parametrize(
    "kind, path, reply",
    [
        (list[Line], "", LINES),
        (Iterable[Line], "", LINES),
        (Order, "/lines", ORDER),
        (dict[str, list[list[Line]]], "/a~1b/0", {"a/b": [LINES]}),
        (Order.model_json_schema(), "/lines", ORDER),
    ],
)
def test_items_come_before_the_reply_ends(py, provider, kind, path, reply):
    text, seen = json.dumps(reply), Event()
    provider.reply(Answer(text, piece=text.index("the line 2"), gate=seen))
    events = py.client.stream_items(kind, "Go.", path=path, mode="json", **py.target)
    first = [next(events), next(events)]
    seen.set()
    expected = LINES if isinstance(kind, dict) else [Line(**line) for line in LINES]
    assert values([*first, *events]) == expected


@pytest.mark.parametrize("bad", [{"name": "x", "count": 0}, {"name": "unknown", "count": 1}, {}])
@pytest.mark.parametrize("repair", [0, 1])
def test_no_item_follows_one_that_fails(stream, bad, repair):
    with fake([[LINES[0], bad, LINES[2]], Outage(), LINES]):
        events = stream("items", list[Line], repair=repair)
    assert outline(events) == ([0, "restart", 0, 1, 2, "result"] if repair else [0, "result"])
    assert events[-1].ok == bool(repair)


LIST_OF = {"type": "array", "items": {"type": "integer"}}
SMALL = {"items": {"maximum": 1}}


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [LIST_OF, SMALL]},
        {"anyOf": [{"type": "array", **SMALL}, {"type": "null"}]},
        {"anyOf": [{"type": "array", **SMALL}, {"type": "array", "items": {"type": "string"}}]},
        {**LIST_OF, "if": {"minItems": 3}, "then": SMALL},
        {"type": "array", "unevaluatedItems": {"maximum": 1}},
    ],
)
def test_an_item_passes_every_schema_that_binds_it(stream, schema):
    with fake([[1, 7, 1], [1, 1]]):
        assert 7 not in values(stream("items", schema, repair=0))
        assert outline(stream("items", schema)) == [0, 1, "result"]


def test_a_recovered_item_is_given_once_it_is_valid(stream):
    with fake(['[1, "2", 3]']):
        events = stream("items", LIST_OF)
    assert outline(events)[-4:] == [0, 1, 2, "result"] and values(events)[-3:] == [1, 2, 3]


def test_items_that_are_valid_only_in_their_parent(stream):
    class Days(BaseModel):
        days: list[date]

        @field_validator("days", mode="before")
        @classmethod
        def leaps(cls, days):
            return [date(2028, 2, 29) for _ in days]

    with fake([{"days": ["2027-01-01"]}, [LINES[0]]]):
        assert values(stream("items", Days, path="/days"))[-1] == date(2028, 2, 29)
        assert values(stream("items", list[Cat] | list[Line])) == [Line(**LINES[0])]


def test_a_wrong_path_is_named(stream):
    with fake([{"a": 1}]) as model:
        for kind, path in [(Order, ""), (Order, "/line"), (Order, "/due"), (Order, "lines")]:
            with pytest.raises(tn.UsageError, match="path"):
                stream("items", kind, path=path)
        assert not model.requests
        with pytest.raises(tn.UsageError, match="no list at '/a'"):
            stream("items", {"type": "object"}, path="/a")


def test_finished_parts_are_built_once(stream):
    with fake([LINES]):
        *growing, _ = values(stream("partial", list[Line]))
    assert len({id(lines[0]) for lines in growing if len(lines) > 1}) == 1
