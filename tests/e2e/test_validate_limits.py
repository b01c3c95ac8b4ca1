"""Bad input ends with the right answer, or with a message that names the limit."""

import pytest

from validation.bad_input import CATASTROPHIC, NO_MATCH, bad_inputs


@pytest.mark.parametrize("case", bad_inputs(), ids=lambda case: case.name)
def test_bad_input_gets_its_answer(tenon, case):
    schema = tenon.write(case.schema_name, case.schema_text)
    done = tenon("validate", schema, "--json", stdin=case.document, expect=case.exit_code)
    assert case.answer in done.stdout + done.stderr
    if case.exit_code == 1 and "limit" in case.answer:
        assert [error["code"] for error in done.json()["errors"]] == ["limit_exceeded"]


@pytest.mark.parametrize(
    "schema",
    [
        {"not": CATASTROPHIC},
        {"if": CATASTROPHIC, "then": False},
        {"oneOf": [CATASTROPHIC, {}]},
        {"anyOf": [CATASTROPHIC, {}]},
    ],
    ids=lambda schema: next(iter(schema)),
)
def test_no_keyword_turns_a_limit_into_a_pass(tenon, schema):
    tenon.write(tenon.config, "limits: {steps: 10000}")
    done = tenon("validate", tenon.write("s.json", schema), "--json", stdin=NO_MATCH, expect=1)
    assert [error["code"] for error in done.json()["errors"]] == ["limit_exceeded"]


def test_size_alone_does_not_use_up_the_steps(tenon):
    tenon.write(tenon.config, "limits: {steps: 100000}")
    schema = tenon.write("s.json", {"items": {"type": "integer"}})
    tenon("validate", schema, stdin=[1] * 150_000, expect=0)
