"""How long each screen of the console takes to load in Chromium, over a large log and queue."""

import argparse
import random
import socket
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from support import Provider, Tenon
from support.browser import SETTLED, Console, launch, settle, sign_in
from support.gateway import Gateway, add_key
from support.log_rows import literal, now_ms
from support.postgres import Postgres, PostgresStore, find_programs
from support.stores import SqliteStore
from support.team import CONTRACT, INVALID, model

DAY_MS = 86_400_000
TENANTS = 50
PATTERNS = 20_000
ROUNDS = 3
EVER = "since=1970-01-02"
FIELD = "of=invoice&version=1&model=acme/small&path=/category&code=invalid_enum"
# Playwright's own waits look only twice a second, which would round each time up.
PAINTED = """(selector) => new Promise(function look(done) {
  requestAnimationFrame(() => (document.querySelector(selector) ? setTimeout(done) : look(done)));
})"""
Store: TypeAlias = SqliteStore | PostgresStore


def numbers(count: int) -> str:
    """The SQL table n, whose column i goes from 1 to `count`."""
    return (
        "WITH RECURSIVE n(i) AS "
        f"(SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    )


def fill_log(store: Store, count: int) -> None:
    """A tenth are spread over the last year, and the rest over the default period of 7 days.

    The database repeats random requests, each time with another id, time, tenant and latency.
    """
    dice = random.Random(1)
    patterns = [report.request(dice, number, 0) | {"n": number} for number in range(PATTERNS)]
    kinds = {int: "BIGINT", bool: "BIGINT", float: "DOUBLE PRECISION"}
    columns = [f"{name} {kinds.get(type(value), 'TEXT')}" for name, value in patterns[0].items()]
    store.sql(f"CREATE TABLE patterns ({', '.join(columns)}, PRIMARY KEY (n))")
    values = (
        ", ".join(literal(int(v) if isinstance(v, bool) else v) for v in row.values())
        for row in patterns
    )
    store.sql(f"INSERT INTO patterns VALUES ({'), ('.join(values)})")
    old = count // 10
    week_ms = 7 * DAY_MS - 3_600_000
    copied = {name: name for name in patterns[0] if name != "n"} | {
        "id": "CAST(1000000000000000 + i AS TEXT)",
        "time": f"{now_ms()} - CASE WHEN i > {old} THEN ({count} - i) * {week_ms // (count - old)} "
        f"ELSE {7 * DAY_MS} + ({old} - i) * {358 * DAY_MS // old} END",
        "tenant": f"'tenant' || (i / 7 % {TENANTS})",
        "latency_ms": "latency_ms + i % 97",
    }
    store.sql(
        f"{numbers(count)} INSERT INTO log ({', '.join(copied)}) "
        f"SELECT {', '.join(copied.values())} FROM n CROSS JOIN patterns WHERE n = i % {PATTERNS}"
    )
    store.sql("DROP TABLE patterns")
    assert store.sql("SELECT count(*) FROM log WHERE tenant LIKE 'tenant%'") == [(count,)]


def copy_case(store: Store, state: str, prefix: str, count: int) -> None:
    """Copy the one case in this state, until there are `count`."""
    kept = (
        "tenant, workflow, schema_version, model, status, failure_type, state, decided, "
        "contract_key, resolution, details"
    )
    store.sql(
        f"{numbers(count - 1)} INSERT INTO queue (id, time, {kept}) "
        f"SELECT '{prefix}' || (100000000000000 + i), time - i, {kept} FROM n, queue "
        f"WHERE state = '{state}'"
    )


def fill(tenon: Tenon, provider: Provider, store: Store, rows: int, cases: int) -> None:
    """Test each contract long ago, and fill the queue, the shadows and the log."""
    models = [f"acme/{name}" for name in report.MODELS]
    tenon.write(
        tenon.config, {"providers": {"acme": {"base_url": provider.url, "key_optional": True}}}
    )
    provider.reply(model())
    for name in report.WORKFLOWS:
        contract = CONTRACT | {"name": name, "version": "1", "models": models}
        path = tenon.write(f"contracts/{name}.json", contract)
        tenon("test", path, expect=0)
    year = time.gmtime().tm_year
    store.sql(f"""UPDATE matrix SET record = replace(record, '"{year}-', '"{year - 2}-')""")
    run = ["--text", "Help.", "--tenant", "ops", "--json"]
    audited = tenon.write("audited.json", contract | {"policy": {"audit_share": 1}})
    tenon("queue", "confirm", tenon("run", audited, *run).json()["review_id"], expect=0)
    copy_case(store, "resolved", "a", cases // 2)
    provider.reply(INVALID)
    tenon("run", path, *run, "--on-failure", "review")
    copy_case(store, "open", "c", cases)
    assert store.sql("SELECT count(*) FROM queue WHERE state = 'open'") == [(cases,)]
    store.sql(
        f"{numbers(rows // 10)} INSERT INTO shadow (id, time, tenant, workflow, "
        "schema_version, model, status, cost_usd, latency_ms, served_status, served_cost_usd, "
        f"served_latency_ms, agreed, fields) SELECT 's' || i, {now_ms() - rows} + i, "
        "'tenant1', 'invoice', '1', 'acme/next', 'ok', 0.0002, 500, 'ok', 0.0004, 900, 0, "
        """'{"/summary":false,"/category":true,"/urgent":true,"/tags":true}' FROM n"""
    )
    fill_log(store, rows)
    store.sql("ANALYZE")


def load_seconds(page: Any, url: str) -> float:
    """From a blank page, so the console's own files are loaded too."""
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(url)
    page.evaluate(PAINTED, SETTLED)
    seconds = time.perf_counter() - started
    assert page.locator(".blank").count() == 0, page.inner_text("main")  # an error, or no data
    return seconds


def measure(tenon: Tenon, console: Console, store: Store, rows: int) -> dict[str, str]:
    key = add_key(tenon, "ops", "--monitor", "--reviewer")
    with closing(Gateway(tenon)) as gateway:
        started = time.perf_counter()
        page = console.blank()
        page.goto(f"{gateway.url}/ui#/review")
        sign_in(page, key)
        settle(page)
        unpacked = load_seconds(page, f"{gateway.url}/ui#/traffic")
        while store.sql("SELECT count(encoding) FROM log_segments")[0][0] < rows // 4096:
            assert time.perf_counter() - started < 600, "the log was never packed"
            time.sleep(0.5)
        times = {
            "After an upgrade: packing the log, once": f"{time.perf_counter() - started:.0f} s",
            "Traffic, 7 days, during that": f"{unpacked:.1f} s",
        }
        load_seconds(page, f"{gateway.url}/ui#/traffic?{EVER}")
        assert f"{rows + 2:,}" in page.inner_text(".tiles")
        assert {"Shadow", "Audits"} <= set(page.inner_text("main").split())
        [last] = gateway(f"/v1/requests?{FIELD}&limit=1", key=key).json()["data"]
        screens = {
            "Review": "review",
            "A case": "review/c100000000000001",
            "Traffic, 7 days": "traffic",
            "Traffic, all time": f"traffic?{EVER}",
            "Traffic, one tenant and contract": "traffic?tenant=tenant1&workflow=invoice",
            "All requests, all time": f"traffic/requests?{EVER}",
            "A failing field's requests": f"traffic/requests?{FIELD}",
            "A request": f"traffic/requests/{last['id']}?at={last['time']}",
            "Models": "models",
        }
        for name, place in screens.items():
            seconds = [load_seconds(page, f"{gateway.url}/ui#/{place}") for _ in range(ROUNDS)]
            times[name] = f"{median(seconds):.2f} s (at most {max(seconds):.2f})"
        page.goto("about:blank")
    return times


def run(database: str, console: Console, closed_url: str, rows: int, cases: int) -> dict[str, str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tenon = stack.enter_context(closing(Tenon(folder, closed_url)))
        provider = stack.enter_context(closing(Provider()))
        store: Store = SqliteStore(tenon.store)
        if database == "PostgreSQL":
            server = stack.enter_context(closing(Postgres(find_programs())))
            server.create()
            store = server.new_store()
        tenon.env["TENON_STORE"] = store.location
        fill(tenon, provider, store, rows, cases)
        return measure(tenon, console, store, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cases", type=int, default=10_000)
    options = parser.parse_args()
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        closed_url = f"http://127.0.0.1:{holder.getsockname()[1]}"
        with launch(closed_url) as browser, closing(Console(browser)) as console:
            sqlite, postgres = (
                run(database, console, closed_url, options.rows, options.cases)
                for database in ("SQLite", "PostgreSQL")
            )
    print(
        f"{options.rows:,} log rows and {options.cases:,} open cases; the median of {ROUNDS} loads"
    )
    print("\n| Screen | SQLite | PostgreSQL |\n|---|---|---|")
    for name, seconds in sqlite.items():
        print(f"| {name} | {seconds} | {postgres[name]} |")


if __name__ == "__main__":
    main()
