"""Seeded guesses at an instance of a schema. Many are invalid: a validator picks among them."""

import math
import string
from urllib.parse import unquote

try:
    from re import _parser as regex_parser
except ImportError:  # before Python 3.11
    import sre_parse as regex_parser

FORMATS = {
    "date-time": "2031-04-05T06:07:08Z",
    "date": "2031-04-05",
    "time": "06:07:08Z",
    "duration": "P3D",
    "email": "kim@example.org",
    "hostname": "example.org",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.org/a",
    "uri-reference": "/a",
    "json-pointer": "/a",
    "uuid": "5b0e6a1c-8f0e-4c57-9a55-0d6f1c2b3a49",
}
WORDS = ["fern", "null", "12", '{"a": 1}', 'say "hi"\n', "é\\", "key"]
ANYTHING = [None, True, 7, 1.5, "7", "text", [], [1, None], {}, {"key": "a", "value": None}]
CATEGORIES = {"DIGIT": "047", "WORD": "a_9", "SPACE": " ", "NOT_SPACE": "x", "NOT_DIGIT": "x"}
TYPE_OF_KEYWORD = {
    "properties": "object",
    "required": "object",
    "patternProperties": "object",
    "additionalProperties": "object",
    "items": "array",
    "prefixItems": "array",
    "pattern": "string",
    "maxLength": "string",
    "minLength": "string",
    "minimum": "number",
    "maximum": "number",
}


def class_members(parts):
    members = ""
    for kind, argument in parts:
        if kind.name == "LITERAL":
            members += chr(argument)
        elif kind.name == "RANGE":
            members += chr(argument[0]) + chr(argument[1])
        elif kind.name == "CATEGORY":
            members += CATEGORIES.get(argument.name.removeprefix("CATEGORY_"), "-")
    if parts[0][0].name == "NEGATE":
        return [letter for letter in string.ascii_letters + "#" if letter not in members]
    return members


def matching(rng, parts):
    text = ""
    for kind, argument in parts:
        match kind.name:
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += "q"
            case "IN":
                text += rng.choice(class_members(argument))
            case "BRANCH":
                text += matching(rng, rng.choice(argument[1]))
            case "SUBPATTERN":
                text += matching(rng, argument[3])
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = argument
                for _ in range(rng.randint(least, min(most, least + 3))):
                    text += matching(rng, inner)
    return text


class Guesser:
    def __init__(self, rng, root, strays=0.0):
        """`strays` is the chance that an object gets a key which its schema does not describe."""
        self.rng = rng
        self.root = root
        self.strays = strays
        self.room = 0

    def __call__(self):
        self.room = self.rng.choice([5, 25, 100])
        return self.value(self.root, 0)

    def resolve(self, ref):
        node = self.root
        try:
            for step in unquote(ref).partition("#")[2].split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, ValueError):
            return {}
        return node

    def flatten(self, node, depth=0):
        """The node merged with what it refers to, and with one option of each union."""
        if not isinstance(node, dict) or depth > 20:
            return {}
        parts = [self.resolve(node["$ref"])] if "$ref" in node else []
        parts += node.get("allOf", [])
        parts += [self.rng.choice(node[union]) for union in ("anyOf", "oneOf") if node.get(union)]
        merged = dict(node)
        for part in (self.flatten(part, depth + 1) for part in parts):
            own, other = merged.get("properties", {}), part.get("properties", {})
            both = {name: {"allOf": [own[name], other[name]]} for name in own if name in other}
            required = [*merged.get("required", []), *part.get("required", [])]
            merged = merged | part
            if own or other:
                merged["properties"] = own | other | both
            if required:
                merged["required"] = required
        return merged

    def value(self, node, depth):
        rng = self.rng
        node = self.flatten(node)
        self.room -= 1
        if depth > 30 or self.room < -3000:
            return None
        if "const" in node:
            return node["const"]
        if node.get("enum"):
            return rng.choice(node["enum"])
        kinds = node.get("type") or [kind for key, kind in TYPE_OF_KEYWORD.items() if key in node]
        kinds = [kinds] if isinstance(kinds, str) else kinds
        makers = {
            "object": lambda: self.object(node, depth),
            "array": lambda: self.array(node, depth),
            "string": lambda: self.string(node),
            "integer": lambda: self.number(node, 1),
            "number": lambda: self.number(node, 0.5),
            "boolean": lambda: rng.random() < 0.5,
            "null": lambda: None,
        }
        return makers[rng.choice(kinds)]() if kinds else rng.choice(ANYTHING)

    def string(self, node):
        if node.get("format") in FORMATS and ("pattern" not in node or self.rng.random() < 0.5):
            return FORMATS[node["format"]]
        if "pattern" in node:
            return matching(self.rng, regex_parser.parse(node["pattern"]))
        text = self.rng.choice(WORDS).ljust(node.get("minLength", 0), "x")
        return text[: node.get("maxLength")]

    def number(self, node, step):
        def bound(*keywords):
            given = [node[key] for key in keywords if type(node.get(key)) in (int, float)]
            return given[0] if given else None

        step = node.get("multipleOf", step)
        low, high = bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum")
        low = low if low is not None else 0 if high is None else high - 4 * step
        number = (math.ceil(low / step) + self.rng.randrange(4)) * step
        return number if high is None else min(number, high)

    def array(self, node, depth):
        prefix, rest = node.get("prefixItems", []), node.get("items", {})
        if isinstance(rest, list):
            prefix, rest = rest, node.get("additionalItems", {})
        most = len(prefix) + (2 if rest or not prefix else 0) if self.room > 0 else 0
        count = max(self.rng.randint(0, most), node.get("minItems", 0))
        count = min(count, node.get("maxItems", count))
        return [self.value(item, depth + 1) for item in [*prefix, *[rest] * count][:count]]

    def object(self, node, depth):
        rng = self.rng
        properties = node.get("properties", {})
        others = node.get("additionalProperties")
        chosen = {name: properties.get(name, others) for name in node.get("required", [])}
        optional = dict(properties)
        for pattern, inner in node.get("patternProperties", {}).items():
            optional.setdefault(matching(rng, regex_parser.parse(pattern)), inner)
        if others not in (None, False) or not optional or rng.random() < self.strays:
            optional.setdefault(self.string(self.flatten(node.get("propertyNames"))), others)
        for name, inner in optional.items():
            wanted = len(chosen) < node.get("minProperties", 0)
            if wanted or (self.room > 0 and rng.random() < 0.6):
                chosen[name] = inner
        return {name: self.value(inner, depth + 1) for name, inner in chosen.items()}
