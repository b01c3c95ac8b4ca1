"""CPU time and peak memory of `tenon report` over a million log rows.

With a path as its argument, it also saves the page there.
"""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

TENON = Path(__file__).resolve().parents[1] / "build" / "tenon"
ROWS = 1_000_000
DAYS = 30
WORKFLOWS = ["support_triage", "invoice", "recommend_approval", "report_findings"]
# The share of calls that fail, the price of a call and its usual latency. All are made up.
MODELS = {
    "small": (0.12, 0.00004, 400),
    "medium": (0.04, 0.0004, 900),
    "large": (0.01, 0.003, 2200),
}
FAILURES = {"invalid": 14, "truncated": 2, "refusal": 1, "provider_error": 3}
FAULTS = [
    {"code": "invalid_enum", "path": "/category"},
    {"code": "string_too_long", "path": "/summary"},
    {"code": "type_mismatch", "path": "/lines/*/amount"},
    {"code": "semantic_rule_failed", "path": ""},
]
Row = dict[str, object]


def attempt(dice: random.Random, kind: str, model: str) -> tuple[str, int, Row]:
    failure_rate, price, usual_ms = MODELS[model]
    status = "ok"
    if dice.random() < failure_rate:
        [status] = dice.choices(list(FAILURES), list(FAILURES.values()))
    latency = int(usual_ms * dice.lognormvariate(0, 0.4))
    logged: Row = {
        "kind": kind,
        "provider": "acme",
        "model": model,
        "mode": "schema",
        "status": status,
        "http_status": 200,
        "aborted": False,
        "errors": dice.choices(FAULTS, [5, 3, 2, 1]) if status == "invalid" else [],
        "input_tokens": 400,
        "cached_input_tokens": 0,
        "output_tokens": 60,
        "cost_usd": price,
        "latency_ms": latency,
    }
    return status, latency, logged


def request(dice: random.Random, number: int, time_ms: int) -> Row:
    """One row as the log holds it, after a repair and a fallback where they were due."""
    model = dice.choice(list(MODELS))
    calls = [(model, *attempt(dice, "first", model))]
    repairs = int(calls[0][1] == "invalid")
    if repairs:
        calls.append((model, *attempt(dice, "repair", model)))
    if calls[-1][1] not in ("ok", "refusal") and model == "small":
        model = "large"
        calls.append((model, *attempt(dice, "fallback", model)))
    status = calls[-1][1]
    return {
        "id": f"{number:016x}",
        "time": time_ms,
        "origin": "serve",
        "workflow": dice.choice(WORKFLOWS),
        "schema_version": "1",
        "provider": "acme",
        "model": model,
        "response_model": model,
        "mode": "schema",
        "status": status,
        "first_pass_valid": calls[0][1] == "ok",
        "repair_count": repairs,
        "refusal": status == "refusal",
        "degraded": False,
        "cached": False,
        "review_id": f"{number:016x}" if status in ("invalid", "truncated") else None,
        "cost_usd": sum(MODELS[call[0]][1] for call in calls),
        "latency_ms": sum(call[2] for call in calls),
        "contract_sha256": "c" * 64,
        "request_sha256": f"{number:064x}",
        "attempts": json.dumps([call[3] for call in calls], separators=(",", ":")),
    }


def fill(store: Path) -> Counter[object]:
    """Write the rows, and give how many there are of each status."""
    dice = random.Random(1)
    started_ms = int(time.time() - DAYS * 86_400) * 1000
    statuses: Counter[object] = Counter()

    def rows() -> Iterator[list[object]]:
        for number in range(ROWS):
            row = request(dice, number, started_ms + number * DAYS * 86_400_000 // ROWS)
            statuses[row["status"]] += 1
            yield list(row.values())

    columns = list(request(dice, 0, 0))
    insert = f"INSERT INTO log ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    with closing(sqlite3.connect(store)) as database, database:
        database.executemany(insert, rows())
    return statuses


def plain_scan(store: Path) -> float:
    """CPU seconds for SQLite alone to count the same rows by workflow, model and status."""
    started = time.process_time()
    with closing(sqlite3.connect(store)) as database:
        database.execute("SELECT count(*) FROM log GROUP BY workflow, model, status").fetchall()
    return time.process_time() - started


def measure(label: str, folder: Path, *options: str) -> Path:
    """Run one report, print its row of the table, and give its output."""
    output = folder / "output"
    env = {"HOME": str(folder), "TENON_STORE": str(folder / "store.db")}
    with output.open("w") as file:
        process = subprocess.Popen([TENON, "report", *options], env=env, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"| {label} | {usage.ru_utime + usage.ru_stime:.2f} s | {megabytes:.0f} MB |", flush=True)
    return output


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = folder / "store.db"
        print("| Run | CPU time | Peak memory |\n|---|---|---|")
        measure("An empty store", folder, "--json")
        statuses = fill(store)
        report = json.loads(measure(f"{ROWS:,} rows, `--json`", folder, "--json").read_text())
        assert (report["requests"], report["valid"]) == (ROWS, statuses["ok"])
        page = measure(f"{ROWS:,} rows, `--html`", folder, "--html", "-")
        if len(sys.argv) > 1:
            shutil.copy(page, sys.argv[1])
        measure("The last day of them, `--since 1d`", folder, "--since", "1d")
        print(f"| For scale: one `GROUP BY` in SQLite | {plain_scan(store):.2f} s | |")


if __name__ == "__main__":
    main()
