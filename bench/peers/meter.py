"""A proxy in front of Ollama that counts calls and tokens, so that no contender reports its own."""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def spending(reply: bytes) -> dict[str, int]:
    last = json.loads(reply.splitlines()[-1])
    usage = last.get("usage") or {}
    return {
        "calls": 1,
        "input": usage.get("prompt_tokens") or last.get("prompt_eval_count", 0),
        "output": usage.get("completion_tokens") or last.get("eval_count", 0),
    }


@contextmanager
def metered(upstream: str, spent: Counter[str]) -> Iterator[str]:
    """Give the proxy's URL, and add what passes through it to `spent`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with closing(HTTPConnection(urlsplit(upstream).netloc)) as connection:
                connection.request("POST", self.path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                reply = response.read()
            if "/chat" in self.path:
                spent.update(spending(reply))
            self.send_response_only(response.status)
            self.send_header("Content-Type", response.headers["Content-Type"])
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
