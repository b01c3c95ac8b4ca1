"""The gateway's latency with one of two deployments out, beside its latency with both healthy.

Each case has its own gateway. In each round, a client sends one request to each of them in a
shuffled order, so whatever else the machine does slows all cases alike. A second healthy gateway
shows what noise is left.
"""

import argparse
import json
import random
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

import proxies
from gateway import SHORT, body_for
from loopback import ROOT, loopback
from proxies import Proxy

PROVIDER_MS = 5
ATTEMPT_TIMEOUT_SECONDS = 1
CLIENTS = 4
HEALTHY, CONTROL = "Healthy", "Healthy too (the noise)"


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


def is_out(proxy: Proxy) -> bool:
    """Whether the first deployment's breaker is open or half open."""
    with closing(HTTPConnection("127.0.0.1", proxy.port)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    series = f'tenon_breaker_state{{deployment="first/{proxies.MODEL}"}}'
    return dict(line.rsplit(" ", 1) for line in lines if line)[series] != "0"


def take_turns(gateways: dict[str, Proxy], rounds: int, seed: int) -> dict[str, list[float]]:
    """One client's latencies in milliseconds, for each case."""
    rng = random.Random(seed)
    body = body_for("fast", SHORT).encode()
    latencies: dict[str, list[float]] = {way: [] for way in gateways}
    with ExitStack() as stack:
        connections = [
            (way, stack.enter_context(closing(HTTPConnection("127.0.0.1", proxy.port))))
            for way, proxy in gateways.items()
        ]
        for _ in range(rounds):
            for way, connection in rng.sample(connections, len(connections)):
                began = time.perf_counter()
                connection.request("POST", "/v1/chat/completions", body)
                response = connection.getresponse()
                text = response.read()
                latencies[way].append((time.perf_counter() - began) * 1000)
                assert response.status == 200 and b"asks for a refund" in text, (way, text)
    return latencies


def measure(gateways: dict[str, Proxy], rounds: int) -> dict[str, list[float]]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = list(pool.map(lambda seed: take_turns(gateways, rounds, seed), range(CLIENTS)))
    for way, proxy in gateways.items():
        assert is_out(proxy) == (way not in (HEALTHY, CONTROL)), way
    return {way: [ms for client in clients for ms in client[way]] for way in gateways}


def report(latencies: dict[str, list[float]]) -> None:
    usual = median(latencies[HEALTHY])
    print(f"{len(latencies[HEALTHY])} requests each, to a provider that takes {PROVIDER_MS} ms.")
    print("None failed.\n")
    print("| The first deployment is | Median | Beside healthy | p99 |\n|---|---|---|---|")
    for way, times in latencies.items():
        p50, p99 = median(times), quantiles(times, n=100)[-1]
        print(f"| {way} | {p50:.2f} ms | {p50 / usual - 1:+.1%} | {p99:.1f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1500, help="of each client")
    rounds = parser.parse_args().rounds
    with ExitStack() as stack:
        healthy = stack.enter_context(loopback(delay_ms=PROVIDER_MS)).url
        firsts = {
            HEALTHY: healthy,
            CONTROL: healthy,
            "Hanging": stack.enter_context(loopback(delay_ms=3_600_000)).url,
            "Down": f"http://127.0.0.1:{proxies.free_port()}/v1",
            "Rate-limited": stack.enter_context(rate_limited()),
        }
        gateways = {way: stack.enter_context(gateway(url, healthy)) for way, url in firsts.items()}
        measure(gateways, 3)  # opens the breakers
        report(measure(gateways, rounds))


if __name__ == "__main__":
    main()
