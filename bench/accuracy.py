"""How often a real model is right on public labelled data, and what examples, confidence, a cascade
and evidence change about that.

The results of each run are kept in .local/accuracy, so scoring them again makes no call. Delete a
file there to repeat its run.
"""

import argparse
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from local_models import MODELS, model_folder, ollama_over
from local_tools import LOCAL, Unavailable, exit_plainly

ROOT = Path(__file__).resolve().parents[1]
TENON = os.environ.get("TENON") or ROOT / "build" / "tenon"
DATA = ROOT.parent / "shared" / "data" / "labelled"
KEPT = LOCAL / "accuracy"
SMALL, LARGE = "smollm2:360m", "smollm2:1.7b"
TARGET_PRECISION = 0.9
RECEIPTS = 40

Rows = list[dict[str, Any]]


def read_rows(path: Path) -> Rows:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(name: str, rows: Rows) -> Path:
    path = KEPT / f"{name}.labels.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def write_contract(name: str, contract: dict[str, Any]) -> Path:
    path = KEPT / f"{name}.contract.json"
    path.write_text(json.dumps(contract))
    return path


def tenon(*arguments: object, url: str = "http://127.0.0.1:9") -> str:
    env = {"TENON_STORE": "off", "TENON_CONFIG": os.devnull, "OLLAMA_HOST": url}
    done = subprocess.run([TENON, *map(str, arguments)], env=env, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise Unavailable(f"tenon {arguments[0]} exited with {done.returncode}: {done.stderr}")
    return done.stdout


@contextmanager
def ollama_with_both_models() -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=LOCAL) as store:
        for name in (SMALL, LARGE):
            for part in model_folder(MODELS[name]).glob("*/"):
                target = Path(store, part.name)
                shutil.copytree(part, target, copy_function=link, dirs_exist_ok=True)
        with ollama_over(Path(store)) as url:
            yield url


def link(source: str, target: str) -> None:
    if not os.path.exists(target):  # the models share their template
        os.link(source, target)


class Runs:
    """Runs a contract over rows unless its results are kept. Ollama starts at the first need."""

    def __init__(self, stack: ExitStack, url: str | None) -> None:
        self.stack = stack
        self.url = url

    def results(self, name: str, contract: dict[str, Any], rows: Rows) -> Path:
        kept = KEPT / f"{name}.jsonl"
        files = write_contract(name, contract), write_rows(name, rows)
        if not kept.exists() or len(read_rows(kept)) < len(rows):
            self.url = self.url or self.stack.enter_context(ollama_with_both_models())
            tenon("batch", *files, "-o", kept, "-j1", "--timeout-seconds", 1800, url=self.url)
        return kept


def score(results: Path, rows: Rows, *options: object) -> Any:
    contract = results.with_suffix(".contract.json")
    labels = write_rows("scored", rows)
    return json.loads(tenon("eval", contract, labels, "--results", results, "--json", *options))[0]


def nearest_label_is_right(examples: Rows, rows: Rows) -> int:
    """With no model, and with SQLite's own BM25 rather than tenon's."""
    index = sqlite3.connect(":memory:")
    index.execute("create virtual table examples using fts5(input, tokenize=porter)")
    index.executemany("insert into examples values (?)", [[row["input"]] for row in examples])
    right = 0
    for row in rows:
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", row["input"]))
        best = "select rowid from examples where examples match ? order by rank limit 1"
        for (number,) in index.execute(best, [query]):
            right += examples[number - 1]["expected"] == row["expected"]
    return right


def print_row(title: str, entry: Any) -> None:
    low, high = entry["accuracy_interval"]
    auroc = "" if entry.get("auroc") is None else f"{entry['auroc']:.2f}"
    print(
        f"| {title} | {entry['valid']} | {entry['right']} of {entry['rows']} "
        f"| {low:.0%} to {high:.0%} | {auroc} | {entry['tokens_per_right']:.0f} |",
        flush=True,
    )


def print_heading(title: str) -> None:
    print(f"\n| {title} | `ok` | Right | 95% interval | AUROC | Tokens per right answer |")
    print("|---|--:|--:|--:|--:|--:|")


