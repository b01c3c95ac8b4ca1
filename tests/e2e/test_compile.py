"""`tenon compile`, and replies to what it asks for."""

import json
import os
import subprocess
import sys

import pytest

from support import ROOT, Answer
from support.asker import closed, codes
from support.lowering import nodes

OPENAI = "openai/gpt-4.1"
ANTHROPIC = "anthropic/claude-haiku-5-5"
GEMINI = "gemini/gemini-3.5-flash-lite"
STRING = {"type": "string"}
INTEGER = {"type": "integer"}
OLDER_GEMINI = {
    "models": {GEMINI: {"schema_dialect": "gemini-openapi", "tool_dialect": "gemini-openapi"}}
}


@pytest.fixture
def compiled(tenon):
    def run(schema, model=OPENAI, *flags):
        path = tenon.write("thing.json", schema)
        return tenon("compile", path, "--model", model, "--json", *flags, expect=0).json()

    return run


def local(result):
    rows = result["constraints"]
    return {(row["path"], row["keyword"]) for row in rows if row["enforced_by"] == "local"}


def flags(count, required=None):
    return closed(required, **{f"flag{n}": {"type": "boolean"} for n in range(count)})


def test_a_reference_loses_its_siblings_but_not_their_words(compiled):
    stop = {"type": "object", "properties": {"name": STRING}, "required": ["name"]}
    schema = closed(
        start={"$ref": "#/$defs/stop", "description": "Boarding"},
        end={"$ref": "#/$defs/stop", "description": "Alighting"},
    )
    sent = compiled(schema | {"$defs": {"stop": stop}})["schema"]
    assert [len(node) for node in nodes(sent) if "$ref" in node] == [1, 1]
    assert [node["additionalProperties"] for node in nodes(sent) if "properties" in node] == [
        False
    ] * 2
    assert [use["description"] for use in sent["properties"].values()] == ["Boarding", "Alighting"]


def test_a_map_can_carry_entries(compiled, tenon):
    schema = closed(votes={"type": "object", "additionalProperties": INTEGER})
    assert compiled(schema, GEMINI)["schema"]["properties"] == schema["properties"]
    tenon.write(tenon.config, OLDER_GEMINI)
    for model in (OPENAI, ANTHROPIC, GEMINI):
        entry = compiled(schema, model)["schema"]["properties"]["votes"]["items"]
        assert entry["required"] == ["key", "value"]


def test_an_empty_object_is_sent_as_each_provider_takes_it(compiled, tenon, ask):
    schema = closed(options=closed())
    assert (
        compiled(schema, GEMINI, "--mode", "tool")["schema"]["properties"]["options"]["properties"]
        == {}
    )
    tenon.write(tenon.config, OLDER_GEMINI)
    sent = compiled(schema, GEMINI, "--mode", "tool")["schema"]
    assert sent["properties"]["options"] == {"type": "STRING", "enum": ["{}"]}
    result = ask(
        Answer({"options": "{}"}),
        schema=schema,
        models=[GEMINI],
        mode="tool",
        flags=["--no-recover"],
    )
    assert result["parsed_output"] == {"options": {}}


def test_a_nullable_object_keeps_its_properties(compiled, tenon):
    schema = closed(mentor=closed(name=STRING, years=INTEGER) | {"type": ["object", "null"]})
    shape, null = compiled(schema, GEMINI, "--mode", "tool")["schema"]["properties"]["mentor"][
        "anyOf"
    ]
    assert (shape["properties"], null) == ({"name": STRING, "years": INTEGER}, {"type": "null"})
    assert shape["required"] == ["name", "years"]
    tenon.write(tenon.config, OLDER_GEMINI)
    mentor = compiled(schema, GEMINI, "--mode", "tool")["schema"]["properties"]["mentor"]
    assert (mentor["nullable"], mentor["required"]) == (True, ["name", "years"])


def test_bounds_that_are_refused_are_described_and_checked_locally(compiled):
    schema = closed(
        floor=INTEGER | {"minimum": 2, "maximum": 9, "description": "Which floor"},
        keys={
            "type": "array",
            "items": STRING | {"minLength": 4, "maxLength": 8},
            "minItems": 3,
            "maxItems": 5,
        },
    )
    result = compiled(schema, ANTHROPIC)
    assert result["schema"]["properties"] == {
        "floor": INTEGER | {"description": "Which floor\n\nMust satisfy minimum: 2, maximum: 9"},
        "keys": {
            "type": "array",
            "description": "Must satisfy minItems: 3, maxItems: 5",
            "items": STRING | {"description": "Must satisfy minLength: 4, maxLength: 8"},
        },
    }
    assert local(result) == {
        ("/properties/floor", "minimum"),
        ("/properties/floor", "maximum"),
        ("/properties/keys", "minItems"),
        ("/properties/keys", "maxItems"),
        ("/properties/keys/items", "minLength"),
        ("/properties/keys/items", "maxLength"),
    }


