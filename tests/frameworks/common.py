"""What the scripts in this folder share. Each is run as `SCRIPT GATEWAY_URL MODEL...`, asks in every
way that its framework offers, and prints {"MODEL WAY": the answer, or {"error": ...}}."""

import json
import os
import sys
import traceback
from typing import Literal

from pydantic import BaseModel

URL, *MODELS = sys.argv[1:]
os.environ.update(
    OPENAI_BASE_URL=f"{URL}/v1",
    OPENAI_API_BASE=f"{URL}/v1",
    OPENAI_API_KEY="unused",
    ANTHROPIC_BASE_URL=URL,
    ANTHROPIC_API_KEY="unused",
    # No telemetry, no traces and no downloads.
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    OTEL_SDK_DISABLED="true",
    DO_NOT_TRACK="1",
)

QUESTION = "Where does Ann live, and how large is it?"
GREETING = "Say hello."


class Place(BaseModel):
    """A city and its size."""

    city: str
    size: Literal["small", "large"]


class Unknown(BaseModel):
    """Why there is no answer."""

    reason: str


calls = []


def find_city(person: str) -> str:
    """The city in which a person lives."""
    calls.append(["find_city", person])
    return "It is Paris."


def count_people(city: str) -> str:
    """The number of people in a city."""
    calls.append(["count_people", city])
    return "It has 2100000."


def run(*ways):
    """Each way is a function from a model's name to its answer."""
    results = {}
    for model in MODELS:
        for way in ways:
            calls.clear()
            try:
                answer = way(model)
                answer = answer.model_dump() if isinstance(answer, BaseModel) else answer
                result = {"answer": answer, "calls": list(calls)}
            except Exception:
                result = {"error": traceback.format_exc(-3)}
            results[f"{model} {way.__name__}"] = result
    print(json.dumps(results))
