"""`tenon.evaluate`, which reaches the scorer through the public C API."""

import json
from functools import partial

import pytest
from pydantic import BaseModel

import tenon as tn
from support import Answer
from support.evaluator import INTENT, result
from support.gateway import eventually

ROWS = [
    {"id": "a", "input": "Money back", "expected": {"intent": "refund"}},
    {"input": "Stop it", "expected": {"intent": "cancel"}},
]


@pytest.fixture
def evaluate(py, provider):
    provider.reply(Answer({"intent": "refund"}))
    return partial(py.client.evaluate, **py.target)


def test_it_gives_the_report_of_the_command(evaluate, provider, tenon):
    models = ["openai/gpt-4.1", "openai/gpt-4o"]
    evaluation = evaluate(INTENT, ROWS, model=models, min_accuracy=0.6)
    assert [(entry["model"], entry["right"]) for entry in evaluation] == [(m, 1) for m in models]
    assert not evaluation.passed and not evaluation
    for name, lines in (("rows.jsonl", ROWS), ("out.jsonl", evaluation.results)):
        tenon.write(name, "\n".join(map(json.dumps, lines)))
    flags = ["--results=out.jsonl", "--min-accuracy=0.6", "--json"]
    command = tenon("eval", tenon.write("c.json", INTENT), "rows.jsonl", *flags, expect=1)
    assert json.loads(command.stdout) == evaluation

    again = evaluate(INTENT, ROWS, results=evaluation, baseline=tenon.home / "out.jsonl")
    assert (again.passed, again[1]["baseline"]["lost"], len(provider.requests)) == (True, 0, 4)


def test_it_takes_a_type_a_csv_file_and_the_results_of_a_batch(evaluate, py, tenon):
    class Intent(BaseModel):
        intent: str

    labelled = [{"input": "a", "expected": Intent(intent="REFUND")}]
    assert evaluate(Intent, labelled, instructions="Classify.")[0]["accuracy"] == 1
    table = tenon.home / tenon.write("rows.csv", "id,input,expected.intent\nx,a,no\ny,b,refund\n")
    (entry,) = evaluate(Intent, table, results=py.batch(Intent, ["a", "b"]))
    assert (entry["right"], entry["worst"][0]["id"]) == (1, "x")


def test_mistakes_are_raised_before_any_call(evaluate, provider):
    with pytest.raises(tn.InputError, match="rows:3: `expected` breaks the schema at /intent"):
        evaluate(INTENT, [*ROWS, {"input": "c", "expected": {"intent": 1}}])
    with pytest.raises(tn.InputError, match="rows:2: baseline has no result"):
        evaluate(INTENT, ROWS, baseline=[{"id": "a", "status": "invalid"}])
    with pytest.raises(tn.UsageError, match="above 0 and below 1"):
        evaluate(INTENT, ROWS, target_precision=95, confidence="auto")
    with pytest.raises(tn.UsageError, match="needs scores"):
        evaluate(INTENT, ROWS, target_precision=0.9)
    assert provider.requests == []


def test_a_scored_row_is_never_its_own_example(evaluate, provider, tenon):
    tenon.write("rows.jsonl", "\n".join(map(json.dumps, ROWS)))
    tenon.write("c.json", {"schema": INTENT, "nearest_examples": {"from": "rows.jsonl"}})
    evaluate(tenon.home / "c.json", ROWS)
    target = ["-m", "openai/gpt-4.1", "--base-url", provider.url]
    tenon("eval", "c.json", "rows.jsonl", *target, expect=0)
    tenon("batch", "c.json", "rows.jsonl", "-o", "out.jsonl", *target, expect=0)
    assert len(provider.requests) == 6
    for call in provider.requests:
        turns = [turn["content"] for turn in call.body["messages"]]
        assert turns.count(turns[-1]) == 1


def test_a_threshold_applies_to_earlier_results(evaluate):
    results = [
        result("a", ROWS[0]["expected"], score=0.9),
        result(2, ROWS[1]["expected"], score=0.4),
    ]
    scored = evaluate(INTENT, ROWS, results=results, min_confidence=0.5)
    assert (scored[0]["valid"], scored[0]["right"]) == (1, 1)
    (entry,) = evaluate(INTENT, ROWS, results=results, min_confidence=0.5, target_precision=0.9)
    assert entry["right"] == 2
    with pytest.raises(tn.UsageError, match="ran no rows"):
        evaluate(INTENT, ROWS, baseline=scored)


def test_an_evaluation_is_no_production_traffic(evaluate, provider, tenon):
    evaluate(INTENT, ROWS)
    tenon.write("rows.jsonl", "\n".join(map(json.dumps, ROWS)))
    target = [tenon.write("c.json", INTENT), "rows.jsonl", "-m", "openai/gpt-4.1"]
    tenon("eval", *target, "--base-url", provider.url, expect=0)
    tenon("batch", *target, "--base-url", provider.url, "-o", "out.jsonl", expect=0)
    origins = eventually(lambda: (rows := tenon("log", "--json").lines())[5:] and rows)
    assert sorted(row["origin"] for row in origins) == ["batch"] * 2 + ["eval"] * 4
    assert tenon("report", "--json", expect=0).json()["requests"] == 2


def test_a_notice_about_the_labels_is_logged(evaluate, tenon, caplog):
    labels = tenon.write("rows.csv", "Q1\n\ninput,expected.intent\nBack,refund\nTotal,refund\n")
    assert evaluate(INTENT, labels)[0]["rows"] == 2
    assert "rows.csv:3 is the header" in caplog.text and "rows.csv:5 looks like" in caplog.text


def test_a_data_frame_is_read_as_its_csv_file(evaluate):
    pandas = pytest.importorskip("pandas")
    columns = {"input": ['Money, "back"\nnow', "Stop"], "expected.intent": ["refund", "cancel"]}
    evaluation = evaluate(INTENT, pandas.DataFrame(columns, pandas.Index(["a", "b"], name="id")))
    assert ([line["id"] for line in evaluation.results], evaluation[0]["right"]) == (["a", "b"], 1)


def test_the_limit_on_cost_is_for_all_models_and_loses_no_result(evaluate, provider):
    models = ["openai/gpt-4.1", "openai/gpt-4o"]
    cost = sum(line["cost_usd"] for line in evaluate(INTENT, ROWS, rpm=60000).results)
    with pytest.raises(tn.LimitError) as stop:
        evaluate(INTENT, ROWS, model=models, max_cost=cost * 1.01, concurrency=1)
    paid = [line for line in stop.value.results if line["status"] == "ok"]
    assert 2 <= len(paid) == len(provider.requests) - 2 < 4
