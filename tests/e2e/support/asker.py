"""One `tenon run` against a scripted provider, in a line."""

from .cli import EXIT_CODES

MODEL = "openai-compatible/test"
MAIN_MODELS = [
    "openai/gpt-4.1",
    "openai-responses/gpt-4.1",
    "anthropic/claude-haiku-5-5",
    "gemini/gemini-3.5-flash-lite",
    "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "ollama/test",
    "cohere/command-a-03-2025",
]


def closed(required=None, **properties):
    """The schema of an object with these properties alone; by default all are required."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def kinds(result):
    return [attempt["kind"] for attempt in result["attempts"]]


def codes(notes):
    return [note["code"] for note in notes]


LAMP = closed(state={"enum": ["on", "off"]}, watts={"type": "integer", "maximum": 100})
LIT = {"state": "on", "watts": 60}


class Asker:
    def __init__(self, tenon, provider):
        self.tenon = tenon
        self.provider = provider

    def arguments(self, schema=LAMP, models=(MODEL,), flags=(), mode="json", **contract):
        """Other keywords are keys of the contract."""
        path = self.tenon.write("contract.json", {"name": "lamp", "schema": schema} | contract)
        targets = [word for model in models for word in ("--model", model)]
        return ["run", path, *targets, "--base-url", self.provider.url, "--mode", mode, *flags]

    def run(self, *replies, stdin="Is it on?", **settings):
        """The finished process."""
        self.provider.reply(*replies)
        return self.tenon(*self.arguments(**settings), stdin=stdin)

    def __call__(self, *replies, flags=(), **settings):
        """The result, once it is seen to agree with the exit code and the calls made."""
        earlier = len(self.provider.requests)
        done = self.run(*replies, flags=["--json", *flags], **settings)
        assert done.stdout, done
        result = done.lines()[-1]
        assert done.returncode == EXIT_CODES[result["status"]]
        assert len(result["attempts"]) == len(self.provider.requests) - earlier
        assert result["status"] == "ok" or result["parsed_output"] is None
        return result
