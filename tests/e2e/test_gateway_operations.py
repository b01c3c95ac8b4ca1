"""The review queue, metrics, the live report and the OpenAPI document."""

import re
import shutil
import subprocess

import pytest
from jsonschema import validate

from support import ROOT, Raw
from support.gateway import PARIS, WRONG, chat_body, contract, eventually

REVIEWED = contract(policy={"on_failure": "review"})


def test_a_case_is_reviewed_over_http(serve, provider):
    gateway = serve(contracts=[REVIEWED])
    provider.reply(WRONG)
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where?"}]
    first = gateway.chat("place", messages=turns).error["tenon"]["review_id"]
    second = gateway.run().json()["review_id"]
    shown = gateway(f"/v1/queue/{first}").json()
    assert (shown["input"], shown["history"]) == (
        "Where?",
        [{"role": "system", "text": "Be brief."}],
    )
    refused = gateway(f"/v1/queue/{first}/resolve", {"output": WRONG})
    assert (refused.status, refused.error["errors"][0]["path"]) == (422, "/size")
    resolved = gateway(f"/v1/queue/{first}/resolve", {"output": PARIS, "note": "ok"}).json()
    assert (resolved["state"], resolved["resolution"], resolved["note"]) == (
        "resolved",
        PARIS,
        "ok",
    )
    assert gateway(f"/v1/queue/{first}/reject", b"").refusal == (409, "already_decided")

    def listed(query):
        return [each["id"] for each in gateway(f"/v1/queue?{query}").json()["data"]]

    assert listed("") == [second] and listed("state=all&limit=1") == [first]
    assert gateway(f"/v1/queue/{second}/reject", b"").json()["state"] == "rejected"
    assert listed("state=rejected&since=1h") == [second] and listed("state=all&workflow=x") == []
    for query in ("state=shut", "limit=0", "since=soon"):
        assert gateway(f"/v1/queue?{query}").refusal == (400, "invalid_value")


@pytest.mark.external
def test_metrics_count_what_happened_and_pass_promtool(serve, provider):
    promtool = shutil.which("promtool") or pytest.skip("Prometheus's promtool is not installed")
    gateway = serve(contracts=[contract(version='a"b\\c')])
    provider.reply(WRONG, PARIS, Raw("no", 400))
    assert [gateway.run().status, gateway.chat("openai/made-up").status] == [200, 400]
    text = gateway("/metrics").text
    checked = subprocess.run(
        [promtool, "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    labels = r'tenant="",contract="place@a\"b\\c"'
    assert {
        f'tenon_requests_total{{{labels},status="ok"}} 1',
        f'tenon_calls_total{{{labels},provider="openai",model="gpt-4.1",status="invalid"}} 1',
        f"tenon_repairs_total{{{labels}}} 1",
        f'tenon_tokens_total{{{labels},direction="input"}} 200',
        f'tenon_request_duration_seconds_bucket{{{labels},le="+Inf"}} 1',
        'tenon_http_responses_total{tenant="",code="400"} 1',
    } <= set(text.splitlines())
    assert "made-up" not in text


def test_the_page_is_the_live_report(serve, provider):
    gateway = serve(contracts=[contract("travels")])
    before = gateway("/ui")
    assert before.headers["Content-Type"].startswith("text/html") and "gpt-4.1" not in before.text
    provider.reply(PARIS)
    gateway.run("travels")
    assert "gpt-4.1" in eventually(lambda: "travels" in (page := gateway("/ui").text) and page)


def test_it_serves_without_a_store(serve, provider):
    gateway = serve(env={"TENON_STORE": "off"})
    provider.reply(PARIS)
    assert gateway.chat().answer == PARIS
    assert gateway("/healthz").json() == {"status": "ok", "store": "off"}
    assert gateway("/v1/queue").refusal == (503, "store_unavailable")


def test_the_openapi_document_is_valid_and_true_of_every_route(serve, provider):
    import openapi_spec_validator

    gateway = serve(contracts=[REVIEWED | {"policy": REVIEWED["policy"] | {"audit_share": 1}}])
    document = gateway("/openapi.json").json()
    openapi_spec_validator.validate(document)
    source = (ROOT / "apps" / "gateway" / "routes.c").read_text()
    typed = {"/v1/contracts/place/run", "/v1/contracts/place@1/run"}
    assert len(re.findall(r'\{"(GET|POST)", "/', source)) == len(document["paths"].keys() - typed)
    provider.reply(WRONG)
    pdf = "JVBERi0xLjQK"
    cases = [gateway.run(attachments=[pdf]).json()["review_id"] for _ in range(2)]
    provider.reply(PARIS)
    audit = gateway.run().json()["review_id"]
    bodies = {
        "createChatCompletion": chat_body(),
        "createResponse": {"model": "place", "input": "x"},
        "createMessage": chat_body("place", None),
        "countTokens": chat_body("place", None),
        "runContract": {"input": "x"},
        "run_place": {"input": "x"},
        "run_place.1": {"input": "x"},
        "resolveCase": {"output": PARIS},
        "checkCase": {"output": WRONG},
        "rejectCase": {},
        "confirmCase": {},
    }

    def check(value, described):
        schema = described["content"]["application/json"]["schema"]
        validate(value, schema | {"components": document["components"]})

    for path, methods in document["paths"].items():
        (operation,) = methods.values()
        body = bodies.get(operation["operationId"])
        if body is not None:
            check(body, operation["requestBody"])
        case = audit if "confirm" in path else cases["reject" in path]
        done = gateway(path.format(name="place", id=case), body)
        described = operation["responses"]["200"]
        described = (
            document["components"]["responses"]["Case"] if "$ref" in described else described
        )
        kind = done.headers["Content-Type"].split(";")[0]
        assert done.status == 200 and kind in described["content"], path
        if kind == "application/json":
            check(done.json(), described)
    check(gateway("/nowhere").json(), document["components"]["responses"]["Error"])
