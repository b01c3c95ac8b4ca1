"""The built-in catalog: prices, retirements, room for reasoning and efforts."""

from decimal import Decimal

import pytest
import yaml

from support import ROOT, Answer, Raw
from support.asker import LAMP, LIT, codes

PROVIDERS = yaml.safe_load((ROOT / "data/providers.yaml").read_text())["providers"]
MODELS = yaml.safe_load((ROOT / "data/models.yaml").read_text())


def cost(ask, model, given, cached=0):
    reply = Answer(LIT, input_tokens=given, output_tokens=1000, cached_tokens=cached)
    return ask(reply, models=[model], mode="auto")["cost_usd"]


def sent(ask, model, **settings):
    result = ask(LIT, models=[model], mode="auto", **settings)
    return ask.provider.requests[-1].body, codes(result["warnings"])


@pytest.mark.parametrize(
    ("model", "given", "cached", "dollars"),
    [
        ("anthropic/claude-haiku-5-5", 100_000, 0, "0.0105"),
        ("anthropic/claude-haiku-5-5", 200_000, 0, "0.1025"),
        ("openai/gpt-5.5", 300_000, 0, "3.045"),
        ("openai/gpt-6.3-astra", 2000, 1000, "0.0484"),
        ("openai-responses/gpt-6.2-sol", 2000, 1000, "0.0121"),
        ("gemini/gemini-4-neon", 2000, 1000, "0.01815"),
        ("groq/openai/gpt-oss-20b", 1000, 0, "0.00053"),
        ("deepseek/deepseek-flash", 1000, 0, "0.0015"),
        ("xai/grok-4.3", 1000, 0, "0.00375"),
    ],
)
def test_a_price_is_the_vendors(ask, model, given, cached, dollars):
    assert cost(ask, model, given, cached) == Decimal(dollars)


@pytest.mark.parametrize(
    ("today", "dollars"), [("2030-12-31", "1"), ("2031-01-01", "2"), ("2031-03-01", "3")]
)
def test_an_announced_price_applies_from_its_day(ask, today, dollars):
    config = """
        models:
          openai/m:
            price:
              from: {2031-02-01: {input: 0, output: 3000}, "2031-01-01": {input: 0, output: 2000}}
              input: 0
              output: 1000
    """
    ask.tenon.write(ask.tenon.config, config)
    ask.tenon.env["TENON_TODAY"] = today
    assert cost(ask, "openai/m", 10) == Decimal(dollars)


@pytest.mark.parametrize("name", ["perplexity/sonar", "perplexity-agent/perplexity/sonar"])
def test_perplexitys_cost_is_the_one_that_it_reports(ask, name):
    text = '{"state": "on"}'
    usage = {"cost": {"input_cost": 0.001, "total_cost": 0.0075}}
    body = {
        "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
        "usage": usage | {"prompt_tokens": 5, "completion_tokens": 5},
    }
    if "agent" in name:
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        body = {
            "status": "completed",
            "output": [{"type": "search_results", "results": []}, message],
            "usage": usage | {"input_tokens": 5, "output_tokens": 5},
        }
    result = ask(Raw(body), models=[name], schema={"type": "object"}, mode="prompt")
    assert (result["status"], result["cost_usd"]) == ("ok", Decimal("0.0075"))


