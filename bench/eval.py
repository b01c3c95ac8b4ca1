"""CPU and peak memory of scoring 100,000 results, against `tenon validate --jsonl` on the same files.

The results are copies of one line that `tenon eval -o` wrote. An argument sets another number of rows.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from loopback import ROOT, loopback

TARGET_RATIO = 5
REPEATS = 5
TENON = f"{ROOT}/build/tenon"
CONTRACT = f"{ROOT}/examples/triage.yaml"
TICKET = "I was billed twice in March, for order {}. Please refund one of the charges."


def real_result(folder: Path, env: dict[str, str]) -> dict[str, Any]:
    output = folder / "sample.jsonl"
    with loopback() as server:
        model = ["--model", "openai/gpt-4o-mini", "--base-url", server.url]
        command = [TENON, "eval", CONTRACT, f"{ROOT}/examples/labelled.jsonl", "-o", str(output)]
        subprocess.run([*command, *model], env=env, check=True, capture_output=True)
    line = dict(json.loads(output.read_text().splitlines()[0]))
    del line["batch"]["content"]
    return line


def write_files(folder: Path, sample: dict[str, Any], rows: int) -> int:
    """Write labels for every field and their results, and give how many are right."""
    chance = random.Random(1)
    right = 0
    with (folder / "labels.jsonl").open("w") as labels, (folder / "out.jsonl").open("w") as results:
        for number in range(rows):
            score = round(chance.random() ** 0.2, 9)
            is_right = chance.random() < score
            right += is_right
            expected = {**sample["parsed_output"], "category": "billing"}
            output = {**expected, "category": "billing" if is_right else "other"}
            output["summary"] = output["summary"].upper()
            row = {"id": f"ticket-{number}", "input": TICKET.format(number), "expected": expected}
            changes = {"id": row["id"], "parsed_output": output, "confidence": {"score": score}}
            print(json.dumps(row), file=labels)
            print(json.dumps(sample | changes, separators=(",", ":")), file=results)
    return right


def measure(arguments: list[str], folder: Path, env: dict[str, str]) -> tuple[float, float]:
    """The least CPU seconds of several runs, and the peak memory in MB."""
    usages = []
    for _ in range(REPEATS):
        with (folder / "stdout").open("w") as stdout:
            process = subprocess.Popen(
                [TENON, *arguments], cwd=folder, env=env, stdout=stdout, stderr=subprocess.DEVNULL
            )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        usages.append(usage)
    peak = max(usage.ru_maxrss for usage in usages) * (1 if sys.platform == "darwin" else 1024)
    return min(usage.ru_utime + usage.ru_stime for usage in usages), peak / 1e6


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {"HOME": name, "OPENAI_API_KEY": "sk-bench-only", "NO_PROXY": "127.0.0.1"}
        right = write_files(folder, real_result(folder, env), rows)
        # Every line passes this schema, so validating prints no errors and is at its fastest.
        (folder / "line.json").write_text('{"type": "object", "required": ["id"]}')
        files = ["labels.jsonl", "out.jsonl"]
        validating = measure(["validate", "line.json", "--jsonl", *files], folder, env)
        options = ["--results", files[1], "--target-precision", "0.95", "--json"]
        scoring = measure(["eval", CONTRACT, files[0], *options], folder, env)
        (entry,) = json.loads((folder / "stdout").read_text())
        assert (entry["rows"], entry["right"]) == (rows, right)
        size = sum((folder / file).stat().st_size for file in files) / 1e6
    print(f"| {rows:,} labels and results, {size:.0f} MB | CPU | Peak memory |\n|---|---|---|")
    for label, (cpu, peak) in (("`validate --jsonl`", validating), ("`eval --results`", scoring)):
        print(f"| {label} | {cpu:.2f} s | {peak:.0f} MB |")
    ratio = scoring[0] / validating[0]
    print(f"\nScoring takes {ratio:.1f} times the CPU. The target is at most {TARGET_RATIO}.")


if __name__ == "__main__":
    main()
