"""The Python package of the release build, in this process or another, cut off as the binary is."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from functools import partial
from unittest import mock

from .cli import ROOT

PACKAGE_FOLDER = ROOT / "build" / "python"


class Binding:
    """`run`, `stream`, `batch` and their async forms, aimed at `provider`."""

    def __init__(self, client, tenon, provider):
        self.client = client
        self.target = {"model": "openai/gpt-4.1", "base_url": provider.url}
        for name in ("run", "stream", "batch", "arun", "astream", "abatch"):
            setattr(self, name, partial(getattr(client, name), **self.target))
        self._tenon = tenon
        self._env = tenon.env | {
            "PYTHONPATH": str(PACKAGE_FOLDER),
            "TENON_MODEL": self.target["model"],
            "OPENAI_BASE_URL": provider.url,
        }

    def start(self, *args, **env):
        """Start Python, where tenon's default model is `provider`."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self._tenon.home, "env": self._env | env}
        process = subprocess.Popen([sys.executable, *args], **pipes, **options)
        self._tenon._started.append(process)
        return process

    def script(self, source, **env):
        """Run a program that must succeed in silence, and give its output."""
        path = self._tenon.write("program.py", textwrap.dedent(source))
        done = self._tenon.wait(self.start(path, **env), timeout=120)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout


@contextmanager
def binding(tenon, provider):
    from tenon import Client

    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST_")}
    with mock.patch.dict(os.environ, tenon.env | kept, clear=True), Client() as client:
        yield Binding(client, tenon, provider)
