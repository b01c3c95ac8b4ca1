"""`tenon batch --table`, read back with Python's own CSV reader."""

import csv
import json
import signal

import pytest

from support.batcher import echo, prompt_of
from support.replies import Answer, Raw

TEXT = {"type": "string"}
NUMBER = {"type": "number"}
QUOTED = {"type": "number", "x-tenon-evidence": True}


def shape(**properties):
    return {"type": "object", "properties": properties}


def list_of(items):
    return {"type": "array", "items": items}


def read(tenon, name="t.csv"):
    path = tenon.home / name
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, strict=True))


@pytest.fixture
def table(batch, provider, tenon):
    """Give the table of a batch in which the model answers each row with the row's own text."""

    def run(schema, answers, *more, expect=0, **keys):
        batch.contract(schema=schema, **keys)
        provider.reply(lambda request: Answer(prompt_of(request)))
        texts = (each if isinstance(each, str) else json.dumps(each) for each in answers)
        rows = batch.rows(*({"input": text} for text in texts))
        batch(rows, "--table", "t.csv", "--repair=0", *more, expect=expect)
        return read(tenon)

    return run


def test_each_field_has_a_column_and_keeps_every_digit(table):
    schema = shape(total=NUMBER, to=shape(name=TEXT, vip={"type": "boolean"}), tags=list_of(TEXT))
    first = '{"tags":["a,b"],"total":-12345678901234567890.10,"to":{"name":"Zoë \\"Z\\"\\n李"}}'
    rows = table(schema, [first, {"to": {"vip": False}, "tags": []}, {"total": "x"}], expect=1)
    assert rows[:3] == [
        ["id", "total", "to.name", "to.vip", "tags", "status", "error"],
        ["1", "-12345678901234567890.10", 'Zoë "Z"\n李', "", '["a,b"]', "ok", ""],
        ["2", "", "", "false", "[]", "ok", ""],
    ]
    assert rows[3][:6] == ["3", "", "", "", "", "invalid"]
    assert " at /total: " in rows[3][6]


def test_no_part_of_an_answer_is_lost(table):
    schema = shape(status=TEXT, to={"anyOf": [TEXT, shape(name=TEXT)]}, next={"$ref": "#"})
    answers = [{"status": "paid", "to": "Al", "x": 1}, {"to": {"name": "Bo"}, "next": {"to": "C"}}]
    assert table(schema, answers) == [
        ["id", "output", "output.status", "to", "to.name", "next", "status", "error"],
        ["1", '{"x":1}', "paid", "Al", "", "", "ok", ""],
        ["2", "", "", "", "Bo", '{"to":"C"}', "ok", ""],
    ]


def test_text_never_becomes_a_formula(table):
    risky = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\rx", " =1", "\n=1", "\uff1d1", "-", "-e1"]
    safe = ["-5", "-1,200.50", "-1e-3", "a=1", "a;=1", " a "]
    rows = table(shape(**{"=a": TEXT}), [{"=a": text} for text in risky + safe])
    assert [row[1] for row in rows] == ["'=a", *(f"'{text}" for text in risky), *safe]


def test_explode_gives_each_item_a_row_with_its_own_evidence(table):
    schema = shape(to=TEXT, order=shape(lines=list_of(shape(price=QUOTED))))
    two = {"to": "A", "order": {"lines": [{"price": 71}, {"price": 82}]}}
    answers = [two, {"to": "B", "order": {"lines": []}}, "no"]
    rows = table(schema, answers, "--explode", "order.lines", expect=1)
    price = "order.lines.price"
    starts = [json.dumps(two).index(digits) for digits in ("71", "82")]
    assert [row[:-1] for row in rows] == [
        ["id", "item", "to", price, f"{price}.evidence", f"{price}.evidence_start", "status"],
        ["1", "1", "A", "71", "71", str(starts[0]), "ok"],
        ["1", "2", "A", "82", "82", str(starts[1]), "ok"],
        ["2", "", "B", "", "", "", "ok"],
        ["3", "", "", "", "", "", "invalid"],
    ]
    whole = dict(zip(*table(schema, answers, expect=1)[:2], strict=True))
    assert whole["order.lines.evidence"] == '["71","82"]'


def test_an_answer_that_is_a_list_explodes(table):
    rows = table(list_of(NUMBER), [[1, -2]], "--explode", "output")
    assert [row[:3] for row in rows[1:]] == [["1", "1", "1"], ["1", "2", "-2"]]


def test_plain_text_is_the_output(batch, provider, tenon):
    tenon.write("echo.json", {"output": "text", "prompt": "{{input}}"})
    provider.reply("Hello, you")
    batch(batch.numbered(1), "--table", "t.csv", "--mode=auto")
    assert read(tenon) == [["id", "output", "status", "error"], ["1", "Hello, you", "ok", ""]]