def test_a_tagged_union_is_any_of_with_its_tags_first(compiled):
    options = [
        closed(by=STRING | {"const": "bus"}, line=INTEGER),
        closed(by=STRING | {"const": "foot"}),
    ]
    result = compiled(closed(leg={"oneOf": options}))
    assert json.dumps(result["schema"]["properties"]["leg"]) == json.dumps({"anyOf": options})
    assert not local(result)


def test_one_of_is_local_when_its_options_can_overlap(compiled):
    result = compiled(closed(n={"oneOf": [INTEGER | {"minimum": 5}, INTEGER | {"maximum": 9}]}))
    assert local(result) == {("/properties/n", "oneOf")}
    assert "exactly one" in result["schema"]["properties"]["n"]["description"]


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GEMINI, "ollama/test"])
def test_properties_keep_their_order(compiled, model):
    steps = {"type": "array", "items": closed(["also", "why"], why=STRING, also=STRING)}
    sent = compiled(
        closed(["answer", "steps", "bet"], steps=steps, answer=STRING, bet=INTEGER), model
    )["schema"]
    assert list(sent["properties"]) == ["steps", "answer", "bet"]
    assert list(sent["properties"]["steps"]["items"]["properties"]) == ["why", "also"]


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GEMINI])
def test_definitions_that_recurse_through_each_other_stay_small(compiled, model):
    room, door = {"$ref": "#/$defs/room"}, {"$ref": "#/$defs/door"}
    definitions = {
        "room": closed(
            doors={"type": "array", "items": door}, closets={"type": "array", "items": room}
        ),
        "door": closed(inside=room, outside=room),
    }
    result = compiled(closed(hall=room) | {"$defs": definitions}, model)
    sent = result["schema"]
    assert result["strict"] and len(json.dumps(sent)) < 8192
    targets = {node["$ref"] for node in nodes(sent) if "$ref" in node}
    assert targets == {f"#/$defs/{name}" for name in sent["$defs"]}
    notes = " ".join(row["note"] or "" for row in result["constraints"])
    assert ("recursion is cut" in notes) == (model == ANTHROPIC)
    assert ("recursive properties are sent as optional" in notes) == (model == GEMINI)


def test_compiling_for_one_provider_changes_nothing_for_the_next(tenon):
    path = tenon.write("s.json", closed(dock={"type": "object", "properties": {"bay": INTEGER}}))
    both = tenon("compile", path, "-m", GEMINI, "-m", OPENAI, "--mode", "tool", "--json", expect=0)
    alone = tenon("compile", path, "-m", OPENAI, "--mode", "tool", "--json", expect=0)
    assert both.stdout.splitlines()[1] == alone.stdout.strip()


def test_properties_may_be_named_like_keywords(compiled):
    names = ["title", "default", "additionalProperties", "$schema", "type", "enum", "$defs"]
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    sent = compiled(schema | closed(**dict.fromkeys(names, STRING)), GEMINI)["schema"]
    assert "$schema" not in sent
    assert list(sent["properties"]) == sent["required"] == names


def test_closing_an_open_object_is_reported(compiled):
    rows = compiled({"type": "object", "properties": {"a": STRING}})["constraints"]
    assert [(row["path"], row["keyword"]) for row in rows if row["narrowed"]] == [
        ("", "additionalProperties")
    ]


def test_auto_steps_down_past_a_limit_and_says_why(compiled):
    assert compiled(flags(40, required=[]), ANTHROPIC)["strict"]
    result = compiled(flags(41, required=[]), ANTHROPIC)
    assert (result["mode"], result["strict"]) == ("tool", False)
    assert codes(result["warnings"]) == ["mode_stepped_down", "schema_not_enforced"]
    assert "25 optional properties (the limit is 24)" in result["warnings"][0]["message"]
    assert len(local(result)) == len(result["constraints"])


def test_a_named_mode_is_obeyed_past_a_limit(compiled, ask):
    result = compiled(closed(n={"enum": list(range(1001))}), OPENAI, "--mode", "schema")
    assert (result["mode"], result["strict"]) == ("schema", False)
    assert codes(result["warnings"]) == ["schema_not_enforced"]
    reply = Answer({"value": '{"flag7": true}'})
    result = ask(reply, schema=flags(41, required=[]), models=[ANTHROPIC], mode="schema")
    assert (result["mode"], result["parsed_output"]) == ("schema", {"flag7": True})


def test_padding_makes_room_for_the_grammar_and_stays_out_of_the_prompt(compiled):
    assert "$comment" not in compiled(flags(20, required=[]), "ollama/test")["schema"]
    request = compiled(flags(400, required=[]), "ollama/test")["request"]
    assert "$comment" in request["format"]
    assert "$comment" not in request["messages"][0]["content"]
    result = compiled(flags(9000, required=[]), "ollama/test")
    assert (result["mode"], codes(result["warnings"])) == ("json", ["mode_stepped_down"])


