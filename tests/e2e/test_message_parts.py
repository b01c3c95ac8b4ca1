"""The parts of a message reach the model in their order, with their cache marks."""

import re

import pytest

import test_wire_turns
from test_tools import codes
from test_wire_turns import CLAUDE, GEMINI, MARK, OPENAI, PICTURE, RESPONSES, answered, calling

talk = test_wire_turns.talk
IMAGE = {"type": "image_url", "image_url": {"url": PICTURE}}
BEDROCK = "bedrock/anthropic.claude-haiku-4-5-20251001-v1:0"


def part(text, **more):
    return {"type": "text", "text": text, **more}


def order(request):
    """The words in capitals, the images and the cache marks of a request."""
    words = r"ONE|TWO|END|TITLE|DRAFT|BODY|WHY|iVBOR|cache_control|cachePoint"
    return re.findall(words, request.content.decode())


@pytest.mark.parametrize("model", [OPENAI, RESPONSES, CLAUDE, GEMINI, BEDROCK])
@pytest.mark.parametrize("prompt", ["{{input}}", "Compare: {{input}} Be brief."])
def test_files_with_text_between_them_keep_their_places(talk, provider, tenon, model, prompt):
    tenon.env |= {"AWS_BEARER_TOKEN_BEDROCK": "sk-bedrock-key", "AWS_REGION": "us-east-1"}
    content = [part("ONE"), IMAGE, IMAGE, part("TWO"), IMAGE, part("END")]
    talk(model, [{"role": "user", "content": content}], prompt=prompt)
    assert order(provider.requests[0]) == ["ONE", "iVBOR", "iVBOR", "TWO", "iVBOR", "END"]
    talk(model, [{"role": "user", "content": content[:3]}], prompt=prompt)
    assert order(provider.requests[1]) == ["iVBOR", "iVBOR", "ONE"]


def test_a_cache_mark_keeps_its_place_among_files(talk, provider):
    content = [IMAGE, part("ONE", cache_control=MARK), IMAGE, part("TWO", cache_control=MARK)]
    talk(CLAUDE, [{"role": "user", "content": [*content, part("END")]}])
    wanted = ["iVBOR", "ONE", "cache_control", "iVBOR", "TWO", "cache_control", "END"]
    assert order(provider.requests[0]) == wanted


def test_cache_marks_reach_claude_through_openrouter(talk, provider, tenon):
    tenon.env["OPENROUTER_API_KEY"] = "sk-router-key"
    messages = [
        {"role": "system", "content": [part("Rules.", cache_control=MARK), part("Today.")]},
        {"role": "user", "content": "Rain?", "cache_control": MARK},
        *answered(calling("a"), cache_control=MARK),
    ]
    tools = [test_wire_turns.TOOLS[0] | {"cache_control": MARK}]
    result = talk("openrouter/anthropic/claude-haiku-5-5", messages, tools=tools)
    assert "param_ignored" not in codes(result["warnings"])
    body = provider.requests[0].body
    system, question, _, result = (message.get("content") for message in body["messages"])
    assert [each.get("cache_control") for each in system] == [MARK, None]
    assert question == [part("Rain?", cache_control=MARK)]
    assert result == [part("Dry.", cache_control=MARK)]
    assert body["tools"][0]["cache_control"] == MARK


def test_a_documents_title_and_context_reach_the_model(serve, provider):
    source = {"type": "text", "media_type": "text/plain", "data": "BODY"}
    document = {"type": "document", "source": source, "title": "TITLE", "context": "DRAFT"}
    messages = [{"role": "user", "content": [document, part("WHY")]}]
    provider.reply("Fine.")
    serve()("/v1/messages", {"model": OPENAI, "max_tokens": 99, "messages": messages})
    assert order(provider.requests[0]) == ["TITLE", "DRAFT", "BODY", "WHY"]
