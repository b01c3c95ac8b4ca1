"""Budgets and expiry of the gateway's keys, and the totals of each user."""

import calendar
import hashlib
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import anthropic
import openai
import pytest

from support import KEY, Answer, Raw, dumps
from support.gateway import MODEL, PARIS, WRONG, add_key, contract, eventually

DAY_MS = 24 * 3600 * 1000
CALL = Decimal("0.02")  # what a reply costs
DEAREST_CALL = Decimal("0.1")  # and what it costs at the token cap
PLACE = contract(policy={"max_output_tokens": 100})


@pytest.fixture(autouse=True)
def prices(tenon, provider):
    # A budget starts again at midnight in UTC, which must not fall within a test.
    left = DAY_MS / 1000 - time.time() % (DAY_MS / 1000)
    time.sleep(left + 1 if left < 60 else 0)
    config = {"models": {MODEL: {"price": {"input": 0, "output": 1000}}}}
    tenon.env["TENON_CONFIG"] = str(tenon.write("tenon.yaml", config))
    provider.reply(Answer(PARIS))


def budgeted(tenon, usd, per="day", tenant="team"):
    grants = ["--contract", "*", "--model", "*"]
    return add_key(tenon, tenant, *grants, "--budget-usd", usd, "--per", per)


def spent(tenon):
    return Decimal(str(tenon("keys", "--json", expect=0).json()[0]["spent_usd"]))


def run_until_refused(gateway, key):
    while (response := gateway.run(key=key)).status != 429:
        assert response.status in (200, 422), response.text
    return response


def test_spending_stops_a_key_and_survives_a_restart_and_pruning(tenon, serve, provider, store):
    key, other = budgeted(tenon, "$0.10"), budgeted(tenon, "1")
    gateway = serve(contracts=[PLACE])
    refused = run_until_refused(gateway, key)
    assert (refused.refusal, len(provider.requests)) == ((429, "budget_exceeded"), 5)
    assert "$0.1 a day" in refused.error["message"]
    assert refused.headers["x-should-retry"] == "false"
    assert 0 < int(refused.headers["Retry-After"]) <= DAY_MS / 1000
    gateway.close()
    tenon("log", "prune", "--before", "0s", expect=0)
    gateway = serve(contracts=[PLACE])
    assert gateway.chat(key=key).refusal == (429, "budget_exceeded")
    assert gateway.run(key=other).status == 200
    (budget,) = gateway("/v1/usage", key=key).json()["budgets"]
    assert (float(budget["spent_usd"]), budget["per"]) == (0.1, "day")
    assert spent(tenon) == 5 * CALL
    assert "SPENT" in tenon("keys", expect=0).stdout


def test_only_spending_of_the_present_period_counts(tenon, serve, store):
    daily, monthly = budgeted(tenon, "1"), budgeted(tenon, "1", "month")
    today = int(time.time() * 1000) // DAY_MS * DAY_MS
    first = today - (time.gmtime().tm_mday - 1) * DAY_MS
    for key, day in ((daily, today - DAY_MS), (monthly, first - DAY_MS), (monthly, first)):
        store.sql(f"INSERT INTO spend VALUES ({day}, '{key[6:18]}', 'gone', 0, 0, 990000000)")
    gateway = serve(contracts=[PLACE])
    assert [gateway.run(key=monthly).status for _ in range(2)] == [200, 429]
    assert [gateway.run(key=daily).status for _ in range(2)] == [200, 200]


def test_a_budget_starts_again_the_moment_that_its_period_ends(tenon, serve):
    shift = tenon.write("shift", "")
    tenon.preload("shifted_clock")
    tenon.env["SHIFT_FILE"] = str(shift)

    def go_to(month, day):
        noon = calendar.timegm((time.gmtime().tm_year + 1, month, day, 12, 0, 0))
        os.truncate(shift, noon - int(time.time()))

    go_to(1, 30)
    keys = [budgeted(tenon, str(CALL), per) for per in ("day", "month")]
    gateway = serve(contracts=[PLACE])
    for date, first in (((1, 30), [200, 200]), ((1, 31), [200, 429]), ((2, 1), [200, 200])):
        go_to(*date)
        assert [gateway.run(key=key).status for key in keys * 2] == [*first, 429, 429]
    gateway.kill()  # its log's writer waits for a date that the kernel has not reached


def test_one_replica_overshoots_by_less_than_a_call_with_repairs_at_once(tenon, serve, provider):
    key = budgeted(tenon, "1")
    provider.reply(Answer(WRONG, output_tokens=100, delay=0.05))
    gateway = serve("--workers", "2", contracts=[PLACE])
    with ThreadPoolExecutor(24) as pool:
        list(pool.map(lambda _: run_until_refused(gateway, key), range(24)))
    assert len(provider.requests) * DEAREST_CALL == 1


