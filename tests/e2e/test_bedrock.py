"""Bedrock's replies, errors and binary streams, and its models in the catalog."""

import base64
import json
import struct
from urllib.parse import quote, unquote

import pytest

from support import KEY, ROOT, Answer, Raw, dumps
from support.asker import LAMP, LIT, codes
from support.event_stream import EVENT_STREAM, checked, event_frame, exception_frame, frame

CLAUDE = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PROFILE = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/a1b2"
ONE_CALL = ["--repair", "0", "--retries", "0", "--max-calls", "1"]


def delta(text):
    return event_frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}})


def stop(reason="end_turn"):
    return event_frame("messageStop", {"stopReason": reason})


def error(status, kind, message, **more):
    headers = {"x-amzn-ErrorType": f"{kind}Exception:http://internal.example/"}
    return Raw({"message": message} | more, status, headers)


def streamed(ask, *frames):
    reply = Raw(b"".join(frames), content_type=EVENT_STREAM)
    return ask(reply, models=[CLAUDE], mode="schema", flags=["--stream", *ONE_CALL])


def recorded_reply(response):
    body = response["body"]
    if response["body_form"] == "base64":
        body = base64.b64decode(body)
    return Raw(body, response["status"], response.get("headers", {}), response["content_type"])


def test_real_replies_give_the_recorded_results(ask, shared):
    paths = sorted((shared / "data" / "recordings-clouds" / "bedrock").glob("*.json"))
    assert len(paths) >= 28
    for path in paths:
        recording = json.loads(path.read_bytes())
        route, expect = recording["request"]["path"], recording["expect"]
        native = recording["provider"] == "bedrock"
        result = ask(
            recorded_reply(recording["response"]),
            schema=expect.get("schema", LAMP),
            name=recording.get("tool", "answer"),
            models=[f"bedrock/{unquote(route.split('/')[2])}" if native else "openai-responses/m"],
            mode={"tool": "tool", "native": "schema", "none": "prompt"}[recording["mode"]],
            flags=[*ONE_CALL, *["--stream"] * route.endswith("-stream")],
        )
        assert not native or ask.provider.requests[-1].path == route
        said = result["usage"] | {"status": result["status"], "output": result["parsed_output"]}
        names = {"status", "output", "input_tokens", "output_tokens"} & expect.keys()
        assert {name: said[name] for name in names} == {name: expect[name] for name in names}, path


def test_an_arn_is_one_segment_of_the_path_and_a_key_is_a_bearer_token(ask):
    ask(LIT, models=[f"bedrock/{PROFILE}"], mode="auto")
    [request] = ask.provider.requests
    assert request.path == f"/model/{quote(PROFILE, safe='')}/converse"
    assert request.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("guardrail_intervened", "refusal"),
        ("content_filtered", "refusal"),
        ("model_context_window_exceeded", "truncated"),
        ("stop_sequence", "truncated"),
        ("malformed_model_output", "invalid"),
        ("malformed_tool_use", "invalid"),
    ],
)
def test_a_valid_value_does_not_outweigh_the_stop_reason(ask, reason, status):
    whole = ask(Answer(LIT, finish=reason), models=[CLAUDE], mode="schema", flags=ONE_CALL)
    assert whole["status"] == streamed(ask, delta(dumps(LIT)), stop(reason))["status"] == status


@pytest.mark.parametrize(
    ("reply", "code", "calls"),
    [
        (error(403, "UnrecognizedClient", "The token is invalid."), "authentication_failed", 1),
        (
            error(403, "AccessDenied", "Make sure your API Key is valid."),
            "authentication_failed",
            1,
        ),
        (error(403, "AccessDenied", "No access to it."), "permission_denied", 1),
        (error(400, "Validation", "Input is too long."), "context_length_exceeded", 1),
        (error(400, "Validation", "ID x with on-demand throughput isn't"), "model_not_found", 1),
        (error(400, "ServiceQuotaExceeded", "Over."), "quota_exceeded", 1),
        (error(429, "Throttling", "Too many tokens per day."), "quota_exceeded", 1),
        (error(429, "Throttling", "Too many tokens, please wait."), "rate_limited", 2),
        (error(429, "ModelNotReady", "Loading."), "overloaded", 2),
        (error(408, "ModelTimeout", "Slow."), "provider_timeout", 2),
        (error(424, "ModelError", "Unexpected."), "server_error", 2),
        (error(424, "ModelError", "Busy.", originalStatusCode=429), "rate_limited", 2),
        (error(424, "ModelError", "Denied.", originalStatusCode=403), "permission_denied", 1),
    ],
)
def test_an_error_is_named_and_retried_only_if_it_may_pass(ask, reply, code, calls):
    reply.headers["x-amz-retry-after"] = "1"
    result = ask(reply, models=[CLAUDE], mode="auto", flags=["--retries", "1"])
    assert (codes(result["errors"]), len(result["attempts"])) == ([code], calls)
    assert reply.body["message"] in result["errors"][0]["message"]