@pytest.mark.parametrize(
    ("today", "said"),
    [
        ("2031-12-01", None),
        ("2031-12-02", "acme/m retires on 2032-03-01"),
        ("2032-03-02", "acme/m was retired on 2032-03-01"),
    ],
)
def test_lint_and_doctor_warn_from_90_days_before_a_retirement(tenon, provider, today, said):
    config = f"providers: {{acme: {{base_url: '{provider.url}'}}}}\n"
    tenon.write(tenon.config, config + "models: {acme/m: {retires: 2032-03-01}}")
    tenon.env["TENON_TODAY"] = today
    contract = tenon.write("lamp.json", {"schema": LAMP, "models": ["acme/m"]})
    provider.routes["/models"] = Raw({"data": [{"id": "m"}]})
    findings = tenon("lint", contract, expect=0).stdout
    checks = tenon("doctor", "--model", "acme/m", "--json", expect=0).json()["checks"]
    warned = [(c["status"], c["message"]) for c in checks if "retire" in c["message"]]
    assert all(c["check"] == "catalog" for c in checks if "retire" in c["message"])
    assert warned == ([("warning", said)] if said else [])
    assert f"warning[retiring_model]: {said}" in findings if said else "retir" not in findings


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        ("openai/gpt-4.1", True),
        ("openai-responses/gpt-4.1-2025-04-14", True),
        ("gemini/gemini-2.5-flash", True),
        ("deepseek/deepseek-v4-flash", True),
        ("azure/gpt-4.1", False),  # Azure has dates of its own
        *(
            (f"{name}/{p['default_model']}", False)
            for name, p in PROVIDERS.items()
            if "default_model" in p
        ),
    ],
)
def test_old_models_are_ending_and_no_default_model_is(tenon, model, ending):
    tenon.env["TENON_TODAY"] = MODELS["checked"]
    found = tenon("lint", tenon.write("lamp.json", LAMP), "--model", model).stdout
    assert ("retiring_model" in found) == ending


@pytest.mark.parametrize(
    ("config", "today", "said"),
    [
        ("", "30/12/2026", "TENON_TODAY must be a date"),
        ("models: {openai/m: {retires: 2027-02-30}}", None, ":1:30: retires must be a date"),
        ("models: {openai/m: {price: {input: 1, output: 1, from: {soon: 2}}}}", None, "is a date"),
    ],
)
def test_a_wrong_date_is_refused(tenon, config, today, said):
    tenon.write(tenon.config, config)
    contract = tenon.write("lamp.json", LAMP)
    assert said in tenon("lint", contract, env={"TENON_TODAY": today}, expect=2).stderr


@pytest.mark.parametrize(
    ("model", "field", "cap"),
    [
        ("openai/gpt-6-luna", "max_completion_tokens", 25000),
        ("openai-responses/gpt-6.2-astra", "max_output_tokens", 25000),
        ("anthropic/claude-haiku-5-5", "max_tokens", 20000),
        ("deepseek/deepseek-flash", "max_tokens", 25000),
        ("xai/grok-4.7", "max_completion_tokens", 25000),
        ("groq/openai/gpt-oss-20b", "max_completion_tokens", 6000),
        ("anthropic/claude-haiku-4-5", "max_tokens", 4096),
    ],
)
def test_a_model_that_reasons_gets_room_unless_a_cap_is_set(ask, model, field, cap):
    assert sent(ask, model)[0][field] == cap
    assert sent(ask, model, policy={"max_output_tokens": 4096})[0][field] == 4096


@pytest.mark.parametrize(
    ("model", "effort", "taken"),
    [
        ("openai/gpt-6.2-astra", "max", False),
        ("openai/gpt-unheard-of", "max", False),
        ("openai-responses/gpt-6.2-astra", "max", True),
        ("openai/gpt-5.6", "none", True),
        ("mistral/mistral-small-2603", "high", True),
        ("mistral/mistral-small-2603", "low", False),
        ("mistral/mistral-large-4", "low", True),
        ("mistral/ministral-8b-2512", "high", False),
        ("xai/grok-4.3", "none", True),
        ("xai/grok-4.6", "none", False),
        ("xai/grok-4.20", "low", False),
    ],
)
def test_an_effort_goes_only_to_a_model_that_takes_it(ask, model, effort, taken):
    body, warnings = sent(ask, model, params={"reasoning_effort": effort})
    found = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
    assert (found, "param_ignored" in warnings) == (effort if taken else None, not taken)


def test_bare_gpt_5_6_is_one_of_its_family(ask):
    body, _ = sent(ask, "openai/gpt-5.6", params={"reasoning_effort": "none", "temperature": 0})
    assert body["temperature"] == 0


def test_deepseeks_default_model_takes_images(ask):
    image = ask.tenon.write("a.png", b"\x89PNG\r\n\x1a\n" + bytes(64))
    model = f"deepseek/{PROVIDERS['deepseek']['default_model']}"
    body, _ = sent(ask, model, flags=["--attach", image])
    assert body["model"] == "deepseek-flash" and "image_url" in str(body["messages"])
