"""`tenon run` against a real Ollama and a real llama-server.

The model is tiny, so tests assert what a grammar forces and what tenon promises, never wisdom.
"""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
from jsonschema import ValidationError, validate

import tickets
from local_models import TEST_MODEL, serve_llama
from local_tools import Unavailable
from support import EXIT_CODES
from support.asker import codes

SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["city", "size"],
    "properties": {
        "city": {"type": "string", "minLength": 1, "maxLength": 20},
        "size": {"enum": ["small", "large"]},
    },
}
CONTRACT = {
    "name": "place",
    "instructions": "Name the city in the text, and say whether it is small or large.",
    "examples": [
        {"input": "I live in Tokyo.", "output": {"city": "Tokyo", "size": "large"}},
        {"input": "We drove to Wells.", "output": {"city": "Wells", "size": "small"}},
    ],
    "schema": SCHEMA,
    "params": {"temperature": 0},
    "policy": {"max_output_tokens": 60, "retries": 0},
}
# The provider's name in tenon, the fixture that serves it, and the path of its base URL.
ROUTES = {
    "ollama": ("ollama", ""),
    "openai-compatible": ("ollama", "/v1"),
    "llamacpp": ("llama_server", "/v1"),
}
every_route = pytest.mark.parametrize("route", ROUTES)
pytestmark = pytest.mark.real_model


@pytest.fixture
def ask(tenon, request):
    """Run the contract by a route; gives the result, after any events that came before it."""

    def run(route, *flags, text="She flew to Paris.", model=None):
        fixture, path = ROUTES[route]
        server = request.getfixturevalue(fixture)
        target = ["--model", f"{route}/{model or server.model}", "--base-url", server.url + path]
        contract = tenon.write("place.json", CONTRACT)
        done = tenon("run", contract, "--json", *target, *flags, stdin=text, timeout=240)
        *events, result = done.lines() if "--stream" in flags else [done.json()]
        assert done.returncode == EXIT_CODES[result["status"]]
        if result["status"] == "ok":
            validate(result["parsed_output"], SCHEMA)
        else:
            assert result["parsed_output"] is None
        return result | {"events": events}

    return run


@every_route
def test_schema_mode_gives_a_valid_answer_in_one_call(ask, route):
    result = ask(route, "--mode", "schema")
    assert (result["status"], result["mode"], len(result["attempts"])) == ("ok", "schema", 1)
    assert result["usage"]["input_tokens"] > result["usage"]["output_tokens"] > 0


def test_auto_takes_schema_mode_on_ollama(ask):
    result = ask("ollama")
    assert (result["status"], result["mode"]) == ("ok", "schema")


def is_valid_json(text):
    try:
        validate(json.loads(text), SCHEMA)
    except (ValueError, ValidationError):
        return False
    return True


@pytest.mark.parametrize("mode", ["json", "prompt"])
def test_a_mode_that_enforces_no_schema_still_gets_an_honest_verdict(ask, mode):
    result = ask("ollama", "--mode", mode)
    assert result["mode"] == mode
    assert result["text"]
    if result["finish_reason"] == "length":
        assert result["status"] == "truncated"
    elif is_valid_json(result["text"]):
        assert (result["status"], result["parsed_output"]) == ("ok", json.loads(result["text"]))
    elif result["status"] == "ok":  # only by a recovery that it reports, which invents nothing
        assert result["recoveries"]
        assert all(
            word.lower() in result["text"].lower() for word in result["parsed_output"].values()
        )
    else:
        assert result["status"] == "invalid"
    assert bool(result["errors"]) == (result["status"] != "ok")


@every_route
def test_a_stream_gives_each_member_and_then_the_result(ask, route):
    result = ask(route, "--mode", "schema", "--stream")
    assert (result["event"], result["status"]) == ("result", "ok")
    assert result["events"] == [
        {"event": "value", "path": f"/{key}", "value": value}
        for key, value in result["parsed_output"].items()
    ]


@every_route
def test_the_token_limit_gives_truncated_and_no_repair(ask, route):
    result = ask(route, "--mode", "schema", "--max-output-tokens", "3")
    assert (result["status"], len(result["attempts"])) == ("truncated", 1)


@pytest.mark.parametrize("route", ["ollama", "llamacpp"])
def test_a_prompt_past_the_context_is_an_error_and_never_cut(ask, route):
    result = ask(route, text="Paris is big. " * 4000)  # the model holds 8192 tokens
    assert result["status"] == "provider_error"
    assert "context" in result["errors"][0]["message"]
    assert not result["text"]


