"""What tenon sends to Bedrock: botocore must send the same, and Converse's own rules must hold."""

import base64
import json
from urllib.parse import unquote

import pytest
from botocore.config import Config
from botocore.session import Session

from support import Answer, Call, Raw
from support.asker import LAMP, LIT, closed

CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
NOVA, LLAMA = "us.amazon.nova-lite-v1:0", "us.meta.llama4-scout-17b-instruct-v1:0"
MISTRAL = "mistral.mistral-large-3-675b-instruct"
PNG, PDF = b"\x89PNG\r\n\x1a\n" + bytes(64), b"%PDF-1.4\n%%EOF\n"
WEATHER = {"name": "weather", "parameters": closed(city={"type": "string"})}
CLOCK = {"name": "clock", "description": "The time.", "parameters": closed()}
QUESTION = {"role": "user", "content": "Rain?"}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
BLOBS = ("bytes", "redactedContent")


def kinds(blocks):
    return [next(iter(block)) for block in blocks]


def shape(body):
    return [kinds(message["content"]) for message in body["messages"]]


def left_out(result):
    return [
        note["message"].split()[0] for note in result["warnings"] if "left out" in note["message"]
    ]


def assert_converse_takes(body):
    """The rules that the service has, and that its SDK does not check."""
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
    waiting, names = [], []
    for message in body["messages"]:
        blocks = message["content"]
        assert blocks and all(block.get("text", "x").strip() for block in blocks)
        assert [b["toolResult"]["toolUseId"] for b in blocks if "toolResult" in b] == waiting
        waiting = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
        assert not waiting or "toolConfig" in body
        assert "document" not in kinds(blocks) or "text" in kinds(blocks)
        names += [block["document"]["name"] for block in blocks if "document" in block]
    assert len(set(names)) == len(names) and not any("." in name for name in names)


@pytest.fixture(scope="module")
def session():
    return Session()


@pytest.fixture
def check(session, provider):
    """Sends tenon's last request again through botocore, which validates it, and gives its body."""
    client = session.create_client(
        "bedrock-runtime",
        "us-east-1",
        endpoint_url=provider.url,
        aws_access_key_id="test",
        aws_secret_access_key="test",
        config=Config(proxies={}, retries={"total_max_attempts": 1}),
    )

    def with_bytes(member):
        return {k: base64.b64decode(v) if k in BLOBS else v for k, v in member.items()}

    def run():
        ours = provider.requests[-1]
        arguments = json.loads(ours.content, object_hook=with_bytes)
        arguments["modelId"] = unquote(ours.path.split("/")[2])
        provider.reply(Answer("Read by botocore.", tool=False))
        if ours.streamed:
            events = list(client.converse_stream(**arguments)["stream"])
            assert "usage" in events[-1]["metadata"]
        else:
            assert client.converse(**arguments)["stopReason"] == "end_turn"
        theirs = provider.requests.pop()
        body = json.loads(ours.content)
        assert (theirs.path, json.loads(theirs.content)) == (ours.path, body)
        assert_converse_takes(body)
        return body

    yield run
    client.close()


@pytest.fixture
def talk(tenon, provider):
    def run(*replies, messages=(QUESTION,), model=CLAUDE, flags=(), **contract):
        contract = {"name": "agent", "tools": [WEATHER, CLOCK]} | contract
        contract = {key: value for key, value in contract.items() if value is not None}
        files = tenon.write("agent.json", contract), tenon.write("chat.json", list(messages))
        provider.reply(*replies or [Answer("Yes.", tool=False)])
        target = ["--model", f"bedrock/{model}", "--base-url", provider.url]
        done = tenon("run", files[0], "--messages", files[1], *target, "--json", *flags, expect=0)
        return done.lines()[-1]

    return run


def data_url(media_type, content):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


IMAGE_PART = {"type": "image_url", "image_url": {"url": data_url("image/png", PNG)}}
PDF_PART = {
    "type": "file",
    "file": {"filename": "a.pdf", "file_data": data_url("application/pdf", PDF)},
}


def text_part(text):
    return {"type": "text", "text": text}


def history(content="Rain.", call_id="call|1"):
    call = {"name": "weather", "arguments": '{"city":"Oslo"}'}
    calls = [{"id": call_id, "type": "function", "function": call}]
    result = {"role": "tool", "tool_call_id": call_id, "content": content}
    return [QUESTION, {"role": "assistant", "content": None, "tool_calls": calls}, result]


