"""Rewrite the `prices` of data/models.yaml from genai-prices, checked against LiteLLM's table.

Only the data that the two installed packages bundle is read, so no host is contacted. LiteLLM is
never imported, because importing it downloads a newer table.
"""

import argparse
import importlib
import importlib.metadata
import json
import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any

import yaml

MODELS_FILE = Path(__file__).resolve().parents[1] / "data" / "models.yaml"
MARKER = "# `make prices` writes everything below this line.\n"
PROVIDERS_FILE = MODELS_FILE.with_name("providers.yaml")
LITELLM_FILE = "litellm/model_prices_and_context_window_backup.json"

# Each of tenon's providers, with its name in genai-prices and in LiteLLM.
PROVIDERS = {
    "anthropic": ("anthropic", "anthropic"),
    "bedrock": ("aws", "bedrock_converse"),
    "cohere": ("cohere", "cohere_chat"),
    "deepseek": ("deepseek", "deepseek"),
    "gemini": ("google", "gemini"),
    "groq": ("groq", "groq"),
    "mistral": ("mistral", "mistral"),
    "openai": ("openai", "openai"),
    "xai": ("x-ai", "xai"),
}
# Each kind of token, with its name in genai-prices and in LiteLLM.
KINDS = {
    "input": ("input_mtok", "input_cost_per_token"),
    "cache_read": ("cache_read_mtok", "cache_read_input_token_cost"),
    "cache_write": ("cache_write_mtok", "cache_creation_input_token_cost"),
    "output": ("output_mtok", "output_cost_per_token"),
}
TEXT_COSTS = (KINDS["input"][1], KINDS["output"][1])
# Models for other work than answering in text, and fine-tunes, whose names are the user's own.
LEFT_OUT = re.compile(
    "audio|computer-use|deep-research|genie|guard|lyria|multi-agent|omni|robotics|search|tts|"
    "voxtral|^ft:"
)
# genai-prices has no date of its own, but its notes say when each price was last looked at.
PAST_DATE = re.compile(
    r"(?:checked|verified|as of|released|launched)[a-z ]{0,12} (\d{4}-\d\d-\d\d)", re.IGNORECASE
)
SNAPSHOT = re.compile(r"-20\d\d-?\d\d-?\d\d$")
MOVING_ALIAS = re.compile(r"(?<!-chat)-latest$")  # it outlives the model that it names today
TOLERANCE = 0.01  # the tables round differently

Price = dict[str, float]
Entry = dict[str, Any]


class Unusable(Exception):
    """A price that the catalog cannot hold, or that cannot be trusted."""


@dataclass
class Refresh:
    today: date
    entries: dict[str, Entry] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def table_date(providers: Sequence[Any]) -> date:
    texts = [
        text or ""
        for provider in providers
        for item in [provider, *provider.models]
        for text in (item.price_comments, item.description)
    ]
    dates = PAST_DATE.findall("\n".join(texts))
    if not dates:
        sys.exit("genai-prices no longer says when it was checked; update table_date().")
    return date.fromisoformat(max(dates))


def convert(prices: Any) -> Price:
    """One of genai-prices' ModelPrice objects, as a `price` of the catalog."""
    rates = {kind: getattr(prices, names[0], None) for kind, names in KINDS.items()}
    if getattr(prices, "requests_kcount", None):
        raise Unusable("it has a charge for each request")
    price: Price = {}
    tiers = {}
    for kind, rate in rates.items():
        if rate is None:
            continue
        price[kind] = float(getattr(rate, "base", rate))
        if price[kind]:
            tiers[kind] = [
                (tier.start, round(float(tier.price) / price[kind], 9))
                for tier in getattr(rate, "tiers", [])
            ]
    if "input" not in price or "output" not in price:
        raise Unusable("genai-prices gives no price for its tokens")
    if not any(tiers.values()):
        return price
    inputs, outputs = tiers.get("input", []), tiers.pop("output", [])
    if (
        len(inputs) != 1
        or any(steps != inputs for steps in tiers.values())
        or [start for start, _ in outputs] not in ([], [inputs[0][0]])
    ):
        raise Unusable("its tiers are not one threshold with a factor for input and for output")
    return price | {
        "long_prompt_tokens": inputs[0][0],
        "long_input_factor": inputs[0][1],
        "long_output_factor": outputs[0][1] if outputs else 1,
    }


