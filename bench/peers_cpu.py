"""Client CPU for one structured call, cold start and memory, beside the Python peers."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from loopback import ROOT, loopback
from peers.clients import CLIENTS, WARM_UP

CALLS = 1000
ROUNDS = 5
TARGET = 1 / 5
ROWS: dict[str, tuple[str, dict[str, str]]] = {
    "tenon, with its log off": ("tenon", {"TENON_STORE": "off"}),
    **{name: (name, {}) for name in CLIENTS},
}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_client(label: str, home: str, calls: int) -> tuple[float, float, float]:
    """CPU seconds of the whole process and of its timed calls, and its peak memory."""
    name, settings = ROWS[label]
    env = {
        "HOME": home,
        "PYTHONPATH": str(ROOT / "build" / "python"),
        "OPENAI_API_KEY": "sk-bench-only",
        "NO_PROXY": "127.0.0.1",
        **settings,
    }
    with loopback() as server:
        script = Path(__file__).with_name("peers") / "clients.py"
        command = [sys.executable, str(script), name, server.url, str(calls)]
        before = children_cpu()
        printed = subprocess.check_output(command, env=env | {"OPENAI_BASE_URL": server.url})
        whole = children_cpu() - before
    assert server.answered == (calls + WARM_UP if calls else 1), (label, server.answered)
    timed, peak = map(float, printed.split())
    return whole, timed, peak


def main() -> None:
    rounds: dict[str, list[tuple[float, float, float]]] = {label: [] for label in ROWS}
    with tempfile.TemporaryDirectory() as home:
        for _ in range(ROUNDS):
            for label, samples in rounds.items():
                _, timed, peak = run_client(label, home, CALLS)
                samples.append((timed / CALLS, run_client(label, home, 0)[0], peak))
    figures = {label: list(map(median, zip(*rounds[label], strict=True))) for label in ROWS}
    best = min(row[0] for label, row in figures.items() if not label.startswith("tenon"))
    print("| | CPU for a call | Beside the best peer | Cold start | Peak memory |")
    print("|---|---|---|---|---|")
    for label, (call, cold, peak) in figures.items():
        cells = f"{call * 1e6:,.0f} µs | {call / best:.2f} | {cold:.2f} s | {peak / 1e6:.0f} MB"
        print(f"| {label} | {cells} |")
    print(f"\ntenon takes {figures['tenon'][0] / best:.2f} of the best; the target is {TARGET}.")


if __name__ == "__main__":
    main()
