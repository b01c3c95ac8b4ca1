"""Follows docs/tutorial.md step by step, and compares each output with the one on the page.

After a change that alters an output, TENON_UPDATE_GOLDEN=1 writes the new one into the page.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, Answer, Raw, dumps
from support.cli import KEY, KEY_VARIABLES, URL_VARIABLES
from support.gateway import eventually

PAGE = ROOT / "docs/tutorial.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A command goes on after a backslash, or to the end of its here-document.
STEP = re.compile(
    r"^\$ ([^\n]*<<'EOF'\n.*?^EOF|(?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)",
    re.DOTALL | re.MULTILINE,
)
SHOWN_ADDRESSES = {"tenon serve": "127.0.0.1:8080", "tenon ui": "127.0.0.1:8081"}
SHOWN_HOME = "/home/you"
SHOWN_CASE = "52218e0f332980fb"
CASE_ID = r"\b[0-9a-f]{16}\b"
VARYING = {
    r"\d{4}-\d\d-\d\d([ T][\d:.]+Z?)?": "DATE",
    r"\b\d[\d.]* ?m?s\b": "DURATION",
    r" +": " ",  # a table's columns are as wide as the durations in them
}

# Words of an input, and the answer: summary, sentiment, topics, needs_reply and feature_request.
ANSWERS = {
    "when I log in": ("The app crashes at login.", "negative", ["crash", "login"], True, None),
    "slower": ("The app is slower since the update.", "negative", ["speed"], True, None),
    "dark mode": ("They like the app and want a dark mode.", "positive", [], False, "Dark mode"),
    "two minutes": ("Setup was quick.", "positive", ["setup"], False, None),
    "three times": ("Crashes lost their work.", "negative", ["crash"], True, None),
    "as a PDF": ("They ask about PDF export.", "neutral", ["export"], True, "PDF export"),
    "charged me twice": ("They were charged twice.", "negative", ["billing"], True, None),
    "Super application": ("They find the app fast.", "positive", ["speed"], False, None),
}
FIELDS = ("summary", "sentiment", "topics", "needs_reply", "feature_request")
GEMINI_MODEL = {
    "name": "models/gemini-3.5-flash-lite",
    "supportedGenerationMethods": ["generateContent"],
}
BASE_URLS = {
    "anthropic": ("ANTHROPIC_BASE_URL", ""),
    "openai": ("OPENAI_BASE_URL", "/v1"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", ""),
    "ollama": ("OLLAMA_HOST", ""),
}


def model(request):
    """Stands in for a model: it knows each input of the tutorial, and keeps to the token cap."""
    turns = request.body.get("messages") or request.body.get("contents")
    text = request.content.decode()
    if not turns:
        return Raw({"error": {"message": "messages is empty"}}, 400)
    if cap := re.search(r'"(?:max\w+[tT]okens|num_predict)": ?([15])\b', text):
        return Answer('{"summary":"The app'[: 4 * int(cap[1])], "length", output_tokens=int(cap[1]))
    values = next(values for words, values in ANSWERS.items() if words in text)
    answer = {name: value for name, value in zip(FIELDS, values, strict=True) if name in text}
    if "slower" in dumps(turns[-1]):
        answer["needs_reply"] = False  # it breaks the rule until it is asked for a repair
    return answer


def masked(output):
    for pattern, mask in VARYING.items():
        output = re.sub(pattern, mask, output)
    return output.strip()


class Reader:
    """Someone at a terminal. Variables and the working folder last from one command to the next."""

    def __init__(self, tenon):
        self.tenon = tenon
        self.env = tenon.env
        self.status = 0
        self.real = {SHOWN_HOME: str(tenon.home)}  # what stands for the page's ids and addresses
        self.server = None

    @property
    def contract(self):
        return Path(self.env["PWD"]) / "feedback.yaml"

    def type(self, command):
        """Give the output, in the page's terms."""
        for shown, real in self.real.items():
            command = command.replace(shown, real)
        address = SHOWN_ADDRESSES.get(" ".join(command.split()[:2]))
        output = self._serve(command, address) if address else self._run(command)
        if case := re.search(CASE_ID, output):
            self.real.setdefault(SHOWN_CASE, case[0])
        for shown, real in self.real.items():
            output = output.replace(real, shown)
        return output if output.endswith("\n") or not output else output + "\n"

    def edit(self, diff):
        lines = diff.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        text = self.contract.read_text()
        assert text.count(old) == 1, diff
        self.contract.write_text(text.replace(old, new))

    def _run(self, command):
        saved = self.tenon.home / "environment"
        script = f"trap 'env -0 > {saved}' EXIT\n(exit {self.status})\n{command}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.env["PWD"],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        self.env = dict(entry.split("=", 1) for entry in saved.read_text().split("\0") if entry)
        self.status = done.returncode
        return done.stdout

    def _serve(self, command, shown):
        if self.server:
            self.stop_server()
            self.real = {k: v for k, v in self.real.items() if k not in SHOWN_ADDRESSES.values()}
        log = self.tenon.home / "serve.log"
        arguments = [*shlex.split(command)[1:], "--listen", "127.0.0.1:0"]
        with log.open("wb") as file:
            options = {"cwd": self.env["PWD"], "env": self.env, "stdout": file, "stderr": file}
            self.server = self.tenon.start(*arguments, **options)
        eventually(
            lambda: re.search("tenon: .*(/ui|Ctrl-C)\n", log.read_text()) or self.server.poll()
        )
        assert self.server.poll() is None, log.read_text()
        self.real[shown] = re.search(r"127\.0\.0\.1:\d+", log.read_text())[0]
        return log.read_text()

    def stop_server(self):
        self.server.terminate()
        assert self.tenon.wait(self.server).returncode == 0


