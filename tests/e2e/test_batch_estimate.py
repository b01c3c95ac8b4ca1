"""`tenon batch --estimate`."""

import json

import pytest

from support.batcher import echo

TEXT = "word " * 800


@pytest.fixture
def estimate(batch, provider):
    batch.models = ["openai/dear"]

    def run(source, *more):
        before = len(provider.requests)
        figures = json.loads(batch(source, "--estimate", "--json", *more).stdout)
        assert len(provider.requests) == before
        return figures

    return run


def test_it_counts_what_would_be_sent_and_writes_nothing(batch, estimate, provider, tenon):
    rows = batch.rows({"input": TEXT}, {"input": TEXT}, {"input": ""}, "{")
    figures = estimate(rows, "--table", "t.csv")
    assert [figures[key] for key in ("rows", "to_run", "bad_rows", "done")] == [4, 2, 2, 0]
    assert not batch.out.exists()
    assert not (tenon.home / "t.csv").exists()
    batch(rows, expect=1)
    sent = sum(len(turn["content"]) for each in provider.requests for turn in each.body["messages"])
    assert figures["input_tokens"]["likely"] == pytest.approx(sent / 4, abs=2)
    assert figures["cost_usd"]["low"] < 0.04 < figures["cost_usd"]["high"]


def test_examples_votes_and_repairs_count(batch, estimate):
    rows = batch.numbered(10)
    once = ["--retries=0", "--max-output-tokens=100"]
    plain = estimate(rows, *once, "--repair=0")
    assert plain["calls"] == {"low": 10, "likely": 10, "high": 10}
    assert plain["cost_usd"]["high"] == pytest.approx(1)
    repaired = estimate(rows, *once, "--repair=2")
    assert (repaired["calls"]["high"], repaired["cost_usd"]["high"]) == (30, pytest.approx(3))
    assert repaired["input_tokens"]["high"] > 3 * plain["input_tokens"]["high"]
    voted = estimate(rows, "--confidence=votes", "--max-calls=4")
    assert voted["calls"] == {"low": 30, "likely": 30, "high": 40}
    batch.contract(examples=[{"input": TEXT, "output": {"echo": ""}}])
    assert estimate(rows)["input_tokens"]["likely"] >= plain["input_tokens"]["likely"] + 10_000


def test_rows_that_are_done_are_left_out_and_measure_the_answers(batch, estimate, provider):
    rows = batch.numbered(5)
    provider.reply(lambda request: echo(request, output_tokens=700))
    batch(rows, "-j1", "--max-cost=1", expect=1)
    written = batch.out.read_bytes()
    figures = estimate(rows)
    assert (figures["done"], figures["to_run"], figures["output_measured"]) == (2, 3, True)
    assert figures["cost_usd"]["likely"] == pytest.approx(2.1)
    assert batch.out.read_bytes() == written


def test_an_unknown_price_is_said(batch, estimate):
    batch.models.append("openai/unheard-of")
    figures = estimate(batch.numbered(1))
    assert (figures["cost_usd"], figures["unpriced_models"]) == (None, ["openai/unheard-of"])
    shown = batch(batch.numbered(1), "--estimate").stdout
    assert "openai/unheard-of has no known price" in shown
    assert "$" not in shown


def test_it_needs_no_output_and_no_key(batch, tenon, closed_url):
    tenon.env.pop("ANTHROPIC_API_KEY", None)
    model = ["--model", "anthropic/claude-haiku-4-5"]
    tenon.env["ANTHROPIC_BASE_URL"] = closed_url
    rows = batch.numbered(120)
    shown = tenon("batch", "echo.json", rows, *model, "--estimate", "--rpm=60", expect=0).stdout
    assert "120 of 120 rows to run" in shown
    assert "$" in shown
    assert "2m00s" in shown
