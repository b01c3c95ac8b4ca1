from typing import Literal

import dspy
from common import QUESTION, run


class Locate(dspy.Signature):
    question: str = dspy.InputField()
    city: str = dspy.OutputField()
    size: Literal["small", "large"] = dspy.OutputField()


def ask(model, **settings):
    """DSPy takes what is before the first slash as its own provider, and strips it."""
    name = model if model.startswith("openai/") else f"openai/{model}"
    with dspy.context(lm=dspy.LM(name), **settings):
        return dspy.Predict(Locate)(question=QUESTION).toDict()


def typed(model):
    return ask(model)


def typed_json(model):
    return ask(model, adapter=dspy.JSONAdapter())


run(typed, typed_json)
