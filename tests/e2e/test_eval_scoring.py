"""How `tenon eval` marks values, reads labels from CSV, and draws its statistical conclusions."""

import math
from decimal import Decimal

import pytest

from support import Answer
from support.evaluator import Evaluator, result

REFUND, CANCEL = {"intent": "refund"}, {"intent": "cancel"}
STRING, NUMBER = {"type": "string"}, {"type": "number"}
MARKS = ("right", "wrong", "missing", "invented")


@pytest.fixture
def evaluator(tenon, provider):
    return Evaluator(tenon, provider)


def record(**properties):
    return {"type": "object", "properties": properties}


def listing(items, **keys):
    return {"type": "array", "items": items, **keys}


def match(how):
    return {"x-tenon-match": how}


def marks(entry):
    return {field["path"]: tuple(field[mark] for mark in MARKS) for field in entry["fields"]}


def test_each_kind_of_match(evaluator):
    tolerant = {**NUMBER, **match({"tolerance": Decimal("0.01")})}
    cases = {
        "text": (STRING, " Straße  Café\n", "STRASSE\u00a0cafe\u0301", True),
        "words": (STRING, "a bc", "ab c", False),
        "exact": ({**STRING, **match("exact")}, "Ann", "ann", False),
        "choice": ({"enum": ["a", "A"]}, "a", "A", False),
        "email": ({**STRING, "format": "email"}, "a@b.example", "A@b.example", False),
        "inherited": ({**record(a=STRING), **match("exact")}, {"a": "x"}, {"a": "X"}, False),
        "number": (NUMBER, 170, Decimal("1.700e2"), True),
        "long": (NUMBER, 2**64, 2**64 + 1, False),
        "near": (tolerant, Decimal("10.01"), Decimal("10.02"), True),
        "far": (tolerant, Decimal("10.01"), Decimal("10.0200000000000001"), False),
        "optional": ({"anyOf": [tolerant, {"type": "null"}]}, 0, Decimal("-0.01"), True),
        "decimal": ({"type": ["string", "number"], "x-tenon-decimal": True}, 1, "1.00", True),
        "types": ({}, 1, "1", False),
        "ignored": ({**STRING, **match("ignore")}, "a", "b", None),
    }
    evaluator.contract(record(**{name: case[0] for name, case in cases.items()}))
    expected, got = ({name: case[side] for name, case in cases.items()} for side in (1, 2))
    found = marks(evaluator.entry([(dict(reversed(expected.items())), got)]))
    assert list(found)[:2] == ["/text", "/words"]
    assert {path.split("/")[1]: counts[0] == 1 for path, counts in found.items()} == {
        name: case[3] for name, case in cases.items() if case[3] is not None
    }


def test_wrong_missing_and_invented_are_told_apart_and_labels_may_be_partial(evaluator):
    evaluator.contract({**record(a=STRING, b=STRING), "required": ["b"]})
    pairs = [
        ({"a": "x"}, {"a": "x", "b": "unlabelled"}),
        ({"a": "x"}, {"a": "y"}),
        ({"a": "x"}, {}),
        ({"a": "x"}, {"a": None}),
        ({"a": None}, {"a": "x"}),
        ({"a": None}, {}),
    ]
    entry = evaluator.entry(pairs)
    assert (entry["right"], marks(entry)) == (2, {"/a": (1, 1, 2, 1)})
    (field,) = entry["fields"]
    assert [float(field["precision"]), float(field["recall"])] == pytest.approx([1 / 3, 1 / 4])


def test_a_failed_request_is_wrong_even_if_nothing_was_expected(evaluator):
    evaluator.contract(record(a=STRING))
    evaluator.labels({"a": None}, {"a": None})
    (entry,) = evaluator.score([result(1, None, status="refusal")], "--json").json()
    assert (entry["right"], entry["valid"], entry["absent"]) == (0, 0, 1)


def test_lists_are_aligned_by_best_match(evaluator):
    evaluator.contract(listing(record(name=STRING, price=NUMBER, note=STRING)))
    tea, jam, egg = ({"name": n, "price": p} for n, p in (("tea", 1), ("jam", 2), ("egg", 3)))
    got = [{**jam, "price": 9}, egg, {"name": "ham", "price": 4, "note": "unlabelled"}]
    entry = evaluator.entry([([tea, jam, egg], got)])
    assert marks(entry) == {"/*/name": (2, 0, 1, 1), "/*/price": (1, 1, 1, 1)}
    wrong = [m for m in entry["worst"][0]["mistakes"] if m["kind"] == "wrong"]
    assert wrong == [{"path": "/1/price", "kind": "wrong", "expected": 2, "got": 9}]