def price_on(model: Any, day: date) -> Price:
    """A price that depends on the hour is taken at its peak, so a cost is never too low."""
    if not isinstance(model.prices, list):
        return convert(model.prices)
    # At any moment the last price whose condition holds applies, or else the first.
    in_force = [
        next(
            (
                option.prices
                for option in reversed(model.prices)
                if option.constraint is None or option.constraint.active(moment)
            ),
            model.prices[0].prices,
        )
        for moment in (
            datetime(day.year, day.month, day.day, hour, tzinfo=timezone.utc) for hour in range(24)
        )
    ]
    return max(map(convert, in_force), key=lambda price: price["input"] + price["output"])


def announced_changes(model: Any, today: date) -> dict[str, Price]:
    options = model.prices if isinstance(model.prices, list) else []
    starts = {getattr(option.constraint, "start_date", today) for option in options}
    return {day.isoformat(): price_on(model, day) for day in sorted(starts) if day > today}


def disagreements(price: Price, row: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each figure on which LiteLLM's row differs, with a sentence that gives both values."""
    ours: dict[str, float | None] = {kind: price.get(kind) for kind in KINDS}
    theirs = {kind: row.get(names[1]) for kind, names in KINDS.items()}
    for kind in ("input", "output"):
        above = [key for key in row if re.fullmatch(rf"{KINDS[kind][1]}_above_\d+k_tokens", key)]
        theirs[f"long {kind}"] = row[above[0]] if above else theirs[kind]
        ours[f"long {kind}"] = price[kind] * price.get(f"long_{kind}_factor", 1)
    for figure, our in ours.items():
        their = theirs[figure]
        if their is None or (our is None and not their):
            continue
        if our is None or not math.isclose(our, their * 1e6, rel_tol=TOLERANCE):
            shown = "nothing" if our is None else f"{our:g}"
            yield figure, f"{figure} is {shown} in genai-prices and {their * 1e6:g} in LiteLLM"


def checked_price(refresh: Refresh, name: str, model: Any, row: Mapping[str, Any]) -> Entry:
    price = price_on(model, refresh.today)
    found = dict(disagreements(price, row))
    if serious := [found[kind] for kind in ("input", "output") if kind in found]:
        raise Unusable("; ".join(serious))
    if found:
        refresh.notes.append(f"{name}: {'; '.join(found.values())}")
    changes = announced_changes(model, refresh.today)
    return price | {"from": changes} if changes else price


def litellm_rows(table: Mapping[str, Any], provider: str) -> dict[str, Mapping[str, Any]]:
    return {
        key.removeprefix(f"{provider}/"): row
        for key, row in table.items()
        if row.get("litellm_provider") == provider and row.get("mode") in ("chat", "responses")
    }


def refresh_provider(
    refresh: Refresh, provider: str, source: Any, rows: Mapping[str, Any], listed: set[str]
) -> None:
    """The models are LiteLLM's text models, and those that are listed already."""
    entries: dict[str, Entry] = {}
    for name in sorted(listed | {name for name in rows if not LEFT_OUT.search(name)}):
        row = rows.get(name, {})
        model = source.find_model(name)
        entry: Entry = {}
        try:
            if model:
                entry["price"] = checked_price(refresh, f"{provider}/{name}", model, row)
            elif name in listed and "deprecation_date" not in row:
                raise Unusable("genai-prices does not list it")
        except Unusable as reason:
            refresh.notes.append(f"{provider}/{name} gets no price: {reason}")
        if "deprecation_date" in row and not MOVING_ALIAS.search(name):
            entry["retires"] = date.fromisoformat(row["deprecation_date"]).isoformat()
        undated = entries.get(SNAPSHOT.sub("", name), {})
        if "price" in undated and "price" not in entry:
            entry["price"] = None  # or the snapshot would inherit a price that is not its own
        if entry and entry != undated:
            entries[name] = entry
    refresh.entries |= {f"{provider}/{name}": entry for name, entry in entries.items()}


def bedrock_family(name: str, forms: Sequence[str]) -> str:
    """A model's id without the provider's `name_forms`, as the catalog looks it up."""
    for form in forms:
        before, after = (re.escape(part).replace(r"\*", ".*?") for part in form.split("{model}"))
        if found := re.fullmatch(f"{before}(.+){after}", name):
            name = found[1]
    return name


def region_factors(rows: Mapping[str, Any], base: str) -> dict[str, float]:
    """How many times the price of `base` each region's inference profile costs, by LiteLLM."""
    ratios = {
        region: round(max(row[key] / rows[base][key] for key in TEXT_COSTS), 3)
        for region, row in rows.items()
        if region
    }
    # A call in one region, or through a profile that is not listed, costs what it does in the US.
    usual = ratios.get("us", 1)
    others = {f"{region}.*": ratio for region, ratio in sorted(ratios.items()) if ratio != usual}
    return ({"*": usual} if usual != 1 else {}) | others


def refresh_bedrock(refresh: Refresh, source: Any, table: Mapping[str, Any]) -> None:
    """One entry for each family, at its lowest price, with factors for the regions."""
    forms = yaml.safe_load(PROVIDERS_FILE.read_bytes())["providers"]["bedrock"]["name_forms"]
    listed = litellm_rows(table, "bedrock") | litellm_rows(table, PROVIDERS["bedrock"][1])
    families: dict[str, dict[str, str]] = {}
    for name, row in sorted(listed.items()):
        if re.search("[/@]", name) or LEFT_OUT.search(name) or not all(map(row.get, TEXT_COSTS)):
            continue
        prefix = name.partition(".")[0]
        region = prefix if f"{prefix}.{{model}}" in forms and prefix != "anthropic" else ""
        families.setdefault(bedrock_family(name, forms), {}).setdefault(region, name)
    for family, ids in sorted(families.items()):
        rows = {region: listed[name] for region, name in ids.items()}
        base = next((region for region in ("global", "us", "") if region in ids), None)
        model = base is not None and source.find_model(ids[base])
        if base is None or not model:
            continue
        entry: Entry = {}
        try:
            price = checked_price(refresh, f"bedrock/{family}", model, rows[base])
            if factors := region_factors(rows, base):
                for each in (price, *price.get("from", {}).values()):
                    each["factors"] = factors
            entry["price"] = price
        except Unusable as reason:
            refresh.notes.append(f"bedrock/{family} gets no price: {reason}")
        if "deprecation_date" in rows[base]:
            entry["retires"] = date.fromisoformat(rows[base]["deprecation_date"]).isoformat()
        if entry:
            refresh.entries[f"bedrock/{family}"] = entry


def flow(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if key.isidentifier() else json.dumps(key)}: {flow(item)}"
            for key, item in value.items()
        )
        return "{" + ", ".join(pairs) + "}"
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else json.dumps(value)


