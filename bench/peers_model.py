"""Valid results from a real local model, beside instructor and Pydantic AI.

Every contender gets the same inputs, Ollama's constrained decoding, the schema in its prompt,
temperature 0, one token limit and one repair. The peers get Pydantic models generated from the
schemas. Each outcome is appended to build/peers_model.jsonl.
"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from local_models import MODELS, TEST_MODEL, Server, serve_ollama
from local_tools import exit_plainly, notice
from peers.cases import REAL_SCHEMAS, ROOT, Case, examples, real_world
from peers.meter import metered

MAX_TOKENS = 256
RECORD = ROOT / "build" / "peers_model.jsonl"


def with_tenon(case: Case, server: Server) -> Any:
    import tenon

    contract = tenon.Contract(
        case.schema, name="Output", instructions=case.instructions, rules=case.rules
    )
    return tenon.run(
        contract,
        case.text,
        model=f"ollama/{server.model}",
        base_url=server.url,
        params={"temperature": 0},
        max_output_tokens=MAX_TOKENS,
        timeout_seconds=600,
    ).output


def system_prompt(case: Case) -> str:
    """Ollama constrains the reply by the schema but does not show it to the model."""
    schema = json.dumps(case.schema, separators=(",", ":"))
    return (
        f"{case.instructions}\n\nReply with one JSON value that meets this JSON Schema:\n{schema}"
    )


def as_sent(output: Any, case: Case) -> Any:
    """To Pydantic an absent field is None too, so a peer gets the kinder of the two readings."""
    dump = partial(output.model_dump, mode="json", by_alias=True, exclude_unset=True)
    return dump(exclude_none=True) if case.faults(dump()) else dump()


def with_instructor(case: Case, server: Server) -> Any:
    import instructor
    from openai import OpenAI

    sdk = OpenAI(base_url=f"{server.url}/v1", api_key="unused")
    output = instructor.from_openai(sdk, mode=instructor.Mode.JSON_SCHEMA).create(
        model=server.model,
        response_model=case.pydantic_model(),
        messages=[
            {"role": "system", "content": system_prompt(case)},
            {"role": "user", "content": case.text},
        ],
        strict=False,  # else it refuses maps, and makes the model fill every optional field
        max_retries=1,
        temperature=0,
        max_tokens=MAX_TOKENS,
    )
    return as_sent(output, case)


def with_pydantic_ai(case: Case, server: Server) -> Any:
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    agent = Agent(
        OllamaModel(server.model, provider=OllamaProvider(base_url=f"{server.url}/v1")),
        output_type=NativeOutput(case.pydantic_model()),
        instructions=system_prompt(case),
        retries=1,
        model_settings={"temperature": 0, "max_tokens": MAX_TOKENS},
    )
    return as_sent(agent.run_sync(case.text).output, case)


CONTENDERS: dict[str, Callable[[Case, Server], Any]] = {
    "tenon": with_tenon,
    "instructor": with_instructor,
    "Pydantic AI": with_pydantic_ai,
}


def attempt(name: str, case: Case, server: Server) -> dict[str, Any]:
    spent: Counter[str] = Counter()
    with metered(server.url, spent) as url:
        try:
            output = CONTENDERS[name](case, Server(url, server.model))
        except Exception as error:  # each contender has its own ways to say that it failed
            return {"verdict": "failed", "why": f"{type(error).__name__}: {error}", **spent}
    faults = case.faults(output)
    return {"verdict": "wrong" if faults else "valid", "answer": output, "why": faults, **spent}


def print_table(rows: list[dict[str, Any]]) -> None:
    print("| | Valid | Reported as failed | Wrongly reported as success |", end=" ")
    print("Calls per valid result | Tokens per valid result |\n|---|---|---|---|---|---|")
    for name in CONTENDERS:
        own = [row for row in rows if row["contender"] == name]
        verdicts = Counter(row["verdict"] for row in own)
        valid = verdicts["valid"] or float("nan")
        calls = sum(row.get("calls", 0) for row in own)
        tokens = sum(row.get("input", 0) + row.get("output", 0) for row in own)
        shares = [f"{verdicts[verdict]} of {len(own)}" for verdict in ("valid", "failed", "wrong")]
        print(f"| {name} | {' | '.join(shares)} | {calls / valid:.2f} | {tokens / valid:.0f} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default=TEST_MODEL.name)
    parser.add_argument(
        "--only", choices=CONTENDERS, nargs="+", help="keep the others' last outcomes"
    )
    arguments = parser.parse_args()
    names = arguments.only or list(CONTENDERS)
    sys.path.insert(0, str(ROOT / "build" / "python"))
    os.environ.update(TENON_STORE="off", TENON_CONFIG=os.devnull, NO_PROXY="127.0.0.1")
    if not REAL_SCHEMAS.exists():
        notice("../shared is absent, so only the examples run.")
    kept = RECORD.read_bytes().splitlines() if arguments.only and RECORD.exists() else []
    rows = [row for row in map(json.loads, kept) if row["contender"] not in names]
    with serve_ollama(MODELS[arguments.model]) as server, RECORD.open("w") as record:
        record.writelines(f"{json.dumps(row)}\n" for row in rows)
        for case in [*examples(), *real_world()]:
            for name in names:
                rows.append({"contender": name, "case": case.name, **attempt(name, case, server)})
                print(json.dumps(rows[-1], default=str), file=record, flush=True)
    print_table(rows)
    return any(row["contender"] == "tenon" and row["verdict"] == "wrong" for row in rows)


if __name__ == "__main__":
    exit_plainly(main)
