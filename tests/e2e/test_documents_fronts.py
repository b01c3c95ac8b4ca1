"""Documents through Python and the gateway."""

import asyncio
import base64
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Answer
from support.batcher import SCHEMA, echo, prompt_of
from support.documents import CONFIG, HTML, SENTENCE, TEXT_ONLY, pdf, script, workbook, written_as

MARKED = {**SCHEMA, "properties": {"echo": {"type": "string", "x-tenon-evidence": True}}}
BOUNDED = {**SCHEMA, "properties": {"echo": {"type": "string", "maxLength": 500}}}
CONTRACT = {
    "name": "echo",
    "schema": BOUNDED,
    "models": [TEXT_ONLY],
    "policy": {"mode": "json", "qualified_only": False},
}
TARGET = {"model": TEXT_ONLY, "mode": "json"}


@pytest.fixture(autouse=True)
def text_only(tenon, provider):
    tenon.write(tenon.config, CONFIG)
    provider.reply(echo)


def waiting_converter(tenon):
    """It makes the file `started`, and then waits for the file `go`."""
    source = f"cd '{tenon.home}'; touch started; "
    source += "for i in $(seq 600); do [ -e go ] || sleep 0.05; done; echo done"
    return {"converters": {"pdf": script(tenon, "convert", source)}}


def test_python_reads_a_path(tenon, py):
    page = tenon.write("a.html", "<p>Zoë</p>".encode("cp1252"))
    result = py.run(SCHEMA, page, convert=True, encoding="cp1252", **TARGET)
    assert result.output == {"echo": "Zoë\n"}
    assert SENTENCE in py.run(SCHEMA, attachments=[written_as("docx")], **TARGET).output["echo"]


def test_python_gives_the_page(tenon, provider, py):
    provider.reply(Answer({"echo": "Two"}))
    (place,) = py.run(MARKED, tenon.write("a.pdf", pdf("One", "Two"))).evidence
    assert (place.match, place.page) == ("Two", 2)


def test_python_evaluates_a_workbook(tenon, py):
    rows = [["input", "expected.echo"], ["é", "é"], ["b", "c"]]
    labels = tenon.write("a.xlsx", workbook(Notes=[["x"]], Rows=rows))
    (entry,) = py.client.evaluate(SCHEMA, labels, sheet="Rows", **{**py.target, **TARGET})
    assert (entry["rows"], entry["right"]) == (2, 1)


def test_a_converter_holds_up_no_asyncio_task(tenon, py):
    tenon.write(tenon.config, {**CONFIG, **waiting_converter(tenon)})

    async def main():
        slow = asyncio.create_task(py.arun(SCHEMA, tenon.write("a.pdf", pdf("One")), **TARGET))
        while not (tenon.home / "started").exists():
            await asyncio.sleep(0.01)
        quick = await py.arun(SCHEMA, "quick", **TARGET)
        tenon.write("go", "")
        return quick.output["echo"], (await slow).output["echo"]

    assert asyncio.run(main()) == ("quick", "done\n")


def attached(name, content):
    return [{"name": name, "data": base64.b64encode(content).decode()}]


def test_the_gateway_converts_nothing_by_default(tenon, provider, serve):
    tenon.write(tenon.config, {**CONFIG, **waiting_converter(tenon)})
    gateway = serve(contracts=[CONTRACT])
    for name, content in (("a.pdf", pdf("One")), ("a.html", HTML.encode())):
        assert gateway.run("echo", attachments=attached(name, content)).status == 400
    assert not provider.requests
    assert not (tenon.home / "started").exists()


def test_the_gateway_converts_when_told_to(tenon, provider, serve):
    tenon.write(tenon.config, {**CONFIG, "gateway": {"convert": True}})
    gateway = serve(contracts=[CONTRACT])
    word = written_as("docx")
    assert gateway.run("echo", attachments=attached("a.docx", word)).status == 200
    assert SENTENCE in prompt_of(provider.requests[-1])
    damaged = gateway.run("echo", attachments=attached("a.docx", word[:2000]))
    assert (damaged.status, damaged.error["code"]) == (400, "invalid_input")
    file = {"filename": "a.pdf", "file_data": attached("", pdf("One"))[0]["data"]}
    messages = [{"role": "user", "content": [{"type": "file", "file": file}]}]
    assert gateway("/v1/chat/completions", {"model": "echo", "messages": messages}).status == 200
    assert prompt_of(provider.requests[-1]) == "One\n\f"


def test_a_converter_holds_up_no_worker(tenon, serve):
    tenon.write(tenon.config, {**CONFIG, "gateway": {"convert": True}, **waiting_converter(tenon)})
    gateway = serve("--workers", "1", contracts=[CONTRACT])
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(gateway.run, "echo", attachments=attached("a.pdf", pdf("One")))
        while not (slow.done() or (tenon.home / "started").exists()):
            time.sleep(0.01)
        assert gateway.run("echo", input="quick").status == 200
        assert not slow.done()
        tenon.write("go", "")
        assert slow.result().status == 200
