"""tenon and Python's jsonschema agree on random schemas and on mutations of their valid values.

Fractions are multiples of a quarter and patterns are plain, since the reference uses floats and
Python's own regular expressions.
"""

import json
import random
from collections import Counter

import jsonschema
import pytest

REFERENCES = {
    "4": jsonschema.Draft4Validator,
    "6": jsonschema.Draft6Validator,
    "7": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
    "2020-12": jsonschema.Draft202012Validator,
}
KEYS = ["a", "b", "ab", "c/~", "é"]
SCALARS = [None, True, False, 0, 1, 2, -1, 3, 0.5, 2.25, 10**20, "", "a", "ab", "bca", "😀é"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[ab]*$", "^..$", "a|é"]
SCHEMAS = 150  # for each draft
VALUES = 12  # for each schema, before mutation


def random_value(rng, depth=3):
    kind = rng.random() if depth else 1
    if kind < 0.25:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind < 0.55:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice(SCALARS)


def mutated(rng, value):
    """`value` with one part replaced, dropped, repeated or added."""
    if not value or not isinstance(value, list | dict) or rng.random() < 0.1:
        return random_value(rng, 1)
    copy = value.copy()
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    match rng.randrange(4):
        case 0:
            del copy[place]
        case 1 if isinstance(copy, list):
            copy.append(value[place])
        case 1:
            copy[rng.choice(KEYS)] = value[place]
        case _:
            copy[place] = mutated(rng, value[place])
    return copy


def keyword_makers(rng, draft, same, child):
    """Each keyword of `draft` with a way to draw its value. `same` draws a subschema for the same
    value, and `child` one for a part of it."""

    def some(choices):
        return rng.sample(choices, rng.randint(1, 2))

    def several(draw):
        return [draw() for _ in range(rng.randint(1, 3))]

    def count():
        return rng.randrange(4)

    def bound():
        return rng.choice([-1, 0, 0.5, 1, 2, 10**20])

    counts = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
    makers = {
        "type": lambda: some(TYPES),
        "enum": lambda: [*rng.sample(SCALARS, rng.choice([2, 9])), [random_value(rng, 1)]],
        "minimum": bound,
        "maximum": bound,
        "multipleOf": lambda: rng.choice([2, 0.5, 0.25]),
        "pattern": lambda: rng.choice(PATTERNS),
        "items": child,
        "uniqueItems": lambda: True,
        "required": lambda: some(KEYS),
        "properties": lambda: {key: child() for key in some(KEYS)},
        "patternProperties": lambda: {pattern: child() for pattern in some(PATTERNS)},
        "additionalProperties": lambda: rng.choice([False, child()]),
        "not": same,
        **dict.fromkeys(counts, count),
        **dict.fromkeys(["allOf", "anyOf", "oneOf"], lambda: several(same)),
    }
    if draft != "4":
        makers |= {"const": lambda: random_value(rng, 1), "contains": child, "propertyNames": child}
        makers |= {"exclusiveMinimum": bound, "exclusiveMaximum": bound}
    if draft not in ("4", "6"):
        makers |= dict.fromkeys(["if", "then", "else"], same)
    if draft in ("4", "6", "7"):
        makers["dependencies"] = lambda: {k: rng.choice([some(KEYS), same()]) for k in some(KEYS)}
    else:
        makers["dependentRequired"] = lambda: {key: some(KEYS) for key in some(KEYS)}
        makers["dependentSchemas"] = lambda: {key: same() for key in some(KEYS)}
        makers |= {"minContains": count, "maxContains": count}
    if draft == "2020-12":
        makers["prefixItems"] = lambda: several(child)
        rest = ["unevaluatedItems", "unevaluatedProperties"]
        makers |= dict.fromkeys(rest, lambda: rng.choice([False, child()]))
    else:
        makers |= {"items": lambda: rng.choice([child(), several(child)]), "additionalItems": child}
    return makers


def random_schema(rng, draft, number):
    """It lives at /definitions/NUMBER, and refers to itself and to those before it."""

    def draw(depth, inside):
        targets = number + inside
        if targets and rng.random() < 0.1:
            return {"$ref": f"#/definitions/{rng.randrange(max(0, targets - 3), targets)}"}
        if depth == 0:
            return rng.choice([{}, {"type": rng.choice(TYPES)}, {"enum": rng.sample(SCALARS, 3)}])
        makers = keyword_makers(
            rng, draft, lambda: draw(depth - 1, inside), lambda: draw(depth - 1, True)
        )
        return {
            name: makers[name]() for name in rng.sample(list(makers), rng.randint(1, 2 * depth))
        }

    return draw(3, False)


def disagreements(tenon, draft, seed):
    """Runs many schemas in one process: a document {NUMBER: value} picks one of them."""
    rng = random.Random(f"{draft} {seed}")
    definitions = {str(number): random_schema(rng, draft, number) for number in range(SCHEMAS)}
    picks = {name: {"$ref": f"#/definitions/{name}"} for name in definitions}
    schema = {"definitions": definitions, "properties": picks}
    reference = REFERENCES[draft](schema)
    cases = []
    for name, pick in picks.items():
        is_valid = reference.evolve(schema=pick).is_valid
        values = [random_value(rng) for _ in range(VALUES)]
        values += [mutated(rng, value) for value in values if is_valid(value) for _ in range(2)]
        cases += [(name, value, is_valid(value)) for value in values]
    verdicts = Counter(valid for _, _, valid in cases)
    assert min(verdicts[True], verdicts[False]) > len(cases) / 4

    lines = "\n".join(json.dumps({name: value}) for name, value, _ in cases)
    options = ["--jsonl", "--json", "--draft", draft]
    said = tenon("validate", tenon.write("s.json", schema), *options, stdin=lines, expect=1).lines()
    return [
        (definitions[name], value, verdict["errors"])
        for (name, value, valid), verdict in zip(cases, said, strict=True)
        if verdict["valid"] != valid or bool(verdict["errors"]) == valid
    ]


@pytest.mark.parametrize("draft", REFERENCES)
def test_verdicts_agree_with_an_independent_validator(tenon, draft):
    assert disagreements(tenon, draft, seed=0) == []
