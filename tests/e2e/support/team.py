"""A team's contract and its providers, for the tests of qualification and routing."""

from .exact import dumps, loads
from .replies import Answer, Raw

VALID = {"summary": "Billed twice.", "category": "billing", "urgent": False, "tags": ["card"]}
INVALID = VALID | {"category": "finance"}
CONTRACT = {
    "name": "triage",
    "instructions": "Classify the ticket.",
    "schema": {
        "type": "object",
        "additionalProperties": False,
        "required": ["summary", "category", "urgent"],
        "properties": {
            "summary": {"type": "string", "maxLength": 40},
            "category": {"type": "string", "enum": ["billing", "outage"]},
            "urgent": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string", "maxLength": 9}, "maxItems": 3},
        },
    },
    "rules": [{"name": "outage", "check": 'output.category != "outage" || output.urgent'}],
    "policy": {"min_samples": 4, "retries": 0},
    "tests": [
        {"name": "twice", "input": "I was billed twice.", "expect": 'output.category == "billing"'},
        {"name": "refund", "input": "Refund me."},
    ],
}


def kind_of(request):
    """Which live case a Chat Completions request belongs to."""
    body = request.body
    if not body["messages"]:
        return "malformed"
    if body.get("max_tokens", body.get("max_completion_tokens")) == 1:
        return "cap"
    if body.get("stream"):
        return "stream"
    if "tools" in body:
        return "tool"
    return "pressure" if "forbids" in dumps(body["messages"]) else "ordinary"


def model(**replies):
    """A well-behaved model, but for the kinds of case that are given other replies."""
    usual = {
        "malformed": Raw({"error": {"message": "messages is empty"}}, 400),
        "cap": Answer('{"', finish="length", output_tokens=1),
    }

    def reply(request):
        kind = kind_of(request)
        chosen = (usual | replies).get(kind, VALID)
        return chosen(request) if callable(chosen) else chosen

    return reply


def repaired(request):
    """Invalid at first, and valid once it is told so."""
    return VALID if "Your answer has errors" in dumps(request.body) else INVALID


class Team:
    """Each host is a provider of its own, with one model: `NAME/m`."""

    def __init__(self, tenon, make_provider):
        self.tenon = tenon
        self.make_provider = make_provider
        self.config = {"providers": {}, "models": {}}
        self.contract = CONTRACT | {"models": []}
        self.path = tenon.home / "triage.json"

    def host(self, name, reply=None, price=1):
        provider = self.make_provider(reply or model())
        self.config["providers"][name] = {"base_url": provider.url, "key_optional": True}
        if price is not None:
            self.config["models"][f"{name}/m"] = {"price": {"input": price, "output": price}}
        self.tenon.write(self.tenon.config, self.config)
        self.edit(models=[*self.contract["models"], f"{name}/m"])
        return provider

    def edit(self, policy=None, **keys):
        self.contract = self.contract | keys | {"policy": self.contract["policy"] | (policy or {})}
        self.tenon.write(self.path.name, self.contract)

    def test(self, *options, expect=0):
        """Each model's result, by the name of its host."""
        done = self.tenon("test", self.path, "--json", *options, expect=expect)
        return {result["model"].partition("/")[0]: result for result in done.json()}

    def run(self, *options, expect=0):
        return self.tenon("run", self.path, "--text", "Help.", "--json", *options, expect=expect)

    def gated(self, *options, expect=0):
        return self.run("--qualified-only", *options, expect=expect)

    def batch(self, rows, *options):
        """The results of so many requests."""
        source = self.tenon.write("rows.jsonl", '{"input": "Help."}\n' * rows)
        output = self.tenon.home / "out.jsonl"
        output.unlink(missing_ok=True)
        done = self.tenon("batch", self.path, source, "-o", output, *options)
        assert output.exists(), done.stderr
        return [loads(line) for line in output.read_text().splitlines()]

    def matrix(self, *options):
        return self.tenon("matrix", "--json", *options, expect=0).json()
