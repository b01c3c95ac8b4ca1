"""Send the 30 tickets of tickets.jsonl through a real model, by both of Ollama's routes.

Prints the counts by status, and fails if Python's jsonschema rejects any answer that tenon
called ok. The tickets' categories are model-labelled.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from local_models import MODELS, TEST_MODEL, Server, serve_ollama
from local_tools import exit_plainly

ROOT = Path(__file__).resolve().parents[1]
CONTRACT = ROOT / "examples" / "triage.yaml"
TICKETS = [json.loads(line) for line in (ROOT / "bench/tickets.jsonl").read_bytes().splitlines()]
ROUTES = {"ollama": "", "openai-compatible": "/v1"}
STATUSES = ["ok", "invalid", "truncated", "refusal", "provider_error"]


def triage(server: Server, provider: str, text: str) -> Any:
    binary = os.environ.get("TENON") or ROOT / "build" / "tenon"
    command: list[str | Path] = [binary, "run", CONTRACT, "--json", "--max-output-tokens", "160"]
    command += ["--model", f"{provider}/{server.model}", "--param", "temperature=0"]
    command += ["--base-url", server.url + ROUTES[provider]]
    with tempfile.TemporaryDirectory() as home:  # away from the user's settings and store
        done = subprocess.run(command, input=text.encode(), env={"HOME": home}, capture_output=True)
    if done.returncode not in (0, 1, 3, 4, 5) or b"Sanitizer" in done.stderr:
        raise RuntimeError(f"tenon exited with {done.returncode}: {done.stderr.decode()}")
    return json.loads(done.stdout)


def tally(server: Server, provider: str) -> Counter[str]:
    """Count each status and, of the ok answers, the repaired, the rejected and the right."""
    validator = Draft202012Validator(yaml.safe_load(CONTRACT.read_bytes())["schema"])
    counts: Counter[str] = Counter()
    for ticket in TICKETS:
        result = triage(server, provider, ticket["input"])
        counts[result["status"]] += 1
        if result["status"] == "ok":
            output = result["parsed_output"]
            counts["repaired"] += result["repair_count"] > 0
            counts["rejected"] += not validator.is_valid(output)
            counts["right"] += output.get("category") == ticket["category"]
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default=TEST_MODEL.name)
    parser.add_argument("--route", choices=ROUTES, help="one route alone")
    arguments = parser.parse_args()
    headings = {status: f"`{status}`" for status in STATUSES} | {
        "repaired": "`ok` after repair",
        "rejected": "`ok` but rejected by `jsonschema`",
        "right": "Category as labelled",
    }
    rejected = 0
    with serve_ollama(MODELS[arguments.model]) as server:
        print("| Model |", " | ".join(headings.values()), "|")
        print("|---" * (len(headings) + 1) + "|")
        for provider in [arguments.route] if arguments.route else ROUTES:
            counts = tally(server, provider)
            cells = " | ".join(str(counts[key]) for key in headings)
            print(f"| `{provider}/{server.model}` | {cells} |", flush=True)
            rejected += counts["rejected"]
    return 1 if rejected else 0


if __name__ == "__main__":
    exit_plainly(main)
