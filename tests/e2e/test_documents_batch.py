"""Folders of documents, workbooks and other encodings in `tenon batch` and `tenon eval`."""

import datetime
import signal

import pytest

from support.documents import CONFIG, HTML, SENTENCE, TEXT_ONLY, pdf, script, workbook, written_as

ENCRYPTED = b"\xd0\xcf\x11\xe0" + bytes(500) + "EncryptedPackage".encode("utf-16-le")
LOCK = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)


@pytest.fixture(autouse=True)
def text_only(tenon, batch):
    tenon.write(tenon.config, CONFIG)
    batch.models = [TEXT_ONLY]


@pytest.mark.threads
def test_a_bad_file_costs_only_its_own_row(tenon, batch):
    word = written_as("docx")
    files = {
        "-v.pdf": (pdf("One"), "One"),
        "cut.docx": (word[:2000], "pandoc cannot convert cut.docx"),
        "cut.pdf": (pdf("One")[:60], "pdftotext cannot convert cut.pdf"),
        "cut.xlsx": (workbook(S=[[1]])[:900], "ssconvert cannot convert cut.xlsx"),
        "good.docx": (word, SENTENCE),
        "huge.pdf": (pdf("One") + bytes(200_000), "limits.input_bytes"),
        "latin.txt": (b"Zo\xeb", "--encoding"),
        "locked.docx": (ENCRYPTED, "is encrypted"),
        "locked.pdf": (pdf("One").replace(b"/Root", LOCK + b"/Root"), "Incorrect password"),
        "old.xls": (ENCRYPTED[:500], "save it as .xlsx"),
        "page.html": (HTML, "<main>"),
        "scan.pdf": (pdf(""), "has no text"),
    }
    for name, (content, _) in files.items():
        tenon.write(f"in/{name}", content)
    tenon.write("in/~$good.docx", b"\0lock")
    tenon.write(tenon.config, {**CONFIG, "limits": {"input_bytes": 100_000}})
    assert "use --convert" in batch("in", expect=1).stderr
    answers = dict(batch.answers())
    assert list(answers) == list(files)
    assert {name: text for name, text in answers.items() if files[name][1] not in text} == {}
    assert len(batch.prompts()) == 3


@pytest.mark.threads
def test_a_converter_that_hangs_holds_up_no_other_row(tenon, batch):
    hangs = script(
        tenon, "convert", 'text=$(pdftotext - -); case $text in H*) sleep 600;; esac; echo "$text"'
    )
    tenon.write(tenon.config, {**CONFIG, "converters": {"pdf": hangs}})
    for name, content in {"1.pdf": pdf("Hang"), "2.pdf": pdf("Two"), "3.txt": "Three"}.items():
        tenon.write(f"in/{name}", content)
    process = batch.start("in")
    batch.wait_for_lines(2)
    process.send_signal(signal.SIGINT)
    assert tenon.wait(process, timeout=30).returncode == 130
    # The stopped converter leaves no bad row, so that a resumed batch tries the file again.
    assert [(name, text.split()[0]) for name, text in batch.answers()] == [
        ("2.pdf", "Two"),
        ("3.txt", "Three"),
    ]


def test_a_row_of_totals_gets_a_notice(tenon, batch):
    tenon.write(
        "rows.xlsx",
        workbook(S=[["id", "input", "n"], [1, "Total loss", 2], ["Grand Total:", None, 2]]),
    )
    assert "rows.xlsx:3 looks like a row of totals" in batch("rows.xlsx", expect=1).stderr
    tenon.write("rows.csv", "input,n\nTotal loss,2\n")
    batch.out.unlink()
    assert "looks like" not in batch("rows.csv").stderr


def test_finished_rows_are_not_converted_again(tenon, batch):
    log = tenon.home / "converted"
    converters = {"pdf": script(tenon, "convert", f"echo >>'{log}'; pdftotext - -")}
    priced = {TEXT_ONLY: {"takes_pdfs": False, "price": {"input": 1, "output": 1}}}
    tenon.write(tenon.config, {"models": priced, "converters": converters})
    tenon.write("in/1.pdf", pdf("One"))
    batch("in", "--max-cost", "5")
    tenon.write("in/2.pdf", pdf("Two"))
    batch("in", "--accept-changes")
    assert [text.strip() for _, text in batch.answers()] == ["One", "Two"]
    assert log.read_text() == "\n\n"


def test_a_folder_in_another_encoding(tenon, batch):
    tenon.write("in/a.html", "<p>Zoë</p>".encode("cp1252"))
    tenon.write("in/b.txt", "5 €".encode("cp1252"))
    tenon.write("in/c.pdf", pdf("One"))
    batch("in", "--convert", "--encoding", "cp1252")
    assert batch.answers() == [("a.html", "Zoë\n"), ("b.txt", "5 €"), ("c.pdf", "One\n\f")]


def test_a_rows_attachments_follow_its_input(tenon, batch):
    tenon.write("a.html", "<p>Zoë</p>")
    batch(batch.rows({"input": "Who?", "attachments": ["a.html"]}))
    assert batch.prompts() == ['Who?\n\nThe attached file "a.html":\n\nZoë\n']


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_table_in_another_encoding(tenon, batch, encoding):
    tenon.write("rows.csv", "id;input\r\n1;Zoë €\r\n".encode(encoding))
    assert "--encoding" in batch("rows.csv", expect=2).stderr
    batch("rows.csv", "--encoding", encoding)
    assert batch.answers() == [("1", "Zoë €")]


def test_a_workbook_is_a_table(tenon, batch):
    rows = [["Tickets"], [], ["id", "input"], [1234567890123456, "a;b,\nc"], ["007", "None"]]
    other = [["input"], [datetime.date(2024, 2, 1)], ["x, y"]]
    tenon.write("rows.xlsx", workbook(Empty=[], März=rows, Other=other))
    assert 'has 3 sheets, and only "März" is read' in batch("rows.xlsx").stderr
    assert batch.answers() == [("1234567890123456", "a;b,\nc"), ("007", "None")]
    batch.out.unlink()
    assert '"Empty", "März", "Other"' in batch("rows.xlsx", "--sheet", "No", expect=2).stderr
    batch("rows.xlsx", "--sheet", "Other")
    assert batch.answers() == [(1, "2024-02-01"), (2, "x, y")]


def test_a_workbook_holds_labels(tenon, batch):
    tenon.write("labels.xlsx", workbook(S=[["input", "expected.echo"], ["é", "é"], ["b", "c"]]))
    (entry,) = tenon("eval", *batch.arguments("labels.xlsx", "--json")[1:], expect=0).json()
    assert (entry["rows"], entry["right"]) == (2, 1)


def test_one_document_is_not_a_table(tenon, batch):
    tenon.write("a.docx", written_as("docx"))
    assert "is one document" in batch("a.docx", expect=2).stderr