def test_two_replicas_stop_a_key_within_the_bound(tenon, serve, provider, postgres_store):
    budget = Decimal(4)
    key = budgeted(tenon, str(budget))
    replicas = [serve(contracts=[PLACE]) for _ in range(2)]
    with ThreadPoolExecutor(16) as pool:
        refusals = list(pool.map(lambda gateway: run_until_refused(gateway, key), replicas * 8))
    assert {refused.error["code"] for refused in refusals} == {"budget_exceeded"}
    for gateway in replicas:
        assert gateway.metric("tenon_cost_usd_total", key) > 0
        gateway.close()
    billed = len(provider.requests) * CALL
    assert budget <= billed <= budget + 2 * (budget / 20 + DEAREST_CALL)
    assert spent(tenon) == billed


def test_an_abandoned_stream_is_charged_its_token_cap(tenon, serve, provider):
    key = budgeted(tenon, "0.2")
    provider.reply(Answer(PARIS, delay=600))
    gateway = serve(contracts=[PLACE])
    for number in (1, 2):
        body = dumps({"input": "To Paris.", "stream": True})
        connection = gateway.open("/v1/contracts/place/run", body, key)
        provider.wait_for(number)
        connection.close()
    assert gateway.run(key=key).refusal == (429, "budget_exceeded")
    eventually(lambda: spent(tenon) == 2 * DEAREST_CALL)


def test_a_failed_call_costs_nothing(tenon, serve, provider):
    key = budgeted(tenon, "0.01")
    provider.reply(Raw("down", status=503), Answer(PARIS))
    gateway = serve(contracts=[PLACE])
    assert gateway.run(key=key).json()["status"] == "provider_error"
    assert [gateway.run(key=key).status for _ in range(2)] == [200, 429]


def test_a_call_that_times_out_while_it_connects_costs_nothing(tenon, serve):
    key = budgeted(tenon, "0.01")
    with socket.create_server(("127.0.0.1", 0)) as silent:  # so the TLS handshake never ends
        env = {"OPENAI_BASE_URL": f"https://127.0.0.1:{silent.getsockname()[1]}"}
        gateway = serve(contracts=[contract(policy={"attempt_timeout_seconds": 0.2})], env=env)
        for _ in range(2):
            assert gateway.run(key=key).json()["errors"][0]["code"] == "connection_failed"


def test_a_call_that_is_abandoned_before_it_has_credentials_costs_nothing(tenon, serve):
    key = budgeted(tenon, "1")
    command = ["sh", "-c", "touch asked; sleep 600"]
    tenon.write("tenon.yaml", {"providers": {"openai": {"api_key_command": command}}})
    gateway = serve(contracts=[PLACE])
    connection = gateway.open("/v1/contracts/place/run", dumps({"input": "To Paris."}), key)
    eventually((tenon.home / "asked").exists)
    connection.close()
    eventually(lambda: gateway.metric("tenon_requests_total", key))
    gateway.close()
    assert spent(tenon) == 0


def test_a_dearer_tier_is_left_out_under_a_budget(tenon, serve, provider):
    key, free = budgeted(tenon, "1"), add_key(tenon, "free", "--model", "*")
    gateway = serve()
    for caller, tier in ((key, "priority"), (key, "flex"), (free, "priority")):
        assert gateway.chat(key=caller, service_tier=tier).status == 200
    assert [r.body.get("service_tier") for r in provider.requests] == [None, "flex", "priority"]


def test_requests_do_not_wait_for_the_store_until_a_twentieth_is_unrecorded(tenon, serve, store):
    key = budgeted(tenon, "10")
    gateway = serve(contracts=[PLACE], env={"TENON_STORE_WAIT_MS": "200"})
    assert gateway.run(key=key).status == 200
    eventually(lambda: spent(tenon) == CALL)
    with store.locked():
        answered = 0
        while (response := gateway.run(key=key)).status == 200:
            answered += 1
        assert (response.refusal, answered) == ((503, "budget_unavailable"), 26)
    eventually(lambda: spent(tenon) == 27 * CALL)
    eventually(lambda: gateway.run(key=key).status == 200)


def test_a_model_with_no_price_is_refused_under_a_budget(tenon, serve, provider):
    key, free = budgeted(tenon, "1"), add_key(tenon, "free", "--model", "*")
    gateway = serve(contracts=[PLACE | {"models": ["openai/unpriced", MODEL]}])
    assert gateway.chat("openai/unpriced", key=key).refusal == (403, "model_not_priced")
    result = gateway.run(key=key).json()
    assert "no price" in result["warnings"][0]["message"]
    assert [request.body["model"] for request in provider.requests] == ["gpt-4.1"]
    assert gateway.chat("openai/unpriced", key=free).status == 200


