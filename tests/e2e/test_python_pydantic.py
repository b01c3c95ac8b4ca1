"""Where tenon must agree with Pydantic, and the markers for `Annotated`."""

import dataclasses
import enum
import json
import re
import sqlite3
from collections import deque
from collections.abc import AsyncIterable, Iterable, Iterator
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, NewType
from unittest import mock

import pydantic
import pytest
from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Json,
    PlainSerializer,
    PlainValidator,
    RootModel,
    SecretStr,
    Tag,
    TypeAdapter,
    WrapValidator,
    create_model,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType, TypedDict

import tenon as tn


def holding(kind, default=...):
    return create_model("Box", it=(kind, default))


def capitalised(name):
    assert name.istitle(), "capitalise it"
    return name


class User(BaseModel):
    name: Annotated[str, AfterValidator(capitalised)]


class Team(BaseModel):
    users: Iterable[User]

    @model_validator(mode="after")
    def has_members(self):
        assert list(self.users)
        return self


class Club(BaseModel):
    users: Iterable[User]

    def __init__(self, **fields):
        super().__init__(**fields)


@pytest.mark.parametrize(
    ("kind", "wrap", "unwrap"),
    [
        *((lazy[User], list, lambda x: x) for lazy in (Iterable, Iterator, AsyncIterable)),
        (Team, lambda users: {"users": users}, lambda team: team.users),
        (list[Team], lambda users: [{"users": users}], lambda teams: teams[0].users),
        (Club, lambda users: {"users": users}, lambda club: club.users),
        (dict[str, Iterable[User]], lambda users: {"a": users}, lambda lists: lists["a"]),
    ],
)
def test_a_lazy_type_is_a_list(py, provider, kind, wrap, unwrap):
    provider.reply(json.dumps(wrap([{"name": "ada"}])), json.dumps(wrap([{"name": "Ada"}])))
    options = {"mode": "prompt", "rules": [lambda output: bool(list(unwrap(output)))]}
    result = py.run(kind, "Go.", **options)
    assert (unwrap(result.output), result.repair_count) == ([User(name="Ada")], 1)


TEXTS = [
    "Müller",
    "Mu\u0308ller",
    "हिन्दी",
    "李",
    "a_b",
    "a b",
    "a-b",
    "٣٤",
    "42",
    "é",
    "€",
    "xé",
    "",
]
PATTERNS = [r"^\w+$", r"^\W+$", r"^\d+$", r"^\D+$", r"^[\w-]+$", r"^[^\W\d_]+$", r"x\b", r"x\B"]


FOREIGN = ["(?x)^4 2$", r"^\pL+$", r"(?u)^\w+$", "^[a-z_&&[^x]]+$", re.compile("^4{,2}2$")]


@pytest.mark.parametrize("pattern", [*PATTERNS, *FOREIGN, re.compile("^MÜLLER$", re.I)])
@pytest.mark.filterwarnings("ignore:.*cannot carry")
def test_a_pattern_means_what_it_does_to_pydantic(pattern, tmp_path):
    kind = holding(Annotated[str, Field(pattern=pattern)])
    tn.Contract(kind).save(tmp_path / "box.yaml")
    for text in TEXTS:
        try:
            valid = bool(kind(it=text))
        except pydantic.ValidationError:
            valid = False
        assert tn.validate(kind, {"it": text}).valid == valid, text
        if pattern not in FOREIGN:
            assert tn.validate(tmp_path / "box.yaml", {"it": text}).valid == valid, text


def test_a_files_pattern_stays_ascii_beside_one_that_is_marked():
    plain = {"type": "string", "pattern": r"^\w+$"}
    schema = {"properties": {"a": plain | {"x-tenon-unicode": True}, "b": plain}}
    assert [e.path for e in tn.validate(schema, {"a": "ü", "b": "ü"}).errors] == ["/b"]


@pytest.mark.parametrize("model", ["openai/gpt-4.1", "ollama/m"])
def test_a_provider_is_not_asked_to_hold_a_word_to_ascii(model):
    word, digits = (Annotated[str, Field(pattern=p)] for p in (r"^\w+$", r"^\d+$"))
    kind = create_model("Box", word=(word, ...), digits=(digits, ...), by=(dict[word, int], ...))
    sent = json.dumps(tn.compile(kind, model=model)["schema"])
    assert sent.count('"pattern"') == 1 and "x-tenon" not in sent


