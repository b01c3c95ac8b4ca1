"""`x-tenon-evidence`: marked values must be found in the input, on every front."""

import json

import pydantic
import pytest

from support import Answer, dumps
from support.gateway import MODEL, chat_body, contract
from tenon import validate

MARK = {"x-tenon-evidence": True}
TEXT = {"type": "string", "maxLength": 80, **MARK}
NUMBER = {"type": "number", **MARK}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
RECEIPT = "🧾 CAFÉ  Noir\nTotal: 1,234.50 EUR"
RIGHT = {"seller": "Café Noir", "total": 1234.5, "kind": "food"}
PLACES = [
    {"path": "/seller", "start": 2, "end": 12, "match": "CAFÉ  Noir"},
    {"path": "/total", "start": 20, "end": 28, "match": "1,234.50"},
]


def record(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


SCHEMA = record(seller=TEXT, total=NUMBER, kind={"type": "string", "maxLength": 80})


@pytest.fixture
def run(tenon, provider):
    def run(*answers, schema=SCHEMA, text=RECEIPT, flags=("--mode", "prompt"), **more):
        provider.reply(*map(Answer, answers))
        path = tenon.write("receipt.json", {"schema": schema, **more})
        target = ["--model", MODEL, "--base-url", provider.url, "--json"]
        return tenon("run", path, *target, *flags, stdin=text).json()

    return run


def faults(result, key="errors"):
    return [(note["code"], note["path"]) for note in result[key]]


def test_each_marked_value_gets_its_place_in_code_points(run):
    result = run(RIGHT)
    assert (result["status"], result["evidence"]) == ("ok", PLACES)


def test_offsets_count_the_line_ends_as_they_were_given(run):
    text = "a\r\nb\r\n" + "é" * 3000 + "\r\n" + RECEIPT
    for place in run(RIGHT, text=text)["evidence"]:
        assert text[place["start"] : place["end"]] == place["match"]


def test_a_value_that_is_absent_gets_the_repair(run, provider):
    result = run(RIGHT | {"total": 234.5}, RIGHT)
    assert (result["status"], result["repair_count"], result["evidence"]) == ("ok", 1, PLACES)
    assert faults(result["attempts"][0]) == [("not_in_input", "/total")]
    assert "/total: 234.5 is not in the input" in provider.requests[1].content.decode()


def test_a_value_that_stays_absent_is_never_ok(run):
    result = run(RIGHT | {"seller": "Noi"})
    assert (result["status"], result["evidence"]) == ("invalid", None)
    assert faults(result) == [("not_in_input", "/seller")]


@pytest.mark.parametrize("blank", ["", " \n", "\u200b"])
def test_a_blank_string_is_not_found(run, blank):
    assert faults(run(RIGHT | {"seller": blank})) == [("not_in_input", "/seller")]


def test_the_instructions_are_no_evidence(run):
    result = run(RIGHT | {"seller": "Acme"}, instructions="Acme", prompt="Acme: {{input}}")
    assert faults(result) == [("not_in_input", "/seller")]


@pytest.mark.parametrize("mode", ["schema", "tool", "json", "prompt"])
def test_the_model_is_told_to_copy_but_never_sent_the_keyword(run, provider, mode):
    assert run(RIGHT, flags=["--mode", mode])["status"] == "ok"
    sent = provider.requests[0].content.decode()
    assert "x-tenon" not in sent
    assert "exactly as the input has them: seller, total." in sent


def tagged(kind, value):
    return record(kind={"const": kind}, value=value)


UNION = {"oneOf": [tagged("quote", TEXT), tagged("summary", {"type": "string"})]}
TREE = {
    "$ref": "#/$defs/node",
    "$defs": {"node": record(name=TEXT, more={"type": "array", "items": {"$ref": "#/$defs/node"}})},
}
FREE = {"type": "string", "x-tenon-evidence": False}


@pytest.mark.parametrize(
    ("schema", "answer", "absent"),
    [
        (record(a={"$ref": "#/$defs/t"}) | {"$defs": {"t": TEXT}}, {"a": "x"}, ["/a"]),
        (record(a={"anyOf": [TEXT, {"type": "null"}]}), {"a": "x"}, ["/a"]),
        (record(a={"anyOf": [TEXT, {"type": "null"}]}), {"a": None}, []),
        (record(a={"type": ["number", "null"], **MARK}), {"a": 9}, ["/a"]),
        (record(a={"allOf": [{"type": "string"}, MARK]}), {"a": "x"}, ["/a"]),
        (record(a={"type": "array", "items": TEXT}), {"a": ["noir", "x"]}, ["/a/1"]),
        (record(a={"type": "array", **MARK}), {"a": ["x", [7, True], "eur"]}, ["/a/0", "/a/1/0"]),
        (record(a=FREE, b={"type": "string"}) | MARK, {"a": "x", "b": "y"}, ["/b"]),
        (UNION, {"kind": "quote", "value": "x"}, ["/value"]),
        (UNION, {"kind": "summary", "value": "x"}, []),
        (TREE, {"name": "noir", "more": [{"name": "x", "more": []}]}, ["/more/0/name"]),
        ({"type": "object", "additionalProperties": TEXT}, {"a/b": "x"}, ["/a~1b"]),
        ({"type": "object", "if": {"required": ["a"]}, "then": MARK}, {"a": "x"}, ["/a"]),
    ],
)
def test_a_mark_holds_wherever_its_subschema_applies(tenon, schema, answer, absent):
    files = [tenon.write("s.json", schema), "--input", tenon.write("in.txt", RECEIPT)]
    verdict = tenon("validate", *files, "--json", stdin=dumps(answer), expect=1 if absent else 0)
    assert faults(verdict.json()) == [("not_in_input", path) for path in absent]


def test_repeats_in_a_list_get_places_of_their_own(run):
    schema = record(a={"type": "array", "items": NUMBER})
    result = run({"a": [5, 5, 5]}, schema=schema, text="5.00 and 5")
    assert [place["start"] for place in result["evidence"]] == [0, 9, 0]


def test_an_attachment_with_no_text_is_not_passed_or_repaired(run, tenon, provider):
    image = tenon.write("r.png", PNG)
    result = run(RIGHT, text="", flags=["--attach", image])
    assert (result["status"], len(provider.requests)) == ("invalid", 1)
    assert faults(result) == [("evidence_not_checked", "/seller")]


def test_validate_says_so_when_it_has_no_input(tenon):
    done = tenon("validate", tenon.write("s.json", SCHEMA), "--json", stdin=dumps(RIGHT), expect=0)
    assert faults(done.json(), "warnings") == [("evidence_not_checked", "/seller")]


def test_a_cached_answer_has_its_places(run, provider):
    run(RIGHT, policy={"cache_seconds": 60})
    again = run(RIGHT, policy={"cache_seconds": 60})
    assert (again["cached"], again["evidence"], len(provider.requests)) == (True, PLACES, 1)


def test_a_person_may_give_a_value_that_the_text_lacks(run, tenon):
    wrong = RIGHT | {"seller": "Café Blanc"}
    case = run(wrong, policy={"on_failure": "review"})["review_id"]
    done = tenon("queue", "resolve", case, "--text", dumps(wrong), expect=0)
    assert 'warning: "Café Blanc" is not in the input' in done.stderr


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"schema": record(a={"x-tenon-evidence": "yes"})}, "must be true or false"),
        ({"schema": SCHEMA, "prompt": "{{vars.text}}"}, "the prompt has no {{input}}"),
    ],
)
def test_a_mark_that_cannot_work_is_refused_at_load(tenon, document, message):
    done = tenon("validate", tenon.write("c.json", document), stdin="{}", expect=2)
    assert "c.json:1:" in done.stderr
    assert message in done.stderr


