"""The request log, and traces decoded with opentelemetry-proto."""

import base64
import json
import stat
import threading
import time

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from support import KEY, Answer, Hangup, Raw, loads
from support.asker import LIT, MODEL, closed, codes
from support.batcher import echo, prompt_of

BRIGHT = {"state": "on", "watts": 500}
BUSY = Raw("busy", status=503, headers={"Retry-After": "0"})
PRICED = ["openai/gpt-4.1"]
TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def test_a_span_gives_only_the_parameters_that_were_sent(tenon, ask, collector):
    tenon.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
    params = {"temperature": 0.5, "top_p": 0.9, "seed": 3}
    ask(Answer(LIT), models=["anthropic/claude-haiku-4-5"], mode="schema", params=params)
    _, call = spans_of(collector)
    sent = values(call.attributes)
    assert sent["gen_ai.request.temperature"] == 0.5
    assert not sent.keys() & {"gen_ai.request.top_p", "gen_ai.request.seed"}


def test_a_log_row_tells_what_the_result_did(ask, tenon, store):
    file = tenon.env["TENON_LOG"] = tenon.home / "requests.jsonl"
    replies = BUSY, BRIGHT, Answer(LIT, cached_tokens=30)
    result = ask(*replies, models=PRICED, version="7", flags=["--tenant", "acme"])
    row = tenon("log", "--json").json()
    shared = set(row) & set(result) - {"attempts"}
    assert shared >= {
        *["workflow", "schema_version", "provider", "model", "response_model", "mode", "status"],
        *["repair_count", "finish_reason", "cost_usd", "latency_ms", "adapter_version"],
        *["compiler_version", "contract_sha256", "request_sha256"],
    }
    assert {key: row[key] for key in shared} == {key: result[key] for key in shared}
    assert (row["input_tokens"], row["cached_input_tokens"], row["output_tokens"]) == (200, 30, 40)
    assert (row["tenant"], row["origin"], row["trace_id"]) == ("acme", "run", None)
    assert (row["first_pass_valid"], row["repair_result"]) == (False, "repaired")
    assert [(one["kind"], one["status"], one["http_status"]) for one in row["attempts"]] == [
        ("first", "provider_error", 503),
        ("retry", "invalid", 200),
        ("repair", "ok", 200),
    ]
    assert loads(file.read_text()) == row | {"format": 1}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([BUSY, LIT], {"first_pass_valid": True, "repair_result": None, "cost_usd": None}),
        (["On."], {"failure_type": "malformed_json", "repair_result": "failed"}),
        ([Answer("No.", finish="refusal")], {"status": "refusal", "refusal": True}),
        ([Answer("{", finish="length")], {"failure_type": "token_limit"}),
        ([BUSY], {"status": "provider_error", "failure_type": "overloaded"}),
    ],
)
def test_each_outcome_is_logged_with_no_store(ask, tenon, replies, expected):
    tenon.env |= {"TENON_STORE": "off", "TENON_LOG": "log.jsonl"}
    ask(*replies)
    assert loads((tenon.home / "log.jsonl").read_text()).items() >= expected.items()


def test_the_log_holds_no_prompt_output_or_key(ask, tenon, store):
    file = tenon.env["TENON_LOG"] = tenon.home / "requests.jsonl"
    schema = closed(**{"a/b": {"type": "array", "items": closed(n={"type": "integer"})}})
    wrong = {"a/b": [{"n": "private-value", "private-key": 1}]}
    echo = Raw({"error": {"message": f"private-error {KEY}"}}, status=401)
    ask(wrong, echo, schema=schema, instructions="private-rule", stdin="private-in", models=PRICED)
    errors = tenon("log", "--json").json()["attempts"][0]["errors"]
    assert sorted(error["path"] for error in errors) == ["/a~1b/*/*", "/a~1b/*/n"]
    for content in (store.content(), file.read_bytes()):
        assert b"private" not in content and KEY[:12].encode() not in content


def test_a_log_file_that_cannot_be_written_costs_nothing_else(ask, tenon):
    tenon.env["TENON_LOG"] = "missing/log.jsonl"
    result = ask(BRIGHT, policy={"on_failure": "review"})
    assert result["review_id"] and "TENON_LOG" in result["warnings"][0]["message"]


def values(attributes):
    def plain(value):
        held = getattr(value, value.WhichOneof("value"))
        return [plain(item) for item in held.values] if value.HasField("array_value") else held

    return {attribute.key: plain(attribute.value) for attribute in attributes}


def decode(request):
    if request.headers["Content-Type"] == "application/x-protobuf":
        message = ExportTraceServiceRequest.FromString(request.content)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        assert message.ByteSize() == size
        return message
    assert request.headers["Content-Type"] == "application/json"
    body = json.loads(request.content)
    for span in body["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in {"traceId", "spanId", "parentSpanId"} & set(span):  # hex, unlike protobuf's JSON
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    return ParseDict(body, ExportTraceServiceRequest())


def spans_of(collector):
    requests = map(decode, collector.other_requests)
    return [span for one in requests for span in one.resource_spans[0].scope_spans[0].spans]


@pytest.fixture
def collector(tenon, make_provider):
    server = make_provider()
    server.routes["/v1/traces"] = Raw()
    tenon.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url, "TENON_TRACE_WAIT_MS": "30000"}
    return server