def refreshed(
    text: str, providers: Sequence[Any], litellm: Mapping[str, Any], sources: str, today: date
) -> tuple[str, list[str]]:
    """The new text of data/models.yaml, and what a person should look at."""
    written, marker, _ = text.partition(MARKER)
    if not marker:
        sys.exit(f"The file lacks the line {MARKER!r}.")
    listed = yaml.safe_load(text).get("prices") or {}
    by_id = {provider.id: provider for provider in providers}
    refresh = Refresh(today)
    for provider, (genai_name, litellm_name) in PROVIDERS.items():
        if genai_name not in by_id:
            sys.exit(f"genai-prices no longer has the provider {genai_name}; update PROVIDERS.")
        if provider == "bedrock":
            refresh_bedrock(refresh, by_id[genai_name], litellm)
            continue
        names = {key.partition("/")[2] for key in listed if key.startswith(f"{provider}/")}
        rows = litellm_rows(litellm, litellm_name)
        refresh_provider(refresh, provider, by_id[genai_name], rows, names)
    lines = [f"# From {sources}.", f'checked: "{table_date(providers)}"', "prices:"]
    lines += [f"  {name}: {flow(entry)}" for name, entry in refresh.entries.items()]
    return written + marker + "\n".join(lines) + "\n", refresh.notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=MODELS_FILE)
    parser.add_argument(
        "--today", type=date.fromisoformat, default=datetime.now(timezone.utc).date()
    )
    options = parser.parse_args()
    litellm = importlib.metadata.distribution("litellm")
    genai_version = importlib.metadata.version("genai-prices")
    text, notes = refreshed(
        options.file.read_text(encoding="utf-8"),
        importlib.import_module("genai_prices.data").providers,
        json.loads(Path(str(litellm.locate_file(LITELLM_FILE))).read_bytes()),
        f"genai-prices {genai_version} and LiteLLM {litellm.version}, both under the MIT licence",
        options.today,
    )
    options.file.write_text(text, encoding="utf-8")
    print(*notes, f"Wrote {options.file}. Notes to look at: {len(notes)}.", sep="\n")


if __name__ == "__main__":
    main()
