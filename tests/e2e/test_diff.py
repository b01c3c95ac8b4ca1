"""tenon diff."""

import json
import os
import random

import pytest
from jsonschema import Draft202012Validator

from support import random_schemas

TEXT = {"type": "string"}


def record(required=(), **fields):
    return {
        "type": "object",
        "additionalProperties": False,
        "required": list(required),
        "properties": fields,
    }


def tagged(tag, **fields):
    return record(["kind"], kind={"const": tag}, **fields)


def tree(longest):
    return record(
        name=TEXT | {"maxLength": longest}, kids={"type": "array", "items": {"$ref": "#"}}
    )


def diff(tenon, old, new, *args, **options):
    files = tenon.write("old.json", old), tenon.write("new.json", new)
    return tenon("diff", *files, *args, **options)


# Each new schema is strictly wider, so the way back is safe.
WIDENED = [
    (record(a={"enum": ["x"]}), record(a={"enum": ["x", "y"]}), "value_added", "/a"),
    (record(a=TEXT | {"enum": ["x"]}), record(a=TEXT), "enum_removed", "/a"),
    (record(["a"], a=TEXT), record(a=TEXT), "field_optional", "/a"),
    (record(a=TEXT), record(a={"anyOf": [TEXT, {"type": "null"}]}), "value_added", "/a"),
    (record(a=TEXT), record(a=TEXT) | {"additionalProperties": True}, "field_added", "/*"),
    ({"type": "integer"}, {"type": "number"}, "type_added", ""),
    ({"exclusiveMaximum": 5}, {"maximum": 5}, "bound_loosened", ""),
    ({"maximum": 2**64}, {"maximum": 2**64 + 1}, "bound_loosened", ""),
    ({"multipleOf": 4}, {"multipleOf": 2}, "constraint_removed", ""),
    (TEXT | {"format": "date"}, TEXT, "constraint_removed", ""),
    ({"items": {"maxLength": 3}}, {"items": {"maxLength": 4}}, "bound_loosened", "/*"),
    (tree(5), tree(6), "bound_loosened", "/name"),
    (
        {"oneOf": [tagged("a"), tagged("b")]},
        {"oneOf": [tagged("a"), tagged("b"), tagged("c")]},
        "alternative_added",
        "",
    ),
    (
        {"oneOf": [tagged("a", n={"maximum": 1}), tagged("b")]},
        {"oneOf": [tagged("b"), tagged("a", n={"maximum": 2})]},
        "bound_loosened",
        "/n",
    ),
]


@pytest.mark.parametrize(("narrow", "wide", "code", "path"), WIDENED)
def test_widening_breaks_and_narrowing_does_not(tenon, narrow, wide, code, path):
    changes = diff(tenon, narrow, wide, "--json", expect=1).json()["changes"]
    assert [(c["code"], c["path"], c["certain"]) for c in changes] == [(code, path, True)]
    assert diff(tenon, wide, narrow, expect=0).stdout == "No breaking changes.\n"


def test_a_field_that_is_gone_breaks_even_if_it_was_optional(tenon):
    done = diff(tenon, record(a=TEXT, b=TEXT), record(a=TEXT), "--json", expect=1)
    [change] = done.json()["changes"]
    assert (change["code"], change["path"]) == ("field_removed", "/b")
    assert change["file"].endswith("old.json")


def test_moving_a_part_to_defs_changes_nothing(tenon):
    moved = record(a={"$ref": "#/$defs/t", "description": "new"}) | {"$defs": {"t": TEXT}}
    diff(tenon, record(a=TEXT), moved, expect=0)
    diff(tenon, moved, record(a=TEXT), expect=0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TEXT | {"pattern": "^a+$"}, TEXT | {"pattern": "^a{1,3}$"}),
        (TEXT | {"not": {"minLength": 5}}, TEXT | {"not": {"not": {"minLength": 3}}}),
    ],
)
def test_what_cannot_be_told_is_said_and_breaks(tenon, old, new):
    [change] = diff(tenon, old, new, "--json", expect=1).json()["changes"]
    assert not change["certain"]
    assert "cannot tell" in change["message"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("1", "2", 0), (None, "1", 0), ("1", "1", 1), ("1", None, 1), (None, None, 1)],
)
def test_only_a_new_explicit_version_declares_a_break(tenon, old, new, code):
    before = {"version": old, "schema": {"enum": [1]}}
    after = {"version": new, "schema": {"enum": [1, 2]}}
    assert "can now be 2" in diff(tenon, before, after, expect=code).stdout


@pytest.mark.parametrize(
    ("rules", "codes"),
    [
        ([{"name": "renamed", "check": "output>1"}], []),
        ([], ["rule_removed"]),
        ([{"name": "big", "check": "output > 1", "advisory": True}], ["rule_removed"]),
        ([{"name": "big", "check": "output > 0"}], ["undecided"]),
    ],
)
def test_rules_are_promises_too(tenon, rules, codes):
    old = {"schema": {"type": "integer"}, "rules": [{"name": "big", "check": "output > 1"}]}
    changes = diff(tenon, old, old | {"rules": rules}, "--json").json()["changes"]
    assert [change["code"] for change in changes] == codes


def test_text_points_at_the_line_and_reads_stdin(tenon):
    old = "properties:\n  a: {enum: [x]}\n"
    tenon.write("new.yaml", "\ufeff# note\r\nproperties:\r\n  a: {enum: [x, y]}\r\n")
    done = tenon("diff", "-", "new.yaml", stdin=old, expect=1)
    assert done.stdout.startswith('new.yaml:3:6: /a: can now be "y"\n')


def test_bad_usage(tenon):
    assert "two contracts" in tenon("diff", "a.yaml", expect=2).stderr
    assert "a.yaml" in tenon("diff", "a.yaml", "b.yaml", expect=2).stderr


def test_not_breaking_means_that_the_old_schema_admits_each_new_value(tenon):
    pairs = int(os.environ.get("TENON_DIFF_PAIRS", "160"))
    rng = random.Random(int(os.environ.get("TENON_DIFF_SEED", "1")))
    values = random_schemas.SCALARS + [random_schemas.value(rng) for _ in range(250)]
    safe = 0
    for _ in range(pairs):
        first = random_schemas.schema(rng)
        old, new = rng.sample([first, random_schemas.edited(rng, first)], 2)
        done = diff(tenon, old, new)
        assert done.returncode in (0, 1), done
        if done.returncode == 0:
            safe += old != new
            before, after = Draft202012Validator(old), Draft202012Validator(new)
            escaped = [v for v in values if not before.is_valid(v) and after.is_valid(v)]
            assert not escaped, (old, new, escaped[0])
    assert pairs / 5 < safe < pairs * 4 / 5


def test_real_schemas_keep_their_meaning_when_retitled(tenon, shared):
    for path in sorted((shared / "data" / "schemas").glob("*/*.json"))[::10]:
        retitled = json.loads(path.read_text()) | {"title": "Another"}
        tenon("diff", path, tenon.write("new.json", retitled), expect=0)
