"""Made-up rows of the request log, written straight into a store."""

import json
import time
import uuid

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS
BAD_CATEGORY = {"code": "invalid_enum", "path": "/category"}


def now_ms():
    return int(time.time() * 1000)


def call(model="a", status="ok", kind="first", **more):
    """An attempt, as the log holds it."""
    return {
        "kind": kind,
        "provider": "acme",
        "model": model,
        "mode": "schema",
        "status": status,
        "http_status": 200,
        "aborted": False,
        "errors": [BAD_CATEGORY] if status == "invalid" else [],
        "input_tokens": 100,
        "output_tokens": 20,
        "cost_usd": 0.001,
        "latency_ms": 300,
    } | more


def row(time_ms, *calls, **more):
    """A request that made these calls. Without any, it was refused by the gate."""
    last = calls[-1] if calls else {"status": "rejected"}
    costs = [each["cost_usd"] for each in calls]
    return {
        "id": uuid.uuid4().hex[:16],
        "time": time_ms,
        "tenant": "",
        "origin": "serve",
        "workflow": "triage",
        "schema_version": "1",
        "provider": last.get("provider"),
        "model": last.get("model"),
        "mode": last.get("mode"),
        "status": last["status"],
        "failure_type": None if calls else "no_qualified_model",
        "first_pass_valid": int(bool(calls) and calls[0]["status"] == "ok"),
        "repair_count": sum(each["kind"] == "repair" for each in calls),
        "refusal": int(last["status"] == "refusal"),
        "degraded": 0,
        "cached": 0,
        "review_id": None,
        "input_tokens": sum(each["input_tokens"] or 0 for each in calls),
        "cost_usd": None if None in costs else sum(costs),
        "latency_ms": sum(each["latency_ms"] for each in calls),
        "attempts": list(calls),
    } | more


def literal(value):
    if isinstance(value, list):
        value = json.dumps(value)
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def insertion(store, rows):
    own_seq = "seq" in rows[0] and store.location.startswith("postgresql:")
    values = ", ".join(f"({', '.join(literal(each[key]) for key in rows[0])})" for each in rows)
    override = "OVERRIDING SYSTEM VALUE" if own_seq else ""
    return f"INSERT INTO log ({', '.join(rows[0])}) {override} VALUES {values}"


def insert(tenon, store, rows):
    tenon("log", expect=0)  # which makes the tables
    store.sql(insertion(store, rows))


def hidden_drop(**more):
    """A week in which model a falls to 40% valid for the last day, and b saves each request."""
    start = now_ms() - 7 * DAY_MS + 30 * MINUTE_MS
    saved = [call("a", "invalid"), call("b", kind="fallback", cost_usd=0.004)]
    fails = [n % 5 < 3 if n >= 600 else n % 50 == 0 for n in range(697)]
    return [
        row(start + n * DAY_MS // 100, *(saved if failed else [call("a")]), **more)
        for n, failed in enumerate(fails)
    ]
