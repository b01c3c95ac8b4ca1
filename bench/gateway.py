"""`tenon serve` beside nginx, LiteLLM and Portkey, in front of a provider on loopback. Linux only."""

import argparse
import json
import os
import random
import resource
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import yaml

import proxies
from local_tools import Unavailable
from loopback import ROOT, loopback, streaming
from proxies import CORES, Proxy
from validation.workloads import prose

Starter = Callable[[str, Path], AbstractContextManager[Proxy]]
Starters = dict[str, Starter]
GATEWAYS: Starters = {"Portkey": proxies.portkey, "LiteLLM": proxies.litellm}
PARTS = ("cpu", "latency", "open", "memory", "tools", "stream")
SHORT, LONG = "1 KB", "100 KB"
TOOLS, AS_LARGE, STREAMED = "20 tools", "one schema", "streamed"
CONNECTIONS = 64
ROUNDS = 5
ROUND_SECONDS = 3
RATE = 1000
OPEN_REQUESTS = 4000
CHUNKS, CHUNK_MS = 500, 4
TRIAGE = yaml.safe_load((ROOT / "examples" / "triage.yaml").read_text())


@dataclass
class Run:
    per_second: float
    cpu_us: float  # of the proxy, for each request
    p50_ms: float
    p99_ms: float


def turns_of(prompt: str) -> list[dict[str, str]]:
    """What follows the system message. The long prompt is an agent's, with 20 messages in all."""
    if prompt != LONG:
        return [
            {"role": "user", "content": "I was billed twice in March. Please refund one charge."}
        ]
    rng = random.Random(1)
    return [
        {"role": "assistant" if turn % 2 else "user", "content": prose(rng, 10_000)[:5000]}
        for turn in range(19)
    ]


def with_tools(body: dict[str, object], schema: dict[str, object]) -> dict[str, object]:
    """Each tool has a schema of its own, and the provider calls the last."""
    tools = [
        {"name": f"tool_{n}", "description": f"File it in queue {n}.", "strict": True}
        | {"parameters": schema | {"description": f"A ticket for queue {n}."}}
        for n in range(20)
    ]
    return body | {"tools": [{"type": "function", "function": tool} for tool in tools]}


@cache
def body_for(model: str, prompt: str) -> str:
    schema = TRIAGE["schema"] | {
        "properties": {
            name: {key: value for key, value in field.items() if not key.startswith("x-")}
            for name, field in TRIAGE["schema"]["properties"].items()
        }
    }
    messages = [{"role": "system", "content": TRIAGE["instructions"]}, *turns_of(prompt)]
    shape = {
        "type": "json_schema",
        "json_schema": {"name": "triage", "strict": True, "schema": schema},
    }
    body: dict[str, object] = {"model": model, "messages": messages}
    if prompt == TOOLS:
        return json.dumps(with_tools(body, schema))
    if prompt == STREAMED:
        return json.dumps(body | {"stream": True})
    if prompt == AS_LARGE:
        # The extra bytes are plain prose in the prompt, the cheapest that a request can hold.
        room = len(body_for(model, TOOLS)) - len(body_for(model, SHORT))
        messages[-1]["content"] += (" See the invoice." * room)[:room]
    return json.dumps(body | {"response_format": shape}, ensure_ascii=False)


def load(
    proxy: Proxy, requests: int, prompt: str = SHORT, connections: int = CONNECTIONS, rate: int = 0
) -> Run:
    headers = {"Host": "127.0.0.1", "Content-Type": "application/json"} | proxy.headers
    command = [ROOT / "build" / "bench_load", proxy.port, "/v1/chat/completions"]
    command += [body_for(proxy.model, prompt), "asks for a refund", connections, requests, rate]
    command += [word for header in headers.items() for word in header]
    before = proxy.cpu_seconds()
    failed, seconds, p50, p99 = map(float, subprocess.check_output(list(map(str, command))).split())
    assert failed == 0, f"{failed:.0f} of {requests} requests failed"
    cpu = proxy.cpu_seconds() - before
    return Run(requests / seconds, cpu / requests * 1e6, p50 / 1000, p99 / 1000)


