"""The form that the Review screen makes from a schema."""

import random
from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from support import Answer, random_schemas
from support.asker import closed
from support.cases import approve, field, open_case, queue_case, resolution
from support.exact import dumps
from support.gateway import contract

TEXT, NUMBER, WHOLE = ({"type": name} for name in ("string", "number", "integer"))
# An answer with no score is turned down, so a valid one becomes a case.
DOUBTED = ("--confidence", "logprobs", "--min-confidence", "0.9")
PAYMENT = {
    "oneOf": [
        closed(kind={"const": "card"}, holder=TEXT, last_digits=TEXT),
        closed(kind={"const": "bank"}, holder=TEXT, iban=TEXT),
    ]
}
TREE = closed(["name"], name=TEXT, children={"type": "array", "items": {"$ref": "#/$defs/tree"}})
AWKWARD = [
    (
        {"type": "object", "additionalProperties": NUMBER},
        '{"10":9007199254740993,"2":0.10,"__proto__":-0,"constructor":1E+400,"":1.0e-7,"a/~b":1}',
    ),
    (
        {"type": "array", "items": {"type": "string", "maxLength": 40}},
        '["a\\r\\nb"," x ","","\\u0000\\t\u2028","😀e\u0301","<b>&amp;</b>","\\n","12","null"]',
    ),
    (
        {"$defs": {"tree": TREE}, "$ref": "#/$defs/tree"},
        '{"children":[{"name":"b","children":[{"children":[],"name":"c"}]}],"name":"a"}',
    ),
    (
        closed(a={"enum": [1, "1", None, [1]]}, b={"enum": [100]}, c=PAYMENT, d=True),
        '{"d":{"x":[null,false,{}]},"a":"1","b":1.0e2,"c":{"iban":"X","kind":"bank","holder":""}}',
    ),
    ({"type": ["number", "null"]}, "null"),
    (NUMBER, "123456789012345678901234567890.000000000000000000000000000001"),
]
RETYPE = """() => {
  for (const control of document.querySelectorAll(".form :is(input[type=text], textarea)")) {
    if (control.value) control.dispatchEvent(new Event("input"));
  }
}"""


@pytest.fixture
def gateway(serve):
    return serve(contracts=[contract()])


def random_answer(rng, fields=25):
    """An object of random schemas, each with a value that passes it."""
    schemas, values = {}, {}
    while len(values) < fields:
        schema = random_schemas.schema(rng)
        tries = sorted(
            (random_schemas.value(rng, 3) for _ in range(20)), key=lambda v: -len(str(v))
        )
        try:
            valid = [value for value in tries if Draft202012Validator(schema).is_valid(value)]
        except RecursionError:
            continue
        if valid and isinstance(schema, dict):
            name = str(1000 - len(values))
            schemas[name], values[name] = {"$id": f"urn:x:{name}"} | schema, valid[0]
    return closed(**schemas), dumps(values)


def test_any_valid_answer_is_shown_whole_and_stored_exactly(
    store, gateway, tenon, provider, console
):
    rng = random.Random(type(store).__name__)
    answers = AWKWARD + [random_answer(rng) for _ in range(2)]
    cases = [
        queue_case(tenon, provider, schema, Answer(text), *DOUBTED) for schema, text in answers
    ]
    page = console(gateway, "#/review")
    for number, (case, (_, text)) in enumerate(zip(cases, answers, strict=True)):
        open_case(page, case)
        expect(page.get_by_text("Passes the checks")).to_be_visible()
        assert page.locator(".stray:not(:empty), textarea.json").all_inner_texts() == [], text
        if number % 2 == (type(store).__name__ == "SqliteStore"):
            page.evaluate(RETYPE)  # so each control must also hold its value exactly
        approve(page)
        assert resolution(gateway, case) == text


