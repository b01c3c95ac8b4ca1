"""scripts/refresh_prices.py, on small made-up tables."""

import sys
from datetime import date, time, timezone
from decimal import Decimal

import pytest
import yaml

import refresh_prices
from refresh_prices import MARKER, PROVIDERS
from support import Answer
from support.asker import LIT

types = pytest.importorskip("genai_prices.types")

WRITTEN = "# Kept as it is.\nmodels:\n  openai/m: {takes_images: false}\n\n"
TODAY = date(2031, 6, 1)


def rates(given, answered, **others):
    values = {"input_mtok": given, "output_mtok": answered} | others
    return types.ModelPrice(
        **{k: v if isinstance(v, types.TieredPrices) else Decimal(v) for k, v in values.items()}
    )


def tiered(base, start, price):
    return types.TieredPrices(base=Decimal(base), tiers=[types.Tier(start, Decimal(price))])


def row(given=1, answered=2, **others):
    costs = {"input_cost_per_token": given / 1e6, "output_cost_per_token": answered / 1e6}
    return {"litellm_provider": "openai", "mode": "chat"} | costs | others


def refresh(prices, rows, listed="", source="openai"):
    """The new text, its OpenAI entries and the notes."""
    models = [
        types.ModelInfo(id=name, match=types.ClauseEquals(name), prices=price)
        for name, price in prices.items()
    ]
    providers = [
        types.Provider(
            id=name,
            name=name,
            api_pattern="",
            price_comments="Checked 2031-03-04, verified on 2031-05-06; valid until 2032-01-01.",
            models=models if name == source else [],
        )
        for name, _ in PROVIDERS.values()
    ]
    text, notes = refresh_prices.refreshed(
        WRITTEN + MARKER + listed, providers, rows, "two tables", TODAY
    )
    entries = yaml.safe_load(text)["prices"] or {}
    return text, {name.removeprefix("openai/"): entry for name, entry in entries.items()}, notes


def test_it_keeps_what_people_wrote_and_stamps_the_tables_own_date():
    prices, rows = {"m": rates("1", "2", cache_read_mtok="0.00001")}, {"m": row()}
    text, entries, notes = refresh(prices, rows)
    assert text.startswith(WRITTEN + MARKER) and yaml.safe_load(text)["checked"] == "2031-05-06"
    assert entries == {"m": {"price": {"input": 1, "cache_read": 0.00001, "output": 2}}}
    assert notes == [] and "litellm" not in sys.modules
    assert refresh(prices, rows, text.partition(MARKER)[2])[0] == text


def test_tenon_charges_the_tier_that_the_script_writes(ask):
    price = rates(tiered("1", 1000, "5"), tiered("2", 1000, "3"))
    entry = refresh({"m": price}, {"m": row()})[1]["m"]
    ask.tenon.write(ask.tenon.config, {"models": {"openai/m": entry}})
    for tokens in (1000, 1001):
        result = ask(Answer(LIT, input_tokens=tokens, output_tokens=10), models=["openai/m"])
        usage = types.Usage(input_tokens=tokens, output_tokens=10)
        assert result["cost_usd"] == price.calc_price(usage)["total_price"]


def test_a_price_is_todays_at_its_peak_with_the_changes_to_come():
    peak = types.TimeOfDateConstraint(time(1, tzinfo=timezone.utc), time(4, tzinfo=timezone.utc))
    past, future = map(types.StartDateConstraint, [date(2031, 1, 1), date(2031, 7, 1)])
    options = [(None, "9"), (past, "0.5"), (peak, "1"), (future, "3")]
    prices = [types.ConditionalPrice(when, prices=rates(given, "2")) for when, given in options]
    assert refresh({"m": prices}, {"m": row()})[1]["m"]["price"] == {
        "input": 1,
        "output": 2,
        "from": {"2031-07-01": {"input": 3, "output": 2}},
    }


@pytest.mark.parametrize(
    ("price", "other", "note", "kept"),
    [
        (rates("1", "2"), row(answered=4), "output is 2 in genai-prices and 4 in LiteLLM", False),
        (rates("1", "2"), row(cache_read_input_token_cost=1e-7), "cache_read is nothing", True),
        (rates("1", "2"), row(input_cost_per_token_above_9k_tokens=2e-6), "long input is 1", True),
        (rates("1", "2", requests_kcount="5"), row(), "a charge for each request", False),
        (rates(tiered("1", 9, "2"), "2", cache_read_mtok="0.1"), row(), "its tiers", False),
        (types.ModelPrice(), row(), "no price for its tokens", False),
    ],
)
def test_what_is_in_doubt_is_reported(price, other, note, kept):
    _, entries, [found] = refresh({"m": price}, {"m": other})
    assert found.startswith("openai/m") and note in found
    assert ("m" in entries) == kept


def test_which_models_are_listed():
    names = ["m", "m-2031-01-01", "m-2031-02-02", "m-tts", "vectors", "new", "unasked", "m-latest"]
    prices = dict.fromkeys(names, rates("1", "2")) | {"m-2031-02-02": rates("3", "2")}
    rows = dict.fromkeys(["m", "m-2031-01-01", "m-2031-03-03", "m-tts"], row()) | {
        "openai/m-2031-02-02": row(3),
        "vectors": row(mode="embedding"),
        "old": row(deprecation_date="2031-08-09"),
        "m-latest": row(deprecation_date="2031-08-09"),
    }
    _, entries, notes = refresh(prices, rows, "prices: {openai/new: {}, openai/typo: {}}")
    usual = {"price": {"input": 1, "output": 2}}
    assert entries == {
        "m": usual,
        "m-2031-02-02": {"price": {"input": 3, "output": 2}},
        "m-2031-03-03": {"price": None},
        "m-latest": usual,
        "new": usual,
        "old": {"retires": "2031-08-09"},
    }
    assert notes == ["openai/typo gets no price: genai-prices does not list it"]


def test_a_file_without_the_marker_is_refused():
    with pytest.raises(SystemExit, match="lacks the line"):
        refresh_prices.refreshed(WRITTEN, [], {}, "", TODAY)


def test_bedrock_has_one_price_for_a_family_and_a_factor_for_each_region(ask):
    model = "anthropic.claude-x-20310101-v1:0"
    given = {"global.": 1, "us.": 1.1, "eu.": 1.1, "us-gov.": 1.5, "": 1}
    rows = {
        prefix + model: row(price, 2 * price, litellm_provider="bedrock_converse")
        for prefix, price in given.items()
    }
    _, entries, notes = refresh({f"global.{model}": rates("1", "2")}, rows, source="aws")
    assert (list(entries), notes) == (["bedrock/claude-x-20310101"], [])
    ask.tenon.write(ask.tenon.config, {"models": entries})
    arn = "arn:aws:bedrock:us-east-1:000000000000:inference-profile/global."
    for prefix, price in (given | {"": 1.1, "jp.": 1.1, arn: 1}).items():
        reply = Answer(LIT, input_tokens=10**6, output_tokens=0)
        result = ask(reply, models=[f"bedrock/{prefix}{model}"], mode="auto")
        assert float(result["cost_usd"]) == pytest.approx(price)
