"""A batch under `on_failure: review`: one case for each row, open only while the row has failed."""

import json
import random
import resource
import signal
import threading
import time

import pytest

from support import KEY, Answer, Raw, dumps
from support.asker import codes
from support.batcher import all_of, echo, prompt_of


@pytest.fixture(autouse=True)
def review_failures(batch, provider):
    batch.contract(policy={"on_failure": "review", "repair": 0, "retries": 0})
    provider.reply(Answer("no"))


def cases(store, state="open"):
    """The input of each case in that state, by the case's id."""
    rows = store.sql(f"SELECT id, details FROM queue WHERE state = '{state}'")
    return {case_id: json.loads(details)["input"] for case_id, details in rows}


def failed_rows(batch):
    """What cases() should give."""
    failed = (line for line in batch.lines() if line["status"] != "ok")
    return {line["review_id"]: f"row {line['id']}" for line in failed}


def only(*prompts):
    return lambda call: echo(call) if prompt_of(call) in prompts else Answer("still no")


def show(tenon, case_id):
    return tenon("queue", "show", case_id, "--json", expect=0).json()


def test_a_retried_row_keeps_its_case_until_it_succeeds(batch, provider, tenon, store):
    source = batch.numbered(3)
    batch(source, expect=1)
    first, second, third = failed_rows(batch)
    provider.reply(only("row 2"))
    batch(source, "--retry-failed", expect=1)
    assert cases(store) == failed_rows(batch) == {first: "row 1", third: "row 3"}
    assert show(tenon, first)["replies"][0]["text"] == "still no"
    assert "the row succeeded" in show(tenon, second)["note"]

    provider.reply(Raw("down", 503))
    batch(source, "--retry-failed", expect=1)
    assert cases(store) == failed_rows(batch) == {first: "row 1", third: "row 3"}
    provider.reply(echo)
    batch(source, "--retry-failed", "--on-failure=fail")
    assert (cases(store), len(cases(store, "rejected"))) == ({}, 3)
    assert [line["review_id"] for line in batch.lines()] == [None] * 3

    batch.out.unlink()
    provider.reply(only("row 1", "row 3"))
    batch(source, expect=1)
    assert cases(store) == failed_rows(batch) == {second: "row 2"}


