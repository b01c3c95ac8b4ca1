"""One request: repair, retries, fallback, the budget, and what the result reports."""

from decimal import Decimal

import pytest

from support import KEY, Answer, Hangup, Raw, dumps
from support.asker import LIT, MAIN_MODELS, closed, codes

BAD = {"state": "dim", "watts": 60}
TWO = ["openai-compatible/first", "openai-compatible/second"]
BUSY = Raw({"error": {"message": "busy"}}, 503, {"retry-after-ms": "1"})
DIM_RULE = {"name": "dim", "check": "output.watts < 50", "message": "Too bright."}
DIMMED = {"state": "on", "watts": 40}


def kinds(result):
    return [attempt["kind"] for attempt in result["attempts"]]


@pytest.mark.parametrize("mode", ["auto", "tool", "prompt"])
@pytest.mark.parametrize("model", MAIN_MODELS)
def test_one_repair_names_the_version_and_the_errors(ask, model, mode):
    result = ask(BAD, LIT, models=[model], mode=mode, version="v7")
    assert (result["parsed_output"], result["repair_count"]) == (LIT, 1)
    assert kinds(result) == ["first", "repair"]
    assert result["errors"] == []
    assert codes(result["attempts"][0]["errors"]) == ["invalid_enum"]
    assert (result["usage"]["input_tokens"], result["usage"]["output_tokens"]) == (200, 40)
    repair = ask.provider.requests[1].content.decode()
    assert "schema version v7" in repair
    assert "/state" in repair
    assert "dim" in repair


@pytest.mark.parametrize("model", MAIN_MODELS[:5])
def test_a_refusal_is_neither_repaired_nor_shopped_around(ask, model):
    result = ask(Answer("No.", finish="refusal"), LIT, models=[model, model + "-2"], mode="auto")
    assert (result["status"], kinds(result)) == ("refusal", ["first"])


@pytest.mark.parametrize("model", MAIN_MODELS)
def test_a_cut_reply_is_not_repaired_even_if_it_validates(ask, model):
    result = ask(Answer(LIT, finish="length"), LIT, models=[model], mode="auto")
    assert (result["status"], kinds(result)) == ("truncated", ["first"])


@pytest.mark.parametrize(
    ("reply", "code"),
    [(Answer(LIT, tool=False), "missing_tool_call"), (Answer(LIT, tool="x"), "tool_call_mismatch")],
)
def test_tool_mode_wants_its_tool(ask, reply, code):
    result = ask(reply, LIT, mode="tool")
    assert codes(result["attempts"][0]["errors"]) == [code]
    assert result["status"] == "ok"


def test_the_repair_allowance_covers_the_whole_request(ask):
    result = ask(BAD, models=TWO)
    assert kinds(result) == ["first", "repair", "fallback"]
    assert (result["status"], result["model"]) == ("invalid", "second")


def test_the_next_model_starts_from_the_input_alone(ask):
    assert ask(BAD, BAD, LIT, models=TWO)["status"] == "ok"
    first, _, third = (request.body["messages"] for request in ask.provider.requests)
    assert third == first


@pytest.mark.parametrize("failure", [BUSY, Hangup(), Answer(LIT, cut=30)])
def test_a_passing_failure_is_retried(ask, failure):
    result = ask(failure, LIT)
    assert (result["status"], kinds(result)) == ("ok", ["first", "retry"])


def test_the_providers_delay_is_honoured(ask):
    ask(Raw({"error": {"message": "slow down"}}, 429, {"Retry-After": "1"}), LIT)
    first, second = ask.provider.requests
    assert second.time - first.time >= 1


def test_a_delay_past_the_deadline_goes_to_the_next_model(ask):
    result = ask(Raw("slow down", 429, {"Retry-After": "3600"}), LIT, models=TWO)
    assert kinds(result) == ["first", "fallback"]
    assert "budget_exhausted" in codes(result["warnings"])


def test_a_lasting_failure_is_not_retried(ask):
    result = ask(Raw({"error": {"message": "no"}}, 400), LIT, models=TWO)
    assert kinds(result) == ["first", "fallback"]


def test_each_later_model_keeps_one_call_of_the_budget(ask):
    result = ask(BUSY, models=TWO, flags=["--retries", "9", "--max-calls", "4"])
    assert kinds(result) == ["first", "retry", "retry", "fallback"]


def test_a_stalled_model_leaves_time_for_the_next(ask):
    result = ask(Answer(LIT, delay=60), LIT, models=TWO, flags=["--timeout-seconds", "4"])
    assert codes(result["attempts"][0]["errors"]) == ["timeout"]
    assert (result["status"], result["usage"]["complete"]) == ("ok", False)