@pytest.fixture
def reader(tenon, provider):
    """In a checkout that has been built, with no key and every model on loopback."""
    provider.reply(model)
    names = ["claude-haiku-5-5", "gpt-6-luna"]
    provider.routes["/v1/models"] = Raw({"data": [{"id": name} for name in names]})
    provider.routes["/v1beta/models"] = Raw({"models": [GEMINI_MODEL]})
    provider.routes["/api/tags"] = Raw({"models": [{"name": "qwen2.5:1.5b"}]})
    for name in [*KEY_VARIABLES, *URL_VARIABLES, "TENON_STORE"]:
        if not name.lower().endswith("proxy"):
            del tenon.env[name]
    checkout = tenon.home / "tenon"
    (checkout / "build").mkdir(parents=True)
    (checkout / "build/tenon").symlink_to(tenon.binary)
    tenon.env["PWD"] = str(checkout)
    tenon.env["PATH"] = f"{Path(sys.executable).parent}:{tenon.env['PATH']}"
    return Reader(tenon)


def choose_model(reader, provider, name):
    """Type the `export` commands in that provider's row of the page's table."""
    (row,) = re.findall(rf"^\|.*TENON_MODEL={name}/.*", PAGE.read_text(), re.MULTILINE)
    variable, path = BASE_URLS[name]
    reader.env[variable] = provider.url + path
    for command in re.findall(r"`(export .*?)`", row):
        reader.type(command.replace("...", KEY))


def follow(reader):
    """Do what each block says. Give each command's match, its block's offset and its output."""
    for block in BLOCK.finditer(PAGE.read_text()):
        language, text = block.groups()
        if language == "yaml":
            assert text in reader.contract.read_text()
        elif language == "diff":
            reader.edit(text)
        else:
            assert language == "console", "this test cannot follow such a block"
            steps = list(STEP.finditer(text))
            assert "".join(step[0] for step in steps) == text
            for step, following in zip(steps, [*steps[1:], None], strict=True):
                output = reader.type(step[1])
                shows_status = following and following[1] == "echo $?"
                assert shows_status or reader.status == 0, f"{step[1]}\n{output}"
                assert KEY not in output
                yield step, block.start(2), output
    reader.stop_server()


def test_each_step_prints_what_the_page_shows(reader, provider):
    choose_model(reader, provider, "anthropic")
    results = list(follow(reader))
    assert len(results) > 15
    changed = [result for result in results if masked(result[0][2]) != masked(result[2])]
    if os.environ.get("TENON_UPDATE_GOLDEN"):
        page = PAGE.read_text()
        for step, offset, output in reversed(changed):
            page = page[: offset + step.start(2)] + output + page[offset + step.end(2) :]
        PAGE.write_text(page)
        return
    for step, _, output in changed:
        assert masked(output) == masked(step[2]), step[1]


@pytest.mark.parametrize("name", ["openai", "gemini", "ollama"])
def test_the_other_providers_give_the_same_answers_and_exit_codes(reader, provider, name):
    choose_model(reader, provider, name)
    answers = 0
    for step, _, output in follow(reader):
        for line in step[2].splitlines():
            if line.startswith('{"summary"') or line.isdigit():
                assert line in output.splitlines(), step[1]
                answers += 1
    assert answers > 4
