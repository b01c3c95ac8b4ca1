from collections.abc import Iterable

import instructor
from anthropic import Anthropic
from common import QUESTION, Place, run
from instructor import Mode
from openai import OpenAI

OPENAI_MODES = [
    "TOOLS",
    "TOOLS_STRICT",
    "FUNCTIONS",
    "PARALLEL_TOOLS",
    "JSON",
    "JSON_O1",
    "MD_JSON",
    "JSON_SCHEMA",
    "RESPONSES_TOOLS",
    "RESPONSES_TOOLS_WITH_INBUILT_TOOLS",
]
ANTHROPIC_MODES = [
    "ANTHROPIC_TOOLS",
    "ANTHROPIC_REASONING_TOOLS",
    "ANTHROPIC_PARALLEL_TOOLS",
    "ANTHROPIC_JSON",
    "JSON_SCHEMA",
]
openai, anthropic = OpenAI(), Anthropic()


def asking(model):
    return {"model": model, "messages": [{"role": "user", "content": QUESTION}]}


def in_mode(wrap, client, mode, **more):
    def ask(model):
        create = wrap(client, mode=Mode[mode]).create
        if "PARALLEL" not in mode:
            return create(**asking(model), response_model=Place, **more)
        (only,) = create(**asking(model), response_model=Iterable[Place], **more)
        return only

    ask.__name__ = f"typed_{type(client).__name__}_{mode}"
    return ask


def progress(model):
    parts = instructor.from_openai(openai).create_partial(
        **asking(model), response_model=Place, extra_headers={"x-tenon-provisional": "true"}
    )
    return [part.model_dump(exclude_none=True) for part in parts]


run(
    *(in_mode(instructor.from_openai, openai, mode) for mode in OPENAI_MODES),
    *(
        in_mode(instructor.from_anthropic, anthropic, mode, max_tokens=1024)
        for mode in ANTHROPIC_MODES
    ),
    progress,
)