def test_every_kind_of_field_is_filled_in_from_nothing(gateway, tenon, provider, console):
    address = {"allOf": [{"properties": {"city": TEXT}}, {"required": ["city"]}], "type": "object"}
    point = [NUMBER | {"title": "North"}, NUMBER | {"title": "East"}]
    fields = {
        "total": NUMBER,
        "paid": {"type": "boolean", "default": True},
        "due_date": {"anyOf": [TEXT, {"type": "null"}]},
        "address": address,
        "tags": {"type": "array", "items": TEXT},
        "faults": {"type": "array", "items": TEXT},
        "stock": {"type": "object", "additionalProperties": WHOLE},
        "point": {"type": "array", "prefixItems": point, "items": False, "minItems": 2},
        "payment": PAYMENT,
        "owner": {"$ref": "#/$defs/tree"},
    }
    schema = closed(list(fields), **fields, remark=TEXT | {"default": "x"}, reason=TEXT)
    schema |= {"$defs": {"tree": TREE}, "dependentRequired": {"paid": ["reason"]}}
    case = queue_case(tenon, provider, schema, Answer("The text has no invoice."))
    page = console(gateway, f"#/review/{case}")

    def press(name):
        page.get_by_role("button", name=name, exact=True).last.click()

    expect(page.get_by_text("so the form is empty")).to_be_visible()
    expect(page.get_by_role("button", name="10 fields to fix")).to_be_visible()
    page.get_by_label("Paid", exact=True).select_option(label="No")
    expect(field(page, "Reason")).to_contain_text("Reason must be filled in when Paid is given.")
    page.get_by_label("Reason", exact=True).fill("Late")
    page.get_by_label("Remark", exact=True).fill("gone again")
    page.get_by_label("Remark", exact=True).fill("")
    page.get_by_label("Due date: none").check()
    page.get_by_label("City").fill("Lyon")
    for tag in "abc":
        press("Add an item: Tags")
        page.keyboard.type(tag)
    press("Move up Item 3 of Tags")
    press("Remove Item 2 of Tags")
    press("Undo")
    press("Remove Item 1 of Tags")
    press("Leave Faults empty")
    for name, count in (("__proto__", "1"), ("7", "2")):
        press("Add an entry to Stock")
        page.keyboard.type(name)
        page.get_by_role("group", name="Stock").locator(".numeral").last.fill(count)
    press("Add an item: Point")
    page.get_by_label("North").fill("+.50")
    page.get_by_label("East").fill("-007")
    page.get_by_label("Payment: kind").select_option(label="Card")
    page.get_by_label("Holder").fill("Ana")
    page.get_by_label("Last digits").fill("0042")
    page.get_by_label("Payment: kind").select_option(label="Bank")
    page.get_by_label("Iban").fill("FR76")
    owner = page.get_by_role("group", name="Owner")
    owner.get_by_label("Name").fill("a")
    press("Add an item: Children")
    page.keyboard.type("b")

    page.get_by_label("Total").fill("1,200")
    page.reload()
    approve(page)
    expect(page.get_by_label("Total")).to_be_focused()
    expect(field(page, "Total")).to_contain_text("digits only")
    page.get_by_label("Total").fill("12345678901234567890.10")
    names = page.get_by_role("group", name="Stock").get_by_label("Name")
    names.first.fill("7")
    approve(page)
    expect(page.get_by_text("Another entry has this name.")).to_be_visible()
    names.first.fill("__proto__")
    approve(page)
    assert resolution(gateway, case) == dumps(
        {
            "total": Decimal("12345678901234567890.10"),
            "paid": False,
            "due_date": None,
            "address": {"city": "Lyon"},
            "tags": ["c", "b"],
            "faults": [],
            "stock": {"__proto__": 1, "7": 2},
            "point": [Decimal("0.50"), -7],
            "payment": {"kind": "bank", "holder": "Ana", "iban": "FR76"},
            "owner": {"name": "a", "children": [{"name": "b"}]},
            "reason": "Late",
        }
    )


def test_what_does_not_fit_stays_until_a_person_deals_with_it(gateway, tenon, provider, console):
    tags = {"type": "array", "items": TEXT}
    schema = closed(total=NUMBER, size={"enum": ["large"]}, code=TEXT, tags=tags, city=TEXT)
    given = {"total": "1.50", "size": "Large", "code": 7, "tags": "a", "town": "Lyon", "x": [1, {}]}
    case = queue_case(tenon, provider, schema, {"result": given})
    page = console(gateway, f"#/review/{case}")
    page.get_by_role("button", name="Use what is inside").click()
    shown = ["“1.50”", "“Large”", "7", "“a”", "“Lyon”", "a list (1, an empty group)"]
    expect(page.locator(".given")).to_have_text(shown)
    expect(field(page, "Total")).to_contain_text("This must be a number.")
    for name in ("Use 1.50", "Use “large”", "Use “7”", "Use it as a list"):
        page.get_by_role("button", name=name).click()
    page.get_by_label("Move Town to").select_option(label="City")
    approve(page)
    expect(page.get_by_role("group", name="X", exact=True)).to_contain_text("does not belong")
    page.get_by_role("button", name="Remove X").click()

    page.get_by_role("button", name="Edit as JSON").click()
    box = page.get_by_role("textbox", name="Answer")
    text = box.input_value()
    box.fill(text.replace('"city"', '"code"'))
    approve(page)
    expect(page.get_by_text('the key "code" is given twice')).to_be_visible()
    box.fill(text)
    approve(page)
    stored = '{"total":1.50,"size":"large","code":"7","tags":["a"],"city":"Lyon"}'
    assert resolution(gateway, case) == stored


def test_a_broken_answer_gives_its_whole_parts_and_says_so(gateway, tenon, provider, console):
    schema = closed(city=TEXT, total=NUMBER, size=TEXT)
    page = console(gateway, "#/review")
    for reply, warning, total in (
        (Answer('{"city": "Lyon", "total": 12', finish="length"), "was cut off", ""),
        (Answer('Here: {"city": "Lyon", "total": 1,200, "size": "s"}'), "could not be read", ""),
        (Answer('{"city": "Lyon", "total": 1, "total": 2}'), "could not be read", "1"),
    ):
        open_case(page, queue_case(tenon, provider, schema, reply))
        expect(page.locator(".notices")).to_contain_text(warning)
        expect(page.get_by_label("City")).to_have_value("Lyon")
        expect(page.get_by_label("Total")).to_have_value(total)
        expect(page.get_by_text(reply.text)).to_be_visible()
