"""Reloads, readiness, draining and retention."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from support import Answer
from support.gateway import PARIS, WRONG, add_key, contract, eventually

TESTS = [{"name": "paris", "input": "To Paris."}]
DAY_MS = 86_400_000


def gated(**more):
    return contract(tests=TESTS, **more) | {"policy": {"min_samples": 1, "retries": 0}}


def reload(gateway):
    """Send SIGHUP, and give what the gateway says up to its verdict."""
    start = len(gateway.log)
    gateway.process.send_signal(signal.SIGHUP)
    return eventually(lambda: "reloaded" in (said := gateway.log[start:]) and said)


def version(gateway, name="place"):
    return gateway.run(name).json()["schema_version"]


def test_a_bare_name_keeps_its_version_until_another_is_chosen(serve, provider, tenon):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract()])
    tenon.write("contracts/1.json", contract(version="1.10"))
    assert "place still means place@1, but only until a restart" in reload(gateway)
    assert [version(gateway), version(gateway, "place@1.10")] == ["1", "1.10"]
    tenon.write(tenon.config, "gateway: {default_versions: {place: 1.10}}")
    assert "place now means place@1.10" in reload(gateway)
    assert version(gateway) == "1.10"
    tenon.write(tenon.config, "")
    tenon.write("contracts/1.json", contract(version="3"))
    assert "place@1.10 is gone" in reload(gateway)
    assert version(gateway) == "1.10"


def test_the_file_overrides_the_default_flag(serve, provider, tenon):
    provider.reply(PARIS)
    gateway = serve("--default", "place@1", contracts=[contract(), contract(version="2")])
    tenon.write(tenon.config, "gateway: {default_versions: {place: '2'}}")
    (gateway.folder / "0.json").unlink()
    assert "no longer serving place@1" in reload(gateway)
    assert version(gateway) == "2"


def test_an_untested_edit_is_refused_until_it_is_tested(serve, provider, tenon):
    provider.reply(PARIS)
    path = tenon.write("contracts/0.json", gated(instructions="Name it."))
    tenon("test", path, expect=0)
    gateway = serve()
    tenon.write("contracts/0.json", gated(instructions="Name it!"))
    said = reload(gateway)
    assert "not reloaded" in said and "stale record" in said and "tenon test" in said
    assert (gateway.run().status, gateway("/readyz").status) == (200, 200)
    assert b"Name it." in provider.requests[-1].content
    assert gateway.metric("tenon_last_reload_failed") == 1
    tenon("test", path, expect=0)
    old = tenon.write("old.json", gated(instructions="Name it."))
    tenon("run", old, "--qualified-only", stdin="x", expect=0)  # the new test left its record alone
    assert "not reloaded" not in reload(gateway)
    assert gateway.run().status == 200 and b"Name it!" in provider.requests[-1].content
    assert gateway.metric("tenon_last_reload_failed") == 0


@pytest.mark.parametrize(
    ("config", "added", "words"),
    [
        ("providers: [", None, "tenon.yaml:"),
        ("gateway: {default_version: {}}", None, "default_versions"),
        ("gateway: {default_versions: [place@2]}", None, "must be a map"),
        ("gateway: {default_versions: {place: 9}}", None, "place@9"),
        ("gateway: {retention: {log_days: 30d}}", None, "log_days must be a whole number"),
        ("providers: {openai: {api_key_env: UNSET_KEY}}", None, "UNSET_KEY"),
        ("", gated(name="fresh"), "fresh@1 would have no usable model"),
        ("limits: {input_bytes: 1}", "{", "1.json"),
    ],
)
def test_a_reload_is_all_or_nothing(serve, provider, tenon, config, added, words):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract()])
    tenon.write("contracts/0.json", contract(version="2"))
    tenon.write(tenon.config, config)
    if added:
        tenon.write("contracts/1.json", added)
    said = reload(gateway)
    assert "not reloaded" in said and words in said
    assert version(gateway) == "1" and gateway("/readyz").status == 200


def test_an_open_request_keeps_the_configuration_it_began_with(
    serve, provider, make_provider, tenon
):
    provider.reply(Answer(WRONG, delay=1), PARIS)
    other = make_provider(PARIS | {"city": "Rome"})
    gateway = serve(contracts=[contract()])
    under_way = gateway.open("/v1/contracts/place/run", {"input": "x"})
    provider.wait_for(1)
    moved = {"providers": {"openai": {"base_url": other.url}}, "limits": {"request_bytes": 500}}
    tenon.write(tenon.config, moved)
    reload(gateway)
    assert gateway.run().json()["parsed_output"]["city"] == "Rome"
    assert gateway.chat().answer["city"] == "Rome"
    assert gateway.run(input="x" * 500).refusal == (413, "request_too_large")
    repaired = gateway.read(under_way).json()
    assert (repaired["parsed_output"], len(provider.requests)) == (PARIS, 2)


def test_no_request_fails_during_good_and_broken_reloads(serve, provider, tenon):
    provider.reply(PARIS)
    gateway = serve("--workers", "2", contracts=[contract()])
    done = Event()

    def keep_asking():
        statuses = set()
        while not done.is_set():
            statuses |= {gateway.run().json()["status"], gateway.chat().status}
        return statuses

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for number in range(2, 12):
                provider.wait_for(len(provider.requests) + 3)
                tenon.write("contracts/0.json", contract(version=str(number)))
                tenon.write(tenon.config, "{" if number % 2 else "limits: {input_bytes: 999}")
                reload(gateway)
        finally:
            done.set()
    assert set().union(*(client.result() for client in clients)) == {"ok", 200}
    assert version(gateway) == "10"
    assert [gateway.metric(f"tenon_reload{end}_total") for end in ("s", "_failures")] == [5, 5]


def test_a_replica_is_ready_once_a_model_has_qualified(serve, provider, tenon, store):
    key = add_key(tenon, "acme", "--contract", "open")
    gateway = serve(contracts=[gated(), contract("open")])
    assert "warning: place@1 has no usable model" in gateway.log
    assert "serving place@1" not in gateway.log and "serving open@1" in gateway.log
    unready = gateway("/readyz")
    assert unready.refusal == (503, "no_usable_model") and "place" not in unready.text
    assert gateway("/healthz").status == 200 and "place" not in gateway("/metrics", key=key).text
    assert "not reloaded" not in reload(gateway)  # it is no worse than before
    provider.reply(PARIS)
    tenon("test", gateway.folder / "0.json", expect=0)
    eventually(lambda: gateway("/readyz").json() == {"status": "ready"})
    store.sql("DELETE FROM matrix")
    eventually(lambda: gateway("/readyz").status == 503)


def test_a_replica_without_its_providers_key_is_not_ready(serve, tenon):
    tenon.write(tenon.config, "providers: {openai: {api_key_env: UNSET_KEY}}")
    gateway = serve(contracts=[contract()])
    assert "UNSET_KEY" in gateway.log and gateway("/readyz").status == 503
    assert gateway.metric('tenon_contract_ready{contract="place@1"}') == 0
    tenon.write(tenon.config, "")
    reload(gateway)
    assert gateway("/readyz").status == 200
    assert gateway.metric('tenon_contract_ready{contract="place@1"}') == 1


def test_a_draining_replica_is_not_ready_and_still_answers(serve, provider):
    provider.reply(PARIS)
    gateway = serve("--drain-delay", "600", contracts=[contract()])
    gateway.process.terminate()
    gateway.wait_for("stopping")
    assert gateway("/readyz").refusal == (503, "draining")
    assert [gateway("/healthz").status, gateway.run().status] == [200, 200]
    gateway.process.terminate()
    gateway.wait()


def test_a_drain_begins_after_its_delay(serve, provider):
    provider.reply(Answer(PARIS, delay=2))
    gateway = serve("--drain-delay", "1", contracts=[contract()])
    under_way = gateway.open("/v1/contracts/place/run", {"input": "x"})
    provider.wait_for(1)
    gateway.process.terminate()
    assert gateway.read(under_way).json()["status"] == "ok"
    gateway.wait()


def test_a_store_that_a_newer_release_has_upgraded_is_reported(serve, provider, store):
    provider.reply(WRONG)
    gateway = serve(contracts=[contract(policy={"on_failure": "review"})])
    assert gateway.metric("tenon_store_up") == 1
    store.set_format(99)
    gateway.wait_for("can no longer log requests or queue cases.*upgrade tenon")
    assert gateway("/healthz").json()["store"] == "too_new"
    assert gateway("/readyz").refusal == (503, "store_too_new")
    assert gateway.run().json()["review_id"] is None
    names = ("store_up", "store_too_new", "cases_dropped_total")
    assert [gateway.metric(f"tenon_{name}") for name in names] == [0, 1, 1]


def test_a_store_that_can_be_read_but_not_written_is_reported(serve, provider, store):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract()], env={"TENON_STORE_WAIT_MS": 50})
    store.sql("ALTER TABLE log RENAME TO elsewhere")
    assert gateway.run().status == 200
    eventually(lambda: gateway("/healthz").json()["store"] == "failing_writes")
    assert (gateway.metric("tenon_store_up"), gateway("/readyz").status) == (0, 200)


def test_retention_removes_only_what_is_too_old(serve, provider, tenon, store):
    provider.reply(PARIS)
    gateway = serve(contracts=[contract(policy={"cache_seconds": 30 * 86400})])
    for text in "abcd":
        gateway.run(input=text)
    eventually(lambda: store.sql("SELECT count(*) FROM cache") == [(4,)])
    now = int(time.time() * 1000)
    for table in ("log", "cache"):
        store.sql(f"UPDATE {table} SET time = {now} - (seq - 1) * {2 * DAY_MS}")
    store.sql("UPDATE cache SET expires = 1 WHERE seq = 1")

    def left(table):
        return [seq for (seq,) in store.sql(f"SELECT seq FROM {table} ORDER BY seq")]

    tenon.write(tenon.config, "gateway: {retention: {log_days: 5}}")
    reload(gateway)
    eventually(lambda: left("log") == [1, 2, 3])
    assert left("cache") == [1, 2, 3, 4]
    tenon.write(tenon.config, "gateway: {retention: {cache_days: 3}}")
    reload(gateway)
    eventually(lambda: left("cache") == [2])
    assert left("log") == [1, 2, 3]