def test_scores_stand_beside_their_fields(batch, provider, tenon):
    batch.contract(schema=shape(a=NUMBER, b=list_of(NUMBER)))
    provider.reply({"a": 1, "b": [1, 2]}, {"a": 1, "b": [1, 3]})
    batch(batch.numbered(1), "--table", "t.csv", "--confidence=votes", "--votes=2")
    row = dict(zip(*read(tenon), strict=True))
    assert [float(row[f"{name}confidence"]) for name in ("a.", "b.", "")] == [1, 0.5, 0.5]


def test_columns_are_kept_from_csv_without_a_new_call(batch, provider, tenon):
    header = "ID;Input;status;=Note;Sum;Sum;echo\r\n"
    source = tenon.write("in.csv", header + '=7;hi;new;"=A1,""x""";-3,50;007;e\r\n8;yo\r\n')
    batch(source)
    batch(source, "--table", "t.csv", "--keep-columns")
    assert len(provider.requests) == 2
    assert [row[:-2] for row in read(tenon)] == [
        ["id", "input.status", "'=Note", "Sum", "input.Sum", "input.echo", "echo"],
        ["'=7", "new", '\'=A1,"x"', "-3,50", "007", "e", "hi"],
        ["8", "", "", "", "", "", "yo"],
    ]


def test_keys_are_kept_from_json_lines(batch, tenon):
    rows = batch.rows('{"input":"a","n":1.50}', {"input": "b", "vars": {"v": "x\0"}, "n": [1]}, "{")
    done = batch(rows, "--table", "t.csv", "--keep-columns", expect=1)
    assert "ignored" not in done.stderr
    assert [row[:-1] for row in read(tenon)] == [
        ["id", "n", "v", "echo", "status"],
        ["1", "1.50", "", "a", "ok"],
        ["2", "[1]", "x\ufffd", "b", "ok"],
        ["3", "", "", "", "bad_row"],
    ]


def test_the_table_follows_an_interruption_a_resume_and_a_retry(batch, provider, tenon):
    rows = batch.numbered(4)
    options = [rows, "--table", "t.csv", "-j1"]
    provider.reply(Raw({"error": {"message": "no"}}, 400), echo, Answer({}, delay=600))
    process = batch.start(*options)
    provider.wait_for(3)
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGTERM)
    assert tenon.wait(process).returncode > 128
    assert [row[2] for row in read(tenon)[1:]] == ["provider_error", "ok", "not_run", "not_run"]
    provider.reply(echo)
    batch(*options, "--retry-failed")
    assert read(tenon)[1:] == [[str(n), f"row {n}", "ok", ""] for n in range(1, 5)]


def test_a_table_alone_resumes_and_is_no_part_of_its_folder(batch, provider, tenon):
    tenon.write("in/a.txt", "one")
    arguments = batch.arguments("in", "--table", "in/t.csv")
    del arguments[3:5]
    for _ in range(2):
        assert "in/t.csv.jsonl" in tenon(*arguments, expect=0).stderr
    assert (len(provider.requests), len(read(tenon, "in/t.csv"))) == (1, 2)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("in/a.csv", ["--table", "./in/a.csv"], "is the input"),
        ("in/a.csv", ["--table", "link.csv"], "is the input"),
        ("in", ["--table", "in/a.csv"], "one of the input's files"),
        ("rows.jsonl", ["--table", "in/a.csv"], "attached to a row"),
        ("in", ["--table", "out.jsonl"], "where the results go"),
        ("in", ["--table", "echo.json"], "is the contract"),
        ("in", ["--table", "no/t.csv"], "No such file"),
        ("in", ["--table", "-"], "a file of its own"),
        ("in", ["--table", "t.xlsx"], "ends in .csv"),
        ("in", ["--table", "t.csv", "--explode", "echo"], "no list of that name"),
        ("in", ["--keep-columns"], "--table"),
    ],
)
def test_a_mistake_is_refused_before_any_call(batch, provider, tenon, source, options, message):
    data = tenon.write("in/a.csv", "input\nhi\n")
    (tenon.home / "link.csv").symlink_to(data)
    batch.rows({"attachments": ["in/a.csv"]})
    assert message in batch(source, *options, expect=2).stderr
    assert (provider.requests, data.read_text(), batch.out.exists()) == ([], "input\nhi\n", False)


def test_an_output_named_like_a_table_is_json_lines_with_a_notice(batch, tenon):
    batch.out = tenon.home / "results.CSV"
    assert "--table" in batch(batch.numbered(1)).stderr
    assert batch.answers() == [(1, "row 1")]
