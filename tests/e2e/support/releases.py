"""The set-up that freeze_release.py and test_releases.py share, so that a replay matches its recording."""

import errno
import re
import shutil
import time

from .cli import ROOT, URL_VARIABLES
from .exact import loads
from .provider import Provider
from .reviewer import finding, found

RELEASES = ROOT / "tests" / "releases"
# A qualification names its endpoint and a cache key hashes it, so the port can never change.
# It is below the range from which the system picks free ports.
PORT = 29173
# Stands for the project's folder, which a matrix row records as an absolute path.
PROJECT = "@PROJECT@"

TICKET = {"summary": "Billed twice.", "category": "billing", "urgent": False}
INVOICE = loads('{"vendor": "Müller & O\'Neil", "lines": [{"amount": 12.50}], "total": 12.50}')
DEAR_INVOICE = INVOICE | {"lines": [{"amount": 500}], "total": 500}
SHIPMENT = {"carrier": "post", "sent": "2026-01-31", "parcels": [{"grams": 20}], "note": None}
VALID_ANSWERS = {
    "triage.yaml": TICKET,
    "invoice.yaml": INVOICE,
    "tree.json": {"name": "Eiche", "size": 10**25, "children": []},
    "cities.yaml": ["Köln", "Paris"],
}
FINDINGS = found(
    finding(line=1, line_end=2, language="python", snippet='sum(xs) / len(xs)  # "é"'),
    finding(severity="info", file="elsewhere.py", line=9, title="Not in the diff."),
)

ACME = ["--model", "acme/m"]
RUN = ["--text", "Help.", "--var", "desk=north", "--context", "context.json", "--json"]
CACHED_RUN = ["run", "triage.yaml", *ACME, *RUN, "--cache-seconds", "3600", "--tenant", "north"]
REVIEW = ["review", *ACME, "--patch", "change.patch", "--no-cache", "--json"]
BATCH_INPUTS = ["tickets.jsonl", "tickets.csv"]
LISTINGS = {
    "log": ["log", "--json"],
    "queue": ["queue", "list", "--state", "all", "--json"],
    "keys": ["keys", "--json"],
}


def batch_command(source):
    return ["batch", "triage.yaml", source, "-o", f"{source}.out", *ACME, "-j", "1", "--json"]


def start_provider(timeout=240):
    """A provider on the fixed port. Tests that run in parallel take turns to hold it."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return Provider(port=PORT)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def set_up_project(tenon, provider, release):
    """Copy a release's project to the working folder, with `provider` as every vendor."""
    shutil.copytree(release / "project", tenon.home, dirs_exist_ok=True)
    tenon.env |= {name: provider.url for name in URL_VARIABLES if "proxy" not in name.lower()}
    tenon.env["TENON_CONFIG"] = str(tenon.home / "tenon.yaml")
    tenon.env["GIT_CEILING_DIRECTORIES"] = str(tenon.home.parent)


def options_of(completion):
    """Each command's long options, from the output of `tenon completion bash`."""
    found = re.findall(r"^    (\w+)\)\n.*\n +options='(.*)'", completion, re.MULTILINE)
    return {command: options.split() for command, options in found}
