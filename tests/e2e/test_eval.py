"""`tenon eval` against a provider: several models, resuming, bad input and the formats."""

import json
from xml.etree import ElementTree

import pytest

from support import Answer, Raw
from support.batcher import prompt_of
from support.evaluator import INTENT, Evaluator, result

REFUND, CANCEL = {"intent": "refund"}, {"intent": "cancel"}


@pytest.fixture
def evaluator(tenon, provider):
    provider.reply(Answer(REFUND))
    return Evaluator(tenon, provider)


def by_model(call):
    return Answer(REFUND if call.body["model"] == "dear" else CANCEL)


def test_a_failed_request_is_wrong_and_paid_for(evaluator, provider, tenon):
    evaluator.labels(REFUND, REFUND, CANCEL, REFUND)
    provider.reply(lambda call: Answer("no" if prompt_of(call) == "row 4" else REFUND))
    tenon.env["TMPDIR"] = str(tenon.home)
    (entry,) = evaluator.run("--json", "--repair=0").json()
    assert [entry[key] for key in ("model", "rows", "valid", "right")] == ["openai/dear", 4, 3, 2]
    assert float(entry["cost_per_right_usd"]) == pytest.approx(0.04)
    assert entry["tokens_per_right"] == 240
    assert [float(end) for end in entry["accuracy_interval"]] == pytest.approx([0.15, 0.85], 0.01)
    (field,) = entry["fields"]
    assert [field[key] for key in ("right", "wrong", "missing", "invented")] == [2, 1, 1, 0]
    assert [(row["id"], row["status"]) for row in entry["worst"]] == [(3, "ok"), (4, "invalid")]
    assert entry["confusions"] == [
        {"path": "/intent", "expected": "cancel", "got": "refund", "count": 1}
    ]
    assert not list(tenon.home.glob("tenon-eval*"))
    assert all(b"expected" not in json.dumps(call.body).encode() for call in provider.requests)


def test_each_model_is_scored_alone_and_one_file_keeps_them_all(evaluator, provider, tenon):
    evaluator.labels(REFUND, REFUND, CANCEL)
    provider.reply(by_model)
    evaluator.run("-o", "out.jsonl")
    both = ("dear", "gpt-4.1")
    report = evaluator.run("-o", "out.jsonl", "--json", models=both).json()
    assert [(e["model"], e["right"]) for e in report] == [("openai/dear", 2), ("openai/gpt-4.1", 1)]
    assert len(provider.requests) == 6
    again = tenon("eval", "contract.json", "labels.jsonl", "--results", "out.jsonl", "--json")
    assert again.json() == report

    evaluator.labels(REFUND, REFUND, REFUND)
    relabelled = evaluator.run("-o", "out.jsonl", "--json", models=both).json()
    assert [entry["right"] for entry in relabelled] == [3, 0]
    refused = evaluator.run("-o", "out.jsonl", models=["gpt-4.1"], expect=2)
    assert "has results of openai/dear" in refused.stderr
    assert len(provider.requests) == 6


def test_a_model_that_is_down_stops_only_its_own_rows(evaluator, provider):
    evaluator.labels(*[CANCEL] * 30)
    provider.reply(lambda call: Raw("", 503) if call.body["model"] == "dear" else by_model(call))
    ran = evaluator.run("--json", "--retries=0", "-j1", models=("dear", "gpt-4.1"), expect=5)
    assert [(e["right"], e["absent"]) for e in ran.json()] == [(0, 20), (30, 0)]


def test_a_later_model_that_cannot_run_is_found_before_any_call(evaluator, provider, tenon):
    evaluator.labels(REFUND)
    tenon.env["OPENAI_BASE_URL"] = provider.url
    models = ["-m", "openai/dear", "-m", "nobody/x"]
    assert "nobody" in tenon("eval", "contract.json", "labels.jsonl", *models, expect=2).stderr
    assert provider.requests == []


def test_failures_are_not_queued_for_a_person(evaluator, provider, tenon):
    evaluator.contract(INTENT, policy={"on_failure": "review", "repair": 0})
    evaluator.labels(REFUND)
    provider.reply(Answer("no"))
    evaluator.run("-o", "out.jsonl")
    assert json.loads((tenon.home / "out.jsonl").read_text())["review_id"] is None


