"""The cache: what its key covers, and what a hit may and may not skip."""

import json

import pytest

from support import KEY, Answer, Raw
from support.asker import LAMP, LIT, MODEL, closed, codes

CACHED = {"cache_seconds": 600}
DEGRADING = CACHED | {"on_failure": "degrade", "retries": 0}
PRICED = ["openai/gpt-4.1"]
PNG = b"\x89PNG\r\n\x1a\n"
DOWN = Raw("down", status=503, headers={"Retry-After": "0"})


def test_a_hit_makes_no_call_and_costs_nothing(ask, tenon, store):
    paid = ask(Answer(f"```json\n{json.dumps(LIT)}\n```"), policy=CACHED, models=PRICED)
    free = ask(policy=CACHED, models=PRICED)
    assert (paid["cached"], paid["cache_entry"], free["cached"]) == (False, None, True)
    assert paid["cost_usd"] > 0 and paid["recoveries"]
    assert (free["attempts"], free["cost_usd"], free["usage"]["input_tokens"]) == ([], 0, 0)
    assert free["cache_entry"]["cost_usd"] == paid["cost_usd"]
    assert free["cache_entry"]["usage"] == paid["usage"]
    spending = {"attempts", "cached", "cache_entry", "usage", "cost_usd", "latency_ms"}
    assert {key for key in paid if paid[key] != free[key]} <= spending | {"request_id"}
    rows = tenon("log", "--json").lines()
    assert [(row["cached"], row["cost_usd"]) for row in rows] == [
        (True, 0),
        (False, paid["cost_usd"]),
    ]


def test_a_hit_keeps_every_digit_and_the_order_of_keys(ask, store):
    text = '{"z":0.10000000000000000000010,"a":"\\u0000é","n":123456789012345678901234567890}'
    settings = {"schema": {"type": "object", "required": ["z"]}, "policy": CACHED}
    settings["stdin"] = "Copy \\u0000é."
    assert ask.run(text, **settings).stdout == ask.run(**settings).stdout == text + "\n"
    assert len(ask.provider.requests) == 1


def test_each_part_of_the_key_makes_a_miss(ask, tenon, make_provider):
    image, other_image = tenon.write("a/x.png", PNG + b"1"), tenon.write("b/x.png", PNG + b"2")
    base = {
        "policy": CACHED,
        "prompt": "{{vars.room}}: {{input}}",
        "models": PRICED,
        "flags": ["--var", "room=hall"],
    }

    def flags(*more):
        return {"flags": [*base["flags"], *more]}

    changes = [
        {},
        {"stdin": "Is it off?"},
        {"flags": ["--var", "room=attic"]},
        {"schema": LAMP | {"minProperties": 1}},
        {"instructions": "Be brief."},
        {"rules": [{"name": "dim", "check": "output.watts < 99", "message": "Too bright."}]},
        {"version": "2"},
        {"models": ["openai/gpt-4.1-mini"]},
        {"models": [*PRICED, "openai/gpt-4.1-mini"]},
        {"mode": "prompt"},
        flags("--attach", image),
        flags("--attach", other_image),
        flags("--context", tenon.write("one.json", {"limit": 1})),
        flags("--context", tenon.write("two.json", {"limit": 2})),
        flags("--param", "temperature=0.5"),
        flags("--max-output-tokens", "99"),
        flags("--no-recover"),
        flags("--tenant", "acme"),
        flags("--tenant", "zeta"),
    ]
    for change in changes:
        assert not ask(LIT, **base | change)["cached"], change
    assert ask(**base)["cached"]

    tenon.write(tenon.config, "providers: {openai: {headers: {X-Route: eu}}}")
    assert not ask(LIT, **base)["cached"]
    ask.provider = make_provider()
    assert not ask(LIT, **base)["cached"]


def test_what_cannot_change_the_answer_still_hits(ask, tenon):
    ask(LIT, policy=CACHED, models=PRICED)
    tenon.env["OPENAI_API_KEY"] = "sk-rotated-0123456789abcdef"
    flags = ["--timeout-seconds", "200", "--retries", "1", "--cache-seconds", "700"]
    assert ask(policy=CACHED, models=PRICED, flags=flags)["cached"]


def test_a_hit_is_judged_again(ask, store):
    rules = [{"name": "dim", "check": "output.watts < 70", "message": "Too bright."}]
    ask(LIT, policy=CACHED, rules=rules)
    for watts in (80, 101):  # past the rule, and past the schema
        store.sql(f"""UPDATE cache SET reply = replace(reply, '"watts":60', '"watts":{watts}')""")
        result = ask(LIT, policy=CACHED, rules=rules)
        assert (result["cached"], result["parsed_output"]) == (False, LIT)
    store.sql("UPDATE cache SET reply = '{'")
    assert not ask(LIT, policy=CACHED, rules=rules)["cached"]
    assert ask(policy=CACHED, rules=rules)["cached"]


def test_a_hit_repeats_the_advice_once(ask):
    rule = {"name": "dim", "check": "output.watts < 9", "message": "Bright.", "advisory": True}
    first, second = (ask(LIT, policy=CACHED, rules=[rule]) for _ in range(2))
    assert second["cached"] and second["warnings"] == first["warnings"]
    assert codes(second["warnings"]).count("semantic_rule_failed") == 1


