"""Untidy requests of the gateway's clients: what is served, and what is warned of."""

from support import dumps
from support.apis import WEATHER, user
from support.gateway import MODEL, PARIS, SCHEMA, WRONG, Response
from support.replies import Answer

PLACE = {"name": "Place", "parameters": SCHEMA}


def warned(response: Response):
    return [each["message"].split(" was ")[0] for each in response.json()["tenon"]["warnings"]]


def test_an_earlier_answer_that_came_as_a_call_needs_no_result(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    call = {"name": "Place", "arguments": dumps(WRONG)}
    turn = {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": call}]}
    chat = {"messages": [user("Where?"), turn, user("Again.")], "tool_choice": "required"}
    tools = [{"type": "function", "function": tool} for tool in (PLACE, WEATHER)]
    assert gateway.chat(MODEL, None, tools=tools[:1], **chat).status == 200
    items = [user("Where?"), {"type": "function_call", "call_id": "a", **call}, user("Again.")]
    body = {"model": MODEL, "input": items, "tool_choice": "required"}
    assert gateway("/v1/responses", body | {"tools": [{"type": "function", **PLACE}]}).status == 200
    earlier = [request.body["messages"][-2] for request in provider.requests]
    assert earlier == [{"role": "assistant", "content": dumps(WRONG)}] * 2
    assert gateway.chat(MODEL, None, tools=tools, **chat).refusal == (400, "invalid_value")


def test_the_newer_token_limit_wins_in_any_order(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    gateway.chat(max_completion_tokens=50, max_tokens=900)
    gateway.chat(max_tokens=900, max_completion_tokens=50)
    assert [request.body["max_completion_tokens"] for request in provider.requests] == [50, 50]


def test_the_first_delta_has_every_member_of_a_message(serve, provider):
    provider.reply(PARIS)
    forced = {"tools": [{"type": "function", "function": PLACE}], "tool_choice": "required"}
    delta = serve().chat(MODEL, None, stream=True, **forced).events()[0]["choices"][0]["delta"]
    assert list(delta) == ["role", "content", "refusal", "tool_calls"]


def test_members_that_reach_no_model_get_one_warning_each(serve, provider):
    gateway = serve()
    provider.reply(Answer(PARIS, tool=False))
    url = "data:image/gif;base64,R0lGODlhAQABAAAAACw="
    for detail, more in [("auto", []), ("low", ["image_url.detail"])]:
        image = {"type": "image_url", "image_url": {"url": url, "detail": detail}}
        messages = [user("Hello.") | {"name": "ann"}] * 40 + [user([image])]
        assert warned(gateway.chat(messages=messages)) == ["a message's name", *more]
    source = {"type": "text", "media_type": "text/plain", "data": "Paris."}
    document = {"type": "document", "source": source, "citations": {"enabled": True}}
    tool = {"name": "w", "input_schema": SCHEMA, "input_examples": [PARIS], "defer_loading": False}
    body = {"model": MODEL, "max_tokens": 99, "messages": [user([document])], "tools": [tool]}
    assert warned(gateway("/v1/messages", body)) == ["citations.enabled", "input_examples"]
    offer = {"tools": [{"type": "function", "function": WEATHER}], "provisional": True}
    assert "provisional was left out" in gateway.chat(stream=True, **offer).text
