"""The CPU time and the output size of `tenon compile` on real schemas. Exits with 1 if a target is missed."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from local_tools import exit_plainly

ROOT = Path(__file__).resolve().parents[1]
MODELS = [
    "openai/gpt-4.1",
    "anthropic/claude-haiku-5-5",
    "gemini/gemini-3.5-flash-lite",
    "ollama/any",
]
RUNS = 3
MOST_MILLISECONDS = 50
MOST_GROWTH = 3  # of the output, when a schema that unfolds exponentially gets twice as long


def run_once(path: Path, model: str) -> tuple[float, bytes]:
    command: list[str | Path] = [ROOT / "build" / "tenon", "compile", path, "-m", model, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{path} did not compile for {model}"
    return 1000 * (usage.ru_utime + usage.ru_stime), output


def compact_size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":")))


def measure(path: Path, model: str) -> tuple[float, int, bool]:
    """The whole process's best CPU time in milliseconds, the bytes of schema sent, and `strict`."""
    milliseconds, output = min(run_once(path, model) for _ in range(RUNS))
    result = json.loads(output)
    return milliseconds, compact_size(result["schema"]), result["strict"]


def doubling(levels: int) -> dict[str, object]:
    """Each definition uses the next twice, and the last leads back to the first."""
    definitions = {
        f"d{n}": {
            "type": "object",
            "properties": {side: {"$ref": f"#/$defs/d{(n + 1) % levels}"} for side in "ab"},
        }
        for n in range(levels)
    }
    return {"$ref": "#/$defs/d0", "$defs": definitions}


def main() -> None:
    paths = sorted((ROOT.parent / "shared" / "data" / "schemas").glob("*/*.json"))
    if not paths:
        print("skipped: ../shared (public test data) is absent")
        return
    written = [compact_size(json.loads(path.read_text())) for path in paths]
    missed = False
    print(
        f"| Model | Strict, of {len(paths)} | Median ms | Slowest ms | Median size | Largest size | Doubling |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        made_up = [Path(folder, f"{levels}.json") for levels in (40, 80)]
        for path in made_up:
            path.write_text(json.dumps(doubling(int(path.stem))))
        for model in MODELS:
            times, sizes, strict = zip(*(measure(path, model) for path in paths), strict=True)
            ratios = [sent / own for sent, own in zip(sizes, written, strict=True)]
            growth = measure(made_up[1], model)[1] / measure(made_up[0], model)[1]
            print(
                f"| {model.split('/')[0]} | {sum(strict)} | {statistics.median(times):.1f} "
                f"| {max(times):.1f} | {statistics.median(ratios):.2f}× | {max(ratios):.1f}× "
                f"| {growth:.1f}× |"
            )
            missed |= max(times) > MOST_MILLISECONDS or growth > MOST_GROWTH
    if missed:
        raise SystemExit("a target was missed")


if __name__ == "__main__":
    exit_plainly(main)
