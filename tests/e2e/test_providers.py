"""Each provider's address, key and peculiarities, and providers added by configuration."""

from decimal import Decimal

import pytest

from support import KEY, ROOT, Answer, Raw
from support.asker import LAMP, LIT, codes

BEARER = ("Authorization", f"Bearer {KEY}")
# The variables of its key and its base URL, the path that follows, the key's header, auto's mode.
PROVIDERS = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/chat/completions", BEARER, "schema"),
    "openai-responses": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/responses", BEARER, "schema"),
    "anthropic": (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "/v1/messages",
        ("x-api-key", KEY),
        "schema",
    ),
    "gemini": (
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "/v1beta/models/m:generateContent",
        ("x-goog-api-key", KEY),
        "schema",
    ),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_HOST", "/api/chat", BEARER, "schema"),
    "mistral": ("MISTRAL_API_KEY", None, "/v1/chat/completions", BEARER, "schema"),
    "cohere": ("CO_API_KEY", "CO_API_URL", "/v2/chat", BEARER, "schema"),
    "azure": (
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_ENDPOINT",
        "/openai/v1/chat/completions",
        ("api-key", KEY),
        "schema",
    ),
    "vllm": ("VLLM_API_KEY", "VLLM_BASE_URL", "/v1/chat/completions", BEARER, "schema"),
    "llamacpp": ("LLAMA_API_KEY", "LLAMACPP_BASE_URL", "/v1/chat/completions", BEARER, "schema"),
    "groq": ("GROQ_API_KEY", "GROQ_BASE_URL", "/openai/v1/chat/completions", BEARER, "tool"),
    "deepseek": ("DEEPSEEK_API_KEY", None, "/chat/completions", BEARER, "tool"),
    "xai": ("XAI_API_KEY", "XAI_BASE_URL", "/v1/chat/completions", BEARER, "schema"),
    "perplexity": (
        "PERPLEXITY_API_KEY",
        "PERPLEXITY_BASE_URL",
        "/chat/completions",
        BEARER,
        "schema",
    ),
    "perplexity-agent": (
        "PERPLEXITY_API_KEY",
        "PERPLEXITY_BASE_URL",
        "/v1/responses",
        BEARER,
        "schema",
    ),
    "openrouter": (
        "OPENROUTER_API_KEY",
        "OPENROUTER_BASE_URL",
        "/chat/completions",
        BEARER,
        "schema",
    ),
    "openai-compatible": (
        "OPENAI_COMPATIBLE_API_KEY",
        "OPENAI_COMPATIBLE_BASE_URL",
        "/chat/completions",
        BEARER,
        "schema",
    ),
}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(64)


def run(tenon, model, *flags, env):
    contract = tenon.write("lamp.json", LAMP)
    done = tenon(
        "run", contract, "--json", "--model", model, *flags, stdin="On?", env=env, expect=0
    )
    return done.json()


def sent(ask, model, mode="auto", *flags, **settings):
    """The body of the one request, and the result."""
    result = ask(LIT, models=[model], mode=mode, flags=flags, **settings)
    assert result["parsed_output"] == LIT
    return ask.provider.requests[-1].body, result


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_provider_works_from_its_own_variables(tenon, provider, name):
    key_variable, url_variable, path, (header, value), mode = PROVIDERS[name]
    tenon.drop_keys()
    provider.reply(LIT)
    env = {key_variable: KEY} | ({url_variable: provider.url} if url_variable else {})
    result = run(
        tenon, f"{name}/m", *([] if url_variable else ["--base-url", provider.url]), env=env
    )
    assert (result["parsed_output"], result["provider"], result["mode"]) == (LIT, name, mode)
    assert result["cost_usd"] is None
    [request] = provider.requests
    assert (request.path, request.headers[header]) == (path, value)
    row = next(
        line
        for line in (ROOT / "docs/reference/providers.md").open()
        if line.startswith(f"| `{name}` |")
    )
    assert key_variable in row and (url_variable or "") in row


@pytest.mark.parametrize("typed", ["", "/", "/v1", "/v1/"])
def test_a_path_prefix_is_added_once(tenon, provider, typed):
    provider.reply(LIT)
    run(tenon, "llamacpp/m", "--base-url", provider.url + typed, env={})
    assert provider.requests[0].path == "/v1/chat/completions"


def test_azures_older_address_keeps_its_version(tenon, provider):
    tenon.write(tenon.config, "providers: {azure: {path_prefix: null}}")
    provider.reply(LIT)
    endpoint = f"{provider.url}/openai/deployments/prod?api-version=2024-10-21"
    run(tenon, "azure/prod", env={"AZURE_OPENAI_ENDPOINT": endpoint})
    path = "/openai/deployments/prod/chat/completions?api-version=2024-10-21"
    assert provider.requests[0].path == path


def test_the_provider_in_the_manual_is_added_by_configuration_alone(tenon, provider):
    section = (
        (ROOT / "docs/reference/providers.md").read_text().partition("## Adding a provider")[2]
    )
    example = section.split("```")[1].removeprefix("yaml")
    tenon.write(tenon.config, example.replace("https://api.acme.example", provider.url))
    provider.reply(Answer(LIT, input_tokens=1000, output_tokens=100))
    result = run(tenon, "acme/rocket-2", env={"ACME_API_KEY": KEY})
    assert (result["parsed_output"], result["mode"]) == (LIT, "tool")
    assert result["cost_usd"] == Decimal("0.00065")
    [request] = provider.requests
    assert request.path == "/v1/chat/completions"
    assert (request.headers["Authorization"], request.headers["X-Team"]) == (BEARER[1], "support")
    assert request.body["max_completion_tokens"] == 2048
    assert codes(result["warnings"]) == ["max_output_tokens_lowered"]


