"""The gateway's latency with one of two deployments out, beside its latency with both healthy."""

import argparse
import json
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import proxies
from gateway import load
from loopback import ROOT, loopback
from proxies import Proxy

PROVIDER_MS = 5
ATTEMPT_TIMEOUT_SECONDS = 1
RATE = 500
ROUNDS = 5


class RateLimited(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(429)
        self.send_header("Retry-After", "5")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def rate_limited() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), RateLimited) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@contextmanager
def gateway(first: str, second: str) -> Iterator[Proxy]:
    urls = {"first": first, "second": second}
    config = {
        "providers": {name: {"extends": "openai", "base_url": url} for name, url in urls.items()},
        "aliases": {"fast": [f"{name}/{proxies.MODEL}" for name in urls]},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tenon.yaml").write_text(json.dumps(config))
        env = {"OPENAI_API_KEY": proxies.PROVIDER_KEY, "TENON_CONFIG": str(folder / "tenon.yaml")}
        proxy = Proxy(proxies.free_port(), model="fast")
        command = [str(ROOT / "build" / "tenon"), "serve", "--listen", str(proxy.port)]
        command += ["--workers", "1", "--attempt-timeout-seconds", str(ATTEMPT_TIMEOUT_SECONDS)]
        with proxies.running(proxy, command, folder, env):
            yield proxy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=3000, help="in each round")
    requests = parser.parse_args().requests
    with ExitStack() as stack:
        healthy = stack.enter_context(loopback(delay_ms=PROVIDER_MS)).url
        firsts = {
            "Healthy": healthy,
            "Hanging": stack.enter_context(loopback(delay_ms=3_600_000)).url,
            "Down": f"http://127.0.0.1:{proxies.free_port()}/v1",
            "Rate-limited": stack.enter_context(rate_limited()),
        }
        gateways = {way: stack.enter_context(gateway(url, healthy)) for way, url in firsts.items()}
        for proxy in gateways.values():
            load(proxy, 64)  # opens the breaker; load() fails if any request does
        rounds = [
            {way: load(proxy, requests, rate=RATE) for way, proxy in gateways.items()}
            for _ in range(ROUNDS)
        ]
    usual = median(runs["Healthy"].p50_ms for runs in rounds)
    print(f"At {RATE} requests a second, to a provider that takes {PROVIDER_MS} ms. None failed.\n")
    print("| The first deployment is | Median | Beside healthy | p99 |\n|---|---|---|---|")
    for way in firsts:
        p50 = median(runs[way].p50_ms for runs in rounds)
        p99 = median(runs[way].p99_ms for runs in rounds)
        print(f"| {way} | {p50:.2f} ms | {p50 / usual - 1:+.1%} | {p99:.1f} ms |")


if __name__ == "__main__":
    main()
