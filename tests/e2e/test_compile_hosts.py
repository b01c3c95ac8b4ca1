"""Schemas that one host rejects or cannot see, though they are within its documented subset."""

import json
from enum import Enum

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from support.asker import closed
from support.lowering import nodes

STRING = {"type": "string"}
Month = Enum(
    "Month",
    {name: name for name in ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep"]},
)


class Stop(BaseModel):
    """A station."""

    name: str


class Trip(BaseModel):
    leaves: Month | None = None
    returns: Month | None = None
    start: Stop = Field(description="Boarding")
    end: Stop


class Tree(BaseModel):
    stop: Stop
    branches: list["Tree"]


@pytest.fixture
def sent(tenon):
    def run(schema, model, mode):
        path = tenon.write("thing.json", schema)
        done = tenon("compile", path, "--model", model, "--mode", mode, "--json", expect=0)
        return done.json()["schema"]

    return run


INLINING = pytest.mark.parametrize(
    ("model", "mode"),
    [
        ("groq/openai/gpt-oss-20b", "schema"),
        ("groq/openai/gpt-oss-20b", "tool"),
        ("openrouter/openai/gpt-oss-120b", "tool"),
    ],
)


@INLINING
def test_definitions_are_written_in_place(sent, model, mode):
    schema = sent(Trip.model_json_schema(), model, mode)
    assert "$ref" not in json.dumps(schema) and "$defs" not in schema
    fields = schema["properties"]
    assert "sep" in fields["returns"]["anyOf"][0]["enum"]
    assert "Boarding" in fields["start"]["description"]
    assert "name" in fields["end"]["properties"]


@INLINING
def test_only_recursion_keeps_a_reference(sent, model, mode):
    schema = sent(Tree.model_json_schema(), model, mode)
    [definition] = schema["$defs"].values()
    assert "name" in definition["properties"]["stop"]["properties"]


@INLINING
def test_definitions_that_would_multiply_stay_definitions(sent, model, mode):
    steps = {
        f"d{n}": closed(**dict.fromkeys("ab", {"$ref": f"#/$defs/d{n + 1}"})) for n in range(40)
    }
    schema = sent(
        closed(top={"$ref": "#/$defs/d0"}) | {"$defs": steps | {"d40": STRING}}, model, mode
    )
    assert "$defs" in schema and len(json.dumps(schema)) < 1_000_000


def test_keywords_beside_an_inlined_reference_still_apply(sent):
    count = {"$ref": "#/$defs/count", "maximum": 9, "allOf": [{"multipleOf": 2}]}
    written = closed(n=count) | {"$defs": {"count": {"type": "integer", "minimum": 3}}}
    judge = Draft202012Validator(sent(written, "groq/openai/gpt-oss-20b", "tool"))
    assert [n for n in range(12) if judge.is_valid({"n": n})] == [4, 6, 8]


def pets(*order):
    def pet(kind):
        fields = {"name": STRING, "kind": {"const": kind}, "note": STRING}
        return closed(**{key: fields[key] for key in order})

    return closed(pet={"anyOf": [pet("cat"), pet("dog"), {"type": "null"}]})


def first_keys(schema):
    [union] = [node["anyOf"] for node in nodes(schema) if "anyOf" in node]
    return [next(iter(branch["properties"])) for branch in union if "properties" in branch]


@pytest.mark.parametrize("model", ["openai/m", "openai-responses/m", "azure/m"])
def test_objects_of_a_union_start_with_different_keys_or_with_a_tag(sent, model):
    assert first_keys(sent(pets("name", "kind"), model, "schema")) == ["option_1", "option_2"]
    assert first_keys(sent(pets("kind", "name"), model, "schema")) == ["kind", "kind"]


def test_other_providers_get_such_a_union_as_it_is(sent):
    assert first_keys(sent(pets("name", "kind"), "anthropic/m", "schema")) == ["name", "name"]


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_the_answer_comes_back_in_the_schemas_order(ask, flags):
    dog = {"name": "Rex", "kind": "dog", "note": "Loud."}
    result = ask(
        {"pet": {"option_2": dog}},
        schema=pets(*dog),
        models=["openai/m"],
        mode="schema",
        flags=flags,
    )
    assert list(result["parsed_output"]["pet"].items()) == list(dog.items())
    assert result["repair_count"] == 0


@pytest.mark.parametrize("model", ["groq/m", "deepseek/m"])
def test_a_loose_tool_describes_the_patterns_that_a_host_may_refuse(sent, model):
    ahead = "^(?!x)[a-z]+$"
    written = closed(
        code={"type": "string", "pattern": "^[a-z]+$"},
        mail={"$ref": "#/$defs/mail", "description": "The sender"},
        tags={"patternProperties": {ahead: STRING}, "additionalProperties": False},
    )
    schema = sent(written | {"$defs": {"mail": STRING | {"pattern": ahead}}}, model, "tool")
    assert [node["pattern"] for node in nodes(schema) if "pattern" in node] == ["^[a-z]+$"]
    assert sum(ahead in node.get("description", "") for node in nodes(schema)) == 2
    assert list(schema["properties"]["tags"]) == ["description"]


@pytest.mark.parametrize(
    ("pattern", "text", "exit_code"),
    [
        (r"^[\U0001F330-\U0001F37F]\U000000e9$", "\U0001f34bé", 0),
        (r"^[\U0001F330-\U0001F37F]$", "U", 1),
        (r"\U00110000", "", 2),
        (r"\U1F330", "", 2),
    ],
)
def test_pythons_long_unicode_escape_is_read(tenon, pattern, text, exit_code):
    schema = tenon.write("icon.json", {"pattern": pattern})
    tenon("validate", schema, stdin=json.dumps(text), expect=exit_code)
