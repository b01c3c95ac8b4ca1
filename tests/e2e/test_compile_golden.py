"""The bytes that each dialect is sent. They key prompt caches and stored test results, so a change
must raise TENON_COMPILER_VERSION. Only then does TENON_UPDATE_GOLDEN=1 rewrite the file."""

import json
import os
import re

from support import ROOT
from support.lowering import SETTINGS, lower_all

GOLDEN = ROOT / "tests" / "golden"
HEADER = (ROOT / "src" / "compile" / "compile.h").read_text()
VERSION = re.search(r'TENON_COMPILER_VERSION "(.*)"', HEADER)[1]


def test_the_bytes_change_only_with_the_version():
    schemas = json.loads((GOLDEN / "schemas.json").read_text())
    results = lower_all([{"schema": schema} for schema in schemas.values()], list(SETTINGS))
    now = {"compiler_version": VERSION} | {
        f"{dialect}/{name}": json.dumps(lowered[dialect]["schema"], separators=(",", ":"))
        for dialect in SETTINGS
        for name, lowered in zip(schemas, results, strict=True)
    }
    path = GOLDEN / "lowered.txt"
    pinned = dict(line.split(" ", 1) for line in path.read_text().splitlines())
    if int(VERSION) <= int(pinned["compiler_version"]):
        changed = [name for name, text in pinned.items() if now.get(name, text) != text]
        assert not changed, "raise TENON_COMPILER_VERSION"
    if os.environ.get("TENON_UPDATE_GOLDEN"):
        path.write_text("".join(f"{name} {text}\n" for name, text in now.items()))
    else:
        assert now == pinned, "run this test with TENON_UPDATE_GOLDEN=1, and review the change"
