"""`tenon run` as a user meets it: input, output, the choice of model, and mistakes."""

import base64
import os
import pty
from contextlib import suppress

import pytest

from support import ROOT, Answer, Raw
from support.asker import LAMP, LIT, MODEL, codes

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))
PDF = b"%PDF-1.4\n" + bytes(range(40))


def user_turns(request):
    return [turn["content"] for turn in request.body["messages"] if turn["role"] == "user"]


def assert_refused(done, *words):
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("\n") == 1, done.stderr
    for word in words:
        assert word in done.stderr


def test_stdout_is_the_value_alone(ask):
    done = ask.run(LIT)
    assert (done.returncode, done.stdout, done.stderr) == (0, '{"state":"on","watts":60}\n', "")


def test_a_failure_prints_no_value_and_says_why(ask):
    done = ask.run({"state": "dim", "watts": 900})
    assert (done.returncode, done.stdout) == (1, "")
    assert "/state" in done.stderr
    assert "/watts" in done.stderr


@pytest.mark.parametrize("last", [LIT, Raw("", 404)])
def test_the_cause_of_a_fallback_is_told(ask, last):
    done = ask.run(Raw("", 401), last, models=["openai/first", "openai/second"])
    assert "fell back after provider_error from openai/first: the API key" in done.stderr


def test_verbose_shows_each_attempt(ask):
    done = ask.run("no", LIT, flags=["--verbose"])
    assert done.json() == LIT
    assert "attempt 1 (first)" in done.stderr
    assert "malformed_json" in done.stderr
    assert "attempt 2 (repair)" in done.stderr


def test_a_terminal_shows_a_spinner_and_clears_it(ask):
    ask.provider.reply(Answer(LIT, delay=0.5))
    screen, terminal = pty.openpty()
    process = ask.tenon.start(*ask.arguments(flags=["--text", "On?"]), stderr=terminal)
    os.close(terminal)
    assert ask.tenon.wait(process).json() == LIT
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while chunk := reader.read(4096):
            shown += chunk
    assert b"waiting for the model" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_every_way_to_give_the_input_sends_the_same_request(ask):
    saved = ask.tenon.write("input.txt", "\ufeffIs it\r\non?".encode())
    ask.run(LIT, stdin="Is it\non?")
    ask.run(LIT, stdin="", flags=["--text", "Is it\non?"])
    ask.run(LIT, stdin="", flags=[saved])
    assert len({request.content for request in ask.provider.requests}) == 1
    assert [user_turns(request) for request in ask.provider.requests] == [["Is it\non?"]] * 3


def test_variables_examples_and_parameters_reach_the_model(ask):
    ask(
        LIT,
        stdin="{{vars.room}}",
        instructions="Watch the lamp.",
        prompt="{{vars.room}}: {{input}}",
        examples=[{"input": "Dark?", "vars": {"room": "Hall"}, "output": LIT}],
        params={"temperature": 0, "seed": 1},
        flags=["--var", "room=Attic", "--param", "seed=7"],
    )
    (request,) = ask.provider.requests
    assert "Watch the lamp." in request.body["messages"][0]["content"]
    assert user_turns(request) == ["Hall: Dark?", "Attic: {{vars.room}}"]
    assert (request.body["temperature"], request.body["seed"]) == (0, 7)
    assert "top_p" not in request.body


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"stdin": " \r\n"}, ["input is empty"]),
        ({"stdin": "caf\xe9".encode("cp1252")}, ["UTF-8"]),
        ({"stdin": "On?".encode("utf-16")}, ["UTF-16"]),
        ({"flags": ["missing.txt"]}, ["missing.txt"]),
        ({"models": ["antropic/x"]}, ["antropic", "anthropic"]),
        ({"models": ["gpt-4.1"]}, ["gpt-4.1", "/"]),
        ({"models": ["openai/a", "gemini/b"]}, ["one base URL"]),
        ({"models": ["anthropic/claude-haiku-5-5"], "mode": "json"}, ["json", "mode"]),
        ({"prompt": "{{vars.room}} {{input}}"}, ["room"]),
        ({"instrutions": "x"}, ["contract.json:1:", "instructions"]),
        ({"schema": {}}, ["asserts nothing"]),
        ({"flags": ["--repair", "3"]}, ["repair", "2"]),
        ({"flags": ["--param", "temprature=0"]}, ["temperature"]),
        ({"flags": ["--attach", "contract.json"]}, ["cannot be attached"]),
    ],
)
def test_a_mistake_gets_one_line_and_no_call(ask, settings, words):
    assert_refused(ask.run(LIT, **settings), *words)
    assert ask.provider.requests == []


