"""The store under stress: shared, killed, locked, full, corrupt and from the future."""

import itertools
import random
import resource
import signal
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from support import Raw, loads
from support.asker import LIT, codes
from support.stores import SqliteStore

BAD = {"state": "dim"}
REVIEW = {"on_failure": "review", "repair": 0}


def assert_answers_survive(ask, cause):
    """With the store unusable, answers come, nothing is said to be queued, and `cause` is named."""
    answered = ask(LIT, policy={"cache_seconds": 60})
    assert answered["parsed_output"] == LIT
    failed = ask(BAD, policy=REVIEW)
    assert failed["review_id"] is None
    for result, code in [(answered, "not_logged"), (failed, "review_not_queued")]:
        messages = {warning["code"]: warning["message"] for warning in result["warnings"]}
        assert cause in messages[code]


def test_the_default_store_is_private(ask, tenon):
    del tenon.env["TENON_STORE"]
    ask.provider.reply(LIT)
    tenon(*ask.arguments(), stdin="On?", expect=0, umask=0)
    folder = tenon.home / ".local" / "state" / "tenon"
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}
    assert modes == {"tenon": 0o700, "tenon.db": 0o600}


def test_the_store_can_be_turned_off(ask, tenon):
    tenon.env["TENON_STORE"] = "off"
    for _ in range(2):
        result = ask(LIT, policy={"cache_seconds": 60})
        assert (result["cached"], result["warnings"]) == (False, [])
    failed = ask(BAD, policy=REVIEW)
    assert (failed["review_id"], codes(failed["warnings"])) == (None, ["review_not_queued"])
    assert "there is no store" in tenon("log", expect=2).stderr
    assert [path.name for path in tenon.home.iterdir()] == ["contract.json"]


def test_many_processes_create_and_share_one_store(ask, tenon, store):
    ask.provider.reply(BAD)
    arguments = ask.arguments(policy=REVIEW, flags=["--json", "--text", "On?"])
    crowd = [tenon.start(*arguments, env={"TENON_STORE_WAIT_MS": 60000}) for _ in range(10)]
    results = [tenon.wait(process).json() for process in crowd]
    assert [result["warnings"] for result in results] == [[]] * 10
    acknowledged = sorted((result["review_id"],) for result in results)
    assert sorted(store.sql("SELECT id FROM queue")) == acknowledged
    assert sorted(store.sql("SELECT review_id FROM log")) == acknowledged


def test_kill_9_loses_and_doubles_nothing_that_was_acknowledged(ask, tenon, store):
    ask.provider.reply(BAD)
    arguments = ask.arguments(policy=REVIEW, flags=["--json"])
    acknowledged = {}
    killed = 0
    chance = random.Random(1)
    longest = 0.02  # it adapts until about half are killed, whatever the machine's speed
    for number in itertools.count():
        if number >= 20 and acknowledged and killed:
            break
        assert number < 60, f"{killed} were killed, and {len(acknowledged)} finished"
        process = tenon.start(*arguments, "--text", f"input {number}")
        ask.provider.wait_for(number + 1)
        time.sleep(chance.uniform(0, longest))
        process.kill()
        printed = tenon.wait(process).stdout
        if printed:
            acknowledged[loads(printed)["review_id"]] = f"input {number}"
        killed += not printed
        longest *= 0.7 if printed else 1.4
    store.check()
    cases = {
        id: loads(details)["input"] for id, details in store.sql("SELECT id, details FROM queue")
    }
    assert acknowledged.items() <= cases.items()
    assert len(set(cases.values())) == len(cases)
    assert sorted(id for (id,) in store.sql("SELECT review_id FROM log")) == sorted(cases)


def test_a_locked_store(ask, tenon, store):
    ask(LIT, policy={"cache_seconds": 600})
    with store.locked():
        tenon.env["TENON_STORE_WAIT_MS"] = "30"
        assert_answers_survive(ask, "is locked")
        assert "is locked" in tenon("cache", "clear", expect=2).stderr
        assert ask(policy={"cache_seconds": 600})["cached"]
    assert len(tenon("log", "--json").lines()) == 1


