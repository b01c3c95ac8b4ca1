import asyncio

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from agents.models.multi_provider import MultiProvider
from common import QUESTION, Place, count_people, find_city, run
from openai import AsyncOpenAI

TOOLS = [function_tool(find_city), function_tool(count_people)]


def agent_of(model):
    return Agent(name="finder", model=model, tools=TOOLS, output_type=Place)


def loop_responses(model):
    """The SDK takes what is before the first slash as its own provider, and strips it."""
    name = model if model.startswith("openai/") else f"openai/{model}"
    return Runner.run_sync(agent_of(name), QUESTION).final_output


def loop_chat(model):
    chat = OpenAIChatCompletionsModel(model, AsyncOpenAI())
    return Runner.run_sync(agent_of(chat), QUESTION).final_output


def loop_streamed(model):
    async def ask():
        config = RunConfig(model_provider=MultiProvider(unknown_prefix_mode="model_id"))
        result = Runner.run_streamed(agent_of(model), QUESTION, run_config=config)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return asyncio.get_event_loop().run_until_complete(ask())


run(loop_responses, loop_chat, loop_streamed)
