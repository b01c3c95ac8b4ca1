"""What `tenon batch` makes of each kind of input."""

import os

import pytest

PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)
PDF = b"%PDF-1.7\n\xff\xfe"


def test_json_lines_give_input_vars_context_and_attachments(batch, tenon):
    batch.contract(
        prompt="{{vars.plan}}: {{input}}",
        rules=[{"name": "allowed", "check": "context.allowed", "repairable": False}],
    )
    tenon.write("data/scan.png", PNG)
    source = batch.rows(
        {"id": "a", "input": "one", "vars": {"plan": 7}},
        "",
        {"input": "two", "id": None, "label": "mine"},
        '{"id": 12345678901234567890.50, "attachments": ["scan.png"]}',
        {"input": "four", "context": {"allowed": False}},
        name="data/rows.jsonl",
    )
    context = tenon.write("context.json", {"allowed": True})
    done = batch(source, "--var", "plan=free", "--context", context, expect=1)
    first, second, third, fourth = batch.answers()
    assert (first, second, third[1]) == (("a", "7: one"), (2, "free: two"), "image_url+text")
    assert '{"id":12345678901234567890.50,' in batch.out.read_text()
    assert fourth[0] == 4
    assert batch.lines()[3]["errors"][0]["code"] == "semantic_rule_failed"
    assert '"label" is ignored' in done.stderr
    assert done.stdout == ""


def test_a_bad_row_gets_a_line_and_the_others_go_on(batch, tenon):
    tenon.write("note.txt", "plain")
    os.mkfifo(tenon.home / "pipe")
    tenon.write(tenon.config, {"limits": {"input_bytes": 2000}})
    faults = {
        '{"input": "cut': "not JSON",
        "[1, 2]": "must be an object",
        '{"input": 5}': "`input` must be a string",
        '{"input": " "}': "input is empty",
        '{"input": "x", "id": [1]}': "`id` must be",
        '{"input": "x", "vars": 1}': "`vars` must be an object",
        '{"input": "x", "attachments": [1]}': "list of paths",
        '{"input": "x", "attachment": ["a.png"]}': 'did you mean "attachments"',
        '{"attachments": ["gone.png"]}': "gone.png: No such file",
        '{"attachments": ["note.txt"]}': "not a PNG",
        '{"attachments": ["pipe"]}': "not a regular file",
        '{"input": "' + "x" * 3000 + '"}': "limits.input_bytes",
    }
    batch(batch.rows(*faults, {"id": 1, "input": "fine"}), expect=1)
    *bad, good = batch.lines()
    for number, (line, cause) in enumerate(zip(bad, faults.values(), strict=True), 1):
        assert (line["id"], line["status"], line["parsed_output"]) == (number, "bad_row", None)
        assert line["errors"][0]["message"].startswith(f"line {number}: ")
        assert cause in line["errors"][0]["message"]
        assert list(line) == list(good)
    assert batch.prompts() == ["fine"]


def test_a_folder_gives_a_row_for_each_file(batch, tenon):
    files = {
        "a.txt": b"\xef\xbb\xbfone\r\ntwo",
        "b.pdf": PDF,
        "deep/c.png": PNG,
        "latin.txt": b"caf\xe9",
        ".DS_Store": b"\0",
        "Thumbs.db": b"\0",
    }
    for name, content in files.items():
        tenon.write(f"docs/{name}", content)
    batch.out = tenon.home / "docs" / "out.jsonl"
    batch("docs", expect=1)
    batch(f"{tenon.home}/docs/", expect=1)
    assert batch.answers() == [
        ("a.txt", "one\ntwo"),
        ("b.pdf", "file+text"),
        ("deep/c.png", "image_url+text"),
        (
            "latin.txt",
            "latin.txt:1:4: byte 0xE9 is not UTF-8; save the file as UTF-8, or name its "
            "encoding with --encoding (encoding in code)",
        ),
    ]
    assert len(batch.prompts()) == 3


def test_standard_input_is_read_as_either_kind(batch):
    batch("-", stdin='\ufeff{"input": "one"}\r\n\r\n{"input": "two"}')
    assert batch.answers() == [(1, "one"), (2, "two")]
    batch.out.unlink()
    batch("-", "--input-column", "text", "--id-column", "n", stdin="n,text\nx,one\n")
    assert batch.answers() == [("x", "one")]


