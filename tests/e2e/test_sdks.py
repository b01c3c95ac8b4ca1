"""tenon's requests against the vendors' own Python SDKs.

Each request holds an example, attachments, parameters and a repair turn. It must fit the SDK's
request type, and the SDK, given the same arguments, must send the same path, key and body.
The SDKs are imported where they are used, since each takes a second or more.
"""

import base64
import json
import os
import re

import pytest

from support import KEY, Answer
from support.asker import LIT, closed
from support.shapes import Member, misfits, misfits_in_record

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.4\n" + bytes(range(256))
SCHEMA = closed(
    required=["state", "watts"],
    state={"type": "string", "enum": ["on", "off"]},
    watts={"type": "integer", "maximum": 100},
)
CONTRACT = {
    "schema": SCHEMA,
    "instructions": "Read the lamp.",
    "examples": [{"input": "A dark lamp.", "output": {"state": "off", "watts": 0}}],
    "params": {"temperature": 0.5, "top_p": 0.5, "seed": 7, "reasoning_effort": "low"},
}


def drain(reply, streamed):
    if streamed:
        assert list(reply)


def openai_chat(url, body, streamed):
    from openai import OpenAI
    from openai.types.chat import CompletionCreateParams

    assert misfits(body, CompletionCreateParams) == []
    drain(OpenAI(base_url=url, api_key=KEY).chat.completions.create(**body), streamed)


def openai_responses(url, body, streamed):
    from openai import OpenAI
    from openai.types.responses import ResponseCreateParams

    assert misfits(body, ResponseCreateParams) == []
    drain(OpenAI(base_url=url, api_key=KEY).responses.create(**body), streamed)


def xai(url, body, streamed):
    openai_chat(f"{url}/v1", body, streamed)


def perplexity(url, body, streamed):
    from perplexity import Perplexity

    # This SDK refuses an unknown argument, and checks the others against its types.
    drain(Perplexity(base_url=url, api_key=KEY).chat.completions.create(**body), streamed)


def perplexity_agent(url, body, streamed):
    from perplexity import Perplexity

    drain(Perplexity(base_url=url, api_key=KEY).responses.create(**body), streamed)


def anthropic(url, body, streamed):
    from anthropic import Anthropic
    from anthropic.types import MessageCreateParams

    assert misfits(body, MessageCreateParams) == []
    drain(Anthropic(base_url=url, api_key=KEY).messages.create(**body), streamed)


def gemini(url, body, streamed):
    from google.genai import Client, types

    # These types refuse an unknown key, and warn of an unknown member of an enum.
    beside = {key: value for key, value in body.items() if key != "contents"}
    config = beside.pop("generationConfig") | beside
    # The SDK's default is v1, which lacks the "-latest" names of models.
    with Client(api_key=KEY, http_options={"base_url": url, "api_version": "v1beta"}) as client:
        call = client.models.generate_content_stream if streamed else client.models.generate_content
        reply = call(
            model="gemini-3.5-flash",
            contents=[types.Content.model_validate_json(json.dumps(c)) for c in body["contents"]],
            config=types.GenerateContentConfig.model_validate(config),
        )
        drain(reply, streamed)


