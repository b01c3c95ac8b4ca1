"""Conversations with tools, from Python."""

import pickle
from datetime import date

import pytest
from pydantic import BaseModel, field_validator

import tenon
from support import Answer, Call

QUESTION = {"role": "user", "content": "Will it rain in Oslo?"}


class Forecast(BaseModel):
    """The forecast for a city."""

    city: str
    day: date

    @field_validator("city")
    @classmethod
    def is_known(cls, city):
        assert city != "Atlantis", "there is no such city"
        return city


class Advice(BaseModel):
    umbrella: bool


def convert(json: float, since: date | None = None):
    """Convert an amount."""
    raise AssertionError("tenon runs no tool")


def forecast(city):
    return Answer(calls=[Call("Forecast", {"city": city, "day": "2027-01-02"})])


def test_a_loop_has_typed_arguments_and_a_typed_answer(py, provider):
    provider.reply(forecast("Atlantis"), forecast("Oslo"), Answer({"umbrella": True}, tool=False))
    messages = [QUESTION]
    first = py.run(Advice, "", messages=messages, tools=[Forecast])
    (call,) = first.tool_calls
    assert (first.ok, first.output, first.repair_count) == (True, None, 1)
    assert call.arguments == Forecast(city="Oslo", day=date(2027, 1, 2))
    assert "no such city" in provider.requests[1].results[0]
    messages += [first.message, call.reply({"rain": True})]
    second = py.run(Advice, "", messages=messages, tools=[Forecast])
    assert (second.output, second.tool_calls) == (Advice(umbrella=True), None)
    assert provider.requests[2].results == ['{"rain":true}']
    assert provider.requests[2].body["tools"][0]["function"]["description"] == Forecast.__doc__


def test_a_tool_may_be_a_function_or_a_dict(py, provider):
    ping = {"type": "function", "function": {"name": "ping"}}
    provider.reply(
        Answer(calls=[Call("convert", {"json": 2, "since": "2027-01-02"}), Call("ping")])
    )
    result = py.run(None, "Go.", tools=[convert, ping], tool_choice="required")
    arguments = [call.arguments for call in pickle.loads(pickle.dumps(result)).tool_calls]
    assert arguments == [{"json": 2, "since": date(2027, 1, 2)}, {}]


def test_a_contract_keeps_its_typed_tools_when_pickled(py, provider):
    contract = pickle.loads(pickle.dumps(tenon.Contract(None, tools=[Forecast])))
    provider.reply(forecast("Oslo"))
    assert py.run(contract, "Rain?").tool_calls[0].arguments.city == "Oslo"
    with pytest.raises(tenon.InputError, match="lists its own tools"):
        py.run(contract, "Rain?", tools=[convert])


def test_plain_text_is_streamed(py, provider):
    provider.reply(Answer("Rain at noon."))
    *pieces, result = py.stream(None, "", messages=[QUESTION])
    assert "".join(piece.text for piece in pieces) == result.output == "Rain at noon."


def test_an_input_beside_messages_is_refused(py):
    with pytest.raises(tenon.UsageError, match="no input"):
        py.run(Advice, "Rain?", messages=[QUESTION])
