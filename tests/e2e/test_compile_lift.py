"""Each encoding on the wire, replies that stray from it, and schemas built to explode."""

import json

import pytest

from support.asker import closed
from support.lowering import DIALECTS, lower, lower_all

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NULL = {"type": "null"}
COUNTS = {"type": "object", "additionalProperties": INTEGER}
PAIR = {"type": "array", "prefixItems": [STRING, INTEGER], "items": False}
MAYBE = closed([], a={"type": ["string", "null"]})
NULL_OR_ABSENT = {"anyOf": [closed([], a=STRING), closed(a=NULL)]}
TREE = closed(kids={"type": "array", "items": {"$ref": "#/properties/x"}})


def entries(**members):
    return [{"key": key, "value": value} for key, value in members.items()]


def nest(times, wrap, inner):
    for _ in range(times):
        inner = wrap(inner)
    return inner


def kids(inner):
    return {"kids": [inner]}


@pytest.mark.parametrize(
    ("dialect", "schema", "value", "sent"),
    [
        ("openai", closed([], a=STRING), {}, {"a": None}),
        ("openai", MAYBE, {"a": None}, {"a": None}),
        ("openai", MAYBE, {}, {"a": {"_absent": True}}),
        ("anthropic", MAYBE, {}, {}),
        ("openai", COUNTS, {"b": 1, "a": 2}, entries(b=1, a=2)),
        ("gemini", COUNTS, {"b": 1}, {"b": 1}),
        ("ollama", COUNTS | {"properties": {"n": STRING}}, {"n": "", "b": 1}, {"n": "", "other_properties": entries(b=1)}),
        ("openai", {"patternProperties": {"^n": INTEGER, "^o": {"type": "object"}}}, {"n": 1, "o": {}}, entries(n=1, o="{}")),
        ("openai", PAIR, ["a"], {"item_0": "a", "item_1": None}),
        ("ollama", PAIR | {"minItems": 2}, ["a", 1], ["a", 1]),
        ("openai", PAIR | {"items": NULL}, ["a", 1, None], {"item_0": "a", "item_1": 1, "other_items": [None]}),
        ("openai", {"allOf": [{"properties": {"a": STRING}}, {"properties": {"b": STRING}}]}, {"b": ""}, {"a": None, "b": ""}),
        ("gemini-openapi", {"enum": [6, 12]}, 12, "12"),
        ("gemini-openapi", {"enum": [12, "12"]}, 12, "12_2"),
        ("anthropic", {"const": {"a": [1]}}, {"a": [1]}, '{"a":[1]}'),
        ("openai", {"enum": ['5" nail']}, '5" nail', "5\uff02 nail"),
        ("openai", {}, "12", "12"),
        ("openai", {}, [12], {"json": "[12]"}),
        ("ollama", {}, [12], [12]),
        ("anthropic", closed(**{"a b": STRING, "a_b": INTEGER}), {"a b": "", "a_b": 1}, {"a_b_2": "", "a_b": 1}),
        ("ollama", closed(**{"$ref": STRING, "": STRING}), {"$ref": "a", "": "b"}, {"_ref": "a", "_": "b"}),
        ("anthropic", TREE, nest(4, kids, {"kids": []}), nest(3, kids, '{"kids":[{"kids":[]}]}')),
        ("openai", NULL_OR_ABSENT, {}, {"option_1": {"a": None}}),
        ("openai", NULL_OR_ABSENT, {"a": None}, {"option_2": {"a": None}}),
        ("openai", {"anyOf": [COUNTS, {"type": "array", "items": INTEGER}]}, {}, {"option_1": []}),
    ],
)  # fmt: skip
def test_an_encoding(dialect, schema, value, sent):
    [trip] = lower(dialect, closed(x=schema), values=[{"x": value}])["values"]
    assert json.dumps(trip) == json.dumps({"sent": {"x": sent}, "lifted": {"x": value}})


@pytest.mark.parametrize("dialect", ["openai", "plain-tool"])
def test_a_root_that_is_no_object_is_wrapped(dialect):
    result = lower(dialect, {"type": "array", "items": INTEGER}, values=[[1]], replies=[[2]])
    assert result["values"][0]["sent"] == {"value": [1]}
    assert result["replies"][0]["lifted"] == [2]


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        (COUNTS, {"a": 1}),
        (COUNTS, [{"key": "a", "value": 1, "note": "kept"}]),
        (PAIR, ["a", 1]),
        (PAIR, {"item_0": "a", "third": 3}),
        ({"type": "object"}, {"a": None}),
        (closed(a=STRING), {"a": None, "b": None}),
        (MAYBE, {"a": {"_absent": False}}),
    ],
)
def test_what_lacks_its_lowered_shape_is_left_for_the_validator(schema, sent):
    [reply] = lower("openai", closed(x=schema), replies=[{"x": sent}])["replies"]
    assert reply["lifted"] == {"x": sent}