def as_protobuf_reads(value):
    """Google's API takes a name in snake or camel case, and either alphabet of base64."""
    if isinstance(value, list):
        return [as_protobuf_reads(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub("_([a-z])", lambda match: match[1].upper(), key): (
            base64.urlsafe_b64decode(member) if key == "data" else as_protobuf_reads(member)
        )
        for key, member in value.items()
    }


def ollama(url, body, streamed):
    from ollama import Client, Options

    assert misfits(body["options"], Options) == []
    # The server has these two and the SDK lacks them; test_real_models.py shows what they do.
    assert (body.pop("truncate"), body.pop("shift")) == (False, False)
    drain(Client(url, headers={"Authorization": f"Bearer {KEY}"}).chat(**body), streamed)
    # What the SDK, like the server, leaves out of a tool's schema.
    for tool in body.setdefault("tools", []):
        tool["function"]["parameters"].pop("additionalProperties", None)
    for message in body["messages"]:
        if not message["content"]:
            del message["content"]


def cohere(url, body, streamed):
    from typing import get_type_hints

    from cohere import ClientV2
    from cohere.v2.raw_client import RawV2Client

    client = ClientV2(api_key=KEY, base_url=url)
    call = client.chat_stream if streamed else client.chat
    arguments = {key: value for key, value in body.items() if key != "stream"}
    members = {key: Member(hint, False) for key, hint in get_type_hints(RawV2Client.chat).items()}
    assert misfits_in_record(arguments, members, "") == []
    drain(call(**arguments), streamed)


def mistral(url, body, streamed):
    from mistralai.client import Mistral
    from mistralai.client.models import ChatCompletionRequest

    assert misfits(body, ChatCompletionRequest) == []
    with Mistral(api_key=KEY, server_url=url) as client:
        drain((client.chat.stream if streamed else client.chat.complete)(**body), streamed)
    # The defaults that the SDK spells out.
    body.setdefault("stream", False)
    for message in body["messages"]:
        if message["role"] == "assistant":
            message["prefix"] = False
        for call in message.get("tool_calls", []):
            call["index"] = 0


EVERY_MODE = ["schema", "tool", "json", "prompt"]
# The model, the SDK's sender, its modes, and what it can be shown.
VENDORS = [
    ("openai/gpt-4.1", openai_chat, EVERY_MODE, [PNG, PDF]),
    ("openai/gpt-6-luna", openai_chat, ["schema", "tool"], [PNG]),
    ("openai-responses/gpt-4.1", openai_responses, EVERY_MODE, [PNG, PDF]),
    ("openai-responses/gpt-6.2-astra", openai_responses, ["tool"], [PDF]),
    ("anthropic/claude-haiku-5-5", anthropic, ["schema", "tool", "prompt"], [PNG, PDF]),
    ("anthropic/claude-opus-5-6", anthropic, ["tool"], [PDF]),
    ("gemini/gemini-3.5-flash", gemini, EVERY_MODE, [PNG, PDF]),
    ("ollama/qwen3", ollama, EVERY_MODE, [PNG]),
    ("cohere/command-a-vision-07-2025", cohere, EVERY_MODE, [PNG]),
    ("mistral/mistral-small-2603", mistral, EVERY_MODE, [PNG, PDF]),
    ("xai/grok-4.3", xai, EVERY_MODE, [PNG]),
    ("perplexity/sonar", perplexity, ["schema", "prompt"], [PNG]),
    ("perplexity-agent/perplexity/sonar", perplexity_agent, ["schema", "tool", "prompt"], [PNG]),
]


@pytest.fixture(autouse=True)
def sdks_stay_on_loopback(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("GOOGLE_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


def key_of(request):
    names = ["authorization", "x-api-key", "x-goog-api-key"]
    return next(request.headers[name] for name in names if name in request.headers)


def check(ask, model, send, mode, files, streamed):
    flags = ["--stream"] * streamed
    for number, content in enumerate(files):
        flags += [
            "--attach",
            ask.tenon.write(f"{number}.{'pdf' if content is PDF else 'png'}", content),
        ]
    ask.tenon.env["OLLAMA_API_KEY"] = KEY
    wrong = Answer({"state": "on", "watts": 500})
    result = ask(wrong, LIT, models=[model], mode=mode, flags=flags, **CONTRACT)
    assert (result["status"], result["repair_count"]) == ("ok", 1)
    ours = ask.provider.requests[-1]
    for part in [b"Read the lamp.", b"A dark lamp.", b"500", *map(base64.b64encode, files)]:
        assert part in ours.content

    body = json.loads(ours.content)
    send(ask.provider.url, body, streamed)
    theirs = ask.provider.requests[-1]
    assert theirs is not ours and theirs.path == ours.path
    assert key_of(theirs).removeprefix("Bearer ") == key_of(ours).removeprefix("Bearer ") == KEY
    read = as_protobuf_reads if send is gemini else lambda value: value
    assert read(json.loads(theirs.content)) == read(body)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("model", "send", "mode", "files", "streamed"),
    [
        pytest.param(model, send, mode, files, streamed, id=f"{model}-{mode}-{streamed}")
        for model, send, modes, files in VENDORS
        for mode, streamed in [(modes[0], True), *((mode, False) for mode in modes)]
    ],
)
def test_the_sdk_sends_what_tenon_sends(ask, model, send, mode, files, streamed):
    check(ask, model, send, mode, files, streamed)


def test_geminis_older_schema_is_a_choice_in_the_catalog(ask):
    ask.tenon.write(ask.tenon.config, "models: {gemini/*: {schema_dialect: gemini-openapi}}")
    check(ask, "gemini/gemini-3.5-flash", gemini, "schema", [], streamed=False)
    config = ask.provider.requests[0].body["generationConfig"]
    assert "responseSchema" in config and "responseJsonSchema" not in config


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"output_formats": {}}, "/output_formats is unknown"),
        ({"max_tokens": "9"}, "/max_tokens is '9'"),
        ({"messages": [{"role": "user"}]}, "/messages/0/content is missing"),
        ({"tool_choice": {"type": "required"}}, "/tool_choice/type is 'required'"),
    ],
)
def test_the_type_check_finds_mistakes(change, fault):
    from anthropic.types import MessageCreateParams

    body = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    assert misfits(body, MessageCreateParams) == []
    assert misfits(body | change, MessageCreateParams)[0].startswith(fault)