class Order(BaseModel):
    priority: str = "normal"
    tags: list[str] = Field(default_factory=list)
    code: str | None = Field(None, pattern=r"^\w\d$")


def test_the_keys_of_a_dict_are_checked_as_unicode_too():
    kind = dict[Annotated[str, Field(pattern=r"^\w+$")], int]
    assert tn.validate(kind, {"ü": "x"}).errors[0].code == "type_mismatch"


def test_the_marks_leave_the_hash_as_the_first_release_had_it():
    assert tn.Contract(Order).sha256 == tn.Contract(Order.model_json_schema()).sha256


def ruled(kind, check):
    return tn.Contract(kind, rules=[{"check": check}])


class Priced(BaseModel, populate_by_name=True):
    unit_price: int = Field(alias="unitPrice")


ANY_CASE = Annotated[str, Field(pattern=re.compile(r"^a\w$", re.I | re.M))]
CHOSEN = Annotated[
    Annotated[Order, Tag("a")] | Annotated[Priced, Tag("b")], Discriminator(lambda _: "a")
]


@pytest.mark.parametrize(
    "kind",
    [ANY_CASE, dict[ANY_CASE, int], CHOSEN, Priced, Annotated[str, Field(pattern=r"^\[a&&$")]],
)
def test_so_does_each_change_that_makes_a_schema_agree_with_its_type(py, kind):
    box = holding(kind, Field(description="It."))
    check = "output.it.unitPrice > 0" if kind is Priced else "has(output.it)"
    assert ruled(box, check).sha256 == ruled(box.model_json_schema(), check).sha256


def test_the_first_releases_record_counts_for_a_marked_type(py, provider):
    provider.reply({"it": "ab"})
    box, keys = holding(ANY_CASE), {"name": "box", "tests": [{"input": "a"}, {"input": "b"}]}
    keys["policy"] = {"min_samples": 2}
    assert py.client.test(tn.Contract(box.model_json_schema(), **keys), **py.target).qualified
    provider.reply({"it": "AB"})
    assert py.run(tn.Contract(box, **keys), "Go.", qualified_only=True).output.it == "AB"


def test_a_duration_passes_lint_and_keeps_its_hash():
    box = create_model("Box", __config__={"extra": "forbid"}, it=(timedelta, ...))
    assert [found for found in tn.lint(box) if found.severity == "error"] == []
    released = box.model_json_schema()
    pattern = r"^-?P([0-9]+[YMWD])*(T([0-9]+(\.[0-9]+)?[HMS])+)?$"
    forms = [{"format": "duration", "type": "string"}, {"pattern": pattern, "type": "string"}]
    released["properties"]["it"] = {"anyOf": forms, "title": "It"}
    assert tn.Contract(box).sha256 == tn.Contract(released).sha256


@pytest.mark.parametrize("kind", [NewType("Count", int), TypeAliasType("Count", int)])
def test_another_name_for_a_type_is_a_contract(kind):
    assert tn.validate(kind, 1) and not tn.validate(kind, "a")


def test_an_instance_is_valid_without_the_fields_that_its_schema_hides():
    box = create_model("Box", __config__={"extra": "forbid"}, it=(SkipJsonSchema[int], 1))
    assert tn.validate(box, box())


@pytest.mark.parametrize("mode", ["schema", "tool", "json", "prompt"])
def test_no_mark_is_sent(mode):
    marked = holding(tuple[Decimal, timedelta, ANY_CASE])
    for contract in (Order, marked, tn.Contract(None, tools=[Order])):
        assert "x-tenon" not in json.dumps(
            tn.compile(contract, model="openai/gpt-4.1", mode=mode)["request"]
        )


def test_a_rule_reads_the_default_and_the_answer_stays_as_it_was(py, provider):
    provider.reply("{}")
    check = 'output.priority == "normal" && size(output.tags) == 0 && output.code == null'
    result = py.run(ruled(Order, check + " && !has(output.priority)"), "Go.", mode="prompt")
    assert (result.output, result.output_json) == (Order(), "{}")
    assert not tn.validate(ruled(Order, 'output.priority == "urgent"'), {})
    assert not tn.validate(ruled(Order.model_json_schema(), check), {})


def test_an_evaluation_scores_the_default_that_the_caller_would_get(py, provider):
    provider.reply("{}")
    rows = [{"input": "a", "expected": each} for each in (Order(), Order(priority="urgent"))]
    (entry,) = py.client.evaluate(Order, rows, mode="prompt", **py.target)
    priority = next(field for field in entry["fields"] if field["path"] == "/priority")
    assert (entry["right"], priority["wrong"], priority["missing"]) == (1, 1, 0)


