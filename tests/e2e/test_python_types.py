"""The Python package, with Pydantic models and values as people write them."""

import dataclasses
import enum
import json
import math
import uuid
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    NaiveDatetime,
    computed_field,
    create_model,
    v1,
)

import tenon as tn


class Colour(enum.Enum):
    RED = "red"


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    barks: bool


class Tree(BaseModel):
    leaf_count: int = Field(3, alias="leafCount")
    branches: list["Tree"] = []


Pet = Annotated[Cat | Dog, Field(discriminator="kind")]


def holding(kind, default=...):
    return create_model("Box", it=(kind, default))


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        (datetime, '"2026-03-01T09:30:00"', datetime(2026, 3, 1, 9, 30)),
        (datetime, '"2026-03-01T09:30:00Z"', datetime(2026, 3, 1, 9, 30, tzinfo=timezone.utc)),
        (NaiveDatetime, '"2026-03-01T09:30:00"', datetime(2026, 3, 1, 9, 30)),
        (time | None, '"09:30"', time(9, 30)),
        (timedelta, '"PT1H5.5S"', timedelta(hours=1, seconds=5.5)),
        (Decimal, "19.99", Decimal("19.99")),
        (Decimal, '"0.12345678901234567890"', Decimal("0.12345678901234567890")),
        (Colour, '"red"', Colour.RED),
        (int, "9007199254740993.0", 9007199254740993),
        (int, "-1.5e30", -15 * 10**29),
        (float, "1e30", 1e30),
        (str, r'"\" 1e30"', '" 1e30'),
        (Pet, '{"kind": "dog", "barks": true}', Dog(barks=True)),
        (Tree, '{"leafCount": 1, "branches": [{}]}', Tree(leafCount=1, branches=[Tree()])),
    ],
)
def test_a_field_takes_what_its_type_does(py, provider, kind, written, value):
    provider.reply(f'{{"it": {written}}}')
    result = py.run(holding(kind), "Go.")
    assert (result.output.it, result.repair_count) == (value, 0)


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        (AwareDatetime, "2026-03-01T09:30:00"),
        (NaiveDatetime, "2026-03-01T09:30:00Z"),
        (datetime, "2026-02-31T09:30:00"),
        (time, "25:00"),
        (timedelta, "P"),
    ],
)
def test_and_no_more(py, provider, kind, written):
    provider.reply({"it": written})
    assert py.run(holding(kind), "Go.", check=False).status == "invalid"


def test_a_model_may_not_leave_out_the_tag_of_a_union(py):
    sent = tn.compile(holding(Pet), **py.target)["schema"]["properties"]["it"]["anyOf"]
    assert [member["properties"]["kind"]["type"] for member in sent] == ["string", "string"]


def test_what_json_cannot_say_of_a_type_is_left_out(py, provider):
    provider.reply({"it": None})
    assert py.run(holding(float, math.inf), "Go.").output.it == math.inf
    assert tn.validate(Annotated[int, {"unit": "kg"}], 1)


def test_a_fault_in_pydantic_reaches_the_caller(py, provider, monkeypatch):
    provider.reply({"kind": "cat"})
    monkeypatch.setattr("pydantic.TypeAdapter.validate_json", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        py.run(Cat, "Go.")


class Old(v1.BaseModel):
    n: int


@pytest.mark.parametrize(
    ("contract", "options", "raised", "said"),
    [
        (Old, {}, tn.ContractError, "Pydantic 1"),
        (type("Plain", (), {}), {}, tn.ContractError, "Plain"),
        (holding(Callable), {}, tn.ContractError, "Box has no JSON Schema"),
        (holding("Undefined"), {}, tn.ContractError, "Box"),
        ('{"type": "object"}', {}, tn.UsageError, "json.loads"),
        (Cat, {"rules": bool}, TypeError, "a list"),
        (Cat, {"api_key": ""}, tn.UsageError, "the API key is empty"),
        (Cat, {"model": None}, tn.UsageError, "model in code"),
    ],
)
def test_a_mistake_names_its_cause(py, contract, options, raised, said):
    with pytest.raises(raised, match=said):
        py.run(contract, "Go.", **options)


@dataclasses.dataclass
class Visit:
    day: date
    guest: uuid.UUID
    colours: set[Colour]


class Square(BaseModel):
    model_config = ConfigDict(extra="forbid")
    side: int

    @computed_field
    def area(self) -> int:
        return self.side**2


def test_everyday_values_may_be_passed(py, provider):
    visit = Visit(date(2026, 3, 1), uuid.UUID(int=1), {Colour.RED})
    assert tn.validate(Visit, visit) and tn.validate(Square, Square(side=2))
    provider.reply({"kind": "cat"})
    rule = {"name": "day", "check": 'context.day == "2026-03-01"'}
    contract = tn.Contract(Cat, prompt="On {{vars.day}}: {{input}}", rules=[rule])
    assert py.run(contract, "Go.", vars={"day": visit.day}, context=visit).ok
    assert "On 2026-03-01: Go." in json.dumps(provider.requests[0].body)