def test_a_missing_key_names_its_variable(ask):
    ask.tenon.drop_keys()
    assert_refused(ask.run(LIT, models=["openai/gpt-4.1"]), "OPENAI_API_KEY")


def test_a_fallback_model_without_a_key_is_skipped(tenon, provider):
    models = ["anthropic/claude-haiku-5-5", "openai/gpt-4.1"]
    contract = tenon.write("lamp.json", {"schema": LAMP, "models": models})
    env = {"ANTHROPIC_API_KEY": None, "OPENAI_BASE_URL": provider.reply(LIT).url}
    done = tenon("run", contract, stdin="On?", env=env, expect=0)
    assert "ANTHROPIC_API_KEY" in done.stderr


class TestWithNoModelNamed:
    @pytest.fixture
    def run(self, tenon, provider):
        tenon.drop_keys()
        provider.reply(LIT)
        contract = tenon.write("lamp.json", LAMP)
        return lambda **env: tenon("run", contract, "--json", stdin="On?", env=env)

    def test_tenon_model_comes_first(self, run, provider):
        done = run(TENON_MODEL=MODEL, OPENAI_COMPATIBLE_BASE_URL=provider.url, GEMINI_API_KEY="k")
        assert (done.json()["provider"], done.stderr) == ("openai-compatible", "")

    def test_a_key_picks_its_providers_default(self, run, provider):
        done = run(GEMINI_API_KEY="gemini-key", GOOGLE_GEMINI_BASE_URL=provider.url)
        assert f"gemini/{done.json()['model']}" in done.stderr
        assert "GEMINI_API_KEY" in done.stderr

    def test_a_running_ollama_offers_what_it_has(self, run, provider):
        provider.routes["/api/tags"] = Raw({"models": [{"name": "tiny:1b", "model": "tiny:1b"}]})
        done = run(OLLAMA_HOST=provider.url)
        assert done.json()["model"] == "tiny:1b"
        assert "ollama/tiny:1b" in done.stderr

    def test_with_nothing_found_it_says_what_to_do(self, run):
        assert_refused(run(), "--model", "Ollama", "OPENAI_API_KEY")


@pytest.mark.parametrize("content", [PNG, PDF], ids=["image", "pdf"])
@pytest.mark.parametrize("flags", [["--attach", "scan"], ["scan"]], ids=["attached", "as input"])
def test_an_attachment_is_known_by_its_bytes(ask, content, flags):
    ask.tenon.write("scan", content)
    assert ask(LIT, models=["openai/gpt-4.1"], flags=flags)["status"] == "ok"
    assert base64.b64encode(content) in ask.provider.requests[0].content


def test_a_model_that_cannot_take_an_attachment_is_never_asked_without_it(ask):
    flags = ["--attach", ask.tenon.write("scan.pdf", PDF)]
    assert_refused(ask.run(LIT, models=["ollama/test"], flags=flags), "scan.pdf")
    assert ask.provider.requests == []


def test_a_local_model_without_vision_is_skipped(ask):
    def show(request):
        sees = ["vision"] if request.body["model"] == "seeing" else []
        return Raw({"capabilities": ["completion", *sees]})

    ask.provider.routes["/api/show"] = show
    flags = ["--attach", ask.tenon.write("scan.png", PNG)]
    result = ask(LIT, models=["ollama/blind", "ollama/seeing"], flags=flags)
    assert (result["model"], codes(result["warnings"])) == ("seeing", ["model_skipped"])
    assert len(ask.provider.requests) == 1


def test_the_c_example_runs(tenon, provider):
    tenon.binary = tenon.binary.parent / "examples" / "triage"
    tenon.env["OPENAI_BASE_URL"] = provider.url
    ticket = {"summary": "Down.", "category": "technical", "priority": "urgent"}
    arguments = [ROOT / "examples" / "triage.yaml", "openai/gpt-4.1", "It is down."]
    provider.reply(*(ticket | {"requires_human_review": flag} for flag in (False, True)))
    assert tenon(*arguments, expect=0).json()["requires_human_review"]
    provider.reply("no")
    assert '"status":"invalid"' in tenon(*arguments, expect=1).stderr
