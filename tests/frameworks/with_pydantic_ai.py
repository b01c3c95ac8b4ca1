from common import GREETING, QUESTION, Place, Unknown, count_people, find_city, run
from pydantic_ai import Agent, NativeOutput, PromptedOutput

TOOLS = [find_city, count_people]


def ask(model, output):
    return Agent(model, output_type=output, tools=TOOLS).run_sync(QUESTION).output


def loop_chat(model):
    return ask(f"openai-chat:{model}", Place)


def loop_responses(model):
    return ask(f"openai-responses:{model}", Place)


def loop_messages(model):
    return ask(f"anthropic:{model}", Place)


def loop_union(model):
    return ask(f"openai-chat:{model}", [Unknown, Place])


def loop_native(model):
    return ask(f"openai-chat:{model}", NativeOutput(Place))


def loop_streamed(model):
    agent = Agent(f"openai-responses:{model}", output_type=Place, tools=TOOLS)
    return agent.run_stream_sync(QUESTION).get_output()


def typed_prompted(model):
    agent = Agent(f"openai-chat:{model}", output_type=PromptedOutput(Place))
    return agent.run_sync(QUESTION).output


def plain(model):
    return Agent(f"openai:{model}").run_sync(GREETING).output


run(
    loop_chat,
    loop_responses,
    loop_messages,
    loop_union,
    loop_native,
    loop_streamed,
    typed_prompted,
    plain,
)
