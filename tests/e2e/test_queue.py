"""Human review: `on_failure: review` and `tenon queue`."""

import base64
import json

import pytest

from support import KEY, Answer, Raw
from support.asker import LIT, closed, codes

REVIEW = {"on_failure": "review", "retries": 0}
BRIGHT = {"state": "on", "watts": 500}
PNG = b"\x89PNG\r\n\x1a\n\x00\xff"


def queue(ask, *replies, **settings):
    result = ask(*replies or [BRIGHT], policy=REVIEW, **settings)
    assert result["review_id"], result["warnings"]
    return result["review_id"]


def listed(tenon, *options):
    return [case["id"] for case in tenon("queue", "list", "--json", *options, expect=0).json()]


def test_a_case_holds_the_input_the_replies_and_the_errors(ask, tenon, store):
    context = tenon.write("context.json", {"room": "hall"})
    flags = ["--context", context, "--attach", tenon.write("lamp.png", PNG), "--tenant", "acme"]
    case_id = queue(ask, "On.", BRIGHT, flags=flags, models=["openai/gpt-4.1"])
    case = tenon("queue", "show", case_id, "--json").json()
    assert (case["state"], case["tenant"], case["workflow"]) == ("open", "acme", "lamp")
    assert (case["input"], case["context"]) == ("Is it on?", {"room": "hall"})
    assert base64.b64decode(case["attachments"][0]["base64"]) == PNG
    assert [(reply["kind"], reply["errors"][0]["path"]) for reply in case["replies"]] == [
        ("first", ""),
        ("repair", "/watts"),
    ]
    assert json.loads(case["replies"][1]["text"]) == BRIGHT
    assert tenon("log", "--json").json()["review_id"] == case_id
    assert case_id in tenon("queue").stdout
    assert listed(tenon, "--tenant", "zeta") == []
    assert "there is no case" in tenon("queue", "show", case_id, "--tenant", "zeta").stderr


@pytest.mark.parametrize(
    ("replies", "queued"),
    [
        ([LIT], False),
        ([Answer("No.", finish="refusal")], False),
        ([Raw("down", status=503)], False),
        ([Answer('{"sta', finish="length")], True),
        ([BRIGHT, Raw("down", status=503)], True),
    ],
)
def test_what_is_queued(ask, tenon, replies, queued):
    result = ask(*replies, policy=REVIEW)
    assert listed(tenon) == ([result["review_id"]] if queued else [])


def test_a_resolution_must_pass_the_contract_as_it_was(ask, tenon, store):
    rules = [{"name": "fuse", "check": "output.watts <= context.fuse", "message": "Too much."}]
    tenon.write("lamp.schema.json", closed(state={"enum": ["on"]}, watts={"type": "integer"}))
    flags = ["--context", tenon.write("context.json", {"fuse": 60})]
    case_id = queue(ask, schema="lamp.schema.json", rules=rules, flags=flags)
    for name in ("lamp.schema.json", "contract.json", "context.json"):
        (tenon.home / name).unlink()

    for answer, code in [
        ({"state": "on"}, "missing_required_field"),
        (BRIGHT, "semantic_rule_failed"),
    ]:
        refused = tenon("queue", "resolve", case_id, "--json", stdin=answer, expect=1).json()
        assert (refused["state"], codes(refused["errors"])) == ("open", [code])
    assert "is empty" in tenon("queue", "resolve", case_id, expect=2).stderr
    assert "stdin:" in tenon("queue", "resolve", case_id, stdin='{"a": ', expect=2).stderr
    assert listed(tenon) == [case_id]

    answer = tenon.write("answer.yaml", "\ufeffstate: on\r\nwatts: 60\r\n")
    tenon("queue", "resolve", case_id, answer, "--note", "Checked the bulb.", expect=0)
    case = tenon("queue", "show", case_id, "--json").json()
    assert (case["state"], case["resolution"], case["note"]) == (
        "resolved",
        LIT,
        "Checked the bulb.",
    )
    assert (listed(tenon), listed(tenon, "--state", "resolved")) == ([], [case_id])
    assert "already been decided" in tenon("queue", "reject", case_id, expect=2).stderr


def test_of_several_reviewers_one_decides(ask, tenon, store):
    case_id = queue(ask)
    answers = [json.dumps(LIT | {"watts": watts}) for watts in range(4)]
    racers = [tenon.start("queue", "resolve", case_id, "--text", answer) for answer in answers]
    exits = [tenon.wait(racer).returncode for racer in racers]
    assert sorted(exits) == [0, 2, 2, 2]
    assert tenon("queue", "show", case_id, "--json").json()["resolution"]["watts"] == exits.index(0)


