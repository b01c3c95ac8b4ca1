"""tenon validate."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import optional_cases
from support import ROOT

SCHEMA = {"properties": {"n": {"type": "integer"}, "s": {}}, "additionalProperties": False}


@pytest.fixture
def validate(tenon):
    tenon.write("s.json", SCHEMA)
    return lambda *args, **options: tenon("validate", "s.json", *args, **options)


def codes(verdict):
    return [error["code"] for error in verdict["errors"]]


def test_each_error_has_its_place_in_the_file(tenon, validate):
    tenon.write("good.json", "\ufeff{}")
    tenon.write("bad.json", '{\r\n  "s": "é", "n": "1", "other": 0,\r\n  "more": 0}')
    assert validate("good.json", "bad.json", expect=1).stdout.splitlines() == [
        "good.json: valid",
        'bad.json:2:18: /n: must be an integer, not the string "1" [type_mismatch]',
        'bad.json:2:23: /other: the property "other" is not allowed [unexpected_property]',
        'bad.json:3:3: /more: the property "more" is not allowed [unexpected_property]',
    ]


def test_json_and_quiet_output(validate):
    message = "must be an integer, not null"
    error = {"code": "type_mismatch", "path": "/n", "message": message, "line": 1, "column": 6}
    verdict = {"valid": False, "errors": [error], "warnings": [], "file": "stdin", "line": 1}
    assert validate("--json", stdin={"n": None}, expect=1).json() == verdict
    assert validate("--quiet", stdin={"n": None}, expect=1).stdout == ""
    assert validate("--quiet", "-", stdin={"n": 1}, expect=0).stdout == ""


@pytest.mark.parametrize("text", ["", "n: 1", '{"n": 1, "n": 1}', "{} {}", b'{"s": "\xff"}'])
def test_what_is_not_one_json_value_is_invalid(validate, text):
    assert codes(validate("--json", stdin=text, expect=1).json()) == ["malformed_json"]


def test_a_key_cannot_drive_the_terminal(validate):
    printed = validate(stdin={"\x1b[2J\n\x9b": 1}, expect=1).stdout
    assert printed.count("\n") == 1 and printed.rstrip().isprintable()


def test_an_unreadable_file_does_not_stop_the_others(tenon, validate):
    tenon.write("good.json", {})
    done = validate("gone.json", "good.json", expect=2)
    assert "gone.json" in done.stderr and done.stdout == "good.json: valid\n"


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["--draft", "3"], "--draft takes"), (["--ref", "x"], "--ref"), (["-", "-"], "only once")],
)
def test_bad_usage(validate, args, cause):
    assert cause in validate(*args, expect=2).stderr


def test_each_line_gets_a_verdict_whatever_came_before(tenon, validate):
    tenon.write(tenon.config, "limits: {input_bytes: 100}")
    lines = ["\ufeff{}", "", "{", json.dumps({"s": "x" * 200_000}), '{"n": 0.5}', "{}"]
    tenon.write("log.JSONL", "\r\n".join(lines))
    said = validate("log.JSONL", "--json", expect=1).lines()
    assert [(verdict["line"], codes(verdict)) for verdict in said] == [
        (1, []),
        (3, ["malformed_json"]),
        (4, ["limit_exceeded"]),
        (5, ["type_mismatch"]),
        (6, []),
    ]
    assert "limits.input_bytes" in said[2]["errors"][0]["message"]
    assert validate("log.JSONL").stdout.endswith("log.JSONL: 2 valid, 3 invalid\n")


def test_lines_that_are_not_read_as_lines_get_a_hint(validate):
    assert "use --jsonl" in validate(stdin="{}\r\n{}\r\n", expect=1).stdout
    assert "--jsonl" not in validate(stdin="[{}\n{}]", expect=1).stdout
    assert "a lone CR" in validate("--jsonl", stdin="{}\r{}\r", expect=1).stdout
    assert "holds no documents" in validate("--jsonl", "--json", stdin="\n", expect=0).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_lines_are_answered_as_they_come_in_constant_memory(tenon):
    # ASan would hold on to what is freed.
    env = {"ASAN_OPTIONS": tenon.env["ASAN_OPTIONS"] + ":quarantine_size_mb=0"}
    schema = tenon.write("s.json", SCHEMA)
    process = tenon.start("validate", schema, "--jsonl", "--json", stdin=subprocess.PIPE, env=env)
    line = json.dumps({"n": "x", "s": "x" * 20_000}).encode() + b"\n"

    def peak_kilobytes_after(count):
        for _ in range(count):
            process.stdin.write(line)
            process.stdin.flush()
            assert b"type_mismatch" in process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    early = peak_kilobytes_after(100)
    assert peak_kilobytes_after(1500) < early + 4000  # 30 MB later
    assert tenon.wait(process).returncode == 1


def test_the_draft_option_yields_to_the_schema(tenon):
    siblings = {"$ref": "#/definitions/any", "definitions": {"any": {}}, "type": "string"}
    named = siblings | {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    tenon("validate", tenon.write("a.json", siblings), stdin="1", expect=1)
    tenon("validate", "a.json", "--draft", "7", stdin="1", expect=0)
    tenon("validate", tenon.write("b.json", named), "--draft", "7", stdin="1", expect=1)


def test_formats_can_be_turned_off(tenon):
    tenon("validate", tenon.write("a.json", {"format": "email"}), stdin='"x"', expect=1)
    tenon("validate", "a.json", "--no-formats", stdin='"x"', expect=0)


def test_references_come_from_files_and_are_never_fetched(tenon, provider):
    remote = f"{provider.url}/schemas"
    tenon.write("api/a.json", {"items": {"$ref": "../parts/b.yaml#/$defs/b"}})
    tenon.write("parts/b.yaml", f"$defs:\n  b: {{$ref: '{remote}/c.json'}}\n")
    tenon.write("saved/c.json", {"maximum": 1})
    assert "--ref" in tenon("validate", "api/a.json", stdin="[2]", expect=2).stderr
    for mapping in (f"{remote}=saved", f"{remote}/=saved/", f"{remote}/c.json=saved/c.json"):
        done = tenon("validate", "api/a.json", "--ref", mapping, "--json", stdin="[1, 2]", expect=1)
        assert codes(done.json()) == ["number_too_large"]
    assert provider.requests == []


@pytest.mark.parametrize("kind", ["suite", "parsing"])
def test_conformance(tenon, shared, kind):
    command = [sys.executable, shared / "tools" / "conformance", kind]
    env = os.environ | {"TENON": str(tenon.binary)}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_only_the_documented_optional_cases_fail(tenon, shared):
    suite = shared / "data" / "json-schema-suite"
    total, failures = optional_cases.score(str(tenon.binary), suite, "draft2020-12")
    left_out = {"ecmascript-regex", "hostname", "idn-hostname"}
    assert {Path(name).stem for name, _ in failures} == left_out
    assert (
        f"{total - len(failures)} of {total}" in (ROOT / "docs/reference/validation.md").read_text()
    )


def test_a_schema_that_asserts_nothing_is_pointed_out(tenon):
    for schema, notes in [({"name": "f", "input_schema": SCHEMA}, 1), (SCHEMA, 0), ({}, 0)]:
        done = tenon("validate", tenon.write("s.json", schema), stdin="{}", expect=0)
        assert done.stderr.count("asserts nothing") == notes