def test_the_delay_before_a_retry_is_in_milliseconds(ask):
    throttled = Raw({"Message": "Wait."}, 429, {"x-amz-retry-after": "900"})
    result = ask(throttled, LIT, models=[CLAUDE], mode="auto")
    first, second = ask.provider.requests
    assert result["status"] == "ok" and second.time - first.time >= 0.9
    assert result["attempts"][0]["errors"][0]["message"].endswith(": Wait.")


@pytest.mark.parametrize(
    ("message", "gone"),
    [
        ("This model doesn't support the outputConfig field.", b"textFormat"),
        ("This model doesn't support the stopSequences field.", b"stopSequences"),
        ("This model doesn't support system messages.", b'"system"'),
        ("The maximum tokens you requested exceeds the model limit of 2048.", b"4096"),
    ],
)
def test_what_a_model_rejects_is_left_out_of_the_next_call(ask, message, gone):
    rejection = error(400, "Validation", message)
    result = ask(rejection, LIT, models=[CLAUDE], mode="auto", params={"stop": "END"})
    assert result["status"] == "ok"
    assert [gone in request.content for request in ask.provider.requests] == [True, False]


def test_a_model_that_cannot_stream_a_call_is_asked_for_it_whole(ask):
    rejection = error(400, "Validation", "This model doesn't support tool use in streaming mode.")
    result = ask(rejection, LIT, models=["bedrock/acme.m"], mode="auto", flags=["--stream"])
    assert (result["status"], result["mode"]) == ("ok", "tool")
    assert [request.streamed for request in ask.provider.requests] == [True, False]


