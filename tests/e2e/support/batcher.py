"""Run `tenon batch` against a provider that echoes each prompt."""

import time

from .exact import dumps, loads
from .replies import Answer

SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["echo"],
    "properties": {"echo": {"type": "string"}},
}
# A dollar for each thousand output tokens, so that an Answer costs $0.02.
CONFIG = {"models": {"openai/dear": {"price": {"input": 0, "output": 1000}}}}


def prompt_of(request):
    turn = next(turn for turn in request.body["messages"] if turn["role"] == "user")
    if isinstance(turn["content"], str):
        return turn["content"]
    return "+".join(sorted(part["type"] for part in turn["content"]))


def echo(request, **options):
    return Answer({"echo": prompt_of(request)}, **options)


class Batcher:
    def __init__(self, tenon, provider):
        self.tenon, self.provider = tenon, provider
        self.out = tenon.home / "out.jsonl"
        self.models = ["openai/gpt-4.1"]
        tenon.write(tenon.config, CONFIG)
        provider.reply(echo)
        self.contract()

    def contract(self, **keys):
        self.tenon.write("echo.json", {"schema": SCHEMA, **keys})

    def rows(self, *rows, name="rows.jsonl"):
        """Save JSON Lines; a string is a line as it is."""
        lines = (row if isinstance(row, str) else dumps(row) for row in rows)
        return self.tenon.write(name, "".join(f"{line}\n" for line in lines))

    def numbered(self, count):
        return self.rows(*({"input": f"row {number}"} for number in range(1, count + 1)))

    def arguments(self, source, *more):
        models = [word for model in self.models for word in ("--model", model)]
        target = [*models, "--base-url", self.provider.url, "--mode", "json"]
        return ["batch", "echo.json", source, "-o", self.out, *target, *more]

    def __call__(self, source, *more, expect=0, **options):
        return self.tenon(*self.arguments(source, *more), expect=expect, **options)

    def start(self, source, *more, **options):
        return self.tenon.start(*self.arguments(source, *more), **options)

    def lines(self):
        """The whole lines of the output."""
        content = self.out.read_bytes() if self.out.exists() else b""
        return [loads(line) for line in content.split(b"\n")[:-1]]

    def answers(self):
        """Each line's id with its echo, or else with its first error."""
        return [
            (
                line["id"],
                line["parsed_output"]["echo"]
                if line["status"] == "ok"
                else line["errors"][0]["message"],
            )
            for line in self.lines()
        ]

    def prompts(self):
        return [prompt_of(request) for request in self.provider.requests]

    def wait_for_lines(self, count):
        deadline = time.monotonic() + 30
        while len(self.lines()) < count:
            assert time.monotonic() < deadline, f"fewer than {count} lines were written"
            time.sleep(0.01)


def all_of(count):
    """The answers to numbered(count)."""
    return [(number, f"row {number}") for number in range(1, count + 1)]
