from common import GREETING, QUESTION, Place, count_people, find_city, run
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI


def ask(llm, output=Place):
    agent = create_agent(llm, tools=[find_city, count_people], response_format=output)
    return agent.invoke({"messages": [("user", QUESTION)]})["structured_response"]


def loop_chat(model):
    return ask(ChatOpenAI(model=model))


def loop_native(model):
    return ask(ChatOpenAI(model=model), ProviderStrategy(Place))


def loop_responses(model):
    return ask(ChatOpenAI(model=model, use_responses_api=True, streaming=True))


def loop_messages(model):
    return ask(ChatAnthropic(model=model, streaming=True))


def typed_json_mode(model):
    llm = ChatOpenAI(model=model).with_structured_output(Place, method="json_mode")
    return llm.invoke(f"{QUESTION} Answer in JSON.")


def typed_streamed_responses(model):
    llm = ChatOpenAI(model=model, use_responses_api=True).with_structured_output(Place)
    return list(llm.stream(QUESTION))[-1]


def plain(model):
    return "".join(chunk.text for chunk in ChatOpenAI(model=model).stream(GREETING))


run(
    loop_chat,
    loop_native,
    loop_responses,
    loop_messages,
    typed_json_mode,
    typed_streamed_responses,
    plain,
)
