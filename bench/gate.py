"""What the gate and the watch for drift add to a request's CPU time, on loopback."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from loopback import ROOT, TRIAGE, loopback

ROWS = 20_000
ROUNDS = 5
MODELS = ["openai/gpt-4o-mini", "openai/gpt-4o", "openai/gpt-4.1"]
CONTRACT = {
    "schema": {"type": "object", "required": list(TRIAGE)},
    "models": MODELS,
    "tests": [{"input": "I was billed twice."}],
}
WAYS = {
    "No gate, and no tests": ["untested.json"],
    "No gate, watched for drift": ["c.json"],
    "`qualified_only`, `route: cheapest`": ["c.json", "--qualified-only", "--route", "cheapest"],
}


def cpu_seconds(folder: Path, *arguments: str) -> float:
    env = {"HOME": str(folder), "OPENAI_API_KEY": "sk-bench-only", "NO_PROXY": "127.0.0.1"}
    quiet = subprocess.DEVNULL
    command = [f"{ROOT}/build/tenon", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    times: dict[str, list[float]] = {way: [] for way in WAYS}
    with tempfile.TemporaryDirectory() as name, loopback() as server:
        folder = Path(name)
        (folder / "c.json").write_text(json.dumps(CONTRACT))
        (folder / "untested.json").write_text(json.dumps(CONTRACT | {"tests": []}))
        (folder / "rows.jsonl").write_text('{"input": "I was billed twice."}\n' * ROWS)
        cpu_seconds(folder, "test", "c.json", "--base-url", server.url)
        batch = ["rows.jsonl", "-o", "out.jsonl", "--concurrency", "64", "--base-url", server.url]
        for _ in range(ROUNDS):
            for way, options in WAYS.items():
                times[way].append(cpu_seconds(folder, "batch", *options, *batch))
                (folder / "out.jsonl").unlink()
    print("| Run | CPU time for each request | Over the rounds |\n|---|---|---|")
    for way, seconds in times.items():
        each = sorted(1e6 * spent / ROWS for spent in seconds)
        print(f"| {way} | {each[ROUNDS // 2]:.0f} µs | {each[0]:.0f} to {each[-1]:.0f} µs |")


if __name__ == "__main__":
    main()
