"""What holds for every schema and dialect, with Python's jsonschema as the judge."""

import json
import os
import random

import pytest
from jsonschema import Draft202012Validator, FormatChecker, validators

from support import random_schemas
from support.instances import FORMATS, Guesser
from support.lowering import DIALECTS, SETTINGS, as_json_schema, lower_all

SEED = int(os.environ.get("TENON_SEED", "1"))
RANDOM_SCHEMAS = int(os.environ.get("TENON_RANDOM_SCHEMAS", "150"))
CHECKED_FORMATS = FormatChecker([*FORMATS, "regex"])


def judge(schema):
    kind = validators.validator_for(schema, default=Draft202012Validator)
    return kind(schema, format_checker=CHECKED_FORMATS)


def valid_among(schema, guesses, count):
    accepts = judge(schema).is_valid
    found = {}
    for guess in guesses:
        if json.dumps(guess) not in found and accepts(guess):
            found[json.dumps(guess)] = guess
        if len(found) == count:
            break
    return list(found.values())


def guessed(rng, schema, count, strays=0.0):
    guess = Guesser(rng, schema, strays)
    return valid_among(schema, (guess() for _ in range(12 * count)), count)


def canonical(value):
    """Equal for equal JSON values, and unlike == it tells true from 1."""
    match value:
        case dict():
            return {key: canonical(member) for key, member in value.items()}
        case list():
            return [canonical(item) for item in value]
    return isinstance(value, bool), value


def round_trips(jobs):
    """Check each value in each dialect. Gives how many went round, and how many were narrowed away."""
    done = narrowed = 0
    for job, results in zip(jobs, lower_all(jobs), strict=True):
        checked = []
        for dialect, result in results.items():
            where = f"{dialect}: {job['name']}"
            lowered = as_json_schema(dialect, result["schema"])
            for value, trip in zip(job["values"], result["values"], strict=True):
                if trip is None:
                    assert result["narrowed"], f"{where} cannot say {value}, and hides it"
                    narrowed += 1
                    continue
                assert canonical(trip["lifted"]) == canonical(value), where
                if (lowered, trip["sent"]) not in checked:
                    assert judge(lowered).is_valid(trip["sent"]), f"{where} refuses {trip['sent']}"
                    checked.append((lowered, trip["sent"]))
                done += 1
    return done, narrowed


def pointers(node, path=""):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    yield id(node), path
    for key, child in children:
        if isinstance(child, dict | list):
            yield from pointers(child, f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}")


def is_excused(error, places, local):
    """Whether the ledger calls the broken keyword local, or one that it depends on."""
    if error.validator is None:  # a schema that is false, which has no row
        return bool(local)
    keywords = {
        "contains": ["contains", "minContains", "maxContains"],
        "minContains": ["contains"],
        "maxContains": ["contains"],
        "minimum": ["minimum", "exclusiveMinimum"],
        "maximum": ["maximum", "exclusiveMaximum"],
    }.get(error.validator, [error.validator])
    return any(f"{places[id(error.schema)]}/{keyword}" in local for keyword in keywords) or any(
        is_excused(inner, places, local) for inner in error.context
    )


def check_ledger(rng, jobs, dialect):
    """A reply that fits the lowered schema breaks only constraints that the ledger calls local."""
    asked = []
    for job, results in zip(
        jobs, lower_all([{"schema": j["schema"]} for j in jobs], [dialect]), strict=True
    ):
        lowered = as_json_schema(dialect, results[dialect]["schema"])
        asked.append({"schema": job["schema"], "replies": guessed(rng, lowered, 2)})
    checked = 0
    for job, results in zip(jobs, lower_all(asked, [dialect]), strict=True):
        places = dict(pointers(job["schema"]))
        for reply in results[dialect]["replies"]:
            where = f"{dialect}: {job['name']} with {reply}"
            assert reply.get("error") != "ambiguous_union", where
            for error in (
                judge(job["schema"]).iter_errors(reply["lifted"]) if "lifted" in reply else []
            ):
                assert is_excused(error, places, results[dialect]["local"]), f"{where}: {error}"
            checked += "lifted" in reply
    return checked


@pytest.fixture(scope="module")
def real_schemas(shared):
    paths = sorted((shared / "data" / "schemas").glob("*/*.json"))
    return [{"name": path.stem, "schema": json.loads(path.read_text())} for path in paths]


def made_up_schemas(rng):
    schemas = (random_schemas.schema(rng) for _ in range(RANDOM_SCHEMAS))
    return [
        {"name": json.dumps(schema), "schema": schema} for schema in schemas if not loops(schema)
    ]


def loops(schema):
    """Whether it refers to its root without entering a value, which is no valid schema."""
    if not isinstance(schema, dict):
        return False
    inner = [schema.get(keyword) for keyword in random_schemas.SAME_VALUE]
    inner += [option for union in ("allOf", "anyOf", "oneOf") for option in schema.get(union, [])]
    return "$ref" in schema or any(
        map(loops, [*inner, *schema.get("dependentSchemas", {}).values()])
    )


def test_instances_of_real_schemas_go_round(real_schemas):
    rng = random.Random(SEED)
    jobs = [job | {"values": guessed(rng, job["schema"], 2, strays=0.02)} for job in real_schemas]
    covered = sum(bool(job["values"]) for job in jobs)
    done, narrowed = round_trips(jobs)
    print(f"{covered} of {len(jobs)} schemas, {done} round trips, {narrowed} narrowed away")
    assert covered >= 0.97 * len(jobs)
    assert narrowed < 0.1 * done


def test_instances_of_made_up_schemas_go_round():
    rng = random.Random(SEED)
    jobs = made_up_schemas(rng)
    for job in jobs:
        wild = (random_schemas.value(rng) for _ in range(10))
        job["values"] = guessed(rng, job["schema"], 2) + valid_among(job["schema"], wild, 2)
    done, narrowed = round_trips(jobs)
    assert done > narrowed > 0


@pytest.mark.parametrize("dialect", ["openai", "anthropic", "gemini", "gemini-openapi", "ollama"])
def test_the_ledger_claims_no_more_than_the_lowered_schema_enforces(dialect):
    rng = random.Random(SEED)
    assert check_ledger(rng, made_up_schemas(rng), dialect) > RANDOM_SCHEMAS / 2


def test_the_ledger_is_true_of_real_schemas(real_schemas):
    assert check_ledger(random.Random(SEED), real_schemas, "openai") > len(real_schemas)


def test_a_dialect_that_is_not_strict_enforces_nothing():
    loose = [name for name in DIALECTS if not SETTINGS[name].get("strict")]
    [results] = lower_all([{"schema": {"type": "object", "required": ["a"]}}], loose)
    assert loose
    assert all(result["local"] == ["/type", "/required"] for result in results.values())
