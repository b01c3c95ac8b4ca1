"""What each release wrote, frozen in tests/releases, must still open and work.

A failure here means that a change breaks users' files. Fix the change, and never the frozen files.
"""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from support import dumps, loads
from support import releases as frozen
from support.gateway import Gateway
from support.stores import SqliteStore


@pytest.fixture
def provider():
    with closing(frozen.start_provider()) as started:
        yield started


@pytest.fixture(
    params=sorted(path for path in frozen.RELEASES.iterdir() if path.is_dir()),
    ids=lambda path: path.name,
    autouse=True,
)
def release(request, tenon, provider):
    frozen.set_up_project(tenon, provider, request.param)
    return request.param


def read(release, name):
    return (release / name).read_text(encoding="utf-8")


@pytest.fixture
def stored(release, tenon, store):
    """Restore the release's store, and give its case ids, gateway keys and listings."""
    database = "sqlite" if isinstance(store, SqliteStore) else "postgres"
    script = read(release, f"{database}.sql").replace(frozen.PROJECT, str(tenon.home))
    if database == "sqlite":
        with closing(sqlite3.connect(store.path)) as connection:
            connection.executescript(script)
    else:
        store.sql(script)
    return json.loads(read(release, f"{database}.json"))


def assert_keeps(old, new, where=""):
    """Keys may be added, but each old one keeps its value and its place among the old ones."""
    if isinstance(old, dict) and isinstance(new, dict):
        assert [key for key in new if key in old] == list(old), where
        for key in old:
            assert_keeps(old[key], new[key], f"{where}/{key}")
    elif isinstance(old, list) and isinstance(new, list):
        assert len(new) == len(old), where
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_keeps(*pair, f"{where}/{index}")
    else:
        assert dumps(new) == dumps(old), where


@pytest.mark.parametrize("name", frozen.VALID_ANSWERS)
def test_a_contract_keeps_its_hash(release, tenon, provider, name):
    provider.reply(frozen.VALID_ANSWERS[name])
    result = tenon("run", name, *frozen.ACME, *frozen.RUN, expect=0).json()
    expected = loads(read(release, "hashes.json"))[name]
    assert {key: result[key] for key in expected} == expected
    assert result["parsed_output"] == frozen.VALID_ANSWERS[name]


def test_a_pydantic_contract_keeps_its_hash_and_unpickles(release, provider, py):
    provider.reply(frozen.SHIPMENT)
    printed = py.script(f"""
        import pathlib, pickle, tenon
        from shipment import Shipment

        pickled = pickle.loads(pathlib.Path({str(release)!r}, "shipment.pickle").read_bytes())
        for contract in (tenon.Contract(Shipment, instructions="Describe the shipment."), pickled):
            result = tenon.run(contract, "Help.", model="acme/m")
            print(result.contract_sha256, result.output.sent.year)
    """)
    digest = loads(read(release, "hashes.json"))["shipment.py"]["contract_sha256"]
    assert printed == f"{digest} 2026\n" * 2


def test_a_packed_contract_needs_none_of_its_files(release, tenon, provider, py):
    shutil.rmtree(tenon.home / "schemas")
    (tenon.home / "invoice.yaml").unlink()
    provider.reply(frozen.INVOICE | {"lines": [{"amount": -1}]}, frozen.INVOICE)
    printed = py.script(f"""
        import pathlib, tenon

        packed = pathlib.Path({str(release)!r}, "invoice.packed.json").read_bytes()
        contract = tenon.Contract.__new__(tenon.Contract)
        contract.__setstate__((packed, None, ()))  # as unpickling does
        options = dict(model="acme/m", vars=dict(desk="north"), context=dict(limit=100))
        result = tenon.run(contract, "Help.", **options)
        print(result.contract_sha256, len(result.attempts))
    """)
    digest = loads(read(release, "hashes.json"))["invoice.yaml"]["contract_sha256"]
    assert printed == f"{digest} 2\n"


def assert_each_model_passes_the_gate(release, tenon, provider):
    provider.reply(frozen.TICKET)
    records = tenon("matrix", "triage.yaml", "--json", expect=0).json()
    assert [(each["state"], each["freshness"]) for each in records] == [("qualified", "fresh")] * 6
    for record in records:
        target = ["--model", record["model"], "--qualified-only"]
        result = tenon("run", "triage.yaml", *target, *frozen.RUN, expect=0).json()
        assert result["mode"] == record["mode"]
    edited = read(release, "project/triage.yaml").replace("Classify", "Sort")
    tenon.write("triage.yaml", edited)
    refusal = tenon("run", "triage.yaml", "--qualified-only", *frozen.RUN, expect=2)
    assert "changed: instructions" in refusal.stderr


def test_a_stored_qualification_opens_the_gate(release, tenon, provider, stored):
    assert {each["freshness"] for each in tenon("matrix", "--json", expect=0).json()} == {"fresh"}
    assert_each_model_passes_the_gate(release, tenon, provider)


def test_an_exported_matrix_opens_the_gate(release, tenon, provider):
    tenon("run", "triage.yaml", "--qualified-only", *frozen.RUN, expect=2)
    tenon("matrix", "import", release / "matrix.json", expect=0)
    assert_keeps(loads(read(release, "matrix.json")), tenon("matrix", "export", expect=0).json())
    assert_each_model_passes_the_gate(release, tenon, provider)


