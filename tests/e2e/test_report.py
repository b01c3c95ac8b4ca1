"""tenon report: the figures, and the page."""

from html.parser import HTMLParser

import pytest

from support import Answer, Raw, dumps
from support.team import INVALID, VALID, model, repaired

HOSTILE = "<script>alert(1)</script>'\"&"


def by_input(request):
    replies = {
        "mend": repaired(request),
        "hopeless": INVALID | {"tags": [1, 2]},
        "refuse": Answer("No.", finish="refusal"),
        "cut": Answer("{", finish="length"),
        "down": Raw("down", 503),
    }
    return replies.get(request.body["messages"][1]["content"], VALID)


def send(team, *inputs):
    source = team.tenon.write("rows.jsonl", "\n".join(dumps({"input": text}) for text in inputs))
    (team.tenon.home / "out.jsonl").unlink(missing_ok=True)
    team.tenon("batch", team.path, source, "-o", "out.jsonl", "--concurrency", "1")


def report(team, *options):
    return team.tenon("report", "--json", *options, expect=0).json()


def figures(row, *keys):
    return [float(row[key]) for key in keys]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.classes, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self.classes.update((dict(attrs).get("class") or "").split())

    def handle_data(self, data):
        self.text += data


def test_each_figure_of_one_model(team):
    host = team.host("a", price=1000)  # $0.12 a call
    team.edit(policy={"on_failure": "review", "review_cost_usd": 2, "cache_seconds": 600})
    team.test()
    host.reply(by_input)
    send(team, "1", "2", "3", "4", "1", "mend", "hopeless", "refuse", "cut", "down", "5")
    [workflow] = report(team)["workflows"]
    [row] = workflow["models"]
    assert (workflow["workflow"], workflow["cached"], row["requests"]) == ("triage", 1, 10)
    rates = [
        "first_pass_valid",
        "valid",
        "repair",
        "refusal",
        "truncation",
        "provider_error",
        "review",
    ]
    assert figures(row, *(f"{name}_rate" for name in rates)) == [0.5, 0.6, 0.2, 0.1, 0.1, 0.1, 0.2]
    assert figures(row, "cost_usd", "cost_per_valid_usd") == pytest.approx([1.32, (1.32 + 4) / 6])
    assert [(f["path"], f["code"], f["count"]) for f in row["failing_fields"]] == [
        ("/category", "invalid_enum", 3),
        ("/tags/*", "type_mismatch", 2),
    ]
    assert sum(period["invalid"] for period in workflow["timeline"]) == 1
    free = report(team, "--review-cost-usd", "0")["workflows"][0]
    assert figures(free, "cost_per_valid_usd") == pytest.approx([0.22])
    shown = team.tenon("report", expect=0).stdout.splitlines()
    assert shown[2].split()[:9] == ["a/m", "10", "50%", "60%", "20%", "10%", "10%", "10%", "20%"]


def test_a_model_is_charged_with_what_its_fallback_saved(team):
    team.host("weak", by_input, price=1000)
    team.host("strong", price=None)
    send(team, "1", "hopeless", "down", "cut")
    [workflow] = report(team)["workflows"]
    weak, strong = workflow["models"]
    assert (workflow["requests"], workflow["valid_rate"]) == (4, 1)
    assert figures(weak, "requests", "valid_rate", "cost_per_valid_usd") == [4, 0.25, 0.48]
    assert (strong["requests"], strong["first_pass_valid_rate"]) == (3, 1)
    assert (strong["cost_usd"], strong["cost_per_valid_usd"], strong["unpriced"]) == (None, None, 3)


def test_versions_periods_tenants_and_percentiles(team, store):
    team.host("a")
    team.edit(version="1")
    send(team, *map(str, range(20)))
    store.sql("UPDATE log SET latency_ms = seq * 10, time = time - 864000000")
    team.edit(version="2")
    team.run("--tenant", "acme")
    new, old = report(team)["workflows"]
    assert (new["schema_version"], old["schema_version"]) == ("2", "1")
    assert (old["latency_p50_ms"], old["latency_p95_ms"]) == (100, 190)
    narrowed = [["--since", "7d"], ["--before", "7d"], ["--tenant", "acme"], ["--workflow", "x"]]
    assert [report(team, *options)["requests"] for options in narrowed] == [1, 20, 1, 0]
    assert "--since takes" in team.tenon("report", "--since", "lately", expect=2).stderr


def test_a_missing_field_is_named(team):
    team.host("a", {"summary": "x", "category": "billing"})
    team.run("--repair", "0", expect=1)
    [field] = report(team)["workflows"][0]["failing_fields"]
    assert (field["path"], field["code"]) == ("/urgent", "missing_required_field")


def test_the_page_is_self_contained_and_text_stays_text(team):
    host = team.host("a", model())
    team.edit(version=HOSTILE, models=["a/m", f"a/{HOSTILE}"])
    team.test()
    host.reply(by_input)
    send(team, "1", "hopeless")
    team.tenon("run", team.path, "--text", "1", "--model", "a/\x1b[2J\u202e")
    team.tenon("report", "--html", "page.html", expect=0)
    html = (team.tenon.home / "page.html").read_text()
    page = Page(html)
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert {"heat", "best", "dot", "bar", "invalid", "fields"} <= page.classes
    assert f"version {HOSTILE}" in page.text
    assert "url(" not in html
    for shown in [html, team.tenon("report", expect=0).stdout]:
        assert not set(shown) & set("\x1b\u202e")


def test_an_empty_store_says_so(tenon):
    assert "no requests were found" in tenon("report", expect=0).stderr
    assert "No model has been tested" in Page(tenon("report", "--html", "-", expect=0).stdout).text
    assert "cannot write" in tenon("report", "--html", "no/such.html", expect=2).stderr


def test_the_page_replaces_only_another_page(tenon):
    contract = tenon.write("triage.yaml", "schema: {type: object}")
    assert "overwrite" in tenon("report", "--html", contract, expect=2).stderr
    assert contract.read_text() == "schema: {type: object}"
    for _ in range(2):
        tenon("report", "--html", "page", expect=0)
