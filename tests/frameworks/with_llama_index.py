from common import GREETING, QUESTION, Place, run
from llama_index.core import PromptTemplate
from llama_index.llms.openai import OpenAI
from llama_index.llms.openai_like import OpenAILike


def llm_of(model):
    """Its OpenAI class takes only the names of OpenAI's own models."""
    if model.startswith("openai/"):
        return OpenAI(model=model.removeprefix("openai/"))
    return OpenAILike(model=model, is_chat_model=True, is_function_calling_model=True)


def typed(model):
    return llm_of(model).structured_predict(Place, PromptTemplate(QUESTION))


def typed_by_prompt(model):
    llm = OpenAILike(model=model, is_chat_model=True)
    return llm.structured_predict(Place, PromptTemplate(QUESTION))


def plain(model):
    return list(llm_of(model).stream_complete(GREETING))[-1].text


run(typed, typed_by_prompt, plain)
