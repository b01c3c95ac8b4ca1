"""`aliases` and `extends` in tenon.yaml."""

import pytest

from support import KEY, Answer, Raw
from support.gateway import PARIS, SCHEMA, contract
from support.regions import EAST, WEST
from support.reviewer import CLEAN


def run(tenon, *flags, models=("fast",), expect=0, env=None, **more):
    path = tenon.write("place.json", contract(**more) | {"models": list(models)})
    return tenon("run", path, "--json", *flags, stdin="To Paris.", expect=expect, env=env)


def batch(tenon, rows, models, **more):
    path = tenon.write("place.json", contract(**more) | {"models": models})
    lines = "".join(f'{{"id": "{i}", "input": "Row {i}"}}\n' for i in range(rows))
    tenon("batch", path, tenon.write("rows.jsonl", lines), "-o", "out.jsonl", expect=0)


def test_a_provider_inherits_models_prices_and_settings(tenon, regions):
    providers = {
        "openai": {"headers": {"X-Team": "a", "X-Zone": "us"}},
        "eu": {"extends": "openai", "base_url": regions.east.url, "headers": {"X-Zone": "eu"}},
        "other": {"extends": "eu", "api_key_env": "OTHER_KEY"},
    }
    models = {"openai/own": {"family": "gpt-4.1", "price": {"input": 1000, "output": 0}}}
    regions.configure(providers=providers, aliases=None, models=models)
    first = run(tenon, models=["eu/gpt-4.1"]).json()
    second = run(tenon, models=["other/own"], env={"OTHER_KEY": "another-key"}).json()
    assert (first["provider"], first["mode"], float(first["cost_usd"])) == ("eu", "schema", 0.00036)
    assert (second["mode"], float(second["cost_usd"])) == ("schema", 0.1)
    sent = [request.headers for request in regions.east.requests]
    assert [h["Authorization"] for h in sent] == [f"Bearer {KEY}", "Bearer another-key"]
    assert {(h["X-Team"], h["X-Zone"]) for h in sent} == {("a", "eu")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("providers: {a: {extends: opnai}}", 'unknown provider "opnai"; did you mean "openai"?'),
        ("providers: {a: {extends: a}}", "in a circle: a extends a"),
        ("providers: {a: {extends: b}, b: {extends: c}, c: {extends: b}}", "c extends b"),
        ("providers: {a: {extends: [openai]}}", "the name of one provider"),
        ("providers: {groq: {extends: openai}}", "groq is built in"),
        ("aliases: [a]", "aliases must be a map"),
        ("aliases: {a: []}", "the alias a lists no model"),
        ("aliases: {a: }", "the alias a lists no model"),
        ("aliases: {a/b: [openai/x]}", "an alias's name has"),
        ("aliases: {a: [b], b: [openai/x, a]}", "in a circle: a lists b lists a"),
        ("aliases: {quick: [openai/x], b: [quik]}", 'did you mean the alias "quick"?'),
        ("aliases: {a: [opnai/x]}", 'unknown provider "opnai"'),
        ("aliases: {a: [{model: openai/x, wieght: 1}]}", 'did you mean "weight"?'),
        ("aliases: {a: [{model: openai/x, weight: -1}]}", "weight must be a number"),
        ("aliases: {a: [{weight: 1}]}", "provider/model"),
        (f"aliases: {{a: [{'openai/x, ' * 9}], b: [{'a, ' * 9}]}}", "at most 64 deployments"),
    ],
)
def test_a_mistake_is_named_with_its_place(tenon, text, message):
    tenon.env["TENON_CONFIG"] = str(tenon.write("tenon.yaml", text))
    said = run(tenon, expect=2).stderr
    assert "tenon.yaml:1:" in said
    assert message in said


def test_an_alias_stands_wherever_a_model_does(tenon, regions):
    regions.east.reply(Raw("down", status=503))
    results = [
        run(tenon),
        run(tenon, "--model", "fast", models=["openai/unused"]),
        run(tenon, models=[], env={"TENON_MODEL": "fast"}),
    ]
    assert [done.json()["provider"] for done in results] == ["west"] * 3
    assert regions.calls == (3, 3)
    path = tenon.write("place.json", contract(models=["fast"]))
    compiled = tenon("compile", path, "--json", expect=0).lines()
    assert [line["provider"] for line in compiled] == ["east", "west"]
    tenon("lint", path, expect=0)
    tenon("lint", path, "--model", "fast", expect=0)
    tenon("validate", path, stdin=PARIS, expect=0)
    assert 'did you mean the alias "fast"?' in run(tenon, models=["fsat"], expect=2).stderr


