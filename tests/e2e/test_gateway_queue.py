"""The queue's routes for a screen: counts, filters, pages, forms, checks and who decided."""

import base64
import getpass
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import product

from support import KEY
from support.asker import closed
from support.gateway import PARIS, WRONG, add_key, contract

REVIEW = ("--on-failure", "review", "--repair", "0")
WAIVED = {"open_object": "off", "unbounded_string": "off"}


def queued(gateway, *args, **body):
    return gateway.run(*args, **body).json()["review_id"]


def test_every_filter_and_count_agrees_with_the_cases(serve, provider, tenon, store):
    key = add_key(tenon, "acme", "--contract", "a", "--contract", "b")
    wide = add_key(tenon, "acme", "--contract", "*")
    other = add_key(tenon, "bolt", "--contract", "*")
    audited = {"audit_share": 1}
    gateway = serve(*REVIEW, contracts=[contract(name, audited) for name in ("a", "b", "hidden")])
    replies = {"invalid_enum": WRONG, "missing_required_field": {}, "audit": PARIS}
    cases = []
    for number, (name, failure) in enumerate(product("abaa", replies)):
        provider.reply(replies[failure])
        queued(gateway, "hidden", wide)
        foreign = queued(gateway, name, other)
        case, state = queued(gateway, name, key), "open"
        if number % 4 == 1:
            state = gateway(f"/v1/queue/{case}/reject", {}, key).json()["state"]
        cases.append({"id": case, "state": state, "workflow": name, "failure_type": failure})
    store.sql("UPDATE queue SET time = 1000")  # so that only the order of arrival tells them apart

    def listing(**query):
        text = "&".join(f"{name}={value}" for name, value in query.items() if value is not None)
        return gateway(f"/v1/queue?{text}", key=key).json()

    def ids(page):
        return [case["id"] for case in page["data"]]

    def matching(audit=None, **wanted):
        return [
            case["id"]
            for case in cases
            if all(value in (None, "all", case[name]) for name, value in wanted.items())
            and audit in (None, str(case["failure_type"] == "audit").lower())
        ]

    for state, workflow, (failure, audit) in product(
        ("open", "rejected", "all"),
        (None, "b"),
        ((None, None), ("invalid_enum", None), (None, "true"), (None, "false")),
    ):
        query = {"state": state, "workflow": workflow, "failure_type": failure, "audit": audit}
        page = listing(**query)
        assert (ids(page), page["total"]) == (matching(**query), len(matching(**query))), query
        counts = page["counts"]
        for name in ("open", "resolved", "rejected"):
            assert counts[name] == len(matching(**query | {"state": name}))
        by_name = {name: len(matching(**query | {"workflow": name})) for name in "ab"}
        assert counts["workflows"] == {name: n for name, n in by_name.items() if n}
        by_code = {
            code: len(matching(state=state, workflow=workflow, failure_type=code))
            for code in replies
        }
        assert counts["failure_types"] == {code: n for code, n in by_code.items() if n}

    waiting = matching(state="open")
    pages = [listing(limit=3, offset=offset) for offset in (0, 3, 6, 9)]
    assert [ids(page) for page in pages] == [waiting[:3], waiting[3:6], waiting[6:], []]
    assert [page["has_more"] for page in pages] == [True, True, False, False]
    assert ids(listing(after=cases[1]["id"])) == waiting[1:]
    assert ids(listing(order="newest", after=waiting[2])) == waiting[1::-1]
    for bad in ("offset=-1", "offset=", "audit=yes", "order=up", "after=" + foreign, "after=%ff"):
        refused = gateway(f"/v1/queue?{bad}", key=key)
        assert (refused.status, refused.error["param"]) == (400, bad.split("=")[0])
    for path, body in (("form", None), ("attachment", None), ("check", {"output": PARIS})):
        assert gateway(f"/v1/queue/{foreign}/{path}", body, key).refusal == (404, "case_not_found")


def test_a_preview_is_the_start_of_the_input_wherever_it_is_cut(serve, provider, store):
    gateway = serve(*REVIEW, contracts=[contract()])
    provider.reply(WRONG)
    inputs = ['Say "hi"'] + ["x" * pad + '😀\x01"\\' * 40 for pad in range(11)]
    for text in inputs:
        queued(gateway, input=text)
    previews = [case["preview"] for case in gateway("/v1/queue?preview=true").json()["data"]]
    assert previews[0] == inputs[0]
    for preview, text in zip(previews[1:], inputs[1:], strict=True):
        assert len(preview) > 80 and text.startswith(preview)
    assert "preview" not in gateway("/v1/queue").json()["data"][0]


