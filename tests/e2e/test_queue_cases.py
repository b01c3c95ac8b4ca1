"""What a case keeps of its contract, how a person names it, and how long queueing may take."""

import sqlite3
import time

import pytest

from support import KEY, Answer
from support.asker import LIT, closed, codes

REVIEW = {"on_failure": "review", "repair": 0}
TOPICS = closed(topic={"enum": ["password", "internal-service-desk"]})


def queue(ask, **settings):
    return ask({"topic": "?"}, policy=REVIEW, models=["openai/gpt-4.1"], **settings)


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("password", "password", "[redacted]"),
        ("internal-service-token-4242", "internal-service-desk", "[redacted]desk"),
    ],
    ids=["a word", "the start of a key"],
)
def test_a_key_that_resembles_the_contract_does_not_alter_it(ask, tenon, store, key, right, wrong):
    tenon.env["OPENAI_API_KEY"] = key
    case_id = queue(ask, schema=TOPICS, stdin="I forgot my password.")["review_id"]
    assert tenon("queue", "show", case_id, "--json").json()["input"] == "I forgot my password."
    tenon("queue", "resolve", case_id, stdin={"topic": wrong}, expect=1)
    tenon("queue", "resolve", case_id, stdin={"topic": right}, expect=0)


def test_rules_read_the_context_as_it_was(ask, tenon, store):
    tenon.env["OPENAI_API_KEY"] = "password"
    case_id = queue(
        ask,
        schema=closed(topic={"type": "string"}),
        rules=[{"name": "same", "check": "output.topic == context.topic", "message": "Differs."}],
        flags=["--context", tenon.write("context.json", {"topic": "password"})],
        stdin="The key is password.",
    )["review_id"]
    assert tenon("queue", "show", case_id, "--json").json()["input"] == "The key is [redacted]."
    tenon("queue", "resolve", case_id, stdin={"topic": "[redacted]"}, expect=1)
    tenon("queue", "resolve", case_id, stdin={"topic": "password"}, expect=0)


@pytest.mark.parametrize("place", ["schema", "rule", "file"])
def test_a_contract_that_judges_by_a_real_key_is_not_stored(ask, tenon, store, place):
    tenon.write("topic.json", {"enum": [KEY]})
    check = f'output.topic == "{KEY}"'
    settings = {
        "schema": {"schema": closed(topic={"enum": [KEY]})},
        "file": {"schema": closed(topic={"$ref": "topic.json"})},
        "rule": {"schema": TOPICS, "rules": [{"name": "r", "check": check, "message": "No."}]},
    }
    result = queue(ask, **settings[place])
    assert (result["review_id"], codes(result["warnings"])) == (None, ["review_not_queued"])
    assert "hold an API key" in result["warnings"][0]["message"]
    assert store.sql("SELECT review_id FROM log") == [(None,)]
    assert KEY[:12].encode() not in store.content()


def test_the_start_of_an_id_names_a_case(ask, tenon, store):
    for new_id in ("ab10000000000000", "ab2fffffffffffff", "ac00000000000000"):
        case_id = queue(ask, schema=TOPICS)["review_id"]
        store.sql(f"UPDATE queue SET id = '{new_id}' WHERE id = '{case_id}'")
    assert "several cases start with ab" in tenon("queue", "reject", "ab", expect=2).stderr
    for absent in ("", "a%", "a_1", "ab3", "ab100000000000000"):
        assert "there is no case" in tenon("queue", "reject", absent, expect=2).stderr
    assert "there is no case" in tenon("queue", "show", "ac", "--tenant", "zeta", expect=2).stderr
    assert tenon("queue", "show", "ac", "--json").json()["id"] == "ac00000000000000"
    assert tenon("queue", "reject", "ab2").stdout == "rejected case ab2fffffffffffff\n"
    resolved = tenon("queue", "resolve", "ab1", stdin={"topic": "password"})
    assert resolved.stdout == "resolved case ab10000000000000\n"


def test_show_gives_the_schema_and_a_command_that_resolves_the_case(ask, tenon):
    tenon.write("topic.json", {"enum": ["billing"]})
    rules = [{"name": "short", "check": "size(output.topic) < 9", "message": "Too long."}]
    case_id = queue(ask, schema=closed(topic={"$ref": "topic.json"}), rules=rules)["review_id"]
    (tenon.home / "topic.json").unlink()
    shown = tenon("queue", "show", case_id, expect=0).stdout
    schema = shown[shown.index("\nSchema\n") :]
    assert all(part in schema for part in ('"$ref": "topic.json"', "billing", "size(output.topic)"))
    command = next(line for line in shown.splitlines() if "queue resolve" in line).split()
    tenon.write(command[-1], {"topic": "billing"})
    tenon(*command[1:], expect=0)
    assert "queue resolve" not in tenon("queue", "show", case_id, expect=0).stdout


def test_a_case_waits_once_for_a_lock_whatever_is_ahead_of_it(batch, provider, tenon, store):
    """Row 2 fails just after row 1 has begun to wait. Waiting in turn would part them by a wait."""
    wait = 4
    tenon("queue", expect=0)
    tenon.env["TENON_STORE_WAIT_MS"] = str(wait * 1000)
    provider.reply(Answer("no"), Answer("no", delay=0.2))
    with store.locked():
        process = batch.start(batch.numbered(2), "--on-failure=review", "--repair=0")
        batch.wait_for_lines(1)
        first_gave_up = time.monotonic()
        batch.wait_for_lines(2)
        assert time.monotonic() - first_gave_up < wait - 0.5
    tenon.wait(process)


def test_a_run_waits_once_although_the_store_cannot_even_be_opened(ask, provider, tenon):
    wait = 7
    ask(LIT)
    tenon.env["TENON_STORE_WAIT_MS"] = str(wait * 1000)
    holder = sqlite3.connect(tenon.store, isolation_level=None)
    holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    result = queue(ask, schema=TOPICS)
    assert time.monotonic() - provider.requests[-1].time < 2 * wait - 1
    holder.close()
    assert codes(result["warnings"]) == ["review_not_queued"]


def test_a_later_case_keeps_its_own_wait(batch, provider, tenon, store):
    """Rows 2 and 3 wait together. The lock outlasts the wait of row 2, but not that of row 3."""
    tenon("queue", expect=0)
    tenon.env["TENON_STORE_WAIT_MS"] = "3000"
    provider.reply(Answer("no"), Answer("no", delay=0.3), Answer("no", delay=2.7))
    with store.locked():
        process = batch.start(batch.numbered(3), "--on-failure=review", "--repair=0")
        batch.wait_for_lines(2)
    tenon.wait(process)
    assert len(store.sql("SELECT id FROM log")) == 1
