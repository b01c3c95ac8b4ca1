"""data/contract.schema.json says what the loader does."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

import tenon as tn
from support import ROOT

SCHEMA = json.loads((ROOT / "data" / "contract.schema.json").read_text())
TOP = SCHEMA["properties"]
SCORED = {"confidence": "auto"}  # without which min_confidence does not load
# Each map of a contract: its schema, and a contract that holds given keys there.
PLACES = {
    "contract": (SCHEMA, lambda keys: keys),
    "policy": (TOP["policy"], lambda keys: {"policy": SCORED | keys}),
    "params": (SCHEMA["definitions"]["params"], lambda keys: {"params": keys}),
    "rule": (TOP["rules"]["items"], lambda keys: {"rules": [{"check": "true"} | keys]}),
    "example": (
        TOP["examples"]["items"],
        lambda keys: {"examples": [{"input": "a", "output": 1} | keys]},
    ),
    "model": (
        TOP["models"]["items"]["anyOf"][1],
        lambda keys: {"models": [{"model": "a/b"} | keys], "policy": SCORED},
    ),
    "test": (TOP["tests"]["items"], lambda keys: {"tests": [{"input": "a"} | keys]}),
}


def refusal(place, keys):
    """The loader's message, or None; the schema must agree on which."""
    document = {"schema": {"type": "integer"}} | PLACES[place][1](keys)
    try:
        tn.Contract(document)
        message = None
    except tn.ContractError as error:
        message = str(error)
    assert Draft7Validator(SCHEMA).is_valid(document) == (message is None), (document, message)
    return message


@pytest.mark.parametrize("place", PLACES)
def test_the_keys_are_the_loaders(py, place):
    listed = re.split("; the keys are |; use ", refusal(place, {"zzzzzzzz": 1}))[1]
    assert set(re.split(", | or | and ", listed)) == set(PLACES[place][0]["properties"])


@pytest.mark.parametrize("place", PLACES)
def test_choices_and_bounds_are_the_loaders(py, place):
    for key, schema in PLACES[place][0]["properties"].items():
        good = [schema[word] for word in ("minimum", "maximum", "default") if word in schema]
        for value in good + schema.get("enum", []):
            assert refusal(place, {key: value}) is None
        for word, step in (("minimum", -1), ("maximum", 1)):
            if word in schema:
                assert refusal(place, {key: schema[word] + step})
        if "enum" in schema:
            offered = re.search(r"must be (.*), not", refusal(place, {key: "zzzzzzzz"}))[1]
            assert set(re.split(", | or ", offered)) == set(schema["enum"])


def test_the_defaults_are_the_loaders(py):
    """A contract's hash ignores a policy value only if it is the default."""
    policy = {key: s["default"] for key, s in TOP["policy"]["properties"].items() if "default" in s}
    plain, explicit = (
        tn.compile({"schema": {"type": "integer"}, "policy": keys}, model="openai/gpt-4.1")
        for keys in ({}, policy)
    )
    assert plain["contract_sha256"] == explicit["contract_sha256"]


def test_the_projects_contracts_meet_it():
    Draft7Validator.check_schema(SCHEMA)
    for path in [
        "data/starter.yaml",
        *(f"examples/{n}.yaml" for n in ("triage", "invoice", "approval")),
    ]:
        Draft7Validator(SCHEMA).validate(yaml.safe_load((ROOT / path).read_bytes()))
