"""Every total of the report, held to the log's rows, whether or not they are packed."""

import random
import time
from collections import Counter, defaultdict
from datetime import datetime, timezone
from math import ceil
from urllib.parse import urlencode

import psycopg
import pytest

from support.gateway import add_key, contract, eventually
from support.log_rows import DAY_MS, call, insert, insertion, now_ms, row

OUTCOMES = ["ok", "invalid", "truncated", "refusal", "provider_error"]
RATES = {"refusal": "refusal", "truncation": "truncated", "provider_error": "provider_error"}
FAULTS = [
    {"code": code, "path": path} for code in ("too_long", "type") for path in ("", "/é'/*", "/a")
]
SEGMENT = 4096
EVER = {"since": "1970-01-02"}


def random_call(dice, model, kind):
    status = dice.choices(OUTCOMES, [6, 4, 1, 1, 2])[0]
    made = call(
        model, status, kind, latency_ms=dice.choice([0, 9, 300, 70_000]) + dice.randrange(9)
    )
    made["errors"] = dice.choices(FAULTS, k=dice.randint(1, 3)) if status == "invalid" else []
    made["cost_usd"] = None if model == "unpriced" else dice.randrange(1, 10**9) / 1e12
    if status == "provider_error" and dice.random() < 0.7:
        made |= {"input_tokens": 0, "output_tokens": 0, "cost_usd": made["cost_usd"] and 0.0}
    elif status == "invalid" and dice.random() < 0.2:
        made |= {"aborted": True, "input_tokens": None, "output_tokens": None, "cost_usd": None}
    elif status == "invalid" and dice.random() < 0.2:
        made["doubt"] = "low_confidence"
    return made


def random_row(dice, seq, end_ms):
    calls = []
    for model in dice.sample(["a", "b/c", "unpriced"], 3):
        calls.append(random_call(dice, model, "fallback" if calls else "first"))
        if calls[-1]["status"] == "invalid" and dice.random() < 0.6:
            calls.append(random_call(dice, model, "repair"))
        if calls[-1]["status"] == "ok" or dice.random() < 0.4:
            break
    common = {
        "seq": seq,
        "tenant": dice.choice(["", "acme", "bolt"]),
        "workflow": dice.choice(["triage", "triage_2", "naïve"]),
        "schema_version": dice.choice("12"),
        "origin": dice.choices(["serve", "run", "test", "eval"], [9, 9, 1, 1])[0],
    }
    at = end_ms - 9 * DAY_MS + seq * DAY_MS // SEGMENT - dice.randrange(DAY_MS)
    return dice.choices(
        [
            row(at, *calls, **common, review_id=dice.choice([None, None, "case"])),
            row(at, **common, status="ok", cached=1, provider="acme", model="a"),
            row(at, *calls, **common, status="cancelled", first_pass_valid=0),
            row(at, call(mode="text"), **common),
            row(at, **common, failure_type=dice.choice(["no_qualified_model", "invalid_json"])),
            row(at, **common | {"workflow": "", "schema_version": None}),
            row(at, *calls, **common, status="from_a_later_release"),
        ],
        [30, 2, 2, 2, 3, 1, 1],
    )[0]


def turns(request):
    """Each model's part in the request, in the shape of a row."""
    groups = defaultdict(list)
    for each in request["attempts"]:
        groups[f"acme/{each['model']}"].append(each)
    for name, calls in groups.items():
        part = row(request["time"], *calls, id=request["id"])
        if request["status"] == "cancelled":
            part |= {"status": "cancelled"}
        if calls[-1] is request["attempts"][-1]:
            part["review_id"] = request["review_id"]
        yield name, part


def is_unpriced(each):
    free = each["status"] == "provider_error" and each["input_tokens"] == 0
    return each["cost_usd"] is None and not free


def check_figures(shown, rows):
    done = [each for each in rows if each["status"] in OUTCOMES and not each["cached"]]
    checked = [each for each in done if each["mode"] != "text"]
    statuses = Counter(each["status"] for each in done)
    doubted = sum(each["status"] == "invalid" and "doubt" in each["attempts"][-1] for each in done)
    valid = sum(each["status"] == "ok" for each in checked)
    reviewed = sum(bool(each["review_id"]) and each["status"] != "ok" for each in done)
    cost = sum(made["cost_usd"] or 0 for each in rows for made in each["attempts"])
    unpriced = sum(any(map(is_unpriced, each["attempts"])) for each in done)
    cancelled = sum(each["status"] == "cancelled" for each in rows)
    is_known = cost > 0 or (done and not unpriced and not cancelled)

    def share(count, whole):
        return count / len(whole) if whole else None

    expected = {
        "requests": len(done),
        "valid": valid,
        "plain_chats": len(done) - len(checked),
        "cancelled": cancelled,
        "unpriced": unpriced,
        "cost_usd": cost if is_known else None,
        "cost_is_lower_bound": int(unpriced + cancelled > 0),
        "valid_rate": share(valid, checked),
        "first_pass_valid_rate": share(sum(each["first_pass_valid"] for each in checked), checked),
        "repair_rate": share(sum(each["repair_count"] > 0 for each in done), done),
        "review_rate": share(reviewed, done),
        "doubt_rate": share(doubted, done),
        "invalid_rate": share(statuses["invalid"] - doubted, done),
    } | {f"{name}_rate": share(statuses[status], done) for name, status in RATES.items()}
    rejections = Counter(each["failure_type"] for each in rows if each["status"] == "rejected")
    if "model" not in shown:
        assert {each["code"]: each["count"] for each in shown["rejections"]} == rejections
        expected["rejected"] = rejections.total()
        expected["cached"] = sum(each["cached"] for each in rows)
        expected["overall_valid_rate"] = share(valid, [*checked, *rejections.elements()])
    if "timeline" in shown:
        times = sorted(each["latency_ms"] for each in done if each["status"] != "provider_error")
        for rank in (50, 95):
            nearest = times[ceil(len(times) * rank / 100) - 1] if times else None
            expected[f"latency_p{rank}_ms"] = nearest
        ok = statuses["ok"]
        expected["cost_per_valid_usd"] = cost / ok if is_known and ok else None
    found = {key: shown[key] if shown[key] is None else float(shown[key]) for key in expected}
    assert found == pytest.approx(expected, abs=1e-8)


