"""Runs provider.c: a fast provider on loopback with one reply in OpenAI's Chat Completions format."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TRIAGE = {
    "category": "billing",
    "priority": "normal",
    "summary": "The customer was billed twice in March and asks for a refund.",
    "requires_human_review": False,
}


@dataclass
class Loopback:
    url: str  # as OPENAI_BASE_URL would give it
    answered: int = 0  # these two are known once the `with` block has ended
    most_connections: int = 0


def completion(answer: object, tool: str | None) -> str:
    text = json.dumps(answer)
    call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": text}}
    said: dict[str, object] = {"content": None, "tool_calls": [call]} if tool else {"content": text}
    choice = {
        "index": 0,
        "message": {"role": "assistant", **said},
        "finish_reason": "tool_calls" if tool else "stop",
    }
    return json.dumps(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": "gpt-4o-mini",
            "choices": [choice],
            "usage": {"prompt_tokens": 200, "completion_tokens": 40, "total_tokens": 240},
        }
    )


def chunk(delta: dict[str, str], finish: str | None = None, **more: object) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
    return f"data: {json.dumps(head | {'model': 'gpt-4o-mini', 'choices': [choice]} | more)}\n\n"


@contextmanager
def serving(*arguments: object) -> Iterator[Loopback]:
    build = ["cmake", "--build", str(ROOT / "build"), "--target", "bench_provider"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    command = [str(ROOT / "build" / "bench_provider"), *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        server = Loopback(f"http://127.0.0.1:{int(process.stdout.readline())}/v1")
        yield server
        server.answered, server.most_connections = map(int, process.communicate()[0].split())


def loopback(
    answer: object = TRIAGE, delay_ms: int = 0, tool: str | None = None
) -> AbstractContextManager[Loopback]:
    """Serve `answer`, which by default passes examples/triage.yaml, as text or as a call of `tool`."""
    return serving(completion(answer, tool), delay_ms)


def streaming(chunks: int, delay_ms: int) -> AbstractContextManager[Loopback]:
    """Stream a word in each of `chunks`, with a pause before each, and then the triage's summary."""
    usage = {"prompt_tokens": 200, "completion_tokens": chunks, "total_tokens": 200 + chunks}
    end = chunk({"content": str(TRIAGE["summary"])}, "stop", usage=usage) + "data: [DONE]\n\n"
    return serving(end, delay_ms, chunk({"content": " word"}), chunks)
