"""Replies in which a host has merged, emptied or lost a tool call."""

import pytest

import test_tools
from support import Raw, dumps
from support.replies import Call
from test_tools import OSLO, ROME, TOO_LONG, called, calls, codes, text

talk = test_tools.talk
NOTE = {"name": "note", "parameters": {"properties": {"city": {"type": "string"}}}}
WRITTEN = '<tool_call>{"name": "weather", "arguments": {"city": "Rome"}}</tool_call>'


def fragments(*each):
    """A stream of Chat Completions in which every fragment has the index 0."""
    choices = [
        {"delta": {"tool_calls": [{"index": 0, "id": id, "function": function}]}}
        for id, name, arguments in each
        for function in [{"name": name, "arguments": arguments}]
    ]
    choices.append({"delta": {}, "finish_reason": "tool_calls"})
    events = [*(dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
    return Raw("".join(f"data: {e}\n\n" for e in events), content_type="text/event-stream")


@pytest.mark.parametrize("id", [None, "same"])
@pytest.mark.parametrize("arguments", ["", "{}", '{"city":"Rome"}'])
def test_calls_of_different_tools_are_never_merged(talk, id, arguments):
    reply = fragments((id, "weather", '{"city":"Rome"}'), (id, "note", arguments))
    result = talk(reply, tools=[test_tools.WEATHER, NOTE])
    assert called(result) == [
        ("weather", {"city": "Rome"}),
        ("note", {"city": "Rome"} if "Rome" in arguments else {}),
    ]


def test_calls_of_one_tool_without_ids_stay_apart_and_fragments_together(talk):
    pieces = ['{"city":', '"Rome"}', '{"city":"Rome"}', '{"city":"a}', '{b"}']
    result = talk(fragments(*((None, "weather", piece) for piece in pieces)))
    assert [arguments["city"] for _, arguments in called(result)] == ["Rome", "Rome", "a}{b"]


def test_null_for_arguments_is_a_recovery_and_never_an_answer(talk):
    null = calls(Call("note", "null"))
    result = talk(null, tools=[NOTE])
    assert (called(result), codes(result["recoveries"])) == ([("note", {})], ["null_arguments"])
    assert talk(null, tools=[NOTE], flags=["--no-recover"])["status"] == "invalid"
    optional = {"type": "object", "properties": {"umbrella": {"type": "boolean"}}}
    as_tool = {"schema": optional, "flags": ["--mode", "tool"]}
    assert talk(calls(Call("agent", "null")), **as_tool)["status"] == "invalid"


@pytest.mark.parametrize(
    "reply",
    [
        text(f"Sure. {WRITTEN}"),
        text("Let me look.", finish="tool_calls"),
        calls(OSLO, text=WRITTEN),
    ],
)
def test_a_call_that_the_host_lost_gets_the_repair(talk, reply):
    result = talk(reply, calls(OSLO, ROME))
    assert (len(called(result)), result["warnings"]) == (2, [])
    result = talk(reply)
    assert (result["status"], codes(result["warnings"])) == ("ok", ["lost_tool_call"])


def test_text_about_a_tag_needs_no_repair(talk):
    assert talk(text("Qwen wraps its calls in <tool_call>."))["repair_count"] == 0


@pytest.mark.parametrize(
    ("after", "whole"),
    [("Let me see. No.", "Let me see. No."), ("I cannot.", "Let me see.\n\nI cannot.")],
)
def test_a_repair_does_not_repeat_streamed_text(talk, after, whole):
    replies = calls(TOO_LONG, text="Let me see."), text(after)
    *events, result = talk(*replies, flags=["--stream", "--json"], raw=True).lines()
    assert "".join(event.get("text", "") for event in events) == whole
    assert result["message"]["content"] == whole