def test_an_entry_is_used_for_no_longer_than_the_writer_or_the_reader_allows(ask, store):
    ask(LIT, policy=CACHED)
    store.sql("UPDATE cache SET time = time - 100000")
    assert ask(policy=CACHED)["cached"]
    assert not ask(LIT, policy=CACHED, flags=["--cache-seconds", "99"])["cached"]
    store.sql("UPDATE cache SET expires = expires - 99000")
    assert not ask(LIT, policy=CACHED)["cached"]


def test_the_cache_can_be_bypassed_or_refreshed(ask, tenon):
    off = LIT | {"state": "off"}
    ask(LIT)
    assert tenon("cache", "--json").json() == []
    ask(LIT, policy=CACHED)
    assert ask(off, policy=CACHED, flags=["--cache", "off"])["parsed_output"] == off
    assert ask(policy=CACHED)["parsed_output"] == LIT
    assert not ask(off, policy=CACHED, flags=["--cache", "refresh"])["cached"]
    assert ask(LIT, policy=CACHED)["parsed_output"] == off
    assert "on, valid, refresh or off" in ask.run(flags=["--cache", "no"]).stderr
    assert "tenant's name" in ask.run(flags=["--tenant", ""]).stderr


def test_a_degraded_reply_is_replayed_without_another_repair(ask):
    first = ask("It is on.", "Still on.", policy=DEGRADING)
    again = ask(LIT, policy=DEGRADING)
    assert (len(first["attempts"]), again["attempts"]) == (2, [])
    assert again["cache_entry"]["format"] == "markdown-fallback"
    assert (again["status"], again["degraded"], again["text"]) == ("invalid", True, "Still on.")
    assert again["errors"] == first["errors"]
    assert ask.run(policy=DEGRADING).stdout == "Still on.\n"


@pytest.mark.parametrize("flags", [["--cache", "valid"], ["--on-failure", "fail"]])
def test_a_degraded_reply_is_a_miss_for_who_does_not_want_it(ask, flags):
    ask("It is on.", policy=DEGRADING)
    assert ask(LIT, policy=DEGRADING, flags=flags)["status"] == "ok"
    assert ask(policy=DEGRADING, flags=flags)["cached"]


@pytest.mark.parametrize(
    ("replies", "settings", "degraded"),
    [
        (["prose", Answer(LIT, cut=40)], {}, False),
        ([DOWN, "prose"], {"models": [MODEL, "openai-compatible/weak"]}, True),
        ([DOWN, "prose"], {"flags": ["--retries", "1", "--max-calls", "2"]}, True),
        (["prose"], {"flags": ["--on-failure", "fail"]}, False),
        ([Answer("No.", finish="refusal")], {}, False),
        ([Answer("{", finish="length")], {}, True),
    ],
    ids=["lost repair", "outage", "retry took the repair", "invalid", "refusal", "truncated"],
)
def test_failures_and_bad_luck_are_not_cached(ask, tenon, replies, settings, degraded):
    assert ask(*replies, policy=DEGRADING, **settings)["degraded"] == degraded
    assert tenon("cache", "--json").json() == []


def test_an_answer_that_holds_another_models_key_is_not_cached(ask, tenon, provider, store):
    other = "sk-ant-other-0123456789abcdef"
    tenon.env |= {"OPENAI_BASE_URL": provider.url, "ANTHROPIC_API_KEY": other}
    models = [*PRICED, "anthropic/claude-haiku-5-5"]
    contract = {"schema": closed(said={"type": "string"}), "policy": CACHED, "models": models}
    provider.reply({"said": other})
    tenon("run", tenon.write("c.json", contract), "--mode", "prompt", stdin=KEY, expect=0)
    assert store.sql("SELECT count(*) FROM cache") == [(0,)]
    assert other.encode() not in store.content()


def test_upkeep(ask, tenon, store):
    for name, tenant in [("lamp", "acme"), ("lamp", "zeta"), ("fan", "acme"), ("fan", "zeta")]:
        ask(LIT, name=name, policy=CACHED, flags=["--tenant", tenant])
    store.sql("UPDATE cache SET expires = 1 WHERE workflow = 'fan' AND tenant = 'acme'")
    stats = tenon("cache", "stats", "--json").json()
    assert [(row["workflow"], row["entries"], row["expired"]) for row in stats] == [
        ("fan", 2, 1),
        ("lamp", 2, 0),
    ]
    assert tenon("cache").stdout.split()[:3] == ["WORKFLOW", "ENTRIES", "EXPIRED"]
    assert tenon("cache", "prune").stdout == "removed 1 cache entry\n"
    assert tenon("cache", "prune", "--before", "1d", "--json").json() == {"removed": 0}
    tenon("cache", "clear", "--workflow", "lamp", "--tenant", "zeta", expect=0)
    assert store.sql("SELECT workflow, tenant FROM cache ORDER BY 1") == [
        ("fan", "zeta"),
        ("lamp", "acme"),
    ]
    assert tenon("cache", "clear").stdout == "removed 2 cache entries\n"


def test_streamed_and_whole_requests_share_entries(ask):
    ask(LIT, policy=CACHED)
    *parts, last = ask.run(policy=CACHED, flags=["--stream"]).lines()
    assert (last["event"], last["cached"], last["parsed_output"]) == ("result", True, LIT)
    assert [part["value"] for part in parts] == list(LIT.values())