def test_ollama_never_drops_the_examples_to_make_room(ask):
    """The last turn fits the context by itself, which is when the server drops older ones."""
    whole = ask("ollama", "--max-output-tokens", "1", text="Paris. " * 20)["usage"]["input_tokens"]
    result = ask("ollama", "--param", f"num_ctx={whole - 10}", text="Paris. " * 20)
    assert codes(result["errors"]) == ["context_length_exceeded"]


def test_ollama_loads_the_model_with_a_context_that_fits(ask, ollama):
    assert ask("ollama", "--max-output-tokens", "4096")["status"] == "ok"
    with closing(HTTPConnection(ollama.url.removeprefix("http://"))) as connection:
        connection.request("GET", "/api/ps")
        assert json.load(connection.getresponse())["models"][0]["context_length"] == 8192


def test_ollama_turns_down_a_tool_that_its_model_cannot_call(ask):
    assert codes(ask("ollama", "--mode", "tool")["errors"]) == ["schema_rejected"]


def test_an_image_is_not_sent_to_a_model_without_vision(tenon, ollama):
    image = tenon.write("a.png", b"\x89PNG\r\n\x1a\n" + bytes(64))
    target = ["--model", f"ollama/{ollama.model}", "--base-url", ollama.url, "--attach", image]
    done = tenon("run", tenon.write("place.json", CONTRACT), *target, stdin="Where?", expect=2)
    assert "cannot take images" in done.stderr


def test_a_model_that_ollama_lacks_is_named(ask):
    result = ask("ollama", model="absent:1b")
    assert result["status"] == "provider_error"
    assert "`ollama pull absent:1b`" in result["errors"][0]["message"]


def test_a_batch_runs_on_ollama_and_resumes(tenon, ollama):
    rows = tenon.write("rows.csv", "id;input\r\na;She flew to Paris.\r\nb;\r\nc;Rome, at last.\r\n")
    target = ["--model", f"ollama/{ollama.model}", "--base-url", ollama.url, "--json"]
    command = ["batch", tenon.write("place.json", CONTRACT), rows, "-o", "out.jsonl", *target]
    assert tenon(*command, expect=1, timeout=240).json()["models"][0]["calls"] == 2
    assert tenon(*command, expect=1).json()["resumed"] == 3
    lines = [json.loads(line) for line in (tenon.home / "out.jsonl").read_text().splitlines()]
    assert [line["status"] for line in lines] == ["ok", "bad_row", "ok"]
    for line in lines[::2]:
        validate(line["parsed_output"], SCHEMA)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("route", tickets.ROUTES)
def test_jsonschema_agrees_with_every_ok_on_thirty_tickets(ollama, route):
    counts = tickets.tally(ollama, route)
    assert (counts["rejected"], counts["provider_error"]) == (0, 0)
    assert counts["ok"] > len(tickets.TICKETS) / 2, counts


# The model's own template has no tools, so the server would drop them.
TOOL_TEMPLATE = """\
{% if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def test_a_conversation_leads_to_a_valid_tool_call(tenon):
    """The model was not taught to call tools, so the earlier turns show it how."""
    messages = []
    for city in ("Tokyo", "Lima", "Oslo"):
        call = {"id": city, "name": "locate", "arguments": {"city": city, "size": "large"}}
        messages += [
            {"role": "user", "content": f"Locate {city}."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": city, "content": "Found."},
        ]
    chat = tenon.write("chat.json", [*messages, {"role": "user", "content": "Locate Paris."}])
    tools = [{"name": "locate", "parameters": SCHEMA}]
    settings = {key: CONTRACT[key] for key in ("params", "policy")}
    contract = tenon.write("agent.json", settings | {"tools": tools})
    flags = ["--messages", chat, "--tool-choice", "locate", "--single-tool-call", "--json"]
    template = tenon.write("tools.jinja", TOOL_TEMPLATE)
    try:
        with serve_llama(TEST_MODEL, "--chat-template-file", template) as server:
            target = ["--model", f"llamacpp/{server.model}", "--base-url", server.url + "/v1"]
            result = tenon("run", contract, *target, *flags, timeout=240).json()
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert (result["status"], result["recoveries"]) == ("ok", []), result["raw_response"]
    (call,) = result["tool_calls"]
    assert call["name"] == "locate"
    validate(call["arguments"], SCHEMA)