def intents(runs: Runs) -> None:
    folder = DATA / "intents"
    examples, rows = read_rows(folder / "examples.jsonl"), read_rows(folder / "test.jsonl")
    plain = yaml.safe_load((folder / "contract.yaml").read_bytes())
    plain["models"] = [f"ollama/{SMALL}"]
    plain["policy"]["confidence"] = "logprobs"
    first_of_each = {row["expected"]["intent"]: row for row in reversed(examples)}.values()
    fixed = [{"input": row["input"], "output": row["expected"]} for row in first_of_each]
    nearest = plain | {"nearest_examples": {"from": str(folder / "examples.jsonl"), "count": 4}}

    print_heading("Intents")
    with_nearest = runs.results("intents-nearest", nearest, rows)
    print_row("360M, the 4 nearest examples", score(with_nearest, rows))
    print_row("360M, no examples", score(runs.results("intents-plain", plain, rows), rows))
    with_fixed = runs.results("intents-fixed", plain | {"examples": fixed}, rows)
    print_row("360M, a fixed example of each intent", score(with_fixed, rows))
    right = nearest_label_is_right(examples, rows)
    print(f"| No model: the nearest row's label | | {right} of {len(rows)} | | | 0 |")

    fitted_on, held_out = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    fit = score(with_nearest, fitted_on, "--target-precision", TARGET_PRECISION)
    if not fit["threshold"]:
        print(f"\nNo threshold, and so no cascade: {fit['threshold_note']}")
        return
    least = fit["threshold"]["min_confidence"]
    print(f"\nFitted on the first half: {json.dumps(fit['threshold'])}")
    print_heading("The second half")
    print_row("360M", score(with_nearest, held_out))
    print_row(f"360M, at {least} or more", score(with_nearest, held_out, "--min-confidence", least))
    models = [{"model": f"ollama/{SMALL}", "min_confidence": least}, f"ollama/{LARGE}"]
    cascade = runs.results("intents-cascade", nearest | {"models": models}, held_out)
    print_row("360M, then 1.7B", score(cascade, held_out))
    print(f"\n{sum(row['model'] == LARGE for row in read_rows(cascade))} rows went to 1.7B.")


def is_in(value: object, text: str) -> bool:
    """A search that shares nothing with tenon's."""
    if isinstance(value, str):
        return "".join(value.casefold().split()) in "".join(text.casefold().split())
    numerals = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)
    return abs(Decimal(str(value))) in {Decimal(numeral.replace(",", "")) for numeral in numerals}


def absent_values(results: Path, rows: Rows) -> int:
    texts = {row["id"]: row["input"] for row in rows}
    answers = [row for row in read_rows(results) if row["status"] == "ok"]
    return sum(
        not is_in(value, texts[answer["id"]])
        for answer in answers
        for value in answer["parsed_output"].values()
    )


def labels_not_found(contract: Path, rows: Rows) -> int:
    missed = 0
    text, label = KEPT / "text.txt", KEPT / "label.json"
    for row in rows:
        text.write_text(row["input"])
        label.write_text(json.dumps(row["expected"]))
        verdict = json.loads(tenon("validate", contract, label, "--input", text, "--json"))
        missed += len(verdict["errors"])
    return missed


def receipts(runs: Runs) -> int:
    folder = DATA / "receipts"
    every_row = read_rows(folder / "test.jsonl")
    rows = every_row[:RECEIPTS]
    contract = yaml.safe_load((folder / "contract.yaml").read_bytes())
    contract["models"] = [f"ollama/{SMALL}"]
    plain = json.loads(json.dumps(contract))
    for field in contract["schema"]["properties"].values():
        field["x-tenon-evidence"] = True

    print_heading("Receipts")
    absent = {}
    for name, variant in {"evidence": contract, "plain": plain}.items():
        results = runs.results(f"receipts-{name}", variant, rows)
        print_row(f"360M, {name}", score(results, rows))
        absent[name] = absent_values(results, rows)
    print(f"\nValues of `ok` answers that the text lacks: {absent}")
    values = sum(len(row["expected"]) for row in every_row)
    found = values - labels_not_found(write_contract("receipts-evidence", contract), every_row)
    print(f"Right values that are found, over all {len(every_row)} receipts: {found} of {values}")
    return absent["evidence"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["intents", "receipts"])
    parser.add_argument("--ollama", metavar="URL", help="a running server that has both models")
    arguments = parser.parse_args()
    if not DATA.exists():
        raise Unavailable("This benchmark needs the labelled data in ../shared.")
    KEPT.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        runs = Runs(stack, arguments.ollama)
        if arguments.only != "receipts":
            intents(runs)
        return 1 if arguments.only != "intents" and receipts(runs) else 0


if __name__ == "__main__":
    exit_plainly(main)