@pytest.mark.parametrize("protocol", ["http/protobuf", "http/json"])
def test_one_span_for_each_attempt_under_one_for_the_request(ask, tenon, collector, protocol):
    tenon.env |= {
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20t0ken",
        "OTEL_SERVICE_NAME": "lamps",
        "OTEL_RESOURCE_ATTRIBUTES": "team=caf%C3%A9,broken=%FF",
    }
    started = time.time_ns() - 10**6
    params = {"temperature": 0.25, "seed": -7}
    result = ask(BRIGHT, Answer(LIT, cached_tokens=30), models=PRICED, params=params)
    (export,) = collector.other_requests
    assert export.headers["Authorization"] == "Bearer t0ken"
    (source,) = decode(export).resource_spans
    resource = {"service.name": "lamps", "team": "café", "broken": "\ufffd"}
    assert values(source.resource.attributes).items() >= resource.items()
    assert source.scope_spans[0].scope.name == "tenon"

    root, first, repair = spans = spans_of(collector)
    row = tenon("log", "--json").json()
    assert {span.trace_id.hex() for span in spans} == {row["trace_id"]}
    assert len({span.span_id for span in spans}) == 3 and root.span_id.hex() == row["id"]
    assert [span.parent_span_id for span in spans] == [b"", root.span_id, root.span_id]
    assert [(span.name, span.kind, span.status.code) for span in spans] == [
        ("invoke_workflow lamp", Span.SPAN_KIND_INTERNAL, Status.STATUS_CODE_UNSET),
        ("chat gpt-4.1", Span.SPAN_KIND_CLIENT, Status.STATUS_CODE_ERROR),
        ("chat gpt-4.1", Span.SPAN_KIND_CLIENT, Status.STATUS_CODE_UNSET),
    ]
    times = [started, root.start_time_unix_nano, first.start_time_unix_nano]
    times += [first.end_time_unix_nano, repair.start_time_unix_nano, repair.end_time_unix_nano]
    times += [root.end_time_unix_nano, time.time_ns() + 10**6]
    assert times == sorted(times)
    of_request = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": "lamp",
        "tenon.status": "ok",
        "tenon.repair_count": 1,
        "tenon.cached": False,
        "tenon.cost_usd": float(result["cost_usd"]),
        "tenon.contract_sha256": result["contract_sha256"],
    }
    of_repair = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4.1",
        "gen_ai.request.temperature": 0.25,
        "gen_ai.request.seed": -7,
        "gen_ai.output.type": "json",
        "gen_ai.response.model": result["response_model"],
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 30,
        "gen_ai.usage.output_tokens": 20,
        "server.address": "127.0.0.1",
        "server.port": ask.provider.port,
        "tenon.attempt.kind": "repair",
    }
    assert values(root.attributes).items() >= of_request.items()
    assert values(repair.attributes).items() >= of_repair.items()
    assert values(first.attributes)["error.type"] == result["attempts"][0]["errors"][0]["code"]