@pytest.mark.parametrize(
    ("model", "mode", "stream"),
    [
        (CLAUDE, "schema", False),
        (CLAUDE, "tool", True),
        (NOVA, "tool", False),
        (LLAMA, "tool", False),
        (LLAMA, "prompt", True),
        (MISTRAL, "schema", True),
    ],
)
def test_a_contract_with_files_an_example_and_a_repair(ask, check, model, mode, stream):
    files = [
        ask.tenon.write(name, PDF if "pdf" in name else PNG) for name in ("a.png", "b.pdf", "c.pdf")
    ]
    guardrail = {"guardrailIdentifier": "g1", "guardrailVersion": "DRAFT"}
    result = ask(
        Answer({"state": "on", "watts": 500}, thinking="Hm."),
        LIT,
        models=[f"bedrock/{model}"],
        mode=mode,
        flags=["--stream"] * stream + [word for file in files for word in ("--attach", file)],
        instructions="Read the lamp.",
        examples=[{"input": "A dark lamp.", "output": {"state": "off", "watts": 0}}],
        params={
            "temperature": 0.5,
            "service_tier": "flex",
            "metadata": {"team": "lamps"},
            "extra_body": {"guardrailConfig": guardrail},
        },
    )
    assert (result["status"], result["repair_count"], left_out(result)) == ("ok", 1, [])
    body = check()
    assert (body["guardrailConfig"], body["serviceTier"]) == (guardrail, {"type": "flex"})
    assert ["image", "document", "document", "text"] in [blocks[-4:] for blocks in shape(body)]
    # A stream is hung up on at its first error, so it goes back as plain text.
    assert ("reasoningContent" in shape(body)[-2]) == (model == CLAUDE and not stream)
    assert json.dumps(body).count("cachePoint") == (2 if model == CLAUDE else 0)
    if mode == "schema":
        sent = body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]
        assert (
            list(json.loads(sent)["properties"]) == ["state", "watts"] and '"maximum"' not in sent
        )
    elif mode == "tool":
        forced = None if model == LLAMA else {"tool": {"name": "lamp"}}
        assert body["toolConfig"].get("toolChoice") == forced
        assert ("strict" in body["toolConfig"]["tools"][0]["toolSpec"]) == (model == CLAUDE)


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_parallel_calls_go_back_with_their_reasoning(talk, check, flags):
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    calls = [Call("weather", {"city": "Oslo"}), Call("clock", "")]
    first = talk(Answer("Let me look.", calls=calls, thinking="Hm."), flags=flags, params=thinking)
    assert [call["arguments"] for call in first["tool_calls"]] == [{"city": "Oslo"}, {}]
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": said}
        for call, said in zip(first["tool_calls"], ["Rain.", ""], strict=True)
    ]
    messages = [QUESTION, first["message"], *results, QUESTION]
    talk(messages=messages, flags=flags, params=thinking | {"temperature": 0.5})
    body = check()
    said = ["reasoningContent", "text", "toolUse", "toolUse"]
    assert shape(body)[1:] == [said, ["toolResult", "toolResult", "text"]]
    reasoning = body["messages"][1]["content"][0]["reasoningContent"]
    assert reasoning == {"reasoningText": {"text": "Hm.", "signature": "c2lnbmVk"}}
    assert body["additionalModelRequestFields"] == thinking
    assert "temperature" not in body["inferenceConfig"]

    talk(messages=messages, model=NOVA)
    assert shape(check())[1] == said[1:]


def test_real_redacted_reasoning_goes_back_unchanged(talk, check, shared):
    path = shared / "data/recordings-clouds/bedrock/prose-redacted-reasoning-stream.json"
    stream = base64.b64decode(json.loads(path.read_bytes())["response"]["body"])
    first = talk(Raw(stream), flags=["--stream"])
    talk(messages=[QUESTION, first["message"], QUESTION])
    *sealed, text = check()["messages"][1]["content"]
    assert len(sealed) == stream.count(b'"redactedContent"') > 0 and "text" in text
    for block in sealed:
        assert f'"{block["reasoningContent"]["redactedContent"]}"'.encode() in stream