def test_a_batch_with_fallbacks_is_one_entry_and_joined_batches_are_several(evaluator):
    evaluator.labels(REFUND, REFUND, REFUND)
    mixed = [result(1, REFUND), result(2, REFUND, model="big"), result(9, CANCEL)]
    ran = evaluator.score(mixed, "--json")
    (entry,) = ran.json()
    assert (entry["model"], entry["right"], entry["absent"]) == ("openai/small + openai/big", 2, 1)
    assert "1 of its 3 results have no label" in ran.stderr
    joined = evaluator.score([*mixed, result(1, CANCEL, model="big")], "--json").json()
    assert [(e["model"], e["valid"], e["right"]) for e in joined] == [
        ("openai/small", 1, 1),
        ("openai/big", 2, 1),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"input": "b", "expected": {"intent": "x"}}, "`expected` breaks the schema at /intent"),
        ({"input": "b", "expected": {"intnet": "refund"}}, "`expected` breaks the schema at /intn"),
        ({"input": "b", "expected": {"intent": None}}, "`expected` breaks the schema at /intent"),
        ({"input": "b", "expected": {}}, "`expected` has no field that is scored"),
        ({"input": "b"}, "the row has no `expected`"),
        ({"expected": REFUND}, "the row has no input"),
        ({"id": "a", "input": "b", "expected": REFUND}, 'the id "a" is also on line 1'),
        ('{"input": "b", ', "not JSON"),
    ],
)
def test_a_bad_label_is_named_with_its_line_before_any_call(evaluator, provider, row, message):
    evaluator.lines("labels.jsonl", [{"id": "a", "input": "a", "expected": REFUND}, "", row])
    assert f"labels.jsonl:3: {message}" in evaluator.run(expect=2).stderr
    assert provider.requests == []


def test_a_baseline_over_other_rows_is_named_before_any_call(evaluator, provider):
    evaluator.labels(REFUND, REFUND)
    evaluator.run("-o", "old.jsonl")

    def refusal():
        return evaluator.run("--baseline", "old.jsonl", expect=2).stderr

    evaluator.labels(REFUND)
    assert 'old.jsonl:2: labels.jsonl has no row "2"' in refusal()
    evaluator.labels(REFUND, REFUND, REFUND)
    assert 'labels.jsonl:3: old.jsonl has no result for the row "3"' in refusal()
    evaluator.lines("labels.jsonl", [{"input": t, "expected": REFUND} for t in ("row 1", "new")])
    assert 'old.jsonl:2: the result of "2" is for another input than labels.jsonl:2' in refusal()
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([result(1, REFUND), result(1, REFUND)], 'results.jsonl:2: the id "1" has another result'),
        ([{"id": 1, "input": "a"}], "results.jsonl:1: this is not a result"),
        ([result(1, REFUND), '{"id": 2, "sta'], "results.jsonl:2: "),
        ([result(7, REFUND)], "has no result with the id of a row"),
    ],
)
def test_results_that_cannot_be_scored_are_refused(evaluator, lines, message):
    evaluator.labels(REFUND)
    assert message in evaluator.score(lines, expect=2).stderr


def test_min_accuracy_decides_the_exit_code_and_junit_agrees(evaluator):
    evaluator.labels(*[REFUND] * 10)
    results = [result(n, REFUND if n <= 7 else CANCEL) for n in range(1, 11)]
    for least, code in (("0.7", 0), ("70%", 0), ("0.71", 1)):
        ran = evaluator.score(results, "--min-accuracy", least, "--format=junit", expect=code)
        failures = [node.get("message") for node in ElementTree.XML(ran.stdout).iter("failure")]
        assert bool(failures) == bool(code)
    assert "is below the minimum of 71%" in failures[0]
    assert failures[1] == '/intent: expected "refund", got "cancel"'
    assert "a share such as" in evaluator.score(results, "--min-accuracy=70", expect=2).stderr


def test_text_from_rows_stays_text_on_the_terminal_and_the_page(evaluator, tenon):
    evaluator.contract({"type": "object", "properties": {"name": {"type": "string"}}})
    row = {"id": "<i>", "input": "<script>\x1b[2J", "expected": {"name": "<b>Ann"}}
    evaluator.lines("labels.jsonl", [row])
    results = [result("<i>", {"name": "</td>\x1b"}, score=0.5)]
    for _ in range(2):
        ran = evaluator.score(results, "--html", "page.html")
    assert '/name: expected "<b>Ann", got "</td>\\u001b"' in ran.stdout
    page = (tenon.home / "page.html").read_text()
    assert "&#60;script&#62;" in page
    assert "<polyline" in page
    assert not any(text in page for text in ("<script", "<b>Ann", "\x1b"))
    assert "\x1b" not in ran.stdout
    assert "would overwrite" in evaluator.score(results, "--html=labels.jsonl", expect=2).stderr


def test_a_contract_test_with_a_label_names_the_wrong_field(evaluator, provider, tenon):
    tests = [
        {"name": "good", "input": "a", "expected": REFUND},
        {"id": "bad", "input": "b", "expected": CANCEL},
    ]
    evaluator.contract(INTENT, tests=evaluator.lines("tests.jsonl", tests))
    target = ["-m", "openai/dear", "--base-url", provider.url, "--mode=json", "-n1", "--json"]
    (record,) = tenon("test", "contract.json", *target, expect=1).json()
    cases = {case["name"]: case for case in record["cases"] if case["group"] == "tests"}
    assert cases["good"]["result"] == "passed"
    assert cases["bad"]["detail"] == '/intent: expected "cancel", got "refund"'

    evaluator.contract(INTENT, tests=[{"input": "a", "expected": {"intent": 1}}])
    assert "breaks the schema at /intent" in tenon("test", "contract.json", expect=2).stderr
