"""Contracts' schemas as clients get them and send them, and the typed client."""

import json
import os
import subprocess

import openapi_spec_validator
import pytest
from jsonschema import Draft202012Validator

from local_tools import Unavailable, node_packages
from support import ROOT
from support.gateway import PARIS, SCHEMA, add_key, contract

COMMON = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "definitions": {
        "a/b": {"type": "string", "maxLength": 5, "nullable": True},
        "address": {
            "type": "object",
            "description": "Where it is.",
            "additionalProperties": False,
            "required": ["zip"],
            "properties": {
                "zip": {"$ref": "#/definitions/a~1b", "maxLength": 1},
                "within": {"$ref": "#/definitions/address"},
                "point": {"type": "array", "items": [{"type": "number"}], "additionalItems": False},
            },
        },
    },
}
ADDRESS = {"$ref": "parts/common.json#/definitions/address"}
SPLIT = SCHEMA | {
    "required": ["city", "size", "address"],
    "properties": SCHEMA["properties"] | {"address": ADDRESS},
}
ANSWER = PARIS | {"address": {"zip": "75001"}}


def with_field(name, field):
    return SCHEMA | {"properties": SCHEMA["properties"] | {name: field}}


def test_a_schema_in_several_files_is_given_as_one(serve, provider, tenon):
    tenon.write("contracts/parts/common.json", COMMON)
    gateway = serve(contracts=[contract(schema=SPLIT)])
    given = gateway("/v1/models/place").json()["schema"]
    assert "common.json" not in json.dumps(given) and "Where it is." in json.dumps(given)
    for address, valid in [
        ({"zip": "75001"}, True),
        ({"zip": None, "within": {"zip": "1", "point": [1]}}, True),
        ({"zip": "750011"}, False),
        ({"zip": "1", "within": {}}, False),
        ({"zip": "1", "point": [1, 2]}, False),
    ]:
        value = PARIS | {"address": address}
        assert Draft202012Validator(given).is_valid(value) == valid
        tenon("validate", gateway.folder / "0.json", stdin=value, expect=0 if valid else 1)
    provider.reply(ANSWER)
    assert gateway.chat("place", given).answer == ANSWER
    assert gateway.chat("place", given | {"title": "Mine"}).answer == ANSWER
    assert gateway.chat(schema=given).answer == ANSWER


def test_a_schema_that_admits_all_the_contract_does_is_accepted(serve, provider):
    gateway = serve(contracts=[contract()])
    provider.reply(PARIS)
    for wider in (
        with_field("city", {"type": "string"}),
        with_field("size", {"type": ["string", "null"]}),
        with_field("note", {"type": "string"}),
        SCHEMA | {"required": ["city"], "additionalProperties": True},
    ):
        assert gateway.chat("place", wider).answer == PARIS
    provider.reply(PARIS | {"city": "x" * 21})
    assert gateway.chat("place", with_field("city", {"type": "string"})).status == 422


def test_a_mismatch_is_named(serve, provider):
    gateway = serve(contracts=[contract()])
    for narrower, words in [
        (with_field("size", {"enum": ["small"]}), '/size: can now be "large"'),
        (with_field("city", {"type": "integer"}), "/city: can now be a string"),
        (with_field("city", {"type": "string", "maxLength": 3}), "/city: maxLength"),
        (with_field("note", {}) | {"required": ["note"]}, "/note: is no longer required"),
        (SCHEMA | {"properties": {"city": {}}, "required": []}, "/size: is a new field"),
    ]:
        done = gateway.chat("place", narrower)
        assert done.refusal == (400, "schema_mismatch") and words in done.error["message"]
    assert not provider.requests


def test_the_document_has_only_the_callers_contracts(serve, tenon):
    pinned = add_key(tenon, "acme", "--contract", "place@1")
    every = add_key(tenon, "bolt", "--contract", "*")
    versions = [contract(), contract(version="2 β/x"), contract("merger")]
    gateway = serve("--default", "place@1", contracts=versions)

    def typed(key):
        done = gateway("/openapi.json", key=key)
        openapi_spec_validator.validate(done.json())
        assert ("merger" in done.text) == (key == every)
        runs = [path for path in done.json()["paths"] if path.endswith("/run")]
        return {path.split("/")[3] for path in runs} - {"{name}"}

    assert typed(None) == typed("wrong") == set()
    assert typed(pinned) == {"place", "place@1"}
    odd = "place@2%20%CE%B2%2Fx"
    assert typed(every) == {"place", "place@1", odd, "merger", "merger@1"}
    assert gateway.run(odd, every, input="").refusal == (400, "invalid_input")


@pytest.mark.external
def test_a_generated_typescript_client_is_typed_and_works(serve, provider, tenon, tmp_path):
    try:
        node, packages = node_packages("test", ROOT / "tests" / "node" / "package.json")
    except Unavailable as reason:
        pytest.skip(str(reason))

    def run(*args):
        env = {"PATH": os.environ["PATH"]}
        return subprocess.run([node, *args], cwd=tmp_path, env=env, capture_output=True, text=True)

    key = add_key(tenon, "acme", "--contract", "*")
    tenon.write("contracts/parts/common.json", COMMON)
    gateway = serve(contracts=[contract(schema=SPLIT, prompt="{{vars.who}}: {{input}}")])
    (tmp_path / "node_modules").symlink_to(packages / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "api.json").write_text(gateway("/openapi.json", key=key).text)
    generated = run("node_modules/.bin/openapi-typescript", "api.json", "-o", "api.d.ts")
    assert generated.returncode == 0, generated.stderr
    assert ": Record<string, never>" not in (tmp_path / "api.d.ts").read_text()

    right = (ROOT / "tests" / "node" / "typed_client.ts").read_text()
    sources = {
        "right.ts": right,
        "field.ts": right.replace("place.city", "place.town"),
        "nested.ts": right.replace("zip: string | null", "zip: string"),
        "unchecked.ts": right.replace('data.status !== "ok"', "data.cached"),
        "variable.ts": right.replace('who: "Ann"', ""),
    }
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    options = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext"]
    errors = run("node_modules/.bin/tsc", *options, *sources).stdout
    blamed = {line.split("(")[0] for line in errors.splitlines() if "error TS" in line}
    assert blamed == sources.keys() - {"right.ts"} and "'town' does not exist" in errors, errors

    provider.reply(ANSWER)
    call = (
        f"console.log(await (await import('./right.js')).describePlace('{gateway.url}', '{key}'))"
    )
    assert run("--input-type=module", "-e", call).stdout == "PARIS large 75001\n"
