"""What a report must not hide: a drop behind a fallback, refused requests, and money spent."""

import random
import re

import pytest

from support import Answer, Raw
from support.gateway import PARIS, WRONG, contract, eventually
from support.log_rows import DAY_MS, MINUTE_MS, call, hidden_drop, insert, now_ms, row
from support.stores import SqliteStore
from support.team import INVALID, VALID, repaired


def report(tenon, *options):
    return tenon("report", "--json", *options, expect=0).json()


def page(tenon):
    return tenon("report", "--html", "-", expect=0).stdout


def words(html):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


@pytest.fixture
def log(tenon):
    return lambda rows: insert(tenon, SqliteStore(tenon.store), rows)


def test_a_drop_that_a_fallback_hides_is_called_out(tenon, log):
    log(hidden_drop())
    [workflow] = report(tenon)["workflows"]
    weak, strong = workflow["models"]
    assert (workflow["valid_rate"], strong["drop"]) == (1, None)
    assert (weak["drop"]["end"], weak["drop"]["cause"]) == (None, "invalid")
    assert 85 <= weak["drop"]["requests"] <= 112
    assert 0.35 < weak["drop"]["valid_rate"] < 0.5 < 0.95 < weak["drop"]["valid_rate_before"]
    text = words(page(tenon))
    assert "acme/a has dropped from" in text and "No request failed" not in text
    assert "acme/a has dropped from" in tenon("report", expect=0).stdout
    assert report(tenon, "--before", "2d")["workflows"][0]["models"][0]["drop"] is None