def test_one_of_many_reviewers_wins_and_the_others_learn_who(serve, provider, tenon, store):
    key = add_key(tenon, "acme", "--contract", "*")
    gateway = serve(*REVIEW, contracts=[contract()])
    provider.reply(WRONG)
    case, second, third = (queued(gateway, key=key) for _ in range(3))

    def resolve(name):
        body = {"output": PARIS | {"city": name}, "by": name}
        return gateway(f"/v1/queue/{case}/resolve", body, key)

    with ThreadPoolExecutor(6) as pool:
        won, *lost = sorted(pool.map(resolve, "ABCDEF"), key=lambda response: response.status)
    key_id = tenon("keys", "list", "--json").json()[0]["id"]
    winner = f"{won.json()['resolution']['city']} (key {key_id})"
    assert {response.refusal for response in lost} == {(409, "already_decided")}
    assert {response.error["case"]["decided_by"] for response in lost} == {winner}
    assert f"decided by {winner}" in tenon("queue", "reject", case, expect=2).stderr
    assert f" by {winner}" in tenon("queue", "show", case).stdout

    assert gateway(f"/v1/queue/{second}/reject", {"by": " "}, key).status == 400
    tenon("queue", "reject", second, expect=0)
    tenon("queue", "resolve", third, "--by", "Zoë", stdin=PARIS, expect=0)
    deciders = [name for (name,) in store.sql("SELECT decided_by FROM queue ORDER BY seq")]
    assert deciders == [winner, getpass.getuser(), "Zoë"]


def test_a_failed_answer_is_kept_in_the_shape_of_its_contract(serve, provider, store):
    """OpenAI's dialect sends a map as a list, and an absent field as null."""
    schema = {
        "type": "object",
        "additionalProperties": False,
        "required": ["stock"],
        "properties": {
            "stock": {"type": "object", "additionalProperties": {"type": "integer"}},
            "note": {"type": "string"},
        },
    }
    gateway = serve(*REVIEW, contracts=[contract(schema=schema, lint=WAIVED)])
    provider.reply({"stock": [{"key": "pens", "value": "many"}], "note": None})
    form = gateway(f"/v1/queue/{queued(gateway)}/form").json()
    assert form["replies"][0]["invalid_output"] == {"stock": {"pens": "many"}}
    assert form["schema"] == schema

    provider.reply({"stock": [{"key": KEY, "value": "many"}], "note": None})
    assert "invalid_output" not in gateway(f"/v1/queue/{queued(gateway)}").json()["replies"][0]
    assert KEY.encode() not in store.content()


def test_a_check_finds_evidence_in_an_invalid_answer_and_stores_nothing(serve, provider):
    marked = {"type": "string", "x-tenon-evidence": True}
    schema = closed(city=marked, who=marked, size={"enum": ["large"]})
    gateway = serve(*REVIEW, contracts=[contract(schema=schema, lint=WAIVED)])
    provider.reply(WRONG)
    turns = [("user", "I am Ana."), ("assistant", "Hello, Bo."), ("user", "😀 To Paris.")]
    messages = [{"role": role, "content": text} for role, text in turns]
    failed = gateway("/v1/chat/completions", {"model": "place", "messages": messages})
    path = f"/v1/queue/{failed.error['tenon']['review_id']}/check"

    found = gateway(path, {"output": WRONG | {"who": "Ana"}}).json()
    assert (found["valid"], [error["path"] for error in found["errors"]]) == (False, ["/size"])
    assert found["evidence"] == [
        {"path": "/city", "start": 5, "end": 10, "match": "Paris"},
        {"path": "/who", "start": 5, "end": 8, "match": "Ana", "message": 0},
    ]
    found = gateway(path, {"output": PARIS | {"who": "Bo"}}).json()
    assert found["valid"] and [note["code"] for note in found["warnings"]] == ["not_in_input"]
    assert gateway("/v1/queue").json()["counts"]["open"] == 1


def test_an_attachment_is_served_as_what_its_bytes_are(serve, provider, store):
    gateway = serve(*REVIEW, contracts=[contract()])
    provider.reply(WRONG)
    png, page = b"\x89PNG\r\n\x1a\n\x00\xff", b"<html><script>alert(1)</script>"
    encoded = base64.b64encode(png).decode()
    case = queued(gateway, attachments=[{"name": "a.html", "data": encoded}])

    def fetch():
        with closing(gateway.open(f"/v1/queue/{case}/attachment?index=0")) as connection:
            response = connection.getresponse()
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]
            assert response.headers["X-Content-Type-Options"] == "nosniff"
            return response.headers["Content-Type"], response.read()

    assert fetch() == ("image/png", png)
    listed = gateway(f"/v1/queue/{case}/form").json()["attachments"]
    assert listed == [{"name": "a.html", "media_type": "image/png"}]
    assert gateway(f"/v1/queue/{case}/attachment?index=1").status == 404
    assert gateway(f"/v1/queue/{case}/attachment?index=-1").status == 400
    swapped = f"replace(details, '{encoded}', '{base64.b64encode(page).decode()}')"
    store.sql(f"UPDATE queue SET details = replace({swapped}, 'image/png', 'text/html')")
    assert fetch() == ("application/octet-stream", page)