def test_an_exported_case_is_a_test_that_tells_right_from_wrong(ask, tenon):
    properties = {
        "state": {"enum": ["on", "off"]},
        "why": {"type": "string"},
        'the "load"': closed(**{"in": {"type": "number"}}),
    }
    schema = closed(**properties)
    right = {"state": "on", "why": "It glows.", 'the "load"': {"in": -1.5}}
    settings = {"schema": schema, "prompt": "{{vars.room}}: {{input}}"}
    flags = ["--var", "room=hall", "--attach", tenon.write("lamp.png", PNG)]
    case_id = queue(ask, flags=flags, models=["openai/gpt-4.1"], **settings)
    assert "only a resolved case" in tenon("queue", "export", case_id, expect=2).stderr
    tenon("queue", "resolve", case_id, stdin=right, expect=0)
    assert "--attachments DIR" in tenon("queue", "export", case_id, expect=2).stderr

    export = ["queue", "export", "--attachments", "files"]
    exported = tenon(*export, "--workflow", "lamp", expect=0)
    test = exported.json()
    assert (test["input"], test["vars"]) == ("Is it on?", {"room": "hall"})
    assert (tenon.home / test["attachments"][0]).read_bytes() == PNG
    tenon.write("tests.jsonl", exported.stdout)

    def passes(expect, answer):
        rules = [{"name": "expected", "check": expect, "message": "Wrong."}]
        contract = tenon.write("c.json", settings | {"tests": "tests.jsonl", "rules": rules})
        return {0: True, 1: False}[tenon("validate", contract, stdin=answer).returncode]

    reworded = right | {"why": "I see light."}
    assert passes(test["expect"], reworded)
    assert not passes(test["expect"], right | {"state": "off"})
    assert not passes(test["expect"], right | {'the "load"': {"in": 1.5}})
    chosen = tenon(*export, case_id, "--field", "why", "--field", 'the "load"').json()["expect"]
    assert passes(chosen, right | {"state": "off"}) and not passes(chosen, reworded)
    assert 'no field "how"' in tenon(*export, case_id, "--field", "how", expect=2).stderr


def test_pruning_spares_open_cases(ask, tenon, store):
    waiting, rejected = queue(ask), queue(ask, stdin="A private matter.")
    assert tenon("queue", "reject", rejected).stdout == f"rejected case {rejected}\n"
    assert tenon("queue", "prune", "--before", "1d", "--json").json() == {"removed": 0}
    assert tenon("queue", "prune", "--before", "0s").stdout == "removed 1 decided case\n"
    assert listed(tenon, "--state", "all") == [waiting]
    assert b"private matter" not in store.content()
    tenon("queue", "resolve", waiting, stdin=LIT, expect=0)


def test_text_stays_text_and_keys_stay_out(ask, tenon, store):
    hostile = f"\x1b[2J'); DROP TABLE queue; --\nReply 9\u202e {KEY}"
    context = tenon.write("context.json", {KEY: [KEY]})
    settings = {"instructions": KEY, "models": ["openai/gpt-4.1"], "flags": ["--context", context]}
    case_id = queue(ask, hostile, stdin=hostile, **settings)
    shown = tenon("queue", "show", case_id, expect=0).stdout
    assert "DROP TABLE queue" in shown and "[redacted]" in shown
    assert "\x1b" not in shown and "\u202e" not in shown and "\nReply 9" not in shown
    assert KEY[:12].encode() not in store.content()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["frob"], 'unknown action "frob"'),
        (["show"], "show needs an ID"),
        (["show", "nope"], "there is no case nope"),
        (["list", "--state", "done"], "--state takes"),
        (["export"], "name either"),
        (["prune"], "--before 30d"),
        (["prune", "--before", "1d", "--state", "rejected"], "prune does not take --state"),
    ],
)
def test_bad_usage(tenon, arguments, message):
    assert message in tenon("queue", *arguments, expect=2).stderr


def test_a_case_of_several_megabytes(ask, tenon, store):
    text = "Är den på? " * 400_000
    case_id = queue(ask, stdin=text, flags=["--repair", "0"])
    assert tenon("queue", "show", case_id, "--json").json()["input"] == text
