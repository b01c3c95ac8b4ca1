"""Starts tenon's gateway and its peers, each with one worker on one core, in front of a provider."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from local_tools import Command, Unavailable, node_packages, venv_python
from loopback import ROOT

MODEL = "gpt-4o-mini"
PROVIDER_KEY = "sk-bench-only-but-as-long-as-a-real-key"  # tenon looks for it in each answer
CORES = sorted(os.sched_getaffinity(0))


@dataclass
class Proxy:
    port: int
    pid: int = 0
    model: str = MODEL
    headers: dict[str, str] = field(default_factory=dict)

    def cpu_seconds(self) -> float:
        """Of all its threads, in user and kernel mode."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, measure: str) -> float:
        """VmRSS or VmHWM."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{measure}:")[1].split()[0]) * 1024 / 1e6


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return int(holder.getsockname()[1])


def environment(folder: Path) -> dict[str, str]:
    return {"HOME": str(folder), "PATH": os.environ["PATH"], "NO_PROXY": "127.0.0.1"}


@contextmanager
def running(
    proxy: Proxy, command: Command, folder: Path, env: Mapping[str, str]
) -> Iterator[Proxy]:
    log = folder / "output.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["taskset", "--cpu-list", str(CORES[0]), *command],
            cwd=folder,
            env=environment(folder) | dict(env),
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 300
        while not is_listening(proxy.port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"It did not start: {log.read_text()[-500:]}")
            time.sleep(0.1)
        proxy.pid = process.pid
        yield proxy
    finally:
        process.terminate()
        process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def tenon(upstream: str, folder: Path, binary: Path = ROOT / "build" / "tenon") -> Iterator[Proxy]:
    """With a tenant's key, and logging each request to SQLite."""
    env = {
        "OPENAI_API_KEY": PROVIDER_KEY,
        "OPENAI_BASE_URL": upstream,
        "TENON_STORE": str(folder / "store.db"),
    }
    add: Command = [binary, "keys", "add", "bench", "--model", "*", "--json"]
    key = json.loads(subprocess.check_output(add, env=environment(folder) | env))["key"]
    proxy = Proxy(free_port(), model=f"openai/{MODEL}", headers={"Authorization": f"Bearer {key}"})
    with running(
        proxy, [binary, "serve", "--listen", str(proxy.port), "--workers", "1"], folder, env
    ):
        yield proxy


@contextmanager
def nginx(upstream: str, folder: Path) -> Iterator[Proxy]:
    """A plain proxy that keeps its connections alive and its bodies in memory, and logs nothing."""
    binary = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not binary:
        raise Unavailable("nginx is not installed.")
    proxy = Proxy(free_port())
    temporary = "".join(
        f"{kind}_temp_path {kind}; "
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid;
        events {{ worker_connections 16384; }}
        http {{
            access_log off; keepalive_requests 10000000; {temporary}
            client_body_buffer_size 256k;
            upstream provider {{
                server {urlsplit(upstream).netloc}; keepalive 8192; keepalive_requests 10000000;
            }}
            server {{
                listen 127.0.0.1:{proxy.port} backlog=8192;
                location / {{
                    proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection "";
                }}
            }}
        }}""")
    with running(proxy, [binary, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder, {}):
        yield proxy


@contextmanager
def litellm(upstream: str, folder: Path) -> Iterator[Proxy]:
    """With no database, telemetry, remote look-up or validation."""
    python = venv_python("litellm", [ROOT / "bench" / "gateway-litellm.txt"])
    key = "sk-bench-master-key-of-a-loopback-proxy"
    params = {"model": f"openai/{MODEL}", "api_base": upstream, "api_key": PROVIDER_KEY}
    config = {
        "model_list": [{"model_name": MODEL, "litellm_params": params}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": key},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    proxy = Proxy(free_port(), headers={"Authorization": f"Bearer {key}"})
    local = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES")
    env = {f"LITELLM_LOCAL_{name}": "True" for name in local} | {
        "LITELLM_MODE": "PRODUCTION",
        "LITELLM_LOG": "ERROR",
        # It ends a stream that repeats a chunk 100 times, as the benchmark's provider does.
        "REPEATED_STREAMING_CHUNK_LIMIT": "100000",
    }
    address = ["--host", "127.0.0.1", "--port", str(proxy.port)]
    with running(
        proxy, [python.parent / "litellm", "--config", "litellm.yaml", *address], folder, env
    ):
        yield proxy


@contextmanager
def portkey(upstream: str, folder: Path) -> Iterator[Proxy]:
    """Headless, so without its console and its log stream. It validates nothing."""
    own = ROOT / "bench" / "portkey"
    node, packages = node_packages("portkey", own / "package.json")
    server = packages / "node_modules" / "@portkey-ai" / "gateway" / "build" / "start-server.js"
    headers = {
        "Authorization": f"Bearer {PROVIDER_KEY}",
        "x-portkey-provider": "openai",
        "x-portkey-custom-host": upstream,
    }
    proxy = Proxy(free_port(), headers=headers)
    command: Command = [
        node,
        "--require",
        own / "loopback.cjs",
        server,
        f"--port={proxy.port}",
        "--headless",
    ]
    with running(proxy, command, folder, {"NODE_ENV": "production"}):
        yield proxy
