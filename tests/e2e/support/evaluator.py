"""Run `tenon eval` on labelled rows, with results from a file or from the scripted provider."""

from .batcher import CONFIG
from .exact import dumps

INTENT = {
    "type": "object",
    "additionalProperties": False,
    "required": ["intent"],
    "properties": {"intent": {"enum": ["refund", "cancel", "other"]}},
}


def result(row_id, output, *, status="ok", model="small", score=None, cost=0.01):
    """A line of a batch's output, with the keys that scoring reads."""
    return {
        "id": row_id,
        "status": status,
        "parsed_output": output if status == "ok" else None,
        "provider": "openai",
        "model": model,
        "usage": {"input_tokens": 90, "output_tokens": 10},
        "cost_usd": cost,
        "confidence": None if score is None else {"score": score},
    }


class Evaluator:
    def __init__(self, tenon, provider):
        self.tenon, self.provider = tenon, provider
        tenon.write(tenon.config, CONFIG)
        self.contract(INTENT)

    def contract(self, schema, **keys):
        self.tenon.write("contract.json", {"schema": schema, **keys})

    def lines(self, name, rows):
        """Save JSON Lines; a string is a line as it is."""
        lines = (row if isinstance(row, str) else dumps(row) for row in rows)
        self.tenon.write(name, "".join(f"{line}\n" for line in lines))
        return name

    def labels(self, *expected):
        rows = ({"id": n, "input": f"row {n}", "expected": e} for n, e in enumerate(expected, 1))
        return self.lines("labels.jsonl", rows)

    def score(self, results, *flags, labels="labels.jsonl", expect=0):
        saved = self.lines("results.jsonl", results)
        arguments = ["contract.json", labels, "--results", saved, *flags]
        return self.tenon("eval", *arguments, expect=expect)

    def entry(self, pairs, *flags):
        """The report on (expected, got) pairs."""
        self.labels(*(expected for expected, _ in pairs))
        results = [result(n, got) for n, (_, got) in enumerate(pairs, 1)]
        (entry,) = self.score(results, "--json", *flags).json()
        return entry

    def run(self, *flags, labels="labels.jsonl", models=("dear",), expect=0):
        named = [word for model in models for word in ("--model", f"openai/{model}")]
        target = [*named, "--base-url", self.provider.url, "--mode", "json"]
        return self.tenon("eval", "contract.json", labels, *target, *flags, expect=expect)
