"""Usage: clients.py NAME URL CALLS

One contender in a process of its own. It makes a first call, and then CALLS more, one after the
other. It prints the CPU seconds of those, over all its threads, and its peak memory in bytes.
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MODEL = "gpt-4o-mini"
INSTRUCTIONS = "Classify one customer support ticket."
TICKET = "I was billed twice in March. Please refund one of the charges."
WARM_UP = 20


class Ticket(BaseModel):
    model_config = ConfigDict(extra="forbid")
    summary: str = Field(min_length=1, max_length=300)
    category: Literal["billing", "technical", "security", "account", "other"]
    priority: Literal["low", "normal", "high", "urgent"]
    requires_human_review: bool


Ask = Callable[[], Any]


def messages() -> Any:
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": TICKET}]


def with_tenon(url: str) -> Ask:
    import tenon

    model = f"openai/{MODEL}"
    return lambda: (
        tenon.run(Ticket, TICKET, instructions=INSTRUCTIONS, model=model, base_url=url).output
    )


def with_sdk_parse(url: str) -> Ask:
    from openai import OpenAI

    parse = OpenAI(base_url=url).chat.completions.parse
    return lambda: (
        parse(model=MODEL, messages=messages(), response_format=Ticket).choices[0].message.parsed
    )


def with_sdk_create(url: str) -> Ask:
    """The least that the SDK can do: the schema is built once, and the reply is parsed by hand."""
    from openai import OpenAI

    create = OpenAI(base_url=url).chat.completions.create
    schema = {"name": "Ticket", "strict": True, "schema": Ticket.model_json_schema()}
    form: Any = {"type": "json_schema", "json_schema": schema}

    def ask() -> Ticket:
        reply = create(model=MODEL, messages=messages(), response_format=form)
        return Ticket.model_validate_json(reply.choices[0].message.content or "")

    return ask


def with_instructor(url: str) -> Ask:
    import instructor
    from openai import OpenAI

    client = instructor.from_openai(OpenAI(base_url=url), mode=instructor.Mode.JSON_SCHEMA)
    return lambda: client.create(model=MODEL, messages=messages(), response_model=Ticket)


def with_pydantic_ai(url: str) -> Ask:
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url))
    agent = Agent(model, output_type=NativeOutput(Ticket), instructions=INSTRUCTIONS)
    return lambda: agent.run_sync(TICKET).output


CLIENTS = {
    "tenon": with_tenon,
    "OpenAI SDK, `create`": with_sdk_create,
    "OpenAI SDK, `parse`": with_sdk_parse,
    "instructor": with_instructor,
    "Pydantic AI": with_pydantic_ai,
}


def main(name: str, url: str, calls: int) -> None:
    ask = CLIENTS[name](url)
    for _ in range(WARM_UP if calls else 1):
        assert ask().category == "billing"
    began = time.process_time()
    for _ in range(calls):
        assert ask().category == "billing"
    spent = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(spent, peak * (1 if sys.platform == "darwin" else 1024))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