def test_an_added_provider_may_speak_another_wire_format(tenon, provider):
    relay = {"wire": "anthropic", "base_url": provider.url, "api_key_env": "RELAY_KEY"}
    tenon.write(tenon.config, {"providers": {"relay": relay | {"models_of": "anthropic"}}})
    provider.reply(LIT)
    result = run(tenon, "relay/claude-haiku-4-5", "--mode", "tool", env={"RELAY_KEY": KEY})
    [request] = provider.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert (request.body["tool_choice"]["type"], result["cost_usd"]) == ("tool", None)


@pytest.mark.parametrize(
    ("model", "mode", "expected"),
    [
        ("openai/gpt-6-luna", "tool", {"reasoning_effort": "none", "parallel_tool_calls": False}),
        ("openai-responses/gpt-4.1", "schema", {"store": False}),
        (
            "anthropic/claude-opus-5-6",
            "tool",
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
        ),
        ("openrouter/a/b", "schema", {"model": "a/b", "provider": {"require_parameters": True}}),
        ("deepseek/m", "tool", {"thinking": {"type": "disabled"}, "max_tokens": 4096}),
        ("llamacpp/m", "tool", {"tool_choice": "required"}),
        ("cohere/m", "tool", {"tool_choice": "REQUIRED", "strict_tools": True}),
        ("ollama/m", "json", {"format": "json", "truncate": False, "shift": False}),
    ],
)
def test_a_hosts_peculiarity_reaches_the_request(ask, model, mode, expected):
    body, _ = sent(ask, model, mode)
    assert {key: body.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("model", "mode"), [("anthropic/m", "json"), ("openai/gpt-6.2-astra", "tool")]
)
def test_a_mode_that_a_model_lacks_is_refused_and_not_swapped(ask, model, mode):
    done = ask.run(LIT, models=[model], mode=mode)
    assert (done.returncode, ask.provider.requests) == (2, [])
    assert mode in done.stderr


def test_a_parameter_is_sent_only_when_set_and_taken(ask):
    assert "temperature" not in sent(ask, "openai/gpt-4.1")[0]
    assert sent(ask, "openai/gpt-4.1", params={"temperature": 0})[0]["temperature"] == 0
    body, result = sent(ask, "openai/gpt-6.2-astra", params={"temperature": 0})
    assert "temperature" not in body and codes(result["warnings"]) == ["param_ignored"]


def test_extra_body_adds_to_a_request_but_cannot_undo_its_mode(ask):
    extra = {"generationConfig": {"topK": 3, "responseMimeType": "text/plain"}}
    body, result = sent(ask, "gemini/m", params={"extra_body": extra})
    config = body["generationConfig"]
    assert (config["topK"], config["responseMimeType"]) == (3, "application/json")
    assert codes(result["warnings"]) == ["param_ignored"]


def test_a_token_cap_is_kept_within_what_the_api_takes(ask):
    assert sent(ask, "gemini/m")[0]["generationConfig"]["maxOutputTokens"] == 4096
    body, _ = sent(ask, "gemini/m", "auto", "--max-output-tokens", 2**31 - 1)
    assert body["generationConfig"]["maxOutputTokens"] == 2**31 - 1
    reply = Answer(LIT, output_tokens=9)
    result = ask(reply, models=["openai-responses/m"], flags=["--max-output-tokens", 12])
    assert ask.provider.requests[-1].body["max_output_tokens"] == 16
    assert codes(result["warnings"]) == ["max_output_tokens_raised"]


@pytest.mark.parametrize("mode", ["schema", "tool"])
def test_anthropics_cached_prefix_is_the_same_for_every_input_and_repair(ask, mode):
    contract = {"instructions": "Look.", "examples": [{"input": "Lit.", "output": LIT}]}
    for text in ["One?", "Two?"]:
        ask({"state": "dim"}, LIT, models=["anthropic/m"], mode=mode, stdin=text, **contract)
    bodies = [request.body for request in ask.provider.requests]
    prefixes = {str(body | {"messages": body["messages"][:2]}) for body in bodies}
    assert (len(bodies), len(prefixes)) == (4, 1)
    assert bodies[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" in bodies[0]["messages"][-2]["content"][0]


def test_ollama_is_shown_the_schema_that_it_enforces(ask):
    body, _ = sent(ask, "ollama/m")
    assert list(body["format"]["properties"]) == ["state", "watts"]
    assert '"watts"' in body["messages"][0]["content"]


def test_ollamas_context_fits_the_request_unless_it_is_set(ask):
    def context(**settings):
        return sent(ask, "ollama/m", **settings)[0]["options"]["num_ctx"]

    assert context(policy={"max_output_tokens": 100}) == 4096
    assert context() == 8192
    assert context(stdin="7" * 20000) == 32768  # a token a digit
    assert context(params={"num_ctx": 2048}) == 2048


def test_ollamas_tool_mode_warns_and_auto_steps_past_it(ask):
    assert codes(sent(ask, "ollama/m", "tool")[1]["warnings"]) == ["tool_arguments_rounded"]
    refusal = Raw({"error": "invalid JSON schema in format"}, 500)
    result = ask(refusal, LIT, models=["ollama/m"], mode="auto")
    assert (result["status"], result["mode"]) == ("ok", "json")


def test_an_image_never_goes_to_an_ollama_model_without_vision(ask):
    ask.provider.routes["/api/show"] = Raw({"capabilities": ["completion"]})
    done = ask.run(LIT, models=["ollama/m"], flags=["--attach", ask.tenon.write("a.png", PNG)])
    assert done.returncode != 0 and not ask.provider.requests
    assert "cannot take images" in done.stderr
