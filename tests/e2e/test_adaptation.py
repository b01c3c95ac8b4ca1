"""When a host rejects something that tenon chose, tenon changes it, asks again, and remembers."""

import re

import pytest

from support import Raw, dumps
from support.asker import LIT, MODEL, codes, kinds
from support.batcher import all_of, echo
from support.gateway import PARIS, SCHEMA, add_key, contract
from support.team import model as team_model

ROUTED = "openrouter/acme/tiny"
ROOMY = {"default_output_tokens": 20000, "price": {"input": 0, "output": 1000}}


def error(message, status=400):
    return Raw({"error": {"message": message}}, status)


def mode_of(request):
    if "tools" in request.body:
        return "tool"
    kind = request.body.get("response_format", {}).get("type")
    return {"json_schema": "schema", "json_object": "json", None: "prompt"}[kind]


def cap_of(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


def prompt_tokens(request):
    return len(dumps(request.body["messages"])) // 4


# Each rule gives the host's rejection of a request, or None.
def low_cap(request):
    message = f"max_tokens is too large: {cap_of(request)}. This model supports at most 1500."
    return error(message) if cap_of(request) > 1500 else None


def low_cap_unstated(request):
    return error("max_tokens is too large") if cap_of(request) > 1500 else None


def new_cap_field(request):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    return error(message) if "max_tokens" in request.body else None


def old_cap_field(request):
    message = "Unrecognized request argument supplied: max_completion_tokens"
    return error(message) if "max_completion_tokens" in request.body else None


def no_system_role(request):
    roles = [turn["role"] for turn in request.body["messages"]]
    return error("System role not supported") if "system" in roles else None


def cold_only(request):
    message = "Unsupported value: 'temperature' does not support this value with this model."
    return error(message) if request.body.get("temperature", 0) > 1 else None


def no_stream_options(request):
    message = "Unrecognized request argument supplied: stream_options"
    return error(message) if "stream_options" in request.body else None


def prompt_mode_only(request):
    return error("Bad request") if mode_of(request) != "prompt" else None


def small_context(request):
    prompt, cap = prompt_tokens(request), cap_of(request)
    message = (
        f"This model's maximum context length is 4400 tokens. However, you requested "
        f"{prompt + cap} tokens ({prompt} in the messages, {cap} in the completion)."
    )
    return error(message) if prompt + cap > 4400 else None


def no_endpoint(unless):
    message = "No endpoints found that can handle the requested parameters."
    return lambda request: None if unless(request) else error(message, 404)


def host(*rules, answer=LIT):
    def reply(request):
        rejection = next(filter(None, (rule(request) for rule in rules)), None)
        return rejection or (answer(request) if callable(answer) else answer)

    return reply


@pytest.mark.parametrize(
    ("rule", "flags", "code", "calls"),
    [
        (low_cap, [], "max_output_tokens_lowered", 2),
        (low_cap_unstated, [], "max_output_tokens_lowered", 3),
        (new_cap_field, [], "token_cap_field_changed", 2),
        (new_cap_field, ["--max-output-tokens", "900"], "token_cap_field_changed", 2),
        (no_system_role, [], "system_prompt_moved", 2),
        (cold_only, ["--param", "temperature=1.5"], "param_ignored", 2),
        (no_stream_options, ["--stream"], "param_ignored", 2),
        (prompt_mode_only, [], "mode_stepped_down", 4),
    ],
)
def test_the_setting_that_a_warning_names_saves_the_rejected_calls(ask, rule, flags, code, calls):
    result = ask(host(rule), mode="auto", flags=flags)
    assert (result["parsed_output"], len(result["attempts"])) == (LIT, calls)
    assert codes(result["warnings"]) == [code]
    setting = re.search(r"`(models: .*)` in tenon.yaml", result["warnings"][0]["message"])[1]
    ask.tenon.write(ask.tenon.config, setting)
    result = ask(host(rule), mode="auto", flags=flags)
    assert (result["parsed_output"], kinds(result)) == (LIT, ["first"])


def test_adaptations_add_up_and_last_through_a_repair(ask):
    answers = iter(["not JSON", LIT])
    rules = [new_cap_field, low_cap, no_system_role]
    result = ask(host(*rules, answer=lambda _: next(answers)), instructions="Be brief.")
    assert kinds(result) == ["first", "adapt", "adapt", "adapt", "repair"]
    assert len(result["warnings"]) == 3
    assert "Be brief." in dumps(ask.provider.requests[-1].body["messages"][0])


def test_auto_goes_down_through_every_mode(ask):
    result = ask(error("Bad request"), mode="auto")
    modes = [mode_of(request) for request in ask.provider.requests]
    assert modes == ["schema", "tool", "json", "prompt"]
    assert (codes(result["errors"]), result["warnings"]) == (["bad_request"], [])


def test_a_tight_budget_is_not_spent_on_the_same_schema_twice(ask):
    rejection = error("Invalid schema for response_format")
    result = ask(rejection, LIT, models=["openai/gpt-4.1"], mode="auto", flags=["--max-calls", "2"])
    assert (result["status"], result["mode"]) == ("ok", "json")


def test_adapting_stays_within_max_calls_and_leaves_a_call_for_the_fallback(ask):
    def only_the_second(request):
        return LIT if request.body["model"] == "second" else error("Bad request")

    models = [MODEL, "openai-compatible/second"]
    result = ask(only_the_second, models=models, mode="auto", flags=["--max-calls", "3"])
    assert (result["mode"], kinds(result)) == ("schema", ["first", "step_down", "fallback"])


@pytest.mark.parametrize(
    ("rule", "settings"),
    [
        (low_cap, {"flags": ["--max-output-tokens", "4096"]}),
        (low_cap, {"policy": {"max_output_tokens": 4096}}),
        (small_context, {"flags": ["--max-output-tokens", "4399"]}),
        (prompt_mode_only, {"mode": "schema"}),
    ],
)
def test_what_the_user_chose_is_not_changed(ask, rule, settings):
    result = ask(host(rule), **{"mode": "auto"} | settings)
    assert (result["status"], kinds(result)) == ("provider_error", ["first"])


@pytest.mark.parametrize(
    ("works", "mode", "warnings"),
    [
        (lambda request: "temperature" not in request.body, "schema", {"param_ignored"}),
        (lambda request: mode_of(request) == "json", "json", {"mode_stepped_down"}),
        (
            lambda request: mode_of(request) == "prompt" and "temperature" not in request.body,
            "prompt",
            {"mode_stepped_down", "param_ignored"},
        ),
    ],
)
def test_a_parameter_is_left_out_only_if_it_was_a_cause(ask, works, mode, warnings):
    flags = ["--param", "temperature=0"]
    result = ask(host(no_endpoint(unless=works)), models=[ROUTED], mode="auto", flags=flags)
    assert (result["mode"], result["parsed_output"]) == (mode, LIT)
    assert set(codes(result["warnings"])) == warnings
    assert ("temperature" in ask.provider.requests[-1].body) == ("param_ignored" not in warnings)


def test_a_batch_pays_once_and_every_row_warns(batch):
    batch.models = [MODEL]
    batch.provider.reply(host(new_cap_field, prompt_mode_only, answer=lambda _: {"echo": "x"}))
    batch(batch.numbered(5), "--concurrency", "1", "--mode", "auto")
    assert [len(line["attempts"]) for line in batch.lines()] == [5, 1, 1, 1, 1]
    assert len({dumps(line["warnings"]) for line in batch.lines()}) == 1
    assert "token_cap_field_changed" in codes(batch.lines()[-1]["warnings"])


def test_a_cap_for_one_prompt_is_not_remembered(batch):
    batch.provider.reply(host(small_context, answer=echo))
    batch(batch.rows({"input": "long " * 2000}, {"input": "short"}), "--concurrency", "1")
    long, short = batch.lines()
    assert "max_output_tokens: " in long["warnings"][0]["message"]
    assert (kinds(long), kinds(short), short["warnings"]) == (["first", "adapt"], ["first"], [])
    assert cap_of(batch.provider.requests[-1]) == 4096


def test_a_change_that_did_not_help_is_not_remembered(batch):
    batch.provider.reply(
        lambda request: error("No") if "row 1" in dumps(request.body) else echo(request)
    )
    batch(batch.numbered(3), "--concurrency", "1", "--mode", "auto", expect=None)
    assert batch.answers()[1:] == all_of(3)[1:]
    assert [line["mode"] for line in batch.lines()] == ["prompt", "schema", "schema"]


def test_an_adapted_answer_is_cached_under_the_request_as_it_was_asked(ask):
    settings = {"mode": "auto", "flags": ["--cache-seconds", "60"]}
    first = ask(host(prompt_mode_only), **settings)
    second = ask(host(prompt_mode_only), **settings)
    assert (second["cached"], second["mode"]) == (True, "prompt")
    assert second["warnings"] == first["warnings"]


def calls_of(provider, send):
    """The calls to the host that one request to the gateway makes."""
    earlier = len(provider.requests)
    assert send().answer == PARIS
    return provider.requests[earlier:]


def test_a_gateway_remembers_across_its_workers_by_tenant_and_schema(tenon, serve, provider):
    provider.reply(host(prompt_mode_only, answer=PARIS))
    ours, theirs = (add_key(tenon, name, "--model", "openai/*") for name in ("ours", "theirs"))
    gateway = serve("--workers", "4", contracts=[contract()])
    counts = [len(calls_of(provider, lambda: gateway.chat(key=ours))) for _ in range(12)]
    assert counts == [4] + [1] * 11
    assert len(calls_of(provider, lambda: gateway.chat(key=theirs))) == 4
    other = SCHEMA | {"description": "A place."}
    assert len(calls_of(provider, lambda: gateway.chat(schema=other, key=ours))) == 4


def test_memory_never_overrides_what_a_later_caller_chose(serve, provider):
    provider.reply(host(cold_only, low_cap, answer=PARIS))
    gateway = serve(contracts=[contract()])
    assert len(calls_of(provider, lambda: gateway.chat(temperature=1.5))) == 3
    [again] = calls_of(provider, lambda: gateway.chat(temperature=1.5))
    assert (cap_of(again), "temperature" in again.body) == (1500, False)
    [colder] = calls_of(provider, lambda: gateway.chat(temperature=1))
    assert colder.body["temperature"] == 1
    assert gateway.chat(max_tokens=2000).status != 200
    assert cap_of(provider.requests[-1]) == 2000


def test_a_remembered_cap_field_is_undone_when_the_host_changes(serve, provider):
    gateway = serve(contracts=[contract()])
    for rule in (old_cap_field, new_cap_field):
        provider.reply(host(rule, answer=PARIS))
        assert [len(calls_of(provider, gateway.chat)) for _ in range(2)] == [2, 1]


def test_a_python_client_remembers_and_gives_room(tenon, py, provider):
    tenon.write(tenon.config, {"models": {"openai/gpt-4.1": ROOMY}})
    provider.reply(host(no_system_role, answer=PARIS))
    results = [py.run(SCHEMA, "To Paris.", model="openai/gpt-4.1") for _ in range(2)]
    assert [len(result.attempts) for result in results] == [2, 1]
    assert cap_of(provider.requests[-1]) == 20000


def test_a_gated_call_keeps_the_tested_mode_and_cap(team):
    provider = team.host("acme")
    team.test()
    for rule in (prompt_mode_only, low_cap):
        provider.reply(host(rule, answer=team_model()))
        assert kinds(team.gated(expect=5).json()) == ["first"]


def test_a_model_qualifies_and_serves_with_the_adaptations_that_it_needs(team):
    provider = team.host(
        "acme", host(low_cap, no_system_role, prompt_mode_only, answer=team_model())
    )
    team.test()
    earlier = len(provider.requests)
    result = team.gated().json()
    assert (result["mode"], codes(result["warnings"])) == ("prompt", ["system_prompt_moved"])
    assert [cap_of(request) for request in provider.requests[earlier:]] == [1500, 1500]


@pytest.mark.parametrize(
    ("model", "policy", "cap"),
    [
        (ROOMY, {}, 20000),
        (ROOMY | {"max_output_tokens": 8000}, {}, 8000),
        (ROOMY, {"max_output_tokens": 4096}, 4096),
        ({}, {}, 4096),
    ],
)
def test_a_reasoning_model_gets_room_unless_a_cap_is_set(ask, model, policy, cap):
    ask.tenon.write(ask.tenon.config, {"models": {MODEL: model}})
    result = ask(LIT, policy=policy)
    assert (cap_of(ask.provider.requests[0]), result["warnings"]) == (cap, [])
    preview = ask.tenon("compile", "contract.json", "--model", MODEL, "--json", expect=0).json()
    assert preview["request"]["max_tokens"] == cap
    assert result["contract_sha256"] == ask(LIT)["contract_sha256"]


def test_a_spending_limit_counts_that_room(batch):
    batch.tenon.write(batch.tenon.config, {"models": {"openai/roomy": ROOMY}})
    batch.models = ["openai/roomy"]
    unreported = {"choices": [{"finish_reason": "stop", "message": {"content": '{"echo": "x"}'}}]}
    batch.provider.reply(Raw(unreported))
    # A reply with no usage is charged its whole cap, which is $20.
    batch(batch.numbered(9), "--concurrency", "1", "--max-cost", "30", expect=None)
    assert len(batch.provider.requests) == 2