def test_one_base_url_never_gets_two_providers_keys(tenon, regions):
    flags = ["--base-url", regions.east.url]
    assert "one base URL cannot serve both" in run(tenon, *flags, expect=2).stderr
    assert "one base URL cannot serve both" in tenon("doctor", "--model", "fast", *flags).stdout
    assert not regions.east.requests + regions.east.other_requests


def test_the_entry_that_names_an_alias_has_the_last_word_on_parameters(tenon, regions):
    regions.configure(aliases={"fast": {"model": EAST, "params": {"seed": 1, "top_p": 1}}})
    entry = {"model": "fast", "params": {"seed": 2}}
    for flags in ([], ["--model", "fast"], ["--model", EAST]):
        run(tenon, *flags, models=[entry], params={"seed": 0, "top_p": 0, "temperature": 0})
        body = regions.east.requests[-1].body
        assert (body["seed"], body["top_p"], body["temperature"]) == (2, 1, 0)


def test_weights_divide_the_first_calls_at_each_level(tenon, regions):
    pair = [{"model": "west/a", "weight": 3}, {"model": "west/b", "weight": 1}]
    regions.configure(aliases={"pair": pair, "outer": ["pair", "west/spare"]})
    batch(tenon, 120, [{"model": EAST, "weight": 1}, {"model": "outer", "weight": 2}])
    names = [request.body["model"] for request in regions.west.requests]
    # The draws are spread evenly, so they come this close from any starting point.
    assert abs(len(regions.east.requests) - 40) <= 3
    assert abs(names.count("a") - 60) <= 8
    assert names.count("a") + names.count("b") == len(names)


def test_a_weighted_alias_that_is_a_fallback_takes_no_first_calls(tenon, regions):
    regions.configure(aliases={"pair": [{"model": f"west/{n}", "weight": 1} for n in "ab"]})
    batch(tenon, 10, [EAST, "pair"])
    assert regions.calls == (10, 0)


def test_equal_requests_share_a_cache_entry_whichever_deployment_is_drawn(tenon, regions):
    regions.configure(aliases={"fast": [EAST, {"model": WEST, "weight": 1}]})
    first = run(tenon, policy={"cache_seconds": 60}).json()
    regions.configure(aliases={"fast": [{"model": EAST, "weight": 1}, WEST]})
    second = run(tenon, policy={"cache_seconds": 60}).json()
    assert (first["provider"], second["provider"], second["cached"]) == ("west", "west", True)
    assert regions.calls == (0, 1)


def test_each_deployment_is_tested_and_gated_by_itself(tenon, regions):
    regions.configure(aliases={"fast": [EAST, {"model": WEST, "params": {"seed": 7}}]})
    regions.east.reply(Answer("no JSON"))
    more = {"policy": {"qualified_only": True, "min_samples": 1}, "tests": [{"input": "Paris"}]}
    assert "tenon test" in run(tenon, expect=None, **more).stderr
    tenon("test", "place.json", "--runs", "1", expect=1)
    states = {r["model"]: r["state"] for r in tenon("matrix", "--json", expect=0).json()}
    assert states == {EAST: "failed", WEST: "qualified"}
    called = len(regions.east.requests)
    assert run(tenon, **more).json()["provider"] == "west"
    assert len(regions.east.requests) == called
    assert "none of its models" not in tenon("doctor", "place.json").stdout


def test_review_names_the_deployment_that_answered(review, regions):
    regions.east.reply(Raw("down", status=503))
    regions.west.reply(CLEAN)
    review.target = ["--model", "fast"]
    assert review.stage_sample()("--json").json()["meta"]["provider"] == "west"


def test_python_takes_an_alias(regions, py):
    regions.east.reply(Raw("down", status=503))
    source = f"import tenon; print(tenon.run({SCHEMA!r}, 'To Paris.', model='fast').provider)"
    assert py.script(source).strip() == "west"
