"""`tenon run` with documents, through the real converters."""

import datetime
import io
import json
import re
import subprocess
import zipfile
from email.message import EmailMessage

import pytest

from support import Answer, Raw
from support.batcher import prompt_of
from support.documents import (
    CONFIG,
    HTML,
    SENTENCE,
    TEXT_ONLY,
    email,
    pdf,
    script,
    workbook,
    written_as,
)

TAKES_PDFS = "openai/gpt-4.1"
PLAIN = {"type": "object", "required": ["value"], "properties": {"value": {"type": "string"}}}
MARKED = {**PLAIN, "properties": {"value": {"type": "string", "x-tenon-evidence": True}}}


@pytest.fixture
def run(tenon, provider):
    tenon.write(tenon.config, CONFIG)
    provider.reply(Answer({"value": "Zoë"}))

    def run(name, content, *flags, models=(TEXT_ONLY,), contract=None, expect=0, **options):
        tenon.write("c.json", contract or {"schema": PLAIN})
        tenon.write(name, content)
        target = [word for model in models for word in ("--model", model)]
        target += ["--base-url", provider.url, "--mode", "json", "--json", "--retries", "0"]
        return tenon("run", "c.json", *target, *flags, "--", name, expect=expect, **options)

    return run


def sent(provider):
    return prompt_of(provider.requests[-1])


def warnings(finished):
    return {warning["code"]: warning["message"] for warning in finished.json()["warnings"]}


@pytest.mark.parametrize("kind", ["docx", "odt"])
def test_a_document_goes_as_its_text_whatever_its_name(run, provider, kind):
    run("--output=x", written_as(kind))
    assert sent(provider) == f"{SENTENCE}\n\nVAT 42\n"


def test_html_is_converted_only_on_request(run, provider):
    assert "--convert" in warnings(run("a.html", HTML))["not_converted"]
    assert sent(provider) == HTML
    assert "not_converted" not in warnings(run("a.html", HTML, "--convert"))
    assert sent(provider) == f"{SENTENCE}\n\nVAT 42\n"


def test_an_email_keeps_its_date_and_is_decoded(run, provider):
    assert "not_converted" in warnings(run("a.eml", email()))
    assert SENTENCE not in sent(provider)
    run("a.eml", email(), "--convert")
    lines = sent(provider).splitlines()
    assert "Date: Thu, 01 Feb 2024 23:30:00 -0800" in lines
    assert {SENTENCE, "Subject: Rechnung für März"} <= set(lines)
    run("latin.eml", email("Grüße", charset="iso-8859-1", cte="8bit"))
    assert "Grüße" in sent(provider)


def test_a_word_file_keeps_the_lines_that_open_it(run, provider):
    source = "---\ntitle: Invoice 007\nsubtitle: Kiln\nauthor: [Ann, Bo]\ndate: 5 May\n---\n"
    source += "[McDonald]{.smallcaps}"
    command = ["pandoc", "--to", "docx", "--output", "-"]
    made = subprocess.run(command, input=source.encode(), capture_output=True, check=True)
    run("a.docx", made.stdout)
    assert sent(provider) == "Invoice 007\n\nKiln\n\nAnn\n\nBo\n\n5 May\n\nMcDonald\n"


@pytest.mark.parametrize("blank_plain_form", [False, True])
def test_an_email_gives_the_text_of_its_html_and_attachments(run, provider, blank_plain_form):
    message = EmailMessage()
    message["Subject"] = "Bill"
    if blank_plain_form:
        message.set_content("")
    add_html = message.add_alternative if blank_plain_form else message.set_content
    add_html("<style>p {}</style><p>Gr&uuml;ße, <b>1</b>2</p>", subtype="html", charset="latin-1")
    for name, content in {"ü.pdf": pdf("Total 9"), "scan.pdf": pdf(""), "t.csv": b"a,b"}.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    assert "attachment_left_out" in warnings(run("a.eml", bytes(message), "--convert"))
    assert [line.strip() for line in sent(provider).splitlines() if line.strip()] == [
        "Subject: Bill",
        "Grüße, 12",
        'The attached file "ü.pdf":',
        "Total 9",
        'The attached file "scan.pdf" is left out.',
        'The attached file "t.csv":',
        "a,b",
    ]


def test_an_email_with_nothing_in_it_is_an_error(run):
    assert "has no text" in run("a.eml", "no headers", "--convert", expect=2).stderr


