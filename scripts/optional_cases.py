"""Score a built tenon on the optional cases of the official JSON Schema Test Suite."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

DRAFTS = {"draft2020-12": "2020-12", "draft7": "7"}


class Number(str):
    """A JSON number kept as its text, since some cases are about digits that a float loses."""


def dumps(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}:{dumps(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(dumps(item) for item in value) + "]"
    return value if isinstance(value, Number) else json.dumps(value)


def verdicts(command: list[str], group: Any) -> list[bool | None]:
    """What tenon says of each case in a group; None where it refuses the schema."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as schema:
        schema.write(dumps(group["schema"]))
        schema.flush()
        lines = "".join(dumps(test["data"]) + "\n" for test in group["tests"])
        done = subprocess.run([*command, schema.name], input=lines.encode(), capture_output=True)
    said: list[bool | None] = [json.loads(line)["valid"] for line in done.stdout.splitlines()]
    return said or [None] * len(group["tests"])


def score(binary: str, suite: Path, folder: str) -> tuple[int, list[tuple[str, str]]]:
    """How many optional cases a draft has, and the file and description of each that fails."""
    command = [binary, "validate", "--jsonl", "--json", "--draft", DRAFTS[folder]]
    command += ["--ref", f"http://localhost:1234/={suite / 'remotes'}"]
    optional = suite / "tests" / folder / "optional"
    total, failures = 0, []
    for path in sorted(optional.rglob("*.json")):
        for group in json.loads(path.read_bytes(), parse_float=Number):
            for test, verdict in zip(group["tests"], verdicts(command, group), strict=True):
                total += 1
                if verdict != test["valid"]:
                    failures.append((str(path.relative_to(optional)), test["description"]))
    return total, failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a checkout of JSON-Schema-Test-Suite")
    parser.add_argument("--verbose", action="store_true", help="name each case that fails")
    args = parser.parse_args()
    for folder in DRAFTS:
        total, failures = score(os.environ.get("TENON", "build/tenon"), args.suite, folder)
        print(f"{folder}: {total - len(failures)} of {total}")
        names = (": ".join(failure) if args.verbose else failure[0] for failure in failures)
        for name, count in Counter(names).items():
            print(f"  {count:3} {name}")


if __name__ == "__main__":
    main()
