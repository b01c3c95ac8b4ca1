"""Local recovery: only what is lossless and has one reading, and never data bent to fit."""

from decimal import Decimal

import pytest

from support import Answer, dumps
from support.asker import LIT, closed, codes

TEXT = dumps(LIT)
DRAFT = dumps({"state": "off", "watts": 1})
NUMBERS = {"type": "array", "items": {"type": "integer"}}
ONCE = ["--repair", "0"]


@pytest.mark.parametrize(
    ("reply", "recoveries"),
    [
        (TEXT, []),
        (f"\n  {TEXT}\r\n", []),
        (f"```json\n{TEXT}\n```", ["code_fence"]),
        (f"~~~\r\n{TEXT}\r\n~~~\r\n", ["code_fence"]),
        (f"<think>Perhaps {DRAFT}?</think>\n{TEXT}", ["think_block"]),
        (f"Perhaps {DRAFT}?\n</think>\n\n```json\n{TEXT}\n```", ["think_block", "code_fence"]),
        (f"Here it is [see above]: {TEXT}. Anything else?", ["surrounding_text"]),
        ({"state": "ON", "watts": 60}, ["enum_case"]),
        ({"state": "on", "watts": "60"}, ["stringified_value"]),
        (dumps(TEXT), ["stringified_value"]),
        ({"lamp": LIT}, ["wrapper_key"]),
        ({"lamp": {"state": "On", "watts": 60}}, ["wrapper_key", "enum_case"]),
        (Answer(TEXT + " \n" * 40, finish="length"), ["trailing_whitespace"]),
    ],
)
def test_a_reply_with_one_reading_costs_no_call(ask, reply, recoveries):
    result = ask(reply)
    assert result["parsed_output"] == LIT
    assert codes(result["recoveries"]) == recoveries
    assert len(result["attempts"]) == 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (f"Either {DRAFT} or {TEXT}", "malformed_json"),
        (f"<think>Perhaps {TEXT}", "malformed_json"),
        (TEXT[:-1], "malformed_json"),
        (f'{{"outer": {TEXT}, oops', "malformed_json"),
        ('{"state": "off", "state": "on", "watts": 60}', "malformed_json"),
        ({"state": " on", "watts": 60}, "invalid_enum"),
        ({"state": "on", "watts": "60 W"}, "type_mismatch"),
        ({"state": "on", "watts": Decimal("60.5")}, "type_mismatch"),
        ({"state": "on"}, "missing_required_field"),
        (LIT | {"why": "it glows"}, "unexpected_property"),
        ({"lamp": LIT, "why": "it glows"}, "unexpected_property"),
        ({"state": LIT}, "invalid_enum"),
        ([LIT, LIT], "type_mismatch"),
    ],
)
def test_anything_else_is_invalid(ask, reply, code):
    result = ask(reply, flags=ONCE)
    assert result["status"] == "invalid"
    assert code in codes(result["errors"])
    assert result["recoveries"] == []


@pytest.mark.parametrize("reply", ["I found nothing [] there.", {"error": []}])
def test_an_empty_list_is_not_taken_out_of_prose_or_a_wrapper(ask, reply):
    assert ask(reply, schema=NUMBERS, flags=ONCE)["status"] == "invalid"


def test_a_string_stays_a_string_where_the_schema_admits_one(ask):
    schema = closed(id={"type": ["string", "integer"], "maxLength": 2})
    assert codes(ask({"id": "123"}, schema=schema, flags=ONCE)["errors"]) == ["string_too_long"]


def test_a_letter_case_that_fits_two_members_is_not_guessed(ask):
    schema = closed(unit={"enum": ["mW", "MW"]})
    assert codes(ask({"unit": "mw"}, schema=schema, flags=ONCE)["errors"]) == ["invalid_enum"]


def test_a_valid_value_cut_without_padding_is_truncated(ask):
    assert ask(Answer(TEXT + "\n", finish="length"))["status"] == "truncated"


def test_recovery_can_be_turned_off(ask):
    result = ask(f"```json\n{TEXT}\n```", flags=["--no-recover", *ONCE])
    assert codes(result["errors"]) == ["malformed_json"]


def test_digits_and_key_order_survive(ask):
    text = '{"z":123456789012345678901234567890,"a":0.10000000000000000001,"m":1.50}'
    schema = closed(a={"type": "number"}, m={"type": "number"}, z={"type": "integer"})
    assert ask.run(text, schema=schema).stdout == text + "\n"