def test_a_cell_loses_the_escape_of_a_windows_line_end(run, provider):
    run("a.xlsx", workbook(S=[["a_x000D_\nb"]]))
    assert sent(provider) == 'Sheet: S\n"a\nb"\n'


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_workbook_keeps_digits_dates_and_every_sheet(run, tenon, provider, kind):
    numbers = [4111111111111111, 1.23456789012, "007", "N/A", "=20+22"]
    days = [datetime.date(2024, 2, 1), datetime.datetime(2024, 2, 1, 13, 5, 9), 'a,\n"b"']
    path = tenon.write(
        "a.xlsx", workbook(Übersicht=[numbers, ["東京"]], Empty=[], **{"-2": [days]})
    )
    if kind == "ods":
        subprocess.run(["ssconvert", path, path.with_suffix(".ods")], check=True)
    run(f"b.{kind}", path.with_suffix(f".{kind}").read_bytes())
    assert sent(provider) == (
        "Sheet: Übersicht\n4111111111111111,1.23456789012,007,N/A,42\n東京\n\n"
        'Sheet: -2\n2024-02-01,2024-02-01 13:05:09,"a,\n""b"""\n'
    )


def test_a_sheet_that_claims_to_be_one_cell_is_read_whole(run, provider):
    changed = io.BytesIO()
    whole = zipfile.ZipFile(io.BytesIO(workbook(S=[["a", "b"], [1, 2]])))
    with zipfile.ZipFile(changed, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, re.sub(rb'ref="A1:B2"', b'ref="A1"', whole.read(name)))
    run("a.xlsx", changed.getvalue())
    assert sent(provider) == "Sheet: S\na,b\n1,2\n"


def test_a_formula_cannot_read_a_key(run, provider):
    run("a.xlsx", workbook(S=[["key", '=GETENV("OPENAI_API_KEY")']]))
    assert sent(provider) == "Sheet: S\nkey,#N/A\n"


@pytest.mark.parametrize("models", [(TAKES_PDFS, TEXT_ONLY), (TEXT_ONLY, TAKES_PDFS)])
def test_each_model_of_a_fallback_list_gets_what_it_can_take(run, provider, models):
    provider.reply(Raw("down", status=500), Answer({"value": "Zoë"}))
    finished = run("a.pdf", pdf("One", "Zoë"), models=models, contract={"schema": MARKED})
    prompts = {f"openai/{call.body['model']}": prompt_of(call) for call in provider.requests}
    assert prompts == {TAKES_PDFS: "file+text", TEXT_ONLY: "One\n\fZoë\n\f"}
    assert TEXT_ONLY in warnings(finished)["pdf_as_text"]
    place = {"path": "/value", "start": 5, "end": 8, "match": "Zoë", "page": 2}
    assert finished.json()["evidence"] == [place]


def test_evidence_names_the_pdf_and_page_for_a_model_that_reads_the_file(run, tenon, provider):
    tenon.write("a.pdf", pdf("One", "Two"))
    tenon.write("b.pdf", pdf("Three", "", "Zoë"))
    files = "--attach", "a.pdf", "--attach", "b.pdf"
    finished = run("n.txt", "é\r\n" * 40, *files, models=[TAKES_PDFS], contract={"schema": MARKED})
    (place,) = finished.json()["evidence"]
    assert (place["attachment"], place["page"], sent(provider)) == ("b.pdf", 3, "file+file+text")
    assert "first on page 2" in warnings(finished)["pages_without_text"]


def test_a_cached_answer_is_not_that_of_another_pdf(run, provider):
    contract = {"schema": PLAIN, "policy": {"cache_seconds": 600}}
    for text in ("One", "Two", "One"):
        run("a.pdf", pdf(text), contract=contract)
    assert [prompt_of(call) for call in provider.requests] == ["One\n\f", "Two\n\f"]


def test_the_text_is_sent_when_the_prompt_has_no_input(run, provider):
    run("a.pdf", pdf("One"), contract={"schema": PLAIN, "prompt": "Read it."})
    assert sent(provider) == "Read it.\n\nOne\n\f"