CLEAN = 'id,input,plan\n007,"Café, ""twice""\nin March",pro\n8,27" screen,\n'
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": 'id;input;plan\n007;"Café, ""twice""\nin March";pro\n8;27" screen;',
    "tabs": 'id\tinput\tplan\n007\t"Café, ""twice""\nin March"\tpro\n8\t27" screen\t\n',
    "blank rows": "\n,,\n" + CLEAN.replace("pro\n", "pro\n,,\n \n") + ",,\n\n",
    "title": 'Input\nTickets, by the 27" desk\n\n' + CLEAN,
    "excel's hint": "sep=,\n" + CLEAN,
    "typed header": CLEAN.replace("id,input,plan", "ID, Input , Plan,"),
    "short row": CLEAN.replace("screen,", "screen"),
    "repeated header": CLEAN.replace("pro\n", "pro\nid,input,plan\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_csv_reads_as_a_clean_one(batch, tenon, name):
    batch.contract(prompt="{{input}}|{{vars.plan}}")
    batch(tenon.write("rows.csv", SAVED[name]))
    assert batch.answers() == [("007", 'Café, "twice"\nin March|pro'), ("8", '27" screen|')]


def test_skipping_a_title_is_announced(batch, tenon):
    done = batch(tenon.write("rows.csv", "Input,\nMarch,\nid,input\n1,x\n"))
    assert done.stderr.count("rows.csv:3 is the header") == 1


@pytest.mark.parametrize("first", ["{", "[", '[{"input":"x"}]'])
def test_a_bad_first_row_is_not_taken_for_a_document(batch, first):
    batch(batch.rows(first, {"input": "y"}), expect=1)
    assert [line["status"] for line in batch.lines()] == ["bad_row", "ok"]


def test_one_column_keeps_its_commas(batch, tenon):
    batch(tenon.write("rows.csv", 'Input\nHello, you; there\n"a\nb"\n'))
    assert batch.answers() == [(1, "Hello, you; there"), (2, "a\nb")]


def test_a_prompt_of_variables_needs_no_input_column(batch, tenon):
    batch.contract(prompt="{{vars.first_name}} of {{vars.town}}")
    source = tenon.write("rows.txt", "People\nid:First Name\n1:Ada\n1:Bo\n")
    batch(source, "--delimiter", ":", "--id-column", "", "--var", "town=Ely")
    assert batch.answers() == [(1, "Ada of Ely"), (2, "Bo of Ely")]


def test_a_ragged_row_is_bad_alone(batch, tenon):
    batch(
        tenon.write("rows.csv", 'id,input\na,"x\ny"\nb,oh, no\nc\n,lost\ne,fine\nf,a\0b\n'),
        expect=1,
    )
    answers = dict(batch.answers())
    assert answers["b"].startswith("line 4: the row has 3 cells but the header has 2")
    assert answers["c"].startswith("line 5: the input is empty")
    assert answers[4].startswith("line 6: the id is empty")
    assert answers["f"].startswith("line 8: the input holds NUL")
    assert sorted(batch.prompts()) == ["fine", "x\ny"]


def test_a_csv_longer_than_a_block(batch, tenon):
    text = 'é"\n' * 40_000
    cell = '"' + text.replace('"', '""') + '"'
    batch(tenon.write("rows.csv", f"id,input\na,{cell}\nb,{cell}\n"))
    assert batch.answers() == [("a", text), ("b", text)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,input\n1,ok\n2,café\n".encode("cp1252"), "a.csv:3: byte 0xE9 is not UTF-8"),
        ("a.csv", "id,input\n1,ok\n".encode("utf-16"), "UTF-16"),
        ("a.csv", "id,input\n1,x\n2,y\n1,z\n", 'lines 2 and 4 have the same id "1"'),
        ("a.csv", 'id,input\n1,"open\n2,y\n', "a.csv:2: a cell that opens with a quote"),
        ("a.csv", 'id,input\n1,"Hi" she said\n2,"y"\n', "a.csv:2: a cell that opens with a quote"),
        ("a.csv", "Report\nid;text\n1;x\n", 'no column "input": line 2 has "id", "text"'),
        ("a.csv", "input,input\nx,y\n", '2 columns are called "input"'),
        ("a.csv", "input\nHi\nno file; input; why?\nBye\n", "line 1 or line 3 could be the header"),
        ("a.csv", '"Q1" report\nid,input\n1,x\n', "a.csv:1: a cell that opens with a quote"),
        ("a.csv", "id,input\n", "has no rows"),
        ("a.zip", b"PK\x03\x04\x14\0\n", "save the sheet as CSV"),
        ("a.jsonl", '{"input":"x"}\n'.encode("utf-16"), "UTF-16"),
        ("a.jsonl", '{"id":1,"input":"x"}\n\n{"id":"1","input":"y"}', "lines 1 and 3"),
        ("a.json", '[\n{"input":"x"},\n{"input":"y"}\n]', "jq -c '.[]'"),
        ("a.json", '[{"input":"x"},{"input":"y"}]', "jq -c '.[]'"),
        ("a.json", '{\n  "input": "x"\n}', "jq -c '.'"),
        ("a.jsonl", '{"input":"x"}\r{"input":"y"}', "CR alone"),
        ("a.txt", "id,input\n1,x\n", "if it is CSV, give --input-column"),
    ],
)
def test_a_fault_of_the_file_is_named_before_any_call(batch, tenon, name, content, cause):
    assert cause in batch(tenon.write(name, content), expect=2).stderr
    assert not batch.prompts()
    assert not list(tenon.home.glob("out*"))


def test_a_variable_without_a_column_is_named_before_any_call(batch, tenon):
    batch.contract(prompt="{{input}} {{vars.plan}}")
    assert 'no column "plan"' in batch(tenon.write("a.csv", "input\nx\n"), expect=2).stderr