def test_a_case_is_closed_while_the_run_goes_on(batch, provider, tenon, store):
    source = batch.numbered(2)
    batch(source, expect=1)
    released = threading.Event()
    provider.reply(echo, lambda call: released.wait(60) and echo(call))
    process = batch.start(source, "-j1", "--retry-failed")
    deadline = time.monotonic() + 30
    while list(cases(store).values()) != ["row 2"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    released.set()
    assert tenon.wait(process).returncode == 0


def test_what_a_person_decided_stands(batch, provider, tenon, store):
    source = batch.numbered(3)
    batch(source, expect=1)
    ids = list(failed_rows(batch))
    tenon("queue", "resolve", ids[0], stdin={"echo": "mine"}, expect=0)
    tenon("queue", "resolve", ids[1], stdin={"echo": "mine"}, expect=0)
    tenon("queue", "reject", ids[2], expect=0)
    before = [show(tenon, case_id) for case_id in ids]
    provider.reply(only("row 1"))
    batch(source, "--retry-failed", expect=1)
    assert ([show(tenon, case_id) for case_id in ids], cases(store)) == (before, {})


def test_batches_with_other_outputs_have_their_own_cases(batch, provider, tenon, store):
    source = batch.numbered(2)
    batch(source, expect=1)
    waiting = failed_rows(batch)
    batch.out = tenon.home / "other.jsonl"
    provider.reply(only("row 1"))
    batch(source, expect=1)
    assert cases(store) == waiting | failed_rows(batch)
    assert len(cases(store)) == 3


def test_the_cases_of_changed_and_removed_rows_are_closed(batch, tenon, store):
    a, b, c = ({"id": name, "input": name} for name in "abc")
    batch(batch.rows(a, b, c), expect=1)
    source = batch.rows(a, b | {"input": "B"})
    batch(source, "--accept-changes", "--model", "nobody/x", expect=2)
    assert sorted(cases(store).values()) == ["a", "b", "c"]
    batch(source, "--accept-changes", expect=1)
    assert sorted(cases(store).values()) == ["B", "a"]
    batch(batch.rows(a), "--accept-changes", expect=1)
    assert list(cases(store).values()) == ["a"]


def test_a_case_with_a_random_id_from_an_earlier_release_is_followed(batch, provider, tenon, store):
    source = batch.numbered(1)
    batch(source, expect=1)
    (derived,), old = failed_rows(batch), "0123456789abcdef"
    store.sql(f"UPDATE queue SET id = '{old}'")
    batch.out.write_text(batch.out.read_text().replace(derived, old))
    batch(source, "--retry-failed", expect=1)
    assert cases(store) == failed_rows(batch) == {old: "row 1"}
    provider.reply(echo)
    with store.locked():
        done = batch(source, "--retry-failed", env={"TENON_STORE_WAIT_MS": "30"})
    assert "the queue for review is not up to date" in done.stderr
    batch(source)
    assert (cases(store), cases(store, "rejected")) == ({}, {old: "row 1"})


def test_a_case_whose_line_was_never_written_is_found(batch, provider, store):
    """This is what a kill between the commit and the line leaves."""
    source = batch.numbered(3)
    batch(source, expect=1)
    batch.out.write_text("")
    provider.reply(echo, Answer("no"), Raw("down", 503))
    batch(source, "-j1", expect=1)
    assert cases(store) == failed_rows(batch)
    assert store.sql("SELECT count(*) FROM queue") == [(3,)]


def test_kills_at_random_moments_leave_one_case_for_each_failed_row(batch, provider, tenon, store):
    chance, count = random.Random(12), 120
    source = batch.numbered(count)
    tenon("queue", expect=0)
    provider.reply(lambda call: echo(call) if chance.random() < 0.15 else Answer("no"))
    lines = 0
    for _ in range(10):
        process = batch.start(source, "--retry-failed")
        goal = len(provider.requests) + chance.randrange(70)
        while process.poll() is None and len(provider.requests) < goal:
            time.sleep(0.001)
        process.kill()
        tenon.wait(process)
        ids = [line["id"] for line in batch.lines()]
        assert len(set(ids)) == len(ids) >= lines
        lines = len(ids)
    store.check()
    batch(source, expect=1)
    assert (len(batch.lines()), cases(store)) == (count, failed_rows(batch))
    queued = [details for (details,) in store.sql("SELECT details FROM queue")]
    assert len({json.loads(details)["input"] for details in queued}) == len(queued)
    provider.reply(echo)
    batch(source, "--retry-failed")
    assert (batch.answers(), cases(store)) == (all_of(count), {})


@pytest.mark.parametrize("trouble", ["locked", "off"])
def test_missing_cases_are_counted_and_queued_on_resume(batch, provider, tenon, store, trouble):
    tenon.write("a.pdf", "%PDF-1.7")
    rows = [{"input": f"row {number}"} for number in range(1, 71)]
    source = batch.rows(rows[0] | {"context": {"n": 1}, "attachments": ["a.pdf"]}, *rows[1:])
    provider.reply(lambda call: Answer("second" if len(call.body["messages"]) > 2 else "first"))
    tenon("queue", expect=0)
    env = {"TENON_STORE_WAIT_MS": "10"} | ({"TENON_STORE": "off"} if trouble == "off" else {})
    with store.locked():
        done = batch(source, "--json", "--repair=1", expect=1, env=env)
    assert (done.json()["not_queued"], cases(store)) == (70, {})
    assert "70 failed, 70 not queued for review" in done.stderr

    before = batch.lines()
    assert batch(source, "--json", expect=1).json()["not_queued"] == 0
    assert (cases(store), len(provider.requests)) == (failed_rows(batch), 140)
    assert len(cases(store)) == 70
    for old, new in zip(before, batch.lines(), strict=True):
        assert codes(old["warnings"]) == ["review_not_queued"]
        assert dumps(new) == dumps(old | {"warnings": [], "review_id": new["review_id"]})
    case = show(tenon, batch.lines()[0]["review_id"])
    assert [reply["text"] for reply in case["replies"]] == ["", "second"]
    assert (case["context"], case["attachments"][0]["name"]) == ({"n": 1}, "a.pdf")
    tenon("queue", "resolve", case["id"], stdin={"echo": "x"}, expect=0)


def test_a_case_that_is_queued_late_hides_the_key(batch, store):
    source = batch.rows({"input": f"My key is {KEY}."})
    batch(source, expect=1, env={"TENON_STORE": "off"})
    batch(source, expect=1)
    assert list(cases(store).values()) == ["My key is [redacted]."]


def test_a_store_that_fills_up_loses_no_case(batch, provider, tenon):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    source = batch.numbered(40)
    done = batch(source, "-j1", "--json", expect=1, preexec_fn=fill_disk)
    missing = [line for line in batch.lines() if not line["review_id"]]
    assert 0 < done.json()["not_queued"] == len(missing) < 40
    assert "is full" in done.stderr
    batch(source, expect=1)
    queued = {case["id"] for case in tenon("queue", "--json").json()}
    assert (queued, len(queued), len(provider.requests)) == (set(failed_rows(batch)), 40, 40)