def test_a_default_of_one_member_of_a_union_is_not_read_for_another():
    contract = ruled(Order | User, 'output.priority == "normal"')
    assert not tn.validate(contract, {"name": "Ada"})


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)
    unit_price: int = 1


class Quoted(Camel):
    shop_name: Annotated[str, tn.Evidence] = ""


def test_another_name_of_a_field_does_not_escape_a_rule_or_evidence(py, provider):
    contract = ruled(Camel, "output.unitPrice < 10")
    assert tn.validate(contract, {}) and not tn.validate(contract, {"unit_price": 99})
    assert not tn.validate(Quoted, {"shop_name": "Made up"}, input="Acme")
    provider.reply({"unitPrice": 2})
    assert py.run(contract, "Go.").output.unit_price == 2
    assert list(tn.compile(contract, **py.target)["schema"]["properties"]) == ["unitPrice"]


@pydantic.dataclasses.dataclass
class Point:
    x: int = Field(alias="X")


class Aliased(BaseModel):
    model_config = ConfigDict(extra="forbid")
    out: int = Field(serialization_alias="OUT")
    into: int = Field(validation_alias="IN")
    either: int = Field(validation_alias=AliasChoices("one", "two"))
    deep: int = Field(validation_alias=AliasPath("a", 0))
    hidden: int = Field(exclude=True)
    day: Annotated[date, PlainSerializer(lambda day: day.strftime("%d/%m"))]
    secret: SecretStr = Field(min_length=12)
    others: tuple[Path, Decimal, deque[int], Json[list[int]]]
    points: dict[int, list[Point]]


def test_an_instance_is_valid_whatever_its_aliases(py, provider):
    shared = {"out": 1, "IN": 2, "one": 3, "hidden": 5, "day": "2026-03-01", "secret": "s" * 12}
    shared |= {"others": ["a/b", "1.10", [1], "[2]"], "points": {"1": [{"X": 6}]}}
    instance = Aliased.model_validate(shared | {"a": [4]})
    assert tn.validate(Aliased, instance).errors == []
    assert tn.validate(RootModel[list[Aliased]], RootModel[list[Aliased]]([instance]))
    contract = tn.Contract(Aliased, examples=[{"input": "a", "output": instance}])
    provider.reply(shared | {"deep": 4})
    assert py.run(contract, "Go.", mode="prompt").output == instance
    with tn.testing.fake([instance]):
        assert tn.run(Aliased, "Go.").output == instance
    rows = [{"input": "b", "expected": instance}]
    assert py.client.evaluate(Aliased, rows, mode="prompt", **py.target)[0]["accuracy"] == 1


@dataclasses.dataclass
class Stay:
    nights: Annotated[timedelta, Field(alias="Nights")]
    then: "Stay | None" = None


def test_so_is_an_instance_of_a_plain_dataclass():
    assert tn.validate(Stay, Stay(timedelta(2), Stay(timedelta(1))))


def test_a_schema_admits_what_only_its_type_tells_apart():
    level = enum.IntEnum("Level", "LOW HIGH")
    assert tn.validate(dict[level, int], {"2": 1}) and not tn.validate(dict[level, int], {"3": 1})
    either = Annotated[Order, Tag("order")] | Annotated[Camel, Tag("camel")]
    assert tn.validate(Annotated[either, Discriminator(lambda _: "order")], {})


def test_lint_asks_nothing_that_a_type_cannot_give():
    rules = [found.rule for found in tn.lint(ruled(holding(Decimal, 1), "output.it > 0"))]
    assert "unbounded_string" not in rules


def money(value):
    return float(re.sub("[$,]", "", value)) if isinstance(value, str) else value


@pytest.mark.parametrize(
    "validator",
    [
        BeforeValidator(money, json_schema_input_type=float | str),
        WrapValidator(lambda v, then: then(money(v)), json_schema_input_type=float | str),
        PlainValidator(money),
    ],
)
def test_a_validator_gets_what_it_says_that_it_takes(py, provider, validator):
    provider.reply({"it": "$1,200.50"})
    result = py.run(holding(Annotated[float, validator]), "Go.", mode="prompt")
    assert (result.output.it, result.parsed_output) == (1200.5, {"it": "$1,200.50"})


