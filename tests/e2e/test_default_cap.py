"""The room that a reasoning model gets by default never costs an answer on a small plan."""

import pytest

from support import Raw
from support.asker import LIT, codes

GROQ = "groq/qwen/qwen3.8-27b"
ROUTED = "openrouter/openai/gpt-6-luna"


def cap_of(request):
    body = request.body
    return body.get("options", {}).get("num_predict") or next(
        body[field] for field in ("max_tokens", "max_completion_tokens") if field in body
    )


def caps(provider):
    return [cap_of(request) for request in provider.requests]


def free_plan(prompt_tokens):
    """Groq counts the cap against the 8,000 tokens of a minute."""

    def reply(request):
        total = prompt_tokens + cap_of(request)
        message = (
            "Request too large for model `m` in organization `org_01` service tier `on_demand` on "
            f"tokens per minute (TPM): Limit 8000, Requested {total}, please reduce your message "
            "size and try again."
        )
        error = {"message": message, "type": "tokens", "code": "rate_limit_exceeded"}
        return Raw({"error": error}, 413) if total > 8000 else LIT

    return reply


def credit_for(tokens):
    """OpenRouter sets the price of the whole cap aside."""

    def reply(request):
        message = (
            "This request requires more credits, or fewer max_tokens. You requested up to "
            f"{cap_of(request)} tokens, but can only afford {tokens}."
        )
        error = Raw({"error": {"message": message, "code": 402}}, 402)
        return error if cap_of(request) > tokens else LIT

    return reply


@pytest.mark.parametrize(
    "text",
    ["The lamp is on. " * 800, "Настольная лампа включена. " * 700, f"{' ' * 24}lamp\n" * 1500],
    ids=["english", "russian", "indented"],
)
def test_the_default_cap_shrinks_to_what_a_minute_allows(ask, provider, text):
    result = ask(free_plan(3500), models=[GROQ], stdin=text)
    assert (result["status"], caps(provider)) == ("ok", [6000, 4500])
    assert codes(result["warnings"]) == ["max_output_tokens_lowered"]


def test_an_image_may_be_what_fills_the_minute(ask, provider, tenon):
    tenon.write(tenon.config, {"models": {GROQ: {"takes_images": True}}})
    image = tenon.write("lamp.png", b"\x89PNG\r\n\x1a\n" + bytes(40))
    result = ask(free_plan(3500), models=[GROQ], flags=["--attach", image])
    assert (result["status"], caps(provider)) == ("ok", [6000, 4500])


def test_a_cap_that_the_user_set_stays(ask, provider):
    flags = ["--max-output-tokens", "6000"]
    result = ask(free_plan(3500), models=[GROQ], stdin="lamp " * 3500, flags=flags)
    assert (codes(result["errors"]), caps(provider)) == (["request_too_large"], [6000])


@pytest.mark.parametrize(
    ("model", "cap"),
    [
        (ROUTED, 25000),
        ("openrouter/anthropic/claude-haiku-5.5", 20000),
        ("openrouter/google/gemini-4-neon", 25000),
        ("openrouter/openai/gpt-4o", 4096),
        ("ollama/qwen3:8b", 12000),
        ("ollama/qwen2.5:1.5b", 4096),
    ],
)
def test_a_reasoning_model_has_room_on_a_router_and_locally(ask, provider, model, cap):
    ask(LIT, models=[model])
    assert caps(provider) == [cap]


def test_the_room_for_reasoning_shrinks_to_the_credit(ask, provider):
    result = ask(credit_for(9000), models=[ROUTED])
    assert (result["status"], caps(provider)) == ("ok", [25000, 9000])
    assert codes(result["warnings"]) == ["max_output_tokens_lowered"]


def test_credit_that_is_nearly_gone_is_reported(ask, provider):
    result = ask(credit_for(300), models=[ROUTED])
    assert (codes(result["errors"]), caps(provider)) == (["quota_exceeded"], [25000])


def test_azure_gets_no_effort_that_chat_completions_lacks(ask, provider):
    result = ask(LIT, models=["azure/my-deployment"], params={"reasoning_effort": "max"})
    assert "reasoning_effort" not in provider.requests[0].body
    assert codes(result["warnings"]) == ["param_ignored"]