@pytest.mark.parametrize(
    ("schema", "sent", "code"),
    [
        (COUNTS, entries(a=1) * 2, "duplicate_key"),
        (COUNTS | {"properties": {"n": STRING}}, {"n": None, "other_properties": entries(n=1)}, "duplicate_key"),
        (closed(**{'a"': STRING}), {'a"': "", "a_": ""}, "duplicate_key"),
        ({"type": "object"}, '{"a": 1, "a": 2}', "malformed_json"),
        ({"type": "object"}, "[" * 600, "limit_exceeded"),
        (PAIR, {"item_0": None, "item_1": 1}, "missing_item"),
        (NULL_OR_ABSENT, {"a": None}, "ambiguous_union"),
    ],
)  # fmt: skip
def test_a_reply_with_no_single_reading_is_an_error(schema, sent, code):
    [reply] = lower("openai", closed(x=schema), replies=[{"x": sent}])["replies"]
    assert reply.get("error") == code


def test_the_faulty_part_of_an_invalid_value_is_sent_as_it_is():
    schema = closed(["a", "e"], a=STRING, b=STRING, e={"enum": ["x"]})
    [trip] = lower("openai", schema, values=[{"e": "y", "z": 1}])["values"]
    assert trip["sent"] == {"b": None, "e": "y", "z": 1}


@pytest.mark.parametrize(
    ("bounds", "sent"),
    [
        ({"exclusiveMinimum": 98}, {"minimum": 99}),
        ({"minimum": -5000}, {"minimum": -5000}),
        ({"minimum": 1900, "maximum": 2100}, {"minimum": 1900, "maximum": 2100}),
        ({"minimum": 1900, "maximum": 1e300}, {}),
        ({"minimum": 2**53 - 1}, {}),
        ({"maximum": -100}, {}),
        ({"minimum": 1.5}, {}),
    ],
)
def test_a_grammar_gets_only_the_bounds_that_it_handles(bounds, sent):
    result = lower("ollama", INTEGER | bounds)
    assert {
        key: result["schema"][key] for key in result["schema"].keys() - {"description"}
    } == INTEGER | sent
    assert bool(result["local"]) == (not sent)


def test_unions_inside_unions_lift_without_trying_every_path():
    def link(**own):
        return closed(["next"], next={"anyOf": [{"$ref": "#/properties/x"}, NULL]}, **own)

    schema = closed(x={"anyOf": [link(tag=STRING), link(tag=INTEGER)]})
    sent = nest(60, lambda inner: {"next": inner, "tag": None}, None)
    [reply] = lower("openai", schema, replies=[{"x": sent}])["replies"]
    assert reply["lifted"] == {"x": nest(60, lambda inner: {"next": inner}, None)}


def chain(count, link, last=STRING):
    definitions = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}, n) for n in range(count)}
    return closed(x={"$ref": "#/$defs/d0"}) | {"$defs": definitions | {f"d{count}": last}}


def either(n):
    return {"anyOf": [{"properties": {f"{side}{n}": STRING}} for side in "ab"]}


EXPLOSIVE = {
    "doubling": chain(40, lambda inner, _: closed(a=inner, b=inner)),
    "doubling in a loop": chain(40, lambda inner, _: closed([], a=inner, b=inner), {"$ref": "#"}),
    "doubling unions": chain(40, lambda inner, n: {"anyOf": [inner | {"minLength": n}, inner | {"maxLength": 99 - n}]}),
    "product of unions": {"allOf": [either(n) for n in range(40)]},
    "subsets": chain(30, lambda inner, _: {"properties": {"a": inner, "b": inner}})
    | {"$ref": "#/$defs/d0", "properties": {"a": {"$ref": "#"}, "b": {"$ref": "#", "allOf": [{"$ref": "#/$defs/d0"}]}}},
    "long chain": chain(1000, lambda inner, _: closed(a=inner)),
    "wide union": {"anyOf": [closed([], **{f"p{n}": STRING, "q": COUNTS}) for n in range(400)]},
}  # fmt: skip


@pytest.mark.parametrize("name", EXPLOSIVE)
def test_no_schema_grows_out_of_proportion(name):
    schema = EXPLOSIVE[name]
    dialects = ["openai", "anthropic", "gemini", "gemini-openapi", "plain-tool"]
    assert set(dialects) <= set(DIALECTS)
    for result in lower_all([{"schema": schema}], dialects)[0].values():
        assert len(json.dumps(result["schema"])) < 20 * len(json.dumps(schema)) + 20_000
