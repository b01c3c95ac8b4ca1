"""The user's additions to the table of what hosts say, and parameters that hosts spell apart."""

import re
from decimal import Decimal

import pytest

from support import ROOT, Answer, Raw
from support.asker import LIT, MODEL, codes

DOCUMENTED = re.search(
    r"```yaml\n(.*?)```", next(ROOT.glob("docs/**/signals.md")).read_text(), re.S
)[1]


def configure(tenon, text):
    tenon.config.parent.mkdir(parents=True, exist_ok=True)
    tenon.config.write_text(text)


def error(status, message="No.", **fields):
    return Raw({"error": {"message": message, **fields}}, status)


def test_a_filter_of_the_users_host_is_not_taken_to_the_next_model(tenon, ask):
    configure(tenon, DOCUMENTED)
    result = ask(error(403, code="guard_tripped"), models=["acme/m", "acme/second"])
    assert (result["status"], len(result["attempts"])) == ("refusal", 1)


def test_a_rule_for_one_provider_leaves_the_others_alone(tenon, ask):
    configure(tenon, DOCUMENTED)
    assert codes(ask(error(403, code="guard_tripped"))["errors"]) == ["permission_denied"]


def test_the_users_phrase_stops_the_retries(tenon, ask):
    configure(tenon, DOCUMENTED)
    result = ask(error(429, "Team allowance for May is USED UP."))
    assert (codes(result["errors"]), len(result["attempts"])) == (["quota_exceeded"], 1)


@pytest.mark.parametrize("flags", [[], ["--stream"]], ids=["whole", "streamed"])
def test_the_users_finish_reasons_come_before_the_built_in_ones(tenon, ask, flags):
    configure(tenon, "signals: {finish_reasons: {means: cut_off, codes: [eos, 7]}}")
    assert ask(Answer(LIT, finish="eos"), flags=flags)["status"] == "truncated"
    assert ask(Answer(LIT, finish="eos_token"), flags=flags)["status"] == "ok"


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("error: []", 3, 'did you mean "errors"'),
        ("errors: [{means: blocked, codes: x}]", 20, "content_filtered"),
        ("errors: [{means: normal, codes: x}]", 20, 'not "normal"'),
        ("errors: [{means: refused}]", 12, "needs codes or phrases"),
        ("errors: [{codes: x}]", 12, "needs means"),
        ("errors: [{means: refused, rejects: seed, codes: x}]", 12, "not both"),
        ("errors: [{means: refused, phrases: ['']}]", 39, "must not be empty"),
        ("errors: [{means: refused, phrases: ['* *']}]", 39, "would match any text"),
        ("errors: [{means: refused, codes: x, status: 4xx}]", 47, "HTTP status"),
        ("errors: [{means: refused, codes: x, provider: grok}]", 49, "groq"),
        ("errors: [blocked]", 12, "must be a map"),
        ("finish_reasons: [{rejects: seed, codes: x}]", 21, "rejects"),
        ("reasoning_markers: [{open: <a>}]", 23, "both open and close"),
        ("token_counts: {limit: [window is]}", 26, "needs a #"),
    ],
)
def test_a_mistake_is_named_with_its_position(tenon, ask, line, column, cause):
    configure(tenon, f"signals:\n  {line}\n")
    done = ask.run(Answer(LIT))
    assert done.returncode == 2
    assert f"tenon.yaml:2:{column}: " in done.stderr
    assert cause in done.stderr


def test_a_model_without_a_system_role_gets_that_text_from_the_user(tenon, ask, provider):
    configure(tenon, f"models: {{{MODEL}: {{system_in_user_turn: true}}}}")
    assert ask(Answer(LIT), instructions="Mind the lamp.")["status"] == "ok"
    [message] = provider.requests[0].body["messages"]
    assert message["role"] == "user"
    assert message["content"].startswith("Mind the lamp.")
    assert message["content"].endswith("\n\nIs it on?")


@pytest.mark.parametrize(("mode", "streamed"), [("schema", False), ("json", False), ("tool", True)])
def test_groq_is_not_asked_to_stream_a_response_format(ask, provider, mode, streamed):
    result = ask(Answer(LIT), models=["groq/openai/gpt-oss-20b"], mode=mode, flags=["--stream"])
    assert result["parsed_output"] == LIT
    assert provider.requests[0].streamed == streamed
    assert ("param_ignored" in codes(result["warnings"])) != streamed


@pytest.mark.parametrize(
    ("mode", "effort", "sent", "warned"),
    [
        ("tool", "high", {"thinking": {"type": "disabled"}}, True),
        ("json", "none", {"thinking": {"type": "disabled"}}, False),
        ("json", "high", {"reasoning_effort": "high"}, False),
    ],
)
def test_deepseek_never_gets_an_effort_beside_disabled_thinking(
    ask, provider, mode, effort, sent, warned
):
    flags = ["--param", f"reasoning_effort={effort}"]
    result = ask(Answer(LIT), models=["deepseek/deepseek-flash"], mode=mode, flags=flags)
    body = provider.requests[0].body
    assert {key: body[key] for key in ("thinking", "reasoning_effort") if key in body} == sent
    assert ("param_ignored" in codes(result["warnings"])) == warned


def test_no_effort_turns_off_thinking_on_claude(ask, provider):
    flags = ["--param", "reasoning_effort=none"]
    result = ask(Answer(LIT), models=["anthropic/claude-haiku-5-5"], mode="schema", flags=flags)
    body = provider.requests[0].body
    assert body["thinking"] == {"type": "disabled"}
    assert "effort" not in body["output_config"]
    assert "param_ignored" not in codes(result["warnings"])


@pytest.mark.parametrize(
    ("asked", "sent", "warnings"),
    [("1", "0.99", ["top_p_lowered"]), ("0", "0.01", ["top_p_raised"]), ("0.5", "0.5", [])],
)
def test_cohere_gets_a_top_p_within_its_range(ask, provider, asked, sent, warnings):
    result = ask(Answer(LIT), models=["cohere/m"], flags=["--param", f"top_p={asked}"])
    assert provider.requests[0].body["p"] == Decimal(sent)
    assert [code for code in codes(result["warnings"]) if code.startswith("top_p")] == warnings
