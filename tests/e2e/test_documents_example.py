"""The example that takes a folder of documents to a spreadsheet."""

import csv
import shutil

import pytest

from support import ROOT
from support.batcher import prompt_of
from support.documents import CONFIG, TEXT_ONLY

EXAMPLES = ROOT / "examples"
FIELDS = ("title", "company", "date", "amount")
SAMPLES = {
    "agreement.docx": ("Cleaning agreement", "Müller Facility GmbH", "5 January 2026", 14400),
    "invoice.pdf": ("Invoice KP-204", "Kiln Print", "3 February 2026", 72),
    "quote.html": ("Quote for office chairs", "Birch & Beam Ltd", "12 March 2026", 2388),
    "reminder.eml": ("Payment reminder", "Pine Hosting", "02 Feb 2026", 12.5),
}
LONG = {
    "adp_10q_fy2025q2.pdf": (
        "FORM 10-Q",
        "Automatic Data Processing, Inc.",
        "December 31, 2024",
        5048.4,
    ),
    "mmm_credit_agreement_2019_11_15.pdf": (
        "364-Day Credit Agreement",
        "3M Company",
        "November 15, 2019",
        1250000000,
    ),
}


@pytest.fixture
def both_ways(tenon, py, provider):
    """Gives the table's rows by id, once the command and the program have written the same one."""

    def read(request):
        text = prompt_of(request).lower()
        values = next(
            v for v in (SAMPLES | LONG).values() if v[0].lower() in text and v[2].lower() in text
        )
        return dict(zip(FIELDS, values, strict=True))

    def run(folder, expect):
        provider.reply(read)
        tenon.write(tenon.config, CONFIG)
        target = ["--model", TEXT_ONLY, "--base-url", provider.url]
        tenon(
            "batch",
            EXAMPLES / "register.yaml",
            folder,
            "--convert",
            "--table",
            "a.csv",
            *target,
            expect=expect,
        )
        done = tenon.wait(
            py.start(EXAMPLES / "register.py", folder, "b.csv", TENON_MODEL=TEXT_ONLY)
        )
        assert done.returncode == 0, done.stderr
        assert (tenon.home / "a.csv").read_bytes() == (tenon.home / "b.csv").read_bytes()
        with open(tenon.home / "a.csv", newline="", encoding="utf-8-sig") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    return run


def check_values(rows, expected):
    for name, values in expected.items():
        assert [rows[name][field] for field in FIELDS] == list(map(str, values)), rows[name][
            "error"
        ]
        assert all(rows[name][f"{field}.evidence"] for field in FIELDS)


def test_the_samples(both_ways):
    rows = both_ways(EXAMPLES / "documents", 0)
    assert list(rows) == list(SAMPLES)
    check_values(rows, SAMPLES)
    assert [rows["invoice.pdf"][f"amount.evidence{part}"] for part in ("", "_page")] == [
        "72.00",
        "2",
    ]


def test_long_pdfs_beside_a_damaged_one(both_ways, tenon, shared):
    for name in LONG:
        tenon.write(f"in/{name}", (shared / "data/labelled/documents" / name).read_bytes())
    report, loan = LONG
    tenon.write("in/cut.pdf", (tenon.home / "in" / report).read_bytes()[:50_000])
    shutil.copy(EXAMPLES / "documents/quote.html", tenon.home / "in")
    rows = both_ways("in", 1)
    check_values(rows, {**LONG, "quote.html": SAMPLES["quote.html"]})
    places = [(rows[name]["amount.evidence"], rows[name]["amount.evidence_page"]) for name in LONG]
    assert places == [("5,048.4", "3"), ("1,250,000,000", "1")]
    assert rows[loan]["status"] == "ok" and rows["cut.pdf"]["status"] == "bad_row"
