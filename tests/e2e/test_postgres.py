"""What is particular to PostgreSQL. Every test that takes `store` also runs on it."""

import os
import select
import signal
import socket
import subprocess
import threading

import pytest

from support import Answer
from support.asker import LIT, codes
from support.batcher import prompt_of
from support.postgres import PASSWORD
from support.stores import SqliteStore

REVIEW = {"on_failure": "review", "repair": 0}


def test_the_unit_tests_of_the_store(tenon, postgres_store):
    program = tenon.binary.parent / "tests" / "unit" / "test_store"
    if not program.exists():
        pytest.skip("this build has no unit tests; use TENON=build/asan/tenon")
    env = tenon.env | {"TENON_TEST_POSTGRES": postgres_store.location}
    done = subprocess.run([program], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert postgres_store.sql("SELECT count(*) FROM tenon_format") == [(1,)]


def test_both_databases_have_the_same_columns(tenon, postgres_store):
    tenon("log", expect=0)
    tenon("log", env={"TENON_STORE": tenon.store}, expect=0)
    in_file = SqliteStore(tenon.store).sql(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    )
    on_server = postgres_store.sql(
        "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'tenon'"
    )
    assert set(on_server) == {*in_file, ("tenon_format", "format")}


@pytest.mark.parametrize("crash", [False, True])
def test_a_restart_loses_and_doubles_no_case(batch, tenon, postgres, postgres_store, crash):
    """The server goes down under load, and is back while cases wait for it."""
    restart = threading.Thread(target=postgres.restart, args=[crash])

    def restart_midway(request):
        if prompt_of(request) == "row 20":
            restart.start()
        return Answer("No JSON.", delay=0.01)

    batch.contract(policy=REVIEW | {"cache_seconds": 60})
    batch.provider.reply(restart_midway)
    tenon.env["TENON_STORE_WAIT_MS"] = "50000"
    batch(batch.numbered(100), "--concurrency", 4, expect=1)
    restart.join()
    acknowledged = [line["review_id"] for line in batch.lines()]
    assert len(acknowledged) == 100 and all(acknowledged)
    for query in ("SELECT id FROM queue", "SELECT review_id FROM log"):
        assert sorted(id for (id,) in postgres_store.sql(query)) == sorted(acknowledged)


def test_answers_go_on_while_the_server_is_down_and_logging_resumes(
    batch, postgres, postgres_store
):
    def reply(request):
        {"row 2": postgres.stop, "row 3": postgres.start}.get(prompt_of(request), lambda: None)()
        return {"echo": "yes"}

    batch.provider.reply(reply)
    batch(batch.numbered(3), "--concurrency", 1)
    assert [codes(line["warnings"]) for line in batch.lines()] == [[], ["not_logged"], []]
    assert postgres_store.sql("SELECT count(*) FROM log") == [(2,)]


def test_a_case_is_not_said_to_be_queued_while_the_server_is_down(
    ask, tenon, postgres, postgres_store
):
    postgres.stop()
    tenon.env["TENON_STORE_WAIT_MS"] = "100"
    result = ask("No JSON.", policy=REVIEW)
    assert (result["review_id"], codes(result["warnings"])) == (None, ["review_not_queued"])
    assert f"postgresql://127.0.0.1:{postgres.port}/" in result["warnings"][0]["message"]
    assert PASSWORD not in str(result)


def test_a_connection_that_stops_answering_is_replaced(ask, tenon, postgres_store):
    frozen = []

    def freeze_the_backend(request):
        looked_up = "SELECT pid FROM pg_stat_activity WHERE state = 'idle' AND query ~ 'FROM cache'"
        while not frozen:
            frozen.extend(pid for (pid,) in postgres_store.sql(looked_up))
        os.kill(frozen[0], signal.SIGSTOP)
        return LIT

    tenon("log", expect=0)
    tenon.env["TENON_STORE_WAIT_MS"] = "0"
    try:
        result = ask(freeze_the_backend, policy={"cache_seconds": 60})
    finally:
        os.kill(frozen[0], signal.SIGCONT)
    assert (result["parsed_output"], result["warnings"]) == (LIT, [])
    postgres_store.check()
    assert postgres_store.sql("SELECT count(*) FROM log") == [(1,)]


def test_a_server_that_never_greets_is_not_waited_for_by_every_request(batch, tenon):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tenon.env["TENON_STORE"] = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/tenon"
        tenon.env["TENON_STORE_WAIT_MS"] = "0"
        batch(batch.numbered(10), "--concurrency", 1)
        connections = 0
        while select.select([silent], [], [], 0)[0]:
            silent.accept()[0].close()
            connections += 1
    assert 0 < connections < 10
    assert all("cannot be reached" in line["warnings"][0]["message"] for line in batch.lines())


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://tenon:hunter2@{server}/postgres", "password authentication failed"),
        ('"POSTGRES://{server}/postgres?user=tenon&password=hunter2"', "authentication failed"),
        (f"postgresql://tenon:{PASSWORD}@{{server}}/absent", '"absent" does not exist'),
        ("postgresql://tenon:a@hunter2@{server}/postgres", "%40"),
        ("postgresql://127.0.0.1:1/hunter2@{server}/postgres", "%2F"),
        ("postgresql://tenon:hunter2%zz@{server}/postgres", "%25"),
        ("postgresql://{server}/postgres?password=a&hunter2", "is not a URL like"),
        ("postgresql://127.0.0.1:hunter2/postgres", "is not a URL like"),
        ("postgresql+psycopg://tenon:hunter2@{server}/postgres", "not supported"),
        ("jdbc:postgresql://{server}/postgres?password=hunter2", "neither a file nor"),
        ("host=127.0.0.1 password=hunter2", "neither a file nor"),
    ],
)
def test_a_password_is_never_printed(tenon, postgres, url, cause):
    postgres.start()
    tenon.env["TENON_STORE"] = url.format(server=f"127.0.0.1:{postgres.port}")
    message = tenon("log", expect=2).stderr
    assert cause in message and "hunter2" not in message and PASSWORD not in message
    assert not list(tenon.home.iterdir())


def test_other_tables_are_left_alone(tenon, postgres_store):
    postgres_store.sql(
        "CREATE TABLE public.log (line TEXT); CREATE SCHEMA tenon; CREATE TABLE mine ()"
    )
    assert "another program's" in tenon("log", expect=2).stderr
    postgres_store.sql("DROP TABLE mine")
    tenon("log", "prune", "--before", "0s", expect=0)


def test_a_user_needs_no_more_than_the_schema(tenon, postgres_store):
    postgres_store.sql("CREATE ROLE modest LOGIN PASSWORD 'p@ss/word'")
    tenon.env["TENON_STORE"] = postgres_store.location.replace(
        f"tenon:{PASSWORD}", "modest:p%40ss%2Fword"
    )
    assert "permission denied" in tenon("log", expect=2).stderr
    postgres_store.sql("CREATE SCHEMA tenon AUTHORIZATION modest")
    tenon("log", expect=0)