def test_a_key_stops_working_when_it_expires(tenon, serve, store):
    key = add_key(tenon, "team", "--contract", "*", "--expires", "1d")
    gateway = serve(contracts=[PLACE])
    assert gateway.run(key=key).status == 200
    ((lifetime,),) = store.sql("SELECT expires - time FROM api_keys")
    assert lifetime == DAY_MS
    store.sql("UPDATE api_keys SET expires = time")
    eventually(lambda: gateway("/v1/models", key=key).status == 401)
    assert "expired" in gateway.run(key=key).error["message"]


def test_an_older_release_can_match_only_a_key_without_limits(tenon, store):
    keys = [
        add_key(tenon, "a", "--contract", "*"),
        add_key(tenon, "b", "--contract", "*", "--expires", "2999-01-01"),
        budgeted(tenon, "1", tenant="c"),
    ]
    stored = {digest for (digest,) in store.sql("SELECT hash FROM api_keys")}
    known = [hashlib.sha256(key.encode()).hexdigest() in stored for key in keys]
    assert (known, store.oldest_writer()) == ([True, False, False], 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--budget-usd 5", "needs both"),
        ("--per day", "needs both"),
        ("--budget-usd 5 --per week", "day or month"),
        ("--budget-usd 1,000 --per day", "US dollars above 0"),
        ("--budget-usd 0 --per day", "US dollars above 0"),
        ("--budget-usd 1e30 --per day", "at most"),
        ("--expires 2020-01-01", "not in the future"),
        ("--expires 01/02/2099", "a date (2027-01-31)"),
        ("--expires 999999999w", "too far off"),
    ],
)
def test_a_wrong_limit_makes_no_key(tenon, flags, message):
    assert message in tenon("keys", "add", "a", "--monitor", *flags.split(), expect=2).stderr
    assert tenon("keys", "--json", expect=0).json() == []


def test_each_vote_is_a_call_under_the_budget(tenon, serve, provider):
    key = budgeted(tenon, "0.1")
    voting = contract(policy={"max_output_tokens": 100, "confidence": "votes", "votes": 3})
    gateway = serve(contracts=[voting])
    assert run_until_refused(gateway, key).error["code"] == "budget_exceeded"
    assert len(provider.requests) * CALL == Decimal("0.1")


def test_cost_is_totalled_for_each_user(tenon, serve, store):
    key, other = (add_key(tenon, name, "--contract", "*", "--model", "*") for name in "ab")
    gateway = serve(contracts=[PLACE])
    for model, user in ((MODEL, "ann"), ("place", "ann"), (MODEL, "=bob\x1b[2J"), (MODEL, None)):
        assert gateway.chat(model, key=key, user=user).status == 200
    assert gateway.chat(key=other, user="ann").status == 200
    eventually(lambda: store.sql("SELECT count(*) FROM log") == [(5,)])
    users = gateway("/v1/usage?by=user", key=key).json()["users"]
    assert [(u["user"], u["requests"], float(u["cost_usd"])) for u in users] == [
        ("=bob\x1b[2J", 1, 0.02),
        ("ann", 2, 0.04),
        (None, 1, 0.02),
    ]
    assert tenon("report", "--by-user", "--json", "--tenant", "a", expect=0).json() == users
    table = tenon("report", "--by-user", expect=0).stdout
    assert (table.count("ann"), "\x1b" in table) == (2, False)
    assert gateway("/v1/usage?by=day", key=key).refusal == (400, "invalid_value")


def test_a_providers_key_is_not_logged_as_a_user(serve, store):
    assert serve().chat(user=KEY).status == 200
    eventually(lambda: store.sql("SELECT count(*) FROM log") == [(1,)])
    assert KEY not in str(store.sql("SELECT * FROM log"))


def test_the_vendors_sdks_see_a_rate_limit_and_do_not_retry(tenon, serve, provider):
    key = budgeted(tenon, "0.04")
    gateway = serve()
    asked = {"model": MODEL, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 100}
    with (
        openai.OpenAI(
            base_url=f"{gateway.url}/v1",
            api_key=key,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        ) as chat,
        anthropic.Anthropic(
            base_url=gateway.url,
            api_key=key,
            http_client=anthropic.DefaultHttpxClient(trust_env=False),
        ) as messages,
    ):
        assert list(chat.chat.completions.create(**asked, stream=True))
        assert list(messages.messages.create(**asked, stream=True))
        with pytest.raises(openai.RateLimitError, match="budget"):
            chat.chat.completions.create(**asked, stream=True)
        with pytest.raises(anthropic.RateLimitError, match="budget"):
            messages.messages.create(**asked)
    assert (len(provider.requests), gateway.metric("tenon_rejections_total", key)) == (2, 2)
