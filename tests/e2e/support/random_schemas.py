"""Seeded schemas, small edits to them, and values, all drawn from so few parts that they meet."""

import copy

NAMES = ["a", "b", "ab", "c"]
STRINGS = ["", "a", "b", "ab", "abc", "bcbc"]
NUMBERS = [-1, 0, 1, 2, 3, 4, 6, 0.5, 1.5]
SCALARS = [None, True, False, *STRINGS, *NUMBERS]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "c"]
SAME_VALUE = ["not", "if", "then", "else"]
INNER_VALUE = ["items", "contains", "additionalProperties", "propertyNames"]
UNEVALUATED = ["unevaluatedItems", "unevaluatedProperties"]
COUNTS = [m + k for m in ("min", "max") for k in ("Length", "Items", "Properties", "Contains")]
BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
FAMILIES = [
    ["type", "enum", "const", "allOf", "anyOf", "oneOf", *SAME_VALUE],
    ["type", "multipleOf", *BOUNDS],
    ["type", "pattern", "minLength", "maxLength"],
    ["type", "items", "prefixItems", "contains", "uniqueItems", "unevaluatedItems"]
    + [count for count in COUNTS if count.endswith(("Items", "Contains"))],
    ["type", "properties", "required", "additionalProperties", "patternProperties"],
    ["properties", "propertyNames", "dependentRequired", "dependentSchemas", "minProperties",
     "maxProperties", "unevaluatedProperties", "allOf", "anyOf"],
]  # fmt: skip


def value(rng, depth=2):
    kind = rng.random() if depth else 0
    if kind < 0.4:
        return rng.choice(SCALARS)
    if kind < 0.65:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {name: value(rng, depth - 1) for name in rng.sample(NAMES, rng.randrange(4))}


def argument(rng, keyword, depth):
    def some(choices):
        return rng.sample(choices, rng.randint(1, 3))

    def inner():
        return {"$ref": "#"} if rng.random() < 0.1 else schema(rng, depth - 1)

    makers = [
        (["type"], lambda: some(TYPES)),
        (["enum"], lambda: some(SCALARS)),
        (["const"], lambda: value(rng, 1)),
        (BOUNDS, lambda: rng.choice(NUMBERS)),
        (["multipleOf"], lambda: rng.choice([0.5, 1, 2, 3])),
        (COUNTS, lambda: rng.randrange(4)),
        (["pattern"], lambda: rng.choice(PATTERNS)),
        (["uniqueItems"], lambda: True),
        (["required"], lambda: some(NAMES)[:2]),
        (["dependentRequired"], lambda: {rng.choice(NAMES): some(NAMES)}),
        (["dependentSchemas"], lambda: {rng.choice(NAMES): schema(rng, depth - 1)}),
        (["properties"], lambda: {name: inner() for name in some(NAMES)}),
        (["patternProperties"], lambda: {rng.choice(PATTERNS): inner()}),
        (["prefixItems"], lambda: [inner() for _ in range(rng.randint(1, 2))]),
        (["allOf", "anyOf", "oneOf"], lambda: [schema(rng, depth - 1) for _ in some(NAMES)]),
        (SAME_VALUE, lambda: schema(rng, depth - 1)),
        (INNER_VALUE + UNEVALUATED, lambda: rng.random() > 0.3 and inner()),
    ]
    return next(make for keywords, make in makers if keyword in keywords)()


def schema(rng, depth=3):
    if depth <= 0:
        return rng.choice([True, False, {"type": rng.choice(TYPES)}, {"const": value(rng, 0)}])
    keywords = rng.sample(rng.choice(FAMILIES), rng.randint(1, 3))
    return {keyword: argument(rng, keyword, depth) for keyword in keywords}


def subschemas(node):
    if not isinstance(node, dict) or "$ref" in node:
        return
    yield node
    for keyword, inner in node.items():
        if keyword in SAME_VALUE + INNER_VALUE + UNEVALUATED:
            yield from subschemas(inner)
        elif keyword in ("properties", "patternProperties", "dependentSchemas"):
            for child in inner.values():
                yield from subschemas(child)
        elif keyword in ("allOf", "anyOf", "oneOf", "prefixItems"):
            for child in inner:
                yield from subschemas(child)


def edited(rng, original):
    """A copy with a keyword or two removed, replaced or added."""
    result = copy.deepcopy(original)
    for _ in range(rng.randint(1, 2)):
        node = rng.choice(list(subschemas(result)))
        action = rng.random() if node else 1
        if action < 0.2:
            del node[rng.choice(list(node))]
        else:
            keyword = rng.choice(list(node) if action < 0.6 else rng.choice(FAMILIES))
            node[keyword] = argument(rng, keyword, 2)
    return result
