"""Finding values in a long text beside LangExtract's aligner, and picking nearest examples.

Usage: evidence.py [SCALE], where a SCALE below 1 shrinks every size. It needs ../shared.
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from loopback import ROOT, loopback

LABELLED = ROOT.parent / "shared" / "data" / "labelled"
REPEATS = 3
TARGET = 1 / 10
MARKED = {"type": "array", "x-tenon-evidence": True}


def tenon(folder: Path, *args: str) -> tuple[float, str]:
    """The CPU seconds and the output of one command."""
    env = {"HOME": str(folder), "TENON_STORE": "off", "OPENAI_API_KEY": "sk-bench-only"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [str(ROOT / "build" / "tenon"), *args], cwd=folder, env=env, capture_output=True, text=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode in (0, 1), done.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def bank_queries() -> list[tuple[str, str]]:
    with (LABELLED / "intents" / "all-77-intents.csv").open(newline="") as file:
        rows = [(text, intent) for text, intent in list(csv.reader(file))[1:]]
    random.Random(1).shuffle(rows)
    return rows


def receipts(name: str) -> list[dict[str, object]]:
    with (LABELLED / "receipts" / name).open() as file:
        return [json.loads(line) for line in file]


def count_found(folder: Path, text: str, values: list[object]) -> tuple[float, int]:
    (folder / "marked.json").write_text(json.dumps(MARKED))
    (folder / "text.txt").write_text(text)
    (folder / "values.json").write_text(json.dumps(values))
    command = ["validate", "marked.json", "values.json", "--input", "text.txt", "--json"]
    seconds, verdict = tenon(folder, *command)
    return seconds, len(values) - len(json.loads(verdict)["errors"])


def align(text: str, values: list[str]) -> tuple[float, int]:
    from langextract.core.data import Extraction
    from langextract.resolver import Resolver

    extractions = [Extraction("value", value) for value in values]
    started = time.process_time()
    aligned = list(Resolver().align(extractions, text, token_offset=0, char_offset=0))
    return time.process_time() - started, sum(bool(each.char_interval) for each in aligned)


def finding(folder: Path, scale: float) -> None:
    """The values are whole lines in the order of the text, which suits the aligner."""
    lines = [" ".join(text.split()) for text, _ in bank_queries()]
    lines += [line for row in receipts("examples.jsonl") for line in str(row["input"]).split("\n")]
    text = "\n".join(lines * 2)[: int(1e6 * scale)]
    whole = [line for line in text.split("\n")[:-1] if len(line) > 3]
    places = sorted(random.Random(2).sample(range(len(whole)), int(1000 * scale)))
    values = [whole[at] for at in places]
    ours, found = min(count_found(folder, text, list(values)) for _ in range(REPEATS))
    assert found == len(values)
    print(f"| {len(values)} values in {len(text)} characters | CPU | Found |\n|---|---|---|")
    print(f"| tenon validate, the whole process | {ours * 1000:.0f} ms | {found} |", flush=True)
    theirs, aligned = align(text, values)
    print(f"| LangExtract's aligner alone | {theirs * 1000:.0f} ms | {aligned} |")
    print(f"\nRatio: {ours / theirs:.4f}; the target is at most {TARGET}\n")


def recall(folder: Path) -> None:
    for name in ("examples.jsonl", "test.jsonl"):
        found = total = 0
        for row in receipts(name):
            assert isinstance(row["expected"], dict)
            found += count_found(folder, str(row["input"]), list(row["expected"].values()))[1]
            total += len(row["expected"])
        print(f"Right values found in the receipts of {name}: {found} of {total}")


def picking(folder: Path, scale: float) -> None:
    queries = bank_queries()[: int(10_000 * scale)]
    count = int(5000 * scale)
    labels = (json.dumps({"input": text, "expected": {"intent": name}}) for text, name in queries)
    (folder / "labels.jsonl").write_text("\n".join(labels))
    rows = (json.dumps({"input": text}) for text, _ in queries[:count])
    (folder / "rows.jsonl").write_text("\n".join(rows))
    (folder / "one.jsonl").write_text(json.dumps({"input": queries[0][0]}))
    fixed = [{"input": text, "output": {"intent": name}} for text, name in queries[:4]]
    settings: dict[str, dict[str, object]] = {
        "No examples": {},
        "Four fixed examples": {"examples": fixed},
        f"The four nearest of {len(queries)}": {"nearest_examples": {"from": "labels.jsonl"}},
    }
    schema = {
        "type": "object",
        "required": ["intent"],
        "properties": {"intent": {"type": "string"}},
    }

    def cpu(source: str, url: str) -> float:
        (folder / "out.jsonl").unlink(missing_ok=True)
        target = ["--model", "openai/gpt-4o-mini", "--base-url", url]
        seconds, _ = tenon(folder, "batch", "intent.json", source, "-o", "out.jsonl", *target)
        lines = (folder / "out.jsonl").read_text().splitlines()
        assert {json.loads(line)["status"] for line in lines} == {"ok"}
        return seconds

    print("\n| Examples | CPU to start | CPU for a request |\n|---|---|---|")
    with loopback({"intent": "card_arrival"}) as provider:
        for label, keys in settings.items():
            (folder / "intent.json").write_text(json.dumps({"schema": schema, **keys}))
            start = min(cpu("one.jsonl", provider.url) for _ in range(REPEATS))
            whole = min(cpu("rows.jsonl", provider.url) for _ in range(REPEATS))
            print(f"| {label} | {start * 1000:.0f} ms | {(whole - start) / count * 1e6:.0f} µs |")


def main() -> None:
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1
    with tempfile.TemporaryDirectory() as name:
        finding(Path(name), scale)
        recall(Path(name))
        picking(Path(name), scale)


if __name__ == "__main__":
    main()