def test_a_store_from_a_newer_release(ask, tenon, store):
    ask(LIT)
    store.set_format(999)
    before = store.content()
    assert_answers_survive(ask, "newer release")
    assert "upgrade tenon" in tenon("cache", "clear", expect=2).stderr
    assert store.content() == before


def test_a_full_disk(ask, tenon):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    ask(LIT)
    ask.provider.reply(BAD)
    arguments = ask.arguments(policy=REVIEW, flags=["--json"])
    done = tenon(*arguments, stdin="On? " * 100_000, expect=1, preexec_fn=fill_disk)
    assert done.json()["review_id"] is None
    assert "is full" in done.stderr and "tenon queue show" not in done.stderr
    store = SqliteStore(tenon.store)
    store.check()
    assert store.sql("SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM queue)") == [(1, 0)]


def overwrite_with_text(path):
    path.write_text("My notes.\n" * 500)


def damage_the_pages(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xa5" * (len(content) - 4096))


def replace_with_another_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE accounts (name)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (overwrite_with_text, "not a SQLite database"),
        (damage_the_pages, "is corrupt"),
        (replace_with_another_database, "another program's database"),
    ],
)
def test_a_file_that_is_no_sound_store_is_left_as_it_is(ask, tenon, spoil, cause):
    ask(LIT)
    spoil(tenon.store)
    before = tenon.store.read_bytes()
    assert_answers_survive(ask, cause)
    assert cause in tenon("log", "prune", "--before", "0s", expect=2).stderr
    assert tenon.store.read_bytes() == before


def test_the_log_is_listed_and_pruned_by_time(ask, tenon, store):
    ask(LIT, name="old")
    ask(LIT, name="new")
    store.sql("UPDATE log SET time = 1580461200500 WHERE workflow = 'old'")

    def workflows(*options):
        return [row["workflow"] for row in tenon("log", "--json", *options, expect=0).lines()]

    assert workflows() == ["new", "old"]
    assert workflows("--since", "2w") == workflows("--limit", "1") == ["new"]
    assert workflows("--before", "2020-01-31T09:00:00.501Z") == ["old"]
    assert workflows("--before", "2020-01-31 11:00:00.5+02:00") == []
    heading, _, oldest = tenon("log").stdout.splitlines()
    assert oldest.startswith("2020-01-31T09:00:00.500Z")
    assert oldest.index("old") == heading.index("WORKFLOW")
    assert tenon("log", "prune", "--before", "1970-01-01").stdout == "removed 0 log rows\n"
    assert tenon("log", "prune", "--before", "2020-02-01").stdout == "removed 1 log row\n"
    assert workflows() == ["new"]


def test_a_time_that_cannot_be_read_prunes_nothing(tenon):
    for when in ["30", "2026-02-30", "01/02/2026", "2026-01-01T25:00", "1dd", ""]:
        assert "takes an age" in tenon("log", "prune", "--before", when, expect=2).stderr


def test_the_matrix_gates_the_cache_and_the_report_reads_the_log(ask, tenon, store):
    tests = [{"name": "lit", "input": "Is it on?"}]
    settings = {"tests": tests, "models": ["openai/gpt-4.1"]}
    settings["policy"] = {"qualified_only": True, "min_samples": 2, "cache_seconds": 600}

    def model(request):
        return LIT if request.body["messages"] else Raw({"error": {"message": "empty"}}, 400)

    ask.provider.reply(model)
    tenon("test", *ask.arguments(**settings)[1:], expect=0)
    assert [ask(model, **settings)["cached"] for _ in range(2)] == [False, True]
    assert "openai/gpt-4.1" in tenon("report", expect=0).stdout

    exported = tenon.write("matrix.json", tenon("matrix", "export", expect=0).stdout)
    tenon("matrix", "remove", "--workflow", "lamp", expect=0)
    assert ask.run(model, **settings).returncode == 2
    tenon("matrix", "import", exported, expect=0)
    assert ask(model, **settings)["cached"]