def test_content_is_exported_only_on_opt_in_and_never_with_a_key(ask, tenon, collector):
    settings = {
        "schema": closed(private_field={"type": "integer"}),
        "instructions": "A private rule.",
        "stdin": f"A private input. {KEY}",
        "models": ["anthropic/claude-haiku-5-5"],
        "mode": "tool",
    }
    replies = {"private_field": "private"}, {"private_field": 1}
    ask(*replies, **settings)
    assert b"private" not in collector.other_requests.pop().content

    tenon.env["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "true"
    ask(*replies, **settings)
    assert KEY[:12].encode() not in collector.other_requests[0].content
    repair = values(spans_of(collector)[-1].attributes)
    assert "A private rule." in json.loads(repair["gen_ai.system_instructions"])[0]["content"]
    assert json.loads(repair["gen_ai.tool.definitions"])[0]["name"] == "lamp"
    question, answer, complaint = json.loads(repair["gen_ai.input.messages"])
    assert question["parts"] == [{"type": "text", "content": "A private input. [redacted]"}]
    assert (answer["parts"][0]["arguments"], complaint["role"]) == (replies[0], "user")
    assert json.loads(repair["gen_ai.output.messages"])[0]["parts"][0]["arguments"] == replies[1]


@pytest.mark.parametrize(
    ("traceparent", "sampler", "expected"),
    [
        (f"00-{TRACE}-{PARENT}-01", "", "continued"),
        (f"01-{TRACE}-{PARENT}-03-later", "parentbased_always_off", "continued"),
        (f"00-{TRACE}-{PARENT}-00", "always_on", "continued"),
        (f"00-{TRACE}-{PARENT}-00", "", "unsampled"),
        (f"00-{TRACE}-{PARENT}-01", "always_off", "unsampled"),
        (f"00-{TRACE}-{'0' * 16}-01", "", "new"),
        (f"00-{TRACE}", "", "new"),
    ],
)
def test_a_parent_trace(ask, tenon, collector, traceparent, sampler, expected):
    tenon.env |= {"TRACEPARENT": traceparent, "TRACESTATE": "a=b", "OTEL_TRACES_SAMPLER": sampler}
    ask(LIT)
    roots = [
        (s.trace_id.hex() == TRACE, s.parent_span_id.hex(), s.trace_state)
        for s in spans_of(collector)[:1]
    ]
    assert (
        roots
        == {"continued": [(True, PARENT, "a=b")], "new": [(False, "", "")], "unsampled": []}[
            expected
        ]
    )


def test_spans_go_in_batches_and_values_are_cut_between_characters(ask, tenon, collector):
    tenon.env |= {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "3"}
    ask(BRIGHT, LIT, version="éééé", models=[MODEL])
    assert len(collector.other_requests) == 2
    assert values(spans_of(collector)[0].attributes)["tenon.schema_version"] == "ééé"


@pytest.mark.parametrize("fault", [None, Raw(delay=200), Raw(status=500), BUSY, Hangup()])
def test_a_dead_collector_neither_fails_nor_holds_a_request(
    ask, tenon, collector, closed_url, fault
):
    del tenon.env["TENON_TRACE_WAIT_MS"]
    tenon.env["OTEL_EXPORTER_OTLP_TIMEOUT"] = "200000"  # far past the test's own patience
    collector.routes["/v1/traces"] = fault
    if not fault:
        tenon.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = closed_url
    done = ask.run(LIT)
    assert (done.returncode, done.json()) == (0, LIT)
    assert done.stderr.count("traces were not exported") == 1


def test_the_answer_is_out_while_the_collector_stalls(ask, tenon, collector):
    collector.routes["/v1/traces"] = Raw(delay=200)
    tenon.env |= {"TENON_TRACE_WAIT_MS": "200000", "OTEL_EXPORTER_OTLP_TIMEOUT": "200000"}
    ask.provider.reply(LIT)
    process = tenon.start(*ask.arguments(flags=["--text", "On?"]))
    assert loads(process.stdout.readline()) == LIT
    assert process.poll() is None


@pytest.mark.parametrize(
    ("name", "value", "warned"),
    [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", True),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "ftp://127.0.0.1", True),
        ("OTEL_SDK_DISABLED", "true", False),
        ("OTEL_TRACES_EXPORTER", "none", False),
    ],
)
def test_settings_that_stop_the_export_do_not_stop_the_request(
    ask, tenon, collector, name, value, warned
):
    tenon.env[name] = value
    assert codes(ask(LIT)["warnings"]) == ["telemetry_setting"] * warned
    assert not collector.other_requests


def test_a_busy_collector_is_tried_again_while_requests_go_on(batch, tenon, collector):
    accepted = threading.Event()

    def busy_at_first(request):
        if len(collector.other_requests) == 1:
            return BUSY
        accepted.set()
        return Raw()

    def last_row_waits(request):
        assert prompt_of(request) != "row 3" or accepted.wait(30)
        return echo(request)

    collector.routes["/v1/traces"] = busy_at_first
    tenon.env["OTEL_BSP_SCHEDULE_DELAY"] = "0"
    batch.provider.reply(last_row_waits)
    assert "not exported" not in batch(batch.numbered(3), "--concurrency", 1).stderr
    collector.other_requests.pop(0)
    roots = [span.span_id.hex() for span in spans_of(collector) if not span.parent_span_id]
    assert sorted(roots) == sorted(row["id"] for row in tenon("log", "--json").lines())


def test_spans_are_dropped_when_the_collector_falls_behind(batch, tenon, collector):
    collector.routes["/v1/traces"] = Raw(delay=200)
    tenon.env |= {"OTEL_BSP_MAX_QUEUE_SIZE": "4", "TENON_TRACE_WAIT_MS": "0"}
    assert batch(batch.numbered(20)).stderr.count("OTEL_BSP_MAX_QUEUE_SIZE") == 1
    assert len(batch.lines()) == 20


def test_a_collector_behind_tls_is_verified(ask, tenon, make_provider, ca_file):
    secure = make_provider(tls=True)
    secure.routes["/otlp"] = Raw()
    tenon.env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = f"{secure.url}/otlp"
    tenon.env["TENON_TRACE_WAIT_MS"] = "30000"
    assert "traces were not exported" in ask.run(LIT).stderr
    tenon.env["OTEL_EXPORTER_OTLP_CERTIFICATE"] = ca_file
    assert ask.run(LIT).stderr == ""
    assert len(spans_of(secure)) == 2