def test_thinking_is_left_out_after_calls_that_lack_it(talk, check):
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    assert left_out(talk(messages=history(), params=thinking)) == ["thinking"]
    assert "additionalModelRequestFields" not in check()


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        (CLAUDE, [["toolResult", "text"]]),
        (NOVA, [["toolResult", "image", "text", "text"]]),
        (LLAMA, [["toolResult"], ["text"], ["image", "text", "text"]]),
    ],
)
def test_each_family_gets_a_result_as_it_takes_it(talk, check, model, ending):
    talk(messages=[*history([text_part("Rain."), IMAGE_PART]), QUESTION], model=model)
    body = check()
    assert shape(body)[2:] == ending
    result = body["messages"][2]["content"][0]["toolResult"]
    assert kinds(result["content"]) == ["image"] * (model == CLAUDE) + ["text"]
    assert ("status" in result) == (model != LLAMA) and result["toolUseId"].isalnum()


def test_a_document_does_not_share_a_message_with_a_result(talk, check):
    talk(messages=[*history(), {"role": "user", "content": [PDF_PART]}])
    assert shape(check())[2:] == [["toolResult"], ["text"], ["document", "text"]]


def test_an_untidy_chat_is_made_to_alternate(talk, check):
    said = [("assistant", "Hello."), ("user", "A"), ("assistant", " "), ("user", "B")]
    talk(messages=[{"role": role, "content": text} for role, text in said])
    assert shape(check()) == [["text"], ["text"], ["text", "text"]]


def test_earlier_calls_go_as_text_when_there_are_no_tools(talk, check):
    talk(LIT, messages=history(), tools=None, schema=LAMP)
    body = check()
    assert shape(body) == [["text"]] * 3 and "Rain." in json.dumps(body)


@pytest.mark.parametrize(
    ("model", "choice", "messages", "converse", "claude"),
    [
        (NOVA, "required", [QUESTION], {"any": {}}, None),
        (NOVA, "clock", [QUESTION], {"tool": {"name": "clock"}}, None),
        (MISTRAL, "clock", [QUESTION], {"any": {}}, None),
        (LLAMA, "required", [QUESTION], None, None),
        (CLAUDE, "none", [QUESTION], None, None),
        (CLAUDE, "none", history(), None, {"type": "none"}),
        (NOVA, "none", history(), None, None),
    ],
)
def test_the_choice_of_tool(talk, check, model, choice, messages, converse, claude):
    reply = Answer("No.", tool=False) if choice == "none" else Answer(calls=[Call("clock")])
    talk(reply, messages=messages, model=model, flags=["--tool-choice", choice])
    body = check()
    assert body.get("toolConfig", {}).get("toolChoice") == converse
    assert body.get("additionalModelRequestFields", {}).get("tool_choice") == claude
    tools = 0 if choice == "none" and len(messages) == 1 else 1 if model == MISTRAL else 2
    assert len(body.get("toolConfig", {}).get("tools", [])) == tools


@pytest.mark.parametrize(
    ("model", "point", "warned"),
    [
        (CLAUDE, {"type": "default", "ttl": "1h"}, []),
        (NOVA, {"type": "default"}, ["cache_control.ttl"]),
        (LLAMA, None, ["cache_control"] * 2),
    ],
)
def test_a_callers_cache_marks_become_cache_points(talk, check, model, point, warned):
    parts = [text_part("A long text.") | HOUR, text_part("Rain?")]
    system = {"role": "system", "content": [text_part("Be brief.") | HOUR]}
    result = talk(messages=[system, {"role": "user", "content": parts}], model=model)
    body = check()
    points = [{"cachePoint": point}] if point else []
    assert body["system"][1:] == body["messages"][0]["content"][1:-1] == points
    assert left_out(result) == warned


@pytest.mark.parametrize(
    ("model", "effort", "member", "value"),
    [
        ("us.anthropic.claude-opus-5-5", "low", "outputConfig", {"effort": "low"}),
        (
            "openai.gpt-oss-20b-1:0",
            "low",
            "additionalModelRequestFields",
            {"reasoning_effort": "low"},
        ),
        (
            "us.anthropic.claude-haiku-5-5",
            "none",
            "additionalModelRequestFields",
            {"thinking": {"type": "disabled"}},
        ),
    ],
)
def test_the_reasoning_effort_goes_where_the_family_reads_it(
    talk, check, model, effort, member, value
):
    talk(model=model, params={"reasoning_effort": effort})
    assert check()[member] == value
