"""`tenon review` in a scratch git repository, against a scripted provider."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress

CLEAN = {"findings": []}
WARNING = "warning: LLM produced malformed JSON; falling back to plain-text view.\n"


def finding(**changes):
    """A finding on the line that `Reviewer.stage_sample` adds."""
    return {
        "severity": "high",
        "file": "app.py",
        "line": 2,
        "title": "The divisor can be zero.",
        "description": "An empty list raises.",
        "suggestion": "Return early.",
    } | changes


def found(*findings):
    return {"findings": list(findings)}


def new_file(path, *lines):
    """The patch that creates a file."""
    body = "".join(f"+{line}\n" for line in lines)
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n{body}"


class Reviewer:
    def __init__(self, tenon, provider):
        self.tenon = tenon
        self.provider = provider.reply(CLEAN)
        self.root = tenon.home / "repo"
        self.target = ["--model", "openai/gpt-4.1", "--base-url", provider.url]
        tenon.env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(tenon.home.parent)}
        tenon.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.root.mkdir()
        self.git("init", "--initial-branch=main", "--template=")

    def git(self, *args):
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=self.tenon.env, check=True, capture_output=True
        )
        return done.stdout

    def write(self, name, content):
        return self.tenon.write(f"repo/{name}", content)

    def stage(self, files):
        for name, content in files.items():
            self.write(name, content)
        self.git("add", "--all")

    def commit(self, files):
        self.stage(files)
        self.git("commit", "--message", "Change it")

    def stage_sample(self):
        self.stage({"app.py": "def mean(xs):\n    return sum(xs) / len(xs)\n"})
        return self

    def __call__(self, *flags, expect=0, **options):
        options.setdefault("cwd", self.root)
        return self.tenon("review", *self.target, *flags, expect=expect, **options)

    def patch(self, text, *flags, **options):
        return self("--patch", "-", *flags, stdin=text, **options)

    def on_terminal(self, *flags, columns=80, typed=""):
        """Run with a terminal on all three streams; give the exit code and what it showed."""
        outer, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = {"stdin": inner, "stdout": inner, "stderr": inner}
        process = self.tenon.start("review", *self.target, *flags, cwd=self.root, **streams)
        os.close(inner)
        os.write(outer, typed.encode())
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while piece := os.read(outer, 65536):
                shown += piece
        os.close(outer)
        return self.tenon.wait(process).returncode, shown.decode().replace("\r\n", "\n")

    def message(self, role, call=-1):
        messages = self.provider.requests[call].body["messages"]
        return next(message["content"] for message in messages if message["role"] == role)

    @property
    def prompt(self):
        """The diff as the latest call showed it."""
        return self.message("user").partition("```diff\n")[2].removesuffix("```")

    @property
    def files_sent(self):
        return [line[6:] for line in self.prompt.splitlines() if line.startswith("File: ")]
