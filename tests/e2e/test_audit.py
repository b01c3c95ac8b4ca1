"""`audit_share`, and the way from a decided case back to a labelled row."""

import pytest

from support import Answer, dumps
from support.gateway import MODEL, contract

SCHEMA = {
    "type": "object",
    "required": ["city"],
    "additionalProperties": False,
    "properties": {"city": {"type": "string", "maxLength": 20}},
}
PARIS = {"city": "Paris"}


@pytest.fixture
def place(tenon, provider):
    """Runs a command of a contract whose model always answers Paris."""
    provider.reply(Answer(PARIS))

    def place(command, *args, stdin="To Paris.", policy=None, **more):
        document = {"name": "place", "schema": SCHEMA, "policy": policy or {"audit_share": 1}}
        path = tenon.write("place.json", document | more)
        return tenon(
            command, path, *args, "--model", MODEL, "--base-url", provider.url, stdin=stdin
        )

    return place


def cases(tenon, *flags):
    return tenon("queue", "list", "--json", *flags, expect=0).json()


def show(tenon, case):
    return tenon("queue", "show", case, "--json", expect=0).json()


def test_a_result_names_its_log_row(tenon, place):
    result = place("run", "--json", policy={"audit_share": 0}).json()
    assert result["request_id"] in tenon("log", "--json", expect=0).stdout
    assert (len(result["request_id"]), result["review_id"], cases(tenon)) == (16, None, [])


def test_an_audited_result_stays_ok_and_its_case_keeps_the_model(tenon, place, store):
    done = place("run", "--json")
    assert (done.returncode, done.json()["parsed_output"]) == (0, PARIS)
    case = show(tenon, done.json()["review_id"])
    assert [case[key] for key in ("audit", "status", "model", "output", "confirmed")] == [
        *(True, "ok", MODEL, PARIS, None)
    ]


def test_an_audit_is_confirmed_or_corrected_once(tenon, place):
    right, wrong = (place("run", "--json").json()["review_id"] for _ in range(2))
    assert f"tenon queue confirm {right}" in tenon("queue", "show", right).stdout
    tenon("queue", "confirm", right, expect=0)
    tenon("queue", "resolve", wrong, "--text", "city: Rome", expect=0)
    assert [show(tenon, case)["confirmed"] for case in (right, wrong)] == [True, False]
    assert tenon("queue", "confirm", wrong).returncode != 0
    assert show(tenon, wrong)["resolution"] == {"city": "Rome"}


def test_a_failure_cannot_be_confirmed(tenon, place):
    result = place("run", "--json", policy={"on_failure": "review"}, rules=[{"check": "false"}])
    assert "is no audit" in tenon("queue", "confirm", result.json()["review_id"]).stderr
    assert [(case["state"], case["audit"]) for case in cases(tenon)] == [("open", False)]


def test_a_batch_audits_about_its_share_and_leaves_those_cases_open(tenon, place):
    rows = tenon.write("rows.jsonl", "".join(f'{{"input": "row {n}"}}\n' for n in range(300)))
    policy = {"audit_share": 0.3, "on_failure": "review"}
    for _ in range(2):
        assert place("batch", rows, "-o", "out.jsonl", policy=policy).returncode == 0
    # The mean is 90, and these bounds are over seven standard deviations from it.
    assert 30 < len(cases(tenon)) < 150
    assert cases(tenon, "--state", "rejected") == []


def test_cached_and_scored_answers_are_not_audited(tenon, place):
    for _ in range(2):
        place("run", policy={"audit_share": 1, "cache_seconds": 60})
    labels = tenon.write("labels.jsonl", dumps({"input": "Go.", "expected": PARIS}))
    assert place("eval", labels).returncode == 0
    assert len(cases(tenon)) == 1


def test_a_correction_becomes_a_test_and_an_example(tenon, place, provider):
    fixed = place("run", "--json", stdin="The eternal city.").json()["review_id"]
    kept, dropped = (place("run", "--json").json()["review_id"] for _ in range(2))
    tenon("queue", "resolve", fixed, "--text", "city: Rome", expect=0)
    tenon("queue", "confirm", kept, expect=0)
    tenon("queue", "reject", dropped, expect=0)
    exported = tenon("queue", "export", "--labels", "--workflow", "place", expect=0)
    assert exported.lines() == [
        {"id": fixed, "input": "The eternal city.", "expected": {"city": "Rome"}},
        {"id": kept, "input": "To Paris.", "expected": PARIS},
    ]
    labels = tenon.write("labels.jsonl", exported.stdout)
    nearest = {"nearest_examples": {"from": "labels.jsonl"}}
    (score,) = place("eval", labels, "--json", **nearest).json()
    assert (score["rows"], score["right"]) == (2, 1)
    assert not any(b"Rome" in request.content for request in provider.requests)

    case = place("run", "--json", stdin="Which is eternal?", **nearest).json()["review_id"]
    assert b"Rome" in provider.requests[-1].content
    labels.unlink()
    tenon("queue", "resolve", case, "--text", "city: Rome", expect=0)


def test_the_gateway_audits_and_confirms(serve, provider):
    provider.reply(Answer(PARIS))
    gateway = serve(contracts=[contract(schema=SCHEMA, policy={"audit_share": 1})])
    response = gateway.run()
    result = response.json()
    assert result["status"] == "ok"
    assert response.headers["x-request-id"].endswith(result["request_id"])
    case = gateway(f"/v1/queue/{result['review_id']}/confirm", "{}").json()
    assert (case["state"], case["resolution"], case["confirmed"]) == ("resolved", PARIS, True)


def test_python_audits(py, provider, tenon):
    provider.reply(Answer(PARIS))
    result = py.run(SCHEMA, "To Paris.", audit_share=1)
    assert [case["id"] for case in cases(tenon)] == [result.review_id] == [result.request_id]