GOOD = delta(dumps(LIT))
ERROR_HEADERS = {":message-type": "error", ":error-code": "Failure", ":error-message": "It fell."}


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (exception_frame("throttlingException", "Wait."), "rate_limited", "Wait."),
        (exception_frame("modelStreamErrorException", "Lost."), "server_error", "Lost."),
        (exception_frame("internalServerException", "Oh."), "server_error", "Oh."),
        (exception_frame("serviceUnavailableException", "Busy."), "overloaded", "Busy."),
        (exception_frame("validationException", "No."), "bad_request", "No."),
        (frame(ERROR_HEADERS), "server_error", "It fell."),
        (GOOD.replace(b"60", b"61"), "malformed_reply", "a frame does not match its checksum"),
        (b"\1" + GOOD[1:], "malformed_reply", "lengths of a frame"),
        (checked(struct.pack(">II", 25 << 20, 0)), "malformed_reply", "larger than"),
        (checked(struct.pack(">II", 1 << 20, 129 << 10)), "malformed_reply", "larger than"),
        (checked(struct.pack(">II", 20, 5)), "malformed_reply", "shorter than"),
        (frame({}, other_headers=b"\1a\7\0\5abc"), "malformed_reply", "headers"),
        (frame({}, other_headers=b"\1a\12"), "malformed_reply", "headers"),
        (event_frame("contentBlockDelta", '{"delta":'), "malformed_reply", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_a_stream_is_never_ok(ask, fault, code, words):
    result = streamed(ask, GOOD, fault, stop())
    assert codes(result["errors"]) == [code] and words in result["errors"][0]["message"]


def test_unknown_events_and_headers_of_every_type_are_passed_over(ask):
    values = [b"", b"", b"1", b"22", b"4444", bytes(8), b"\0\1x", b"\0\1y", bytes(8), bytes(16)]
    others = b"".join(b"\1a" + bytes([kind]) + value for kind, value in enumerate(values))
    ending = {":event-type": "messageStop", ":message-type": "event"}
    last = frame(ending, {"stopReason": "end_turn"}, others)
    assert streamed(ask, event_frame("news", {"a": 1}), GOOD, last)["parsed_output"] == LIT


def test_cached_tokens_are_part_of_the_input_and_priced_by_the_region(ask):
    usage = {"inputTokens": 10**5, "cacheReadInputTokens": 10**6, "outputTokens": 0}
    usage |= {"cacheWriteInputTokens": 10**4, "cacheWriteInputTokenCount": 10**4}
    result = streamed(ask, GOOD, stop(), event_frame("metadata", {"usage": usage}))
    assert (result["usage"]["input_tokens"], result["usage"]["cached_input_tokens"]) == (
        1_110_000,
        10**6,
    )
    assert float(result["cost_usd"]) == pytest.approx(1.1 * (0.3 + 0.3 + 0.0375))


@pytest.mark.parametrize(
    ("model", "mode"),
    [
        ("anthropic.claude-sonnet-4-5-20250929-v1:0", "schema"),
        ("global.anthropic.claude-opus-4-6-v1", "schema"),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5-5", "schema"),
        ("jp.anthropic.claude-haiku-4-5-20251001-v1:0", "tool"),
        ("us-gov.anthropic.claude-fable-5-2", "tool"),
        ("arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-lite-v1:0", "tool"),
        ("openai.gpt-oss-20b-1:0", "tool"),
        ("qwen.qwen3-32b-v1:0", "schema"),
        ("us.deepseek.r1-v1:0", "prompt"),
    ],
)
def test_an_id_is_looked_up_by_its_family(ask, model, mode):
    result = ask(LIT, models=[f"bedrock/{model}"], mode="auto")
    assert (result["mode"], result["model"]) == (mode, model) and result["cost_usd"] > 0


def test_a_users_entry_may_name_the_family_or_one_profile(ask):
    entries = {
        CLAUDE: {"price": {"input": 7, "output": 0}},
        "bedrock/anthropic.claude-sonnet-4-5": {"price": {"input": 2, "output": 0}},
    }
    ask.tenon.write(ask.tenon.config, {"models": entries})
    reply = Answer(LIT, input_tokens=10**6)
    for model, cost in [(CLAUDE, 7), (CLAUDE.replace("us.", "eu."), 2)]:
        assert ask(reply, models=[model], mode="auto")["cost_usd"] == cost


def test_doctor_asks_for_the_family_of_an_application_profile(ask, tenon, provider):
    def doctor():
        return tenon("doctor", "--live", "--model", model, "--base-url", provider.url, expect=0)

    model = f"bedrock/{PROFILE}"
    provider.reply({"colour": "blue"})
    assert "give it a `family`" in doctor().stdout
    tenon.write(tenon.config, {"models": {model: {"family": CLAUDE}}})
    said = doctor().stdout
    assert "`family`" not in said and "gave a valid answer in schema mode" in said
    assert provider.other_requests == []


def test_a_proxy_that_speaks_converse_is_not_asked_for_its_models(tenon, provider):
    tenon.write(tenon.config, {"providers": {"own": {"wire": "bedrock", "base_url": provider.url}}})
    assert "no list of models" in tenon("doctor", "--model", "own/m", expect=0).stdout
    assert provider.other_requests == []


def test_the_guides_guardrail_and_profile_settings_work(ask, tenon):
    guide = (ROOT / "docs" / "guides" / "clouds.md").read_text()
    blocks = [block.partition("```")[0] for block in guide.split("```yaml\n")[1:]]
    settings = [block for block in blocks if "guardrailConfig" in block or "arn:" in block]
    tenon.write(tenon.config, "".join(settings))
    blocked = Answer("Blocked.", finish="refusal")
    result = ask(blocked, models=[f"bedrock/{PROFILE}c3"], mode="auto")
    assert (result["status"], result["text"], result["mode"]) == ("refusal", "Blocked.", "schema")
    assert result["cost_usd"] > 0
    assert ask.provider.requests[0].body["guardrailConfig"]["guardrailVersion"] == "1"


def test_a_binary_reply_survives_the_cache(ask):
    ask.provider.reply(LIT)
    settings = {"models": [CLAUDE], "mode": "auto", "flags": ["--json", "--stream"]}
    arguments = ask.arguments(policy={"cache_seconds": 60}, **settings)
    first, second = (ask.tenon(*arguments, stdin="On?", expect=0).lines()[-1] for _ in range(2))
    assert len(ask.provider.requests) == 1 and second["parsed_output"] == LIT
    assert (
        "messageStop" in first["raw_response"] and second["raw_response"] == first["raw_response"]
    )