def test_order_counts_unless_the_list_is_unordered(evaluator):
    near = listing({**NUMBER, **match({"tolerance": 1})}, **match("unordered"))
    evaluator.contract(record(steps=listing(STRING), sizes=near))
    # Pairing 2 with its equal would leave 1 without a partner.
    entry = evaluator.entry([({"sizes": [2, 1]}, {"sizes": [2, 3]})])
    assert entry["right"] == 1
    entry = evaluator.entry([({"steps": ["a", "b"]}, {"steps": ["b", "a"]})])
    assert (entry["right"], marks(entry)) == (0, {"/steps": (0, 1, 0, 0), "/steps/*": (2, 0, 0, 0)})
    entry = evaluator.entry([({"sizes": [5]}, {"sizes": [5, 5]})])
    assert marks(entry) == {"/sizes/*": (1, 0, 0, 1)}


def test_long_and_deep_lists_are_scored(evaluator):
    evaluator.contract(listing({}, **match("unordered")))
    numbers = list(range(3000))
    assert marks(evaluator.entry([(numbers, numbers[:0:-1])])) == {"/*": (2999, 0, 1, 0)}
    expected, got = [1, 2], [1, 3]
    for _ in range(40):
        expected, got = [expected], [got]
    assert list(marks(evaluator.entry([(expected, got)])).values()) == [(1, 1, 0, 0)]


def test_maps_share_a_field_and_tuples_go_by_position(evaluator):
    pair = {"type": "array", "prefixItems": [NUMBER, NUMBER]}
    evaluator.contract({"type": "object", "additionalProperties": pair})
    entry = evaluator.entry([({"a": [1, 2], "b": [3, 4]}, {"a": [2, 1], "b": [3]})])
    assert marks(entry) == {"/*/0": (1, 1, 0, 0), "/*/1": (0, 1, 1, 0)}


def test_a_partial_label_is_checked_inside_references_and_unions(evaluator):
    address = {**record(city=STRING, zip=STRING), "required": ["city", "zip"]}
    optional = {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/address"}]}
    evaluator.contract({**record(to=optional), "$defs": {"address": address}})
    assert evaluator.entry([({"to": {"city": "Ely"}}, {"to": {"city": "ely"}})])["right"] == 1
    evaluator.labels({"to": {"zip": 7}})
    assert "breaks the schema at /to/zip" in evaluator.score([], expect=2).stderr


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (match("fuzzy"), 'not "fuzzy"'),
        (match({"tolerance": -1}), "a number from 0 up"),
        (match({"tolerance": "1"}), "a number from 0 up"),
        ({**STRING, **match("unordered")}, "is for a list"),
        ({**STRING, **match({"tolerance": 1})}, "is for a number"),
    ],
)
def test_a_bad_match_is_a_load_error(evaluator, tenon, schema, message):
    evaluator.contract(record(a=schema))
    said = tenon("validate", "contract.json", stdin="{}", expect=2).stderr
    assert "contract.json:" in said
    assert message in said


@pytest.mark.parametrize("mode", ["schema", "tool", "json", "prompt"])
def test_the_match_is_never_sent(evaluator, provider, tenon, mode):
    evaluator.contract(record(a={**NUMBER, **match({"tolerance": 1})}))
    provider.reply(Answer({"a": 1}))
    target = ["-m", "openai/gpt-4.1", "--base-url", provider.url, "--mode", mode]
    tenon("run", "contract.json", *target, stdin="Go", expect=0)
    assert "tolerance" not in str(provider.requests[0].body)


SHEET = record(
    zip=STRING,
    total=NUMBER,
    paid={"type": "boolean"},
    tags=listing(STRING),
    kind={"enum": ["shop", "null"]},
    to=record(full_name=STRING),
)


def test_cells_are_typed_by_the_schema(evaluator, tenon):
    evaluator.contract(SHEET)
    tenon.write(
        "labels.csv",
        "\ufeffInput;expected.zip;Expected.Total;expected.paid;expected.tags;expected.kind;"
        'expected.to.Full Name\r\na;01234;1.234,50;TRUE;"[""x""]";Shop ;Ann\r\n'
        "b;12;null;;;null;\r\n",
    )
    failed = [result(n, None, status="invalid") for n in (1, 2)]
    (entry,) = evaluator.score(failed, "--json", labels="labels.csv").json()
    first = {"zip": "01234", "total": Decimal("1234.50"), "paid": True, "tags": ["x"]}
    assert [row["expected"] for row in entry["worst"]] == [
        {**first, "kind": "shop", "to": {"full_name": "Ann"}},
        {"zip": "12", "total": None, "kind": "null"},
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('input,expected.total\na,"1,234"\n', ":2: expected.total: 1,234 could be 1234 or 1.234"),
        ("input;expected.total\na;1.234\n", ":2: expected.total: 1.234 could be"),
        ("input,expected.total\na,1\nb,$5\n", ":3: `expected` breaks the schema at /total"),
        ("input,expected.totl\na,1\n", ':1: the column "expected.totl" names no field'),
        ("input,expected.zip,expected.ZIP\na,1,2\n", ':1: the column "expected.ZIP" labels the'),
        ("input,total\na,1\n", ":1: no column holds labels"),
        ("input,expected.zip\na,\n", ":2: the row has no `expected`"),
    ],
)
def test_a_bad_table_is_named_with_its_line(evaluator, tenon, table, message):
    evaluator.contract(SHEET)
    tenon.write("labels.csv", table)
    assert f"labels.csv{message}" in evaluator.score([], labels="labels.csv", expect=2).stderr


