"""Rules and callbacks that read the input, and what follows a rule's failure."""

import pytest

from support import Answer, dumps
from support.gateway import MODEL
from tenon import Rule

SCHEMA = {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}
MENTIONED = "input.lowerAscii().contains(output.city.trim().lowerAscii())"


def validate(tenon, rule, city, *flags):
    path = tenon.write("c.json", {"schema": SCHEMA, "rules": [rule]})
    return tenon("validate", path, *flags, stdin=dumps({"city": city}))


@pytest.mark.parametrize(
    ("check", "city"),
    [
        ("output.city.trim() == 'a b'", "\u00a0\t a b\n\u3000"),
        ("output.city.trim() == ''", "  "),
        ("output.city.lowerAscii() == 'École 1'", "ÉCOLE 1"),
        ("['x'].all(input, input == 'x')", "a"),
    ],
)
def test_the_string_functions(tenon, check, city):
    assert validate(tenon, {"check": check}, city).returncode == 0


def test_a_rule_reads_the_input_and_its_repair_does_not_repeat_it(tenon, provider):
    provider.reply(Answer({"city": "Rome"}), Answer({"city": " paris"}))
    path = tenon.write("c.json", {"schema": SCHEMA, "rules": [{"check": MENTIONED}]})
    target = ["--model", MODEL, "--base-url", provider.url, "--json"]
    result = tenon("run", path, *target, stdin="Flying to PARIS.", expect=0).json()
    (error,) = result["attempts"][0]["errors"]
    assert 'is "rome"' in error["message"]
    assert "flying" not in error["message"]


def test_validate_needs_the_input_for_such_a_rule(tenon):
    assert "input was not given" in validate(tenon, {"check": MENTIONED}, "Paris").stdout
    given = ["--input", tenon.write("in.txt", "To PARIS.")]
    assert validate(tenon, {"check": MENTIONED}, "Paris", *given).returncode == 0


def test_an_example_is_checked_against_its_own_input(tenon):
    example = {"input": "To Paris.", "output": {"city": "Rome"}}
    document = {"schema": SCHEMA, "rules": [{"check": MENTIONED}], "examples": [example]}
    done = tenon("validate", tenon.write("c.json", document), stdin="{}", expect=2)
    assert "this example's output is invalid" in done.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"on_fail": "next"}, "next_model"),
        ({"on_fail": "repair", "repairable": False}, "contradicts"),
        ({"on_fail": "next_model", "advisory": True}, "only warns"),
    ],
)
def test_a_confused_on_fail_is_refused(tenon, settings, message):
    done = validate(tenon, {"check": "true"} | settings, "a")
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("on_fail", "kinds"),
    [("repair", ["first", "repair"]), ("next_model", ["first", "fallback"]), ("stop", ["first"])],
)
def test_a_python_rule_reads_the_input_and_chooses_what_follows(py, provider, on_fail, kinds):
    provider.reply(Answer({"city": "Rome"}), Answer({"city": "Paris"}))
    rule = Rule(lambda output, input: output["city"] in input, takes_input=True, on_fail=on_fail)
    (result,) = py.batch(SCHEMA, ["To Paris."], rules=[rule], model=[MODEL, "openai/gpt-6-sol"])
    assert [attempt["kind"] for attempt in result.attempts] == kinds
    assert result.ok == (on_fail != "stop")
