"""Official clients through the gateway, with only the base URL and the model changed."""

import json
import os
import subprocess
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from local_tools import Unavailable, node_packages
from support import ROOT, Answer, Raw
from support.gateway import PARIS, WRONG, contract

MODELS = ["anthropic/claude-haiku-5-5", "gemini/gemini-2.5-flash"]
PROMPT = "She flew to Paris. Name the city and its size."
MESSAGES = [{"role": "user", "content": PROMPT}]


class Place(BaseModel):
    city: str = Field(min_length=1, max_length=20)
    size: Literal["small", "large"]


def client_of(gateway):
    from openai import DefaultHttpxClient, OpenAI

    return OpenAI(
        base_url=f"{gateway.url}/v1",
        api_key="unused",
        http_client=DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


def parsed_answers(client, model):
    import instructor

    chat = client.chat.completions.parse(model=model, messages=MESSAGES, response_format=Place)
    yield chat.choices[0].message.parsed
    yield client.responses.parse(model=model, input=PROMPT, text_format=Place).output_parsed
    yield instructor.from_openai(client).create(
        model=model, messages=MESSAGES, response_model=Place
    )


def streamed_answers(client, model):
    with client.chat.completions.stream(
        model=model, messages=MESSAGES, response_format=Place
    ) as stream:
        yield stream.get_final_completion().choices[0].message.parsed
    with client.responses.stream(model=model, input=PROMPT, text_format=Place) as stream:
        yield stream.get_final_response().output_parsed


def wrong_until_repaired(request):
    return PARIS if b"vast" in request.content else WRONG


@pytest.fixture(scope="session")
def ask_from_node():
    try:
        node, folder = node_packages("test", ROOT / "tests" / "node" / "package.json")
    except Unavailable as reason:
        pytest.skip(str(reason))

    def ask(gateway, *models, **env):
        # From standard input, the script finds its packages in the working folder.
        done = subprocess.run(
            [node, "--input-type=module", "-", f"{gateway.url}/v1", *models],
            input=(ROOT / "tests" / "node" / "clients.mjs").read_text(),
            cwd=folder,
            env={"PATH": os.environ["PATH"], **env},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return ask


def test_python_clients(serve, provider):
    provider.reply(wrong_until_repaired)
    with client_of(serve(contracts=[contract()])) as client:
        for model in MODELS:
            answers = [*parsed_answers(client, model), *streamed_answers(client, model)]
            assert [answer.model_dump() for answer in answers] == [PARIS] * 5
        assert [each.wire for each in provider.requests] == ["anthropic"] * 10 + ["gemini"] * 10
        by_contract = client.responses.parse(model="place", input=PROMPT, text_format=Place)
        assert by_contract.output_parsed.model_dump() == PARIS
        assert [model.id for model in client.models.list()] == ["place", "place@1"]


def test_instructor_asks_again_for_its_own_validators(serve, provider):
    import instructor
    from pydantic import field_validator

    class Abroad(Place):
        @field_validator("city")
        @classmethod
        def not_home(cls, city):
            assert city != "Rome", "that is home"
            return city

    provider.reply(PARIS | {"city": "Rome"}, PARIS)
    with client_of(serve()) as client:
        ask = instructor.from_openai(client).create
        assert ask(model=MODELS[0], messages=[*MESSAGES], response_model=Abroad).city == "Paris"
    assert b"that is home" in provider.requests[1].content


def test_the_python_sdk_understands_each_outcome_and_adds_no_retry(serve, provider):
    import openai

    with client_of(serve("--retries", "0")) as client:

        def ask(reply):
            provider.reply(reply)
            return client.chat.completions.parse(
                model=MODELS[0], messages=MESSAGES, response_format=Place
            )

        assert ask(Answer("", finish="refusal")).choices[0].message.refusal
        for reply, error in [
            (Answer("{", finish="length"), openai.LengthFinishReasonError),
            (WRONG, openai.UnprocessableEntityError),
            (Raw("busy", 429), openai.RateLimitError),
            (Raw("down", 503), openai.InternalServerError),
        ]:
            with pytest.raises(error):
                ask(reply)
    assert len(provider.requests) == 6  # one is the repair


def test_node_clients(serve, provider, ask_from_node):
    provider.reply(wrong_until_repaired)
    answers = ask_from_node(serve(contracts=[contract()]), *MODELS, "place")
    assert len(answers) == 30 and answers == dict.fromkeys(answers, PARIS)
    wires = [each.wire for each in provider.requests]
    assert wires == ["anthropic"] * 20 + ["gemini"] * 20 + ["chat"] * 20


def test_every_client_with_a_real_ollama(serve, ollama, ask_from_node):
    """The model is tiny, so only the shape is asserted, which the grammar forces."""
    gateway = serve("--param", "temperature=0", env={"OLLAMA_HOST": ollama.url})
    model = f"ollama/{ollama.model}"
    with client_of(gateway) as client:
        assert [isinstance(each, Place) for each in parsed_answers(client, model)] == [True] * 3
    answers = ask_from_node(gateway, model, WAYS="chat,responses,vercel")
    assert len([Place(**answer) for answer in answers.values()]) == 3
