"""The scripted provider is only worth trusting if the vendors' own SDKs can read it."""

import http.client
import ssl

import pytest

from support import KEY, Answer, Hangup, Raw, loads

TEXT = '{"city":"Zürich"}'
USER = [{"role": "user", "content": "Where?"}]
SCHEMA = {"type": "object"}
FUNCTION = {"name": "answer", "parameters": SCHEMA}


def ask_chat(url, stream, tool):
    import openai

    api = openai.OpenAI(base_url=url, api_key=KEY).chat.completions
    tools = [{"type": "function", "function": FUNCTION | {"strict": True}}] * tool
    if stream:
        with api.stream(model="m", messages=USER, tools=tools) as events:
            reply = events.get_final_completion()
    else:
        reply = api.create(model="m", messages=USER, tools=tools)
    message = reply.choices[0].message
    return loads(message.tool_calls[0].function.arguments if tool else message.content)


def ask_responses(url, stream, tool):
    import openai

    api = openai.OpenAI(base_url=url, api_key=KEY).responses
    call = {"model": "m", "input": USER, "tools": [{"type": "function"} | FUNCTION] * tool}
    if stream:
        with api.stream(**call) as events:
            reply = events.get_final_response()
    else:
        reply = api.create(**call)
    return loads(reply.output[0].arguments if tool else reply.output_text)


def ask_anthropic(url, stream, tool):
    import anthropic

    api = anthropic.Anthropic(base_url=url, api_key=KEY).messages
    tools = [{"name": "answer", "input_schema": SCHEMA}] * tool
    call = {"model": "m", "max_tokens": 9, "messages": USER, "tools": tools}
    if stream:
        with api.stream(**call) as events:
            block = events.get_final_message().content[0]
    else:
        block = api.create(**call).content[0]
    return block.input if tool else loads(block.text)


def ask_gemini(url, stream, tool):
    from google import genai

    config = {"tools": [{"function_declarations": [FUNCTION]}] * tool}
    call = {"model": "m", "contents": "Where?", "config": config}
    with genai.Client(api_key=KEY, http_options={"base_url": url}) as client:
        api = client.models
        parts = (
            list(api.generate_content_stream(**call)) if stream else [api.generate_content(**call)]
        )
    return parts[0].function_calls[0].args if tool else loads("".join(part.text for part in parts))


def ask_ollama(url, stream, tool):
    import ollama

    tools = [{"type": "function", "function": FUNCTION}] * tool
    reply = ollama.Client(url).chat("m", USER, tools=tools, stream=stream)
    messages = [line.message for line in (reply if stream else [reply])]
    if tool:
        return messages[0].tool_calls[0].function.arguments
    return loads("".join(message.content for message in messages))


@pytest.mark.parametrize("tool", [False, True], ids=["text", "tool"])
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("ask", [ask_chat, ask_responses, ask_anthropic, ask_gemini, ask_ollama])
def test_the_vendor_sdk_reads_the_answer(provider, ask, stream, tool):
    provider.reply(TEXT)
    assert ask(provider.url, stream, tool) == {"city": "Zürich"}
    assert [request.streamed for request in provider.requests] == [stream]


def post(connection, body='{"model":"m"}'):
    connection.request("POST", "/v1/chat/completions", body)
    return connection.getresponse()


def test_the_script_runs_in_order_over_one_connection(provider):
    provider.reply(Raw("busy", 429, {"Retry-After": "1"}), lambda request: request.body["model"])
    connection = http.client.HTTPConnection("127.0.0.1", provider.port)
    busy = post(connection)
    assert (busy.status, busy.headers["Retry-After"], busy.read()) == (429, "1", b"busy")
    for _ in range(2):
        assert loads(post(connection).read())["choices"][0]["message"]["content"] == "m"
    assert {request.connection for request in provider.requests} == {0}


@pytest.mark.parametrize("reply", [Hangup(), Raw("0123456789", cut=4), Answer(TEXT, cut=200)])
def test_a_cut_is_a_transport_error(provider, reply):
    provider.reply(reply)
    with pytest.raises(http.client.HTTPException):
        post(http.client.HTTPConnection("127.0.0.1", provider.port), '{"stream":true}').read()


def test_an_endless_stream_ends_when_the_client_leaves(provider):
    provider.reply(Answer(TEXT, endless=" "))
    connection = http.client.HTTPConnection("127.0.0.1", provider.port)
    assert b"[DONE]" not in post(connection, '{"stream":true}').read(100_000)
    connection.close()
    assert provider.hung_up.wait(10)


def test_tls_needs_the_private_ca(make_provider, ca_file):
    port = make_provider(TEXT, tls=True).port
    trusting = ssl.create_default_context(cafile=ca_file)
    assert post(http.client.HTTPSConnection("127.0.0.1", port, context=trusting)).status == 200
    with pytest.raises(ssl.SSLCertVerificationError):
        post(http.client.HTTPSConnection("127.0.0.1", port))
