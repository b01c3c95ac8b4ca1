"""Small documents of each kind, made on the spot."""

import io
import subprocess
from email.message import EmailMessage

import openpyxl

TEXT_ONLY = "openai/text-only"
CONFIG = {"models": {TEXT_ONLY: {"takes_pdfs": False, "takes_images": False}}}
SENTENCE = "Zoë Müller of 東京 owes 1,234.50 € on order 007 since 2024-02-01."
HTML = f"<html><body><main><p>{SENTENCE}</p></main><footer>VAT 42</footer></body></html>"


def pdf(*pages):
    """A page for each text. An empty one has no text, like a scan."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for at, text in enumerate(pages):
        stream = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET" if text else "72 72 99 99 re f"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {5 + 2 * at} 0 R"
            "/Resources<</Font<</F1 3 0 R>>>>>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{end}".encode("cp1252")


def written_as(kind, html=HTML):
    command = ["pandoc", "--from", "html-native_divs", "--to", kind, "--output", "-"]
    return subprocess.run(command, input=html.encode(), capture_output=True, check=True).stdout


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def email(body=SENTENCE, **encoding):
    message = EmailMessage()
    message["From"] = "Zoë <zoe@example.com>"
    message["Subject"] = "Rechnung für März"
    message["Date"] = "Thu, 01 Feb 2024 23:30:00 -0800"
    message.set_content(body, **(encoding or {"cte": "base64"}))
    return bytes(message)


def script(tenon, name, source):
    """A converter of the test's own."""
    path = tenon.write(name, f"#!/bin/sh\n{source}\n")
    path.chmod(0o755)
    return [str(path)]