def test_only_a_real_drop_is_called_out(tenon, log):
    dice = random.Random(5)
    start = now_ms() - 7 * DAY_MS

    def history(name, statuses, step=DAY_MS // 100):
        return [row(start + n * step, call(name, each)) for n, each in enumerate(statuses)]

    def steady(rate, count=600):
        return dice.choices(["ok", "invalid"], [rate, 1 - rate], k=count)

    histories = {f"steady{n}": steady(dice.choice([0.5, 0.8, 0.97])) for n in range(12)}
    histories |= {
        "lucky_start": ["ok"] * 12 + steady(0.6),
        "improved": steady(0.5, 300) + steady(0.99, 300),
        "three_misses": ["ok"] * 600 + ["invalid"] * 3,
        "outage": steady(0.97, 300) + ["provider_error"] * 60 + steady(0.97, 300),
        "relapse": ["ok"] * 200 + ["invalid"] * 90 + ["ok"] * 300 + ["invalid"] * 40,
    }
    rows = [each for name, statuses in histories.items() for each in history(name, statuses)]
    log(rows + history("sudden", ["ok"] * 2000 + ["truncated"] * 40, step=0))
    [workflow] = report(tenon)["workflows"]
    drops = {
        model["model"]: (model["drop"]["cause"], model["drop"]["end"] is not None)
        for model in workflow["models"]
        if model["drop"]
    }
    assert drops == {
        "acme/outage": ("provider_error", True),
        "acme/relapse": ("invalid", False),
        "acme/sudden": ("truncated", False),
    }


def test_requests_that_the_gate_refuses_are_counted(team):
    team.host("a")
    team.run()
    for _ in range(3):
        team.gated(expect=2)
    shown = report(team.tenon)
    assert (shown["requests"], shown["rejected"], shown["overall_valid_rate"]) == (1, 3, 0.25)
    reason = {"code": "no_qualified_model", "count": 3, "last": shown["last_request"]}
    assert shown["workflows"][0]["rejections"] == [reason]
    text = words(page(team.tenon))
    assert "Valid 25% 3 refused by tenon" in text and "no model was qualified (3)" in text
    assert "4 requests, 25% valid, 3 refused" in team.tenon("report", expect=0).stdout


def test_a_gateway_that_refuses_everything_says_so(serve, tenon):
    gateway = serve(contracts=[contract(policy={"qualified_only": True})])
    assert [gateway.run().status, gateway.run("absent").status] == [503, 404]
    eventually(lambda: gateway("/v1/usage").json()["rejected"] == 2)
    [workflow] = report(tenon)["workflows"]
    assert (workflow["workflow"], workflow["rejected"], workflow["cost_usd"]) == ("place", 1, None)
    assert "Requests 2 and 0 from the cache Valid 0% 2 refused" in words(page(tenon))
    assert "before they named a contract: 1" in tenon("report", expect=0).stdout


def test_known_spend_stays_when_an_unpriced_model_shares_the_request(team):
    team.host("priced", INVALID, price=1000)
    team.host("local", price=None)
    team.run("--repair", "0")
    shown = report(team.tenon)
    assert (float(shown["cost_usd"]), shown["cost_is_lower_bound"]) == (0.12, True)
    assert "Spent on models ≥$0.12" in words(page(team.tenon))
    [user] = report(team.tenon, "--by-user")
    assert (float(user["cost_usd"]), user["requests_without_cost"]) == (0.12, 1)


def test_an_aborted_stream_keeps_the_rest_of_its_turn(team):
    def reply(request):
        early = {"category": "finance", "summary": "x" * 30, "urgent": False}
        return VALID if repaired(request) is VALID else Answer(early, pause=0.02)

    team.host("a", reply, price=1000)
    team.tenon("run", team.path, "--text", "Help.", "--stream", expect=0)
    [logged] = team.tenon("log", "--json", expect=0).lines()
    assert [each.get("usage_complete", True) for each in logged["attempts"]] == [False, True]
    [model] = report(team.tenon)["workflows"][0]["models"]
    assert (float(model["cost_per_valid_usd"]), model["cost_is_lower_bound"]) == (0.12, True)


def test_an_abandoned_request_keeps_what_it_had_spent(serve, provider, tenon):
    provider.reply(WRONG, Answer(PARIS, delay=30))
    gateway = serve(contracts=[contract()])
    connection = gateway.open("/v1/contracts/place/run", {"input": "To Paris."})
    eventually(lambda: len(provider.requests) == 2)
    connection.close()
    eventually(lambda: gateway("/v1/usage").json()["cancelled"] == 1)
    shown = report(tenon)
    assert shown["requests"] == 0 and shown["cost_usd"] > 0 and shown["cost_is_lower_bound"]
    assert "Spent on models ≥$0.000" in words(page(tenon))


@pytest.mark.parametrize("price", [1, None])
def test_a_request_that_got_only_errors_cost_nothing(team, price):
    team.host("a", Raw("down", 500), price=price)
    team.run(expect=None)
    shown = report(team.tenon)
    assert (shown["cost_usd"], shown["unpriced"], shown["cost_is_lower_bound"]) == (0, 0, False)


def test_each_version_has_its_own_review_cost_everywhere(serve, provider, tenon):
    versions = [
        contract(policy={"on_failure": "review", "review_cost_usd": cost}, version=version)
        for version, cost in (("1", 5), ("2", 0.5))
    ]
    gateway = serve("--default", "place@1", contracts=versions)
    for name in ("place@1", "place@2"):
        for answer in (PARIS, WRONG):
            provider.reply(answer)
            gateway.run(name)
    eventually(lambda: gateway("/v1/usage").json()["requests"] == 4)

    def costs(shown):
        return {
            each["schema_version"]: (float(each["review_cost_usd"]), each["cost_per_valid_usd"])
            for each in shown["workflows"]
        }

    served = costs(gateway("/v1/usage").json())
    assert [served[version][0] for version in "12"] == [5, 0.5]
    assert costs(report(tenon)) == costs(report(tenon, gateway.folder / "0.json")) == served


def test_a_tie_among_many_workflows_still_shows_a_hundred(tenon, log):
    log([row(now_ms(), call(), workflow=f"w{n}") for n in range(120)])
    html = page(tenon)
    assert html.count("<small>version 1</small></h2>") == 100 and "100 busiest of 120" in html


def test_a_model_has_one_colour_and_invalid_answers_a_column(tenon, log):
    at = now_ms() - MINUTE_MS
    uses = {"one": "aab", "two": "bba"}
    log([row(at, call(m, "invalid"), workflow=name) for name in uses for m in uses[name]])
    html = page(tenon)
    badges = set(re.findall(r"class='badge (c\d)'>(\d)</b>(acme/\w)", html))
    assert badges == {("c0", "1", "acme/a"), ("c1", "2", "acme/b")}
    assert "<th>Invalid</th>" in html and "INVALID" in tenon("report", expect=0).stdout


def test_an_empty_page_names_the_next_step(tenon):
    assert "run tenon run CONTRACT INPUT" in words(page(tenon))


@pytest.mark.parametrize("count", [20_000, 20_001])
def test_a_report_says_when_it_counts_only_the_latest_shadows(tenon, log, count):
    log([row(now_ms(), call())])
    SqliteStore(tenon.store).sql(
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
        "INSERT INTO shadow (id, time, tenant, workflow, schema_version, model, status) "
        f"SELECT i, {now_ms()} - i, '', 'triage', '1', 'acme/next', 'ok' FROM n"
    )
    [shadow] = report(tenon)["workflows"][0]["shadows"]
    assert (shadow["requests"], shadow["only_latest"]) == (20_000, count > 20_000)
    for text in page(tenon), tenon("report", expect=0).stdout:
        assert ("only the latest" in text) == shadow["only_latest"]