def test_the_log_the_cases_and_the_keys_are_shown_whole(tenon, stored):
    for listing in stored["shown"]:
        old = [loads(line) for line in listing["stdout"].splitlines()]
        assert old
        assert_keeps(old, tenon(*listing["command"], expect=0).lines(), listing["command"][0])


def test_a_queued_case_resolves_by_its_own_copy_of_the_contract(release, tenon, stored):
    shutil.rmtree(tenon.home / "schemas")
    resolve = ["queue", "resolve", stored["cases"]["open"], "--json"]
    for answer, code in [
        (frozen.INVOICE | {"lines": [{}]}, "missing_required_field"),
        (frozen.DEAR_INVOICE, "semantic_rule_failed"),
    ]:
        assert tenon(*resolve, stdin=answer, expect=1).json()["errors"][0]["code"] == code
    tenon(*resolve, stdin=frozen.INVOICE, expect=0)
    exported = tenon("queue", "export", "--workflow", "invoice", "--attachments", "saved", expect=0)
    assert len(exported.lines()) == 2
    attachment = tenon.home / exported.lines()[0]["attachments"][0]
    assert attachment.read_bytes() == (release / "project/scan.pdf").read_bytes()


def test_a_cached_answer_is_served_and_new_rows_join_the_old(tenon, provider, store, stored):
    now = int(time.time() * 1000)
    store.sql(f"UPDATE cache SET time = {now}, expires = expires - time + {now}")
    before = tenon("log", "--json", expect=0).lines()
    result = tenon(*frozen.CACHED_RUN, expect=0).json()
    assert (result["cached"], result["parsed_output"]) == (True, frozen.TICKET)
    assert (result["warnings"], provider.requests) == ([], [])
    assert len(tenon("log", "--json", expect=0).lines()) == len(before) + 1
    assert store.oldest_writer() == 1, "replicas of the first release could no longer write"
    store.check()


def test_gateway_keys_keep_their_grants(tenon, provider, stored):
    keys = stored["gateway_keys"]
    for name in ("triage.yaml", "triage.tests.jsonl"):
        tenon.write(f"contracts/{name}", (tenon.home / name).read_bytes())
    provider.reply(frozen.TICKET)
    with closing(Gateway(tenon)) as gateway:
        assert gateway.run("triage", keys["live"]).json()["parsed_output"] == frozen.TICKET
        assert gateway.chat("acme/m", key=keys["live"]).refusal == (403, "model_not_allowed")
        assert gateway.run("triage", keys["revoked"]).refusal == (401, "invalid_api_key")
        assert "invoice" in gateway("/v1/usage?since=2020-01-01", key=keys["monitor"]).text
        assert gateway.run("triage", keys["monitor"]).refusal == (404, "model_not_found")


@pytest.mark.parametrize("source", frozen.BATCH_INPUTS)
def test_a_killed_batch_resumes_and_pays_only_for_the_rest(release, tenon, provider, source):
    output = tenon.home / f"{source}.out"
    shutil.copy(release / output.name, output)
    old = output.read_bytes().splitlines()
    provider.reply(frozen.TICKET)

    def tickets_asked():
        asked = [dumps(request.body["messages"][-1]) for request in provider.requests]
        return [text.partition("Ticket: Ticket ")[2][0] for text in asked]

    summary = tenon(*frozen.batch_command(source), expect=1).json()
    assert [summary[key] for key in ("rows", "resumed", "ok", "failed")] == [5, 3, 4, 1]
    assert (tickets_asked(), output.read_bytes().splitlines()[:3]) == (["4", "5"], old)

    assert tenon(*frozen.batch_command(source), "--retry-failed", expect=0).json()["ok"] == 5
    lines = output.read_bytes().splitlines()
    assert (tickets_asked(), len(lines)) == (["4", "5", "2"], 5)
    assert (lines[0], lines[2]) == (old[0], old[2])


def test_the_review_envelope_keeps_its_keys_and_values(release, tenon, provider):
    provider.reply(frozen.FINDINGS)
    old, new = loads(read(release, "review.json")), tenon(*frozen.REVIEW, expect=0).json()
    for key in ("latency_ms", "timestamp"):
        assert type(new["meta"][key]) is type(old["meta"][key])
        new["meta"][key] = old["meta"][key]
    assert_keeps(old, new)


def test_each_option_and_its_abbreviations_still_work(release, tenon):
    today = frozen.options_of(tenon("completion", "bash", expect=0).stdout)
    for command, options in loads(read(release, "options.json")).items():
        for unlisted in set(options) - set(today[command]):
            tenon(command, unlisted, "--help", "--help", expect=0)
        added = set(today[command]) - set(options)
        for option in options:
            for start in (option[:end] for end in range(3, len(option))):
                was_unique = sum(other.startswith(start) for other in options) == 1
                if was_unique and any(other.startswith(start) for other in added):
                    assert start not in added
                    # The first --help is the option's value, if it takes one.
                    tenon(command, start, "--help", "--help", expect=0)
