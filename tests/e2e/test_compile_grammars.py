"""Lowered schemas on real Ollama and llama-server, whose grammar converter is easy to crash."""

import os
import random

import pytest

from support.asker import closed

SAMPLE = int(os.environ.get("TENON_GRAMMAR_SAMPLE", "50"))
PATTERNS = [
    r"^\d{3}-\w+\s\S$", r"^(?:ab|cd)+$", r"^(?=a)\w$", r"[a-z]", r"^a|b$", r"^.*$", r"^[^x]$",
    r"^a\/b\.c\-d$", r"^[\d\-_]+$", r"^[\w.+-]+@[a-z]+$", r"^(a*)*$", r"^(a|)$", r"^()$", r"^$",
    r"^a{0}$", r"^a{500}$", r"^a{2000}$", r"^a{1,5000}$", r"^a{3,}$", r"^(a{20}){25}$",
    r"^((a{40}){40}){40}$", r"^(ab){2,500}$", r"^([a-c]{1,3}-){2,}x$", r"^a+?b??$", r"^é+$",
    r'^"\\$', r"^[\^a]\$\(\)\{\}\|\*$", r"^[+--]$", r"^[a-]$", r"^\u0041\x41$", r"^(?<n>a)\k<n>$",
    r"^\p{L}$", r"^a b#c$", r"^(a?b?)+$", r"^(a+)+$", r"^((a|b)|(c|d)e){1,2}$", r"^[ -!]$",
    r"^(a{400,}){400,}$", r"^([a-z]+){0,500}$",
]  # fmt: skip
SIZES = [1, 44, 45, 999, 1000, 1001, 1999, 2000, 5000, 2**31, 2**64]
BOUNDS = [0, -1, 1, 9, 10, -10, 99, 1.5, 2**31, -(2**31) - 1, 2**53 - 1, 1 - 2**53, 2**63, 1e300]
LITERALS = [
    'a"b',
    "a\\b",
    "a\nb",
    "\x00",
    "\x7f",
    "é",
    "",
    "]",
    "root",
    "string",
    "$ref",
    "a-b",
    "a_b",
]
ITEMS = [{"type": "integer"}, {"type": "string", "maxLength": 1999}, closed(a={"type": "null"})]
HAZARDS = {
    "patterns": [{"type": "string", "pattern": pattern} for pattern in PATTERNS],
    "lengths": [
        {"type": "string"} | dict.fromkeys(keywords, size)
        for size in SIZES
        for keywords in (["minLength"], ["maxLength"], ["minLength", "maxLength"])
    ],
    "counts": [
        {"type": "array", "items": item, keyword: size}
        for size in SIZES
        for keyword in ("minItems", "maxItems")
        for item in ITEMS
    ],
    "bounds": [
        {"type": "integer", keyword: bound}
        for bound in BOUNDS
        for keyword in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
    ]
    + [{"type": "integer", "minimum": a, "maximum": b} for a in BOUNDS for b in BOUNDS if a <= b],
    "long rule names": [
        closed([], **{f"property_with_a_long_name_{n}": {"type": "boolean"} for n in range(60)})
        for _ in range(4)
    ],
    "structure": [
        True,
        {},
        {"description": "anything"},
        {"not": {"type": "null"}},
        {"$ref": "#"},
        {"enum": LITERALS},
        {"enum": [1, 2.5, None, True, [], {"a": "b"}]},
        {"properties": dict.fromkeys(LITERALS, True), "additionalProperties": True},
        {"type": "array"},
        {"type": "array", "maxItems": 0},
        {"type": "object"},
        closed(),
        {"prefixItems": [{"type": "string"}], "items": False, "minItems": 1},
        {"allOf": [{"type": "string"}, {"maxLength": 3}]},
        {"type": ["string", "array"], "format": "date-time", "items": {"$ref": "#"}},
    ],
}


def first_tokens(tenon, provider, server, path, tokens):
    """The start of a reply. The schema stays out of the prompt, which only makes it quick."""
    model = f"{provider}/{server.model}"
    tenon.write(tenon.config, {"models": {model: {"schema_in_prompt": False}}})
    flags = ["--mode", "schema", "--repair", "0", "--retries", "0", "--max-output-tokens", tokens]
    result = tenon(
        "run",
        path,
        "-m",
        model,
        "--base-url",
        server.url,
        "--text",
        "Go.",
        "--json",
        *flags,
        timeout=120,
    ).json()
    assert result["status"] != "provider_error", f"{path}: {result['errors']}"
    return result["text"]


def check_hazards(tenon, provider, server, kind):
    # llama-server drops a broken grammar in silence; only a working one makes it write this key.
    schema = closed(
        ["zq"], zq={"type": "null"}, **{f"p{n}": s for n, s in enumerate(HAZARDS[kind])}
    )
    assert '"z' in first_tokens(tenon, provider, server, tenon.write("s.json", schema), 12)


@pytest.mark.parametrize("kind", HAZARDS)
def test_nothing_breaks_the_grammar_of_ollama(tenon, ollama, kind):
    check_hazards(tenon, "ollama", ollama, kind)


@pytest.mark.parametrize("kind", HAZARDS)
def test_nothing_breaks_the_grammar_of_llama_server(tenon, llama_server, kind):
    check_hazards(tenon, "llamacpp", llama_server, kind)


@pytest.mark.timeout(20 * SAMPLE)
def test_ollama_takes_real_schemas(tenon, ollama, shared):
    paths = sorted((shared / "data" / "schemas").glob("*/*.json"))
    for path in random.Random(1).sample(paths, SAMPLE):
        assert first_tokens(tenon, "ollama", ollama, path, 2), path