def test_fallback_follows_the_policy(ask):
    result = ask(BAD, models=TWO, policy={"fallback_on": ["provider_error"], "repair": 0})
    assert kinds(result) == ["first"]


def test_a_failed_rule_is_repaired(ask):
    result = ask(LIT, DIMMED, rules=[DIM_RULE])
    assert result["parsed_output"] == DIMMED
    assert b"Too bright." in ask.provider.requests[1].content


def test_a_sensitive_rule_ends_the_request(ask):
    result = ask(LIT, DIMMED, models=TWO, rules=[DIM_RULE | {"repairable": False}])
    assert (codes(result["errors"]), kinds(result)) == (["semantic_rule_failed"], ["first"])


@pytest.mark.parametrize("second", [LIT, BAD, Raw("down", 400)])
def test_an_advisory_rule_never_loses_a_valid_answer(ask, second):
    result = ask(LIT, second, rules=[DIM_RULE | {"advisory": True}])
    assert (result["parsed_output"], result["repair_count"]) == (LIT, 1)
    assert "semantic_rule_failed" in codes(result["warnings"])


def test_rules_read_a_context_that_the_model_never_sees(ask):
    context = ask.tenon.write("context.json", {"fuse_rating": 50})
    rule = {"name": "fuse", "check": "output.watts <= context.fuse_rating"}
    result = ask(LIT, rules=[rule], flags=["--context", context, "--repair", "0"])
    assert codes(result["errors"]) == ["semantic_rule_failed"]
    assert b"fuse_rating" not in ask.provider.requests[0].content


def test_a_limit_in_validation_gets_no_repair(ask):
    result = ask("[" * 600 + "]" * 600, schema={"type": "array"})
    assert (codes(result["errors"]), kinds(result)) == (["limit_exceeded"], ["first"])


def test_degrade_shows_the_text_and_keeps_the_status(ask):
    done = ask.run("It is \x1b[31mon.", flags=["--on-failure", "degrade"])
    assert (done.returncode, done.stdout) == (1, "It is \\u001b[31mon.\n")
    assert "not validated" in done.stderr
    assert ask("It is on.", flags=["--on-failure", "degrade"])["degraded"]


def test_auto_steps_down_when_the_schema_is_rejected(ask):
    error = {"message": "Invalid schema for response_format 'lamp'", "param": "response_format"}
    rejected = Raw({"error": error}, 400)
    result = ask(rejected, LIT, models=["openai/gpt-4.1"], mode="auto")
    assert (result["status"], kinds(result)) == ("ok", ["first", "step_down"])
    assert "mode_stepped_down" in codes(result["warnings"])
    assert len(ask(rejected, models=["openai/gpt-4.1"], mode="auto")["attempts"]) == 4
    assert len(ask(rejected, models=["openai/gpt-4.1"], mode="schema")["attempts"]) == 1


def test_an_optional_field_sent_as_null_comes_back_absent(ask):
    schema = closed(["a"], a={"type": "integer"}, b={"type": "string"})
    result = ask({"a": 1, "b": None}, schema=schema, models=["openai/gpt-4.1"], mode="auto")
    assert (result["parsed_output"], result["recoveries"]) == ({"a": 1}, [])


def test_cost_is_summed_over_attempts(ask):
    replies = [Answer(BAD, input_tokens=1000), Answer(LIT, input_tokens=1000, cached_tokens=600)]
    result = ask(*replies, models=["openai/gpt-4.1"])
    assert result["usage"]["cached_input_tokens"] == 600
    assert result["cost_usd"] == (1400 * 2 + 600 * Decimal("0.5") + 40 * 8) / 1_000_000


def test_an_unknown_price_is_null(ask):
    assert ask(LIT, models=["openai/not-in-the-catalog"])["cost_usd"] is None


@pytest.mark.parametrize(
    "echo",
    [
        Raw({"error": {"message": f"Incorrect API key provided: {KEY}."}}, 401),
        Answer(f"Your key is {KEY}"),
        Answer({"note": KEY}),
        Answer('{"note": "\\u0073' + KEY[1:] + '"}'),
        Answer({KEY: 1}),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_an_echoed_key_is_never_shown(ask, echo, flags):
    """The runner fails any test whose output holds the key."""
    schema = closed(note={"type": "string"})
    result = ask(echo, schema=schema, models=["openai/gpt-4.1"], flags=["--verbose", *flags])
    assert result["status"] != "ok"
    shown = dumps(result)
    assert KEY[1:] not in shown
    assert not any(KEY[at : at + 4] + "\\" in shown for at in range(8, 12)), "it came in pieces"