@contextmanager
def started(starter: Starter, upstream: str) -> Iterator[tuple[Proxy, Path]]:
    with tempfile.TemporaryDirectory() as folder, starter(upstream, Path(folder)) as proxy:
        yield proxy, Path(folder)


@contextmanager
def warm_contenders(
    starters: Starters, upstream: str, prompt: str
) -> Iterator[dict[str, tuple[Proxy, float]]]:
    """Each that can be had, with the requests a second that it sustains."""
    ready = {}
    with ExitStack() as stack:
        for name, starter in starters.items():
            try:
                proxy, _ = stack.enter_context(started(starter, upstream))
            except Unavailable as reason:
                print(f"{name} is left out. {reason}")
                continue
            speed = load(proxy, 4 * CONNECTIONS, prompt).per_second
            for _ in range(2):
                speed = load(proxy, int(speed * ROUND_SECONDS), prompt).per_second
            ready[name] = proxy, speed
        yield ready


def compare_cpu(contenders: dict[str, tuple[Proxy, float]], prompt: str) -> None:
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, (proxy, speed) in contenders.items():
            runs[name].append(load(proxy, int(speed * ROUND_SECONDS), prompt))
    cpu = {name: median(run.cpu_us for run in runs[name]) for name in runs}
    unit = "nginx" if "nginx" in cpu else "tenon"
    print(f"\n| {prompt} | CPU per request | Range | Times {unit}'s | Requests a second | Memory |")
    print("|---|---|---|---|---|---|")
    for name, (proxy, _) in contenders.items():
        speed = median(run.per_second for run in runs[name])
        least, *_, most = sorted(run.cpu_us for run in runs[name])
        times = f"{cpu[name]:,.0f} µs | {least:,.0f} to {most:,.0f} | {cpu[name] / cpu[unit]:.2f}"
        print(
            f"| {name} | {times} | {speed:,.0f} | {proxy.megabytes('VmHWM'):.0f} MB |", flush=True
        )


def compare_latency(contenders: dict[str, tuple[Proxy, float]], upstream: str) -> None:
    direct = Proxy(urlsplit(upstream).port or 0, os.getpid())
    print("\n| Added latency | Requests a second | p50 | p99 |\n|---|---|---|---|")
    for name, (proxy, speed) in contenders.items():
        rate = min(RATE, int(speed / 2))
        pairs = [
            [load(each, rate * ROUND_SECONDS, rate=rate) for each in (proxy, direct)]
            for _ in range(ROUNDS)
        ]
        p50 = median(through.p50_ms - without.p50_ms for through, without in pairs)
        p99 = median(through.p99_ms - without.p99_ms for through, without in pairs)
        print(f"| {name} | {rate:,} | {p50:.2f} ms | {p99:.2f} ms |", flush=True)


def hold_open(starters: Starters) -> None:
    print(
        f"\n| {OPEN_REQUESTS:,} open requests | CPU per request | Times its own at {CONNECTIONS} | Peak memory |"
    )
    print("|---|---|---|---|")
    for name, starter in starters.items():
        with loopback() as provider, started(starter, provider.url) as (proxy, _):
            few = median(load(proxy, 30_000).cpu_us for _ in range(3))
        with loopback(delay_ms=1000) as provider, started(starter, provider.url) as (proxy, _):
            many = median(
                load(proxy, 8 * OPEN_REQUESTS, connections=OPEN_REQUESTS).cpu_us for _ in range(3)
            )
            peak = proxy.megabytes("VmHWM")
        assert provider.most_connections >= OPEN_REQUESTS, provider.most_connections
        print(f"| {name} | {many:.0f} µs | {many / few:.2f} | {peak:.0f} MB |", flush=True)


