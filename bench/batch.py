"""Peak memory and CPU time of `tenon batch` over 100,000 rows, against a provider on loopback."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from loopback import ROOT, loopback

ROWS = 100_000
CONCURRENCY = 64
TARGET_MB = 64
TICKET = "I was billed twice in March, for order {}. " + "Please refund one of the charges. " * 8


def write_inputs(folder: Path) -> None:
    with (folder / "rows.jsonl").open("w") as lines, (folder / "rows.csv").open("w") as table:
        writer = csv.DictWriter(table, ["id", "input", "customer"])
        writer.writeheader()
        for number in range(ROWS):
            row = {"id": f"ticket-{number}", "input": TICKET.format(number)}
            print(json.dumps(row), file=lines)
            writer.writerow(row | {"customer": f"customer {number}"})


def check_output(path: Path) -> None:
    count = 0
    with path.open() as lines:
        for count, line in enumerate(lines, 1):
            result = json.loads(line)
            assert (result["id"], result["status"]) == (f"ticket-{count - 1}", "ok"), line
    assert count == ROWS


def check_table(path: Path) -> None:
    count = 0
    with path.open(encoding="utf-8-sig", newline="") as table:
        for count, row in enumerate(csv.DictReader(table), 1):
            expected = (f"ticket-{count - 1}", f"customer {count - 1}", "ok")
            assert (row["id"], row["customer"], row["status"]) == expected, row
    assert count == ROWS


def measure(label: str, folder: Path, source: str, calls: int, table: bool = False) -> float:
    """Run one batch, print its row of the table, and give its peak memory in MB."""
    output = folder / f"{source}{'.table' * table}.out"
    env = {"HOME": str(folder), "OPENAI_API_KEY": "sk-bench-only", "NO_PROXY": "127.0.0.1"}
    with loopback() as server:
        command = [
            f"{ROOT}/build/tenon",
            "batch",
            f"{ROOT}/examples/triage.yaml",
            f"{folder}/{source}",
        ]
        options = ["-o", str(output), "--concurrency", str(CONCURRENCY)]
        if table:
            options += ["--table", f"{folder}/table.csv", "--keep-columns"]
        model = ["--model", "openai/gpt-4o-mini", "--base-url", server.url]
        started = time.monotonic()
        process = subprocess.Popen([*command, *options, *model], env=env, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
    assert (status, server.answered) == (0, calls), (status, server.answered)
    check_output(output)
    if table:
        check_table(folder / "table.csv")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cpu = usage.ru_utime + usage.ru_stime
    print(f"| {label} | {megabytes:.0f} MB | {cpu:.1f} s | {seconds:.1f} s |", flush=True)
    return megabytes


def main() -> None:
    print(f"| {ROWS:,} rows | Peak memory | CPU | Wall |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        peak = max(
            measure("JSON Lines", folder, "rows.jsonl", ROWS),
            measure("CSV", folder, "rows.csv", ROWS),
            measure("CSV, with --table", folder, "rows.csv", ROWS, table=True),
            measure("Resuming, all done", folder, "rows.jsonl", 0),
        )
    print(f"\nThe peak is {peak / TARGET_MB:.2f} of the target of {TARGET_MB} MB.")


if __name__ == "__main__":
    main()
