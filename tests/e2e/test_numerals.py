"""Numerals: strings in a field whose schema admits a number or a string."""

from decimal import Decimal

import pytest
from pydantic import BaseModel, Field

from support.asker import codes

AMOUNT = {"anyOf": [{"type": "number"}, {"type": "string"}]}
REF = {"$ref": "#/$defs/amount"}
SCHEMA = {
    "$defs": {"amount": AMOUNT},
    "type": "object",
    "properties": {
        "big": REF,
        "small": {"type": ["integer", "string", "null"]},
        "same": {"oneOf": [REF, {"type": "null"}]},
        "five": REF,
        "word": REF,
        "odd": {"type": "array", "items": REF},
        "grid": {"type": "array", "items": {"type": "array", "items": REF}},
        "lines": {"type": "array", "items": {"properties": {"cost": {"allOf": [REF]}}}},
        "by_name": {"type": "object", "additionalProperties": REF},
        "text": {"type": "string"},
        "free": {},
    },
}
OUTPUT = {
    "big": "1000.00",
    "small": "20.00",
    "same": "20.0",
    "five": 5,
    "word": "number",
    "odd": ["+1", "007", ".5", "-2.", "1e1", "00", 3],
    "grid": [["10", "9"]],
    "lines": [{"cost": "0.1"}, {"cost": 0.2}],
    "by_name": {"a": "100"},
    "text": "9",
    "free": "100",
}


def errors(tenon, checks, schema=SCHEMA, output=OUTPUT):
    contract = tenon.write("c.json", {"schema": schema, "rules": [{"check": c} for c in checks]})
    context = tenon.write("context.json", {"limit": "999.5", "number": 20})
    return tenon("validate", contract, "--json", "--context", context, stdin=output).json()[
        "errors"
    ]


@pytest.mark.parametrize(
    "checks",
    [
        pytest.param(
            [
                "output.big > output.small && !(output.big <= output.small)",
                "output.small >= 20 && 5 < output.small && output.five < output.small",
                "output.big > context.limit && output.five < '10'",
                "output.grid.all(row, row[0] > row[1]) && output.grid[0][0] > output.grid[0][1]",
                "output.by_name.all(name, output.by_name[name] > output.small)",
                "[output.big].all(x, x > output.text) && {'a': output.big}.a > 30",
                "(output.five > 1 ? output.big : 0) > 30",
            ],
            id="ordering",
        ),
        pytest.param(
            [
                "output.big + output.small == 1020 && output.big - output.five == 995",
                "-output.small == -20 && output.small * output.same == 400",
                "sum(output.lines.map(line, line.cost)) == 0.3 && sum(output.odd) == 19.5",
                "sum([output.big] + output.grid[0] + [1]) == 1020",
                "sum(output.odd.filter(x, x > 2)) == 20",
            ],
            id="arithmetic",
        ),
        pytest.param(
            [
                "output.small == 20 && context.number == output.small && output.small != 21",
                "output.small == output.same && output.small in [10, 20] && 7 in output.odd",
                "output.odd == [1, 7, 0.5, -2, 10, 0, 3] && output.word != 0",
            ],
            id="equality",
        ),
        pytest.param(
            [
                "output.small == '20.00' && output.small != '20' && output.five != '5'",
                "output.big.endsWith('.00') && output.big.matches('^1') && size(output.big) == 7",
                "'$' + output.small == '$20.00' && output.word + 's' == 'numbers'",
                "output.text + output.text == '99' && output.text != 9 && output.text > '10'",
                "output.free < '9' && output.word > 'm'",
            ],
            id="text",
        ),
    ],
)
def test_what_holds(tenon, checks):
    assert errors(tenon, checks) == []
    negated = errors(tenon, [f"!({check})" for check in checks])
    assert len(negated) == len(checks)
    assert not [error for error in negated if "cannot be evaluated" in error["message"]]


@pytest.mark.parametrize(
    "word", ["number", "", "1,000.00", "$5", " 5", "1e", "-", ".", "NaN", "5\0"]
)
def test_other_text_is_no_amount(tenon, word):
    checks = [
        "output.word <= output.small",
        "output.word > output.small",
        "output.word + output.small != ''",
        "sum([output.word]) >= 0",
    ]
    found = errors(tenon, checks, output=OUTPUT | {"word": word})
    assert ["cannot be evaluated" in error["message"] for error in found] == [True] * 4


def test_the_root_may_be_a_numeral(tenon):
    assert codes(errors(tenon, ["output < '9'"], AMOUNT, '"10"')) == ["semantic_rule_failed"]


class Refund(BaseModel):
    amount: Decimal = Field(ge=0)
    fees: list[Decimal | None]


def test_pydantics_decimal_admits_only_numerals(py, provider):
    provider.reply({"amount": "number", "fees": []}, {"amount": "19.990", "fees": [".5", 2, None]})
    result = py.run(Refund, "Go.", mode="schema")
    assert (result.repair_count, str(result.output.amount)) == (1, "19.990")
    sent = provider.requests[0].body["response_format"]["json_schema"]["schema"]
    assert "pattern" in sent["properties"]["amount"]["anyOf"][1]


def test_that_does_not_change_a_contracts_hash(py, provider):
    """The first release used Pydantic's own schema for this type."""
    provider.reply({"amount": 1, "fees": []})
    plain = Refund.model_json_schema()
    assert py.run(Refund, "Go.").contract_sha256 == py.run(plain, "Go.").contract_sha256


@pytest.mark.parametrize(
    ("small", "big", "holds"),
    [("$1000", "$20", False), ("1,000.00", "2,0", False), ("2026-01-31", "2026-02-01", True)],
)
def test_amounts_that_are_no_numerals_are_not_ordered_as_text(tenon, small, big, holds):
    found = errors(tenon, ["output.small < output.big"], output={"small": small, "big": big})
    assert codes(found) == ([] if holds else ["semantic_rule_failed"])