def test_offline_tests_pass_with_marks_and_rules_that_read_the_input(tenon):
    rules = [{"check": "input.contains(output.kind)"}]
    path = tenon.write("c.json", {"schema": SCHEMA, "rules": rules})
    tenon("test", path, "--model", MODEL, "--offline", expect=0)


def test_the_gateway_gives_places_and_searches_only_what_the_user_said(serve, provider):
    provider.reply(Answer(RIGHT))
    gateway = serve(contracts=[contract(schema=SCHEMA)])
    assert gateway.run(input=RECEIPT).json()["evidence"] == PLACES

    def chat(role):
        said = [("user", "Hello"), ("assistant", "Hi"), (role, RECEIPT), ("user", "It is 1234.5")]
        messages = [{"role": who, "content": text} for who, text in said]
        return gateway("/v1/chat/completions", dumps(chat_body(schema=SCHEMA, messages=messages)))

    response = chat("user")
    assert response.headers["x-request-id"].endswith(response.json()["tenon"]["request_id"])
    assert response.json()["tenon"]["evidence"] == [
        PLACES[0] | {"user_message": 1},
        {"path": "/total", "start": 6, "end": 12, "match": "1234.5"},
    ]
    assert "is not in the input" in chat("assistant").text


def test_python_marks_a_field_and_reads_its_place(py, provider):
    class Receipt(pydantic.BaseModel):
        seller: str | None = pydantic.Field(json_schema_extra=MARK)

    provider.reply(Answer({"seller": "café noir"}))
    text = "x\r\n" + RECEIPT
    (place,) = py.run(Receipt, text).evidence
    assert (place.path, text[place.start : place.end]) == ("/seller", "CAFÉ  Noir")
    assert not validate(Receipt, {"seller": "Blanc"}, input=text).valid


def test_the_right_values_of_real_receipts_are_found(py, shared):
    schema = record(company=TEXT, date=TEXT, total=NUMBER)
    lines = (shared / "data/labelled/receipts/examples.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    verdicts = [validate(schema, row["expected"], input=row["input"]) for row in rows]
    missed = [error.message for verdict in verdicts for error in verdict.errors]
    assert len(missed) <= 0.02 * 3 * len(rows), missed


def test_a_tools_arguments_may_be_marked_too(tenon, provider):
    tool = {"name": "pay", "parameters": record(total=NUMBER)}
    provider.reply(Answer({"total": 7}, tool="pay"))
    path = tenon.write("c.json", {"instructions": "Pay.", "tools": [tool]})
    done = tenon("run", path, "--model", MODEL, "--base-url", provider.url, "--json", stdin=RECEIPT)
    assert [code for code, _ in faults(done.json())] == ["not_in_input"]


def test_many_short_values_are_found_in_a_long_text_within_the_limit(tenon):
    names = [chr(0x4E00 + number) + "山" for number in range(2000)]
    text = tenon.write("in.txt", "的" * 300_000 + "".join(names))
    schema = tenon.write("s.json", {"type": "array", **MARK})
    tenon("validate", schema, "--input", text, stdin=dumps(names), expect=0)
