"""A running `tenon serve`, and plain HTTP requests to it."""

import re
import socket
import time
import uuid
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection

from .cli import KEY
from .exact import dumps, loads, to_bytes

MODEL = "openai/gpt-4.1"
SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["city", "size"],
    "properties": {
        "city": {"type": "string", "minLength": 1, "maxLength": 20},
        "size": {"type": "string", "enum": ["small", "large"]},
    },
}
PARIS = {"city": "Paris", "size": "large"}
WRONG = {"city": "Paris", "size": "vast"}


def contract(name="place", policy=None, **more):
    """An ungated contract of SCHEMA."""
    policy = {"qualified_only": False, "retries": 0} | (policy or {})
    return {
        "name": name,
        "version": "1",
        "schema": SCHEMA,
        "models": [MODEL],
        "policy": policy,
    } | more


def chat_body(model=MODEL, schema=SCHEMA, text="She flew to Paris.", **more):
    body = {"model": model, "messages": [{"role": "user", "content": text}]}
    if schema is not None:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": schema},
        }
    return body | more


def eventually(check, timeout=30):
    """Wait until `check` gives something true, and give that."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def add_key(tenon, tenant, *grants):
    return tenon("keys", "add", tenant, *grants, expect=0).stdout.strip()


@dataclass
class Response:
    status: int
    headers: Message
    text: str

    def json(self):
        return loads(self.text)

    @property
    def error(self):
        return self.json()["error"]

    @property
    def refusal(self):
        return self.status, self.error["code"]

    @property
    def answer(self):
        """The content of a chat completion."""
        assert self.status == 200, self.text
        return loads(self.json()["choices"][0]["message"]["content"])

    def events(self):
        assert self.headers["Content-Type"] == "text/event-stream", self.text
        lines = re.findall(r"^data: (.*)$", self.text, re.MULTILINE)
        return [line if line == "[DONE]" else loads(line) for line in lines]


class Gateway:
    """`contracts` are saved in its folder of contracts. With `command="ui"` it is `tenon ui`."""

    def __init__(self, tenon, *flags, contracts=(), env=None, command="serve"):
        self._tenon = tenon
        self.folder = tenon.home / "contracts"
        self.folder.mkdir(exist_ok=True)
        for number, content in enumerate(contracts):
            tenon.write(f"contracts/{number}.json", content)
        self._log = tenon.home / f"gateway-{uuid.uuid4().hex}.log"
        with self._log.open("wb") as log:
            served = ["--contracts", self.folder] if command == "serve" else []
            args = [command, "--listen", "127.0.0.1:0", *served, *flags]
            self.process = tenon.start(*args, env=env, stderr=log)
        self.port = int(self.wait_for(r"listening on http://127\.0\.0\.1:(\d+)")[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, pattern):
        def found():
            running = self.process.poll() is None
            match = re.search(pattern, self.log)
            assert match or running, self.log
            return match

        return eventually(found)

    def open(self, path, body=None, key=None, headers=None, method=None):
        """Send a request, and give the connection."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
        content = None if body is None else to_bytes(body)
        connection.request(method or ("GET" if body is None else "POST"), path, content, headers)
        return connection

    @staticmethod
    def read(connection):
        with closing(connection):
            response = connection.getresponse()
            text = response.read().decode()
        assert KEY not in text
        return Response(response.status, response.headers, text)

    def __call__(self, *args, **options):
        return self.read(self.open(*args, **options))

    def chat(self, *args, key=None, headers=None, **more):
        return self("/v1/chat/completions", chat_body(*args, **more), key, headers)

    def run(self, name="place", key=None, **body):
        return self(f"/v1/contracts/{name}/run", dumps({"input": "To Paris."} | body), key)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def metric(self, name, key=None):
        """The sum of the series that start with `name`."""
        lines = self("/metrics", key=key).text.splitlines()
        return sum(float(line.rsplit(" ", 1)[1]) for line in lines if line.startswith(name))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait(self):
        assert self.process.wait(60) == 0 and KEY not in self.log, self.log

    def close(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.wait()