def test_a_scan_goes_only_to_a_model_that_takes_pdfs(run, provider):
    assert "scan.pdf has no text" in run("scan.pdf", pdf("", ""), expect=2).stderr
    assert not provider.requests
    finished = run("scan.pdf", pdf(""), models=[TEXT_ONLY, TAKES_PDFS])
    assert "has no text" in warnings(finished)["model_skipped"]
    assert sent(provider) == "file+text"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("adp_10q_fy2025q2.pdf", "Item 6. Exhibits"),
        ("mmm_credit_agreement_2019_11_15.pdf", "IN WITNESS WHEREOF"),
    ],
)
def test_pages_in_long_pdfs(run, provider, shared, name, words):
    path = shared / "data/labelled/documents" / name
    provider.reply(Answer({"value": words}))
    (place,) = run(name, path.read_bytes(), contract={"schema": MARKED}).json()["evidence"]
    assert sent(provider)[place["start"] : place["end"]] == place["match"]
    only = ["-f", str(place["page"]), "-l", str(place["page"])]
    text = subprocess.check_output(["pdftotext", "-layout", *only, path, "-"], text=True)
    assert place["match"] in text
    assert place["page"] > 1
    assert len(sent(provider)) > 150_000


def test_a_missing_converter_is_named_with_its_package(run, tenon, provider):
    nowhere = {"PATH": str(tenon.home)}
    error = run("a.pdf", pdf("One"), expect=2, env=nowhere).stderr
    assert "cannot run pdftotext" in error
    assert "the package poppler-utils" in error
    run("a.pdf", pdf("One"), models=[TAKES_PDFS], env=nowhere)
    assert sent(provider) == "file+text"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("exec sleep 60", "in 1 s (limits.convert_seconds)"),
        ("exec yes", "(limits.input_bytes)"),
        ("echo half; echo 'bad header' >&2; exit 3", "status 3: bad header"),
        ("echo", "has no text"),
        (r"printf '\377'", "is not UTF-8"),
    ],
)
def test_a_converter_that_fails_sends_nothing(run, tenon, provider, source, message):
    limits = {"convert_seconds": 1 if "sleep" in source else 60, "input_bytes": 100_000}
    converters = {"rtf": script(tenon, "convert", source)}
    tenon.write(tenon.config, {**CONFIG, "limits": limits, "converters": converters})
    assert message in run("a.rtf", r"{\rtf1 x}", "--convert", expect=2).stderr
    assert not provider.requests


def test_a_converter_has_limited_memory(run, tenon):
    big = written_as("docx", f"<p>{'word ' * 20_000}</p>")
    tenon.write(tenon.config, {**CONFIG, "limits": {"convert_bytes": 8 << 20}})
    assert "pandoc cannot convert a.docx" in run("a.docx", big, expect=2).stderr


def test_the_users_converter_reads_standard_input(run, tenon, provider):
    assert "set converters.rtf" in run("a.rtf", r"{\rtf1 x}", "--convert", expect=2).stderr
    tenon.write(tenon.config, {**CONFIG, "converters": {"rtf": "tr a-z A-Z", "pdf": False}})
    run("a.rtf", r"{\rtf1 x}", "--convert")
    assert sent(provider) == r"{\RTF1 X}"
    assert "converters.pdf is false" in run("a.pdf", pdf("One"), expect=2).stderr


@pytest.mark.parametrize(
    ("converters", "message"),
    [
        ({"pfd": "cat"}, "pfd"),
        ({"pdf": "cat | cat"}, "no shell"),
        ({"pdf": True}, "must be a command"),
        ({"pdf": []}, "is empty"),
        (["cat"], "must be a map"),
    ],
)
def test_bad_settings_are_refused(run, tenon, converters, message):
    tenon.write(tenon.config, json.dumps({"converters": converters}))
    assert message in run("a.txt", "x", expect=2).stderr


@pytest.mark.parametrize(
    ("encoding", "text"), [("windows-1252", "Zoë €"), ("utf-16", "Zoë 😀"), ("shift_jis", "東京")]
)
def test_an_encoding_is_named_and_never_guessed(run, provider, encoding, text):
    assert "--encoding" in run("a.txt", text.encode(encoding), expect=2).stderr
    run("a.txt", text.encode(encoding), "--encoding", encoding)
    assert sent(provider) == text


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("ascii", "is not ascii at byte 3"),
        ("ascii//IGNORE", "unknown encoding"),
        ("klingon", "unknown encoding"),
    ],
)
def test_a_wrong_encoding_drops_nothing(run, encoding, message):
    assert message in run("a.txt", b"Zo\xeb", "--encoding", encoding, expect=2).stderr
