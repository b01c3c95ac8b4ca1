"""Rolling upgrades. This build is the older replica, and tests/unit/next_release.c the newer one."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.asker import LIT, codes
from support.cli import helper_program
from support.gateway import PARIS, WRONG, contract

TOO_NEW = 3
REVIEWED = contract(policy={"on_failure": "review", "repair": 0})


@pytest.fixture
def upgrade(tenon, store):
    def run(*migrations, expect=0):
        command = [helper_program("next_release"), *migrations]
        done = subprocess.run(command, env=tenon.env, capture_output=True, text=True)
        assert done.returncode == expect, done.stderr

    return run


def test_an_older_release_opens_and_writes_after_additive_changes(ask, tenon, store, upgrade):
    ask(LIT, policy={"cache_seconds": 600})
    before = store.oldest_writer()
    upgrade("additive")
    upgrade("additive", "additive")
    upgrade("additive")  # a rollback, which must not undo or repeat anything
    result = ask(policy={"cache_seconds": 600})
    assert (result["cached"], result["warnings"]) == (True, [])
    (newest,) = store.sql("SELECT max(format) FROM tenon_migrations")[0]
    assert store.sql(f"SELECT added_{newest - 1}, added_{newest} FROM log") == [(7, 7)] * 2
    assert store.oldest_writer() == before
    assert len(tenon("log", "--json", expect=0).lines()) == 2


def test_a_breaking_change_shuts_out_only_the_releases_before_it(ask, tenon, store, upgrade):
    ask(LIT)
    upgrade("additive", "breaking", "additive")
    before = store.content()
    assert "newer release" in tenon("log", expect=2).stderr
    result = ask(LIT)
    assert (result["parsed_output"], codes(result["warnings"])) == (LIT, ["not_logged"])
    upgrade("additive", expect=TOO_NEW)
    upgrade("additive", "breaking")
    assert store.content() == before


def test_an_upgrade_that_fails_halfway_changes_nothing(ask, store, upgrade):
    ask(LIT)
    before = store.oldest_writer(), store.sql("SELECT * FROM log")
    upgrade("additive", "faulty", expect=1)
    assert (store.oldest_writer(), store.sql("SELECT * FROM log")) == before
    assert ask(LIT)["warnings"] == []
    upgrade("additive", "breaking")


def test_a_running_replica_loses_no_case_to_an_additive_upgrade(serve, provider, store, upgrade):
    provider.reply(WRONG)
    gateway = serve(contracts=[REVIEWED], env={"TENON_STORE_WAIT_MS": 60000})
    results = [gateway.run().json()]
    with ThreadPoolExecutor() as pool:
        upgrades = [pool.submit(upgrade, "additive", "additive") for _ in range(3)]
        while not all(each.done() for each in upgrades):
            results.append(gateway.run().json())
        for each in upgrades:
            each.result()
    results.append(gateway.run().json())
    assert [result["warnings"] for result in results] == [[]] * len(results)
    assert sorted(store.sql("SELECT id FROM queue")) == sorted((r["review_id"],) for r in results)
    assert gateway(f"/v1/queue/{results[0]['review_id']}/resolve", {"output": PARIS}).status == 200


def test_a_running_replica_stops_writing_at_a_breaking_upgrade(serve, provider, store, upgrade):
    provider.reply(WRONG, WRONG, PARIS)
    gateway = serve("--workers", "1", contracts=[REVIEWED])
    case = gateway.run().json()["review_id"]
    upgrade("breaking")
    failed = gateway.run().json()
    assert (failed["review_id"], codes(failed["warnings"])) == (None, ["review_not_queued"])
    assert gateway.run().json()["parsed_output"] == PARIS
    assert "upgrade tenon" in failed["warnings"][0]["message"]
    gateway.close()
    assert store.sql("SELECT id FROM queue") == store.sql("SELECT review_id FROM log") == [(case,)]
