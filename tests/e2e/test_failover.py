"""Circuit breakers and attempt_timeout_seconds, with two regions behind one alias."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Answer, Hangup, Raw, dumps
from support.gateway import PARIS, add_key, contract, eventually
from support.regions import EAST, WEST

HANG = Answer(PARIS, delay=600)
DOWN = Raw("down", status=503)
STAYS_OPEN = {"open_seconds": 600}
STATE = f'tenon_breaker_state{{deployment="{EAST}"}}'


def limited(seconds):
    return Raw({"error": {"message": "Slow down"}}, 429, {"Retry-After": str(seconds)})


def place(name="place", models=("fast",), **policy):
    return contract(name, {"retries": 2} | policy, models=list(models))


def answerer(gateway, name="place", key=None):
    result = gateway.run(name, key).json()
    assert result["status"] == "ok", result
    return result["provider"]


def run(tenon, *flags, expect=0, **settings):
    path = tenon.write("place.json", place(**settings))
    return tenon("run", path, "--json", *flags, stdin="To Paris.", expect=expect).lines()[-1]


@pytest.mark.parametrize(
    "fault", [HANG, None, limited(600), Hangup()], ids=["hanging", "down", "limited", "cut"]
)
def test_no_request_fails_under_load_while_one_deployment_does(serve, regions, fault):
    pair = [{"model": model, "weight": 1} for model in (EAST, WEST)]
    regions.configure(circuit_breaker=STAYS_OPEN, aliases={"fast": pair})
    if fault:
        regions.east.reply(*[Answer(PARIS)] * 5, fault)
    else:
        regions.east.close()
    gateway = serve("--workers", "2", contracts=[place(attempt_timeout_seconds=1.5)])
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: answerer(gateway), range(80))).count("west") >= 75
        assert gateway.metric(STATE) == 2
        called = len(regions.east.requests)
        later = list(pool.map(lambda _: gateway.run().json(), range(16)))
    assert len(regions.east.requests) == called
    assert {(r["status"], len(r["attempts"]), r["warnings"][0]["code"]) for r in later} == {
        ("ok", 1, "breaker_open")
    }


def test_one_probe_brings_a_deployment_back(serve, regions):
    regions.configure(circuit_breaker={"failures": 2, "open_seconds": 0.2})
    regions.east.reply(DOWN, DOWN, HANG, Answer(PARIS))
    gateway = serve(contracts=[place()])
    states = [[a["breaker"] for a in gateway.run().json()["attempts"]] for _ in range(2)]
    assert states == [["closed", "closed"], ["open", "closed"]]
    eventually(lambda: gateway.metric(STATE) == 1)
    probe = gateway.open("/v1/contracts/place/run", dumps({"input": "To Paris."}))
    regions.east.wait_for(3)
    assert [answerer(gateway) for _ in range(3)] == ["west"] * 3
    probe.close()  # which says nothing of the deployment, so the next request probes it
    eventually(lambda: gateway.metric(STATE) == 1)
    assert [answerer(gateway) for _ in range(2)] == ["east"] * 2
    assert (gateway.metric(STATE), gateway.metric("tenon_breaker_openings_total")) == (0, 1)


def test_a_breaker_outlives_a_reload_and_doctor_shows_it(tenon, serve, regions):
    regions.east.reply(limited(600))
    gateway = serve(contracts=[place()])
    assert answerer(gateway) == "west"
    gateway.process.send_signal(signal.SIGHUP)
    eventually(lambda: gateway.metric("tenon_reloads_total"))
    assert (answerer(gateway), regions.calls) == ("west", (1, 2))
    gateway.close()
    checks = tenon("doctor", "--model", "fast", "--json").json()["checks"]
    assert [(c["status"], c["message"]) for c in checks if c["check"] == "failover"] == [
        ("ok", f"the alias fast is {EAST}, {WEST}"),
        ("ok", f"the circuit breaker of {WEST} was closed at its last logged call"),
        (
            "warning",
            f"the circuit breaker of {EAST} was open at its last logged call (rate_limited)",
        ),
    ]


def test_the_last_deployment_is_tried_even_if_it_is_open(serve, regions):
    regions.configure(circuit_breaker={"failures": 1} | STAYS_OPEN)
    regions.east.reply(DOWN, Answer(PARIS))
    regions.west.reply(DOWN)
    gateway = serve(contracts=[place(retries=0)])
    assert gateway.run().json()["status"] == "provider_error"
    assert (answerer(gateway), gateway.metric(STATE)) == ("east", 0)


def test_only_the_last_deployment_gets_retries(tenon, regions):
    regions.east.reply(DOWN)
    regions.west.reply(DOWN, Answer(PARIS))
    assert [a["kind"] for a in run(tenon)["attempts"]] == ["first", "fallback", "retry"]


@pytest.mark.parametrize("blip", [DOWN, limited(1)], ids=["down", "limited"])
@pytest.mark.parametrize(("spare", "calls"), [(DOWN, 2), (Raw("no such key", status=401), 1)])
def test_a_broken_spare_fails_no_request_that_a_retry_would_serve(
    tenon, regions, blip, spare, calls
):
    regions.east.reply(blip, Answer(PARIS))
    regions.west.reply(spare)
    result = run(tenon, retries=1)
    assert (result["provider"], regions.calls) == ("east", (2, calls))
    first, second = regions.east.requests
    assert second.time - first.time >= (0.3 if blip is DOWN else 0.99)


@pytest.mark.parametrize(("first", "calls"), [(DOWN, (2, 2)), (limited(600), (1, 2))])
def test_going_back_gives_no_deployment_more_than_its_retries(tenon, regions, first, calls):
    regions.east.reply(first)
    regions.west.reply(DOWN)
    run(tenon, retries=1, expect=5)
    assert regions.calls == calls


def test_a_policy_without_fallback_keeps_its_first_deployment(serve, regions):
    regions.east.reply(limited(600), Answer(PARIS))
    gateway = serve(contracts=[place(fallback_on=["invalid"], retries=0)])
    assert gateway.run().json()["status"] == "provider_error"
    assert (answerer(gateway), regions.calls) == ("east", (2, 0))


@pytest.mark.parametrize("reply", [Raw("bad", status=400), Raw("oops", status=500), HANG])
def test_what_one_tenant_causes_takes_no_deployment_from_another(tenon, serve, regions, reply):
    regions.configure(circuit_breaker={"failures": 2} | STAYS_OPEN)
    noisy, quiet = (add_key(tenon, name, "--contract", "*") for name in ("noisy", "quiet"))
    regions.east.reply(reply)
    gateway = serve(contracts=[place(attempt_timeout_seconds=1 if reply is HANG else 0)])
    assert [answerer(gateway, key=noisy) for _ in range(3)] == ["west"] * 3
    regions.east.reply(Answer(PARIS))
    assert answerer(gateway, key=quiet) == "east"


def test_the_failures_of_two_tenants_open_it_for_a_third(tenon, serve, regions):
    regions.configure(circuit_breaker={"failures": 2} | STAYS_OPEN)
    keys = [add_key(tenon, name, "--contract", "*") for name in "abc"]
    regions.east.reply(Raw("oops", status=500))
    gateway = serve(contracts=[place()])
    assert [answerer(gateway, key=key) for key in keys] == ["west"] * 3
    assert regions.calls == (2, 3)


def test_short_deadlines_and_hang_ups_take_no_deployment_from_the_patient(serve, regions):
    regions.configure(circuit_breaker={"failures": 1} | STAYS_OPEN)
    regions.east.reply(HANG, HANG, Answer(PARIS))
    gateway = serve(contracts=[place(), place("hasty", attempt_timeout_seconds=0.5)])
    abandoned = gateway.open("/v1/contracts/place/run", dumps({"input": "To Paris."}))
    regions.east.wait_for(1)
    abandoned.close()
    eventually(lambda: gateway.metric("tenon_requests_total"))
    assert gateway.metric(STATE) == 0
    assert gateway.run("hasty").json()["attempts"][0]["breaker"] == "open"
    assert answerer(gateway) == "east"


@pytest.mark.parametrize(("fault", "calls"), [(limited(0.05), (11, 0)), (DOWN, (3, 6))])
def test_a_batch_moves_for_an_outage_but_not_for_a_rate_limit(tenon, regions, fault, calls):
    regions.configure(circuit_breaker=STAYS_OPEN)
    regions.east.reply(*[fault] * 5, Answer(PARIS))
    rows = tenon.write("rows.jsonl", "".join(f'{{"input": "Row {i}"}}\n' for i in range(6)))
    path = tenon.write("place.json", place())
    tenon("batch", path, rows, "-o", "out.jsonl", "--concurrency", "1", expect=0)
    assert regions.calls == calls


@pytest.mark.parametrize(("then", "calls"), [(Answer(PARIS), (8, 0)), (DOWN, (4, 6))])
def test_a_rate_limit_brings_a_batch_no_closer_to_another_model(tenon, regions, then, calls):
    regions.configure(circuit_breaker=STAYS_OPEN)
    regions.east.reply(limited(0.05), Raw("oops", status=500), then)
    rows = tenon.write("rows.jsonl", "".join(f'{{"input": "Row {i}"}}\n' for i in range(6)))
    path = tenon.write("place.json", place(models=[EAST, WEST]))
    tenon("batch", path, rows, "-o", "out.jsonl", "--concurrency", "1", expect=0)
    assert regions.calls == calls


def test_breakers_can_be_turned_off(serve, regions):
    regions.configure(circuit_breaker={"failures": 0})
    regions.east.reply(limited(600))
    gateway = serve(contracts=[place()])
    assert ([answerer(gateway) for _ in range(2)], regions.calls) == (["west"] * 2, (2, 2))


def test_a_call_that_times_out_is_retried_when_there_is_no_other_model(tenon, regions):
    regions.east.reply(HANG, Answer(PARIS))
    first, second = run(tenon, "--attempt-timeout-seconds", "1", models=[EAST])["attempts"]
    assert (first["errors"][0]["code"], second["kind"]) == ("timeout", "retry")
    assert "raise attempt_timeout_seconds" in first["errors"][0]["message"]


def test_the_attempt_timeout_names_credentials_that_do_not_come(tenon, regions):
    east = {"extends": "openai", "base_url": regions.east.url, "api_key_command": "sleep 600"}
    regions.configure(providers={"east": east}, aliases={})
    result = run(tenon, models=[EAST], retries=0, attempt_timeout_seconds=0.2, expect=5)
    (error,) = result["errors"]
    assert error["code"] == "credentials_unavailable"
    assert "providers.east.api_key_command outlasted attempt_timeout_seconds" in error["message"]


def test_a_stream_that_makes_progress_outlasts_the_attempt_timeout(tenon, regions):
    regions.east.reply(Answer(PARIS, piece=2, pause=0.1))
    began = time.monotonic()
    result = run(tenon, "--stream", attempt_timeout_seconds=1)
    assert (result["provider"], len(result["attempts"])) == ("east", 1)
    assert time.monotonic() - began > 1


def test_pings_do_not_keep_a_stalled_stream_alive(tenon, regions):
    start = b'data: {"choices": [{"index": 0, "delta": {"content": "{"}}]}\n\n'
    pings = itertools.cycle([b": ping\n\n", b'data: {"choices": [{"index": 0, "delta": {}}]}\n\n'])
    body = itertools.chain([start], pings)
    regions.east.reply(Raw(body, content_type="text/event-stream", pause=0.05))
    result = run(tenon, "--stream", attempt_timeout_seconds=1)
    assert (result["provider"], result["parsed_output"]) == ("west", PARIS)
    assert "its stream stalled" in result["attempts"][0]["errors"][0]["message"]


def test_a_key_is_granted_an_alias_by_its_name(tenon, serve, regions):
    regions.configure(aliases={"fast": [EAST, WEST], "gpt-4.1": WEST})
    key = add_key(tenon, "team", "--model", "fast")
    assert "aliases" in tenon("keys", "add", "team", "--model", "fsat", expect=2).stderr
    regions.east.reply(DOWN)
    gateway = serve()
    assert gateway.chat("fast", key=key).answer == PARIS
    assert gateway.chat("gpt-4.1", key=key).refusal == (403, "model_not_allowed")
    assert gateway.chat(WEST, key=key).refusal == (403, "model_not_allowed")
    assert [model["id"] for model in gateway("/v1/models", key=key).json()["data"]] == ["fast"]
    found = [gateway(f"/v1/models/{name}", key=key).status for name in ("fast", "gpt-4.1")]
    assert found == [200, 404]
    assert "tenon_breaker" not in gateway("/metrics", key=key).text


@pytest.mark.parametrize("stream", [False, True])
def test_plain_chat_fails_over_on_every_route(serve, regions, stream):
    regions.configure(circuit_breaker={"failures": 0})
    regions.east.reply(DOWN)
    regions.west.reply(Answer("Bonjour", piece=20))
    gateway = serve()
    messages = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 50}
    bodies = {"chat/completions": messages, "messages": messages, "responses": {"input": "Hello"}}
    for route, body in bodies.items():
        response = gateway(f"/v1/{route}", body | {"model": "fast", "stream": stream})
        assert (response.status, "Bonjour" in response.text) == (200, True), response.text
    assert regions.calls == (3, 3)
