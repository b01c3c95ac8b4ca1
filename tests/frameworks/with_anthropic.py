from anthropic import Anthropic, beta_tool
from common import GREETING, QUESTION, Place, count_people, find_city, run

client = Anthropic()
TOOLS = [beta_tool(find_city), beta_tool(count_people)]


def asking(model, text):
    return {"model": model, "max_tokens": 1024, "messages": [{"role": "user", "content": text}]}


def run_tools(model, **more):
    runner = client.beta.messages.tool_runner(
        **asking(model, QUESTION), tools=TOOLS, output_format=Place, **more
    )
    return runner.until_done().parsed_output


def loop(model):
    return run_tools(model)


def loop_streamed(model):
    return run_tools(model, stream=True)


def typed(model):
    return client.messages.parse(**asking(model, QUESTION), output_format=Place).parsed_output


def plain(model):
    with client.messages.stream(**asking(model, GREETING)) as stream:
        return "".join(stream.text_stream)


run(loop, loop_streamed, typed, plain)