def answers(rights, **options):
    return [result(n, REFUND if right else CANCEL, **options) for n, right in enumerate(rights, 1)]


@pytest.mark.parametrize(("lost", "gained", "code"), [(4, 0, 0), (5, 0, 1), (12, 6, 0), (0, 9, 0)])
def test_only_a_real_drop_fails_against_the_baseline(evaluator, lost, gained, code):
    before = [True] * lost + [False] * gained + [True] * 50
    after = [False] * lost + [True] * gained + [True] * 50
    evaluator.labels(*[REFUND] * len(before))
    old = evaluator.lines("old.jsonl", reversed(answers(before)))
    (entry,) = evaluator.score(answers(after), "--baseline", old, "--json", expect=code).json()
    exact = sum(math.comb(lost + gained, k) for k in range(gained + 1)) / 2 ** (lost + gained)
    assert float(entry["baseline"]["p_value"]) == pytest.approx(exact)
    assert entry["baseline"]["lost_ids"] == list(range(1, lost + 1))


def ranked(rights, **options):
    """Results whose confidence falls from row to row."""
    lines = answers(rights, **options)
    return [{**line, "confidence": {"score": (999 - n) / 1000}} for n, line in enumerate(lines)]


def test_a_threshold_is_found_and_can_be_held_against_results(evaluator):
    evaluator.labels(*[REFUND] * 300)
    results = ranked([True] * 200 + [False] * 100)
    (entry,) = evaluator.score(results, "--target-precision=0.95", "--json").json()
    threshold = entry["threshold"]
    assert (entry["auroc"], threshold["right"]) == (1, 200)
    # The raw precision stays at 95% for 210 rows, but its lower bound does not.
    assert 200 <= threshold["answered"] <= 204
    assert float(threshold["coverage"]) == pytest.approx(threshold["answered"] / 300)
    least = f"--min-confidence={threshold['min_confidence']}"
    (held,) = evaluator.score(results, least, "--json").json()
    assert (held["valid"], held["right"]) == (threshold["answered"], 200)


def test_too_few_rows_or_tied_scores_give_no_threshold(evaluator):
    evaluator.labels(*[REFUND] * 58)
    ran = evaluator.score(ranked([True] * 58), "--target-precision=0.95", "--json")
    assert ran.json()[0]["threshold"] is None
    assert "too few rows: to show 95% precision takes at least 59" in ran.stderr
    evaluator.labels(*[REFUND] * 200)
    tied = answers([True] * 150 + [False] * 50, score=1)
    (entry,) = evaluator.score(tied, "--target-precision=0.9", "--json").json()
    assert (entry["threshold"], float(entry["auroc"])) == (None, 0.5)
    assert "needs a confidence score" in evaluator.run("--target-precision=0.9", expect=2).stderr


def test_the_cascade_pays_the_next_model_only_for_the_rows_that_reach_it(evaluator):
    evaluator.labels(*[REFUND] * 200)
    small = answers([True] * 120, score=0.9) + answers([False] * 200, score=0.2)[120:]
    big = answers([True] * 180, score=0.8, model="big", cost=0.1)
    big += answers([False] * 200, score=0.1, model="big", cost=0.1)[180:]
    cascade = evaluator.score(small + big, "--target-precision=0.9", "--json").json()[-1]["cascade"]
    assert [(s["asked"], s["answered"]) for s in cascade["stages"]] == [(200, 120), (80, 60)]
    assert (float(cascade["coverage"]), cascade["precision"]) == (0.9, 1)
    assert float(cascade["cost_usd"]) == pytest.approx(200 * 0.01 + 80 * 0.1)
    text = evaluator.score(small + big, "--target-precision=0.9").stdout
    assert "would answer 90% of the rows" in text


def test_calibrating_lifts_the_contracts_own_threshold(evaluator, provider):
    policy = {"confidence": "logprobs", "min_confidence": 0.99}
    evaluator.contract(record(intent=STRING), policy=policy)
    evaluator.labels(REFUND)
    tokens = [('{"intent":"', 0), ("refund", -1), ('"}', 0)]
    provider.reply(Answer('{"intent":"refund"}', logprobs=tokens))
    assert evaluator.run("--json").json()[0]["valid"] == 0
    (entry,) = evaluator.run("--json", "--target-precision=0.9").json()
    assert float(entry["curve"][0]["min_confidence"]) == pytest.approx(math.exp(-1))