def test_a_mode_that_the_provider_lacks_is_refused(tenon):
    path = tenon.write("s.json", flags(1))
    done = tenon("compile", path, "-m", ANTHROPIC, "--mode", "json", expect=2)
    assert "has no json mode; use one of: auto, schema, tool, prompt" in done.stderr


def test_the_prompt_modes_show_the_schema_as_written(compiled):
    schema = {"type": "array", "items": {"oneOf": [STRING, INTEGER]}, "x-note": 1}
    for mode in ("json", "prompt"):
        result = compiled(schema, OPENAI, "--mode", mode)
        assert (result["schema"], result["strict"]) == (schema, False)
        assert len(local(result)) == len(result["constraints"]) == 5


def test_a_schema_in_several_files_is_sent_whole(tenon):
    tenon.write("size.json", INTEGER | {"multipleOf": 7})
    path = tenon.write("s.json", closed(size={"$ref": "size.json"}))
    for mode in ("schema", "prompt"):
        result = tenon("compile", path, "-m", OPENAI, "--mode", mode, "--json", expect=0).json()
        assert "size.json" not in json.dumps(result["schema"])
        assert '"multipleOf": 7' in json.dumps(result["schema"])
        assert result["constraints"][-1]["path"].endswith("size.json#")


def test_the_request_is_the_one_that_run_sends(tenon, provider):
    example = {"input": "Rex", "output": {"name": "Rex"}}
    schema = closed(["name"], name=STRING, age=INTEGER)
    path = tenon.write("pet.json", {"schema": schema, "examples": [example], "models": [OPENAI]})
    options = ["--text", "Tom, 3", "--param", "temperature=0", "--json"]
    shown = tenon("compile", path, *options, expect=0).json()
    provider.reply(Answer({"name": "Tom", "age": None}))
    result = tenon("run", path, *options, "--base-url", provider.url, expect=0).json()
    assert result["parsed_output"] == {"name": "Tom"}
    assert shown["request"]["messages"][2]["content"] == '{"name":"Rex","age":null}'
    for key in ("compiler_version", "adapter_version", "contract_sha256", "request_sha256"):
        assert shown[key] == result[key]


def test_a_repeated_map_key_is_repaired_and_never_guessed(ask):
    schema = {"type": "object", "additionalProperties": INTEGER}
    entries = [{"key": "a", "value": 1}, {"key": "a", "value": 2}]
    asked = {"schema": schema, "models": [OPENAI], "mode": "schema"}
    result = ask(Answer({"value": entries}), flags=["--repair", "0"], **asked)
    assert [(error["code"], error["path"]) for error in result["errors"]] == [
        ("duplicate_key", "/a")
    ]
    result = ask(Answer({"value": entries}), Answer({"value": entries[1:]}), **asked)
    assert (result["parsed_output"], result["repair_count"]) == ({"a": 2}, 1)


def test_the_table_is_for_people(tenon):
    path = tenon.write(
        "s.json",
        {"schema": closed(**{"a\x1b[2J": STRING | {"maxLength": 5}}), "prompt": "{{vars.x}}"},
    )
    done = tenon("compile", path, "--model", ANTHROPIC, expect=0)
    lines = done.stdout.splitlines()
    assert lines[0] == "POST /v1/messages"
    assert "{{vars.x}}" in done.stdout and "\x1b" not in done.stdout
    assert lines[-3].split()[1:] == ["maxLength", "local"]
    assert "schema mode, strict: the provider enforces 5 of 6 constraints" in lines[-1]


def test_it_needs_a_model_and_no_key(tenon):
    tenon.drop_keys()
    path = tenon.write("s.json", flags(1))
    assert "--model" in tenon("compile", path, expect=2).stderr
    assert (
        tenon("compile", path, "--json", env={"TENON_MODEL": GEMINI}, expect=0).json()["provider"]
        == "gemini"
    )


def test_real_schemas_conform(tenon, shared):
    """Its 1,268 runs use the optimised build; the properties' tests sanitize the same schemas."""
    release = ROOT / "build" / "tenon"
    binary = release if release.exists() else tenon.binary
    command = [sys.executable, shared / "tools" / "conformance", "schemas"]
    done = subprocess.run(
        command, env=os.environ | {"TENON": str(binary)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("model", ["openai-compatible/m", "openrouter/a/b", "groq/other"])
def test_an_unknown_host_is_asked_to_enforce_but_not_counted_on(tenon, compiled, model):
    schema = closed(a={"anyOf": [{"type": "boolean"}, {"type": "null"}]})
    result = compiled(schema, model, "--mode", "schema")
    assert result["strict"]
    assert {row["enforced_by"] for row in result["constraints"]} == {"local"}
    known = compiled(schema, "mistral/m")
    assert {row["enforced_by"] for row in known["constraints"]} == {"provider"}
    linted = tenon("lint", "thing.json", "--model", "openai-compatible/m", "--json", expect=0)
    assert [finding["rule"] for finding in linted.json()["findings"]] == ["local_constraint"]
