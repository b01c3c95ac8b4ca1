"""The gateway's three APIs through their vendors' own SDKs, behind one interface."""

import json
from dataclasses import dataclass

CITY = {
    "type": "object",
    "additionalProperties": False,
    "required": ["city"],
    "properties": {"city": {"type": "string", "minLength": 2, "maxLength": 40}},
}
WEATHER = {"name": "weather", "description": "The weather in a city.", "parameters": CITY}
CLOCK = {"name": "clock", "description": "The time in a city.", "parameters": CITY}


@dataclass
class Turn:
    text: str
    calls: list  # of (id, name, arguments)
    finish: str  # stop, calls, length or refusal
    tenon: dict
    replay: list  # what a client appends to its conversation


def user(text):
    return {"role": "user", "content": text}


class Api:
    """`ask(model, messages, tools=, schema=, choice=, on_delta=, **more)` gives a Turn. With
    `on_delta` it streams. `result(id, text)` is the message that answers a call."""

    def __init__(self, gateway, key="unused"):
        import openai

        self.error = openai.APIError
        self.client = openai.OpenAI(
            base_url=f"{gateway.url}/v1",
            api_key=key,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),
            _strict_response_validation=True,
        )

    def close(self):
        self.client.close()


def without_none(**members):
    return {name: value for name, value in members.items() if value is not None}


class Chat(Api):
    def ask(self, model, messages, tools=(), schema=None, choice=None, on_delta=None, **more):
        from openai.lib.streaming.chat import ChatCompletionStreamState

        shape = schema and {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}}
        options = without_none(
            tools=[{"type": "function", "function": tool} for tool in tools] or None,
            response_format=shape,
            tool_choice=choice,
            stream=bool(on_delta) or None,
        )
        done = self.client.chat.completions.create(
            model=model, messages=messages, **options, **more
        )
        if on_delta:
            state = ChatCompletionStreamState()
            for chunk in done:
                state.handle_chunk(chunk)
                if chunk.choices[0].delta.content:
                    on_delta(chunk.choices[0].delta.content)
            done = state.current_completion_snapshot
        details = chunk.tenon if on_delta else done.tenon
        message, finish = done.choices[0].message, done.choices[0].finish_reason
        calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or []]
        # As frameworks do, it keeps only the members that OpenAI has.
        replay = {"role": "assistant", "content": message.content} | without_none(
            tool_calls=[
                {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
                for id, name, text in calls
            ]
            or None
        )
        finish = "refusal" if message.refusal or finish == "content_filter" else finish
        calls = [(id, name, json.loads(text)) for id, name, text in calls]
        return Turn(message.content or "", calls, finish.removeprefix("tool_"), details, [replay])

    @staticmethod
    def result(id, text):
        return {"role": "tool", "tool_call_id": id, "content": text}


class Responses(Api):
    def ask(self, model, messages, tools=(), schema=None, choice=None, on_delta=None, **more):
        options = without_none(
            model=model,
            input=messages,
            tools=[{"type": "function", "strict": False, **tool} for tool in tools] or None,
            text=schema and {"format": {"type": "json_schema", "name": "a", "schema": schema}},
            tool_choice=choice,
        )
        if on_delta:
            with self.client.responses.stream(**options, **more) as stream:
                for number, event in enumerate(stream):
                    assert event.sequence_number == number
                    if event.type == "response.output_text.delta" and event.delta:
                        on_delta(event.delta)
            done = event.response
        else:
            done = self.client.responses.create(**options, **more)
        items = [item.model_dump(exclude_none=True) for item in done.output]
        calls = [
            (item["call_id"], item["name"], json.loads(item["arguments"]))
            for item in items
            if item["type"] == "function_call"
        ]
        parts = [part["type"] for item in items for part in item.get("content", [])]
        finish = "calls" if calls else "refusal" if "refusal" in parts else "stop"
        if done.incomplete_details:
            finish = "refusal" if done.incomplete_details.reason == "content_filter" else "length"
        return Turn(done.output_text, calls, finish, done.tenon, items)

    @staticmethod
    def result(id, text):
        return {"type": "function_call_output", "call_id": id, "output": text}


class Messages(Api):
    FINISHES = {"end_turn": "stop", "tool_use": "calls", "max_tokens": "length"}

    def __init__(self, gateway, key="unused"):
        import anthropic

        self.error = anthropic.APIError
        self.client = anthropic.Anthropic(
            base_url=gateway.url,
            api_key=key,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(trust_env=False),
            _strict_response_validation=True,
        )

    def ask(self, model, messages, tools=(), schema=None, choice=None, on_delta=None, **more):
        options = {"model": model, "messages": messages, "max_tokens": 1000} | without_none(
            tools=[{"name": tool["name"], "input_schema": tool["parameters"]} for tool in tools]
            or None,
            output_config=schema and {"format": {"type": "json_schema", "schema": schema}},
            tool_choice=choice and {"type": choice.replace("required", "any")},
        )
        if on_delta:
            with self.client.messages.stream(**options | more) as stream:
                for event in stream:
                    if event.type == "text" and event.text:
                        on_delta(event.text)
                    if event.type == "message_delta":
                        details = event.tenon
                done = stream.get_final_message()
        else:
            done = self.client.messages.create(**options | more)
            details = done.tenon
        text = "".join(block.text for block in done.content if block.type == "text")
        calls = [(b.id, b.name, b.input) for b in done.content if b.type == "tool_use"]
        finish = self.FINISHES.get(done.stop_reason, done.stop_reason)
        return Turn(text, calls, finish, details, [{"role": "assistant", "content": done.content}])

    @staticmethod
    def result(id, text):
        return user([{"type": "tool_result", "tool_use_id": id, "content": text}])


APIS = [Chat, Responses, Messages]
