"""Count the output tokens that hanging up saves on a real model's lost replies.

The model is asked for more than the schema allows, in JSON mode, where no grammar holds it back.
Each prompt runs whole and streamed at temperature 0, and the first attempts are compared. A stream
that is hung up on reports no usage, so a relay on loopback counts Ollama's events, one a token.
"""

import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from local_models import MODELS, Server, serve_ollama
from local_tools import exit_plainly

ROOT = Path(__file__).resolve().parents[1]
TOPICS = ["tides", "bread", "volcanoes", "chess", "bees", "printing", "glaciers", "jazz"]
TASKS = {
    "A string past `maxLength: 80`": (
        "Explain {} in a long paragraph.",
        {"paragraph": {"type": "string", "maxLength": 80}},
    ),
    "A list past `maxItems: 3`": (
        "List twenty words about {}.",
        {"words": {"type": "array", "items": {"type": "string"}, "maxItems": 3}},
    ),
}


CAP = 400


class Relay(HTTPServer):
    """Passes each first attempt on to Ollama, and turns repairs away to save their time."""

    def __init__(self, upstream: Server) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.upstream = upstream
        self.lines = 0


class Forwarder(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if b"Your answer has errors" in body:
            self.send_error(400)
            return
        ollama = HTTPConnection(urlsplit(self.server.upstream.url).netloc)
        ollama.request("POST", self.path, body)
        reply = ollama.getresponse()
        self.send_response(reply.status)
        self.end_headers()
        self.server.lines = 0
        with suppress(ConnectionError):
            for line in reply:
                self.server.lines += 1
                self.wfile.write(line)
        ollama.close()

    def log_message(self, *_: Any) -> None:
        pass


def first_attempt(relay: Relay, contract: Path, text: str, *flags: str) -> Any:
    binary = os.environ.get("TENON") or ROOT / "build" / "tenon"
    command: list[str | Path] = [binary, "run", contract, "--text", text, "--json", *flags]
    command += ["--model", f"ollama/{relay.upstream.model}", "--mode", "json"]
    command += ["--base-url", f"http://127.0.0.1:{relay.server_port}", "--param", "temperature=0"]
    command += ["--max-output-tokens", str(CAP), "--timeout-seconds", "3600"]
    command += ["--param", 'extra_body={"options": {"num_thread": 1}}']  # threads spin under load
    done = subprocess.run(command, env={"HOME": str(contract.parent)}, capture_output=True)
    return json.loads(done.stdout.splitlines()[-1])["attempts"][0]


def measure(relay: Relay, contract: Path, prompt: str) -> str:
    aborted = wrongly = whole_tokens = streamed_tokens = 0
    for text in map(prompt.format, TOPICS):
        whole = first_attempt(relay, contract, text)
        streamed = first_attempt(relay, contract, text, "--stream")
        aborted += streamed["aborted"]
        wrongly += whole["status"] == "ok" and streamed["status"] != "ok"
        whole_tokens += whole["usage"]["output_tokens"]
        streamed_tokens += (
            relay.lines if streamed["aborted"] else streamed["usage"]["output_tokens"]
        )
    saved = 1 - streamed_tokens / whole_tokens
    return (
        f"{aborted} of {len(TOPICS)} | {wrongly} | {whole_tokens} | {streamed_tokens} | {saved:.0%}"
    )


def main() -> int:
    print(
        "| Asked for | Hung up on | Of those, valid when whole | Tokens whole | Streamed | Saved |"
    )
    print("|---|---|---|---|---|---|")
    with serve_ollama(MODELS["smollm2:360m"]) as server, tempfile.TemporaryDirectory() as folder:
        relay = Relay(server)
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        contract = Path(folder) / "answer.json"
        for name, (prompt, properties) in TASKS.items():
            schema = {"type": "object", "properties": properties, "required": list(properties)}
            contract.write_text(json.dumps(schema | {"additionalProperties": False}))
            print(f"| {name} | {measure(relay, contract, prompt)} |", flush=True)
    return 0


if __name__ == "__main__":
    exit_plainly(main)
