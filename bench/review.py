"""How long `tenon review` takes to prepare a 50,000-line diff, against a provider on loopback."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from loopback import ROOT, loopback

FILES = 500
LINES = 50  # of each file; every one changes, so the diff has twice as many
RUNS = 7
TARGET_SECONDS = 1.0


def stage_change(folder: Path, env: dict[str, str]) -> None:
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]

    def stage(name: str) -> None:
        for number in range(FILES):
            path = folder / "src" / f"part{number % 20}" / f"file{number}.c"
            path.parent.mkdir(parents=True, exist_ok=True)
            line = f"    status = {name}(session, &settings->entries[{{}}], {number}, err);\n"
            path.write_text("".join(line.format(at) for at in range(LINES)))
        subprocess.run([*git, "add", "src"], cwd=folder, env=env, check=True)

    subprocess.run([*git, "init", "--quiet"], cwd=folder, env=env, check=True)
    stage("gather_settings")
    subprocess.run([*git, "commit", "--quiet", "-m", "Start"], cwd=folder, env=env, check=True)
    stage("resolve_settings")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label: str, command: list[str], folder: Path, env: dict[str, str]) -> float:
    """Print one row of the table, and give the median wall time."""
    walls, cpus = [], []
    for _ in range(RUNS):
        started, cpu = time.monotonic(), children_cpu()
        done = subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        walls.append(time.monotonic() - started)
        cpus.append(children_cpu() - cpu)
        meta = json.loads(done.stdout)["meta"]
        assert (meta["files_reviewed"], meta["complete"], meta["cached"]) == (FILES, True, False)
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"| {label} | {meta['parts']} | {cpu * 1000:.0f} ms | {wall * 1000:.0f} ms |", flush=True)
    return wall


def main() -> None:
    print(f"| {2 * FILES * LINES:,} changed lines | Parts | CPU | Wall |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, loopback({"findings": []}) as server:
        folder = Path(name)
        env = {"HOME": name, "OPENAI_API_KEY": "sk-bench-only", "NO_PROXY": "127.0.0.1"}
        env["PATH"] = os.environ["PATH"]
        stage_change(folder, env)
        save = ["git", "diff", "--cached", "--output=change.diff"]
        subprocess.run(save, cwd=folder, env=env, check=True)
        command = [f"{ROOT}/build/tenon", "review", "--json", "--cache", "refresh"]
        command += ["--model", "openai/gpt-4o-mini", "--base-url", server.url]
        slowest = max(
            measure("Staged, with git's own work", command, folder, env),
            measure("From a patch", [*command, "--patch", "change.diff"], folder, env),
        )
    print(f"\nThat is {slowest / TARGET_SECONDS:.2f} of the target of {TARGET_SECONDS:.0f} s.")


if __name__ == "__main__":
    main()
