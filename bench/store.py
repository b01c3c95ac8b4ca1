"""What the log, the cache and traces add to the CPU time of a request."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from batch import CONCURRENCY, TICKET
from loopback import ROOT, loopback

ROWS = 10_000
REPEATS = 3


def cpu_of_batch(
    folder: Path, url: str, env: dict[str, str], flags: list[str], hits: bool
) -> float:
    output = folder / "out.jsonl"
    command = [f"{ROOT}/build/tenon", "batch", f"{ROOT}/examples/triage.yaml", "rows.jsonl"]
    command += ["-o", output.name, "--concurrency", str(CONCURRENCY), *flags]
    command += ["--model", "openai/gpt-4o-mini", "--base-url", url]
    env = env | {"HOME": str(folder), "OPENAI_API_KEY": "sk-bench-only", "NO_PROXY": "127.0.0.1"}
    process = subprocess.Popen(command, env=env, cwd=folder, stderr=subprocess.PIPE)
    assert process.stderr and b"not exported" not in process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    results = [json.loads(line) for line in output.read_text().splitlines()]
    assert (status, len(results)) == (0, ROWS)
    assert all(result["cached"] == hits and not result["warnings"] for result in results)
    for leftover in folder.glob("out.jsonl*"):
        leftover.unlink()
    return usage.ru_utime + usage.ru_stime


def one_round(url: str, collector: str) -> dict[str, float]:
    caching = ["--cache-seconds", "3600"]
    cases: dict[str, tuple[dict[str, str], list[str]]] = {
        "No store": ({"TENON_STORE": "off"}, []),
        "SQLite log": ({}, []),
        "SQLite log and `TENON_LOG`": ({"TENON_LOG": "log.jsonl"}, []),
        "SQLite log and traces": ({"OTEL_EXPORTER_OTLP_ENDPOINT": collector}, []),
        "SQLite log, cache miss": ({}, caching),
        "SQLite log, cache hit": ({}, caching),
    }
    with tempfile.TemporaryDirectory() as name:
        rows = (json.dumps({"input": TICKET.format(number)}) + "\n" for number in range(ROWS))
        Path(name, "rows.jsonl").write_text("".join(rows))
        return {
            label: cpu_of_batch(Path(name), url, env, flags, hits=label.endswith("hit"))
            for label, (env, flags) in cases.items()
        }


def main() -> None:
    with loopback() as provider, loopback() as collector:
        rounds = [one_round(provider.url, collector.url) for _ in range(REPEATS)]
    assert collector.answered > 0
    best = {label: min(seconds[label] for seconds in rounds) for label in rounds[0]}
    print("| Setting | CPU for a request | Ratio |\n|---|---|---|")
    for label, seconds in best.items():
        print(f"| {label} | {seconds / ROWS * 1e6:.0f} µs | {seconds / best['No store']:.2f} |")


if __name__ == "__main__":
    main()
