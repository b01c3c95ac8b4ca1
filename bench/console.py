"""How long each screen of the console takes to load in Chromium, over a large log and queue."""

import argparse
import random
import socket
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import psycopg

import report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from support import Provider, Tenon
from support.browser import Console, launch, settle, sign_in
from support.gateway import Gateway, add_key
from support.postgres import Postgres, PostgresStore, find_programs
from support.stores import SqliteStore
from support.team import CONTRACT, INVALID, model

DAY_MS = 86_400_000
TENANTS = [f"tenant{number}" for number in range(50)]
ROUNDS = 5
EVER = "since=1970-01-02"
FIELD = "of=invoice&version=1&model=acme/small&path=/category&code=invalid_enum"
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
Store: TypeAlias = SqliteStore | PostgresStore


def log_rows(count: int) -> Iterator[report.Row]:
    """A tenth are spread over the last year, and the rest over the default period of 7 days."""
    dice = random.Random(1)
    now_ms = int(time.time() * 1000)
    old = count // 10
    for number in range(count):
        days = 365 - 358 * number / old if number < old else 6.9 * (count - number) / (count - old)
        row = report.request(dice, number, now_ms - int(days * DAY_MS))
        flags = {name: int(value) for name, value in row.items() if isinstance(value, bool)}
        yield row | flags | {"tenant": dice.choice(TENANTS)}


def fill_log(store: Store, count: int) -> None:
    columns = list(next(log_rows(10)))
    rows = (list(row.values()) for row in log_rows(count))
    if isinstance(store, SqliteStore):
        insert = f"INSERT INTO log ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        with closing(sqlite3.connect(store.path)) as database, database:
            database.executemany(insert, rows)
        return
    with (
        psycopg.connect(store.location) as server,
        server.cursor().copy(f"COPY tenon.log ({', '.join(columns)}) FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(row)


def fill(tenon: Tenon, provider: Provider, store: Store, rows: int, cases: int) -> None:
    """Test each contract a year ago, queue a case and copy it, and fill the log and the shadows."""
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
    provider.reply(INVALID)
    tenon("run", path, "--text", "Help.", "--tenant", "ops", "--on-failure", "review")
    kept = "tenant, workflow, schema_version, model, status, failure_type, state, contract_key, details"
    store.sql(
        f"{NUMBERS.format(cases - 1)} INSERT INTO queue (id, time, {kept}) "
        f"SELECT 'c' || (100000000000000 + i), time + i, {kept} FROM n, queue"
    )
    store.sql(
        f"{NUMBERS.format(rows // 20)} INSERT INTO shadow (id, time, tenant, workflow, "
        "schema_version, model, status, cost_usd, latency_ms, served_status, served_cost_usd, "
        f"served_latency_ms, agreed, fields) SELECT 's' || i, {int(time.time() * 1000)} - i, "
        "'tenant1', 'invoice', '1', 'acme/next', 'ok', 0.0002, 500, 'ok', 0.0004, 900, 1, "
        """'{"/summary":false,"/category":true,"/urgent":true}' FROM n"""
    )
    fill_log(store, rows)
    store.sql("ANALYZE")


def load_seconds(page: Any, url: str) -> float:
    """From a blank page, so the console's own files are loaded too."""
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(url)
    settle(page)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    seconds = time.perf_counter() - started
    assert page.locator(".blank").count() == 0, page.inner_text("main")
    return seconds


def measure(tenon: Tenon, console: Console, store: Store, rows: int) -> dict[str, str]:
    key = add_key(tenon, "ops", "--monitor", "--reviewer")
    with closing(Gateway(tenon)) as gateway:
        started = time.perf_counter()
        while store.sql("SELECT count(data) FROM log_segments")[0][0] < rows // 4096:
            time.sleep(0.1)
        times = {
            "Packing the log, once, in the background": f"{time.perf_counter() - started:.1f} s"
        }
        assert gateway(f"/v1/usage?{EVER}", key=key).json()["requests"] == rows + 1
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
        page = console.blank()
        page.goto(f"{gateway.url}/ui#/review")
        sign_in(page, key)
        settle(page)
        for name, place in screens.items():
            seconds = [load_seconds(page, f"{gateway.url}/ui#/{place}") for _ in range(ROUNDS)]
            times[name] = f"{median(seconds):.2f} s (at most {max(seconds):.2f})"
        page.close()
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