def check_timeline(report, shown, rows):
    start = datetime.fromisoformat(report["timeline_start"].replace("Z", "+00:00")).timestamp()
    statuses = [*OUTCOMES, "rejected"]
    expected = Counter(
        ((each["time"] // 1000 - int(start)) // report["period_seconds"], each["status"])
        for each in rows
        if each["status"] in statuses and not each["cached"]
    )
    found = {(at["period"], name): at[name] for at in shown["timeline"] for name in statuses}
    assert +Counter(found) == expected


def faults_of(part):
    return [
        fault
        for made in part["attempts"]
        if made["status"] == "invalid"
        for fault in {(error["path"], error["code"]) for error in made["errors"]}
    ]


def check_report(report, rows):
    check_figures(report, rows)
    versions = defaultdict(list)
    for each in rows:
        versions[each["workflow"], each["schema_version"]].append(each)
    versions.pop(("", None), None)
    assert len(report["workflows"]) == len(versions)
    for workflow in report["workflows"]:
        own = versions[workflow["workflow"], workflow["schema_version"]]
        check_figures(workflow, own)
        check_timeline(report, workflow, own)
        parts = defaultdict(list)
        for name, part in (turn for each in own for turn in turns(each)):
            parts[name].append(part)
        assert {model["model"] for model in workflow["models"]} == parts.keys()
        for model in workflow["models"]:
            check_figures(model, parts[model["model"]])
            check_timeline(report, model, parts[model["model"]])
            faults = Counter(fault for part in parts[model["model"]] for fault in faults_of(part))
            assert {(f["path"], f["code"]): f["count"] for f in model["failing_fields"]} == faults


def within(rows, since=0, before=float("inf"), **same):
    return [
        each
        for each in rows
        if each["origin"] not in ("test", "eval")
        and each["status"] != "from_a_later_release"
        and since <= each["time"] < before
        and all(each[key] == value for key, value in same.items())
    ]


def as_query(scope):
    def text(key, value):
        if key not in ("since", "before"):
            return value
        return datetime.fromtimestamp(value / 1000, timezone.utc).isoformat(timespec="milliseconds")

    return EVER | {key: text(key, value) for key, value in scope.items()}


def check_requests(gateway, key, scope, rows, dice):
    fault = dice.choice(FAULTS)
    offset = dice.choice([0, 3])

    def of_model(wanted):
        return [r for r in rows if any(name == "acme/a" and wanted(p) for name, p in turns(r))]

    searches = [
        ({}, rows),
        (
            {"status": "ok"},
            [each for each in rows if each["status"] == "ok" and not each["cached"]],
        ),
        (
            {"version": "2", "status": "rejected"},
            within(rows, schema_version="2", status="rejected"),
        ),
        ({"model": "acme/a", "status": "failed"}, of_model(lambda p: p["status"] in OUTCOMES[1:])),
        (
            {"model": "acme/a"} | fault,
            of_model(lambda part: (fault["path"], fault["code"]) in faults_of(part)),
        ),
    ]
    for search, expected in searches:
        query = urlencode(as_query(scope) | search | {"offset": offset, "limit": 7})
        listed = gateway(f"/v1/requests?{query}", key=key).json()
        newest = sorted(expected, key=lambda each: (each["time"], each["seq"]), reverse=True)
        assert listed["total"] == len(expected), search
        assert [each["id"] for each in listed["data"]] == [r["id"] for r in newest[offset:][:7]]


def packed(store):
    return {n for (n,) in store.sql("SELECT number FROM log_segments WHERE data IS NOT NULL")}


@pytest.mark.parametrize("seed", range(2))
def test_every_total_is_that_of_the_rows(tenon, serve, store, seed):
    dice = random.Random(seed)
    end_ms = now_ms()
    edges = [SEGMENT - 1, SEGMENT, 2 * SEGMENT - 1]
    seqs = {*edges, *dice.sample(range(1, 3 * SEGMENT), 300)}
    seqs |= set(dice.sample(range(5 * SEGMENT, 8 * SEGMENT), 300))
    rows = [random_row(dice, seq, end_ms) for seq in sorted(seqs)]
    insert(tenon, store, rows)
    monitor = add_key(tenon, "ops", "--monitor")
    acme = add_key(tenon, "acme", "--contract", "*")
    check_report(tenon("report", "--json", expect=0).json(), within(rows))

    def check_all(gateway):
        since, before = sorted(each["time"] for each in dice.sample(rows, 2))
        period = {"since": since, "before": before}
        for scope in [{}, period, {"tenant": "", "workflow": "triage"}, {"since": since}]:
            report = gateway(f"/v1/usage?{urlencode(as_query(scope))}", key=monitor).json()
            check_report(report, within(rows, **scope))
        check_requests(gateway, monitor, period, within(rows, **period), dice)
        own = within(rows, tenant="acme")
        check_report(gateway(f"/v1/usage?{urlencode(EVER)}&tenant=bolt", key=acme).json(), own)
        check_requests(gateway, acme, {"tenant": "bolt"}, own, dice)

    replicas = [serve(contracts=[contract()]) for _ in range(2)]
    eventually(lambda: packed(store) == {0, 1, 2, 5, 6})
    check_all(replicas[0])

    # As an older release would, or an administrator: neither knows of segments.
    store.sql(f"DELETE FROM log WHERE tenant = 'bolt' AND seq < {SEGMENT}")
    store.sql(f"UPDATE log SET tenant = 'acme' WHERE seq = {edges[2]}")
    rows = [each for each in rows if each["tenant"] != "bolt" or each["seq"] >= SEGMENT]
    next(each for each in rows if each["seq"] == edges[2])["tenant"] = "acme"
    store.sql("UPDATE log_segments SET data = substr(data, 1, 999) WHERE number = 5")
    store.sql("UPDATE log_segments SET encoding = 99, data = '000' WHERE number = 6")
    check_all(replicas[1])

    # SQLite now gives out again the numbers of the rows that are gone.
    last = max(seq for seq in seqs if seq < 3 * SEGMENT)
    store.sql(f"DELETE FROM log WHERE seq > {last}")
    added = [random_row(dice, seq, end_ms) for seq in (last + 1, 4 * SEGMENT)]
    store.sql(insertion(store, added))
    rows = [each for each in rows if each["seq"] <= last] + added
    gateway = serve(contracts=[contract()])
    eventually(lambda: packed(store) >= {0, 1, 2})
    check_all(gateway)
    users = tenon("report", "--by-user", "--json", "--tenant", "acme", expect=0).json()
    known = [
        made["cost_usd"] or 0
        for each in rows
        if each["tenant"] == "acme" and each["origin"] not in ("test", "eval")
        for made in each["attempts"]
    ]
    assert float(users[0]["cost_usd"]) == pytest.approx(sum(known))


def test_a_segment_of_long_paths_ends_early_and_no_row_is_lost(tenon, serve, store):
    def failing(seq):
        errors = [{"code": "type", "path": f"/{seq}" + "x" * 100_000}]
        return row(now_ms(), call(status="invalid", errors=errors), seq=seq)

    insert(tenon, store, [failing(seq) for seq in [*range(1, 31), SEGMENT]])
    serve(contracts=[contract()])
    eventually(lambda: packed(store))
    assert store.sql("SELECT length(data) FROM log_segments")[0][0] < 1_200_000
    assert tenon("report", "--json", expect=0).json()["requests"] == 31


def test_pruning_erases_a_tenant_from_the_segments(tenon, serve, store):
    tenants = {1: "stays", 2: "forget-me", SEGMENT: "stays"}
    insert(tenon, store, [row(now_ms(), call(), seq=seq, tenant=tenants[seq]) for seq in tenants])
    gateway = serve(contracts=[contract()])
    eventually(lambda: packed(store))
    gateway.close()
    assert "forget-me" in store.sql("SELECT data FROM log_segments")[0][0]
    tenon("log", "prune", "--tenant", "forget-me", "--before", "2100-01-01", expect=0)
    assert b"forget-me" not in store.content()


@pytest.mark.parametrize("statement", ["insert", "delete"])
def test_packing_waits_for_a_write_that_is_under_way(tenon, serve, postgres_store, statement):
    rows = [row(now_ms(), call(), seq=seq) for seq in (1, 2, 3, SEGMENT)]
    late = rows.pop(1)
    insert(tenon, postgres_store, rows)
    with psycopg.connect(postgres_store.location, options="-c search_path=tenon") as replica:
        replica.execute(
            insertion(postgres_store, [late])
            if statement == "insert"
            else "DELETE FROM log WHERE seq = 1"
        )
        serve(contracts=[contract()])
        eventually(lambda: postgres_store.sql("SELECT 1 FROM log_segments"))
        time.sleep(0.2)
        assert not packed(postgres_store)
    eventually(lambda: packed(postgres_store))
    expected = 4 if statement == "insert" else 2
    assert tenon("report", "--json", expect=0).json()["requests"] == expected