def test_and_otherwise_only_what_passes_the_schema():
    kind = holding(Annotated[float, BeforeValidator(money)])
    assert tn.validate(kind, {"it": 3}) and not tn.validate(kind, {"it": "$3"})
    with tn.testing.fake(lambda _: {"it": "$3"}):
        for result in (tn.run(kind, "Go.", check=False), *tn.batch(kind, ["Go."])):
            with pytest.raises(tn.InvalidOutputError, match="before money.*json_schema_input_type"):
                result.raise_for_status()
        declared = BeforeValidator(money, json_schema_input_type=float | bool)
        with pytest.raises(tn.InvalidOutputError) as raised:
            tn.run(holding(Annotated[float, declared]), "Go.")
        assert "json_schema_input_type" not in str(raised.value)


def test_a_context_may_hold_anything_that_no_written_rule_reads(py, provider):
    provider.reply({"priority": "low"})
    seen = []
    rule = tn.Rule(lambda _, context: seen.append(context), takes_context=True)
    contract = ruled(Order, "output.priority == context.wanted")
    with closing(sqlite3.connect(":memory:")) as db:
        deps = dataclasses.make_dataclass("Deps", ["db", "wanted"])(db, "low")
        for context in ({"db": db, "wanted": "low"}, deps, {"db": mock.Mock(), "wanted": "low"}):
            assert py.run(contract, "Go.", context=context, rules=[rule], mode="prompt").ok
            assert seen.pop() is context
        assert not tn.validate(contract, {}, context=deps)
        assert tn.validate(Order, {}, context=db)
        for check in ("!has(context.db)", '!("db" in context)'):
            with pytest.raises(TypeError, match="rules read a part of context"):
                tn.validate(ruled(Order, check), {}, context=deps)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("max_retries", "repair=N"),
        ("output_retries", "repair=N"),
        ("validation_context", "context="),
        ("system_prompt", "instructions="),
        ("max_tokens", "max_output_tokens="),
        ("tests", "tenon.Contract"),
    ],
)
def test_another_librarys_keyword_gets_ours(py, name, advice):
    with pytest.raises(TypeError, match=advice):
        py.run(Order, "Go.", **{name: 2})


FIELDS = {
    "seller": Annotated[str | None, tn.Evidence],
    "total": Annotated[Decimal, tn.Evidence, tn.Match(tolerance=0.05)],
    "items": Annotated[list[Annotated[str, tn.Evidence]], tn.Match("unordered")],
    "buyer": Annotated[User, tn.Evidence, tn.Match("ignore")],
    "clerk": User,
}


@pytest.mark.parametrize(
    "kind",
    [
        create_model("Receipt", **{name: (kind, ...) for name, kind in FIELDS.items()}),
        dataclasses.make_dataclass("Receipt", FIELDS.items()),
        TypedDict("Receipt", FIELDS),
    ],
)
def test_markers(py, provider, kind):
    text = "Acme sold Ada tea and jam for 9.50."
    answer = {"seller": "Acme", "total": 9.5, "items": ["tea", "jam"]}
    answer |= {"buyer": {"name": "Ada"}, "clerk": {"name": "Bob"}}
    provider.reply(answer)
    found = [place.match for place in py.run(kind, text).evidence]
    assert found == ["Acme", "9.50", "tea", "jam", "Ada"]
    assert (
        tn.validate(kind, answer | {"seller": "Zed"}, input=text).errors[0].code == "not_in_input"
    )
    label = {"total": 9.53, "items": ["jam", "tea"], "buyer": {"name": "Eve"}}
    rows = [{"input": text, "expected": each} for each in (label, {"total": 9.6})]
    assert py.client.evaluate(kind, rows, **py.target)[0]["right"] == 1


def test_a_marker_is_never_ignored_or_applied_by_mistake():
    assert "x-tenon" not in json.dumps(TypeAdapter(list[tn.Evidence]).json_schema())
    assert "x-tenon" not in json.dumps(holding(tuple[tn.Evidence, tn.Evidence]).model_json_schema())
    for marked in ([tn.Evidence, PlainValidator(str)], [tn.Evidence, AfterValidator(str)]):
        assert not tn.validate(holding(Annotated[(str, *marked)]), {"it": "Zed"}, input="Acme")
    for arguments in (["fuzzy"], [], ["exact", 1], [0.1]):
        with pytest.raises(ValueError, match="Match takes"):
            tn.Match(*arguments)
    with pytest.raises(tn.ContractError, match="is for a list"):
        tn.Contract(holding(Annotated[int, tn.Match("unordered")]))