def compare_tools() -> None:
    runs: dict[str, list[float]] = {AS_LARGE: [], TOOLS: []}
    with ExitStack() as stack:
        servers = {}
        for prompt, tool in ((AS_LARGE, None), (TOOLS, "tool_19")):
            provider = stack.enter_context(loopback(tool=tool))
            proxy, _ = stack.enter_context(started(proxies.tenon, provider.url))
            servers[prompt] = proxy, load(proxy, 16 * CONNECTIONS, prompt).per_second
        for _ in range(ROUNDS):
            for prompt, (proxy, speed) in servers.items():
                runs[prompt].append(load(proxy, int(speed * ROUND_SECONDS), prompt).cpu_us)
    size = len(body_for(proxy.model, TOOLS)) / 1000
    print(f"\n| A request of {size:.0f} KB | CPU per request | Range | Times one schema's |")
    print("|---|---|---|---|")
    for prompt, cpu in runs.items():
        ratio = median(cpu) / median(runs[AS_LARGE])
        figures = f"{median(cpu):,.0f} µs | {min(cpu):,.0f} to {max(cpu):,.0f} | {ratio:.2f}"
        print(f"| {prompt} | {figures} |", flush=True)


def compare_streams(starters: Starters) -> None:
    """The provider pauses between chunks as a model does, so that each arrives on its own."""
    print("\n| Streamed text | CPU per chunk | Range | Times nginx's |\n|---|---|---|---|")
    cpu = {}
    for name, starter in starters.items():
        try:
            with (
                streaming(CHUNKS, CHUNK_MS) as provider,
                started(starter, provider.url) as (proxy, _),
            ):
                load(proxy, 2, STREAMED, connections=2)
                streams = 4 if name in GATEWAYS else 32  # what a peer can keep up with
                runs = [
                    load(proxy, 2 * streams, STREAMED, connections=streams).cpu_us / CHUNKS
                    for _ in range(ROUNDS)
                ]
        except Unavailable as reason:
            print(f"{name} is left out. {reason}")
            continue
        cpu[name] = median(runs)
        ratio = f"{cpu[name] / cpu['nginx']:.2f}" if "nginx" in cpu else ""
        print(
            f"| {name} | {cpu[name]:,.1f} µs | {min(runs):,.1f} to {max(runs):,.1f} | {ratio} |",
            flush=True,
        )


def watch_memory() -> None:
    sizes = []
    with loopback() as provider, started(proxies.tenon, provider.url) as (proxy, folder):
        for _ in range(10):
            load(proxy, 100_000)
            sizes.append(f"{proxy.megabytes('VmRSS'):.1f}")
        time.sleep(1)  # rows are committed shortly after their responses
        with closing(sqlite3.connect(folder / "store.db")) as store:
            (logged,) = store.execute("SELECT count(*) FROM log WHERE status = 'ok'").fetchone()
    print(f"\nResident MB after each 100,000 requests: {', '.join(sizes)}. Logged: {logged:,}.")


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all of them")
    parser.add_argument(
        "--nginx-only", action="store_true", help="leave out Portkey and LiteLLM, and their set-up"
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="TENON", help="another build of tenon to measure as well"
    )
    return parser.parse_args()


def main() -> None:
    arguments = read_arguments()
    parts = arguments.part or PARTS
    starters: Starters = {"nginx": proxies.nginx, "tenon": proxies.tenon}
    if arguments.baseline:
        starters["baseline"] = partial(proxies.tenon, binary=arguments.baseline.resolve())
    everyone = starters if arguments.nginx_only else starters | GATEWAYS
    build = ["cmake", "--build", str(ROOT / "build"), "--target", "bench_load"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4 * OPEN_REQUESTS, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    os.sched_setaffinity(0, CORES[1:] or CORES)  # the load and the provider inherit this
    if {"cpu", "latency"} & set(parts):
        with loopback() as provider, warm_contenders(everyone, provider.url, SHORT) as contenders:
            if "cpu" in parts:
                compare_cpu(contenders, SHORT)
            if "latency" in parts:
                compare_latency(contenders, provider.url)
    if "cpu" in parts:
        with loopback() as provider, warm_contenders(everyone, provider.url, LONG) as contenders:
            compare_cpu(contenders, LONG)
    if "open" in parts:
        hold_open(starters)
    if "memory" in parts:
        watch_memory()
    if "tools" in parts:
        compare_tools()
    if "stream" in parts:
        compare_streams({name: everyone[name] for name in everyone if name != "Portkey"})


if __name__ == "__main__":
    main()
