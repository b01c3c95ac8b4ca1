"""Lint rules about list items, optional numbers, nullable, placeholders and recorded limits."""

import pytest

from support import ROOT, dumps
from test_lint import FLAG, FREE, OPENAI, TEXT, lint, listing, nested, record, summary

NUMBER = {"type": "number"}
NULL = {"type": "null"}


def severities(findings):
    return [(f["rule"], f["severity"]) for f in findings if f["rule"].startswith("unbounded")]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (listing(FREE), [("unbounded_string", "warning")]),
        (listing({"anyOf": [FREE, NULL]}), [("unbounded_string", "warning")]),
        (listing({"type": "array", "items": FLAG}), [("unbounded_array", "warning")]),
        (listing(record(note=FREE)), [("unbounded_string", "error")]),
        (
            {"type": "array", "items": FREE},
            [("unbounded_array", "error"), ("unbounded_string", "error")],
        ),
    ],
)
def test_unbounded_items_of_a_bounded_list_only_warn(tenon, field, expected):
    assert severities(lint(tenon, record(signals=field), OPENAI)) == expected


def test_that_warning_can_be_raised_and_never_hides_an_error(tenon):
    strict = {"schema": record(signals=listing(FREE)), "lint": {"unbounded_string": "error"}}
    assert severities(lint(tenon, strict, OPENAI)) == [("unbounded_string", "error")]
    text = {"$ref": "#/$defs/text"}
    shared = record(signals=listing(text), body=text) | {"$defs": {"text": FREE}}
    assert severities(lint(tenon, shared, OPENAI)) == [("unbounded_string", "error")]


@pytest.mark.parametrize(
    ("field", "warns"),
    [
        (NUMBER, True),
        ({"type": "integer", "minimum": 0}, True),
        ({"anyOf": [NUMBER, NULL]}, True),
        ({"anyOf": [NUMBER, TEXT]}, True),
        ({"const": 1}, False),
        ({"anyOf": [TEXT, NULL]}, False),
    ],
)
def test_an_optional_number_is_ambiguous(tenon, field, warns):
    found = summary(lint(tenon, record(optional=["refund"], refund=field), OPENAI))
    assert found == [("ambiguous_optional", "/properties/refund")] * warns
    assert summary(lint(tenon, record(refund=field), OPENAI)) == []


@pytest.mark.parametrize(
    ("field", "warns"),
    [
        ({"$ref": "#/$defs/text"}, True),
        ({"allOf": [TEXT]}, True),
        ({"type": "string", "enum": ["a", "b"]}, True),
        ({"const": "a"}, True),
        ({"anyOf": [TEXT, FLAG]}, True),
        ({"type": "string", "enum": ["a", None]}, False),
        (TEXT, False),
    ],
)
def test_nullable_that_admits_no_null(tenon, field, warns):
    schema = record(a=field | {"nullable": True}) | {"$defs": {"text": TEXT}}
    assert (
        summary(lint(tenon, schema, OPENAI)) == [("ineffective_nullable", "/properties/a")] * warns
    )


@pytest.mark.parametrize(
    ("instructions", "warns"),
    [
        ("Answer in {{vars.language}}.", True),
        ("Read {{ input }}", True),
        ('Like {{"a": 1}}, then {{name}}', True),
        ('Like {"a": {"b": 1}} or {{}} or {{', False),
    ],
)
def test_a_placeholder_in_the_instructions_is_never_filled(tenon, instructions, warns):
    contract = {"instructions": instructions, "schema": record(a=FLAG)}
    assert summary(lint(tenon, contract, OPENAI)) == [("unfilled_placeholder", "")] * warns


def test_nor_is_one_in_a_description(tenon):
    schema = record(
        a=FLAG | {"description": "In {{vars.language}}"}, b=FLAG | {"description": "Has {{name}}"}
    )
    assert summary(lint(tenon, schema, OPENAI)) == [("unfilled_placeholder", "/properties/a")]


def note(tenon, limitation, model=OPENAI, workflow="c"):
    typed = {"workflow": workflow, "schema_version": "1", "model": model}
    stdin = dumps([typed | {"known_limitations": [limitation]}])
    tenon("matrix", "import", "-", stdin=stdin, expect=0)


FIVE = record(optional="abc", **dict.fromkeys("abcde", TEXT))
TREE = record(children=listing({"$ref": "#"}))


@pytest.mark.parametrize(
    ("limitation", "schema", "said"),
    [
        ("max schema depth 4", nested(6), "has 6 levels"),
        ("max schema depth 4", nested(4), None),
        ("Slow; nesting is limited to 2 levels", record(a=listing(record(b=FLAG))), "has 3 levels"),
        ("max_schema_depth: 4", TREE, "any number of levels"),
        ("at most 4 properties", FIVE, "has 5 properties"),
        ("at most 1,000 properties", FIVE, None),
        ("max depth 9, max 2 optional fields", FIVE, "has 3 optional"),
        ("up to 2 enum values", record(a={"enum": [1, 2, 3]}), "has 3 enum values"),
        ("max schema size 100 bytes", FIVE, " bytes"),
        ("max schema size 1 KB", FIVE, None),
        ("max output size 2 tokens", FIVE, None),
        ("skips 2 fields at times", FIVE, None),
    ],
)
def test_lint_obeys_the_limits_in_a_record(tenon, limitation, schema, said):
    note(tenon, limitation)
    found = [f for f in lint(tenon, schema, OPENAI) if f["rule"] == "provider_limit"]
    assert [(said in f["message"], f["models"]) for f in found] == [(True, [OPENAI])] * bool(said)


def test_a_limit_binds_only_its_own_workflow_and_model(tenon):
    def limited(*models):
        return [f["models"] for f in lint(tenon, nested(6), *models) if f["severity"] == "error"]

    assert limited() == []
    assert not tenon.store.exists()
    note(tenon, "max schema depth 4", workflow="other")
    assert limited() == []
    note(tenon, "max schema depth 4", model="vllm/m")
    assert (limited(), limited(OPENAI)) == ([["vllm/m"]], [])
    assert "from the limits in its test records" in tenon("doctor", "c.json").stdout
    tenon.env["TENON_STORE"] = tenon.write("broken.db", "This is no database. " * 20)
    assert "records are not checked" in tenon("lint", "c.json", expect=0).stderr


@pytest.mark.parametrize("path", ["data/starter.yaml", "examples"])
def test_the_starter_and_the_examples_have_no_findings(tenon, path):
    assert tenon("lint", ROOT / path, "--json", expect=0).json()["findings"] == []


def test_the_output_says_how_to_waive_a_rule(tenon):
    assert "`lint: {local_constraint: off}`" in tenon("lint", tenon.write("a.json", FIVE)).stdout
    assert "`lint: {RULE: off}`" in tenon("lint", tenon.write("b.json", record(a=FREE))).stderr


def test_lint_takes_the_default_model(tenon):
    tenon.env["TENON_MODEL"] = "vllm/m"
    assert lint(tenon, record(a=FREE))[0]["models"] == ["vllm/m"]
    assert lint(tenon, {"schema": record(a=FREE), "models": [OPENAI]})[-1]["models"] == [OPENAI]
